/* A process with all that it has started: how much memory they hold, and how they are made to end.
 * The runner and the supervisor both answer for such families. */
#pragma once

#include "isa/support/buffer.h"

#include <sys/types.h>

/* Kills and reaps all descendants of this process that it may signal, in whatever group. */
void descendants_reap(void);

/* After its leader has been reaped: kills the group, and reaps those of it that this process has
 * adopted. Left as zombies, they would use up a long run's process numbers. */
void group_reap(pid_t group);

/* A pipe that has Linux kill a process group when its holder dies, however that dies. A fork of the
 * holder must close its copy. */
struct lifeline {
    int ends[2];
};

#define NO_LIFELINE ((struct lifeline){{-1, -1}})

struct lifeline lifeline_open(pid_t group);
/* If this is the last copy, it kills what is left of the group. */
void lifeline_close(struct lifeline *lifeline);

#define DEFAULT_MEMORY_LIMIT ((uint64_t)8192 * MIB)

/* Memory is sampled rather than capped: sanitizers and JITs reserve terabytes that they never
 * touch, and a runtime that is refused memory may pass that off as refusing the program. */
struct memory_watch {
    uint64_t limit; /* bytes; 0 for none */
    int64_t next_look;
    uint64_t held;      /* at the last look */
    uint64_t overcount; /* of that, as last measured */
    enum {
        MEMORY_FINE,
        MEMORY_OVER_LIMIT,
        MEMORY_RUNNING_OUT, /* the machine's, into which it is growing */
    } state;
};

/* For a process that has just started. */
struct memory_watch memory_watch_start(uint64_t limit);
/* Kills the family if it holds too much. Between looks it costs nothing, so call it often: at least
 * ten times a second. */
void memory_watch_enforce(struct memory_watch *watch, pid_t pid, int64_t now);
/* As describe_death(), for a family that it killed. */
void memory_watch_describe(struct buffer *out, const struct memory_watch *watch);
