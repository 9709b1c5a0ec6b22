#include "runner/generate/contract_inputs.h"

#include "isa/evm/solidity/tokens.h"
#include "runner/solc/compile.h"
#include "runner/solc/source_files.h"

#include <sys/stat.h>

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_contract_input(const char *path)
{
    return is_folder(path) || has_extension(path, ".json") || has_extension(path, ".sol");
}

/* A dependency, a test or a script, by where its source lies in the project. */
static bool is_foreign(const char *source_path)
{
    static const char *const prefixes[] = {"lib/",     "test/", "script/",      "@",
                                           "hardhat/", "npm/",  "dependencies/"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(source_path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return strstr(source_path, "node_modules/") || string_ends_with(source_path, ".t.sol") ||
           string_ends_with(source_path, ".s.sol");
}

static bool is_projects_own(const struct artifact *artifact)
{
    return artifact->format == FORMAT_SOLC || !artifact->source_path ||
           !is_foreign(artifact->source_path);
}

/* Of the contracts in a folder or a source, those that the user would want tested. */
static bool is_chosen(const struct contract_finder *finder, const struct artifact *artifact)
{
    if (finder->wanted_names.count > 0)
        return names_contain(finder->wanted_names, artifact->name);
    return !artifact_is_abstract(artifact) && !artifact_is_library(artifact) &&
           strcmp(artifact->name, "Migrations") != 0 && is_projects_own(artifact);
}

/* The IR pipeline leaves no mark of a library in the code. */
static bool is_declared_library(const struct contract *contract)
{
    struct arena arena = {0};
    struct tokens tokens =
        tokens_of(&arena, contract->source_count > 0 ? contract->sources->text : text_of(""));
    bool is_library = false;
    for (size_t i = 0; i < tokens.count; i++)
        is_library |= token_is(&tokens, i, "library") && token_is(&tokens, i + 1, contract->name);
    arena_free(&arena);
    return is_library;
}

/* False if the contract is passed over, which one that the user named never is. */
static bool take(struct contract_finder *finder, const struct artifact *artifact, bool is_named)
{
    if (!is_named && !is_chosen(finder, artifact))
        return false;
    table_add_name(finder->shelf.arena, &finder->found_names, artifact->name);
    struct contract *contract = ARENA_NEW(finder->shelf.arena, struct contract, 1);
    struct error error;
    if (!artifact_to_contract(&finder->shelf, artifact, contract, &error))
        finder->refuse(finder->owner, &error);
    else if (is_named || finder->wanted_names.count > 0 || !is_declared_library(contract))
        finder->take(finder->owner, artifact->path, contract);
    else
        return false;
    return true;
}

static json_t *compiler_settings(const struct contract_finder *finder, bool optimises)
{
    json_t *settings =
        json_pack("{s:{s:{s:[s,s,s,s,s,s,s],s:[s*]}}}", "outputSelection", "*", "*", "abi",
                  "evm.bytecode.object", "evm.bytecode.sourceMap", "evm.bytecode.linkReferences",
                  "evm.deployedBytecode.object", "evm.deployedBytecode.sourceMap",
                  "evm.deployedBytecode.linkReferences", "", finder->needs_getters ? "ast" : NULL);
    if (optimises)
        json_object_update_new(
            settings, json_pack("{s:b,s:{s:b}}", "viaIR", true, "optimizer", "enabled", true));
    return settings;
}

/* Unoptimised code follows its source most closely, but not every source compiles so. */
static json_t *compile(const struct contract_finder *finder, struct arena *arena, const char *path,
                       struct sources *sources, struct error *error)
{
    if (!source_files_read(arena, path, sources, error))
        return NULL;
    json_t *output =
        solc_compile(arena, finder->solc, sources, compiler_settings(finder, false), error);
    if (!output && (strstr(error->message, "too deep") || strstr(error->message, "IR pipeline")))
        output = solc_compile(arena, finder->solc, sources, compiler_settings(finder, true), error);
    return output;
}

/* These return how many contracts they took or refused. */
static size_t find_in_source(struct contract_finder *finder, const char *path)
{
    struct sources sources;
    struct error error;
    struct arena scratch = {0};
    json_t *output = compile(finder, &scratch, path, &sources, &error);
    if (!output)
        finder->refuse(finder->owner, &error);
    size_t count = !output;
    for (size_t i = 0; output && i < (finder->wanted_names.count > 0 ? sources.count : 1); i++) {
        const char *source_path = sources.items[i].name;
        const char *name;
        json_t *json;
        json_object_foreach ((json_t *)json_at(output, "contracts", source_path, NULL), name,
                             json) {
            struct artifact artifact =
                artifact_in_output(path, output, &sources, source_path, name);
            count += take(finder, &artifact, false);
        }
    }
    json_decref(output);
    arena_free(&scratch);
    return count;
}

static bool is_ignored(const struct contract_finder *finder, const char *path)
{
    return names_contain(finder->ignored_files, basename(path));
}

/* Elsewhere, a file that is not JSON may well be a package's settings, with comments. */
static bool lies_among_artifacts(const char *path)
{
    return strstr(path, "contracts/") || strstr(path, "artifacts/") || strstr(path, ".sol/");
}

static size_t find_in_folder(struct contract_finder *finder, const char *folder)
{
    struct arena *arena = finder->shelf.arena;
    struct names paths = files_in(arena, folder, WHOLE_TREE, ".json");
    size_t count = 0;
    bool has_artifacts = false;
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        struct artifact artifact;
        struct error error;
        if (is_ignored(finder, path))
            continue;
        if (artifact_read(&finder->shelf, path, &artifact, &error)) {
            bool is_taken = take(finder, &artifact, false);
            /* Running a generated suite leaves artifacts too, but none of the project's sources. */
            has_artifacts |= is_taken || is_projects_own(&artifact);
            count += is_taken;
        } else if (lies_among_artifacts(path) &&
                   !json_shelf_read(&finder->shelf, artifact_sieve, path, &error)) {
            finder->refuse(finder->owner, &error);
            count++;
        }
    }
    paths = has_artifacts ? (struct names){0} : files_in(arena, folder, WHOLE_TREE, ".sol");
    for (size_t i = 0; i < paths.count; i++) {
        const char *relative = paths.items[i] + strlen(folder);
        if (!is_foreign(relative + (*relative == '/')) && !is_ignored(finder, paths.items[i]))
            count += find_in_source(finder, paths.items[i]);
    }
    return count;
}

void find_contracts(struct contract_finder *finder, const char *path)
{
    struct error error;
    struct artifact artifact;
    if (is_folder(path) || has_extension(path, ".sol")) {
        if ((is_folder(path) ? find_in_folder : find_in_source)(finder, path) > 0)
            return;
        error_set(&error, "%s holds no contract %s", path,
                  finder->wanted_names.count > 0
                      ? "of a name that --contract gives"
                      : "to test, only abstract contracts, interfaces, libraries or dependencies");
    } else if (artifact_read(&finder->shelf, path, &artifact, &error)) {
        take(finder, &artifact, true);
        return;
    }
    finder->refuse(finder->owner, &error);
}

void refuse_unfound_names(struct contract_finder *finder)
{
    for (size_t i = 0; i < finder->wanted_names.count; i++) {
        struct error error;
        error_set(&error, "--contract %.100s: no input has a contract of that name",
                  finder->wanted_names.items[i]);
        if (!table_find(&finder->found_names, text_of(finder->wanted_names.items[i])))
            finder->refuse(finder->owner, &error);
    }
}
