/* Why two builds may differ in a call without any bug. */
#pragma once

#include "isa/evm/solidity/messages.h"

/* Of one sequence of calls. */
struct excuses {
    bool crosses_pipelines;
    bool is_plain[2]; /* the expected build, and the actual one */
    /* What the calls that were excused have left different, and why. */
    uint64_t doubtful_slots;
    const char *doubt;
    uint32_t creations[2]; /* before the latest step, and after it */
};

/* A build's name is NULL for what a test file expects. */
struct excuses excuses_between(const char *expected_build, const char *actual_build);

static inline bool touches_doubtful_slots(const struct excuses *excuses,
                                          const solidity_step *wanted, const solidity_step *seen)
{
    return (wanted->touched_slots | seen->touched_slots) & excuses->doubtful_slots;
}

/* NULL if there is none. `field` is the first that differs, or STEP_FIELD_COUNT. Call it for each
 * step in turn. */
const char *excuse_for(struct excuses *excuses, const solidity_step *wanted,
                       const solidity_step *seen, enum step_field field);

/* After a step that had an excuse. False if the two chains may now differ in more than slots. */
bool excuses_go_on(struct excuses *excuses, const solidity_step *wanted, const solidity_step *seen,
                   const char *excuse);
