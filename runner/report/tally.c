#include "runner/report/tally.h"

#include <stdlib.h>

static void set_example(struct tally *tally, struct cause *cause, const struct result *result)
{
    struct arena *arena = &tally->arena;
    const struct verdict *verdict = &result->verdict;
    cause->example = arena_copy_string(arena, result->name);
    cause->operand = arena_copy_string(arena, result_operand(result));
    cause->message = arena_copy_string(arena, verdict->message);
    cause->comparison = (struct comparison){0};
    for (size_t i = 0; i < verdict->comparison.count; i++) {
        struct difference original = verdict->comparison.differences[i];
        struct difference copy = {arena_copy_string(arena, original.field),
                                  arena_copy_string(arena, original.expected),
                                  arena_copy_string(arena, original.actual)};
        ARENA_APPEND(arena, cause->comparison.differences, cause->comparison.count, copy);
    }
}

void tally_pinpoint(struct tally *tally, struct cause *cause, const struct result *part)
{
    set_example(tally, cause, part);
    cause->is_pinpointed = true;
}

static void add_failure(struct tally *tally, const struct result *result)
{
    struct arena *arena = &tally->arena;
    struct cause *cause = table_find(&tally->causes_by_name, text_of(result->cause));
    if (cause) {
        cause->count++;
        return;
    }
    if (tally->cause_count >= MOST_CAUSES_SHOWN && strcmp(result->cause, result->name) == 0) {
        tally->causes_not_kept++;
        return;
    }
    cause = ARENA_NEW(arena, struct cause, 1);
    *cause = (struct cause){
        .name = arena_copy_string(arena, result->cause), .count = 1, .order = tally->cause_count};
    set_example(tally, cause, result);
    if (result->has_parts)
        cause->parts = arena_printf(arena, "%s" CASE_PARTS, cause->example);
    ARENA_APPEND(arena, tally->causes, tally->cause_count, cause);
    table_add(arena, &tally->causes_by_name, text_of(cause->name), cause);
}

struct counts tally_of_group(const struct tally *tally, size_t harness, size_t group)
{
    return tally->by_group[harness] ? tally->by_group[harness][group] : (struct counts){0};
}

struct counts tally_of_instruction(const struct tally *tally, const struct harness *harness,
                                   const char *name)
{
    const struct instruction_counts *found =
        table_find(&tally->instructions_by_name[harness_index(harness)], text_of(name));
    return found ? found->counts : (struct counts){0};
}

static void add_instruction(struct tally *tally, const struct result *result, const char *name)
{
    struct table *by_name = &tally->instructions_by_name[harness_index(result->harness)];
    struct instruction_counts *entry = table_find(by_name, text_of(name));
    if (!entry) {
        entry = ARENA_NEW(&tally->arena, struct instruction_counts, 1);
        entry->harness = result->harness;
        entry->name = arena_copy_string(&tally->arena, name);
        ARENA_APPEND(&tally->arena, tally->instructions, tally->instruction_count, entry);
        table_add(&tally->arena, by_name, text_of(entry->name), entry);
    }
    entry->counts.of[result->verdict.kind]++;
}

void tally_add(struct tally *tally, const struct result *result)
{
    if (result->omission == OMISSION_OTHER_HARNESS) {
        size_t *counts = result->stands_for_file ? tally->files_not_served : tally->not_served;
        counts[harness_index(result->harness)]++;
        return;
    }
    tally->total.of[result->verdict.kind]++;
    tally->left_out_by_features += result->omission == OMISSION_BY_FEATURES;
    if (result->verdict.kind == VERDICT_SKIP && !tally->first_skip)
        tally->first_skip =
            arena_printf(&tally->arena, "%s: %s", result->name, result->verdict.message);
    if (verdict_is_failure(&result->verdict))
        add_failure(tally, result);
    if (!result->harness)
        return;
    struct counts **by_group = &tally->by_group[harness_index(result->harness)];
    *by_group = *by_group ? *by_group : ARENA_NEW(&tally->arena, struct counts, MAX_GROUPS);
    (*by_group)[result->group].of[result->verdict.kind]++;
    for (size_t i = 0; i < result->instructions.count; i++)
        add_instruction(tally, result, result->instructions.items[i]);
}

static int compare_counts(const void *left_cause, const void *right_cause)
{
    const struct cause *left = *(struct cause *const *)left_cause;
    const struct cause *right = *(struct cause *const *)right_cause;
    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

void tally_sort_causes(struct tally *tally)
{
    if (tally->cause_count > 1)
        qsort(tally->causes, tally->cause_count, sizeof(struct cause *), compare_counts);
}

void tally_free(struct tally *tally)
{
    arena_free(&tally->arena);
}
