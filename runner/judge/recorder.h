/* Writes a runtime's answers into test files as what they expect. A file changes only in its
 * expectation, and only if that is missing or wrong. */
#pragma once

#include "runner/judge/judge.h"
#include "runner/support/output.h"

struct record_settings {
    bool with_detail; /* also expect the harness's detail field, where a file does not yet */
    /* Also turn a result into an error or back, and record a result that the ISA leaves open. */
    bool is_forced;
    struct replacements *batch; /* gets the new text, and must have room */
};

enum record_result {
    RECORD_UNCHANGED,
    RECORD_WRITTEN,
    RECORD_SKIPPED,
    RECORD_FAILED,
    RECORD_RESULT_COUNT,
};

/* For a rig of one plugin and no reference. `reason` says why a case was skipped or failed. */
enum record_result record(struct rig *rig, struct trial *trial, struct record_settings settings,
                          struct error *reason);
