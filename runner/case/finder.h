/* Finds the test files under the paths that the user gave, in path order, each once. */
#pragma once

#include "isa/support/arena.h"
#include "runner/case/shard.h"

/* In the path of a file that is named alone, this ends the folder that it may include from. */
#define TREE_MARK "/./"

struct test_file {
    const char *path;
    const char *tree;        /* the folder that it was found under, or else its own */
    const char *label;       /* of the one case that "path:label" asked for; otherwise NULL */
    const char *problem;     /* why it cannot be read, if that is already known */
    const char *marked_tree; /* what stands before TREE_MARK; otherwise NULL */
    bool is_regular;
};

struct test_files {
    struct test_file *items;
    size_t count;
};

/* Adds a file, a "file:label", or all test files under a folder, except those in folders that are
 * hidden or hold a `.lockstep-ignore`, and except our own reports. A link that leads out of the
 * folder is a file with a problem, unless it is added itself too. Fails if the path does not exist.
 */
bool test_files_add(struct arena *arena, struct test_files *files, const char *path,
                    struct error *error);

/* The same for the files whose names are wanted, whatever they hold. */
bool files_add_wanted(struct arena *arena, struct test_files *files, const char *path,
                      bool (*is_wanted)(const char *name), struct error *error);
/* For a copy of a tree: it also wants hidden files and marked folders, but never `.git`. */
bool is_any_file(const char *name);

/* `real_path` is as realpath() gives it. `folder` may be NULL. */
bool path_is_inside(const char *real_path, const char *folder);

/* Where the label starts in "file:label"; NULL if the name is not of that form. */
const char *case_label_in(const char *name);

void test_files_sort(struct test_files *files);

bool test_file_holds_many(const struct test_file *file);
/* Its path from its tree, which is the same wherever that is checked out. */
const char *test_file_name_in_tree(const struct test_file *file);
/* `label` is NULL for a file's only case. */
bool test_file_is_in_shard(const struct test_file *file, const char *label, struct shard shard);
