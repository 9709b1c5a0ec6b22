#include "isa/evm/model/precompiles.h"

#include "isa/evm/signatures.h"

#include <gmp.h>
#include <nettle/ripemd160.h>
#include <nettle/sha2.h>

enum {
    GAS_ECRECOVER = 3000,
    GAS_P256 = 6900,
    FIRST_RECOVERY_ID = 27,
    MODEXP_HEADER_SIZE = 3 * WORD_SIZE,
    MODEXP_OSAKA_LIMIT = 1024, /* EIP-7823 */
    MODEXP_MODEL_LIMIT = 1 << 20,
};

static uint8_t *make_output(struct frame *frame, size_t size)
{
    uint8_t *output = memset(buffer_reserve(&frame->memory, size), 0, size);
    frame->output = (struct bytes){output, size};
    return output;
}

static struct word input_word(const struct frame *frame, uint64_t offset)
{
    uint8_t bytes[WORD_SIZE];
    copy_padded(bytes, frame->seen.input, offset, sizeof bytes);
    return word_load(bytes);
}

static bool charge_by_word(struct frame *frame, uint64_t base, uint64_t each)
{
    return charge(frame, base + each * words_in(frame->seen.input.size));
}

static ending recover_signer(struct frame *frame)
{
    if (!charge(frame, GAS_ECRECOVER))
        return HALT_OUT_OF_GAS;
    struct signature signature = {input_word(frame, 2 * WORD_SIZE),
                                  input_word(frame, 3 * WORD_SIZE),
                                  word_clamped(input_word(frame, WORD_SIZE)) - FIRST_RECOVERY_ID};
    struct word signer;
    if (signature_recover(input_word(frame, 0), &signature, &signer))
        word_store(make_output(frame, WORD_SIZE), signer);
    return END_RETURN;
}

static ending hash_sha256(struct frame *frame)
{
    if (!charge_by_word(frame, 60, 12))
        return HALT_OUT_OF_GAS;
    struct sha256_ctx context;
    sha256_init(&context);
    if (frame->seen.input.size)
        sha256_update(&context, frame->seen.input.size, frame->seen.input.data);
    sha256_digest(&context, SHA256_DIGEST_SIZE, make_output(frame, WORD_SIZE));
    return END_RETURN;
}

static ending hash_ripemd160(struct frame *frame)
{
    if (!charge_by_word(frame, 600, 120))
        return HALT_OUT_OF_GAS;
    struct ripemd160_ctx context;
    ripemd160_init(&context);
    if (frame->seen.input.size)
        ripemd160_update(&context, frame->seen.input.size, frame->seen.input.data);
    ripemd160_digest(&context, RIPEMD160_DIGEST_SIZE,
                     make_output(frame, WORD_SIZE) + WORD_SIZE - RIPEMD160_DIGEST_SIZE);
    return END_RETURN;
}

static ending echo(struct frame *frame)
{
    if (!charge_by_word(frame, 15, 3))
        return HALT_OUT_OF_GAS;
    struct bytes input = frame->seen.input;
    copy_padded(make_output(frame, input.size), input, 0, input.size);
    return END_RETURN;
}

/* In bytes, each at most UINT64_MAX. */
struct modexp_sizes {
    uint64_t base;
    uint64_t exponent;
    uint64_t modulus;
};

/* EIP-2565, and from Osaka on EIP-7883. */
static uint64_t modexp_gas(const struct frame *frame, struct modexp_sizes sizes)
{
    bool is_osaka = frame->evm->rules.fork >= EVM_OSAKA;
    uint64_t head_size = smaller_of(sizes.exponent, WORD_SIZE);
    uint64_t head_at = MODEXP_HEADER_SIZE + smaller_of(sizes.base, UINT32_MAX);
    struct word head = word_shift_right(input_word(frame, head_at), 8 * (WORD_SIZE - head_size));
    double_limb iterations = (double_limb)(sizes.exponent - head_size) * (is_osaka ? 16 : 8) +
                             larger_of(word_bit_length(head), 1) - 1;
    uint64_t longest = larger_of(sizes.base, sizes.modulus);
    double_limb limbs = ((double_limb)longest + 7) / 8;
    double_limb complexity = limbs * limbs;
    if (is_osaka)
        complexity = longest > WORD_SIZE ? 2 * complexity : 16;
    struct word gas = word_multiply(word_of_halves(complexity, 0),
                                    word_of_halves(iterations ? iterations : 1, 0));
    return is_osaka ? larger_of(500, word_clamped(gas))
                    : larger_of(200, word_clamped(word_divide(gas, word_of(3))));
}

static void read_integer(mpz_t integer, struct bytes input, uint64_t offset, uint64_t size)
{
    size_t present = offset < input.size ? smaller_of(size, input.size - offset) : 0;
    mpz_init(integer);
    if (present)
        mpz_import(integer, present, 1, 1, 0, 0, input.data + offset);
    mpz_mul_2exp(integer, integer, 8 * (size - present));
}

static ending modexp(struct frame *frame)
{
    struct modexp_sizes sizes = {word_clamped(input_word(frame, 0)),
                                 word_clamped(input_word(frame, WORD_SIZE)),
                                 word_clamped(input_word(frame, 2 * WORD_SIZE))};
    uint64_t longest = larger_of(larger_of(sizes.base, sizes.exponent), sizes.modulus);
    if (frame->evm->rules.fork >= EVM_OSAKA && longest > MODEXP_OSAKA_LIMIT)
        return HALT_PRECOMPILE;
    if (!charge(frame, modexp_gas(frame, sizes)))
        return HALT_OUT_OF_GAS;
    if (sizes.modulus > MODEXP_MODEL_LIMIT)
        return give_up(frame->evm, "a modulus passes the model's limit of 1 MiB");
    uint8_t *output = make_output(frame, sizes.modulus);
    struct bytes input = frame->seen.input;
    /* Past the input's end the modulus is zero, and so is the result. */
    if (sizes.modulus == 0 ||
        (double_limb)MODEXP_HEADER_SIZE + sizes.base + sizes.exponent >= input.size)
        return END_RETURN;
    mpz_t base;
    mpz_t exponent;
    mpz_t modulus;
    read_integer(base, input, MODEXP_HEADER_SIZE, sizes.base);
    read_integer(exponent, input, MODEXP_HEADER_SIZE + sizes.base, sizes.exponent);
    read_integer(modulus, input, MODEXP_HEADER_SIZE + sizes.base + sizes.exponent, sizes.modulus);
    if (mpz_sgn(modulus)) {
        mpz_powm(base, base, exponent, modulus);
        mpz_export(output + sizes.modulus - (mpz_sizeinbase(base, 2) + 7) / 8, NULL, 1, 1, 0, 0,
                   base);
    }
    mpz_clears(base, exponent, modulus, NULL);
    return END_RETURN;
}

static uint64_t rotate_right(uint64_t value, unsigned count)
{
    return value >> count | value << (64 - count);
}

/* RFC 7693's G, on a column of the 4 by 4 state, or with `slant` on a diagonal. */
static inline void blake2_mix(uint64_t state[16], unsigned column, unsigned slant, uint64_t first,
                              uint64_t second)
{
    uint64_t *a = &state[column];
    uint64_t *b = &state[4 + (column + slant) % 4];
    uint64_t *c = &state[8 + (column + 2 * slant) % 4];
    uint64_t *d = &state[12 + (column + 3 * slant) % 4];
    *d = rotate_right(*d ^ (*a += *b + first), 32);
    *b = rotate_right(*b ^ (*c += *d), 24);
    *d = rotate_right(*d ^ (*a += *b + second), 16);
    *b = rotate_right(*b ^ (*c += *d), 63);
}

/* EIP-152. No library offers BLAKE2b's compression with a chosen number of rounds. */
static ending blake2_compress(struct frame *frame)
{
    /* Each round's order of the message's words, a hexadecimal digit for each. */
    static const uint64_t schedule[] = {
        0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8,
        0x905724afe1bc683d, 0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a,
        0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0,
    };
    struct __attribute__((packed)) {
        uint32_t rounds;
        uint64_t chain[8];
        uint64_t message[16];
        uint64_t offset[2];
        uint8_t is_last;
    } input;
    if (frame->seen.input.size != sizeof input)
        return HALT_PRECOMPILE;
    memcpy(&input, frame->seen.input.data, sizeof input);
    uint32_t rounds = __builtin_bswap32(input.rounds);
    if (input.is_last > 1)
        return HALT_PRECOMPILE;
    if (!charge(frame, rounds))
        return HALT_OUT_OF_GAS;

    struct sha512_ctx sha512; /* whose initial value BLAKE2b shares */
    sha512_init(&sha512);
    uint64_t state[16];
    for (size_t i = 0; i < 8; i++) {
        state[i] = input.chain[i];
        state[8 + i] = sha512.state[i];
    }
    state[12] ^= input.offset[0];
    state[13] ^= input.offset[1];
    state[14] ^= -(uint64_t)input.is_last;
    for (uint32_t round = 0; round < rounds; round++) {
        uint64_t order = schedule[round % COUNT_OF(schedule)];
#pragma GCC unroll 8
        for (unsigned i = 0; i < 8; i++, order <<= 8)
            blake2_mix(state, i % 4, i / 4, input.message[order >> 60],
                       input.message[order >> 56 & 0xf]);
    }
    for (size_t i = 0; i < 8; i++)
        state[i] ^= input.chain[i] ^ state[8 + i];
    memcpy(make_output(frame, sizeof input.chain), state, sizeof input.chain);
    return END_RETURN;
}

static ending verify_p256(struct frame *frame)
{
    if (!charge(frame, GAS_P256))
        return HALT_OUT_OF_GAS;
    if (frame->seen.input.size == P256_INPUT_SIZE && p256_verify(frame->seen.input.data))
        word_store(make_output(frame, WORD_SIZE), word_of(1));
    return END_RETURN;
}

/* A reason starts with the name of the conformance group that the model does not declare. */
ending run_precompile(struct frame *frame)
{
    switch (frame->seen.code_address.limbs[0]) {
    case PRECOMPILE_ECRECOVER:
        return recover_signer(frame);
    case PRECOMPILE_SHA256:
        return hash_sha256(frame);
    case PRECOMPILE_RIPEMD160:
        return hash_ripemd160(frame);
    case PRECOMPILE_IDENTITY:
        return echo(frame);
    case PRECOMPILE_MODEXP:
        return modexp(frame);
    case PRECOMPILE_BN254_ADD ... PRECOMPILE_BN254_PAIRING:
        return give_up(frame->evm, "bn254: the model lacks the precompiles at 0x06 to 0x08");
    case PRECOMPILE_BLAKE2:
        return blake2_compress(frame);
    case PRECOMPILE_KZG:
        return give_up(frame->evm, "kzg: the model lacks the precompile at 0x0a");
    case PRECOMPILE_P256:
        return verify_p256(frame);
    default:
        return give_up(frame->evm, "bls12_381: the model lacks the precompiles at 0x0b to 0x11");
    }
}
