#include "isa/evm/solidity/run/deployable.h"

#include "isa/evm/evm.h"
#include "isa/evm/keccak.h"
#include "isa/evm/solidity/run/data_sizes.h"
#include "isa/evm/solidity/standard_json.h"
#include "isa/support/names.h"

#include <stdlib.h>

enum {
    MOST_LIBRARIES = 64,
    MOST_DEPLOYABLES = 32,
};

struct program program_of(struct arena *arena, const solidity_context *context)
{
    struct program program = {.context = context, .sources = sources_of_context(arena, context)};
    for (size_t i = program.sources.count; i-- > 0;) {
        program.tokens = tokens_of(arena, program.sources.items[i].text);
        if (context->is_yul)
            continue;
        program.pointer_use = larger_of(program.pointer_use, pointer_use_in(&program.tokens));
        program.has_assembly |= tokens_contain(&program.tokens, "assembly");
        program.may_put_values_in_code |= tokens_contain(&program.tokens, "immutable");
    }
    program.may_put_values_in_code |= context->is_yul || program.has_assembly;
    if (context->is_yul && shows_data_sizes(&program.tokens))
        program.caveat = "it uses the size or place of an object";
    return program;
}

struct bytes compiler_request(struct arena *arena, const struct program *program,
                              struct build build, uint32_t version)
{
    bool needs_layout = program->pointer_use != POINTERS_UNUSED;
    json_t *settings = build_settings(build, version);
    json_object_set_new(settings, "outputSelection",
                        json_pack("{s:{s:[s, s, s, s*, s*]}}", "*", "*", "abi",
                                  "evm.bytecode.object", "evm.bytecode.linkReferences",
                                  needs_layout ? "storageLayout" : NULL,
                                  needs_layout ? "transientStorageLayout" : NULL));
    return standard_json_input(arena, &program->sources, settings);
}

static Solidity__Result result_of_error(const json_t *error, struct error *why)
{
    static const char *const faults[] = {"InternalCompilerError", "YulException", "Exception",
                                         "SMTLogicException"};
    const char *type = json_string_value(json_object_get(error, "type"));
    const char *plain = json_string_value(json_object_get(error, "message"));
    const char *message = standard_json_message(error);
    type = type ? type : "";
    plain = plain ? plain : message;
    error_set(why, "%s", message);
    /* The formatted message quotes the source, which might say anything. */
    if (strcasestr(plain, "too deep") || strstr(plain, "StackTooDeep")) {
        error_set(why, "stack too deep");
        return RESULT_UNAVAILABLE;
    }
    if (strcmp(type, "UnimplementedFeatureError") == 0 ||
        strstr(plain, "UnimplementedFeatureError"))
        return RESULT_UNAVAILABLE;
    if (strcmp(type, "JSONError") == 0)
        return strstr(plain, "Unknown key") ? RESULT_UNAVAILABLE : RESULT_BAD_SETTINGS;
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (strcmp(type, faults[i]) == 0)
            return RESULT_BROKEN;
    return RESULT_REFUSED;
}

static const json_t *bytecode_field(const json_t *contract, const char *field)
{
    return json_object_get(json_object_get(json_object_get(contract, "evm"), "bytecode"), field);
}

static bool has_code(const json_t *contract)
{
    return json_string_length(bytecode_field(contract, "object")) > 0;
}

struct linker {
    struct arena *arena;
    const json_t *contracts;
    struct deployable *deployable;
    struct error *why;
};

static bool link_code(const struct linker *linker, const json_t *contract, struct bytes *code);

static bool need_library(const struct linker *linker, const char *file, const char *name,
                         struct word *address)
{
    struct deployable *deployable = linker->deployable;
    const char *full_name = arena_printf(linker->arena, "%s:%s", file, name);
    struct library library = {word_to_address(keccak256(bytes_of_text(text_of(name)))), {0}};
    const char *other;
    const json_t *named;
    /* The file counts only between namesakes, so that renaming a test moves nothing. */
    json_object_foreach ((json_t *)linker->contracts, other, named)
        if (strcmp(other, file) != 0 && json_object_get(named, name))
            library.deployer = word_to_address(keccak256(bytes_of_text(text_of(full_name))));
    *address = evm_created_address(library.deployer, 0);
    for (size_t i = 0; i < deployable->library_count; i++)
        if (word_equal(deployable->libraries[i].deployer, library.deployer))
            return true;
    size_t index = deployable->library_count;
    if (index == MOST_LIBRARIES)
        return FAIL(linker->why, "it needs more than %d libraries", MOST_LIBRARIES);
    ARENA_APPEND(linker->arena, deployable->libraries, deployable->library_count, library);
    const json_t *contract = json_object_get(json_object_get(linker->contracts, file), name);
    if (!has_code(contract))
        return FAIL(linker->why, "the library %s is not among the sources", full_name);
    if (!link_code(linker, contract, &library.code))
        return false;
    deployable->libraries[index] = library;
    return true;
}

static void patch_address(char *hex, size_t size, const json_t *places, struct word address)
{
    struct buffer digits = {0};
    word_write_hex(&digits, address, 2 * ADDRESS_SIZE);
    size_t index;
    const json_t *place;
    json_array_foreach(places, index, place)
    {
        size_t start = json_integer_value(json_object_get(place, "start"));
        if (start < size && 2 * (start + ADDRESS_SIZE) <= size)
            memcpy(hex + 2 * start, digits.data + strlen("0x"), (size_t)2 * ADDRESS_SIZE);
    }
    buffer_free(&digits);
}

static bool link_code(const struct linker *linker, const json_t *contract, struct bytes *code)
{
    char *hex =
        arena_printf(linker->arena, "%s", json_string_value(bytecode_field(contract, "object")));
    size_t size = strlen(hex);
    const char *file;
    const char *name;
    json_t *libraries;
    const json_t *places;
    json_object_foreach ((json_t *)bytecode_field(contract, "linkReferences"), file, libraries) {
        json_object_foreach (libraries, name, places) {
            struct word address;
            if (!need_library(linker, file, name, &address))
                return false;
            patch_address(hex, size, places, address);
        }
    }
    struct buffer bytes = {0};
    bool is_linked = buffer_append_from_hex(&bytes, text_of(hex), linker->why);
    *code = arena_copy_bytes(linker->arena, buffer_bytes(&bytes));
    buffer_free(&bytes);
    return is_linked || FAIL(linker->why, "the code refers to a library that cannot be linked");
}

/* Those that have code, in the source's order. */
static struct names declared_in(struct arena *arena, const struct tokens *tokens,
                                const json_t *in_main_source, const char *keyword)
{
    struct names names = {0};
    for (size_t i = 0; i < tokens->count; i++) {
        struct text next = tokens->items[i + 1].text;
        if (token_is(tokens, i, keyword) &&
            has_code(json_object_getn(in_main_source, next.data, next.size)))
            ARENA_APPEND(arena, names.items, names.count, arena_copy(arena, next.data, next.size));
    }
    return names;
}

static const char *last_declared(struct arena *arena, const struct tokens *tokens,
                                 const json_t *in_main_source, const char *keyword)
{
    struct names names = declared_in(arena, tokens, in_main_source, keyword);
    return names.count > 0 ? names.items[names.count - 1] : NULL;
}

static const json_t *choose_contract(struct arena *arena, const struct program *program,
                                     const json_t *contracts, const char **name)
{
    json_t *in_main_source = json_object_get(contracts, program->sources.items[0].name);
    *name = program->context->contract;
    if (program->sources.is_yul)
        *name = arena_copy_string(arena, json_object_iter_key(json_object_iter(in_main_source)));
    if (!*name)
        *name = last_declared(arena, &program->tokens, in_main_source, "contract");
    if (!*name)
        *name = last_declared(arena, &program->tokens, in_main_source, "library");
    for (size_t i = 0; *name && i < program->sources.count; i++) {
        const json_t *contract =
            json_object_get(json_object_get(contracts, program->sources.items[i].name), *name);
        if (has_code(contract))
            return contract;
    }
    return NULL;
}

static bool has_inner_object(const struct tokens *tokens)
{
    for (size_t i = 1; i < tokens->count; i++)
        if (token_is(tokens, i, "object") && tokens->items[i + 1].kind == TOKEN_STRING)
            return true;
    return false;
}

static int compare_signatures(const void *left, const void *right)
{
    return strcmp(((const struct abi_entry *)left)->signature,
                  ((const struct abi_entry *)right)->signature);
}

static bool add_deployable(struct arena *arena, const struct program *program,
                           const json_t *contracts, const json_t *contract, const char *name,
                           struct deployables *deployables, struct error *why)
{
    bool is_yul = program->sources.is_yul;
    struct deployable deployable = {.contract = name,
                                    .is_runtime = is_yul && !has_inner_object(&program->tokens)};
    if (!link_code(&(struct linker){arena, contracts, &deployable, why}, contract,
                   &deployable.code) ||
        (!is_yul && !abi_from_json(arena, json_object_get(contract, "abi"), &deployable.abi, why)))
        return false;
    struct abi_entries functions = deployable.abi.functions;
    if (functions.count > 0)
        qsort(functions.items, functions.count, sizeof *functions.items, compare_signatures);
    deployable.pointers = pointer_map_of(arena, program->pointer_use, contracts, contract);
    ARENA_APPEND(arena, deployables->items, deployables->count, deployable);
    return true;
}

static Solidity__Result read_contracts(struct arena *arena, const struct program *program,
                                       const json_t *contracts, struct deployables *deployables,
                                       struct error *why)
{
    const solidity_context *context = program->context;
    const char *name;
    const json_t *contract = choose_contract(arena, program, contracts, &name);
    if (!contract && context->contract) {
        error_set(why, "no contract named %s can be deployed", context->contract);
        return RESULT_BAD_SETTINGS;
    }
    if (!contract) {
        error_set(why, "nothing can be deployed");
        return RESULT_UNAVAILABLE;
    }
    if (!add_deployable(arena, program, contracts, contract, name, deployables, why))
        return RESULT_UNAVAILABLE;
    if (!context->explores || context->contract || context->is_yul)
        return RESULT_BUILT;
    const json_t *in_main_source = json_object_get(contracts, program->sources.items[0].name);
    struct names others = declared_in(arena, &program->tokens, in_main_source, "contract");
    for (size_t i = others.count; i-- > 0 && deployables->count < MOST_DEPLOYABLES;)
        if (strcmp(others.items[i], name) != 0)
            add_deployable(arena, program, contracts,
                           json_object_get(in_main_source, others.items[i]), others.items[i],
                           deployables, why);
    return RESULT_BUILT;
}

Solidity__Result deployables_read(struct arena *arena, const struct program *program,
                                  struct bytes output, struct deployables *deployables,
                                  struct error *why)
{
    *deployables = (struct deployables){0};
    json_t *json = json_loadb((const char *)output.data, output.size, JSON_ALLOW_NUL, NULL);
    const json_t *error = standard_json_error(json);
    Solidity__Result result = RESULT_BROKEN;
    if (!json_is_object(json))
        error_set(why, "the compiler's answer is not JSON: %.*s",
                  TEXT_ARGUMENTS(text_of_bytes(output)));
    else if (error)
        result = result_of_error(error, why);
    else
        result =
            read_contracts(arena, program, json_object_get(json, "contracts"), deployables, why);
    json_decref(json);
    return result;
}
