/* Files that appear complete or not at all. */
#pragma once

#include "isa/support/error.h"

#include <stdio.h>

/* Both exist, and are one regular file. */
bool paths_are_one_file(const char *left, const char *right);

/* By the name "-", or by any other. */
bool path_is_standard_output(const char *path);

/* Written under a temporary name, and put in place by output_commit(). A device, a pipe and
 * standard output or error, even if that is a file, are written directly. Under sudo, a new file
 * belongs to the calling user. */
struct output_file {
    FILE *stream;
    char *path;
    char *temporary_path;
};

bool output_open(struct output_file *file, const char *path, struct error *error);
/* Closes the file either way. */
bool output_commit(struct output_file *file, struct error *error);
void output_discard(struct output_file *file);

bool file_write(const char *path, struct bytes contents, struct error *error);

/* Like `mkdir -p`. */
bool directory_make(const char *path, struct error *error);
