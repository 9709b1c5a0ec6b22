/* A function gives its registers fixed roles: a few hold numbers, and one points to memory. Every
 * statement leaves the roles as it found them, so branches and loops need no analysis. Any number
 * register may serve as an address for the length of one statement. At the end all numbers and the
 * stack are folded into r0. */
#include "isa/bpf/fuzz/ebpf_generator.h"

#include "isa/bpf/ebpf.h"
#include "isa/bpf/ebpf_model.h"
#include "isa/bpf/fuzz/listing.h"
#include "isa/bpf/fuzz/palette.h"
#include "isa/bpf/semantics.h"

enum {
    WORD = 8,
    STACK_AREA_SIZE = 2 * WORD,
    /* Linux limits all frames together, and rounds each up. */
    STACK_ROUNDING = 32,
    STACK_BUDGET = EBPF_FRAME_SIZE - STACK_ROUNDING,
    MOST_CALLS = 2,
    /* The verifier walks every path, so its time doubles with each decision. */
    MOST_DECISIONS = 4,
    MOST_NESTING = 2,
    MOST_ITERATIONS = 5,
};

/* Initialised bytes at a fixed distance from a register. They start on a word. */
struct area {
    unsigned base;
    int start;
    int size;
};

/* What a function has on entry. */
struct entry {
    unsigned numbers; /* a bit for each register */
    struct area memory;
    size_t call_line;
};

struct function {
    unsigned numbers;
    unsigned counters; /* of the loops that are open; read but not written */
    struct area memory;
    struct area stack;
    unsigned nesting;
    unsigned repeats; /* how often the current statement may run */
};

struct generator {
    struct arena *arena;
    struct random *random;
    struct features allowed;
    struct palette palette;
    bool has_base64; /* without it, no address can be moved or computed */
    struct bpf_listing listing;
    struct entry entries[1 + MOST_CALLS];
    size_t entry_count;
    unsigned decisions;
    bool may_offend_linux;
    bool offends_linux;
    bool calls;
};

static size_t emit(struct generator *generator, struct bpf_line line)
{
    ARENA_APPEND(generator->arena, generator->listing.lines, generator->listing.count, line);
    return generator->listing.count - 1;
}

static void emit_register(struct generator *generator, const char *mnemonic, unsigned dst,
                          unsigned src)
{
    emit(generator, line_with_register(DIALECT_EBPF, mnemonic, dst, src));
}

static size_t emit_immediate(struct generator *generator, const char *mnemonic, unsigned dst,
                             int64_t imm)
{
    return emit(generator, line_with_immediate(DIALECT_EBPF, mnemonic, dst, imm));
}

static bool is_allowed(const struct generator *generator, const char *mnemonic)
{
    return form_is_allowed(bpf_form_named(DIALECT_EBPF, mnemonic, 0), DIALECT_EBPF,
                           generator->allowed);
}

static unsigned pick_register(struct generator *generator, unsigned registers)
{
    return random_member(generator->random, registers);
}

/* A callee's memory may be its caller's stack. */
static bool is_stack(struct area area)
{
    return area.start < 0;
}

static int pick_place(struct generator *generator, struct area area, int size, bool is_aligned)
{
    int place = (int)random_below(generator->random, area.size - size + 1);
    return area.start + (is_aligned ? place / size * size : place);
}

/* Half of all numbers come from memory, where no verifier or optimiser can know them. */
static void emit_fresh_number(struct generator *generator, const struct function *function,
                              unsigned dst)
{
    uint64_t value = edgy_value(generator->random);
    if (random_one_in(generator->random, 2) && function->memory.size > 0) {
        const struct bpf_form *load =
            bpf_form_named(DIALECT_EBPF, generator->has_base64 ? "ldxdw" : "ldxw", 0);
        int place = pick_place(generator, function->memory, WORD, true);
        emit(generator, line_of_form(load, dst, function->memory.base, (int16_t)place, 0));
    } else if (!generator->has_base64 || random_one_in(generator->random, 4)) {
        emit_immediate(generator, "mov32", dst, (int64_t)value);
    } else {
        emit_immediate(generator, (int64_t)value == (int32_t)value ? "mov" : "lddw", dst,
                       (int64_t)value);
    }
}

static int32_t pick_immediate(struct generator *generator, const struct bpf_form *form)
{
    int32_t imm = (int32_t)edgy_value(generator->random);
    if (!bpf_immediate_is_extreme(form, imm))
        return imm;
    generator->offends_linux |= generator->may_offend_linux;
    if (generator->may_offend_linux)
        return imm;
    return imm == 0 ? 1 : imm & (form->bits - 1);
}

/* The form on registers that hold numbers. */
static struct bpf_line pick_operands(struct generator *generator, const struct function *function,
                                     const struct bpf_form *form)
{
    unsigned readable = function->numbers | function->counters;
    unsigned dst =
        pick_register(generator, form->kind == KIND_BRANCH ? readable : function->numbers);
    unsigned src = pick_register(generator, readable);
    return line_of_form(form, dst, src, 0, pick_immediate(generator, form));
}

/* Makes `base` point into the area, and returns the offset from it to `place`. */
static int16_t emit_address(struct generator *generator, struct area area, int place, unsigned base)
{
    int16_t offset = edgy_offset(generator->random);
    /* Linux lets an address pass the memory's end, but not its start. */
    if (!is_stack(area) && offset > place)
        offset = (int16_t)-offset;
    emit_register(generator, "mov", base, area.base);
    if (random_one_in(generator->random, 2))
        return (int16_t)place;
    emit_immediate(generator, "add", base, place - offset);
    return offset;
}

/* As emit_address(), but the number in `base` chooses one of the memory's first two words. */
static int16_t emit_indexed_address(struct generator *generator, struct area area, int size,
                                    unsigned base)
{
    emit_immediate(generator, "and", base, WORD);
    emit_register(generator, "add", base, area.base);
    return (int16_t)pick_place(generator, (struct area){.start = area.start, .size = WORD}, size,
                               true);
}

static void emit_access(struct generator *generator, const struct function *function,
                        const struct bpf_form *form)
{
    struct random *random = generator->random;
    bool on_stack =
        function->memory.size == 0 || (function->stack.size > 0 && random_one_in(random, 3));
    struct area area = on_stack ? function->stack : function->memory;
    /* On the stack, Linux wants known and aligned places. */
    bool is_aligned = is_stack(area) || form->kind == KIND_ATOMIC ||
                      form->group == GROUP_ACQUIRE_RELEASE || !random_one_in(random, 3);
    int size = form->bits / 8;
    int16_t offset = (int16_t)pick_place(generator, area, size, is_aligned);

    bool compares = form->operation == OP_COMPARE_EXCHANGE;
    if (compares && !(function->numbers & 1))
        return;
    unsigned base = area.base;
    unsigned values = function->numbers;
    if (generator->has_base64 && random_one_in(random, 2)) {
        base = pick_register(generator, compares ? values & ~1U : values);
        values &= form->kind == KIND_LOAD ? values : ~(1U << base);
        if (!is_stack(area) && random_one_in(random, 4))
            offset = emit_indexed_address(generator, area, size, base);
        else
            offset = emit_address(generator, area, offset, base);
    }
    /* Left to chance, the comparison would hardly ever succeed. */
    if (compares && random_one_in(random, 2))
        emit(generator,
             line_of_form(bpf_form_named(DIALECT_EBPF,
                                         size == WORD && generator->has_base64 ? "ldxdw" : "ldxw",
                                         0),
                          0, base, offset, 0));
    unsigned value = pick_register(generator, values);
    bool loads = form->kind == KIND_LOAD;
    emit(generator, line_of_form(form, loads ? value : base, loads ? base : value, offset,
                                 (int64_t)edgy_value(random)));
    if (base != area.base && !(loads && value == base))
        emit_fresh_number(generator, function, base);
}

static void emit_statements(struct generator *generator, struct function *function, unsigned count);

static void emit_block(struct generator *generator, struct function *function,
                       unsigned most_statements)
{
    function->nesting++;
    emit_statements(generator, function, 1 + random_below(generator->random, most_statements));
    function->nesting--;
}

static void land_here(struct generator *generator, size_t jump)
{
    generator->listing.lines[jump].target = generator->listing.count;
}

static void emit_conditional(struct generator *generator, struct function *function)
{
    struct random *random = generator->random;
    const struct bpf_form *form = palette_pick(&generator->palette, random, KIND_BRANCH);
    /* The verifier takes long over may_goto inside a loop. */
    if (!form || generator->decisions + function->repeats > MOST_DECISIONS ||
        (form->operation == OP_MAY_GOTO && function->repeats > 1))
        return;
    generator->decisions += function->repeats;
    struct bpf_line branch = pick_operands(generator, function, form);
    /* Left to chance, the operands would hardly ever be equal or next to each other. */
    unsigned dst = branch.slots[0].dst;
    if (generator->has_base64 && line_has(&branch, FIELD_DST) && function->numbers & 1U << dst &&
        random_one_in(random, 3)) {
        if (line_has(&branch, FIELD_SRC))
            emit_register(generator, "mov", dst, branch.slots[0].src);
        else
            emit_immediate(generator, random_one_in(random, 2) ? "mov" : "mov32", dst,
                           branch.slots[0].imm);
        if (random_one_in(random, 2))
            emit_immediate(generator, "add", dst, random_one_in(random, 2) ? 1 : -1);
    }
    size_t jump = emit(generator, branch);
    emit_block(generator, function, 3);
    if (random_one_in(random, 3)) {
        size_t over_else =
            emit(generator,
                 line_of_form(palette_pick(&generator->palette, random, KIND_JUMP), 0, 0, 0, 0));
        land_here(generator, jump);
        emit_block(generator, function, 2);
        jump = over_else;
    }
    land_here(generator, jump);
}

static void emit_loop(struct generator *generator, struct function *function)
{
    static const char *const conditions[] = {"jne", "jgt", "jsgt", "jne32", "jgt32", "jsgt32"};
    const char *condition = RANDOM_ITEM(generator->random, conditions);
    if (__builtin_popcount(function->numbers) < 4 || function->repeats > 1 ||
        !is_allowed(generator, condition))
        return;
    struct function body = *function;
    unsigned counter = pick_register(generator, function->numbers);
    body.numbers &= ~(1U << counter);
    body.counters |= 1U << counter;
    body.repeats = 2 + random_below(generator->random, MOST_ITERATIONS - 1);
    emit_immediate(generator, "mov32", counter, body.repeats);
    size_t start = generator->listing.count;
    emit_block(generator, &body, 4);
    emit_immediate(generator, generator->has_base64 ? "add" : "add32", counter, -1);
    size_t back = emit_immediate(generator, condition, counter, 0);
    generator->listing.lines[back].target = start;
}

/* Gives numbers to those of `registers` that have none, or lost theirs. */
static void emit_numbers(struct generator *generator, const struct function *function,
                         unsigned registers)
{
    for (; registers; registers &= registers - 1)
        emit_fresh_number(generator, function, __builtin_ctz(registers));
}

static void emit_call(struct generator *generator, const struct function *function)
{
    bool would_lose_memory =
        function->memory.size > 0 && !(SAVED_REGISTERS & 1U << function->memory.base);
    if (!generator->calls || function->repeats > 1 || would_lose_memory ||
        generator->entry_count == COUNT_OF(generator->entries))
        return;
    bool lends_stack = function->memory.size == 0 ||
                       (function->stack.size > 0 && random_one_in(generator->random, 2));
    struct entry *callee = &generator->entries[generator->entry_count++];
    callee->memory = lends_stack ? function->stack : function->memory;
    unsigned pointer = pick_register(generator, ARGUMENT_REGISTERS);
    emit_register(generator, "mov", pointer, callee->memory.base);
    callee->memory.base = pointer;
    callee->numbers = function->numbers & ARGUMENT_REGISTERS & ~(1U << pointer);
    callee->call_line = emit_immediate(generator, "call local", 0, 0);
    if (!(function->numbers & 1))
        emit_register(generator, "xor",
                      pick_register(generator, function->numbers & SAVED_REGISTERS), 0);
    emit_numbers(generator, function, function->numbers & ARGUMENT_REGISTERS);
}

static void emit_statement(struct generator *generator, struct function *function)
{
    /* A kind's share of the statements. A wide load stands for any new number, and a jump for a
     * loop. */
    static const uint8_t mix[] = {
        KIND_ALU,    KIND_ALU,   KIND_ALU,    KIND_ALU,    KIND_ALU,       KIND_ALU,
        KIND_ALU,    KIND_ALU,   KIND_ALU,    KIND_ALU,    KIND_LOAD,      KIND_LOAD,
        KIND_STORE,  KIND_STORE, KIND_ATOMIC, KIND_ATOMIC, KIND_BRANCH,    KIND_BRANCH,
        KIND_BRANCH, KIND_JUMP,  KIND_CALL,   KIND_CALL,   KIND_WIDE_LOAD,
    };
    enum bpf_kind kind = RANDOM_ITEM(generator->random, mix);
    const struct bpf_form *form = palette_pick(&generator->palette, generator->random, kind);
    bool may_nest = function->nesting < MOST_NESTING;
    if (kind == KIND_WIDE_LOAD)
        emit_fresh_number(generator, function, pick_register(generator, function->numbers));
    else if (kind == KIND_BRANCH && may_nest)
        emit_conditional(generator, function);
    else if (kind == KIND_JUMP && may_nest)
        emit_loop(generator, function);
    else if (kind == KIND_CALL)
        emit_call(generator, function);
    else if (kind == KIND_ALU)
        emit(generator, pick_operands(generator, function, form));
    else if (form && bpf_form_accesses_memory(form))
        emit_access(generator, function, form);
}

/* A statement that does not fit where it is drawn emits nothing, and is drawn again. */
static void emit_statements(struct generator *generator, struct function *function, unsigned count)
{
    while (count > 0) {
        size_t before = generator->listing.count;
        emit_statement(generator, function);
        count -= generator->listing.count > before;
    }
}

static struct area emit_stack_area(struct generator *generator, bool is_main)
{
    /* Each callee has a rounded frame set aside; main takes what they cannot need. */
    int deepest = is_main ? STACK_BUDGET - (generator->calls ? MOST_CALLS * STACK_ROUNDING : 0)
                          : STACK_ROUNDING;
    int depth = STACK_AREA_SIZE;
    if (random_one_in(generator->random, 2))
        depth +=
            WORD * (int)random_below(generator->random, (deepest - STACK_AREA_SIZE) / WORD + 1);
    const struct bpf_form *store =
        bpf_form_named(DIALECT_EBPF, generator->has_base64 ? "stdw" : "stw", 0);
    for (int at = 0; at < STACK_AREA_SIZE; at += store->bits / 8)
        emit(generator, line_of_form(store, FRAME_POINTER, 0, (int16_t)(at - depth),
                                     (int64_t)edgy_value(generator->random)));
    return (struct area){FRAME_POINTER, -depth, STACK_AREA_SIZE};
}

static struct function emit_prologue(struct generator *generator, struct entry entry, bool is_main)
{
    struct function function = {.memory = entry.memory, .repeats = 1};
    if (generator->has_base64 && entry.memory.size > 0) {
        bool must_survive_calls =
            generator->calls && (is_main || random_one_in(generator->random, 2));
        function.memory.base =
            pick_register(generator, (must_survive_calls ? SAVED_REGISTERS : WRITABLE_REGISTERS) &
                                         ~entry.numbers);
        if (function.memory.base != entry.memory.base)
            emit_register(generator, "mov", function.memory.base, entry.memory.base);
    }
    unsigned spare = WRITABLE_REGISTERS & ~(entry.memory.size > 0 ? 1U << function.memory.base : 0);
    unsigned more_numbers = random_one_in(generator->random, 8) ? 6 : 2;
    /* A call's result needs a saved register to be folded into. */
    function.numbers = entry.numbers | 1U << pick_register(generator, spare & SAVED_REGISTERS);
    for (int wanted = 3 + (int)random_below(generator->random, is_main ? more_numbers : 1);
         __builtin_popcount(function.numbers) < wanted;)
        function.numbers |= 1U << pick_register(generator, spare & ~function.numbers);
    emit_numbers(generator, &function, function.numbers & ~entry.numbers);
    if (entry.memory.size == 0 || random_one_in(generator->random, 3))
        function.stack = emit_stack_area(generator, is_main);
    return function;
}

static void emit_epilogue(struct generator *generator, const struct function *function)
{
    static const char *const folds[][2] = {{"add32", "add"}, {"xor32", "xor"}, {"sub32", "sub"}};
    unsigned others = function->numbers & ~1U;
    unsigned scratch = __builtin_ctz(others);
    if (!(function->numbers & 1)) {
        emit_register(generator, generator->has_base64 ? "mov" : "mov32", 0, scratch);
        others &= others - 1;
    }
    for (; others; others &= others - 1)
        emit_register(generator, RANDOM_ITEM(generator->random, folds)[generator->has_base64], 0,
                      __builtin_ctz(others));
    const struct bpf_form *load =
        bpf_form_named(DIALECT_EBPF, generator->has_base64 ? "ldxdw" : "ldxw", 0);
    for (int at = 0; at < function->stack.size; at += load->bits / 8) {
        emit(generator,
             line_of_form(load, scratch, FRAME_POINTER, (int16_t)(function->stack.start + at), 0));
        emit_register(generator, RANDOM_ITEM(generator->random, folds)[generator->has_base64], 0,
                      scratch);
    }
    emit_immediate(generator, "exit", 0, 0);
}

static struct bytes generate_memory(struct generator *generator)
{
    size_t words = 3 + random_below(generator->random, 4);
    if (words * WORD > generator->allowed.memory || random_one_in(generator->random, 32))
        words = 0;
    uint64_t *memory = ARENA_NEW(generator->arena, uint64_t, words);
    for (size_t i = 0; i < words; i++)
        memory[i] = edgy_value(generator->random);
    return (struct bytes){(const uint8_t *)memory, words * WORD};
}

struct test_case ebpf_generate(struct arena *arena, struct random *random, struct features allowed)
{
    allowed.groups |= GROUP_BASE32;
    struct generator generator = {
        .arena = arena,
        .random = random,
        .allowed = allowed,
        .has_base64 = allowed.groups & GROUP_BASE64,
        .listing.dialect = DIALECT_EBPF,
        .entry_count = 1,
    };
    palette_fill(&generator.palette, DIALECT_EBPF, allowed);
    generator.may_offend_linux = random_one_in(random, 32);
    generator.calls = generator.has_base64 && allowed.groups & GROUP_ABI &&
                      is_allowed(&generator, "call local") && random_one_in(random, 3);
    struct bytes memory = generate_memory(&generator);
    generator.entries[0] = (struct entry){.numbers = 1U << 2, .memory = {1, 0, (int)memory.size}};
    /* The verifier's time grows with each instruction, and most bugs need only a few. */
    unsigned length = 2 + random_below(random, random_one_in(random, 32) ? 40 : 8);

    for (size_t i = 0; i < generator.entry_count; i++) {
        if (i > 0)
            land_here(&generator, generator.entries[i].call_line);
        struct function function = emit_prologue(&generator, generator.entries[i], i == 0);
        emit_statements(&generator, &function, 1 + (i == 0 ? length : 0) + random_below(random, 3));
        emit_epilogue(&generator, &function);
    }
    struct bpf_code code;
    listing_to_code(arena, &generator.listing, &code);
    struct test_case test = ebpf_case(arena, code, memory);
    if (generator.offends_linux)
        test.expected.can_refuse = "";
    return test;
}
