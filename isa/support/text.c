#include "isa/support/text.h"

#include <strings.h>

static const char no_break_space[] = "\xc2\xa0";

bool text_equals_any_case(struct text text, const char *string)
{
    return text.size == strlen(string) && strncasecmp(text.data, string, text.size) == 0;
}

static bool is_word_break(char character)
{
    return character && strchr(" \t-_", character);
}

bool text_spells(struct text text, const char *name)
{
    for (;; name++, text = text_after(text, 1)) {
        while (text.size > 0 && is_word_break(text.data[0]))
            text = text_after(text, 1);
        while (is_word_break(*name))
            name++;
        if (text.size == 0 || !*name)
            return text.size == 0 && !*name;
        if (strncasecmp(text.data, name, 1) != 0)
            return false;
    }
}

bool text_contains(struct text text, const char *string)
{
    return text.size > 0 && memmem(text.data, text.size, string, strlen(string)) != NULL;
}

static bool is_ascii_blank(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static bool is_no_break_space(const char *pair)
{
    return pair[0] == no_break_space[0] && pair[1] == no_break_space[1];
}

static size_t leading_blank(struct text text)
{
    if (text.size > 0 && is_ascii_blank(text.data[0]))
        return 1;
    return text.size > 1 && is_no_break_space(text.data) ? 2 : 0;
}

static size_t trailing_blank(struct text text)
{
    if (text.size > 0 && is_ascii_blank(text.data[text.size - 1]))
        return 1;
    return text.size > 1 && is_no_break_space(text.data + text.size - 2) ? 2 : 0;
}

struct text text_trim(struct text text)
{
    for (size_t size; (size = leading_blank(text)) > 0;)
        text = text_after(text, size);
    for (size_t size; (size = trailing_blank(text)) > 0;)
        text.size -= size;
    return text;
}

struct text text_take_until(struct text *rest, char separator)
{
    if (rest->size == 0)
        return *rest;
    const char *found = memchr(rest->data, separator, rest->size);
    struct text before = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = text_after(*rest, before.size + (found != NULL));
    return before;
}

static size_t leading_separator(struct text text)
{
    return text.size > 0 && text.data[0] == ',' ? 1 : leading_blank(text);
}

struct text text_take_word(struct text *rest)
{
    struct text word = *rest;
    for (size_t size; (size = leading_separator(word)) > 0;)
        word = text_after(word, size);
    size_t size = 0;
    /* Most characters are past the comma in ASCII. */
    while (size < word.size &&
           ((int8_t)word.data[size] > ',' || leading_separator(text_after(word, size)) == 0))
        size++;
    *rest = size > 0 ? text_after(word, size) : word;
    return (struct text){word.data, size};
}

bool line_reader_open(struct line_reader *reader, struct text file, struct error *error)
{
    if (file.size > 0 && memchr(file.data, '\0', file.size))
        return FAIL(error, "holds NUL bytes, so it is binary or UTF-16; save it as UTF-8 text");
    text_take_prefix(&file, BYTE_ORDER_MARK);
    *reader = (struct line_reader){.rest = file};
    return true;
}

bool line_reader_open_file(struct line_reader *reader, const char *name, struct bytes contents,
                           struct error *error)
{
    return line_reader_open(reader, text_of_bytes(contents), error) || FAIL_AT(error, "%s: ", name);
}

/* Takes what stands before the first line end or `stop`. */
static struct text take_within_line(struct text *rest, char stop)
{
    struct text all = *rest;
    size_t size = 0;
    while (size < all.size &&
           ((uint8_t)all.data[size] > '#' ||
            (all.data[size] != '\n' && all.data[size] != '\r' && all.data[size] != stop)))
        size++;
    *rest = text_after(all, size);
    return (struct text){all.data, size};
}

bool line_reader_next(struct line_reader *reader, struct text *line)
{
    struct text *rest = &reader->rest;
    while (rest->size > 0) {
        *line = text_trim(take_within_line(rest, '#'));
        text_take_prefix(rest, "#");
        reader->comment = take_within_line(rest, '\n');
        text_take_prefix(rest, "\r");
        text_take_prefix(rest, "\n");
        reader->number++;
        if (line->size > 0)
            return true;
    }
    return false;
}

int hex_digit_value(char character)
{
    /* A table, as a processor cannot predict whether a digit is a letter. */
    static const uint8_t value_plus_one[UINT8_MAX + 1] = {
        /* clang-format off */
        ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
        ['A'] = 11, 12, 13, 14, 15, 16,
        ['a'] = 11, 12, 13, 14, 15, 16,
        /* clang-format on */
    };
    return value_plus_one[(uint8_t)character] - 1;
}

bool text_to_number(struct text text, unsigned base, struct number *number, struct error *error)
{
    struct text digits = text;
    *number = (struct number){.negative = text_take_prefix(&digits, "-")};
    if (number->negative || text_take_prefix(&digits, "+"))
        digits = text_trim(digits);
    if (text_take_prefix(&digits, "0x") || text_take_prefix(&digits, "0X"))
        base = 16;
    number->hexadecimal = base == 16;
    if (digits.size == 0)
        return FAIL(error, "'%.*s' is not a number", TEXT_ARGUMENTS(text));
    uint64_t magnitude = 0;
    for (size_t i = 0; i < digits.size; i++) {
        int digit = hex_digit_value(digits.data[i]);
        if ((unsigned)digit >= base)
            return FAIL(error, "'%.*s' is not a number%s", TEXT_ARGUMENTS(text),
                        digit < 0 ? "" : "; hexadecimal starts with 0x");
        if (__builtin_mul_overflow(magnitude, (uint64_t)base, &magnitude) ||
            __builtin_add_overflow(magnitude, (uint64_t)digit, &magnitude))
            return FAIL(error, "'%.*s' does not fit in 64 bits", TEXT_ARGUMENTS(text));
    }
    number->magnitude = magnitude;
    return true;
}

bool text_to_u64(struct text text, unsigned base, uint64_t *value, struct error *error)
{
    struct number number;
    if (!text_to_number(text, base, &number, error))
        return false;
    if (number.negative && number.magnitude > (uint64_t)INT64_MAX + 1)
        return FAIL(error, "'%.*s' does not fit in 64 bits", TEXT_ARGUMENTS(text));
    *value = number_bits(number);
    return true;
}
