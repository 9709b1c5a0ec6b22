/* Reading and parsing a small file costs more than running it, so threads do that ahead of the
 * caller. The visitor still gets every case in order, in the caller's thread. */
#pragma once

#include "runner/case/loader.h"

struct read_ahead;

/* Starts on the files of one case each, which need not wait for the plugins of a run of `jobs`
 * jobs. What `paths` points to must last until read_ahead_stop(). */
struct read_ahead *read_ahead_start(struct test_paths paths, struct name_filter filter,
                                    size_t jobs);
/* As cases_load(), once. `unserved` takes the place of the filter's. */
bool read_ahead_visit(struct read_ahead *reader, uint32_t unserved, case_visitor *visit,
                      void *owner);
struct load_progress read_ahead_progress(const struct read_ahead *reader);
void read_ahead_stop(struct read_ahead *reader);
