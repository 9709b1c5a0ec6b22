/* Naming the cause. In a minimal program the instruction that does most is the culprit. Experiments
 * then tell whether one of its registers matters, and move it to the first of its relatives in the
 * table that diverges too, so that one bug in a family of forms gets one name. */
#include "isa/bpf/fuzz/palette.h"
#include "isa/bpf/fuzz/search.h"

enum {
    ANY_REGISTER = 0xff,
    SPARES_TO_TRY = 2,
    WORD_SIZE = 8,
};

struct culprit {
    size_t at;
    uint8_t dst; /* ANY_REGISTER unless it matters */
    uint8_t src;
};

static size_t find_culprit(const struct bpf_listing *listing)
{
    size_t culprit = 0;
    for (size_t i = 0; i < listing->count; i++)
        if (line_rank(&listing->lines[i]) >= line_rank(&listing->lines[culprit]))
            culprit = i;
    return culprit;
}

static unsigned registers_named(const struct bpf_listing *listing)
{
    unsigned named = 1U << 0 | 1U << FRAME_POINTER;
    FOR_EACH (line, listing->lines, listing->count)
        named |= line_has(line, FIELD_DST) << line->slots[0].dst | line_has(line, FIELD_SRC)
                                                                       << line->slots[0].src;
    return named;
}

/* The best program, with the line working on a copy in `spare` of its register in `field`. */
static struct bpf_candidate with_spare(struct search *search, size_t at, enum bpf_field field,
                                       unsigned spare)
{
    struct bpf_line line = search->best.listing.lines[at];
    struct bpf_instruction *slot = &line.slots[0];
    unsigned original = field == FIELD_DST ? slot->dst : slot->src;
    bool only_writes = field == FIELD_DST &&
                       (line_is(&line, KIND_LOAD) || line_is(&line, KIND_WIDE_LOAD) ||
                        (line_is(&line, KIND_ALU) && (line.form->operation == OP_MOV ||
                                                      line.form->operation == OP_SIGN_EXTEND)));
    if (field == FIELD_DST)
        slot->dst = spare;
    else
        slot->src = spare;
    bool writes = bpf_written_register(line.form, *slot) == (int)spare;
    struct bpf_line lines[] = {search_move(search, spare, original), line,
                               search_move(search, original, spare)};
    return search_splice(search, at, 1, lines + only_writes, 1 + !only_writes + writes);
}

/* The line's register in `field` if the divergence goes away with other registers in its place. */
static uint8_t register_that_matters(struct search *search, size_t at, enum bpf_field field)
{
    struct bpf_line line = search->best.listing.lines[at];
    unsigned spares = ~registers_named(&search->best.listing) & ((1U << FRAME_POINTER) - 1);
    /* Moves are the instrument, so they cannot be the object. */
    if (!line_has(&line, field) || line.form == search_move(search, 0, 0).form ||
        __builtin_popcount(spares) < SPARES_TO_TRY)
        return ANY_REGISTER;
    /* The lowest and the highest are the least likely to share a trait of their encoding. */
    const unsigned tried[SPARES_TO_TRY] = {__builtin_ctz(spares), 31 - __builtin_clz(spares)};
    size_t agreements = 0;
    for (size_t i = 0; i < SPARES_TO_TRY; i++)
        agreements +=
            search_experiment(search, with_spare(search, at, field, tried[i])) == ATTEMPT_AGREES;
    if (agreements == 0)
        return ANY_REGISTER;
    return field == FIELD_DST ? line.slots[0].dst : line.slots[0].src;
}

static bool are_related(const struct bpf_form *left, const struct bpf_form *right,
                        bool register_matters)
{
    return left->kind == right->kind &&
           memcmp(left->operands, right->operands, sizeof left->operands) == 0 &&
           (register_matters ||
            (left->operation == right->operation && left->fetches == right->fetches));
}

static struct bpf_line with_form(const struct bpf_line *line, const struct bpf_form *form)
{
    struct bpf_instruction slot = line->slots[0];
    struct bpf_line changed =
        line_of_form(form, slot.dst, slot.src, slot.offset, line_immediate(line));
    changed.target = line->target;
    return changed;
}

/* Shrinking left just enough memory for a narrow access. This makes whole words of it. */
static void widen_storage(struct search *search, struct bpf_candidate *candidate)
{
    struct bpf_listing *listing = &candidate->listing;
    FOR_EACH (line, listing->lines, listing->count) {
        if (line_is(line, KIND_STORE))
            *line =
                with_form(line, bpf_form_named(listing->dialect,
                                               line_has(line, FIELD_SRC) ? "stxdw" : "stdw", 0));
        if (line_has(line, FIELD_OFFSET) && !line_has(line, FIELD_IS_TARGET))
            line->slots[0].offset &= -WORD_SIZE;
    }
    size_t size = (candidate->memory.size + WORD_SIZE - 1) / WORD_SIZE * WORD_SIZE;
    uint8_t *memory = arena_zeroed(&search->scratch, size);
    if (size > 0)
        memcpy(memory, candidate->memory.data, candidate->memory.size);
    candidate->memory = (struct bytes){memory, size};
}

static bool adopt_relative(struct search *search, size_t at, const struct bpf_form *form)
{
    struct bpf_line line = search->best.listing.lines[at];
    struct bpf_line relative = with_form(&line, form);
    if (search_adopt(search, search_splice(search, at, 1, &relative, 1)))
        return true;
    if (form->bits <= line.form->bits || !bpf_form_accesses_memory(form))
        return false;
    struct bpf_candidate widened = search_splice(search, at, 1, &relative, 1);
    widen_storage(search, &widened);
    return widened.listing.lines[at].form == form && search_adopt(search, widened);
}

static void move_to_first_relative(struct search *search, struct culprit culprit)
{
    const struct bpf_form *original = search->best.listing.lines[culprit.at].form;
    bool register_matters = culprit.dst != ANY_REGISTER || culprit.src != ANY_REGISTER;
    for (unsigned bits = 64; original && bits >= 8; bits /= 2)
        FOR_EACH (form, bpf_forms, bpf_form_count)
            if (form->bits == bits && are_related(form, original, register_matters) &&
                form_is_allowed(form, search->best.listing.dialect, search->subject->allowed) &&
                (form == original || adopt_relative(search, culprit.at, form)))
                return;
}

static void name_role(struct buffer *name, const struct bpf_form *form, enum bpf_field field,
                      uint8_t named_register)
{
    if (named_register == ANY_REGISTER)
        return;
    bool is_base =
        form->operands[0] == (field | FIELD_OFFSET) || form->operands[1] == (field | FIELD_OFFSET);
    buffer_printf(name, " %s r%u as %s",
                  text_contains(buffer_text(name), " with ") ? "and" : "with", named_register,
                  is_base              ? "base"
                  : field == FIELD_DST ? "destination"
                                       : "source");
}

static const char *name_cause(struct arena *arena, const struct bpf_line *line,
                              struct culprit culprit)
{
    if (!line->form)
        return arena_printf(arena, "opcode 0x%02x", line->slots[0].opcode);
    struct buffer name = {0};
    buffer_printf(&name, "`%s`", line->form->mnemonic);
    name_role(&name, line->form, FIELD_DST, culprit.dst);
    name_role(&name, line->form, FIELD_SRC, culprit.src);
    const char *cause = arena_copy(arena, name.data, name.size);
    buffer_free(&name);
    return cause;
}

static uint64_t suspect_of(const struct bpf_form *form, uint8_t dst, uint8_t src)
{
    return (uint64_t)(form ? form - bpf_forms + 1 : 0) << 16 | dst << 8 | src;
}

size_t bpf_find_suspect(enum bpf_dialect dialect, struct bpf_code code, const uint64_t *suspects,
                        size_t count)
{
    for (size_t pc = 0; pc < code.count;) {
        struct bpf_instruction slot = code.slots[pc];
        const struct bpf_form *form = form_taken(dialect, slot);
        uint64_t exact = suspect_of(form, slot.dst, slot.src);
        for (size_t i = 0; i < count; i++)
            if (suspects[i] == exact || suspects[i] == suspect_of(form, ANY_REGISTER, slot.src) ||
                suspects[i] == suspect_of(form, slot.dst, ANY_REGISTER) ||
                suspects[i] == suspect_of(form, ANY_REGISTER, ANY_REGISTER))
                return i;
        pc += bpf_form_slots(form);
    }
    return count;
}

struct reduction bpf_shrink(struct arena *arena, const struct bpf_subject *subject,
                            struct bpf_candidate original, const struct oracle *oracle)
{
    struct search search = {.subject = subject, .oracle = oracle, .step_limit = UINT64_MAX};
    struct reduction reduction = {0};
    if (search_adopt(&search, original)) {
        search_minimise(&search);
        struct culprit culprit = {.at = find_culprit(&search.best.listing)};
        culprit.dst = register_that_matters(&search, culprit.at, FIELD_DST);
        culprit.src = register_that_matters(&search, culprit.at, FIELD_SRC);
        reduction.suspect =
            suspect_of(search.best.listing.lines[culprit.at].form, culprit.dst, culprit.src);
        move_to_first_relative(&search, culprit);
        reduction.test = test_case_copy(arena, &search.test);
        reduction.test.cause = name_cause(arena, &search.best.listing.lines[culprit.at], culprit);
    }
    arena_free(&search.scratch);
    arena_free(&search.kept);
    return reduction;
}
