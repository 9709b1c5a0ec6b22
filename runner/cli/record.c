/* `runner record`: fills in or refreshes what test files expect, from a reference. */
#include "runner/cli/commands.h"
#include "runner/cli/shared_flags.h"
#include "runner/judge/recorder.h"
#include "runner/support/printable.h"

#define COMMIT_INTERVAL (250 * MILLISECOND)

static const struct flag memory_flag = {"memory", FLAG_SWITCH, NULL,
                                        "Also record the memory afterwards."};
static const struct flag force_flag = {"force", FLAG_SWITCH, NULL,
                                       "Even turn a result into an error or back."};

struct recording {
    struct rig *rig;
    struct record_settings settings;
    size_t counts[RECORD_RESULT_COUNT];
    struct buffer lines; /* which wait until the batch is in place */
    int64_t next_commit;
    bool has_failed;
    struct error *error;
};

static bool commit(struct recording *recording)
{
    recording->has_failed |= !replacements_commit(recording->settings.batch, recording->error);
    if (!recording->has_failed)
        fputs(buffer_string(&recording->lines), stdout);
    buffer_clear(&recording->lines);
    recording->next_commit = clock_now() + COMMIT_INTERVAL;
    return !recording->has_failed;
}

static bool receive(void *owner, struct trial *trial)
{
    static const char *const words[RECORD_RESULT_COUNT] = {NULL, "RECORDED: ", "SKIP: ", "ERROR: "};
    struct recording *recording = owner;
    struct error reason;
    enum record_result result = record(recording->rig, trial, recording->settings, &reason);
    recording->counts[result]++;
    if (result != RECORD_UNCHANGED) {
        buffer_append_string(&recording->lines, words[result]);
        append_quoted(&recording->lines, trial->test.path);
        if (result != RECORD_WRITTEN) {
            buffer_append_string(&recording->lines, " ");
            append_printable(&recording->lines, reason.message);
        }
        buffer_append_string(&recording->lines, "\n");
    }
    return (!replacements_are_full(recording->settings.batch) &&
            clock_now() < recording->next_commit) ||
           commit(recording);
}

/* A case among many has a label, and ends the reading of its file. A .data file labels only the
 * versions of its one case. */
static bool submit(void *owner, const struct test_file *file, const struct test_case *test)
{
    struct test_case many = {.path = file->path,
                             .skip_reason =
                                 "A file of many cases cannot be rewritten; export them first."};
    const struct case_format *format = case_format_of(file->path);
    bool is_among_many = test->label && format && format->holds_many;
    return rig_submit(((struct recording *)owner)->rig, is_among_many ? &many : test) &&
           !is_among_many;
}

static bool record_files(struct recording *recording, const struct test_files *files,
                         struct name_filter filter)
{
    for (size_t i = 0; i < files->count && rig_is_running(recording->rig); i++)
        cases_load(&(struct test_files){&files->items[i], 1}, filter, submit, recording);
    return rig_drain(recording->rig);
}

static enum exit_status record_on(struct recording *recording, const struct arguments *arguments,
                                  struct error *error)
{
    struct test_paths paths;
    struct name_filter filter;
    if (recording->settings.with_detail && rig_command(recording->rig, 0)->is_classic)
        return UNUSABLE(error, "--memory needs a stream plugin; a classic one reports r0 alone");
    if (!read_case_flags(arguments, &paths, &filter, error) ||
        !rig_await_ready(recording->rig, error))
        return EXIT_UNUSABLE;
    rig_set_receiver(recording->rig, receive, recording);
    struct test_files files = test_files_of(arguments->arena, paths, is_test_name);
    bool is_complete = record_files(recording, &files, filter);
    if (!commit(recording))
        return EXIT_UNUSABLE;
    const size_t *counts = recording->counts;
    printf("Recorded %zu files; %zu were already right, %zu were skipped and %zu failed.\n",
           counts[RECORD_WRITTEN], counts[RECORD_UNCHANGED], counts[RECORD_SKIPPED],
           counts[RECORD_FAILED]);
    if (!is_complete)
        return UNUSABLE(error, "%s",
                        rig_failure(recording->rig) ? rig_failure(recording->rig) : "interrupted");
    if (counts[RECORD_FAILED] > 0)
        return EXIT_FAILED;
    return counts[RECORD_WRITTEN] + counts[RECORD_UNCHANGED] > 0
               ? EXIT_PASSED
               : UNUSABLE(error, "nothing was recorded or checked");
}

static enum exit_status record_main(const struct arguments *arguments, struct error *error)
{
    struct rig_settings settings;
    if (!read_rig_flags(arguments, NULL, &settings, error))
        return EXIT_UNUSABLE;
    /* The one runtime may be named either way. */
    if (arguments_count(arguments, &plugin_path_flag) + (settings.reference.path != NULL) > 1)
        return UNUSABLE(error, "record takes one runtime; name it with --reference");
    if (settings.reference.path)
        settings.plugins[0] = settings.reference;
    settings.reference = (struct plugin_choice){0};
    struct recording recording = {
        .rig = rig_open(&settings, error),
        .settings = {arguments_switch(arguments, &memory_flag),
                     arguments_switch(arguments, &force_flag),
                     ARENA_NEW(arguments->arena, struct replacements, 1)},
        .next_commit = clock_now() + COMMIT_INTERVAL,
        .error = error,
    };
    if (!recording.rig)
        return EXIT_UNUSABLE;
    enum exit_status status = record_on(&recording, arguments, error);
    rig_close(recording.rig);
    buffer_free(&recording.lines);
    return status;
}

const struct command record_command = {
    .name = "record",
    .operands = "[FILE | DIR]...",
    .summary = "Fill in or refresh expected results from a reference (model).",
    .flags = (const struct flag *const[]){REFERENCE_FLAGS, &memory_flag, &force_flag, CASE_FLAGS,
                                          PLUGIN_FLAGS, SELECTION_FLAGS, POOL_FLAGS, NULL},
    .run = record_main,
};
