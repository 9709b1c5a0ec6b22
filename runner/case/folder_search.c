#include "runner/case/folder_search.h"

#include "isa/harness.h"
#include "runner/support/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char ignore_marker[] = ".lockstep-ignore";
const char link_leads_out[] =
    "a link that leads out of the test tree; to follow it, name it on the command line too";

struct entry {
    uint8_t type;
    char name[];
};

struct open_folder {
    struct arena arena;
    struct open_folder *parent;
    struct stat identity;
    size_t path_size; /* with the slash */
    struct entry **entries;
    size_t count;
    size_t taken;
};

bool is_test_name(const char *name)
{
    return case_format_of(name) != NULL;
}

bool is_any_file(const char *name)
{
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, ".git") != 0;
}

static bool is_worth_a_look(const struct folder_search *search, const struct dirent *entry)
{
    /* Hidden names are version control's, editors' and macOS's companions of real files. */
    if (entry->d_name[0] == '.')
        return search->is_wanted == is_any_file && is_any_file(entry->d_name);
    return entry->d_type != DT_REG || search->is_wanted(entry->d_name);
}

static int compare_entries(const void *left, const void *right)
{
    return strcmp((*(struct entry *const *)left)->name, (*(struct entry *const *)right)->name);
}

/* Returns errno if the list is not whole. */
static int list_entries(struct folder_search *search, DIR *directory, const struct stat *identity)
{
    struct arena arena = {0};
    struct open_folder *folder = ARENA_NEW(&arena, struct open_folder, 1);
    for (const struct dirent *found; errno = 0, (found = readdir(directory));) {
        if (!is_worth_a_look(search, found))
            continue;
        size_t size = strlen(found->d_name) + 1;
        struct entry *entry = arena_allocate(&arena, sizeof *entry + size);
        entry->type = found->d_type;
        memcpy(entry->name, found->d_name, size);
        ARENA_APPEND(&arena, folder->entries, folder->count, entry);
    }
    int problem = errno;
    if (folder->count > 1)
        qsort(folder->entries, folder->count, sizeof(struct entry *), compare_entries);
    folder->arena = arena;
    folder->parent = search->innermost;
    folder->identity = *identity;
    folder->path_size = search->path.size + (search->path.data[search->path.size - 1] != '/');
    search->innermost = folder;
    return problem;
}

static void leave_folder(struct folder_search *search)
{
    struct arena arena = search->innermost->arena;
    search->innermost = search->innermost->parent;
    arena_free(&arena);
}

static bool leads_back(const struct folder_search *search, const struct stat *identity)
{
    for (const struct open_folder *above = search->innermost; above; above = above->parent)
        if (above->identity.st_dev == identity->st_dev &&
            above->identity.st_ino == identity->st_ino)
            return true;
    return false;
}

static bool stays_inside(struct folder_search *search)
{
    char real_path[PATH_MAX];
    return realpath(buffer_string(&search->path), real_path) &&
           path_is_inside(real_path, search->tree);
}

/* Folders that link to each other have more paths through them than anyone could wait for. */
static bool is_first_visit(struct folder_search *search)
{
    struct stat link = {0};
    char identity[64];
    lstat(buffer_string(&search->path), &link);
    snprintf(identity, sizeof identity, "%jx:%jx", (uintmax_t)link.st_dev, (uintmax_t)link.st_ino);
    return !S_ISLNK(link.st_mode) ||
           table_add_name(&search->arena, &search->links_followed, identity);
}

/* Goes into the folder at the search's path, if that is wanted. Returns its problem, or NULL. */
static const char *enter_folder(struct folder_search *search, bool may_be_link)
{
    DIR *directory = opendir(buffer_string(&search->path));
    if (!directory)
        return strerror(errno);
    struct stat identity = {0};
    fstat(dirfd(directory), &identity);
    /* A folder that the user names is searched, marked or not. */
    bool is_wanted = !leads_back(search, &identity) &&
                     (!search->innermost || search->is_wanted == is_any_file ||
                      faccessat(dirfd(directory), ignore_marker, F_OK, 0) != 0);
    bool leads_out = is_wanted && may_be_link && !stays_inside(search);
    is_wanted = is_wanted && !leads_out && (!may_be_link || is_first_visit(search));
    int problem = is_wanted ? list_entries(search, directory, &identity) : 0;
    closedir(directory);
    return leads_out ? link_leads_out : problem ? strerror(problem) : NULL;
}

/* Whether the entry at the search's path is to be reported, perhaps with a problem. */
static bool consider(struct folder_search *search, const struct entry *entry, const char **problem)
{
    struct stat found = {.st_mode = DTTOIF(entry->type)};
    *problem = NULL;
    if (entry->type == DT_REG)
        return true;
    if (entry->type != DT_DIR && stat(buffer_string(&search->path), &found) != 0)
        *problem = strerror(errno);
    else if (S_ISDIR(found.st_mode))
        return (*problem = enter_folder(search, entry->type != DT_DIR)) != NULL;
    else if (!S_ISREG(found.st_mode))
        *problem = "not a regular file";
    else if (!stays_inside(search))
        *problem = link_leads_out;
    return search->is_wanted(entry->name);
}

bool folder_search_next(struct folder_search *search, struct test_file *file)
{
    struct buffer *path = &search->path;
    const char *problem = NULL;
    bool is_found = false;
    if (path->size == 0) {
        buffer_append_string(path, search->tree);
        is_found = (problem = enter_folder(search, false)) != NULL;
    }
    for (struct open_folder *folder; !is_found && (folder = search->innermost);) {
        if (folder->taken == folder->count) {
            leave_folder(search);
            continue;
        }
        const struct entry *entry = folder->entries[folder->taken++];
        path->size = folder->path_size - 1;
        buffer_append_string(path, "/");
        buffer_append_string(path, entry->name);
        /* A report that one shard leaves among the tests must not be a test to the next. */
        is_found =
            consider(search, entry, &problem) && (problem || search->is_wanted != is_test_name ||
                                                  !file_is_own_json(buffer_string(path)));
    }
    *file = (struct test_file){.path = buffer_string(path),
                               .tree = search->tree,
                               .problem = problem,
                               .is_regular = !problem};
    return is_found;
}

void folder_search_free(struct folder_search *search)
{
    while (search->innermost)
        leave_folder(search);
    buffer_free(&search->path);
    arena_free(&search->arena);
}
