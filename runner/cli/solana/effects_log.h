/* solana-conformance's logs: a folder for each side of a comparison, and in it a file of Effects as
 * text for each chunk of cases. */
#pragma once

#include "runner/cli/solana/batch.h"
#include "runner/support/files.h"

struct effects_log {
    size_t chunk_size;
    size_t entries; /* in the open chunk */
    const char *folders[MAX_RUNTIMES + 1];
    struct output_file files[MAX_RUNTIMES + 1];
    char *buffers[MAX_RUNTIMES + 1];
    size_t side_count;
    struct buffer entry;
};

/* A side whose name another has gets a number after it. */
void effects_log_add_side(struct effects_log *log, struct arena *arena, const char *name);
/* `effects` has a pointer for each side, NULL where there were none. */
bool effects_log_write(struct effects_log *log, struct batch *batch, struct trial *trial,
                       const struct bytes *const *effects, struct error *error);
bool effects_log_close(struct effects_log *log, struct error *error);
