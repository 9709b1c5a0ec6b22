#include "runner/report/summary.h"

#include "runner/support/printable.h"

enum {
    GROUP_WIDTH = 22,
    CELL_WIDTH = 36,
    LONGEST_EVIDENCE = 400,
};

void summary_write_counts(struct buffer *out, const struct counts *counts)
{
    buffer_printf(out, "%zu/%zu", counts->of[VERDICT_PASS], counts_checked(counts));
    if (counts->of[VERDICT_KNOWN] > 0)
        buffer_printf(out, ", %zu known", counts->of[VERDICT_KNOWN]);
    if (counts->of[VERDICT_SKIP] > 0)
        buffer_printf(out, ", %zu skipped", counts->of[VERDICT_SKIP]);
}

struct group_rows summary_group_rows(struct arena *arena, const struct results *results)
{
    struct group_rows rows = {0};
    struct group_row row;
    for (size_t h = 0; harness_at(h); h++) {
        const struct harness *harness = harness_at(h);
        for (size_t group = 0; group < larger_of(harness->group_count, 1); group++) {
            size_t total = 0;
            for (size_t i = 0; i < results->plugin_count; i++) {
                row.counts[i] = tally_of_group(&results->plugins[i].tally, h, group);
                total += counts_total(&row.counts[i]);
            }
            if (total == 0)
                continue;
            row.name = harness->group_count == 0 ? harness->name
                                                 : arena_printf(arena, "%s %s", harness->name,
                                                                harness->groups[group].name);
            ARENA_APPEND(arena, rows.items, rows.count, row);
        }
    }
    row.name = "all";
    for (size_t i = 0; i < results->plugin_count; i++)
        row.counts[i] = results->plugins[i].tally.total;
    ARENA_APPEND(arena, rows.items, rows.count, row);
    return rows;
}

static void pad_to_column(struct buffer *out, size_t row_start, size_t column)
{
    size_t used = out->size - row_start;
    buffer_printf(out, "%*s",
                  (int)(larger_of(2 + GROUP_WIDTH + column * CELL_WIDTH, used + 1) - used), "");
}

static void write_heading(struct buffer *out, const struct results *results, bool of_runtimes)
{
    size_t row_start = out->size;
    for (size_t i = 0; i < results->plugin_count; i++) {
        const char *heading = of_runtimes ? results->plugins[i].runtime : results->plugins[i].label;
        if (heading) {
            pad_to_column(out, row_start, i);
            append_printable(out, heading);
        }
    }
    if (out->size > row_start)
        buffer_append_string(out, "\n");
}

static void write_groups(struct buffer *out, const struct results *results)
{
    buffer_append_string(out, "\nResults by conformance group (passed/checked):\n");
    write_heading(out, results, false);
    write_heading(out, results, true);
    struct arena arena = {0};
    struct group_rows rows = summary_group_rows(&arena, results);
    FOR_EACH (row, rows.items, rows.count) {
        size_t row_start = out->size;
        buffer_printf(out, "  %s", row->name);
        for (size_t i = 0; i < results->plugin_count; i++) {
            pad_to_column(out, row_start, i);
            summary_write_counts(out, &row->counts[i]);
        }
        buffer_append_string(out, "\n");
    }
    arena_free(&arena);
}

static void write_evidence_line(struct buffer *out, const char *indent, struct buffer *line)
{
    line->size = smaller_of(line->size, LONGEST_EVIDENCE);
    buffer_append_string(out, indent);
    append_printable(out, buffer_string(line));
    buffer_append_string(out, "\n");
    buffer_clear(line);
}

void summary_write_evidence(struct buffer *out, const char *indent, const char *message,
                            const struct comparison *comparison)
{
    struct buffer line = {0};
    if (comparison->count == 0) {
        buffer_append_string(&line, message);
        write_evidence_line(out, indent, &line);
    }
    for (size_t i = 0; i < comparison->count; i++) {
        const struct difference *difference = &comparison->differences[i];
        buffer_printf(&line, "%s: expected %s, actual %s", difference->field, difference->expected,
                      difference->actual ? difference->actual : "not reported");
        write_evidence_line(out, indent, &line);
    }
    buffer_free(&line);
}

static void write_cause(struct buffer *out, const struct plugin_results *plugin,
                        const struct cause *cause)
{
    buffer_append_string(out, "  ");
    append_printable(out, cause->name);
    buffer_printf(out, ": %zu case%s", cause->count, cause->count == 1 ? "" : "s");
    if (strcmp(cause->name, cause->example) != 0) {
        buffer_append_string(out, cause->count == 1 ? ", " : ", for example ");
        append_printable(out, cause->example);
    }
    buffer_append_string(out, "\n");
    summary_write_evidence(out, "    ", cause->message, &cause->comparison);
    buffer_append_string(out, "    rerun: ");
    append_rerun(out, plugin, cause->operand);
    buffer_append_string(out, "\n");
}

void summary_write_causes(struct buffer *out, const struct plugin_results *plugin)
{
    const struct tally *tally = &plugin->tally;
    for (size_t i = 0; i < smaller_of(tally->cause_count, MOST_CAUSES_SHOWN); i++)
        write_cause(out, plugin, tally->causes[i]);
    size_t count = tally->cause_count + tally->causes_not_kept;
    if (count > MOST_CAUSES_SHOWN)
        buffer_printf(out, "  and %zu more causes; --json lists every case\n",
                      count - MOST_CAUSES_SHOWN);
}

static void write_not_served(struct buffer *out, const struct plugin_results *plugin)
{
    for (size_t i = 0; harness_at(i); i++) {
        size_t cases = plugin->tally.not_served[i];
        size_t files = plugin->tally.files_not_served[i];
        if (cases + files == 0)
            continue;
        buffer_printf(out, "Not run: %zu %s cases", cases, harness_at(i)->name);
        if (files > 0)
            buffer_printf(out, " and %zu sweep file%s", files, files == 1 ? "" : "s");
        buffer_append_string(out, ", a harness that ");
        append_printable(out, plugin->label);
        buffer_append_string(out, " does not serve.\n");
    }
}

void summary_write_notes(struct buffer *out, const struct results *results)
{
    for (size_t i = 0; i < results->plugin_count; i++)
        write_not_served(out, &results->plugins[i]);
    if (results->shard.count > 1)
        buffer_printf(out, "This is shard %u of %u.\n", results->shard.number,
                      results->shard.count);
    if (results->early_end)
        buffer_printf(out, "Stopped early: %s.\n", results->early_end);
}

void summary_write(struct buffer *out, const struct results *results)
{
    write_groups(out, results);
    for (size_t i = 0; i < results->plugin_count; i++) {
        if (results->plugins[i].tally.cause_count == 0)
            continue;
        buffer_append_string(out, "\nFailures by cause on ");
        append_printable(out, results->plugins[i].label);
        buffer_append_string(out, ":\n");
        summary_write_causes(out, &results->plugins[i]);
    }
    buffer_append_string(out, "\n");
    summary_write_notes(out, results);
}

bool summary_write_total(struct buffer *out, const struct results *results)
{
    size_t passed = 0;
    size_t checked = 0;
    bool all_were_checked = true;
    for (size_t i = 0; i < results->plugin_count; i++) {
        const struct counts *total = &results->plugins[i].tally.total;
        passed += total->of[VERDICT_PASS];
        checked += counts_checked(total);
        all_were_checked &= counts_checked(total) + total->of[VERDICT_KNOWN] > 0;
    }
    buffer_printf(out, "Passed %zu out of %zu tests.", passed, checked);
    return passed == checked && all_were_checked && !results->early_end && !results->gap;
}
