/* A campaign's findings: one test file for each cause, in its output folder. No file there is ever
 * replaced. */
#pragma once

#include "runner/fuzz/checkpoint.h"
#include "runner/fuzz/reducer.h"

#define ORDER_DEPENDENT_CAUSE "a divergence that depends on earlier programs"

struct findings {
    struct arena *arena;
    const char *folder;
    struct stored_finding {
        const char *cause;
        const char *path;
        const char *symptom;
    } * items;
    size_t count;
    struct suspects suspects;
};

/* Counts the files in the folder on which the runtimes still diverge. `listed` are those that a
 * campaign had when it stopped. If one of them is gone or now passes, `has_lost_one` is set.
 * Otherwise an order-dependent one counts too, though it passes alone. Fails if the rig stops. */
bool findings_recheck(struct findings *findings, struct rig *rig, struct names listed,
                      bool *has_lost_one, struct error *error);

/* Their paths in the folder, sorted. */
struct names findings_names(struct arena *arena, const struct findings *findings);

/* The place of a suspect that the case contains, or NO_SUSPECT. */
#define NO_SUSPECT SIZE_MAX
size_t findings_suspect_in(const struct findings *findings, struct arena *scratch,
                           const struct test_case *test);

/* False for most divergences that contain something already blamed. Some are reduced all the same,
 * in case they hide another bug. */
bool findings_should_reduce(const struct findings *findings, size_t suspect);

/* Writes the finding unless its cause has one. */
bool findings_add(struct findings *findings, struct arena *scratch, const struct rig *rig,
                  const struct finding *finding, const char *origin, struct error *error);

/* Writes `file` under a new name made of the test's cause, unless it is there already. Returns its
 * path, or NULL. */
const char *finding_store(struct arena *arena, const char *folder, const struct test_case *test,
                          struct bytes file, struct error *error);
