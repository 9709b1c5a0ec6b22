#include "isa/evm/search/calls.h"

enum {
    LONGEST_STRING = 4096
};

static const struct abi_type address_type = {
    .kind = ABI_ADDRESS, .name = "address", .source_name = "", .width = ADDRESS_SIZE};
static const struct abi_type number_type = {
    .kind = ABI_UINT, .name = "uint256", .source_name = "", .width = WORD_SIZE};

struct call call_decode(struct arena *arena, const struct world *world, struct bytes step)
{
    struct call call = {.header = header_of(step)};
    call.callable = &world->callables[call.header.callable];
    call.context[INPUT_SENDER].word = world->actors[call.header.sender].account.address;
    call.context[INPUT_VALUE].word = call.header.value;
    call.context[INPUT_SECONDS].word = word_of(call.header.seconds);
    call.context[INPUT_BLOCKS].word = word_of(call.header.blocks);
    abi_decode(arena, &call.callable->entry.inputs, arguments_of(step), &call.arguments);
    return call;
}

struct bytes call_encode(struct arena *arena, struct world *world, const struct call *call)
{
    struct call_header header = call->header;
    header.sender = world_actor_at(world, call->context[INPUT_SENDER].word) - world->actors;
    header.value = call->context[INPUT_VALUE].word;
    header.seconds = call->context[INPUT_SECONDS].word.limbs[0];
    header.blocks = call->context[INPUT_BLOCKS].word.limbs[0];
    buffer_clear(&world->data);
    buffer_append(&world->data, &header, sizeof header);
    abi_encode(&world->data, &call->callable->entry.inputs, &call->arguments);
    return arena_copy_bytes(arena, buffer_bytes(&world->data));
}

static void list_arguments(struct arena *arena, struct input input, struct input_list *inputs)
{
    if (input.type->kind != ABI_TUPLE && input.type->kind != ABI_FIXED_ARRAY)
        ARENA_APPEND(arena, inputs->items, inputs->count, input);
    for (size_t i = 0; abi_has_items(input.type) && i < input.value->count; i++)
        list_arguments(arena,
                       (struct input){INPUT_ARGUMENT, abi_item_type(input.type, i),
                                      &input.value->items[i], input.call},
                       inputs);
}

void call_list_inputs(struct arena *arena, const struct world *world, struct call *call,
                      struct input_list *inputs)
{
    const bool *uses = world->flow.uses_opcode;
    /* The code of libraries and of children is not analysed. */
    bool has_more_code =
        world->contract->library_count > 0 || uses[EVM_CREATE] || uses[EVM_CREATE2];
    const bool is_free[] = {
        [INPUT_SENDER] = true,
        [INPUT_VALUE] = call->callable->entry.is_payable,
        [INPUT_SECONDS] = world->settings->passes_time && (uses[EVM_TIMESTAMP] || has_more_code),
        [INPUT_BLOCKS] = world->settings->passes_blocks && (uses[EVM_NUMBER] || has_more_code),
    };
    for (enum input_kind kind = 0; kind < INPUT_ARGUMENT; kind++)
        if (is_free[kind])
            ARENA_APPEND(arena, inputs->items, inputs->count,
                         (struct input){kind, kind == INPUT_SENDER ? &address_type : &number_type,
                                        &call->context[kind], call});
    list_arguments(
        arena,
        (struct input){INPUT_ARGUMENT, &call->callable->entry.inputs, &call->arguments, call},
        inputs);
}

struct open_test test_open(struct arena *arena, const struct world *world, struct sequence test)
{
    struct open_test open = {.calls = arena_allocate(arena, test.count * sizeof *open.calls)};
    for (size_t i = 0; i < test.count; i++) {
        open.calls[i] = call_decode(arena, world, test.steps[i]);
        open.last_call_inputs = open.inputs.count;
        call_list_inputs(arena, world, &open.calls[i], &open.inputs);
    }
    return open;
}

bool test_close(struct arena *arena, struct world *world, struct open_test *open,
                struct sequence test)
{
    bool has_changed = false;
    for (size_t i = 0; i < test.count; i++) {
        if (open->calls[i].has_changed)
            test.steps[i] = call_encode(arena, world, &open->calls[i]);
        has_changed |= open->calls[i].has_changed;
        open->calls[i].has_changed = false;
    }
    return has_changed;
}

static bool may_hold(const struct world *world, const struct input *input, struct word word)
{
    const struct contract_settings *settings = world->settings;
    bool is_deployment = input->call->header.callable == 0;
    switch (input->kind) {
    case INPUT_SENDER:
        return world_may_send(world, world_actor_at(world, word), is_deployment);
    case INPUT_VALUE:
        return !word_less(settings->most_wei, word);
    case INPUT_SECONDS:
        return is_deployment ? word_clamped(word) - 1 < UINT32_MAX
                             : word_clamped(word) <= LONGEST_DELAY;
    case INPUT_BLOCKS:
        return word_clamped(word) <= LONGEST_DELAY;
    default:
        /* Low addresses are precompiles, which differ from fork to fork. */
        if (input->type->kind == ABI_ADDRESS && word_clamped(word) <= UINT16_MAX)
            return word_is_zero(word) && settings->uses_zero_address;
        return word_equal(word, abi_clean_word(input->type, word));
    }
}

bool input_set(const struct world *world, const struct input *input, struct word word)
{
    if (!abi_is_word(input->type) || word_equal(input->value->word, word) ||
        !may_hold(world, input, word))
        return false;
    input->value->word = word;
    return input->call->has_changed = true;
}

bool bytes_are_ascii(struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if (bytes.data[i] > '~')
            return false;
    return true;
}

bool input_set_bytes(const struct input *input, struct bytes bytes)
{
    if (bytes_equal(input->value->bytes, bytes) ||
        (input->type->kind != ABI_BYTES &&
         (input->type->kind != ABI_STRING || !bytes_are_ascii(bytes))))
        return false;
    input->value->bytes = bytes;
    return input->call->has_changed = true;
}

bool input_resize(struct arena *arena, const struct world *world, const struct input *input,
                  uint64_t size)
{
    struct abi_value *value = input->value;
    if (abi_is_word(input->type) || size == input_size(input) || size > LONGEST_STRING)
        return false;
    if (input->type->kind != ABI_ARRAY) {
        uint8_t *data = arena_allocate(arena, size);
        for (size_t i = 0; i < size; i++)
            data[i] = value->bytes.size > 0 ? value->bytes.data[i % value->bytes.size] : 'a';
        value->bytes = (struct bytes){data, size};
        return input->call->has_changed = true;
    }
    if (size > world->settings->most_items || size < world->settings->fewest_items ||
        size > abi_copies_that_fit(input->type))
        return false;
    struct abi_value *items = arena_allocate(arena, size * sizeof *items);
    struct random random = {size};
    for (size_t i = 0; i < size; i++)
        items[i] = i < value->count
                       ? value->items[i]
                       : abi_random(arena, &random, input->type->members, &world->palette);
    value->items = items;
    value->count = size;
    return input->call->has_changed = true;
}
