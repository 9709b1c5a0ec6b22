#include "runner/solc/diff/matrix.h"

#include "isa/evm/solidity/cause.h"
#include "isa/evm/solidity/solidity.h"
#include "runner/judge/judge.h"

struct filling {
    struct arena *arena;
    struct rig *rig;
    const solidity_context *context;
    const solidity_behaviour **answers; /* by compiler, then by build */
    size_t received;
    struct error *error;
};

uint32_t compiler_version(const struct rig *rig, size_t compiler)
{
    return rig_features(rig, compiler, &solidity_harness).version;
}

static const solidity_behaviour *behaviour_of(const struct filling *filling, const struct run *run)
{
    const struct outcome *outcome = &run->job.outcome;
    const solidity_effects *effects =
        run->omission == OMISSION_NONE && outcome->status == STATUS_OK
            ? message_decode(filling->arena, &solidity__effects__descriptor, outcome->effects)
            : NULL;
    if (effects && effects->n_behaviours == 1)
        return effects->behaviours[0];
    if (run->omission != OMISSION_NONE || outcome->status != STATUS_REJECTED) {
        error_set(filling->error, "plugins/solc: %s",
                  run->omission != OMISSION_NONE ? run->omission_reason
                                                 : outcome_describe(filling->arena, outcome));
        return NULL;
    }
    solidity_behaviour *refusal = NEW_SOLIDITY(filling->arena, behaviour);
    refusal->build = filling->context->builds[filling->received];
    refusal->result = RESULT_REFUSED;
    refusal->message = arena_printf(filling->arena, "%s", outcome->message);
    return refusal;
}

static bool receive(void *owner, struct trial *trial)
{
    struct filling *filling = owner;
    for (size_t compiler = 0; compiler < rig_settings(filling->rig)->plugin_count; compiler++) {
        const solidity_behaviour *behaviour = behaviour_of(filling, &trial->runs[compiler]);
        if (!behaviour)
            return false;
        filling->answers[compiler * filling->context->n_builds + filling->received] = behaviour;
    }
    filling->received++;
    return true;
}

static const struct cell *nearest_before(const struct matrix *matrix, const struct cell *cell)
{
    const struct cell *nearest = NULL;
    unsigned best = 0;
    for (const struct cell *other = matrix->cells; other < cell; other++) {
        bool shares_pipeline =
            pipeline_of(other->behaviour->build) == pipeline_of(cell->behaviour->build);
        unsigned likeness = 1 + (other->compiler == cell->compiler) + 2 * shares_pipeline;
        if (other->behaviour->result == RESULT_BUILT && likeness > best) {
            nearest = other;
            best = likeness;
        }
    }
    return nearest;
}

static void note(struct matrix *matrix, enum matrix_verdict verdict, const struct cell *cell,
                 const char *cause)
{
    if (verdict < matrix->verdict || (verdict == matrix->verdict && matrix->cause))
        return;
    matrix->verdict = verdict;
    matrix->telling = cell;
    matrix->cause = cause;
}

static void judge_cell(struct arena *arena, struct matrix *matrix, struct cell *cell)
{
    const solidity_behaviour *behaviour = cell->behaviour;
    if (behaviour->result == RESULT_BUILT)
        cell->against = nearest_before(matrix, cell);
    cell->contrast =
        contrast_behaviours(cell->against ? cell->against->behaviour : behaviour, behaviour);
    const struct contrast *contrast = &cell->contrast;
    if (contrast->kind == CONTRAST_COMPILER)
        note(matrix, MATRIX_COMPILER_FAILED, cell, contrast_symptom(arena, contrast));
    else if (contrast->kind == CONTRAST_IDENTITY)
        note(matrix, MATRIX_MISMATCH, cell, contrast_symptom(arena, contrast));
    else if (cell->against && contrast->kind == CONTRAST_FIELD)
        note(matrix, MATRIX_MISMATCH, cell,
             arena_printf(arena, "%s in %s than in %s%s", contrast_symptom(arena, contrast),
                          behaviour->build,
                          cell->against->compiler == cell->compiler ? "" : "the first solc's ",
                          cell->against->behaviour->build));
    else if (cell->against && contrast->agreed > contrast->agreed_in_others)
        note(matrix, MATRIX_MATCH, NULL, NULL);
    else if (cell->against || behaviour->result != RESULT_BUILT)
        note(matrix, MATRIX_UNCHECKED, cell,
             contrast->caveat ? contrast->caveat : "no deployment succeeds");
}

/* A refusal counts only if no build of that compiler got past it. */
static void note_refusals(struct matrix *matrix)
{
    FOR_EACH (cell, matrix->cells, matrix->count) {
        bool is_final = cell->behaviour->result == RESULT_REFUSED;
        for (size_t i = 0; is_final && i < matrix->count; i++)
            is_final = matrix->cells[i].compiler != cell->compiler ||
                       matrix->cells[i].behaviour->result != RESULT_BUILT;
        if (is_final)
            note(matrix, MATRIX_REFUSED, cell, "does not compile");
    }
}

static bool run_builds(struct filling *filling)
{
    struct rig *rig = filling->rig;
    rig_set_receiver(rig, receive, filling);
    filling->error->message[0] = '\0';
    /* A case for each, so that they spread over the workers. */
    for (size_t i = 0; i < filling->context->n_builds; i++) {
        solidity_context one = *filling->context;
        one.builds += i;
        one.n_builds = 1;
        one.baseline = one.builds[0];
        struct test_case test = solidity_case(filling->arena, &one);
        rig_submit(rig, &test);
    }
    if (rig_drain(rig))
        return true;
    return !filling->error->message[0] &&
           FAIL(filling->error, "%s", rig_failure(rig) ? rig_failure(rig) : "interrupted");
}

bool matrix_fill(struct arena *arena, struct rig *rig, const solidity_context *context,
                 struct matrix *matrix, struct error *error)
{
    size_t count = rig_settings(rig)->plugin_count * context->n_builds;
    struct filling filling = {
        arena, rig, context, ARENA_NEW(arena, const solidity_behaviour *, count), 0, error};
    if (!run_builds(&filling))
        return false;
    *matrix = (struct matrix){.cells = ARENA_NEW(arena, struct cell, count)};
    for (size_t i = 0; i < count; i++) {
        const solidity_behaviour *behaviour = filling.answers[i];
        size_t compiler = i / context->n_builds;
        if (behaviour->result == RESULT_BAD_SETTINGS)
            return FAIL(error, "%s: %s", behaviour->build, behaviour->message);
        if (behaviour->result == RESULT_ABSENT)
            continue;
        struct cell *cell = &matrix->cells[matrix->count++];
        *cell = (struct cell){.compiler = compiler, .behaviour = behaviour};
        judge_cell(arena, matrix, cell);
    }
    note_refusals(matrix);
    note(matrix, MATRIX_UNCHECKED, NULL, "there are not two builds to compare");
    return true;
}
