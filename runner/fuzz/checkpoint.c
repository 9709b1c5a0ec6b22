#include "runner/fuzz/checkpoint.h"

#include "isa/support/text.h"
#include "runner/support/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

/* So that the sum over the most shards, and a program's number, fit in 64 bits. */
#define LARGEST_COUNT (UINT64_MAX / MOST_SHARDS - 1)

static const char *path_in(struct arena *arena, const char *folder)
{
    return arena_printf(arena, "%s/campaign.json", folder);
}

bool checkpoints_share_campaign(const struct checkpoint *left, const struct checkpoint *right)
{
    return left->seed == right->seed && strcmp(left->isa, right->isa) == 0 &&
           strcmp(left->scope, right->scope) == 0 && strcmp(left->plugin, right->plugin) == 0 &&
           strcmp(left->reference, right->reference) == 0;
}

void suspects_append(struct arena *arena, struct suspects *suspects, uint64_t suspect,
                     uint64_t sightings)
{
    size_t count = suspects->count;
    ARENA_APPEND(arena, suspects->sightings, count, sightings);
    ARENA_APPEND(arena, suspects->items, suspects->count, suspect);
}

static bool stays_in_folder(const char *name)
{
    for (struct text rest = text_of(name); rest.size > 0;)
        if (text_equals(text_take_until(&rest, '/'), ".."))
            return false;
    return name[0] != '/' && name[0] != '\0';
}

static bool unpack_findings(struct arena *arena, json_t *list, struct names *findings,
                            struct error *error)
{
    if (!json_is_array(list))
        return FAIL(error, "findings is not a list");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (!name || !stays_in_folder(name))
            return FAIL(error, "findings[%zu] is not a file in this folder", i);
        ARENA_APPEND(arena, findings->items, findings->count, arena_copy_string(arena, name));
    }
    return true;
}

static bool unpack_count(const json_t *object, const char *key, uint64_t *count,
                         struct error *error)
{
    const json_t *value = json_object_get(object, key);
    *count = json_integer_value(value);
    return (json_is_integer(value) && *count <= LARGEST_COUNT) ||
           FAIL(error, "%.100s is not a count", key);
}

static bool unpack_suspects(struct arena *arena, json_t *object, struct suspects *suspects,
                            struct error *error)
{
    for (void *entry = json_object_iter(object); entry;
         entry = json_object_iter_next(object, entry)) {
        const char *key = json_object_iter_key(entry);
        uint64_t suspect;
        uint64_t sightings;
        if (!text_to_u64(text_of(key), 16, &suspect, error) ||
            !unpack_count(object, key, &sightings, error))
            return FAIL_AT(error, "suspects: ");
        suspects_append(arena, suspects, suspect, sightings);
    }
    return true;
}

static bool unpack_string(struct arena *arena, const json_t *object, const char *key,
                          const char **string, struct error *error)
{
    *string = arena_copy_string(arena, json_string_value(json_object_get(object, key)));
    return *string || FAIL(error, "%s is not a string", key);
}

static bool unpack(struct arena *arena, json_t *json, struct checkpoint *checkpoint,
                   struct error *error)
{
    json_int_t format = json_integer_value(json_object_get(json, "format"));
    const char *seed;
    const char *shard;
    if (format != CHECKPOINT_FORMAT)
        return FAIL(error, "has format %lld; this runner reads format %d", format,
                    CHECKPOINT_FORMAT);
    *checkpoint = (struct checkpoint){0};
    return unpack_string(arena, json, "isa", &checkpoint->isa, error) &&
           unpack_string(arena, json, "plugin", &checkpoint->plugin, error) &&
           unpack_string(arena, json, "reference", &checkpoint->reference, error) &&
           unpack_string(arena, json, "scope", &checkpoint->scope, error) &&
           unpack_string(arena, json, "seed", &seed, error) &&
           text_to_u64(text_of(seed), 10, &checkpoint->seed, error) &&
           unpack_string(arena, json, "shard", &shard, error) &&
           shard_parse(shard, &checkpoint->shard, error) &&
           unpack_count(json, "programs", &checkpoint->programs, error) &&
           unpack_count(json, "compared", &checkpoint->compared, error) &&
           unpack_count(json, "refused_by_reference", &checkpoint->refused_by_reference, error) &&
           unpack_count(json, "divergences", &checkpoint->divergences, error) &&
           unpack_findings(arena, json_object_get(json, "findings"), &checkpoint->findings,
                           error) &&
           unpack_suspects(arena, json_object_get(json, "suspects"), &checkpoint->suspects, error);
}

bool checkpoint_parse(struct arena *arena, const char *name, struct bytes contents,
                      struct checkpoint *checkpoint, struct error *error)
{
    json_t *json = json_of_file(name, contents, error);
    bool is_read = json && (unpack(arena, json, checkpoint, error) || FAIL_AT(error, "%s: ", name));
    json_decref(json);
    return is_read;
}

struct bytes checkpoint_to_file(struct arena *arena, const struct checkpoint *checkpoint)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < checkpoint->findings.count; i++)
        json_array_append_new(findings, json_string(checkpoint->findings.items[i]));
    json_t *suspects = json_object();
    for (size_t i = 0; i < checkpoint->suspects.count; i++)
        json_object_set_new(suspects,
                            arena_printf(arena, "%" PRIx64, checkpoint->suspects.items[i]),
                            json_integer((json_int_t)checkpoint->suspects.sightings[i]));
    /* The seed is a string, since JSON's numbers do not hold 64 bits everywhere. */
    json_t *json =
        json_pack("{s:i, s:s, s:s, s:s, s:s, s:s, s:I, s:I, s:I, s:I, s:s, s:o, s:o}", "format",
                  CHECKPOINT_FORMAT, "isa", checkpoint->isa, "plugin", checkpoint->plugin,
                  "reference", checkpoint->reference, "scope", checkpoint->scope, "seed",
                  arena_printf(arena, "%" PRIu64, checkpoint->seed), "programs",
                  (json_int_t)checkpoint->programs, "compared", (json_int_t)checkpoint->compared,
                  "refused_by_reference", (json_int_t)checkpoint->refused_by_reference,
                  "divergences", (json_int_t)checkpoint->divergences, "shard",
                  arena_printf(arena, "%u/%u", checkpoint->shard.number, checkpoint->shard.count),
                  "findings", findings, "suspects", suspects);
    char *text = json_dumps(json, JSON_INDENT(2));
    struct bytes contents = bytes_of_text(text_of(arena_printf(arena, "%s\n", text)));
    free(text);
    json_decref(json);
    return contents;
}

bool checkpoint_read(struct arena *arena, const char *folder, struct checkpoint *checkpoint,
                     bool *exists, struct error *error)
{
    const char *path = path_in(arena, folder);
    struct stat file;
    struct bytes contents;
    *exists = lstat(path, &file) == 0;
    return !*exists ||
           ((S_ISREG(file.st_mode) || FAIL(error, "%s: not a regular file", path)) &&
            file_read(arena, path, &contents, error) &&
            checkpoint_parse(arena, path, contents, checkpoint, error)) ||
           FAIL_AT(error, "a checkpoint cannot be read (delete it to start again): ");
}

bool checkpoint_write(const char *folder, const struct checkpoint *checkpoint, struct error *error)
{
    struct arena arena = {0};
    bool is_written =
        file_write_durably(path_in(&arena, folder), checkpoint_to_file(&arena, checkpoint), error);
    arena_free(&arena);
    return is_written;
}
