/* Files that appear complete or not at all. Each is written as a draft that has no name, so a
 * runner that is killed leaves nothing behind. Where a file system has no such files, as NFS has
 * none, the draft is a hidden file. A device, a pipe and standard output or error, even if that is
 * a file, are written directly. */
#pragma once

#include "isa/support/error.h"

#include <stdio.h>

/* Both exist, and are one regular file. */
bool paths_are_one_file(const char *left, const char *right);

/* By the name "-", or by any other. */
bool path_is_standard_output(const char *path);

/* fflush(), but errno names the cause even if it was an earlier write that failed. */
bool stream_flush(FILE *stream);

struct output_file {
    FILE *stream;
    char *path;
    /* The rest is private. */
    int descriptor;
    enum {
        OUTPUT_DIRECT,
        OUTPUT_NAMELESS,
        OUTPUT_HIDDEN
    } kind;
    char *hidden_path;
    bool replaces;
};

bool output_open(struct output_file *file, const char *path, struct error *error);
/* Puts the file in place. Closes it either way. */
bool output_commit(struct output_file *file, struct error *error);
void output_discard(struct output_file *file);

/* For what can be made again: it does not wait for the disk. */
bool file_write(const char *path, struct bytes contents, struct error *error);
/* Likewise, but it replaces nothing, not even a link: it then fails with errno EEXIST. */
bool file_create(const char *path, struct bytes contents, struct error *error);
/* For an only copy: even after a power cut, the file is the old one or the new one. */
bool file_write_durably(const char *path, struct bytes contents, struct error *error);

enum {
    MOST_REPLACEMENTS = 255 /* the count passes through an exit status */
};

/* Durable writes that wait for the disk together. A zeroed one is empty. */
struct replacements {
    struct output_file files[MOST_REPLACEMENTS];
    size_t count;
};

/* Writes a draft. There must be room; see replacements_are_full(). */
bool replacements_add(struct replacements *batch, const char *path, struct bytes contents,
                      struct error *error);
/* Puts the drafts in place, up to the first that fails. Empties the batch either way. */
bool replacements_commit(struct replacements *batch, struct error *error);

static inline bool replacements_are_full(const struct replacements *batch)
{
    return batch->count == MOST_REPLACEMENTS;
}

/* Like `mkdir -p`. */
bool directory_make(const char *path, struct error *error);
