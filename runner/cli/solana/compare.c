/* `runner run-tests` and `runner exec-fixtures`: targets against a reference, or against what the
 * fixtures hold. */
#include "runner/cli/solana/commands.h"
#include "runner/cli/solana/effects_log.h"
#include "runner/run/conformance.h"

enum {
    DEFAULT_CHUNK_SIZE = 10000,
    MOST_SKIPS_SHOWN = 20,
};

static const struct flag chunk_size_flag = {"chunk-size", FLAG_VALUE, "N",
                                            "Cases in each log file (10000)."};
static const struct flag failures_only_flag = {"failures-only", FLAG_SWITCH, NULL,
                                               "Log only the cases that fail."};
static const struct flag save_failures_flag = {"save-failures", FLAG_SWITCH, NULL,
                                               "Copy those to failed_protobufs/."};
static const struct flag save_successes_flag = {"save-successes", FLAG_SWITCH, NULL,
                                                "Copy those that pass to successful_protobufs/."};
static const struct flag fail_early_flag = {"fail-early", FLAG_SWITCH, NULL,
                                            "Stop at the first failure."};

struct comparing {
    struct batch batch;
    struct effects_log log;
    bool has_lost_output;
    struct error *error;
};

static void print_verdict(const struct batch *batch, struct trial *trial, size_t target,
                          const struct verdict *verdict)
{
    bool is_verbose = arguments_switch(batch->arguments, &verbose_flag);
    if (!is_verbose && (verdict->kind == VERDICT_PASS ||
                        (verdict->kind == VERDICT_SKIP && batch->skipped >= MOST_SKIPS_SHOWN)))
        return;
    char *lines = (char *)arena_copy_string(&trial->arena, verdict->message);
    for (char *gap = lines; verdict->comparison.count > 0 && (gap = strstr(gap, "; "));)
        *gap = '\n';
    batch_print(verdict->kind, trial->test.path,
                verdict->kind != VERDICT_ERROR || verdict->blames_plugin
                    ? batch->targets.names[target]
                    : NULL,
                lines);
}

/* A case fails if any target fails it, and passes only if all pass it. */
static enum verdict_kind judge_targets(struct batch *batch, struct trial *trial,
                                       const struct result *results)
{
    bool has_failed = false;
    bool has_passed = batch_is_served(batch, trial);
    for (size_t i = 0; i < batch->targets.count; i++) {
        struct verdict verdict = results[i].verdict;
        has_failed |= verdict_is_failure(&verdict);
        has_passed &= verdict.kind == VERDICT_PASS;
        if (trial->runs[i].omission != OMISSION_OTHER_HARNESS &&
            !(batch->targets.reference &&
              trial->runs[batch->targets.count].omission == OMISSION_OTHER_HARNESS))
            print_verdict(batch, trial, i, &verdict);
    }
    if (has_failed)
        return VERDICT_FAIL;
    return has_passed ? VERDICT_PASS : VERDICT_SKIP;
}

static const struct bytes *effects_of(const struct run *run)
{
    return !run->omission && run->job.outcome.status == STATUS_OK ? &run->job.outcome.effects
                                                                  : NULL;
}

static bool log_trial(struct comparing *comparing, struct trial *trial)
{
    const struct targets *targets = &comparing->batch.targets;
    const struct bytes *effects[MAX_RUNTIMES + 1] = {targets->reference
                                                         ? effects_of(&trial->runs[targets->count])
                                                         : &trial->test.expected.effects};
    for (size_t i = 0; i < targets->count; i++)
        effects[i + 1] = effects_of(&trial->runs[i]);
    return effects_log_write(&comparing->log, &comparing->batch, trial, effects, comparing->error);
}

static bool write_outputs(struct comparing *comparing, struct trial *trial, bool has_failed)
{
    const struct arguments *arguments = comparing->batch.arguments;
    if ((has_failed || !arguments_switch(arguments, &failures_only_flag)) &&
        !log_trial(comparing, trial))
        return false;
    return !arguments_switch(arguments, has_failed ? &save_failures_flag : &save_successes_flag) ||
           batch_copy(&comparing->batch, has_failed ? "failed_protobufs" : "successful_protobufs",
                      trial->test.path, comparing->error);
}

static bool receive(void *owner, struct trial *trial, const struct result *results)
{
    struct comparing *comparing = owner;
    struct batch *batch = &comparing->batch;
    const struct arguments *arguments = batch->arguments;
    /* It may be cut short, so it is no mere skip. */
    if (!batch->targets.reference && !trial->test.file_error && !trial->test.expected.has_effects &&
        is_fixture_path(trial->test.path)) {
        batch_fail(batch, trial->test.path, NO_OUTPUT_MESSAGE);
        return !arguments_switch(arguments, &fail_early_flag);
    }
    enum verdict_kind kind = judge_targets(batch, trial, results);
    bool has_failed = kind == VERDICT_FAIL;
    if (kind == VERDICT_SKIP) {
        batch->skipped++;
        return true;
    }
    ++*(has_failed ? &batch->failed : &batch->done);
    comparing->has_lost_output =
        !trial->test.file_error && !write_outputs(comparing, trial, has_failed);
    return !comparing->has_lost_output &&
           !(has_failed && arguments_switch(arguments, &fail_early_flag));
}

static bool run_cases(struct comparing *comparing)
{
    struct conformance run = {.rig = comparing->batch.rig,
                              .paths = {comparing->batch.files.items, comparing->batch.files.count},
                              .filter = batch_filter(&comparing->batch),
                              .receive = receive,
                              .owner = comparing};
    bool is_ready = rig_await_ready(run.rig, comparing->error);
    if (is_ready)
        conformance_run(&run);
    return is_ready;
}

static const char *library_stem(struct arena *arena, const char *name)
{
    struct text last = plugin_base_name(name);
    char *stem = arena_copy(arena, last.data, last.size);
    if (strrchr(stem, '.'))
        *strrchr(stem, '.') = '\0';
    return stem[0] && stem[0] != '.' ? stem : "target";
}

static enum exit_status compare(const struct arguments *arguments, struct targets targets,
                                struct error *error)
{
    struct comparing comparing = {.batch.targets = targets, .error = error};
    struct batch *batch = &comparing.batch;
    struct arena *arena = arguments->arena;
    uint64_t chunk_size = DEFAULT_CHUNK_SIZE;
    if (!arguments_number(arguments, &chunk_size_flag, 1, INT32_MAX, &chunk_size, error) ||
        !targets_read(arguments, &batch->targets, error) ||
        !batch_open(batch, arguments, NULL, error) ||
        !batch_open_output(batch, "test_results", error))
        return batch_abandon(batch);
    comparing.log.chunk_size = chunk_size;
    effects_log_add_side(&comparing.log, arena,
                         targets.reference ? library_stem(arena, targets.reference) : "expected");
    for (size_t i = 0; i < batch->targets.count; i++)
        effects_log_add_side(&comparing.log, arena,
                             targets.reference ? library_stem(arena, batch->targets.names[i])
                                               : "actual");
    if (!batch_start(batch, error) || !run_cases(&comparing))
        return batch_abandon(batch);
    bool is_complete = effects_log_close(&comparing.log, error) && !comparing.has_lost_output &&
                       batch_is_complete(batch, error);
    printf("Total test cases: %zu\nPassed: %zu, Failed: %zu, Skipped: %zu\n",
           batch->done + batch->failed + batch->skipped, batch->done, batch->failed,
           batch->skipped);
    return is_complete ? batch_finish(batch, error) : batch_abandon(batch);
}

static enum exit_status run_tests(const struct arguments *arguments, struct error *error)
{
    return compare(arguments,
                   (struct targets){.reference = reference_of(arguments), .log_level = QUIET_LOG},
                   error);
}

static enum exit_status exec_fixtures(const struct arguments *arguments, struct error *error)
{
    return compare(arguments, (struct targets){.log_level = NOTICE_LOG}, error);
}

#define COMPARE_FLAGS                                                                              \
    &input_flag, &output_dir_flag, &harness_flag, PROCESS_FLAGS, &randomize_flag, &verbose_flag,   \
        MODE_FLAGS, &chunk_size_flag, &failures_only_flag, &save_failures_flag,                    \
        &save_successes_flag, &fail_early_flag

static const struct short_flag short_flags[] = {
    SOLANA_SHORT_FLAGS,
    {"r", &randomize_flag},
    {"d", &debug_mode_flag},
    {"c", &consensus_mode_flag},
    {"cb", &core_bpf_mode_flag},
    {"ch", &chunk_size_flag},
    {"f", &failures_only_flag},
    {"sf", &save_failures_flag},
    {"ss", &save_successes_flag},
    {"fe", &fail_early_flag},
    {0},
};

const struct command run_tests_command = {
    .name = "run-tests",
    .operands = "",
    .summary = "Solana: compare targets with a reference.",
    .flags = (const struct flag *const[]){&solana_target_flag, &targets_flag, COMPARE_FLAGS, NULL},
    .short_flags = short_flags,
    .run = run_tests,
};

const struct command exec_fixtures_command = {
    .name = "exec-fixtures",
    .operands = "",
    .summary = "Solana: compare a target with the Effects that fixtures hold.",
    .flags = (const struct flag *const[]){&target_flag, COMPARE_FLAGS, NULL},
    .short_flags = short_flags,
    .run = exec_fixtures,
};
