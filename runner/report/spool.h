/* Text that has to wait for the end of a run. Beyond a size it moves to a nameless temporary file,
 * so that memory stays flat. A zeroed spool is empty. */
#pragma once

#include "isa/support/buffer.h"

#include <stdio.h>

struct spool {
    struct buffer text; /* append here, and then call spool_settle() */
    FILE *file;
    bool is_stuck;
};

void spool_settle(struct spool *spool);
/* Writes all of it to `out`. Fails, with errno, if some was lost. */
bool spool_pour(struct spool *spool, FILE *out);
void spool_free(struct spool *spool);
