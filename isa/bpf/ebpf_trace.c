#include "isa/bpf/ebpf_trace.h"

#include "isa/bpf/ebpf.h"
#include "isa/bpf/ebpf_model.h"
#include "isa/bpf/trace_line.h"

#include <inttypes.h>

static enum bpf_step trace_step(struct buffer *out, struct ebpf_machine *machine,
                                struct error *error)
{
    const struct bpf_form *form = machine->forms[machine->pc];
    struct trace_line line = {DIALECT_EBPF, machine->code, .pc = machine->pc};
    bool stores = form->kind == KIND_STORE || form->kind == KIND_ATOMIC;
    line.address = stores ? ebpf_model_address(machine) : 0;
    memcpy(line.before, machine->registers, sizeof line.before);
    enum bpf_step step = ebpf_model_step(machine, error);
    if (step != STEP_FAULTED) {
        line.form = form;
        line.after = machine->registers;
        line.next_pc = machine->pc;
        line.stored = stores ? ebpf_model_locate(machine, line.address, 1) : NULL;
    }
    trace_write_line(out, &line);
    return step;
}

static void trace_run(struct buffer *out, struct ebpf_machine *machine,
                      bool (*flush)(struct buffer *out))
{
    buffer_printf(out, "entry: r1 = 0x%" PRIx64 " r2 = %" PRIu64 " r10 = 0x%" PRIx64 "\n",
                  machine->registers[1], machine->registers[2], machine->registers[FRAME_POINTER]);
    struct error error;
    enum bpf_step step;
    while ((step = trace_step(out, machine, &error)) == STEP_CONTINUES)
        if (!flush(out))
            return;
    if (step == STEP_FAULTED) {
        buffer_printf(out, "fault: %s\n", error.message);
        return;
    }
    buffer_printf(out, "result: r0 = 0x%" PRIx64 " after %" PRIu64 " steps\n",
                  machine->registers[0], machine->steps);
    trace_write_memory(out, (struct bytes){machine->memory, machine->memory_size});
}

void ebpf_trace(struct buffer *out, const struct test_case *test, bool (*flush)(struct buffer *out))
{
    struct arena arena = {0};
    struct error error;
    struct bpf_code code;
    struct bytes memory;
    struct ebpf_machine machine;
    if (ebpf_open_case(&arena, test, &code, &memory, &error) &&
        ebpf_model_load(&arena, &machine, code, memory, &error))
        trace_run(out, &machine, flush);
    else
        buffer_printf(out, "rejected: %s\n", error.message);
    arena_free(&arena);
}
