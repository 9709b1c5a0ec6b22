#include "isa/support/buffer.h"

#include "isa/support/arena.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SMALLEST_CAPACITY = 256,
    HEX_BLOCK_SIZE = 16,
};

static uint8_t *allocation_of(const struct buffer *buffer)
{
    return buffer->data ? buffer->data - buffer->consumed : NULL;
}

static void make_room(struct buffer *buffer, size_t needed)
{
    uint8_t *allocation = allocation_of(buffer);
    size_t capacity = buffer->consumed + buffer->capacity;
    if (allocation && buffer->consumed > 0)
        memmove(allocation, buffer->data, buffer->size);
    /* Slack in proportion to what was moved keeps a long queue linear in time. */
    if (!allocation || capacity < needed + buffer->size) {
        capacity = larger_of(needed + buffer->size, SMALLEST_CAPACITY);
        allocation = must_reallocate(allocation, capacity);
    }
    *buffer = (struct buffer){.data = allocation, .size = buffer->size, .capacity = capacity};
}

uint8_t *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (!buffer->data || size > buffer->capacity - buffer->size)
        make_room(buffer, buffer->size + size);
    return buffer->data + buffer->size;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    if (size > 0)
        memcpy(buffer_reserve(buffer, size), data, size);
    buffer->size += size;
}

void buffer_append_decimal(struct buffer *buffer, uint64_t number)
{
    char digits[20];
    size_t first = sizeof digits;
    do
        digits[--first] = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    buffer_append(buffer, digits + first, sizeof digits - first);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t needed = 1;;) {
        char *end = (char *)buffer_reserve(buffer, needed);
        size_t room = buffer->capacity - buffer->size;
        va_list arguments;
        va_start(arguments, format);
        size_t size = (size_t)vsnprintf(end, room, format, arguments);
        va_end(arguments);
        if (size < room) {
            buffer->size += size;
            return;
        }
        needed = size + 1;
    }
}

const char *buffer_string(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return (const char *)buffer->data;
}

static uint8_t hex_digit(uint8_t value)
{
    return value + (value < 10 ? '0' : 'a' - 10);
}

/* With a fixed count and no aliasing, a compiler does all the bytes at once. */
static void write_hex_block(uint8_t *restrict out, const uint8_t *restrict bytes)
{
    for (size_t i = 0; i < HEX_BLOCK_SIZE; i++) {
        out[2 * i] = hex_digit(bytes[i] >> 4);
        out[2 * i + 1] = hex_digit(bytes[i] & 0xf);
    }
}

void buffer_append_hex(struct buffer *buffer, struct bytes bytes, const char *after)
{
    size_t size = bytes.size * (2 + strlen(after));
    uint8_t *out = buffer_reserve(buffer, size);
    size_t i = 0;
    for (; !*after && bytes.size - i >= HEX_BLOCK_SIZE; i += HEX_BLOCK_SIZE)
        write_hex_block(out + 2 * i, bytes.data + i);
    for (out += 2 * i; i < bytes.size; i++) {
        *out++ = hex_digit(bytes.data[i] >> 4);
        *out++ = hex_digit(bytes.data[i] & 0xf);
        for (const char *character = after; *character; character++)
            *out++ = *character;
    }
    buffer->size += size;
}

void buffer_append_hex_rows(struct buffer *buffer, struct bytes bytes, size_t row_size)
{
    for (size_t at = 0; at < bytes.size; at += row_size) {
        struct bytes row = {bytes.data + at, smaller_of(row_size, bytes.size - at)};
        buffer_append_hex(buffer, row, " ");
        buffer->data[buffer->size - 1] = '\n';
    }
}

/* Appends nothing unless the text is all pairs of digits. There must be room. */
static bool append_pairs(struct buffer *buffer, struct text digits)
{
    uint8_t *out = buffer->data + buffer->size;
    for (size_t i = 0; i < digits.size; i += 2) {
        int high = hex_digit_value(digits.data[i]);
        int low = i + 1 < digits.size ? hex_digit_value(digits.data[i + 1]) : -1;
        if (high < 0 || low < 0)
            return false;
        *out++ = (uint8_t)(high << 4 | low);
    }
    buffer->size += digits.size / 2;
    return true;
}

bool buffer_append_from_hex(struct buffer *buffer, struct text hex, struct error *error)
{
    buffer_reserve(buffer, hex.size / 2);
    /* A long text is mostly one word, and looking for its end would take as long again. */
    if (append_pairs(buffer, hex))
        return true;
    for (struct text word; (word = text_take_word(&hex)).size > 0;) {
        struct text digits = word;
        if (digits.size > 2 && !text_take_prefix(&digits, "0x"))
            text_take_prefix(&digits, "0X");
        if (!append_pairs(buffer, digits))
            return FAIL(error, "'%.*s' is not pairs of hexadecimal digits", TEXT_ARGUMENTS(word));
    }
    return true;
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    if (size == buffer->size) {
        buffer_clear(buffer);
        return;
    }
    buffer->data += size;
    buffer->size -= size;
    buffer->consumed += size;
    buffer->capacity -= size;
}

void buffer_keep_last(struct buffer *buffer, size_t size)
{
    if (buffer->size > size)
        buffer_consume(buffer, buffer->size - size);
}

void buffer_clear(struct buffer *buffer)
{
    *buffer = (struct buffer){.data = allocation_of(buffer),
                              .capacity = buffer->consumed + buffer->capacity};
}

void buffer_free(struct buffer *buffer)
{
    free(allocation_of(buffer));
    *buffer = (struct buffer){0};
}
