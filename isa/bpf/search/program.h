/* An eBPF or sBPF program as a subject of the search. A test has one step, the input memory. The
 * models are stepped from outside, so they need no hooks. */
#pragma once

#include "isa/bpf/ebpf_model.h"
#include "isa/bpf/sbpf/model.h"
#include "isa/subject.h"

enum {
    MOST_SEARCHED_SLOTS = 250 * 1000,
    LARGEST_SEARCHED_MEMORY = 128 << 10,
};

struct searched_program {
    enum bpf_dialect dialect;
    struct bpf_code code;         /* with relative calls */
    struct sbpf_input sbpf_input; /* unless it is eBPF */
    struct bytes example;         /* a memory to start from; may be empty */
    size_t largest_memory;
};

/* The bytes of the input from which a value was computed, as far as that is known. */
struct origin {
    uint32_t offset;
    uint8_t size; /* 0 if it is not known */
    bool is_memory_size;
};

struct bpf_comparison {
    const struct bpf_form *form;
    uint64_t operands[2];
    struct origin origins[2];
};

enum {
    SPILLS_FOLLOWED = 64,
    COMPARISONS_KEPT = 8,
};

enum bpf_ending {
    ENDING_EXIT,
    ENDING_FAULT,
    ENDING_UNUSABLE, /* it ran for too long, or did what the ISA leaves open */
};

/* Slot N has the goals from GOALS_A_SLOT * N on. */
enum slot_goal {
    GOAL_FALL_THROUGH,
    GOAL_JUMP,
    GOAL_STOP, /* to end the program there, by an exit or a fault */
    GOALS_A_SLOT,
};

struct program_subject {
    struct subject subject;
    const struct searched_program *program;
    const struct bpf_form **forms; /* of each slot */
    bool *is_reachable;            /* likewise */
    size_t smallest_memory, largest_memory;
    uint64_t *constants;
    size_t constant_count;

    struct ebpf_machine *loaded_ebpf;
    struct sbpf_machine *loaded_sbpf;
    struct sbpf_scratch *sbpf_scratch;

    /* Of the last run. */
    struct arena scratch;
    struct readings *readings;
    bool *executed; /* by slot; NULL unless a caller wants them marked */
    struct origin registers[REGISTER_COUNT];
    struct origin spills[SPILLS_FOLLOWED];
    struct bpf_comparison recent[COMPARISONS_KEPT]; /* a ring */
    size_t recent_count;
    enum bpf_ending ending;
    size_t last_pc;
    uint64_t r0;
    struct bytes memory_after;
    struct error fault;

    struct bpf_comparison watched[COMPARISONS_KEPT]; /* the latest first */
    size_t watched_count;
    struct error unusable; /* why the first such run was */
};

/* Fails if the program does not load. Its first member is its subject. */
struct program_subject *program_subject_new(struct arena *arena,
                                            const struct searched_program *program,
                                            struct error *error);
void program_subject_free(struct program_subject *subject);

/* A case that expects what the last run, which was on `memory`, did. */
struct test_case program_case(struct arena *arena, struct program_subject *subject,
                              struct bytes memory);

/* See `struct subject`. */
enum step_effect program_run(struct subject *subject, struct bytes memory, size_t depth,
                             struct readings *readings);
struct bytes memory_draw(struct subject *subject, struct arena *arena, struct random *random,
                         struct sequence test, size_t at);
struct bytes memory_vary(struct subject *subject, struct arena *arena, struct random *random,
                         struct sequence test, size_t at);
bool memory_solve(struct subject *subject, struct arena *arena, struct random *random,
                  struct sequence *test);
void memory_simplify(struct subject *subject, struct arena *arena, struct sequence test,
                     const struct keeper *keeper);
