/* The search for a small suite of tests that meets a subject's goals. With the same seed and no
 * deadline in the way, it finds the same suite. */
#pragma once

#include "isa/subject.h"

#include <signal.h>
#include <stdatomic.h>

enum search_algorithm {
    ALGORITHM_DYNAMOSA, /* with a search that focuses on one target at a time */
    ALGORITHM_PLAIN_DYNAMOSA,
    ALGORITHM_RANDOM,
};

struct search_settings {
    enum search_algorithm algorithm;
    uint64_t seed;
    int64_t deadline;          /* of the search, by clock_now() */
    int64_t minimise_deadline; /* of making the suite small and readable */
    uint64_t most_steps_run;
    uint64_t most_generations;
    size_t population_size;
    size_t tournament_size;
    double crossover_probability, remove_probability, change_probability, insert_probability;
    const volatile sig_atomic_t *stop; /* ends the search, and soon the minimising; may be NULL */
};

#define DEFAULT_SEARCH                                                                             \
    ((struct search_settings){.seed = 1,                                                           \
                              .most_steps_run = UINT64_MAX,                                        \
                              .most_generations = UINT64_MAX,                                      \
                              .population_size = 50,                                               \
                              .tournament_size = 10,                                               \
                              .crossover_probability = 0.75,                                       \
                              .remove_probability = 1.0 / 3,                                       \
                              .change_probability = 1.0 / 3,                                       \
                              .insert_probability = 1.0 / 3})

/* Another thread may read it while the search runs. */
struct search_progress {
    _Atomic uint64_t steps_run;
    _Atomic size_t goals_met, goals_sought;
};

struct suite {
    struct sequence *tests;
    size_t count;
    /* By goal: how near the search came. */
    struct nearness {
        bool was_tried;    /* a goal that it depends on was met */
        uint32_t level;    /* 0 if its own branch was reached */
        uint32_t distance; /* at that level */
    } * nearness;
    uint64_t steps_run; /* by the search */
    uint64_t generations;
    double search_seconds;
};

struct suite search_for_suite(struct arena *arena, struct subject *subject,
                              const struct search_settings *settings,
                              struct search_progress *progress);
