/* Expands a plan. The axes marked `each` are walked to name a case, and then the others to write
 * its program. Each point of that second walk is a part, which can be asked for alone. */
#include "isa/bpf/sweep/sweep.h"

#include "isa/bpf/sweep/plan.h"
#include "isa/harness.h"

struct expansion {
    const struct case_file *file;
    const struct plan *plan;
    struct toolbox *toolboxes; /* for each of its dialects */
    const struct sweep *sweep;
    struct error *error;
    bool has_failed;

    struct point point;
    const char *texts[AXIS_COUNT]; /* of the point's values; NULL where the template ignores one */
    struct program program;
    /* Points that a runtime may refuse get a case of their own, so that it runs the others. */
    bool takes_refusable;
    bool has_left_out;
    struct buffer label;
    size_t point_count; /* in the program */
    size_t case_count;  /* of the sweep */
    /* Only those that a later sweep could give again, so that memory stays flat. */
    struct table given_labels;
    struct buffer text;
    struct arena case_arena;
};

/* False stops the expansion. */
typedef bool point_visitor(struct expansion *expansion);

static uint32_t axes_ignored(const struct sweep *sweep, const struct point *point)
{
    return sweep->template->ignores ? sweep->template->ignores(point) : 0;
}

static bool walk(struct expansion *expansion, size_t index, size_t end, point_visitor *visit)
{
    if (index == end)
        return visit(expansion);
    const struct dimension *dimension = &expansion->sweep->dimensions[index];
    enum axis axis = dimension->axis;
    expansion->texts[axis] = NULL;
    if (axes_ignored(expansion->sweep, &expansion->point) & 1U << axis)
        return walk(expansion, index + 1, end, visit);
    uint64_t otherwise = expansion->point.at[axis];
    for (size_t i = 0; i < dimension->values.count; i++) {
        const struct axis_value *value = dimension->values.items[i];
        if (axis_holds_forms(axis) &&
            !bpf_form_is_in(&bpf_forms[value->number], expansion->program.tools->dialect->id))
            continue;
        expansion->point.at[axis] = value->number;
        expansion->texts[axis] = value->text;
        if (!walk(expansion, index + 1, end, visit))
            return false;
    }
    expansion->point.at[axis] = otherwise;
    return true;
}

static size_t naming_dimensions(const struct sweep *sweep)
{
    size_t count = 0;
    while (count < sweep->dimension_count && sweep->dimensions[count].makes_cases)
        count++;
    return count;
}

static const char *take_text(struct expansion *expansion)
{
    const char *text =
        arena_copy(&expansion->case_arena, expansion->text.data, expansion->text.size);
    buffer_clear(&expansion->text);
    return text;
}

static void append_value(struct buffer *out, const struct expansion *expansion, enum axis axis)
{
    if (!expansion->texts[axis])
        return;
    if (out->size > 0)
        buffer_append_string(out, "/");
    if (axis != AXIS_FORM) {
        buffer_append_string(out, axis_name(axis));
        buffer_append_string(out, "=");
    }
    buffer_append_string(out, expansion->texts[axis]);
}

static void write_label(struct expansion *expansion)
{
    struct buffer *label = &expansion->label;
    buffer_clear(label);
    if (expansion->plan->dialect_count > 1)
        buffer_append_string(label, bpf_dialect_name(expansion->program.tools->dialect->id));
    for (size_t i = 0; i < naming_dimensions(expansion->sweep); i++)
        append_value(label, expansion, expansion->sweep->dimensions[i].axis);
}

static const char *make_label_of_part(struct expansion *expansion)
{
    const struct sweep *sweep = expansion->sweep;
    buffer_append(&expansion->text, expansion->label.data, expansion->label.size);
    buffer_append(&expansion->text, CASE_PARTS, strlen(CASE_PARTS) - 1);
    for (size_t i = naming_dimensions(sweep); i < sweep->dimension_count; i++)
        if (sweep->dimensions[i].values.count > 1)
            append_value(&expansion->text, expansion, sweep->dimensions[i].axis);
    return take_text(expansion);
}

/* The axes that a sweep would put in the point's label; none if it lacks one of the values. */
static uint32_t axes_in_label(const struct sweep *sweep, const struct point *point)
{
    uint32_t ignored = axes_ignored(sweep, point);
    uint32_t axes = 0;
    FOR_EACH (dimension, sweep->dimensions, naming_dimensions(sweep)) {
        if (ignored & 1U << dimension->axis)
            continue;
        if (!axis_has_value(&dimension->values, point->at[dimension->axis]))
            return 0;
        axes |= 1U << dimension->axis;
    }
    return axes;
}

/* The labels of one sweep differ, as its values do. */
static bool claim_label(struct expansion *expansion)
{
    if (table_find(&expansion->given_labels, buffer_text(&expansion->label)))
        return FAIL(expansion->error,
                    "%s: an earlier case has this name; add an 'each' that tells them apart",
                    buffer_string(&expansion->label));
    const struct sweep *end = expansion->plan->sweeps + expansion->plan->sweep_count;
    for (const struct sweep *later = expansion->sweep + 1; later < end; later++) {
        uint32_t axes = axes_in_label(later, &expansion->point);
        if (axes && axes == axes_in_label(expansion->sweep, &expansion->point))
            table_add_name(expansion->file->arena, &expansion->given_labels,
                           buffer_string(&expansion->label));
    }
    return true;
}

static const char *make_cause(struct expansion *expansion)
{
    if (!expansion->sweep->cause)
        return NULL;
    for (struct text rest = text_of(expansion->sweep->cause); rest.size > 0;) {
        struct text before;
        enum axis axis;
        cause_take_part(&rest, &before, &axis);
        buffer_append(&expansion->text, before.data, before.size);
        if (axis_holds_forms(axis))
            buffer_append_string(&expansion->text, point_form(&expansion->point, axis)->mnemonic);
        else if (axis != AXIS_COUNT)
            buffer_append_string(&expansion->text,
                                 expansion->texts[axis] ? expansion->texts[axis] : "none");
    }
    return take_text(expansion);
}

static bool write_point(struct expansion *expansion)
{
    const struct sweep_template *template = expansion->sweep->template;
    struct program *program = &expansion->program;
    program->scaffold = expansion->point.at[AXIS_SCAFFOLD];
    program->origin = expansion->point.at[AXIS_ORIGIN];
    program->budget = (int64_t)expansion->point.at[AXIS_BUDGET];
    if (template->is_repeatable && program_here(program) == 0)
        program_start_checksum(program);
    struct program before = *program;
    program->can_refuse = NULL;
    bool is_written = template->write(program, &expansion->point);
    if (is_written && (program->can_refuse != NULL) == expansion->takes_refusable) {
        expansion->point_count++;
    } else {
        expansion->has_left_out |= is_written;
        program_go_back(program, &before);
    }
    if (program_here(program) > MAX_PROGRAM_SLOTS)
        program->problem = "the program is too long; turn a 'with' into an 'each'";
    return !program->problem;
}

static bool make_case(struct expansion *expansion, const char *label, struct test_case *test)
{
    const struct program *program = &expansion->program;
    const struct sweep_dialect *dialect = program->tools->dialect;
    struct error *error = expansion->error;
    if (program->problem)
        return FAIL(error, "%s", program->problem);
    enum status status = dialect->make_case(&expansion->case_arena, program, test, error);
    if (status != STATUS_OK && !dialect->checks_at_run_time &&
        !(status == STATUS_REJECTED && program->is_flawed))
        return FAIL_AT(error, "the model cannot run it: ");
    if (status != STATUS_OK && expansion->point_count > 1 && program->budget == MAX_PROGRAM_SLOTS)
        return FAIL_AT(error, "one failure hides the case's other values; give it an 'each': ");
    test->label = label;
    test->cause = make_cause(expansion);
    if (expansion->sweep->template->kinds)
        test->instruction = point_form(&expansion->point, AXIS_FORM)->mnemonic;
    if (status == STATUS_OK)
        test->expected.can_refuse =
            program->can_refuse ? program->can_refuse : expansion->sweep->can_refuse;
    return true;
}

/* Of the points that the dimensions from `first` on make. */
static void write_program(struct expansion *expansion, size_t first)
{
    program_clear(&expansion->program);
    expansion->point_count = 0;
    walk(expansion, first, expansion->sweep->dimension_count, write_point);
    if (expansion->sweep->template->is_repeatable)
        EMIT(&expansion->program, EXIT, 0);
}

static bool emit_program(struct expansion *expansion, const char *label)
{
    struct test_case test;
    expansion->has_failed = !make_case(expansion, label, &test);
    if (expansion->has_failed)
        return FAIL_AT(expansion->error, "%s: ", label);
    test.has_parts = expansion->point_count > 1;
    bool wants_more = expansion->file->emit(expansion->file, &test);
    arena_reset(&expansion->case_arena);
    return wants_more;
}

static bool emit_part(struct expansion *expansion)
{
    write_program(expansion, expansion->sweep->dimension_count);
    return expansion->point_count == 0 || emit_program(expansion, make_label_of_part(expansion));
}

static bool emit_case_or_parts(struct expansion *expansion)
{
    struct text wanted = text_of(expansion->file->wanted ? expansion->file->wanted : "");
    const struct sweep *sweep = expansion->sweep;
    const char *label = buffer_string(&expansion->label);
    expansion->case_count++;
    expansion->has_failed = !claim_label(expansion);
    if (expansion->has_failed)
        return false;
    if (text_take_prefix(&wanted, label) && text_take_prefix(&wanted, CASE_PARTS))
        return walk(expansion, naming_dimensions(sweep), sweep->dimension_count, emit_part);
    return emit_program(expansion, label);
}

static bool emit_cases(struct expansion *expansion)
{
    const char *wanted = expansion->file->wanted;
    struct buffer *label = &expansion->label;
    write_label(expansion);
    if (wanted &&
        strncmp(wanted, buffer_string(label), smaller_of(strlen(wanted), label->size)) != 0)
        return true;
    expansion->takes_refusable = expansion->has_left_out = false;
    write_program(expansion, naming_dimensions(expansion->sweep));
    if (expansion->point_count > 0) {
        if (!emit_case_or_parts(expansion))
            return false;
        buffer_append_string(label, "/refusable");
    }
    if (!expansion->has_left_out)
        return true;
    expansion->takes_refusable = true;
    write_program(expansion, naming_dimensions(expansion->sweep));
    return emit_case_or_parts(expansion);
}

static bool expand_sweep(struct expansion *expansion)
{
    expansion->case_count = 0;
    for (size_t i = 0; i < expansion->plan->dialect_count; i++) {
        expansion->program.tools = &expansion->toolboxes[i];
        expansion->point = point_of_defaults();
        if (!walk(expansion, 0, naming_dimensions(expansion->sweep), emit_cases))
            return false;
    }
    expansion->has_failed = expansion->case_count == 0 && !expansion->file->wanted;
    return !expansion->has_failed ||
           FAIL(expansion->error, "no combination of these values makes a program");
}

static bool is_worth_expanding(const struct case_file *file, const struct plan *plan)
{
    for (size_t i = 0; i < plan->dialect_count; i++)
        if (!(file->unserved & 1U << harness_index(plan->dialects[i]->harness)))
            return true;
    return plan->sweep_count == 0 || file->wanted;
}

bool sweep_file_read(const struct case_file *file, struct error *error)
{
    struct plan plan;
    if (!plan_read(file, &plan, error))
        return false;
    if (!is_worth_expanding(file, &plan)) {
        file->emit(file, &(struct test_case){.harness = plan.dialects[0]->harness,
                                             .stands_for_file = true});
        return true;
    }
    struct expansion expansion = {.file = file, .plan = &plan, .error = error};
    expansion.toolboxes = ARENA_NEW(file->arena, struct toolbox, plan.dialect_count);
    for (size_t i = 0; i < plan.dialect_count; i++)
        expansion.toolboxes[i] = toolbox_of(file->arena, plan.dialects[i]);
    for (size_t i = 0; i < plan.sweep_count; i++) {
        expansion.sweep = &plan.sweeps[i];
        if (!expand_sweep(&expansion))
            break;
    }
    buffer_free(&expansion.label);
    program_free(&expansion.program);
    buffer_free(&expansion.text);
    arena_free(&expansion.case_arena);
    return !expansion.has_failed || FAIL_AT(error, "%s:%u: ", file->path, expansion.sweep->line);
}
