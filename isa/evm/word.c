#include "isa/evm/word.h"

#include <gmp.h>

_Static_assert(sizeof(mp_limb_t) == sizeof(uint64_t), "GMP's limbs must be a word's");

struct word word_of_bytes(struct bytes bytes)
{
    uint8_t padded[WORD_SIZE] = {0};
    size_t size = smaller_of(bytes.size, WORD_SIZE);
    if (size)
        memcpy(padded + WORD_SIZE - size, bytes.data + bytes.size - size, size);
    return word_load(padded);
}

static mp_size_t used_limbs(const uint64_t *limbs, mp_size_t count)
{
    while (count > 0 && limbs[count - 1] == 0)
        count--;
    return count;
}

/* Returns the remainder. `quotient` has room for `count` limbs, and is zeroed. */
static struct word divide_limbs(uint64_t *quotient, const uint64_t *dividend, mp_size_t count,
                                const struct word *divisor)
{
    struct word remainder = WORD_ZERO;
    mp_size_t divisor_count = used_limbs(divisor->limbs, WORD_LIMBS);
    count = used_limbs(dividend, count);
    if (count < divisor_count)
        memcpy(remainder.limbs, dividend, sizeof remainder);
    else if (divisor_count > 0)
        mpn_tdiv_qr(quotient, remainder.limbs, 0, dividend, count, divisor->limbs, divisor_count);
    return remainder;
}

struct word word_divide_wide(struct word dividend, struct word divisor)
{
    struct word quotient = WORD_ZERO;
    divide_limbs(quotient.limbs, dividend.limbs, WORD_LIMBS, &divisor);
    return quotient;
}

struct word word_modulo_wide(struct word dividend, struct word divisor)
{
    struct word quotient;
    return divide_limbs(quotient.limbs, dividend.limbs, WORD_LIMBS, &divisor);
}

static struct word negated_if(bool condition, struct word word)
{
    return condition ? word_negate(word) : word;
}

static struct word magnitude(struct word word)
{
    return negated_if(word_is_negative(word), word);
}

struct word word_signed_divide(struct word dividend, struct word divisor)
{
    return negated_if(word_is_negative(dividend) != word_is_negative(divisor),
                      word_divide(magnitude(dividend), magnitude(divisor)));
}

struct word word_signed_modulo(struct word dividend, struct word divisor)
{
    return negated_if(word_is_negative(dividend),
                      word_modulo(magnitude(dividend), magnitude(divisor)));
}

struct word word_add_modulo(struct word left, struct word right, struct word modulus)
{
    struct word low = word_add(left, right);
    bool carries = word_less(low, left);
    if (word_less(left, modulus) && word_less(right, modulus))
        return carries || !word_less(low, modulus) ? word_subtract(low, modulus) : low;
    uint64_t sum[] = {low.limbs[0], low.limbs[1], low.limbs[2], low.limbs[3], carries};
    uint64_t quotient[COUNT_OF(sum)];
    return divide_limbs(quotient, sum, COUNT_OF(sum), &modulus);
}

struct word word_multiply_modulo(struct word left, struct word right, struct word modulus)
{
    uint64_t product[2 * WORD_LIMBS];
    uint64_t quotient[COUNT_OF(product)];
    mpn_mul_n(product, left.limbs, right.limbs, WORD_LIMBS);
    return divide_limbs(quotient, product, COUNT_OF(product), &modulus);
}

struct word word_power(struct word base, struct word exponent)
{
    /* Compilers raise 2 and 256 to pack and unpack storage. */
    if (word_fits_u64(base) && base.limbs[0] > 1 && (base.limbs[0] & (base.limbs[0] - 1)) == 0)
        return word_shift_left(word_of(1), smaller_of(word_clamped(exponent), WORD_BITS) *
                                               __builtin_ctzll(base.limbs[0]));
    struct word power = word_of(1);
    for (unsigned bit = word_bit_length(exponent); bit-- > 0;) {
        power = word_multiply(power, power);
        if (exponent.limbs[bit / 64] >> bit % 64 & 1)
            power = word_multiply(power, base);
    }
    return power;
}

struct word word_sign_extend(struct word word, uint64_t last_byte)
{
    if (last_byte >= WORD_SIZE - 1)
        return word;
    uint64_t spare_bits = WORD_BITS - 8 * (last_byte + 1);
    return word_signed_shift_right(word_shift_left(word, spare_bits), spare_bits);
}

int word_order(struct word left, struct word right)
{
    return word_less(right, left) - word_less(left, right);
}

bool word_parse(struct text text, struct word *word, struct error *error)
{
    struct text digits = text;
    bool is_negative = text_take_prefix(&digits, "-");
    int base = text_take_prefix(&digits, "0x") || text_take_prefix(&digits, "0X") ? 16 : 10;
    *word = WORD_ZERO;
    bool is_number = digits.size > 0;
    for (size_t i = 0; i < digits.size && is_number; i++) {
        int digit = hex_digit_value(digits.data[i]);
        is_number = digit >= 0 && digit < base;
        if (is_number && (mpn_mul_1(word->limbs, word->limbs, WORD_LIMBS, base) ||
                          mpn_add_1(word->limbs, word->limbs, WORD_LIMBS, digit)))
            return FAIL(error, "%.*s does not fit in 256 bits", TEXT_ARGUMENTS(text));
    }
    if (!is_number)
        return FAIL(error, "'%.*s' is not a number", TEXT_ARGUMENTS(text));
    if (is_negative && !word_is_zero(*word) && !word_is_negative(word_negate(*word)))
        return FAIL(error, "%.*s does not fit in 256 bits", TEXT_ARGUMENTS(text));
    *word = negated_if(is_negative, *word);
    return true;
}

void word_write_hex(struct buffer *out, struct word word, unsigned digits)
{
    size_t count = larger_of(digits, (word_bit_length(word) + 3) / 4);
    uint8_t *text = mempcpy(buffer_reserve(out, 2 + count), "0x", 2);
    for (size_t i = 0; i < count; i++)
        text[count - 1 - i] = "0123456789abcdef"[word.limbs[i / 16] >> i % 16 * 4 & 0xf];
    out->size += 2 + count;
}

void word_write_decimal(struct buffer *out, struct word word)
{
    char digits[WORD_BITS / 3];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + mpn_divrem_1(word.limbs, 0, word.limbs, WORD_LIMBS, 10));
    while (!word_is_zero(word));
    buffer_append(out, digits + start, sizeof digits - start);
}
