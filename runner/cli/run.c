/* `runner run`: test files go through the rig and the judge to the reports. */
#include "isa/bpf/instruction.h"
#include "runner/cli/commands.h"
#include "runner/cli/report_flags.h"
#include "runner/cli/shared_flags.h"
#include "runner/process/home.h"
#include "runner/report/instruction_usage.h"
#include "runner/report/pinpoint.h"
#include "runner/report/progress.h"
#include "runner/report/terminal.h"
#include "runner/run/conformance.h"
#include "runner/support/printable.h"

#include <inttypes.h>

static const struct flag expected_failures_flag = {"expected_failures", FLAG_VALUE, "FILE",
                                                   "Excuse the failures that this file lists."};
static const struct flag fail_fast_flag = {"fail_fast", FLAG_SWITCH, NULL,
                                           "Stop at the first failure."};
static const struct flag debug_flag = {"debug", FLAG_SWITCH, NULL, "Print each case to stderr."};
static const struct flag list_all_flag = {"list_instructions", FLAG_SWITCH, NULL,
                                          "List used and unused eBPF instructions."};
static const struct flag list_used_flag = {"list_used_instructions", FLAG_SWITCH, NULL,
                                           "List those that the cases use."};
static const struct flag list_unused_flag = {"list_unused_instructions", FLAG_SWITCH, NULL,
                                             "List those that they do not."};

struct run_shell {
    const struct arguments *arguments;
    struct conformance conformance;
    struct reports reports;
    struct progress progress; /* has a filter only on a terminal */
    bool *used_instructions;  /* NULL unless a list is wanted */
    bool is_debugging;
};

static void write_debug(struct trial *trial)
{
    const struct test_case *test = &trial->test;
    struct buffer text = {0};
    buffer_append_string(&text, "Test file: ");
    append_quoted(&text, test_case_name(&trial->arena, test));
    buffer_append_string(&text, "\n");
    test->harness->write(&text, test);
    struct text rest = buffer_text(&text);
    while (rest.size > 0) {
        struct text line = text_take_until(&rest, '\n');
        print_line(stderr, arena_copy(&trial->arena, line.data, line.size));
    }
    buffer_free(&text);
}

static bool receive(void *owner, struct trial *trial, const struct result *results)
{
    struct run_shell *run = owner;
    bool has_failed = false;
    bool has_run = false;
    for (size_t i = 0; i < run->reports.results.plugin_count; i++) {
        reports_add(&run->reports, &results[i]);
        has_failed |= verdict_is_failure(&results[i].verdict);
        has_run |= results[i].omission == OMISSION_NONE;
    }
    if (has_run && run->is_debugging)
        write_debug(trial);
    if (has_run && run->used_instructions)
        instruction_usage_add(run->used_instructions, &trial->arena, &trial->test);
    if (run->progress.filter)
        progress_advance(&run->progress, has_failed);
    return !ferror(stdout);
}

static uint64_t hash_names(uint64_t hash, struct test_paths paths)
{
    struct arena arena = {0};
    struct finder *finder = finder_open(paths, is_test_name);
    for (struct test_file file; finder_next(finder, &arena, &file); arena_reset(&arena))
        hash = hash_text(hash_text(hash, test_file_name_in_tree(&file)), file.label);
    finder_close(finder);
    arena_free(&arena);
    return hash;
}

/* Paths are left out, since each machine may have its own. */
static const char *selection_digest(const struct run_shell *run)
{
    static const struct flag *const flags[] = {
        SELECTION_FLAGS,         &include_regex_flag, &exclude_regex_flag, &plugin_options_flag,
        &reference_options_flag, &elf_flag,           &xdp_prolog_flag,    MODE_FLAGS};
    const struct arguments *arguments = run->arguments;
    const struct rig_settings *settings = rig_settings(run->conformance.rig);
    uint64_t hash = 0;
    for (size_t k = 0; k < COUNT_OF(flags); k++)
        for (size_t i = 0; i < arguments->count; i++)
            if (arguments->items[i].flag == flags[k])
                hash = hash_text(hash_text(hash, flags[k]->name), arguments->items[i].value);
    for (size_t i = 0; i < run->conformance.known.count; i++)
        hash = hash_text(hash, run->conformance.known.entries[i].name);
    if (settings->reference.path)
        hash =
            hash_text(hash + 1, rig_offer(run->conformance.rig, settings->plugin_count)->runtime);
    hash = hash_names(hash, run->conformance.paths);
    return arena_printf(arguments->arena, "%016" PRIx64, hash);
}

static void describe_run(struct run_shell *run)
{
    const struct rig *rig = run->conformance.rig;
    struct results *results = &run->reports.results;
    results->plugin_count = rig_settings(rig)->plugin_count;
    results->plugins =
        ARENA_NEW(run->arguments->arena, struct plugin_results, results->plugin_count);
    for (size_t i = 0; i < results->plugin_count; i++) {
        const struct plugin_choice *choice = &rig_settings(rig)->plugins[i];
        results->plugins[i].label = plugin_label(run->arguments->arena, choice);
        results->plugins[i].runtime = rig_offer(rig, i)->runtime;
        results->plugins[i].rerun_command = rerun_command(run->arguments, choice);
    }
    results->shard = run->conformance.filter.shard;
    if (results->shard.count > 0)
        results->selection = selection_digest(run);
}

static void write_instruction_lists(const struct run_shell *run)
{
    const struct arguments *arguments = run->arguments;
    bool lists_all = arguments_switch(arguments, &list_all_flag);
    bool lists_used = arguments_switch(arguments, &list_used_flag);
    struct buffer lists = {0};
    if (lists_all || lists_used)
        instruction_usage_write(&lists, run->used_instructions, true);
    if (lists_all || !lists_used)
        instruction_usage_write(&lists, run->used_instructions, false);
    fwrite(lists.data, 1, lists.size, stdout);
    buffer_free(&lists);
}

static void warn_of_unused_entries(const struct known_failures *known)
{
    const struct known_failure *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < known->count; i++)
        if (!known->entries[i].is_used && count++ == 0)
            first = &known->entries[i];
    if (first)
        fprintf(stderr, "%s:%u: this entry excused no case of this run (%zu such in all)\n",
                known->path, first->line, count);
}

/* With none named, they are the installed suite. */
static bool find_cases(struct run_shell *run, struct error *error)
{
    struct arguments arguments = *run->arguments;
    struct argument suite = {.value = home_path(arguments.arena, NULL, BUNDLED_TESTS)};
    if (names_no_cases(&arguments))
        ARENA_APPEND(arguments.arena, arguments.items, arguments.count, suite);
    return read_case_flags(&arguments, &run->conformance.paths, &run->conformance.filter, error);
}

static enum exit_status run_cases(struct run_shell *run, struct error *error)
{
    const struct arguments *arguments = run->arguments;
    struct conformance *conformance = &run->conformance;
    struct results *results = &run->reports.results;
    const char *known_path = arguments_value(arguments, &expected_failures_flag);
    if (!find_cases(run, error) || (known_path && !known_failures_read(arguments->arena, known_path,
                                                                       &conformance->known, error)))
        return EXIT_UNUSABLE;
    conformance_start_reading(conformance);
    if (!rig_await_ready(conformance->rig, error) || !open_reports(arguments, &run->reports, error))
        return EXIT_UNUSABLE;
    describe_run(run);
    conformance->wants_details = reports_want_details(&run->reports);
    if (output_is_terminal() && run->reports.items[0].format == &terminal_format)
        run->progress = (struct progress){
            .paths = conformance->paths, .filter = &conformance->filter, .started = clock_now()};
    conformance_run(conformance);
    results->early_end = conformance->early_end;
    if (results->shard.count > 0 && !results->early_end)
        results->extent =
            arena_printf(arguments->arena, "%zu cases, %zu bad files", conformance->loaded.position,
                         conformance->loaded.bad_files_of_many);
    results->gap = *conformance->gap.message ? conformance->gap.message : NULL;

    /* A shard cannot know which causes the merged summary will show. */
    for (size_t i = 0; i < results->plugin_count; i++)
        pinpoint_examples(conformance->rig, i, &results->plugins[i].tally,
                          results->shard.count > 1 ? SIZE_MAX : MOST_CAUSES_SHOWN);
    if (run->progress.filter) {
        fputs(ERASE_LINE, stdout);
        fflush(stdout);
    }
    if (run->used_instructions)
        write_instruction_lists(run);
    if (!results->early_end && results->shard.count <= 1)
        warn_of_unused_entries(&conformance->known);
    if (!reports_finish(&run->reports, error))
        return EXIT_UNUSABLE;
    if (rig_failure(conformance->rig))
        return UNUSABLE(error, "%s", rig_failure(conformance->rig));
    /* Scripts that run one file at a time rely on a file for a later CPU exiting 0. */
    return exit_status_of(results, arguments_value(arguments, &test_file_path_flag), error);
}

static enum exit_status run_main(const struct arguments *arguments, struct error *error)
{
    struct rig_settings settings;
    struct run_shell *run = ARENA_NEW(arguments->arena, struct run_shell, 1);
    run->arguments = arguments;
    run->is_debugging = arguments_switch(arguments, &debug_flag);
    run->conformance = (struct conformance){
        .fails_fast = arguments_switch(arguments, &fail_fast_flag),
        .receive = receive,
        .owner = run,
    };
    if (arguments_switch(arguments, &list_all_flag) ||
        arguments_switch(arguments, &list_used_flag) ||
        arguments_switch(arguments, &list_unused_flag))
        run->used_instructions = ARENA_NEW(arguments->arena, bool, bpf_form_count);
    /* The plugins start first, and get ready while the files are found. */
    if (!read_rig_flags(arguments, NULL, &settings, error) ||
        !(run->conformance.rig = rig_open(&settings, error)))
        return EXIT_UNUSABLE;
    enum exit_status status = run_cases(run, error);
    reports_free(&run->reports);
    progress_free(&run->progress);
    conformance_stop_reading(&run->conformance);
    rig_close(run->conformance.rig);
    return status;
}

const struct command run_command = {
    .name = "run",
    .operands = "[FILE | FILE:CASE | DIR]...",
    .summary = "Run test cases (the installed suite) on a runtime and judge the results.",
    .flags = (const struct flag *const[]){CASE_FLAGS, PLUGIN_FLAGS, REFERENCE_FLAGS, MODE_FLAGS,
                                          SELECTION_FLAGS, POOL_FLAGS, &expected_failures_flag,
                                          &fail_fast_flag, &shard_flag, REPORT_FLAGS, &debug_flag,
                                          &list_all_flag, &list_used_flag, &list_unused_flag, NULL},
    .run = run_main,
};
