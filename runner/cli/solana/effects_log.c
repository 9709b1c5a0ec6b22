#include "runner/cli/solana/effects_log.h"

#include <errno.h>

/* An entry is larger than stdio's own buffer. */
#define LOG_BUFFER_SIZE (256 * KIB)

void effects_log_add_side(struct effects_log *log, struct arena *arena, const char *name)
{
    for (size_t i = 0; i < log->side_count; i++)
        if (strcmp(log->folders[i], name) == 0)
            name = arena_printf(arena, "%s-%zu", name, log->side_count + 1);
    log->buffers[log->side_count] = arena_allocate(arena, LOG_BUFFER_SIZE);
    log->folders[log->side_count++] = name;
}

static void discard_chunk(struct effects_log *log)
{
    for (size_t i = 0; i < log->side_count; i++)
        output_discard(&log->files[i]);
}

/* The sides of a chunk are read together, so after one that is lost the rest are left out. */
static bool end_chunk(struct effects_log *log, struct error *error)
{
    bool is_written = true;
    for (size_t i = 0; is_written && i < log->side_count && log->files[i].stream; i++)
        is_written = output_commit(&log->files[i], error);
    discard_chunk(log);
    log->entries = 0;
    return is_written;
}

static bool start_chunk(struct effects_log *log, struct batch *batch, const char *first,
                        struct error *error)
{
    for (size_t i = 0; i < log->side_count; i++) {
        const char *path = batch_output_path(batch, log->folders[i], first, TEXT_EXTENSION, error);
        if (!path || !output_open(&log->files[i], path, error)) {
            discard_chunk(log);
            return false;
        }
        setbuffer(log->files[i].stream, log->buffers[i], LOG_BUFFER_SIZE);
    }
    return true;
}

static void format_entry(struct buffer *entry, struct text name, struct trial *trial,
                         const struct bytes *effects)
{
    buffer_clear(entry);
    buffer_append(entry, name.data, name.size);
    buffer_append_string(entry, ":\n");
    if (!effects ||
        !effects_write_text(entry, &trial->arena, solana_harness_of(trial->test.harness), *effects))
        buffer_append_string(entry, "None\n");
    buffer_append_string(entry, "\n--------------------\n");
}

bool effects_log_write(struct effects_log *log, struct batch *batch, struct trial *trial,
                       const struct bytes *const *effects, struct error *error)
{
    if (log->entries == 0 && !start_chunk(log, batch, trial->test.path, error))
        return false;
    for (size_t i = 0; i < log->side_count; i++) {
        if (i == 0 || !effects[i] || !effects[i - 1] || !bytes_equal(*effects[i], *effects[i - 1]))
            format_entry(&log->entry, batch_name(batch, trial->test.path, true), trial, effects[i]);
        if (fwrite(log->entry.data, 1, log->entry.size, log->files[i].stream) < log->entry.size) {
            error_set(error, "%s: %s", log->files[i].path, strerror(errno));
            discard_chunk(log);
            return false;
        }
    }
    return ++log->entries < log->chunk_size || end_chunk(log, error);
}

bool effects_log_close(struct effects_log *log, struct error *error)
{
    buffer_free(&log->entry);
    return end_chunk(log, error);
}
