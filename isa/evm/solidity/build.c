#include "isa/evm/solidity/build.h"

#include "isa/evm/solidity/version.h"

#include <ctype.h>

#define FIRST_WITH_EXPERIMENTAL_YUL_OPTIMIZER SOLC_VERSION(5, 5)
#define FIRST_WITH_YUL SOLC_VERSION(5, 8)
#define FIRST_WITH_YUL_OPTIMIZER SOLC_VERSION(6, 0)
#define FIRST_WITH_STEPS SOLC_VERSION(6, 7)
/* 0.7.5 has it too, but with the checked arithmetic of 0.8. */
#define FIRST_WITH_IR SOLC_VERSION(8, 0)
#define FIRST_WITH_FINISHED_IR SOLC_VERSION(8, 13)
#define FIRST_WITH_CLEANUP_STEPS SOLC_VERSION(8, 18)
#define FIRST_WITHOUT_CBOR SOLC_VERSION(8, 18)
#define FIRST_WITH_SSA_CFG SOLC_VERSION(8, 35)

static const char *const pipeline_names[PIPELINE_COUNT] = {"legacy", "ir", "yul"};

static const char *const single_passes[] = {"c:", "S:", "L:", "M:", "s:", "r:", "D:", "i:"};

/* The Yul optimiser's steps, by the version that brought them. */
static const struct {
    const char *letters;
    uint32_t since;
} step_sets[] = {
    {"flcCUnDvejsxIOoighTLMrmVatud", FIRST_WITH_STEPS},
    {"p", SOLC_VERSION(7, 2)},
    {"F", SOLC_VERSION(8, 4)},
    {"E", SOLC_VERSION(8, 12)},
    {"S", SOLC_VERSION(8, 13)},
};

static bool parse_option(struct arena *arena, struct text option, struct build *build)
{
    uint64_t runs;
    if (text_equals(option, "opt"))
        build->optimizes = true;
    else if (text_equals(option, "yul"))
        build->adds_yul_optimizer = true;
    else if (text_equals(option, "ssa"))
        build->uses_ssa_cfg = true;
    else if (text_equals(option, "nostack"))
        build->skips_stack_allocation = true;
    else if (text_take_prefix(&option, "steps="))
        build->steps = arena_copy(arena, option.data, option.size);
    else if (text_take_prefix(&option, "evm="))
        build->evm_version = arena_copy(arena, option.data, option.size);
    else if (text_take_prefix(&option, "runs=") &&
             text_to_u64(option, 10, &runs, &(struct error){0}) && runs > 0 && runs <= UINT32_MAX)
        build->runs = runs;
    else
        return false;
    return true;
}

static enum pipeline take_pipeline(struct text *rest)
{
    struct text name = text_take_until(rest, '+');
    enum pipeline pipeline = 0;
    while (pipeline < PIPELINE_COUNT && !text_equals(name, pipeline_names[pipeline]))
        pipeline++;
    return pipeline;
}

bool build_parse(struct arena *arena, struct text name, struct build *build, struct error *error)
{
    struct text rest = name;
    *build = (struct build){.pipeline = take_pipeline(&rest)};
    bool is_valid = build->pipeline < PIPELINE_COUNT;
    for (size_t i = 0; i < name.size; i++)
        is_valid &= isgraph((uint8_t)name.data[i]) != 0;
    while (is_valid && rest.size > 0)
        is_valid = parse_option(arena, text_take_until(&rest, '+'), build);
    if (!is_valid)
        return FAIL(error,
                    "'%.*s' is no build; name legacy, ir or yul, and then any of +opt, +yul, +ssa, "
                    "+nostack, +steps=LIST, +runs=N and +evm=VERSION",
                    TEXT_ARGUMENTS(name));
    if (!build->optimizes &&
        (build->steps || build->runs || build->adds_yul_optimizer || build->skips_stack_allocation))
        return FAIL(error, "the build '%.*s' needs +opt", TEXT_ARGUMENTS(name));
    return !build->uses_ssa_cfg || build->pipeline != PIPELINE_LEGACY ||
           FAIL(error, "the legacy pipeline has no +ssa");
}

const char *build_name(struct arena *arena, struct build build)
{
    return arena_printf(
        arena, "%s%s%s%s%s%s%s%s%s%s", pipeline_names[build.pipeline],
        build.optimizes ? "+opt" : "", build.adds_yul_optimizer ? "+yul" : "",
        build.uses_ssa_cfg ? "+ssa" : "", build.skips_stack_allocation ? "+nostack" : "",
        build.runs ? arena_printf(arena, "+runs=%u", build.runs) : "", build.steps ? "+steps=" : "",
        build.steps ? build.steps : "", build.evm_version ? "+evm=" : "",
        build.evm_version ? build.evm_version : "");
}

enum pipeline pipeline_of(const char *name)
{
    struct text rest = text_of(name);
    return take_pipeline(&rest);
}

static bool steps_exist(const char *steps, uint32_t version)
{
    const char *colon = strchr(steps, ':');
    for (size_t i = 0; i < COUNT_OF(step_sets); i++)
        if (version < step_sets[i].since && strpbrk(steps, step_sets[i].letters))
            return false;
    return version >= FIRST_WITH_STEPS &&
           (!colon || !colon[1] || version >= FIRST_WITH_CLEANUP_STEPS);
}

bool build_exists(struct build build, uint32_t version)
{
    return (build.pipeline != PIPELINE_IR || version >= FIRST_WITH_IR) &&
           (build.pipeline != PIPELINE_YUL || version >= FIRST_WITH_YUL) &&
           (!build.adds_yul_optimizer || (version >= FIRST_WITH_EXPERIMENTAL_YUL_OPTIMIZER &&
                                          version < FIRST_WITH_YUL_OPTIMIZER)) &&
           (!build.uses_ssa_cfg || version >= FIRST_WITH_SSA_CFG) &&
           (!build.skips_stack_allocation || version >= FIRST_WITH_YUL_OPTIMIZER) &&
           (!build.steps || steps_exist(build.steps, version));
}

bool build_is_unfinished(struct build build, uint32_t version)
{
    return build.pipeline == PIPELINE_IR && version < FIRST_WITH_FINISHED_IR;
}

static json_t *optimizer_settings(struct build build, uint32_t version)
{
    json_t *optimizer = json_pack("{s:b, s:I}", "enabled", build.optimizes, "runs",
                                  (json_int_t)(build.runs ? build.runs : 200));
    if (build.adds_yul_optimizer)
        json_object_set_new(optimizer, "details", json_pack("{s:b}", "yul", 1));
    if (!build.steps && !build.skips_stack_allocation)
        return optimizer;
    json_t *yul = json_pack("{s:b}", "stackAllocation", !build.skips_stack_allocation);
    if (build.steps) {
        size_t size = strcspn(build.steps, version >= FIRST_WITH_CLEANUP_STEPS ? "" : ":");
        json_object_set_new(yul, "optimizerSteps", json_stringn(build.steps, size));
    }
    json_object_set_new(optimizer, "details", json_pack("{s:b, s:o}", "yul", 1, "yulDetails", yul));
    return optimizer;
}

json_t *build_settings(struct build build, uint32_t version)
{
    json_t *settings = json_pack("{s:o, s:s*}", "optimizer", optimizer_settings(build, version),
                                 "evmVersion", build.evm_version);
    if (build.pipeline == PIPELINE_IR || build.uses_ssa_cfg)
        json_object_set_new(settings, "viaIR", json_true());
    if (build.uses_ssa_cfg) {
        json_object_set_new(settings, "experimental", json_true());
        json_object_set_new(settings, "viaSSACFG", json_true());
    }
    /* Without metadata, builds that come to the same code are seen to, and run once. */
    if (build.pipeline != PIPELINE_YUL && version >= FIRST_WITHOUT_CBOR)
        json_object_set_new(settings, "metadata", json_pack("{s:b}", "appendCBOR", 0));
    return settings;
}

struct build *standard_builds(struct arena *arena, bool is_yul, const char *steps, size_t *count)
{
    struct build *builds = NULL;
    *count = 0;
    for (enum pipeline pipeline = 0; pipeline < PIPELINE_COUNT; pipeline++) {
        if ((pipeline == PIPELINE_YUL) != is_yul)
            continue;
        const struct build variants[] = {
            {.pipeline = pipeline},
            {.pipeline = pipeline, .optimizes = true, .steps = steps},
            {.pipeline = pipeline, .optimizes = true, .steps = steps, .runs = 1},
            {.pipeline = pipeline, .optimizes = true, .adds_yul_optimizer = true},
            {.pipeline = pipeline,
             .optimizes = true,
             .steps = steps,
             .skips_stack_allocation = true},
            {.pipeline = pipeline, .optimizes = true, .steps = steps, .uses_ssa_cfg = true},
        };
        for (size_t i = 0; i < COUNT_OF(variants); i++)
            if (pipeline != PIPELINE_LEGACY || !variants[i].uses_ssa_cfg)
                ARENA_APPEND(arena, builds, *count, variants[i]);
        for (size_t i = 0; !steps && i < COUNT_OF(single_passes); i++)
            ARENA_APPEND(
                arena, builds, *count,
                (struct build){.pipeline = pipeline, .optimizes = true, .steps = single_passes[i]});
    }
    return builds;
}

static char random_step(struct random *random, uint32_t version)
{
    char letters[64] = "";
    char *end = letters;
    for (size_t i = 0; i < COUNT_OF(step_sets) && version >= step_sets[i].since; i++)
        end = stpcpy(end, step_sets[i].letters);
    return letters[random_below(random, end - letters)];
}

/* Brackets are left out: steps that undo each other would repeat, and look like a hang. */
static const char *random_steps(struct arena *arena, struct random *random, uint32_t version)
{
    /* Most steps do little until the code is in split or single-assignment form. */
    static const char *const openings[] = {"", "", "", "x", "xa", "dhfoxarc"};
    const char *steps = RANDOM_ITEM(random, single_passes);
    if (random_one_in(random, 4) && steps_exist(steps, version))
        return steps;
    steps = RANDOM_ITEM(random, openings);
    for (size_t count = 1 + random_below(random, 24); count > 0; count--)
        steps = arena_printf(arena, "%s%c", steps, random_step(random, version));
    bool has_cleanup = version < FIRST_WITH_CLEANUP_STEPS || random_one_in(random, 2);
    return has_cleanup ? steps : arena_printf(arena, "%s:", steps);
}

struct build random_build(struct arena *arena, struct random *random, enum pipeline pipeline,
                          uint32_t version)
{
    static const uint32_t runs[] = {0, 0, 1, 1000000};
    struct build build = {.pipeline = pipeline, .optimizes = true};
    build.runs = RANDOM_ITEM(random, runs);
    build.uses_ssa_cfg =
        pipeline != PIPELINE_LEGACY && version >= FIRST_WITH_SSA_CFG && random_one_in(random, 3);
    build.skips_stack_allocation = random_one_in(random, 6);
    if (version >= FIRST_WITH_STEPS && !random_one_in(random, 4))
        build.steps = random_steps(arena, random, version);
    return build;
}
