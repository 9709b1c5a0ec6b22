/* What belongs to the runner's process as a whole: its user, signals, and descendants that outlive
 * their parents. */
#pragma once

#include "isa/support/error.h"

#include <signal.h>

/* Before any file is opened. */
bool lifetime_begin(struct error *error);

/* From now on Ctrl-C and its like are noted, not fatal. Returns where: the signal's number, or 0.
 */
const volatile sig_atomic_t *lifetime_defer_signals(void);

/* Kills every descendant that is left, even one that has left its process group. If a signal was
 * deferred, the runner then dies of it, so that a calling shell stops too. */
void lifetime_end(void);
