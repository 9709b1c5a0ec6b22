/* Compiles through plugins/solc, for commands that want artifacts rather than verdicts. */
#pragma once

#include "isa/evm/solidity/standard_json.h"
#include "runner/judge/rig.h"

/* plugins/solc on that compiler: a version, "latest", a path, or NULL for the default. `options`
 * are further ones, or NULL. */
bool solc_plugin_choice(struct arena *arena, const char *solc, const char *options,
                        struct plugin_choice *choice, struct error *error);

/* Returns solc's standard JSON output, which the caller releases. NULL if the compiler cannot be
 * run or reports an error. Takes over the reference to `settings`. */
json_t *solc_compile(struct arena *arena, const char *solc, const struct sources *sources,
                     json_t *settings, struct error *error);
/* Likewise, on the first runtime of a rig that is ready. */
json_t *solc_compile_on(struct rig *rig, struct arena *arena, const struct sources *sources,
                        json_t *settings, struct error *error);
