/* The assembler reads bpf_conformance's syntax, as loosely as people type it, and refuses any
 * number that does not fit its field. Lines may arrive from several sections and files, so they are
 * fed one at a time; labels are resolved at the end. */
#pragma once

#include "isa/bpf/instruction.h"
#include "isa/support/table.h"

/* A line of a source file, for messages. */
struct place {
    const char *path;
    unsigned line;
};

/* Puts "path:line: " in front of the error. Returns false. */
bool fail_at_place(struct error *error, struct place place);

struct bpf_assembler {
    struct arena *arena;
    enum bpf_dialect dialect;
    bool any_register; /* allow r11 to r15, which can be encoded but do not exist */

    /* Private; start them at zero. */
    struct bpf_instruction *slots;
    size_t slot_count;
    struct table labels;
    struct reference *references;
    size_t reference_count;
};

/* `line` has no comment, and must last until the end. On failure, `error` names place and cause. */
bool bpf_assemble_line(struct bpf_assembler *assembler, struct text line, struct place place,
                       struct error *error);
bool bpf_assemble_finish(struct bpf_assembler *assembler, struct bpf_code *out,
                         struct error *error);

/* Assembles all of `source`, the contents of `path`. */
bool bpf_assemble(struct bpf_assembler *assembler, const char *path, struct text source,
                  struct bpf_code *out, struct error *error);
