#include "runner/judge/difference.h"

#include "isa/support/fields.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_DIFFERENCES = 32,
    MOST_SHOWN_BYTES = 32,
};

/* The way to a field, which is spelled out only if the field differs. */
struct path {
    const struct path *parent;
    const ProtobufCFieldDescriptor *field;
    size_t index;
};

struct walk {
    struct arena *arena;
    const struct harness *harness;
    bool is_proto3;
    struct comparison found;
};

static void write_path(struct buffer *out, const struct path *path)
{
    if (!path)
        return;
    write_path(out, path->parent);
    buffer_printf(out, "%s%s", path->parent ? "." : "", path->field->name);
    if (path->field->label == PROTOBUF_C_LABEL_REPEATED && path->index != SIZE_MAX)
        buffer_printf(out, "[%zu]", path->index);
}

static void note(struct walk *walk, const struct path *path, const char *suffix,
                 const char *expected, const char *actual)
{
    if (walk->found.count == MOST_DIFFERENCES)
        return;
    struct buffer name = {0};
    write_path(&name, path);
    buffer_append_string(&name, suffix);
    ARENA_APPEND(
        walk->arena, walk->found.differences, walk->found.count,
        (struct difference){arena_copy(walk->arena, name.data, name.size), expected, actual});
    buffer_free(&name);
}

static const char *show_bytes(struct arena *arena, struct bytes bytes)
{
    struct buffer hex = {0};
    buffer_append_hex(&hex, (struct bytes){bytes.data, smaller_of(bytes.size, MOST_SHOWN_BYTES)},
                      "");
    buffer_append_string(&hex, bytes.size > MOST_SHOWN_BYTES ? "..." : bytes.size ? "" : "empty");
    const char *shown = arena_copy(arena, hex.data, hex.size);
    buffer_free(&hex);
    return shown;
}

static const char *show_rest(struct arena *arena, struct bytes bytes, size_t first)
{
    struct bytes rest = first > 0 ? (struct bytes){bytes.data + first, bytes.size - first} : bytes;
    return arena_printf(arena, "%s (%zu bytes)", show_bytes(arena, rest), bytes.size);
}

static void compare_bytes(struct walk *walk, const struct path *path, struct bytes expected,
                          struct bytes actual)
{
    struct arena *arena = walk->arena;
    size_t first = 0;
    while (first < smaller_of(expected.size, actual.size) &&
           expected.data[first] == actual.data[first])
        first++;
    if (expected.size != actual.size) {
        first = first < MOST_SHOWN_BYTES ? 0 : first;
        note(walk, path, first > 0 ? arena_printf(arena, "[%zu..]", first) : "",
             show_rest(arena, expected, first), show_rest(arena, actual, first));
        return;
    }
    size_t last = expected.size - 1;
    while (expected.data[last] == actual.data[last])
        last--;
    size_t size = last - first + 1;
    note(walk, path, arena_printf(arena, "[%zu..%zu]", first, last),
         show_bytes(arena, (struct bytes){expected.data + first, size}),
         show_bytes(arena, (struct bytes){actual.data + first, size}));
}

static void compare_messages(struct walk *walk, const struct path *parent,
                             const ProtobufCMessage *expected, const ProtobufCMessage *actual);

static void compare_values(struct walk *walk, const struct path *path, const void *expected,
                           const void *actual)
{
    const ProtobufCFieldDescriptor *field = path->field;
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        compare_messages(walk, path, field_message(expected), field_message(actual));
        return;
    }
    struct bytes expected_bytes = field_bytes(field, expected);
    struct bytes actual_bytes = field_bytes(field, actual);
    if (bytes_equal(expected_bytes, actual_bytes))
        return;
    __auto_type describe = walk->harness->describe_value;
    const char *expected_text = describe ? describe(walk->arena, field, expected) : NULL;
    const char *actual_text = describe ? describe(walk->arena, field, actual) : NULL;
    if (expected_text && actual_text)
        note(walk, path, "", expected_text, actual_text);
    else if (field->type == PROTOBUF_C_TYPE_BYTES)
        compare_bytes(walk, path, expected_bytes, actual_bytes);
    else
        note(walk, path, "", field_scalar_text(walk->arena, field, expected),
             field_scalar_text(walk->arena, field, actual));
}

static void compare_field(struct walk *walk, struct path *path, const ProtobufCMessage *expected,
                          const ProtobufCMessage *actual)
{
    const ProtobufCFieldDescriptor *field = path->field;
    size_t expected_count = field_count(expected, field);
    size_t actual_count = field_count(actual, field);
    if (field->label == PROTOBUF_C_LABEL_OPTIONAL && expected_count == 0)
        return;
    if (field->label == PROTOBUF_C_LABEL_OPTIONAL && actual_count == 0)
        note(walk, path, "",
             field->type == PROTOBUF_C_TYPE_MESSAGE || field->type == PROTOBUF_C_TYPE_BYTES
                 ? "a value"
                 : field_scalar_text(walk->arena, field, field_value(expected, field, 0)),
             NULL);
    else if (expected_count != actual_count && field->label != PROTOBUF_C_LABEL_REPEATED)
        note(walk, path, "", expected_count ? "present" : "absent",
             actual_count ? "present" : "absent");
    else if (expected_count != actual_count)
        note(walk, path, "", arena_printf(walk->arena, "%zu entries", expected_count),
             arena_printf(walk->arena, "%zu entries", actual_count));
    for (path->index = 0; path->index < smaller_of(expected_count, actual_count); path->index++)
        compare_values(walk, path, field_value(expected, field, path->index),
                       field_value(actual, field, path->index));
}

/* The fields that the schema lacks, by number, and within a number as they came. */
struct unknown_fields {
    const ProtobufCMessageUnknownField **items;
    size_t count;
};

static int by_number(const void *left_field, const void *right_field)
{
    const ProtobufCMessageUnknownField *left = *(ProtobufCMessageUnknownField *const *)left_field;
    const ProtobufCMessageUnknownField *right = *(ProtobufCMessageUnknownField *const *)right_field;
    if (left->tag != right->tag)
        return left->tag < right->tag ? -1 : 1;
    return (left > right) - (left < right);
}

static struct unknown_fields unknown_fields_of(struct arena *arena, const ProtobufCMessage *message)
{
    struct unknown_fields fields = {0};
    FOR_EACH (field, message->unknown_fields, message->n_unknown_fields)
        ARENA_APPEND(arena, fields.items, fields.count, field);
    if (fields.count > 1)
        qsort(fields.items, fields.count, sizeof(void *), by_number);
    return fields;
}

static size_t first_number(struct unknown_fields fields)
{
    return fields.count > 0 ? fields.items[0]->tag : SIZE_MAX;
}

/* The values of that number, as they were encoded, each after its wire type. */
static struct buffer take_values(struct unknown_fields *rest, size_t number)
{
    struct buffer values = {0};
    for (; rest->count > 0 && rest->items[0]->tag == number; rest->items++, rest->count--) {
        buffer_append(&values, &(uint8_t){rest->items[0]->wire_type}, 1);
        buffer_append(&values, rest->items[0]->data, rest->items[0]->len);
    }
    return values;
}

static const char *show_unknown(struct arena *arena, struct bytes values)
{
    if (values.size == 0)
        return "absent";
    uint64_t number = 0;
    for (size_t i = 1; values.data[0] == PROTOBUF_C_WIRE_TYPE_VARINT && i < values.size; i++) {
        number |= (uint64_t)(values.data[i] & 0x7f) << 7 * (i - 1);
        if (i + 1 == values.size)
            return arena_printf(arena, "%" PRIu64, number);
        if (values.data[i] < 0x80)
            break;
    }
    return show_rest(arena, (struct bytes){values.data + 1, values.size - 1}, 0);
}

static void compare_unknown_fields(struct walk *walk, const struct path *parent,
                                   const ProtobufCMessage *expected, const ProtobufCMessage *actual)
{
    struct unknown_fields left = unknown_fields_of(walk->arena, expected);
    struct unknown_fields right = unknown_fields_of(walk->arena, actual);
    while (left.count + right.count > 0 && walk->found.count < MOST_DIFFERENCES) {
        size_t number = smaller_of(first_number(left), first_number(right));
        struct buffer wanted = take_values(&left, number);
        struct buffer found = take_values(&right, number);
        /* In proto2, what the expected side lacks is not checked. */
        if ((walk->is_proto3 || wanted.size > 0) &&
            !bytes_equal(buffer_bytes(&wanted), buffer_bytes(&found)))
            note(walk, parent, arena_printf(walk->arena, "%s%zu", parent ? "." : "", number),
                 show_unknown(walk->arena, buffer_bytes(&wanted)),
                 show_unknown(walk->arena, buffer_bytes(&found)));
        buffer_free(&wanted);
        buffer_free(&found);
    }
}

static void compare_messages(struct walk *walk, const struct path *parent,
                             const ProtobufCMessage *expected, const ProtobufCMessage *actual)
{
    const ProtobufCMessageDescriptor *descriptor = expected->descriptor;
    for (size_t i = 0; i < descriptor->n_fields; i++)
        compare_field(walk, &(struct path){parent, &descriptor->fields[i], SIZE_MAX}, expected,
                      actual);
    compare_unknown_fields(walk, parent, expected, actual);
}

struct comparison effects_compare(struct arena *arena, const struct harness *harness,
                                  struct bytes expected, struct bytes actual)
{
    struct walk walk = {.arena = arena, .harness = harness, .found.is_decoded = true};
    for (size_t i = 0; i < harness->effects->n_fields; i++)
        walk.is_proto3 |= harness->effects->fields[i].label == PROTOBUF_C_LABEL_NONE;
    if (!harness->compare && bytes_equal(expected, actual))
        return walk.found;
    const ProtobufCMessage *expected_message = message_decode(arena, harness->effects, expected);
    const ProtobufCMessage *actual_message = message_decode(arena, harness->effects, actual);
    walk.found.is_decoded = expected_message && actual_message;
    if (walk.found.is_decoded && harness->compare)
        return harness->compare(arena, expected_message, actual_message);
    if (walk.found.is_decoded)
        compare_messages(&walk, NULL, expected_message, actual_message);
    return walk.found;
}
