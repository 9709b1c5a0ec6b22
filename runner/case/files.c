#include "runner/case/files.h"

#include "plugins/sdk/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_all(struct arena *arena, int descriptor, struct bytes *contents)
{
    struct buffer buffer = {0};
    bool is_too_large = false;
    errno = 0;
    while (!is_too_large && io_read(descriptor, &buffer) == IO_MOVED) {
        /* Only a large file is worth asking for its size; a pipe has none. */
        struct stat file;
        is_too_large = buffer.size > LARGEST_INPUT_FILE ||
                       (buffer.size > MIB && fstat(descriptor, &file) == 0 &&
                        (size_t)file.st_size > LARGEST_INPUT_FILE);
    }
    int problem = is_too_large ? EFBIG : errno;
    if (!problem)
        *contents = arena_copy_bytes(arena, buffer_bytes(&buffer));
    buffer_free(&buffer);
    errno = problem;
    return !problem;
}

bool file_read(struct arena *arena, const char *path, struct bytes *contents, struct error *error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = descriptor >= 0 && read_all(arena, descriptor, contents);
    if (!is_read && errno == EFBIG)
        error_set(error, "%s: larger than the limit of %zu MiB", path, LARGEST_INPUT_FILE / MIB);
    else if (!is_read)
        error_set(error, "%s: %s", path, strerror(errno));
    if (!is_stdin)
        io_close(&descriptor);
    return is_read;
}

json_t *json_file_read(const char *path, struct error *error)
{
    struct arena arena = {0};
    struct bytes contents;
    json_t *json =
        file_read(&arena, path, &contents, error) ? json_of_file(path, contents, error) : NULL;
    arena_free(&arena);
    return json;
}

bool file_is_own_json(const char *path)
{
    const char *extension = strrchr(path, '.');
    FILE *file = extension && strcmp(extension, ".json") == 0 ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    char digit[2];
    bool is_own = fscanf(file, " { \"format\" : %1[0-9]", digit) == 1;
    fclose(file);
    return is_own;
}
