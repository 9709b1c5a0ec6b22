/* Under `sudo runner`, the runner acts as the user who typed that: it opens only what that user
 * could, and what it makes is that user's. Its real user stays root, so that it can start and stop
 * a privileged plugin. */
#pragma once

#include "isa/support/error.h"

/* Does nothing if sudo's own command names another program. A root shell or `sudo make` means to
 * work as root, often in folders that the user cannot enter. */
bool privilege_lower(struct error *error);
bool privilege_is_lowered(void);

/* For a process that is about to run another program: it becomes root, or the user for good. Safe
 * after vfork(). False, with errno. */
bool privilege_settle(bool as_root);
