#include "isa/bpf/ebpf.h"
#include "isa/bpf/ebpf_model.h"
#include "isa/bpf/semantics.h"
#include "isa/bpf/sweep/program.h"

static const char *why_refusable(const struct bpf_form *form, struct bpf_instruction instruction)
{
    if (form->kind == KIND_ATOMIC && bpf_written_register(form, instruction) == instruction.dst)
        return "Linux refuses an atomic that fetches into its base register.";
    if (!bpf_immediate_is_extreme(form, instruction.imm))
        return NULL;
    return bpf_form_divides(form)
               ? "Linux refuses a division by the constant 0."
               : "Linux refuses a constant shift count beyond the operand's width.";
}

static enum status make_case(struct arena *arena, const struct program *program,
                             struct test_case *test, struct error *error)
{
    struct bpf_code code = program_code(program);
    struct bytes memory = buffer_bytes(&program->memory);
    *test = ebpf_case(arena, code, memory);
    test->needs.groups |= program->groups;
    struct ebpf_machine machine;
    if (!ebpf_model_load(arena, &machine, code, memory, error)) {
        test->expected.error = ERROR_ANY;
        return STATUS_REJECTED;
    }
    if (!ebpf_model_run(&machine, error))
        return STATUS_FAULT;
    ebpf_expect_r0(arena, test, machine.registers[0]);
    return STATUS_OK;
}

const struct sweep_dialect ebpf_sweep_dialect = {
    .id = DIALECT_EBPF,
    .harness = &ebpf_harness,
    .frame_size = EBPF_FRAME_SIZE,
    .why_refusable = why_refusable,
    .make_case = make_case,
};
