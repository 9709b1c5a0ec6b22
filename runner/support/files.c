#include "runner/support/files.h"

#include "plugins/sdk/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Most files fit in this, and are not worth asking for their size. */
#define FIRST_READ_SIZE (16 * KIB)

/* Fails with errno. */
static bool read_all(size_t largest, struct arena *arena, int descriptor, struct bytes *contents)
{
    uint8_t first[FIRST_READ_SIZE];
    uint8_t *data = first;
    size_t capacity = sizeof first;
    size_t size = 0;
    for (ssize_t count; (count = read(descriptor, data + size, capacity - size)) != 0;) {
        if (count < 0)
            return false;
        size += count;
        if (size < capacity)
            continue;
        struct stat file;
        size_t least = larger_of(size, fstat(descriptor, &file) == 0 ? file.st_size : 0);
        if (least > largest) {
            errno = EFBIG;
            return false;
        }
        /* A pipe has no size. */
        capacity = (least > size ? least : smaller_of(2 * size, largest)) + 1;
        data = memcpy(arena_allocate(arena, capacity), data, size);
    }
    data[size] = '\0';
    *contents = (struct bytes){data == first ? arena_copy(arena, first, size) : data, size};
    return true;
}

bool file_read_at_most(size_t largest, struct arena *arena, const char *path,
                       struct bytes *contents, struct error *error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = descriptor >= 0 && read_all(largest, arena, descriptor, contents);
    if (!is_read && errno == EFBIG)
        error_set(error, "%s: larger than the limit of %zu MiB", path, largest / MIB);
    else if (!is_read)
        error_set(error, "%s: %s", path, strerror(errno));
    if (!is_stdin)
        io_close(&descriptor);
    return is_read;
}

bool file_read(struct arena *arena, const char *path, struct bytes *contents, struct error *error)
{
    return file_read_at_most(LARGEST_INPUT_FILE, arena, path, contents, error);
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
