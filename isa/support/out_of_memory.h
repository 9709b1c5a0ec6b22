#pragma once

/* Called when an allocation fails. The weak definition aborts, which in a plugin is a crash of one
 * case; the runner and the library each have their own. It must not allocate. */
_Noreturn void out_of_memory(void);
