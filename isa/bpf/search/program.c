#include "isa/bpf/search/program.h"

#include "isa/bpf/ebpf.h"
#include "isa/bpf/sbpf/sbpf.h"

enum {
    USUAL_MEMORY = 256,
    SIZE_REGISTER = 2,
};

struct surveyor {
    struct arena *arena;
    struct program_subject *subject;
    struct bpf_code code;
    uint32_t *function_of; /* by slot: where the nearest function before it starts */
    uint32_t *first_exit;  /* by function, plus one: its other exits lead there, and it returns */
};

static bool calls_locally(const struct surveyor *surveyor, size_t pc, size_t *target)
{
    const struct bpf_form *form =
        bpf_form_of(surveyor->subject->program->dialect, surveyor->code.slots[pc]);
    if (!form || form->operation != OP_CALL_LOCAL || !surveyor->subject->forms[pc])
        return false;
    *target = bpf_target(form, surveyor->code.slots[pc], pc);
    return *target < surveyor->code.count;
}

/* Node 0 leads to the entry, and node N + 1 is slot N. */
static void add_edge(const struct surveyor *surveyor, size_t from, size_t to, uint32_t goal)
{
    struct flow_graph *graph = &surveyor->subject->subject.graph;
    if (to < surveyor->code.count)
        ARENA_APPEND(surveyor->arena, graph->edges, graph->edge_count,
                     (struct flow_edge){from + 1, to + 1, goal});
}

static void add_exit(const struct surveyor *surveyor, size_t pc)
{
    uint32_t *first = &surveyor->first_exit[surveyor->function_of[pc]];
    if (*first)
        add_edge(surveyor, pc, *first - 1, NO_GOAL);
    else
        *first = pc + 1;
}

static void add_returns(const struct surveyor *surveyor)
{
    size_t target;
    for (size_t pc = 0; pc < surveyor->code.count; pc++)
        if (surveyor->subject->is_reachable[pc] && calls_locally(surveyor, pc, &target) &&
            surveyor->first_exit[target])
            add_edge(surveyor, surveyor->first_exit[target] - 1, pc + 1, NO_GOAL);
}

/* Where a run may go from `pc` within its function, and into a callee. */
static size_t successors_of(const struct surveyor *surveyor, size_t pc, size_t successors[2])
{
    const struct bpf_form *form = surveyor->subject->forms[pc];
    size_t count = 0;
    if (!form || form->kind == KIND_EXIT)
        return 0;
    if (form->kind != KIND_JUMP)
        successors[count++] = pc + bpf_form_slots(form);
    if (form->kind == KIND_JUMP || form->kind == KIND_BRANCH)
        successors[count++] = bpf_target(form, surveyor->code.slots[pc], pc);
    else if (form->kind == KIND_CALL)
        count += calls_locally(surveyor, pc, &successors[count]);
    return count;
}

/* Marks the slots that can be reached from `entry`, going on only where `passes` allows. */
static bool *reach(const struct surveyor *surveyor, size_t entry,
                   bool (*passes)(const struct surveyor *surveyor, size_t pc))
{
    size_t count = surveyor->code.count;
    bool *is_reached = ARENA_NEW(surveyor->arena, bool, count);
    size_t *stack = ARENA_NEW(surveyor->arena, size_t, count);
    size_t depth = 0;
    is_reached[stack[depth++] = entry] = true;
    while (depth > 0) {
        size_t pc = stack[--depth];
        size_t next[2];
        for (size_t i = !passes || passes(surveyor, pc) ? successors_of(surveyor, pc, next) : 0;
             i-- > 0;)
            if (next[i] < count && !is_reached[next[i]])
                is_reached[stack[depth++] = next[i]] = true;
    }
    return is_reached;
}

static bool keeps_size(const struct surveyor *surveyor, size_t pc)
{
    const struct bpf_form *form = surveyor->subject->forms[pc];
    return form && bpf_written_register(form, surveyor->code.slots[pc]) != SIZE_REGISTER;
}

/* A program that never looks at r2 takes its memory's size for granted. */
static bool reads_size(const struct surveyor *surveyor, size_t entry)
{
    const bool *has_size = reach(surveyor, entry, keeps_size);
    for (size_t pc = 0; pc < surveyor->code.count; pc++) {
        const struct bpf_form *form = surveyor->subject->forms[pc];
        struct bpf_instruction instruction = surveyor->code.slots[pc];
        if (!has_size[pc] || !form)
            continue;
        bool reads_dst =
            form->kind == KIND_BRANCH || (form->kind == KIND_ALU && form->operation != OP_MOV);
        if ((bpf_form_has(form, FIELD_SRC) && instruction.src == SIZE_REGISTER) ||
            (reads_dst && instruction.dst == SIZE_REGISTER))
            return true;
    }
    return false;
}

static void add_edges_from(const struct surveyor *surveyor, size_t pc)
{
    const struct bpf_form *form = surveyor->subject->forms[pc];
    size_t next[2];
    size_t count = successors_of(surveyor, pc, next);
    if (form->kind == KIND_EXIT) {
        add_exit(surveyor, pc);
    } else if (form->kind != KIND_BRANCH) {
        add_edge(surveyor, pc, next[count - 1], NO_GOAL);
    } else {
        add_edge(surveyor, pc, next[0], GOALS_A_SLOT * pc + GOAL_FALL_THROUGH);
        add_edge(surveyor, pc, next[1], GOALS_A_SLOT * pc + GOAL_JUMP);
    }
}

/* Returns how far into the memory a load or store may reach by its offset alone. */
static size_t gather_constants(const struct surveyor *surveyor, size_t pc)
{
    struct program_subject *subject = surveyor->subject;
    const struct bpf_form *form = subject->forms[pc];
    const struct bpf_instruction *slot = &surveyor->code.slots[pc];
    if (form->kind == KIND_WIDE_LOAD ||
        (form->kind == KIND_BRANCH && bpf_form_has(form, FIELD_IMM)))
        ARENA_APPEND(surveyor->arena, subject->constants, subject->constant_count,
                     form->kind == KIND_BRANCH ? (uint64_t)(int64_t)slot->imm
                                               : bpf_wide_immediate(slot));
    int32_t offset = form->kind == KIND_PACKET_LOAD ? slot->imm : slot->offset;
    bool accesses = form->kind >= KIND_LOAD && form->kind <= KIND_PACKET_LOAD;
    return accesses && offset > 0 && offset <= INT16_MAX ? offset + sizeof(uint64_t) : 0;
}

static void survey(struct arena *arena, struct program_subject *subject, size_t entry)
{
    const struct searched_program *program = subject->program;
    size_t count = program->code.count;
    struct surveyor surveyor = {arena, subject, program->code, ARENA_NEW(arena, uint32_t, count),
                                ARENA_NEW(arena, uint32_t, count)};
    subject->is_reachable = reach(&surveyor, entry, NULL);
    size_t target;
    for (size_t pc = 0; pc < count; pc++)
        if (calls_locally(&surveyor, pc, &target))
            surveyor.function_of[target] = target;
    surveyor.function_of[entry] = entry;
    subject->subject.graph.node_count = count + 1;
    add_edge(&surveyor, SIZE_MAX, entry, NO_GOAL);
    size_t needed = USUAL_MEMORY;
    for (size_t pc = 0; pc < count; pc++) {
        if (pc > 0 && surveyor.function_of[pc] == 0)
            surveyor.function_of[pc] = surveyor.function_of[pc - 1];
        if (subject->is_reachable[pc] && subject->forms[pc]) {
            add_edges_from(&surveyor, pc);
            needed = larger_of(needed, gather_constants(&surveyor, pc));
        }
    }
    add_returns(&surveyor);
    bool has_regions = program->sbpf_input.region_count > 0;
    bool varies = !has_regions && reads_size(&surveyor, entry);
    size_t example = program->example.size;
    size_t usual = varies || example == 0 ? larger_of(needed, example) : example;
    subject->largest_memory = program->largest_memory ? program->largest_memory : usual;
    subject->largest_memory = has_regions ? example : subject->largest_memory;
    subject->smallest_memory = varies ? 0 : subject->largest_memory;
}

static bool load(struct arena *arena, struct program_subject *subject, size_t *entry,
                 struct error *error)
{
    const struct searched_program *program = subject->program;
    if (program->dialect == DIALECT_EBPF) {
        subject->loaded_ebpf = ARENA_NEW(arena, struct ebpf_machine, 1);
        bool is_loaded =
            ebpf_model_load(arena, subject->loaded_ebpf, program->code, (struct bytes){0}, error);
        subject->forms = subject->loaded_ebpf->forms;
        return is_loaded;
    }
    struct sbpf_input input = program->sbpf_input;
    input.last_stage = SBPF__STAGE__RUN;
    sbpf_complete_input(arena, &input);
    subject->loaded_sbpf = ARENA_NEW(arena, struct sbpf_machine, 1);
    subject->sbpf_scratch = ARENA_NEW(arena, struct sbpf_scratch, 1);
    Sbpf__Error kind =
        sbpf_model_load(arena, subject->loaded_sbpf, &input, subject->sbpf_scratch, error);
    subject->forms = subject->loaded_sbpf->forms;
    *entry = subject->loaded_sbpf->pc;
    if (kind)
        return FAIL_AT(error, "%s: ", sbpf_error_name(kind));
    return *entry < program->code.count || FAIL(error, "its entry lies outside the code");
}

struct program_subject *program_subject_new(struct arena *arena,
                                            const struct searched_program *program,
                                            struct error *error)
{
    struct program_subject *subject = ARENA_NEW(arena, struct program_subject, 1);
    subject->program = program;
    subject->subject = (struct subject){.goal_count = GOALS_A_SLOT * program->code.count,
                                        .fewest_steps = 1,
                                        .most_steps = 1,
                                        .draw = memory_draw,
                                        .vary = memory_vary,
                                        .run = program_run,
                                        .solve = memory_solve,
                                        .simplify = memory_simplify};
    size_t entry = 0;
    if (!load(arena, subject, &entry, error)) {
        error_prepend(error, "the program is rejected: ");
        return NULL;
    }
    survey(arena, subject, entry);
    return subject;
}

void program_subject_free(struct program_subject *subject)
{
    arena_free(&subject->scratch);
}

struct test_case program_case(struct arena *arena, struct program_subject *subject,
                              struct bytes memory)
{
    if (subject->loaded_sbpf) {
        struct sbpf_input input = subject->program->sbpf_input;
        input.last_stage = SBPF__STAGE__RUN;
        input.memory = memory;
        struct test_case test = sbpf_case(arena, &input);
        test.expected.has_effects = true;
        test.expected.effects = sbpf_model_effects(arena, input, subject->sbpf_scratch);
        return test;
    }
    struct test_case test = ebpf_case(arena, subject->program->code, memory);
    if (subject->ending == ENDING_FAULT) {
        test.expected.error = ERROR_ANY;
        return test;
    }
    /* A classic plugin cannot report the memory, so it is expected only where it matters. */
    bool has_written = !bytes_equal(memory, subject->memory_after);
    test.expected.has_effects = true;
    test.expected.effects =
        ebpf_encode_effects(arena, &subject->r0, has_written ? &subject->memory_after : NULL);
    return test;
}
