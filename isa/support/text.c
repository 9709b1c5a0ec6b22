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
    for (size_t size; (size = leading_separator(*rest)) > 0;)
        *rest = text_after(*rest, size);
    struct text word = {rest->data, 0};
    for (; rest->size > 0 && leading_separator(*rest) == 0; word.size++)
        *rest = text_after(*rest, 1);
    return word;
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

bool line_reader_next(struct line_reader *reader, struct text *line)
{
    struct text *rest = &reader->rest;
    while (rest->size > 0) {
        struct text whole = {rest->data, 0};
        while (whole.size < rest->size && rest->data[whole.size] != '\n' &&
               rest->data[whole.size] != '\r')
            whole.size++;
        *rest = text_after(*rest, whole.size);
        text_take_prefix(rest, "\r");
        text_take_prefix(rest, "\n");
        reader->number++;
        *line = text_trim(text_take_until(&whole, '#'));
        reader->comment = whole;
        if (line->size > 0)
            return true;
    }
    return false;
}

int hex_digit_value(char character)
{
    if (character >= '0' && character <= '9')
        return character - '0';
    int lower = character | ('a' - 'A');
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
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
    for (size_t i = 0; i < digits.size; i++) {
        int digit = hex_digit_value(digits.data[i]);
        if (digit < 0 || (unsigned)digit >= base)
            return FAIL(error, "'%.*s' is not a number%s", TEXT_ARGUMENTS(text),
                        digit < 0 ? "" : "; hexadecimal starts with 0x");
        if (__builtin_mul_overflow(number->magnitude, base, &number->magnitude) ||
            __builtin_add_overflow(number->magnitude, digit, &number->magnitude))
            return FAIL(error, "'%.*s' does not fit in 64 bits", TEXT_ARGUMENTS(text));
    }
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
