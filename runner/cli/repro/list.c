/* `runner list-repros`: Octane's lineages, or the repros of one. */
#include "runner/cli/repro/commands.h"
#include "runner/cli/repro/service.h"

#include <stdlib.h>

enum {
    DATE_SIZE = sizeof "2026-01-31" - 1,
    TIME_SIZE = sizeof "23:59:59" - 1,
};

static int by_name(const void *left, const void *right)
{
    return strcmp((*(struct lineage *const *)left)->name, (*(struct lineage *const *)right)->name);
}

static int newest_first(const void *left, const void *right)
{
    const struct repro *one = left;
    const struct repro *other = right;
    return strcmp(other->created_at, one->created_at) ?: strcmp(one->hash, other->hash);
}

static void print_lineages(struct arena *arena, struct repro_index *index)
{
    if (index->count > 0)
        qsort(index->lineages, index->count, sizeof(struct lineage *), by_name);
    printf("%-40s %-10s %s\n", "LINEAGE", "COUNT", "VERIFIED");
    for (size_t i = 0; i < index->count; i++) {
        const struct lineage *lineage = index->lineages[i];
        say(arena, "%-40s %-10zu %zu", lineage->name, lineage->count, lineage->verified);
    }
    printf("\nFound %zu lineage(s).\n", index->count);
}

static const char *shown_time(struct arena *arena, const char *time)
{
    if (strlen(time) <= DATE_SIZE)
        return *time ? time : "N/A";
    return arena_printf(arena, "%.*s %.*s", DATE_SIZE, time, TIME_SIZE, time + DATE_SIZE + 1);
}

static void print_repros(struct arena *arena, struct lineage *lineage)
{
    if (lineage->count > 0)
        qsort(lineage->repros, lineage->count, sizeof *lineage->repros, newest_first);
    printf("%-70s %-8s %-10s %s\n", "HASH", "COUNT", "VERIFIED", "CREATED");
    FOR_EACH (repro, lineage->repros, lineage->count)
        say(arena, "%-70s %-8d %-10s %s", repro->hash, 1, repro->is_verified ? "Yes" : "No",
            shown_time(arena, repro->created_at));
    printf("\nTotal: %zu repro(s), %zu verified\n", lineage->count, lineage->verified);
}

static enum exit_status list_repros(const struct arguments *arguments, struct error *error)
{
    const char *name = arguments_value(arguments, &lineage_flag);
    struct transfer_settings settings;
    struct octane octane;
    struct repro_index index;
    if (!takes_no_operand(arguments, error) || !read_transfer_flags(arguments, &settings, error) ||
        !read_origin_flag(arguments, &settings, &octane, error) ||
        !octane_list(&octane, (struct names){&name, name != NULL}, &index, error))
        return EXIT_UNUSABLE;
    struct lineage *lineage = name ? table_find(&index.by_name, text_of(name)) : NULL;
    if (name && !lineage)
        return UNUSABLE(error, "Octane has no lineage '%s'; see runner list-repros", name);
    say(arguments->arena, "Bundle ID: %s", index.bundle);
    puts("");
    if (lineage)
        print_repros(arguments->arena, lineage);
    else
        print_lineages(arguments->arena, &index);
    return EXIT_PASSED;
}

const struct command list_repros_command = {
    .name = "list-repros",
    .operands = "",
    .summary = "Solana: list Octane's lineages, or the repros of one.",
    .flags = (const struct flag *const[]){&lineage_flag, SERVICE_FLAGS, NULL},
    .short_flags = (const struct short_flag[]){{"l", &lineage_flag}, {0}},
    .run = list_repros,
};
