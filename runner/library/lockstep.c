/* The public API, as a shell over a conformance run. */
#include "runner/library/lockstep.h"

#include "isa/bpf/assembler.h"
#include "isa/bpf/sbpf/program.h"
#include "library_home.h"
#include "plugins/sdk/ebpf_plugin.h"
#include "runner/process/home.h"
#include "runner/run/conformance.h"
#include "runner/support/version.h"

#include <stdio.h>
#include <stdlib.h>

#define SAME_VERDICT(name) _Static_assert((int)LOCKSTEP_##name == VERDICT_##name, #name)
SAME_VERDICT(PASS);
SAME_VERDICT(FAIL);
SAME_VERDICT(ERROR);
SAME_VERDICT(SKIP);
SAME_VERDICT(KNOWN);

struct lockstep_cases {
    struct arena arena;
    struct test_paths paths;
};

struct lockstep_results {
    struct arena arena;
    struct lockstep_result *items;
    size_t count;
    bool has_checked;
    bool has_failed;
};

static bool publish(struct lockstep_error *public, const struct error *error)
{
    if (public)
        snprintf(public->message, sizeof public->message, "%s", error->message);
    return false;
}

static void *new_zeroed(size_t size)
{
    return memset(must_reallocate(NULL, size), 0, size);
}

const char *lockstep_version(void)
{
    return LOCKSTEP_VERSION;
}

static bool assemble(struct arena *arena, const char *isa, const char *source, struct bytes *bytes,
                     struct error *error)
{
    struct bpf_assembler assembler = {.arena = arena};
    struct bpf_code code;
    if (!bpf_dialect_named(text_of(isa), &assembler.dialect, error) ||
        !bpf_assemble(&assembler, "source", text_of(source), &code, error))
        return false;
    if (code.count == 0)
        return FAIL(error, "the source holds no instructions");
    if (assembler.dialect != DIALECT_EBPF)
        code = sbpf_program_of_assembly(arena, sbpf_version_of(assembler.dialect), code).linked;
    *bytes = bpf_code_bytes(code);
    return true;
}

bool lockstep_assemble(const char *isa, const char *source, uint8_t **code, size_t *size,
                       struct lockstep_error *error)
{
    struct arena arena = {0};
    struct error cause;
    struct bytes bytes;
    bool is_assembled = assemble(&arena, isa, source, &bytes, &cause);
    if (is_assembled) {
        *code = memcpy(must_reallocate(NULL, bytes.size), bytes.data, bytes.size);
        *size = bytes.size;
    }
    arena_free(&arena);
    return is_assembled || publish(error, &cause);
}

struct lockstep_cases *lockstep_cases_new(void)
{
    return new_zeroed(sizeof(struct lockstep_cases));
}

bool lockstep_cases_add(struct lockstep_cases *cases, const char *path,
                        struct lockstep_error *error)
{
    struct arena *arena = &cases->arena;
    struct error cause;
    path = path ? arena_copy_string(arena, path) : home_path(arena, LIBRARY_HOME, BUNDLED_TESTS);
    return test_paths_add(arena, &cases->paths, path, &cause) || publish(error, &cause);
}

void lockstep_cases_free(struct lockstep_cases *cases)
{
    if (cases)
        arena_free(&cases->arena);
    free(cases);
}

struct callback_runtime {
    struct ebpf_runtime runtime;
    const struct lockstep_options *options;
};

static enum status call_back(struct ebpf_call *call)
{
    const struct lockstep_options *options =
        ((const struct callback_runtime *)call->runtime)->options;
    struct lockstep_ebpf_call public = {
        .program = call->program.data,
        .program_size = call->program.size,
        .memory = call->memory,
        .memory_size = call->memory_size,
    };
    const char *refusal = options->callback(options->callback_data, &public);
    call->r0 = public.r0;
    return refusal ? ebpf_refuse(call, STATUS_REJECTED, "%s", refusal) : STATUS_OK;
}

static bool read_settings(const struct lockstep_options *options, struct rig_settings *settings,
                          struct error *error)
{
    if (options->size != sizeof *options)
        return FAIL(error, "set options.size to sizeof(struct lockstep_options)");
    if (options->callback &&
        (options->plugin_path || options->plugin_options || options->plugin_launcher))
        return FAIL(error, "give a plugin or a callback, not both");
    if (options->cpu_version > EBPF_LATEST_CPU || options->jobs > MOST_JOBS)
        return FAIL(error, "cpu_version is at most %d, and jobs at most %d", EBPF_LATEST_CPU,
                    MOST_JOBS);
    *settings = (struct rig_settings){
        .plugins[0] = {.path = options->plugin_path ? options->plugin_path : DEFAULT_PLUGIN,
                       .is_bundled = !options->plugin_path,
                       .options = options->plugin_options,
                       .launcher = options->plugin_launcher,
                       .home = LIBRARY_HOME},
        .plugin_count = 1,
        .reference = {.path = options->reference,
                      .options = options->reference_options,
                      .launcher = options->reference_launcher,
                      .home = LIBRARY_HOME},
        .pools = pool_default_settings(),
        .selection.version = options->cpu_version,
    };
    if (options->jobs)
        settings->pools.jobs = options->jobs;
    settings->pools.is_timeout_open = !options->timeout_milliseconds;
    if (options->timeout_milliseconds)
        settings->pools.timeout = options->timeout_milliseconds * MILLISECOND;
    return selection_add_groups(settings->selection.included, options->include_groups, error) &&
           selection_add_groups(settings->selection.excluded, options->exclude_groups, error);
}

static bool keep_result(void *owner, struct trial *trial, const struct result *result)
{
    (void)trial;
    struct lockstep_results *results = owner;
    struct arena *arena = &results->arena;
    if (result->omission == OMISSION_OTHER_HARNESS)
        return true;
    struct lockstep_result kept = {
        .name = arena_copy_string(arena, result->name),
        .verdict = (enum lockstep_verdict)result->verdict.kind,
        .message = result->verdict.message ? arena_copy_string(arena, result->verdict.message) : "",
        .cause = result->cause ? arena_copy_string(arena, result->cause) : "",
    };
    ARENA_APPEND(arena, results->items, results->count, kept);
    results->has_checked |= result->verdict.kind != VERDICT_SKIP;
    results->has_failed |= verdict_is_failure(&result->verdict);
    return true;
}

static bool run_cases(const struct lockstep_cases *cases, const struct lockstep_options *options,
                      struct lockstep_results *results, struct error *error)
{
    struct rig_settings settings;
    if (!read_settings(options, &settings, error))
        return false;
    struct callback_runtime callback = {{.run = call_back}, options};
    struct plugin_service service = ebpf_service(&callback.runtime);
    if (options->callback)
        settings.plugins[0] = (struct plugin_choice){.path = "callback", .service = &service};
    struct rig *rig = rig_open(&settings, error);
    if (!rig)
        return false;
    struct arena arena = {0};
    struct conformance run = {
        .rig = rig, .paths = cases->paths, .receive = keep_result, .owner = results};
    bool has_run = (!options->expected_failures ||
                    known_failures_read(&arena, options->expected_failures, &run.known, error)) &&
                   rig_await_ready(rig, error);
    if (has_run)
        conformance_run(&run);
    if (has_run && rig_failure(rig))
        has_run = FAIL(error, "%s", rig_failure(rig));
    if (has_run && *run.gap.message)
        has_run = FAIL(error, "%s", run.gap.message);
    rig_close(rig);
    arena_free(&arena);
    return has_run;
}

/* Writing to a plugin that has died must not kill the caller. */
static bool run_without_sigpipe(const struct lockstep_cases *cases,
                                const struct lockstep_options *options,
                                struct lockstep_results *results, struct error *error)
{
    sigset_t sigpipe;
    sigset_t before;
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
    bool has_run = run_cases(cases, options, results, error);
    if (!sigismember(&before, SIGPIPE))
        sigtimedwait(&sigpipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_run;
}

struct lockstep_results *lockstep_run(const struct lockstep_cases *cases,
                                      const struct lockstep_options *options,
                                      struct lockstep_error *error)
{
    struct lockstep_results *results = new_zeroed(sizeof *results);
    struct error cause;
    struct sigaction on_child;
    sigaction(SIGCHLD, NULL, &on_child);
    if (on_child.sa_handler == SIG_IGN || on_child.sa_flags & SA_NOCLDWAIT)
        error_set(&cause, "SIGCHLD is ignored, so a plugin's exit status would be lost");
    else if (run_without_sigpipe(cases, options, results, &cause))
        return results;
    publish(error, &cause);
    lockstep_results_free(results);
    return NULL;
}

bool lockstep_results_passed(const struct lockstep_results *results)
{
    return results->has_checked && !results->has_failed;
}

size_t lockstep_results_count(const struct lockstep_results *results)
{
    return results->count;
}

const struct lockstep_result *lockstep_results_at(const struct lockstep_results *results,
                                                  size_t index)
{
    return index < results->count ? &results->items[index] : NULL;
}

void lockstep_results_free(struct lockstep_results *results)
{
    if (results)
        arena_free(&results->arena);
    free(results);
}
