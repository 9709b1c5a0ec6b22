#pragma once

/* Called when an allocation fails. The weak definition aborts, which in a plugin is a crash of one
 * case. The command has its own, which exits. It must not allocate. */
_Noreturn void out_of_memory(void);
