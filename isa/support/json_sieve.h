/* Large JSON files, of which little is wanted. jansson reads slowly and takes ten times a file's
 * size, so the rest is cut from the text before it looks. */
#pragma once

#include "isa/support/json.h"

/* The members of an object that are wanted; the list ends with a zeroed one. For an array, it
 * applies to each item. */
struct json_sieve {
    const char *key;                /* "*" stands for any */
    const struct json_sieve *inner; /* NULL if the whole value is wanted */
};

enum {
    MOST_JSON_VALUES = 3 * 1000 * 1000
};

/* As json_of_file_with(), but each other member has the value 0, and only its quotes and brackets
 * are checked. It refuses to keep more than MOST_JSON_VALUES. */
json_t *json_sift(const struct json_sieve *sieve, size_t flags, const char *name,
                  struct bytes contents, struct error *error);
