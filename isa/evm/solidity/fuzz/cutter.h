/* Makes a source smaller, by edits that know only its tokens: it deletes statements, opens blocks,
 * drops parameters, and puts an operand or a constant in place of an expression. Most edits that
 * make no sense do not compile, which the compiler finds out quickly. */
#pragma once

#include "isa/evm/solidity/tokens.h"

struct cutter {
    struct text source; /* the smallest so far */
    bool is_yul;
    /* Whether the source still shows what is sought. If so, it points `source` at a copy. */
    bool (*accepts)(struct cutter *cutter, struct text candidate);
    void *owner;
};

/* Each makes one pass, and returns whether the source changed. */
bool cut_names(struct cutter *cutter);
bool cut_statements(struct cutter *cutter);
bool cut_expressions(struct cutter *cutter);
