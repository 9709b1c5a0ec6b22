#include "runner/report/heat_map.h"

#include "runner/report/summary.h"
#include "runner/support/printable.h"

#include <stdlib.h>

enum {
    MOST_COLUMNS = 46
};

static int compare_names(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

/* Those of every plugin, sorted, each once. */
static struct names instructions_of(struct arena *arena, const struct results *results,
                                    const struct harness *harness)
{
    struct names names = {0};
    for (size_t i = 0; i < results->plugin_count; i++) {
        const struct tally *tally = &results->plugins[i].tally;
        for (size_t k = 0; k < tally->instruction_count; k++)
            if (tally->instructions[k]->harness == harness)
                names_add_once(arena, &names, tally->instructions[k]->name);
    }
    if (names.count > 1)
        qsort(names.items, names.count, sizeof *names.items, compare_names);
    return names;
}

static const char *shade_of(const struct counts *counts)
{
    size_t failed = counts_failed(counts);
    size_t checked = counts_checked(counts);
    if (failed > 0)
        return failed * 2 > checked ? "most" : failed * 10 > checked ? "some" : "few";
    return counts->of[VERDICT_KNOWN] > 0 ? "known" : checked > 0 ? "none" : "unchecked";
}

static void write_cell(struct buffer *out, const struct counts *counts, size_t plugin,
                       const char *name)
{
    buffer_printf(out, "<td class=%s title=\"", shade_of(counts));
    append_markup(out, name);
    buffer_append_string(out, ": ");
    summary_write_counts(out, counts);
    buffer_append_string(out, "\">");
    if (counts_failed(counts) == 0)
        return;
    buffer_printf(out, "<button data-plugin=%zu data-instruction=\"", plugin);
    append_markup(out, name);
    buffer_printf(out, "\">%zu</button>", counts_failed(counts));
}

static void write_band(struct buffer *out, const struct results *results,
                       const struct harness *harness, const char **names, size_t count)
{
    buffer_printf(out, "<table class=map><tr><th class=harness>%s", harness->name);
    for (size_t k = 0; k < count; k++) {
        buffer_append_string(out, "<th scope=col><span>");
        append_markup(out, names[k]);
        buffer_append_string(out, "</span>");
    }
    for (size_t i = 0; i < results->plugin_count; i++) {
        buffer_append_string(out, "\n<tr><th scope=row>");
        append_markup(out, results->plugins[i].label);
        for (size_t k = 0; k < count; k++) {
            struct counts counts =
                tally_of_instruction(&results->plugins[i].tally, harness, names[k]);
            write_cell(out, &counts, i, names[k]);
        }
    }
    buffer_append_string(out, "</table>\n");
}

void heat_map_write(struct buffer *out, const struct results *results)
{
    struct arena arena = {0};
    struct buffer bands = {0};
    for (size_t h = 0; harness_at(h); h++) {
        struct names names = instructions_of(&arena, results, harness_at(h));
        for (size_t first = 0; first < names.count; first += MOST_COLUMNS)
            write_band(&bands, results, harness_at(h), names.items + first,
                       smaller_of(MOST_COLUMNS, names.count - first));
    }
    if (bands.size > 0)
        buffer_printf(
            out,
            "<h2>Failures by instruction</h2>\n<p class=legend>Cases that fail:"
            " <i class=none></i>none <i class=few></i>up to 10%% <i class=some></i>up to half"
            " <i class=most></i>more <i class=known></i>only known ones"
            " <i class=unchecked></i>not checked</p>\n<div class=wide>%s</div>\n",
            buffer_string(&bands));
    buffer_free(&bands);
    arena_free(&arena);
}
