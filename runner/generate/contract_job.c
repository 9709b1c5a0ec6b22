/* A contract's suite: its coverage in terms of the source, its Foundry file and its cases. */
#include "isa/evm/search/foundry.h"
#include "runner/generate/job.h"
#include "runner/support/files.h"

#include <inttypes.h>

struct describer {
    struct arena *arena;
    const struct world *world;
    const struct replay *replay;
    struct coverage *coverage;
    bool *is_sought, *may_succeed; /* by goal */
};

static struct line_place line_of(const struct describer *describer, struct source_place place)
{
    if (!place.source)
        return (struct line_place){0};
    ptrdiff_t index = place.source - describer->world->contract->sources;
    return line_place_at(&describer->coverage->sources[index], place.start);
}

/* A goal may succeed if some way on from it ends in anything but a revert. */
static void survey_goals(struct describer *describer)
{
    const struct contract_flow *flow = &describer->world->flow;
    const struct flow_graph *graph = &flow->graph;
    bool *succeeds = ARENA_NEW(describer->arena, bool, graph->node_count);
    describer->is_sought = ARENA_NEW(describer->arena, bool, flow->goal_count);
    describer->may_succeed = ARENA_NEW(describer->arena, bool, flow->goal_count);
    for (size_t i = 0; i < graph->node_count; i++) {
        struct bytes code = describer->world->contract->code[flow->nodes[i].part];
        size_t pc = flow->nodes[i].last_pc;
        succeeds[i] = pc < code.size && (code.data[pc] == EVM_STOP || code.data[pc] == EVM_RETURN ||
                                         code.data[pc] == EVM_SELFDESTRUCT);
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = graph->edge_count; i-- > 0;) {
            const struct flow_edge *edge = &graph->edges[i];
            has_changed |= succeeds[edge->to] && !succeeds[edge->from];
            succeeds[edge->from] |= succeeds[edge->to];
            if (edge->goal != NO_GOAL) {
                describer->is_sought[edge->goal] = true;
                describer->may_succeed[edge->goal] |= succeeds[edge->to];
            }
        }
    }
}

/* For code that the compiler made up: the last expression on one way to it. */
static struct source_place place_before(const struct describer *describer, enum code_part part,
                                        uint32_t pc)
{
    const struct contract_flow *flow = &describer->world->flow;
    const struct source_place *places = describer->replay->places[part];
    for (uint32_t at = flow->places[part][pc].node; at != 0 && flow->nodes[at].part == part;
         at = flow->nodes[at].parent) {
        const struct flow_node *node = &flow->nodes[at];
        for (uint32_t back = node->last_pc + 1; back-- > node->first_pc;)
            if (back < describer->world->contract->code[part].size && places[back].source)
                return places[back];
    }
    return (struct source_place){0};
}

static const char *shortest_test_of(const struct replay *replay, uint32_t goal)
{
    const struct played_test *shortest = NULL;
    FOR_EACH (test, replay->tests, replay->count)
        if (test->meets[goal] && (!shortest || test->count < shortest->count))
            shortest = test;
    return shortest ? shortest->name : NULL;
}

static const char *outcome_of(const struct describer *describer, uint32_t goal, bool jumps)
{
    bool succeeds = describer->may_succeed[goal + jumps];
    if (succeeds != describer->may_succeed[goal + !jumps])
        return succeeds ? "passes" : "reverts";
    return jumps ? "jumps" : "falls through";
}

static void describe_jump(const struct describer *describer, enum code_part part, uint32_t pc)
{
    struct coverage *coverage = describer->coverage;
    uint32_t goal = describer->world->flow.places[part][pc].goal;
    const char *tests[] = {shortest_test_of(describer->replay, goal),
                           shortest_test_of(describer->replay, goal + 1)};
    if (!describer->is_sought[goal] && !(tests[0] && tests[1]))
        return;
    struct source_place place = describer->replay->places[part][pc];
    bool is_compilers =
        coverage->source_count > 0 && (!place.source || source_place_is_definition(place));
    if (!place.source)
        place = place_before(describer, part, pc);
    struct text condition = {place.source ? place.source->text.data + place.start : "",
                             place.length};
    for (int jumps = 0; jumps < 2; jumps++)
        ARENA_APPEND(describer->arena, coverage->branches, coverage->branch_count,
                     (struct covered_branch){.pc = pc,
                                             .jumps = jumps,
                                             .is_in_constructor = part == PART_CREATION,
                                             .is_compilers = is_compilers,
                                             .place = line_of(describer, place),
                                             .condition = condition,
                                             .outcome = outcome_of(describer, goal, jumps),
                                             .test = tests[jumps],
                                             .nearness = coverage->suite.nearness[goal + jumps]});
}

static void describe_code(const struct describer *describer, enum code_part part)
{
    struct coverage *coverage = describer->coverage;
    struct bytes code = describer->world->contract->code[part];
    for (uint32_t pc = 0; pc < code.size; pc += evm_instruction_size(code.data[pc])) {
        bool is_executed = describer->replay->executed[part][pc];
        if (!is_executed && !describer->world->flow.places[part][pc].is_reachable)
            continue;
        mark_line(line_of(describer, describer->replay->places[part][pc]), is_executed);
        if (is_executed && part == PART_RUNTIME)
            ARENA_APPEND(describer->arena, coverage->executed_pcs, coverage->executed_count, pc);
        if (code.data[pc] == EVM_JUMPI)
            describe_jump(describer, part, pc);
    }
}

static void add_bug(const struct describer *describer, const struct played_test *test,
                    const struct played_call *played)
{
    struct coverage *coverage = describer->coverage;
    struct likely_bug bug = {arena_printf(describer->arena, "%s in %s",
                                          panic_description(played->panic),
                                          played->call.callable->entry.name),
                             line_of(describer, played->last_place), test->name};
    FOR_EACH (known, coverage->bugs, coverage->bug_count)
        if (strcmp(known->what, bug.what) == 0 && known->place.source == bug.place.source &&
            known->place.line == bug.place.line)
            return;
    ARENA_APPEND(describer->arena, coverage->bugs, coverage->bug_count, bug);
}

static void describe_suite(struct suite_job *job, const struct world *world,
                           const struct replay *replay)
{
    struct arena *arena = &job->arena;
    struct coverage *coverage = &job->coverage;
    struct describer describer = {arena, world, replay, coverage, NULL, NULL};
    for (size_t i = 0; i < job->contract->source_count; i++)
        ARENA_APPEND(arena, coverage->sources, coverage->source_count,
                     covered_source_of(arena, job->contract->sources[i].path,
                                       job->contract->sources[i].text));
    survey_goals(&describer);
    for (enum code_part part = 0; part < PART_COUNT; part++)
        describe_code(&describer, part);
    FOR_EACH (test, replay->tests, replay->count) {
        ARENA_APPEND(arena, coverage->tests, coverage->test_count,
                     (struct covered_test){test->name, test_listing(arena, world, test)});
        coverage->calls += test->count - 1;
        for (size_t i = 0; i < test->count; i++)
            if (test->calls[i].panic != NO_PANIC)
                add_bug(&describer, test, &test->calls[i]);
    }
    if (coverage->source_count == 0)
        ARENA_APPEND(arena, coverage->notes, coverage->note_count,
                     "no source and source map were found that match the artifact, so branches "
                     "have no lines");
    if (world->unsupported)
        ARENA_APPEND(arena, coverage->notes, coverage->note_count,
                     ARENA_JOIN(arena, "some calls were left out: ", world->unsupported));
    if (world->oversized)
        ARENA_APPEND(arena, coverage->notes, coverage->note_count,
                     arena_printf(arena,
                                  "functions with more than %d KiB of arguments, such as %.80s, "
                                  "were left out",
                                  ABI_RANDOM_SIZE >> 10, world->oversized));
}

static bool write_suite(struct suite_job *job, const struct world *world,
                        const struct replay *replay)
{
    struct buffer text = {0};
    foundry_write(&text, job->name, BLANK_SEAL, world, replay);
    const char *folder = job_path(job, "");
    bool is_written =
        directory_make(job->folder, &job->error) &&
        sealed_file_write(job_path(job, ".t.sol"), buffer_bytes(&text), &job->error) &&
        directory_make(folder, &job->error);
    buffer_free(&text);
    struct arena scratch = {0};
    for (size_t i = 0; i < replay->count && is_written; i++) {
        struct test_case test = replay_case(&scratch, world, &replay->tests[i]);
        is_written = job_write_case(job, folder, &test, &job->coverage.tests[i]);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    return is_written;
}

bool run_contract_job(struct suite_job *job, int64_t started)
{
    struct world *world =
        world_new(&job->arena, job->contract, &job->settings->contracts, &job->error);
    if (!world)
        return false;
    job_search(job, &world->subject, started);
    const struct suite *suite = &job->coverage.suite;
    bool is_made = world->has_deployed ||
                   FAIL(&job->error, "the constructor %s; %" PRIu64 " deployments were tried",
                        world->deployment_failure.message, suite->steps_run);
    if (is_made) {
        struct replay replay = replay_suite(&job->arena, world, suite->tests, suite->count);
        describe_suite(job, world, &replay);
        is_made = replay.count > 0 ? write_suite(job, world, &replay)
                                   : FAIL(&job->error, "it has no branch that a test could take");
    }
    world_free(world);
    return is_made;
}
