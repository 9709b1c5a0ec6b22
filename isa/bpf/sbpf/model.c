#include "isa/bpf/sbpf/model.h"

#include "isa/bpf/helpers.h"
#include "isa/bpf/sbpf/verifier.h"
#include "isa/bpf/sbpf_keys.h"
#include "isa/bpf/semantics.h"

static void reset(struct sbpf_machine *machine, const struct sbpf_input *input)
{
    uint32_t version = machine->image.version;
    bool is_dynamic = sbpf_has_dynamic_frames(version);
    bool has_gaps = sbpf_has_frame_gaps(version) && !input->no_frame_gaps;
    machine->registers[FRAME_POINTER] =
        SBPF_STACK_ADDRESS + (is_dynamic ? SBPF_STACK_SIZE : SBPF_FRAME_SIZE);
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        if (input->registers.given & 1U << i)
            machine->registers[i] = input->registers.values[i];
    machine->pc = machine->image.entry_pc;
    machine->frame_stride = is_dynamic ? 0 : SBPF_FRAME_SIZE << has_gaps;
}

Sbpf__Error sbpf_model_load(struct arena *arena, struct sbpf_machine *machine,
                            const struct sbpf_input *input, struct sbpf_scratch *scratch,
                            struct error *error)
{
    memset(machine, 0, offsetof(struct sbpf_machine, frames));
    machine->stub_syscalls = input->stub_syscalls;
    machine->units_left = input->compute_budget;
    const struct sbpf_image *image = &machine->image;
    Sbpf__Error kind = sbpf_load(arena, input, &machine->image, error);
    if (kind || input->last_stage == SBPF__STAGE__LOAD)
        return kind;
    machine->code = bpf_code_of(image->text);
    machine->forms = arena_allocate(arena, machine->code.count * sizeof(struct bpf_form *));
    kind = sbpf_verify(image->version, image->text, machine->forms, error);
    if (kind || input->last_stage == SBPF__STAGE__VERIFY)
        return kind;
    reset(machine, input);
    return sbpf_map_memory(arena, input, image, scratch, &machine->memory, error);
}

static Sbpf__Error go_to(struct sbpf_machine *machine, size_t pc)
{
    machine->pc = pc;
    return SBPF_NO_ERROR;
}

static Sbpf__Error check_division(const struct bpf_form *form, uint64_t left, uint64_t right)
{
    if (low_bits(right, form->bits) == 0)
        return SBPF__ERROR__DivideByZero;
    bool is_signed = form->operation == OP_SDIV || form->operation == OP_SMOD;
    if (is_signed && sign_extend(right, form->bits) == -1 &&
        low_bits(left, form->bits) == (uint64_t)1 << (form->bits - 1))
        return SBPF__ERROR__DivideOverflow;
    return SBPF_NO_ERROR;
}

static Sbpf__Error calculate(struct sbpf_machine *machine, const struct bpf_form *form,
                             uint64_t *dst, uint64_t operand)
{
    Sbpf__Error fault =
        bpf_form_divides(form) ? check_division(form, *dst, operand) : SBPF_NO_ERROR;
    if (fault)
        return fault;
    *dst = sbpf_compute(form, *dst, operand);
    return go_to(machine, machine->pc + 1);
}

uint64_t sbpf_model_address(const struct sbpf_machine *machine)
{
    struct bpf_instruction instruction = machine->code.slots[machine->pc];
    return machine->registers[bpf_base_register(machine->forms[machine->pc], instruction)] +
           instruction.offset;
}

static Sbpf__Error access_memory(struct sbpf_machine *machine, const struct bpf_form *form,
                                 uint64_t *dst, uint64_t operand)
{
    uint64_t address = sbpf_model_address(machine);
    bool is_store = form->kind == KIND_STORE;
    uint8_t *place = sbpf_locate(&machine->memory, address, form->bits / 8, is_store);
    if (!place)
        return sbpf_violation_at(&machine->memory, address);
    if (is_store)
        store_bits(place, form->bits, operand);
    else
        *dst = load_bits(place, form->bits);
    return go_to(machine, machine->pc + 1);
}

static Sbpf__Error enter_function(struct sbpf_machine *machine, uint64_t target)
{
    if (machine->depth == COUNT_OF(machine->frames))
        return SBPF__ERROR__CallDepthExceeded;
    if (target >= machine->code.count)
        return SBPF__ERROR__CallOutsideTextSegment;
    struct sbpf_frame *frame = &machine->frames[machine->depth++];
    frame->return_pc = machine->pc + 1;
    memcpy(frame->saved, &machine->registers[FIRST_SAVED_REGISTER], sizeof frame->saved);
    machine->registers[FRAME_POINTER] += machine->frame_stride;
    return go_to(machine, target);
}

static Sbpf__Error leave_function(struct sbpf_machine *machine)
{
    machine->has_exited = machine->depth == 0;
    if (machine->has_exited)
        return SBPF_NO_ERROR;
    const struct sbpf_frame *frame = &machine->frames[--machine->depth];
    memcpy(&machine->registers[FIRST_SAVED_REGISTER], frame->saved, sizeof frame->saved);
    return go_to(machine, frame->return_pc);
}

static bool perform_syscall(struct sbpf_machine *machine, enum sbpf_syscall syscall)
{
    uint64_t *registers = machine->registers;
    uint64_t first = registers[1];
    if (syscall == SYSCALL_ABORT)
        return false;
    if (syscall == SYSCALL_CONSUME) {
        bool is_affordable = first <= machine->units_left;
        registers[0] = machine->units_left -= smaller_of(first, machine->units_left);
        return is_affordable;
    }
    if (syscall == SYSCALL_MEMFROB && registers[2] == 0) {
        registers[0] = 0;
        return true;
    }
    if (syscall == SYSCALL_MEMFROB) {
        first = (uintptr_t)sbpf_locate(&machine->memory, first, registers[2], true);
        if (!first)
            return false;
    }
    enum ebpf_helper helper = syscall == SYSCALL_MEMFROB ? HELPER_MEMFROB : HELPER_GATHER_BYTES;
    registers[0] = ebpf_helpers[helper].function(first, registers[2], registers[3], registers[4],
                                                 registers[5]);
    return true;
}

/* Before v3 the immediate is a key, whatever `src` holds. */
static Sbpf__Error call(struct sbpf_machine *machine, const struct bpf_form *form,
                        struct bpf_instruction instruction)
{
    const struct sbpf_image *image = &machine->image;
    if (form->operation == OP_CALL_REGISTER) {
        uint64_t address = machine->registers[bpf_called_register(form, instruction)];
        return enter_function(machine, (address - image->text_address) / SLOT_SIZE);
    }
    if (sbpf_is_static(image->version) && instruction.src != 0) {
        uint64_t target = bpf_target(form, instruction, machine->pc);
        return form->operation == OP_CALL_LOCAL && target < machine->code.count
                   ? enter_function(machine, target)
                   : SBPF__ERROR__UnsupportedInstruction;
    }
    enum sbpf_syscall syscall = sbpf_syscall_of(instruction.imm);
    if (machine->stub_syscalls && sbpf_is_syscall(machine->stub_syscalls, instruction.imm)) {
        machine->registers[0] = 0;
        return go_to(machine, machine->pc + 1);
    }
    if (!machine->stub_syscalls && syscall != SYSCALL_COUNT)
        return perform_syscall(machine, syscall) ? go_to(machine, machine->pc + 1)
                                                 : SBPF__ERROR__SyscallError;
    const struct sbpf_function *function = sbpf_find_function(image, instruction.imm);
    return function ? enter_function(machine, function->pc) : SBPF__ERROR__UnsupportedInstruction;
}

Sbpf__Error sbpf_model_step(struct sbpf_machine *machine)
{
    if (machine->units_left == 0)
        return SBPF__ERROR__ExceededMaxInstructions;
    machine->units_left--;
    size_t pc = machine->pc;
    if (pc >= machine->code.count)
        return SBPF__ERROR__ExecutionOverrun;
    const struct bpf_form *form = machine->forms[pc];
    if (!form)
        return SBPF__ERROR__UnsupportedInstruction;
    struct bpf_instruction instruction = machine->code.slots[pc];
    uint64_t *dst = &machine->registers[instruction.dst];
    uint64_t operand = bpf_form_has(form, FIELD_SRC) ? machine->registers[instruction.src]
                                                     : (uint64_t)(int64_t)instruction.imm;
    switch (form->kind) {
    case KIND_ALU:
        return calculate(machine, form, dst, operand);
    case KIND_WIDE_LOAD:
        *dst = bpf_wide_immediate(&machine->code.slots[pc]);
        return go_to(machine, pc + 2);
    case KIND_BRANCH:
        return go_to(machine, bpf_condition_holds(form, *dst, operand)
                                  ? (size_t)bpf_target(form, instruction, pc)
                                  : pc + 1);
    case KIND_JUMP:
        return go_to(machine, bpf_target(form, instruction, pc));
    case KIND_CALL:
        return call(machine, form, instruction);
    case KIND_EXIT:
        return leave_function(machine);
    default:
        return access_memory(machine, form, dst, operand);
    }
}

__attribute__((flatten)) static Sbpf__Error step_to_end(struct sbpf_machine *machine)
{
    Sbpf__Error fault = SBPF_NO_ERROR;
    while (!fault && !machine->has_exited)
        fault = sbpf_model_step(machine);
    return fault;
}

struct sbpf_result sbpf_model_run(struct arena *arena, const struct sbpf_input *input,
                                  struct sbpf_scratch *scratch)
{
    struct sbpf_machine machine;
    struct error error;
    struct sbpf_result result = {.error = sbpf_model_load(arena, &machine, input, scratch, &error)};
    if (input->is_elf)
        result.layout = sbpf_layout_of(arena, &machine.image);
    if (result.error || input->last_stage != SBPF__STAGE__RUN)
        return result;
    result.error = step_to_end(&machine);
    memcpy(result.registers, machine.registers, sizeof result.registers);
    result.pc = machine.pc;
    /* Agave counts a call before it checks it. */
    result.call_depth = machine.depth + (result.error == SBPF__ERROR__CallDepthExceeded ||
                                         result.error == SBPF__ERROR__CallOutsideTextSegment);
    result.compute_units = input->compute_budget - machine.units_left;
    return result;
}

struct bytes sbpf_model_effects(struct arena *arena, struct sbpf_input input,
                                struct sbpf_scratch *scratch)
{
    input.memory = arena_copy_bytes(arena, input.memory);
    sbpf_complete_input(arena, &input);
    struct sbpf_result result = sbpf_model_run(arena, &input, scratch);
    return sbpf_encode_result(arena, &input, &result, scratch);
}
