/* A line holds its instruction's cost, which is known only at the next event, so each line is left
 * open until then. A call's cost includes the gas that it hands on, as in go-ethereum. */
#include "isa/evm/model/trace.h"

#include "isa/evm/model/machine.h"
#include "isa/evm/runtime.h"
#include "isa/evm/trie.h"

#include <inttypes.h>

enum {
    FLUSH_SIZE = 1 << 16
};

struct tracer {
    struct evm *evm;
    struct buffer *out;
    bool (*flush)(struct buffer *out);
    bool is_stopped;
    bool has_open_line;
    uint8_t opcode;
    uint64_t gas;
};

/* Each takes the text between the value before it and its own. printf() would be most of a trace's
 * time. */
static inline void write_hex(struct buffer *out, const char *before, struct word number)
{
    buffer_append_string(out, before);
    word_write_hex(out, number, 1);
}

static inline void write_decimal(struct buffer *out, const char *before, uint64_t number)
{
    buffer_append_string(out, before);
    buffer_append_decimal(out, number);
}

static void close_line(struct tracer *tracer, uint64_t gas_left, const char *error)
{
    if (!tracer->has_open_line)
        return;
    tracer->has_open_line = false;
    write_hex(tracer->out, "\",\"gasCost\":\"", word_of(tracer->gas - gas_left));
    if (error)
        buffer_printf(tracer->out, "\",\"error\":\"%s", error);
    buffer_append_string(tracer->out, "\"}\n");
    if (tracer->out->size >= FLUSH_SIZE)
        tracer->is_stopped = !tracer->flush(tracer->out);
}

static void on_step(void *owner, const struct evm_frame *frame, const struct evm_step *step)
{
    struct tracer *tracer = owner;
    struct buffer *out = tracer->out;
    close_line(tracer, step->gas, NULL);
    if (tracer->is_stopped)
        return;
    write_decimal(out, "{\"pc\":", step->pc);
    write_decimal(out, ",\"op\":", step->opcode);
    write_hex(out, ",\"gas\":\"", word_of(step->gas));
    write_decimal(out, "\",\"memSize\":", step->memory.size);
    buffer_append_string(out, ",\"stack\":[");
    for (size_t i = 0; i < step->stack_size; i++)
        write_hex(out, i > 0 ? "\",\"" : "\"", step->stack[i]);
    write_decimal(out, step->stack_size > 0 ? "\"],\"depth\":" : "],\"depth\":", frame->depth + 1);
    buffer_append_string(out, ",\"returnData\":\"0x");
    buffer_append_hex(out, step->return_data, "");
    /* One counter serves all frames, so it is never negative. */
    write_decimal(out, "\",\"refund\":", step->refund);
    buffer_append_string(out, ",\"opName\":\"");
    bool exists = evm_opcode_exists(step->opcode, tracer->evm->rules.fork);
    buffer_append_string(out, exists ? evm_opcodes[step->opcode].name : "UNDEFINED");
    tracer->has_open_line = true;
    tracer->opcode = step->opcode;
    tracer->gas = step->gas;
}

static void on_enter(void *owner, const struct evm_frame *frame, uint64_t gas)
{
    struct tracer *tracer = owner;
    if (frame->depth > 0)
        close_line(tracer,
                   tracer->evm->frames[frame->depth - 1]->gas + (frame->is_create ? gas : 0), NULL);
}

static void on_leave(void *owner, const struct evm_frame *frame, const struct evm_exit *exit)
{
    struct tracer *tracer = owner;
    bool has_deposited = frame->is_create && exit->status == EVM_SUCCEEDED;
    if (exit->status == EVM_HALTED)
        close_line(tracer, tracer->gas - evm_opcodes[tracer->opcode].gas,
                   evm_halt_name(exit->halt));
    else
        close_line(tracer, exit->gas_left + has_deposited * GAS_CODE_BYTE * exit->output.size,
                   NULL);
}

static struct word state_root(const struct evm *evm)
{
    struct arena arena = {0};
    struct evm_allocation *accounts = NULL;
    size_t count = 0;
    struct evm_account account;
    for (size_t cursor = 0; evm_next_account(evm, &cursor, &account);) {
        struct evm_allocation allocation = {.account = account};
        struct evm_slot slot;
        for (size_t slots = 0; evm_next_slot(evm, account.address, EVM_STORAGE, &slots, &slot);)
            ARENA_APPEND(&arena, allocation.slots, allocation.slot_count, slot);
        ARENA_APPEND(&arena, accounts, count, allocation);
    }
    struct word root = evm_state_root(&arena, accounts, count);
    arena_free(&arena);
    return root;
}

static void write_summary(struct buffer *out, const struct evm *evm,
                          const struct evm_result *result)
{
    buffer_append_string(out, "{\"stateRoot\":\"");
    word_write_hex(out, state_root(evm), 2 * WORD_SIZE);
    buffer_append_string(out, "\",\"output\":\"0x");
    buffer_append_hex(out, result->output, "");
    buffer_printf(out, "\",\"gasUsed\":\"0x%" PRIx64 "\",\"pass\":%s,\"fork\":\"%s\"",
                  result->gas_used, result->status == EVM_SUCCEEDED ? "true" : "false",
                  evm_fork_name(evm->rules.fork));
    const char *error = result->status == EVM_REVERTED ? "reverted" : evm_halt_name(result->halt);
    if (result->status != EVM_SUCCEEDED)
        buffer_printf(out, ",\"error\":\"%s\"", result->reason ? result->reason : error);
    buffer_append_string(out, "}\n");
}

void evm_trace(struct buffer *out, const struct test_case *test, bool (*flush)(struct buffer *out))
{
    struct arena arena = {0};
    struct evm_scenario scenario = {0};
    struct error error;
    evm_decode_scenario(&arena, test->context, &scenario, &error);
    struct tracer tracer = {evm_new(scenario.rules), out, .flush = flush};
    evm_model_load(tracer.evm, &scenario);
    evm_set_hooks(tracer.evm, &(struct evm_hooks){&tracer, .step = on_step, .enter = on_enter,
                                                  .leave = on_leave});
    for (size_t i = 0; i < scenario.action_count && !tracer.is_stopped; i++) {
        struct evm_result result;
        evm_transact(tracer.evm, &scenario.actions[i].block, &scenario.actions[i].transaction,
                     &result);
        write_summary(out, tracer.evm, &result);
    }
    evm_free(tracer.evm);
    arena_free(&arena);
}
