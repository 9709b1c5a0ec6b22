/* The instructions that are too long, or too rare, to stand in the interpreter's loop. */
#include "isa/evm/keccak.h"
#include "isa/evm/model/machine.h"
#include "isa/evm/model/precompiles.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MEMORY_LIMIT = 1 << 30, /* of all open frames; a state test opens 1,024 of 1 MB */
    LOG_LIMIT = 32 << 20,
    BLOCK_HASH_HISTORY = 256,
};

static double_limb memory_gas(double_limb words)
{
    return words * GAS_MEMORY_WORD + words * words / GAS_MEMORY_QUADRATIC_DIVISOR;
}

ending grow_memory(struct frame *frame, uint64_t offset, uint64_t size)
{
    struct buffer *memory = &frame->memory;
    uint64_t words = ((double_limb)offset + size + WORD_SIZE - 1) / WORD_SIZE;
    double_limb gas = memory_gas(words) - memory_gas(memory->size / WORD_SIZE);
    if (gas > frame->gas)
        return HALT_OUT_OF_GAS;
    if (words > (MEMORY_LIMIT - frame->callers_memory) / WORD_SIZE)
        return give_up(frame->evm, "its memory passes the model's limit of 1 GiB");
    frame->gas -= gas;
    size_t added = words * WORD_SIZE - memory->size;
    memset(buffer_reserve(memory, added), 0, added);
    memory->size += added;
    return GO_ON;
}

void copy_padded(uint8_t *destination, struct bytes source, uint64_t offset, size_t size)
{
    size_t present = offset < source.size ? smaller_of(size, source.size - offset) : 0;
    if (present)
        memcpy(destination, source.data + offset, present);
    memset(destination + present, 0, size - present);
}

entry_id access_account(struct frame *frame, struct word address, uint64_t cold_gas)
{
    struct evm *evm = frame->evm;
    address = word_to_address(address);
    entry_id account = state_entry(&evm->state, 0, &address);
    bool is_cold = state_warm(&evm->state, account) && !is_precompile(address, evm->rules.fork) &&
                   !word_equal(address, evm->block->coinbase);
    return !is_cold || charge(frame, cold_gas) ? account : 0;
}

WORD_INLINE struct word result_of(uint8_t opcode, const struct word *top)
{
    switch (opcode) {
    case EVM_DIV:
        return word_divide(top[0], top[-1]);
    case EVM_SDIV:
        return word_signed_divide(top[0], top[-1]);
    case EVM_MOD:
        return word_modulo(top[0], top[-1]);
    case EVM_SMOD:
        return word_signed_modulo(top[0], top[-1]);
    case EVM_ADDMOD:
        return word_add_modulo(top[0], top[-1], top[-2]);
    case EVM_MULMOD:
        return word_multiply_modulo(top[0], top[-1], top[-2]);
    case EVM_EXP:
        return word_power(top[0], top[-1]);
    case EVM_SIGNEXTEND:
        return word_sign_extend(top[-1], word_clamped(top[0]));
    case EVM_BYTE: {
        uint64_t index = word_clamped(top[0]);
        return word_of(index < WORD_SIZE ? ((uint8_t *)&top[-1])[WORD_SIZE - 1 - index] : 0);
    }
    case EVM_SAR:
        return word_signed_shift_right(top[-1], word_clamped(top[0]));
    default:
        return word_of(WORD_BITS - word_bit_length(top[0]));
    }
}

static ending compute(struct frame *frame, struct word *top, uint8_t opcode)
{
    if (opcode == EVM_EXP && !charge(frame, GAS_EXPONENT_BYTE * word_byte_length(top[-1])))
        return HALT_OUT_OF_GAS;
    put(top + 1 - evm_opcodes[opcode].inputs, result_of(opcode, top));
    return GO_ON;
}

static struct word hash_pair(struct evm *evm, struct bytes pair)
{
    uint64_t mixed = 0;
    for (size_t at = 0; at < 2 * WORD_SIZE; at += sizeof mixed)
        mixed = mixed * 31 + limb_load(pair.data + at);
    struct remembered_hash *known =
        &evm->hashes[(mixed * 0x9e3779b97f4a7c15 >> 32) * REMEMBERED_HASHES >> 32];
    if (memcmp(known->preimage, pair.data, sizeof known->preimage) != 0 ||
        word_is_zero(known->hash)) {
        memcpy(known->preimage, pair.data, sizeof known->preimage);
        known->hash = keccak256(pair);
    }
    return known->hash;
}

/* Reaches a range of memory, and charges `gas` for each of its words. */
static ending reach_words(struct frame *frame, struct word offset, struct word size, uint64_t gas)
{
    ending end = reach_memory(frame, offset, size);
    return end || charge(frame, gas * words_in(size.limbs[0])) ? end : HALT_OUT_OF_GAS;
}

static ending hash(struct frame *frame, struct word *top, uint8_t opcode)
{
    (void)opcode;
    ending end = reach_words(frame, top[0], top[-1], GAS_HASH_WORD);
    if (end)
        return end;
    struct evm *evm = frame->evm;
    struct bytes preimage = memory_range(frame, top[0], top[-1]);
    top[-1] = preimage.size == 2 * WORD_SIZE ? hash_pair(evm, preimage) : keccak256(preimage);
    if (evm->hooks.hash)
        evm->hooks.hash(evm->hooks.owner, preimage, &top[-1]);
    return GO_ON;
}

static struct word environment(const struct frame *frame, uint8_t opcode)
{
    const struct evm *evm = frame->evm;
    switch (opcode) {
    case EVM_ADDRESS:
        return frame->seen.address;
    case EVM_ORIGIN:
        return evm->transaction->sender;
    case EVM_CODESIZE:
        return word_of(frame->seen.code.size);
    case EVM_GASPRICE:
        return evm->gas_price;
    case EVM_RETURNDATASIZE:
        return word_of(frame->return_data.size);
    case EVM_COINBASE:
        return evm->block->coinbase;
    case EVM_TIMESTAMP:
        return word_of(evm->block->timestamp);
    case EVM_NUMBER:
        return word_of(evm->block->number);
    case EVM_PREVRANDAO:
        return evm->block->prevrandao;
    case EVM_GASLIMIT:
        return word_of(evm->block->gas_limit);
    case EVM_CHAINID:
        return word_of(evm->rules.chain_id);
    case EVM_SELFBALANCE:
        return evm->state.entries[frame->account].value;
    case EVM_BASEFEE:
        return word_of(evm->block->base_fee);
    default:
        return word_of(frame->memory.size);
    }
}

static ending look_around(struct frame *frame, struct word *top, uint8_t opcode)
{
    put(top + 1, environment(frame, opcode));
    return GO_ON;
}

static ending look_at_blobs(struct frame *frame, struct word *top, uint8_t opcode)
{
    if (opcode == EVM_BLOBBASEFEE)
        return blob_base_fee(frame->evm, &top[1]) ? GO_ON : END_UNSUPPORTED;
    const struct evm_transaction *transaction = frame->evm->transaction;
    uint64_t index = word_clamped(top[0]);
    top[0] = index < transaction->blob_count ? transaction->blob_hashes[index] : WORD_ZERO;
    return GO_ON;
}

static ending block_hash(struct frame *frame, struct word *top, uint8_t opcode)
{
    (void)opcode;
    uint64_t number = word_clamped(top[0]);
    uint64_t current = frame->evm->block->number;
    char digits[sizeof "18446744073709551615"];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    bool is_known = number < current && current - number <= BLOCK_HASH_HISTORY;
    top[0] = is_known ? keccak256(bytes_of_text(text_of(digits))) : WORD_ZERO;
    return GO_ON;
}

/* Takes the place in memory, the place in `source` and the size from `top` down. */
static ending copy_in(struct frame *frame, const struct word *top, struct bytes source)
{
    ending end = reach_words(frame, top[0], top[-2], GAS_COPY_WORD);
    if (!end && top[-2].limbs[0])
        copy_padded(frame->memory.data + top[0].limbs[0], source, word_clamped(top[-1]),
                    top[-2].limbs[0]);
    return end;
}

static ending look_at_account(struct frame *frame, struct word *top, uint8_t opcode)
{
    entry_id id = access_account(frame, top[0], GAS_COLD_ACCOUNT - GAS_WARM_ACCESS);
    if (!id)
        return HALT_OUT_OF_GAS;
    const struct entry *account = &frame->evm->state.entries[id];
    if (opcode == EVM_EXTCODECOPY)
        return copy_in(frame, top - 1, account_code(account));
    if (opcode == EVM_BALANCE)
        top[0] = account->value;
    else if (opcode == EVM_EXTCODESIZE)
        top[0] = word_of(account_code(account).size);
    else if (account->code)
        top[0] = code_hash(account->code);
    else
        top[0] = account_is_empty(account) ? WORD_ZERO : keccak256((struct bytes){0});
    return GO_ON;
}

static ending copy(struct frame *frame, struct word *top, uint8_t opcode)
{
    if (opcode != EVM_RETURNDATACOPY)
        return copy_in(frame, top, opcode == EVM_CODECOPY ? frame->seen.code : frame->seen.input);
    if ((double_limb)word_clamped(top[-1]) + word_clamped(top[-2]) > frame->return_data.size)
        return HALT_RETURN_DATA_BOUNDS;
    return copy_in(frame, top, frame->return_data);
}

static ending copy_within(struct frame *frame, struct word *top, uint8_t opcode)
{
    (void)opcode;
    ending end =
        reach_words(frame, word_less(top[0], top[-1]) ? top[-1] : top[0], top[-2], GAS_COPY_WORD);
    if (!end && top[-2].limbs[0])
        memmove(frame->memory.data + top[0].limbs[0], frame->memory.data + top[-1].limbs[0],
                top[-2].limbs[0]);
    return end;
}

static ending store_byte(struct frame *frame, struct word *top, uint8_t opcode)
{
    (void)opcode;
    ending end = reach_memory(frame, top[0], word_of(1));
    if (!end)
        frame->memory.data[top[0].limbs[0]] = top[-1].limbs[0];
    return end;
}

static ending load_slot(struct frame *frame, struct word *top, uint8_t opcode)
{
    (void)opcode;
    struct state *state = &frame->evm->state;
    entry_id slot = state_entry(state, owner_of(frame->account, EVM_STORAGE), top);
    top[0] = state->entries[slot].value;
    return !state_warm(state, slot) || charge(frame, GAS_COLD_SLOT - GAS_WARM_ACCESS)
               ? GO_ON
               : HALT_OUT_OF_GAS;
}

/* EIP-2200, with the prices of EIP-2929 and EIP-3529, for a store that changes the value. */
static uint64_t price_store(const struct entry *slot, struct word value, int64_t *refund)
{
    bool was_zero = word_is_zero(slot->original);
    uint64_t first_change = was_zero ? GAS_STORAGE_SET : GAS_STORAGE_RESET;
    if (!was_zero)
        *refund += GAS_STORAGE_CLEAR_REFUND * (word_is_zero(value) - word_is_zero(slot->value));
    if (word_equal(slot->original, value))
        *refund += (int64_t)first_change - GAS_WARM_ACCESS;
    return word_equal(slot->original, slot->value) ? first_change : GAS_WARM_ACCESS;
}

static ending store_slot(struct frame *frame, struct word *top, uint8_t opcode)
{
    (void)opcode;
    if (frame->seen.is_static)
        return HALT_STATIC_WRITE;
    if (frame->gas <= GAS_CALL_STIPEND)
        return HALT_OUT_OF_GAS;
    struct state *state = &frame->evm->state;
    entry_id slot = state_entry(state, owner_of(frame->account, EVM_STORAGE), top);
    uint64_t gas = state_warm(state, slot) ? GAS_COLD_SLOT : 0;
    if (word_equal(state->entries[slot].value, top[-1])) {
        gas += GAS_WARM_ACCESS;
    } else {
        gas += price_store(&state->entries[slot], top[-1], &frame->evm->refund);
        state_set_value(state, slot, top[-1]);
    }
    return charge(frame, gas) ? GO_ON : HALT_OUT_OF_GAS;
}

static ending use_transient(struct frame *frame, struct word *top, uint8_t opcode)
{
    if (opcode == EVM_TSTORE && frame->seen.is_static)
        return HALT_STATIC_WRITE;
    struct state *state = &frame->evm->state;
    entry_id id = state_entry(state, owner_of(frame->account, EVM_TRANSIENT), top);
    struct entry *slot = &state->entries[id];
    if (slot->epoch != state->epoch)
        slot->value = WORD_ZERO;
    slot->epoch = state->epoch;
    if (opcode == EVM_TSTORE)
        state_set_value(state, id, top[-1]);
    else
        top[0] = slot->value;
    return GO_ON;
}

static ending emit_log(struct frame *frame, struct word *top, uint8_t opcode)
{
    if (frame->seen.is_static)
        return HALT_STATIC_WRITE;
    ending end = reach_memory(frame, top[0], top[-1]);
    if (end)
        return end;
    struct bytes data = memory_range(frame, top[0], top[-1]);
    if (!charge(frame, GAS_LOG_BYTE * data.size))
        return HALT_OUT_OF_GAS;
    struct evm *evm = frame->evm;
    if (evm->logs.size + evm->log_data.size + data.size > LOG_LIMIT)
        return give_up(evm, "its logs pass the model's limit of 32 MiB");
    struct evm_log *log = (struct evm_log *)buffer_reserve(&evm->logs, sizeof *log);
    evm->logs.size += sizeof *log;
    log->address = frame->seen.address;
    log->topic_count = opcode - EVM_LOG0;
    for (size_t i = 0; i < log->topic_count; i++)
        log->topics[i] = *(top - 2 - i);
    log->data.size = data.size;
    buffer_append(&evm->log_data, data.data, data.size);
    return GO_ON;
}

static ending give_back(struct frame *frame, struct word *top, uint8_t opcode)
{
    ending end = reach_memory(frame, top[0], top[-1]);
    if (end)
        return end;
    frame->output = memory_range(frame, top[0], top[-1]);
    return opcode == EVM_RETURN ? END_RETURN : END_REVERT;
}

static ending self_destruct(struct frame *frame, struct word *top, uint8_t opcode)
{
    (void)opcode;
    if (frame->seen.is_static)
        return HALT_STATIC_WRITE;
    struct state *state = &frame->evm->state;
    entry_id heir = access_account(frame, top[0], GAS_COLD_ACCOUNT);
    struct word balance = state->entries[frame->account].value;
    bool makes_account = account_is_empty(&state->entries[heir]) && !word_is_zero(balance);
    if (!heir || (makes_account && !charge(frame, GAS_NEW_ACCOUNT)))
        return HALT_OUT_OF_GAS;
    state_debit(state, frame->account, balance);
    state_credit(state, heir, balance);
    /* EIP-6780. What it left to itself is burnt. */
    if (state->entries[frame->account].flags & ACCOUNT_CREATED) {
        state_set_value(state, frame->account, WORD_ZERO);
        state_flag(state, frame->account, ACCOUNT_DESTROYED);
    }
    return END_RETURN;
}

instruction *const instructions[256] = {
    [EVM_DIV... EVM_SIGNEXTEND] = compute,
    [EVM_BYTE] = compute,
    [EVM_SAR] = compute,
    [EVM_CLZ] = compute,
    [EVM_KECCAK256] = hash,
    [EVM_ADDRESS] = look_around,
    [EVM_ORIGIN] = look_around,
    [EVM_CODESIZE] = look_around,
    [EVM_GASPRICE] = look_around,
    [EVM_RETURNDATASIZE] = look_around,
    [EVM_COINBASE... EVM_BASEFEE] = look_around,
    [EVM_MSIZE] = look_around,
    [EVM_BLOBHASH] = look_at_blobs,
    [EVM_BLOBBASEFEE] = look_at_blobs,
    [EVM_BLOCKHASH] = block_hash,
    [EVM_BALANCE] = look_at_account,
    [EVM_EXTCODESIZE] = look_at_account,
    [EVM_EXTCODECOPY] = look_at_account,
    [EVM_EXTCODEHASH] = look_at_account,
    [EVM_CALLDATACOPY] = copy,
    [EVM_CODECOPY] = copy,
    [EVM_RETURNDATACOPY] = copy,
    [EVM_MCOPY] = copy_within,
    [EVM_MSTORE8] = store_byte,
    [EVM_SLOAD] = load_slot,
    [EVM_SSTORE] = store_slot,
    [EVM_TLOAD] = use_transient,
    [EVM_TSTORE] = use_transient,
    [EVM_LOG0... EVM_LOG4] = emit_log,
    [EVM_CREATE] = create_instruction,
    [EVM_CREATE2] = create_instruction,
    [EVM_CALL] = call_instruction,
    [EVM_CALLCODE] = call_instruction,
    [EVM_DELEGATECALL] = call_instruction,
    [EVM_STATICCALL] = call_instruction,
    [EVM_RETURN] = give_back,
    [EVM_REVERT] = give_back,
    [EVM_SELFDESTRUCT] = self_destruct,
};
