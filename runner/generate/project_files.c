#include "runner/generate/project_files.h"

#include "runner/case/test_file.h"
#include "runner/support/files.h"

#include <fts.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

bool string_ends_with(const char *string, const char *ending)
{
    size_t size = strlen(string);
    return size >= strlen(ending) && strcmp(string + size - strlen(ending), ending) == 0;
}

bool has_extension(const char *path, const char *extension)
{
    size_t size = strlen(path);
    return size >= strlen(extension) && strcasecmp(path + size - strlen(extension), extension) == 0;
}

const char *folder_of(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    return dirname(ARENA_JOIN(arena, realpath(path, real) ? real : path));
}

bool is_file_within(const char *folder, const char *path)
{
    char real[PATH_MAX];
    struct stat status;
    return realpath(path, real) && stat(real, &status) == 0 && S_ISREG(status.st_mode) &&
           path_is_inside(real, folder);
}

bool file_read_with_unix_lines(struct arena *arena, const char *path, struct bytes *contents,
                               struct error *error)
{
    if (!file_read(arena, path, contents, error))
        return false;
    uint8_t *data = memchr(contents->data, '\r', contents->size);
    const uint8_t *end = contents->data + contents->size;
    for (const uint8_t *at = data; at && at < end; at++)
        if (*at != '\r' || at + 1 == end || at[1] != '\n')
            *data++ = *at;
    contents->size = (data ? data : end) - contents->data;
    return true;
}

static int name_order(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static bool is_passed_over(const FTSENT *entry, enum reach reach)
{
    static const char *skipped[] = {"node_modules", "cache", "build-info"};
    return entry->fts_level > 0 &&
           (entry->fts_name[0] == '.' || (reach == FOLDER_ITSELF && entry->fts_info == FTS_D) ||
            (entry->fts_level == 1 && strcmp(entry->fts_name, "lib") == 0) ||
            names_contain((struct names){skipped, COUNT_OF(skipped)}, entry->fts_name));
}

struct names files_in(struct arena *arena, const char *folder, enum reach reach,
                      const char *extension)
{
    struct names paths = {0};
    FTS *walk = fts_open((char *[]){ARENA_JOIN(arena, folder), NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, name_order);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (is_passed_over(entry, reach))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR ||
                 (entry->fts_level > 0 && has_extension(entry->fts_path, extension) &&
                  (entry->fts_info == FTS_F ||
                   (entry->fts_info == FTS_SL && is_file_within(folder, entry->fts_path)))))
            ARENA_APPEND(arena, paths.items, paths.count,
                         arena_copy_string(arena, entry->fts_path));
    }
    if (walk)
        fts_close(walk);
    return paths;
}

const json_t *json_shelf_read(struct json_shelf *shelf, const struct json_sieve *sieve,
                              const char *path, struct error *error)
{
    char real[PATH_MAX];
    json_t *json = json_object_get(shelf->files, path);
    const char *key = !json && realpath(path, real) ? real : path;
    json = json_object_get(shelf->files, key);
    struct arena scratch = {0};
    struct bytes contents;
    if (!json && file_read(&scratch, path, &contents, error)) {
        /* Unlike our own files, a source may hold NULs. */
        json = json_sift(sieve, JSON_ALLOW_NUL, path, contents, error);
        shelf->files = shelf->files ? shelf->files : json_object();
        json_object_set_new_nocheck(shelf->files, key, json);
    }
    arena_free(&scratch);
    return json;
}

struct names json_shelf_list(struct json_shelf *shelf, const char *folder, enum reach reach)
{
    const struct names *known = table_find(&shelf->listings[reach], text_of(folder));
    if (known)
        return *known;
    struct names paths = files_in(shelf->arena, folder, reach, ".json");
    table_add(shelf->arena, &shelf->listings[reach], text_of(ARENA_JOIN(shelf->arena, folder)),
              arena_copy(shelf->arena, &paths, sizeof paths));
    return paths;
}

void json_shelf_close(struct json_shelf *shelf)
{
    json_decref(shelf->files);
    shelf->files = NULL;
}

const json_t *json_at(const json_t *json, ...)
{
    va_list keys;
    va_start(keys, json);
    for (const char *key; (key = va_arg(keys, const char *));)
        json = json_object_get(json, key);
    va_end(keys);
    return json;
}
