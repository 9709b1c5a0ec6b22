#include "runner/fuzz/reducer.h"

#include "runner/case/case_writer.h"
#include "runner/judge/detail.h"

enum {
    LONGEST_SYMPTOM = 600
};
#define MOST_ANSWER_BYTES (16 * MIB)

struct reducer {
    struct rig *rig;
    /* A candidate must fail as the original did, so that the search stays with one bug. */
    enum status status;
    /* And where a shrinker knows nothing of what a Context means, in the same aspect, and on a
     * Context that the reference still takes. */
    const char *aspect;
    /* The answers to the latest candidates that diverged, since the rig may stop at any moment. */
    struct arena arena;
    struct finding *answers;
    size_t answer_count;
    size_t answer_bytes;
    struct trial *latest; /* of a candidate; it lasts until the rig tries another */
};

struct features shared_features(const struct rig *rig, const struct harness *harness)
{
    return features_in_common(rig_features(rig, PLUGIN_RUNTIME, harness),
                              rig_features(rig, REFERENCE_RUNTIME, harness));
}

static struct finding copy_finding(struct arena *arena, struct finding finding)
{
    finding.test = test_case_copy(arena, &finding.test);
    finding.symptom = arena_copy_string(arena, finding.symptom);
    finding.aspect = arena_copy_string(arena, finding.aspect);
    return finding;
}

static const char *aspect_of(struct trial *trial, const struct verdict *verdict)
{
    if (verdict->comparison.count == 0)
        return status_name(trial->runs[PLUGIN_RUNTIME].job.outcome.status);
    const char *aspect = "";
    for (struct text rest = text_of(verdict->comparison.differences[0].field); rest.size > 0;
         text_take_until(&rest, ']')) {
        struct text name = text_take_until(&rest, '[');
        aspect = arena_printf(&trial->arena, "%s%.*s", aspect, TEXT_ARGUMENTS(name));
    }
    return aspect;
}

struct finding finding_of_trial(struct arena *arena, struct trial *trial,
                                const struct verdict *verdict, const char *cause)
{
    struct finding finding = {
        .test = trial->test, .symptom = verdict->message, .aspect = aspect_of(trial, verdict)};
    struct expectation *expected = &finding.test.expected;
    const struct harness *harness = trial->test.harness;
    finding.test.cause = cause;
    expectation_of_outcome(&trial->runs[REFERENCE_RUNTIME].job.outcome, expected);
    if (expected->has_effects && !differs_only_in_detail(harness, &verdict->comparison))
        expected->effects = effects_without_detail(&trial->arena, harness, expected->effects);
    return copy_finding(arena, finding);
}

/* A wrong value that is used as an address shows as a fault. */
static enum status kind_of_failure(const struct trial *trial)
{
    enum status status = trial->runs[PLUGIN_RUNTIME].job.outcome.status;
    return status == STATUS_FAULT ? STATUS_OK : status;
}

static void keep_answer(struct reducer *reducer, struct trial *trial, const struct verdict *verdict)
{
    if (reducer->answer_bytes > MOST_ANSWER_BYTES) {
        arena_reset(&reducer->arena);
        reducer->answers = NULL;
        reducer->answer_count = reducer->answer_bytes = 0;
    }
    struct finding answer = finding_of_trial(&reducer->arena, trial, verdict, NULL);
    ARENA_APPEND(&reducer->arena, reducer->answers, reducer->answer_count, answer);
    reducer->answer_bytes += sizeof answer + answer.test.context.size +
                             answer.test.expected.effects.size + strlen(answer.symptom);
}

static bool diverges(const struct oracle *oracle, const struct test_case *candidate)
{
    struct reducer *reducer = oracle->owner;
    struct trial *trial = reducer->latest = rig_try(reducer->rig, candidate, EVERY_RUNTIME, false);
    if (!trial || kind_of_failure(trial) != reducer->status)
        return false;
    struct verdict verdict = judge(reducer->rig, trial, PLUGIN_RUNTIME);
    if (!verdict_is_divergence(&verdict))
        return false;
    if (reducer->aspect && (trial->runs[REFERENCE_RUNTIME].job.outcome.status != STATUS_OK ||
                            strcmp(aspect_of(trial, &verdict), reducer->aspect) != 0))
        return false;
    keep_answer(reducer, trial, &verdict);
    return true;
}

static bool is_spent(const struct oracle *oracle)
{
    const struct reducer *reducer = oracle->owner;
    return !rig_is_running(reducer->rig);
}

static bool run_both(const struct oracle *oracle, const struct test_case *test,
                     struct bytes *of_plugin, struct bytes *of_reference)
{
    struct reducer *reducer = oracle->owner;
    if (!reducer->latest || !bytes_equal(reducer->latest->test.context, test->context))
        reducer->latest = rig_try(reducer->rig, test, EVERY_RUNTIME, false);
    const struct trial *trial = reducer->latest;
    struct bytes *effects[] = {[PLUGIN_RUNTIME] = of_plugin, [REFERENCE_RUNTIME] = of_reference};
    for (size_t i = 0; trial && i < COUNT_OF(effects); i++) {
        if (trial->runs[i].omission != OMISSION_NONE ||
            trial->runs[i].job.outcome.status != STATUS_OK)
            return false;
        *effects[i] = trial->runs[i].job.outcome.effects;
    }
    return trial;
}

static bool confirm(struct rig *rig, struct arena *arena, const struct test_case *test,
                    bool is_afresh, struct finding *finding, enum status *status,
                    struct error *error)
{
    struct trial *trial = rig_try(rig, test, EVERY_RUNTIME, is_afresh);
    if (!trial)
        return FAIL(error, "%s",
                    rig_failure(rig) ? rig_failure(rig) : "stopped before the case had run");
    struct verdict verdict = judge(rig, trial, PLUGIN_RUNTIME);
    if (!verdict_is_divergence(&verdict))
        return FAIL(error, "nothing to reduce: %s",
                    verdict.message ? verdict.message : "the plugin agrees with the reference");
    *finding =
        finding_of_trial(arena, trial, &verdict, test->cause ? test->cause : UNREDUCED_CAUSE);
    *status = kind_of_failure(trial);
    return true;
}

static const struct finding *answer_for(const struct reducer *reducer, const struct test_case *test)
{
    for (size_t i = reducer->answer_count; test->harness && i-- > 0;)
        if (bytes_equal(reducer->answers[i].test.context, test->context))
            return &reducer->answers[i];
    return NULL;
}

bool reduce(struct rig *rig, struct arena *arena, const struct test_case *test,
            struct finding *finding, struct error *error)
{
    struct reducer reducer = {.rig = rig};
    /* A slow runtime is slow to warm up too, so it is started again only for the result. */
    if (!confirm(rig, arena, test, !test->harness->slowest_case_seconds, finding, &reducer.status,
                 error))
        return false;
    reducer.aspect = test->harness->generate ? NULL : finding->aspect;
    struct reduction reduction =
        test->harness->shrink(arena, test, shared_features(rig, test->harness),
                              &(struct oracle){diverges, is_spent, &reducer, run_both});
    const struct finding *answer = answer_for(&reducer, &reduction.test);
    struct finding confirmed;
    struct error unconfirmed;
    /* A candidate may have diverged only because an earlier one damaged its worker. */
    bool is_confirmed =
        reduction.test.harness &&
        confirm(rig, arena, &reduction.test, true, &confirmed, &reducer.status, &unconfirmed);
    if (is_confirmed || (answer && !rig_is_running(rig))) {
        *finding = answer ? copy_finding(arena, *answer) : confirmed;
        finding->test.cause =
            reducer.aspect ? arena_printf(arena, "%s: %s", reduction.test.cause, reducer.aspect)
                           : reduction.test.cause;
        finding->is_reduced = true;
        finding->suspect = reduction.suspect;
        if (reduction.remark)
            finding->symptom = arena_printf(arena, "%s %s", reduction.remark, finding->symptom);
    }
    arena_free(&reducer.arena);
    return true;
}

const char *runtime_description(struct arena *arena, const struct rig *rig, size_t runtime)
{
    const char *label = plugin_label(arena, &rig_command(rig, runtime)->choice);
    const char *version = rig_offer(rig, runtime)->runtime;
    return version ? arena_printf(arena, "%s (%s)", label, version) : label;
}

struct bytes finding_to_file(struct arena *arena, const struct rig *rig,
                             const struct finding *finding, const char *origin)
{
    struct text symptom = text_of(finding->symptom);
    symptom = text_take_until(&symptom, '\n');
    const char *heading =
        arena_printf(arena, "Plugin: %s\nReference: %s\n%.*s\n%s",
                     runtime_description(arena, rig, PLUGIN_RUNTIME),
                     runtime_description(arena, rig, REFERENCE_RUNTIME),
                     (int)smaller_of(symptom.size, LONGEST_SYMPTOM), symptom.data, origin);
    return case_to_file(arena, &finding->test, heading);
}
