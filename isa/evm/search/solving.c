/* Guesses at the inputs that would turn a comparison around. One operand is to become the other. If
 * an input of any call equals it, that input is replaced. If both are hashes, the same is tried on
 * what was hashed. Otherwise some number moves by the gap between them, or in their ratio. */
#include "isa/evm/search/calls.h"

struct solver {
    struct world *world;
    struct arena *arena;
    struct random *random;
    struct open_test test;
};

static bool fits_bytes(const struct input *input)
{
    return input->type->kind == ABI_BYTES || input->type->kind == ABI_STRING;
}

/* An operand may be an input that has been shifted: the first bytes of a bytesN, or of a string. */
static bool replace_in(const struct solver *solver, const struct input *input, struct word from,
                       struct word to)
{
    if (abi_is_word(input->type)) {
        unsigned shift = WORD_BITS - 8 * input->type->width;
        if (word_equal(input->value->word, from))
            return input_set(solver->world, input, to);
        return input->type->kind == ABI_FIXED_BYTES &&
               word_equal(input->value->word, word_shift_left(from, shift)) &&
               input_set(solver->world, input, word_shift_left(to, shift));
    }
    if (word_equal(word_of(input_size(input)), from) && random_one_in(solver->random, 2))
        return input_resize(solver->arena, solver->world, input, word_clamped(to));
    if (!fits_bytes(input) || word_is_zero(from))
        return false;
    uint8_t old[WORD_SIZE];
    uint8_t new[WORD_SIZE];
    word_store(old, from);
    word_store(new, to);
    size_t start = 0;
    size_t end = WORD_SIZE;
    while (!old[start] && !new[start])
        start++;
    while (!old[end - 1] && !new[end - 1])
        end--;
    struct bytes bytes = input->value->bytes;
    size_t skipped =
        random_one_in(solver->random, 2) ? random_below(solver->random, bytes.size) : 0;
    const uint8_t *found =
        memmem(bytes.data + skipped, bytes.size - skipped, old + start, end - start);
    if (!found)
        return false;
    uint8_t *data = arena_copy(solver->arena, bytes.data, bytes.size);
    memcpy(data + (found - bytes.data), new + start, end - start);
    return input_set_bytes(input, (struct bytes){data, bytes.size});
}

/* In one input, of the last call if it can, or in every input alike. */
static bool replace(const struct solver *solver, struct word from, struct word to)
{
    struct input_list inputs = solver->test.inputs;
    unsigned choice = random_below(solver->random, 4);
    size_t first = choice < 2 ? solver->test.last_call_inputs : 0;
    first += random_below(solver->random, inputs.count - first);
    bool has_replaced = false;
    for (size_t i = 0; i < inputs.count && (!has_replaced || choice == 3); i++) {
        const struct input *input = &inputs.items[(first + i) % inputs.count];
        has_replaced |= replace_in(solver, input, from, to);
        /* The items of an array that was resized are listed no longer. */
        if (has_replaced && input->type->kind == ABI_ARRAY)
            break;
    }
    return has_replaced;
}

static bool replace_preimage(const struct solver *solver, struct word from, struct word to,
                             unsigned depth)
{
    const struct preimage *old = world_preimage(solver->world, from);
    const struct preimage *new = world_preimage(solver->world, to);
    if (!old || !new || depth == 0)
        return false;
    struct bytes wanted = arena_copy_bytes(solver->arena, (struct bytes){new->data, new->size});
    bool has_replaced = false;
    for (size_t i = solver->test.inputs.count; i-- > 0 && !has_replaced;) {
        const struct input *input = &solver->test.inputs.items[i];
        has_replaced = fits_bytes(input) &&
                       bytes_equal(input->value->bytes, (struct bytes){old->data, old->size}) &&
                       input_set_bytes(input, wanted);
    }
    if (has_replaced || old->size != new->size)
        return has_replaced;
    /* Packed fields have any width, so each input is looked for wherever it may lie. The hash may
     * be one that an earlier call stored. */
    bool is_earlier = random_one_in(solver->random, 2);
    size_t split = solver->test.last_call_inputs;
    for (size_t i = is_earlier ? split : solver->test.inputs.count;
         i-- > (is_earlier ? 0 : split);) {
        const struct input *input = &solver->test.inputs.items[i];
        size_t width = input->type->width;
        uint8_t word[WORD_SIZE];
        word_store(word, input->value->word);
        uint8_t *field = input->type->kind == ABI_FIXED_BYTES ? word : word + WORD_SIZE - width;
        for (size_t at = 0; abi_is_word(input->type) && at + width <= old->size; at++) {
            if (memcmp(old->data + at, field, width) == 0 &&
                memcmp(wanted.data + at, field, width) != 0) {
                memcpy(field, wanted.data + at, width);
                has_replaced |=
                    input_set(solver->world, input, abi_clean_word(input->type, word_load(word)));
                break;
            }
        }
    }
    for (size_t at = 0; !has_replaced && at + WORD_SIZE <= old->size; at += WORD_SIZE)
        has_replaced = replace_preimage(solver, word_load(old->data + at),
                                        word_load(wanted.data + at), depth - 1);
    return has_replaced;
}

static struct word moved(const struct solver *solver, struct word word, struct word from,
                         struct word to)
{
    struct random *random = solver->random;
    struct abi_words numbers = solver->world->palette.numbers;
    struct word gap = word_subtract(to, from);
    unsigned choice = random_below(random, 8);
    if (choice == 0)
        return word_add(word_divide(word_multiply(word, to), from),
                        word_of(random_below(random, 2)));
    if (choice < 4 && numbers.count > 0) {
        struct word unit = numbers.items[random_below(random, numbers.count)];
        gap = choice == 1 ? word_signed_divide(gap, unit) : word_multiply(gap, unit);
    }
    return random_one_in(random, 4) ? word_subtract(word, gap) : word_add(word, gap);
}

static bool move_a_number(const struct solver *solver, struct word from, struct word to)
{
    struct input_list inputs = solver->test.inputs;
    for (int tries = 0; tries < 6; tries++) {
        size_t first = random_one_in(solver->random, 3) ? 0 : solver->test.last_call_inputs;
        const struct input *input =
            &inputs.items[first + random_below(solver->random, inputs.count - first)];
        if (input_is_number(input) &&
            input_set(solver->world, input, moved(solver, input->value->word, from, to)))
            return true;
    }
    return false;
}

static bool turn_around(const struct solver *solver, const struct evm_comparison *comparison)
{
    struct random *random = solver->random;
    bool moves_left = random_one_in(random, 2);
    struct word from = moves_left ? comparison->left : comparison->right;
    struct word to = moves_left ? comparison->right : comparison->left;
    uint8_t opcode = comparison->opcode;
    if (opcode >= EVM_LT && opcode <= EVM_SGT) {
        /* Where it holds, equality undoes it. Where it fails, the operand must pass the other. */
        bool rises = (opcode == EVM_GT || opcode == EVM_SGT) == moves_left;
        struct word low = rises ? to : from;
        struct word high = rises ? from : to;
        if (!(opcode >= EVM_SLT ? word_signed_less(low, high) : word_less(low, high)))
            to = rises ? word_add(to, word_of(1)) : word_subtract(to, word_of(1));
    } else if (word_equal(from, to)) {
        to = word_add(to, word_of(1));
    }
    /* Not always, since an earlier check may refuse the other preimage. */
    if (!random_one_in(random, 3) && replace_preimage(solver, from, to, 3))
        return true;
    /* Inputs equal small operands by chance. */
    bool is_telling = word_clamped(from) > UINT8_MAX || random_one_in(random, 2);
    return (is_telling && replace(solver, from, to)) ||
           (random_one_in(random, 2) && move_a_number(solver, from, to));
}

static bool has_word(struct input_list inputs, struct word word)
{
    for (size_t i = 0; i < inputs.count; i++)
        if (word_equal(inputs.items[i].value->word, word))
            return true;
    return false;
}

/* Has a newcomer do all that one of the test's accounts does, and get all that it gets. That is how
 * votes, signatures and players are counted up. */
static bool add_a_twin(const struct solver *solver, struct arena *arena, struct sequence *test)
{
    struct world *world = solver->world;
    struct input_list inputs = solver->test.inputs;
    size_t model_at = random_one_in(solver->random, 2) ? test->count - 1
                                                       : random_below(solver->random, test->count);
    struct word model = solver->test.calls[model_at].context[INPUT_SENDER].word;
    size_t user = 0;
    while (user < world->settings->user_count && has_word(inputs, contract_user(user)))
        user++;
    for (size_t i = 0; i < inputs.count && user < world->settings->user_count; i++)
        if (word_equal(inputs.items[i].value->word, model))
            input_set(world, &inputs.items[i], contract_user(user));
    size_t count = test->count;
    for (size_t at = count; at-- > 1 && test->count < world->subject.most_steps;)
        if (solver->test.calls[at].has_changed)
            sequence_insert(test, at + 1, call_encode(arena, world, &solver->test.calls[at]));
    return test->count > count;
}

/* A number that now passes its check may be a loop's bound, and a call that is cut shows nothing.
 * Just under an upper limit, the loop may also need more gas than there is. */
static void allow_for_a_loop(const struct solver *solver)
{
    struct input_list inputs = solver->test.inputs;
    for (size_t i = solver->test.last_call_inputs; i < inputs.count; i++) {
        const struct input *input = &inputs.items[i];
        uint64_t number = word_clamped(input->value->word);
        if (!input->call->has_changed || input->kind != INPUT_ARGUMENT || !input_is_number(input) ||
            number <= UINT8_MAX || !random_one_in(solver->random, 8))
            continue;
        if (number >= GREAT_PATIENCE || random_one_in(solver->random, 2))
            number >>= 1 + random_below(solver->random, 3);
        if (number < GREAT_PATIENCE) {
            input_set(solver->world, input, word_of(number));
            input->call->header.is_patient = true;
        }
    }
}

bool calls_solve(struct subject *subject, struct arena *arena, struct random *random,
                 struct sequence *test)
{
    struct world *world = world_of(subject);
    if (world->watched_count == 0)
        return false;
    arena_reset(&world->scratch);
    struct solver solver = {world, &world->scratch, random,
                            test_open(&world->scratch, world, *test)};
    if (random_one_in(random, 10))
        return add_a_twin(&solver, arena, test);
    for (int tries = 0; tries < 4; tries++) {
        /* An earlier comparison may have set the flag, or chosen the value, that the last tested.
         */
        size_t reach =
            random_one_in(random, 2) ? smaller_of(world->watched_count, 4) : world->watched_count;
        size_t index = random_one_in(random, 3) ? random_below(random, reach) : 0;
        if (turn_around(&solver, &world->watched[index]))
            break;
    }
    allow_for_a_loop(&solver);
    return test_close(arena, world, &solver.test, *test);
}
