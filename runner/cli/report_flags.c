#include "runner/cli/report_flags.h"

#include "isa/harness.h"
#include "runner/case/loader.h"
#include "runner/cli/shared_flags.h"
#include "runner/report/terminal.h"
#include "runner/support/files.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

const struct flag json_flag = {"json", FLAG_VALUE, "FILE", "Also write the results as JSON."};
const struct flag junit_flag = {"junit", FLAG_VALUE, "FILE", "Also write them as JUnit XML."};
const struct flag markdown_flag = {"markdown", FLAG_VALUE, "FILE",
                                   "Also write a summary in Markdown."};
const struct flag html_flag = {"html", FLAG_VALUE, "FILE", "Also write a web page of them."};

static const struct {
    const struct flag *flag;
    const struct report_format *format;
} kinds[MOST_REPORTS - 1] = {
    {&json_flag, &json_format},
    {&junit_flag, &junit_format},
    {&markdown_flag, &markdown_format},
    {&html_flag, &html_format},
};

static bool note_test(void *is_test, const struct test_file *file, const struct test_case *test)
{
    (void)file;
    *(bool *)is_test = !test->skip_reason;
    return false;
}

/* `--json` before a list of tests is easily typed. A report and a state test are both called .json.
 */
static bool is_test_file(const char *path)
{
    struct stat file;
    if (!case_format_of(path) || stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        file_is_own_json(path))
        return false;
    if (case_format_of(path) != case_format_of(".json"))
        return true;
    struct error error;
    json_t *json = json_file_read(path, &error);
    bool is_test = false;
    if (json)
        cases_load(&(struct test_files){&(struct test_file){.path = path, .tree = "."}, 1},
                   (struct name_filter){0}, note_test, &is_test);
    json_decref(json);
    return is_test;
}

static bool takes_standard_output(const struct arguments *arguments)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *path = arguments_value(arguments, kinds[i].flag);
        if (path && path_is_standard_output(path))
            return true;
    }
    return false;
}

/* Alike for all names of one file, also if that does not exist yet. */
static const char *place_of(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    if (path_is_standard_output(path))
        return "-";
    if (realpath(path, real))
        return arena_copy_string(arena, real);
    const char *name = basename(path);
    const char *folder = ARENA_JOIN(arena, arena_copy(arena, path, name - path), ".");
    return realpath(folder, real) ? ARENA_JOIN(arena, real, "/", name) : path;
}

/* A file that is named as a test may be called anything. */
static bool is_named_test(const struct arguments *arguments, const char *path)
{
    FOR_EACH (item, arguments->items, arguments->count)
        if ((!item->flag || item->flag == &test_file_path_flag) &&
            paths_are_one_file(item->value, path))
            return true;
    return false;
}

bool open_reports(const struct arguments *arguments, struct reports *reports, struct error *error)
{
    const char *places[COUNT_OF(kinds)] = {0};
    if (!takes_standard_output(arguments))
        reports_open(reports, output_is_terminal() ? &terminal_format : &text_format, NULL, error);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *path = arguments_value(arguments, kinds[i].flag);
        places[i] = path ? place_of(arguments->arena, path) : NULL;
        for (size_t k = 0; path && k < i; k++)
            if (places[k] && strcmp(places[k], places[i]) == 0)
                return FAIL(error, "--%s and --%s both name %s", kinds[k].flag->name,
                            kinds[i].flag->name, path);
        if (path && (is_test_file(places[i]) || is_named_test(arguments, path)))
            return FAIL(error, "--%s would overwrite the %s %s; give it a file of its own",
                        kinds[i].flag->name, is_test_file(places[i]) ? "test" : "input", path);
        if (path && !reports_open(reports, kinds[i].format, path, error))
            return false;
    }
    return true;
}

enum exit_status exit_status_of(const struct results *results, bool may_be_left_out,
                                struct error *error)
{
    const struct plugin_results *unchecked = NULL;
    for (size_t i = 0; i < results->plugin_count; i++) {
        const struct tally *tally = &results->plugins[i].tally;
        if (counts_failed(&tally->total) > 0)
            return EXIT_FAILED;
        bool is_left_out = may_be_left_out && tally->left_out_by_features > 0 &&
                           tally->left_out_by_features == tally->total.of[VERDICT_SKIP];
        if (tally->total.of[VERDICT_PASS] + tally->total.of[VERDICT_KNOWN] == 0 && !is_left_out)
            unchecked = &results->plugins[i];
    }
    if (results->gap)
        return UNUSABLE(error, "%s", results->gap);
    if (unchecked && unchecked->tally.first_skip)
        return UNUSABLE(error, "nothing was checked on %s: all were skipped, for example %s",
                        unchecked->label, unchecked->tally.first_skip);
    if (unchecked)
        return UNUSABLE(error, "nothing was checked on %s: no test for it was found",
                        unchecked->label);
    return results->early_end ? EXIT_UNUSABLE : EXIT_PASSED;
}
