/* Shrinks a BPF program of any dialect while it still diverges, and then names the cause. Each edit
 * must lower a cost, so it ends. */
#pragma once

#include "isa/bpf/fuzz/listing.h"
#include "isa/harness.h"

/* What a slot last wrote in the model's run. */
struct bpf_observation {
    bool is_number; /* it ran, and its value can be written as a constant */
    uint64_t value;
};

struct bpf_candidate {
    struct bpf_listing listing;
    struct bytes memory;
};

/* The model's run of a candidate. */
struct bpf_run {
    uint64_t step_limit; /* an edit often makes a loop endless */
    uint64_t steps;
    struct bpf_observation *observations; /* for each slot */
};

/* What the dialect brings. */
struct bpf_subject {
    struct features allowed;
    /* Makes the candidate a case, and fills in its run. False if it
     * is not fit to be tried, for example because its result is not defined. */
    bool (*make_case)(const struct bpf_subject *subject, struct arena *arena,
                      const struct bpf_candidate *candidate, struct bpf_code code,
                      struct bpf_run *run, struct test_case *test);
    void *owner;
};

/* See `harness.shrink`. The result's case has no harness if `original` is not fit to be tried. */
struct reduction bpf_shrink(struct arena *arena, const struct bpf_subject *subject,
                            struct bpf_candidate original, const struct oracle *oracle);

/* See `harness.find_suspect`. */
size_t bpf_find_suspect(enum bpf_dialect dialect, struct bpf_code code, const uint64_t *suspects,
                        size_t count);
