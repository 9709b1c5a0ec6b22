#include "isa/evm/solidity/run/calls.h"

#include "isa/evm/evm.h"
#include "isa/evm/search/contract.h"

enum {
    LONGEST_SEQUENCE = 8,
    MOST_LITERALS = 256,
    LONG_ARRAY = 40, /* more than a slot holds of any type */
    LONGEST_ARGUMENTS = 4096,
    SEQUENCES_A_TURN_OF_OTHERS = 4,
    SEQUELS = 2,
};

struct drawing {
    struct arena *arena;
    struct random random;
    const struct deployable *deployable;
    struct abi_palette palette;
};

struct word contract_address(void)
{
    return evm_created_address(contract_user(0), 0);
}

static void add_word(struct arena *arena, struct abi_words *words, struct word word)
{
    ARENA_APPEND(arena, words->items, words->count, word);
}

static struct abi_palette palette_of(struct arena *arena, const struct tokens *tokens)
{
    struct abi_palette palette = ABI_DEFAULT_PALETTE;
    for (size_t i = 0; i < tokens->count && palette.numbers.count < MOST_LITERALS; i++) {
        const struct token *token = &tokens->items[i];
        struct word number;
        if (token->kind == TOKEN_NUMBER && word_parse(token->text, &number, &(struct error){0}))
            add_word(arena, &palette.numbers, number);
        if (token->kind == TOKEN_STRING && token->text.size >= 2)
            ARENA_APPEND(
                arena, palette.strings, palette.string_count,
                (struct bytes){(const uint8_t *)token->text.data + 1, token->text.size - 2});
    }
    for (uint32_t sender = 0; sender < SENDER_COUNT; sender++)
        add_word(arena, &palette.addresses, contract_user(sender));
    add_word(arena, &palette.addresses, contract_address());
    add_word(arena, &palette.addresses, WORD_ZERO);
    return palette;
}

static void append_word(struct drawing *drawing, struct buffer *out)
{
    static const struct abi_type any_word = {
        .kind = ABI_UINT, .name = "uint256", .source_name = "", .width = WORD_SIZE};
    uint8_t word[WORD_SIZE];
    word_store(word, abi_random_word(&drawing->random, &any_word, &drawing->palette));
    buffer_append(out, word, sizeof word);
}

/* Words, perhaps after a literal of the source that looks like a selector. */
static void append_untyped(struct drawing *drawing, struct buffer *out)
{
    struct random *random = &drawing->random;
    struct abi_words numbers = drawing->palette.numbers;
    for (size_t tries = random_below(random, 8); tries > 0 && numbers.count > 0; tries--) {
        struct word number = numbers.items[random_below(random, numbers.count)];
        if (word_byte_length(number) == ABI_SELECTOR_SIZE) {
            uint8_t literal[WORD_SIZE];
            word_store(literal, number);
            buffer_append(out, literal + WORD_SIZE - ABI_SELECTOR_SIZE, ABI_SELECTOR_SIZE);
            break;
        }
    }
    for (size_t count = random_one_in(random, 2) ? 4 : random_below(random, 6); count > 0; count--)
        append_word(drawing, out);
}

/* What an offset or a length is, or becomes when it is a little wrong or wraps around. */
static struct word draw_extent(struct random *random)
{
    if (random_one_in(random, 3))
        return word_of(random_below(random, 3));
    struct word offset = word_of((uint64_t)WORD_SIZE * random_below(random, 5));
    return random_one_in(random, 4) ? word_negate(offset) : offset;
}

/* Cuts the arguments short, or changes a word of them. They may still be valid. */
static void damage(struct drawing *drawing, struct buffer *data)
{
    struct random *random = &drawing->random;
    size_t size = data->size;
    if (size < ABI_SELECTOR_SIZE + WORD_SIZE)
        return;
    size_t words = (size - ABI_SELECTOR_SIZE) / WORD_SIZE;
    size_t at = ABI_SELECTOR_SIZE + (size_t)random_below(random, words) * WORD_SIZE;
    switch (random_below(random, 5)) {
    case 0:
        data->size = at;
        break;
    case 1:
        data->size -= random_one_in(random, 2) ? WORD_SIZE : 1 + random_below(random, WORD_SIZE);
        break;
    case 2:
        word_store(data->data + at, word_add(word_load(data->data + at), draw_extent(random)));
        break;
    default:
        data->size = at;
        append_word(drawing, data);
        data->size = size;
        break;
    }
}

/* A contract often decodes the bytes that it is given, and noise would not get far in that. */
static void make_bytes_decodable(struct drawing *drawing, const struct abi_type *type,
                                 struct abi_value *value)
{
    struct random *random = &drawing->random;
    for (size_t i = 0; abi_has_items(type) && i < value->count; i++)
        make_bytes_decodable(drawing, abi_item_type(type, i), &value->items[i]);
    if (type->kind != ABI_BYTES || !random_one_in(random, 4))
        return;
    size_t size = (size_t)WORD_SIZE * (1 + random_below(random, 8));
    uint8_t *words = arena_allocate(drawing->arena, size);
    for (size_t at = 0; at < size; at += WORD_SIZE)
        word_store(words + at,
                   at == 0 && random_one_in(random, 2) ? word_of(WORD_SIZE) : draw_extent(random));
    value->bytes = (struct bytes){words, size};
}

static void append_arguments(struct drawing *drawing, const struct abi_type *inputs,
                             struct buffer *out)
{
    size_t start = out->size;
    struct abi_palette palette = drawing->palette;
    bool is_long = random_one_in(&drawing->random, 8);
    palette.most_items = is_long ? LONG_ARRAY : palette.most_items;
    struct abi_value arguments = abi_random(drawing->arena, &drawing->random, inputs, &palette);
    make_bytes_decodable(drawing, inputs, &arguments);
    abi_encode(out, inputs, &arguments);
    if (is_long && out->size > LONGEST_ARGUMENTS) {
        out->size = start;
        append_arguments(drawing, inputs, out);
    }
}

static solidity_call *call_taken_from(struct drawing *drawing, struct buffer *data,
                                      bool sends_value)
{
    solidity_call *call = call_of(drawing->arena, buffer_bytes(data));
    buffer_free(data);
    call->has_value = sends_value;
    call->value = sends_value ? 1ULL << random_below(&drawing->random, 62) : 0;
    return call;
}

static solidity_call *draw_deployment(struct drawing *drawing, bool must_send_value)
{
    const struct abi_entry *constructor = &drawing->deployable->abi.constructor;
    struct buffer data = {0};
    if (drawing->deployable->is_runtime)
        return call_taken_from(drawing, &data, false);
    if (constructor->name)
        append_arguments(drawing, &constructor->inputs, &data);
    return call_taken_from(drawing, &data,
                           must_send_value ||
                               (constructor->is_payable && random_one_in(&drawing->random, 3)));
}

/* With no function, the calldata has no types. */
static solidity_call *draw_call(struct drawing *drawing, const struct abi_entry *function,
                                bool may_damage)
{
    struct random *random = &drawing->random;
    struct buffer data = {0};
    if (function) {
        buffer_append(&data, function->hash, ABI_SELECTOR_SIZE);
        append_arguments(drawing, &function->inputs, &data);
        if (may_damage && random_one_in(random, 8))
            damage(drawing, &data);
    } else {
        append_untyped(drawing, &data);
    }
    solidity_call *call = call_taken_from(
        drawing, &data, random_one_in(random, !function || function->is_payable ? 3 : 64));
    call->has_sender = random_one_in(random, 4);
    call->sender = call->has_sender ? 1 + random_below(random, SENDER_COUNT - 1) : 0;
    return call;
}

static void add_call(struct drawing *drawing, solidity_sequence *sequence, solidity_call *call)
{
    ARENA_APPEND(drawing->arena, sequence->calls, sequence->n_calls, call);
}

static void add_any_calls(struct drawing *drawing, solidity_sequence *sequence, size_t count)
{
    const struct abi *abi = &drawing->deployable->abi;
    for (; count > 0; count--) {
        bool is_untyped = abi->functions.count == 0 ||
                          random_one_in(&drawing->random, abi->fallback || abi->receive ? 5 : 40);
        size_t choice = random_below(&drawing->random, abi->functions.count);
        add_call(drawing, sequence,
                 draw_call(drawing, is_untyped ? NULL : &abi->functions.items[choice], true));
    }
}

static solidity_sequence *new_sequence(const struct drawing *drawing)
{
    solidity_sequence *sequence = NEW_SOLIDITY(drawing->arena, sequence);
    sequence->contract = (char *)drawing->deployable->contract;
    return sequence;
}

static solidity_sequence *draw_sequence(struct drawing *drawing, size_t number)
{
    struct abi_entries functions = drawing->deployable->abi.functions;
    solidity_sequence *sequence = new_sequence(drawing);
    /* Seldom, since a constructor that refuses ether, as it mostly must, ends the sequence. */
    add_call(drawing, sequence, draw_deployment(drawing, number % 32 == 20));
    /* Each function gets its turn on a fresh contract. */
    add_call(drawing, sequence,
             draw_call(drawing,
                       functions.count > 0 ? &functions.items[number % functions.count] : NULL,
                       false));
    add_any_calls(drawing, sequence,
                  random_below(&drawing->random, functions.count > 0 ? LONGEST_SEQUENCE : 3));
    return sequence;
}

/* Passing a check that is hard to pass is not enough: a bug behind it may need other values too. */
static solidity_sequence *draw_sequel(struct drawing *drawing, const solidity_sequence *given,
                                      bool varies_last)
{
    solidity_sequence *sequence = new_sequence(drawing);
    for (size_t i = 0; i < given->n_calls; i++)
        add_call(drawing, sequence, given->calls[i]);
    if (varies_last && given->n_calls > 1) {
        solidity_call **last = &sequence->calls[given->n_calls - 1];
        struct buffer data = {0};
        buffer_append(&data, (*last)->data.data, (*last)->data.len);
        damage(drawing, &data);
        *last = arena_copy(drawing->arena, *last, sizeof **last);
        (*last)->data = call_taken_from(drawing, &data, false)->data;
    }
    add_any_calls(drawing, sequence, LONGEST_SEQUENCE / 2);
    return sequence;
}

const struct deployable *deployable_named(struct deployables deployables, const char *name)
{
    FOR_EACH (deployable, deployables.items, deployables.count)
        if (!name || strcmp(deployable->contract, name) == 0)
            return deployable;
    return NULL;
}

const struct abi_entry *function_selected(struct abi_entries functions, struct bytes data)
{
    for (size_t i = 0; i < functions.count && data.size >= ABI_SELECTOR_SIZE; i++)
        if (memcmp(functions.items[i].hash, data.data, ABI_SELECTOR_SIZE) == 0)
            return &functions.items[i];
    return NULL;
}

static solidity_sequence *with_call(struct arena *arena, const solidity_sequence *original,
                                    size_t index, solidity_call *call)
{
    solidity_sequence *sequence = arena_copy(arena, original, sizeof *original);
    sequence->calls =
        arena_copy(arena, original->calls, original->n_calls * sizeof(solidity_call *));
    sequence->calls[index] = call;
    return sequence;
}

/* NULL unless the contract has test(), and the sequence's last call selects nothing. */
static solidity_sequence *following_test(struct arena *arena, const solidity_sequence *given,
                                         struct abi_entries functions)
{
    if (given->n_calls < 2)
        return NULL;
    struct bytes data = bytes_of_field(given->calls[given->n_calls - 1]->data);
    for (size_t i = 0; i < functions.count && !function_selected(functions, data); i++) {
        if (strcmp(functions.items[i].signature, "test()") != 0)
            continue;
        struct buffer longer = {0};
        buffer_append(&longer, functions.items[i].hash, ABI_SELECTOR_SIZE);
        buffer_append(&longer, data.data, data.size);
        solidity_sequence *sequence =
            with_call(arena, given, given->n_calls - 1, call_of(arena, buffer_bytes(&longer)));
        buffer_free(&longer);
        return sequence;
    }
    return NULL;
}

static void add_given(struct drawing *drawing, struct sequences *sequences,
                      solidity_sequence *given, bool completes_calls)
{
    struct arena *arena = drawing->arena;
    const struct abi *abi = &drawing->deployable->abi;
    if (completes_calls && abi->constructor.inputs.count > 0)
        given = with_call(arena, given, 0, draw_deployment(drawing, false));
    solidity_sequence *other =
        completes_calls ? following_test(arena, given, abi->functions) : NULL;
    ARENA_APPEND(arena, sequences->items, sequences->count, given);
    if (other)
        ARENA_APPEND(arena, sequences->items, sequences->count, other);
}

struct sequences sequences_for(struct arena *arena, const struct program *program,
                               struct deployables deployables)
{
    const solidity_context *context = program->context;
    struct sequences sequences = {0};
    struct drawing drawing = {arena, {context->seed}, NULL, palette_of(arena, &program->tokens)};
    FOR_EACH (given, context->sequences, context->n_sequences)
        if ((*given)->n_calls > 0 &&
            (drawing.deployable = deployable_named(deployables, (*given)->contract)))
            add_given(&drawing, &sequences, *given, context->completes_calls);
    sequences.given = sequences.count;
    for (size_t i = 0; i < context->random_sequences; i++) {
        drawing.random = random_sequence(context->seed, i);
        bool is_others_turn = i % SEQUENCES_A_TURN_OF_OTHERS == 0;
        for (size_t which = 0; which < (is_others_turn ? deployables.count : 1); which++) {
            drawing.deployable = &deployables.items[which];
            ARENA_APPEND(arena, sequences.items, sequences.count,
                         draw_sequence(&drawing, which > 0 ? i / SEQUENCES_A_TURN_OF_OTHERS : i));
        }
    }
    for (size_t i = 0; context->explores && i < SEQUELS * sequences.given; i++) {
        const solidity_sequence *given = sequences.items[i / SEQUELS];
        drawing.deployable = deployable_named(deployables, given->contract);
        ARENA_APPEND(arena, sequences.items, sequences.count,
                     draw_sequel(&drawing, given, i % SEQUELS));
    }
    return sequences;
}
