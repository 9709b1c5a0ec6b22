#include "isa/bpf/fuzz/search.h"

#include "isa/bpf/fuzz/palette.h"

/* A few plain lines are worth one that does much, and a rank outweighs any constants. */
enum {
    LINE_COST = 1024,
    RANK_COST = 256,
};

enum {
    SPARE_STEPS = 1000
};

unsigned line_rank(const struct bpf_line *line)
{
    static const uint8_t ranks[KIND_COUNT] = {
        [KIND_EXIT] = 0,  [KIND_WIDE_LOAD] = 2, [KIND_JUMP] = 3,        [KIND_LOAD] = 6,
        [KIND_STORE] = 7, [KIND_ALU] = 8,       [KIND_PACKET_LOAD] = 9, [KIND_BRANCH] = 10,
        [KIND_CALL] = 11, [KIND_ATOMIC] = 12,
    };
    enum {
        RANK_CONSTANT = 1,
        RANK_MOVE = 4,
        RANK_SUM = 5,
        RANK_NO_INSTRUCTION = 13
    };
    const struct bpf_form *form = line->form;
    if (!form)
        return RANK_NO_INSTRUCTION;
    /* Set-up and folding are made of these. */
    if (form->kind == KIND_ALU && form->operation == OP_MOV)
        return line_has(line, FIELD_IMM) ? RANK_CONSTANT + (form->bits == 32)
                                         : RANK_MOVE + (form->bits == 32);
    if (form->operation == OP_HIGH_OR)
        return ranks[KIND_WIDE_LOAD];
    if (form->kind == KIND_ALU && form->bits == 64 &&
        (form->operation == OP_ADD || form->operation == OP_XOR))
        return RANK_SUM;
    return form->operation == OP_SIGN_EXTEND ? ranks[KIND_ALU] : ranks[form->kind];
}

static unsigned significant_bits(int64_t value)
{
    return value == 0 ? 0 : 64 - __builtin_clrsbll(value) + (value < 0);
}

static uint64_t cost_of(const struct bpf_candidate *candidate)
{
    uint64_t cost = candidate->memory.size;
    for (size_t i = 0; i < candidate->memory.size; i++)
        cost += candidate->memory.data[i] != 0;
    for (size_t i = 0; i < candidate->listing.count; i++) {
        const struct bpf_line *line = &candidate->listing.lines[i];
        cost += LINE_COST + RANK_COST * line_rank(line) + line_has(line, FIELD_SRC) * RANK_COST / 2;
        if (line_has(line, FIELD_IMM) && (line->target == NO_LINE || line_has(line, FIELD_OFFSET)))
            cost += significant_bits(line_immediate(line));
        if (line_has(line, FIELD_OFFSET) && line->target == NO_LINE)
            cost += significant_bits(line->slots[0].offset);
    }
    return cost;
}

static void keep(struct search *search, const struct bpf_candidate *candidate,
                 const struct test_case *test, struct bpf_run run)
{
    const struct bpf_observation *of_slots = run.observations;
    struct arena kept = {0};
    struct bpf_candidate best = {listing_splice(&kept, &candidate->listing, 0, 0, NULL, 0),
                                 arena_copy_bytes(&kept, candidate->memory)};
    search->observations = ARENA_NEW(&kept, struct bpf_observation, best.listing.count);
    for (size_t i = 0; i < best.listing.count;
         of_slots += bpf_form_slots(best.listing.lines[i++].form))
        search->observations[i] = *of_slots;
    search->test = test_case_copy(&kept, test);
    search->best = best;
    search->step_limit = 2 * run.steps + SPARE_STEPS;
    search->cost = cost_of(&best);
    arena_free(&search->kept);
    search->kept = kept;
}

static enum attempt attempt(struct search *search, const struct bpf_candidate *candidate,
                            bool may_keep)
{
    struct arena *arena = &search->scratch;
    const struct bpf_subject *subject = search->subject;
    enum attempt result = ATTEMPT_UNFIT;
    struct bpf_code code;
    if (candidate->listing.count > 0 && !search->oracle->is_spent(search->oracle) &&
        listing_to_code(arena, &candidate->listing, &code)) {
        struct test_case test;
        struct bpf_run run = {search->step_limit,
                              .observations = ARENA_NEW(arena, struct bpf_observation, code.count)};
        if (subject->make_case(subject, arena, candidate, code, &run, &test) &&
            features_cover(subject->allowed, test.needs))
            result =
                search->oracle->diverges(search->oracle, &test) ? ATTEMPT_DIVERGES : ATTEMPT_AGREES;
        if (result == ATTEMPT_DIVERGES && may_keep)
            keep(search, candidate, &test, run);
    }
    arena_reset(arena);
    return result;
}

enum attempt search_experiment(struct search *search, struct bpf_candidate candidate)
{
    return attempt(search, &candidate, false);
}

bool search_adopt(struct search *search, struct bpf_candidate candidate)
{
    return attempt(search, &candidate, true) == ATTEMPT_DIVERGES;
}

bool search_improve(struct search *search, struct bpf_candidate candidate)
{
    listing_prune(&search->scratch, &candidate.listing);
    if (cost_of(&candidate) < search->cost)
        return search_adopt(search, candidate);
    arena_reset(&search->scratch);
    return false;
}

struct bpf_candidate search_splice(struct search *search, size_t at, size_t removed,
                                   const struct bpf_line *added, size_t added_count)
{
    return (struct bpf_candidate){
        listing_splice(&search->scratch, &search->best.listing, at, removed, added, added_count),
        search->best.memory};
}

struct bpf_line search_move(const struct search *search, unsigned dst, unsigned src)
{
    enum bpf_dialect dialect = search->best.listing.dialect;
    struct bpf_line move = line_with_register(dialect, "mov", dst, src);
    return form_is_allowed(move.form, dialect, search->subject->allowed)
               ? move
               : line_with_register(dialect, "mov32", dst, src);
}
