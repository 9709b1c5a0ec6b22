/* The files of a project that may be a stranger's: listed and read without leaving its folder. */
#pragma once

#include "isa/support/json_sieve.h"
#include "isa/support/names.h"
#include "isa/support/table.h"

enum reach {
    FOLDER_ITSELF,
    WHOLE_TREE, /* but for dependencies and caches */
};

/* The files with that extension, sorted. A link counts if it leads to a file within `folder`. A
 * folder that cannot be listed stands for its files, so that reading it tells why. */
struct names files_in(struct arena *arena, const char *folder, enum reach reach,
                      const char *extension);
/* The real path of the folder that holds `path`. */
const char *folder_of(struct arena *arena, const char *path);
/* Whether `path` leads to a regular file within `folder`. */
bool is_file_within(const char *folder, const char *path);
/* As file_read(), with LF for each CRLF. */
bool file_read_with_unix_lines(struct arena *arena, const char *path, struct bytes *contents,
                               struct error *error);
bool string_ends_with(const char *string, const char *ending);
/* Likewise, in any case. */
bool has_extension(const char *path, const char *extension);

/* JSON files, each read once, and released together. A zeroed one with an arena is ready. */
struct json_shelf {
    struct arena *arena;
    json_t *files; /* by path */
    struct table listings[WHOLE_TREE + 1];
};

/* Every call must give the same sieve. */
const json_t *json_shelf_read(struct json_shelf *shelf, const struct json_sieve *sieve,
                              const char *path, struct error *error);
/* As files_in(), for JSON files, and once for each folder. */
struct names json_shelf_list(struct json_shelf *shelf, const char *folder, enum reach reach);
void json_shelf_close(struct json_shelf *shelf);

/* Follows keys, which end in NULL; NULL where one is missing. */
const json_t *json_at(const json_t *json, ...) __attribute__((sentinel));
#define JSON_STRING_AT(...) json_string_value(json_at(__VA_ARGS__, NULL))
