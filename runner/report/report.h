/* Every report is a format fed with the same results, one at a time, and then with their tallies.
 * A live run and a merge of stored ones therefore give the same reports. */
#pragma once

#include "runner/case/shard.h"
#include "runner/report/spool.h"
#include "runner/report/tally.h"
#include "runner/support/files.h"

struct plugin_results {
    const char *label;         /* the plugin's path and options */
    const char *runtime;       /* as the plugin names it; may be NULL */
    const char *rerun_command; /* a case's name goes after it */
    struct tally tally;
};

struct results {
    struct plugin_results *plugins;
    size_t plugin_count;
    const char *early_end; /* why the run stopped before its last case; otherwise NULL */
    const char *gap;       /* why cases that it was meant to check were not run; otherwise NULL */
    struct shard shard;
    const char *selection; /* a digest of which cases the whole run has, equal in all its shards */
    const char *extent; /* what a shard that ran to its end saw of the whole run; otherwise NULL */
};

struct report {
    const struct report_format *format;
    struct output_file file;
    size_t count; /* of the results so far */
    /* For the format's use. */
    struct buffer text;
    struct buffer scratch;
    struct spool held[MAX_RUNTIMES];
    int lost; /* the errno with which some held text could not be read back */
};

struct report_format {
    bool wants_details; /* see `struct result` */
    /* May be NULL. */
    void (*add)(struct report *report, const struct results *results, const struct result *result);
    /* The causes are sorted. */
    void (*finish)(struct report *report, const struct results *results);
};

/* bpf_conformance's lines for cases and its last line, and between them the summary. */
extern const struct report_format text_format;
/* The failures as they come, and the summary. */
extern const struct report_format terminal_format;
extern const struct report_format json_format, junit_format, markdown_format, html_format;

enum {
    MOST_REPORTS = 5
};

/* Starts zeroed, but for `results`. */
struct reports {
    struct results results;
    struct report items[MOST_REPORTS];
    size_t count;
};

/* With no path, it goes to standard output. */
bool reports_open(struct reports *reports, const struct report_format *format, const char *path,
                  struct error *error);
bool reports_want_details(const struct reports *reports);
void reports_add(struct reports *reports, const struct result *result);
/* Writes every report that it can, even if one fails. */
bool reports_finish(struct reports *reports, struct error *error);
/* A file that was not finished does not appear. */
void reports_free(struct reports *reports);

/* For formats: writes `report->text` to its file, and clears it. */
void report_flush(struct report *report);
/* For formats: the same, followed by what `report->held[index]` holds. */
void report_flush_held(struct report *report, size_t index);
/* For formats: appends the command that runs the case again. */
void append_rerun(struct buffer *out, const struct plugin_results *plugin, const char *name);
/* For formats: a very long message loses its middle. The text lasts until `scratch` changes. */
const char *message_to_show(struct buffer *scratch, const char *message);
