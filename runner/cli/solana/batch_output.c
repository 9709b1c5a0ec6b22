#include "isa/solana/text_form.h"
#include "runner/cli/solana/batch.h"
#include "runner/support/files.h"
#include "runner/support/printable.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

const struct flag output_dir_flag = {"output-dir", FLAG_VALUE, "DIR",
                                     "Where to write. Nothing in it is deleted."};
const struct flag format_flag = {"output-format", FLAG_VALUE, "FORMAT",
                                 "auto, protobuf or flatbuffers."};

bool read_format_flag(const struct arguments *arguments, enum fixture_encoding *encoding,
                      struct error *error)
{
    const char *name = arguments_value(arguments, &format_flag);
    if (!name || text_spells(text_of(name), "auto"))
        return true;
    *encoding = text_spells(text_of(name), "protobuf") ? ENCODING_PROTOBUF : ENCODING_FLATBUFFERS;
    return *encoding == ENCODING_PROTOBUF || text_spells(text_of(name), "flatbuffers") ||
           FAIL(error, "--output-format takes auto, protobuf or flatbuffers, not '%s'", name);
}

/* With a slash at its end. */
static bool resolve(struct arena *arena, const char *path, struct text *real, struct error *error)
{
    char resolved[PATH_MAX];
    if (!realpath(path, resolved))
        return FAIL(error, "%s: %s", path, strerror(errno));
    *real = text_of(ARENA_JOIN(arena, resolved, resolved[1] ? "/" : ""));
    return true;
}

/* What an earlier run left in an output folder below the input folder is no input. */
static bool leave_out_outputs(struct batch *batch, const char *output_in_input, struct error *error)
{
    size_t kept = 0;
    FOR_EACH (file, batch->files.items, batch->files.count) {
        struct text name = batch_name(batch, file->path, false);
        if (!text_take_prefix(&name, output_in_input))
            batch->files.items[kept++] = *file;
    }
    if (kept < batch->files.count)
        print_line(stderr, arena_printf(batch->arguments->arena,
                                        "%zu files in the output folder %s are not read",
                                        batch->files.count - kept, batch->output));
    batch->files.count = kept;
    return kept > 0 || FAIL(error, "%s: no fixture or Context is there", batch->input);
}

bool batch_open_output(struct batch *batch, const char *fallback, struct error *error)
{
    struct arena *arena = batch->arguments->arena;
    const char *folder = arguments_value(batch->arguments, &output_dir_flag);
    struct text input;
    struct text output;
    batch->output = folder ? folder : fallback;
    if (!batch->output)
        return FAIL(error, "name a folder for the output with -o");
    if (!directory_make(batch->output, error) || !resolve(arena, batch->output, &output, error) ||
        !resolve(arena, batch->files.items[0].tree, &input, error))
        return false;
    if (!text_take_prefix(&input, output.data))
        return !text_take_prefix(&output, input.data) ||
               leave_out_outputs(batch, output.data, error);
    batch->input_in_output = input.data;
    FOR_EACH (file, batch->files.items, batch->files.count) {
        const char *name = ARENA_JOIN(arena, input.data, batch_name(batch, file->path, false).data);
        table_add(arena, &batch->taken_names, text_of(name), name);
    }
    return true;
}

/* Of the last output, from the output folder on. */
static struct text output_name(const struct batch *batch)
{
    return text_after(buffer_text(&batch->path), strlen(batch->output) + 1);
}

static bool takes_place_of(const struct batch *batch, const char *source)
{
    struct text name = output_name(batch);
    return batch->input_in_output && text_take_prefix(&name, batch->input_in_output) &&
           text_equals(name, batch_name(batch, source, false).data);
}

static bool make_folder(struct batch *batch, const char *path, struct error *error)
{
    struct bytes folder = {(const uint8_t *)path, strrchr(path, '/') - path};
    if (bytes_equal(folder, buffer_bytes(&batch->made_folder)))
        return true;
    buffer_clear(&batch->made_folder);
    buffer_append(&batch->made_folder, folder.data, folder.size);
    if (directory_make(buffer_string(&batch->made_folder), error))
        return true;
    buffer_clear(&batch->made_folder);
    return false;
}

const char *batch_output_path(struct batch *batch, const char *folder, const char *source,
                              const char *extension, struct error *error)
{
    /* Of a.instrctx and a.txnctx, the second becomes a.txnctx.fix. */
    for (int is_stem = extension != NULL; is_stem >= 0; is_stem--) {
        struct text name = batch_name(batch, source, is_stem);
        buffer_clear(&batch->path);
        buffer_printf(&batch->path, "%s/%s%s%.*s%s", batch->output, folder ? folder : "",
                      folder ? "/" : "", (int)name.size, name.data, extension ? extension : "");
        const char *path = buffer_string(&batch->path);
        if (takes_place_of(batch, source) ||
            table_add_name(batch->arguments->arena, &batch->taken_names, output_name(batch).data))
            return make_folder(batch, path, error) ? path : NULL;
    }
    error_set(error, "its output would replace another file of this run");
    return NULL;
}

static bool write_output(struct batch *batch, const char *path, const char *source,
                         struct text original, struct text contents, struct error *error)
{
    if (contents.size > LARGEST_INPUT_FILE)
        return FAIL(error, "its text would be larger than the limit of %zu MiB",
                    LARGEST_INPUT_FILE / MIB);
    if (!takes_place_of(batch, source))
        return file_write(path, bytes_of_text(contents), error);
    if (original.size > 0 && !text_form_comments_are_in(original, contents))
        return FAIL(error, "rewriting it would lose its comments; name another folder with -o");
    return replacements_add(&batch->rewritten, path, bytes_of_text(contents), error);
}

void batch_commit(struct batch *batch)
{
    struct error error;
    size_t count = batch->rewritten.count;
    if (replacements_commit(&batch->rewritten, &error))
        return;
    error_prepend(&error, "Up to %zu files stay as they were: ", count);
    batch_fail(batch, batch->input, error.message);
    batch->done -= count;
}

bool batch_write(struct batch *batch, const char *folder, const char *source, const char *extension,
                 const struct fixture *fixture)
{
    struct error error;
    struct buffer contents = {0};
    const char *path = fixture_write(&contents, fixture, &error)
                           ? batch_output_path(batch, folder, source, extension, &error)
                           : NULL;
    bool is_written =
        path && write_output(batch, path, source, fixture->text, buffer_text(&contents), &error);
    buffer_free(&contents);
    batch->done += is_written;
    if (replacements_are_full(&batch->rewritten))
        batch_commit(batch);
    return is_written || batch_fail(batch, source, error.message);
}

bool batch_copy(struct batch *batch, const char *folder, const char *source, struct error *error)
{
    const char *path = batch_output_path(batch, folder, source, NULL, error);
    if (!path || takes_place_of(batch, source))
        return path;
    struct arena arena = {0};
    struct bytes contents;
    struct stat original;
    bool is_copied =
        file_read(&arena, source, &contents, error) && file_write(path, contents, error);
    if (is_copied && stat(source, &original) == 0)
        chmod(path, original.st_mode & ACCESSPERMS);
    arena_free(&arena);
    return is_copied;
}
