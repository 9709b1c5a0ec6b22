/* What `runner generate` reads, each followed by a very short search. */
#include "isa/bpf/ebpf.h"
#include "isa/bpf/search/program.h"
#include "isa/bpf/search/xdp.h"
#include "isa/evm/fuzz/program.h"
#include "isa/evm/search/foundry.h"
#include "runner/generate/artifact.h"
#include "runner/generate/solar_config.h"
#include "runner/search/search.h"
#include "tests/parsers/parser.h"

#include <stdlib.h>

static const char *const type_spellings[] = {
    "(uint8[][],bool[2])", "(int24,(bytes3,string[2],address)[])", "(function,bytes,ufixed64x2[])"};

static struct bytes encoded(struct arena *arena, const struct abi_type *type,
                            const struct abi_value *value)
{
    struct buffer out = {0};
    abi_write_value(&out, type, value);
    buffer_clear(&out);
    abi_encode(&out, type, value);
    struct bytes data = arena_copy_bytes(arena, buffer_bytes(&out));
    buffer_free(&out);
    return data;
}

static void encode_and_decode(struct arena *arena, const struct abi_type *type,
                              struct abi_value value)
{
    struct bytes data = encoded(arena, type, &value);
    if (!abi_decode(arena, type, data, &value) || !bytes_equal(encoded(arena, type, &value), data))
        abort();
}

/* A type on the first line, and then data to decode as that. */
static bool feed_abi_value(struct arena *arena, struct bytes input)
{
    struct text rest = text_of_bytes(input);
    struct abi_type type;
    struct abi_type again;
    struct abi_value value;
    struct error error;
    if (!abi_type_from_text(arena, text_take_until(&rest, '\n'), &type, &error))
        return false;
    if (!abi_type_from_text(arena, text_of(type.name), &again, &error) ||
        strcmp(type.name, again.name) != 0)
        abort();
    encode_and_decode(arena, &type,
                      abi_random(arena, &(struct random){input.size}, &type, &ABI_DEFAULT_PALETTE));
    if (!abi_decode(arena, &type, bytes_of_text(rest), &value))
        return false;
    encode_and_decode(arena, &type, value);
    return true;
}

static struct bytes make_abi_value(struct arena *arena, struct random *random)
{
    const char *spelling = RANDOM_ITEM(random, type_spellings);
    struct abi_type type;
    abi_type_from_text(arena, text_of(spelling), &type, &(struct error){0});
    struct abi_value value = abi_random(arena, random, &type, &ABI_DEFAULT_PALETTE);
    struct bytes data = encoded(arena, &type, &value);
    size_t size = strlen(spelling) + 1 + data.size;
    char *seed = arena_allocate(arena, size + 1);
    memcpy(stpcpy(stpcpy(seed, spelling), "\n"), data.data, data.size);
    return (struct bytes){(uint8_t *)seed, size};
}
PARSER(abi_value, .feed = feed_abi_value, .make_seed = make_abi_value);

static struct suite search_briefly(struct arena *arena, struct subject *subject, size_t steps)
{
    struct search_settings settings = {.deadline = INT64_MAX,
                                       .minimise_deadline = INT64_MAX,
                                       .most_steps_run = steps,
                                       .most_generations = 8,
                                       .population_size = 2,
                                       .tournament_size = 1,
                                       .crossover_probability = 1,
                                       .change_probability = 1};
    return search_for_suite(arena, subject, &settings, &(struct search_progress){0});
}

static bool test_contract(struct arena *arena, const struct contract *contract)
{
    struct contract_settings settings = {.fewest_calls = 1,
                                         .most_calls = 3,
                                         .most_items = 3,
                                         .user_count = 2,
                                         .most_wei = word_of(1000),
                                         .passes_time = true,
                                         .predicates = ALL_PREDICATES};
    struct world *world = world_new(arena, contract, &settings, &(struct error){0});
    if (!world)
        return false;
    /* Inputs to simplify and gas to burn are all that would make this slow. */
    world->gas = 400 * 1000;
    size_t size = 0;
    FOR_EACH (callable, world->callables, world->callable_count)
        size += callable->entry.inputs.unit_size;
    struct suite suite =
        size > KIB ? (struct suite){0} : search_briefly(arena, &world->subject, 30);
    struct replay replay = replay_suite(arena, world, suite.tests, suite.count);
    struct buffer text = {0};
    foundry_write(&text, "Name", "credit", world, &replay);
    buffer_free(&text);
    FOR_EACH (test, replay.tests, replay.count) {
        test_listing(arena, world, test);
        replay_case(arena, world, test);
    }
    world_free(world);
    return replay.count > 0;
}

static bool feed_artifact(struct arena *arena, struct bytes input)
{
    static const char path[] = "tests/parsers/nowhere/artifacts/A.sol/A.json";
    struct json_shelf shelf = {.arena = arena};
    struct artifact artifact;
    struct contract contract;
    struct error error;
    json_t *json = json_sift(artifact_sieve, JSON_ALLOW_NUL, path, input, &error);
    bool is_tested = json && artifact_of_json(arena, path, json, &artifact, &error) &&
                     artifact_to_contract(&shelf, &artifact, &contract, &error) &&
                     test_contract(arena, &contract);
    json_decref(json);
    json_shelf_close(&shelf);
    return is_tested;
}

/* Its code logs its calldata, and returns it or reverts with it by the first argument. */
static struct bytes make_artifact(struct arena *arena, struct random *random)
{
    static const char runtime[] = "365f5f375f35365fa1600435600510601557365ffd5b365ff3";
    static const char *const forms[] = {
        "'contractName': 'A', 'sourcePath': 'c/A.sol', 'source': 'contract A { 2 ether \\'a\\' }',"
        "'ast': {'src': '0:9:0', 'nodes': [{'name': 'f', 'visibility': 'public',"
        "'stateVariable': true}]}, 'sourceMap': '0:5:0', 'deployedSourceMap': '1:2:0:-;;3:4;::-1',"
        "'bytecode': '0x%1$s%2$s', 'deployedBytecode': '0x%2$s'",
        "'contractName': 'A', 'sourceName': 'A.sol', 'buildInfoId': '1', 'bytecode': '%1$s%2$s',"
        "'linkReferences': {'L.sol': {'L': [{'start': 1}]}}, 'deployedBytecode': '%2$s'",
        "'id': 0, 'metadata': {'settings': {'compilationTarget': {'A.sol': 'A'}}, 'sources':"
        "{'A.sol': {'keccak256': '0x01'}}}, 'bytecode': {'object': '%1$s%2$s'},"
        "'deployedBytecode': {'object': '%2$s', 'sourceMap': '0:1:0'}",
    };
    const char *members =
        arena_printf(arena, RANDOM_ITEM(random, forms), "60198060095f395ff3", runtime);
    char *text = arena_printf(
        arena,
        "{'abi': [{'type': 'function', 'name': 'f', 'stateMutability': 'payable', 'inputs':"
        "[{'type': 'int8', 'name': 'a'}, {'type': 'tuple[]', 'internalType': 'struct S[]',"
        "'components': [{'type': 'string'}, {'type': 'bytes2[2]'}]}], 'outputs': [{'type': "
        "'uint'}]},"
        "{'type': 'event', 'name': 'E', 'inputs': [{'type': 'bytes', 'indexed': true}]},"
        "{'type': 'error', 'name': 'R'}, {'type': 'constructor', 'inputs': [{'type': 'address'}]},"
        "{'type': 'fallback'}, {'type': 'receive'}], %s}",
        members);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return bytes_of_text(text_of(text));
}
PARSER(artifact, .feed = feed_artifact, .make_seed = make_artifact);

/* Any bytes as a contract's code, with the same for its source and its source map. */
static bool feed_bytecode(struct arena *arena, struct bytes input)
{
    const uint8_t deployer[] = {EVM_PUSH2, input.size >> 8, input.size,   EVM_DUP1,  EVM_PUSH1,
                                10,        EVM_PUSH0,       EVM_CODECOPY, EVM_PUSH0, EVM_RETURN};
    uint8_t *creation = arena_allocate(arena, sizeof deployer + input.size);
    memcpy(mempcpy(creation, deployer, sizeof deployer), input.data, input.size);
    struct contract contract = {
        .name = "A",
        .code =
            {[PART_RUNTIME] = input, [PART_CREATION] = {creation, sizeof deployer + input.size}},
        .source_maps[PART_RUNTIME] = arena_copy(arena, input.data, input.size),
        .sources = &(struct contract_source){"A.sol", text_of_bytes(input), 0},
        .source_count = 1};
    json_t *abi = json_pack("[{s:s,s:[{s:s}]}]", "name", "f", "inputs", "type", "uint256");
    bool has_abi = abi_from_json(arena, abi, &contract.abi, &(struct error){0});
    json_decref(abi);
    if (has_abi && input.size > 0)
        test_contract(arena, &contract);
    return has_abi;
}

static struct bytes make_bytecode(struct arena *arena, struct random *random)
{
    return random_program(&(struct dice){arena, random, EVM_CANCUN, 0}, false);
}
PARSER(evm_bytecode, .feed = feed_bytecode, .make_seed = make_bytecode);

static bool feed_searched_program(struct arena *arena, struct bytes input)
{
    struct searched_program program = {
        DIALECT_EBPF,
        {arena_copy(arena, input.data, input.size), input.size / SLOT_SIZE},
        .largest_memory = 64};
    if (program.code.count == 0)
        return false;
    if (input.size % 2)
        xdp_to_memory_program(arena, &program.code);
    struct program_subject *subject = program_subject_new(arena, &program, &(struct error){0});
    if (!subject)
        return false;
    search_briefly(arena, &subject->subject, 10);
    program_subject_free(subject);
    return true;
}

static struct bytes make_program(struct arena *arena, struct random *random)
{
    struct test_case test = ebpf_harness.generate(arena, random, ALL_FEATURES);
    const Ebpf__Context *context = message_decode(arena, ebpf_harness.context, test.context);
    return bytes_of_field(context->program);
}
PARSER(searched_program, .feed = feed_searched_program, .make_seed = make_program);

static bool feed_solar_config(struct arena *arena, struct bytes input)
{
    struct config config;
    return config_read(arena, "Config.ini", input, &config, &(struct error){0});
}

static struct bytes make_solar_config(struct arena *arena, struct random *random)
{
    return bytes_of_text(text_of(arena_printf(
        arena, "[CFG]\n; note\nIgnorefiles = [\"a\", 'b#c']\nmaxWei=%u # x\npassTime: 'True'\n",
        random_below(random, 1000))));
}
PARSER(solar_config, .feed = feed_solar_config, .make_seed = make_solar_config);
