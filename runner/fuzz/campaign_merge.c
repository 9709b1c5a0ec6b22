#include "runner/fuzz/campaign_merge.h"

#include "runner/case/loader.h"
#include "runner/fuzz/findings.h"
#include "runner/support/files.h"

#include <sys/stat.h>

struct kept {
    struct kept_finding {
        struct test_case test;
        struct bytes file;
    } * items;
    size_t count;
};

static bool keep_if_smallest(struct arena *arena, struct kept *kept, const char *path,
                             struct error *error)
{
    struct kept_finding found;
    struct stat file;
    if (lstat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return FAIL(error, "%s: not a regular file", path);
    if (!case_load_one(arena, path, &found.test, error) ||
        !file_read(arena, path, &found.file, error))
        return false;
    if (!found.test.cause)
        return FAIL(error, "%s: names no cause", path);
    FOR_EACH (other, kept->items, kept->count) {
        if (strcmp(other->test.cause, found.test.cause) != 0)
            continue;
        if (found.test.context.size < other->test.context.size)
            *other = found;
        return true;
    }
    ARENA_APPEND(arena, kept->items, kept->count, found);
    return true;
}

static bool read_shard(struct arena *arena, const char *folder, struct checkpoint *part,
                       struct kept *kept, struct error *error)
{
    bool exists;
    if (!checkpoint_read(arena, folder, part, &exists, error))
        return false;
    if (!exists)
        return FAIL(error, "%s: holds no campaign", folder);
    if (part->programs == 0)
        return FAIL(error, "%s: this shard has run no program", folder);
    for (size_t i = 0; i < part->findings.count; i++)
        if (!keep_if_smallest(arena, kept,
                              arena_printf(arena, "%s/%s", folder, part->findings.items[i]), error))
            return false;
    return true;
}

bool campaigns_merge(struct arena *arena, const char *const *folders, size_t count,
                     const char *output, struct checkpoint *whole, struct error *error)
{
    struct shard *shards = ARENA_NEW(arena, struct shard, count);
    struct kept kept = {0};
    for (size_t i = 0; i < count; i++) {
        struct checkpoint part;
        if (!read_shard(arena, folders[i], &part, &kept, error))
            return false;
        shards[i] = part.shard;
        if (i == 0) {
            *whole = part;
            continue;
        }
        if (!checkpoints_share_campaign(whole, &part))
            return FAIL(
                error,
                "%s and %s are not of one campaign: their seed, ISA, runtimes or flags differ",
                folders[0], folders[i]);
        whole->programs += part.programs;
        whole->compared += part.compared;
        whole->refused_by_reference += part.refused_by_reference;
        whole->divergences += part.divergences;
    }
    if (!shards_are_whole(shards, folders, count, error) || !directory_make(output, error))
        return false;
    whole->findings = (struct names){0};
    FOR_EACH (found, kept.items, kept.count) {
        const char *path = finding_store(arena, output, &found->test, found->file, error);
        if (!path)
            return false;
        names_add_once(arena, &whole->findings, path);
    }
    return true;
}
