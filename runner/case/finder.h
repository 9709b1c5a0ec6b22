/* Finds the test files under the paths that the user gave, in path order, each path once. A link
 * that leads out of a folder is a file with a problem, unless it is given itself too. */
#pragma once

#include "isa/support/arena.h"
#include "runner/case/folder_search.h"

struct test_paths {
    struct test_file *items;
    size_t count;
};

static inline bool test_path_is_folder(const struct test_file *path)
{
    return path->tree == path->path;
}

/* Adds a file, a "file:label" or a folder. Fails if that does not exist. */
bool test_paths_add(struct arena *arena, struct test_paths *paths, const char *path,
                    struct error *error);

/* Finds the files as they are asked for, so that memory does not grow with their number. */
struct finder;

/* What `paths` points to must last. */
struct finder *finder_open(struct test_paths paths, name_test *is_wanted);
/* False at the end. The file's path is copied to `arena`. */
bool finder_next(struct finder *finder, struct arena *arena, struct test_file *file);
void finder_close(struct finder *finder);

/* All at once, for a command that writes among them or needs their number. */
struct test_files test_files_of(struct arena *arena, struct test_paths paths, name_test *is_wanted);
/* The same for one path. */
bool files_find(struct arena *arena, const char *path, name_test *is_wanted,
                struct test_files *files, struct error *error);
