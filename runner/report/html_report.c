/* One page that needs nothing else. All of it is there without its script, which only filters. */
#include "isa/support/embed.h"
#include "runner/report/heat_map.h"
#include "runner/report/summary.h"
#include "runner/support/printable.h"

EMBED_FILE(report_style, "runner/report/html_report.css");
EMBED_FILE(report_script, "runner/report/html_report.js");

enum {
    MOST_FAILURES_SHOWN = 5000 /* for each plugin; a browser is slow with more */
};

/* Appends `start`, the text, and `end`. */
static void write_element(struct buffer *out, const char *start, const char *text, const char *end)
{
    buffer_append_string(out, start);
    append_markup_lines(out, text_of(text));
    buffer_append_string(out, end);
}

static void write_differences(struct buffer *out, const struct comparison *comparison)
{
    buffer_append_string(out, "<table class=diff><tr><th>Field<th>Expected<th>Actual");
    for (size_t i = 0; i < comparison->count; i++) {
        const struct difference *difference = &comparison->differences[i];
        write_element(out, "<tr><td>", difference->field, "");
        write_element(out, "<td>", difference->expected, "");
        write_element(out, "<td>", difference->actual ? difference->actual : "not reported", "");
    }
    buffer_append_string(out, "</table>");
}

static void add(struct report *report, const struct results *results, const struct result *result)
{
    const struct plugin_results *plugin = &results->plugins[result->plugin];
    if (!verdict_is_failure(&result->verdict) ||
        counts_failed(&plugin->tally.total) > MOST_FAILURES_SHOWN)
        return;
    struct buffer *out = &report->held[result->plugin].text;
    struct buffer *scratch = &report->scratch;
    buffer_printf(out, "<details data-plugin=%zu data-instructions=\"", result->plugin);
    for (size_t i = 0; i < result->instructions.count; i++)
        write_element(out, "", result->instructions.items[i], ",");
    buffer_printf(out, "\"><summary><b>%s</b> ", verdict_name(result->verdict.kind));
    write_element(out, "<code>", result->name, "</code> ");
    write_element(out, "<span>", plugin->label, "");
    if (strcmp(result->cause, result->name) != 0)
        write_element(out, " · ", result->cause, "");
    write_element(out, "</span></summary><p class=message>",
                  message_to_show(scratch, result->verdict.message), "</p>");
    if (result->verdict.comparison.count > 0)
        write_differences(out, &result->verdict.comparison);
    buffer_clear(scratch);
    append_rerun(scratch, plugin, result_operand(result));
    write_element(out, "<pre class=rerun>", buffer_string(scratch), "</pre>");
    if (result->program)
        write_element(out, "<pre>", result->program, "</pre>");
    buffer_append_string(out, "</details>\n");
    spool_settle(&report->held[result->plugin]);
}

static void write_head(struct buffer *out, const struct results *results)
{
    struct buffer text = {0};
    bool has_passed = summary_write_total(&text, results);
    buffer_printf(out,
                  "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                  "<meta name=viewport content=\"width=device-width\">\n"
                  "<meta http-equiv=Content-Security-Policy content=\"default-src 'none';"
                  " style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
                  "<title>Lockstep: %1$s</title>\n<style>\n%2$s</style>\n"
                  "<h1>Lockstep <span class=%3$s>%1$s</span></h1>\n",
                  buffer_string(&text), report_style, has_passed ? "good" : "bad");
    buffer_clear(&text);
    summary_write_notes(&text, results);
    if (text.size > 0)
        write_element(out, "<p class=message>", buffer_string(&text), "</p>\n");
    buffer_free(&text);
}

static void write_counts(struct buffer *out, const struct counts *counts)
{
    struct buffer text = {0};
    summary_write_counts(&text, counts);
    struct text rest = buffer_text(&text);
    struct text checked = text_take_until(&rest, ',');
    buffer_printf(out, "<td%s>%.*s<small>%.*s</small>",
                  counts_failed(counts) > 0 ? " class=bad" : "", TEXT_ARGUMENTS(checked),
                  TEXT_ARGUMENTS(rest));
    buffer_free(&text);
}

static void write_groups(struct buffer *out, const struct results *results)
{
    buffer_append_string(out, "<h2>Results by group</h2>\n<div class=wide><table class=groups>"
                              "<tr><th>Passed/checked");
    for (size_t i = 0; i < results->plugin_count; i++) {
        write_element(out, "<th scope=col>", results->plugins[i].label, "");
        if (results->plugins[i].runtime)
            write_element(out, "<small>", results->plugins[i].runtime, "</small>");
    }
    struct arena arena = {0};
    struct group_rows rows = summary_group_rows(&arena, results);
    FOR_EACH (row, rows.items, rows.count) {
        write_element(out, "\n<tr><th scope=row>", row->name, "");
        for (size_t i = 0; i < results->plugin_count; i++)
            write_counts(out, &row->counts[i]);
    }
    buffer_append_string(out, "</table></div>\n");
    arena_free(&arena);
}

static void write_filter(struct buffer *out, const struct results *results)
{
    buffer_append_string(out,
                         "<h2 id=failures>Failures</h2>\n<form>"
                         "<input name=words type=search aria-label=Filter"
                         " placeholder=\"Filter by name, cause or message\">"
                         "<input name=instruction type=search aria-label=Instruction"
                         " placeholder=Instruction>"
                         "<select name=plugin aria-label=Runtime><option value=\"\">All runtimes");
    for (size_t i = 0; i < results->plugin_count; i++) {
        buffer_printf(out, "<option value=%zu>", i);
        append_markup(out, results->plugins[i].label);
    }
    buffer_append_string(out, "</select><output name=shown></output></form>\n");
}

static void finish(struct report *report, const struct results *results)
{
    struct buffer *page = &report->text;
    size_t failures = 0;
    for (size_t i = 0; i < results->plugin_count; i++)
        failures += counts_failed(&results->plugins[i].tally.total);
    write_head(page, results);
    heat_map_write(page, results);
    write_groups(page, results);
    if (failures > 0)
        write_filter(page, results);
    for (size_t i = 0; i < results->plugin_count; i++) {
        size_t failed = counts_failed(&results->plugins[i].tally.total);
        report_flush_held(report, i);
        if (failed <= MOST_FAILURES_SHOWN)
            continue;
        buffer_printf(page, "<p>%zu more failures on ", failed - MOST_FAILURES_SHOWN);
        write_element(page, "", results->plugins[i].label,
                      " are left out; --json lists all.</p>\n");
    }
    if (failures > 0)
        buffer_printf(page, "<script>\n%s</script>\n", report_script);
    report_flush(report);
}

const struct report_format html_format = {.wants_details = true, .add = add, .finish = finish};
