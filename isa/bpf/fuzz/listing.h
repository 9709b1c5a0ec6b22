/* A program that can be edited: a line for each instruction, with jumps that name lines rather than
 * distances. It serves every dialect. */
#pragma once

#include "isa/bpf/instruction.h"

#define NO_LINE SIZE_MAX

/* Sets of registers, with a bit for each. */
enum {
    ARGUMENT_REGISTERS = 0x3e,
    SAVED_REGISTERS = 0x3c0,
    WRITABLE_REGISTERS = 0x3ff,
};

struct bpf_line {
    const struct bpf_form *form; /* NULL for a slot that is no instruction */
    struct bpf_instruction slots[2];
    size_t target; /* NO_LINE if it has none, or if its field names no instruction */
};

struct bpf_listing {
    enum bpf_dialect dialect;
    struct bpf_line *lines;
    size_t count;
};

/* What the dialect runs the slot as; NULL if it is no instruction. */
static inline const struct bpf_form *form_taken(enum bpf_dialect dialect,
                                                struct bpf_instruction slot)
{
    return dialect == DIALECT_EBPF ? bpf_form_of(dialect, slot) : bpf_loose_form_of(dialect, slot);
}

struct bpf_listing listing_of_code(struct arena *arena, enum bpf_dialect dialect,
                                   struct bpf_code code);
/* False if a jump cannot reach its target. */
bool listing_to_code(struct arena *arena, const struct bpf_listing *listing, struct bpf_code *code);

/* A copy with `added` in place of `removed` lines from `at` on. A jump to a removed line goes to
 * `at`; the targets of added lines count from the start of the original. */
struct bpf_listing listing_splice(struct arena *arena, const struct bpf_listing *listing, size_t at,
                                  size_t removed, const struct bpf_line *added, size_t added_count);

/* Removes the lines that no path from the first can reach. */
void listing_prune(struct arena *arena, struct bpf_listing *listing);

/* Removes `count` lines from `at` on but for their jumps and exits, so that the rest still run in
 * the same order. Jumps to jumps are then cut short. */
void listing_hollow(struct arena *arena, struct bpf_listing *listing, size_t at, size_t count);

/* Operands that the form does not have are ignored. */
struct bpf_line line_of_form(const struct bpf_form *form, unsigned dst, unsigned src,
                             int16_t offset, int64_t imm);
struct bpf_line line_with_register(enum bpf_dialect dialect, const char *mnemonic, unsigned dst,
                                   unsigned src);
struct bpf_line line_with_immediate(enum bpf_dialect dialect, const char *mnemonic, unsigned dst,
                                    int64_t imm);

static inline bool line_is(const struct bpf_line *line, enum bpf_kind kind)
{
    return line->form && line->form->kind == kind;
}

static inline bool line_has(const struct bpf_line *line, enum bpf_field field)
{
    return line->form && bpf_form_has(line->form, field);
}

/* Whether the next line can run after this one. */
static inline bool line_continues(const struct bpf_line *line)
{
    return !line_is(line, KIND_EXIT) && !line_is(line, KIND_JUMP);
}

/* Its immediate operand, sign-extended or from both slots. */
static inline int64_t line_immediate(const struct bpf_line *line)
{
    return bpf_form_slots(line->form) == 2 ? (int64_t)bpf_wide_immediate(line->slots)
                                           : line->slots[0].imm;
}
