/* Runs tests. The steps that a test shares with the start of the one before it are not run again:
 * their readings are kept here, and the subject keeps a snapshot after each. */
#pragma once

#include "isa/subject.h"
#include "isa/support/buffer.h"

struct reading {
    uint32_t goal;
    uint32_t distance;
};

struct executed_step {
    struct buffer bytes;
    enum step_effect effect;
    struct reading *readings;
    size_t reading_count;
    struct buffer room; /* for the readings */
};

struct executor {
    struct subject *subject;
    struct readings readings;
    struct executed_step *steps;
    size_t depth; /* how many of `steps` the subject has snapshots for */
    uint64_t steps_run;
};

void executor_open(struct executor *executor, struct arena *arena, struct subject *subject);
void executor_close(struct executor *executor);

/* Cuts `test` after a step that ends it, and returns how many steps were shared. With a `watched`
 * goal, the last step is never shared. */
size_t executor_run(struct executor *executor, struct sequence *test, uint32_t watched);
