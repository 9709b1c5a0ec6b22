#include "isa/bpf/data_values.h"
#include "isa/bpf/sbpf/data_format.h"
#include "isa/bpf/sbpf/sbpf.h"

#include <inttypes.h>

struct reading {
    struct arena *arena;
    const struct data_outline *outline;
    struct error *error;
};

#define FAIL_IN(reading, section, ...)                                                             \
    (error_set((reading)->error, __VA_ARGS__),                                                     \
     fail_at_place((reading)->error, (reading)->outline->headers[section]))

/* A line `NAME = VALUE`, where the name is a register or an offset. */
struct assignment {
    uint64_t name;
    uint64_t value;
};

static bool has(const struct reading *reading, enum data_section section)
{
    return data_has(reading->outline, section);
}

static bool parse(const struct reading *reading, enum data_section section,
                  data_line_parser *parser, struct bytes *bytes)
{
    return data_parse_section(reading->arena, reading->outline, section, parser, bytes,
                              reading->error);
}

static bool read_text(const struct reading *reading, enum data_section section, const char **text)
{
    return data_read_text(reading->arena, reading->outline, section, text, reading->error);
}

static bool parse_size(struct text text, uint64_t largest, uint64_t *value, struct error *error)
{
    return text_to_u64(text, 10, value, error) &&
           (*value <= largest ||
            FAIL(error, "'%.*s' is not between 0 and %" PRIu64, TEXT_ARGUMENTS(text), largest));
}

/* Leaves `value` alone if there is no such section. */
static bool read_number(const struct reading *reading, enum data_section section, uint64_t largest,
                        uint64_t *value)
{
    const char *text;
    if (!read_text(reading, section, &text))
        return false;
    if (text && (!*text || strchr(text, '\n')))
        return FAIL_IN(reading, section, "'-- %s' takes one number", data_section_name(section));
    return !text || parse_size(text_of(text), largest, value, reading->error) ||
           fail_at_place(reading->error, reading->outline->headers[section]);
}

static bool parse_assigned_value(struct text line, uint64_t name, struct buffer *out,
                                 struct error *error)
{
    struct assignment assignment = {.name = name};
    if (!text_to_u64(text_trim(line), 10, &assignment.value, error))
        return false;
    buffer_append(out, &assignment, sizeof assignment);
    return true;
}

static bool parse_register_line(struct text line, struct buffer *out, struct error *error)
{
    struct text rest = line;
    struct text name = text_trim(text_take_until(&rest, '='));
    uint64_t number;
    text_take_prefix(&name, "%");
    if (rest.size == 0 || !(text_take_prefix(&name, "r") || text_take_prefix(&name, "R")) ||
        !parse_size(name, FRAME_POINTER, &number, error))
        return FAIL(error, "'%.*s' is not of the form 'r3 = 0x2a', for r0 to r10",
                    TEXT_ARGUMENTS(line));
    return parse_assigned_value(rest, number, out, error);
}

static bool read_registers(const struct reading *reading, enum data_section section,
                           struct sbpf_registers *registers)
{
    struct bytes bytes;
    if (!parse(reading, section, parse_register_line, &bytes))
        return false;
    const struct assignment *lines = (const struct assignment *)bytes.data;
    for (size_t i = 0; i < bytes.size / sizeof *lines; i++) {
        if (registers->given & 1U << lines[i].name)
            return FAIL_IN(reading, section, "r%" PRIu64 " is given twice", lines[i].name);
        sbpf_set_register(registers, lines[i].name, lines[i].value);
    }
    return true;
}

static bool parse_region_line(struct text line, struct buffer *out, struct error *error)
{
    struct text rest = line;
    struct sbpf_region region = {0};
    bool has_numbers = text_to_u64(text_take_word(&rest), 10, &region.offset, error) &&
                       text_to_u64(text_take_word(&rest), 10, &region.size, error);
    region.is_read_only = text_spells(rest, WORD_READ_ONLY);
    if (!has_numbers || (!region.is_read_only && text_trim(rest).size > 0))
        return FAIL(error, "'%.*s' is not an offset, a size and perhaps " WORD_READ_ONLY,
                    TEXT_ARGUMENTS(line));
    buffer_append(out, &region, sizeof region);
    return true;
}

static bool parse_function_line(struct text line, struct buffer *out, struct error *error)
{
    for (struct text word; (word = text_take_word(&line)).size > 0;) {
        uint64_t slot;
        if (!parse_size(word, UINT32_MAX, &slot, error) ||
            !data_append(out, &(uint32_t){slot}, sizeof(uint32_t), error))
            return false;
    }
    return true;
}

static bool read_options(const struct reading *reading, struct sbpf_input *input)
{
    struct data_lines words = data_lines_of(reading->outline, SECTION_OPTIONS);
    for (struct text word; data_next_word(&words, &word);) {
        if (text_spells(word, WORD_DEPLOY_CHECKS))
            input->deploy_checks = true;
        else if (text_spells(word, WORD_NO_FRAME_GAPS))
            input->no_frame_gaps = true;
        else if (text_spells(word, WORD_LOAD_ONLY))
            input->last_stage = SBPF__STAGE__LOAD;
        else if (text_spells(word, WORD_VERIFY_ONLY))
            input->last_stage = SBPF__STAGE__VERIFY;
        else
            return FAIL_IN(reading, SECTION_OPTIONS,
                           "unknown option '%.*s'; there are " WORD_DEPLOY_CHECKS
                           ", " WORD_NO_FRAME_GAPS ", " WORD_LOAD_ONLY " and " WORD_VERIFY_ONLY,
                           TEXT_ARGUMENTS(word));
    }
    return true;
}

static bool read_elf(const struct reading *reading, struct sbpf_input *input)
{
    input->is_elf = true;
    input->program = reading->outline->elf_object;
    if (input->program.size == 0 &&
        !parse(reading, SECTION_ELF, data_parse_memory_line, &input->program))
        return false;
    uint32_t version = input->version;
    sbpf_elf_version(input->program, &version, reading->error);
    return version == input->version ||
           FAIL_IN(reading, SECTION_ELF, "the ELF file is sbpf-v%u, but '-- isa' says sbpf-v%u",
                   version, input->version);
}

/* Assembly is linked. Raw bytecode is taken as it is, and so is any that names its functions. */
static bool read_program(const struct reading *reading, struct sbpf_input *input)
{
    struct bytes functions;
    if (!parse(reading, SECTION_FUNCTIONS, parse_function_line, &functions))
        return false;
    input->functions = (const uint32_t *)functions.data;
    input->function_count = functions.size / sizeof *input->functions;
    if (has(reading, SECTION_ELF) && (has(reading, SECTION_ASM) || has(reading, SECTION_RAW)))
        return FAIL_IN(reading, SECTION_ELF, "a case has one program: an ELF file, or bytecode");
    if (has(reading, SECTION_ELF))
        return read_elf(reading, input);
    if (!data_read_bytecode(reading->arena, reading->outline, sbpf_dialect(input->version),
                            &input->program, reading->error))
        return false;
    if (!has(reading, SECTION_ASM) && !has(reading, SECTION_RAW))
        return FAIL_IN(reading, SECTION_ISA, "there is no program; it goes under '-- asm'");
    struct data_lines raw = data_lines_of(reading->outline, SECTION_RAW);
    if (!data_next_word(&raw, &(struct text){0}) && !has(reading, SECTION_FUNCTIONS))
        sbpf_link(reading->arena, bpf_code_of(input->program), input);
    return true;
}

static bool read_input(const struct reading *reading, struct sbpf_input *input)
{
    struct bytes regions;
    uint64_t heap_size = input->heap_size;
    uint64_t entry_pc = 0;
    if (!read_program(reading, input) || !read_options(reading, input) ||
        !parse(reading, SECTION_MEMORY, data_parse_memory_line, &input->memory) ||
        !parse(reading, SECTION_REGIONS, parse_region_line, &regions) ||
        !read_registers(reading, SECTION_REGISTERS, &input->registers) ||
        !read_number(reading, SECTION_HEAP_SIZE, SBPF_MAX_HEAP_SIZE, &heap_size) ||
        !read_number(reading, SECTION_BUDGET, SBPF_MAX_BUDGET, &input->compute_budget) ||
        !read_number(reading, SECTION_ENTRY, UINT32_MAX, &entry_pc))
        return false;
    input->regions = (const struct sbpf_region *)regions.data;
    input->region_count = regions.size / sizeof *input->regions;
    input->heap_size = heap_size;
    input->entry_pc = entry_pc;
    return sbpf_check_input(input, reading->error) ||
           FAIL_AT(reading->error, "%s: ", reading->outline->headers[SECTION_ISA].path);
}

static bool parse_word_line(struct text line, struct buffer *out, struct error *error)
{
    struct text rest = line;
    uint64_t offset;
    if (!parse_size(text_trim(text_take_until(&rest, '=')), SBPF_STACK_SIZE - 1, &offset, error) ||
        rest.size == 0 || offset % sizeof(uint64_t) != 0)
        return FAIL(error, "'%.*s' is not of the form '0xff8 = 0x2a', at a multiple of 8",
                    TEXT_ARGUMENTS(line));
    if (out->size > 0 && ((const struct assignment *)(out->data + out->size))[-1].name >= offset)
        return FAIL(error, "offsets must ascend");
    return parse_assigned_value(rest, offset, out, error);
}

static bool read_words(const struct reading *reading, enum data_section section, Sbpf__Words **out)
{
    struct bytes bytes;
    if (!has(reading, section))
        return true;
    if (!parse(reading, section, parse_word_line, &bytes))
        return false;
    Sbpf__Words *words = *out = arena_allocate(reading->arena, sizeof *words);
    sbpf__words__init(words);
    const struct assignment *lines = (const struct assignment *)bytes.data;
    for (size_t i = 0; i < bytes.size / sizeof *lines; i++) {
        if (lines[i].value) {
            ARENA_APPEND(reading->arena, words->offsets, words->n_offsets, lines[i].name);
            ARENA_APPEND(reading->arena, words->values, words->n_values, lines[i].value);
        }
    }
    return true;
}

/* `-- error` is any failure, and `-- fault` one at run time. Either may name its kind, and the
 * first a stage. */
static bool read_failure(const struct reading *reading, Sbpf__Effects *effects)
{
    enum data_section section = has(reading, SECTION_FAULT) ? SECTION_FAULT : SECTION_ERROR;
    const char *name;
    Sbpf__Error kind = SBPF_NO_ERROR;
    if (!read_text(reading, section, &name))
        return false;
    if (section == SECTION_FAULT && has(reading, SECTION_ERROR))
        return FAIL_IN(reading, section, "give '-- error' or '-- fault', not both");
    bool is_loader = name && text_spells(text_of(name), WORD_LOADER);
    bool is_verifier = name && text_spells(text_of(name), WORD_VERIFIER);
    bool has_kind = name && *name && !is_loader && !is_verifier;
    if (has_kind && !sbpf_error_named(text_of(name), &kind, reading->error))
        return fail_at_place(reading->error, reading->outline->headers[section]);
    *effects = sbpf_effects_of_error(kind);
    if (name && !has_kind) {
        effects->failed = true;
        effects->has_error = false;
        effects->has_stage = section == SECTION_FAULT || *name;
        if (*name)
            effects->stage = is_loader ? SBPF__STAGE__LOAD : SBPF__STAGE__VERIFY;
    }
    if (section == SECTION_FAULT && !(effects->failed && effects->stage == SBPF__STAGE__RUN))
        return FAIL_IN(reading, section, "%s is no fault; it goes under '-- error'", name);
    return true;
}

static bool read_final_registers(const struct reading *reading, Sbpf__Effects *effects)
{
    struct sbpf_registers registers = {0};
    struct bytes result;
    if (!parse(reading, SECTION_RESULT, data_parse_result_line, &result))
        return false;
    if (result.size > 0)
        sbpf_set_register(&registers, 0, *(const uint64_t *)result.data);
    if (!read_registers(reading, SECTION_REGISTERS_AFTER, &registers))
        return false;
    effects->registers = sbpf_registers_message(reading->arena, &registers);
    return !effects->failed || !effects->registers ||
           FAIL_IN(reading, result.size > 0 ? SECTION_RESULT : SECTION_REGISTERS_AFTER,
                   "a program that fails has no result and no registers");
}

static bool parse_numbers(struct text line, struct buffer *out, struct error *error)
{
    for (struct text word; (word = text_take_word(&line)).size > 0;) {
        uint64_t number;
        if (!text_to_u64(word, 10, &number, error) ||
            !data_append(out, &number, sizeof number, error))
            return false;
    }
    return true;
}

/* The lines come in one order, and only the last has other than one number. */
static bool parse_image_line(struct text line, struct buffer *out, struct error *error)
{
    static const char *const names[] = {"text_offset", "text_count", "entry_pc",
                                        "call_destinations"};
    size_t last = COUNT_OF(names) - 1;
    size_t index = smaller_of(out->size / sizeof(uint64_t), last);
    struct text rest = line;
    if (!text_spells(text_take_until(&rest, '='), names[index]))
        return FAIL(error, "'%.*s' stands where '%s = ...' should", TEXT_ARGUMENTS(line),
                    names[index]);
    return parse_numbers(rest, out, error) &&
           (index == last || out->size == (index + 1) * sizeof(uint64_t) ||
            FAIL(error, "%s takes one number", names[index]));
}

static bool read_image(const struct reading *reading, Sbpf__Image **out)
{
    enum {
        SINGLE_NUMBERS = 3
    };
    struct bytes bytes;
    struct bytes rodata;
    if (!has(reading, SECTION_IMAGE))
        return !has(reading, SECTION_RODATA) ||
               FAIL_IN(reading, SECTION_RODATA, "'-- rodata' needs an '-- image'");
    if (!parse(reading, SECTION_IMAGE, parse_image_line, &bytes) ||
        !parse(reading, SECTION_RODATA, data_parse_memory_line, &rodata))
        return false;
    uint64_t *numbers = (uint64_t *)bytes.data;
    size_t count = bytes.size / sizeof *numbers;
    if (count < SINGLE_NUMBERS || !has(reading, SECTION_ELF))
        return FAIL_IN(reading, SECTION_IMAGE,
                       "an image needs an '-- elf', and text_offset, text_count and entry_pc");
    Sbpf__Image *image = *out = arena_allocate(reading->arena, sizeof *image);
    sbpf__image__init(image);
    image->has_rodata = has(reading, SECTION_RODATA);
    image->rodata = field_of_bytes(rodata);
    image->text_offset = numbers[0];
    image->text_count = numbers[1];
    image->entry_pc = numbers[2];
    image->call_destinations = numbers + SINGLE_NUMBERS;
    image->n_call_destinations = count - SINGLE_NUMBERS;
    return true;
}

static bool read_expectation(const struct reading *reading, const struct sbpf_input *input,
                             struct test_case *test)
{
    Sbpf__Effects effects;
    struct bytes after;
    uint64_t pc = 0;
    if (!read_failure(reading, &effects) || !read_final_registers(reading, &effects) ||
        !data_read_memory_after(reading->arena, reading->outline, input->memory, &after,
                                reading->error) ||
        !read_number(reading, SECTION_UNITS, SBPF_MAX_BUDGET, &effects.compute_units) ||
        !read_number(reading, SECTION_LAST_SLOT, UINT32_MAX, &pc) ||
        !read_words(reading, SECTION_STACK_AFTER, &effects.stack) ||
        !read_words(reading, SECTION_HEAP_AFTER, &effects.heap) ||
        !read_image(reading, &effects.image))
        return false;
    effects.has_compute_units = has(reading, SECTION_UNITS);
    effects.has_pc = has(reading, SECTION_LAST_SLOT);
    effects.pc = pc;
    effects.has_memory = after.size > 0;
    effects.memory = field_of_bytes(after);
    bool has_run = effects.registers || effects.has_compute_units || effects.has_pc ||
                   effects.has_memory || effects.stack || effects.heap;
    if (input->last_stage != SBPF__STAGE__RUN && (has_run || has(reading, SECTION_FAULT)))
        return FAIL_IN(reading, SECTION_OPTIONS,
                       "the program is not run, so only '-- error' and '-- image' can be expected");
    bool has_details = has_run || effects.image;
    if (has_details || effects.failed || has(reading, SECTION_ERROR))
        sbpf_expect(reading->arena, test, &effects);
    /* A runtime that names no kinds may say so by refusing. */
    if (!has_details && !effects.has_error && !effects.has_stage)
        test->expected.error = ERROR_ANY;
    return true;
}

static bool read_case(const struct reading *reading, uint32_t version, struct test_case *test)
{
    static const enum data_section foreign[] = {SECTION_ERROR_PATTERN, SECTION_CAN_REFUSE,
                                                SECTION_GROUP, SECTION_UBPF_ONLY};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (has(reading, foreign[i]))
            return FAIL_IN(reading, foreign[i], "this section is for eBPF alone");
    struct sbpf_input input = sbpf_default_input(version);
    if (!read_input(reading, &input))
        return false;
    *test = sbpf_case(reading->arena, &input);
    return read_text(reading, SECTION_CAUSE, &test->cause) &&
           read_text(reading, SECTION_NO_JIT, &test->no_jit) &&
           read_expectation(reading, &input, test);
}

bool sbpf_read_data(const struct case_file *file, const struct data_outline *outline,
                    unsigned dialects, struct error *error)
{
    struct arena arena = {0};
    struct reading reading = {&arena, outline, error};
    bool has_several = dialects & (dialects - 1);
    bool is_read = true;
    for (uint32_t version = 0; version < SBPF_VERSION_COUNT; version++) {
        if (!(dialects & 1U << sbpf_dialect(version)))
            continue;
        arena_reset(&arena);
        struct test_case test;
        is_read = read_case(&reading, version, &test);
        test.path = file->path;
        test.label = has_several ? (char[]){'v', (char)('0' + version), '\0'} : NULL;
        if (!is_read || !file->emit(file, &test))
            break;
    }
    arena_free(&arena);
    return is_read;
}
