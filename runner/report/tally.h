/* Counts one plugin's verdicts: in all, by conformance group and by instruction, and failures by
 * cause. */
#pragma once

#include "isa/support/table.h"
#include "runner/run/result.h"

enum {
    MOST_CAUSES_SHOWN = 50
};

struct counts {
    size_t of[VERDICT_KIND_COUNT];
};

static inline size_t counts_failed(const struct counts *counts)
{
    return counts->of[VERDICT_FAIL] + counts->of[VERDICT_ERROR];
}

/* Skipped and excused cases are left out. */
static inline size_t counts_checked(const struct counts *counts)
{
    return counts->of[VERDICT_PASS] + counts_failed(counts);
}

static inline size_t counts_total(const struct counts *counts)
{
    return counts_checked(counts) + counts->of[VERDICT_SKIP] + counts->of[VERDICT_KNOWN];
}

struct instruction_counts {
    const struct harness *harness;
    const char *name;
    struct counts counts;
};

struct cause {
    const char *name;
    size_t count;
    size_t order; /* of its first failure */
    /* Its first failure. */
    const char *example;
    const char *operand; /* that runs it */
    bool is_pinpointed;  /* one of its parts has taken its place */
    const char *parts;   /* the name that selects them, if they are worth trying; otherwise NULL */
    const char *message;
    struct comparison comparison;
};

struct tally {
    struct arena arena;
    struct counts total;
    struct counts *by_group[MAX_HARNESSES]; /* MAX_GROUPS each, or NULL */
    size_t not_served[MAX_HARNESSES];
    size_t files_not_served[MAX_HARNESSES]; /* whose cases were not counted */
    size_t left_out_by_features;
    const char *first_skip; /* its name and its reason; NULL if there is none */
    struct cause **causes;
    size_t cause_count;
    size_t causes_not_kept; /* of one case each, and too late to be shown */
    struct table causes_by_name;
    struct instruction_counts **instructions;
    size_t instruction_count;
    struct table instructions_by_name[MAX_HARNESSES];
};

void tally_add(struct tally *tally, const struct result *result);
/* Makes a part of the cause's example the example. */
void tally_pinpoint(struct tally *tally, struct cause *cause, const struct result *part);
struct counts tally_of_group(const struct tally *tally, size_t harness, size_t group);
struct counts tally_of_instruction(const struct tally *tally, const struct harness *harness,
                                   const char *name);
/* Puts the causes with the most cases first. */
void tally_sort_causes(struct tally *tally);
void tally_free(struct tally *tally);
