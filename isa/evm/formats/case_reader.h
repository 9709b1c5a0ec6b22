/* One case of an `.evm` file, from its sections. */
#pragma once

#include "isa/evm/formats/case_fields.h"

/* A section as it stands in the file. */
struct evm_passage {
    enum evm_section kind;
    struct text argument;
    struct line_reader body; /* whose number is the header's */
};

/* On failure, `line` is the one at fault. */
bool evm_case_read(struct arena *arena, const struct evm_passage *sections, size_t count,
                   struct test_case *test, unsigned *line, struct error *error);
