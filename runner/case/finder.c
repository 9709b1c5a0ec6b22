#include "runner/case/finder.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

static struct test_file named_file(struct arena *arena, const char *path, const char *label,
                                   bool is_regular)
{
    struct test_file file = {.path = path,
                             .tree = dirname(arena_copy(arena, path, strlen(path))),
                             .label = label,
                             .is_regular = is_regular};
    for (const char *mark = path; (mark = strstr(mark, TREE_MARK)); mark++)
        file.marked_tree = arena_copy(arena, path, mark + 1 - path);
    return file;
}

bool test_paths_add(struct arena *arena, struct test_paths *paths, const char *path,
                    struct error *error)
{
    struct stat found;
    struct test_file named = {.path = path, .tree = path};
    if (stat(path, &found) != 0) {
        int problem = errno;
        const char *label = case_label_in(path);
        const char *file = label ? arena_copy(arena, path, label - 1 - path) : NULL;
        if (!file || stat(file, &found) != 0)
            return FAIL(error, "%s: %s", path, strerror(problem));
        named = named_file(arena, file, label, S_ISREG(found.st_mode));
    } else if (!S_ISDIR(found.st_mode)) {
        named = named_file(arena, path, NULL, S_ISREG(found.st_mode));
    }
    ARENA_APPEND(arena, paths->items, paths->count, named);
    return true;
}

/* Component by component, so that a folder's contents stay together. */
static int compare_paths(const char *left, const char *right)
{
    while (*left && *left == *right) {
        left++;
        right++;
    }
    return (*left == '/' ? 1 : (uint8_t)*left) - (*right == '/' ? 1 : (uint8_t)*right);
}

static int compare_files(const struct test_file *left, const struct test_file *right)
{
    int order = compare_paths(left->path, right->path);
    return order ? order : strcmp(left->label ? left->label : "", right->label ? right->label : "");
}

/* Of a file that is named twice, the first is kept: that with the wider tree. */
static int compare_files_then_trees(const void *left_file, const void *right_file)
{
    const struct test_file *left = left_file;
    const struct test_file *right = right_file;
    return compare_files(left, right) ?: (right->problem == link_leads_out) - (left->problem == link_leads_out) ?: (int)strlen(left->tree) - (int)strlen(right->tree);
}

/* A given path that has been reached, and its next file. */
struct source {
    struct folder_search search; /* with no tree for a file */
    struct test_file next;
};

struct finder {
    struct arena arena;
    name_test *is_wanted;
    struct test_paths paths; /* sorted */
    size_t paths_reached;
    struct source *sources; /* several only where one path lies in another */
    size_t source_count;
};

struct finder *finder_open(struct test_paths paths, name_test *is_wanted)
{
    struct arena arena = {0};
    struct finder *finder = ARENA_NEW(&arena, struct finder, 1);
    paths.items = arena_copy(&arena, paths.items, paths.count * sizeof *paths.items);
    qsort(paths.items, paths.count, sizeof *paths.items, compare_files_then_trees);
    *finder = (struct finder){.is_wanted = is_wanted, .paths = paths};
    finder->sources = arena_allocate(&arena, paths.count * sizeof *finder->sources);
    finder->arena = arena;
    return finder;
}

static void advance(struct finder *finder, struct source *source)
{
    if (source->search.tree && folder_search_next(&source->search, &source->next))
        return;
    folder_search_free(&source->search);
    *source = finder->sources[--finder->source_count];
}

/* The one whose file comes next; NULL at the end. */
static struct source *first_source(struct finder *finder)
{
    for (;;) {
        struct source *first = NULL;
        FOR_EACH (source, finder->sources, finder->source_count)
            if (!first || compare_files_then_trees(&source->next, &first->next) < 0)
                first = source;
        const struct test_file *path = &finder->paths.items[finder->paths_reached];
        if (finder->paths_reached == finder->paths.count ||
            (first && compare_files(path, &first->next) > 0))
            return first;
        finder->paths_reached++;
        struct source *reached = &finder->sources[finder->source_count++];
        *reached = (struct source){.next = *path};
        if (test_path_is_folder(path)) {
            reached->search =
                (struct folder_search){.tree = path->tree, .is_wanted = finder->is_wanted};
            advance(finder, reached);
        }
    }
}

/* Whether the source, whose file follows the link in path order, is that link itself. */
static bool names_link(const struct source *source, const struct test_file *link)
{
    struct text rest = text_of(source->search.tree ? source->search.tree : source->next.path);
    if (link->problem != link_leads_out || !text_take_prefix(&rest, link->path))
        return false;
    while (text_take_prefix(&rest, "/")) {
    }
    return rest.size == 0;
}

bool finder_next(struct finder *finder, struct arena *arena, struct test_file *file)
{
    file->path = NULL;
    for (struct source *source; (source = first_source(finder)); advance(finder, source)) {
        const struct test_file *next = &source->next;
        if (!file->path || names_link(source, file)) {
            *file = *next;
            file->path = arena_copy_string(arena, next->path);
        } else if (file->label ? compare_files(file, next) != 0
                               : strcmp(file->path, next->path) != 0) {
            break;
        }
    }
    return file->path != NULL;
}

void finder_close(struct finder *finder)
{
    FOR_EACH (source, finder->sources, finder->source_count)
        folder_search_free(&source->search);
    struct arena arena = finder->arena;
    arena_free(&arena);
}

struct test_files test_files_of(struct arena *arena, struct test_paths paths, name_test *is_wanted)
{
    struct test_files files = {0};
    struct finder *finder = finder_open(paths, is_wanted);
    for (struct test_file file; finder_next(finder, arena, &file);)
        ARENA_APPEND(arena, files.items, files.count, file);
    finder_close(finder);
    return files;
}

bool files_find(struct arena *arena, const char *path, name_test *is_wanted,
                struct test_files *files, struct error *error)
{
    struct test_paths paths = {0};
    if (!test_paths_add(arena, &paths, path, error))
        return false;
    *files = test_files_of(arena, paths, is_wanted);
    return true;
}
