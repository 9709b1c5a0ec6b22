/* Whole files in; and by way of output.h, whole files out. */
#pragma once

#include "isa/support/arena.h"
#include "isa/support/json.h"
#include "runner/support/output.h"

#define LARGEST_INPUT_FILE (256 * MIB)

/* "-" is standard input. */
bool file_read(struct arena *arena, const char *path, struct bytes *contents, struct error *error);
/* The same with a lower limit, of whole MiB. */
bool file_read_at_most(size_t largest, struct arena *arena, const char *path,
                       struct bytes *contents, struct error *error);

/* The caller releases it. */
json_t *json_file_read(const char *path, struct error *error);

/* A report, a checkpoint or a manifest: a .json file whose first key is "format". */
bool file_is_own_json(const char *path);
