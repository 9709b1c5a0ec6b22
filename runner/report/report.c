#include "runner/report/report.h"

#include "runner/support/printable.h"

#include <errno.h>

enum {
    LONGEST_MESSAGE = 4000
};

bool reports_open(struct reports *reports, const struct report_format *format, const char *path,
                  struct error *error)
{
    struct report *report = &reports->items[reports->count];
    *report = (struct report){.format = format, .file.stream = stdout};
    if (path && !output_open(&report->file, path, error))
        return false;
    reports->count++;
    return true;
}

bool reports_want_details(const struct reports *reports)
{
    for (size_t i = 0; i < reports->count; i++)
        if (reports->items[i].format->wants_details)
            return true;
    return false;
}

void reports_add(struct reports *reports, const struct result *result)
{
    tally_add(&reports->results.plugins[result->plugin].tally, result);
    if (result->omission == OMISSION_OTHER_HARNESS)
        return;
    FOR_EACH (report, reports->items, reports->count) {
        if (report->format->add)
            report->format->add(report, &reports->results, result);
        report->count++;
    }
}

bool reports_finish(struct reports *reports, struct error *error)
{
    bool are_written = true;
    for (size_t i = 0; i < reports->results.plugin_count; i++)
        tally_sort_causes(&reports->results.plugins[i].tally);
    FOR_EACH (report, reports->items, reports->count) {
        report->format->finish(report, &reports->results);
        if (report->lost)
            are_written = FAIL(error, "cannot read a temporary file: %s", strerror(report->lost));
        else if (report->file.path)
            are_written &= output_commit(&report->file, error);
    }
    return are_written;
}

void reports_free(struct reports *reports)
{
    FOR_EACH (report, reports->items, reports->count) {
        if (report->file.path)
            output_discard(&report->file);
        for (size_t i = 0; i < COUNT_OF(report->held); i++)
            spool_free(&report->held[i]);
        buffer_free(&report->text);
        buffer_free(&report->scratch);
    }
    for (size_t i = 0; i < reports->results.plugin_count; i++)
        tally_free(&reports->results.plugins[i].tally);
}

void report_flush(struct report *report)
{
    fwrite_unlocked(buffer_text(&report->text).data, 1, report->text.size, report->file.stream);
    buffer_clear(&report->text);
}

void report_flush_held(struct report *report, size_t index)
{
    report_flush(report);
    if (!spool_pour(&report->held[index], report->file.stream))
        report->lost = errno;
}

void append_rerun(struct buffer *out, const struct plugin_results *plugin, const char *name)
{
    buffer_printf(out, "%s %s", plugin->rerun_command, name[0] == '-' ? "./" : "");
    append_shell_word(out, name);
}

const char *message_to_show(struct buffer *scratch, const char *message)
{
    size_t size = strlen(message);
    if (size <= LONGEST_MESSAGE)
        return message;
    buffer_clear(scratch);
    buffer_printf(scratch, "%.*s ... %s", LONGEST_MESSAGE / 2, message,
                  message + size - LONGEST_MESSAGE / 2);
    return buffer_string(scratch);
}
