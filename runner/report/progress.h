/* A terminal's progress bar, with the time left. A file of many cases does not say how many it has,
 * so a run that lasts spends a tenth of its time counting them, and estimates until it is done. */
#pragma once

#include "runner/case/loader.h"

struct progress {
    struct test_paths paths;
    const struct name_filter *filter;
    int64_t started;

    size_t done;
    size_t failed;
    int64_t next_drawing;
    struct finder *uncounted;
    size_t single_cases;
    size_t files_of_many;
    size_t files_counted; /* of those */
    size_t many_cases;    /* in those */
};

/* Notes a finished case, and draws the bar if it is time. */
void progress_advance(struct progress *progress, bool has_failed);
void progress_free(struct progress *progress);
