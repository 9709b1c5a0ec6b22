/* The report of --json, written as the run goes, and read back by `runner merge`. docs/reports.md
 * describes its format. */
#pragma once

#include "runner/report/report.h"

enum {
    JSON_REPORT_FORMAT = 1
};

/* Its cases are read one at a time, so that it may be of any size. */
struct stored_report {
    const char *path;
    struct results results;  /* of the tallies, only the counts of what was not served */
    struct result *examples; /* the parts that pinpointing found: names, messages and differences */
    size_t example_count;
    size_t count; /* of its cases */
    size_t taken;
    struct result current; /* the last that was taken */

    FILE *file;
    struct buffer text;
    struct arena arena;
};

/* Reads all but the cases, into `arena`. The report takes over `file`, even if this fails. */
bool stored_report_open(struct arena *arena, const char *path, FILE *file,
                        struct stored_report *report, struct error *error);
/* Makes the next case, of `count`, the current one. */
bool stored_report_take(struct stored_report *report, struct error *error);
/* It may be zeroed, or closed already. */
void stored_report_close(struct stored_report *report);
