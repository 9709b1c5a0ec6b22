#include "runner/solc/diff/exploration.h"

#include "isa/evm/search/world.h"
#include "isa/evm/solidity/build.h"
#include "runner/generate/artifact.h"
#include "runner/search/search.h"
#include "runner/solc/compile.h"
#include "runner/solc/diff/matrix.h"

enum {
    SEARCHED_CALLS_A_SEQUENCE = 400, /* that the user asks for */
    LONGEST_SEQUENCE = 16,
};

static json_t *compile(struct arena *arena, struct rig *rig, const struct sources *sources,
                       struct build build, struct error *error)
{
    json_t *settings = build_settings(build, compiler_version(rig, 0));
    json_object_set_new(settings, "outputSelection",
                        json_pack("{s:{s:[s, s, s, s, s]}}", "*", "*", "abi", "evm.bytecode.object",
                                  "evm.bytecode.linkReferences", "evm.deployedBytecode.object",
                                  "evm.deployedBytecode.linkReferences"));
    return solc_compile_on(rig, arena, sources, settings, error);
}

/* It stops before a call from an account that the source names, which a sequence cannot send. */
static solidity_sequence *sequence_of_test(struct arena *arena, struct world *world,
                                           struct sequence test, struct readings *readings)
{
    solidity_sequence *sequence = NEW_SOLIDITY(arena, sequence);
    sequence->contract = (char *)world->contract->name;
    for (size_t i = 0; i < test.count && header_of(test.steps[i]).sender < SENDER_COUNT; i++) {
        struct call_header header = header_of(test.steps[i]);
        world->subject.run(&world->subject, test.steps[i], i, readings);
        solidity_call *call =
            call_of(arena, i == 0 ? arguments_of(test.steps[i]) : world->action.transaction.data);
        call->has_value = call->has_sender = true;
        call->value = word_clamped(header.value);
        call->sender = header.sender;
        ARENA_APPEND(arena, sequence->calls, sequence->n_calls, call);
    }
    return sequence;
}

static void explore_contract(struct arena *arena, solidity_context *context,
                             const struct contract *contract, uint64_t most_calls)
{
    struct word deployer = contract_user(0);
    struct contract_settings settings = {.fewest_calls = 1,
                                         .most_calls = LONGEST_SEQUENCE,
                                         .most_items = 10,
                                         .user_count = SENDER_COUNT,
                                         .deployers = {&deployer, 1},
                                         .most_wei = word_of(INT64_MAX),
                                         .uses_zero_address = true,
                                         .predicates = ALL_PREDICATES};
    struct world *world = world_new(arena, contract, &settings, &(struct error){0});
    if (!world)
        return;
    /* With no time to minimise: simple values, such as zero, would hide bugs. */
    struct search_settings search = DEFAULT_SEARCH;
    search.seed = context->seed;
    search.deadline = NEVER;
    search.most_steps_run = most_calls;
    struct suite suite =
        search_for_suite(arena, &world->subject, &search, &(struct search_progress){0});
    struct readings readings = readings_new(arena, world->subject.goal_count);
    FOR_EACH (test, suite.tests, suite.count)
        ARENA_APPEND(arena, context->sequences, context->n_sequences,
                     sequence_of_test(arena, world, *test, &readings));
    world_free(world);
}

void context_explore(struct arena *arena, struct rig *rig, solidity_context *context)
{
    context->has_explores = context->explores = true;
    if (context->is_yul)
        return;
    struct sources sources = sources_of_context(arena, context);
    struct error error;
    json_t *output = compile(arena, rig, &sources, (struct build){0}, &error);
    if (!output && (strstr(error.message, "too deep") || strstr(error.message, "IR pipeline")))
        output = compile(arena, rig, &sources,
                         (struct build){.pipeline = PIPELINE_IR, .optimizes = true}, &error);
    struct json_shelf shelf = {.arena = arena};
    struct contract *contracts = NULL;
    size_t count = 0;
    for (size_t i = 0; i < (context->contract ? sources.count : 1); i++) {
        const char *path = sources.items[i].name;
        const char *name;
        const json_t *json;
        json_object_foreach (json_object_get(json_object_get(output, "contracts"), path), name,
                             json) {
            struct artifact artifact = artifact_in_output(path, output, &sources, path, name);
            struct contract contract;
            if ((!context->contract || strcmp(name, context->contract) == 0) &&
                !artifact_is_library(&artifact) &&
                artifact_to_contract(&shelf, &artifact, &contract, &error))
                ARENA_APPEND(arena, contracts, count, contract);
        }
    }
    /* They share the calls by their size. */
    uint64_t total_size = 1;
    FOR_EACH (contract, contracts, count)
        total_size += contract->code[PART_CREATION].size;
    FOR_EACH (contract, contracts, count)
        explore_contract(arena, context, contract,
                         1 + (uint64_t)SEARCHED_CALLS_A_SEQUENCE * context->random_sequences *
                                 contract->code[PART_CREATION].size / total_size);
    json_shelf_close(&shelf);
    json_decref(output);
}
