#include "isa/bpf/data_writer.h"

#include "isa/bpf/disassembler.h"
#include "isa/bpf/sbpf/data_format.h"
#include "isa/bpf/sbpf/sbpf.h"

#include <inttypes.h>

static void write_number(struct buffer *out, enum data_section section, uint64_t value)
{
    data_write_header(out, section);
    buffer_printf(out, "%" PRIu64 "\n", value);
}

static void write_registers(struct buffer *out, enum data_section section,
                            struct sbpf_registers registers)
{
    if (registers.given)
        data_write_header(out, section);
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        if (registers.given & 1U << i)
            buffer_printf(out, "r%zu = 0x%" PRIx64 "\n", i, registers.values[i]);
}

static void write_words(struct buffer *out, enum data_section section, const Sbpf__Words *words)
{
    if (!words)
        return;
    data_write_header(out, section);
    for (size_t i = 0; i < smaller_of(words->n_offsets, words->n_values); i++)
        buffer_printf(out, "0x%" PRIx64 " = 0x%" PRIx64 "\n", words->offsets[i], words->values[i]);
}

static void write_image(struct buffer *out, const Sbpf__Image *image)
{
    if (!image)
        return;
    data_write_header(out, SECTION_IMAGE);
    buffer_printf(out, "text_offset = 0x%" PRIx64 "\ntext_count = %" PRIu64 "\nentry_pc = %" PRIu64,
                  image->text_offset, image->text_count, image->entry_pc);
    for (size_t i = 0; i < image->n_call_destinations; i++)
        buffer_printf(out, "%s %" PRIu64, i == 0 ? "\ncall_destinations =" : "",
                      image->call_destinations[i]);
    buffer_append_string(out, "\n");
    if (image->has_rodata) {
        data_write_header(out, SECTION_RODATA);
        buffer_append_hex_rows(out, bytes_of_field(image->rodata), BPF_ROW_SIZE);
    }
}

static const char *failure_name(const Sbpf__Effects *effects)
{
    if (effects->has_error || !effects->failed)
        return sbpf_error_name(effects->error);
    if (!effects->has_stage || effects->stage == SBPF__STAGE__RUN)
        return "";
    return effects->stage == SBPF__STAGE__LOAD ? WORD_LOADER : WORD_VERIFIER;
}

static void write_effects(struct buffer *out, const Sbpf__Effects *effects)
{
    struct sbpf_registers registers = sbpf_registers_of(effects->registers);
    bool is_fault = effects->has_stage && effects->stage == SBPF__STAGE__RUN;
    if (effects->failed || !registers.given)
        data_write_text_section(out, is_fault ? SECTION_FAULT : SECTION_ERROR,
                                failure_name(effects));
    if (registers.given & 1) {
        data_write_result(out, registers.values[0]);
        registers.given &= ~1U;
    }
    write_registers(out, SECTION_REGISTERS_AFTER, registers);
    if (effects->has_compute_units)
        write_number(out, SECTION_UNITS, effects->compute_units);
    if (effects->has_pc)
        write_number(out, SECTION_LAST_SLOT, effects->pc);
    data_write_memory_section(out, SECTION_MEMORY_AFTER, bytes_of_field(effects->memory));
    write_words(out, SECTION_STACK_AFTER, effects->stack);
    write_words(out, SECTION_HEAP_AFTER, effects->heap);
    write_image(out, effects->image);
}

static void write_expectation(struct buffer *out, const struct expectation *expected)
{
    struct arena arena = {0};
    const Sbpf__Effects *effects =
        expected->has_effects ? message_decode(&arena, sbpf_harness.effects, expected->effects)
                              : NULL;
    if (effects)
        write_effects(out, effects);
    else if (expected->error != ERROR_UNEXPECTED)
        data_write_header(out, SECTION_ERROR);
    arena_free(&arena);
}

/* As assembly if linking that gives the same input again. */
static void write_bytecode(struct arena *arena, struct buffer *out, const struct sbpf_input *input,
                           struct bpf_code unlinked, bool expects_error)
{
    struct sbpf_input again = *input;
    sbpf_link(arena, unlinked, &again);
    enum bpf_dialect dialect = sbpf_dialect(input->version);
    bool as_raw = !bytes_equal(sbpf_encode_input(arena, &again), sbpf_encode_input(arena, input)) ||
                  (!expects_error && data_names_unknown_register(dialect, unlinked));
    data_write_program(out, dialect, as_raw ? bpf_code_of(input->program) : unlinked, as_raw);
    if (as_raw && input->function_count > 0) {
        data_write_header(out, SECTION_FUNCTIONS);
        for (size_t i = 0; i < input->function_count; i++)
            buffer_printf(out, "%u\n", input->functions[i]);
    }
    if (input->entry_pc > 0)
        write_number(out, SECTION_ENTRY, input->entry_pc);
}

static void write_options(struct buffer *out, const struct sbpf_input *input)
{
    const char *words[] = {
        input->deploy_checks ? WORD_DEPLOY_CHECKS : NULL,
        input->no_frame_gaps ? WORD_NO_FRAME_GAPS : NULL,
        input->last_stage == SBPF__STAGE__LOAD ? WORD_LOAD_ONLY : NULL,
        input->last_stage == SBPF__STAGE__VERIFY ? WORD_VERIFY_ONLY : NULL,
    };
    size_t start = out->size;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (words[i] && out->size == start)
            data_write_header(out, SECTION_OPTIONS);
        if (words[i])
            buffer_printf(out, "%s\n", words[i]);
    }
}

static void write_surroundings(struct buffer *out, const struct sbpf_input *input)
{
    data_write_memory_section(out, SECTION_MEMORY, input->memory);
    if (input->region_count > 0)
        data_write_header(out, SECTION_REGIONS);
    for (size_t i = 0; i < input->region_count; i++)
        buffer_printf(out, "0x%" PRIx64 " %" PRIu64 "%s\n", input->regions[i].offset,
                      input->regions[i].size,
                      input->regions[i].is_read_only ? " " WORD_READ_ONLY : "");
    write_registers(out, SECTION_REGISTERS, input->registers);
    if (input->heap_size != SBPF_DEFAULT_HEAP_SIZE)
        write_number(out, SECTION_HEAP_SIZE, input->heap_size);
    if (input->compute_budget != SBPF_DEFAULT_BUDGET)
        write_number(out, SECTION_BUDGET, input->compute_budget);
    write_options(out, input);
}

void sbpf_write_data(struct buffer *out, const struct test_case *test)
{
    struct arena arena = {0};
    struct error error;
    struct sbpf_input input = sbpf_default_input(0);
    struct bpf_code code = {0};
    if (!sbpf_open_case(&arena, test, &input, &code, &error) && !input.is_elf)
        data_write_comment(out, error.message);
    data_write_text_section(out, SECTION_CAUSE, test->cause);
    data_write_header(out, SECTION_ISA);
    buffer_printf(out, "sbpf-v%u\n", input.version);
    struct buffer expectation = {0};
    write_expectation(&expectation, &test->expected);
    if (input.is_elf) {
        data_write_header(out, SECTION_ELF);
        buffer_append_hex_rows(out, input.program, BPF_ROW_SIZE);
    } else {
        write_bytecode(&arena, out, &input, code,
                       text_contains(buffer_text(&expectation), "-- error"));
    }
    write_surroundings(out, &input);
    buffer_append(out, expectation.data, expectation.size);
    buffer_free(&expectation);
    data_write_text_section(out, SECTION_NO_JIT, test->no_jit);
    arena_free(&arena);
}

bool sbpf_rewrite_data(struct buffer *out, struct text file, const struct expectation *expected,
                       struct error *error)
{
    return data_rewrite(out, file, expected, write_expectation, error);
}
