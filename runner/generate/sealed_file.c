#include "runner/generate/sealed_file.h"

#include "isa/harness.h"
#include "runner/generate/project_files.h"
#include "runner/support/files.h"

#include <inttypes.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    SEAL_DIGITS = 8
};

/* Where the checksum's digits are; 0 if there are none. */
static size_t seal_offset(struct bytes text)
{
    const uint8_t *opening = memmem(text.data, text.size, SEAL_OPENING, strlen(SEAL_OPENING));
    size_t offset = opening ? opening - text.data + strlen(SEAL_OPENING) : 0;
    return offset + SEAL_DIGITS <= text.size ? offset : 0;
}

static void find_checksum(const char *path, struct bytes text, char digits[SEAL_DIGITS + 1])
{
    size_t offset = seal_offset(text);
    size_t after = offset + SEAL_DIGITS;
    uint64_t hash = XXH3_64bits(basename(path), strlen(basename(path)));
    hash = XXH3_64bits_withSeed(text.data, offset, hash);
    hash = XXH3_64bits_withSeed(text.data + after, text.size - after, hash);
    snprintf(digits, SEAL_DIGITS + 1, "%08" PRIx32, (uint32_t)hash);
}

/* The file's text, if its seal is whole; otherwise nothing. */
static struct bytes read_sealed(struct arena *arena, const char *path)
{
    struct bytes text;
    struct error error;
    char digits[SEAL_DIGITS + 1];
    if (!file_read_with_unix_lines(arena, path, &text, &error) || seal_offset(text) == 0)
        return (struct bytes){0};
    find_checksum(path, text, digits);
    return memcmp(text.data + seal_offset(text), digits, SEAL_DIGITS) == 0 ? text
                                                                           : (struct bytes){0};
}

bool refuse_to_replace(const char *path, struct error *error)
{
    return FAIL(error,
                "%s is not a generated file, or has been edited; move it, or choose another "
                "--output",
                path);
}

bool sealed_file_write(const char *path, struct bytes text, struct error *error)
{
    char digits[SEAL_DIGITS + 1];
    find_checksum(path, text, digits);
    memcpy((uint8_t *)text.data + seal_offset(text), digits, SEAL_DIGITS);
    if (access(path, F_OK) != 0)
        return file_write(path, text, error);
    struct arena arena = {0};
    struct bytes old = read_sealed(&arena, path);
    bool is_written = old.size == 0 ? refuse_to_replace(path, error)
                                    : bytes_equal(old, text) || file_write(path, text, error);
    arena_free(&arena);
    return is_written;
}

void sealed_cases_remove(const char *folder, const struct table *kept)
{
    struct arena arena = {0};
    struct names paths = files_in(&arena, folder, FOLDER_ITSELF, "");
    struct arena scratch = {0};
    FOR_EACH (path, paths.items, paths.count) {
        if (!table_find(kept, text_of(*path)) && case_format_of(*path) &&
            read_sealed(&scratch, *path).size > 0)
            unlink(*path);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    arena_free(&arena);
}
