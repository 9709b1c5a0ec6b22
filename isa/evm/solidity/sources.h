/* A Solidity or Yul file and all that it imports. One file may hold several sources, each under a
 * line `==== Source: NAME ====` as in solc's own tests; the last is then the main one. */
#pragma once

#include "isa/case.h"
#include "isa/support/buffer.h"

/* Of a file and its imports together. */
#define LARGEST_SOURCES (4 * MIB)

/* The first is the main one; the rest are what it imports. */
struct sources {
    struct source {
        const char *name;
        struct text text;
    } * items;
    size_t count;
    bool is_yul;
};

/* Uses all of `file` but `emit`. `include` is given an absolute path for a relative import, and
 * otherwise the import as it is written. The names say nothing of where the project lies, since
 * they end up in metadata and in findings. */
bool sources_gather(const struct case_file *file, struct sources *sources, struct error *error);

/* As one file. */
void sources_write(struct buffer *out, const struct sources *sources);

/* With its ending, which is LF, CRLF or CR. */
struct text source_take_line(struct text *rest);
