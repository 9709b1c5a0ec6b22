/* A file that a run was told of or has found, and its names. */
#pragma once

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

/* `real_path` is as realpath() gives it. `folder` may be NULL. */
bool path_is_inside(const char *real_path, const char *folder);

/* Where the label starts in "file:label"; NULL if the name is not of that form. */
const char *case_label_in(const char *name);

bool test_file_holds_many(const struct test_file *file);
/* Its path from its tree, which is the same wherever that is checked out. */
const char *test_file_name_in_tree(const struct test_file *file);
/* `label` is NULL for a file's only case. */
bool test_file_is_in_shard(const struct test_file *file, const char *label, struct shard shard);
