/* What solc-diff reads: sources, test files, and the inputs of solidity-fuzzing's AFL target. Those
 * are a source, calldata, the source's size in two little-endian bytes, and the bytes CA FE. */
#pragma once

#include "isa/evm/solidity/messages.h"

struct input_paths {
    const char **items;
    size_t count;
    size_t passed_over; /* files in folders that are none of the above, or lie outside */
    bool has_folder;
};

/* Adds a file, or the inputs under a folder in the order of their names. */
bool input_paths_add(struct arena *arena, struct input_paths *paths, const char *path,
                     struct error *error);

/* The sources, with the calls and builds that the file names. NULL on failure. A file is read as
 * AFL's if `is_afl`, if it has the trailer, or if it is not named like a source. */
solidity_context *input_read(struct arena *arena, const char *path, bool is_afl,
                             struct error *error);

/* The same, for `contents` that stand for the file. */
solidity_context *input_of_bytes(struct arena *arena, const char *path, struct bytes contents,
                                 bool is_afl, struct error *error);

/* Adds a sequence that deploys without arguments and makes those calls. */
void context_add_calls(struct arena *arena, solidity_context *context, const struct bytes *calls,
                       size_t count);
