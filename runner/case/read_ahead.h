/* Reading and parsing a small file costs more than running it, so threads do that ahead of the
 * caller. The visitor still gets every case in order, in the caller's thread. */
#pragma once

#include "runner/case/loader.h"

/* cases_load(), for a run of `jobs` jobs. */
bool cases_load_ahead(const struct test_files *files, struct name_filter filter, size_t jobs,
                      case_visitor *visit, void *owner);
