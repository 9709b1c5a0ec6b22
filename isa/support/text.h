/* Borrowed text, and the few ways in which parsers take it apart. */
#pragma once

#include "isa/support/bytes.h"
#include "isa/support/error.h"

struct text {
    const char *data;
    size_t size;
};

/* For "%.*s". Cut short, so that a message about a huge token still has room for its cause. */
#define TEXT_ARGUMENTS(text) (int)smaller_of((text).size, 120), (text).data

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline struct text text_of_bytes(struct bytes bytes)
{
    return (struct text){(const char *)bytes.data, bytes.size};
}

static inline struct bytes bytes_of_text(struct text text)
{
    return (struct bytes){(const uint8_t *)text.data, text.size};
}

static inline struct text text_after(struct text text, size_t count)
{
    return (struct text){text.data + count, text.size - count};
}

static inline bool text_equals(struct text text, const char *string)
{
    return bytes_equal(bytes_of_text(text), bytes_of_text(text_of(string)));
}

bool text_equals_any_case(struct text text, const char *string);
/* Equal but for case, blanks, hyphens and underscores. */
bool text_spells(struct text text, const char *name);
bool text_contains(struct text text, const char *string);

/* Blanks are ASCII white space and the no-break space that web pages paste. */
struct text text_trim(struct text text);

/* Each `take` removes something from the front of `rest`. */
static inline bool text_take_prefix(struct text *rest, const char *prefix)
{
    size_t size = strlen(prefix);
    if (rest->size < size || memcmp(rest->data, prefix, size) != 0)
        return false;
    *rest = text_after(*rest, size);
    return true;
}

/* What stands before the first `separator`, which is dropped; everything if there is none. */
struct text text_take_until(struct text *rest, char separator);
/* The next run between blanks or commas; empty at the end. */
struct text text_take_word(struct text *rest);

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Reads a file's lines, whether they end in LF, CRLF or CR. */
struct line_reader {
    struct text rest;
    unsigned number;     /* of the line last read */
    struct text comment; /* on that line, after its `#` */
};

/* Drops a UTF-8 byte order mark. Fails on what is not text in UTF-8's family, such as UTF-16. */
bool line_reader_open(struct line_reader *reader, struct text file, struct error *error);
/* The same for a file's contents; `error` then starts with its name. */
bool line_reader_open_file(struct line_reader *reader, const char *name, struct bytes contents,
                           struct error *error);
/* The next line that holds anything, trimmed and without its `#` comment. */
bool line_reader_next(struct line_reader *reader, struct text *line);

/* A number as it was written; whether it fits is for the caller to say. */
struct number {
    uint64_t magnitude;
    bool negative;
    bool hexadecimal;
};

/* An optional sign, then digits in `base` (10 or 16) or hexadecimal after 0x, and nothing else. */
bool text_to_number(struct text text, unsigned base, struct number *number, struct error *error);

static inline uint64_t number_bits(struct number number)
{
    return number.negative ? -number.magnitude : number.magnitude;
}

/* Any 64-bit value, signed or unsigned. */
bool text_to_u64(struct text text, unsigned base, uint64_t *value, struct error *error);

/* -1 if `character` is no hexadecimal digit. */
int hex_digit_value(char character);
