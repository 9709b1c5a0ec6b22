#include "isa/bpf/fuzz/listing.h"

struct bpf_listing listing_of_code(struct arena *arena, enum bpf_dialect dialect,
                                   struct bpf_code code)
{
    struct bpf_listing listing = {dialect, ARENA_NEW(arena, struct bpf_line, code.count), 0};
    size_t *line_at = ARENA_NEW(arena, size_t, code.count);
    for (size_t pc = 0; pc < code.count; pc++) {
        const struct bpf_form *form = form_taken(dialect, code.slots[pc]);
        form = pc + bpf_form_slots(form) <= code.count ? form : NULL;
        struct bpf_line line = {form, {code.slots[pc]}, NO_LINE};
        if (line_has(&line, FIELD_IS_TARGET))
            line.target = bpf_target(form, code.slots[pc], pc);
        line_at[pc] = listing.count;
        if (bpf_form_slots(form) == 2) {
            line.slots[1] = code.slots[++pc];
            line_at[pc] = NO_LINE;
        }
        listing.lines[listing.count++] = line;
    }
    FOR_EACH (line, listing.lines, listing.count)
        line->target = line->target < code.count ? line_at[line->target] : NO_LINE;
    return listing;
}

bool listing_to_code(struct arena *arena, const struct bpf_listing *listing, struct bpf_code *code)
{
    size_t *slot_of = arena_allocate(arena, (listing->count + 1) * sizeof *slot_of);
    slot_of[0] = 0;
    for (size_t i = 0; i < listing->count; i++)
        slot_of[i + 1] = slot_of[i] + bpf_form_slots(listing->lines[i].form);
    /* One slot to spare lets every line be copied whole. */
    struct bpf_instruction *slots =
        arena_allocate(arena, (slot_of[listing->count] + 1) * SLOT_SIZE);
    for (size_t i = 0; i < listing->count; i++) {
        const struct bpf_line *line = &listing->lines[i];
        memcpy(&slots[slot_of[i]], line->slots, sizeof line->slots);
        if (line->target != NO_LINE && !bpf_set_target(line->form, &slots[slot_of[i]], slot_of[i],
                                                       (int64_t)slot_of[line->target]))
            return false;
    }
    *code = (struct bpf_code){slots, slot_of[listing->count]};
    return true;
}

struct bpf_listing listing_splice(struct arena *arena, const struct bpf_listing *listing, size_t at,
                                  size_t removed, const struct bpf_line *added, size_t added_count)
{
    struct bpf_listing edited = {.dialect = listing->dialect,
                                 .count = listing->count - removed + added_count};
    edited.lines = arena_allocate(arena, edited.count * sizeof *edited.lines);
    for (size_t i = 0; i < edited.count; i++) {
        struct bpf_line *line = &edited.lines[i];
        if (i >= at && i < at + added_count)
            *line = added[i - at];
        else
            *line = listing->lines[i < at ? i : i - added_count + removed];
        if (line->target != NO_LINE && line->target >= at)
            line->target = line->target < at + removed ? at : line->target - removed + added_count;
    }
    return edited;
}

static bool *find_reachable(struct arena *arena, const struct bpf_listing *listing)
{
    bool *is_reached = ARENA_NEW(arena, bool, listing->count);
    size_t *starts = ARENA_NEW(arena, size_t, listing->count + 1);
    for (size_t waiting = 1; waiting > 0;) {
        for (size_t i = starts[--waiting]; i < listing->count && !is_reached[i]; i++) {
            is_reached[i] = true;
            if (listing->lines[i].target != NO_LINE)
                starts[waiting++] = listing->lines[i].target;
            if (!line_continues(&listing->lines[i]))
                break;
        }
    }
    return is_reached;
}

/* A jump to a line that goes leads to the next that stays. */
static void keep_lines(struct arena *arena, struct bpf_listing *listing, const bool *is_kept)
{
    size_t *moved_to = ARENA_NEW(arena, size_t, listing->count + 1);
    size_t kept = 0;
    for (size_t i = 0; i < listing->count; i++) {
        moved_to[i] = kept;
        if (is_kept[i])
            listing->lines[kept++] = listing->lines[i];
    }
    moved_to[listing->count] = kept;
    listing->count = kept;
    FOR_EACH (line, listing->lines, kept)
        if (line->target != NO_LINE)
            line->target = moved_to[line->target];
}

void listing_prune(struct arena *arena, struct bpf_listing *listing)
{
    keep_lines(arena, listing, find_reachable(arena, listing));
}

static bool leads_to_jump(const struct bpf_listing *listing, const struct bpf_line *line)
{
    return line->target < listing->count && line_is(&listing->lines[line->target], KIND_JUMP) &&
           listing->lines[line->target].target != NO_LINE;
}

/* Each round halves the chains of jumps, as far as a jump's field reaches. */
static void shorten_chains(struct bpf_listing *listing)
{
    bool has_changed = true;
    for (size_t longest = listing->count; has_changed && longest > 0; longest /= 2) {
        has_changed = false;
        for (size_t i = 0; i < listing->count; i++) {
            struct bpf_line *line = &listing->lines[i];
            if (!line_is(line, KIND_JUMP) || !leads_to_jump(listing, line))
                continue;
            size_t target = listing->lines[line->target].target;
            size_t distance = larger_of(target, i) - smaller_of(target, i);
            if (line_has(line, FIELD_OFFSET) && distance >= INT16_MAX / COUNT_OF(line->slots))
                continue;
            line->target = target;
            has_changed = true;
        }
    }
}

void listing_hollow(struct arena *arena, struct bpf_listing *listing, size_t at, size_t count)
{
    bool *is_kept = ARENA_NEW(arena, bool, listing->count);
    for (size_t i = 0; i < listing->count; i++)
        is_kept[i] = i < at || i >= at + count || !line_continues(&listing->lines[i]);
    keep_lines(arena, listing, is_kept);
    shorten_chains(listing);
}

struct bpf_line line_of_form(const struct bpf_form *form, unsigned dst, unsigned src,
                             int16_t offset, int64_t imm)
{
    struct bpf_line line = {form, .target = NO_LINE};
    bpf_encode(line.slots, form, dst, src, offset, imm);
    return line;
}

struct bpf_line line_with_register(enum bpf_dialect dialect, const char *mnemonic, unsigned dst,
                                   unsigned src)
{
    return line_of_form(bpf_form_named(dialect, mnemonic, FIELD_SRC), dst, src, 0, 0);
}

struct bpf_line line_with_immediate(enum bpf_dialect dialect, const char *mnemonic, unsigned dst,
                                    int64_t imm)
{
    return line_of_form(bpf_form_named(dialect, mnemonic, FIELD_IMM), dst, 0, 0, imm);
}
