/* A matrix for people: a table by build, and the shortest sequence of calls that shows its verdict.
 */
#pragma once

#include "runner/solc/diff/matrix.h"

/* OK, MISMATCH, INTERNAL_ERROR, COMPILE_ERROR or NOT_CHECKED. */
const char *matrix_verdict_name(enum matrix_verdict verdict);

void matrix_print_table(struct arena *arena, const struct rig *rig, const struct matrix *matrix);
/* What went wrong, if anything did. */
void matrix_print_evidence(struct arena *arena, const struct rig *rig, const struct matrix *matrix);

/* A test of the telling cell that expects what the other did. Only of a mismatch or a failure. */
struct test_case matrix_to_case(struct arena *arena, const solidity_context *context,
                                const struct matrix *matrix);
