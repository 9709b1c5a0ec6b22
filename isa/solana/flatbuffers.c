#include "isa/solana/flatbuffers.h"

#include "isa/solana/tree.h"

enum {
    OFFSET_SIZE = sizeof(uint32_t),
    ENTRY_SIZE = sizeof(uint16_t),
    VTABLE_HEADER_ENTRIES = 2,
    SLOT_SIZE = sizeof(uint64_t), /* as written here */
};

static bool is_indirect(const struct node *node)
{
    return node_has_bytes(node) || field_is_repeated(node->field);
}

/* The one 32-bit field, err_code, is a byte here. */
static size_t scalar_size(const ProtobufCFieldDescriptor *field)
{
    bool is_byte = field->type == PROTOBUF_C_TYPE_BOOL || field->type == PROTOBUF_C_TYPE_UINT32;
    return is_byte ? sizeof(uint8_t) : sizeof(uint64_t);
}

static bool load(struct bytes buffer, uint64_t at, size_t size, uint64_t *value)
{
    *value = 0;
    if (at > buffer.size || size > buffer.size - at)
        return false;
    memcpy(value, buffer.data + at, size);
    return true;
}

static bool read_table(struct arena *arena, struct bytes buffer, uint64_t table, struct node *node);

static bool read_vector(struct bytes buffer, uint64_t at, struct node *parent, struct node *node)
{
    uint64_t count;
    size_t size = node_has_bytes(node) ? 1 : scalar_size(node->field);
    if (!load(buffer, at, OFFSET_SIZE, &count) || count * size > buffer.size - at - OFFSET_SIZE)
        return false;
    /* The one list, of features, has the bytes that it has when protobuf packs it. */
    *node = (struct node){.number = node->number,
                          .wire_type = PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
                          .bytes = {buffer.data + at + OFFSET_SIZE, count * size}};
    if (count > 0)
        node_insert(parent, node);
    return true;
}

static bool read_slot(struct arena *arena, struct bytes buffer, uint64_t at, struct node *parent,
                      struct node *node)
{
    uint64_t value;
    if (!load(buffer, at, is_indirect(node) ? OFFSET_SIZE : scalar_size(node->field), &value))
        return false;
    if (is_indirect(node) && !field_is_message(node->field))
        return read_vector(buffer, at + value, parent, node);
    node->value = value;
    if (value != 0)
        node_insert(parent, node);
    return !is_indirect(node) || read_table(arena, buffer, at + value, node);
}

static bool read_table(struct arena *arena, struct bytes buffer, uint64_t table, struct node *node)
{
    const ProtobufCMessageDescriptor *descriptor = node->field->descriptor;
    uint64_t distance;
    uint64_t vtable_size;
    if (table < OFFSET_SIZE || !load(buffer, table, OFFSET_SIZE, &distance))
        return false;
    uint64_t vtable = table - (int32_t)distance;
    if (!load(buffer, vtable, ENTRY_SIZE, &vtable_size) || vtable_size % ENTRY_SIZE != 0 ||
        vtable_size / ENTRY_SIZE < VTABLE_HEADER_ENTRIES)
        return false;
    for (size_t slot = 0; slot + VTABLE_HEADER_ENTRIES < vtable_size / ENTRY_SIZE; slot++) {
        uint64_t offset;
        if (!load(buffer, vtable + (slot + VTABLE_HEADER_ENTRIES) * ENTRY_SIZE, ENTRY_SIZE,
                  &offset))
            return false;
        if (offset != 0 && (slot >= descriptor->n_fields ||
                            !read_slot(arena, buffer, table + offset, node,
                                       node_new(arena, &descriptor->fields[slot]))))
            return false;
    }
    return true;
}

bool flatbuffer_to_protobuf(struct arena *arena, const ProtobufCMessageDescriptor *descriptor,
                            struct bytes flatbuffer, struct bytes *protobuf)
{
    ProtobufCFieldDescriptor whole = field_holding(descriptor);
    struct node *root = node_new(arena, &whole);
    uint64_t table;
    if (!load(flatbuffer, 0, OFFSET_SIZE, &table) || !read_table(arena, flatbuffer, table, root))
        return false;
    *protobuf = tree_encode(arena, root);
    return true;
}

/* Appends zeros, and returns where they start: `lead` bytes before a multiple of 8. */
static size_t reserve(struct buffer *out, size_t size, size_t lead)
{
    size_t padding = -(out->size + lead) % SLOT_SIZE;
    memset(buffer_reserve(out, padding + size), 0, padding + size);
    out->size += padding + size;
    return out->size - size;
}

static void store(struct buffer *out, size_t at, size_t size, uint64_t value)
{
    memcpy(out->data + at, &value, size);
}

static size_t write_vector(struct buffer *out, const struct node *first)
{
    size_t at = reserve(out, OFFSET_SIZE, OFFSET_SIZE);
    size_t count = first->bytes.size;
    buffer_append(out, first->bytes.data, count);
    for (const struct node *item = first; item && !node_has_bytes(item); item = item->next, count++)
        buffer_append(out, &item->value, scalar_size(item->field));
    store(out, at, OFFSET_SIZE, count);
    buffer_append(out, "", 1); /* a string ends in a NUL */
    return at;
}

static bool can_be_written(const struct node *parent)
{
    uint64_t seen = 0;
    for (const struct node *node = parent->children; node; node = node->next)
        if (!node->field || node_is_second_value(parent, node, &seen) || !can_be_written(node) ||
            (!node_has_bytes(node) && scalar_size(node->field) == 1 && node->value > UINT8_MAX))
            return false;
    return true;
}

static size_t write_table(struct buffer *out, struct arena *arena, const struct node *parent)
{
    const ProtobufCMessageDescriptor *descriptor = parent->field->descriptor;
    size_t vtable_size = (size_t)(VTABLE_HEADER_ENTRIES + descriptor->n_fields) * ENTRY_SIZE;
    size_t table_size = (size_t)(1 + descriptor->n_fields) * SLOT_SIZE;
    size_t vtable = reserve(out, vtable_size, 0);
    size_t table = reserve(out, table_size, 0);
    store(out, vtable, ENTRY_SIZE, vtable_size);
    store(out, vtable + ENTRY_SIZE, ENTRY_SIZE, table_size);
    store(out, table, OFFSET_SIZE, table - vtable);
    for (size_t slot = 0; slot < descriptor->n_fields; slot++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[slot];
        const struct node *node = node_child(parent, field->name);
        /* The schema requires its tables and its bytes. */
        if (!node && !node_has_bytes(node = node_new(arena, field)))
            continue;
        size_t at = table + (1 + slot) * SLOT_SIZE;
        uint64_t value = node->value;
        if (is_indirect(node))
            value = (field_is_message(field) ? write_table(out, arena, node)
                                             : write_vector(out, node)) -
                    at;
        store(out, vtable + (VTABLE_HEADER_ENTRIES + slot) * ENTRY_SIZE, ENTRY_SIZE, at - table);
        store(out, at, SLOT_SIZE, value);
    }
    return table;
}

bool flatbuffer_of_protobuf(struct arena *arena, const ProtobufCMessageDescriptor *descriptor,
                            struct bytes protobuf, struct bytes *flatbuffer)
{
    ProtobufCFieldDescriptor whole = field_holding(descriptor);
    const struct node *root = tree_parse(arena, &whole, protobuf);
    if (!root || !can_be_written(root))
        return false;
    struct buffer out = {0};
    reserve(&out, OFFSET_SIZE, 0);
    store(&out, 0, OFFSET_SIZE, write_table(&out, arena, root));
    *flatbuffer = arena_copy_bytes(arena, buffer_bytes(&out));
    buffer_free(&out);
    return true;
}
