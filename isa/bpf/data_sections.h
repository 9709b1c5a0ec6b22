/* The outline of a `.data` file: headers that start with `--`, and the lines under each. */
#pragma once

#include "isa/bpf/assembler.h"

enum data_section {
    SECTION_ASM,
    SECTION_RAW,
    SECTION_ELF,
    SECTION_MEMORY,
    SECTION_RESULT,
    SECTION_MEMORY_AFTER,
    SECTION_ERROR,
    SECTION_ERROR_PATTERN,
    SECTION_CAN_REFUSE,
    SECTION_GROUP,
    SECTION_CAUSE,
    SECTION_NO_JIT,
    SECTION_ISA,
    /* From here to SECTION_PROSE, for sBPF alone. First the Context's. */
    SECTION_REGISTERS,
    SECTION_REGIONS,
    SECTION_HEAP_SIZE,
    SECTION_BUDGET,
    SECTION_ENTRY,
    SECTION_FUNCTIONS,
    SECTION_OPTIONS,
    /* Then what is expected. */
    SECTION_FAULT,
    SECTION_IMAGE,
    SECTION_RODATA,
    SECTION_REGISTERS_AFTER,
    SECTION_UNITS,
    SECTION_LAST_SLOT,
    SECTION_STACK_AFTER,
    SECTION_HEAP_AFTER,
    SECTION_PROSE,     /* for people alone */
    SECTION_UBPF_ONLY, /* drives uBPF's own test tool, and no plugin can follow it */
    SECTION_COUNT,
};

/* The name that is written after `-- `. */
const char *data_section_name(enum data_section section);

struct data_header {
    enum data_section section;
    struct text name;
    struct text file; /* of `-- name @ file`; otherwise empty */
};

enum data_line_kind {
    LINE_BODY,
    LINE_HEADER,
    LINE_BAD_HEADER,
};

/* Classes a trimmed line. `in_prose` lets a line such as `--i;` be text. */
enum data_line_kind data_read_header(struct text line, bool in_prose, struct data_header *header,
                                     struct error *error);

struct data_outline {
    struct data_part *parts[SECTION_COUNT]; /* the first of each; included files are parts too */
    struct place headers[SECTION_COUNT];    /* the first of each; line 0 if there is none */
    struct text ubpf_only_name;
    struct place first_loose_line; /* of text before any header */
    struct bytes elf_object;       /* of `-- elf @ file` */
};

bool data_read_outline(const struct case_file *file, struct data_outline *outline,
                       struct error *error);

static inline bool data_has(const struct data_outline *outline, enum data_section section)
{
    return outline->headers[section].line != 0;
}

/* Reads a section line by line, or word by word. */
struct data_lines {
    struct place place; /* of the last one read */

    /* Private. */
    const struct data_part *next_part;
    struct line_reader reader;
    struct text words;
};

static inline struct data_lines data_lines_of(const struct data_outline *outline,
                                              enum data_section section)
{
    return (struct data_lines){.next_part = outline->parts[section]};
}

bool data_next_line(struct data_lines *lines, struct text *line);
bool data_next_word(struct data_lines *lines, struct text *word);
