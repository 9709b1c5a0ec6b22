#include "isa/solana/base58.h"
#include "isa/solana/spelling.h"
#include "isa/solana/text_form.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    LARGEST_FIELD_NUMBER = (1 << 29) - 1
};

/* Fields that protosol has renamed. */
static const char *const old_names[][2] = {
    {"status", "txn_error"},
    {"commission", "commission_bps"},
    {"delta", "new_stake"},
};

struct reader {
    struct arena *arena;
    struct text token;    /* the next; empty at the end */
    struct text rest;     /* after it */
    const char *last_end; /* of the token before */
    size_t byte_count;    /* of the values so far */
    size_t value_count;
    struct error *error;
};

static bool is_line_end(char character)
{
    return character == '\n' || character == '\r';
}

static bool is_in_word(char character)
{
    return isalnum((uint8_t)character) || (character && strchr("_.+-", character));
}

static bool is_string(struct text token)
{
    return token.size > 0 && (token.data[0] == '"' || token.data[0] == '\'');
}

static size_t string_size(struct text text)
{
    /* Most of a large file is strings of hex, which memchr() gets through faster. */
    const char *quote = memchr(text.data + 1, text.data[0], text.size - 1);
    size_t size = quote ? quote - text.data : 0;
    if (quote && !memchr(text.data, '\\', size) && !memchr(text.data, '\n', size) &&
        !memchr(text.data, '\r', size))
        return size + 1;
    for (size = 1;
         size < text.size && text.data[size] != text.data[0] && !is_line_end(text.data[size]);)
        size += text.data[size] == '\\' ? 2 : 1;
    return smaller_of(size + 1, text.size);
}

static size_t token_size(struct text text)
{
    if (is_string(text))
        return string_size(text);
    size_t size = smaller_of(text.size, 1);
    while (size < text.size && is_in_word(text.data[0]) && is_in_word(text.data[size]))
        size++;
    /* A message shows the whole of a character, such as a word processor's quote. */
    while (size < text.size && (uint8_t)text.data[0] >= 0xc0 && (text.data[size] & 0xc0) == 0x80)
        size++;
    return size;
}

static struct text take_token(struct reader *reader)
{
    struct text taken = reader->token;
    struct text rest = text_trim(reader->rest);
    while (text_take_prefix(&rest, "#")) {
        while (rest.size > 0 && !is_line_end(rest.data[0]))
            rest = text_after(rest, 1);
        rest = text_trim(rest);
    }
    reader->last_end = reader->rest.data;
    reader->token = (struct text){rest.data, token_size(rest)};
    reader->rest = text_after(rest, reader->token.size);
    return taken;
}

static bool take_sign(struct reader *reader, char sign)
{
    bool is_next = reader->token.size == 1 && reader->token.data[0] == sign;
    if (is_next)
        take_token(reader);
    return is_next;
}

static bool fail_expecting(struct reader *reader, const char *wanted)
{
    if (reader->token.size == 0)
        return FAIL(reader->error, "expected %s, but the file ends", wanted);
    reader->last_end = reader->token.data;
    return FAIL(reader->error, "expected %s, not '%.*s'", wanted, TEXT_ARGUMENTS(reader->token));
}

/* Takes what follows a backslash. Returns -1 if that is no escape. */
static int take_escape(struct text *rest)
{
    static const char letters[] = "abfnrtv\\'\"?";
    static const char meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    const char *letter = rest->size ? memchr(letters, rest->data[0], sizeof letters - 1) : NULL;
    if (letter) {
        *rest = text_after(*rest, 1);
        return meanings[letter - letters];
    }
    int base = text_take_prefix(rest, "x") ? 16 : 8;
    int value = -1;
    for (int count = 0; count < (base == 8 ? 3 : 2) && rest->size > 0; count++) {
        int digit = hex_digit_value(rest->data[0]);
        if (digit < 0 || digit >= base)
            break;
        value = (count > 0 ? value * base : 0) + digit;
        *rest = text_after(*rest, 1);
    }
    return value <= UINT8_MAX ? value : -1;
}

static bool read_strings(struct reader *reader, struct buffer *out, bool *has_escapes)
{
    if (!is_string(reader->token))
        return fail_expecting(reader, "a string");
    while (is_string(reader->token)) {
        struct text token = take_token(reader);
        if (token.size < 2 || token.data[token.size - 1] != token.data[0]) {
            reader->last_end = token.data;
            return FAIL(reader->error, "the string does not end in its line");
        }
        /* Hex takes two characters for a byte. */
        if (!are_within_limits((out->size + token.size) / 2, 0, reader->error))
            return false;
        for (struct text rest = {token.data + 1, token.size - 2}; rest.size > 0;) {
            struct text plain = text_take_until(&rest, '\\');
            buffer_append(out, plain.data, plain.size);
            if (plain.data[plain.size] != '\\')
                break;
            int byte = take_escape(&rest);
            if (byte < 0)
                return FAIL(reader->error, "unknown escape before '%.*s'", TEXT_ARGUMENTS(rest));
            buffer_append(out, &(uint8_t){byte}, 1);
            *has_escapes = true;
        }
    }
    return true;
}

static bool read_compact_hex(struct reader *reader, struct text rest, struct buffer *out)
{
    /* solana-conformance puts a gossip message's kind first. */
    if (text_take_prefix(&rest, "["))
        text_take_until(&rest, ']');
    while (rest.size > 0) {
        const char *dots = memchr(rest.data, '.', rest.size);
        struct text hex = {rest.data, dots ? (size_t)(dots - rest.data) : rest.size};
        if (!buffer_append_from_hex(out, hex, reader->error))
            return false;
        rest = text_after(rest, hex.size);
        uint64_t zeros;
        if (!dots)
            break;
        if (!text_take_prefix(&rest, "...") ||
            !text_to_u64(text_take_until(&rest, ' '), 10, &zeros, reader->error) ||
            !text_take_prefix(&rest, "zeros..."))
            return FAIL(reader->error, "a run of zeros is written as ...32 zeros...");
        if (!are_within_limits(zeros, 0, reader->error) ||
            !are_within_limits(reader->byte_count + out->size + zeros, 0, reader->error))
            return false;
        memset(buffer_reserve(out, zeros + 1), 0, zeros);
        out->size += zeros;
    }
    return true;
}

static bool is_syscall_name(const struct node *node, struct text text)
{
    return field_is_named(node->field, "function_name") &&
           (text_contains(text, "_") || text_equals(text, "abort"));
}

/* A string with an escape in it is the bytes themselves, whatever the field. */
static bool read_bytes(struct reader *reader, struct node *node)
{
    struct buffer string = {0};
    struct buffer decoded = {0};
    bool has_escapes = false;
    bool is_read = read_strings(reader, &string, &has_escapes);
    struct text text = buffer_text(&string);
    bool is_literal = has_escapes || text.size == 0 || is_syscall_name(node, text);
    enum spelling spelling = is_literal ? SPELLING_PLAIN : spelling_of(node->field);
    if (spelling == SPELLING_BASE58) {
        is_read = is_read && base58_decode(reader->arena, text, &node->bytes, reader->error);
    } else {
        is_read = is_read && (spelling != SPELLING_HEX || read_compact_hex(reader, text, &decoded));
        node->bytes = arena_copy_bytes(reader->arena,
                                       buffer_bytes(spelling == SPELLING_HEX ? &decoded : &string));
    }
    buffer_free(&string);
    buffer_free(&decoded);
    reader->byte_count += node->bytes.size;
    return is_read;
}

static bool read_double(struct reader *reader, struct text word, struct node *node)
{
    char *end;
    double number = strtod(arena_copy(reader->arena, word.data, word.size), &end);
    memcpy(&node->value, &number, sizeof number);
    return !*end || FAIL(reader->error, "'%.*s' is not a number", TEXT_ARGUMENTS(word));
}

static bool read_named_number(struct reader *reader, struct text word, struct node *node)
{
    if (node->field->type == PROTOBUF_C_TYPE_BOOL) {
        node->value = text_equals_any_case(word, "true");
        return node->value || text_equals_any_case(word, "false");
    }
    if (node->field->type != PROTOBUF_C_TYPE_ENUM)
        return false;
    const ProtobufCEnumValue *named = protobuf_c_enum_descriptor_get_value_by_name(
        node->field->descriptor, arena_copy(reader->arena, word.data, word.size));
    node->value = named ? named->value : 0;
    return named;
}

static bool read_number(struct reader *reader, struct node *node)
{
    if (reader->token.size == 0 || !is_in_word(reader->token.data[0]))
        return fail_expecting(reader, "a value");
    struct text word = take_token(reader);
    if (node->field && node->field->type == PROTOBUF_C_TYPE_DOUBLE)
        return read_double(reader, word, node);
    if (node->field && read_named_number(reader, word, node))
        return true;
    struct number number;
    if (!text_to_number(word, 10, &number, reader->error))
        return false;
    const char *digits = word.data + number.negative;
    if (!number.hexadecimal && number.magnitude > 7 && digits[0] == '0')
        return FAIL(reader->error, "'%.*s' could be octal; leave out the leading 0",
                    TEXT_ARGUMENTS(word));
    node->value = number_bits(number);
    if (!node->field && number.hexadecimal)
        node->wire_type = word.size <= strlen("0x12345678") ? PROTOBUF_C_WIRE_TYPE_32BIT
                                                            : PROTOBUF_C_WIRE_TYPE_64BIT;
    bool has_right_sign =
        number.negative == (field_is_signed(node->field) && (int64_t)node->value < 0);
    return (has_right_sign && (!node->field || node_is_in_range(node))) ||
           FAIL(reader->error, "%.*s is out of the field's range", TEXT_ARGUMENTS(word));
}

static bool read_fields(struct reader *reader, struct node *parent, char closer);

static bool read_value(struct reader *reader, struct node *node)
{
    if (!are_within_limits(reader->byte_count, ++reader->value_count, reader->error))
        return false;
    if (field_is_message(node->field)) {
        if (take_sign(reader, '<'))
            return read_fields(reader, node, '>');
        return take_sign(reader, '{') ? read_fields(reader, node, '}')
                                      : fail_expecting(reader, "'{'");
    }
    if (!node->field && is_string(reader->token))
        node->wire_type = PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    return node_has_bytes(node) ? read_bytes(reader, node) : read_number(reader, node);
}

/* A field that is given by its number is spelled as if no schema knew it. */
static bool read_name(struct reader *reader, const struct node *parent, struct node *node)
{
    const ProtobufCMessageDescriptor *message = parent->field->descriptor;
    if (reader->token.size == 0 || !is_in_word(reader->token.data[0]))
        return fail_expecting(reader, reader->token.size ? "a field's name" : "'}'");
    struct text word = take_token(reader);
    uint64_t number;
    if (isdigit((uint8_t)word.data[0]) && text_to_u64(word, 10, &number, reader->error) &&
        number >= 1 && number <= LARGEST_FIELD_NUMBER) {
        *node = (struct node){.number = number};
        return true;
    }
    const char *name = arena_copy(reader->arena, word.data, word.size);
    for (size_t i = 0; i < COUNT_OF(old_names); i++)
        if (text_equals(word, old_names[i][0]))
            name = old_names[i][1];
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message, name);
    if (!field)
        return FAIL(reader->error, "%s has no field '%.*s'", message->short_name,
                    TEXT_ARGUMENTS(word));
    *node = *node_new(reader->arena, field);
    return field_is_repeated(field) || !node_child(parent, name) ||
           FAIL(reader->error, "%s is given twice", name);
}

static bool read_fields(struct reader *reader, struct node *parent, char closer)
{
    struct node **end = &parent->children;
    while (closer ? !take_sign(reader, closer) : reader->token.size > 0) {
        struct node empty;
        if (!read_name(reader, parent, &empty))
            return false;
        if (!take_sign(reader, ':') && !field_is_message(empty.field))
            return fail_expecting(reader, "':'");
        bool is_list = field_is_repeated(empty.field) && take_sign(reader, '[');
        for (bool has_more = !is_list || !take_sign(reader, ']'); has_more; end = &(*end)->next) {
            if (!read_value(reader, *end = arena_copy(reader->arena, &empty, sizeof empty)))
                return false;
            has_more = is_list && !take_sign(reader, ']');
            if (has_more && !take_sign(reader, ','))
                return fail_expecting(reader, "',' or ']'");
        }
        if (!take_sign(reader, ','))
            take_sign(reader, ';');
    }
    return true;
}

static struct reader start_reading(struct text text)
{
    struct reader reader = {.rest = text};
    text_take_prefix(&reader.rest, BYTE_ORDER_MARK);
    take_token(&reader);
    return reader;
}

bool text_form_read(struct arena *arena, struct text text, struct node *root, struct error *error)
{
    struct reader reader = start_reading(text);
    reader.arena = arena;
    reader.error = error;
    if (read_fields(&reader, root, '\0'))
        return true;
    unsigned line = 1;
    for (const char *at = text.data; at < reader.last_end; at++)
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return FAIL_AT(error, "%u: ", line);
}

struct text_outline text_form_outline(struct text text)
{
    struct reader reader = start_reading(text);
    struct text_outline outline = {
        .heading = {reader.last_end, reader.token.size ? reader.token.data - reader.last_end : 0},
        .output = text_after(text, text.size),
    };
    struct text name = {0};
    for (int depth = 0; reader.token.size > 0;) {
        struct text token = take_token(&reader);
        if (depth == 0 && is_in_word(token.data[0])) {
            name = token;
            outline.is_fixture |= text_equals(name, "input") || text_equals(name, "metadata");
        }
        if (text_equals(token, "fn_entrypoint") && take_sign(&reader, ':') && reader.token.size > 1)
            outline.entrypoint = (struct text){reader.token.data + 1, reader.token.size - 2};
        bool closes = token.data[0] == '}' || token.data[0] == '>';
        depth += (token.data[0] == '{' || token.data[0] == '<') - closes;
        if (closes && depth == 0 && name.size > 0 && text_equals(name, "output"))
            outline.output = (struct text){name.data, token.data + 1 - name.data};
    }
    return outline;
}

static bool skip_past(struct text *rest, struct text wanted)
{
    const char *found = memmem(rest->data, rest->size, wanted.data, wanted.size);
    if (found)
        *rest = text_after(*rest, found + wanted.size - rest->data);
    return found;
}

bool text_form_comments_are_in(struct text text, struct text other)
{
    struct text output = text_form_outline(text).output;
    for (struct reader reader = start_reading(text);; take_token(&reader)) {
        struct text gap = {reader.last_end, reader.token.data - reader.last_end};
        bool is_in_output = gap.data > output.data && gap.data < output.data + output.size;
        while (!is_in_output && gap.size > 0) {
            struct text comment = text_trim(text_take_until(&gap, '\n'));
            if (comment.size > 0 && !skip_past(&other, comment))
                return false;
        }
        if (reader.token.size == 0)
            return true;
    }
}
