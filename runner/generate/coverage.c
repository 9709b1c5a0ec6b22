#include "runner/generate/coverage.h"

#include "runner/support/printable.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

struct covered_source covered_source_of(struct arena *arena, const char *path, struct text text)
{
    struct covered_source source = {.path = path, .text = text};
    for (size_t at = 0; at < text.size; at++)
        if (at == 0 || text.data[at - 1] == '\n' ||
            (text.data[at - 1] == '\r' && text.data[at] != '\n'))
            ARENA_APPEND(arena, source.line_starts, source.line_count, at);
    size_t count = source.line_count;
    ARENA_APPEND(arena, source.line_starts, count, text.size);
    source.lines = ARENA_NEW(arena, enum line_state, count);
    return source;
}

struct line_place line_place_at(const struct covered_source *source, size_t offset)
{
    size_t low = 1;
    for (size_t high = source->line_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (source->line_starts[middle] <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct line_place){source, low};
}

void mark_line(struct line_place place, bool is_executed)
{
    if (place.source && place.source->lines[place.line - 1] != LINE_EXECUTED)
        place.source->lines[place.line - 1] = is_executed ? LINE_EXECUTED : LINE_MISSED;
}

struct text line_text(struct line_place place)
{
    const size_t *starts = place.source->line_starts + place.line - 1;
    struct text text = {place.source->text.data + starts[0], starts[1] - starts[0]};
    while (text.size > 0 && (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\r'))
        text.size--;
    return text;
}

struct branch_tally tally_branches(const struct coverage *coverage, bool in_constructor)
{
    struct branch_tally tally = {0};
    for (size_t i = 0; i < coverage->branch_count; i++) {
        if (coverage->branches[i].is_in_constructor == in_constructor) {
            tally.branches++;
            tally.covered += coverage->branches[i].test != NULL;
        }
    }
    return tally;
}

static const char *distance_text(struct arena *arena, uint32_t distance)
{
    unsigned bits = distance >> DISTANCE_FRACTION_BITS;
    uint32_t one = 1 << DISTANCE_FRACTION_BITS;
    if (bits > DISTANCE_FRACTION_BITS + 1)
        return arena_printf(arena, "about 2^%u", bits - 1);
    return arena_printf(arena, "%" PRIu32,
                        (one | distance % one) >> (DISTANCE_FRACTION_BITS + 1 - bits));
}

const char *nearness_text(struct arena *arena, struct nearness nearness)
{
    if (!nearness.was_tried)
        return "not reached: it lies behind another missed branch";
    if (nearness.level > 0)
        return arena_printf(arena,
                            "not reached: the nearest test left its way %" PRIu32 " %s before",
                            nearness.level, nearness.level == 1 ? "branch" : "branches");
    if (nearness.distance == 0)
        return "taken in the search, but not by the final suite";
    if (nearness.distance >= DISTANCE_DECIDED)
        return "reached: an earlier condition decided it";
    return arena_printf(arena, "reached: the operands were %s from taking it",
                        distance_text(arena, nearness.distance));
}

const char *place_text(struct arena *arena, struct line_place place)
{
    return place.source ? arena_printf(arena, "%s:%zu", place.source->path, place.line) : NULL;
}

static json_t *with_place(json_t *object, struct line_place place)
{
    if (place.source) {
        struct buffer path = {0};
        append_printable(&path, place.source->path);
        json_object_set_new(object, "file", json_string(buffer_string(&path)));
        buffer_free(&path);
        json_object_set_new(object, "line", json_integer((json_int_t)place.line));
    }
    return object;
}

static json_t *json_of_branch(struct arena *arena, const struct covered_branch *branch)
{
    json_t *object =
        json_pack("{s:i,s:b,s:b,s:b,s:s,s:s*}", "pc", (int)branch->pc, "jumps", branch->jumps,
                  "in_constructor", branch->is_in_constructor, "compiler_check",
                  branch->is_compilers, "outcome", branch->outcome, "test", branch->test);
    if (!branch->test)
        json_object_set_new(object, "nearest", json_string(nearness_text(arena, branch->nearness)));
    return with_place(object, branch->place);
}

static json_t *json_of_search(const struct coverage *coverage)
{
    const struct suite *suite = &coverage->suite;
    return json_pack("{s:I,s:I,s:I,s:f}", "seed", (json_int_t)coverage->seed, "calls",
                     (json_int_t)suite->steps_run, "generations", (json_int_t)suite->generations,
                     "seconds", suite->search_seconds);
}

void coverage_write_json(struct buffer *out, const struct coverage *coverage)
{
    struct arena arena = {0};
    json_t *pcs = json_array();
    json_t *lists[] = {json_array(), json_array()};
    json_t *bugs = json_array();
    for (size_t i = 0; i < coverage->executed_count; i++)
        json_array_append_new(pcs, json_integer(coverage->executed_pcs[i]));
    for (size_t i = 0; i < coverage->branch_count; i++)
        json_array_append_new(lists[coverage->branches[i].test != NULL],
                              json_of_branch(&arena, &coverage->branches[i]));
    FOR_EACH (bug, coverage->bugs, coverage->bug_count)
        json_array_append_new(
            bugs,
            with_place(json_pack("{s:s,s:s}", "what", bug->what, "test", bug->test), bug->place));
    struct branch_tally tally = tally_branches(coverage, false);
    json_t *root =
        json_pack("{s:i,s:s,s:I,s:I,s:I,s:I,s:f,s:o,s:o,s:o,s:o,s:o}", "format", COVERAGE_FORMAT,
                  "name", coverage->name, "branches", (json_int_t)tally.branches, "covered",
                  (json_int_t)tally.covered, "tests", (json_int_t)coverage->test_count, "calls",
                  (json_int_t)coverage->calls, "seconds", coverage->seconds, "search",
                  json_of_search(coverage), "likely_bugs", bugs, "missed_branches", lists[0],
                  "covered_branches", lists[1], "executed_pcs", pcs);
    char *text = json_dumps(root, JSON_INDENT(1) | JSON_REAL_PRECISION(4));
    buffer_printf(out, "%s\n", text);
    free(text);
    json_decref(root);
    arena_free(&arena);
}

static void write_lcov_branches(struct buffer *out, const struct coverage *coverage,
                                const struct covered_source *source)
{
    struct branch_tally tally = {0};
    for (size_t i = 0; i < coverage->branch_count; i++) {
        const struct covered_branch *branch = &coverage->branches[i];
        if (branch->place.source != source)
            continue;
        const char *missed = coverage->branches[i ^ 1].test ? "0" : "-";
        buffer_printf(out, "BRDA:%zu,%zu,%d,%s\n", branch->place.line, i / 2, branch->jumps,
                      branch->test ? "1" : missed);
        tally.branches++;
        tally.covered += branch->test != NULL;
    }
    buffer_printf(out, "BRF:%zu\nBRH:%zu\n", tally.branches, tally.covered);
}

void coverage_write_lcov(struct buffer *out, const struct coverage *coverage)
{
    FOR_EACH (source, coverage->sources, coverage->source_count) {
        size_t counts[LINE_EXECUTED + 1] = {0};
        buffer_printf(out, "TN:%s\nSF:", coverage->name);
        append_printable(out, source->path);
        buffer_append_string(out, "\n");
        write_lcov_branches(out, coverage, source);
        for (size_t i = 0; i < source->line_count; i++) {
            counts[source->lines[i]]++;
            if (source->lines[i] != LINE_WITHOUT_CODE)
                buffer_printf(out, "DA:%zu,%d\n", i + 1, source->lines[i] == LINE_EXECUTED);
        }
        buffer_printf(out, "LF:%zu\nLH:%zu\nend_of_record\n",
                      counts[LINE_MISSED] + counts[LINE_EXECUTED], counts[LINE_EXECUTED]);
    }
}
