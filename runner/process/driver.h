/* What a pool shares with its drivers, one for each way of reaching a runtime. */
#pragma once

#include "runner/process/child.h"
#include "runner/process/pool.h"

/* One process, and the jobs that it has. */
struct lane {
    struct child child;
    int64_t deadline;
    struct job *job; /* classic */
    /* Stream. A job's place in `in_flight` follows from its request's id. */
    struct job **in_flight;
    size_t in_flight_count;
    uint32_t next_id;
    unsigned failed_starts; /* in a row */
    bool has_greeted;
    bool has_worked;
    bool is_exclusive;
};

struct pool {
    struct arena arena;
    const struct plugin_command *command;
    const struct driver *driver;
    struct pool_settings settings;
    struct offer offer;
    bool has_offer;
    bool is_supervised;
    const char *failure;
    struct job *first_waiting;
    struct job *last_waiting;
    struct lane *lanes;
    size_t lane_count;
};

struct driver {
    void (*open)(struct pool *pool);
    /* Gives waiting jobs to the lane, starting its process if need be. */
    void (*feed)(struct pool *pool, struct lane *lane);
    /* Acts on what the lane's process wrote, on its exit, or on its deadline. */
    void (*review)(struct pool *pool, struct lane *lane, bool is_overdue);
    const char *(*obstacle)(struct arena *arena, const struct test_case *test);
};

extern const struct driver classic_driver;
extern const struct driver stream_driver;
extern const struct driver callback_driver;

struct job *pool_take_waiting(struct pool *pool);
void pool_put_first(struct pool *pool, struct job *job);
void pool_fail(struct pool *pool, const char *format, ...) PRINTF_LIKE(2);

/* The job's Context as it is to be sent. */
struct bytes pool_context_of(const struct pool *pool, const struct job *job);

/* Ends a job. `payload` is its Effects or its message, and is copied. */
void job_finish(struct job *job, enum status status, struct bytes payload);
