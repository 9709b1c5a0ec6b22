/* JUnit's XML, as CI systems read it: a test suite for each plugin. */
#include "runner/report/summary.h"
#include "runner/support/printable.h"

static void write_attribute(struct buffer *out, const char *name, const char *value)
{
    buffer_append_string(out, " ");
    buffer_append_string(out, name);
    buffer_append_string(out, "=\"");
    append_markup(out, value);
    buffer_append_string(out, "\"");
}

static void write_evidence(struct buffer *out, const struct plugin_results *plugin,
                           const struct result *result)
{
    struct buffer text = {0};
    summary_write_evidence(&text, "", result->verdict.message, &result->verdict.comparison);
    buffer_append_string(&text, "rerun: ");
    append_rerun(&text, plugin, result_operand(result));
    buffer_printf(&text, "\n\n%s", result->program ? result->program : "");
    append_markup_lines(out, buffer_text(&text));
    buffer_free(&text);
}

static void add(struct report *report, const struct results *results, const struct result *result)
{
    static const char *const elements[VERDICT_KIND_COUNT] = {
        [VERDICT_FAIL] = "failure",
        [VERDICT_ERROR] = "error",
        [VERDICT_SKIP] = "skipped",
        [VERDICT_KNOWN] = "skipped",
    };
    const struct plugin_results *plugin = &results->plugins[result->plugin];
    const char *element = elements[result->verdict.kind];
    struct buffer *out = &report->held[result->plugin].text;
    spool_settle(&report->held[result->plugin]);
    buffer_append_string(out, "    <testcase");
    write_attribute(out, "classname", plugin->label);
    write_attribute(out, "name", result->name);
    if (!element) {
        buffer_append_string(out, "/>\n");
        return;
    }
    buffer_printf(out, "><%s", element);
    write_attribute(out, "message", message_to_show(&report->scratch, result->verdict.message));
    buffer_append_string(out, ">");
    if (verdict_is_failure(&result->verdict))
        write_evidence(out, plugin, result);
    buffer_printf(out, "</%s></testcase>\n", element);
}

/* A CI system sees only the file, so a run that proves nothing must not look green in it. */
static const char *flaw_of(const struct results *results, const struct counts *counts)
{
    if (results->early_end || results->gap)
        return results->early_end ?: results->gap;
    return counts_total(counts) == counts->of[VERDICT_SKIP] ? "nothing was checked" : NULL;
}

static void write_suite(struct report *report, const struct results *results, size_t index)
{
    const struct plugin_results *plugin = &results->plugins[index];
    const struct counts *counts = &plugin->tally.total;
    const char *flaw = flaw_of(results, counts);
    struct buffer *out = &report->text;
    buffer_append_string(out, "  <testsuite");
    write_attribute(out, "name", plugin->label);
    buffer_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
                  counts_total(counts) + (flaw != NULL), counts->of[VERDICT_FAIL],
                  counts->of[VERDICT_ERROR] + (flaw != NULL),
                  counts->of[VERDICT_SKIP] + counts->of[VERDICT_KNOWN]);
    if (plugin->runtime) {
        buffer_append_string(out, "    <properties><property name=\"runtime\"");
        write_attribute(out, "value", plugin->runtime);
        buffer_append_string(out, "/></properties>\n");
    }
    report_flush_held(report, index);
    if (flaw) {
        buffer_append_string(out, "    <testcase");
        write_attribute(out, "classname", plugin->label);
        buffer_append_string(out, " name=\"the run is complete\"><error");
        write_attribute(out, "message", flaw);
        buffer_append_string(out, "/></testcase>\n");
    }
    buffer_append_string(out, "  </testsuite>\n");
    report_flush(report);
}

static void finish(struct report *report, const struct results *results)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"Lockstep\">\n",
          report->file.stream);
    for (size_t i = 0; i < results->plugin_count; i++)
        write_suite(report, results, i);
    fputs("</testsuites>\n", report->file.stream);
}

const struct report_format junit_format = {.wants_details = true, .add = add, .finish = finish};
