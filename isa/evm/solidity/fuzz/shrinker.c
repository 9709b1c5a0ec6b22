#include "isa/evm/solidity/fuzz/shrinker.h"

#include "isa/evm/keccak.h"
#include "isa/evm/solidity/build.h"
#include "isa/evm/solidity/cause.h"
#include "isa/evm/solidity/fuzz/cutter.h"
#include "isa/evm/solidity/fuzz/syntax.h"
#include "isa/evm/solidity/solidity.h"

enum {
    /* Drawn beside the known sequence, so that a function may lose a parameter and still be called.
     */
    SPARE_SEQUENCES = 12,
    /* Every try that still hangs takes the compiler's whole time limit. */
    MOST_HANGS = 8,
    MOST_WORDS_TRIED = 24,
};

struct shrinker {
    struct arena *arena;
    struct arena scratch;
    const struct oracle *oracle;
    /* The smallest case that diverged, and how it did. */
    solidity_context *best;
    struct contrast contrast;
    const solidity_behaviour *actual;
    const char *symptom; /* which every candidate must share */
    unsigned hangs;
    uint64_t *failures; /* hashes of the candidates that did not diverge */
    size_t failure_count;
};

static bool shows_same_symptom(struct shrinker *shrinker, const struct test_case *test)
{
    struct bytes of_plugin;
    struct bytes of_reference;
    if (!shrinker->oracle->run(shrinker->oracle, test, &of_plugin, &of_reference))
        return false;
    const solidity_effects *expected =
        message_decode(shrinker->arena, test->harness->effects, of_reference);
    const solidity_effects *actual =
        message_decode(shrinker->arena, test->harness->effects, of_plugin);
    size_t index;
    if (!expected || !actual)
        return false;
    struct contrast contrast = contrast_effects(expected, actual, &index);
    if (contrast.kind == CONTRAST_NONE)
        return false;
    const char *symptom =
        contrast.kind == CONTRAST_FIELD ? "" : contrast_symptom(shrinker->arena, &contrast);
    if (shrinker->symptom && strcmp(symptom, shrinker->symptom) != 0)
        return false;
    shrinker->symptom = symptom;
    shrinker->contrast = contrast;
    shrinker->actual = actual->behaviours[index];
    shrinker->hangs += strcmp(symptom, COMPILER_HANG) == 0;
    return true;
}

static bool try_context(struct shrinker *shrinker, const solidity_context *candidate)
{
    const struct oracle *oracle = shrinker->oracle;
    if (oracle->is_spent(oracle) || shrinker->hangs > MOST_HANGS)
        return false;
    arena_reset(&shrinker->scratch);
    struct test_case test = solidity_case(&shrinker->scratch, candidate);
    uint64_t hash = keccak256(test.context).limbs[0];
    for (size_t i = 0; i < shrinker->failure_count; i++)
        if (shrinker->failures[i] == hash)
            return false;
    if (oracle->diverges(oracle, &test) && shows_same_symptom(shrinker, &test)) {
        shrinker->best = solidity_open_case(shrinker->arena, &test);
        return true;
    }
    ARENA_APPEND(shrinker->arena, shrinker->failures, shrinker->failure_count, hash);
    return false;
}

static bool try_calls(struct shrinker *shrinker, solidity_call **calls, size_t count)
{
    solidity_context candidate = *shrinker->best;
    solidity_sequence sequence = SOLIDITY__SEQUENCE__INIT;
    sequence.calls = calls;
    sequence.n_calls = count;
    candidate.sequences = (solidity_sequence *[]){&sequence};
    candidate.n_sequences = 1;
    return try_context(shrinker, &candidate);
}

/* Keeps only the build and the calls that diverged. */
static void pin(struct shrinker *shrinker, uint32_t spare_sequences)
{
    solidity_context candidate =
        context_of_contrast(shrinker->arena, shrinker->best, &shrinker->contrast, shrinker->actual);
    if (candidate.n_sequences > 0)
        context_draw_sequences(&candidate, spare_sequences, shrinker->best->seed);
    try_context(shrinker, &candidate);
}

static bool try_build(struct shrinker *shrinker, struct build *build, struct build simpler)
{
    solidity_context candidate = *shrinker->best;
    char *name = (char *)build_name(shrinker->arena, simpler);
    candidate.builds = &name;
    candidate.n_builds = 1;
    if (strcmp(name, shrinker->best->builds[0]) == 0 || !try_context(shrinker, &candidate))
        return false;
    *build = simpler;
    return true;
}

static void simplify_steps(struct shrinker *shrinker, struct build *build)
{
    for (size_t size = 4; build->steps && size > 0; size /= 2) {
        for (size_t end = strcspn(build->steps, ":"); end >= size; end -= size) {
            struct build simpler = *build;
            simpler.steps = arena_printf(shrinker->arena, "%.*s%s", (int)(end - size), build->steps,
                                         build->steps + end);
            try_build(shrinker, build, simpler);
        }
    }
}

static void simplify_build(struct shrinker *shrinker)
{
    struct build build;
    if (!build_parse(shrinker->arena, text_of(shrinker->best->builds[0]), &build,
                     &(struct error){0}))
        return;
    struct build plain = {.pipeline = pipeline_of(shrinker->best->baseline),
                          .evm_version = build.evm_version};
    if (try_build(shrinker, &build, plain))
        return;
    plain.pipeline = build.pipeline;
    if (try_build(shrinker, &build, plain))
        return;
    struct build simpler = build;
    simpler.uses_ssa_cfg = false;
    try_build(shrinker, &build, simpler);
    simpler = build;
    simpler.skips_stack_allocation = false;
    try_build(shrinker, &build, simpler);
    simpler = build;
    simpler.runs = 0;
    try_build(shrinker, &build, simpler);
    simpler = build;
    simpler.steps = NULL;
    try_build(shrinker, &build, simpler);
    simplify_steps(shrinker, &build);
}

static bool accepts_source(struct cutter *cutter, struct text source)
{
    struct shrinker *shrinker = cutter->owner;
    solidity_context candidate = *shrinker->best;
    Solidity__Source main = *candidate.sources[0];
    main.text = field_of_bytes(bytes_of_text(source));
    Solidity__Source *sources[candidate.n_sources];
    memcpy(sources, candidate.sources, sizeof sources);
    sources[0] = &main;
    candidate.sources = sources;
    if (!try_context(shrinker, &candidate))
        return false;
    cutter->source = text_of_bytes(bytes_of_field(shrinker->best->sources[0]->text));
    return true;
}

static void shrink_source(struct shrinker *shrinker)
{
    struct cutter cutter = {text_of_bytes(bytes_of_field(shrinker->best->sources[0]->text)),
                            shrinker->best->is_yul, accepts_source, shrinker};
    accepts_source(&cutter, source_without_comments(shrinker->arena, cutter.source));
    do {
        while (cut_statements(&cutter) || cut_names(&cutter)) {
        }
        pin(shrinker, SPARE_SEQUENCES);
        simplify_build(shrinker);
    } while (cut_expressions(&cutter));
    /* Imports that the source no longer names. */
    solidity_context alone = *shrinker->best;
    alone.n_sources = 1;
    if (shrinker->best->n_sources > 1)
        try_context(shrinker, &alone);
}

/* With NULL, the call is left out. */
static bool try_call(struct shrinker *shrinker, size_t index, solidity_call *replacement)
{
    const solidity_sequence *sequence = shrinker->best->sequences[0];
    solidity_call *calls[sequence->n_calls];
    size_t count = 0;
    for (size_t i = 0; i < sequence->n_calls; i++)
        if (i != index || replacement)
            calls[count++] = i == index ? replacement : sequence->calls[i];
    return try_calls(shrinker, calls, count);
}

static void simplify_call(struct shrinker *shrinker, size_t index)
{
    solidity_call call = *shrinker->best->sequences[0]->calls[index];
    if (call.value || call.sender) {
        call.has_value = call.has_sender = false;
        try_call(shrinker, index, &call);
    }
    size_t tried = 0;
    for (size_t at = call.data.len % WORD_SIZE; at < call.data.len && tried < MOST_WORDS_TRIED;
         at += WORD_SIZE) {
        call = *shrinker->best->sequences[0]->calls[index];
        struct word word = word_load(call.data.data + at);
        call.data.data = arena_copy(shrinker->arena, call.data.data, call.data.len);
        /* Small words may be offsets and lengths, and are easy to read anyway. */
        for (uint64_t simple = 0; simple < 2 && word_bit_length(word) > 10; simple++, tried++) {
            word_store(call.data.data + at, word_of(simple));
            if (try_call(shrinker, index, &call))
                break;
        }
    }
}

static void shrink_calls(struct shrinker *shrinker)
{
    if (shrinker->best->n_sequences != 1 || shrinker->best->random_sequences > 0)
        return;
    for (size_t index = shrinker->best->sequences[0]->n_calls; index-- > 0;)
        if (index == 0 || !try_call(shrinker, index, NULL))
            simplify_call(shrinker, index);
}

struct reduction solidity_shrink(struct arena *arena, const struct test_case *test,
                                 struct features allowed, const struct oracle *oracle)
{
    (void)allowed;
    struct shrinker shrinker = {.arena = arena, .oracle = oracle};
    struct reduction reduction = {0};
    if (try_context(&shrinker, solidity_open_case(arena, test))) {
        pin(&shrinker, 0);
        shrink_calls(&shrinker);
        simplify_build(&shrinker);
        shrink_source(&shrinker);
        pin(&shrinker, 0);
        shrink_calls(&shrinker);
        reduction.test = solidity_case(arena, shrinker.best);
        reduction.suspect = topics_of(arena, shrinker.best);
        reduction.test.cause =
            cause_of_reduced(arena, shrinker.best, &shrinker.contrast, shrinker.actual);
    }
    arena_free(&shrinker.scratch);
    return reduction;
}

size_t solidity_find_suspect(struct arena *arena, const struct test_case *test,
                             const uint64_t *suspects, size_t count)
{
    uint64_t topics = topics_of(arena, solidity_open_case(arena, test));
    size_t index = 0;
    while (index < count && (suspects[index] == 0 || suspects[index] & ~topics))
        index++;
    return index;
}
