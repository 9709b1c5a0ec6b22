#include "isa/bpf/sbpf/model.h"
#include "isa/bpf/sbpf/sbpf.h"
#include "isa/bpf/trace_line.h"

#include <inttypes.h>

static Sbpf__Error trace_step(struct buffer *out, struct sbpf_machine *machine,
                              struct bpf_code unlinked)
{
    if (machine->pc >= unlinked.count || machine->units_left == 0)
        return sbpf_model_step(machine);
    const struct bpf_form *form = machine->forms[machine->pc];
    struct trace_line line = {sbpf_dialect(machine->image.version), unlinked, .pc = machine->pc};
    bool stores = form && form->kind == KIND_STORE;
    line.address = stores ? sbpf_model_address(machine) : 0;
    memcpy(line.before, machine->registers, sizeof line.before);
    Sbpf__Error fault = sbpf_model_step(machine);
    if (!fault) {
        line.form = form;
        line.after = machine->registers;
        line.next_pc = machine->pc;
        line.stored = stores ? sbpf_locate(&machine->memory, line.address, 1, false) : NULL;
    }
    trace_write_line(out, &line);
    return fault;
}

static void write_ending(struct buffer *out, const struct sbpf_machine *machine,
                         const struct sbpf_input *input, Sbpf__Error fault)
{
    if (fault)
        buffer_printf(out, "fault: %s at slot %zu", sbpf_error_name(fault), machine->pc);
    else
        buffer_printf(out, "result: r0 = 0x%" PRIx64, machine->registers[0]);
    if (fault == SBPF__ERROR__AccessViolation || fault == SBPF__ERROR__StackAccessViolation)
        buffer_printf(out, ", address 0x%" PRIx64 ",", sbpf_model_address(machine));
    buffer_printf(out, " after %" PRIu64 " compute units\n",
                  input->compute_budget - machine->units_left);
    trace_write_memory(out, input->memory);
}

static void trace_run(struct arena *arena, struct buffer *out, struct sbpf_input *input,
                      bool (*flush)(struct buffer *out))
{
    struct sbpf_machine machine;
    struct error error;
    sbpf_complete_input(arena, input);
    Sbpf__Error kind =
        sbpf_model_load(arena, &machine, input, ARENA_NEW(arena, struct sbpf_scratch, 1), &error);
    if (kind) {
        buffer_printf(out, "rejected: %s: %s\n", sbpf_error_name(kind), error.message);
        return;
    }
    if (input->last_stage != SBPF__STAGE__RUN) {
        buffer_append_string(out, "accepted; the case asks for no run\n");
        return;
    }
    buffer_printf(out, "entry: %s", bpf_dialect_name(sbpf_dialect(input->version)));
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        if (machine.registers[i])
            buffer_printf(out, " r%zu = 0x%" PRIx64, i, machine.registers[i]);
    buffer_append_string(out, "\n");
    struct bpf_code unlinked = sbpf_unlink(arena, &machine.image);
    while (!(kind = trace_step(out, &machine, unlinked)) && !machine.has_exited)
        if (!flush(out))
            return;
    write_ending(out, &machine, input, kind);
}

void sbpf_trace(struct buffer *out, const struct test_case *test, bool (*flush)(struct buffer *out))
{
    struct arena arena = {0};
    struct sbpf_input input;
    struct error error;
    if (sbpf_decode_input(&arena, test->context, &input, &error))
        trace_run(&arena, out, &input, flush);
    else
        buffer_printf(out, "rejected: %s\n", error.message);
    arena_free(&arena);
}
