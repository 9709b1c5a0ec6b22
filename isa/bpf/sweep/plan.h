/* A sweep file, as it was read. */
#pragma once

#include "isa/bpf/sweep/template.h"

enum {
    SWEEP_FORMAT_VERSION = 1
};

struct dimension {
    enum axis axis;
    struct axis_values values;
    bool makes_cases; /* `each`: a case for every value. Otherwise one case holds them all. */
};

struct sweep {
    unsigned line;
    const struct sweep_template *template;
    const char *cause; /* with {axis} for the value of each axis that makes cases */
    const char *can_refuse;
    /* Those that make cases come first. */
    struct dimension dimensions[AXIS_COUNT];
    size_t dimension_count;
};

struct plan {
    const struct sweep_dialect *dialects[DIALECT_COUNT];
    size_t dialect_count;
    struct sweep *sweeps;
    size_t sweep_count;
};

/* On failure, `error` names the file, the line and the cause. */
bool plan_read(const struct case_file *file, struct plan *plan, struct error *error);

/* Its combinations, in one dialect. */
size_t sweep_point_count(const struct sweep *sweep);

/* Takes a cause apart: the text up to the next {axis}, and that axis or else AXIS_COUNT. False if
 * the braces hold no axis. */
bool cause_take_part(struct text *cause, struct text *before, enum axis *axis);
