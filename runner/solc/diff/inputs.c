#include "runner/solc/diff/inputs.h"

#include "isa/evm/keccak.h"
#include "isa/evm/solidity/case_file.h"
#include "runner/case/finder.h"
#include "runner/solc/source_files.h"
#include "runner/support/files.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    TRAILER_SIZE = 4
};
/* Two bytes of size, and the most calldata that the AFL target takes. */
#define LARGEST_AFL_INPUT (128 * KIB + TRAILER_SIZE)

static bool split_at_trailer(struct bytes input, struct bytes *source, struct bytes *calldata)
{
    if (input.size < TRAILER_SIZE)
        return false;
    size_t size = input.size - TRAILER_SIZE;
    const uint8_t *trailer = input.data + size;
    size_t source_size = trailer[0] | trailer[1] << 8;
    if (trailer[2] != 0xca || trailer[3] != 0xfe || source_size > size)
        return false;
    *source = (struct bytes){input.data, source_size};
    *calldata = (struct bytes){input.data + source_size, size - source_size};
    return true;
}

static bool lies_inside(const FTSENT *entry, const char *folder)
{
    char real[PATH_MAX];
    return realpath(entry->fts_path, real) && path_is_inside(real, folder);
}

static bool is_input(const FTSENT *entry)
{
    const char *name = entry->fts_name;
    if (path_is_named_like_source(name) || fnmatch("id[:_]*", name, 0) == 0 ||
        fnmatch("crash-*", name, 0) == 0)
        return true;
    struct arena arena = {0};
    struct bytes contents;
    bool has_trailer = (size_t)entry->fts_statp->st_size <= LARGEST_AFL_INPUT &&
                       file_read(&arena, entry->fts_path, &contents, &(struct error){0}) &&
                       split_at_trailer(contents, &contents, &(struct bytes){0});
    arena_free(&arena);
    return has_trailer;
}

static int compare_names(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

bool input_paths_add(struct arena *arena, struct input_paths *paths, const char *path,
                     struct error *error)
{
    if (strcmp(path, "-") == 0) {
        ARENA_APPEND(arena, paths->items, paths->count, path);
        return true;
    }
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, compare_names);
    bool is_read = walk || FAIL(error, "'%s': %s", path, strerror(errno));
    for (FTSENT *entry; is_read && (entry = fts_read(walk));) {
        bool is_named = entry->fts_level == FTS_ROOTLEVEL;
        int kind = entry->fts_info;
        if (!is_named &&
            (entry->fts_name[0] == '.' || strcmp(entry->fts_name, "node_modules") == 0))
            fts_set(walk, entry, FTS_SKIP);
        else if (!is_named && kind != FTS_DP && !lies_inside(entry, path))
            paths->passed_over += fts_set(walk, entry, FTS_SKIP) == 0;
        else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
            is_read = FAIL(error, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (kind == FTS_D || kind == FTS_DP || kind == FTS_DC)
            paths->has_folder = true;
        else if (is_named || (kind == FTS_F && is_input(entry)))
            ARENA_APPEND(arena, paths->items, paths->count,
                         arena_copy_string(arena, entry->fts_path));
        else
            paths->passed_over++;
    }
    if (walk)
        fts_close(walk);
    return is_read;
}

void context_add_calls(struct arena *arena, solidity_context *context, const struct bytes *calls,
                       size_t count)
{
    solidity_sequence *sequence = NEW_SOLIDITY(arena, sequence);
    for (size_t i = 0; i <= count; i++)
        ARENA_APPEND(arena, sequence->calls, sequence->n_calls,
                     call_of(arena, i > 0 ? calls[i - 1] : (struct bytes){0}));
    ARENA_APPEND(arena, context->sequences, context->n_sequences, sequence);
}

solidity_context *input_read(struct arena *arena, const char *path, bool is_afl,
                             struct error *error)
{
    struct bytes contents;
    return file_read_at_most(LARGEST_SOURCES, arena, path, &contents, error)
               ? input_of_bytes(arena, path, contents, is_afl, error)
               : NULL;
}

solidity_context *input_of_bytes(struct arena *arena, const char *path, struct bytes contents,
                                 bool is_afl, struct error *error)
{
    struct case_file file = {.path = path, .contents = contents, .arena = arena};
    uint8_t hash[WORD_SIZE];
    struct bytes calldata = {hash, sizeof hash};
    word_store(hash, keccak256(file.contents));
    is_afl |= split_at_trailer(file.contents, &file.contents, &calldata) ||
              !path_is_named_like_source(path);
    struct sources sources;
    if (!source_files_gather(arena, path, solidity_file_source(file.contents), &sources, error))
        return NULL;
    solidity_context *context = context_of_sources(arena, &sources);
    solidity_behaviour *expected;
    if (!solidity_file_read_calls(&file, context, &(struct test_case){0}, &expected, error))
        return NULL;
    if (is_afl)
        context_add_calls(arena, context, &calldata, 1);
    return context;
}
