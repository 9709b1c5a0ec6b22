#include "isa/evm/solidity/case_file.h"

#include "isa/evm/solidity/build.h"
#include "isa/evm/solidity/notation.h"
#include "isa/evm/solidity/solidity.h"

#include <inttypes.h>

#define MARKER "// ---- lockstep"
enum {
    FORMAT_VERSION = 1,
    SEQUENCES_BY_DEFAULT = 32,
    MOST_CALLS = 50 * 1000,
    MOST_BUILDS = 64,
};

struct bytes solidity_file_source(struct bytes contents)
{
    for (struct text rest = text_of_bytes(contents); rest.size > 0;) {
        struct text comment = text_trim(source_take_line(&rest));
        const char *start = comment.data;
        if (text_take_prefix(&comment, MARKER))
            return (struct bytes){contents.data, (const uint8_t *)start - contents.data};
    }
    return contents;
}

/* Leaves what follows the keyword in `line`. It is empty for a blank line or a remark. */
static struct text take_keyword(struct text *line)
{
    *line = text_trim(*line);
    text_take_prefix(line, "//");
    *line = text_trim(*line);
    struct text keyword = text_take_prefix(line, "#") ? text_of("") : text_take_word(line);
    *line = text_trim(*line);
    return keyword;
}

static enum step_field detail_named(struct text keyword)
{
    enum step_field field = STEP_LOGS;
    while (field < STEP_FIELD_COUNT && !text_equals(keyword, step_field_name(field)))
        field++;
    return field;
}

/* Removes ` -> ...` from the end of `line`, and returns what follows the arrow. */
static struct text take_result(struct text *line)
{
    bool is_quoted = false;
    for (size_t i = 0; i + 1 < line->size; i++) {
        is_quoted ^= line->data[i] == '"';
        if (!is_quoted && line->data[i] == '-' && line->data[i + 1] == '>') {
            struct text result = text_trim(text_after(*line, i + 2));
            line->size = i;
            return result;
        }
    }
    return (struct text){NULL, 0};
}

struct reader {
    struct arena *arena;
    solidity_context *context;
    struct test_case *test;
    solidity_behaviour *expected;
    solidity_step *step; /* the latest */
    size_t call_count;
    bool is_exact; /* a result that lists no logs, say, expects none */
};

static void add_step(struct reader *reader, solidity_call *call, bool is_deployment)
{
    struct arena *arena = reader->arena;
    solidity_context *context = reader->context;
    solidity_behaviour *expected = reader->expected;
    if (is_deployment) {
        ARENA_APPEND(arena, context->sequences, context->n_sequences,
                     NEW_SOLIDITY(arena, sequence));
        ARENA_APPEND(arena, expected->runs, expected->n_runs, NEW_SOLIDITY(arena, run));
    }
    solidity_sequence *sequence = context->sequences[context->n_sequences - 1];
    solidity_run *run = expected->runs[expected->n_runs - 1];
    reader->step = NEW_SOLIDITY(arena, step);
    reader->step->call = call;
    reader->step->status = is_deployment ? "success" : NULL;
    ARENA_APPEND(arena, sequence->calls, sequence->n_calls, call);
    ARENA_APPEND(arena, run->steps, run->n_steps, reader->step);
}

static bool read_result(struct reader *reader, struct text result, struct error *error)
{
    struct text status = text_take_word(&result);
    struct text statuses = text_of("success revert invalid out-of-gas stack-overflow "
                                   "stack-underflow bad-jump unsupported");
    struct text known;
    while ((known = text_take_word(&statuses)).size > 0 &&
           !bytes_equal(bytes_of_text(known), bytes_of_text(status))) {
    }
    if (known.size == 0)
        return FAIL(error, "after -> comes success, revert or invalid, and then the output");
    reader->step->status = arena_copy(reader->arena, status.data, status.size);
    for (enum step_field field = STEP_LOGS; reader->is_exact && field < STEP_FIELD_COUNT; field++)
        *step_field(reader->step, field) = "";
    result = text_trim(result);
    if (result.size > 0 && result.data[0] == '<') {
        reader->step->output = arena_copy(reader->arena, result.data, result.size);
        return true;
    }
    struct bytes output;
    if (!notation_read(reader->arena, result, &output, &(char *){0}, error))
        return false;
    reader->step->output = notation_of_output(reader->arena, output);
    return true;
}

static bool read_call(struct reader *reader, struct text line, bool is_deployment,
                      struct error *error)
{
    if (reader->call_count++ == MOST_CALLS)
        return FAIL(error, "there are more than %d calls", MOST_CALLS);
    struct text result = take_result(&line);
    solidity_call *call = NEW_SOLIDITY(reader->arena, call);
    struct bytes data;
    if (!notation_read(reader->arena, line, &data, &call->signature, error))
        return false;
    call->data = field_of_bytes(data);
    if (!is_deployment && !reader->step)
        add_step(reader, call_of(reader->arena, (struct bytes){0}), true);
    add_step(reader, call, is_deployment);
    return !result.data || read_result(reader, result, error);
}

static bool read_builds(struct reader *reader, struct text names, bool is_baseline,
                        struct error *error)
{
    for (struct text name; (name = text_take_word(&names)).size > 0;) {
        struct build build;
        if (!build_parse(reader->arena, name, &build, error))
            return false;
        if ((build.pipeline == PIPELINE_YUL) != (bool)reader->context->is_yul)
            return FAIL(error, "Yul is built by yul, and Solidity by legacy or ir");
        if (reader->context->n_builds == MOST_BUILDS)
            return FAIL(error, "there are more than %d builds", MOST_BUILDS);
        if (is_baseline)
            reader->context->baseline = (char *)build_name(reader->arena, build);
        else
            context_add_build(reader->arena, reader->context, build_name(reader->arena, build));
    }
    return true;
}

static bool read_number(struct text text, uint64_t most, uint64_t *number, struct error *error)
{
    struct number written;
    if (!text_to_number(text, 10, &written, error))
        return false;
    *number = written.magnitude;
    return (!written.negative && *number <= most) ||
           FAIL(error, "the number must be from 0 to %" PRIu64, most);
}

static bool read_detail(struct reader *reader, struct text keyword, struct text line,
                        struct error *error)
{
    enum step_field field = detail_named(keyword);
    bool is_sender = text_equals(keyword, "sender");
    uint64_t number;
    if (field == STEP_FIELD_COUNT && !is_sender && !text_equals(keyword, "value"))
        return FAIL(error, "unknown keyword '%.*s'; a remark starts with // #",
                    TEXT_ARGUMENTS(keyword));
    if (!reader->step)
        return FAIL(error, "'%.*s' must follow a call", TEXT_ARGUMENTS(keyword));
    solidity_call *call = reader->step->call;
    if (field < STEP_FIELD_COUNT) {
        *step_field(reader->step, field) = notation_tidy(reader->arena, line);
    } else if (!read_number(line, is_sender ? SENDER_COUNT - 1 : UINT64_MAX, &number, error)) {
        return false;
    } else if (is_sender) {
        call->has_sender = true;
        call->sender = number;
    } else {
        call->has_value = true;
        call->value = number;
    }
    return true;
}

static bool read_random(struct reader *reader, struct text line, struct error *error)
{
    uint64_t count;
    uint64_t seed = 0;
    if (!read_number(text_take_word(&line), MOST_RANDOM_SEQUENCES, &count, error) ||
        (text_trim(line).size > 0 && !read_number(text_trim(line), UINT64_MAX, &seed, error)))
        return false;
    context_draw_sequences(reader->context, count, seed);
    return true;
}

static bool read_line(struct reader *reader, struct text line, struct error *error)
{
    struct text trimmed = text_trim(line);
    if (trimmed.size > 0 && !text_take_prefix(&trimmed, "//"))
        return FAIL(error, "only // comments may follow '" MARKER "'");
    struct text keyword = take_keyword(&line);
    if (text_equals(keyword, "call") || text_equals(keyword, "deploy"))
        return read_call(reader, line, text_equals(keyword, "deploy"), error);
    if (text_equals(keyword, "builds") || text_equals(keyword, "baseline"))
        return read_builds(reader, line, text_equals(keyword, "baseline"), error);
    if (text_equals(keyword, "random"))
        return read_random(reader, line, error);
    if (text_equals(keyword, "contract"))
        reader->context->contract = arena_copy(reader->arena, line.data, line.size);
    else if (text_equals(keyword, "exact"))
        reader->is_exact = true;
    else if (text_equals(keyword, "cause"))
        reader->test->cause = arena_copy(reader->arena, line.data, line.size);
    else if (text_equals(keyword, "refused"))
        reader->test->expected = (struct expectation){
            .error = ERROR_PATTERN, .error_text = arena_copy(reader->arena, line.data, line.size)};
    else if (keyword.size > 0)
        return read_detail(reader, keyword, line, error);
    return true;
}

bool solidity_file_read_calls(const struct case_file *file, solidity_context *context,
                              struct test_case *test, solidity_behaviour **expected,
                              struct error *error)
{
    struct text source = text_of_bytes(solidity_file_source(file->contents));
    struct text rest = text_after(text_of_bytes(file->contents), source.size);
    unsigned number = 1;
    *expected = NULL;
    if (!text_take_prefix(&rest, MARKER))
        return true;
    if (file->contents.size > LARGEST_SOURCES)
        return FAIL(error, "%s: it is larger than %zu MiB", file->path, LARGEST_SOURCES / MIB);
    if (!line_reader_open_file(&(struct line_reader){0}, file->path, file->contents, error))
        return false;
    while (source.size > 0) {
        struct text line = source_take_line(&source);
        number += line.data[line.size - 1] == '\n' || line.data[line.size - 1] == '\r';
    }
    uint64_t version = 0;
    if (!read_number(text_trim(source_take_line(&rest)), UINT64_MAX, &version, error) ||
        version != FORMAT_VERSION)
        return FAIL(error, "%s:%u: this runner reads '" MARKER " %d'", file->path, number,
                    FORMAT_VERSION);
    *expected = NEW_SOLIDITY(file->arena, behaviour);
    struct reader reader = {file->arena, context, test, .expected = *expected};
    for (number++; rest.size > 0; number++)
        if (!read_line(&reader, source_take_line(&rest), error))
            return FAIL_AT(error, "%s:%u: ", file->path, number);
    return true;
}

bool solidity_file_read(const struct case_file *file, struct error *error)
{
    static const char *const usual[][4] = {{"legacy", "legacy+opt", "ir", "ir+opt"},
                                           {"yul", "yul+opt"}};
    struct arena *arena = file->arena;
    struct case_file source = *file;
    struct sources sources;
    source.contents = solidity_file_source(file->contents);
    if (!sources_gather(&source, &sources, error))
        return false;
    solidity_context *context = context_of_sources(arena, &sources);
    struct test_case given = {0};
    solidity_behaviour *expected;
    if (!solidity_file_read_calls(file, context, &given, &expected, error))
        return false;
    for (size_t i = 0, named = context->n_builds; !named && i < 4 && usual[sources.is_yul][i]; i++)
        context_add_build(arena, context, usual[sources.is_yul][i]);
    if (context->n_sequences == 0 && !context->has_random_sequences)
        context_draw_sequences(context, SEQUENCES_BY_DEFAULT, 0);
    struct test_case test = solidity_case(arena, context);
    test.path = file->path;
    test.cause = given.cause;
    test.expected = given.expected;
    if (expected && test.expected.error == ERROR_UNEXPECTED)
        solidity_expect(arena, &test, expected);
    file->emit(file, &test);
    return true;
}

void solidity_write_call(struct buffer *out, const solidity_call *call, bool is_deployment)
{
    buffer_append_string(out, is_deployment ? "deploy" : "call");
    notation_write(out, bytes_of_field(call->data), call->signature);
}

/* From the arrow on. What the compiler's settings may change is not expected. */
static void write_result(struct buffer *out, const solidity_step *step, const char *ending)
{
    bool is_certain = step && step->status && !step->caveat && !step->broken_identity;
    if (is_certain)
        buffer_printf(out, " -> %s%s%s", step->status, step->output && *step->output ? " " : "",
                      step->output ? step->output : "");
    buffer_append_string(out, ending);
    for (enum step_field field = STEP_LOGS; is_certain && field < STEP_FIELD_COUNT; field++) {
        const char *value = *step_field(step, field);
        if (value && *value)
            buffer_printf(out, "//   %s %s%s", step_field_name(field), value, ending);
    }
}

static void write_step(struct buffer *out, const solidity_call *call, const solidity_step *step,
                       bool is_deployment)
{
    buffer_append_string(out, "// ");
    solidity_write_call(out, call, is_deployment);
    write_result(out, step, "\n");
    if (call->value)
        buffer_printf(out, "//   value %" PRIu64 "\n", call->value);
    if (call->sender)
        buffer_printf(out, "//   sender %u\n", call->sender);
}

static const solidity_behaviour *expected_behaviour(struct arena *arena,
                                                    const struct expectation *expected)
{
    const solidity_effects *effects =
        expected->has_effects
            ? message_decode(arena, &solidity__effects__descriptor, expected->effects)
            : NULL;
    for (size_t i = 0; effects && i < effects->n_behaviours; i++)
        if (effects->behaviours[i]->result == RESULT_BUILT)
            return effects->behaviours[i];
    return NULL;
}

static const solidity_step *step_of(const solidity_behaviour *behaviour, size_t run, size_t step)
{
    bool exists = behaviour && run < behaviour->n_runs && step < behaviour->runs[run]->n_steps;
    return exists ? behaviour->runs[run]->steps[step] : NULL;
}

static void write_settings(struct buffer *out, const solidity_context *context,
                           const struct test_case *test)
{
    buffer_printf(out, MARKER " %d\n", FORMAT_VERSION);
    if (test->cause)
        buffer_printf(out, "// cause %s\n", test->cause);
    if (context->contract)
        buffer_printf(out, "// contract %s\n", context->contract);
    buffer_append_string(out, "// builds");
    for (size_t i = 0; i < context->n_builds; i++)
        buffer_printf(out, " %s", context->builds[i]);
    buffer_printf(out, "\n// baseline %s\n// exact\n", context->baseline);
    if (context->random_sequences > 0)
        buffer_printf(out, "// random %u %" PRIu64 "\n", context->random_sequences, context->seed);
    if (test->expected.error != ERROR_UNEXPECTED)
        buffer_printf(out, "// refused %s\n",
                      test->expected.error == ERROR_PATTERN ? test->expected.error_text : "");
}

void solidity_file_write(struct buffer *out, const struct test_case *test)
{
    struct arena arena = {0};
    const solidity_context *context = solidity_open_case(&arena, test);
    const solidity_behaviour *expected = expected_behaviour(&arena, &test->expected);
    struct sources sources = sources_of_context(&arena, context);
    sources_write(out, &sources);
    write_settings(out, context, test);
    for (size_t run = 0; run < context->n_sequences; run++)
        for (size_t i = 0; i < context->sequences[run]->n_calls; i++)
            write_step(out, context->sequences[run]->calls[i], step_of(expected, run, i), i == 0);
    arena_free(&arena);
}

/* Returns how many sequences the lines hold. */
static size_t rewrite_calls(struct buffer *out, struct text rest,
                            const solidity_behaviour *behaviour)
{
    size_t runs = 0;
    size_t step = 0;
    while (rest.size > 0) {
        struct text whole = source_take_line(&rest);
        struct text arguments = whole;
        struct text keyword = take_keyword(&arguments);
        bool is_call = text_equals(keyword, "call");
        if (is_call || text_equals(keyword, "deploy")) {
            step = is_call ? step + 1 : 0;
            runs += !is_call || runs == 0;
            struct text call = whole;
            take_result(&call);
            call = text_trim(call);
            buffer_append(out, whole.data, call.data + call.size - whole.data);
            write_result(out, step_of(behaviour, runs - 1, step),
                         text_contains(whole, "\r") ? "\r\n" : "\n");
        } else if (detail_named(keyword) == STEP_FIELD_COUNT && !text_equals(keyword, "refused")) {
            buffer_append(out, whole.data, whole.size);
        }
    }
    return runs;
}

bool solidity_file_rewrite(struct buffer *out, struct text file, const struct expectation *expected,
                           struct error *error)
{
    struct arena arena = {0};
    const solidity_behaviour *behaviour = expected_behaviour(&arena, expected);
    struct bytes source = solidity_file_source(bytes_of_text(file));
    buffer_append(out, source.data, source.size);
    size_t given = rewrite_calls(out, text_after(file, source.size), behaviour);
    if (out->size > 0 && out->data[out->size - 1] != '\n')
        buffer_append_string(out, "\n");
    if (source.size == file.size)
        buffer_printf(out, MARKER " %d\n// exact\n", FORMAT_VERSION);
    if (!expected->has_effects)
        buffer_append_string(out, "// refused\n");
    for (size_t run = 0; behaviour && given == 0 && run < behaviour->n_runs; run++)
        for (size_t i = 0; i < behaviour->runs[run]->n_steps; i++)
            write_step(out, step_of(behaviour, run, i)->call, step_of(behaviour, run, i), i == 0);
    bool is_known = behaviour || !expected->has_effects;
    arena_free(&arena);
    return is_known || FAIL(error, "no build of it could be run");
}
