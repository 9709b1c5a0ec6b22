/* Bytes that grow at the back and may be consumed from the front. A zeroed `struct buffer` is
 * empty and ready. Appending may move the contents. */
#pragma once

#include "isa/support/text.h"

struct buffer {
    uint8_t *data;
    size_t size;
    size_t consumed; /* bytes of the allocation before `data` */
    size_t capacity; /* from `data` on */
};

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->data, buffer->size};
}

static inline struct text buffer_text(const struct buffer *buffer)
{
    return (struct text){buffer->data ? (const char *)buffer->data : "", buffer->size};
}

/* Room for `size` more bytes; the caller adds to `buffer->size` what it fills. */
uint8_t *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *data, size_t size);

static inline void buffer_append_string(struct buffer *buffer, const char *string)
{
    buffer_append(buffer, string, strlen(string));
}

/* Faster than buffer_printf(), for where every case passes. */
void buffer_append_decimal(struct buffer *buffer, uint64_t number);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* The contents as a C string, valid until the next change. */
const char *buffer_string(struct buffer *buffer);

/* Two lower-case digits and then `after` for every byte. */
void buffer_append_hex(struct buffer *buffer, struct bytes bytes, const char *after);
/* Rows of `row_size` bytes with single spaces between them. */
void buffer_append_hex_rows(struct buffer *buffer, struct bytes bytes, size_t row_size);
/* Reads pairs of hexadecimal digits; blanks, commas and 0x may stand between pairs. */
bool buffer_append_from_hex(struct buffer *buffer, struct text hex, struct error *error);

void buffer_consume(struct buffer *buffer, size_t size);
void buffer_keep_last(struct buffer *buffer, size_t size);
void buffer_clear(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
