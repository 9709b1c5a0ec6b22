#include "runner/report/merge.h"

#include "runner/report/json_report.h"

#include <errno.h>

static const char *runtime_of(const struct plugin_results *plugin)
{
    return plugin->runtime ? plugin->runtime : plugin->label;
}

static bool is_of_same_run(const struct results *first, const struct results *other,
                           struct error *error)
{
    if (first->plugin_count != other->plugin_count)
        return FAIL(error, "they ran %zu and %zu plugins", first->plugin_count,
                    other->plugin_count);
    for (size_t i = 0; i < first->plugin_count; i++)
        if (strcmp(runtime_of(&first->plugins[i]), runtime_of(&other->plugins[i])) != 0)
            return FAIL(error, "they ran '%s' and '%s'", runtime_of(&first->plugins[i]),
                        runtime_of(&other->plugins[i]));
    if (strcmp(first->selection, other->selection) != 0)
        return FAIL(error, "their test files, or the flags that choose and judge cases, differ");
    return !first->extent || !other->extent || strcmp(first->extent, other->extent) == 0 ||
           FAIL(error, "one saw %s and the other %s; the test files must be the same",
                first->extent, other->extent);
}

static void add_not_served(struct results *whole, const struct results *part)
{
    for (size_t i = 0; i < part->plugin_count; i++) {
        struct tally *tally = &whole->plugins[i].tally;
        for (size_t h = 0; harness_at(h); h++) {
            tally->not_served[h] += part->plugins[i].tally.not_served[h];
            tally->files_not_served[h] += part->plugins[i].tally.files_not_served[h];
        }
    }
}

/* The first failure of a cause was also the first in its shard, which tried its parts. */
static void adopt_example(struct tally *tally, const struct result *part)
{
    for (size_t i = 0; i < smaller_of(tally->cause_count, MOST_CAUSES_SHOWN); i++) {
        struct text rest = text_of(part->name);
        if (text_take_prefix(&rest, tally->causes[i]->example) &&
            text_take_prefix(&rest, CASE_PARTS))
            tally_pinpoint(tally, tally->causes[i], part);
    }
}

static bool open_parts(struct arena *arena, const char *const *paths, size_t count,
                       struct stored_report *parts, struct results *whole, struct error *error)
{
    struct shard *shards = ARENA_NEW(arena, struct shard, count);
    for (size_t i = 0; i < count; i++) {
        const struct results *part = &parts[i].results;
        FILE *file = fopen(paths[i], "re");
        if (!file)
            return FAIL(error, "%s: %s", paths[i], strerror(errno));
        if (!stored_report_open(arena, paths[i], file, &parts[i], error))
            return false;
        shards[i] = part->shard;
        if (i == 0)
            *whole = *part;
        else if (is_of_same_run(whole, part, error))
            add_not_served(whole, part);
        else
            return FAIL_AT(error, "%s and %s are not of one run: ", paths[0], paths[i]);
        whole->gap = whole->gap ?: part->gap;
        if (part->early_end)
            whole->early_end = arena_printf(arena, "%s is incomplete", paths[i]);
    }
    whole->shard = (struct shard){0};
    whole->extent = NULL;
    return shards_are_whole(shards, paths, count, error);
}

#define NO_RANK UINT64_MAX

/* The place in the whole run's order of the part's next result. */
static bool advance(struct stored_report *part, uint64_t *rank, struct error *error)
{
    *rank = NO_RANK;
    if (part->taken == part->count)
        return true;
    if (!stored_report_take(part, error))
        return false;
    *rank = part->current.position;
    return true;
}

static bool feed_in_order(struct arena *arena, struct stored_report *parts, size_t count,
                          struct reports *reports, struct error *error)
{
    uint64_t *ranks = ARENA_NEW(arena, uint64_t, count);
    for (size_t i = 0; i < count; i++)
        if (!advance(&parts[i], &ranks[i], error))
            return false;
    uint64_t last_rank = 0;
    for (size_t last = count;;) {
        size_t next = 0;
        for (size_t i = 1; i < count; i++)
            next = ranks[i] < ranks[next] ? i : next;
        if (ranks[next] == NO_RANK)
            return true;
        if (ranks[next] < last_rank || (ranks[next] == last_rank && last != next && last != count))
            return FAIL(error,
                        "%s: %s is out of order or takes another case's place; the shards' test "
                        "files must be the same",
                        parts[next].path, parts[next].current.name);
        last_rank = ranks[next];
        last = next;
        reports_add(reports, &parts[next].current);
        if (!advance(&parts[next], &ranks[next], error))
            return false;
    }
}

bool reports_merge(struct arena *arena, const char *const *paths, size_t count,
                   struct reports *reports, struct error *error)
{
    struct results *whole = &reports->results;
    struct stored_report *parts = ARENA_NEW(arena, struct stored_report, count);
    bool is_merged = open_parts(arena, paths, count, parts, whole, error) &&
                     feed_in_order(arena, parts, count, reports, error);
    for (size_t i = 0; i < whole->plugin_count; i++)
        tally_sort_causes(&whole->plugins[i].tally);
    FOR_EACH (part, parts, count) {
        for (size_t i = 0; is_merged && i < part->example_count; i++)
            adopt_example(&whole->plugins[part->examples[i].plugin].tally, &part->examples[i]);
        stored_report_close(part);
    }
    return is_merged;
}
