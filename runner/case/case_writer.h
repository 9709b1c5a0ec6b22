/* Cases on their way into files. */
#pragma once

#include "isa/harness.h"

/* The case as a file's text, under a comment that holds `heading`. */
struct bytes case_to_file(struct arena *arena, const struct test_case *test, const char *heading);

/* A short file name without an extension, made of the digits, dashes and letters of `name`,
 * in any script. */
const char *file_stem_of(struct arena *arena, const char *name);
