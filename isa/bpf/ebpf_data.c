#include "isa/bpf/ebpf_data.h"

#include "isa/bpf/data_values.h"
#include "isa/bpf/data_writer.h"
#include "isa/bpf/ebpf.h"
#include "isa/support/pattern.h"

static bool read_program(struct arena *arena, const struct data_outline *outline,
                         struct ebpf_input *input, struct error *error)
{
    if (data_has(outline, SECTION_ELF)) {
        input->is_elf = true;
        input->program = outline->elf_object;
        if (input->program.size > 0)
            return true;
        error_set(error, "name the object, as in '-- elf @ program.o'");
        return fail_at_place(error, outline->headers[SECTION_ELF]);
    }
    return data_read_bytecode(arena, outline, DIALECT_EBPF, &input->program, error);
}

static bool read_expected_effects(struct arena *arena, const struct data_outline *outline,
                                  struct bytes memory, struct expectation *expected,
                                  struct error *error)
{
    struct bytes result;
    struct bytes after;
    if (!data_parse_section(arena, outline, SECTION_RESULT, data_parse_result_line, &result,
                            error) ||
        !data_read_memory_after(arena, outline, memory, &after, error))
        return false;
    expected->has_effects = result.size > 0 || after.size > 0;
    expected->effects =
        ebpf_encode_effects(arena, result.size > 0 ? (const uint64_t *)result.data : NULL,
                            after.size > 0 ? &after : NULL);
    return true;
}

static bool read_expected_error(struct arena *arena, const struct data_outline *outline,
                                struct expectation *expected, struct error *error)
{
    const char *exact;
    const char *pattern;
    if (!data_read_text(arena, outline, SECTION_ERROR, &exact, error) ||
        !data_read_text(arena, outline, SECTION_ERROR_PATTERN, &pattern, error))
        return false;
    if (exact && *exact && pattern && *pattern) {
        error_set(error, "give '-- error' or '-- error pattern', not both");
        return fail_at_place(error, outline->headers[SECTION_ERROR_PATTERN]);
    }
    if (exact && *exact) {
        expected->error = ERROR_EXACT;
        expected->error_text = exact;
    } else if (pattern && *pattern) {
        expected->error = ERROR_PATTERN;
        expected->error_text = pattern;
        if (!pattern_compile(arena, pattern, error))
            return fail_at_place(error, outline->headers[SECTION_ERROR_PATTERN]);
    } else if ((exact || pattern) && !expected->has_effects) {
        /* Beside a result, an empty error is a leftover, and must not let a refusal pass. */
        expected->error = ERROR_ANY;
    }
    return true;
}

static bool read_groups(const struct data_outline *outline, struct test_case *test,
                        struct error *error)
{
    struct data_lines words = data_lines_of(outline, SECTION_GROUP);
    for (struct text name; data_next_word(&words, &name);) {
        uint32_t groups = harness_groups_named(test->harness, name);
        if (!groups) {
            error_set(error, "unknown conformance group '%.*s'", TEXT_ARGUMENTS(name));
            return fail_at_place(error, words.place);
        }
        test->needs.groups |= groups;
    }
    return true;
}

static bool read_case(struct arena *arena, const struct data_outline *outline,
                      struct test_case *test, struct error *error)
{
    struct ebpf_input input = {0};
    if (!read_program(arena, outline, &input, error) ||
        !data_parse_section(arena, outline, SECTION_MEMORY, data_parse_memory_line, &input.memory,
                            error) ||
        !read_expected_effects(arena, outline, input.memory, &test->expected, error) ||
        !read_expected_error(arena, outline, &test->expected, error))
        return false;
    struct bpf_code code = {0};
    /* An object that cannot be linked is a fair case only for a rejection. */
    if (!ebpf_code_of_input(arena, input, &code, error) && test->expected.error == ERROR_UNEXPECTED)
        return fail_at_place(error, outline->headers[SECTION_ELF]);
    if (input.program.size == 0)
        test->skip_reason = "Test file has no BPF instructions.";
    test->context = ebpf_encode_input(arena, input);
    test->needs = ebpf_needs(code, input.memory);
    return data_read_text(arena, outline, SECTION_CAN_REFUSE, &test->expected.can_refuse, error) &&
           data_read_text(arena, outline, SECTION_CAUSE, &test->cause, error) &&
           data_read_text(arena, outline, SECTION_NO_JIT, &test->no_jit, error) &&
           read_groups(outline, test, error);
}

static bool has_no_sbpf_section(const struct data_outline *outline, struct error *error)
{
    for (enum data_section section = SECTION_ISA + 1; section < SECTION_PROSE; section++) {
        if (data_has(outline, section)) {
            error_set(error, "'-- %s' is for sBPF; name a version, such as sbpf-v0, under '-- isa'",
                      data_section_name(section));
            return fail_at_place(error, outline->headers[section]);
        }
    }
    return true;
}

bool ebpf_read_data(const struct case_file *file, const struct data_outline *outline,
                    struct error *error)
{
    struct test_case test = {.path = file->path, .harness = &ebpf_harness};
    if (!has_no_sbpf_section(outline, error))
        return false;
    if (data_has(outline, SECTION_UBPF_ONLY))
        test.skip_reason =
            arena_printf(file->arena, "Only uBPF's own test tool can follow '-- %.*s'.",
                         TEXT_ARGUMENTS(outline->ubpf_only_name));
    else if (!read_case(file->arena, outline, &test, error))
        return false;
    file->emit(file, &test);
    return true;
}

/* bpf_conformance's assembler lacks the newer instructions, and reads distances as 16 bits. */
static bool upstream_assembles(struct bpf_code code)
{
    for (size_t pc = 0; pc < code.count;) {
        struct bpf_instruction slot = code.slots[pc];
        const struct bpf_form *form = bpf_form_of(DIALECT_EBPF, slot);
        if (!form || form->group & (GROUP_PACKET | GROUP_ACQUIRE_RELEASE | GROUP_MAY_GOTO) ||
            (form->operands[0] == OPERAND_FAR_TARGET && slot.imm != (int16_t)slot.imm))
            return false;
        if (form->kind == KIND_WIDE_LOAD &&
            (form->operation != OP_MOV || !bpf_has_clean_second_slot(form, code, pc)))
            return false;
        pc += bpf_form_slots(form);
    }
    return true;
}

static void write_expectation(struct buffer *out, const struct expectation *expected)
{
    if (expected->has_effects) {
        struct arena arena = {0};
        const Ebpf__Effects *effects =
            message_decode(&arena, ebpf_harness.effects, expected->effects);
        if (effects->has_r0)
            data_write_result(out, effects->r0);
        data_write_memory_section(out, SECTION_MEMORY_AFTER, bytes_of_field(effects->memory));
        arena_free(&arena);
    }
    if (expected->error != ERROR_UNEXPECTED)
        data_write_text_section(
            out, expected->error == ERROR_PATTERN ? SECTION_ERROR_PATTERN : SECTION_ERROR,
            expected->error == ERROR_ANY ? "" : expected->error_text);
}

void ebpf_write_data(struct buffer *out, const struct test_case *test)
{
    struct arena arena = {0};
    struct error error;
    struct bpf_code code = {0};
    struct bytes memory = {0};
    if (!ebpf_open_case(&arena, test, &code, &memory, &error))
        data_write_comment(out, error.message);
    data_write_text_section(out, SECTION_CAUSE, test->cause);
    bool as_raw = !upstream_assembles(code) || (test->expected.error == ERROR_UNEXPECTED &&
                                                data_names_unknown_register(DIALECT_EBPF, code));
    data_write_program(out, DIALECT_EBPF, code, as_raw);
    data_write_memory_section(out, SECTION_MEMORY, memory);
    write_expectation(out, &test->expected);
    data_write_text_section(out, SECTION_CAN_REFUSE, test->expected.can_refuse);
    data_write_text_section(out, SECTION_NO_JIT, test->no_jit);
    uint32_t named_groups = test->needs.groups & ~ebpf_needs(code, memory).groups;
    if (named_groups) {
        data_write_header(out, SECTION_GROUP);
        harness_write_groups(out, test->harness, named_groups);
        buffer_append_string(out, "\n");
    }
    arena_free(&arena);
}

bool ebpf_rewrite_data(struct buffer *out, struct text file, const struct expectation *expected,
                       struct error *error)
{
    return data_rewrite(out, file, expected, write_expectation, error);
}
