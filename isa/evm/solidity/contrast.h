/* Compares what two builds did. A call in which they differ is set aside if it has a caveat, and is
 * otherwise a divergence. The sequence goes on if the harm is known: slots that now differ are a
 * caveat for the calls that touch them. */
#pragma once

#include "isa/evm/solidity/messages.h"

enum contrast_kind {
    CONTRAST_NONE,
    CONTRAST_FIELD,
    CONTRAST_IDENTITY, /* the program's own check failed, whatever the other build did */
    CONTRAST_COMPILER, /* one of them broke the compiler */
};

struct contrast {
    enum contrast_kind kind;
    enum step_field field;
    const solidity_behaviour *culprit; /* of the last two kinds */
    /* Of the divergences, the one after the fewest calls. */
    size_t run;
    size_t step;

    size_t agreed;           /* calls; a deployment counts only where it is all */
    size_t agreed_in_others; /* of those, the ones to another contract than the context's */
    size_t unbuilt;          /* builds that the compiler has, but could not make */
    size_t set_aside;
    const char *caveat; /* the first reason for that */
};

struct contrast contrast_behaviours(const solidity_behaviour *expected,
                                    const solidity_behaviour *actual);

/* Sets each of `actual`'s behaviours against the one of `expected` in the same place, or against
 * its only one. Returns the first that diverges, whose place goes to `*index`, or else the sum. */
struct contrast contrast_effects(const solidity_effects *expected, const solidity_effects *actual,
                                 size_t *index);

/* `context` with only the build and the calls that diverged. */
solidity_context context_of_contrast(struct arena *arena, const solidity_context *context,
                                     const struct contrast *contrast,
                                     const solidity_behaviour *actual);

static inline const solidity_behaviour *counterpart_in(const solidity_effects *expected,
                                                       size_t index)
{
    return expected->behaviours[index < expected->n_behaviours ? index : 0];
}

static inline const solidity_step *step_at(const solidity_behaviour *behaviour,
                                           const struct contrast *contrast)
{
    return behaviour->runs[contrast->run]->steps[contrast->step];
}
