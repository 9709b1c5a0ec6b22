#include "runner/case/output.h"

#include "runner/process/caller.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_on(struct error *error, const char *path)
{
    return FAIL(error, "%s: %s", path, strerror(errno));
}

static bool is_same(const struct stat *left, const struct stat *right)
{
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}

bool paths_are_one_file(const char *left, const char *right)
{
    struct stat files[2];
    return stat(left, &files[0]) == 0 && stat(right, &files[1]) == 0 && S_ISREG(files[0].st_mode) &&
           is_same(&files[0], &files[1]);
}

static bool is_open_as(const char *path, int descriptor)
{
    struct stat named;
    struct stat opened;
    return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 && is_same(&named, &opened);
}

bool path_is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || is_open_as(path, STDOUT_FILENO);
}

/* False, with errno, if the new file cannot be given the owner and mode that it should have. */
static bool set_ownership(int descriptor, const struct stat *replaced)
{
    struct caller caller;
    if (replaced)
        return (geteuid() != 0 || fchown(descriptor, replaced->st_uid, replaced->st_gid) == 0) &&
               fchmod(descriptor, replaced->st_mode & ALLPERMS) == 0;
    return !sudo_caller(&caller) || fchown(descriptor, caller.user, caller.group) == 0;
}

bool output_open(struct output_file *file, const char *path, struct error *error)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    int standard = path_is_standard_output(path)     ? STDOUT_FILENO
                   : is_open_as(path, STDERR_FILENO) ? STDERR_FILENO
                                                     : -1;
    bool is_special = standard >= 0 || (exists && !S_ISREG(old.st_mode));
    *file =
        (struct output_file){.path = exists && !is_special ? realpath(path, NULL) : strdup(path)};
    char *temporary;
    if (is_special) {
        file->stream =
            standard >= 0 ? fdopen(fcntl(standard, F_DUPFD_CLOEXEC, 0), "w") : fopen(path, "we");
    } else if (file->path && asprintf(&temporary, "%s.%d.part", file->path, getpid()) > 0) {
        file->temporary_path = temporary;
        unlink(file->temporary_path);
        file->stream = fopen(file->temporary_path, "wxe");
    }
    if (file->stream && (is_special || set_ownership(fileno(file->stream), exists ? &old : NULL)))
        return true;
    fail_on(error, path);
    output_discard(file);
    return false;
}

bool output_commit(struct output_file *file, struct error *error)
{
    bool is_written = !ferror(file->stream);
    is_written &= fclose(file->stream) == 0;
    file->stream = NULL;
    if (!is_written || (file->temporary_path && rename(file->temporary_path, file->path) != 0))
        is_written = fail_on(error, file->path);
    output_discard(file);
    return is_written;
}

void output_discard(struct output_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary_path)
        unlink(file->temporary_path);
    free(file->temporary_path);
    free(file->path);
    *file = (struct output_file){0};
}

bool file_write(const char *path, struct bytes contents, struct error *error)
{
    struct output_file file;
    if (!output_open(&file, path, error))
        return false;
    if (contents.size > 0)
        fwrite(contents.data, 1, contents.size, file.stream);
    return output_commit(&file, error);
}

static bool make_one_directory(const char *path)
{
    struct stat existing;
    struct caller caller;
    if (mkdir(path, ACCESSPERMS) == 0)
        return !sudo_caller(&caller) || lchown(path, caller.user, caller.group) == 0;
    return errno == EEXIST && stat(path, &existing) == 0 && S_ISDIR(existing.st_mode);
}

bool directory_make(const char *path, struct error *error)
{
    if (make_one_directory(path))
        return true;
    const char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash || slash == path)
        return fail_on(error, path);
    char *parent = strndup(path, slash - path);
    bool is_made =
        directory_make(parent, error) && (make_one_directory(path) || fail_on(error, path));
    free(parent);
    return is_made;
}
