/* What the templates cannot learn about a dialect from the instruction table. */
#pragma once

#include "isa/bpf/instruction.h"

struct program;

struct sweep_dialect {
    enum bpf_dialect id;
    const struct harness *harness;
    int frame_size;
    /* Every access, divisor and compute unit is checked as the program runs, so a case may expect a
     * fault. */
    bool checks_at_run_time;
    bool callee_moves_frame; /* a call leaves r10 alone */
    uint64_t code_address;   /* if it is fixed, and so no instruction gives a function's */
    size_t workspace_size;   /* of the toolbox's zeroed memory, for `make_case` */

    /* The immediate that calls a helper. If the member is NULL, that is its number. */
    int32_t (*helper_key)(unsigned helper);

    /* Why a runtime may refuse this valid instruction; otherwise NULL. The member may be NULL. */
    const char *(*why_refusable)(const struct bpf_form *form, struct bpf_instruction instruction);

    /* Makes the case, with what the model did as its expectation. Unless the result is STATUS_OK,
     * `error` says why the model stopped. */
    enum status (*make_case)(struct arena *arena, const struct program *program,
                             struct test_case *test, struct error *error);
};

extern const struct sweep_dialect ebpf_sweep_dialect;
extern const struct sweep_dialect sbpf_sweep_dialects[DIALECT_COUNT - DIALECT_SBPF_V0];
