/* `runner debug-mismatch` and `runner debug-mismatches`. */
#include "runner/cli/repro/debug.h"

#include "runner/cli/repro/commands.h"
#include "runner/cli/solana/commands.h"
#include "runner/support/files.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Copies of this run's downloads: inputs/ may also hold those of other runs. */
struct chosen_repros {
    const char *folder;
    const struct solana_harness *assumed;
    struct table seen; /* hashes of their contents */
};

enum exit_status worse_status(enum exit_status one, enum exit_status other)
{
    return one == EXIT_FAILED || other == EXIT_PASSED ? one : other;
}

/* Runs it with `words`, and with those of the user's flags that it has, except -o. */
static enum exit_status call(const struct command *command, const struct arguments *given,
                             char **words, struct error *error)
{
    struct arguments arguments = {.arena = given->arena, .program = given->program};
    FOR_EACH (item, given->items, given->count)
        for (const struct flag *const *flag = command->flags; *flag; flag++)
            if (item->flag == *flag && *flag != &output_dir_flag)
                ARENA_APPEND(given->arena, arguments.items, arguments.count, *item);
    return arguments_parse(&arguments, command, words, error) ? command->run(&arguments, error)
                                                              : EXIT_UNUSABLE;
}

static bool is_first_seen(struct arena *arena, struct chosen_repros *chosen, struct bytes contents,
                          enum solana_kind kind)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(contents.data, contents.size, kind);
    const char *key = arena_copy(arena, &hash, sizeof hash);
    return !table_add(arena, &chosen->seen, (struct text){key, sizeof hash}, key);
}

/* A Context gets its harness's extension, by which create-fixtures finds it. */
static bool choose(struct arena *arena, struct chosen_repros *chosen, const char *path,
                   struct error *error)
{
    struct arena scratch = {0};
    struct bytes contents;
    struct fixture fixture;
    bool is_usable = file_read(&scratch, path, &contents, error) &&
                     fixture_read(&scratch, path, contents, chosen->assumed, &fixture, error);
    if (is_usable && !is_first_seen(arena, chosen, contents, solana_kind_of(fixture.harness))) {
        say(&scratch, "Duplicate: %s", path);
    } else if (is_usable) {
        const char *name = basename(path);
        if (!is_solana_path(name))
            name = arena_printf(&scratch, "%.*s%s", (int)(strrchr(name, '.') - name), name,
                                fixture.is_context_alone ? fixture.harness->context_extension
                                                         : FIXTURE_EXTENSION);
        is_usable =
            store_file(&scratch, chosen->folder, name, contents, &(struct stored){0}, error);
    }
    arena_free(&scratch);
    return is_usable;
}

/* False if any download is left out. */
static bool choose_all(const struct downloads *downloads, struct chosen_repros *chosen)
{
    struct arena *arena = downloads->arguments->arena;
    bool is_whole = downloads->failed == 0;
    for (size_t i = 0; i < downloads->count; i++) {
        const struct download *download = &downloads->items[i];
        struct error error;
        if (!download->problem && !choose(arena, chosen, download->stored.path, &error)) {
            say(arena, "ERROR: %s: %s", download->label, error.message);
            is_whole = false;
        }
    }
    return is_whole;
}

static char *fresh_folder(const struct downloads *downloads, const char *name, struct error *error)
{
    struct arena *arena = downloads->arguments->arena;
    char *path = arena_printf(arena, "%s/%s", downloads->output, name);
    const char *moved_to;
    if (!store_set_aside(arena, path, &moved_to, error))
        return NULL;
    if (moved_to)
        say(arena, "Moved the earlier %s to %s", path, moved_to);
    return directory_make(path, error) ? path : NULL;
}

/* So that a slip of the hand costs no download. */
static bool check_flags(const struct arguments *arguments, const struct solana_harness **assumed,
                        struct error *error)
{
    struct targets targets = {0};
    return read_harness_flag(arguments, assumed, error) &&
           targets_read(arguments, &targets, error) &&
           targets_settings(arguments, &targets, &(struct rig_settings){0}, error);
}

bool debug_repros(const struct arguments *arguments, struct debugging *debugging,
                  struct error *error)
{
    struct chosen_repros chosen = {0};
    struct downloads downloads = {.arguments = arguments,
                                  .output = arguments_value(arguments, &output_dir_flag),
                                  .at_once_flag = &processes_flag,
                                  .is_by_hash = debugging->is_by_hash};
    if (!check_flags(arguments, &chosen.assumed, error) || !downloads_run(&downloads, error))
        return false;
    char *results = fresh_folder(&downloads, "test_results", error);
    char *fixtures = results ? fresh_folder(&downloads, "create_fixtures", error) : NULL;
    if (!fixtures)
        return false;
    char *repros = arena_printf(arguments->arena, "%s/repros", results);
    chosen.folder = repros;
    enum exit_status choice = choose_all(&downloads, &chosen) ? EXIT_PASSED : EXIT_FAILED;
    if (chosen.seen.count == 0)
        return FAIL(error, "there is no repro to run");
    enum exit_status creation = call(&create_fixtures_command, arguments,
                                     (char *[]){"-i", repros, "-o", fixtures, NULL}, error);
    if (error->message[0])
        return false;
    debugging->preparation = worse_status(choice, creation);
    debugging->comparison =
        call(&run_tests_command, arguments,
             (char *[]){"-i", fixtures, "-o", results, "-v", "-sf", "-ss", NULL}, error);
    debugging->results = results;
    if (error->message[0])
        return false;
    say(arguments->arena, "Results: %s", results);
    return true;
}

static enum exit_status debug(const struct arguments *arguments, struct debugging debugging,
                              struct error *error)
{
    return debug_repros(arguments, &debugging, error)
               ? worse_status(debugging.preparation, debugging.comparison)
               : EXIT_UNUSABLE;
}

static enum exit_status debug_mismatch(const struct arguments *arguments, struct error *error)
{
    return debug(arguments, (struct debugging){.is_by_hash = true}, error);
}

static enum exit_status debug_mismatches(const struct arguments *arguments, struct error *error)
{
    return debug(arguments, (struct debugging){0}, error);
}

static const struct short_flag short_flags[] = {DEBUG_SHORT_FLAGS, {0}};

const struct command debug_mismatch_command = {
    .name = "debug-mismatch",
    .operands = "HASH",
    .summary = "Solana: fetch one repro, and compare targets with a reference on it.",
    .flags = (const struct flag *const[]){&lineage_flag, DEBUG_FLAGS, NULL},
    .short_flags = short_flags,
    .run = debug_mismatch,
};

const struct command debug_mismatches_command = {
    .name = "debug-mismatches",
    .operands = "",
    .summary = "Solana: fetch whole lineages, and compare targets with a reference on them.",
    .flags = (const struct flag *const[]){SECTION_FLAGS, &repro_urls_flag, DEBUG_FLAGS, NULL},
    .short_flags = short_flags,
    .run = debug_mismatches,
};
