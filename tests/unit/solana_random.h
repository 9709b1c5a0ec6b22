/* Random fixtures of any Solana harness, made from its schema alone. */
#pragma once

#include "isa/solana/base58.h"
#include "isa/solana/fixture.h"

static inline struct bytes random_field_bytes(struct arena *arena, struct random *random)
{
    static const size_t sizes[] = {1, 5, 16, KEY_SIZE, KEY_SIZE, KEY_SIZE, SIGNATURE_SIZE, 150};
    size_t size = RANDOM_ITEM(random, sizes);
    uint8_t *data = arena_zeroed(arena, size);
    for (size_t count = random_below(random, 2 * size); count > 0; count--) {
        size_t at = random_below(random, size);
        data[at] = random_next(random);
    }
    return (struct bytes){data, size};
}

/* No number is 0, which an encoder would leave out. */
static inline void fill_at_random(struct arena *arena, struct random *random, struct node *node)
{
    if (!field_is_message(node->field)) {
        node->bytes = node_has_bytes(node) ? random_field_bytes(arena, random) : node->bytes;
        node->value = random_next(random);
        node->value = node->value >> random_below(random, 64) | 1;
        while (!node_is_in_range(node))
            node->value = node->value >> 8 | 1;
        return;
    }
    const ProtobufCMessageDescriptor *message = node->field->descriptor;
    FOR_EACH (field, message->fields, message->n_fields) {
        size_t count =
            field_is_repeated(field) ? random_below(random, 3) : !random_one_in(random, 4);
        while (count-- > 0) {
            struct node *child = node_new(arena, field);
            fill_at_random(arena, random, child);
            node_insert(node, child);
        }
    }
}

static inline struct bytes random_part(struct arena *arena, struct random *random,
                                       const struct solana_harness *harness, unsigned number)
{
    struct node *root = node_new(arena, fixture_field(harness, number));
    fill_at_random(arena, random, root);
    return tree_encode(arena, root);
}

static inline struct fixture random_fixture(struct arena *arena, struct random *random,
                                            const struct solana_harness *harness)
{
    struct fixture fixture = {.harness = harness, .has_effects = true};
    fixture.context = random_part(arena, random, harness, FIXTURE_INPUT);
    fixture.effects = random_part(arena, random, harness, FIXTURE_OUTPUT);
    return fixture;
}

/* Empty if the encoding cannot hold it. */
static inline struct bytes file_of_fixture(struct arena *arena, struct fixture fixture,
                                           enum fixture_encoding encoding)
{
    struct buffer out = {0};
    struct error error;
    fixture.encoding = encoding;
    if (!fixture_write(&out, &fixture, &error))
        out.size = 0;
    struct bytes file = arena_copy_bytes(arena, buffer_bytes(&out));
    buffer_free(&out);
    return file;
}
