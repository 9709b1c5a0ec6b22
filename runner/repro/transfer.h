/* Fetches files, several at once. Each attempt is one child process that prints the file: http-get,
 * `gcloud storage cat` or `aws s3 cp`. So the deadline, the limit on size and the retries are the
 * same for every scheme, and no other program chooses where anything is written. */
#pragma once

#include "isa/support/arena.h"
#include "isa/support/error.h"

#include <signal.h>

#define LARGEST_DOWNLOAD (64 * MIB)

struct transfer_settings {
    size_t at_once;
    int64_t timeout; /* of one attempt; 0 for none */
    unsigned retries;
    const volatile sig_atomic_t *interruption;
};

struct transfer_source {
    const char *url;
    bool allows_http;
    bool may_be_empty;
};

/* One file. Its sources, at least one, are tried in order until one gives it. */
struct transfer {
    struct transfer_source *sources;
    size_t source_count;
    void *owner;
};

struct transfer_result {
    const char *problem; /* why each source failed; NULL if one did not */
    size_t source;
    struct bytes contents;
};

/* The result is valid during the call. */
typedef void transfer_receiver(void *owner, const struct transfer_result *result);

/* Calls `receive` once for each transfer, as they end. False if it was interrupted first. */
bool transfers_run(const struct transfer_settings *settings, const struct transfer *transfers,
                   size_t count, transfer_receiver *receive, struct error *error);
