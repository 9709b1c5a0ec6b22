/* A step as a transaction, and the hooks that turn its run into readings. */
#include "isa/evm/search/world.h"

enum {
    PANIC_OUT_OF_MEMORY = 0x41,
};

enum code_part world_part_in(const struct world *world, const struct evm_frame *frame)
{
    if (!word_equal(frame->code_address, world->deployer->deployed[0]))
        return PART_COUNT;
    if (frame->is_create)
        return PART_CREATION;
    return frame->code.size == world->contract->code[PART_RUNTIME].size ? PART_RUNTIME : PART_COUNT;
}

static const struct flow_place *place_in(const struct world *world, const struct evm_frame *frame,
                                         uint64_t pc)
{
    enum code_part part = world_part_in(world, frame);
    return part != PART_COUNT && pc < world->contract->code[part].size
               ? &world->flow.places[part][pc]
               : NULL;
}

static uint32_t distance_of_word(struct word word)
{
    unsigned bits = word_bit_length(word);
    unsigned shift = bits > 64 ? bits - 64 : 0;
    return distance_of(shift ? word_shift_right(word, shift).limbs[0] : word.limbs[0], shift);
}

/* How far the operands are from giving the other result. */
static uint32_t distance_to_flip(const struct evm_comparison *comparison)
{
    uint8_t opcode = comparison->opcode;
    bool is_reversed = opcode == EVM_GT || opcode == EVM_SGT;
    struct word low = is_reversed ? comparison->right : comparison->left;
    struct word high = is_reversed ? comparison->left : comparison->right;
    struct word gap = word_subtract(high, low);
    if (opcode < EVM_LT || opcode > EVM_SGT) {
        gap = word_is_negative(gap) ? word_negate(gap) : gap;
    } else if (!(opcode >= EVM_SLT ? word_signed_less(low, high) : word_less(low, high))) {
        gap = word_negate(gap);
        gap = word_equal(gap, WORD_MAX) ? gap : word_add(gap, word_of(1));
    }
    return distance_of_word(word_is_zero(gap) ? word_of(1) : gap);
}

static void note_comparison(struct world *world, uint8_t opcode, const struct word *left,
                            const struct word *right)
{
    world->last_comparison = (struct evm_comparison){opcode, *left, *right};
    world->has_compared = true;
    if (world->readings->watched != NO_GOAL)
        world->comparisons[world->comparison_count++ % REMEMBERED_COMPARISONS] =
            world->last_comparison;
}

/* Testing a flag says less than the comparison that made the flag. */
static void on_compare(void *owner, const struct evm_frame *frame, uint32_t pc, uint8_t opcode,
                       const struct word *left, const struct word *right)
{
    struct world *world = owner;
    if (opcode == EVM_ISZERO && word_clamped(*left) <= 1) {
        const struct flow_place *place = place_in(world, frame, pc);
        if (!place || place->tests_a_flag)
            return;
    }
    note_comparison(world, opcode, left, right);
}

static void keep_comparisons(struct world *world)
{
    world->watched_count = smaller_of(world->comparison_count, REMEMBERED_COMPARISONS);
    for (size_t i = 0; i < world->watched_count; i++)
        world->watched[i] =
            world->comparisons[(world->comparison_count - 1 - i) % REMEMBERED_COMPARISONS];
}

static void note_branch(struct world *world, const struct flow_place *place,
                        const struct word *condition)
{
    struct readings *readings = world->readings;
    uint32_t met = place->goal + !word_is_zero(*condition);
    uint32_t missed = place->goal + word_is_zero(*condition);
    readings_note(readings, met, 0);
    /* A test that came nearest by spoiled calldata would be a dead end. */
    if (readings->distances[missed] == 0 || world->is_spoiled)
        return;
    uint8_t opcode = world->last_comparison.opcode;
    if (!place->tests_a_flag ||
        (word_clamped(*condition) > 1 && opcode != EVM_SUB && opcode != EVM_XOR))
        note_comparison(world, EVM_ISZERO, condition, &WORD_ZERO);
    opcode = world->last_comparison.opcode;
    bool is_measured = opcode < EVM_LT || world->settings->predicates >> (opcode - EVM_LT) & 1;
    uint32_t distance = is_measured ? distance_to_flip(&world->last_comparison) : distance_of(1, 0);
    /* The last part of `a && b` has no jump of its own, so a test that gets to it must win. */
    if (!world->has_compared)
        distance = DISTANCE_DECIDED + distance / 2;
    if (readings_note(readings, missed, distance) && missed == readings->watched)
        keep_comparisons(world);
}

static void on_branch(void *owner, const struct evm_frame *frame, uint32_t pc,
                      const struct word *condition)
{
    struct world *world = owner;
    if (world->branches_left == 0)
        evm_interrupt(world->evm);
    else
        world->branches_left--;
    const struct flow_place *place = place_in(world, frame, pc);
    if (place && place->goal != NO_GOAL)
        note_branch(world, place, condition);
    world->has_compared = false;
}

static void on_jump(void *owner, const struct evm_frame *frame, uint32_t pc,
                    const struct word *target)
{
    (void)pc;
    struct world *world = owner;
    const struct flow_place *place = place_in(world, frame, word_clamped(*target));
    if (place && place->goal != NO_GOAL && frame->code.data[target->limbs[0]] == EVM_JUMPDEST)
        readings_note(world->readings, place->goal, 0);
}

static void on_hash(void *owner, struct bytes preimage, const struct word *result)
{
    struct world *world = owner;
    struct word hash = *result;
    struct preimage *known = &world->preimages[hash.limbs[0] % REMEMBERED_HASHES];
    if (preimage.size > LONGEST_PREIMAGE || word_equal(known->hash, hash))
        return;
    known->hash = hash;
    known->size = preimage.size;
    if (preimage.size > 0)
        memcpy(known->data, preimage.data, preimage.size);
}

const struct preimage *world_preimage(const struct world *world, struct word hash)
{
    const struct preimage *known = &world->preimages[hash.limbs[0] % REMEMBERED_HASHES];
    if (word_bit_length(hash) <= 8 * ADDRESS_SIZE)
        return NULL;
    for (size_t i = 0; i < world->palette.string_count; i++)
        if (word_equal(world->literal_hashes[i].hash, hash))
            return &world->literal_hashes[i];
    return word_equal(known->hash, hash) ? known : NULL;
}

static int panic_in(const struct evm_exit *exit)
{
    static const uint8_t selector[] = {0x4e, 0x48, 0x7b, 0x71};
    if (exit->status == EVM_HALTED && exit->halt == HALT_INVALID)
        return 0;
    if (exit->status != EVM_REVERTED || exit->output.size != sizeof selector + WORD_SIZE ||
        memcmp(exit->output.data, selector, sizeof selector) != 0)
        return NO_PANIC;
    uint64_t code = word_clamped(word_load(exit->output.data + sizeof selector));
    return code > 0 && code < PANIC_CODES ? (int)code : NO_PANIC;
}

static void on_leave(void *owner, const struct evm_frame *frame, const struct evm_exit *exit)
{
    struct world *world = owner;
    world->ran_out_of_gas |= exit->status == EVM_HALTED && exit->halt == HALT_OUT_OF_GAS;
    if (world_part_in(world, frame) != PART_COUNT)
        world->panic = panic_in(exit);
}

struct evm_hooks world_hooks(struct world *world)
{
    return (struct evm_hooks){.owner = world,
                              .branch = on_branch,
                              .compare = on_compare,
                              .jump = on_jump,
                              .hash = on_hash,
                              .leave = on_leave};
}

static void spoil(struct buffer *data, size_t start, struct call_header header)
{
    size_t words = (data->size - start) / WORD_SIZE;
    if (header.flaw == FLAW_NONE || words == 0)
        return;
    size_t at = start + header.flaw_word % words * WORD_SIZE;
    if (header.flaw == FLAW_CUT)
        data->size = at;
    else
        word_store(data->data + at, header.flaw == FLAW_ALL_ONES ? WORD_MAX : word_of(INT64_MAX));
}

/* False if what is meant for the fallback would select a function. */
static bool write_calldata(struct world *world, struct call_header header, struct bytes arguments)
{
    const struct callable *callable = &world->callables[header.callable];
    struct buffer *data = &world->data;
    struct bytes creation = world->contract->code[PART_CREATION];
    if (callable->kind == CALLABLE_FALLBACK) {
        struct bytes raw = {arguments.data + 2 * WORD_SIZE,
                            word_clamped(word_load(arguments.data + WORD_SIZE))};
        struct abi_entries functions = world->contract->abi.functions;
        buffer_append(data, raw.data, raw.size);
        /* Old dispatchers read short calldata as if zeros followed, which here they do. */
        for (size_t i = 0; raw.size > 0 && i < functions.count; i++)
            if (memcmp(functions.items[i].hash, raw.data, ABI_SELECTOR_SIZE) == 0)
                return false;
        return raw.size > 0;
    }
    if (callable->kind == CALLABLE_CONSTRUCTOR)
        buffer_append(data, creation.data, creation.size);
    else if (callable->kind == CALLABLE_FUNCTION)
        buffer_append(data, callable->entry.hash, ABI_SELECTOR_SIZE);
    size_t start = data->size;
    buffer_append(data, arguments.data, arguments.size);
    spoil(data, start, header);
    return true;
}

/* A stand-in is told the address to call, or zero to deploy, in front of the data. */
static bool prepare(struct world *world, struct bytes step, const struct moment *before)
{
    struct call_header header = header_of(step);
    const struct actor *sender = &world->actors[header.sender];
    bool is_deployment = header.callable == 0;
    bool is_forwarded = sender->role == ROLE_STAND_IN;
    world->deployer = is_deployment ? sender : world->deployer;
    struct word target = is_deployment ? WORD_ZERO : world->deployer->deployed[0];
    buffer_clear(&world->data);
    if (is_forwarded) {
        word_store(buffer_reserve(&world->data, WORD_SIZE), target);
        world->data.size = WORD_SIZE;
    }
    bool is_valid = write_calldata(world, header, arguments_of(step));
    world->action.block = before->block;
    world->action.block.timestamp += header.seconds;
    world->action.block.number += header.blocks;
    struct evm_transaction *transaction = &world->action.transaction;
    transaction->sender = (is_forwarded ? world->operator_actor : sender)->account.address;
    transaction->to = is_forwarded ? sender->account.address : target;
    transaction->value = header.value;
    transaction->data = buffer_bytes(&world->data);
    transaction->gas_limit = world->gas;
    transaction->is_create = is_deployment && !is_forwarded;
    world->branches_left = header.is_patient || is_deployment ? GREAT_PATIENCE : USUAL_PATIENCE;
    world->panic = NO_PANIC;
    world->ran_out_of_gas = false;
    world->is_spoiled = header.flaw != FLAW_NONE;
    world->comparison_count = 0;
    world->has_compared = false;
    world->last_comparison = (struct evm_comparison){EVM_EQ, WORD_ZERO, WORD_ZERO};
    if (world->readings->watched != NO_GOAL)
        world->watched_count = 0;
    return is_valid;
}

static void remember_words(struct world *world, struct bytes data)
{
    for (size_t at = 0; at + WORD_SIZE <= data.size && at < 4 * (size_t)WORD_SIZE;
         at += WORD_SIZE) {
        struct word word = word_load(data.data + at);
        if (word_clamped(word) > UINT8_MAX)
            world->results[world->result_count++ % REMEMBERED_WORDS] = word;
    }
}

static void remember_results(struct world *world)
{
    const struct evm_result *result = &world->result;
    remember_words(world, result->output);
    for (size_t i = 0; i < result->log_count; i++) {
        const struct evm_log *log = &result->logs[i];
        remember_words(world, log->data);
        if (log->topic_count > 1)
            world->results[world->result_count++ % REMEMBERED_WORDS] = log->topics[1];
    }
}

/* Goals are places in the artifact's code. What is pushed may differ, as immutables do. */
static bool has_artifacts_instructions(const struct world *world, struct bytes code)
{
    const uint8_t *expected = world->contract->code[PART_RUNTIME].data;
    for (size_t pc = 0; pc < code.size; pc += evm_instruction_size(expected[pc]))
        if (world->flow.places[PART_RUNTIME][pc].is_reachable && code.data[pc] != expected[pc])
            return false;
    return true;
}

static bool is_deployed(struct world *world)
{
    const struct evm_result *result = &world->result;
    struct bytes code = evm_account(world->evm, world->deployer->deployed[0]).code;
    if (world->is_usable && code.size == world->contract->code[PART_RUNTIME].size &&
        ((world->has_deployed && !world->watcher) || has_artifacts_instructions(world, code)))
        return world->has_deployed = true;
    world->is_usable &= result->status != EVM_SUCCEEDED;
    /* A revert that gives a reason explains the most. */
    struct error *failure = &world->deployment_failure;
    if (world->has_deployed ||
        (failure->message[0] && result->output.size == 0 && result->status != EVM_SUCCEEDED))
        return false;
    struct buffer reason = {0};
    abi_write_call(&reason, world->contract->abi.errors, result->output);
    if (result->status == EVM_SUCCEEDED)
        error_set(failure, "deploys other code than the artifact's runtime code");
    else if (result->status == EVM_HALTED)
        error_set(failure, "always fails (%s)", evm_halt_name(result->halt));
    else if (result->status != EVM_REVERTED)
        error_set(failure, "cannot be run: %s", result->reason);
    else
        error_set(failure, "always reverts%s%.300s", result->output.size ? ", as with " : "",
                  result->output.size ? buffer_string(&reason) : "");
    buffer_free(&reason);
    return false;
}

/* Spoiled calldata may only show that it is refused; whatever else it does, sound calldata can. */
static bool is_usable(const struct world *world, struct call_header header)
{
    const struct evm_result *result = &world->result;
    if (world->ran_out_of_gas || result->status >= EVM_REJECTED)
        return false;
    return header.flaw == FLAW_NONE ||
           (result->status == EVM_REVERTED &&
            (result->output.size == 0 || world->panic == PANIC_OUT_OF_MEMORY));
}

static void note_panic(struct world *world, struct call_header header)
{
    static const uint8_t codes[] = {0, 0x01, 0x11, 0x12, 0x21, 0x22, 0x31, 0x32, 0x41, 0x51};
    _Static_assert(sizeof codes < PANIC_GOALS_A_CALLABLE, "unknown codes need a goal too");
    const uint8_t *known = memchr(codes, world->panic, sizeof codes);
    readings_note(world->readings,
                  world->flow.goal_count + header.callable * PANIC_GOALS_A_CALLABLE +
                      (known ? (size_t)(known - codes) : sizeof codes),
                  0);
}

enum step_effect world_run(struct subject *subject, struct bytes step, size_t depth,
                           struct readings *readings)
{
    struct world *world = world_of(subject);
    struct call_header header = header_of(step);
    const struct moment *before = &world->moments[depth];
    struct moment *after = &world->moments[depth + 1];
    evm_revert(world->evm, before->snapshot);
    *after = *before;
    world->readings = readings;
    world->is_usable = prepare(world, step, before);
    if (!world->is_usable)
        return EFFECT_NONE;
    evm_transact(world->evm, &world->action.block, &world->action.transaction, &world->result);
    if (world->result.status == EVM_UNSUPPORTED)
        world->unsupported = world->result.reason;
    world->is_usable = is_usable(world, header);
    bool ends = depth == 0 && !is_deployed(world);
    if (world->result.status == EVM_SUCCEEDED || header.flaw != FLAW_NONE)
        world->panic = NO_PANIC;
    if (!world->is_usable)
        readings_clear(readings);
    else if (world->panic != NO_PANIC)
        note_panic(world, header);
    if (ends || !world->is_usable)
        return ends ? EFFECT_ENDS : EFFECT_NONE;
    if (depth > 0 && world->result.status == EVM_SUCCEEDED)
        remember_results(world);
    if (header.seconds == 0 && header.blocks == 0 && depth > 0 &&
        !evm_has_changed(world->evm, before->snapshot))
        return EFFECT_NONE;
    *after = (struct moment){evm_snapshot(world->evm), world->action.block};
    return EFFECT_CHANGES;
}
