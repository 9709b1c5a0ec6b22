/* What the parts of the EVM share. The interpreter runs the quick instructions itself, and calls
 * out to instructions.c and calls.c for the rest. */
#pragma once

#include "isa/evm/model/gas.h"
#include "isa/evm/model/state.h"

enum {
    DEPTH_LIMIT = 1024,
    REMEMBERED_HASHES = 1024,
    STATE_LIMIT = 2 * 1000 * 1000, /* entries and changes */
};

/* Why an instruction ends its frame: an `enum evm_halt`, or one of these. */
enum {
    GO_ON = HALT_NONE,
    END_RETURN = 64,
    END_REVERT,
    END_UNSUPPORTED,
    END_DESCEND, /* only until the frame below has ended */
};
typedef int ending;

/* All that a frame's failure takes back. */
struct checkpoint {
    struct evm_snapshot state;
    int64_t refund;
    size_t logs;
    size_t log_data;
};

/* There is one for each depth, which keeps its buffers from call to call. A frame's input thus
 * stays in its caller's memory, and the data that it returns in its own. */
struct frame {
    struct evm_frame seen;
    struct evm *evm;
    entry_id account;
    struct checkpoint start;
    struct code *code; /* NULL if it runs none */
    ending end;
    /* Where it stopped; NULL until it has run. */
    const struct operation *at;
    struct word *top;
    uint64_t gas;
    struct buffer memory;
    size_t callers_memory; /* in bytes, of all the frames above it */
    struct bytes output;
    struct bytes return_data;
    struct word stack[1 + STACK_LIMIT]; /* the first is below the bottom */
};

/* Contracts hash the same pairs of words, the keys of their mappings, over and over. */
struct remembered_hash {
    uint8_t preimage[2 * WORD_SIZE];
    struct word hash; /* zero if there is none */
};

struct evm {
    struct evm_rules rules;
    struct state state;
    bool has_snapshot;
    struct evm_hooks hooks;
    enum watch watch;

    const struct evm_block *block;
    const struct evm_transaction *transaction;
    bool is_interrupted;
    struct word gas_price;
    int64_t refund;
    const char *unsupported;
    struct buffer logs;     /* of `struct evm_log`, whose data is placed at the end */
    struct buffer log_data; /* theirs, in order */

    struct frame *frames[DEPTH_LIMIT + 1];
    struct remembered_hash *hashes;
};

typedef uint64_t limb_pair __attribute__((vector_size(16), aligned(8), may_alias));

/* Compilers copy words as vectors, and a processor stalls if it loads a vector from limbs that it
 * has just stored one by one. So the stack is written in vectors. */
WORD_INLINE void put(struct word *place, struct word word)
{
    ((limb_pair *)place)[0] = (limb_pair){word.limbs[0], word.limbs[1]};
    ((limb_pair *)place)[1] = (limb_pair){word.limbs[2], word.limbs[3]};
}

static inline bool charge(struct frame *frame, uint64_t gas)
{
    return !__builtin_sub_overflow(frame->gas, gas, &frame->gas);
}

static inline ending give_up(struct evm *evm, const char *reason)
{
    evm->unsupported = reason;
    return END_UNSUPPORTED;
}

/* Runs the frame's code from its start, or from after the call that it descended into. Never
 * returns GO_ON. */
ending interpret(struct frame *frame);

/* An instruction whose constant gas is paid and whose stack is checked. It takes its words from
 * `top` down, and leaves its result in place of the last. */
typedef ending instruction(struct frame *frame, struct word *top, uint8_t opcode);
extern instruction *const instructions[256];
instruction call_instruction, create_instruction;

/* Charges for memory up to `offset` + `size`, and clears what is new. Memory may move. */
ending grow_memory(struct frame *frame, uint64_t offset, uint64_t size);

/* Likewise, but an empty range needs no memory, wherever it is. */
static inline ending reach_memory(struct frame *frame, struct word offset, struct word size)
{
    uint64_t start = word_clamped(offset);
    uint64_t count = word_clamped(size);
    if (count == 0 || (start <= frame->memory.size && count <= frame->memory.size - start))
        return GO_ON;
    return grow_memory(frame, start, count);
}

/* A range that has been reached. */
static inline struct bytes memory_range(const struct frame *frame, struct word offset,
                                        struct word size)
{
    return (struct bytes){frame->memory.data + (size.limbs[0] ? offset.limbs[0] : 0),
                          size.limbs[0]};
}

/* Copies `size` bytes from `offset` on, with zeros for those that `source` lacks. */
void copy_padded(uint8_t *destination, struct bytes source, uint64_t offset, size_t size);

/* Warms the account of a word's low 160 bits, and charges what a cold one costs beyond a warm one.
 * 0 if the gas runs out. */
entry_id access_account(struct frame *frame, struct word address, uint64_t cold_gas);

struct frame *frame_at(struct evm *evm, unsigned depth);

/* These begin a frame whose `seen`, but for its code, and `gas` and `account` are set. The value
 * moves from `payer`, which can afford it; 0 moves none. */
void begin_call(struct frame *frame, entry_id payer, entry_id code_account, bool is_delegated);
void begin_creation(struct frame *frame, entry_id payer, struct bytes init_code);
/* Runs the outermost frame and those below it, and undoes the changes of each that fails. It does
 * not recurse, so 1024 frames need no more of the C stack than one. */
struct evm_exit run_frames(struct frame *frame);

static inline size_t code_size_limit(const struct evm *evm)
{
    return evm->rules.lifts_code_size_limits ? UINT32_MAX / 2 : EVM_MAX_CODE_SIZE;
}

/* Fails if the block's excess blob gas is absurd. */
bool blob_base_fee(struct evm *evm, struct word *fee);
