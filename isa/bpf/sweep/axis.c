#include "isa/bpf/sweep/axis.h"

#include "isa/bpf/helpers.h"
#include "isa/bpf/sweep/forms.h"
#include "isa/support/random.h"

#include <inttypes.h>

enum {
    MAX_VALUES = 100 * 1000, /* that the words of a file stand for */
};

#define WORDS(...) .words = ((const char *const[]){__VA_ARGS__, NULL})
#define BETWEEN(low, high) .least = (low), .most = (high)
#define ANY_NUMBER BETWEEN(INT64_MIN, INT64_MAX)
#define REGISTER(number) .prefix = "r", BETWEEN(0, FRAME_POINTER), .otherwise = (number)

static const struct axis_traits {
    const char *name;
    const char *const *words;
    const char *prefix; /* of a number */
    int64_t least;
    int64_t most;
    uint64_t otherwise;
} axes[AXIS_COUNT] = {
    [AXIS_FORM] = {.name = "form"},
    [AXIS_THEN] = {.name = "then"},
    [AXIS_LINK] = {"link", WORDS("apart", "same", "crossed", "entered")},
    [AXIS_DST] = {"dst", REGISTER(6)},
    [AXIS_SRC] = {"src", REGISTER(7)},
    [AXIS_BASE] = {"base", REGISTER(8)},
    [AXIS_OFFSET] = {"offset", BETWEEN(INT16_MIN, INT16_MAX), .otherwise = -32},
    /* By default the left operand is negative at every width, and the right one makes a fair
     * divisor and a shift count that depends on the width. */
    [AXIS_IMM] = {"imm", ANY_NUMBER, .otherwise = 13},
    [AXIS_LEFT] = {"left", ANY_NUMBER, .otherwise = 0x9e3779b987658391},
    [AXIS_RIGHT] = {"right", ANY_NUMBER, .otherwise = 0x300059bad},
    [AXIS_MISMATCH] = {"mismatch", ANY_NUMBER},
    [AXIS_PLACE] = {"place", WORDS("stack", "stack-start", "stack-end", "memory", "memory-start",
                                   "memory-end")},
    [AXIS_SKEW] = {"skew", BETWEEN(-8, 8)},
    [AXIS_STATE] = {"state", WORDS("result", "whole", "memory")},
    [AXIS_ORIGIN] = {"origin", WORDS("memory", "constant")},
    [AXIS_SCAFFOLD] = {"scaffold", WORDS("64", "32")},
    [AXIS_DISTANCE] = {"distance", BETWEEN(-MAX_PROGRAM_SLOTS, MAX_PROGRAM_SLOTS)},
    [AXIS_STEP] = {"step", BETWEEN(INT32_MIN, INT32_MAX), .otherwise = 1},
    [AXIS_LENGTH] = {"length", BETWEEN(0, MAX_PROGRAM_SLOTS)},
    [AXIS_DEPTH] = {"depth", BETWEEN(0, 100), .otherwise = 1},
    [AXIS_FRAME] = {"frame", BETWEEN(0, 4096)},
    [AXIS_CALLEE_FRAME] = {"callee-frame", BETWEEN(0, 4096)},
    [AXIS_ORDER] = {"order", WORDS("forward", "backward")},
    [AXIS_HELPER] = {"helper", BETWEEN(0, HELPER_COUNT - 1), .otherwise = HELPER_COUNT},
    [AXIS_FLAW] = {"flaw", WORDS("none", "opcode", "dst", "src", "offset", "imm", "before-start",
                                 "past-end", "into-wide-load", "second-slot", "cut-short", "last")},
    [AXIS_VALUE] = {"value", ANY_NUMBER, .otherwise = 1},
    [AXIS_OPCODE] = {"opcode", BETWEEN(0, UINT8_MAX)},
    [AXIS_ADDRESS] = {"address", ANY_NUMBER},
    [AXIS_BUDGET] = {"budget", BETWEEN(-MAX_PROGRAM_SLOTS, MAX_PROGRAM_SLOTS),
                     .otherwise = MAX_PROGRAM_SLOTS},
};

const char *axis_name(enum axis axis)
{
    return axes[axis].name;
}

enum axis axis_named(struct text name)
{
    enum axis axis = 0;
    while (axis < AXIS_COUNT && !text_equals(name, axes[axis].name))
        axis++;
    return axis;
}

struct point point_of_defaults(void)
{
    struct point point;
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
        point.at[axis] = axes[axis].otherwise;
    return point;
}

struct reading {
    struct axis_reader *reader;
    struct arena *arena;
    enum axis axis;
    struct axis_values *values;
    bool removes;
};

static struct text key_of(const uint64_t *number)
{
    return (struct text){(const char *)number, sizeof *number};
}

bool axis_has_value(const struct axis_values *values, uint64_t number)
{
    const struct axis_value *value = table_find(&values->by_number, key_of(&number));
    return value && !value->is_removed;
}

void axis_drop_removed(struct axis_values *values)
{
    size_t kept = 0;
    for (size_t i = 0; i < values->count; i++)
        if (!values->items[i]->is_removed)
            values->items[kept++] = values->items[i];
    values->count = kept;
}

static void take(const struct reading *reading, uint64_t number, const char *text)
{
    struct axis_values *values = reading->values;
    struct axis_value *value = table_find(&values->by_number, key_of(&number));
    reading->reader->value_count++;
    if (value) {
        value->is_removed = reading->removes;
    } else if (!reading->removes) {
        value =
            arena_copy(reading->arena, &(struct axis_value){number, text, false}, sizeof *value);
        table_add(reading->arena, &values->by_number, key_of(&value->number), value);
        ARENA_APPEND(reading->arena, values->items, values->count, value);
    }
}

static bool read_forms(const struct reading *reading, const char *word, struct error *error)
{
    struct axis_reader *reader = reading->reader;
    if (!reader->form_names)
        reader->form_names = form_names(reading->arena);
    bool is_found = false;
    for (size_t row = 0; row < bpf_form_count; row++) {
        if (form_is_selected(&bpf_forms[row], reader->form_names[row], word)) {
            take(reading, row, reader->form_names[row]);
            is_found = true;
        }
    }
    return is_found || FAIL(error,
                            "'%.120s' selects no instruction; give a name such as add32-imm or "
                            "lock_fetch_or, a pattern such as 'add*', or a kind such as alu",
                            word);
}

static bool read_choice(const struct reading *reading, const char *word, struct error *error)
{
    const struct axis_traits *axis = &axes[reading->axis];
    const char *choices = "";
    for (size_t i = 0; axis->words[i]; i++) {
        if (strcmp(word, axis->words[i]) == 0) {
            take(reading, i, word);
            return true;
        }
        choices = ARENA_JOIN(reading->arena, choices, " ", axis->words[i]);
    }
    return FAIL(error, "unknown %s '%.120s'; the choices are%s", axis->name, word, choices);
}

static bool read_number(const struct axis_traits *axis, struct text word, int64_t *number,
                        struct error *error)
{
    struct text digits = word;
    const char *prefix = axis->prefix ? axis->prefix : "";
    bool has_prefix = text_take_prefix(&digits, prefix);
    if (has_prefix && !text_to_u64(digits, 10, (uint64_t *)number, error))
        return FAIL_AT(error, "%s ", axis->name);
    return (has_prefix && *number >= axis->least && *number <= axis->most) ||
           FAIL(error, "%s '%.*s' is not from %s%" PRId64 " to %s%" PRId64, axis->name,
                TEXT_ARGUMENTS(word), prefix, axis->least, prefix, axis->most);
}

/* "N" or "FIRST..LAST". */
static bool read_range(const struct axis_traits *axis, struct text word, int64_t *first,
                       size_t *count, struct error *error)
{
    const char *dots = memmem(word.data, word.size, "..", 2);
    size_t size = dots ? (size_t)(dots - word.data) : word.size;
    int64_t last;
    if (!read_number(axis, (struct text){word.data, size}, first, error) ||
        !read_number(axis, dots ? text_after(word, size + 2) : word, &last, error))
        return false;
    *count = (uint64_t)last - (uint64_t)*first + 1;
    return (*first <= last && *count - 1 < MAX_VALUES) ||
           FAIL(error, "the range '%.*s' must rise, through at most %d values",
                TEXT_ARGUMENTS(word), MAX_VALUES);
}

static uint64_t single_bit(uint64_t place)
{
    return (uint64_t)1 << place;
}

static uint64_t low_mask(uint64_t place)
{
    return single_bit(place) - 1;
}

/* Of every magnitude and both signs, so that some fit an immediate and quotients are not all 0. */
static uint64_t noise(uint64_t index)
{
    struct random random = random_sequence(0, index);
    return (int64_t)random_next(&random) >> (index % 8 * 8);
}

static const struct series {
    struct axis_traits index;
    uint64_t (*term)(uint64_t index);
} all_series[] = {
    {{"bit:", BETWEEN(0, 63)}, single_bit},
    {{"mask:", BETWEEN(0, 63)}, low_mask},
    {{"noise:", BETWEEN(0, INT64_MAX)}, noise},
};

static bool read_numbers(const struct reading *reading, const char *word, struct error *error)
{
    const struct axis_traits *axis = &axes[reading->axis];
    const struct series *series = NULL;
    struct text range = text_of(word);
    for (size_t i = 0; !series && axis->least == INT64_MIN && i < COUNT_OF(all_series); i++)
        if (text_take_prefix(&range, all_series[i].index.name))
            series = &all_series[i];
    int64_t first;
    size_t count;
    if (!read_range(series ? &series->index : axis, range, &first, &count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = series ? series->term(first + i) : first + i;
        if (series)
            word = arena_printf(reading->arena, "0x%" PRIx64, number);
        else if (count > 1)
            word = arena_printf(reading->arena, "%s%" PRId64, axis->prefix ? axis->prefix : "",
                                (int64_t)number);
        take(reading, number, word);
    }
    return true;
}

bool axis_read_word(struct axis_reader *reader, enum axis axis, struct text word,
                    struct axis_values *values, struct error *error)
{
    struct reading reading = {reader, reader->arena, axis, values, text_take_prefix(&word, "!")};
    const char *string = arena_copy(reader->arena, word.data, word.size);
    bool is_read = axis_holds_forms(axis) ? read_forms(&reading, string, error)
                   : axes[axis].words     ? read_choice(&reading, string, error)
                                          : read_numbers(&reading, string, error);
    return is_read && (reader->value_count <= MAX_VALUES ||
                       FAIL(error, "the file names more than the limit of %d values", MAX_VALUES));
}
