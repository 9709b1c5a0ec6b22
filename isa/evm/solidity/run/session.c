#include "isa/evm/solidity/run/session.h"

#include "isa/evm/search/world.h"
#include "isa/evm/solidity/notation.h"
#include "isa/evm/solidity/run/watch.h"

#include <stdlib.h>

enum {
    DRAWN_CALL_GAS = 3 * 1000 * 1000,
    /* A loop over a random bound would use up all the time. So after this many instructions for
     * each drawn sequence, calls get less gas; and after several times that, none are made. */
    STEPS_A_SEQUENCE = 40 * 1000,
    SCANT_GAS = 250 * 1000,
    BUDGETS_WITH_SCANT_GAS = 4,
};

struct slots {
    struct numbered_slot {
        size_t account; /* its place in the order of creation */
        struct evm_slot slot;
    } * items;
    size_t count;
};

struct session {
    struct arena *arena;
    struct evm *evm;
    const struct program *program;
    const struct deployable *deployable;
    struct watch watch;
    struct slots storage;       /* after the last call */
    const char *lasting_caveat; /* that of a creation, which may have gone into code */
};

static int compare_slots(const void *left_slot, const void *right_slot)
{
    const struct numbered_slot *left = left_slot;
    const struct numbered_slot *right = right_slot;
    if (left->account != right->account)
        return left->account < right->account ? -1 : 1;
    return word_order(left->slot.key, right->slot.key);
}

static struct slots read_slots(struct session *session, enum evm_space space)
{
    struct slots slots = {0};
    for (size_t account = 0; account < session->watch.created_count; account++) {
        struct word address = session->watch.created[account].address;
        struct evm_slot slot;
        for (size_t cursor = 0; evm_next_slot(session->evm, address, space, &cursor, &slot);) {
            slot.value =
                pointer_map_hide(&session->deployable->pointers, account == 0, space, slot);
            if (!word_is_zero(slot.value))
                ARENA_APPEND(session->arena, slots.items, slots.count,
                             (struct numbered_slot){account, slot});
        }
    }
    if (slots.count > 0)
        qsort(slots.items, slots.count, sizeof *slots.items, compare_slots);
    return slots;
}

static void write_slot(struct buffer *out, const struct numbered_slot *place, struct word value)
{
    if (place->account > 0)
        buffer_printf(out, "#%zu:", place->account);
    notation_write_word(out, place->slot.key);
    buffer_append_string(out, "=");
    notation_write_word(out, value);
    buffer_append_string(out, " ");
}

static char *describe_changes(struct arena *arena, struct slots before, struct slots after)
{
    struct buffer out = {0};
    for (size_t old = 0, new = 0; old < before.count || new < after.count;) {
        int order = old == before.count  ? 1
                    : new == after.count ? -1
                                         : compare_slots(&before.items[old], &after.items[new]);
        if (order < 0)
            write_slot(&out, &before.items[old], WORD_ZERO);
        else if (order > 0 ||
                 !word_equal(before.items[old].slot.value, after.items[new].slot.value))
            write_slot(&out, &after.items[new], after.items[new].slot.value);
        old += order <= 0;
        new += order >= 0;
    }
    return text_taken_from(arena, &out);
}

static char *describe_logs(struct arena *arena, const struct evm_result *result)
{
    struct buffer out = {0};
    FOR_EACH (log, result->logs, result->log_count) {
        buffer_append_string(&out, " [");
        for (size_t i = 0; i < log->topic_count; i++) {
            notation_write_word(&out, log->topics[i]);
            buffer_append_string(&out, " ");
        }
        buffer_printf(&out, "|%s%s]", log->data.size > 0 ? " " : "",
                      notation_of_output(arena, log->data));
    }
    return text_taken_from(arena, &out);
}

static char *describe_balances(const struct session *session)
{
    struct buffer out = {0};
    for (size_t account = 0; account < session->watch.created_count; account++) {
        struct word balance =
            evm_account(session->evm, session->watch.created[account].address).balance;
        if (word_is_zero(balance))
            continue;
        buffer_printf(&out, " #%zu=", account);
        notation_write_word(&out, balance);
    }
    return text_taken_from(session->arena, &out);
}

/* Which fault ends a run is the compiler's choice, but a jump to nowhere is never meant. */
static char *status_of(const struct evm_result *result)
{
    if (result->status == EVM_SUCCEEDED)
        return "success";
    if (result->status == EVM_REVERTED)
        return "revert";
    if (result->status != EVM_HALTED)
        return "unsupported";
    switch (result->halt) {
    case HALT_OUT_OF_GAS:
        return "out-of-gas";
    case HALT_STACK_OVERFLOW:
        return "stack-overflow";
    case HALT_STACK_UNDERFLOW:
        return "stack-underflow";
    case HALT_BAD_JUMP:
        return "bad-jump";
    default:
        return "invalid";
    }
}

static char *broken_identity(const struct session *session, const struct evm_result *result)
{
    struct abi_value arguments;
    const struct abi_entry *error =
        result->status == EVM_REVERTED
            ? abi_decode_call(session->arena, session->deployable->abi.errors, result->output,
                              &arguments)
            : NULL;
    if (!error || strcmp(error->signature, "Error(string)") != 0)
        return NULL;
    struct text reason = text_of_bytes(arguments.items[0].bytes);
    return text_take_prefix(&reason, BROKEN_IDENTITY_PREFIX)
               ? arena_copy(session->arena, reason.data, reason.size)
               : NULL;
}

/* The chain is that of the search, so that calls which that finds do the same here. */
static void send_on_chain(struct evm *evm, const struct evm_transaction *transaction,
                          struct evm_result *result)
{
    struct evm_block block = EVM_DEFAULT_BLOCK;
    block.number = WORLD_FIRST_BLOCK;
    block.timestamp = WORLD_FIRST_TIME;
    evm_transact(evm, &block, transaction, result);
}

static void describe_sightings(const struct session *session, solidity_step *step)
{
    const struct sightings *seen = &session->watch.seen;
    step->has_creations = step->has_touched_slots = true;
    step->creations = session->watch.created_count;
    step->touched_slots = seen->touched_slots;
    step->n_allocations = seen->allocation_count;
    step->allocations = arena_copy(session->arena, seen->allocations,
                                   seen->allocation_count * sizeof *seen->allocations);
}

static solidity_step *transact(struct session *session, const solidity_call *call,
                               struct evm_transaction transaction)
{
    struct arena *arena = session->arena;
    struct watch *watch = &session->watch;
    size_t created_before = watch->created_count;
    struct evm_result result = {.status = EVM_SUCCEEDED};
    transaction.sender = contract_user(call->sender % SENDER_COUNT);
    transaction.value = word_of(call->value);
    watch->seen = (struct sightings){.caveat = session->lasting_caveat};
    if (transaction.is_create && session->deployable->is_runtime) {
        struct evm_account account = {contract_address(), WORD_ZERO, 1, session->deployable->code};
        evm_set_account(session->evm, &account);
        ARENA_APPEND(arena, watch->created, watch->created_count,
                     (struct created_account){account.address, false});
    } else {
        send_on_chain(session->evm, &transaction, &result);
    }

    solidity_step *step = NEW_SOLIDITY(arena, step);
    struct slots storage = read_slots(session, EVM_STORAGE);
    bool has_succeeded = result.status == EVM_SUCCEEDED;
    step->call = arena_copy(arena, call, sizeof *call);
    step->status = status_of(&result);
    step->output =
        transaction.is_create && has_succeeded ? "" : notation_of_output(arena, result.output);
    step->logs = describe_logs(arena, &result);
    step->storage = describe_changes(arena, session->storage, storage);
    step->transient = has_succeeded ? describe_changes(arena, (struct slots){0},
                                                       read_slots(session, EVM_TRANSIENT))
                                    : "";
    step->balances = describe_balances(session);
    step->caveat = (char *)arena_copy_string(
        arena, result.status > EVM_HALTED ? result.reason : watch->seen.caveat);
    step->has_gas_used = true;
    step->gas_used = result.gas_used;
    step->has_never_ends = step->never_ends =
        watch->seen.never_ends && transaction.gas_limit > SCANT_GAS;
    describe_sightings(session, step);
    if (has_succeeded && watch->created_count > created_before &&
        session->program->may_put_values_in_code)
        session->lasting_caveat = step->caveat;
    step->broken_identity = step->caveat ? NULL : broken_identity(session, &result);
    session->storage = storage;
    return step;
}

static solidity_step *deploy(struct session *session, const solidity_call *call)
{
    const struct deployable *deployable = session->deployable;
    struct evm_transaction creation = {.gas_limit = EVM_MAX_TRANSACTION_GAS, .is_create = true};
    evm_reset(session->evm, (struct evm_rules){.fork = EVM_LATEST_FORK,
                                               .lifts_code_size_limits = true,
                                               .chain_id = WORLD_CHAIN_ID});
    for (uint32_t sender = 0; sender < SENDER_COUNT; sender++)
        evm_set_balance(session->evm, contract_user(sender), word_shift_left(word_of(1), 100));
    session->lasting_caveat = session->program->caveat;
    for (size_t i = 0; i < deployable->library_count; i++) {
        struct evm_result result;
        creation.sender = deployable->libraries[i].deployer;
        creation.data = deployable->libraries[i].code;
        send_on_chain(session->evm, &creation, &result);
        if (result.halt == HALT_OUT_OF_GAS)
            session->lasting_caveat = "a library is too large to deploy";
    }
    struct evm_hooks hooks = watch_hooks(&session->watch);
    evm_set_hooks(session->evm, &hooks);
    session->storage = (struct slots){0};
    session->watch.created = NULL;
    session->watch.created_count = 0;
    session->watch.next_program_size = deployable->code.size;

    struct buffer code = {0};
    buffer_append(&code, deployable->code.data, deployable->code.size);
    buffer_append(&code, call->data.data, call->data.len);
    creation.data = buffer_bytes(&code);
    solidity_step *step = transact(session, call, creation);
    buffer_free(&code);
    return step;
}

/* The ABI does not say how many members an enum has. Every pipeline checks a parameter at once. */
static bool may_hold_bad_enum(const struct abi_type *type, const struct abi_value *value,
                              unsigned depth)
{
    for (size_t i = 0; abi_has_items(type) && i < value->count; i++)
        if (may_hold_bad_enum(abi_item_type(type, i), &value->items[i], depth + 1))
            return true;
    if (!abi_is_word(type) || depth < 2)
        return false;
    struct text name = text_of(type->source_name);
    return text_take_prefix(&name, "enum ") && word_clamped(value->word) > 1;
}

static solidity_step *send_call(struct session *session, const solidity_call *call, uint64_t gas)
{
    struct bytes data = bytes_of_field(call->data);
    struct abi_entries functions = session->deployable->abi.functions;
    solidity_step *step =
        transact(session, call,
                 (struct evm_transaction){
                     .to = session->watch.created[0].address, .data = data, .gas_limit = gas});
    const struct abi_entry *function = function_selected(functions, data);
    struct abi_value arguments;
    if (!function)
        return step;
    step->call->signature = (char *)function->signature;
    bool decodes = abi_decode_call(session->arena, functions, data, &arguments);
    step->has_is_malformed = step->is_malformed =
        !decodes || may_hold_bad_enum(&function->inputs, &arguments, 0);
    if (decodes) {
        struct buffer description = {0};
        buffer_append_string(&description, function->name);
        abi_write_value(&description, &function->inputs, &arguments);
        step->description = text_taken_from(session->arena, &description);
    }
    return step;
}

static solidity_run *run_sequence(struct session *session, const solidity_sequence *sequence,
                                  uint64_t gas)
{
    solidity_run *run = NEW_SOLIDITY(session->arena, run);
    for (size_t i = 0; i < sequence->n_calls; i++) {
        solidity_step *step = i == 0 ? deploy(session, sequence->calls[i])
                                     : send_call(session, sequence->calls[i], gas);
        ARENA_APPEND(session->arena, run->steps, run->n_steps, step);
        if (!session->watch.created || (i == 0 && !step_succeeded(step)))
            break;
    }
    return run;
}

void session_run(struct arena *arena, struct evm *evm, const struct program *program,
                 struct deployables deployables, solidity_behaviour *behaviour)
{
    struct session *session = ARENA_NEW(arena, struct session, 1);
    session->arena = session->watch.arena = arena;
    session->watch.evm = session->evm = evm;
    session->watch.notes_allocations = program->has_assembly;
    session->program = program;
    struct sequences sequences = sequences_for(arena, program, deployables);
    uint64_t budget = 1 + (sequences.count - sequences.given) * STEPS_A_SEQUENCE;
    for (size_t i = 0; i < sequences.count; i++) {
        session->watch.steps = i <= sequences.given ? 0 : session->watch.steps;
        uint64_t budgets_spent = session->watch.steps / budget;
        if (budgets_spent > BUDGETS_WITH_SCANT_GAS)
            break;
        const solidity_sequence *sequence = sequences.items[i];
        session->deployable = deployable_named(deployables, sequence->contract);
        solidity_run *run = run_sequence(session, sequence,
                                         i < sequences.given ? EVM_MAX_TRANSACTION_GAS
                                         : budgets_spent > 0 ? SCANT_GAS
                                                             : DRAWN_CALL_GAS);
        run->contract = session->deployable == deployables.items ? NULL : sequence->contract;
        ARENA_APPEND(arena, behaviour->runs, behaviour->n_runs, run);
    }
}
