/* A case is written piece by piece: building a tree for it would cost more than running it. */
#include "runner/report/json_report.h"

#include "runner/support/printable.h"

#include <jansson.h>

static int append_piece(const char *piece, size_t size, void *buffer)
{
    buffer_append(buffer, piece, size);
    return 0;
}

/* Bytes that are not UTF-8 become escapes. */
static void write_escaped(struct buffer *out, const char *string)
{
    json_t *text = json_string(string);
    if (!text) {
        struct buffer printable = {0};
        append_printable(&printable, string);
        text = json_string(buffer_string(&printable));
        buffer_free(&printable);
    }
    json_dump_callback(text, append_piece, out, JSON_ENCODE_ANY);
    json_decref(text);
}

/* Leaves out `before` too if `string` is NULL. */
static void write_string(struct buffer *out, const char *before, const char *string)
{
    if (!string)
        return;
    buffer_append_string(out, before);
    size_t plain = 0;
    while (is_plain(string[plain]) && string[plain] != '"' && string[plain] != '\\')
        plain++;
    if (string[plain]) {
        write_escaped(out, string);
        return;
    }
    buffer_append_string(out, "\"");
    buffer_append(out, string, plain);
    buffer_append_string(out, "\"");
}

static void write_number(struct buffer *out, const char *before, size_t number)
{
    buffer_append_string(out, before);
    buffer_append_decimal(out, number);
}

static void write_differences(struct buffer *out, const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++) {
        const struct difference *difference = &comparison->differences[i];
        buffer_append_string(out, i == 0 ? ",\"differences\":[" : ",");
        write_string(out, "{\"field\":", difference->field);
        write_string(out, ",\"expected\":", difference->expected);
        write_string(out, ",\"actual\":", difference->actual);
        buffer_append_string(out, difference->actual ? "}" : ",\"actual\":null}");
    }
    buffer_append_string(out, comparison->count > 0 ? "]" : "");
}

static void write_opening(struct buffer *out)
{
    buffer_printf(out, "{\"format\":%d,\"cases\":[", JSON_REPORT_FORMAT);
}

static void add(struct report *report, const struct results *results, const struct result *result)
{
    (void)results;
    struct buffer *out = &report->text;
    if (report->count == 0)
        write_opening(out);
    write_string(out, report->count == 0 ? "\n{\"name\":" : ",\n{\"name\":", result->name);
    write_string(out, ",\"rerun_name\":", result->rerun_name);
    write_number(out, ",\"position\":", result->position);
    write_number(out, ",\"plugin\":", result->plugin);
    write_string(out, ",\"harness\":", result->harness ? result->harness->name : NULL);
    write_string(out, ",\"group\":", result_group_name(result));
    write_string(out, ",\"verdict\":", verdict_name(result->verdict.kind));
    write_string(out, ",\"status\":", result->status);
    write_string(out, ",\"message\":", result->verdict.message);
    write_string(out, ",\"cause\":", result->cause);
    write_differences(out, &result->verdict.comparison);
    for (size_t i = 0; i < result->instructions.count; i++)
        write_string(out, i == 0 ? ",\"instructions\":[" : ",", result->instructions.items[i]);
    buffer_append_string(out, result->instructions.count > 0 ? "]" : "");
    write_string(out, ",\"program\":", result->program);
    buffer_append_string(out, "}");
    report_flush(report);
}

static void write_by_harness(struct buffer *out, const char *key,
                             const size_t counts[MAX_HARNESSES])
{
    const char *separator = "";
    buffer_printf(out, ",\"%s\":{", key);
    for (size_t i = 0; harness_at(i); i++) {
        if (counts[i] == 0)
            continue;
        write_string(out, separator, harness_at(i)->name);
        write_number(out, ":", counts[i]);
        separator = ",";
    }
    buffer_append_string(out, "}");
}

static void write_examples(struct buffer *out, const struct tally *tally)
{
    size_t count = 0;
    for (size_t i = 0; i < tally->cause_count; i++) {
        const struct cause *cause = tally->causes[i];
        if (!cause->is_pinpointed)
            continue;
        buffer_append_string(out, count++ == 0 ? ",\"examples\":[" : ",");
        write_string(out, "{\"name\":", cause->example);
        write_string(out, ",\"message\":", cause->message);
        write_differences(out, &cause->comparison);
        buffer_append_string(out, "}");
    }
    buffer_append_string(out, count > 0 ? "]" : "");
}

static void write_plugin(struct buffer *out, const struct plugin_results *plugin)
{
    write_string(out, "{\"plugin\":", plugin->label);
    write_string(out, ",\"runtime\":", plugin->runtime);
    write_string(out, ",\"rerun\":", plugin->rerun_command);
    for (int kind = 0; kind < VERDICT_KIND_COUNT; kind++) {
        write_string(out, kind == 0 ? ",\"counts\":{" : ",", verdict_name(kind));
        write_number(out, ":", plugin->tally.total.of[kind]);
    }
    buffer_append_string(out, "}");
    write_by_harness(out, "not_served", plugin->tally.not_served);
    write_by_harness(out, "sweeps_not_served", plugin->tally.files_not_served);
    write_examples(out, &plugin->tally);
    buffer_append_string(out, "}");
}

static void finish(struct report *report, const struct results *results)
{
    struct buffer *out = &report->text;
    if (report->count == 0)
        write_opening(out);
    for (size_t i = 0; i < results->plugin_count; i++) {
        buffer_append_string(out, i == 0 ? "\n],\"plugins\":[\n" : ",\n");
        write_plugin(out, &results->plugins[i]);
    }
    buffer_append_string(out, "\n]");
    if (results->shard.count > 0)
        buffer_printf(out, ",\"shard\":\"%u/%u\",\"selection\":\"%s\"", results->shard.number,
                      results->shard.count, results->selection);
    write_string(out, ",\"extent\":", results->extent);
    write_string(out, ",\"gap\":", results->gap);
    buffer_printf(out, ",\"complete\":%s}\n", results->early_end ? "false" : "true");
    report_flush(report);
}

const struct report_format json_format = {.wants_details = true, .add = add, .finish = finish};
