/* A pool runs jobs on the processes of one plugin, whichever protocol that speaks. Every job that
 * is submitted ends with an outcome, whatever the plugin does. Nothing here blocks except
 * pools_take_turn(), which is the runner's one event loop. */
#pragma once

#include "isa/harness.h"
#include "plugins/sdk/io.h"
#include "runner/process/manifest.h"

#define DEFAULT_TIMEOUT (10 * SECOND)
enum {
    MOST_JOBS = 1024
};

struct job {
    const struct test_case *test;
    struct arena *arena; /* for the outcome */
    bool is_urgent;      /* it goes before the jobs that are waiting */
    bool wants_fresh_worker;

    bool is_done;
    bool is_suspect; /* the pool's own: it was in flight when a whole plugin died */
    struct outcome outcome;
    struct job *next; /* the pool's own */
};

struct pool_settings {
    size_t jobs;
    int64_t timeout;       /* nanoseconds for each job; 0 for none */
    bool is_timeout_open;  /* nobody chose it, so a plugin's own takes its place */
    uint64_t memory_limit; /* bytes for each job; 0 for none */
    /* How an eBPF program is wrapped. */
    bool as_elf;
    bool with_xdp_prolog;
};

/* A job for each core. */
struct pool_settings pool_default_settings(void);

/* What a plugin said of itself. */
struct offer {
    const char *runtime; /* may be NULL */
    bool is_jit;
    struct gates fixed_gates; /* both sorted */
    struct gates switchable_gates;
    struct service {
        bool is_served;
        uint16_t number;
        struct features features;
    } services[MAX_HARNESSES]; /* by harness_index() */
};

struct pool;

struct pool *pool_open(const struct plugin_command *command, struct pool_settings settings);
/* Leaves no process behind. Jobs that are not done stay so. */
void pool_close(struct pool *pool);

/* NULL until the plugin has started. */
const struct offer *pool_offer(const struct pool *pool);
/* Why the plugin cannot be used any further; otherwise NULL. */
const char *pool_failure(const struct pool *pool);
/* Why the protocol cannot carry the case; otherwise NULL. */
const char *pool_obstacle(const struct pool *pool, struct arena *arena,
                          const struct test_case *test);

/* The job must stay where it is until it is done or the pool is closed. */
void pool_submit(struct pool *pool, struct job *job);

/* Sends, receives and enforces deadlines once. With `may_wait`, it first waits for something to
 * happen, but never so long that the caller would be slow to notice Ctrl-C. */
void pools_take_turn(struct pool *const *pools, size_t count, bool may_wait);
