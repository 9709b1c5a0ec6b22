/* A protobuf message as a tree of its fields, in the order of its encoding and with those that no
 * schema knows. Text, mutants and edits are made through it, so that nothing is lost on the way. */
#pragma once

#include "isa/support/buffer.h"
#include "isa/support/message.h"

/* Of a fixture or a Context, as protobuf. A value takes far more memory in a tree than on the wire.
 * Nesting needs no limit: no message holds its own kind, and an unknown field is not looked into.
 */
#define LARGEST_MESSAGE (64 * MIB)
enum {
    MOST_VALUES = 2000 * 1000
};

struct node {
    const ProtobufCFieldDescriptor *field; /* NULL if the schema has no such number */
    uint32_t number;
    ProtobufCWireType wire_type;
    uint64_t value;        /* of a number; a packed field is a node for each */
    struct bytes bytes;    /* of bytes and strings; of a message, as it was parsed */
    struct node *children; /* of a message */
    struct node *next;
};

static inline bool node_has_bytes(const struct node *node)
{
    return node->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
}

static inline bool field_is_message(const ProtobufCFieldDescriptor *field)
{
    return field && field->type == PROTOBUF_C_TYPE_MESSAGE;
}

static inline bool field_is_repeated(const ProtobufCFieldDescriptor *field)
{
    return field && field->label == PROTOBUF_C_LABEL_REPEATED;
}

static inline bool field_is_signed(const ProtobufCFieldDescriptor *field)
{
    return field && (field->type == PROTOBUF_C_TYPE_INT32 || field->type == PROTOBUF_C_TYPE_INT64 ||
                     field->type == PROTOBUF_C_TYPE_ENUM);
}

static inline bool field_is_named(const ProtobufCFieldDescriptor *field, const char *name)
{
    return field && strcmp(field->name, name) == 0;
}

/* A field for the root of a tree that is a whole message. */
static inline ProtobufCFieldDescriptor field_holding(const ProtobufCMessageDescriptor *message)
{
    return (ProtobufCFieldDescriptor){
        .name = message->short_name, .type = PROTOBUF_C_TYPE_MESSAGE, .descriptor = message};
}

/* Takes one field from the front of an encoded message, and does not look inside it. False at the
 * end, or with `rest` unchanged where there is no field. */
bool wire_take(struct bytes *rest, struct node *node);
void wire_append_bytes(struct buffer *out, uint32_t number, struct bytes bytes);
/* Whether the fields of the message itself are whole, and have the wire types of their schema. */
bool wire_fits(const ProtobufCMessageDescriptor *descriptor, struct bytes encoded);

/* What a whole message holds, at every depth. Counting stops at a fault, or soon after the limit.
 */
struct census {
    size_t values;
    size_t unknown_fields;
    bool is_valid;
};

/* `field` is a message or bytes. */
struct census wire_census(const ProtobufCFieldDescriptor *field, struct bytes encoded);
bool are_within_limits(size_t size, size_t values, struct error *error);
/* The same for a message, which need not be valid. */
bool wire_is_within_limits(const ProtobufCFieldDescriptor *field, struct bytes encoded,
                           struct error *error);

/* An empty node for the field. */
struct node *node_new(struct arena *arena, const ProtobufCFieldDescriptor *field);
/* The first child of that name, or NULL. `parent` may be NULL. */
struct node *node_child(const struct node *parent, const char *name);
/* Puts the child after those whose numbers are not greater. */
void node_insert(struct node *parent, struct node *child);
/* Removes all children of that name. */
void node_remove(struct node *parent, const char *name);
/* Whether a number's field can hold it. */
bool node_is_in_range(const struct node *node);
/* Whether its field holds one value, and is among those `seen`, a set that starts as 0. Adds it. */
bool node_is_second_value(const struct node *parent, const struct node *node, uint64_t *seen);

/* `encoded` as the value of `field`, which is a message or bytes. NULL if it is not one, or is
 * past a limit. */
struct node *tree_parse(struct arena *arena, const ProtobufCFieldDescriptor *field,
                        struct bytes encoded);
/* The node's value, without a tag or a length. */
struct bytes tree_encode(struct arena *arena, const struct node *node);
