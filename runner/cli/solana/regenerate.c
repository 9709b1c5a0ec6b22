/* `runner regenerate-fixtures` and `runner mass-regenerate-fixtures`: new Effects, perhaps under
 * other features. */
#include "isa/solana/features.h"
#include "runner/cli/solana/batch.h"
#include "runner/cli/solana/commands.h"

static const struct flag dry_run_flag = {"dry-run", FLAG_SWITCH, NULL,
                                         "Say what would change, and write nothing."};
static const struct flag add_flag = {"add-feature", FLAG_REPEATED, "KEY", "Turn a feature on."};
static const struct flag remove_flag = {"remove-feature", FLAG_REPEATED, "KEY", "Turn one off."};
static const struct flag rekey_flag = {"rekey-feature", FLAG_REPEATED, "OLD/NEW",
                                       "Give one another key."};

struct feature_edit {
    const struct flag *flag;
    uint64_t id;
    uint64_t new_id;
};

struct regenerating {
    struct batch batch;
    struct feature_edit *edits; /* additions, then removals, then rekeys */
    size_t edit_count;
    size_t changed;
};

static bool read_edits(struct regenerating *regenerating, const struct arguments *arguments,
                       const struct flag *flag, struct error *error)
{
    for (size_t i = 0; i < arguments->count; i++) {
        if (arguments->items[i].flag != flag)
            continue;
        struct feature_edit edit = {.flag = flag};
        struct text rest = text_of(arguments->items[i].value);
        struct text key = flag == &rekey_flag ? text_take_until(&rest, '/') : rest;
        if (!feature_id_parse(key, &edit.id, error) || !feature_id_parse(rest, &edit.new_id, error))
            return FAIL_AT(error, "--%s takes %s: ", flag->name, flag->value_name);
        ARENA_APPEND(arguments->arena, regenerating->edits, regenerating->edit_count, edit);
    }
    return true;
}

static void edit_features(const struct regenerating *regenerating, struct arena *arena,
                          struct test_case *test)
{
    struct gates features = gates_sorted(arena, solana_features_of(arena, test));
    FOR_EACH (edit, regenerating->edits, regenerating->edit_count) {
        bool is_on = edit->flag == &add_flag ||
                     (edit->flag == &rekey_flag && gates_contain(features, edit->id));
        features = gates_with(arena, features, edit->id, false);
        features = is_on ? gates_with(arena, features, edit->new_id, true) : features;
    }
    if (!solana_set_features(arena, test, features))
        test->file_error = "The Context cannot be decoded.";
}

static bool submit(void *owner, const struct test_file *file, const struct test_case *test)
{
    (void)file;
    const struct regenerating *regenerating = owner;
    struct arena arena = {0};
    struct test_case changed = *test;
    if (regenerating->edit_count > 0 && !test->file_error)
        edit_features(regenerating, &arena, &changed);
    bool is_running = rig_submit(regenerating->batch.rig, &changed);
    arena_free(&arena);
    return is_running;
}

static bool copy(struct batch *batch, const char *path)
{
    struct error error;
    return batch_copy(batch, NULL, path, &error) || batch_fail(batch, path, error.message);
}

static bool receive(void *owner, struct trial *trial)
{
    struct regenerating *regenerating = owner;
    struct batch *batch = owner;
    const char *path = trial->test.path;
    struct fixture fixture;
    struct bytes effects;
    struct error error;
    if (!batch_effects(batch, trial, 0, false, &effects))
        return true;
    bool is_read = batch_read(batch, &trial->arena, path, &fixture, &error);
    if (!is_read || fixture.is_context_alone) {
        batch_fail(batch, path, is_read ? "It is a Context; use create-fixtures." : error.message);
        return true;
    }
    bool is_changed = !bytes_equal(fixture.context, trial->test.context) || !fixture.has_effects ||
                      !bytes_equal(fixture.effects, effects);
    fixture.context = trial->test.context;
    fixture.has_effects = true;
    fixture.effects = effects;
    bool is_done;
    if (batch->output && is_changed) {
        is_done = batch_write(batch, NULL, path, NULL, &fixture);
    } else {
        is_done = !batch->output || copy(batch, path);
        batch->done += is_done;
    }
    if (!is_done)
        return true;
    regenerating->changed += is_changed;
    if (arguments_switch(batch->arguments, &verbose_flag) || (is_changed && !batch->output))
        batch_print(VERDICT_PASS, path, NULL, is_changed ? "changed" : "unchanged");
    return true;
}

static bool is_in_fixture_folder(struct text name)
{
    for (struct text folder; (folder = text_take_until(&name, '/')), name.size > 0;)
        if (text_take_prefix(&folder, "fixtures"))
            return true;
    return false;
}

/* Leaves the batch with the fixtures alone. */
static void copy_other_files(struct batch *batch)
{
    size_t kept = 0;
    for (size_t i = 0; i < batch->files.count; i++) {
        struct test_file file = batch->files.items[i];
        if (file.problem || (is_fixture_path(file.path) && *basename(file.path) != '.' &&
                             is_in_fixture_folder(batch_name(batch, file.path, false))))
            batch->files.items[kept++] = file;
        else if (batch->output && !rig_is_interrupted(batch->rig))
            copy(batch, file.path);
    }
    batch->files.count = kept;
}

static enum exit_status regenerate(const struct arguments *arguments, bool is_mass,
                                   struct error *error)
{
    struct regenerating regenerating = {.batch.targets.log_level = QUIET_LOG};
    struct batch *batch = &regenerating.batch;
    bool is_dry = arguments_switch(arguments, &dry_run_flag);
    batch->targets.names[batch->targets.count++] =
        arguments_value(arguments, &target_flag) ?: reference_of(arguments);
    if (!read_edits(&regenerating, arguments, &add_flag, error) ||
        !read_edits(&regenerating, arguments, &remove_flag, error) ||
        !read_edits(&regenerating, arguments, &rekey_flag, error) ||
        !batch_open(batch, arguments, is_mass ? is_any_file : is_fixture_path, error) ||
        (!is_dry && !batch_open_output(batch, NULL, error)) || !batch_start(batch, error))
        return batch_abandon(batch);
    if (is_mass)
        copy_other_files(batch);
    if (!batch_run(batch, submit, receive, error))
        return batch_abandon(batch);
    printf("%s %zu of %zu fixtures; %zu changed.\n", is_dry ? "Would regenerate" : "Regenerated",
           batch->done, batch->files.count, regenerating.changed);
    return batch_finish(batch, error);
}

static enum exit_status regenerate_fixtures(const struct arguments *arguments, struct error *error)
{
    return regenerate(arguments, false, error);
}

static enum exit_status mass_regenerate(const struct arguments *arguments, struct error *error)
{
    return regenerate(arguments, true, error);
}

static const struct flag *const flags[] = {
    &input_flag,   &output_dir_flag, &target_flag, &harness_flag, PROCESS_FLAGS, &verbose_flag,
    &dry_run_flag, &add_flag,        &remove_flag, &rekey_flag,   NULL,
};

static const struct short_flag short_flags[] = {
    SOLANA_SHORT_FLAGS,  {"d", &dry_run_flag}, {"f", &add_flag},
    {"r", &remove_flag}, {"k", &rekey_flag},   {0},
};

const struct command regenerate_fixtures_command = {
    .name = "regenerate-fixtures",
    .operands = "",
    .summary = "Solana: renew fixtures' Effects on a target ($" REFERENCE_VARIABLE ", or agave).",
    .flags = flags,
    .short_flags = short_flags,
    .run = regenerate_fixtures,
};

const struct command mass_regenerate_fixtures_command = {
    .name = "mass-regenerate-fixtures",
    .operands = "",
    .summary = "Solana: regenerate a tree's fixtures* folders, and copy its other files.",
    .flags = flags,
    .short_flags = short_flags,
    .run = mass_regenerate,
};
