/* Plainer values for a test: round numbers, the first users, short strings and arrays, no delays. A
 * value that cannot change alone is changed wherever it stands, as the test may need them equal.
 * One is preferred to zero, because a test that moves nothing asserts little. */
#include "isa/evm/search/calls.h"

struct simplifier {
    struct world *world;
    struct arena *arena; /* holds the steps and `open`, until they are next opened */
    struct arena spare;
    const struct keeper *keeper;
    struct sequence test;
    struct open_test open;
    struct bytes *saved;
};

static void reopen(struct simplifier *simplifier)
{
    struct arena spent = *simplifier->arena;
    struct sequence test = simplifier->test;
    *simplifier->arena = simplifier->spare;
    for (size_t at = 0; at < test.count; at++)
        test.steps[at] = arena_copy_bytes(simplifier->arena, test.steps[at]);
    simplifier->open = test_open(simplifier->arena, simplifier->world, test);
    arena_reset(&spent);
    simplifier->spare = spent;
}

/* Keeps what has been changed in `open`, or else undoes it. */
static bool commit(struct simplifier *simplifier)
{
    struct sequence test = simplifier->test;
    memcpy(simplifier->saved, test.steps, test.count * sizeof *test.steps);
    if (!test_close(simplifier->arena, simplifier->world, &simplifier->open, test))
        return false;
    bool is_kept = simplifier->keeper->accepts(simplifier->keeper, test);
    if (!is_kept)
        memcpy(test.steps, simplifier->saved, test.count * sizeof *test.steps);
    reopen(simplifier);
    return is_kept;
}

static const struct input *input_at(const struct simplifier *simplifier, size_t index)
{
    return &simplifier->open.inputs.items[index];
}

static bool is_delay(const struct input *input)
{
    return input->kind == INPUT_SECONDS || input->kind == INPUT_BLOCKS;
}

/* True if the input has the value afterwards. */
static bool try_word(struct simplifier *simplifier, size_t index, struct word word)
{
    const struct world *world = simplifier->world;
    const struct input *input = input_at(simplifier, index);
    struct word old = input->value->word;
    if (!input_set(world, input, word))
        return word_equal(old, word);
    if (commit(simplifier))
        return true;
    input = input_at(simplifier, index);
    size_t changed = 0;
    for (size_t i = index; i < simplifier->open.inputs.count; i++) {
        const struct input *other = input_at(simplifier, i);
        if (word_equal(other->value->word, old) && is_delay(other) == is_delay(input))
            changed += input_set(world, other, word);
    }
    if (changed > 1)
        return commit(simplifier);
    reopen(simplifier);
    return false;
}

static void round_number(struct simplifier *simplifier, size_t index)
{
    const struct abi_type *type = input_at(simplifier, index)->type;
    struct word word = input_at(simplifier, index)->value->word;
    bool is_negative = type->kind == ABI_INT && word_is_negative(word);
    struct word sign = is_negative ? WORD_MAX : word_of(1);
    struct word size = word_multiply(word, sign);
    struct word ten = word_of(10);
    struct word unit = word_of(1);
    for (unsigned digits = 0; !word_less(word_divide(size, ten), unit); digits++) {
        if ((digits <= 4 || digits % 3 == 0) && digits <= 30 &&
            try_word(simplifier, index, word_multiply(unit, sign)))
            return;
        unit = word_multiply(unit, ten);
    }
    struct word most =
        word_shift_right(WORD_MAX, WORD_BITS - 8 * type->width + (type->kind == ABI_INT));
    if (word_bit_length(size) > 100 && try_word(simplifier, index, most))
        return;
    for (int digits = 0; digits < 4 && !word_is_zero(unit); digits++) {
        struct word down = word_subtract(size, word_modulo(size, unit));
        if (try_word(simplifier, index, word_multiply(down, sign)) ||
            try_word(simplifier, index, word_multiply(word_add(down, unit), sign)))
            return;
        unit = word_divide(unit, ten);
    }
}

static void simplify_number(struct simplifier *simplifier, size_t index)
{
    const struct input *input = input_at(simplifier, index);
    bool is_start = input->kind == INPUT_SECONDS && input->call->header.callable == 0;
    if (is_delay(input) && try_word(simplifier, index, word_of(is_start ? WORLD_FIRST_TIME : 0)))
        return;
    if (!try_word(simplifier, index, word_of(1)) && !try_word(simplifier, index, word_of(2)) &&
        !try_word(simplifier, index, WORD_ZERO))
        round_number(simplifier, index);
}

/* An argument names another than the first user, who mostly sends. */
static void simplify_address(struct simplifier *simplifier, size_t index)
{
    size_t count = smaller_of(simplifier->world->settings->user_count, 4);
    size_t first = input_at(simplifier, index)->kind == INPUT_ARGUMENT;
    for (size_t i = 0; i < count; i++)
        if (try_word(simplifier, index, contract_user((first + i) % count)))
            return;
}

static void simplify_fixed_bytes(struct simplifier *simplifier, size_t index)
{
    unsigned shift = WORD_BITS - 8 * input_at(simplifier, index)->type->width;
    for (unsigned number = 1; number <= 3; number++)
        if (try_word(simplifier, index, word_shift_left(word_of(number % 3), shift)))
            return;
}

static bool try_size(struct simplifier *simplifier, size_t index, size_t size)
{
    const struct input *input = input_at(simplifier, index);
    return size == input_size(input) ||
           (size < input_size(input) &&
            input_resize(simplifier->arena, simplifier->world, input, size) && commit(simplifier));
}

static void simplify_list(struct simplifier *simplifier, size_t index)
{
    static const uint8_t sizes[] = {1, 0, 2, 3, 4, 32, 33, 65};
    for (size_t i = 0; i < COUNT_OF(sizes) && !try_size(simplifier, index, sizes[i]);)
        i++;
    const struct input *input = input_at(simplifier, index);
    if (input->type->kind == ABI_ARRAY)
        return;
    size_t size = input_size(input);
    uint8_t *plain = arena_allocate(simplifier->arena, size);
    memset(plain, input->type->kind == ABI_STRING ? 'a' : 1, size);
    if (input_set_bytes(input, (struct bytes){plain, size}))
        commit(simplifier);
}

static void drop_oddities(struct simplifier *simplifier, size_t at)
{
    for (int oddity = 0; oddity < 3; oddity++) {
        struct call *call = &simplifier->open.calls[at];
        struct word *value = &call->context[INPUT_VALUE].word;
        if (oddity == 0 && call->header.flaw != FLAW_NONE)
            call->header.flaw = call->header.flaw_word = FLAW_NONE;
        else if (oddity == 1 && call->header.is_patient)
            call->header.is_patient = false;
        else if (oddity == 2 && !call->callable->entry.is_payable && !word_is_zero(*value))
            *value = WORD_ZERO;
        else
            continue;
        call->has_changed = true;
        commit(simplifier);
    }
}

void calls_simplify(struct subject *subject, struct arena *arena, struct sequence test,
                    const struct keeper *keeper)
{
    struct world *world = world_of(subject);
    struct arena scratch = {0};
    struct simplifier simplifier = {.world = world,
                                    .arena = &scratch,
                                    .keeper = keeper,
                                    .test = test,
                                    .open = test_open(&scratch, world, test),
                                    .saved = ARENA_NEW(arena, struct bytes, test.count)};
    for (size_t at = 0; at < test.count; at++)
        drop_oddities(&simplifier, at);
    for (size_t i = 0; i < simplifier.open.inputs.count && !keeper->is_spent(keeper); i++) {
        const struct input *input = input_at(&simplifier, i);
        if (input_is_number(input))
            simplify_number(&simplifier, i);
        else if (input->type->kind == ABI_ADDRESS)
            simplify_address(&simplifier, i);
        else if (input->type->kind == ABI_FIXED_BYTES)
            simplify_fixed_bytes(&simplifier, i);
        else if (input->type->kind != ABI_BOOL)
            simplify_list(&simplifier, i);
    }
    for (size_t at = 0; at < test.count; at++)
        test.steps[at] = arena_copy_bytes(arena, test.steps[at]);
    arena_free(&scratch);
    arena_free(&simplifier.spare);
}
