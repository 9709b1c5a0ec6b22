#include "isa/evm/solidity/solidity.h"

#include "isa/evm/solidity/case_file.h"
#include "isa/evm/solidity/cause.h"
#include "isa/evm/solidity/fuzz/cases.h"
#include "isa/evm/solidity/fuzz/shrinker.h"

enum {
    /* A case is several compilations. The plugin limits each by its CPU time; this is a backstop.
     */
    SLOWEST_CASE_SECONDS = 900
};

struct test_case solidity_case(struct arena *arena, const solidity_context *context)
{
    return (struct test_case){.harness = context->is_yul ? &yul_harness : &solidity_harness,
                              .context = message_encode(arena, &context->base)};
}

solidity_context *solidity_open_case(struct arena *arena, const struct test_case *test)
{
    return message_decode(arena, &solidity__context__descriptor, test->context);
}

void solidity_expect(struct arena *arena, struct test_case *test, solidity_behaviour *expected)
{
    solidity_effects effects = SOLIDITY__EFFECTS__INIT;
    effects.behaviours = &expected;
    effects.n_behaviours = 1;
    test->expected.has_effects = true;
    test->expected.effects = message_encode(arena, &effects.base);
}

static bool keep_case(const struct case_file *file, const struct test_case *test)
{
    *(struct test_case *)file->owner = *test;
    return true;
}

static struct test_case probe_of(struct arena *arena, const char *text)
{
    struct test_case test;
    solidity_file_read(&(struct case_file){.path = "probe",
                                           .contents = bytes_of_text(text_of(text)),
                                           .arena = arena,
                                           .emit = keep_case,
                                           .owner = &test},
                       &(struct error){0});
    return test;
}

static struct test_case probe_solidity(struct arena *arena)
{
    return probe_of(arena, "contract C { uint public answer = 42; }\n// ---- lockstep 1\n"
                           "// builds legacy\n// call answer() -> success 42\n");
}

static struct test_case probe_yul(struct arena *arena)
{
    return probe_of(arena, "{ mstore(0, 42) return(0, 32) }\n// ---- lockstep 1\n"
                           "// builds yul\n// call -> success 42\n");
}

static const char *shown(const char *value)
{
    return value && *value ? value : "nothing";
}

static struct difference difference_of(struct arena *arena, const struct contrast *contrast,
                                       const solidity_behaviour *expected,
                                       const solidity_behaviour *actual)
{
    if (contrast->kind == CONTRAST_COMPILER)
        return (struct difference){arena_printf(arena, "build %s:", contrast->culprit->build),
                                   "code or an ordinary error", contrast_symptom(arena, contrast)};
    const solidity_behaviour *culprit = contrast->culprit ? contrast->culprit : actual;
    const solidity_step *step = step_at(culprit, contrast);
    const char *call = contrast->step == 0     ? "the deployment"
                       : step->call->signature ? step->call->signature
                                               : arena_printf(arena, "call %zu", contrast->step);
    const char *field =
        contrast->kind == CONTRAST_FIELD ? step_field_name(contrast->field) : "result";
    field = arena_printf(arena, "%s of %s in %s:", field, call, culprit->build);
    if (contrast->kind == CONTRAST_IDENTITY)
        return (struct difference){field, "it to hold", contrast_symptom(arena, contrast)};
    return (struct difference){field,
                               shown(*step_field(step_at(expected, contrast), contrast->field)),
                               shown(*step_field(step, contrast->field))};
}

static struct comparison compare(struct arena *arena, const ProtobufCMessage *expected_message,
                                 const ProtobufCMessage *actual_message)
{
    const solidity_effects *expected = (const solidity_effects *)expected_message;
    const solidity_effects *actual = (const solidity_effects *)actual_message;
    struct comparison comparison = {.is_decoded = true};
    size_t index;
    struct contrast contrast = contrast_effects(expected, actual, &index);
    /* Every call that a file lists must have been checked in every build; of random ones, some. */
    bool is_from_file = expected->n_behaviours > 0 && !expected->behaviours[0]->build;
    if (contrast.kind != CONTRAST_NONE)
        ARENA_APPEND(arena, comparison.differences, comparison.count,
                     difference_of(arena, &contrast, counterpart_in(expected, index),
                                   actual->behaviours[index]));
    else if (contrast.agreed == 0 || (is_from_file && contrast.set_aside + contrast.unbuilt > 0))
        comparison.unchecked =
            arena_printf(arena, "Not compared: %s.",
                         contrast.caveat ? contrast.caveat : "no call has a result to expect");
    return comparison;
}

#define SHARED_BY_BOTH                                                                             \
    .context = &solidity__context__descriptor, .effects = &solidity__effects__descriptor,          \
    .compare = compare, .slowest_case_seconds = SLOWEST_CASE_SECONDS,                              \
    .write = solidity_file_write, .comment = "//", .rewrite = solidity_file_rewrite,               \
    .mutate = solidity_mutate, .shrink = solidity_shrink

const struct harness solidity_harness = {
    SHARED_BY_BOTH,
    .name = "solidity",
    .probe = probe_solidity,
    .extension = ".sol",
    .generate = solidity_generate,
    .find_suspect = solidity_find_suspect,
};

const struct harness yul_harness = {
    SHARED_BY_BOTH,
    .name = "yul",
    .probe = probe_yul,
    .extension = ".yul",
    .generate = yul_generate_case,
};
