/* The coverage as one HTML page with no script: the source, each line's branches linked to their
 * tests, the likely bugs and the missed branches. */
#include "isa/support/embed.h"
#include "runner/generate/coverage.h"
#include "runner/support/printable.h"

#include <inttypes.h>

enum {
    LONGEST_CONDITION = 70
};

EMBED_FILE(coverage_style, "runner/generate/page.css");

static void write_link(struct buffer *out, const char *test)
{
    buffer_printf(out, "<a href=\"#%s\">%s</a>", test, test);
}

static void write_place(struct buffer *out, const struct coverage *coverage,
                        struct line_place place)
{
    if (!place.source)
        return;
    const char *slash = strrchr(place.source->path, '/');
    buffer_printf(out, "<a href=\"#line-%td-%zu\">", place.source - coverage->sources, place.line);
    append_markup(out, slash ? slash + 1 : place.source->path);
    buffer_printf(out, ":%zu</a>", place.line);
}

static void write_condition(struct buffer *out, struct text condition)
{
    struct text first_line = text_take_until(&condition, '\n');
    size_t size = smaller_of(first_line.size, LONGEST_CONDITION);
    while (size > 0 && size < first_line.size && (first_line.data[size] & 0xc0) == 0x80)
        size--;
    buffer_append_string(out, "<code>");
    append_markup_lines(out, text_trim((struct text){first_line.data, size}));
    buffer_append_string(out, size < first_line.size ? "&hellip;</code>" : "</code>");
}

static void write_bugs(struct buffer *out, const struct coverage *coverage)
{
    if (coverage->bug_count == 0)
        return;
    buffer_append_string(out, "<h2 id=\"bugs\">Likely bugs</h2><table class=\"list\">"
                              "<tr><th>What<th>Where<th>Source<th>Test\n");
    for (size_t i = 0; i < coverage->bug_count; i++) {
        const struct likely_bug *bug = &coverage->bugs[i];
        buffer_append_string(out, "<tr><td class=\"bad\">");
        append_markup(out, bug->what);
        buffer_append_string(out, "<td>");
        write_place(out, coverage, bug->place);
        buffer_append_string(out, "<td>");
        if (bug->place.source)
            write_condition(out, text_trim(line_text(bug->place)));
        buffer_append_string(out, "<td>");
        write_link(out, bug->test);
        buffer_append_string(out, "\n");
    }
    buffer_append_string(out, "</table>\n");
}

static size_t count_missed(const struct coverage *coverage, bool is_compilers)
{
    size_t count = 0;
    for (size_t i = 0; i < coverage->branch_count; i++)
        count += !coverage->branches[i].test && coverage->branches[i].is_compilers == is_compilers;
    return count;
}

static void write_missed(struct arena *arena, struct buffer *out, const struct coverage *coverage,
                         bool is_compilers)
{
    buffer_append_string(out, "<table class=\"list\"><tr><th>Where<th>pc<th>Condition<th>Outcome"
                              "<th>How near the search came\n");
    for (size_t i = 0; i < coverage->branch_count; i++) {
        const struct covered_branch *branch = &coverage->branches[i];
        if (branch->test || branch->is_compilers != is_compilers)
            continue;
        buffer_append_string(out, "<tr><td>");
        write_place(out, coverage, branch->place);
        buffer_printf(out, "<td style=\"white-space:nowrap\">%" PRIu32 "%s<td>", branch->pc,
                      branch->is_in_constructor ? " (constructor)" : "");
        write_condition(out, branch->condition);
        buffer_printf(out, "<td>%s<td>%s\n", branch->outcome,
                      nearness_text(arena, branch->nearness));
    }
    buffer_append_string(out, "</table>\n");
}

static void write_all_missed(struct arena *arena, struct buffer *out,
                             const struct coverage *coverage)
{
    buffer_append_string(out, "<h2 id=\"missed\">Missed branches</h2>\n");
    if (count_missed(coverage, false) > 0)
        write_missed(arena, out, coverage, false);
    else
        buffer_append_string(out, "<p>None that the source spells out.</p>\n");
    if (count_missed(coverage, true) > 0) {
        buffer_printf(out, "<p><details><summary>%zu in checks that the compiler adds</summary>",
                      count_missed(coverage, true));
        write_missed(arena, out, coverage, true);
        buffer_append_string(out, "</details>\n");
    }
}

/* The branches of one line, in order. */
struct line_branches {
    const struct covered_branch **items;
    size_t count;
};

static void write_branches(struct arena *arena, struct buffer *out, struct line_branches branches,
                           bool is_compilers)
{
    for (size_t i = 0; i < branches.count; i++) {
        const struct covered_branch *branch = branches.items[i];
        if (branch->is_compilers != is_compilers)
            continue;
        buffer_printf(out, "<div title=\"pc %" PRIu32 "\"><span class=\"%s\">%s %s</span> ",
                      branch->pc, branch->test ? "good" : "bad",
                      branch->test ? "&check;" : "&cross;", branch->outcome);
        if (branch->test)
            write_link(out, branch->test);
        else
            buffer_printf(out, "<span class=\"faint\">%s</span>",
                          nearness_text(arena, branch->nearness));
        buffer_append_string(out, "</div>");
    }
}

static void write_line(struct arena *arena, struct buffer *out, const struct coverage *coverage,
                       struct line_place place, struct line_branches branches)
{
    static const char *const classes[] = {"", "missed", "executed"};
    struct branch_tally tallies[2] = {0};
    FOR_EACH (branch, branches.items, branches.count) {
        tallies[(*branch)->is_compilers].branches++;
        tallies[(*branch)->is_compilers].covered += (*branch)->test != NULL;
    }
    enum line_state state = place.source->lines[place.line - 1];
    bool is_partly = state == LINE_EXECUTED && tallies[0].covered < tallies[0].branches;
    buffer_printf(out, "<tr id=\"line-%td-%zu\" class=\"%s\"><td>%zu<td>",
                  place.source - coverage->sources, place.line,
                  is_partly ? "partly" : classes[state], place.line);
    append_markup_lines(out, line_text(place));
    buffer_append_string(out, "<td>");
    write_branches(arena, out, branches, false);
    if (tallies[1].branches > 0) {
        buffer_printf(out,
                      "<details><summary class=\"faint\">%zu of %zu in the compiler's checks"
                      "</summary>",
                      tallies[1].covered, tallies[1].branches);
        write_branches(arena, out, branches, true);
        buffer_append_string(out, "</details>");
    }
    buffer_append_string(out, "\n");
}

static void write_heading(struct buffer *out, const struct coverage *coverage)
{
    struct branch_tally tally = tally_branches(coverage, false);
    buffer_printf(out,
                  "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">"
                  "<meta name=\"viewport\" content=\"width=device-width\">"
                  "<title>%s: coverage</title><style>%s</style>\n<h1>%s</h1>\n"
                  "<p><b>%zu of %zu branches</b> are covered by %zu tests of %zu calls, found in "
                  "%.2f s with seed %" PRIu64 ".</p>\n",
                  coverage->name, coverage_style, coverage->name, tally.covered, tally.branches,
                  coverage->test_count, coverage->calls, coverage->seconds, coverage->seed);
    for (size_t i = 0; i < coverage->note_count; i++) {
        buffer_append_string(out, "<p>Note: ");
        append_markup(out, coverage->notes[i]);
        buffer_append_string(out, "</p>\n");
    }
    buffer_printf(
        out, "<nav>%s<a href=\"#missed\">Missed branches</a>%s<a href=\"#tests\">Tests</a></nav>\n",
        coverage->bug_count > 0 ? "<a href=\"#bugs\">Likely bugs</a>" : "",
        coverage->source_count > 0 ? "<a href=\"#source-0\">Source</a>" : "");
}

void coverage_write_html(struct buffer *out, const struct coverage *coverage)
{
    struct arena arena = {0};
    write_heading(out, coverage);
    write_bugs(out, coverage);
    write_all_missed(&arena, out, coverage);
    for (size_t i = 0; i < coverage->source_count; i++) {
        const struct covered_source *source = &coverage->sources[i];
        buffer_printf(out, "<h2 id=\"source-%zu\">", i);
        append_markup(out, source->path);
        buffer_append_string(out, "</h2><table class=\"source\">\n");
        struct line_branches *lines =
            ARENA_NEW(&arena, struct line_branches, source->line_count + 1);
        FOR_EACH (branch, coverage->branches, coverage->branch_count)
            if (branch->place.source == source)
                ARENA_APPEND(&arena, lines[branch->place.line].items,
                             lines[branch->place.line].count, branch);
        for (size_t line = 1; line <= source->line_count; line++)
            write_line(&arena, out, coverage, (struct line_place){source, line}, lines[line]);
        buffer_append_string(out, "</table>\n");
    }
    buffer_append_string(out, "<h2 id=\"tests\">Tests</h2>\n");
    for (size_t i = 0; i < coverage->test_count; i++) {
        const struct covered_test *test = &coverage->tests[i];
        buffer_printf(out, "<section id=\"%s\"><h3>%s</h3><pre>", test->name, test->name);
        append_markup_lines(out, text_of(test->listing));
        buffer_append_string(out, "</pre></section>\n");
    }
    arena_free(&arena);
}
