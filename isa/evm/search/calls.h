/* Steps taken apart, so that their values can be drawn, varied, solved for and simplified. */
#pragma once

#include "isa/evm/search/world.h"

enum input_kind {
    INPUT_SENDER,
    INPUT_VALUE,
    INPUT_SECONDS,
    INPUT_BLOCKS,
    INPUT_ARGUMENT,
};

/* Any part of a call that can change: a word, a string, or a dynamic array as a whole. */
struct input {
    enum input_kind kind;
    const struct abi_type *type;
    struct abi_value *value;
    struct call *call;
};

struct call {
    struct call_header header;
    const struct callable *callable;
    struct abi_value context[INPUT_ARGUMENT]; /* these replace what the header has */
    struct abi_value arguments;
    bool has_changed;
};

struct input_list {
    struct input *items;
    size_t count;
};

struct call call_decode(struct arena *arena, const struct world *world, struct bytes step);
struct bytes call_encode(struct arena *arena, struct world *world, const struct call *call);
/* Appends the inputs that the settings let change. An array comes before its items. */
void call_list_inputs(struct arena *arena, const struct world *world, struct call *call,
                      struct input_list *inputs);

/* The calls of a whole test, and all their inputs. */
struct open_test {
    struct call *calls;
    struct input_list inputs;
    size_t last_call_inputs; /* where they start */
};

struct open_test test_open(struct arena *arena, const struct world *world, struct sequence test);
/* Puts the calls that have changed back into `test`. False if none has. */
bool test_close(struct arena *arena, struct world *world, struct open_test *open,
                struct sequence test);

static inline bool input_is_number(const struct input *input)
{
    return input->type->kind == ABI_UINT || input->type->kind == ABI_INT;
}

bool bytes_are_ascii(struct bytes bytes);

/* False, changing nothing, if the input has that value already or cannot have it. */
bool input_set(const struct world *world, const struct input *input, struct word word);
bool input_set_bytes(const struct input *input, struct bytes bytes);
/* Of a string or a dynamic array. */
bool input_resize(struct arena *arena, const struct world *world, const struct input *input,
                  uint64_t size);

static inline size_t input_size(const struct input *input)
{
    return input->type->kind == ABI_ARRAY ? input->value->count : input->value->bytes.size;
}

/* See `struct subject`. */
struct bytes call_draw(struct subject *subject, struct arena *arena, struct random *random,
                       struct sequence test, size_t at);
struct bytes call_vary(struct subject *subject, struct arena *arena, struct random *random,
                       struct sequence test, size_t at);
bool calls_solve(struct subject *subject, struct arena *arena, struct random *random,
                 struct sequence *test);
void calls_simplify(struct subject *subject, struct arena *arena, struct sequence test,
                    const struct keeper *keeper);
