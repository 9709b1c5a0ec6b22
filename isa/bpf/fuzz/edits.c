/* The edits that make a program smaller. Cutting it short drops what follows the fault, and
 * constants from the model's run drop what leads up to it. */
#include "isa/bpf/fuzz/palette.h"
#include "isa/bpf/fuzz/search.h"

enum {
    /* Beyond this, edits of single lines wait until removal has made the program smaller. */
    MOST_LINES_FOR_DETAIL = 2000,
    MOST_RUNS_HOLLOWED = 64,
};

static struct bpf_line line_at(const struct search *search, size_t at)
{
    return search->best.listing.lines[at];
}

static bool replace(struct search *search, size_t at, struct bpf_line line)
{
    return search_improve(search, search_splice(search, at, 1, &line, 1));
}

static bool is_spent(const struct search *search)
{
    return search->oracle->is_spent(search->oracle);
}

/* A large program whose jumps lead all over it has no run that can go whole. */
static void hollow_runs(struct search *search)
{
    const struct bpf_listing *best = &search->best.listing;
    for (size_t size = best->count / 2;
         best->count > MOST_LINES_FOR_DETAIL && best->count / size <= MOST_RUNS_HOLLOWED;
         size = smaller_of(size, best->count) / 2) {
        for (size_t end = best->count; end > 0 && !is_spent(search);
             end = smaller_of(end - smaller_of(size, end), best->count)) {
            struct bpf_candidate candidate = search_splice(search, 0, 0, NULL, 0);
            size_t count = smaller_of(size, end);
            listing_hollow(&search->scratch, &candidate.listing, end - count, count);
            search_improve(search, candidate);
        }
    }
}

static void remove_runs(struct search *search)
{
    size_t count = search->best.listing.count;
    for (size_t size = count / 2; size > 0; size = size > 4 ? size / 2 : size - 1) {
        if (search->best.listing.count / size > MOST_LINES_FOR_DETAIL)
            return;
        /* From the back, so that a value's last use goes before the line that makes it. */
        for (size_t end = search->best.listing.count; end >= size && !is_spent(search);
             end = smaller_of(end, search->best.listing.count)) {
            bool is_removed =
                search_improve(search, search_splice(search, end - size, size, NULL, 0));
            end -= is_removed || size > 4 ? size : 1;
        }
    }
}

static struct bpf_line constant(const struct search *search, unsigned dst, uint64_t value)
{
    enum bpf_dialect dialect = search->best.listing.dialect;
    const struct bpf_form *form =
        bpf_form_named(dialect, (int64_t)value == (int32_t)value ? "mov" : "lddw", FIELD_IMM);
    if (!form_is_allowed(form, dialect, search->subject->allowed))
        form = bpf_form_named(dialect, "mov32", FIELD_IMM);
    return line_of_form(form, dst, 0, 0, (int64_t)value);
}

static void return_after(struct search *search, size_t at)
{
    struct bpf_line line = line_at(search, at);
    struct bpf_line exit = line_with_immediate(search->best.listing.dialect, "exit", 0, 0);
    int written = line.form ? bpf_written_register(line.form, line.slots[0]) : -1;
    if (written == 0 &&
        search_improve(search, search_splice(search, at, 1, (struct bpf_line[]){line, exit}, 2)))
        return;
    if (written > 0 &&
        search_improve(
            search,
            search_splice(search, at, 1,
                          (struct bpf_line[]){line, search_move(search, 0, written), exit}, 3)))
        return;
    if (!line_is(&line, KIND_ALU))
        search_improve(search,
                       search_splice(search, at, 1,
                                     (struct bpf_line[]){line, constant(search, 0, 0), exit}, 3));
}

static void make_constant(struct search *search, size_t at)
{
    struct bpf_line line = line_at(search, at);
    struct bpf_observation seen = search->observations[at];
    int written = line.form ? bpf_written_register(line.form, line.slots[0]) : -1;
    if (written >= 0 &&
        !replace(search, at, constant(search, written, seen.is_number ? seen.value : 0)))
        replace(search, at, constant(search, written, 1));
}

/* A branch that is taken, or a call whose return does not matter. */
static void make_jump(struct search *search, size_t at)
{
    struct bpf_line jump = line_with_immediate(search->best.listing.dialect, "ja", 0, 0);
    jump.target = line_at(search, at).target;
    if (jump.target != NO_LINE)
        replace(search, at, jump);
}

/* A branch shows which way it went through r0 alone. That takes lines, which pay off only if others
 * can then go, so this is undone if it does not. */
static void isolate_branch(struct search *search, size_t at)
{
    struct bpf_line branch = line_at(search, at);
    if (!line_is(&branch, KIND_BRANCH))
        return;
    struct arena arena = {0};
    struct bpf_candidate before = {listing_splice(&arena, &search->best.listing, 0, 0, NULL, 0),
                                   arena_copy_bytes(&arena, search->best.memory)};
    uint64_t cost_before = search->cost;
    struct bpf_line exit = line_with_immediate(search->best.listing.dialect, "exit", 0, 0);
    struct bpf_line lines[] = {branch, constant(search, 0, 0), exit, constant(search, 0, 1), exit};
    struct bpf_candidate candidate = search_splice(search, at, 1, lines, COUNT_OF(lines));
    candidate.listing.lines[at].target = at + 3;
    listing_prune(&search->scratch, &candidate.listing);
    if (search_adopt(search, candidate)) {
        remove_runs(search);
        if (search->cost >= cost_before)
            search_adopt(search, before);
    }
    arena_free(&arena);
}

/* A fault in set-up or folding is blamed on its neighbours unless it is tried with none. */
static void run_alone(struct search *search, size_t at)
{
    static const uint8_t memory[] = {0x81, 0x92, 0xa3, 0xb4, 0xc5, 0xd6, 0xe7, 0xf8};
    struct bpf_line line = line_at(search, at);
    bool stores = line_is(&line, KIND_STORE) || line_is(&line, KIND_ATOMIC);
    if (!stores && !line_is(&line, KIND_LOAD) && !line_is(&line, KIND_ALU))
        return;
    struct bpf_line lines[] = {
        constant(search, 0, -3),
        constant(search, 2, -5),
        line_of_form(line.form, stores ? 1 : 0, line_is(&line, KIND_LOAD) ? 1 : 2, 0,
                     line_immediate(&line)),
        line_with_immediate(search->best.listing.dialect, "exit", 0, 0),
    };
    for (size_t constants = 0; constants <= 2; constants++) {
        struct bpf_candidate candidate =
            search_splice(search, 0, search->best.listing.count, lines, constants);
        candidate.listing =
            listing_splice(&search->scratch, &candidate.listing, constants, 0, lines + 2, 2);
        candidate.memory = (struct bytes){memory, line_is(&line, KIND_ALU) ? 0 : sizeof memory};
        if (search_improve(search, candidate))
            return;
    }
}

static void rename_register(struct bpf_line *lines, size_t count, unsigned from, unsigned to)
{
    FOR_EACH (line, lines, count) {
        if (line_has(line, FIELD_DST) && line->slots[0].dst == from)
            line->slots[0].dst = to;
        if (line_has(line, FIELD_SRC) && line->slots[0].src == from)
            line->slots[0].src = to;
    }
}

/* Drops `mov a, b` by calling a b after it, or b a before it. */
static void coalesce_move(struct search *search, size_t at)
{
    struct bpf_line move = line_at(search, at);
    if (!line_is(&move, KIND_ALU) || !line_has(&move, FIELD_SRC))
        return;
    unsigned dst = move.slots[0].dst;
    unsigned src = move.slots[0].src;
    struct bpf_candidate later = search_splice(search, at, 1, NULL, 0);
    rename_register(later.listing.lines + at, later.listing.count - at, dst, src);
    if (search_improve(search, later))
        return;
    struct bpf_candidate earlier = search_splice(search, at, 1, NULL, 0);
    rename_register(earlier.listing.lines, at, src, dst);
    if (!search_improve(search, earlier))
        replace(search, at, search_move(search, dst, src));
}

/* Drops `add base, n` by adding n to the offset of the access that follows. */
static void fold_into_offset(struct search *search, size_t at)
{
    struct bpf_line sum = line_at(search, at);
    if (!line_is(&sum, KIND_ALU) || sum.form->operation != OP_ADD || !line_has(&sum, FIELD_IMM))
        return;
    struct bpf_candidate candidate = search_splice(search, at, 1, NULL, 0);
    for (struct bpf_line *line = candidate.listing.lines + at;
         line < candidate.listing.lines + candidate.listing.count; line++) {
        if (line_has(line, FIELD_OFFSET) && line->target == NO_LINE) {
            line->slots[0].offset = (int16_t)((int64_t)line->slots[0].offset + sum.slots[0].imm);
            break;
        }
    }
    search_improve(search, candidate);
}

static bool replace_constants(struct search *search, size_t at, int16_t offset, int64_t imm)
{
    struct bpf_line line = line_at(search, at);
    struct bpf_line simpler =
        line_of_form(line.form, line.slots[0].dst, line.slots[0].src, offset, imm);
    simpler.target = line.target;
    return replace(search, at, simpler);
}

static void simplify_constants(struct search *search, size_t at)
{
    struct bpf_line line = line_at(search, at);
    if (line_has(&line, FIELD_OFFSET) && line.target == NO_LINE &&
        (replace_constants(search, at, 0, line_immediate(&line)) ||
         replace_constants(search, at, -8, line_immediate(&line))))
        return;
    if (!line_has(&line, FIELD_IMM) || line_is(&line, KIND_CALL))
        return;
    int64_t imm = line_immediate(&line);
    const int64_t simpler[] = {
        0, 1, -1, 2, (int8_t)imm, (int16_t)imm, (int32_t)imm, (int64_t)1 << 32, (uint32_t)imm};
    for (size_t i = 0; i < COUNT_OF(simpler); i++)
        if (replace_constants(search, at, line.slots[0].offset, simpler[i]))
            return;
}

static bool is_all_zero(const uint8_t *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static void simplify_memory(struct search *search)
{
    for (size_t cut = search->best.memory.size; cut > 0; cut /= 2) {
        while (cut <= search->best.memory.size) {
            struct bpf_candidate shorter = search_splice(search, 0, 0, NULL, 0);
            shorter.memory.size -= cut;
            if (!search_improve(search, shorter))
                break;
        }
    }
    size_t size = search->best.memory.size;
    for (size_t run = size; run > 0 && size / run <= MOST_LINES_FOR_DETAIL; run /= 4) {
        for (size_t at = 0; at < size; at += run) {
            if (is_all_zero(search->best.memory.data + at, smaller_of(run, size - at)))
                continue;
            struct bpf_candidate cleared = search_splice(search, 0, 0, NULL, 0);
            uint8_t *memory = arena_copy(&search->scratch, cleared.memory.data, size);
            memset(memory + at, 0, smaller_of(run, size - at));
            cleared.memory.data = memory;
            search_improve(search, cleared);
        }
    }
}

typedef void line_edit(struct search *search, size_t at);

static void edit_each_line(struct search *search, line_edit *edit)
{
    for (size_t at = 0;
         at < search->best.listing.count && search->best.listing.count <= MOST_LINES_FOR_DETAIL;
         at++)
        edit(search, at);
}

void search_minimise(struct search *search)
{
    static line_edit *const structural[] = {return_after, isolate_branch, make_jump, make_constant};
    static line_edit *const finer[] = {run_alone, coalesce_move, fold_into_offset,
                                       simplify_constants};
    for (uint64_t before = UINT64_MAX; search->cost < before;) {
        before = search->cost;
        hollow_runs(search);
        for (size_t i = 0; i < COUNT_OF(structural); i++)
            edit_each_line(search, structural[i]);
        remove_runs(search);
        for (size_t i = 0; i < COUNT_OF(finer); i++)
            edit_each_line(search, finer[i]);
        simplify_memory(search);
    }
}
