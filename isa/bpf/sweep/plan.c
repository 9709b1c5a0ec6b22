#include "isa/bpf/sweep/plan.h"

enum {
    MAX_FILE_MEBIBYTES = 1,
    MAX_SWEEPS = 1000,
    MAX_POINTS = 10 * 1000 * 1000,
};

static const struct sweep_template *const templates[] = {
    &operation_template, &pair_template,     &jump_template, &loop_template,
    &restart_template,   &straight_template, &call_template, &packet_template,
    &flaw_template,      &edge_template,     &slot_template,
};

struct list {
    struct text *lines;
    size_t count;
};

struct parser {
    struct arena *arena;
    struct plan *plan;
    unsigned line;
    struct table lists;
    struct axis_reader values;
    struct sweep *sweep; /* the one being read */
    struct error *error;
};

static const char *string_of(struct parser *parser, struct text text)
{
    return arena_copy(parser->arena, text.data, text.size);
}

static bool read_dialect(struct parser *parser, struct text name)
{
    struct plan *plan = parser->plan;
    enum bpf_dialect id;
    if (plan->sweep_count > 0)
        return FAIL(parser->error, "name every dialect before the first sweep");
    if (!bpf_dialect_named(name, &id, parser->error))
        return false;
    for (size_t i = 0; i < plan->dialect_count; i++)
        if (plan->dialects[i]->id == id)
            return FAIL(parser->error, "%s is named twice", bpf_dialect_name(id));
    plan->dialects[plan->dialect_count++] =
        id == DIALECT_EBPF ? &ebpf_sweep_dialect : &sbpf_sweep_dialects[id - DIALECT_SBPF_V0];
    return true;
}

static bool read_dialects(struct parser *parser, struct text rest)
{
    struct text name = text_take_word(&rest);
    do
        if (!read_dialect(parser, name))
            return false;
    while ((name = text_take_word(&rest)).size > 0);
    return true;
}

static bool read_list(struct parser *parser, struct text rest)
{
    struct text name = text_take_word(&rest);
    if (text_take_word(&(struct text){rest.data, rest.size}).size == 0)
        return FAIL(parser->error, "a list needs a name and values, as in 'list small 0 1 2'");
    struct list *list = table_find(&parser->lists, name);
    if (!list) {
        list = ARENA_NEW(parser->arena, struct list, 1);
        table_add(parser->arena, &parser->lists, name, list);
    }
    ARENA_APPEND(parser->arena, list->lines, list->count, rest);
    return true;
}

static bool read_sweep(struct parser *parser, struct text name)
{
    struct plan *plan = parser->plan;
    if (plan->dialect_count == 0)
        return FAIL(parser->error, "name the dialect before the first sweep, as in 'dialect ebpf'");
    if (plan->sweep_count == MAX_SWEEPS)
        return FAIL(parser->error, "the file has more than the limit of %d sweeps", MAX_SWEEPS);
    const char *choices = "";
    for (size_t i = 0; i < COUNT_OF(templates); i++) {
        if (text_equals(name, templates[i]->name)) {
            ARENA_APPEND(parser->arena, plan->sweeps, plan->sweep_count,
                         (struct sweep){.line = parser->line, .template = templates[i]});
            parser->sweep = &plan->sweeps[plan->sweep_count - 1];
            return true;
        }
        choices = ARENA_JOIN(parser->arena, choices, " ", templates[i]->name);
    }
    return FAIL(parser->error, "unknown template '%.*s'; the choices are%s", TEXT_ARGUMENTS(name),
                choices);
}

static bool read_listed_words(struct parser *parser, struct text name, struct dimension *dimension)
{
    const struct list *list = table_find(&parser->lists, name);
    if (!list)
        return FAIL(parser->error, "no list '%.*s' stands above this line", TEXT_ARGUMENTS(name));
    FOR_EACH (line, list->lines, list->count)
        for (struct text rest = *line, word; (word = text_take_word(&rest)).size > 0;)
            if (!axis_read_word(&parser->values, dimension->axis, word, &dimension->values,
                                parser->error))
                return FAIL_AT(parser->error, "in $%.*s: ", TEXT_ARGUMENTS(name));
    return true;
}

static const struct dimension *find_dimension(const struct sweep *sweep, enum axis axis)
{
    for (size_t i = 0; i < sweep->dimension_count; i++)
        if (sweep->dimensions[i].axis == axis)
            return &sweep->dimensions[i];
    return NULL;
}

static bool check_axis(struct parser *parser, struct text name, const struct dimension *dimension)
{
    const struct sweep *sweep = parser->sweep;
    const struct sweep_template *template = sweep->template;
    uint32_t axes = template->axes | ON(BUDGET);
    for (size_t i = 0; i < parser->plan->dialect_count; i++)
        if (!parser->plan->dialects[i]->checks_at_run_time)
            axes = template->axes;
    if (dimension->axis == AXIS_COUNT || !(axes & 1U << dimension->axis)) {
        const char *choices = "";
        for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
            if (axes & 1U << axis)
                choices = ARENA_JOIN(parser->arena, choices, " ", axis_name(axis));
        return FAIL(parser->error, "'%s' has no axis '%.*s'; it has%s", template->name,
                    TEXT_ARGUMENTS(name), choices);
    }
    if (find_dimension(sweep, dimension->axis))
        return FAIL(parser->error, "this sweep already has '%s'", axis_name(dimension->axis));
    if (sweep->dimension_count == 0 && template->kinds && dimension->axis != AXIS_FORM)
        return FAIL(parser->error, "the first axis must be 'form'");
    if (dimension->axis == AXIS_FLAW && find_dimension(sweep, AXIS_VALUE))
        return FAIL(parser->error, "put 'flaw' before 'value'");
    if (sweep->dimension_count > 0 && dimension->makes_cases &&
        !sweep->dimensions[sweep->dimension_count - 1].makes_cases)
        return FAIL(parser->error, "put every 'each' before the first 'with'");
    return true;
}

static bool check_values(struct parser *parser, const struct dimension *dimension)
{
    const struct sweep_template *template = parser->sweep->template;
    const struct axis_values *values = &dimension->values;
    const char *name = axis_name(dimension->axis);
    if (values->count == 0)
        return FAIL(parser->error, "'%s' has no values", name);
    if (values->count > 1 && !dimension->makes_cases &&
        (!template->is_repeatable || dimension->axis == AXIS_SCAFFOLD ||
         dimension->axis == AXIS_BUDGET))
        return FAIL(parser->error, "a case of '%s' holds one %s; use 'each'", template->name, name);
    for (size_t i = 0; axis_holds_forms(dimension->axis) && i < values->count; i++)
        if (!(template->kinds & 1U << bpf_forms[values->items[i]->number].kind))
            return FAIL(parser->error, "'%s' cannot test %s", template->name,
                        values->items[i]->text);
    return true;
}

static bool read_dimension(struct parser *parser, struct text rest, bool makes_cases)
{
    struct text name = text_take_word(&rest);
    struct dimension dimension = {.axis = axis_named(name), .makes_cases = makes_cases};
    if (!check_axis(parser, name, &dimension))
        return false;
    for (struct text word; (word = text_take_word(&rest)).size > 0;) {
        bool is_read = text_take_prefix(&word, "$")
                           ? read_listed_words(parser, word, &dimension)
                           : axis_read_word(&parser->values, dimension.axis, word,
                                            &dimension.values, parser->error);
        if (!is_read)
            return false;
    }
    axis_drop_removed(&dimension.values);
    parser->sweep->dimensions[parser->sweep->dimension_count++] = dimension;
    return check_values(parser, &dimension);
}

static bool read_each(struct parser *parser, struct text rest)
{
    return read_dimension(parser, rest, true);
}

static bool read_with(struct parser *parser, struct text rest)
{
    return read_dimension(parser, rest, false);
}

bool cause_take_part(struct text *cause, struct text *before, enum axis *axis)
{
    bool has_brace = text_contains(*cause, "{");
    *before = text_take_until(cause, '{');
    bool is_closed = text_contains(*cause, "}");
    *axis = axis_named(text_take_until(cause, '}'));
    return !has_brace || (is_closed && *axis != AXIS_COUNT);
}

static bool read_cause(struct parser *parser, struct text rest)
{
    parser->sweep->cause = string_of(parser, rest);
    while (rest.size > 0) {
        struct text before;
        enum axis axis;
        bool is_valid = cause_take_part(&rest, &before, &axis);
        const struct dimension *dimension = find_dimension(parser->sweep, axis);
        if (!is_valid || (axis != AXIS_COUNT && !(dimension && dimension->makes_cases)))
            return FAIL(parser->error, "braces must hold the axis of an 'each' above, as {form}");
    }
    return true;
}

static bool read_can_refuse(struct parser *parser, struct text rest)
{
    parser->sweep->can_refuse = string_of(parser, rest);
    return true;
}

static const struct directive {
    const char *name;
    bool is_in_sweep;
    bool (*read)(struct parser *parser, struct text rest);
} directives[] = {
    {"dialect", false, read_dialects},
    {"list", false, read_list},
    {"sweep", false, read_sweep},
    {"each", true, read_each},
    {"with", true, read_with},
    {"cause", true, read_cause},
    {"can_refuse", true, read_can_refuse},
};

static bool read_line(struct parser *parser, struct text line)
{
    struct text name = text_take_word(&line);
    FOR_EACH (directive, directives, COUNT_OF(directives))
        if (text_equals(name, directive->name))
            return directive->is_in_sweep && !parser->sweep
                       ? FAIL(parser->error, "'%s' belongs under a 'sweep' line", directive->name)
                       : directive->read(parser, text_trim(line));
    const char *choices = "";
    FOR_EACH (directive, directives, COUNT_OF(directives))
        choices = ARENA_JOIN(parser->arena, choices, " ", directive->name);
    return FAIL(parser->error, "unknown word '%.*s'; a line starts with one of%s",
                TEXT_ARGUMENTS(name), choices);
}

static bool read_version(struct text line, struct error *error)
{
    uint64_t version;
    if (!text_equals(text_take_word(&line), "version") ||
        !text_to_u64(text_trim(line), 10, &version, error))
        return FAIL(error, "a sweep file starts with 'version %d'", SWEEP_FORMAT_VERSION);
    return version == SWEEP_FORMAT_VERSION ||
           FAIL(error, "this runner reads version %d of the sweep format, not%.*s",
                SWEEP_FORMAT_VERSION, TEXT_ARGUMENTS(line));
}

size_t sweep_point_count(const struct sweep *sweep)
{
    size_t points = 1;
    for (size_t i = 0; i < sweep->dimension_count && points <= MAX_POINTS; i++)
        points *= sweep->dimensions[i].values.count;
    return points;
}

static bool check_sweep(const struct sweep *sweep, struct error *error)
{
    if (sweep->dimension_count == 0 || !sweep->dimensions[0].makes_cases)
        return FAIL(error, "the sweep has no 'each' line to name its cases");
    if (sweep->template->axes & ON(THEN) && !find_dimension(sweep, AXIS_THEN))
        return FAIL(error, "the sweep has no 'then' to give the second instruction");
    return sweep_point_count(sweep) <= MAX_POINTS ||
           FAIL(error, "the sweep has more than %d combinations; split it", MAX_POINTS);
}

bool plan_read(const struct case_file *file, struct plan *plan, struct error *error)
{
    struct line_reader reader;
    if (file->contents.size > MAX_FILE_MEBIBYTES * MIB)
        return FAIL(error, "%s: larger than the limit of %d MiB for a sweep file", file->path,
                    MAX_FILE_MEBIBYTES);
    if (!line_reader_open_file(&reader, file->path, file->contents, error))
        return false;
    *plan = (struct plan){0};
    struct parser parser = {
        .arena = file->arena, .plan = plan, .values.arena = file->arena, .error = error};
    for (struct text line; line_reader_next(&reader, &line);) {
        bool is_first = parser.line == 0;
        parser.line = reader.number;
        if (!(is_first ? read_version(line, error) : read_line(&parser, line)))
            return FAIL_AT(error, "%s:%u: ", file->path, parser.line);
    }
    for (size_t i = 0; i < plan->sweep_count; i++)
        if (!check_sweep(&plan->sweeps[i], error))
            return FAIL_AT(error, "%s:%u: ", file->path, plan->sweeps[i].line);
    return true;
}
