#include "runner/solc/diff/matrix_report.h"

#include "isa/evm/solidity/cause.h"
#include "isa/evm/solidity/solidity.h"
#include "isa/evm/solidity/version.h"
#include "runner/support/printable.h"

#include <inttypes.h>

enum {
    MOST_MESSAGE_LINES = 12
};

const char *matrix_verdict_name(enum matrix_verdict verdict)
{
    static const char *const names[MATRIX_VERDICT_COUNT] = {"NOT_CHECKED", "OK", "COMPILE_ERROR",
                                                            "INTERNAL_ERROR", "MISMATCH"};
    return names[verdict];
}

#define SAY(arena, ...) print_line(stdout, arena_printf(arena, __VA_ARGS__))

/* With its compiler, if there are several. */
static const char *label_of(struct arena *arena, const struct rig *rig, const struct cell *cell)
{
    uint32_t version = compiler_version(rig, cell->compiler);
    size_t namesakes = 0;
    for (size_t i = 0; i < rig_settings(rig)->plugin_count; i++)
        namesakes += compiler_version(rig, i) == version;
    if (rig_settings(rig)->plugin_count == 1)
        return cell->behaviour->build;
    return arena_printf(arena, "0.%u.%u%s %s", SOLC_MINOR(version), SOLC_PATCH(version),
                        namesakes > 1 ? arena_printf(arena, "#%zu", cell->compiler + 1) : "",
                        cell->behaviour->build);
}

static const char *first_line(struct arena *arena, const char *message)
{
    return arena_printf(arena, "%.*s", (int)smaller_of(strcspn(message, "\n"), 100), message);
}

static const char *result_of(struct arena *arena, const struct rig *rig, const struct cell *cell)
{
    const struct contrast *contrast = &cell->contrast;
    if (contrast->kind == CONTRAST_FIELD)
        return arena_printf(arena, "MISMATCH with %s in %s", label_of(arena, rig, cell->against),
                            step_field_name(contrast->field));
    if (contrast->kind != CONTRAST_NONE && contrast->culprit != cell->behaviour)
        return arena_printf(arena, "not compared, as %s failed",
                            label_of(arena, rig, cell->against));
    if (contrast->kind != CONTRAST_NONE)
        return arena_printf(arena, "FAILED: %s", contrast_symptom(arena, contrast));
    if (cell->behaviour->result != RESULT_BUILT)
        return arena_printf(arena, "not built: %s", first_line(arena, cell->behaviour->message));
    if (!cell->against)
        return "baseline";
    return arena_printf(
        arena, "same as %s in %zu calls%s", label_of(arena, rig, cell->against), contrast->agreed,
        contrast->set_aside > 0
            ? arena_printf(arena, "; %zu set aside, as %s", contrast->set_aside, contrast->caveat)
            : "");
}

void matrix_print_table(struct arena *arena, const struct rig *rig, const struct matrix *matrix)
{
    int width = 0;
    for (size_t i = 0; i < matrix->count; i++)
        width = (int)larger_of(width, strlen(label_of(arena, rig, &matrix->cells[i])));
    SAY(arena, "  %-*s  %6s  %s", width, "build", "bytes", "result");
    FOR_EACH (cell, matrix->cells, matrix->count)
        SAY(arena, "  %-*s  %6s  %s", width, label_of(arena, rig, cell),
            cell->behaviour->result == RESULT_BUILT
                ? arena_printf(arena, "%" PRIu64, cell->behaviour->code_size)
                : "-",
            result_of(arena, rig, cell));
}

static void print_call(struct arena *arena, const solidity_step *step, bool is_deployment)
{
    const solidity_call *call = step->call;
    struct buffer line = {0};
    buffer_printf(&line, "  %s",
                  is_deployment       ? "deploy"
                  : step->description ? step->description
                                      : "call");
    if (call->value)
        buffer_printf(&line, " with %" PRIu64 " wei", call->value);
    if (call->sender)
        buffer_printf(&line, " from sender %u", call->sender);
    print_line(stdout, buffer_string(&line));
    buffer_clear(&line);
    buffer_append_hex(&line, bytes_of_field(call->data), "");
    if (line.size > 0 || !is_deployment)
        SAY(arena, "    %s 0x%s", is_deployment ? "arguments" : "calldata", buffer_string(&line));
    buffer_free(&line);
}

static void print_effects(struct arena *arena, const char *label, const solidity_step *step)
{
    SAY(arena, "  %s: %s%s%s", label, step->status, *step->output ? " " : "", step->output);
    for (enum step_field field = STEP_LOGS; field < STEP_FIELD_COUNT; field++)
        if (**step_field(step, field))
            SAY(arena, "    %s %s", step_field_name(field), *step_field(step, field));
}

static void print_caution(const struct rig *rig, const struct cell *cell)
{
    const struct cell *other = cell->against;
    if (SOLC_MINOR(compiler_version(rig, cell->compiler)) !=
        SOLC_MINOR(compiler_version(rig, other->compiler)))
        puts("These compilers are of different series, between which the language changed.");
    else if (pipeline_of(cell->behaviour->build) != pipeline_of(other->behaviour->build))
        puts("The pipelines may differ if the source relies on an order of evaluation or of\n"
             "initialisation, or on where things lie in memory.");
}

void matrix_print_evidence(struct arena *arena, const struct rig *rig, const struct matrix *matrix)
{
    const struct cell *cell = matrix->telling;
    if (matrix->verdict <= MATRIX_MATCH)
        return;
    if (matrix->verdict != MATRIX_MISMATCH) {
        SAY(arena, "%s says:", label_of(arena, rig, cell));
        struct text rest = text_trim(text_of(cell->behaviour->message));
        for (int count = 0; rest.size > 0 && count < MOST_MESSAGE_LINES; count++) {
            struct text line = text_take_until(&rest, '\n');
            SAY(arena, "  %.*s", (int)line.size, line.data);
        }
        return;
    }
    const struct contrast *contrast = &cell->contrast;
    const char *contract = cell->behaviour->runs[contrast->run]->contract;
    SAY(arena, "After these calls%s%s:", contract ? " to " : "", contract ? contract : "");
    for (size_t i = 0; i <= contrast->step; i++)
        print_call(arena, cell->behaviour->runs[contrast->run]->steps[i], i == 0);
    puts("the last one gives:");
    if (contrast->kind == CONTRAST_FIELD)
        print_effects(arena, label_of(arena, rig, cell->against),
                      step_at(cell->against->behaviour, contrast));
    print_effects(arena, label_of(arena, rig, cell), step_at(cell->behaviour, contrast));
    if (contrast->kind == CONTRAST_FIELD)
        print_caution(rig, cell);
}

struct test_case matrix_to_case(struct arena *arena, const solidity_context *context,
                                const struct matrix *matrix)
{
    const struct cell *cell = matrix->telling;
    const solidity_behaviour *other = cell->against ? cell->against->behaviour : cell->behaviour;
    solidity_context one = context_of_contrast(arena, context, &cell->contrast, cell->behaviour);
    one.baseline = cell->against ? other->build : one.baseline;
    struct test_case test = solidity_case(arena, &one);
    test.cause = matrix->cause;
    if (cell->contrast.kind == CONTRAST_FIELD) {
        solidity_behaviour expected = *other;
        expected.runs += cell->contrast.run;
        expected.n_runs = 1;
        solidity_expect(arena, &test, &expected);
    }
    return test;
}
