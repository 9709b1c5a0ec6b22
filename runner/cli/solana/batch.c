#include "runner/cli/solana/batch.h"

#include "runner/run/result.h"
#include "runner/support/files.h"
#include "runner/support/printable.h"

const struct flag input_flag = {"input", FLAG_VALUE, "PATH",
                                "A file, or a folder to search recursively."};
const struct flag harness_flag = {"default-harness-type", FLAG_VALUE, "NAME",
                                  "For files that do not name theirs (InstrHarness)."};
const struct flag verbose_flag = {"verbose", FLAG_SWITCH, NULL, "Print a line for every file."};

static bool is_solana_or_bin_path(const char *name)
{
    return is_solana_path(name) || path_has_extension(name, CONTEXT_EXTENSION);
}

bool read_harness_flag(const struct arguments *arguments, const struct solana_harness **harness,
                       struct error *error)
{
    const char *name = arguments_value(arguments, &harness_flag);
    *harness = name ? solana_harness_named(text_of(name)) : NULL;
    return !name || *harness ||
           FAIL(error, "unknown harness '%s'; see runner list-harness-types", name);
}

bool batch_open(struct batch *batch, const struct arguments *arguments,
                bool (*is_wanted)(const char *name), struct error *error)
{
    batch->arguments = arguments;
    batch->input = arguments_value(arguments, &input_flag);
    if (arguments_value(arguments, NULL))
        return FAIL(error, "unexpected '%s'; give the input with -i",
                    arguments_value(arguments, NULL));
    if (!batch->input)
        return FAIL(error, "no input; give a file or a folder with -i");
    if (!read_harness_flag(arguments, &batch->assumed, error))
        return false;
    if (!is_wanted)
        is_wanted = batch->assumed ? is_solana_or_bin_path : is_solana_path;
    if (!files_find(arguments->arena, batch->input, is_wanted, &batch->files, error))
        return false;
    return batch->files.count > 0 ||
           FAIL(error, "%s: no fixture or Context is there", batch->input);
}

enum exit_status batch_abandon(struct batch *batch)
{
    buffer_free(&batch->path);
    buffer_free(&batch->made_folder);
    if (batch->rig)
        rig_close(batch->rig);
    return EXIT_UNUSABLE;
}

enum exit_status batch_finish(struct batch *batch, struct error *error)
{
    bool is_all_served = true;
    fflush(stdout);
    for (size_t runtime = 0; runtime < COUNT_OF(batch->not_served); runtime++) {
        for (size_t kind = 0; kind < SOLANA_KIND_COUNT; kind++) {
            if (batch->not_served[runtime][kind] == 0)
                continue;
            is_all_served = false;
            print_line(stderr,
                       arena_printf(
                           batch->arguments->arena, "%s has no %s_v1, so %zu %s cases were not run",
                           target_name(&batch->targets, runtime), solana_harnesses[kind].stem,
                           batch->not_served[runtime][kind], solana_harnesses[kind].row.name));
        }
    }
    batch_abandon(batch);
    if (batch->failed > 0)
        return EXIT_FAILED;
    if (!is_all_served)
        return EXIT_UNUSABLE;
    return batch->done > 0 ? EXIT_PASSED : UNUSABLE(error, "nothing was done: all was skipped");
}

struct text batch_name(const struct batch *batch, const char *path, bool is_stem)
{
    struct text name = text_of(path);
    if (!text_take_prefix(&name, batch->input) || name.size == 0)
        name = text_of(basename(path));
    text_take_prefix(&name, "/");
    const char *dot = strrchr(basename(path), '.');
    if (is_stem && dot)
        name.size -=
            strlen(path_has_extension(path, TEXT_FIXTURE_EXTENSION) ? TEXT_FIXTURE_EXTENSION : dot);
    return name;
}

bool batch_read(const struct batch *batch, struct arena *arena, const char *path,
                struct fixture *fixture, struct error *error)
{
    struct bytes contents;
    return file_read(arena, path, &contents, error) &&
           fixture_read(arena, path, contents, batch->assumed, fixture, error);
}

struct name_filter batch_filter(const struct batch *batch)
{
    return (struct name_filter){.format = case_format_of(FIXTURE_EXTENSION),
                                .assumed = batch->assumed ? &batch->assumed->row : NULL};
}

bool batch_start(struct batch *batch, struct error *error)
{
    batch->rig = targets_open(batch->arguments, &batch->targets, error);
    return batch->rig;
}

bool batch_is_complete(const struct batch *batch, struct error *error)
{
    if (rig_failure(batch->rig))
        return FAIL(error, "%s", rig_failure(batch->rig));
    return !rig_is_interrupted(batch->rig) || FAIL(error, "interrupted");
}

static bool submit_as_it_is(void *owner, const struct test_file *file, const struct test_case *test)
{
    (void)file;
    return rig_submit(((struct batch *)owner)->rig, test);
}

bool batch_run(struct batch *batch, case_visitor *submit, trial_receiver *receive,
               struct error *error)
{
    rig_set_receiver(batch->rig, receive, batch);
    cases_load(&batch->files, batch_filter(batch), submit ? submit : submit_as_it_is, batch);
    rig_drain(batch->rig);
    batch_commit(batch);
    return batch_is_complete(batch, error);
}

bool batch_is_served(struct batch *batch, const struct trial *trial)
{
    bool is_served = true;
    for (size_t i = 0; i < batch->targets.count + (batch->targets.reference != NULL); i++) {
        if (trial->runs[i].omission == OMISSION_OTHER_HARNESS) {
            batch->not_served[i][solana_kind_of(solana_harness_of(trial->test.harness))]++;
            is_served = false;
        }
    }
    return is_served;
}

static bool check_effects(struct batch *batch, const struct test_case *test, struct bytes effects)
{
    struct error error;
    struct census census =
        wire_census(fixture_field(solana_harness_of(test->harness), FIXTURE_OUTPUT), effects);
    if (!are_within_limits(effects.size, census.values, &error))
        error_prepend(&error, "The target's answer: ");
    else if (!census.is_valid)
        error_set(&error, "The target's Effects cannot be decoded.");
    else
        return true;
    return batch_fail(batch, test->path, error.message);
}

bool batch_effects(struct batch *batch, struct trial *trial, size_t runtime, bool may_skip,
                   struct bytes *effects)
{
    const struct run *run = &trial->runs[runtime];
    const struct outcome *outcome = &run->job.outcome;
    const char *path = trial->test.path;
    const char *target = target_name(&batch->targets, runtime);
    if (!batch_is_served(batch, trial)) {
        batch->skipped++;
        return false;
    }
    if (trial->test.file_error)
        return batch_fail(batch, path, trial->test.file_error);
    *effects = outcome->effects;
    if (!run->omission && outcome->status == STATUS_OK)
        return check_effects(batch, &trial->test, *effects);
    bool is_skip = may_skip && (run->omission || status_is_refusal(outcome->status));
    batch_print(is_skip ? VERDICT_SKIP : VERDICT_ERROR, path, target,
                run->omission ? run->omission_reason
                              : arena_printf(&trial->arena, "Plugin %s",
                                             outcome_describe(&trial->arena, outcome)));
    ++*(is_skip ? &batch->skipped : &batch->failed);
    return false;
}

void batch_print(enum verdict_kind kind, const char *path, const char *target, const char *message)
{
    struct arena arena = {0};
    struct buffer text = {0};
    buffer_printf(&text, "%s: ", verdict_name(kind));
    append_quoted(&text, path);
    if (target) {
        buffer_append_string(&text, " on ");
        append_quoted(&text, target);
    }
    for (struct text rest = text_of(message ? message : ""); rest.size > 0;) {
        struct text line = text_trim(text_take_until(&rest, '\n'));
        buffer_append_string(&text, "\n    ");
        append_printable(&text, arena_copy(&arena, line.data, line.size));
    }
    puts(buffer_string(&text));
    buffer_free(&text);
    arena_free(&arena);
}

bool batch_fail(struct batch *batch, const char *path, const char *message)
{
    batch_print(VERDICT_ERROR, path, NULL, message);
    batch->failed++;
    return false;
}
