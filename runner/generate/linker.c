/* From an artifact to a contract: its libraries are found, and their addresses filled in. */
#include "runner/generate/artifact.h"

enum {
    PLACEHOLDER_SIZE = 2 * ADDRESS_SIZE,
    MOST_LIBRARIES = 64,
};
/* One transaction can pay for deploying about 70 KB. */
#define LARGEST_CODE (256 * KIB)

struct linker {
    struct json_shelf *shelf;
    struct contract *contract;
    struct error *error;
    const char **keys; /* for each library, the placeholder that first named it */
};

/* The library at that offset: by the link references, or else by the placeholder's own text. */
static struct artifact referent(struct arena *arena, const json_t *references, size_t offset,
                                struct text placeholder)
{
    const char *source_path;
    const char *name;
    json_t *libraries;
    json_t *places;
    json_object_foreach ((json_t *)references, source_path, libraries)
        json_object_foreach (libraries, name, places)
            for (size_t i = 0; i < json_array_size(places); i++)
                if (json_integer_value(json_at(json_array_get(places, i), "start", NULL)) ==
                    (json_int_t)offset)
                    return (struct artifact){.name = name, .source_path = source_path};
    placeholder = text_after(placeholder, 2);
    while (placeholder.size > 0 && placeholder.data[placeholder.size - 1] == '_')
        placeholder.size--;
    name = arena_copy(arena, placeholder.data, placeholder.size);
    return (struct artifact){.name = strrchr(name, ':') ? strrchr(name, ':') + 1 : name};
}

static bool find_library(const struct linker *linker, const struct artifact *user,
                         struct artifact *library)
{
    struct arena *arena = linker->shelf->arena;
    struct artifact wanted = *library;
    if (user->format == FORMAT_SOLC && wanted.source_path) {
        *library = artifact_in_output(user->path, user->output, user->sources, wanted.source_path,
                                      wanted.name);
        return true;
    }
    const char *ending = ARENA_JOIN(arena, "/", wanted.name, ".json");
    struct names neighbours = artifact_neighbours(linker->shelf, user);
    struct names paths = {0};
    FOR_EACH (path, neighbours.items, neighbours.count)
        if (string_ends_with(*path, ending))
            ARENA_APPEND(arena, paths.items, paths.count, *path);
    for (size_t i = 0; i < paths.count; i++) {
        if (!artifact_read(linker->shelf, paths.items[i], library, linker->error))
            return false;
        if (paths.count == 1 || !wanted.source_path || !library->source_path ||
            strcmp(wanted.source_path, library->source_path) == 0)
            return true;
    }
    return FAIL(linker->error, "it needs the library %.80s, but %s has no artifact of that name",
                wanted.name, artifact_root(arena, user));
}

static bool link_code(struct linker *linker, const struct artifact *artifact, enum code_part part,
                      struct bytes *code);

static bool link_library(struct linker *linker, const struct artifact *user, enum code_part part,
                         size_t offset, struct text placeholder, struct word *address)
{
    struct arena *arena = linker->shelf->arena;
    struct contract *contract = linker->contract;
    size_t index = 0;
    while (index < contract->library_count && !text_equals(placeholder, linker->keys[index]))
        index++;
    *address = contract_library_address(index);
    if (index < contract->library_count)
        return true;
    if (index == MOST_LIBRARIES)
        return FAIL(linker->error, "it needs more than %d libraries", MOST_LIBRARIES);
    struct artifact library = referent(arena, user->link_references[part], offset, placeholder);
    if (!find_library(linker, user, &library))
        return false;
    linker->keys[index] = arena_copy(arena, placeholder.data, placeholder.size);
    contract->library_count++;
    struct contract_library *linked = &contract->libraries[index];
    *linked = (struct contract_library){identifier_of(arena, library.name), *address, {0}};
    return link_code(linker, &library, PART_RUNTIME, &linked->code) ||
           FAIL_AT(linker->error, "its library %s: ", linked->name);
}

static bool link_code(struct linker *linker, const struct artifact *artifact, enum code_part part,
                      struct bytes *code)
{
    struct arena *arena = linker->shelf->arena;
    struct text digits = artifact_digits(artifact, part);
    if (digits.size == 0 || digits.size / 2 > LARGEST_CODE)
        return FAIL(linker->error, "its \"%s\" is %s", artifact_code_keys[part],
                    digits.size ? "larger than 256 KiB" : "missing or empty");
    uint8_t *data = arena_allocate(arena, digits.size / 2 + 1);
    *code = (struct bytes){data, digits.size / 2};
    for (size_t at = 0; at < digits.size; at += 2) {
        if (digits.data[at] == '_' && at + PLACEHOLDER_SIZE <= digits.size) {
            struct text placeholder = {digits.data + at, PLACEHOLDER_SIZE};
            struct word address;
            uint8_t word[WORD_SIZE];
            if (!link_library(linker, artifact, part, at / 2, placeholder, &address))
                return false;
            word_store(word, address);
            memcpy(data + at / 2, word + WORD_SIZE - ADDRESS_SIZE, ADDRESS_SIZE);
            at += PLACEHOLDER_SIZE - 2;
            continue;
        }
        int high = hex_digit_value(digits.data[at]);
        int low = at + 1 < digits.size ? hex_digit_value(digits.data[at + 1]) : -1;
        if (high < 0 || low < 0)
            return FAIL(linker->error, "its \"%s\" is not pairs of hexadecimal digits, at byte %zu",
                        artifact_code_keys[part], at / 2);
        data[at / 2] = high << 4 | low;
    }
    return true;
}

bool artifact_to_contract(struct json_shelf *shelf, const struct artifact *artifact,
                          struct contract *contract, struct error *error)
{
    struct arena *arena = shelf->arena;
    *contract =
        (struct contract){.name = arena_copy_string(arena, artifact->name),
                          .source_path = arena_copy_string(arena, artifact->source_path),
                          .libraries = ARENA_NEW(arena, struct contract_library, MOST_LIBRARIES)};
    struct linker linker = {shelf, contract, error, ARENA_NEW(arena, const char *, MOST_LIBRARIES)};
    if (artifact_is_abstract(artifact))
        return FAIL(error, "%s: %.80s is abstract or an interface, so it has no code to test",
                    artifact->path, artifact->name);
    if (!abi_from_json(arena, json_at(artifact->json, "abi", NULL), &contract->abi, error) ||
        !link_code(&linker, artifact, PART_CREATION, &contract->code[PART_CREATION]) ||
        !link_code(&linker, artifact, PART_RUNTIME, &contract->code[PART_RUNTIME]))
        return FAIL_AT(error, "%s: %.80s: ", artifact->path, artifact->name);
    artifact_find_sources(shelf, artifact, contract);
    return true;
}
