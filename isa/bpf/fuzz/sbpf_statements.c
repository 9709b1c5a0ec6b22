/* The Effects hold every register and every written word, so statements need no roles for their
 * registers and nothing is folded. A careful program keeps to its regions and to its functions. A
 * reckless one also goes to their edges and a little beyond. */
#include "isa/bpf/fuzz/sbpf_statements.h"

#include "isa/bpf/fuzz/palette.h"
#include "isa/bpf/fuzz/sbpf_listing.h"
#include "isa/bpf/sbpf_keys.h"
#include "isa/bpf/semantics.h"

enum {
    WORD = 8,
    MOST_FUNCTIONS = 3,
    MOST_NESTING = 2,
    MOST_ITERATIONS = 5,
    READABLE_RODATA = 2 * WORD,
    /* Accesses gather at the ends of an area, so that loads find what stores left. */
    BUSY_BYTES = 3 * WORD,
};

struct area {
    uint64_t address; /* from r10, if it is a frame */
    uint64_t size;
    bool is_frame;
    bool is_read_only;
};

struct call {
    size_t line;
    size_t function;
};

struct generator {
    struct arena *arena;
    struct random *random;
    const struct sbpf_input *input;
    uint64_t rodata_address;
    bool is_reckless;
    struct palette palette;
    struct bpf_listing listing;

    size_t function_count;
    size_t function; /* the one being written; it calls only later ones, unless it recurses */
    struct call *calls;
    size_t call_count;
    unsigned nesting;
    unsigned counters; /* a bit for the register of each open loop */
};

static unsigned below(struct generator *generator, size_t bound)
{
    return random_below(generator->random, bound);
}

static bool one_in(struct generator *generator, uint32_t chances)
{
    return random_one_in(generator->random, chances);
}

static bool dares(struct generator *generator, uint32_t chances)
{
    return generator->is_reckless && one_in(generator, chances);
}

static size_t emit(struct generator *generator, struct bpf_line line)
{
    ARENA_APPEND(generator->arena, generator->listing.lines, generator->listing.count, line);
    return generator->listing.count - 1;
}

static size_t emit_immediate(struct generator *generator, const char *mnemonic, unsigned dst,
                             int64_t imm)
{
    return emit(generator, line_with_immediate(generator->listing.dialect, mnemonic, dst, imm));
}

static void emit_constant(struct generator *generator, unsigned dst, uint64_t value)
{
    struct bpf_line lines[2];
    size_t count = sbpf_constant_lines(generator->listing.dialect, dst, value, lines);
    for (size_t i = 0; i < count; i++)
        emit(generator, lines[i]);
}

static unsigned pick_writable(struct generator *generator)
{
    return random_member(generator->random, WRITABLE_REGISTERS & ~generator->counters);
}

/* The form, with operands that the verifier takes. */
static struct bpf_line pick_operands(struct generator *generator, const struct bpf_form *form)
{
    unsigned dst = pick_writable(generator);
    unsigned src = below(generator, REGISTER_COUNT);
    int32_t imm = (int32_t)edgy_value(generator->random);
    if (bpf_form_shifts(form))
        imm &= form->bits - 1;
    return line_of_form(form, dst, src, 0, bpf_form_divides(form) && imm == 0 ? -1 : imm);
}

static void emit_arithmetic(struct generator *generator)
{
    const struct bpf_form *form = palette_pick(&generator->palette, generator->random, KIND_ALU);
    struct bpf_line line = pick_operands(generator, form);
    unsigned src = line.slots[0].src;
    bool can_set_src = line_has(&line, FIELD_SRC) && src != FRAME_POINTER;
    if (bpf_form_divides(form) && dares(generator, 4)) {
        emit_constant(generator, line.slots[0].dst, (uint64_t)1 << (form->bits - 1));
        if (can_set_src)
            emit_constant(generator, src, -(uint64_t)below(generator, 2));
        else if (line_has(&line, FIELD_IMM))
            line.slots[0].imm = -1;
    } else if (bpf_form_divides(form) && can_set_src && !(generator->counters & 1U << src)) {
        emit_constant(generator, src, edgy_value(generator->random));
    }
    emit(generator, line);
}

static struct area pick_any_area(struct generator *generator)
{
    const struct sbpf_input *input = generator->input;
    switch (below(generator, 8)) {
    case 0:
        return (struct area){generator->rodata_address, READABLE_RODATA, .is_read_only = true};
    case 1:
        return (struct area){SBPF_HEAP_ADDRESS, .size = input->heap_size};
    case 2:
        /* Some are gaps, and the last lie beyond the stack. */
        if (generator->is_reckless)
            return (struct area){SBPF_STACK_ADDRESS +
                                     (below(generator, 3) * SBPF_MAX_FRAMES + below(generator, 5)) *
                                         (uint64_t)SBPF_FRAME_SIZE -
                                     2 * (uint64_t)SBPF_FRAME_SIZE,
                                 .size = SBPF_FRAME_SIZE};
        return (struct area){SBPF_STACK_ADDRESS, .size = SBPF_FRAME_SIZE};
    case 3:
    case 4:
        return (struct area){-SBPF_FRAME_SIZE, SBPF_FRAME_SIZE, .is_frame = true};
    default:
        if (input->region_count == 0)
            return (struct area){SBPF_INPUT_ADDRESS, .size = input->memory.size};
        struct sbpf_region region = input->regions[below(generator, input->region_count)];
        return (struct area){SBPF_INPUT_ADDRESS + region.offset, region.size,
                             .is_read_only = region.is_read_only};
    }
}

/* Makes `base` point near `size` bytes of some area, and returns the offset that leads to them. */
static int16_t emit_address(struct generator *generator, size_t size, bool stores, unsigned *base)
{
    struct area area;
    bool strays = dares(generator, 3);
    do
        area = pick_any_area(generator);
    while (!strays && (area.size < size || (stores && area.is_read_only)));
    uint64_t depth = strays ? (uint64_t)below(generator, size + 3) - size - 1
                            : below(generator, smaller_of(area.size - size, BUSY_BYTES) + 1);
    uint64_t address = area.address + (one_in(generator, 2) ? depth : area.size - size - depth);
    if (strays && one_in(generator, 8))
        address += below(generator, 8) * SBPF_AREA_SIZE - 4 * SBPF_AREA_SIZE;
    if (area.is_frame && one_in(generator, 2)) {
        *base = FRAME_POINTER;
        return (int16_t)address;
    }
    int16_t offset = edgy_offset(generator->random);
    if (area.is_frame) {
        emit(generator,
             line_with_register(generator->listing.dialect, "mov", *base, FRAME_POINTER));
        emit_immediate(generator, "add", *base, (int32_t)(address - offset));
    } else {
        emit_constant(generator, *base, address - offset);
    }
    return offset;
}

static void emit_access(struct generator *generator, enum bpf_kind kind)
{
    const struct bpf_form *form = palette_pick(&generator->palette, generator->random, kind);
    struct bpf_line line = pick_operands(generator, form);
    unsigned base = pick_writable(generator);
    line.slots[0].offset = emit_address(generator, form->bits / 8, kind == KIND_STORE, &base);
    if (kind == KIND_LOAD)
        line.slots[0].src = base;
    else
        line.slots[0].dst = base;
    emit(generator, line);
}

static void emit_load(struct generator *generator)
{
    emit_access(generator, KIND_LOAD);
}

static void emit_store(struct generator *generator)
{
    emit_access(generator, KIND_STORE);
}

static void emit_number(struct generator *generator)
{
    unsigned dst = pick_writable(generator);
    emit_constant(generator, dst, edgy_value(generator->random));
}

static void emit_statements(struct generator *generator, unsigned count);

static void emit_block(struct generator *generator)
{
    generator->nesting++;
    emit_statements(generator, generator->nesting > MOST_NESTING ? 0 : below(generator, 4));
    generator->nesting--;
}

static void land_here(struct generator *generator, size_t jump)
{
    generator->listing.lines[jump].target = generator->listing.count;
}

static void emit_conditional(struct generator *generator)
{
    const struct bpf_form *form = palette_pick(&generator->palette, generator->random, KIND_BRANCH);
    struct bpf_line branch = pick_operands(generator, form);
    struct bpf_instruction slot = branch.slots[0];
    /* Left to chance, the operands would hardly ever be equal or next to each other. */
    if (one_in(generator, 2)) {
        if (line_has(&branch, FIELD_SRC))
            emit(generator,
                 line_with_register(generator->listing.dialect, "mov", slot.dst, slot.src));
        else
            emit_immediate(generator, one_in(generator, 2) ? "mov" : "mov32", slot.dst, slot.imm);
        emit_immediate(generator, "add", slot.dst, (int)below(generator, 3) - 1);
    }
    size_t jump = emit(generator, branch);
    if (dares(generator, 16)) {
        generator->listing.lines[jump].target = below(generator, jump + 1);
        return;
    }
    emit_block(generator);
    if (one_in(generator, 3)) {
        size_t over_else = emit_immediate(generator, one_in(generator, 8) ? "exit" : "ja", 0, 0);
        land_here(generator, jump);
        emit_block(generator);
        jump = over_else;
    }
    if (line_has(&generator->listing.lines[jump], FIELD_IS_TARGET))
        land_here(generator, jump);
}

/* The counter is a register that calls preserve. */
static void emit_loop(struct generator *generator)
{
    unsigned counter = random_member(generator->random, SAVED_REGISTERS & ~generator->counters);
    emit_immediate(generator, "mov", counter, 1 + below(generator, MOST_ITERATIONS));
    size_t start = generator->listing.count;
    generator->counters |= 1U << counter;
    emit_block(generator);
    generator->counters &= ~(1U << counter);
    emit_immediate(generator, "add", counter, -1);
    size_t back = emit_immediate(generator, "jsgt", counter, 0);
    generator->listing.lines[back].target = start;
}

static void emit_call_to(struct generator *generator, size_t function)
{
    const struct bpf_form *form;
    do
        form = palette_pick(&generator->palette, generator->random, KIND_CALL);
    while (form->operation == OP_CALL_HELPER);
    ARENA_APPEND(generator->arena, generator->calls, generator->call_count,
                 (struct call){generator->listing.count, function});
    unsigned pointer = random_member(generator->random, WRITABLE_REGISTERS & ~SAVED_REGISTERS);
    if (form->operation == OP_CALL_REGISTER) {
        if (one_in(generator, 2))
            pointer = pick_writable(generator);
        emit(generator, sbpf_address_line(pointer, NO_LINE));
        if (dares(generator, 2))
            emit_immediate(generator, "add", pointer,
                           one_in(generator, 4) ? (int64_t)edgy_value(generator->random)
                                                : (int)below(generator, 256) - 128);
    }
    emit(generator, line_of_form(form, pointer, pointer, 0, pointer));
}

static void emit_call(struct generator *generator)
{
    size_t later = generator->function_count - generator->function - 1;
    if (later > 0)
        emit_call_to(generator, generator->function + 1 + below(generator, later));
    else if (dares(generator, 8))
        emit_call_to(generator, below(generator, generator->function_count));
}

static void emit_syscall(struct generator *generator)
{
    enum sbpf_syscall syscall = below(generator, SYSCALL_ABORT + dares(generator, 2));
    if (syscall == SYSCALL_CONSUME)
        emit_constant(generator, 1,
                      dares(generator, 4) ? edgy_value(generator->random) : below(generator, 16));
    if (syscall == SYSCALL_MEMFROB) {
        unsigned base = 1;
        size_t size = below(generator, BUSY_BYTES);
        int16_t offset = emit_address(generator, size, true, &base);
        emit(generator, line_with_register(generator->listing.dialect, "mov", 1, base));
        emit_immediate(generator, "add", 1, offset);
        emit_constant(generator, 2, size);
    }
    uint32_t key = sbpf_syscall_key(syscall);
    if (dares(generator, 8))
        key = one_in(generator, 2) ? SBPF_ENTRYPOINT_KEY : (uint32_t)edgy_value(generator->random);
    emit_immediate(generator, "call", 0, key);
}

static void emit_frame_move(struct generator *generator)
{
    if (!sbpf_has_dynamic_frames(generator->input->version))
        return;
    int64_t size = dares(generator, 4) ? (int64_t)edgy_value(generator->random)
                                       : -(int64_t)below(generator, SBPF_FRAME_SIZE);
    emit_immediate(generator, "add", FRAME_POINTER, size & -SBPF_FRAME_ALIGNMENT);
}

static void emit_statements(struct generator *generator, unsigned count)
{
    static void (*const mix[])(struct generator * generator) = {
        emit_arithmetic, emit_arithmetic,  emit_arithmetic,  emit_arithmetic,  emit_arithmetic,
        emit_arithmetic, emit_arithmetic,  emit_arithmetic,  emit_number,      emit_load,
        emit_load,       emit_store,       emit_store,       emit_store,       emit_loop,
        emit_call,       emit_conditional, emit_conditional, emit_conditional, emit_syscall,
        emit_frame_move,
    };
    while (count-- > 0)
        RANDOM_ITEM(generator->random, mix)(generator);
}

/* Calls itself until r5, which it counts down, is 0. */
static void emit_recursion(struct generator *generator)
{
    size_t done = emit_immediate(generator, "jeq", 5, 0);
    emit_immediate(generator, "add", 5, -1);
    generator->counters |= 1U << 5;
    emit_store(generator);
    generator->counters &= ~(1U << 5);
    emit_call_to(generator, generator->function);
    land_here(generator, done);
}

static void emit_function(struct generator *generator, bool recurses)
{
    bool is_first = generator->function == 0;
    bool is_last = generator->function + 1 == generator->function_count;
    if (!is_first)
        emit_frame_move(generator);
    if (recurses && is_last)
        emit_recursion(generator);
    emit_statements(generator, is_first ? 1 + below(generator, one_in(generator, 32) ? 60 : 10)
                                        : below(generator, 4));
    if (recurses && is_first)
        emit_immediate(generator, "mov", 5, SBPF_MAX_FRAMES - below(generator, 6));
    if (!is_last)
        emit_call_to(generator, recurses ? generator->function_count - 1 : generator->function + 1);
    if (dares(generator, 16))
        emit_number(generator);
    else
        emit_immediate(generator, "exit", 0, 0);
}

struct bpf_listing sbpf_generate_listing(struct arena *arena, struct random *random,
                                         const struct sbpf_input *input, uint64_t rodata_address,
                                         size_t *entry)
{
    struct generator generator = {
        .arena = arena,
        .random = random,
        .input = input,
        .rodata_address = rodata_address,
        .is_reckless = random_one_in(random, 3),
        .listing.dialect = sbpf_dialect(input->version),
    };
    palette_fill(&generator.palette, generator.listing.dialect, ALL_FEATURES);
    generator.function_count = 1 + (one_in(&generator, 3) ? below(&generator, MOST_FUNCTIONS) : 0);
    bool recurses = generator.function_count > 1 && one_in(&generator, 16);
    size_t first = one_in(&generator, 4) ? below(&generator, generator.function_count) : 0;
    size_t starts[MOST_FUNCTIONS] = {0};
    for (size_t i = 0; i < generator.function_count; i++) {
        generator.function = (first + i) % generator.function_count;
        starts[generator.function] = generator.listing.count;
        emit_function(&generator, recurses);
    }
    for (size_t i = 0; i < generator.call_count; i++)
        generator.listing.lines[generator.calls[i].line].target =
            starts[generator.calls[i].function];
    *entry = starts[0];
    return generator.listing;
}
