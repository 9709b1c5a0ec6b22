/* executed_pcs PLUGIN CASE...: the program counters of the contract under test that an EVM's own
 * trace shows for generated cases, each once. It shares nothing with the search's bookkeeping. */
#include "isa/evm/scenario.h"
#include "runner/case/loader.h"
#include "runner/judge/rig.h"

#include <stdio.h>

enum {
    MOST_STEPS = 1000 * 1000,
    DEEPEST_CALL = 1026,
    LARGEST_CODE = 1 << 18,
};

static bool is_printed[LARGEST_CODE];

static struct word callee_of(const Evm__Step *step)
{
    bool calls = step->opcode == EVM_CALL || step->opcode == EVM_CALLCODE ||
                 step->opcode == EVM_DELEGATECALL || step->opcode == EVM_STATICCALL;
    return calls && step->n_stack >= 2
               ? word_to_address(word_of_bytes(bytes_of_field(step->stack[step->n_stack - 2])))
               : WORD_ZERO;
}

static void print_pcs(const struct evm_scenario *scenario, const Evm__Trace *trace)
{
    const struct evm_transaction *first = &scenario->actions->transaction;
    struct word subject = evm_created_address(first->is_create ? first->sender : first->to, 0);
    struct word code_at[DEEPEST_CALL + 1] = {0}; /* by depth; zero for init code */
    size_t started = 0;
    for (size_t i = 0; i < trace->n_steps; i++) {
        const Evm__Step *step = trace->steps[i];
        if (step->depth == 1 && step->pc == 0 && started < scenario->action_count)
            code_at[1] = scenario->actions[started++].transaction.to;
        code_at[step->depth + 1] = callee_of(step);
        if (word_equal(code_at[step->depth], subject) && !is_printed[step->pc % LARGEST_CODE]) {
            is_printed[step->pc % LARGEST_CODE] = true;
            printf("%u\n", step->pc);
        }
    }
}

static bool trace_case(struct arena *arena, struct rig *rig, const char *path, struct error *error)
{
    struct test_case test;
    struct evm_scenario scenario;
    if (!case_load_one(arena, path, &test, error) ||
        !evm_decode_scenario(arena, test.context, &scenario, error))
        return false;
    scenario.trace_limit = MOST_STEPS;
    test = evm_case(arena, &scenario);
    const struct trial *trial = rig_try(rig, &test, EVERY_RUNTIME, false);
    const Evm__Effects *effects =
        trial && trial->runs->omission == OMISSION_NONE &&
                trial->runs->job.outcome.status == STATUS_OK
            ? message_decode(arena, &evm__effects__descriptor, trial->runs->job.outcome.effects)
            : NULL;
    if (!effects || !effects->trace)
        return FAIL(error, "%s: the plugin gave no trace", path);
    print_pcs(&scenario, effects->trace);
    return true;
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct error error = {"usage: executed_pcs PLUGIN CASE..."};
    struct rig_settings settings = {
        .plugins = {{.path = argv[argc > 1]}}, .plugin_count = 1, .pools.jobs = 1};
    struct rig *rig = argc > 2 ? rig_open(&settings, &error) : NULL;
    bool is_traced = rig && rig_await_ready(rig, &error);
    for (int i = 2; i < argc && is_traced; i++) {
        is_traced = trace_case(&arena, rig, argv[i], &error);
        arena_reset(&arena);
    }
    if (rig)
        rig_close(rig);
    arena_free(&arena);
    if (!is_traced)
        fprintf(stderr, "%s\n", error.message);
    return !is_traced;
}
