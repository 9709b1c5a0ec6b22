#include "isa/solana/features.h"

#include "isa/solana/base58.h"
#include "isa/solana/schemas/common.pb-c.h"

enum {
    LONGEST_ID_TEXT = 20
};

bool feature_id_parse(struct text text, uint64_t *id, struct error *error)
{
    text = text_trim(text);
    if (text.size <= LONGEST_ID_TEXT)
        return (!text_contains(text, "-") && text_to_u64(text, 10, id, error)) ||
               FAIL(error, "'%.*s' is not a key in base58, nor a 64-bit id", TEXT_ARGUMENTS(text));
    struct arena arena = {0};
    struct bytes key;
    bool is_key = base58_decode(&arena, text, &key, error) &&
                  (key.size == KEY_SIZE || FAIL(error, "that is a signature, not a key"));
    if (is_key)
        memcpy(id, key.data, sizeof *id);
    arena_free(&arena);
    return is_key;
}

bool is_feature_set(const ProtobufCFieldDescriptor *field)
{
    return field_is_message(field) && field->descriptor == &solana__feature_set__descriptor;
}

static bool may_hold_features(const ProtobufCFieldDescriptor *field)
{
    return field_is_message(field) && !field_is_repeated(field);
}

struct encoded_set {
    struct bytes bytes;
    const ProtobufCMessageDescriptor *parent;
};

/* Versions of the schema put the set in different places. The last is the latest. */
static void find_encoded_set(const ProtobufCMessageDescriptor *descriptor, struct bytes rest,
                             struct encoded_set *set)
{
    for (struct node node; descriptor && wire_take(&rest, &node);) {
        node.field = protobuf_c_message_descriptor_get_field(descriptor, node.number);
        if (is_feature_set(node.field))
            *set = (struct encoded_set){node.bytes, descriptor};
        else if (may_hold_features(node.field))
            find_encoded_set(node.field->descriptor, node.bytes, set);
    }
}

struct gates solana_features_of(struct arena *arena, const struct test_case *test)
{
    struct encoded_set encoded = {0};
    find_encoded_set(test->harness->context, test->context, &encoded);
    const Solana__FeatureSet *set =
        message_decode(arena, &solana__feature_set__descriptor, encoded.bytes);
    return set ? (struct gates){set->features, set->n_features} : (struct gates){0};
}

bool solana_has_old_features(const struct harness *harness, struct bytes context)
{
    struct encoded_set encoded = {0};
    find_encoded_set(harness->context, context, &encoded);
    return encoded.parent == &solana__epoch_context__descriptor && encoded.bytes.size > 0;
}

/* The set, and the message in which a new one would go. */
struct set_place {
    struct node *set;
    struct node *parent;
    const ProtobufCFieldDescriptor *field;
};

static void find_set(struct node *parent, struct set_place *place)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(parent->field->descriptor, "features");
    if (is_feature_set(field))
        *place = (struct set_place){place->set, parent, field};
    for (struct node *node = parent->children; node; node = node->next)
        if (is_feature_set(node->field))
            place->set = node;
        else if (may_hold_features(node->field))
            find_set(node, place);
}

bool solana_set_features(struct arena *arena, struct test_case *test, struct gates features)
{
    struct node *context = solana_context_tree(arena, test);
    if (!context)
        return false;
    struct set_place place = {0};
    if (field_is_message(context->field))
        find_set(context, &place);
    struct node *set = place.set;
    if (!set && (!place.parent || features.count == 0))
        return true;
    if (!set)
        node_insert(place.parent, set = node_new(arena, place.field));
    node_remove(set, "features");
    for (size_t i = features.count; i-- > 0;) {
        struct node *feature = node_new(arena, &solana__feature_set__descriptor.fields[0]);
        feature->value = features.ids[i];
        feature->next = set->children;
        set->children = feature;
    }
    test->context = tree_encode(arena, context);
    return true;
}
