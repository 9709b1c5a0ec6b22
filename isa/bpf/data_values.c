#include "isa/bpf/data_values.h"

#include "isa/bpf/limits.h"

enum {
    MAX_TEXT_KIBIBYTES = 64
};

bool data_append(struct buffer *out, const void *value, size_t size, struct error *error)
{
    buffer_append(out, value, size);
    return bpf_check_size("the section", out->size, error);
}

static bool parse_byte(struct text word, uint8_t *byte, struct error *error)
{
    int high = hex_digit_value(word.data[0]);
    int low = word.size > 1 ? hex_digit_value(word.data[1]) : -1;
    *byte = (uint8_t)(high * 16 + low);
    if (word.size == 2 && high >= 0 && low >= 0)
        return true;
    /* 0026 is one byte to bpf_conformance and two to uBPF. */
    if (word.size > 2 && low >= 0)
        return FAIL(error, "'%.*s' is not one hexadecimal byte; put a space after every two digits",
                    TEXT_ARGUMENTS(word));
    struct number number;
    if (!text_to_number(word, 16, &number, error) || number.negative ||
        number.magnitude > UINT8_MAX)
        return FAIL(error, "'%.*s' is not a hexadecimal byte; put a space after every two digits",
                    TEXT_ARGUMENTS(word));
    *byte = number.magnitude;
    return true;
}

/* As tcpdump prints it: an address, and digits that may run together. */
static bool parse_dump_line(struct text line, struct buffer *out, struct error *error)
{
    struct text address = text_take_until(&line, ':');
    if (!text_to_u64(text_trim(address), 16, &(uint64_t){0}, error) ||
        (line.size > 0 && text_trim(line).data == line.data))
        return FAIL(error, "'%.*s:' is not an address such as 0x0010: with a space after it",
                    TEXT_ARGUMENTS(address));
    return buffer_append_from_hex(out, line, error);
}

bool data_parse_memory_line(struct text line, struct buffer *out, struct error *error)
{
    if (memchr(line.data, ':', line.size))
        return parse_dump_line(line, out, error);
    uint8_t *next = buffer_reserve(out, line.size / 2 + 1);
    for (struct text word; (word = text_take_word(&line)).size > 0; out->size++)
        if (!parse_byte(word, next++, error))
            return false;
    return true;
}

/* Several bare pairs of digits, or whole slots of 0x pairs, are bytes. All else is words. */
static bool is_row_of_bytes(struct text line)
{
    size_t count = 0;
    bool is_prefixed = false;
    for (struct text word; (word = text_take_word(&line)).size > 0; count++) {
        is_prefixed |= text_take_prefix(&word, "0x") || text_take_prefix(&word, "0X");
        if (word.size > 2)
            return false;
    }
    return is_prefixed ? count % SLOT_SIZE == 0 : count > 1;
}

bool data_parse_raw_line(struct text line, struct buffer *out, struct error *error)
{
    if (is_row_of_bytes(line)) {
        size_t before = out->size;
        if (!data_parse_memory_line(line, out, error))
            return false;
        return (out->size - before) % SLOT_SIZE == 0 ||
               FAIL(error, "the line has %zu bytes; an instruction has %d", out->size - before,
                    SLOT_SIZE);
    }
    for (struct text word; (word = text_take_word(&line)).size > 0;) {
        uint64_t slot;
        /* 0000000000000095 is meant as hexadecimal, and would be read as decimal. */
        if (word.size > 1 && word.data[0] == '0' && hex_digit_value(word.data[1]) >= 0)
            return FAIL(error, "'%.*s' is ambiguous; start a hexadecimal word with 0x",
                        TEXT_ARGUMENTS(word));
        if (!text_to_u64(word, 10, &slot, error) || !data_append(out, &slot, sizeof slot, error))
            return false;
    }
    return true;
}

bool data_parse_result_line(struct text line, struct buffer *out, struct error *error)
{
    uint64_t result;
    if (!text_to_u64(line, 10, &result, error))
        return FAIL_AT(error, "result ");
    if (out->size > 0)
        return FAIL(error, "a second result; a file holds one case");
    buffer_append(out, &result, sizeof result);
    return true;
}

bool data_parse_section(struct arena *arena, const struct data_outline *outline,
                        enum data_section section, data_line_parser *parse, struct bytes *bytes,
                        struct error *error)
{
    *bytes = bytes_of_text(text_of(""));
    if (!data_has(outline, section))
        return true;
    struct buffer out = {0};
    struct data_lines lines = data_lines_of(outline, section);
    bool is_parsed = true;
    for (struct text line; is_parsed && data_next_line(&lines, &line);)
        is_parsed = parse(line, &out, error) && bpf_check_size("the section", out.size, error);
    if (is_parsed)
        *bytes = arena_copy_bytes(arena, buffer_bytes(&out));
    buffer_free(&out);
    return is_parsed || fail_at_place(error, lines.place);
}

static bool parse_text_line(struct text line, struct buffer *out, struct error *error)
{
    /* Only an included file can have one, and no file could be written with it. */
    if (text_take_prefix(&line, "--"))
        return FAIL(error, "an included file cannot open a section");
    if (out->size + line.size > MAX_TEXT_KIBIBYTES * KIB)
        return FAIL(error, "the text is longer than the limit of %d KiB", MAX_TEXT_KIBIBYTES);
    buffer_append_string(out, out->size > 0 ? "\n" : "");
    buffer_append(out, line.data, line.size);
    return true;
}

bool data_read_text(struct arena *arena, const struct data_outline *outline,
                    enum data_section section, const char **text, struct error *error)
{
    struct bytes bytes;
    bool is_read = data_parse_section(arena, outline, section, parse_text_line, &bytes, error);
    *text = data_has(outline, section) ? (const char *)bytes.data : NULL;
    return is_read;
}

static bool assemble(struct arena *arena, const struct data_outline *outline,
                     enum bpf_dialect dialect, struct bytes *program, struct error *error)
{
    struct bpf_assembler assembler = {
        .arena = arena,
        .dialect = dialect,
        .any_register =
            data_has(outline, SECTION_ERROR) || data_has(outline, SECTION_ERROR_PATTERN),
    };
    struct data_lines lines = data_lines_of(outline, SECTION_ASM);
    for (struct text line; data_next_line(&lines, &line);)
        if (!bpf_assemble_line(&assembler, line, lines.place, error))
            return false;
    struct bpf_code code;
    if (!bpf_assemble_finish(&assembler, &code, error))
        return false;
    *program = bpf_code_bytes(code);
    return true;
}

bool data_read_bytecode(struct arena *arena, const struct data_outline *outline,
                        enum bpf_dialect dialect, struct bytes *program, struct error *error)
{
    if (!data_parse_section(arena, outline, SECTION_RAW, data_parse_raw_line, program, error))
        return false;
    if (program->size > 0)
        return bpf_check_slot_count(program->size / SLOT_SIZE, error) ||
               fail_at_place(error, outline->headers[SECTION_RAW]);
    if (data_has(outline, SECTION_ASM) || !outline->first_loose_line.line)
        return assemble(arena, outline, dialect, program, error);
    error_set(error, "this text is in no section; a program goes under '-- asm'");
    return fail_at_place(error, outline->first_loose_line);
}

bool data_read_memory_after(struct arena *arena, const struct data_outline *outline,
                            struct bytes memory, struct bytes *after, struct error *error)
{
    if (!data_parse_section(arena, outline, SECTION_MEMORY_AFTER, data_parse_memory_line, after,
                            error))
        return false;
    if (after->size == 0 || after->size == memory.size)
        return true;
    error_set(error, "%zu bytes are expected afterwards, but the memory has %zu", after->size,
              memory.size);
    return fail_at_place(error, outline->headers[SECTION_MEMORY_AFTER]);
}
