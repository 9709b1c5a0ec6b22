#include "runner/case/finder.h"

#include "isa/harness.h"
#include "runner/case/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char ignore_marker[] = ".lockstep-ignore";
static const char leads_out[] =
    "a link that leads out of the test tree; to follow it, name it on the command line too";

struct folder {
    const char *path;
    struct stat identity;
    const struct folder *parent;
    bool is_outside;
};

struct search {
    struct arena *arena;
    struct test_files *files;
    const char *tree;
    bool (*is_wanted)(const char *name);
};

static void add(const struct search *search, const char *path, const char *problem)
{
    struct test_file file = {
        .path = path, .tree = search->tree, .problem = problem, .is_regular = !problem};
    ARENA_APPEND(search->arena, search->files->items, search->files->count, file);
}

static bool leads_back(const struct folder *folder)
{
    for (const struct folder *above = folder->parent; above; above = above->parent)
        if (above->identity.st_dev == folder->identity.st_dev &&
            above->identity.st_ino == folder->identity.st_ino)
            return true;
    return false;
}

bool path_is_inside(const char *real_path, const char *folder)
{
    char real_folder[PATH_MAX];
    if (!folder || !realpath(folder, real_folder))
        return false;
    size_t size = strlen(real_folder);
    return strncmp(real_path, real_folder, size) == 0 && (real_path[size] == '/' || size == 1);
}

static bool stays_inside(const struct search *search, const char *path)
{
    char real_path[PATH_MAX];
    return realpath(path, real_path) && path_is_inside(real_path, search->tree);
}

bool is_any_file(const char *name)
{
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, ".git") != 0;
}

static void search_folder(const struct search *search, const struct folder *folder);

static void consider(const struct search *search, const struct folder *folder,
                     const struct dirent *entry)
{
    bool is_test = search->is_wanted(entry->d_name);
    /* Hidden names are version control's, editors' and macOS's companions of real files. */
    bool is_hidden = entry->d_name[0] == '.' && !(is_test && search->is_wanted == is_any_file);
    if (is_hidden || (entry->d_type == DT_REG && !is_test))
        return;
    const char *separator = folder->path[strlen(folder->path) - 1] == '/' ? "" : "/";
    struct folder inner = {.path =
                               ARENA_JOIN(search->arena, folder->path, separator, entry->d_name),
                           .parent = folder};
    if (entry->d_type == DT_REG) {
        add(search, inner.path, NULL);
    } else if (stat(inner.path, &inner.identity) != 0) {
        if (is_test || entry->d_type == DT_DIR)
            add(search, inner.path, strerror(errno));
    } else if (S_ISDIR(inner.identity.st_mode)) {
        inner.is_outside = entry->d_type != DT_DIR && !stays_inside(search, inner.path);
        if (!leads_back(&inner))
            search_folder(search, &inner);
    } else if (is_test) {
        add(search, inner.path,
            !S_ISREG(inner.identity.st_mode)   ? "not a regular file"
            : stays_inside(search, inner.path) ? NULL
                                               : leads_out);
    }
}

static void search_folder(const struct search *search, const struct folder *folder)
{
    DIR *directory = opendir(folder->path);
    if (!directory) {
        add(search, folder->path, strerror(errno));
        return;
    }
    /* A folder that the user names is searched, marked or not. */
    bool is_wanted = !folder->parent || search->is_wanted == is_any_file ||
                     faccessat(dirfd(directory), ignore_marker, F_OK, 0) != 0;
    if (is_wanted && folder->is_outside)
        add(search, folder->path, leads_out);
    else if (is_wanted)
        for (const struct dirent *entry; (entry = readdir(directory));)
            consider(search, folder, entry);
    closedir(directory);
}

static void add_file(struct arena *arena, struct test_files *files, const char *path,
                     const char *label, bool is_regular)
{
    struct test_file file = {.path = path,
                             .tree = dirname(arena_copy(arena, path, strlen(path))),
                             .label = label,
                             .is_regular = is_regular};
    for (const char *mark = path; (mark = strstr(mark, TREE_MARK)); mark++)
        file.marked_tree = arena_copy(arena, path, mark + 1 - path);
    ARENA_APPEND(arena, files->items, files->count, file);
}

static bool is_test_name(const char *name)
{
    return case_format_of(name) != NULL;
}

bool test_files_add(struct arena *arena, struct test_files *files, const char *path,
                    struct error *error)
{
    size_t kept = files->count;
    if (!files_add_wanted(arena, files, path, is_test_name, error))
        return false;
    /* A report that one shard leaves among the tests must not be a test to the next. */
    for (size_t i = kept; i < files->count; i++) {
        const struct test_file *file = &files->items[i];
        if (file->path == path || file->problem || !file_is_own_json(file->path))
            files->items[kept++] = *file;
    }
    files->count = kept;
    return true;
}

bool files_add_wanted(struct arena *arena, struct test_files *files, const char *path,
                      bool (*is_wanted)(const char *name), struct error *error)
{
    struct folder top = {.path = path};
    if (stat(path, &top.identity) == 0) {
        if (S_ISDIR(top.identity.st_mode))
            search_folder(&(struct search){arena, files, path, is_wanted}, &top);
        else
            add_file(arena, files, path, NULL, S_ISREG(top.identity.st_mode));
        return true;
    }
    int problem = errno;
    const char *label = case_label_in(path);
    const char *file = label ? arena_copy(arena, path, label - 1 - path) : NULL;
    if (!file || access(file, F_OK) != 0)
        return FAIL(error, "%s: %s", path, strerror(problem));
    add_file(arena, files, file, label, false);
    return true;
}

const char *case_label_in(const char *name)
{
    for (const char *colon = name; (colon = strchr(colon, ':')); colon++) {
        char *file = strndup(name, colon - name);
        bool is_test_file = case_format_of(file) != NULL;
        free(file);
        if (is_test_file)
            return colon + 1;
    }
    return NULL;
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

static int compare_files(const void *left_file, const void *right_file)
{
    const struct test_file *left = left_file;
    const struct test_file *right = right_file;
    int order = compare_paths(left->path, right->path);
    return order ? order : strcmp(left->label ? left->label : "", right->label ? right->label : "");
}

/* Of a file that is named twice, the first is kept: that with the wider tree. */
static int compare_files_then_trees(const void *left_file, const void *right_file)
{
    const struct test_file *left = left_file;
    const struct test_file *right = right_file;
    return compare_files(left, right) ?: (right->problem == leads_out) - (left->problem == leads_out) ?: (int)strlen(left->tree) - (int)strlen(right->tree);
}

/* Whether `next`, which follows it in path order, shows that the user has named the link too. */
static bool is_named_link(const struct test_file *link, const struct test_file *next)
{
    struct text rest = text_of(next->path);
    return link->problem == leads_out && text_take_prefix(&rest, link->path) &&
           (rest.size == 0 || rest.data[0] == '/');
}

void test_files_sort(struct test_files *files)
{
    if (files->count == 0)
        return;
    qsort(files->items, files->count, sizeof *files->items, compare_files_then_trees);
    size_t kept = 1;
    for (size_t i = 1; i < files->count; i++) {
        const struct test_file *last = &files->items[kept - 1];
        bool is_covered = !last->label && strcmp(last->path, files->items[i].path) == 0;
        if (is_named_link(last, &files->items[i]))
            files->items[kept - 1] = files->items[i];
        else if (!is_covered && compare_files(last, &files->items[i]) != 0)
            files->items[kept++] = files->items[i];
    }
    files->count = kept;
}

bool test_file_holds_many(const struct test_file *file)
{
    const struct case_format *format = case_format_of(file->path);
    return format && format->holds_many;
}

const char *test_file_name_in_tree(const struct test_file *file)
{
    struct text rest = text_of(file->path);
    bool is_under = text_take_prefix(&rest, file->tree) && rest.data > file->path &&
                    (rest.data[-1] == '/' || text_take_prefix(&rest, "/"));
    const char *slash = strrchr(file->path, '/');
    return is_under ? rest.data : slash ? slash + 1 : file->path;
}

bool test_file_is_in_shard(const struct test_file *file, const char *label, struct shard shard)
{
    return shard.count <= 1 ||
           hash_text(hash_text(0, test_file_name_in_tree(file)), label) % shard.count ==
               shard.number - 1;
}
