#include "runner/judge/rig.h"

#include "plugins/sdk/io.h"
#include "runner/judge/difference.h"

#include <inttypes.h>

enum {
    MOST_TRIALS = 2048,
    SUBMISSIONS_A_TURN = 256,
    SLOW_TRIALS_A_JOB = 4,
    MOST_PROBE_TRIES = 3,
};
#define MOST_BYTES (16 * MIB)

struct runtime {
    struct plugin_command command;
    enum {
        PROBE_NOT_TRIED,
        PROBE_PASSED,
        PROBE_FAILED
    } probes[MAX_HARNESSES];
};

struct rig {
    struct arena arena;
    struct rig_settings settings;
    struct runtime runtimes[MAX_RUNTIMES + 1];
    struct pool *pools[MAX_RUNTIMES + 1];
    size_t runtime_count;
    trial_receiver *receive;
    void *owner;
    bool is_stopped;
    int64_t deadline;

    struct trial *oldest;
    struct trial *newest;
    size_t trial_count;
    size_t trial_bytes;
    size_t submissions;
    struct trial *tried; /* the last of rig_try() */
    struct trial *probed;
};

static void free_trial(struct trial *trial)
{
    if (!trial)
        return;
    struct arena arena = trial->arena;
    arena_free(&arena);
}

void rig_close(struct rig *rig)
{
    for (size_t i = 0; i < rig->runtime_count; i++)
        if (rig->pools[i])
            pool_close(rig->pools[i]);
    for (struct trial *trial; (trial = rig->oldest); free_trial(trial))
        rig->oldest = trial->next;
    free_trial(rig->tried);
    free_trial(rig->probed);
    struct arena arena = rig->arena;
    arena_free(&arena);
}

struct rig *rig_open(const struct rig_settings *settings, struct error *error)
{
    struct arena arena = {0};
    struct rig *rig = ARENA_NEW(&arena, struct rig, 1);
    rig->arena = arena;
    rig->settings = *settings;
    rig->deadline = NEVER;
    rig->runtime_count = settings->plugin_count + (settings->reference.path != NULL);
    for (size_t i = 0; i < rig->runtime_count; i++) {
        struct plugin_choice choice =
            i < settings->plugin_count ? settings->plugins[i] : settings->reference;
        if (!plugin_resolve(&rig->arena, choice, &rig->runtimes[i].command, error)) {
            rig_close(rig);
            return NULL;
        }
    }
    for (size_t i = 0; i < rig->runtime_count; i++)
        rig->pools[i] = pool_open(&rig->runtimes[i].command, settings->pools);
    return rig;
}

const char *rig_failure(const struct rig *rig)
{
    for (size_t i = 0; i < rig->runtime_count; i++)
        if (pool_failure(rig->pools[i]))
            return pool_failure(rig->pools[i]);
    return NULL;
}

bool rig_is_interrupted(const struct rig *rig)
{
    return rig->settings.interruption && *rig->settings.interruption;
}

bool rig_is_running(struct rig *rig)
{
    rig->is_stopped |= rig_is_interrupted(rig) || rig_failure(rig);
    return !rig->is_stopped;
}

static bool take_turn(struct rig *rig, bool may_wait)
{
    if (rig_is_running(rig))
        pools_take_turn(rig->pools, rig->runtime_count, may_wait);
    rig->is_stopped |= clock_now() > rig->deadline;
    return rig_is_running(rig);
}

bool rig_await_ready(struct rig *rig, struct error *error)
{
    for (size_t i = 0; i < rig->runtime_count; i++)
        while (!pool_offer(rig->pools[i]) && take_turn(rig, true)) {
        }
    return rig_is_running(rig) ||
           FAIL(error, "%s", rig_failure(rig) ? rig_failure(rig) : "interrupted");
}

const struct rig_settings *rig_settings(const struct rig *rig)
{
    return &rig->settings;
}

const struct plugin_command *rig_command(const struct rig *rig, size_t runtime)
{
    return &rig->runtimes[runtime].command;
}

const struct offer *rig_offer(const struct rig *rig, size_t runtime)
{
    return pool_offer(rig->pools[runtime]);
}

struct features rig_features(const struct rig *rig, size_t runtime, const struct harness *harness)
{
    const struct selection *selection = &rig->settings.selection;
    struct features offered = rig_offer(rig, runtime)->services[harness_index(harness)].features;
    /* A group that the user asks for is tried, not skipped, whatever the plugin declares. */
    offered.groups |= selection->included[harness_index(harness)];
    return features_in_common(
        offered,
        selection_features(selection, harness, plugin_declares_nothing(rig_command(rig, runtime))));
}

static struct run omitted(enum omission omission, const char *reason)
{
    return (struct run){.omission = omission, .omission_reason = reason, .job.is_done = true};
}

/* A runtime would ignore such a gate, or abort. NULL if the case has none. */
static const char *describe_unknown_gate(const struct offer *offer, struct trial *trial)
{
    const struct test_case *test = &trial->test;
    if (!test->harness->gates_of || offer->fixed_gates.count + offer->switchable_gates.count == 0)
        return NULL;
    struct gates gates = test->harness->gates_of(&trial->arena, test);
    for (size_t i = 0; i < gates.count; i++)
        if (!gates_contain(offer->fixed_gates, gates.ids[i]) &&
            !gates_contain(offer->switchable_gates, gates.ids[i]))
            return arena_printf(&trial->arena, "The plugin does not know feature %" PRIu64 ".",
                                gates.ids[i]);
    return NULL;
}

static struct run plan_run(const struct rig *rig, size_t runtime, struct trial *trial)
{
    const struct test_case *test = &trial->test;
    const struct offer *offer = rig_offer(rig, runtime);
    if (test->file_error)
        return omitted(OMISSION_OTHER, test->file_error);
    if (test->harness && !offer->services[harness_index(test->harness)].is_served)
        return omitted(OMISSION_OTHER_HARNESS, "The plugin does not serve this harness.");
    if (test->skip_reason || !test->harness)
        return omitted(OMISSION_OTHER, test->skip_reason);
    struct features offered = rig_features(rig, runtime, test->harness);
    if (test->needs.version > offered.version || test->needs.groups & ~offered.groups)
        return omitted(OMISSION_BY_FEATURES, "Test file contains unsupported instructions.");
    if (!features_cover(offered, test->needs))
        return omitted(OMISSION_OTHER,
                       "The program or its memory is beyond the plugin's stated limit.");
    if (test->no_jit && offer->is_jit)
        return omitted(OMISSION_OTHER,
                       arena_printf(&trial->arena, "Not for a JIT. %s", test->no_jit));
    const char *obstacle = pool_obstacle(rig->pools[runtime], &trial->arena, test);
    obstacle = obstacle ? obstacle : describe_unknown_gate(offer, trial);
    if (obstacle)
        return omitted(OMISSION_OTHER, obstacle);
    return (struct run){.job = {.test = test, .arena = &trial->arena}};
}

enum haste {
    IN_TURN,
    AT_ONCE,
    AT_ONCE_IN_FRESH_WORKER,
};

static struct trial *start_trial(struct rig *rig, const struct test_case *test, uint32_t runtimes,
                                 enum haste haste)
{
    struct arena arena = {0};
    struct trial *trial = ARENA_NEW(&arena, struct trial, 1);
    trial->runs = arena_allocate(&arena, rig->runtime_count * sizeof(struct run));
    trial->test = test_case_copy(&arena, test);
    trial->arena = arena;
    for (size_t i = 0; i < rig->runtime_count; i++) {
        struct run *run = &trial->runs[i];
        *run = runtimes & 1U << i ? plan_run(rig, i, trial) : omitted(OMISSION_OTHER, "Not asked.");
        run->job.is_urgent = haste != IN_TURN;
        run->job.wants_fresh_worker = haste == AT_ONCE_IN_FRESH_WORKER;
        if (run->omission == OMISSION_NONE)
            pool_submit(rig->pools[i], &run->job);
    }
    return trial;
}

static bool is_done(const struct rig *rig, const struct trial *trial)
{
    for (size_t i = 0; i < rig->runtime_count; i++)
        if (!trial->runs[i].job.is_done)
            return false;
    return true;
}

/* The memory that its trial will come to hold. */
static size_t weight_of(const struct test_case *test)
{
    return test->context.size + test->expected.effects.size +
           (test->harness ? test->harness->effects_size : 0);
}

static void deliver(struct rig *rig)
{
    for (struct trial *trial; (trial = rig->oldest) && !rig->is_stopped && is_done(rig, trial);) {
        rig->oldest = trial->next;
        rig->trial_count--;
        rig->trial_bytes -= weight_of(&trial->test);
        rig->is_stopped |= !rig->receive(rig->owner, trial);
        free_trial(trial);
    }
}

void rig_set_deadline(struct rig *rig, int64_t deadline)
{
    rig->deadline = deadline;
}

void rig_set_receiver(struct rig *rig, trial_receiver *receive, void *owner)
{
    rig->receive = receive;
    rig->owner = owner;
}

/* Delivers until at most `count` trials and `bytes` of cases are in flight. */
static bool deliver_down_to(struct rig *rig, size_t count, size_t bytes)
{
    deliver(rig);
    while ((rig->trial_count > count || rig->trial_bytes > bytes) && take_turn(rig, true))
        deliver(rig);
    return rig_is_running(rig);
}

bool rig_submit(struct rig *rig, const struct test_case *test)
{
    rig->is_stopped |= rig_is_interrupted(rig);
    if (rig->is_stopped)
        return false;
    struct trial *trial = start_trial(rig, test, EVERY_RUNTIME, IN_TURN);
    *(rig->oldest ? &rig->newest->next : &rig->oldest) = trial;
    rig->newest = trial;
    rig->trial_count++;
    rig->trial_bytes += weight_of(test);
    /* An urgent job waits for those that a plugin already has, and at the end they are lost. */
    if (test->harness && test->harness->slowest_case_seconds > 0 && !is_done(rig, trial))
        return take_turn(rig, false) &&
               deliver_down_to(rig, SLOW_TRIALS_A_JOB * rig->settings.pools.jobs, MOST_BYTES);
    if (++rig->submissions % SUBMISSIONS_A_TURN != 0 && rig->trial_bytes <= MOST_BYTES)
        return true;
    take_turn(rig, false);
    return deliver_down_to(rig, MOST_TRIALS, MOST_BYTES);
}

bool rig_drain(struct rig *rig)
{
    return deliver_down_to(rig, 0, 0);
}

/* The trial is kept in `holder`, since a pool may still point into it if the rig stops. */
static struct trial *try_in(struct rig *rig, struct trial **holder, const struct test_case *test,
                            uint32_t runtimes, bool in_fresh_worker)
{
    if (!rig_is_running(rig))
        return NULL;
    struct trial *trial =
        start_trial(rig, test, runtimes, in_fresh_worker ? AT_ONCE_IN_FRESH_WORKER : AT_ONCE);
    free_trial(*holder);
    *holder = trial;
    while (!is_done(rig, trial))
        if (!take_turn(rig, true))
            return NULL;
    return trial;
}

struct trial *rig_try(struct rig *rig, const struct test_case *test, uint32_t runtimes,
                      bool in_fresh_worker)
{
    return try_in(rig, &rig->tried, test, runtimes, in_fresh_worker);
}

bool rig_runs_valid_programs(struct rig *rig, size_t runtime, const struct harness *harness)
{
    __auto_type known = &rig->runtimes[runtime].probes[harness_index(harness)];
    if (*known == PROBE_NOT_TRIED && harness->probe) {
        struct arena arena = {0};
        struct test_case probe = harness->probe(&arena);
        probe.needs = (struct features){0};
        const struct run *run;
        /* One death from outside must not fail every refusal of the run. */
        unsigned tries = 0;
        do {
            struct trial *trial = try_in(rig, &rig->probed, &probe, 1U << runtime, false);
            run = trial ? &trial->runs[runtime] : NULL;
        } while (run && run->job.outcome.status == STATUS_CRASH && ++tries < MOST_PROBE_TRIES);
        bool passes = run && run->omission == OMISSION_NONE && run->job.outcome.status == STATUS_OK;
        if (passes) {
            struct comparison comparison =
                effects_compare(&arena, harness, probe.expected.effects, run->job.outcome.effects);
            passes = comparison.is_decoded && comparison.count == 0 && !comparison.unchecked;
        }
        *known = passes ? PROBE_PASSED : PROBE_FAILED;
        arena_free(&arena);
    }
    return *known == PROBE_PASSED;
}
