/* The end of a report as plain text, and the pieces of it that other formats lay out their own way.
 */
#pragma once

#include "runner/report/report.h"

/* The results by group, the failures by cause, and the notes. */
void summary_write(struct buffer *out, const struct results *results);

/* "Passed N out of T tests." Returns whether that is good news. */
bool summary_write_total(struct buffer *out, const struct results *results);

/* A line for each harness that was not served, for a shard, and for an early end. */
void summary_write_notes(struct buffer *out, const struct results *results);

/* The plugin's largest causes, each with an example. Every line is indented. */
void summary_write_causes(struct buffer *out, const struct plugin_results *plugin);

/* A line for each difference or, if there is none, for the message. */
void summary_write_evidence(struct buffer *out, const char *indent, const char *message,
                            const struct comparison *comparison);

/* Such as "12/13, 2 skipped". */
void summary_write_counts(struct buffer *out, const struct counts *counts);

/* The table of results by group: the groups that have any, and last the total. */
struct group_rows {
    struct group_row {
        const char *name;
        struct counts counts[MAX_RUNTIMES];
    } * items;
    size_t count;
};

struct group_rows summary_group_rows(struct arena *arena, const struct results *results);
