#include "isa/bpf/ebpf_model.h"

#include "isa/bpf/ebpf_validator.h"
#include "isa/bpf/helpers.h"
#include "isa/bpf/semantics.h"

#include <inttypes.h>

#define FAULT(...) (error_set(__VA_ARGS__), STEP_FAULTED)

bool ebpf_model_load(struct arena *arena, struct ebpf_machine *machine, struct bpf_code code,
                     struct bytes memory, struct error *error)
{
    memset(machine, 0, sizeof *machine);
    machine->code = code;
    machine->forms = arena_allocate(arena, code.count * sizeof(struct bpf_form *));
    machine->memory = arena_copy(arena, memory.data, memory.size);
    machine->memory_size = memory.size;
    machine->registers[1] = memory.size > 0 ? EBPF_MEMORY_ADDRESS : 0;
    machine->registers[2] = memory.size;
    machine->registers[FRAME_POINTER] = EBPF_STACK_ADDRESS + EBPF_STACK_SIZE;
    machine->step_limit = EBPF_STEP_LIMIT;
    machine->may_goto_budget = EBPF_MAY_GOTO_BUDGET;
    return ebpf_validate(code, machine->forms, error);
}

uint8_t *ebpf_model_locate(struct ebpf_machine *machine, uint64_t address, uint64_t size)
{
    uint64_t at = address - EBPF_MEMORY_ADDRESS;
    if (at < machine->memory_size && size <= machine->memory_size - at)
        return machine->memory + at;
    /* A function may use its own frame and, through pointers, its callers'. */
    uint64_t lowest = EBPF_STACK_SIZE - (uint64_t)EBPF_FRAME_SIZE * (machine->depth + 1);
    at = address - EBPF_STACK_ADDRESS;
    if (at >= lowest && at < EBPF_STACK_SIZE && size <= EBPF_STACK_SIZE - at)
        return machine->stack + at;
    return NULL;
}

uint64_t ebpf_model_address(const struct ebpf_machine *machine)
{
    struct bpf_instruction instruction = machine->code.slots[machine->pc];
    return machine->registers[bpf_base_register(machine->forms[machine->pc], instruction)] +
           instruction.offset;
}

static enum bpf_step access_memory(struct ebpf_machine *machine, const struct bpf_form *form,
                                   uint64_t operand, struct error *error)
{
    struct bpf_instruction instruction = machine->code.slots[machine->pc];
    uint64_t address = ebpf_model_address(machine);
    unsigned size = form->bits / 8;
    uint8_t *place = ebpf_model_locate(machine, address, size);
    if (!place)
        return FAULT(error, "%s of %u bytes at 0x%" PRIx64 " is out of bounds", form->mnemonic,
                     size, address);
    if ((form->kind == KIND_ATOMIC || form->group == GROUP_ACQUIRE_RELEASE) && address % size != 0)
        return FAULT(error, "%s at 0x%" PRIx64 " is not aligned", form->mnemonic, address);

    uint64_t *registers = machine->registers;
    uint64_t old = load_bits(place, form->bits);
    if (form->kind == KIND_LOAD) {
        registers[instruction.dst] = bpf_compute_wide(form, 0, old);
    } else {
        if (form->operation != OP_COMPARE_EXCHANGE || old == low_bits(registers[0], form->bits))
            store_bits(place, form->bits, bpf_compute(form, old, operand));
        if (form->fetches)
            registers[bpf_written_register(form, instruction)] = old;
    }
    machine->pc++;
    return STEP_CONTINUES;
}

static enum bpf_step leave_function(struct ebpf_machine *machine)
{
    if (machine->depth == 0)
        return STEP_EXITED;
    const struct ebpf_frame *frame = &machine->frames[--machine->depth];
    memcpy(&machine->registers[FIRST_SAVED_REGISTER], frame->saved, sizeof frame->saved);
    machine->registers[FRAME_POINTER] += EBPF_FRAME_SIZE;
    machine->pc = frame->return_pc;
    return STEP_CONTINUES;
}

static enum bpf_step enter_function(struct ebpf_machine *machine, size_t target,
                                    struct error *error)
{
    if (machine->depth + 1 == EBPF_MAX_FRAMES)
        return FAULT(error, "calls nest more than %d frames deep", EBPF_MAX_FRAMES);
    struct ebpf_frame *frame = &machine->frames[machine->depth++];
    frame->return_pc = machine->pc + 1;
    memcpy(frame->saved, &machine->registers[FIRST_SAVED_REGISTER], sizeof frame->saved);
    machine->registers[FRAME_POINTER] -= EBPF_FRAME_SIZE;
    machine->pc = target;
    return STEP_CONTINUES;
}

/* The packet is the memory. A load outside it returns 0 from the function, as in Linux. */
static enum bpf_step load_from_packet(struct ebpf_machine *machine, const struct bpf_form *form)
{
    struct bpf_instruction instruction = machine->code.slots[machine->pc];
    uint32_t at = instruction.imm;
    if (bpf_form_has(form, FIELD_SRC))
        at += machine->registers[instruction.src];
    const uint8_t *place = ebpf_model_locate(machine, EBPF_MEMORY_ADDRESS + at, form->bits / 8);
    machine->registers[0] = place ? swap_bytes(load_bits(place, form->bits), form->bits) : 0;
    if (!place)
        return leave_function(machine);
    machine->pc++;
    return STEP_CONTINUES;
}

static const uint8_t *locate_string(struct ebpf_machine *machine, uint64_t address)
{
    for (uint64_t size = 1;; size++) {
        const uint8_t *string = ebpf_model_locate(machine, address, size);
        if (!string || string[size - 1] == '\0')
            return string;
    }
}

static enum bpf_step call_helper(struct ebpf_machine *machine, uint64_t helper, struct error *error)
{
    uint64_t *registers = machine->registers;
    uint64_t first = registers[1];
    uint64_t second = registers[2];
    bool in_bounds = true;
    if (helper == HELPER_MEMFROB && second > 0) {
        first = (uintptr_t)ebpf_model_locate(machine, first, second);
        in_bounds = first;
    } else if (helper == HELPER_STRCMP) {
        first = (uintptr_t)locate_string(machine, first);
        second = (uintptr_t)locate_string(machine, second);
        in_bounds = first && second;
    }
    if (!in_bounds)
        return FAULT(error, "an argument of helper %s is out of bounds", ebpf_helpers[helper].name);
    registers[0] =
        ebpf_helpers[helper].function(first, second, registers[3], registers[4], registers[5]);
    machine->pc++;
    return helper == HELPER_UNWIND && registers[0] == 0 ? STEP_EXITED : STEP_CONTINUES;
}

static enum bpf_step call(struct ebpf_machine *machine, const struct bpf_form *form,
                          struct error *error)
{
    struct bpf_instruction instruction = machine->code.slots[machine->pc];
    if (form->operation == OP_CALL_LOCAL)
        return enter_function(machine, bpf_target(form, instruction, machine->pc), error);
    if (form->operation == OP_CALL_HELPER)
        return call_helper(machine, instruction.imm, error);
    /* Linux takes a function's address in the register, and bpf_conformance a helper's number. */
    uint64_t callee = machine->registers[instruction.dst];
    if (callee < HELPER_COUNT)
        return call_helper(machine, callee, error);
    uint64_t slot = (callee - EBPF_CODE_ADDRESS) / SLOT_SIZE;
    if (callee % SLOT_SIZE != 0 || slot >= machine->code.count || !machine->forms[slot])
        return FAULT(error, "0x%" PRIx64 " is neither a helper nor a function", callee);
    return enter_function(machine, slot, error);
}

static bool takes_branch(struct ebpf_machine *machine, const struct bpf_form *form, uint64_t left,
                         uint64_t right)
{
    if (form->operation != OP_MAY_GOTO)
        return bpf_condition_holds(form, left, right);
    if (machine->may_goto_budget == 0)
        return true;
    machine->may_goto_budget--;
    return false;
}

static inline enum bpf_step execute(struct ebpf_machine *machine, struct error *error)
{
    if (machine->steps++ == machine->step_limit)
        return FAULT(error, "no exit within %" PRIu64 " steps", machine->step_limit);
    size_t pc = machine->pc;
    const struct bpf_form *form = machine->forms[pc];
    struct bpf_instruction instruction = machine->code.slots[pc];
    uint64_t *dst = &machine->registers[instruction.dst];
    uint64_t operand = bpf_form_has(form, FIELD_SRC) ? machine->registers[instruction.src]
                                                     : (uint64_t)(int64_t)instruction.imm;
    switch (form->kind) {
    case KIND_ALU:
        *dst = bpf_compute(form, *dst, operand);
        machine->pc++;
        return STEP_CONTINUES;
    case KIND_WIDE_LOAD:
        *dst = form->operation == OP_CODE_ADDRESS
                   ? EBPF_CODE_ADDRESS + bpf_target(form, instruction, pc) * SLOT_SIZE
                   : bpf_wide_immediate(&machine->code.slots[pc]);
        machine->pc += 2;
        return STEP_CONTINUES;
    case KIND_BRANCH:
        machine->pc = takes_branch(machine, form, *dst, operand)
                          ? (size_t)bpf_target(form, instruction, pc)
                          : pc + 1;
        return STEP_CONTINUES;
    case KIND_JUMP:
        machine->pc = bpf_target(form, instruction, pc);
        return STEP_CONTINUES;
    case KIND_PACKET_LOAD:
        return load_from_packet(machine, form);
    case KIND_CALL:
        return call(machine, form, error);
    case KIND_EXIT:
        return leave_function(machine);
    default:
        return access_memory(machine, form, operand, error);
    }
}

enum bpf_step ebpf_model_step(struct ebpf_machine *machine, struct error *error)
{
    enum bpf_step step = execute(machine, error);
    if (step == STEP_FAULTED)
        error_prepend(error, "slot %zu: ", machine->pc);
    return step;
}

__attribute__((flatten)) bool ebpf_model_run(struct ebpf_machine *machine, struct error *error)
{
    enum bpf_step step;
    do
        step = ebpf_model_step(machine, error);
    while (step == STEP_CONTINUES);
    return step == STEP_EXITED;
}
