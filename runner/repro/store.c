#include "runner/repro/store.h"

#include "isa/support/text.h"
#include "runner/support/files.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    LONGEST_NAME = 200, /* leaves room in NAME_MAX for a hash and the endings of temporary files */
};

bool store_check_name(const char *name, struct error *error)
{
    size_t size = 0;
    while (isalnum((uint8_t)name[size]) || name[size] == '_' ||
           (size > 0 && (name[size] == '.' || name[size] == '-')))
        size++;
    return (size > 0 && size <= LONGEST_NAME && !name[size]) ||
           FAIL(error,
                "'%.*s' is refused as a name: that takes 1 to %d letters, digits and _ . - "
                "with no . or - first",
                TEXT_ARGUMENTS(text_of(name)), LONGEST_NAME);
}

static bool holds(const char *path, struct bytes contents)
{
    struct arena arena = {0};
    struct stat file;
    struct bytes present;
    bool is_same =
        stat(path, &file) == 0 && S_ISREG(file.st_mode) && (size_t)file.st_size == contents.size &&
        file_read(&arena, path, &present, &(struct error){0}) && bytes_equal(present, contents);
    arena_free(&arena);
    return is_same;
}

/* False, with errno, unless the path has the contents afterwards. */
static bool place(struct bytes contents, struct stored *stored, struct error *error)
{
    stored->is_new = file_create(stored->path, contents, error);
    int problem = errno;
    bool is_placed = stored->is_new || holds(stored->path, contents);
    errno = problem;
    return is_placed;
}

bool store_file(struct arena *arena, const char *folder, const char *name, struct bytes contents,
                struct stored *stored, struct error *error)
{
    if (!store_check_name(name, error) || !directory_make(folder, error))
        return false;
    struct error cause;
    *stored = (struct stored){.path = ARENA_JOIN(arena, folder, "/", name)};
    bool is_placed = place(contents, stored, &cause);
    if (!is_placed && errno == EEXIST) {
        int stem_size = (int)strcspn(name, ".");
        stored->is_displaced = true;
        stored->path = arena_printf(arena, "%s/%.*s-%016" PRIx64 "%s", folder, stem_size, name,
                                    XXH3_64bits(contents.data, contents.size), name + stem_size);
        is_placed = place(contents, stored, &cause);
    }
    return is_placed || FAIL(error, "%s", cause.message);
}

bool store_set_aside(struct arena *arena, const char *path, const char **moved_to,
                     struct error *error)
{
    struct stat file;
    *moved_to = NULL;
    if (lstat(path, &file) != 0)
        return true;
    unsigned number = 0;
    do
        *moved_to = arena_printf(arena, "%s.%u", path, ++number);
    while (lstat(*moved_to, &file) == 0);
    return rename(path, *moved_to) == 0 || FAIL(error, "%s: %s", path, strerror(errno));
}
