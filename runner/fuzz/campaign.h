/* A fuzzing campaign, for any harness that can generate and shrink. Program number N is drawn from
 * the Nth random sequence of the seed and judged in order, so a seed gives the same findings at any
 * number of jobs, and a checkpoint is small. */
#pragma once

#include "runner/fuzz/checkpoint.h"
#include "runner/fuzz/corpus.h"
#include "runner/fuzz/findings.h"

struct campaign {
    struct arena *arena;
    struct rig *rig; /* ready, with one plugin and a reference */
    const struct harness *harness;
    struct corpus corpus; /* may be empty */
    const char *folder;
    int64_t duration;       /* nanoseconds; 0 for no limit */
    uint64_t program_limit; /* the number at which to stop */
    bool has_seed;          /* without one, the checkpoint's serves, or else `state.seed` */
    /* Called about ten times a second, and after each new finding. */
    void (*on_progress)(const struct campaign *campaign);
    void *owner;

    struct checkpoint state;
    struct findings findings;
    uint64_t first_program; /* of this run */
    int64_t started;
    int lock;
};

/* Takes the folder, and resumes the campaign that it holds. */
bool campaign_open(struct campaign *campaign, struct error *error);
/* Runs until a limit is reached or the rig stops. False if something could not be written. */
bool campaign_run(struct campaign *campaign, struct error *error);
void campaign_close(struct campaign *campaign);
