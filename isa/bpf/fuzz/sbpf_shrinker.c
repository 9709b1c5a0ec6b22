/* The shrinker that all dialects share edits the code and the memory. Before and after it, all else
 * in the Context goes back to its default where the divergence allows. An ELF file is first tried
 * as bare code; if only the file diverges, its bytes are cleared instead. */
#include "isa/bpf/fuzz/sbpf_shrinker.h"

#include "isa/bpf/fuzz/sbpf_listing.h"
#include "isa/bpf/fuzz/shrinker.h"
#include "isa/bpf/sbpf/model.h"
#include "isa/bpf/sbpf/program.h"
#include "isa/bpf/sbpf/sbpf.h"

enum {
    SPARE_UNITS = 1000,
    MOST_FAULTS_REMOVED = 4,
    MOST_RUNS_OF_BYTES = 4000,
};

/* Beside those of bpf_find_suspect(). */
#define SUSPECT_ELF_FILE UINT64_MAX
#define SUSPECT_ENTRY (UINT64_MAX - 1)

struct shrinking {
    struct arena *arena;
    struct arena scratch; /* for one try */
    const struct oracle *oracle;
    struct sbpf_scratch *pages;
    struct sbpf_input best;

    /* What an edited program is held to. It may also simply exit. */
    Sbpf__Error error;
    bool needs_entry; /* other than slot 0 */
    uint64_t unit_limit;
    /* The budget matters, and so keeps its distance from the units that the program needs. */
    bool budget_follows;
    int64_t spare_units;
};

/* Makes the input the best if it diverges. */
static bool adopt(struct shrinking *shrinking, struct sbpf_input input)
{
    struct arena *scratch = &shrinking->scratch;
    const struct oracle *oracle = shrinking->oracle;
    struct error error;
    arena_reset(scratch);
    if (oracle->is_spent(oracle) || !sbpf_check_input(&input, &error))
        return false;
    struct test_case test = sbpf_case(scratch, &input);
    if (bytes_equal(test.context, sbpf_encode_input(scratch, &shrinking->best)))
        return true;
    return oracle->diverges(oracle, &test) &&
           sbpf_decode_input(shrinking->arena, test.context, &shrinking->best, &error);
}

#define TRY_WITH(shrinking, field, value)                                                          \
    do {                                                                                           \
        struct sbpf_input changed = (shrinking)->best;                                             \
        changed.field = (value);                                                                   \
        adopt(shrinking, changed);                                                                 \
    } while (0)

static void simplify_registers(struct shrinking *shrinking)
{
    TRY_WITH(shrinking, registers.given, 0);
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        uint64_t value = shrinking->best.registers.values[number];
        const uint64_t simpler[] = {1, -1, (int8_t)value, (int32_t)value, (uint32_t)value};
        TRY_WITH(shrinking, registers.given, changed.registers.given & ~(1U << number));
        for (size_t i = 0; i < COUNT_OF(simpler) && simpler[i] != value &&
                           shrinking->best.registers.values[number] == value;
             i++)
            TRY_WITH(shrinking, registers.values[number], simpler[i]);
    }
}

static void simplify_settings(struct shrinking *shrinking)
{
    struct sbpf_input usual = sbpf_default_input(0);
    TRY_WITH(shrinking, region_count, usual.region_count);
    TRY_WITH(shrinking, heap_size, usual.heap_size);
    TRY_WITH(shrinking, compute_budget, usual.compute_budget);
    TRY_WITH(shrinking, no_frame_gaps, usual.no_frame_gaps);
    TRY_WITH(shrinking, deploy_checks, usual.deploy_checks);
    TRY_WITH(shrinking, last_stage, usual.last_stage);
    TRY_WITH(shrinking, memory.size, usual.memory.size);
}

static bool calls_register(const struct bpf_form *form)
{
    return form && form->operation == OP_CALL_REGISTER;
}

/* How the model's run ended. */
struct ending {
    Sbpf__Error error;
    size_t pc;
    uint64_t units;
};

static bool is_fault(Sbpf__Error error)
{
    return error && sbpf_error_stage(error) == SBPF__STAGE__RUN;
}

/* `observations` has an entry for each slot, and may be NULL. That of a callx is the slot that it
 * called. */
static struct ending observe(const struct shrinking *shrinking, struct arena *arena,
                             struct sbpf_input input, struct bpf_observation *observations)
{
    struct sbpf_machine machine;
    struct error reason;
    input.memory = arena_copy_bytes(arena, input.memory);
    sbpf_complete_input(arena, &input);
    Sbpf__Error error = sbpf_model_load(arena, &machine, &input, shrinking->pages, &reason);
    while (!error && !machine.has_exited && input.last_stage == SBPF__STAGE__RUN) {
        size_t pc = machine.pc;
        error = sbpf_model_step(&machine);
        int written = error ? -1 : bpf_written_register(machine.forms[pc], machine.code.slots[pc]);
        if (observations && written >= 0)
            observations[pc] = (struct bpf_observation){
                true, calls_register(machine.forms[pc]) ? machine.pc : machine.registers[written]};
    }
    sbpf_clear_scratch(shrinking->pages);
    return (struct ending){error, machine.pc, input.compute_budget - machine.units_left};
}

static struct ending observe_best(struct shrinking *shrinking)
{
    return observe(shrinking, &shrinking->scratch, shrinking->best, NULL);
}

/* The memory has lost bytes from its end. */
static void trim_regions(struct arena *arena, struct sbpf_input *input)
{
    struct sbpf_region *regions =
        arena_copy(arena, input->regions, input->region_count * sizeof *regions);
    size_t count = 0;
    for (size_t left = input->memory.size; left > 0 && count < input->region_count; count++) {
        bool is_last = count + 1 == input->region_count;
        regions[count].size = is_last ? left : smaller_of(regions[count].size, left);
        left -= regions[count].size;
    }
    input->regions = regions;
    input->region_count = count;
}

/* The best input with this code. A listing starts at its first line, so an entry elsewhere is a
 * jump there. False if that jump is needed, and gone. */
static bool input_with_code(const struct shrinking *shrinking, struct arena *arena,
                            const struct bpf_listing *listing, struct bpf_code code,
                            struct sbpf_input *input)
{
    const struct bpf_line *first = &listing->lines[0];
    *input = shrinking->best;
    input->is_elf = false;
    input->entry_pc = 0;
    sbpf_link(arena, sbpf_place_code(arena, listing, code, SBPF_CODE_ADDRESS), input);
    if (!shrinking->needs_entry)
        return true;
    if (!line_is(first, KIND_JUMP) || first->target >= listing->count)
        return false;
    input->entry_pc = bpf_target(first->form, code.slots[0], 0);
    return true;
}

static bool make_case(const struct bpf_subject *subject, struct arena *arena,
                      const struct bpf_candidate *candidate, struct bpf_code code,
                      struct bpf_run *run, struct test_case *test)
{
    const struct shrinking *shrinking = subject->owner;
    struct sbpf_input input;
    if (!input_with_code(shrinking, arena, &candidate->listing, code, &input))
        return false;
    input.memory = candidate->memory;
    trim_regions(arena, &input);
    struct sbpf_input limited = input;
    limited.compute_budget = smaller_of(shrinking->unit_limit, run->step_limit);
    struct ending ending = observe(shrinking, arena, limited, run->observations);
    run->steps = ending.units;
    if (shrinking->budget_follows) {
        int64_t budget = (int64_t)ending.units + shrinking->spare_units;
        input.compute_budget = budget > 0 ? budget : 0;
    }
    *test = sbpf_case(arena, &input);
    return ending.error == SBPF_NO_ERROR || ending.error == shrinking->error;
}

static void set_standard(struct shrinking *shrinking)
{
    struct sbpf_input ample = shrinking->best;
    uint64_t budget = ample.compute_budget;
    ample.compute_budget = smaller_of(budget + SPARE_UNITS, SBPF_MAX_BUDGET);
    struct ending ending = observe(shrinking, &shrinking->scratch, ample, NULL);
    bool is_endless = ending.error == SBPF__ERROR__ExceededMaxInstructions;
    shrinking->error = ending.error;
    shrinking->unit_limit = is_endless ? SPARE_UNITS : 2 * ending.units + SPARE_UNITS;
    if (is_endless) {
        TRY_WITH(shrinking, compute_budget, smaller_of(budget, SPARE_UNITS));
    } else if (budget != SBPF_DEFAULT_BUDGET) {
        TRY_WITH(shrinking, compute_budget, ending.units - (budget < ending.units));
        shrinking->budget_follows = true;
        shrinking->spare_units = (int64_t)(shrinking->best.compute_budget - ending.units);
    }
}

/* NO_LINE if no line starts at that slot. */
static size_t line_of_slot(const struct bpf_listing *listing, size_t slot)
{
    size_t line = 0;
    size_t pc = 0;
    while (pc < slot && line < listing->count)
        pc += bpf_form_slots(listing->lines[line++].form);
    return pc == slot && line < listing->count ? line : NO_LINE;
}

/* Gives each callx that ran the address that it last called, as one that edits keep right. */
static struct bpf_listing with_addresses(struct shrinking *shrinking, struct bpf_listing listing,
                                         size_t slot_count)
{
    struct arena *scratch = &shrinking->scratch;
    struct bpf_observation *seen = ARENA_NEW(scratch, struct bpf_observation, slot_count);
    observe(shrinking, scratch, shrinking->best, seen);
    size_t most_lines = listing.count;
    FOR_EACH (line, listing.lines, listing.count)
        most_lines += calls_register(line->form);
    struct bpf_listing edited = {listing.dialect,
                                 ARENA_NEW(shrinking->arena, struct bpf_line, most_lines), 0};
    /* Until all lines have their places, a target is the slot that it had. */
    size_t *slot_of = ARENA_NEW(scratch, size_t, listing.count + 1);
    size_t *line_at = ARENA_NEW(scratch, size_t, slot_count);
    for (size_t i = 0; i < listing.count; i++)
        slot_of[i + 1] = slot_of[i] + bpf_form_slots(listing.lines[i].form);
    for (size_t pc = 0; pc < slot_count; pc++)
        line_at[pc] = NO_LINE;
    for (size_t i = 0; i < listing.count; i++)
        line_at[slot_of[i]] = i;
    for (size_t i = 0; i < listing.count; i++) {
        struct bpf_line line = listing.lines[i];
        struct bpf_observation called = seen[slot_of[i]];
        line_at[slot_of[i]] = edited.count;
        if (calls_register(line.form) && called.is_number && line_at[called.value] != NO_LINE)
            edited.lines[edited.count++] =
                sbpf_address_line(bpf_called_register(line.form, line.slots[0]), called.value);
        line.target = line.target == NO_LINE ? NO_LINE : slot_of[line.target];
        edited.lines[edited.count++] = line;
    }
    FOR_EACH (line, edited.lines, edited.count)
        line->target = line->target == NO_LINE ? NO_LINE : line_at[line->target];
    return edited;
}

static bool adopt_listing(struct shrinking *shrinking, const struct bpf_listing *listing)
{
    struct arena arena = {0};
    struct sbpf_input input;
    struct bpf_code code;
    bool is_adopted = listing_to_code(&arena, listing, &code) &&
                      input_with_code(shrinking, &arena, listing, code, &input) &&
                      adopt(shrinking, input);
    arena_free(&arena);
    return is_adopted;
}

/* The same program as bytecode that can be edited, if that diverges too. */
static bool make_editable(struct shrinking *shrinking, struct bpf_listing *listing)
{
    struct arena *arena = shrinking->arena;
    enum bpf_dialect dialect = sbpf_dialect(shrinking->best.version);
    struct sbpf_program program;
    struct error error;
    if (!sbpf_program_of_input(arena, &shrinking->best, &program, &error))
        return false;
    struct bpf_listing plain = listing_of_code(arena, dialect, program.code);
    struct bpf_line jump = line_with_immediate(dialect, "ja", 0, 0);
    jump.target = line_of_slot(&plain, program.entry_pc);
    if (jump.target == NO_LINE)
        return false;
    /* The jump waits at the end while lines are found by their slots. */
    plain = listing_splice(arena, &plain, plain.count, 0, &jump, 1);
    const struct bpf_listing choices[] = {with_addresses(shrinking, plain, program.code.count + 1),
                                          plain};
    bool has_entry = program.entry_pc > 0;
    for (size_t i = 0; i < COUNT_OF(choices) << has_entry; i++) {
        const struct bpf_listing *choice = &choices[i % COUNT_OF(choices)];
        *listing =
            listing_splice(arena, choice, 0, 0, &choice->lines[choice->count - 1], has_entry);
        listing->count--;
        shrinking->needs_entry = i >= COUNT_OF(choices);
        if (adopt_listing(shrinking, listing))
            return true;
    }
    return false;
}

/* A fault that merely follows the divergence would hide the registers, and take the blame. */
static void exit_before_fault(struct shrinking *shrinking, struct bpf_listing *listing)
{
    struct bpf_line exit = line_with_immediate(listing->dialect, "exit", 0, 0);
    for (size_t tries = 0; tries < MOST_FAULTS_REMOVED; tries++) {
        struct ending ending = observe_best(shrinking);
        if (!is_fault(ending.error))
            return;
        size_t at = smaller_of(line_of_slot(listing, ending.pc), listing->count);
        struct bpf_listing edited =
            listing_splice(shrinking->arena, listing, at, at < listing->count, &exit, 1);
        if (!adopt_listing(shrinking, &edited))
            return;
        *listing = edited;
    }
}

static void clean_line(struct bpf_line *line)
{
    struct bpf_line dirty = *line;
    struct bpf_instruction slot = line->slots[0];
    if (!line->form || line->form->operation == OP_CODE_ADDRESS)
        return;
    *line = line_of_form(line->form, slot.dst, slot.src, slot.offset, line_immediate(line));
    line->target = dirty.target;
}

/* Clears the unused fields of `count` lines, by halves where the divergence needs something in one,
 * and returns whether it does. */
static bool clean_lines(struct shrinking *shrinking, struct bpf_listing *listing, size_t first,
                        size_t count)
{
    struct arena arena = {0};
    struct bpf_line *lines = &listing->lines[first];
    const struct bpf_line *dirty = arena_copy(&arena, lines, count * sizeof *lines);
    bool has_changed = false;
    for (size_t i = 0; i < count; i++) {
        clean_line(&lines[i]);
        has_changed |=
            memcmp(lines[i].slots, dirty[i].slots, bpf_form_slots(lines[i].form) * SLOT_SIZE) != 0;
    }
    bool needs_dirt = has_changed && !adopt_listing(shrinking, listing);
    if (needs_dirt)
        memcpy(lines, dirty, count * sizeof *lines);
    arena_free(&arena);
    if (!needs_dirt || count == 1 || shrinking->oracle->is_spent(shrinking->oracle))
        return needs_dirt;
    needs_dirt = clean_lines(shrinking, listing, first, count / 2);
    return clean_lines(shrinking, listing, first + count / 2, count - count / 2) || needs_dirt;
}

/* The version stays, so that the case stays within what the runtimes have. */
static void clear_file(struct shrinking *shrinking)
{
    size_t size = shrinking->best.program.size;
    uint8_t *bytes = arena_copy(shrinking->arena, shrinking->best.program.data, size);
    for (size_t run = size / 2; run > 0 && size / run <= MOST_RUNS_OF_BYTES; run /= 4) {
        for (size_t at = 0; at < size; at += run) {
            struct sbpf_input input = shrinking->best;
            uint32_t version = input.version;
            memcpy(bytes, input.program.data, size);
            memset(bytes + at, 0, smaller_of(run, size - at));
            input.program.data = bytes;
            sbpf_elf_version(input.program, &version, &(struct error){0});
            if (version == input.version)
                adopt(shrinking, input);
        }
    }
}

static struct reduction shrink_code(struct shrinking *shrinking, struct features allowed,
                                    struct bpf_listing listing)
{
    struct arena *arena = shrinking->arena;
    bool needs_dirt = clean_lines(shrinking, &listing, 0, listing.count);
    exit_before_fault(shrinking, &listing);
    set_standard(shrinking);
    struct reduction reduction =
        bpf_shrink(arena, &(struct bpf_subject){allowed, make_case, shrinking},
                   (struct bpf_candidate){listing, shrinking->best.memory}, shrinking->oracle);
    if (!reduction.test.harness)
        return reduction;
    sbpf_decode_input(arena, reduction.test.context, &shrinking->best, &(struct error){0});
    simplify_settings(shrinking);
    Sbpf__Error error = observe_best(shrinking).error;
    const char **cause = &reduction.test.cause;
    if (is_fault(error))
        *cause = arena_printf(arena, "the fault %s", sbpf_error_name(error));
    else if (error)
        *cause = arena_printf(arena, "the verifier's %s", sbpf_error_name(error));
    else if (needs_dirt)
        *cause = arena_printf(arena, "%s with something in an unused field", *cause);
    return reduction;
}

static struct reduction shrink_file(struct shrinking *shrinking)
{
    TRY_WITH(shrinking, last_stage, SBPF__STAGE__LOAD);
    clear_file(shrinking);
    const struct sbpf_input *best = &shrinking->best;
    const char *cause = arena_printf(shrinking->arena, "%s a %s ELF file",
                                     best->last_stage == SBPF__STAGE__LOAD ? "loading" : "running",
                                     sbpf_is_static(best->version) ? "strict" : "lenient");
    return (struct reduction){.test.cause = cause, .suspect = SUSPECT_ELF_FILE};
}

static struct reduction shrink(struct shrinking *shrinking, struct features allowed)
{
    struct reduction reduction = {0};
    struct bpf_listing listing;
    simplify_settings(shrinking);
    if (make_editable(shrinking, &listing))
        reduction = shrink_code(shrinking, allowed, listing);
    else if (shrinking->best.is_elf)
        reduction = shrink_file(shrinking);
    simplify_registers(shrinking);
    const char *cause = reduction.test.cause;
    if (shrinking->best.entry_pc > 0) {
        cause = "an entry past the first slot";
        reduction.suspect = SUSPECT_ENTRY;
    }
    reduction.test = sbpf_case(shrinking->arena, &shrinking->best);
    reduction.test.cause = cause ? cause : "a program that cannot be edited";
    return reduction;
}

struct reduction sbpf_shrink(struct arena *arena, const struct test_case *test,
                             struct features allowed, const struct oracle *oracle)
{
    struct shrinking shrinking = {.arena = arena, .oracle = oracle};
    struct error error;
    if (!sbpf_decode_input(arena, test->context, &shrinking.best, &error))
        return (struct reduction){0};
    struct test_case original = sbpf_case(arena, &shrinking.best);
    if (!oracle->diverges(oracle, &original))
        return (struct reduction){0};
    shrinking.pages = ARENA_NEW(arena, struct sbpf_scratch, 1);
    struct reduction reduction = shrink(&shrinking, allowed);
    arena_free(&shrinking.scratch);
    return reduction;
}

size_t sbpf_find_suspect(struct arena *arena, const struct test_case *test,
                         const uint64_t *suspects, size_t count)
{
    struct sbpf_input input = {0};
    struct bpf_code code = {0};
    struct error error;
    sbpf_open_case(arena, test, &input, &code, &error);
    for (size_t i = 0; i < count; i++)
        if ((suspects[i] == SUSPECT_ELF_FILE && input.is_elf) ||
            (suspects[i] == SUSPECT_ENTRY && input.entry_pc > 0))
            return i;
    return bpf_find_suspect(sbpf_dialect(input.version), code, suspects, count);
}
