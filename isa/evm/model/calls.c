/* Frames: calls and creations, and the instructions that start them. */
#include "isa/evm/keccak.h"
#include "isa/evm/model/machine.h"
#include "isa/evm/model/precompiles.h"
#include "isa/evm/rlp.h"
#include "isa/support/arena.h"

enum {
    RESERVED_CODE_PREFIX = 0xef, /* EIP-3541 */
    CREATE2_PREFIX = 0xff,
    LARGEST_KEPT_MEMORY = 128 << 10,
};

struct frame *frame_at(struct evm *evm, unsigned depth)
{
    if (!evm->frames[depth]) {
        struct frame *frame = evm->frames[depth] = must_reallocate(NULL, sizeof *frame);
        frame->evm = evm;
        frame->memory = (struct buffer){0};
        buffer_reserve(&frame->memory, KIB);
    }
    const struct frame *caller = depth > 0 ? evm->frames[depth - 1] : NULL;
    evm->frames[depth]->callers_memory = caller ? caller->callers_memory + caller->memory.size : 0;
    evm->frames[depth]->seen.depth = depth;
    return evm->frames[depth];
}

/* What a frame returned is of no use once its caller has ended. */
static void release_large_memory(const struct frame *caller)
{
    unsigned depth = caller->seen.depth;
    struct frame *frame = depth < DEPTH_LIMIT ? caller->evm->frames[depth + 1] : NULL;
    if (frame && frame->memory.capacity > LARGEST_KEPT_MEMORY) {
        buffer_free(&frame->memory);
        buffer_reserve(&frame->memory, KIB);
    }
}

static void enter(struct frame *frame, struct bytes code)
{
    struct evm *evm = frame->evm;
    frame->seen.code = code;
    frame->code = NULL;
    frame->end = END_RETURN;
    frame->at = NULL;
    frame->top = frame->stack;
    frame->memory.size = 0;
    frame->output = frame->return_data = (struct bytes){0};
    frame->start = (struct checkpoint){state_mark(&evm->state), evm->refund, evm->logs.size,
                                       evm->log_data.size};
    if (evm->hooks.enter)
        evm->hooks.enter(evm->hooks.owner, &frame->seen, frame->gas);
}

static struct evm_exit leave(struct frame *frame, ending end)
{
    struct evm *evm = frame->evm;
    const struct checkpoint *start = &frame->start;
    uint32_t pc = frame->at ? frame->at->pc : 0;
    if (frame->seen.is_create)
        code_release(frame->code);
    struct evm_exit exit = {EVM_SUCCEEDED, HALT_NONE, pc, frame->gas, frame->output};
    if (end == END_REVERT)
        exit.status = EVM_REVERTED;
    else if (end == END_UNSUPPORTED)
        exit = (struct evm_exit){.status = EVM_UNSUPPORTED, .pc = pc};
    else if (end != END_RETURN)
        exit = (struct evm_exit){.status = EVM_HALTED, .halt = end, .pc = pc};
    if (evm->hooks.leave)
        evm->hooks.leave(evm->hooks.owner, &frame->seen, &exit);
    release_large_memory(frame);
    if (end != END_RETURN) {
        state_revert(&evm->state, start->state);
        evm->refund = start->refund;
        evm->logs.size = start->logs;
        evm->log_data.size = start->log_data;
    }
    return exit;
}

static void pay(struct frame *frame, entry_id payer)
{
    state_debit(&frame->evm->state, payer, frame->seen.value);
    state_credit(&frame->evm->state, frame->account, frame->seen.value);
}

static void set_code(struct frame *frame, struct code *code)
{
    frame->code = code;
    frame->end = GO_ON;
}

void begin_call(struct frame *frame, entry_id payer, entry_id code_account, bool is_delegated)
{
    const struct entry *holder = &frame->evm->state.entries[code_account];
    frame->seen.is_create = false;
    frame->seen.code_address = holder->key;
    enter(frame, account_code(holder));
    if (payer)
        pay(frame, payer);
    if (!is_delegated && is_precompile(holder->key, frame->evm->rules.fork))
        frame->end = run_precompile(frame);
    else if (holder->code)
        set_code(frame, holder->code);
}

static ending deposit_code(struct frame *frame)
{
    struct bytes code = frame->output;
    if (code.size > code_size_limit(frame->evm))
        return HALT_CODE_TOO_LARGE;
    if (code.size && code.data[0] == RESERVED_CODE_PREFIX)
        return HALT_CODE_PREFIX;
    if (!charge(frame, GAS_CODE_BYTE * code.size))
        return HALT_OUT_OF_GAS;
    state_set_code(&frame->evm->state, frame->account, code);
    return END_RETURN;
}

void begin_creation(struct frame *frame, entry_id payer, struct bytes init_code)
{
    struct state *state = &frame->evm->state;
    frame->seen.is_create = true;
    frame->seen.is_static = false;
    frame->seen.code_address = frame->seen.address;
    frame->seen.input = (struct bytes){0};
    enter(frame, init_code);
    const struct entry *account = &state->entries[frame->account];
    if (account->nonce || account->code || state_has_storage(state, frame->account)) {
        frame->end = HALT_COLLISION;
        return;
    }
    state_flag(state, frame->account, ACCOUNT_CREATED);
    state_set_nonce(state, frame->account, 1);
    pay(frame, payer);
    if (init_code.size)
        set_code(frame, code_hold(&state->cache, init_code));
}

/* The word for the result is on top. After a call it is still the size of the output's range, and
 * the word above it the offset. */
static void take_result(struct frame *frame, const struct frame *child, const struct evm_exit *exit)
{
    struct word *top = frame->top;
    bool has_succeeded = exit->status == EVM_SUCCEEDED;
    frame->gas += exit->gas_left;
    frame->end = exit->status == EVM_UNSUPPORTED ? END_UNSUPPORTED : GO_ON;
    if (child->seen.is_create && has_succeeded) {
        top[0] = child->seen.address;
        return;
    }
    frame->return_data = exit->output;
    size_t copied = child->seen.is_create ? 0 : smaller_of(exit->output.size, top[0].limbs[0]);
    if (copied)
        memcpy(frame->memory.data + top[1].limbs[0], exit->output.data, copied);
    put(top, word_of(has_succeeded));
}

struct evm_exit run_frames(struct frame *frame)
{
    struct frame **frames = frame->evm->frames;
    for (;;) {
        unsigned depth = frame->seen.depth;
        ending end = frame->end == GO_ON ? interpret(frame) : frame->end;
        if (end == END_DESCEND) {
            frame = frames[depth + 1];
            continue;
        }
        struct evm_exit exit =
            leave(frame, frame->seen.is_create && end == END_RETURN ? deposit_code(frame) : end);
        if (depth == 0)
            return exit;
        take_result(frames[depth - 1], frame, &exit);
        frame = frames[depth - 1];
    }
}

struct word evm_created_address(struct word creator, uint64_t nonce)
{
    struct buffer list = {0};
    rlp_write_fixed(&list, creator, ADDRESS_SIZE);
    rlp_write_number(&list, word_of(nonce));
    rlp_close_list(&list, 0);
    struct word hash = keccak256(buffer_bytes(&list));
    buffer_free(&list);
    return word_to_address(hash);
}

static struct word salted_address(struct word creator, struct word salt, struct bytes init_code)
{
    uint8_t preimage[3 * WORD_SIZE];
    size_t start = WORD_SIZE - ADDRESS_SIZE - 1;
    word_store(preimage, creator);
    preimage[start] = CREATE2_PREFIX;
    word_store(preimage + WORD_SIZE, salt);
    word_store(preimage + 2 * WORD_SIZE, keccak256(init_code));
    return word_to_address(keccak256((struct bytes){preimage + start, sizeof preimage - start}));
}

/* EIP-150 */
static uint64_t take_gas(struct frame *frame, uint64_t wanted)
{
    uint64_t taken = smaller_of(wanted, frame->gas - frame->gas / 64);
    frame->gas -= taken;
    return taken;
}

static bool can_start_frame(const struct frame *frame, struct word value)
{
    return frame->seen.depth < DEPTH_LIMIT &&
           !word_less(frame->evm->state.entries[frame->account].value, value);
}

ending create_instruction(struct frame *frame, struct word *top, uint8_t opcode)
{
    struct evm *evm = frame->evm;
    struct word value = top[0];
    if (frame->seen.is_static)
        return HALT_STATIC_WRITE;
    if (word_clamped(top[-2]) > 2 * code_size_limit(evm))
        return HALT_CODE_TOO_LARGE;
    ending end = reach_memory(frame, top[-1], top[-2]);
    if (end)
        return end;
    struct bytes init_code = memory_range(frame, top[-1], top[-2]);
    bool is_salted = opcode == EVM_CREATE2;
    if (!charge(frame, words_in(init_code.size) * (GAS_INIT_CODE_WORD + is_salted * GAS_HASH_WORD)))
        return HALT_OUT_OF_GAS;

    struct word *result = top - 2 - is_salted;
    struct word salt = *result;
    *result = WORD_ZERO;
    frame->return_data = (struct bytes){0};
    uint64_t nonce = evm->state.entries[frame->account].nonce;
    if (!can_start_frame(frame, value) || nonce == UINT64_MAX)
        return GO_ON;
    state_set_nonce(&evm->state, frame->account, nonce + 1);

    struct frame *child = frame_at(evm, frame->seen.depth + 1);
    child->seen.address = is_salted ? salted_address(frame->seen.address, salt, init_code)
                                    : evm_created_address(frame->seen.address, nonce);
    child->seen.caller = frame->seen.address;
    child->seen.value = value;
    child->account = access_account(frame, child->seen.address, 0);
    child->gas = take_gas(frame, UINT64_MAX);
    begin_creation(child, frame->account, init_code);
    return END_DESCEND;
}

/* Whom a call reaches. */
struct callee {
    entry_id account;
    entry_id code_account;
    bool is_delegated;
};

static bool pay_for_callee(struct frame *frame, struct word address, struct callee *callee)
{
    const struct evm *evm = frame->evm;
    callee->account = access_account(frame, address, GAS_COLD_ACCOUNT - GAS_WARM_ACCESS);
    callee->code_account = callee->account;
    callee->is_delegated =
        code_delegates(evm->state.entries[callee->account].code, evm->rules.fork, &address);
    if (callee->is_delegated)
        callee->code_account = access_account(frame, address, GAS_COLD_ACCOUNT - GAS_WARM_ACCESS);
    return callee->code_account && (!callee->is_delegated || charge(frame, GAS_WARM_ACCESS));
}

ending call_instruction(struct frame *frame, struct word *top, uint8_t opcode)
{
    struct evm *evm = frame->evm;
    bool takes_value = opcode == EVM_CALL || opcode == EVM_CALLCODE;
    bool changes_account = opcode == EVM_CALL || opcode == EVM_STATICCALL;
    struct word value = takes_value ? top[-2] : WORD_ZERO;
    bool has_value = !word_is_zero(value);
    struct word *ranges = top - 2 - takes_value; /* input's offset and size, then output's */
    if (frame->seen.is_static && has_value && opcode == EVM_CALL)
        return HALT_STATIC_WRITE;
    ending end = reach_memory(frame, ranges[0], ranges[-1]);
    end = end ? end : reach_memory(frame, ranges[-2], ranges[-3]);
    if (end)
        return end;
    struct callee callee;
    if (!pay_for_callee(frame, top[-1], &callee))
        return HALT_OUT_OF_GAS;
    bool makes_account = changes_account && account_is_empty(&evm->state.entries[callee.account]);
    if (has_value && !charge(frame, GAS_CALL_VALUE + makes_account * GAS_NEW_ACCOUNT))
        return HALT_OUT_OF_GAS;

    uint64_t gas = take_gas(frame, word_clamped(top[0])) + has_value * GAS_CALL_STIPEND;
    if (!can_start_frame(frame, value)) {
        frame->gas += gas;
        frame->return_data = (struct bytes){0};
        ranges[-3] = WORD_ZERO;
        return GO_ON;
    }
    struct frame *child = frame_at(evm, frame->seen.depth + 1);
    bool inherits = opcode == EVM_DELEGATECALL;
    child->account = changes_account ? callee.account : frame->account;
    child->seen.address = evm->state.entries[child->account].key;
    child->seen.caller = inherits ? frame->seen.caller : frame->seen.address;
    child->seen.value = inherits ? frame->seen.value : value;
    child->seen.input = memory_range(frame, ranges[0], ranges[-1]);
    child->seen.is_static = frame->seen.is_static || opcode == EVM_STATICCALL;
    child->gas = gas;
    begin_call(child, changes_account ? frame->account : 0, callee.code_account,
               callee.is_delegated);
    return END_DESCEND;
}
