/* Puts the stored reports of a run's shards together again. */
#pragma once

#include "runner/report/report.h"

/* Feeds `reports` as the whole run would have. Fails, having fed nothing, if a shard is missing,
 * repeated, cut short or of another run. Every report is open at once. */
bool reports_merge(struct arena *arena, const char *const *paths, size_t count,
                   struct reports *reports, struct error *error);
