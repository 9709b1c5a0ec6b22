/* `runner export`: any selection of cases as plain files in one flat folder, which is all that
 * bpf_conformance's runner searches. */
#include "isa/support/table.h"
#include "runner/case/case_writer.h"
#include "runner/cli/commands.h"
#include "runner/cli/shared_flags.h"
#include "runner/support/files.h"
#include "runner/support/printable.h"

#include <ctype.h>
#include <sys/stat.h>

/* Marks a file as ours to replace. */
#define EXPORT_MARK "Exported from "

static const struct flag output_flag = {"output", FLAG_VALUE, "DIR", "The folder to write to."};

struct exporter {
    struct arena *arena;
    struct arena scratch;
    const char *folder;
    struct selection selection;
    struct table uses; /* how often each name has been wanted */
    size_t written;
    size_t left_out;
    size_t bad_files;
    struct error *error;
};

/* False if something is there that no export wrote. */
static bool is_free(struct arena *arena, const char *path, struct bytes *present)
{
    struct stat file;
    *present = (struct bytes){0};
    if (lstat(path, &file) != 0)
        return true;
    if (!S_ISREG(file.st_mode) || !file_read(arena, path, present, &(struct error){0}))
        return false;
    struct text text = text_of_bytes(*present);
    text_take_until(&text, ' '); /* what starts a comment in this format */
    return text_take_prefix(&text, EXPORT_MARK);
}

/* Names that differ only in case are one name to some file systems. */
static unsigned *uses_of(struct exporter *exporter, const char *stem, const char *extension)
{
    char *name = arena_printf(&exporter->scratch, "%s%s", stem, extension);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((uint8_t)*letter);
    unsigned *uses = table_find(&exporter->uses, text_of(name));
    if (!uses) {
        uses = ARENA_NEW(exporter->arena, unsigned, 1);
        table_add(exporter->arena, &exporter->uses,
                  text_of(arena_copy_string(exporter->arena, name)), uses);
    }
    return uses;
}

static const char *choose_path(struct exporter *exporter, const struct test_file *file,
                               const struct test_case *test, struct bytes *present)
{
    struct arena *scratch = &exporter->scratch;
    const char *extension = test->harness->extension;
    struct text within_tree = text_of(test_file_name_in_tree(file));
    if (case_format_of(file->path))
        within_tree.size = strrchr(within_tree.data, '.') - within_tree.data;
    const char *stem =
        file_stem_of(scratch, arena_printf(scratch, "%.*s %s", (int)within_tree.size,
                                           within_tree.data, test->label ? test->label : ""));
    unsigned *uses = uses_of(exporter, stem, extension);
    const char *path;
    do
        path = arena_printf(scratch, "%s/%s%s%s", exporter->folder, stem,
                            ++*uses > 1 ? arena_printf(scratch, ".%u", *uses) : "", extension);
    while (!is_free(scratch, path, present));
    return path;
}

static bool export_case(void *owner, const struct test_file *file, const struct test_case *test)
{
    struct exporter *exporter = owner;
    struct arena *scratch = &exporter->scratch;
    arena_reset(scratch);
    if (test->file_error) {
        exporter->bad_files++;
        print_line(stderr, test->file_error);
        return true;
    }
    if (test->skip_reason ||
        !features_cover(selection_features(&exporter->selection, test->harness, false),
                        test->needs)) {
        exporter->left_out++;
        return true;
    }
    const char *heading = arena_printf(scratch, EXPORT_MARK "%s", test_case_name(scratch, test));
    exporter->written++;
    struct bytes present;
    const char *path = choose_path(exporter, file, test, &present);
    struct bytes contents = case_to_file(scratch, test, heading);
    return bytes_equal(contents, present) || file_write(path, contents, exporter->error);
}

static enum exit_status export_main(const struct arguments *arguments, struct error *error)
{
    struct exporter exporter = {.arena = arguments->arena,
                                .folder = arguments_value(arguments, &output_flag),
                                .error = error};
    struct test_paths paths;
    struct name_filter filter;
    if (!exporter.folder)
        return UNUSABLE(error, "say where to write with --output DIR");
    if (!read_case_flags(arguments, &paths, &filter, error) ||
        !read_selection_flags(arguments, &exporter.selection, error))
        return EXIT_UNUSABLE;
    struct test_files files = test_files_of(arguments->arena, paths, is_test_name);
    bool is_done = directory_make(exporter.folder, error) &&
                   cases_load(&files, filter, export_case, &exporter);
    arena_free(&exporter.scratch);
    if (!is_done)
        return EXIT_UNUSABLE;
    printf("Exported %zu cases; %zu were left out, and %zu files could not be read.\n",
           exporter.written, exporter.left_out, exporter.bad_files);
    if (exporter.bad_files > 0)
        return EXIT_FAILED;
    return exporter.written > 0 ? EXIT_PASSED : UNUSABLE(error, "nothing was exported");
}

const struct command export_command = {
    .name = "export",
    .operands = "[FILE | FILE:CASE | DIR]...",
    .summary = "Write cases, sweeps included, as plain test files.",
    .flags = (const struct flag *const[]){&output_flag, CASE_FLAGS, SELECTION_FLAGS, NULL},
    .run = export_main,
};
