/* Turns test files into cases. Nothing is dropped: a file that is bad, or that a regular expression
 * leaves out, arrives as a case with a `file_error` or a `skip_reason`. */
#pragma once

#include "isa/harness.h"
#include "isa/support/pattern.h"
#include "runner/case/finder.h"

struct name_filter {
    /* Both look at a file's base name, and at "base name:label" in a file of many cases. */
    const struct pattern *include;
    const struct pattern *exclude;
    struct shard shard;               /* cases of other shards do not arrive at all */
    uint32_t unserved;                /* see `case_file.unserved` */
    const struct case_format *format; /* of every file, whatever its name; may be NULL */
    const struct harness *assumed;    /* see `case_file.assumed` */
};

/* The case lasts for the call. False asks for no more. */
typedef bool case_visitor(void *owner, const struct test_file *file, const struct test_case *test);

/* False if the visitor asked to stop. */
bool cases_load(const struct test_files *files, struct name_filter filter, case_visitor *visit,
                void *owner);

struct load_progress {
    size_t files_done;
    size_t position;          /* of the next case */
    size_t bad_files_of_many; /* which every shard reads, but only one reports */
    /* If not 0, loading ends before a file that is larger or includes a larger one, or that may not
     * be a regular one. */
    size_t largest_file;
};

/* The same, from where `progress` stands. */
bool cases_load_rest(const struct test_files *files, struct name_filter filter,
                     struct load_progress *progress, case_visitor *visit, void *owner);

/* The one case at `path`, which may be "file:label", copied to `arena`. */
bool case_load_one(struct arena *arena, const char *path, struct test_case *test,
                   struct error *error);
