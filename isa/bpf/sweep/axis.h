/* An axis is one thing that a sweep can vary, and a point gives every axis a value. */
#pragma once

#include "isa/bpf/instruction.h"
#include "isa/support/table.h"

enum axis {
    AXIS_FORM,
    AXIS_THEN,
    AXIS_LINK,
    AXIS_DST,
    AXIS_SRC,
    AXIS_BASE,
    AXIS_OFFSET,
    AXIS_IMM,
    AXIS_LEFT,
    AXIS_RIGHT,
    AXIS_MISMATCH,
    AXIS_PLACE,
    AXIS_SKEW,
    AXIS_STATE,
    AXIS_ORIGIN,
    AXIS_SCAFFOLD,
    AXIS_DISTANCE,
    AXIS_STEP,
    AXIS_LENGTH,
    AXIS_DEPTH,
    AXIS_FRAME,
    AXIS_CALLEE_FRAME,
    AXIS_ORDER,
    AXIS_HELPER,
    AXIS_FLAW,
    AXIS_VALUE,
    AXIS_OPCODE,
    AXIS_ADDRESS,
    AXIS_BUDGET,
    AXIS_COUNT,
};

enum {
    MAX_PROGRAM_SLOTS = 1000 * 1000
};

/* A set of axes is a mask of these. */
#define ON(name) (1U << AXIS_##name)

/* The values of the axes that take words. The first is the default. */
enum link {
    LINK_APART,
    LINK_SAME,
    LINK_CROSSED,
    LINK_ENTERED,
};

enum place_in_region {
    PLACE_STACK,
    PLACE_STACK_START,
    PLACE_STACK_END,
    PLACE_MEMORY,
    PLACE_MEMORY_START,
    PLACE_MEMORY_END,
};

enum state {
    STATE_RESULT,
    STATE_WHOLE,
    STATE_MEMORY,
};

enum origin {
    ORIGIN_MEMORY,
    ORIGIN_CONSTANT,
};

enum scaffold {
    SCAFFOLD_64,
    SCAFFOLD_32,
};

enum order {
    ORDER_FORWARD,
    ORDER_BACKWARD,
};

enum flaw {
    FLAW_NONE,
    FLAW_OPCODE,
    FLAW_DST,
    FLAW_SRC,
    FLAW_OFFSET,
    FLAW_IMM,
    FLAW_BEFORE_START,
    FLAW_PAST_END,
    FLAW_INTO_WIDE_LOAD,
    FLAW_SECOND_SLOT,
    FLAW_CUT_SHORT,
    FLAW_LAST,
};

struct point {
    uint64_t at[AXIS_COUNT];
};

static inline const struct bpf_form *point_form(const struct point *point, enum axis axis)
{
    return &bpf_forms[point->at[axis]];
}

struct axis_value {
    uint64_t number; /* of a form, its row in the table; of a word, its enumerator */
    const char *text;
    bool is_removed;
};

struct axis_values {
    struct axis_value **items;
    size_t count;
    struct table by_number;
};

const char *axis_name(enum axis axis);
/* AXIS_COUNT if there is none. */
enum axis axis_named(struct text name);

static inline bool axis_holds_forms(enum axis axis)
{
    return axis == AXIS_FORM || axis == AXIS_THEN;
}

struct point point_of_defaults(void);

/* For all the words of one file. Start all but the arena at zero. */
struct axis_reader {
    struct arena *arena;
    size_t value_count;
    const char **form_names;
};

/* Adds the values that one word of a sweep file stands for, or removes them if it starts with !. */
bool axis_read_word(struct axis_reader *reader, enum axis axis, struct text word,
                    struct axis_values *values, struct error *error);
/* After the last word. */
void axis_drop_removed(struct axis_values *values);
bool axis_has_value(const struct axis_values *values, uint64_t number);
