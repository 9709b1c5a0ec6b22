#include "runner/run/result.h"

#include "runner/case/test_file.h"

#define LONGEST_PROGRAM (16 * KIB)

const char *verdict_name(enum verdict_kind kind)
{
    static const char *const names[VERDICT_KIND_COUNT] = {
        [VERDICT_PASS] = "PASS", [VERDICT_FAIL] = "FAIL",   [VERDICT_ERROR] = "ERROR",
        [VERDICT_SKIP] = "SKIP", [VERDICT_KNOWN] = "KNOWN",
    };
    return names[kind];
}

const char *result_group_name(const struct result *result)
{
    const struct harness *harness = result->harness;
    return harness && harness->group_count > 0 ? harness->groups[result->group].name : NULL;
}

/* What is expected comes last, so it is the middle that gives way. */
static const char *program_of(struct arena *arena, const struct test_case *test)
{
    struct buffer text = {0};
    test->harness->write(&text, test);
    const char *whole = buffer_string(&text);
    const char *program =
        text.size <= LONGEST_PROGRAM
            ? arena_copy_string(arena, whole)
            : arena_printf(arena, "%.*s\n[%zu bytes left out]\n%s", (int)LONGEST_PROGRAM / 2, whole,
                           text.size - LONGEST_PROGRAM, whole + text.size - LONGEST_PROGRAM / 2);
    buffer_free(&text);
    return program;
}

struct result result_of_trial(struct trial *trial, size_t plugin, const struct verdict *verdict,
                              bool with_details)
{
    const struct test_case *test = &trial->test;
    const struct run *run = &trial->runs[plugin];
    bool has_run = run->omission == OMISSION_NONE;
    bool has_failed = verdict_is_failure(verdict);
    struct result result = {
        .name = test_case_name(&trial->arena, test),
        .position = test->position,
        .plugin = plugin,
        .harness = test->harness,
        .group = MAX_GROUPS - 1 - __builtin_clz(test->needs.groups | 1),
        .omission = run->omission,
        .stands_for_file = test->stands_for_file,
        .status = has_run ? status_name(run->job.outcome.status) : NULL,
        .verdict = *verdict,
        .cause = test->cause || !has_failed ? test->cause : test->path,
        /* A second timeout would double the wait. */
        .has_parts = test->has_parts && run->job.outcome.status != STATUS_TIMEOUT,
    };
    if (test->tree_size > 0)
        result.rerun_name =
            arena_printf(&trial->arena, "%.*s" TREE_MARK "%s", (int)test->tree_size - 1,
                         result.name, result.name + test->tree_size);
    if (!with_details || !test->harness || test->skip_reason || test->file_error ||
        run->omission == OMISSION_OTHER_HARNESS)
        return result;
    if (has_failed)
        result.program = program_of(&trial->arena, test);
    if (test->instruction)
        result.instructions = (struct names){&trial->test.instruction, 1};
    else if (test->harness->name_instructions)
        result.instructions = test->harness->name_instructions(&trial->arena, test);
    return result;
}
