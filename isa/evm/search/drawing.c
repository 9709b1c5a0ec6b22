/* Random calls, and random changes to calls. Contracts mostly check that two things are the same,
 * so values are often taken from elsewhere in the test. */
#include "isa/evm/search/calls.h"

struct drawer {
    struct world *world;
    struct arena *arena;
    struct random *random;
    struct sequence test;
};

static struct drawer drawer_of(struct world *world, struct random *random, struct sequence test)
{
    arena_reset(&world->scratch);
    return (struct drawer){world, &world->scratch, random, test};
}

static const struct actor *draw_sender(const struct drawer *drawer, bool is_deployment)
{
    const struct world *world = drawer->world;
    struct random *random = drawer->random;
    const struct actor *actor = world->actors;
    unsigned choice = random_below(random, 16);
    if (is_deployment && world->settings->deployers.count > 0) {
        struct abi_words deployers = world->settings->deployers;
        return world_actor_at(world, deployers.items[random_below(random, deployers.count)]);
    }
    if (is_deployment ? choice < 14 : choice < 6)
        return is_deployment ? actor : &actor[header_of(drawer->test.steps[0]).sender];
    if (choice < 12)
        return &actor[random_below(random, smaller_of(world->settings->user_count, 3))];
    return &actor[random_below(random, world->sender_count)];
}

/* A word that the test already has: an argument, a sender, a value or the contract's address. */
static struct word borrow_word(const struct drawer *drawer, bool wants_address)
{
    struct random *random = drawer->random;
    struct bytes step = drawer->test.steps[random_below(random, drawer->test.count)];
    struct bytes arguments = arguments_of(step);
    size_t count = arguments.size / WORD_SIZE;
    size_t choice = random_below(random, count + 1);
    if (choice < count)
        return word_load(arguments.data + choice * WORD_SIZE);
    struct call_header header = header_of(step);
    return wants_address ? drawer->world->actors[header.sender].account.address : header.value;
}

static struct word own_address(const struct drawer *drawer)
{
    const struct world *world = drawer->world;
    bool creates = world->flow.uses_opcode[EVM_CREATE];
    const struct actor *deployer = &world->actors[header_of(drawer->test.steps[0]).sender];
    size_t index = creates ? random_below(drawer->random, 4) : 0;
    return deployer->deployed[index <= CHILDREN_KNOWN ? index : 1];
}

static bool reuse_word(const struct drawer *drawer, const struct input *input)
{
    const struct world *world = drawer->world;
    struct random *random = drawer->random;
    bool is_address = input->type->kind == ABI_ADDRESS;
    if (drawer->test.count == 0)
        return false;
    struct word word;
    if (is_address && random_one_in(random, world->flow.uses_opcode[EVM_CREATE] ? 2 : 8))
        word = own_address(drawer);
    else if (world->result_count > 0 && random_one_in(random, 6))
        word =
            world->results[random_below(random, smaller_of(world->result_count, REMEMBERED_WORDS))];
    else
        word = borrow_word(drawer, is_address);
    /* An amount makes a poor address, and an address a poor amount. */
    unsigned bits = word_bit_length(word);
    bool looks_like_address = bits > 140 && bits <= 8 * ADDRESS_SIZE;
    return looks_like_address == is_address && input_set(world, input, word);
}

static struct word draw_amount(const struct drawer *drawer, const struct input *input)
{
    struct random *random = drawer->random;
    if (random_one_in(random, 2))
        return abi_random_word(random, input->type, &drawer->world->palette);
    struct word scale = word_power(word_of(10), word_of(14 + random_below(random, 7)));
    return word_multiply(scale,
                         word_of(random_one_in(random, 2) ? 1 : 1 + random_below(random, 9)));
}

static struct word draw_delay(const struct drawer *drawer, const struct input *input)
{
    static const uint32_t delays[] = {1,    1,    2,     10,     60,      100,     257,
                                      1000, 3600, 86400, 604800, 2678400, 31622400};
    struct random *random = drawer->random;
    const struct world *world = drawer->world;
    if (input->kind == INPUT_SECONDS && random_one_in(random, 6))
        return word_of(world->settings->usual_delay);
    if (random_one_in(random, 3))
        return abi_random_word(random, input->type, &world->palette);
    return word_of(RANDOM_ITEM(random, delays));
}

static bool redraw(const struct drawer *drawer, const struct input *input)
{
    const struct world *world = drawer->world;
    bool is_deployment = input->call->header.callable == 0;
    switch (input->kind) {
    case INPUT_SENDER:
        return input_set(world, input, draw_sender(drawer, is_deployment)->account.address);
    case INPUT_VALUE:
        return input_set(world, input, draw_amount(drawer, input));
    case INPUT_SECONDS:
    case INPUT_BLOCKS:
        return input_set(world, input, draw_delay(drawer, input));
    default:
        *input->value = abi_random(drawer->arena, drawer->random, input->type, &world->palette);
        return input->call->has_changed = true;
    }
}

static struct word nudged(const struct drawer *drawer, struct word word)
{
    struct random *random = drawer->random;
    struct abi_words numbers = drawer->world->palette.numbers;
    unsigned choice = random_below(random, 8);
    struct word step = word_of(1 + random_below(random, choice == 0 ? 16 : 1));
    if (choice == 2)
        return random_one_in(random, 2) ? word_shift_left(word, 1) : word_shift_right(word, 1);
    if (choice >= 6 && numbers.count > 0)
        step = word_multiply(numbers.items[random_below(random, numbers.count)],
                             word_of(1 + random_below(random, choice == 6 ? 1 : 32)));
    else if (choice > 2)
        step = word_shift_left(step, random_below(random, word_bit_length(word) + 4));
    return random_one_in(random, 2) ? word_add(word, step) : word_subtract(word, step);
}

static bool change_byte(const struct drawer *drawer, const struct input *input)
{
    struct bytes old = input->value->bytes;
    uint8_t *data = arena_copy(drawer->arena, old.data, old.size);
    size_t at = random_below(drawer->random, old.size);
    data[at] = input->type->kind == ABI_STRING ? ' ' + random_below(drawer->random, '~' - ' ' + 1)
                                               : random_below(drawer->random, 256);
    return input_set_bytes(input, (struct bytes){data, old.size});
}

static bool change(const struct drawer *drawer, const struct input *input)
{
    struct random *random = drawer->random;
    unsigned choice = random_below(random, 8);
    if (choice < 3)
        return redraw(drawer, input);
    if (abi_is_word(input->type)) {
        if (choice < 5 || !input_is_number(input))
            return reuse_word(drawer, input);
        return input_set(drawer->world, input, nudged(drawer, input->value->word));
    }
    if (choice < 6 && input->type->kind != ABI_ARRAY && input_size(input) > 0)
        return change_byte(drawer, input);
    return input_resize(drawer->arena, drawer->world, input,
                        input_size(input) + (random_one_in(random, 2) ? 1 : -1));
}

static void draw_oddity(struct random *random, struct call *call)
{
    unsigned choice = random_below(random, 8);
    if (choice == 0) {
        call->header.is_patient = true;
    } else if (choice < 3 || call->callable->kind != CALLABLE_FUNCTION ||
               call->arguments.count == 0) {
        call->context[INPUT_VALUE].word = word_of(1);
    } else {
        call->header.flaw = 1 + random_below(random, FLAW_COUNT - 1);
        call->header.flaw_word = random_below(random, random_one_in(random, 2) ? 4 : 64);
    }
}

/* Functions that change nothing are drawn less often. */
static size_t draw_callable(const struct drawer *drawer)
{
    const struct world *world = drawer->world;
    size_t index = 1 + random_below(drawer->random, world->callable_count - 1);
    const struct callable *callable = &world->callables[index];
    bool is_dull = callable->entry.is_view ||
                   (callable->kind != CALLABLE_FUNCTION && !callable->entry.is_payable);
    return is_dull ? 1 + random_below(drawer->random, world->callable_count - 1) : index;
}

struct bytes call_draw(struct subject *subject, struct arena *arena, struct random *random,
                       struct sequence test, size_t at)
{
    struct world *world = world_of(subject);
    struct drawer drawer = drawer_of(world, random, test);
    struct call call = {.header.callable = at == 0 ? 0 : draw_callable(&drawer)};
    call.callable = &world->callables[call.header.callable];
    call.context[INPUT_SENDER].word = draw_sender(&drawer, at == 0)->account.address;
    call.context[INPUT_SECONDS].word = word_of(at == 0 ? WORLD_FIRST_TIME : 0);
    call.arguments =
        abi_random(drawer.arena, random, &call.callable->entry.inputs, &world->palette);
    struct input_list inputs = {0};
    call_list_inputs(drawer.arena, world, &call, &inputs);
    FOR_EACH (input, inputs.items, inputs.count) {
        if (input->kind == INPUT_SECONDS || input->kind == INPUT_BLOCKS) {
            if (at > 0 && random_one_in(random, 6))
                redraw(&drawer, input);
        } else if (abi_is_word(input->type) &&
                   random_one_in(random, input->kind == INPUT_SENDER ? 5 : 3)) {
            reuse_word(&drawer, input);
        } else if (input->kind == INPUT_VALUE) {
            redraw(&drawer, input);
        }
    }
    if (random_one_in(random, 16))
        draw_oddity(random, &call);
    return call_encode(arena, world, &call);
}

struct bytes call_vary(struct subject *subject, struct arena *arena, struct random *random,
                       struct sequence test, size_t at)
{
    struct world *world = world_of(subject);
    struct drawer drawer = drawer_of(world, random, test);
    struct call call = call_decode(drawer.arena, world, test.steps[at]);
    struct input_list inputs = {0};
    call_list_inputs(drawer.arena, world, &call, &inputs);
    if (random_one_in(random, 16)) {
        draw_oddity(random, &call);
        return call_encode(arena, world, &call);
    }
    if (random_one_in(random, 4)) {
        call.header.flaw = call.header.flaw_word = call.header.is_patient = 0;
        if (!call.callable->entry.is_payable)
            call.context[INPUT_VALUE].word = WORD_ZERO;
    }
    for (int tries = 0; tries < 8 && !call.has_changed; tries++)
        change(&drawer, &inputs.items[random_below(random, inputs.count)]);
    return call_encode(arena, world, &call);
}
