/* Random calls seldom pass a check such as `key * 3 == 1e9 + 2`, and a bug may lie behind it. So
 * the search of `runner generate` looks for calls that take each branch of one build, and then
 * every build gets those. */
#pragma once

#include "isa/evm/solidity/messages.h"
#include "runner/judge/rig.h"

/* Adds them to `context`. It adds none to Yul, nor if the rig's first compiler refuses the source.
 */
void context_explore(struct arena *arena, struct rig *rig, solidity_context *context);
