/* A subject is a program as the search for a covering suite sees it. A test is a sequence of steps,
 * which are bytes that only the subject understands. The first step sets the program up, and each
 * later one acts on what the steps before it left. A goal is something for a test to do, such as to
 * take a branch. runner/search holds the search, which is the same for every ISA. */
#pragma once

#include "isa/support/arena.h"
#include "isa/support/random.h"

#define NO_GOAL UINT32_MAX

/* Node 0 is the entry, and a node that no edge leaves is an exit. Several edges may carry one goal.
 * A goal on no edge is not searched for, but a test that happens to meet it is kept. */
struct flow_graph {
    size_t node_count;
    struct flow_edge {
        uint32_t from, to;
        uint32_t goal; /* may be NO_GOAL */
    } * edges;
    size_t edge_count;
};

struct sequence {
    struct bytes *steps;
    size_t count;
};

/* The sequence must have room for it. */
static inline void sequence_insert(struct sequence *test, size_t at, struct bytes step)
{
    memmove(test->steps + at + 1, test->steps + at, (test->count++ - at) * sizeof step);
    test->steps[at] = step;
}

/* A distance is how far an operand was from meeting a goal, as a small floating-point number that
 * orders as an integer does: its bit length, and then its leading bits. 0 is a goal that was met.
 */
enum {
    DISTANCE_FRACTION_BITS = 15,
    DISTANCE_BITS = 24,
    /* From here on, it was an earlier branch's condition that decided, as in `a && b`. */
    DISTANCE_DECIDED = 257 << DISTANCE_FRACTION_BITS,
    DISTANCE_UNREACHED = (1 << DISTANCE_BITS) - 1,
};

/* Of the number `top` << `shift`. */
static inline uint32_t distance_of(uint64_t top, unsigned shift)
{
    if (top == 0)
        return 0;
    unsigned zeros = __builtin_clzll(top);
    return (64 - zeros + shift) << DISTANCE_FRACTION_BITS |
           (uint32_t)(top << zeros << 1 >> (64 - DISTANCE_FRACTION_BITS));
}

/* How near one step came to each goal. */
struct readings {
    uint32_t *distances; /* by goal */
    uint32_t *goals;     /* those that are not DISTANCE_UNREACHED */
    size_t count;
    uint32_t watched; /* a goal that `solve` will be asked about, or NO_GOAL */
};

/* True if the step has not come so near before. */
static inline bool readings_note(struct readings *readings, uint32_t goal, uint32_t distance)
{
    if (distance >= readings->distances[goal])
        return false;
    if (readings->distances[goal] == DISTANCE_UNREACHED)
        readings->goals[readings->count++] = goal;
    readings->distances[goal] = distance;
    return true;
}

static inline void readings_clear(struct readings *readings)
{
    while (readings->count > 0)
        readings->distances[readings->goals[--readings->count]] = DISTANCE_UNREACHED;
}

static inline struct readings readings_new(struct arena *arena, size_t goal_count)
{
    struct readings readings = {.distances = ARENA_NEW(arena, uint32_t, goal_count),
                                .goals = ARENA_NEW(arena, uint32_t, goal_count),
                                .watched = NO_GOAL};
    for (size_t goal = 0; goal < goal_count; goal++)
        readings.distances[goal] = DISTANCE_UNREACHED;
    return readings;
}

enum step_effect {
    EFFECT_NONE, /* later steps would do the same without it */
    EFFECT_CHANGES,
    EFFECT_ENDS, /* no step can follow it */
};

/* Tells `simplify` whether a test still does all that it is in the suite for. */
struct keeper {
    bool (*accepts)(const struct keeper *keeper, struct sequence test);
    bool (*is_spent)(const struct keeper *keeper); /* it will accept no more */
    void *owner;
};

/* Steps are never written to: a change puts a new one, from `arena`, in the sequence. */
struct subject {
    struct flow_graph graph;
    size_t goal_count;
    size_t fewest_steps, most_steps;

    /* A random step to stand at `at`, which may take values from the steps of `test`. */
    struct bytes (*draw)(struct subject *subject, struct arena *arena, struct random *random,
                         struct sequence test, size_t at);
    /* A step like the one at `at`. */
    struct bytes (*vary)(struct subject *subject, struct arena *arena, struct random *random,
                         struct sequence test, size_t at);
    /* Runs a step after the steps last run at the depths from 0 to `depth` - 1. A step that could
     * not stand in a suite leaves no readings. */
    enum step_effect (*run)(struct subject *subject, struct bytes step, size_t depth,
                            struct readings *readings);
    /* Changes `test`, whose last step was run with a watched goal, so that what was compared there
     * may come out the other way. It has room for `most_steps`. False if there is nothing to try.
     */
    bool (*solve)(struct subject *subject, struct arena *arena, struct random *random,
                  struct sequence *test);
    /* Makes the steps as easy to read as `keeper` allows. */
    void (*simplify)(struct subject *subject, struct arena *arena, struct sequence test,
                     const struct keeper *keeper);
};
