/* One line of a trace: an instruction, and what it changed. */
#pragma once

#include "isa/bpf/instruction.h"
#include "isa/support/buffer.h"

struct trace_line {
    enum bpf_dialect dialect;
    struct bpf_code code;
    size_t pc;
    uint64_t before[REGISTER_COUNT];
    uint64_t address; /* of a store */

    /* The rest are for a step that did not fault. */
    const struct bpf_form *form;
    const uint64_t *after;
    size_t next_pc;
    const uint8_t *stored; /* where a store wrote; otherwise NULL */
};

void trace_write_line(struct buffer *out, const struct trace_line *line);
/* What a trace ends with. */
void trace_write_memory(struct buffer *out, struct bytes memory);
