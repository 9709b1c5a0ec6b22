#include "isa/evm/fuzz/program.h"
#include "isa/evm/harness.h"
#include "isa/evm/signatures.h"

enum {
    BLAKE2_INPUT_SIZE = 213,
};

static struct word any_word(const struct dice *dice)
{
    struct word word;
    EACH_LIMB (i)
        word.limbs[i] = random_next(dice->random);
    return word;
}

struct word random_word(const struct dice *dice)
{
    static const uint64_t limbs[] = {0, 1, UINT64_MAX, UINT64_MAX - 1, INT64_MAX, 1ULL << 63};
    struct word word = word_of(below(dice, 3));
    switch (below(dice, 8)) {
    case 0:
        return word;
    case 1:
        return word_of(below(dice, one_in(dice, 2) ? 40 : 300));
    case 2:
        return word_not(word);
    case 3: {
        unsigned bit = one_in(dice, 2) ? below(dice, WORD_BITS) : 64 * below(dice, 4) + 63;
        return word_add(word_shift_left(word_of(1), bit), word_subtract(word, word_of(1)));
    }
    case 4:
        EACH_LIMB (i)
            word.limbs[i] = RANDOM_ITEM(dice->random, limbs);
        return word;
    case 5:
        return any_word(dice);
    default:
        word = any_word(dice);
        word = word_shift_right(word, below(dice, WORD_BITS));
        return one_in(dice, 4) ? word_negate(word) : word;
    }
}

static bool may_call(const struct dice *dice, unsigned number)
{
    if (number >= PRECOMPILE_BN254_ADD && number <= PRECOMPILE_BN254_PAIRING)
        return dice->groups & EVM_GROUP_BN254;
    if (number == PRECOMPILE_KZG)
        return dice->groups & EVM_GROUP_KZG;
    bool is_bls = number >= PRECOMPILE_FIRST_BLS12_381 && number <= PRECOMPILE_LAST_BLS12_381;
    return !is_bls || dice->fork < EVM_PRAGUE || dice->groups & EVM_GROUP_BLS12_381;
}

/* Those of later forks too, and the addresses on either side. */
struct word random_precompile(const struct dice *dice)
{
    if (one_in(dice, 4))
        return word_of(one_in(dice, 4) ? PRECOMPILE_P256 : PRECOMPILE_MODEXP);
    unsigned number;
    do
        number = below(dice, PRECOMPILE_LAST_BLS12_381 + 2);
    while (!may_call(dice, number));
    return word_of(number);
}

struct word random_address(const struct dice *dice)
{
    static const uint32_t others[] = {CAST_SENDER,    CAST_OTHER_SENDER, CAST_DELEGATOR,
                                      CAST_DELEGATOR, CAST_EMPTY,        CAST_ABSENT,
                                      CAST_COINBASE};
    if (one_in(dice, 2))
        return word_of(CAST_CONTRACT + below(dice, CAST_CONTRACT_COUNT));
    if (one_in(dice, 6))
        return random_precompile(dice);
    if (!one_in(dice, 8))
        return word_of(RANDOM_ITEM(dice->random, others));
    struct word creator = one_in(dice, 2) ? word_of(CAST_SENDER) : word_of(CAST_CONTRACT);
    return evm_created_address(creator, below(dice, 2));
}

struct bytes random_data(const struct dice *dice, size_t size)
{
    uint8_t *data = arena_allocate(dice->arena, size + WORD_SIZE);
    for (size_t at = 0; at < size; at += WORD_SIZE)
        word_store(data + at, random_word(dice));
    return (struct bytes){data, size};
}

static struct bytes modexp_input(const struct dice *dice)
{
    static const uint16_t usual[] = {0, 1, 1, 2, 8, 31, 32, 32, 33, 40, 64, 65};
    static const uint16_t large[] = {1023, 1024, 1025};
    size_t sizes[3];
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        sizes[i] = RANDOM_ITEM(dice->random, usual);
    size_t size = sizes[0] + sizes[1] + sizes[2];
    if (one_in(dice, 8)) {
        size_t which = below(dice, COUNT_OF(sizes));
        sizes[which] = RANDOM_ITEM(dice->random, large);
    }
    struct bytes input = random_data(dice, COUNT_OF(sizes) * WORD_SIZE + size);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (!one_in(dice, 40))
            word_store((uint8_t *)input.data + i * WORD_SIZE, word_of(sizes[i]));
    return input;
}

static struct word random_secret(const struct dice *dice)
{
    return word_add(word_shift_right(random_word(dice), 2), word_of(1));
}

static void shape_input(const struct dice *dice, unsigned number, uint8_t *input, size_t size)
{
    if (number == PRECOMPILE_ECRECOVER) {
        word_store(input + WORD_SIZE, word_of(26 + below(dice, 4)));
    } else if (number == PRECOMPILE_BLAKE2) {
        memset(input, 0, sizeof(uint32_t) - 1);
        input[size - 1] = below(dice, 3);
    } else if (number == PRECOMPILE_P256 && dice->fork >= EVM_OSAKA && one_in(dice, 2)) {
        struct word key = random_secret(dice);
        struct word nonce = random_secret(dice);
        p256_sign(word_load(input), key, nonce, input);
    } else if (number >= PRECOMPILE_BN254_ADD && number != PRECOMPILE_P256) {
        /* Zeros are the point at infinity on every curve, and (1, 2) is on bn254. */
        memset(input, 0, size);
        for (size_t at = 2 * WORD_SIZE; at <= size && one_in(dice, 2); at += 2 * WORD_SIZE) {
            input[at - WORD_SIZE - 1] = 1;
            input[at - 1] = 2;
        }
    }
}

struct bytes random_precompile_input(const struct dice *dice, struct word address)
{
    static const uint16_t sizes[PRECOMPILE_P256 + 1] = {
        [PRECOMPILE_ECRECOVER] = 128,
        [PRECOMPILE_BN254_ADD] = 128,
        96,
        192,
        BLAKE2_INPUT_SIZE,
        192,
        256,
        160,
        512,
        288,
        384,
        64,
        128,
        [PRECOMPILE_P256] = P256_INPUT_SIZE,
    };
    size_t number = smaller_of(word_clamped(address), PRECOMPILE_P256);
    struct bytes input = number == PRECOMPILE_MODEXP
                             ? modexp_input(dice)
                             : random_data(dice, sizes[number] ? sizes[number] : below(dice, 100));
    if (sizes[number] && address.limbs[0] == number)
        shape_input(dice, number, (uint8_t *)input.data, input.size);
    if (input.size && one_in(dice, 10))
        ((uint8_t *)input.data)[below(dice, input.size)] ^= 1;
    if (one_in(dice, 10))
        input.size = below(dice, input.size + 1);
    return input;
}
