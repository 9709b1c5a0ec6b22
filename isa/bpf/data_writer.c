#include "isa/bpf/data_writer.h"

#include "isa/bpf/disassembler.h"

void data_write_header(struct buffer *out, enum data_section section)
{
    buffer_append_string(out, "-- ");
    buffer_append_string(out, data_section_name(section));
    buffer_append_string(out, "\n");
}

void data_write_comment(struct buffer *out, const char *text)
{
    buffer_printf(out, "# %.*s\n", (int)strcspn(text, "\r\n"), text);
}

void data_write_text_section(struct buffer *out, enum data_section section, const char *text)
{
    if (!text)
        return;
    data_write_header(out, section);
    struct line_reader reader = {.rest = text_of(text)};
    for (struct text line; line_reader_next(&reader, &line);) {
        /* It would open a section. */
        while (text_take_prefix(&line, "--"))
            line = text_trim(line);
        buffer_append(out, line.data, line.size);
        buffer_append_string(out, "\n");
    }
}

void data_write_result(struct buffer *out, uint64_t r0)
{
    data_write_header(out, SECTION_RESULT);
    bpf_write_hex(out, r0, 1);
    buffer_append_string(out, "\n");
}

void data_write_memory_section(struct buffer *out, enum data_section section, struct bytes memory)
{
    if (memory.size == 0)
        return;
    data_write_header(out, section);
    buffer_append_hex_rows(out, memory, BPF_ROW_SIZE);
}

bool data_names_unknown_register(enum bpf_dialect dialect, struct bpf_code code)
{
    FOR_EACH (slot, code.slots, code.count) {
        const struct bpf_form *form = bpf_form_of(dialect, *slot);
        if (form && (slot->dst >= REGISTER_COUNT || slot->src >= REGISTER_COUNT ||
                     (bpf_form_has(form, FIELD_IS_REGISTER) && slot->imm >= REGISTER_COUNT)))
            return true;
    }
    return false;
}

void data_write_program(struct buffer *out, enum bpf_dialect dialect, struct bpf_code code,
                        bool as_raw)
{
    data_write_header(out, as_raw ? SECTION_RAW : SECTION_ASM);
    if (!as_raw) {
        bpf_disassemble(out, dialect, code, false);
        return;
    }
    for (size_t pc = 0, next_instruction = 0; pc < code.count; pc++) {
        bpf_write_hex(out, bpf_slot_word(code.slots[pc]), 2 * SLOT_SIZE);
        if (pc == next_instruction) {
            buffer_append_string(out, " # ");
            next_instruction += bpf_disassemble_one(out, dialect, code, pc);
        }
        buffer_append_string(out, "\n");
    }
}

static bool is_expectation(enum data_section section)
{
    return section == SECTION_RESULT || section == SECTION_MEMORY_AFTER ||
           section == SECTION_ERROR || section == SECTION_ERROR_PATTERN ||
           (section >= SECTION_FAULT && section <= SECTION_HEAP_AFTER);
}

/* Appends `text`, whose lines end in LF, with the line ends that `file` has. */
static void append_like(struct buffer *out, struct text text, struct text file)
{
    const char *line_end = text_contains(file, "\r\n") ? "\r\n" : "\n";
    struct text written = buffer_text(out);
    text_take_prefix(&written, BYTE_ORDER_MARK);
    if (written.size > 0 && !strchr("\r\n", written.data[written.size - 1]))
        buffer_append_string(out, line_end);
    while (text.size > 0) {
        struct text line = text_take_until(&text, '\n');
        buffer_append(out, line.data, line.size);
        buffer_append_string(out, line_end);
    }
}

bool data_rewrite(struct buffer *out, struct text file, const struct expectation *expected,
                  void (*write)(struct buffer *out, const struct expectation *expected),
                  struct error *error)
{
    struct line_reader reader;
    if (!line_reader_open(&reader, file, error))
        return false;
    struct buffer replacement = {0};
    write(&replacement, expected);
    const char *copied = file.data;
    enum data_section section = SECTION_COUNT;
    for (struct text line; line_reader_next(&reader, &line);) {
        struct data_header header;
        if (data_read_header(line, section >= SECTION_PROSE, &header, error) == LINE_HEADER)
            section = header.section;
        if (!is_expectation(section))
            continue;
        /* The old line goes, but a comment on it stays. */
        buffer_append(out, copied, (size_t)(line.data - copied));
        copied = reader.comment.size > 0 ? reader.comment.data - 1 : reader.rest.data;
        while (out->size > 0 && strchr(" \t", out->data[out->size - 1]))
            out->size--;
        if (replacement.size > 0)
            append_like(out, buffer_text(&replacement), file);
        buffer_clear(&replacement);
    }
    buffer_append(out, copied, (size_t)(file.data + file.size - copied));
    if (replacement.size > 0)
        append_like(out, buffer_text(&replacement), file);
    buffer_free(&replacement);
    return true;
}
