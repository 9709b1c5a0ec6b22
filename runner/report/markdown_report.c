/* For a CI job's summary page: the text summary, with a real table. */
#include "runner/report/summary.h"
#include "runner/support/printable.h"

static void write_groups(struct buffer *out, const struct results *results)
{
    buffer_append_string(out, "\n| Passed/checked |");
    for (size_t i = 0; i < results->plugin_count; i++) {
        buffer_append_string(out, " ");
        append_markdown(out, results->plugins[i].label);
        if (results->plugins[i].runtime) {
            buffer_append_string(out, "<br>");
            append_markdown(out, results->plugins[i].runtime);
        }
        buffer_append_string(out, " |");
    }
    buffer_append_string(out, "\n|---|");
    for (size_t i = 0; i < results->plugin_count; i++)
        buffer_append_string(out, "---|");
    struct arena arena = {0};
    struct group_rows rows = summary_group_rows(&arena, results);
    FOR_EACH (row, rows.items, rows.count) {
        buffer_append_string(out, "\n| ");
        append_markdown(out, row->name);
        for (size_t i = 0; i < results->plugin_count; i++) {
            buffer_append_string(out, counts_failed(&row->counts[i]) > 0 ? " | ❌ " : " | ");
            summary_write_counts(out, &row->counts[i]);
        }
        buffer_append_string(out, " |");
    }
    buffer_append_string(out, "\n");
    arena_free(&arena);
}

/* No text can end an indented block, as it could a fenced one. Clears `lines`. */
static void write_verbatim(struct buffer *out, struct buffer *lines)
{
    buffer_append_string(out, lines->size > 0 ? "\n" : "");
    for (struct text rest = buffer_text(lines); rest.size > 0;) {
        struct text line = text_take_until(&rest, '\n');
        buffer_printf(out, "    %.*s\n", (int)line.size, line.data);
    }
    buffer_clear(lines);
}

static void finish(struct report *report, const struct results *results)
{
    struct buffer *out = &report->text;
    struct buffer *lines = &report->scratch;
    bool has_passed = summary_write_total(lines, results);
    buffer_printf(out, "## %s Lockstep: %s\n", has_passed ? "✅" : "❌", buffer_string(lines));
    buffer_clear(lines);
    summary_write_notes(lines, results);
    write_verbatim(out, lines);
    write_groups(out, results);
    for (size_t i = 0; i < results->plugin_count; i++) {
        if (results->plugins[i].tally.cause_count == 0)
            continue;
        buffer_append_string(out, "\n### Failures by cause on ");
        append_markdown(out, results->plugins[i].label);
        buffer_append_string(out, "\n");
        summary_write_causes(lines, &results->plugins[i]);
        write_verbatim(out, lines);
    }
    report_flush(report);
}

const struct report_format markdown_format = {.finish = finish};
