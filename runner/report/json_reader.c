#include "runner/report/json_report.h"

#include <errno.h>

static void keep_strings(struct arena *arena, const char **strings[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        *strings[i] = arena_copy_string(arena, *strings[i]);
}

static bool read_differences(struct arena *arena, json_t *list, struct comparison *comparison,
                             struct error *error)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *item = json_array_get(list, i);
        json_error_t problem;
        struct difference difference = {.actual =
                                            json_string_value(json_object_get(item, "actual"))};
        if (json_unpack_ex(item, &problem, 0, "{s:s, s:s}", "field", &difference.field, "expected",
                           &difference.expected))
            return FAIL(error, "%s", problem.text);
        keep_strings(arena,
                     (const char **[]){&difference.field, &difference.expected, &difference.actual},
                     3);
        ARENA_APPEND(arena, comparison->differences, comparison->count, difference);
    }
    return true;
}

static bool find_group(struct result *result, const char *harness, const char *group,
                       struct error *error)
{
    result->harness = harness ? harness_named(harness) : NULL;
    if (harness && !result->harness)
        return FAIL(error, "unknown harness '%s'", harness);
    if (!harness || !group)
        return true;
    for (; result->group < result->harness->group_count; result->group++)
        if (strcmp(result_group_name(result), group) == 0)
            return true;
    return FAIL(error, "unknown group '%s'", group);
}

static bool find_verdict(struct result *result, const char *name, struct error *error)
{
    struct verdict *verdict = &result->verdict;
    while (verdict->kind < VERDICT_KIND_COUNT && strcmp(verdict_name(verdict->kind), name) != 0)
        verdict->kind++;
    if (verdict->kind == VERDICT_KIND_COUNT)
        return FAIL(error, "unknown verdict '%s'", name);
    if ((verdict->kind != VERDICT_PASS && !verdict->message) ||
        (verdict_is_failure(verdict) && !result->cause))
        return FAIL(error, "a %s lacks its message or cause", name);
    return true;
}

static bool read_case(struct arena *arena, json_t *item, size_t plugin_count, struct result *result,
                      struct error *error)
{
    json_error_t problem;
    json_int_t position;
    json_int_t plugin;
    const char *harness = NULL;
    const char *group = NULL;
    const char *verdict;
    json_t *differences = NULL;
    json_t *instructions = NULL;
    if (json_unpack_ex(item, &problem, 0,
                       "{s:s, s:I, s:I, s?s, s?s, s:s, s?s, s?s, s?s, s?o, s?o, s?s, s?s}", "name",
                       &result->name, "position", &position, "plugin", &plugin, "harness", &harness,
                       "group", &group, "verdict", &verdict, "status", &result->status, "message",
                       &result->verdict.message, "cause", &result->cause, "differences",
                       &differences, "instructions", &instructions, "program", &result->program,
                       "rerun_name", &result->rerun_name))
        return FAIL(error, "%s", problem.text);
    if ((size_t)plugin >= plugin_count)
        return FAIL(error, "there is no plugin %lld", plugin);
    if (position < 0)
        return FAIL(error, "there is no position %lld", position);
    result->position = position;
    result->plugin = plugin;
    result->omission = result->status ? OMISSION_NONE : OMISSION_OTHER;
    const char **strings[] = {&result->name,  &result->status,  &result->verdict.message,
                              &result->cause, &result->program, &result->rerun_name};
    keep_strings(arena, strings, COUNT_OF(strings));
    for (size_t i = 0; i < json_array_size(instructions); i++) {
        const char *name = json_string_value(json_array_get(instructions, i));
        if (!name)
            return FAIL(error, "an instruction is not a string");
        names_add_once(arena, &result->instructions, name);
    }
    return find_group(result, harness, group, error) && find_verdict(result, verdict, error) &&
           read_differences(arena, differences, &result->verdict.comparison, error);
}

static bool read_examples(struct arena *arena, json_t *list, size_t plugin,
                          struct stored_report *report, struct error *error)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_error_t problem;
        json_t *differences = NULL;
        struct result part = {.plugin = plugin};
        if (json_unpack_ex(json_array_get(list, i), &problem, 0, "{s:s, s:s, s?o}", "name",
                           &part.name, "message", &part.verdict.message, "differences",
                           &differences))
            return FAIL(error, "examples[%zu]: %s", i, problem.text);
        keep_strings(arena, (const char **[]){&part.name, &part.verdict.message}, 2);
        if (!read_differences(arena, differences, &part.verdict.comparison, error))
            return false;
        ARENA_APPEND(arena, report->examples, report->example_count, part);
    }
    return true;
}

static void read_by_harness(json_t *object, size_t counts[MAX_HARNESSES])
{
    for (size_t i = 0; harness_at(i); i++)
        counts[i] = json_integer_value(json_object_get(object, harness_at(i)->name));
}

/* Adds to `listed` the number of cases that the plugin says it had. */
static bool read_plugin(struct arena *arena, json_t *item, struct plugin_results *plugin,
                        size_t *listed, struct error *error)
{
    json_error_t problem;
    json_t *counts;
    if (json_unpack_ex(item, &problem, 0, "{s:s, s?s, s:s, s:o}", "plugin", &plugin->label,
                       "runtime", &plugin->runtime, "rerun", &plugin->rerun_command, "counts",
                       &counts))
        return FAIL(error, "%s", problem.text);
    keep_strings(arena, (const char **[]){&plugin->label, &plugin->runtime, &plugin->rerun_command},
                 3);
    for (int kind = 0; kind < VERDICT_KIND_COUNT; kind++)
        *listed += (size_t)json_integer_value(json_object_get(counts, verdict_name(kind)));
    read_by_harness(json_object_get(item, "not_served"), plugin->tally.not_served);
    read_by_harness(json_object_get(item, "sweeps_not_served"), plugin->tally.files_not_served);
    return true;
}

static bool read_report(struct arena *arena, json_t *root, struct stored_report *report,
                        struct error *error)
{
    struct results *results = &report->results;
    json_int_t format = json_integer_value(json_object_get(root, "format"));
    json_error_t problem;
    json_t *cases;
    json_t *plugins;
    const char *shard = "1/1";
    int is_complete;
    results->selection = "";
    if (format > JSON_REPORT_FORMAT)
        return FAIL(error, "has format %lld; this runner reads format %d", format,
                    JSON_REPORT_FORMAT);
    if (json_unpack_ex(root, &problem, 0, "{s:I, s:o, s:o, s?s, s?s, s:b}", "format", &format,
                       "cases", &cases, "plugins", &plugins, "shard", &shard, "selection",
                       &results->selection, "complete", &is_complete))
        return FAIL(error, "not a report of --json: %s", problem.text);
    if (!json_is_array(cases) || json_array_size(cases) > 0)
        return FAIL(error, "not a report of --json: it has no plain list of cases");
    results->selection = arena_copy_string(arena, results->selection);
    results->extent = arena_copy_string(arena, json_string_value(json_object_get(root, "extent")));
    results->gap = arena_copy_string(arena, json_string_value(json_object_get(root, "gap")));
    results->early_end = is_complete ? NULL : "it is incomplete";
    if (json_array_size(plugins) - 1 >= MAX_RUNTIMES)
        return FAIL(error, "a report has 1 to %d plugins", MAX_RUNTIMES);
    size_t listed = 0;
    results->plugins = ARENA_NEW(arena, struct plugin_results, json_array_size(plugins));
    for (size_t i = 0; i < json_array_size(plugins); i++)
        if (!read_plugin(arena, json_array_get(plugins, i),
                         &results->plugins[results->plugin_count++], &listed, error) ||
            !read_examples(arena, json_object_get(json_array_get(plugins, i), "examples"), i,
                           report, error))
            return FAIL_AT(error, "plugins[%zu]: ", i);
    if (report->count != listed)
        return FAIL(error, "counts %zu results, but lists %zu", listed, report->count);
    return shard_parse(shard, &results->shard, error);
}

/* Appends what follows, up to and with the first `stop` or `other_stop` that stands outside strings
 * and brackets, and returns that; or EOF. Whether the text is JSON is left to jansson. */
static int take_until(FILE *file, struct buffer *out, char stop, char other_stop)
{
    size_t depth = 0;
    bool is_quoted = false;
    bool is_escaped = false;
    for (int next; out->size < LARGEST_INPUT_FILE && (next = getc_unlocked(file)) != EOF;) {
        if (out->size == out->capacity)
            buffer_reserve(out, 1);
        out->data[out->size++] = next;
        if (is_quoted) {
            is_quoted = is_escaped || next != '"';
            is_escaped = !is_escaped && next == '\\';
        } else if (depth == 0 && (next == stop || next == other_stop)) {
            return next;
        } else {
            is_quoted = next == '"';
            depth += (next == '{' || next == '[') - (next == '}' || next == ']');
        }
    }
    return EOF;
}

static struct text without_stop(const struct buffer *taken, size_t start)
{
    return text_trim((struct text){(const char *)taken->data + start, taken->size - start - 1});
}

/* Counts the cases, and keeps only their line ends, for the line numbers of messages. */
static void skip_cases(struct stored_report *report, struct buffer *outline)
{
    for (int stop = ','; stop == ',';) {
        buffer_clear(&report->text);
        stop = take_until(report->file, &report->text, ',', ']');
        if (stop == EOF)
            return;
        report->count += without_stop(&report->text, 0).size > 0;
        for (struct text rest = buffer_text(&report->text);
             text_take_until(&rest, '\n'), rest.size > 0;)
            buffer_append_string(outline, "\n");
    }
    buffer_append_string(outline, "]");
}

/* The file with an empty list of cases. Returns where those start. */
static off_t read_outline(struct stored_report *report, struct buffer *outline)
{
    FILE *file = report->file;
    off_t cases_at = 0;
    for (int stop = take_until(file, outline, '{', '{'); stop != EOF;
         stop = take_until(file, outline, ',', '}')) {
        size_t key_at = outline->size;
        if (take_until(file, outline, ':', ':') != EOF &&
            text_equals(without_stop(outline, key_at), "\"cases\"") &&
            take_until(file, outline, '[', ',') == '[') {
            cases_at = ftello(file);
            skip_cases(report, outline);
        }
    }
    return cases_at;
}

bool stored_report_open(struct arena *arena, const char *path, FILE *file,
                        struct stored_report *report, struct error *error)
{
    *report = (struct stored_report){.path = path, .file = file};
    struct buffer outline = {0};
    off_t cases_at = read_outline(report, &outline);
    json_t *root = NULL;
    if (ferror(file) || cases_at < 0 || fseeko(file, cases_at, SEEK_SET) != 0)
        error_set(error, "%s: %s", path,
                  errno == ESPIPE ? "a report is read twice, so it cannot be a pipe"
                                  : strerror(errno));
    else
        root = json_of_file(path, buffer_bytes(&outline), error);
    bool is_read =
        root && (read_report(arena, root, report, error) || FAIL_AT(error, "%s: ", path));
    json_decref(root);
    buffer_free(&outline);
    return is_read;
}

bool stored_report_take(struct stored_report *report, struct error *error)
{
    struct buffer *text = &report->text;
    json_error_t problem = {.text = "the file has changed"};
    json_t *item = NULL;
    buffer_clear(text);
    arena_reset(&report->arena);
    report->current = (struct result){0};
    if (take_until(report->file, text, ',', ']') != EOF)
        item = json_loadb((char *)text->data, text->size - 1, JSON_REJECT_DUPLICATES, &problem);
    bool is_read = item ? read_case(&report->arena, item, report->results.plugin_count,
                                    &report->current, error)
                        : FAIL(error, "not JSON: %s", problem.text);
    json_decref(item);
    if (!is_read)
        return FAIL_AT(error, "%s: cases[%zu]: ", report->path, report->taken);
    report->taken++;
    return true;
}

void stored_report_close(struct stored_report *report)
{
    if (report->file)
        fclose(report->file);
    report->file = NULL;
    buffer_free(&report->text);
    arena_free(&report->arena);
}
