#include "runner/run/conformance.h"

#include "isa/solana/harnesses.h"

enum {
    MOST_SECOND_TRIES = 20
};

static struct result judge_run(struct conformance *run, struct trial *trial, size_t plugin)
{
    struct verdict verdict = judge(run->rig, trial, plugin);
    known_failures_apply(&run->known, trial, &verdict);
    if (verdict_is_failure(&verdict) && verdict.blames_plugin &&
        run->second_tries++ < MOST_SECOND_TRIES)
        judge_again_alone(run->rig, trial, plugin, &verdict);
    if (verdict_is_failure(&verdict) && run->fails_fast)
        run->early_end = "--fail_fast met a failure";
    return result_of_trial(trial, plugin, &verdict, run->wants_details);
}

/* A plugin chooses its harnesses, but a hosted library may have lost a symbol in its build. */
static void note_missing_entry_point(struct conformance *run, struct trial *trial)
{
    const struct rig_settings *settings = rig_settings(run->rig);
    bool needs_reference = false;
    for (size_t i = 0; i < settings->plugin_count + needs_reference && !*run->gap.message; i++) {
        bool is_plugin = i < settings->plugin_count;
        const struct plugin_choice *choice =
            is_plugin ? &settings->plugins[i] : &settings->reference;
        if (trial->runs[i].omission != OMISSION_OTHER_HARNESS)
            needs_reference = settings->reference.path;
        else if (text_equals(plugin_base_name(choice->path), LIBRARY_HOST))
            error_set(&run->gap, "%s%s has no %s_v1, so its cases were not run",
                      is_plugin ? "" : "the reference ", plugin_label(&trial->arena, choice),
                      solana_harness_of(trial->test.harness)->stem);
    }
}

static bool receive(void *owner, struct trial *trial)
{
    struct conformance *run = owner;
    struct result results[MAX_RUNTIMES];
    if (solana_harness_of(trial->test.harness))
        note_missing_entry_point(run, trial);
    for (size_t i = 0; i < rig_settings(run->rig)->plugin_count; i++)
        results[i] = judge_run(run, trial, i);
    return run->receive(run->owner, trial, results) && !run->early_end;
}

static bool submit(void *owner, const struct test_file *file, const struct test_case *test)
{
    (void)file;
    const struct conformance *run = owner;
    struct test_case checkable = *test;
    if (!test->skip_reason && !expects_anything(&test->expected) &&
        !rig_settings(run->rig)->reference.path)
        checkable.skip_reason = "Test file expects neither a result nor an error.";
    return rig_submit(run->rig, &checkable);
}

static uint32_t unserved_harnesses(const struct rig *rig)
{
    uint32_t served = 0;
    for (size_t plugin = 0; plugin < rig_settings(rig)->plugin_count; plugin++)
        for (size_t i = 0; harness_at(i); i++)
            served |= (uint32_t)rig_offer(rig, plugin)->services[i].is_served << i;
    return ~served;
}

void conformance_start_reading(struct conformance *run)
{
    if (!run->reader)
        run->reader = read_ahead_start(run->paths, run->filter, rig_settings(run->rig)->pools.jobs);
}

void conformance_stop_reading(struct conformance *run)
{
    if (run->reader)
        read_ahead_stop(run->reader);
    run->reader = NULL;
}

void conformance_run(struct conformance *run)
{
    conformance_start_reading(run);
    run->filter.unserved = unserved_harnesses(run->rig);
    rig_set_receiver(run->rig, receive, run);
    if (!(read_ahead_visit(run->reader, run->filter.unserved, submit, run) &&
          rig_drain(run->rig)) &&
        !run->early_end)
        run->early_end = rig_failure(run->rig) ? "a plugin cannot be used" : "interrupted";
    run->loaded = read_ahead_progress(run->reader);
    conformance_stop_reading(run);
}
