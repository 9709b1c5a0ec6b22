/* The EVM's test files, and Contexts as they reach the model. */
#include "isa/evm/formats/assembly.h"
#include "isa/evm/formats/case_file.h"
#include "isa/evm/harness.h"
#include "isa/evm/runtime.h"
#include "isa/support/json_sieve.h"
#include "tests/parsers/parser.h"

#include <stdlib.h>

enum {
    BRIEF_GAS = 150 * 1000
};

static struct bytes taken_from(struct arena *arena, struct buffer *buffer)
{
    struct bytes bytes = arena_copy_bytes(arena, buffer_bytes(buffer));
    buffer_free(buffer);
    return bytes;
}

static struct bytes file_of(struct arena *arena, const struct test_case *test)
{
    struct buffer text = {0};
    evm_harness.write(&text, test);
    return taken_from(arena, &text);
}

static bool keep_case(const struct case_file *file, const struct test_case *test)
{
    *(struct test_case *)file->owner = test_case_copy(file->arena, test);
    return false;
}

static bool read_case(struct arena *arena, struct bytes text, struct test_case *test)
{
    struct case_file file = {"a.evm", text, .arena = arena, .emit = keep_case, .owner = test};
    return evm_file_read(&file, &(struct error){0});
}

static void run_model(const struct evm_scenario *scenario, const struct evm_reporter *reporter)
{
    struct evm *evm = evm_new(scenario->rules);
    evm_model_run(evm, scenario, reporter);
    evm_free(evm);
}

static bool discard(struct buffer *out)
{
    buffer_clear(out);
    return false;
}

/* Watching every step takes another translation of the code, which must give the same Effects. */
static bool run_briefly(struct arena *arena, struct bytes context, struct bytes *effects)
{
    struct evm_scenario scenario;
    struct error error;
    if (!evm_decode_scenario(arena, context, &scenario, &error))
        return false;
    scenario.action_count = smaller_of(scenario.action_count, 4);
    FOR_EACH (action, scenario.actions, scenario.action_count)
        action->transaction.gas_limit = smaller_of(action->transaction.gas_limit, BRIEF_GAS);
    scenario.trace_limit = 0;
    struct test_case test = evm_case(arena, &scenario);
    if (evm_run(arena, run_model, test.context, effects, &error) != STATUS_OK)
        return false;
    struct buffer lines = {0};
    evm_harness.trace(&lines, &test, discard);
    buffer_free(&lines);
    scenario.trace_limit = 1;
    struct bytes traced;
    if (evm_run(arena, run_model, evm_case(arena, &scenario).context, &traced, &error) !=
            STATUS_OK ||
        traced.size < effects->size || memcmp(traced.data, effects->data, effects->size) != 0)
        abort();
    return true;
}

static void run_case(struct arena *arena, const struct test_case *test)
{
    struct bytes effects;
    run_briefly(arena, test->context, &effects);
}

static void write_back_and_run(struct arena *arena, const struct test_case *test)
{
    struct test_case again;
    struct bytes text = file_of(arena, test);
    if (!read_case(arena, text, &again) || !bytes_equal(again.context, test->context) ||
        again.expected.has_effects != test->expected.has_effects ||
        !bytes_equal(file_of(arena, &again), text))
        abort();
    run_case(arena, test);
}

/* As `record` does. */
static void record(struct arena *arena, struct bytes text)
{
    struct test_case test;
    struct expectation expected = {.has_effects = true};
    struct buffer out = {0};
    if (read_case(arena, text, &test) && !test.label &&
        run_briefly(arena, test.context, &expected.effects) &&
        !(evm_file_rewrite(&out, text_of_bytes(text), &expected, &(struct error){0}) &&
          read_case(arena, taken_from(arena, &out), &test)))
        abort();
}

static bool feed_evm_file(struct arena *arena, struct bytes input)
{
    if (!feed_test_file(arena, "a.evm", input, write_back_and_run))
        return false;
    record(arena, input);
    return true;
}

static struct bytes make_context(struct arena *arena, struct random *random)
{
    return evm_harness.generate(arena, random, ALL_FEATURES).context;
}

static struct bytes make_evm_file(struct arena *arena, struct random *random)
{
    struct test_case test = evm_harness.generate(arena, random, ALL_FEATURES);
    struct bytes text = file_of(arena, &test);
    struct buffer out = {0};
    test.expected.has_effects = run_briefly(arena, test.context, &test.expected.effects);
    return evm_file_rewrite(&out, text_of_bytes(text), &test.expected, &(struct error){0})
               ? taken_from(arena, &out)
               : text;
}
PARSER(evm_file, .feed = feed_evm_file, .seed_files = "tests/evm/{calls,creation}.evm",
       .make_seed = make_evm_file);

static bool feed_context(struct arena *arena, struct bytes input)
{
    struct bytes effects;
    file_of(arena, &(struct test_case){.harness = &evm_harness, .context = input});
    return run_briefly(arena, input, &effects);
}
PARSER(evm_context, .feed = feed_context, .make_seed = make_context);

static bool assemble(struct arena *arena, struct bytes text, struct bytes *code)
{
    struct line_reader reader;
    struct error error;
    return line_reader_open(&reader, text_of_bytes(text), &error) &&
           evm_assemble(arena, &reader, code, &error);
}

static void disassemble_and_assemble(struct arena *arena, struct bytes code)
{
    struct buffer listing = {0};
    struct bytes again;
    evm_disassemble(&listing, code, code.size % 2);
    if (!assemble(arena, taken_from(arena, &listing), &again) || !bytes_equal(again, code))
        abort();
}

static bool feed_assembly(struct arena *arena, struct bytes input)
{
    struct bytes code;
    disassemble_and_assemble(arena, input);
    if (!assemble(arena, input, &code))
        return false;
    disassemble_and_assemble(arena, code);
    return true;
}

static struct bytes make_assembly(struct arena *arena, struct random *random)
{
    return bytes_of_text(text_of(arena_printf(
        arena, "top: JUMPDEST # loop\njumpi(top, sub(%u, mload(-1)))\nPUSH4 7 PUSH top 0x0c61 sha3",
        random_below(random, 1 << 20))));
}
PARSER(evm_assembly, .feed = feed_assembly, .make_seed = make_assembly);

static bool feed_state_test(struct arena *arena, struct bytes input)
{
    return feed_test_file(arena, "a.json", input, run_case);
}

static struct bytes make_state_test(struct arena *arena, struct random *random)
{
    static const char *const types[] = {
        "'gasPrice': '0x0a', 'secretKey': '0x01'",
        "'maxFeePerGas': '0x0a', 'maxPriorityFeePerGas': '0x', 'sender': '0xa1',"
        "'maxFeePerBlobGas': '0x01', 'blobVersionedHashes': ['0x01']",
        "'maxFeePerGas': '0x0a', 'maxPriorityFeePerGas': '0x01', 'sender': '0xa1',"
        "'authorizationList': [{'chainId': '0x01', 'address': '0xc0de', 'nonce': '0x00',"
        "'r': '0x01', 's': '0x02', 'yParity': '0x00'}]",
    };
    char *text = arena_printf(
        arena,
        "{'t': {'_info': {'a': [1, 'x\\'', {}]}, 'config': {'chainid': '0x01'},\n"
        " 'env': {'currentNumber': '0x01', 'currentTimestamp': '0x02', 'currentRandom': '0x03',\n"
        "  'currentGasLimit': '0xffffff', 'currentCoinbase': '0x04', 'currentBaseFee': '0x01'},\n"
        " 'pre': {'0xa1': {'balance': '0xffffffffff', 'nonce': '0', 'code': '0x', 'storage': {}},\n"
        "  '0xc0de': {'balance': '0', 'nonce': '1', 'code': '0x5f355f55', 'storage': {'0': "
        "'1'}}},\n"
        " 'transaction': {'nonce': '0', 'data': ['0x01'], 'gasLimit': ['0xfffff'], 'to': "
        "'0xc0de',\n"
        "  'value': ['0x:bigint 0x01'], 'accessLists': [[{'address': '1', 'storageKeys': "
        "['2']}]],\n"
        "  %s},\n"
        " 'post': {'Berlin': [], 'Prague': [{'indexes': {'data': 0, 'gas': 0, 'value': 0},\n"
        "  'hash': '0x01', 'logs': '0x02', 'expectException': '', 'txbytes': '0x'}]}}}",
        RANDOM_ITEM(random, types));
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return bytes_of_text(text_of(text));
}
PARSER(evm_state_test, .feed = feed_state_test, .make_seed = make_state_test);

/* A sieve that keeps everything agrees with jansson, and no sieve spoils what is JSON. */
static bool feed_json_sieve(struct arena *arena, struct bytes input)
{
    static const struct json_sieve everything[] = {{"*", everything}, {0}};
    static const struct json_sieve little[] = {{"t", little}, {"post", little}, {"env", NULL}, {0}};
    (void)arena;
    struct error error;
    json_t *whole = json_of_file_with(0, "a.json", input, &error);
    json_t *sifted = json_sift(everything, 0, "a.json", input, &error);
    json_t *part = json_sift(little, 0, "a.json", input, &error);
    bool is_json = whole != NULL;
    if (is_json ? !json_equal(whole, sifted) || !part : sifted != NULL)
        abort();
    json_decref(whole);
    json_decref(sifted);
    json_decref(part);
    return is_json;
}
PARSER(json_sieve, .feed = feed_json_sieve, .make_seed = make_state_test);
