/* The state of one shrinking, shared by the edits and by the naming of the cause. */
#pragma once

#include "isa/bpf/fuzz/shrinker.h"

struct search {
    const struct bpf_subject *subject;
    const struct oracle *oracle;
    struct arena scratch; /* for one candidate; reset by each try */
    /* The best so far, and all that belongs to it. */
    struct arena kept;
    struct bpf_candidate best;
    struct test_case test;
    struct bpf_observation *observations; /* for each line */
    uint64_t cost;
    uint64_t step_limit; /* for the next candidate */
};

enum attempt {
    ATTEMPT_UNFIT,
    ATTEMPT_AGREES,
    ATTEMPT_DIVERGES,
};

/* Asks the oracle, and changes nothing. */
enum attempt search_experiment(struct search *search, struct bpf_candidate candidate);
/* Makes the candidate the best if it diverges, whatever it costs. */
bool search_adopt(struct search *search, struct bpf_candidate candidate);
/* The same, but only if it is cheaper. */
bool search_improve(struct search *search, struct bpf_candidate candidate);

/* The best program with other lines in place of some, as a candidate in the scratch arena. */
struct bpf_candidate search_splice(struct search *search, size_t at, size_t removed,
                                   const struct bpf_line *added, size_t added_count);
/* A 64-bit move between registers, or a 32-bit one if the runtime has no other. */
struct bpf_line search_move(const struct search *search, unsigned dst, unsigned src);

/* How much an instruction does. The highest in a minimal program is taken to be at fault. */
unsigned line_rank(const struct bpf_line *line);

/* Applies every edit until none helps. */
void search_minimise(struct search *search);
