#include "isa/bpf/sbpf/verifier.h"

#include "isa/bpf/semantics.h"

static bool moves_frame_pointer(uint32_t version, const struct bpf_form *form,
                                struct bpf_instruction instruction)
{
    return instruction.dst == FRAME_POINTER && sbpf_has_dynamic_frames(version) &&
           form->operation == OP_ADD && form->bits == 64 && bpf_form_has(form, FIELD_IMM);
}

static Sbpf__Error check_arithmetic(uint32_t version, const struct bpf_form *form,
                                    struct bpf_instruction instruction, struct error *error)
{
    if (form->part_bits && instruction.imm != form->part_bits)
        return SBPF_FAIL(error, UnsupportedLEBEArgument, "a byte swap of %d bits", instruction.imm);
    if (bpf_immediate_is_extreme(form, instruction.imm))
        return bpf_form_divides(form)
                   ? SBPF_FAIL(error, DivisionByZero, "%s by the immediate 0", form->mnemonic)
                   : SBPF_FAIL(error, ShiftWithOverflow, "%s by %d", form->mnemonic,
                               instruction.imm);
    if (moves_frame_pointer(version, form, instruction) && instruction.imm % SBPF_FRAME_ALIGNMENT)
        return SBPF_FAIL(error, UnalignedImmediate, "r10 moves by multiples of %d, not by %d",
                         SBPF_FRAME_ALIGNMENT, instruction.imm);
    return SBPF_NO_ERROR;
}

static Sbpf__Error check_jump(const struct bpf_form *form, struct bpf_code code, size_t pc,
                              struct error *error)
{
    uint64_t target = bpf_target(form, code.slots[pc], pc);
    if (target >= code.count)
        return SBPF_FAIL(error, JumpOutOfCode, "the target is outside the program");
    if (code.slots[target].opcode == 0)
        return SBPF_FAIL(error, JumpToMiddleOfLDDW, "the target has opcode 0");
    return SBPF_NO_ERROR;
}

static Sbpf__Error check_operands(uint32_t version, const struct bpf_form *form,
                                  struct bpf_code code, size_t pc, struct error *error)
{
    switch (form->kind) {
    case KIND_ALU:
        return check_arithmetic(version, form, code.slots[pc], error);
    case KIND_BRANCH:
    case KIND_JUMP:
        return check_jump(form, code, pc, error);
    case KIND_WIDE_LOAD:
        if (pc + 1 == code.count)
            return SBPF_FAIL(error, LDDWCannotBeLast, "lddw has no second slot");
        if (code.slots[pc + 1].opcode != 0)
            return SBPF_FAIL(error, IncompleteLDDW, "the second slot of lddw has an opcode");
        return SBPF_NO_ERROR;
    default:
        if (form->operation == OP_CALL_REGISTER &&
            bpf_called_register(form, code.slots[pc]) >= FRAME_POINTER)
            return SBPF_FAIL(error, InvalidRegister, "callx takes r0 to r9");
        return SBPF_NO_ERROR;
    }
}

/* Both fields are checked whether the instruction uses them or not, and only a store may have r10
 * as `dst`: even a comparison may not. */
static Sbpf__Error check_registers(uint32_t version, const struct bpf_form *form,
                                   struct bpf_instruction instruction, struct error *error)
{
    if (instruction.src >= REGISTER_COUNT)
        return SBPF_FAIL(error, InvalidSourceRegister, "there is no r%u", instruction.src);
    if (instruction.dst >= REGISTER_COUNT)
        return SBPF_FAIL(error, InvalidDestinationRegister, "there is no r%u", instruction.dst);
    if (instruction.dst == FRAME_POINTER && form->kind != KIND_STORE &&
        !moves_frame_pointer(version, form, instruction))
        return SBPF_FAIL(error, CannotWriteR10, "%s cannot have r10 as its dst", form->mnemonic);
    return SBPF_NO_ERROR;
}

static Sbpf__Error check_instruction(uint32_t version, const struct bpf_form *form,
                                     struct bpf_code code, size_t pc, struct error *error)
{
    if (!form)
        return SBPF_FAIL(error, UnknownOpCode, "v%u has no opcode 0x%02x", version,
                         code.slots[pc].opcode);
    Sbpf__Error kind = check_operands(version, form, code, pc, error);
    return kind ? kind : check_registers(version, form, code.slots[pc], error);
}

Sbpf__Error sbpf_verify(uint32_t version, struct bytes text, const struct bpf_form **forms,
                        struct error *error)
{
    if (text.size % SLOT_SIZE != 0)
        return SBPF_FAIL(error, ProgramLengthNotMultiple, "the program has %zu bytes", text.size);
    if (text.size == 0)
        return SBPF_FAIL(error, NoProgram, "the program is empty");
    struct bpf_code code = bpf_code_of(text);
    for (size_t pc = 0; pc < code.count; pc++) {
        forms[pc] = bpf_loose_form_of(sbpf_dialect(version), code.slots[pc]);
        Sbpf__Error kind = check_instruction(version, forms[pc], code, pc, error);
        if (kind) {
            error_prepend(error, "slot %zu: ", pc);
            return kind;
        }
        if (bpf_form_slots(forms[pc]) == 2)
            forms[++pc] = NULL;
    }
    return SBPF_NO_ERROR;
}
