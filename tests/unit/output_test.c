/* Drafts on a file system that has no nameless files, such as NFS. */
#include "isa/support/text.h"
#include "runner/support/files.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* It takes the place of the C library's in this program. */
int open_without_nameless_files(const char *path, int flags, mode_t mode) __asm__("open");
int open_without_nameless_files(const char *path, int flags, mode_t mode)
{
    errno = EOPNOTSUPP;
    return (flags & O_TMPFILE) == O_TMPFILE ? -1 : openat(AT_FDCWD, path, flags, mode);
}

static size_t count_files(const char *pattern)
{
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void assert_holds(const char *path, const char *text)
{
    struct arena arena = {0};
    struct bytes contents;
    assert_true(file_read(&arena, path, &contents, &(struct error){0}));
    assert_true(text_equals(text_of_bytes(contents), text));
    arena_free(&arena);
}

static void a_hidden_draft_is_put_in_place_or_removed(void **state)
{
    (void)state;
    char folder[] = "/tmp/lockstep-XXXXXX";
    struct error error;
    struct output_file file;
    struct stat replaced;
    assert_int_equal(chdir(mkdtemp(folder)), 0);
    assert_true(file_write("a", bytes_of_text(text_of("first")), &error));
    assert_int_equal(chmod("a", S_IRUSR | S_IWUSR), 0);

    assert_true(output_open(&file, "a", &error));
    fputs("abandoned", file.stream);
    assert_int_equal(count_files(".*.part"), 1);
    output_discard(&file);
    assert_holds("a", "first");

    assert_true(file_write_durably("a", bytes_of_text(text_of("second")), &error));
    assert_holds("a", "second");
    assert_int_equal(stat("a", &replaced), 0);
    assert_int_equal(replaced.st_mode & ACCESSPERMS, S_IRUSR | S_IWUSR);
    assert_int_equal(unlink("a"), 0);
    assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_hidden_draft_is_put_in_place_or_removed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
