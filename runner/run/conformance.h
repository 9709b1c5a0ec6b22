/* A conformance run: test files go through the rig and the judge, and come out as results in path
 * order. The command and the library are both shells over it. */
#pragma once

#include "runner/case/read_ahead.h"
#include "runner/judge/known_failures.h"
#include "runner/run/result.h"

struct conformance {
    struct rig *rig;
    struct test_paths paths;
    struct name_filter filter;
    struct known_failures known; /* may be empty */
    bool fails_fast;
    bool wants_details; /* see `struct result` */
    /* Takes a case's results, one for each plugin, which last for the call. False stops the run. */
    bool (*receive)(void *owner, struct trial *trial, const struct result *results);
    void *owner;

    const char *early_end; /* why the run stopped before its last case; otherwise NULL */
    struct error gap;      /* why cases that it was meant to check were not run; otherwise empty */
    struct load_progress loaded; /* at its end */
    size_t second_tries;
    struct read_ahead *reader;
};

/* Optional: starts reading files while the rig gets ready. If no run follows, stop it again. */
void conformance_start_reading(struct conformance *run);
void conformance_stop_reading(struct conformance *run);

/* The rig must be ready. */
void conformance_run(struct conformance *run);
