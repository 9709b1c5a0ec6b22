/* Goes through the files under one folder in path order, and holds only the names in the folders
 * that it is in. It leaves out folders that are hidden or hold a `.lockstep-ignore`. */
#pragma once

#include "isa/support/buffer.h"
#include "isa/support/table.h"
#include "runner/case/test_file.h"

typedef bool name_test(const char *name);

/* Our own reports have such names too, but a search for these leaves them out. */
bool is_test_name(const char *name);
/* For a copy of a tree: it also wants hidden files and marked folders, but never `.git`. */
bool is_any_file(const char *name);

/* The problem of a link that leads out of the folder. */
extern const char link_leads_out[];

/* Set the first two, and zero the rest. */
struct folder_search {
    const char *tree;
    name_test *is_wanted;
    struct open_folder *innermost;
    struct buffer path;
    struct arena arena;
    struct table links_followed;
};

/* False at the end. The file's path lasts until the next call. */
bool folder_search_next(struct folder_search *search, struct test_file *file);
void folder_search_free(struct folder_search *search);
