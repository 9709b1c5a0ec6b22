/* Runs a case's call sequences on one build, each from an empty chain, and writes down what every
 * call did. Contracts are told apart by the order of their creation, not by address. */
#pragma once

#include "isa/evm/solidity/run/calls.h"

/* A program reports a failed check of its own by reverting with a reason that starts so. */
#define BROKEN_IDENTITY_PREFIX "identity: "

/* Fills `behaviour->runs`. The EVM is only borrowed for its buffers. */
void session_run(struct arena *arena, struct evm *evm, const struct program *program,
                 struct deployables deployables, solidity_behaviour *behaviour);
