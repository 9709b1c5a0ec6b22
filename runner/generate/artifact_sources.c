/* Where each tool keeps the source maps, and the sources that they point into. */
#include "isa/evm/keccak.h"
#include "isa/evm/search/source_map.h"
#include "runner/generate/artifact.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    DEEPEST_BUILD_FOLDER = 3 /* below its project's */
};

struct finder {
    struct json_shelf *shelf;
    struct arena *arena;
    const struct artifact *artifact;
    struct contract *contract;
    struct error error;         /* nobody is told: sources are optional */
    bool is_wanted[SOURCE_IDS]; /* a map points into it, and it has not been found */
};

static const json_t *read_within(struct finder *finder, const char *folder, const char *path)
{
    return is_file_within(folder, path)
               ? json_shelf_read(finder->shelf, artifact_sieve, path, &finder->error)
               : NULL;
}

/* The names of public state variables. */
static void gather_getters(struct finder *finder, const json_t *node)
{
    struct contract *contract = finder->contract;
    const char *visibility = JSON_STRING_AT(node, "visibility");
    const char *name = JSON_STRING_AT(node, "name");
    if (name && visibility && strcmp(visibility, "public") == 0 &&
        json_is_true(json_at(node, "stateVariable", NULL)))
        names_add_once(finder->arena, &contract->getters, name);
    const json_t *children = json_at(node, "nodes", NULL);
    for (size_t i = 0; i < json_array_size(children); i++)
        gather_getters(finder, json_array_get(children, i));
}

static bool is_wanted(const struct finder *finder, int64_t id)
{
    return id >= 0 && id < SOURCE_IDS && finder->is_wanted[id];
}

static void add_source(struct finder *finder, int64_t id, const char *path, struct text text,
                       const json_t *ast)
{
    struct contract *contract = finder->contract;
    if (!text.data || !is_wanted(finder, id))
        return;
    finder->is_wanted[id] = false;
    text.data = arena_copy(finder->arena, text.data, text.size);
    ARENA_APPEND(finder->arena, contract->sources, contract->source_count,
                 (struct contract_source){arena_copy_string(finder->arena, path), text, id});
    /* The contract's own source comes first. */
    if (contract->source_path && strcmp(path, contract->source_path) == 0) {
        contract->sources[contract->source_count - 1] = contract->sources[0];
        contract->sources[0] = (struct contract_source){contract->source_path, text, id};
    }
    gather_getters(finder, ast);
}

static struct text text_of_json(const json_t *string)
{
    return (struct text){json_string_value(string), json_string_length(string)};
}

static int64_t id_in(const json_t *holder)
{
    const json_t *id = json_at(holder, "id", NULL);
    return json_is_integer(id) ? json_integer_value(id) : -1;
}

static void keep_maps(struct finder *finder, const char *runtime, const char *creation)
{
    finder->contract->source_maps[PART_RUNTIME] = arena_copy_string(finder->arena, runtime);
    finder->contract->source_maps[PART_CREATION] = arena_copy_string(finder->arena, creation);
    source_map_mark_sources(runtime, finder->is_wanted);
    source_map_mark_sources(creation, finder->is_wanted);
}

static void keep_nested_maps(struct finder *finder, const json_t *holder)
{
    keep_maps(finder, JSON_STRING_AT(holder, "deployedBytecode", "sourceMap"),
              JSON_STRING_AT(holder, "bytecode", "sourceMap"));
}

static int64_t truffle_id(const json_t *json)
{
    const char *range = JSON_STRING_AT(json, "ast", "src");
    return range && strrchr(range, ':') ? strtol(strrchr(range, ':') + 1, NULL, 10) : -1;
}

static void add_truffle_source(struct finder *finder, const json_t *json)
{
    const char *path = JSON_STRING_AT(json, "sourcePath");
    add_source(finder, truffle_id(json), path ? path : "source.sol",
               text_of_json(json_at(json, "source", NULL)), json_at(json, "ast", NULL));
}

/* Ids start anew in each compilation, so a stranger may have one that is wanted. */
static bool is_imported(const struct finder *finder, const json_t *neighbour)
{
    const char *path = JSON_STRING_AT(neighbour, "sourcePath");
    if (!path || !is_wanted(finder, truffle_id(neighbour)))
        return false;
    FOR_EACH (source, finder->contract->sources, finder->contract->source_count)
        if (text_contains(source->text, source_file_name(path)))
            return true;
    return false;
}

/* Each artifact holds its own source, so those that it imports are in its neighbours. */
static void find_truffle_sources(struct finder *finder)
{
    const json_t *json = finder->artifact->json;
    keep_maps(finder, JSON_STRING_AT(json, "deployedSourceMap"), JSON_STRING_AT(json, "sourceMap"));
    add_truffle_source(finder, json);
    if (!text_contains(text_of_json(json_at(json, "source", NULL)), "import"))
        return;
    struct names paths = artifact_neighbours(finder->shelf, finder->artifact);
    /* What a source imports may have been passed over already. */
    for (size_t found = 0; found < finder->contract->source_count;) {
        found = finder->contract->source_count;
        FOR_EACH (path, paths.items, paths.count) {
            const json_t *neighbour =
                json_shelf_read(finder->shelf, artifact_sieve, *path, &finder->error);
            if (is_imported(finder, neighbour))
                add_truffle_source(finder, neighbour);
        }
    }
}

static void add_output_source(struct finder *finder, const json_t *output, const char *path,
                              struct text text)
{
    const json_t *source = json_at(output, "sources", path, NULL);
    /* Hardhat 3 puts a folder that does not exist in front of the project's own files. */
    struct text name = text_of(path);
    if (finder->artifact->format == FORMAT_HARDHAT)
        text_take_prefix(&name, "project/");
    add_source(finder, id_in(source), name.data, text, json_at(source, "ast", NULL));
}

/* Hardhat 2 names a build's file in a .dbg.json. Hardhat 3 names the build, which has two files. */
static void find_hardhat_sources(struct finder *finder)
{
    struct arena *arena = finder->arena;
    const struct artifact *artifact = finder->artifact;
    const char *folder = folder_of(arena, artifact->path);
    const char *root = artifact_root(arena, artifact);
    const char *id = JSON_STRING_AT(artifact->json, "buildInfoId");
    const char *source_name = JSON_STRING_AT(artifact->json, "inputSourceName");
    const char *paths[2];
    if (id) {
        paths[0] = arena_printf(arena, "%s/build-info/%s.json", root, id);
        paths[1] = arena_printf(arena, "%s/build-info/%s.output.json", root, id);
    } else {
        const char *debug = arena_printf(arena, "%s/%s.dbg.json", folder, artifact->name);
        const char *build = JSON_STRING_AT(read_within(finder, root, debug), "buildInfo");
        if (!build)
            return;
        paths[0] = paths[1] = arena_printf(arena, "%s/%s", folder, build);
    }
    const json_t *input = read_within(finder, root, paths[0]);
    const json_t *output = json_at(read_within(finder, root, paths[1]), "output", NULL);
    keep_nested_maps(finder,
                     json_at(output, "contracts", source_name ? source_name : artifact->source_path,
                             artifact->name, "evm", NULL));
    const char *path;
    json_t *source;
    json_object_foreach ((json_t *)json_at(input, "input", "sources", NULL), path, source)
        add_output_source(finder, output, path, text_of_json(json_at(source, "content", NULL)));
}

/* From the project's folder, unless it has been edited since it was compiled. Foundry compiles
 * a file without its carriage returns. */
static void add_foundry_source(struct finder *finder, const char *project, int64_t id,
                               const char *path)
{
    const json_t *json = finder->artifact->json;
    const char *hash = JSON_STRING_AT(json, "metadata", "sources", path, "keccak256");
    struct word expected;
    if (!hash || !is_wanted(finder, id) || !word_parse(text_of(hash), &expected, &finder->error))
        return;
    struct arena scratch = {0};
    const char *file = *path == '/' ? path : ARENA_JOIN(&scratch, project, "/", path);
    struct bytes text;
    if (is_file_within(project, file) &&
        file_read_with_unix_lines(&scratch, file, &text, &finder->error) &&
        word_equal(keccak256(text), expected))
        add_source(finder, id, path, text_of_bytes(text),
                   id == id_in(json) ? json_at(json, "ast", NULL) : NULL);
    arena_free(&scratch);
}

static const char *foundry_project(struct arena *arena, const char *root)
{
    const char *folder = root;
    for (int level = 0; level < DEEPEST_BUILD_FOLDER; level++) {
        folder = folder_of(arena, folder);
        if (access(ARENA_JOIN(arena, folder, "/foundry.toml"), F_OK) == 0)
            return folder;
    }
    return string_ends_with(root, "/out") ? folder_of(arena, root) : root;
}

static void find_foundry_sources(struct finder *finder)
{
    struct arena *arena = finder->arena;
    const struct artifact *artifact = finder->artifact;
    keep_nested_maps(finder, artifact->json);
    if (!artifact->source_path)
        return;
    const char *root = artifact_root(arena, artifact);
    const char *project = foundry_project(arena, root);
    int64_t own_id = id_in(artifact->json);
    add_foundry_source(finder, project, own_id, artifact->source_path);
    struct names builds =
        json_shelf_list(finder->shelf, ARENA_JOIN(arena, root, "/build-info"), FOLDER_ITSELF);
    for (size_t i = 0; i < builds.count; i++) {
        const json_t *paths =
            json_at(read_within(finder, root, builds.items[i]), "source_id_to_path", NULL);
        const char *own = JSON_STRING_AT(paths, arena_printf(arena, "%lld", (long long)own_id));
        const char *id;
        json_t *path;
        if (own && strcmp(own, artifact->source_path) == 0)
            json_object_foreach ((json_t *)paths, id, path)
                if (json_is_string(path))
                    add_foundry_source(finder, project, strtol(id, NULL, 10),
                                       json_string_value(path));
    }
}

void artifact_find_sources(struct json_shelf *shelf, const struct artifact *artifact,
                           struct contract *contract)
{
    struct finder finder = {
        .shelf = shelf, .arena = shelf->arena, .artifact = artifact, .contract = contract};
    if (artifact->format == FORMAT_TRUFFLE) {
        find_truffle_sources(&finder);
    } else if (artifact->format == FORMAT_HARDHAT) {
        find_hardhat_sources(&finder);
    } else if (artifact->format == FORMAT_FOUNDRY) {
        find_foundry_sources(&finder);
    } else {
        keep_nested_maps(&finder, json_at(artifact->json, "evm", NULL));
        for (size_t i = 0; i < artifact->sources->count; i++)
            add_output_source(&finder, artifact->output, artifact->sources->items[i].name,
                              artifact->sources->items[i].text);
    }
}
