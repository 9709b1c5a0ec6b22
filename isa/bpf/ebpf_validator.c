#include "isa/bpf/ebpf_validator.h"

#include "isa/bpf/helpers.h"

static bool explain_unknown(struct bpf_instruction instruction, struct error *error)
{
    if (bpf_loose_form_of(DIALECT_EBPF, instruction))
        return FAIL(error, "opcode 0x%02x has no form with dst %u, src %u, offset %d and imm %d",
                    instruction.opcode, instruction.dst, instruction.src, instruction.offset,
                    instruction.imm);
    return FAIL(error, "unknown opcode 0x%02x", instruction.opcode);
}

static bool check_instruction(const struct bpf_form *form, struct bpf_code code, size_t pc,
                              struct error *error)
{
    struct bpf_instruction instruction = code.slots[pc];
    if (!form)
        return explain_unknown(instruction, error);
    if (instruction.dst >= REGISTER_COUNT || instruction.src >= REGISTER_COUNT)
        return FAIL(error, "there is no register r%zu",
                    larger_of(instruction.dst, instruction.src));
    if (bpf_written_register(form, instruction) == FRAME_POINTER)
        return FAIL(error, "r10 is read-only");
    if (bpf_form_slots(form) == 2 && !bpf_has_clean_second_slot(form, code, pc))
        return FAIL(error, "the second slot of %s is missing or malformed", form->mnemonic);
    if (form->operation == OP_PLATFORM_ADDRESS || form->operation == OP_CALL_RUNTIME)
        return FAIL(error, "%s names a platform object, and a test has none", form->mnemonic);
    if (form->operation == OP_CALL_HELPER && (uint32_t)instruction.imm >= HELPER_COUNT)
        return FAIL(error, "there is no helper %d", instruction.imm);
    if (pc + bpf_form_slots(form) == code.count && form->kind != KIND_EXIT &&
        form->kind != KIND_JUMP)
        return FAIL(error, "the last instruction is neither exit nor ja");
    return true;
}

bool ebpf_validate(struct bpf_code code, const struct bpf_form **forms, struct error *error)
{
    if (code.count == 0)
        return FAIL(error, "the program is empty");
    for (size_t pc = 0; pc < code.count; pc++) {
        forms[pc] = bpf_form_of(DIALECT_EBPF, code.slots[pc]);
        if (!check_instruction(forms[pc], code, pc, error))
            return FAIL_AT(error, "slot %zu: ", pc);
        if (bpf_form_slots(forms[pc]) == 2)
            forms[++pc] = NULL;
    }
    for (size_t pc = 0; pc < code.count; pc++) {
        if (!forms[pc] || !bpf_form_has(forms[pc], FIELD_IS_TARGET))
            continue;
        int64_t target = bpf_target(forms[pc], code.slots[pc], pc);
        if (target < 0 || (size_t)target >= code.count)
            return FAIL(error, "slot %zu: the target is outside the program", pc);
        if (!forms[target])
            return FAIL(error, "slot %zu: the target is the middle of a wide load", pc);
    }
    return true;
}
