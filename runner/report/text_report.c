/* The two reports for standard output. */
#include "runner/report/summary.h"
#include "runner/report/terminal.h"
#include "runner/support/printable.h"

static void append_subject(struct buffer *out, const struct results *results,
                           const struct result *result)
{
    append_quoted(out, result->name);
    if (results->plugin_count > 1) {
        buffer_append_string(out, " on ");
        append_quoted(out, results->plugins[result->plugin].label);
    }
}

static void append_message(struct buffer *out, struct report *report, const char *message)
{
    if (message) {
        buffer_append_string(out, " ");
        append_printable(out, message_to_show(&report->scratch, message));
    }
    buffer_append_string(out, "\n");
}

static void add_text(struct report *report, const struct results *results,
                     const struct result *result)
{
    static const char *const progress[VERDICT_KIND_COUNT] = {
        [VERDICT_PASS] = " succeeded", [VERDICT_FAIL] = " failed:",   [VERDICT_ERROR] = " error:",
        [VERDICT_SKIP] = " skipped:",  [VERDICT_KNOWN] = " excused:",
    };
    /* The lines under "Test results:" come after the run. */
    struct buffer *listing = &report->held[0].text;
    buffer_append_string(listing, verdict_name(result->verdict.kind));
    buffer_append_string(listing, ": ");
    size_t name_at = listing->size;
    append_subject(listing, results, result);
    size_t message_at = listing->size;
    append_message(listing, report, result->verdict.message);

    struct buffer *line = &report->text;
    buffer_append_string(line, "Test ");
    buffer_append(line, listing->data + name_at, message_at - name_at);
    buffer_append_string(line, progress[result->verdict.kind]);
    buffer_append(line, listing->data + message_at, listing->size - message_at);
    report_flush(report);
    spool_settle(&report->held[0]);
}

static void finish_text(struct report *report, const struct results *results)
{
    buffer_append_string(&report->text, "Test results:\n");
    report_flush_held(report, 0);
    summary_write(&report->text, results);
    summary_write_total(&report->text, results);
    buffer_append_string(&report->text, "\n");
    report_flush(report);
}

const struct report_format text_format = {.add = add_text, .finish = finish_text};

/* A line starts by erasing the progress bar. */
static void add_to_terminal(struct report *report, const struct results *results,
                            const struct result *result)
{
    struct buffer *line = &report->text;
    if (!verdict_is_failure(&result->verdict))
        return;
    buffer_append_string(line, ERASE_LINE);
    append_coloured(line, RED, verdict_name(result->verdict.kind));
    buffer_append_string(line, ": ");
    append_subject(line, results, result);
    append_message(line, report, result->verdict.message);
    report_flush(report);
}

static void finish_terminal(struct report *report, const struct results *results)
{
    struct buffer *text = &report->text;
    struct buffer *total = &report->scratch;
    summary_write(text, results);
    buffer_clear(total);
    bool has_passed = summary_write_total(total, results);
    append_coloured(text, has_passed ? GREEN : RED, buffer_string(total));
    buffer_append_string(text, "\n");
    report_flush(report);
}

const struct report_format terminal_format = {.add = add_to_terminal, .finish = finish_terminal};
