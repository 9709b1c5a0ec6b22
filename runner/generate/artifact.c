#include "runner/generate/artifact.h"

#include <ctype.h>
#include <unistd.h>

/* The members that this file and artifact_sources.c read, of artifacts and of builds' records. */
static const struct json_sieve code_sieve[] = {
    {"object", NULL}, {"sourceMap", NULL}, {"linkReferences", NULL}, {0}};
static const struct json_sieve tree_sieve[] = {{"nodes", tree_sieve},   {"src", NULL},
                                               {"name", NULL},          {"visibility", NULL},
                                               {"stateVariable", NULL}, {0}};

#define SIEVE(...) ((const struct json_sieve[]){__VA_ARGS__, {0}})

static const struct json_sieve output_sieve[] = {
    {"sources", SIEVE({"*", SIEVE({"id", NULL}, {"ast", tree_sieve})})},
    {"contracts",
     SIEVE({"*", SIEVE({"*", SIEVE({"evm",
                                    SIEVE({"bytecode", SIEVE({"sourceMap", NULL})},
                                          {"deployedBytecode", SIEVE({"sourceMap", NULL})})})})})},
    {0},
};

const struct json_sieve artifact_sieve[] = {
    {"abi", NULL},
    {"bytecode", code_sieve},
    {"deployedBytecode", code_sieve},
    {"contractName", NULL},
    {"ast", tree_sieve},
    /* Truffle */
    {"source", NULL},
    {"sourcePath", NULL},
    {"sourceMap", NULL},
    {"deployedSourceMap", NULL},
    /* Hardhat */
    {"sourceName", NULL},
    {"inputSourceName", NULL},
    {"linkReferences", NULL},
    {"deployedLinkReferences", NULL},
    {"buildInfo", NULL},
    {"buildInfoId", NULL},
    {"input", SIEVE({"sources", NULL})},
    {"output", output_sieve},
    /* Foundry */
    {"id", NULL},
    {"metadata", SIEVE({"settings", SIEVE({"compilationTarget", NULL})},
                       {"sources", SIEVE({"*", SIEVE({"keccak256", NULL})})})},
    {"source_id_to_path", NULL},
    {0},
};

const char *const artifact_code_keys[PART_COUNT] = {
    [PART_RUNTIME] = "deployedBytecode", [PART_CREATION] = "bytecode"};

/* As solc nests them. */
static void read_code_objects(struct artifact *artifact, const json_t *holder)
{
    for (enum code_part part = 0; part < PART_COUNT; part++) {
        artifact->hex[part] = JSON_STRING_AT(holder, artifact_code_keys[part], "object");
        artifact->link_references[part] =
            json_at(holder, artifact_code_keys[part], "linkReferences", NULL);
    }
}

bool artifact_of_json(struct arena *arena, const char *path, const json_t *json,
                      struct artifact *artifact, struct error *error)
{
    if (!json_at(json, "abi", NULL) || !json_at(json, "bytecode", NULL))
        return FAIL(error, "%s is no artifact of Truffle, Hardhat or Foundry: it has no \"%s\"",
                    path, json_at(json, "abi", NULL) ? "bytecode" : "abi");
    const char *file = basename(path);
    const char *name = JSON_STRING_AT(json, "contractName");
    *artifact =
        (struct artifact){.path = path,
                          .json = json,
                          .name = name ? name : arena_copy(arena, file, strcspn(file, "."))};
    if (json_is_object(json_at(json, "bytecode", NULL))) {
        void *target = json_object_iter(
            (json_t *)json_at(json, "metadata", "settings", "compilationTarget", NULL));
        artifact->format = FORMAT_FOUNDRY;
        artifact->source_path = json_object_iter_key(target);
        if (json_is_string(json_object_iter_value(target)))
            artifact->name = json_string_value(json_object_iter_value(target));
        read_code_objects(artifact, json);
        return true;
    }
    const char *source_name = JSON_STRING_AT(json, "sourceName");
    artifact->format = source_name ? FORMAT_HARDHAT : FORMAT_TRUFFLE;
    artifact->source_path = source_name ? source_name : JSON_STRING_AT(json, "sourcePath");
    for (enum code_part part = 0; part < PART_COUNT; part++)
        artifact->hex[part] = JSON_STRING_AT(json, artifact_code_keys[part]);
    artifact->link_references[PART_CREATION] = json_at(json, "linkReferences", NULL);
    artifact->link_references[PART_RUNTIME] = json_at(json, "deployedLinkReferences", NULL);
    return true;
}

bool artifact_read(struct json_shelf *shelf, const char *path, struct artifact *artifact,
                   struct error *error)
{
    const json_t *json = json_shelf_read(shelf, artifact_sieve, path, error);
    return json && artifact_of_json(shelf->arena, path, json, artifact, error);
}

struct artifact artifact_in_output(const char *path, const json_t *output,
                                   const struct sources *sources, const char *source_path,
                                   const char *name)
{
    struct artifact artifact = {.format = FORMAT_SOLC,
                                .path = path,
                                .name = name,
                                .source_path = source_path,
                                .json = json_at(output, "contracts", source_path, name, NULL),
                                .output = output,
                                .sources = sources};
    read_code_objects(&artifact, json_at(artifact.json, "evm", NULL));
    return artifact;
}

struct text artifact_digits(const struct artifact *artifact, enum code_part part)
{
    struct text digits = text_trim(text_of(artifact->hex[part] ? artifact->hex[part] : ""));
    text_take_prefix(&digits, "0x");
    return digits;
}

bool artifact_is_abstract(const struct artifact *artifact)
{
    return artifact->hex[PART_CREATION] && artifact_digits(artifact, PART_CREATION).size == 0;
}

/* Its code starts by pushing a blank for its own address, and then ADDRESS and EQ. */
bool artifact_is_library(const struct artifact *artifact)
{
    struct text digits = artifact_digits(artifact, PART_RUNTIME);
    return text_take_prefix(&digits, "7300000000000000000000000000000000000000003014");
}

static bool holds(struct arena *arena, const char *folder, const char *name)
{
    return access(ARENA_JOIN(arena, folder, "/", name), F_OK) == 0;
}

/* An artifact says where it lies in its project, but that may be a way to some other folder. */
static bool is_build_folder(struct arena *arena, const char *folder)
{
    return string_ends_with(folder, "/out") || string_ends_with(folder, "/artifacts") ||
           holds(arena, folder, "build-info") || holds(arena, folder, "../foundry.toml");
}

const char *artifact_root(struct arena *arena, const struct artifact *artifact)
{
    const char *folder = folder_of(arena, artifact->path);
    const char *root = NULL;
    if (artifact->format == FORMAT_FOUNDRY && string_ends_with(folder, ".sol"))
        root = folder_of(arena, folder);
    if (artifact->format == FORMAT_HARDHAT &&
        string_ends_with(folder, ARENA_JOIN(arena, "/", artifact->source_path)))
        root = arena_copy(arena, folder, strlen(folder) - strlen(artifact->source_path) - 1);
    return root && *root && is_build_folder(arena, root) ? root : folder;
}

struct names artifact_neighbours(struct json_shelf *shelf, const struct artifact *artifact)
{
    const char *root = artifact_root(shelf->arena, artifact);
    bool is_loose = strcmp(root, folder_of(shelf->arena, artifact->path)) == 0;
    return json_shelf_list(shelf, root, is_loose ? FOLDER_ITSELF : WHOLE_TREE);
}

const char *identifier_of(struct arena *arena, const char *name)
{
    char *identifier =
        arena_printf(arena, "%s%.100s", isalpha((unsigned char)*name) ? "" : "_", name);
    for (char *at = identifier; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    return identifier + (*name == '_');
}
