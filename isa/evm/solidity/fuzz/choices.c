#include "isa/evm/solidity/fuzz/choices.h"

#include "isa/evm/solidity/notation.h"

const char *pattern_among(struct arena *arena, struct random *random, const char *patterns)
{
    size_t count = 1;
    for (const char *at = patterns; *at; at++)
        count += *at == '|';
    struct text rest = text_of(patterns);
    for (size_t skipped = random_below(random, count); skipped > 0; skipped--)
        text_take_until(&rest, '|');
    struct text pattern = text_take_until(&rest, '|');
    return arena_copy(arena, pattern.data, pattern.size);
}

struct word interesting_word(struct random *random)
{
    unsigned bits =
        random_one_in(random, 2) ? 8 * random_below(random, 33) : random_below(random, 257);
    struct word power = word_shift_left(word_of(1), bits);
    struct word noise;
    switch (random_below(random, 12)) {
    case 0:
        return power;
    case 1:
    case 2:
        return word_subtract(power, word_of(1));
    case 3:
        return word_negate(power);
    case 4:
        return word_not(word_of(random_below(random, 3)));
    case 5:
        for (size_t i = 0; i < WORD_LIMBS; i++)
            noise.limbs[i] = random_next(random);
        return word_shift_right(noise, bits);
    case 6:
    case 7:
        return word_of(random_below(random, 260));
    default:
        return word_of(random_below(random, 4));
    }
}

const char *literal_of_word(struct arena *arena, struct word word)
{
    struct buffer out = {0};
    bool resembles_address = word_byte_length(word) == 20 || word_byte_length(word) == 21;
    if (word_bit_length(word) <= 10)
        word_write_decimal(&out, word);
    else
        word_write_hex(&out, word, resembles_address ? 42 : 1);
    return text_taken_from(arena, &out);
}
