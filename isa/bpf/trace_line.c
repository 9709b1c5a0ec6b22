#include "isa/bpf/trace_line.h"

#include "isa/bpf/disassembler.h"
#include "isa/bpf/semantics.h"

enum {
    SLOT_NUMBER_WIDTH = 5,
    CHANGES_COLUMN = 44,
};

static void write_changes(struct buffer *out, const struct trace_line *line)
{
    const struct bpf_form *form = line->form;
    int written = bpf_written_register(form, line->code.slots[line->pc]);
    for (int i = 0; i < REGISTER_COUNT; i++) {
        if (line->after[i] == line->before[i] && (i != written || form->kind == KIND_CALL))
            continue;
        buffer_append_string(out, " r");
        buffer_append_decimal(out, i);
        buffer_append_string(out, " = ");
        bpf_write_hex(out, line->after[i], 1);
    }
    if (line->stored) {
        buffer_append_string(out, " [");
        bpf_write_hex(out, line->address, 1);
        buffer_append_string(out, "] = ");
        bpf_write_hex(out, load_bits(line->stored, form->bits), 1);
    }
    if (form->kind == KIND_BRANCH)
        buffer_append_string(out, line->next_pc == line->pc + 1 ? " falls through" : " jumps");
}

void trace_write_line(struct buffer *out, const struct trace_line *line)
{
    size_t line_start = out->size;
    bpf_write_slot_number(out, line->pc, SLOT_NUMBER_WIDTH);
    bpf_disassemble_one(out, line->dialect, line->code, line->pc);
    bpf_write_blanks(out, line_start + CHANGES_COLUMN);
    if (line->form)
        write_changes(out, line);
    while (out->data[out->size - 1] == ' ')
        out->size--;
    buffer_append_string(out, "\n");
}

void trace_write_memory(struct buffer *out, struct bytes memory)
{
    if (memory.size > 0)
        buffer_append_string(out, "memory:\n");
    buffer_append_hex_rows(out, memory, BPF_ROW_SIZE);
}
