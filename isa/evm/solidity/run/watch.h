/* Watches a run for what a compiler's settings may change without any bug: gas, and the code
 * itself.
 *
 * Compiled code reads such things all the time, harmlessly: it hands GAS to a call, tests that
 * EXTCODESIZE is not zero, and copies code to deploy it. So each such value is marked on a shadow
 * of the stack, and there is a caveat only when a marked value is stored, returned or branched on.
 */
#pragma once

#include "isa/evm/evm.h"
#include "isa/support/arena.h"

enum {
    WATCHED_STACK_SIZE = 1024,
    WATCHED_DEPTH = 1025,
    MOST_ALLOCATIONS = 64,
};

struct watched_frame {
    uint8_t marks[WATCHED_STACK_SIZE + 1];
    size_t marked;       /* how many are not zero */
    size_t program_size; /* of init code, without the constructor's arguments */
    /* Code that has been copied to memory, and should be on its way to being deployed. */
    uint64_t copy_offset;
    uint64_t copy_size;
};

struct watch {
    struct arena *arena;
    const struct evm *evm;
    struct watched_frame *frames[WATCHED_DEPTH];
    size_t next_program_size; /* for the creation that is about to start */
    bool is_next_salted;

    /* In the order of their creation. An address that CREATE2 gave depends on the code. */
    struct created_account {
        struct word address;
        bool is_salted;
    } * created;
    size_t created_count;
    uint64_t steps;
    uint64_t gas_left; /* before the latest step */
    bool notes_allocations;

    /* Since the owner last cleared them. */
    struct sightings {
        const char *caveat; /* the first */
        bool never_ends;
        uint64_t touched_slots;
        uint32_t allocations[MOST_ALLOCATIONS];
        size_t allocation_count;
    } seen;
};

struct evm_hooks watch_hooks(struct watch *watch);
