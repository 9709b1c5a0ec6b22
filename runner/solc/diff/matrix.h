/* One source in every build of every compiler. Each cell is set against the nearest plainer one: an
 * optimised build against its pipeline's plain one, that against the first compiler's, and that
 * against the legacy pipeline's. */
#pragma once

#include "isa/evm/solidity/build.h"
#include "isa/evm/solidity/contrast.h"
#include "runner/judge/rig.h"

struct cell {
    size_t compiler; /* the rig's runtime */
    const solidity_behaviour *behaviour;
    const struct cell *against; /* NULL for the first that was built, and for one that was not */
    struct contrast contrast;
};

/* From the least to the most telling. */
enum matrix_verdict {
    MATRIX_UNCHECKED,
    MATRIX_MATCH,
    MATRIX_REFUSED,
    MATRIX_COMPILER_FAILED,
    MATRIX_MISMATCH,
    MATRIX_VERDICT_COUNT,
};

struct matrix {
    struct cell *cells; /* by compiler, then by build */
    size_t count;
    enum matrix_verdict verdict;
    const struct cell *telling; /* the first that has the verdict's cause; NULL with a match */
    const char *cause;          /* one line, shared by the inputs that one bug fails; likewise */
};

uint32_t compiler_version(const struct rig *rig, size_t compiler);

/* Makes the builds that `context` names. Fails if a plugin does, or the settings are wrong. */
bool matrix_fill(struct arena *arena, struct rig *rig, const solidity_context *context,
                 struct matrix *matrix, struct error *error);
