#include "isa/solana/base58.h"
#include "isa/solana/spelling.h"
#include "isa/solana/text_form.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    HEX_ROW_SIZE = 16,
    LINE_WIDTH = 100,
    INDENT = 2,
};

struct writer {
    struct buffer *out;
    struct arena *arena;
    size_t line_start;
    size_t indent;
    struct buffer number; /* the next in a list */
};

static void end_line(struct writer *writer)
{
    buffer_append_string(writer->out, "\n");
    writer->line_start = writer->out->size;
}

static void start_line(struct writer *writer, size_t depth)
{
    size_t size = writer->indent + depth * INDENT;
    memset(buffer_reserve(writer->out, size + 1), ' ', size);
    writer->out->size += size;
}

static bool has_room(const struct writer *writer, size_t size)
{
    return writer->out->size - writer->line_start + size < LINE_WIDTH;
}

/* Adjacent strings are one, so a long value can go on in the next line. */
static void make_room_in_string(struct writer *writer, size_t size)
{
    if (has_room(writer, size))
        return;
    buffer_append(writer->out, "\"", 1);
    end_line(writer);
    start_line(writer, 1);
    buffer_append(writer->out, "\"", 1);
}

static size_t leading_zero_rows(const uint8_t *data, size_t size)
{
    static const uint8_t zero_row[HEX_ROW_SIZE];
    size_t zeros = 0;
    while (size - zeros >= HEX_ROW_SIZE && memcmp(data + zeros, zero_row, HEX_ROW_SIZE) == 0)
        zeros += HEX_ROW_SIZE;
    return size - zeros < HEX_ROW_SIZE && memcmp(data + zeros, zero_row, size - zeros) == 0 ? size
                                                                                            : zeros;
}

static void write_compact_hex(struct writer *writer, struct bytes bytes)
{
    for (size_t at = 0; at < bytes.size;) {
        size_t zeros = leading_zero_rows(bytes.data + at, bytes.size - at);
        struct bytes row = {bytes.data + at, smaller_of(HEX_ROW_SIZE, bytes.size - at)};
        make_room_in_string(writer, 2 * row.size);
        if (zeros > 0) {
            buffer_append_string(writer->out, "...");
            buffer_append_decimal(writer->out, zeros);
            buffer_append_string(writer->out, " zeros...");
        } else {
            buffer_append_hex(writer->out, row, "");
        }
        at += zeros > 0 ? zeros : row.size;
    }
}

static void write_escaped(struct writer *writer, struct bytes bytes, bool escapes_all)
{
    FOR_EACH (byte, bytes.data, bytes.size) {
        const char escape[] = {'\\', '0' + *byte / 64, '0' + *byte / 8 % 8, '0' + *byte % 8};
        make_room_in_string(writer, sizeof escape);
        if (escapes_all || !isprint(*byte) || strchr("\"'\\", *byte))
            buffer_append(writer->out, escape, sizeof escape);
        else
            buffer_append(writer->out, byte, 1);
    }
}

static void write_bytes(struct writer *writer, const struct node *node)
{
    enum spelling spelling = spelling_of(node->field);
    const char *key =
        spelling == SPELLING_BASE58 ? base58_encode(writer->arena, node->bytes) : NULL;
    buffer_append_string(writer->out, "\"");
    if (key)
        buffer_append_string(writer->out, key);
    else if (spelling == SPELLING_HEX)
        write_compact_hex(writer, node->bytes);
    else
        write_escaped(writer, node->bytes, spelling == SPELLING_BASE58);
    buffer_append_string(writer->out, "\"");
    if (field_is_named(node->field, "function_name")) {
        buffer_append_string(writer->out, "  # ");
        FOR_EACH (byte, node->bytes.data, smaller_of(node->bytes.size, LINE_WIDTH))
            buffer_append(writer->out, &(uint8_t){isgraph(*byte) ? *byte : '?'}, 1);
    }
}

static double double_of(const struct node *node)
{
    double number;
    memcpy(&number, &node->value, sizeof number);
    return number;
}

static void append_double(struct buffer *out, double number)
{
    char brief[sizeof "-1.23456789012345e-308"];
    snprintf(brief, sizeof brief, "%.15g", number);
    buffer_printf(out, strtod(brief, NULL) == number ? "%.15g" : "%.17g", number);
}

static void append_number(struct buffer *out, const struct node *node)
{
    ProtobufCType type = node->field ? node->field->type : PROTOBUF_C_TYPE_UINT64;
    const ProtobufCEnumValue *named =
        type == PROTOBUF_C_TYPE_ENUM
            ? protobuf_c_enum_descriptor_get_value(node->field->descriptor, (int)node->value)
            : NULL;
    if (!node->field && node->wire_type != PROTOBUF_C_WIRE_TYPE_VARINT)
        buffer_printf(out, "0x%0*" PRIx64, node->wire_type == PROTOBUF_C_WIRE_TYPE_32BIT ? 8 : 16,
                      node->value);
    else if (type == PROTOBUF_C_TYPE_BOOL)
        buffer_append_string(out, node->value ? "true" : "false");
    else if (type == PROTOBUF_C_TYPE_DOUBLE)
        append_double(out, double_of(node));
    else if (named)
        buffer_append_string(out, named->name);
    else if (field_is_signed(node->field))
        buffer_printf(out, "%" PRId64, (int64_t)node->value);
    else if (spelling_of(node->field) == SPELLING_HEX)
        buffer_printf(out, "0x%" PRIx64, node->value);
    else
        buffer_append_decimal(out, node->value);
}

/* Whether the field's own spelling would give the value back. */
static bool can_be_named(const struct node *node)
{
    return node->field && node_is_in_range(node) &&
           !(node->field->type == PROTOBUF_C_TYPE_DOUBLE && isnan(double_of(node)));
}

/* Returns the list's last node. */
static const struct node *write_list(struct writer *writer, const struct node *node)
{
    for (const char *before = "[";; node = node->next, before = ",") {
        buffer_clear(&writer->number);
        append_number(&writer->number, node);
        buffer_append_string(writer->out, before);
        if (!has_room(writer, writer->number.size + 1)) {
            end_line(writer);
            start_line(writer, 1);
        } else if (*before == ',') {
            buffer_append_string(writer->out, " ");
        }
        buffer_append(writer->out, writer->number.data, writer->number.size);
        if (!node->next || node->next->field != node->field || !can_be_named(node->next))
            break;
    }
    buffer_append_string(writer->out, "]");
    return node;
}

static void write_fields(struct writer *writer, const struct node *parent);

static void write_message(struct writer *writer, const struct node *node)
{
    buffer_append_string(writer->out, node->field->name);
    buffer_append_string(writer->out, " {");
    end_line(writer);
    writer->indent += INDENT;
    write_fields(writer, node);
    writer->indent -= INDENT;
    start_line(writer, 0);
    buffer_append_string(writer->out, "}");
}

static void write_fields(struct writer *writer, const struct node *parent)
{
    uint64_t seen = 0;
    for (const struct node *node = parent->children; node; node = node->next, end_line(writer)) {
        struct node shown = *node;
        if (!can_be_named(node) || node_is_second_value(parent, node, &seen))
            shown.field = NULL;
        start_line(writer, 0);
        if (field_is_message(shown.field)) {
            write_message(writer, node);
            continue;
        }
        if (shown.field)
            buffer_append_string(writer->out, node->field->name);
        else
            buffer_append_decimal(writer->out, node->number);
        buffer_append_string(writer->out, ": ");
        if (node_has_bytes(node))
            write_bytes(writer, &shown);
        else if (field_is_repeated(shown.field))
            node = write_list(writer, node);
        else
            append_number(writer->out, &shown);
    }
}

void text_form_write(struct buffer *out, struct arena *arena, const struct node *parent)
{
    struct writer writer = {.out = out, .arena = arena, .line_start = out->size};
    write_fields(&writer, parent);
    buffer_free(&writer.number);
}
