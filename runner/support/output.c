#include "runner/support/output.h"

#include "isa/support/arena.h"
#include "plugins/sdk/io.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* One wait for a whole file system also covers what other programs wrote. */
    FEWEST_WORTH_SYNCFS = 32
};

static bool fail_on(struct error *error, const char *path)
{
    if (strcmp(path, "-") == 0)
        path = "cannot write to standard output";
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

static bool is_open_as(const struct stat *named, int descriptor)
{
    struct stat opened;
    return fstat(descriptor, &opened) == 0 && is_same(named, &opened);
}

bool path_is_standard_output(const char *path)
{
    struct stat named;
    return strcmp(path, "-") == 0 || (stat(path, &named) == 0 && is_open_as(&named, STDOUT_FILENO));
}

bool stream_flush(FILE *stream)
{
    errno = EIO;
    if (ferror(stream))
        fputc('\n', stream);
    return fflush(stream) == 0 && !ferror(stream);
}

static int duplicate(int descriptor)
{
    return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}

static char *copy_of(const char *string)
{
    struct buffer copy = {0};
    buffer_append_string(&copy, string);
    return (char *)buffer_string(&copy);
}

/* False, with errno. */
static bool open_beside(struct output_file *file)
{
    struct buffer name = {0};
    buffer_append(&name, file->path, basename(file->path) - file->path);
    buffer_append_string(&name, ".");
    file->descriptor = open(buffer_string(&name), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
    bool needs_name = file->descriptor < 0 && errno == EOPNOTSUPP;
    buffer_printf(&name, "lockstep-%d-%" PRIx64 ".part", getpid(), clock_now());
    file->hidden_path = (char *)buffer_string(&name);
    if (needs_name)
        file->descriptor =
            open(file->hidden_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
    file->kind = needs_name && file->descriptor >= 0 ? OUTPUT_HIDDEN : OUTPUT_NAMELESS;
    return file->descriptor >= 0;
}

/* Only root may give a file away, and not every file system has owners. */
static bool take_after(int descriptor, const struct stat *replaced)
{
    if (fchown(descriptor, geteuid() == 0 ? replaced->st_uid : (uid_t)-1, replaced->st_gid) != 0 &&
        errno != EPERM && errno != EINVAL)
        return false;
    return fchmod(descriptor, replaced->st_mode & ACCESSPERMS) == 0;
}

static bool open_draft(struct output_file *file, const char *path, struct error *error)
{
    struct stat old;
    char real_path[PATH_MAX];
    bool exists = stat(path, &old) == 0;
    *file = (struct output_file){.descriptor = -1, .replaces = exists};
    bool is_open = false;
    if (strcmp(path, "-") == 0 || (exists && is_open_as(&old, STDOUT_FILENO))) {
        file->descriptor = duplicate(STDOUT_FILENO);
    } else if (exists && is_open_as(&old, STDERR_FILENO)) {
        file->descriptor = duplicate(STDERR_FILENO);
    } else if (exists && !S_ISREG(old.st_mode)) {
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    } else if (exists ? realpath(path, real_path) != NULL : errno == ENOENT && *path) {
        file->path = copy_of(exists ? real_path : path);
        is_open = open_beside(file) && (!exists || take_after(file->descriptor, &old));
    }
    if (!file->path) {
        is_open = file->descriptor >= 0;
        file->path = copy_of(path);
    }
    if (is_open)
        return true;
    fail_on(error, path);
    output_discard(file);
    return false;
}

void output_discard(struct output_file *file)
{
    if (!file->path)
        return;
    if (file->stream)
        fclose(file->stream);
    io_close(&file->descriptor);
    if (file->kind == OUTPUT_HIDDEN)
        unlink(file->hidden_path);
    free(file->hidden_path);
    free(file->path);
    *file = (struct output_file){0};
}

static bool give_name(const struct output_file *file, const char *path)
{
    char nameless[32];
    snprintf(nameless, sizeof nameless, "/proc/self/fd/%d", file->descriptor);
    return linkat(AT_FDCWD, nameless, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* False, with errno. */
static bool put_in_place(const struct output_file *file)
{
    if (file->kind == OUTPUT_DIRECT)
        return true;
    /* A network file system tells of a failed write when a descriptor is closed. */
    if (file->kind == OUTPUT_HIDDEN)
        return close(duplicate(file->descriptor)) == 0 &&
               rename(file->hidden_path, file->path) == 0;
    if (!file->replaces && give_name(file, file->path))
        return true;
    if (!give_name(file, file->hidden_path))
        return false;
    if (rename(file->hidden_path, file->path) == 0)
        return true;
    int problem = errno;
    unlink(file->hidden_path);
    errno = problem;
    return false;
}

static _Noreturn void place_and_exit(const struct output_file *files, size_t count)
{
    setpgid(0, 0);
    size_t placed = 0;
    while (placed < count && put_in_place(&files[placed]))
        placed++;
    _exit((int)placed);
}

/* Replacing takes two steps, between which the draft has a name. A child takes them, since what
 * kills the runner or its group does not reach that. Returns how many files it placed. */
static size_t place_undisturbed(const struct output_file *files, volatile size_t count)
{
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0)
        place_and_exit(files, count); /* NOLINT(clang-analyzer-unix.Vfork) */
    int status = 0;
    while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    return WEXITSTATUS(status);
}

/* Closes the files either way. */
static bool commit(struct output_file *files, size_t count, struct error *error)
{
    bool has_two_steps = false;
    FOR_EACH (file, files, count)
        has_two_steps |= file->replaces && file->kind == OUTPUT_NAMELESS;
    size_t placed = has_two_steps ? place_undisturbed(files, count) : 0;
    while (placed < count && put_in_place(&files[placed]))
        placed++;
    if (placed < count)
        fail_on(error, files[placed].path);
    FOR_EACH (file, files, count)
        output_discard(file);
    return placed == count;
}

static bool abandon(struct output_file *file, struct error *error)
{
    fail_on(error, file->path);
    output_discard(file);
    return false;
}

bool output_open(struct output_file *file, const char *path, struct error *error)
{
    if (!open_draft(file, path, error))
        return false;
    file->stream = fdopen(duplicate(file->descriptor), "w");
    return file->stream || abandon(file, error);
}

bool output_commit(struct output_file *file, struct error *error)
{
    return stream_flush(file->stream) ? commit(file, 1, error) : abandon(file, error);
}

static bool write_draft(struct output_file *file, const char *path, struct bytes contents,
                        struct error *error)
{
    return open_draft(file, path, error) &&
           (io_write_all(file->descriptor, contents) || abandon(file, error));
}

bool file_write(const char *path, struct bytes contents, struct error *error)
{
    struct output_file file;
    return write_draft(&file, path, contents, error) && commit(&file, 1, error);
}

/* NFS has no RENAME_NOREPLACE, and FAT has no links. */
static bool take_free_name(const struct output_file *file)
{
    if (file->kind == OUTPUT_NAMELESS)
        return give_name(file, file->path);
    return close(duplicate(file->descriptor)) == 0 &&
           (renameat2(AT_FDCWD, file->hidden_path, AT_FDCWD, file->path, RENAME_NOREPLACE) == 0 ||
            (errno == EINVAL && link(file->hidden_path, file->path) == 0));
}

bool file_create(const char *path, struct bytes contents, struct error *error)
{
    struct output_file file = {.path = copy_of(path)};
    bool is_made =
        open_beside(&file) && io_write_all(file.descriptor, contents) && take_free_name(&file);
    int problem = errno;
    if (!is_made)
        fail_on(error, path);
    output_discard(&file);
    errno = problem;
    return is_made;
}

/* The first file that did not reach its disk, with errno; or NULL. */
static struct output_file *await_disk(struct output_file *files, size_t count)
{
    dev_t synced = 0;
    FOR_EACH (file, files, count) {
        struct stat draft;
        if (file->kind == OUTPUT_DIRECT)
            continue;
        if (fstat(file->descriptor, &draft) != 0 ||
            (count < FEWEST_WORTH_SYNCFS ? fsync(file->descriptor) != 0
                                         : draft.st_dev != synced && syncfs(file->descriptor) != 0))
            return file;
        synced = draft.st_dev;
    }
    return NULL;
}

static bool commit_durably(struct output_file *files, size_t count, struct error *error)
{
    const struct output_file *unsynced = await_disk(files, count);
    if (!unsynced)
        return commit(files, count, error);
    fail_on(error, unsynced->path);
    FOR_EACH (file, files, count)
        output_discard(file);
    return false;
}

bool file_write_durably(const char *path, struct bytes contents, struct error *error)
{
    struct output_file file;
    return write_draft(&file, path, contents, error) && commit_durably(&file, 1, error);
}

bool replacements_add(struct replacements *batch, const char *path, struct bytes contents,
                      struct error *error)
{
    bool is_written = write_draft(&batch->files[batch->count], path, contents, error);
    batch->count += is_written;
    return is_written;
}

bool replacements_commit(struct replacements *batch, struct error *error)
{
    size_t count = batch->count;
    batch->count = 0;
    return commit_durably(batch->files, count, error);
}

static bool make_one_directory(const char *path)
{
    struct stat existing;
    return mkdir(path, ACCESSPERMS) == 0 ||
           (errno == EEXIST && stat(path, &existing) == 0 && S_ISDIR(existing.st_mode));
}

bool directory_make(const char *path, struct error *error)
{
    if (make_one_directory(path))
        return true;
    const char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash || slash == path)
        return fail_on(error, path);
    char *parent = copy_of(path);
    parent[slash - path] = '\0';
    bool is_made =
        directory_make(parent, error) && (make_one_directory(path) || fail_on(error, path));
    free(parent);
    return is_made;
}
