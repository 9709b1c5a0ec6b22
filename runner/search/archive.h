/* What the search knows of each goal: the shortest test that meets it, or else the test that came
 * nearest. The targets are the goals that are not met, but depend on one that is. */
#pragma once

#include "runner/search/dependence.h"
#include "runner/search/executor.h"

/* The approach level, above a distance of DISTANCE_BITS. Lower is better, and 0 meets the goal. */
typedef int32_t fitness;
#define WORST_FITNESS INT32_MAX

struct archived_goal {
    fitness best;
    struct sequence test;    /* without the steps that have no effect; its last step came nearest */
    struct sequence drifted; /* another as near, and perhaps longer; may be empty */
    size_t size;             /* of the steps of a test that meets the goal */
    bool is_target;
    uint32_t target_index;
    uint32_t attempts; /* of the focused search, since `best` last fell */
};

/* How near a whole test came to a goal. */
struct approach {
    uint32_t distance;
    uint32_t step;   /* the first that came so near */
    uint64_t met_in; /* a bit for each step */
};

struct archive {
    const struct subject *subject;
    const struct dependence *dependence;
    struct archived_goal *goals;
    uint32_t *targets;
    size_t target_count;
    size_t target_changes; /* how often `targets` has changed */
    uint32_t *met;         /* in the order in which they were */
    size_t met_count;
    size_t unmet_count; /* of the goals that are sought */

    struct approach *approaches; /* by goal, of the test last entered */
    uint32_t *approached;
    size_t approached_count;
    struct bytes *trimmed; /* room for a test */
};

void archive_open(struct archive *archive, struct arena *arena, const struct subject *subject);
void archive_close(struct archive *archive);

/* Takes in the test that `executor` has just run, of which `shared` steps were entered before.
 * True if it did better than any test before it. For the goal `focus`, doing as well is enough to
 * be kept, so that the search can drift across a plateau. */
bool archive_enter(struct archive *archive, const struct executor *executor, struct sequence test,
                   size_t shared, uint32_t focus);

/* What is needed to judge a test against targets that appear after it has run. */
struct profile {
    struct profile_entry {
        uint32_t goal;
        struct approach approach;
    } * entries;
    size_t count;
};

/* Of the test last entered. */
struct profile archive_profile(const struct archive *archive, struct arena *arena);
/* Fills `row` with the test's fitness for each target. */
void archive_judge(struct archive *archive, struct profile profile, fitness *row);
