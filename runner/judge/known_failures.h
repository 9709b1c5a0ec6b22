/* A list of cases that are expected to fail. Each line names cases by the end of their path, with
 * shell wildcards if it likes, and the comment on or above it is the reason. A listed case that
 * fails is excused, and one that passes fails the run. */
#pragma once

#include "isa/support/table.h"
#include "runner/judge/judge.h"

struct known_failure {
    const char *name;
    const char *reason;
    unsigned line;
    bool is_used;
    const char *file_pattern;
    const char *label_pattern;  /* may be NULL */
    struct known_failure *next; /* with the same key, in the order of the list */
};

struct known_failures {
    const char *path;
    struct known_failure *entries;
    size_t count;
    const char *working_directory;
    /* A long list is mostly plain names. An entry's key is as much of "base name:label" as has no
     * wildcards, which may be nothing. */
    struct table by_key;
};

bool known_failures_parse(struct arena *arena, const char *path, struct bytes contents,
                          struct known_failures *list, struct error *error);
bool known_failures_read(struct arena *arena, const char *path, struct known_failures *list,
                         struct error *error);

/* Changes the verdict if the list names the trial's case. */
void known_failures_apply(struct known_failures *list, struct trial *trial,
                          struct verdict *verdict);
