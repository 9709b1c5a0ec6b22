/* Solidity's and Yul's readers. What one accepts is also written and read back, or run. */
#include "isa/evm/solidity/solidity.h"
#include "isa/evm/solidity/case_file.h"
#include "isa/evm/solidity/cause.h"
#include "isa/evm/solidity/fuzz/cutter.h"
#include "isa/evm/solidity/fuzz/mutator.h"
#include "isa/evm/solidity/notation.h"
#include "isa/evm/solidity/run/session.h"
#include "isa/evm/solidity/version.h"
#include "runner/solc/diff/inputs.h"
#include "tests/parsers/parser.h"

#include <ctype.h>

enum {
    LONGEST_CUT_SOURCE = 600
};

static bool keep_case(const struct case_file *file, const struct test_case *test)
{
    *(struct test_case *)file->owner = test_case_copy(file->arena, test);
    return false;
}

static bool include_nothing(const struct case_file *file, const char *name, struct bytes *contents,
                            struct error *error)
{
    (void)file;
    (void)contents;
    return FAIL(error, "%s is missing", name);
}

static struct test_case read_back(struct arena *arena, struct text text)
{
    struct test_case test;
    struct error error = {{0}};
    struct case_file file = {"a.sol",           bytes_of_text(text),
                             .arena = arena,    .include = include_nothing,
                             .emit = keep_case, .owner = &test};
    require(solidity_file_read(&file, &error), error.message, text);
    return test;
}

static struct bytes calls_of(struct arena *arena, const struct test_case *test)
{
    solidity_context *context = solidity_open_case(arena, test);
    context->n_sources = 0;
    FOR_EACH (sequence, context->sequences, context->n_sequences) {
        FOR_EACH (call, (*sequence)->calls, (*sequence)->n_calls) {
            (*call)->has_value = (*call)->has_sender = true;
            (*call)->signature = NULL;
        }
    }
    context->has_random_sequences = context->has_seed = false;
    return message_encode(arena, &context->base);
}

static void use_case(struct arena *arena, const struct test_case *test)
{
    const solidity_context *context = solidity_open_case(arena, test);
    program_of(arena, context);
    /* What it imports here is itself, with its calls. And writing drops a second byte order mark,
     * or a no-break space, which solc would refuse. */
    struct bytes source = bytes_of_field(context->sources[0]->text);
    size_t start = 0;
    while (start < source.size && isspace(source.data[start]))
        start++;
    if (context->n_sources > 1 || (start < source.size && !isascii(source.data[start])))
        return;
    struct buffer file = {0};
    test->harness->write(&file, test);
    struct text text = text_of(text_taken_from(arena, &file));
    struct test_case again = read_back(arena, text);
    require(bytes_equal(calls_of(arena, test), calls_of(arena, &again)), "other calls", text);
    if (!again.expected.has_effects ||
        !test->harness->rewrite(&file, text, &again.expected, &(struct error){0})) {
        buffer_free(&file);
        return;
    }
    text = text_of(text_taken_from(arena, &file));
    struct test_case recorded = read_back(arena, text);
    require(bytes_equal(recorded.expected.effects, again.expected.effects),
            "changed by recording what it expects", text);
}

static bool feed_file(struct arena *arena, struct bytes input)
{
    return feed_test_file(arena, "a.sol", input, use_case);
}
PARSER(solidity_file, .feed = feed_file, .seed_files = "tests/solidity/*.{sol,yul}");

static bool feed_afl_input(struct arena *arena, struct bytes input)
{
    const solidity_context *context =
        input_of_bytes(arena, "tests/parsers/id:0", input, true, &(struct error){0});
    if (context)
        compiler_request(arena, (struct program[]){program_of(arena, context)}, (struct build){0},
                         solc_version_of(DEFAULT_SOLC));
    return context;
}

static struct bytes make_afl_input(struct arena *arena, struct random *random)
{
    static const char source[] = "==== Source: a/b.sol ====\ncontract B {}\n"
                                 "==== Source: a/c/d.sol ====\nimport {B} from \"../b.sol\";\n";
    uint8_t *input = arena_zeroed(arena, sizeof source + 8);
    memcpy(input, source, sizeof source);
    input[sizeof source] = random_below(random, 256);
    memcpy(input + sizeof source + 4, (uint8_t[]){sizeof source - 1, 0, 0xca, 0xfe}, 4);
    return (struct bytes){input, sizeof source + 8};
}
PARSER(afl_input, .feed = feed_afl_input, .make_seed = make_afl_input);

static bool feed_build_name(struct arena *arena, struct bytes input)
{
    struct build build;
    if (!build_parse(arena, text_of_bytes(input), &build, &(struct error){0}))
        return false;
    const char *name = build_name(arena, build);
    require(build_parse(arena, text_of(name), &build, &(struct error){0}) &&
                strcmp(build_name(arena, build), name) == 0,
            "another build", text_of(name));
    for (uint32_t minor = 4; minor <= 8; minor++)
        if (build_exists(build, SOLC_VERSION(minor, 20)))
            json_decref(build_settings(build, SOLC_VERSION(minor, 20)));
    return true;
}

static struct bytes make_build_name(struct arena *arena, struct random *random)
{
    struct build build = random_build(arena, random, PIPELINE_IR, solc_version_of(DEFAULT_SOLC));
    return bytes_of_text(text_of(build_name(arena, build)));
}
PARSER(build_name, .feed = feed_build_name, .make_seed = make_build_name);

/* Takes a candidate now and then, as a compiler would. */
static bool accepts_some(struct cutter *cutter, struct text candidate)
{
    if (candidate.size % 3 != 0 || candidate.size >= cutter->source.size)
        return false;
    cutter->source = text_of(arena_copy(cutter->owner, candidate.data, candidate.size));
    return true;
}

static bool feed_source_to_edit(struct arena *arena, struct bytes input)
{
    struct line_reader reader;
    if (!line_reader_open(&reader, text_of_bytes(input), &(struct error){0}))
        return false;
    bool is_yul = input.size % 2;
    mutate_source(arena, &(struct random){input.size}, reader.rest, is_yul);
    struct cutter cutter = {reader.rest, is_yul, accepts_some, arena};
    cutter.source.size = smaller_of(cutter.source.size, LONGEST_CUT_SOURCE);
    cut_expressions(&cutter);
    cut_names(&cutter);
    cut_statements(&cutter);
    return true;
}
PARSER(solidity_edits, .feed = feed_source_to_edit, .seed_files = "tests/solidity/*.{sol,yul}");

static bool feed_compiler_output(struct arena *arena, struct bytes input)
{
    struct source source = {"a", text_of("contract B {} contract C { function() internal f; }")};
    solidity_context *context = context_of_sources(arena, &(struct sources){&source, 1, false});
    context->has_explores = context->explores = true;
    context_draw_sequences(context, 1, input.size);
    struct program program = program_of(arena, context);
    struct deployables deployables;
    struct error why = {{0}};
    solidity_behaviour *behaviour = NEW_SOLIDITY(arena, behaviour);
    behaviour->build = "legacy";
    behaviour->result = deployables_read(arena, &program, input, &deployables, &why);
    behaviour->message = why.message;
    if (behaviour->result == RESULT_BUILT) {
        struct evm *evm = evm_new((struct evm_rules){.fork = EVM_LATEST_FORK});
        session_run(arena, evm, &program, deployables, behaviour);
        evm_free(evm);
    }
    struct contrast contrast = contrast_behaviours(behaviour, behaviour);
    require(contrast.kind != CONTRAST_FIELD, "it differs from itself", text_of_bytes(input));
    if (contrast.kind != CONTRAST_NONE)
        contrast_symptom(arena, &contrast);
    return behaviour->result == RESULT_BUILT || behaviour->result == RESULT_BROKEN;
}

static struct bytes make_compiler_output(struct arena *arena, struct random *random)
{
    static const char *const outputs[] = {
        "{'errors':[{'severity':'error','type':'InternalCompilerError',"
        "'message':'/libyul/Pass.cpp(12): Throw\\nwhat: oops'}]}",
        "{'contracts':{'a':{'L':{'evm':{'bytecode':{'object':'00'}}},"
        "'B':{'abi':[],'evm':{'bytecode':{'object':'5a5f55'}}},"
        "'C':{'abi':[{'type':'function','name':'f','inputs':[{'type':'bytes[]'}]}],"
        "'evm':{'bytecode':{'object':'73________________________________________5f55"
        "63365f55005f526004601cf3','linkReferences':{'a':{'L':[{'start':1}]}}}},"
        "'storageLayout':{'storage':[{'slot':'0','offset':1,'type':'s'}],'types':{"
        "'s':{'encoding':'inplace','members':[{'slot':'1','type':'t_function_internal'},"
        "{'slot':'2','type':'m'}]},'m':{'base':'s','numberOfBytes':'64'},"
        "'t_function_internal':{}}}}}}}"};
    char *output = ARENA_JOIN(arena, RANDOM_ITEM(random, outputs));
    for (char *quote; (quote = strchr(output, '\''));)
        *quote = '"';
    return bytes_of_text(text_of(output));
}
PARSER(solc_output, .feed = feed_compiler_output, .make_seed = make_compiler_output);
