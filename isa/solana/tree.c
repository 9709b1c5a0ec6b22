#include "isa/solana/tree.h"

enum {
    WIRE_TYPE_BITS = 3,
    LONGEST_VARINT = 10,
};

static ProtobufCWireType wire_type_of(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_FIXED32:
        return PROTOBUF_C_WIRE_TYPE_32BIT;
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return PROTOBUF_C_WIRE_TYPE_64BIT;
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
    case PROTOBUF_C_TYPE_MESSAGE:
        return PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    default:
        return PROTOBUF_C_WIRE_TYPE_VARINT;
    }
}

static bool is_packable(const ProtobufCFieldDescriptor *field)
{
    return field_is_repeated(field) && wire_type_of(field) != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
}

static bool take_bytes(struct bytes *rest, uint64_t size, struct bytes *taken)
{
    if (size > rest->size)
        return false;
    *taken = (struct bytes){rest->data, size};
    *rest = (struct bytes){rest->data + size, rest->size - size};
    return true;
}

static bool take_varint(struct bytes *rest, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < smaller_of(rest->size, LONGEST_VARINT); i++) {
        *value |= (uint64_t)(rest->data[i] & 0x7f) << 7 * i;
        if (rest->data[i] < 0x80)
            return take_bytes(rest, i + 1, &(struct bytes){0});
    }
    return false;
}

static size_t fixed_size(ProtobufCWireType type)
{
    return type == PROTOBUF_C_WIRE_TYPE_32BIT ? sizeof(uint32_t) : sizeof(uint64_t);
}

static bool take_value(struct bytes *rest, struct node *node)
{
    struct bytes fixed;
    uint64_t size;
    switch (node->wire_type) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        return take_varint(rest, &node->value);
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        return take_varint(rest, &size) && take_bytes(rest, size, &node->bytes);
    case PROTOBUF_C_WIRE_TYPE_32BIT:
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        if (!take_bytes(rest, fixed_size(node->wire_type), &fixed))
            return false;
        memcpy(&node->value, fixed.data, fixed.size);
        return true;
    default:
        return false;
    }
}

bool wire_take(struct bytes *rest, struct node *node)
{
    struct bytes after = *rest;
    uint64_t tag;
    if (!take_varint(&after, &tag) || tag > UINT32_MAX || tag >> WIRE_TYPE_BITS == 0)
        return false;
    *node = (struct node){.number = tag >> WIRE_TYPE_BITS,
                          .wire_type = tag & ((1 << WIRE_TYPE_BITS) - 1)};
    if (!take_value(&after, node))
        return false;
    *rest = after;
    return true;
}

static bool take_field(const ProtobufCMessageDescriptor *descriptor, struct bytes *rest,
                       struct node *node)
{
    if (!wire_take(rest, node))
        return false;
    node->field = protobuf_c_message_descriptor_get_field(descriptor, node->number);
    return !node->field || node->wire_type == wire_type_of(node->field) ||
           (is_packable(node->field) && node_has_bytes(node));
}

bool wire_fits(const ProtobufCMessageDescriptor *descriptor, struct bytes encoded)
{
    for (struct node node; encoded.size > 0;)
        if (!take_field(descriptor, &encoded, &node))
            return false;
    return true;
}

static bool is_packed(const struct node *node)
{
    return node_has_bytes(node) && is_packable(node->field);
}

static bool count_values(const ProtobufCFieldDescriptor *field, struct bytes rest,
                         struct census *census)
{
    while (field_is_message(field) && rest.size > 0) {
        struct node node;
        if (census->values > MOST_VALUES || !take_field(field->descriptor, &rest, &node) ||
            !count_values(node.field, node.bytes, census))
            return false;
        census->unknown_fields += !node.field;
        census->values += !is_packed(&node);
        for (; is_packed(&node) && node.bytes.size > 0; census->values++)
            if (!take_value(&node.bytes, &(struct node){.wire_type = wire_type_of(node.field)}))
                return false;
    }
    return true;
}

struct census wire_census(const ProtobufCFieldDescriptor *field, struct bytes encoded)
{
    struct census census = {0};
    census.is_valid = count_values(field, encoded, &census);
    return census;
}

bool are_within_limits(size_t size, size_t values, struct error *error)
{
    if (size > LARGEST_MESSAGE)
        return FAIL(error, "as protobuf, it is larger than the limit of %zu MiB",
                    LARGEST_MESSAGE / MIB);
    return values <= MOST_VALUES || FAIL(error, "more values than the limit of %d", MOST_VALUES);
}

bool wire_is_within_limits(const ProtobufCFieldDescriptor *field, struct bytes encoded,
                           struct error *error)
{
    /* A value takes at least a byte. */
    return encoded.size <= MOST_VALUES ||
           are_within_limits(encoded.size, wire_census(field, encoded).values, error);
}

struct node *node_new(struct arena *arena, const ProtobufCFieldDescriptor *field)
{
    struct node node = {.field = field, .number = field->id, .wire_type = wire_type_of(field)};
    return arena_copy(arena, &node, sizeof node);
}

struct node *node_child(const struct node *parent, const char *name)
{
    struct node *child = parent ? parent->children : NULL;
    while (child && !field_is_named(child->field, name))
        child = child->next;
    return child;
}

void node_insert(struct node *parent, struct node *child)
{
    struct node **place = &parent->children;
    while (*place && (*place)->number <= child->number)
        place = &(*place)->next;
    child->next = *place;
    *place = child;
}

void node_remove(struct node *parent, const char *name)
{
    for (struct node **place = &parent->children; *place;)
        if (field_is_named((*place)->field, name))
            *place = (*place)->next;
        else
            place = &(*place)->next;
}

bool node_is_in_range(const struct node *node)
{
    switch (node->field->type) {
    case PROTOBUF_C_TYPE_BOOL:
        return node->value <= 1;
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
        return node->value <= UINT32_MAX;
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_ENUM:
        return (int64_t)node->value == (int32_t)node->value;
    default:
        return true;
    }
}

bool node_is_second_value(const struct node *parent, const struct node *node, uint64_t *seen)
{
    const ProtobufCMessageDescriptor *message = parent->field->descriptor;
    uint64_t bit = (uint64_t)1 << (node->field - message->fields);
    bool is_second = !field_is_repeated(node->field) && *seen & bit;
    *seen |= bit;
    return is_second;
}

static bool parse_children(struct arena *arena, struct node *parent)
{
    if (!field_is_message(parent->field))
        return true;
    struct node **end = &parent->children;
    for (struct bytes rest = parent->bytes; rest.size > 0;) {
        struct node node;
        if (!take_field(parent->field->descriptor, &rest, &node) || !parse_children(arena, &node))
            return false;
        if (!is_packed(&node)) {
            *end = arena_copy(arena, &node, sizeof node);
            end = &(*end)->next;
            continue;
        }
        for (; node.bytes.size > 0; end = &(*end)->next)
            if (!take_value(&node.bytes, *end = node_new(arena, node.field)))
                return false;
    }
    return true;
}

struct node *tree_parse(struct arena *arena, const ProtobufCFieldDescriptor *field,
                        struct bytes encoded)
{
    struct error error;
    struct node *root = node_new(arena, field);
    root->bytes = encoded;
    return wire_is_within_limits(field, encoded, &error) && parse_children(arena, root) ? root
                                                                                        : NULL;
}

/* With no `data`, it only measures. */
struct encoder {
    uint8_t *data;
    size_t size;
};

static void put_bytes(struct encoder *encoder, const void *data, size_t size)
{
    if (encoder->data && size > 0)
        memcpy(encoder->data + encoder->size, data, size);
    encoder->size += size;
}

static void put_varint(struct encoder *encoder, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put_bytes(encoder, &(uint8_t){value | 0x80}, 1);
    put_bytes(encoder, &(uint8_t){value}, 1);
}

static void put_header(struct encoder *encoder, uint32_t number, size_t size)
{
    put_varint(encoder, number << WIRE_TYPE_BITS | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    put_varint(encoder, size);
}

void wire_append_bytes(struct buffer *out, uint32_t number, struct bytes bytes)
{
    struct encoder encoder = {.data = buffer_reserve(out, bytes.size + (size_t)2 * LONGEST_VARINT)};
    put_header(&encoder, number, bytes.size);
    put_bytes(&encoder, bytes.data, bytes.size);
    out->size += encoder.size;
}

static void put_children(struct encoder *encoder, const struct node *parent);

/* The node's value, and those of its siblings before `end`. */
static void put_values(struct encoder *encoder, const struct node *node, const struct node *end)
{
    for (; node != end; node = node->next) {
        if (field_is_message(node->field))
            put_children(encoder, node);
        else if (node_has_bytes(node))
            put_bytes(encoder, node->bytes.data, node->bytes.size);
        else if (node->wire_type == PROTOBUF_C_WIRE_TYPE_VARINT)
            put_varint(encoder, node->value);
        else
            put_bytes(encoder, &node->value, fixed_size(node->wire_type));
    }
}

static size_t size_of_values(const struct node *node, const struct node *end)
{
    struct encoder measure = {0};
    put_values(&measure, node, end);
    return measure.size;
}

static void put_children(struct encoder *encoder, const struct node *parent)
{
    for (const struct node *node = parent->children; node;) {
        const struct node *end = node->next;
        bool is_list = is_packable(node->field);
        while (is_list && end && end->field == node->field)
            end = end->next;
        size_t size = size_of_values(node, end);
        if (is_list || node_has_bytes(node))
            put_header(encoder, node->number, size);
        else
            put_varint(encoder, node->number << WIRE_TYPE_BITS | node->wire_type);
        if (encoder->data)
            put_values(encoder, node, end);
        else
            encoder->size += size;
        node = end;
    }
}

struct bytes tree_encode(struct arena *arena, const struct node *node)
{
    struct encoder encoder = {.data = arena_allocate(arena, size_of_values(node, node->next))};
    put_values(&encoder, node, node->next);
    return (struct bytes){encoder.data, encoder.size};
}
