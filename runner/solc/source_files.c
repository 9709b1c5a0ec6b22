#include "runner/solc/source_files.h"

#include "runner/case/finder.h"
#include "runner/support/files.h"

#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct project {
    const char *folder; /* the file's */
    const char *root;
};

static const char *parent_of(struct arena *arena, const char *path)
{
    return dirname(ARENA_JOIN(arena, path));
}

static bool is_root(struct arena *arena, const char *folder, const char *current)
{
    static const char *const marks[] = {"/package.json", "/foundry.toml", "/.git"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (access(ARENA_JOIN(arena, folder, marks[i]), F_OK) == 0)
            return true;
    return strcmp(folder, current) == 0;
}

/* Standard input lies in the current folder. */
static struct project project_of(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    const char *current = ARENA_JOIN(arena, getcwd(real, sizeof real) ? real : ".");
    const char *own = realpath(path, real) ? parent_of(arena, real) : current;
    struct project project = {own, own};
    for (const char *folder = own; strlen(folder) > 1; folder = parent_of(arena, folder))
        project.root = is_root(arena, folder, current) ? folder : project.root;
    return project;
}

static const char *locate(struct arena *arena, const struct project *project, const char *name)
{
    static const char *const places[] = {"/", "/node_modules/", "/lib/"};
    for (const char *folder = project->folder; name[0] != '/' && strlen(folder) > 1;
         folder = parent_of(arena, folder)) {
        for (size_t i = 0; i < COUNT_OF(places); i++) {
            const char *path = ARENA_JOIN(arena, folder, places[i], name);
            if (access(path, F_OK) == 0)
                return path;
        }
    }
    return name;
}

static bool include(const struct case_file *file, const char *name, struct bytes *contents,
                    struct error *error)
{
    const struct project *project = file->owner;
    char real[PATH_MAX];
    struct stat found;
    if (!realpath(locate(file->arena, project, name), real) || stat(real, &found) != 0)
        return FAIL(error, "%s", strerror(errno));
    if (!path_is_inside(real, project->root))
        return FAIL(error, "it lies outside the project %s; run this in a folder that holds both",
                    project->root);
    /* A link may have any name, and lead to any file of the project. */
    if (!S_ISREG(found.st_mode) || !path_is_named_like_source(real))
        return FAIL(error, "it is not a .sol file");
    return file_read_at_most(LARGEST_SOURCES, file->arena, real, contents, error);
}

bool path_is_named_like_source(const char *path)
{
    return fnmatch("*.sol", path, FNM_CASEFOLD) == 0 || fnmatch("*.yul", path, FNM_CASEFOLD) == 0;
}

bool source_files_gather(struct arena *arena, const char *path, struct bytes contents,
                         struct sources *sources, struct error *error)
{
    struct project project = project_of(arena, path);
    struct case_file file = {
        .path = path, .contents = contents, .arena = arena, .include = include, .owner = &project};
    return sources_gather(&file, sources, error);
}

bool source_files_read(struct arena *arena, const char *path, struct sources *sources,
                       struct error *error)
{
    struct bytes contents;
    return file_read_at_most(LARGEST_SOURCES, arena, path, &contents, error) &&
           source_files_gather(arena, path, contents, sources, error);
}
