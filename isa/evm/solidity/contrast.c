#include "isa/evm/solidity/contrast.h"

#include "isa/evm/solidity/excuses.h"

static void note_divergence(struct contrast *contrast, struct contrast found)
{
    if (contrast->kind != CONTRAST_NONE && contrast->step <= found.step)
        return;
    found.agreed = contrast->agreed;
    found.agreed_in_others = contrast->agreed_in_others;
    found.set_aside = contrast->set_aside;
    found.caveat = contrast->caveat;
    *contrast = found;
}

static void set_aside(struct contrast *contrast, size_t calls, const char *caveat)
{
    contrast->set_aside += calls;
    contrast->caveat = contrast->caveat ? contrast->caveat : caveat;
}

static enum step_field first_difference(const solidity_step *expected, const solidity_step *actual)
{
    enum step_field field = 0;
    for (; field < STEP_FIELD_COUNT; field++) {
        const char *wanted = *step_field(expected, field);
        const char *seen = *step_field(actual, field);
        if (wanted && (!seen || strcmp(wanted, seen) != 0))
            break;
    }
    return field;
}

static bool is_same_call(const solidity_call *left, const solidity_call *right)
{
    return bytes_equal(bytes_of_field(left->data), bytes_of_field(right->data)) &&
           left->value == right->value && left->sender == right->sender;
}

/* A deployment that failed left the calls after it untested, unless a file expects just that. */
static bool counts_as_call(const solidity_run *run, size_t index, bool is_from_file)
{
    const solidity_step *step = run->steps[index];
    return index > 0 ? step->status != NULL
                     : run->n_steps == 1 && step->output && (is_from_file || step_succeeded(step));
}

static void contrast_runs(struct contrast *contrast, const solidity_behaviour *expected_behaviour,
                          const solidity_behaviour *actual_behaviour, size_t run)
{
    const solidity_run *expected = expected_behaviour->runs[run];
    const solidity_run *actual = actual_behaviour->runs[run];
    struct excuses excuses = excuses_between(expected_behaviour->build, actual_behaviour->build);
    for (size_t i = 0; i < expected->n_steps; i++) {
        const solidity_step *wanted = expected->steps[i];
        const solidity_step *seen = i < actual->n_steps ? actual->steps[i] : NULL;
        if (!seen || !is_same_call(wanted->call, seen->call)) {
            set_aside(contrast, expected->n_steps - i,
                      seen ? "the builds have different ABIs" : "an earlier call ended the run");
            return;
        }
        enum step_field field = first_difference(wanted, seen);
        const char *excuse = excuse_for(&excuses, wanted, seen, field);
        if (field == STEP_FIELD_COUNT) {
            bool counts = counts_as_call(expected, i, !expected_behaviour->build) &&
                          !touches_doubtful_slots(&excuses, wanted, seen);
            contrast->agreed += counts;
            contrast->agreed_in_others += counts && actual->contract;
        } else if (!excuse) {
            note_divergence(
                contrast,
                (struct contrast){.kind = CONTRAST_FIELD, .field = field, .run = run, .step = i});
            return;
        } else {
            set_aside(contrast, 1, excuse);
        }
        if (excuse && !excuses_go_on(&excuses, wanted, seen, excuse)) {
            if (i + 1 < expected->n_steps)
                set_aside(contrast, expected->n_steps - i - 1, excuse);
            return;
        }
    }
}

static void find_broken_identity(struct contrast *contrast, const solidity_behaviour *behaviour)
{
    for (size_t run = 0; run < behaviour->n_runs; run++)
        for (size_t i = 0; i < behaviour->runs[run]->n_steps; i++)
            if (behaviour->runs[run]->steps[i]->broken_identity)
                note_divergence(contrast, (struct contrast){.kind = CONTRAST_IDENTITY,
                                                            .culprit = behaviour,
                                                            .run = run,
                                                            .step = i});
}

struct contrast contrast_behaviours(const solidity_behaviour *expected,
                                    const solidity_behaviour *actual)
{
    struct contrast contrast = {0};
    if (actual->result == RESULT_BROKEN || expected->result == RESULT_BROKEN)
        return (struct contrast){.kind = CONTRAST_COMPILER,
                                 .culprit = actual->result == RESULT_BROKEN ? actual : expected};
    find_broken_identity(&contrast, actual);
    find_broken_identity(&contrast, expected);
    if (actual->result != RESULT_BUILT || expected->result != RESULT_BUILT) {
        const solidity_behaviour *missing = actual->result != RESULT_BUILT ? actual : expected;
        contrast.caveat = missing->message;
        contrast.unbuilt = missing->result != RESULT_ABSENT;
        return contrast;
    }
    for (size_t run = 0; run < smaller_of(expected->n_runs, actual->n_runs); run++)
        contrast_runs(&contrast, expected, actual, run);
    return contrast;
}

struct contrast contrast_effects(const solidity_effects *expected, const solidity_effects *actual,
                                 size_t *index)
{
    struct contrast sum = {0};
    for (*index = 0; expected->n_behaviours > 0 && *index < actual->n_behaviours; ++*index) {
        struct contrast one =
            contrast_behaviours(counterpart_in(expected, *index), actual->behaviours[*index]);
        if (one.kind != CONTRAST_NONE)
            return one;
        sum.agreed += one.agreed;
        sum.unbuilt += one.unbuilt;
        sum.set_aside += one.set_aside;
        /* That a version lacks a build matters only if there is nothing else to say. */
        if (one.caveat && (!sum.caveat || one.unbuilt + one.set_aside > 0))
            sum.caveat = one.caveat;
    }
    return sum;
}

solidity_context context_of_contrast(struct arena *arena, const solidity_context *context,
                                     const struct contrast *contrast,
                                     const solidity_behaviour *actual)
{
    const solidity_behaviour *culprit = contrast->culprit ? contrast->culprit : actual;
    solidity_context narrow = *context;
    narrow.builds = NULL;
    narrow.sequences = NULL;
    narrow.n_builds = narrow.n_sequences = 0;
    narrow.has_completes_calls = narrow.has_explores = false;
    context_add_build(arena, &narrow, culprit->build);
    context_draw_sequences(&narrow, 0, 0);
    if (contrast->kind == CONTRAST_COMPILER)
        return narrow;
    if (culprit->runs[contrast->run]->contract)
        narrow.contract = culprit->runs[contrast->run]->contract;
    solidity_sequence *sequence = NEW_SOLIDITY(arena, sequence);
    for (size_t i = 0; i <= contrast->step; i++)
        ARENA_APPEND(arena, sequence->calls, sequence->n_calls,
                     culprit->runs[contrast->run]->steps[i]->call);
    ARENA_APPEND(arena, narrow.sequences, narrow.n_sequences, sequence);
    return narrow;
}
