/* The call sequences of a case: those that it gives, then those drawn from the ABI and from the
 * source's literals. They depend on nothing that differs between builds. */
#pragma once

#include "isa/evm/solidity/run/deployable.h"

struct sequences {
    solidity_sequence **items;
    size_t count;
    size_t given; /* the first so many are the case's own */
};

/* Where the first sender's deployment lands. */
struct word contract_address(void);

/* NULL names the first. NULL if there is none. */
const struct deployable *deployable_named(struct deployables deployables, const char *name);

/* Whether or not the arguments decode. NULL if the calldata selects none. */
const struct abi_entry *function_selected(struct abi_entries functions, struct bytes data);

struct sequences sequences_for(struct arena *arena, const struct program *program,
                               struct deployables deployables);
