#include "runner/judge/recorder.h"

#include "runner/judge/detail.h"
#include "runner/support/files.h"

#include <sys/stat.h>

#define GIVE_UP(result, ...) (error_set(__VA_ARGS__), (result))

static bool rewrite(struct trial *trial, const struct expectation *expected,
                    struct replacements *batch, struct error *error)
{
    const struct test_case *test = &trial->test;
    struct bytes old;
    struct buffer text = {0};
    struct stat file;
    if (stat(test->path, &file) == 0 && !S_ISREG(file.st_mode))
        return FAIL(error, "Only a regular file can be rewritten.");
    bool is_written = file_read(&trial->arena, test->path, &old, error) &&
                      test->harness->rewrite(&text, text_of_bytes(old), expected, error) &&
                      replacements_add(batch, test->path, buffer_bytes(&text), error);
    buffer_free(&text);
    return is_written;
}

static bool is_result(struct trial *trial, const struct expectation *expected)
{
    return expected->has_effects &&
           !effects_say_failure(&trial->arena, trial->test.harness, expected->effects);
}

/* Whether the answer may take the place of what the file expects. */
static bool may_replace(struct trial *trial, const struct expectation *answer, struct error *reason)
{
    const struct test_case *test = &trial->test;
    const struct outcome *outcome = &trial->runs[0].job.outcome;
    bool has_result = is_result(trial, answer);
    if (expects_anything(&test->expected) && is_result(trial, &test->expected) != has_result)
        return FAIL(reason, "The file expects %s, but the reference %s",
                    has_result ? "an error" : "a result",
                    answer->has_effects && !has_result ? "reported an error"
                                                       : outcome_describe(&trial->arena, outcome));
    if (answer->has_effects && test->harness->is_defined &&
        !test->harness->is_defined(test, reason))
        return FAIL_AT(reason, "Another runtime need not give this result: ");
    return true;
}

static enum record_result record_answer(struct trial *trial, struct expectation answer,
                                        struct record_settings settings, struct error *reason)
{
    struct arena *arena = &trial->arena;
    const struct test_case *test = &trial->test;
    const struct harness *harness = test->harness;
    bool expects_detail =
        test->expected.has_effects && effects_have_detail(arena, harness, test->expected.effects);
    if (answer.has_effects && !expects_detail && !settings.with_detail)
        answer.effects = effects_without_detail(arena, harness, answer.effects);
    if (answer.has_effects && expects_detail &&
        !effects_have_detail(arena, harness, answer.effects))
        return GIVE_UP(RECORD_FAILED, reason,
                       "The file expects %s, which this reference cannot report.",
                       harness->detail_field);
    if (!settings.is_forced && !may_replace(trial, &answer, reason)) {
        struct error cause = *reason;
        return GIVE_UP(RECORD_FAILED, reason, "%.900s; --force records it all the same.",
                       cause.message);
    }
    return rewrite(trial, &answer, settings.batch, reason) ? RECORD_WRITTEN : RECORD_FAILED;
}

enum record_result record(struct rig *rig, struct trial *trial, struct record_settings settings,
                          struct error *reason)
{
    const struct test_case *test = &trial->test;
    const struct run *run = &trial->runs[0];
    const struct outcome *outcome = &run->job.outcome;
    struct expectation answer = {0};
    if (run->omission != OMISSION_NONE)
        return GIVE_UP(test->file_error ? RECORD_FAILED : RECORD_SKIPPED, reason, "%s",
                       run->omission_reason);
    if (!expectation_of_outcome(outcome, &answer) ||
        (!answer.has_effects && !rig_runs_valid_programs(rig, 0, test->harness)))
        return GIVE_UP(RECORD_FAILED, reason,
                       "The reference gave no answer that can be trusted: it %s",
                       outcome_describe(&trial->arena, outcome));
    if (!answer.has_effects && test->expected.can_refuse)
        return GIVE_UP(RECORD_SKIPPED, reason, "Refused, as the test allows: %s", outcome->message);
    bool lacks_detail = settings.with_detail && answer.has_effects && test->needs.memory > 0 &&
                        !effects_have_detail(&trial->arena, test->harness, test->expected.effects);
    if (expects_anything(&test->expected) && judge(rig, trial, 0).kind == VERDICT_PASS &&
        !lacks_detail)
        return RECORD_UNCHANGED;
    if (test->label)
        return GIVE_UP(RECORD_FAILED, reason,
                       "The answer for %s need not hold for the file's other cases; leave one "
                       "version under '-- isa' while recording.",
                       test->label);
    if (!answer.has_effects && test->expected.error != ERROR_UNEXPECTED && !settings.is_forced)
        return GIVE_UP(RECORD_SKIPPED, reason,
                       "Refused, but not in the words that the file expects: %s", outcome->message);
    return record_answer(trial, answer, settings, reason);
}
