/* The supervisor stands between the runner and the workers. It hands each idle worker a batch of
 * requests, passes replies on, and answers for a worker that crashes or overruns its deadline: the
 * first request without a reply is the culprit, and the rest of the batch goes to a new worker. It
 * lives in the plugin because the runner cannot signal a process behind sudo or ssh. */
#pragma once

#include "isa/support/buffer.h"
#include "plugins/sdk/internal.h"

/* Serves `requests`, and those that follow on the plugin's input, until that closes. */
bool supervise(const struct plugin *plugin, struct buffer *requests, size_t jobs, int64_t timeout,
               uint64_t memory_limit, struct error *error);
