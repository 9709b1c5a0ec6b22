#include "isa/bpf/sbpf/instr_file.h"

#include "isa/bpf/sbpf/sbpf.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

enum {
    MAX_FILE_MEBIBYTES = 16,
    INSTR_BUDGET = 100,
    INSTR_REGISTER_COUNT = REGISTER_COUNT + 1, /* r11 may be named, though nothing can change it */
    WIDE_LOAD_OPCODE = 0x18,
};

enum ending {
    ENDING_UNSAID,
    ENDING_EXIT,
    ENDING_FAULT,
    ENDING_REJECTION,
};

/* What a case sets carries over to the next. What it expects does not. */
struct parser {
    const struct case_file *file;
    struct error *error;
    struct arena case_arena;
    struct line_reader lines;
    struct text rest; /* of the current line */
    struct sbpf_input input;
    uint64_t opcode, dst, src, offset, imm;
    uint64_t registers[INSTR_REGISTER_COUNT];
    struct sbpf_region *regions;
    size_t region_count;

    unsigned case_line;     /* of the open case's `$`; otherwise 0 */
    unsigned cases_on_line; /* before it */
    bool is_expecting;      /* after its `:` */
    struct sbpf_input open_input;
    enum ending ending;
    uint64_t expected[INSTR_REGISTER_COUNT];
    bool is_stopped;
};

static bool version_of_name(const char *folder, uint32_t *version)
{
    struct text name = text_of(basename(folder));
    for (*version = 0; *version < SBPF_VERSION_COUNT; ++*version)
        if (text_spells(name, (char[]){'v', (char)('0' + *version), 0}) ||
            text_spells(name, bpf_dialect_name(sbpf_dialect(*version))))
            return true;
    return false;
}

static bool version_of_folder(const struct case_file *file, uint32_t *version)
{
    const char *slash = strrchr(file->path, '/');
    const char *folder = slash ? arena_copy(file->arena, file->path, slash - file->path) : ".";
    char real_folder[PATH_MAX];
    return version_of_name(folder, version) ||
           (realpath(folder, real_folder) && version_of_name(real_folder, version));
}

/* Moves to the next token, over blanks and lines. False at the end of the file. */
static bool find_token(struct parser *parser)
{
    parser->rest = text_trim(parser->rest);
    return parser->rest.size > 0 || line_reader_next(&parser->lines, &parser->rest);
}

static struct text take_word(struct parser *parser)
{
    struct text word = {parser->rest.data, 0};
    while (word.size < parser->rest.size &&
           (isalnum((uint8_t)word.data[word.size]) || word.data[word.size] == '_'))
        word.size++;
    parser->rest = text_after(parser->rest, word.size);
    return word;
}

static bool take_value(struct parser *parser, struct text name, struct text *value)
{
    parser->rest = text_trim(parser->rest);
    if (!text_take_prefix(&parser->rest, "="))
        return FAIL(parser->error, "'%.*s' needs '=' and a value", TEXT_ARGUMENTS(name));
    parser->rest = text_trim(parser->rest);
    *value = take_word(parser);
    return true;
}

static bool take_number(struct parser *parser, struct text name, uint64_t largest, uint64_t *number)
{
    struct text value;
    if (!take_value(parser, name, &value))
        return false;
    return (text_to_u64(value, 16, number, parser->error) && *number <= largest) ||
           FAIL(parser->error, "'%.*s' takes a hexadecimal number up to %" PRIx64 ", not '%.*s'",
                TEXT_ARGUMENTS(name), largest, TEXT_ARGUMENTS(value));
}

static bool take_memory(struct parser *parser, struct text name)
{
    struct text value;
    struct buffer memory = {0};
    bool is_read =
        take_value(parser, name, &value) && buffer_append_from_hex(&memory, value, parser->error);
    parser->input.memory = arena_copy_bytes(parser->file->arena, buffer_bytes(&memory));
    parser->regions = NULL;
    parser->region_count = 0;
    buffer_free(&memory);
    return is_read;
}

static uint64_t end_of_regions(const struct parser *parser)
{
    if (parser->region_count == 0)
        return 0;
    const struct sbpf_region *last = &parser->regions[parser->region_count - 1];
    return last->offset + last->size;
}

static bool take_boundary(struct parser *parser, struct text name)
{
    uint64_t start = end_of_regions(parser);
    uint64_t end;
    if (!take_number(parser, name, parser->input.memory.size, &end))
        return false;
    if (end < start)
        return FAIL(parser->error, "region boundaries must ascend");
    if (parser->region_count == SBPF_MAX_REGIONS)
        return FAIL(parser->error, "the input has more than the limit of %d regions",
                    SBPF_MAX_REGIONS);
    ARENA_APPEND(parser->file->arena, parser->regions, parser->region_count,
                 (struct sbpf_region){start, end - start, false});
    return true;
}

/* The last one counts: a public vector has `ok vfy`. */
static bool take_ending(struct parser *parser, struct text word, enum ending ending)
{
    if (!parser->is_expecting)
        return FAIL(parser->error, "'%.*s' must come after a case's ':'", TEXT_ARGUMENTS(word));
    parser->ending = ending;
    return true;
}

static bool take_setting(struct parser *parser)
{
    struct text start = parser->rest;
    struct text word = take_word(parser);
    const struct {
        const char *name;
        uint64_t largest;
        uint64_t *value;
    } fields[] = {
        {"op", UINT8_MAX, &parser->opcode},
        {"dst", ENCODABLE_REGISTERS - 1, &parser->dst},
        {"src", ENCODABLE_REGISTERS - 1, &parser->src},
        {"off", UINT16_MAX, &parser->offset},
        {"imm", UINT64_MAX, &parser->imm},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (text_equals_any_case(word, fields[i].name))
            return take_number(parser, word, fields[i].largest, fields[i].value);
    if (text_equals_any_case(word, "ok"))
        return take_ending(parser, word, ENDING_EXIT);
    if (text_equals_any_case(word, "err"))
        return take_ending(parser, word, ENDING_FAULT);
    if (text_equals_any_case(word, "vfy") || text_equals_any_case(word, "vfyub"))
        return take_ending(parser, word, ENDING_REJECTION);
    if (text_equals_any_case(word, "input"))
        return take_memory(parser, word);
    if (text_equals_any_case(word, "region_boundary"))
        return take_boundary(parser, word);
    uint64_t number;
    if (word.size < 2 || tolower((uint8_t)word.data[0]) != 'r' ||
        !text_to_u64(text_after(word, 1), 10, &number, parser->error) ||
        number >= INSTR_REGISTER_COUNT)
        return FAIL(parser->error, "unknown token at '%.*s'", TEXT_ARGUMENTS(start));
    return take_number(parser, word, UINT64_MAX,
                       &(parser->is_expecting ? parser->expected : parser->registers)[number]);
}

static struct sbpf_input input_of(struct parser *parser)
{
    struct sbpf_input input = parser->input;
    struct bpf_instruction *slots = ARENA_NEW(&parser->case_arena, struct bpf_instruction, 3);
    size_t count = 0;
    slots[count++] = (struct bpf_instruction){parser->opcode, parser->dst, parser->src,
                                              (int16_t)parser->offset, (int32_t)parser->imm};
    if (parser->opcode == WIDE_LOAD_OPCODE)
        slots[count++].imm = (int32_t)(parser->imm >> 32);
    slots[count++] = bpf_form_named(sbpf_dialect(input.version), "exit", 0)->fixed;
    input.program = bpf_code_bytes((struct bpf_code){slots, count});
    input.regions = parser->regions;
    input.region_count = parser->region_count;
    if (input.region_count > 0)
        input.memory.size = end_of_regions(parser);
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        sbpf_set_register(&input.registers, i, parser->registers[i]);
    return input;
}

static Sbpf__Effects effects_of(struct parser *parser)
{
    Sbpf__Effects effects = sbpf_effects_of_error(SBPF_NO_ERROR);
    if (parser->ending == ENDING_EXIT) {
        struct sbpf_registers registers = {.given = SBPF_ALL_REGISTERS};
        memcpy(registers.values, parser->expected, sizeof registers.values);
        effects.registers = sbpf_registers_message(&parser->case_arena, &registers);
    } else {
        effects.failed = effects.has_stage = true;
        effects.has_error = false;
        effects.stage = parser->ending == ENDING_FAULT ? SBPF__STAGE__RUN : SBPF__STAGE__VERIFY;
    }
    return effects;
}

static bool close_case(struct parser *parser)
{
    struct arena *arena = &parser->case_arena;
    if (!parser->case_line)
        return true;
    if (parser->ending == ENDING_UNSAID)
        return FAIL(parser->error, "the case of line %u has no ': ok', ': err' or ': vfy'",
                    parser->case_line);
    if (parser->ending == ENDING_EXIT &&
        parser->expected[REGISTER_COUNT] != parser->registers[REGISTER_COUNT])
        return FAIL(parser->error, "the case of line %u expects r11 to change; sBPF has no r11",
                    parser->case_line);
    struct test_case test = sbpf_case(arena, &parser->open_input);
    Sbpf__Effects effects = effects_of(parser);
    sbpf_expect(arena, &test, &effects);
    test.path = parser->file->path;
    test.label = parser->cases_on_line == 0
                     ? arena_printf(arena, "%u", parser->case_line)
                     : arena_printf(arena, "%u.%u", parser->case_line, parser->cases_on_line + 1);
    test.cause = arena_printf(arena, "sbpf-v%u opcode 0x%02x", parser->input.version,
                              parser->open_input.program.data[0]);
    parser->is_stopped = !parser->file->emit(parser->file, &test);
    arena_reset(arena);
    return true;
}

static bool take_token(struct parser *parser)
{
    if (text_take_prefix(&parser->rest, "$")) {
        if (!close_case(parser))
            return false;
        parser->cases_on_line =
            parser->case_line == parser->lines.number ? parser->cases_on_line + 1 : 0;
        parser->case_line = parser->lines.number;
        parser->is_expecting = false;
        parser->ending = ENDING_UNSAID;
        return true;
    }
    if (!text_take_prefix(&parser->rest, ":"))
        return take_setting(parser);
    if (!parser->case_line || parser->is_expecting)
        return FAIL(parser->error, "':' must come once in a case, which starts with '$'");
    parser->is_expecting = true;
    parser->open_input = input_of(parser);
    memcpy(parser->expected, parser->registers, sizeof parser->expected);
    return true;
}

bool instr_file_read(const struct case_file *file, struct error *error)
{
    uint32_t version;
    if (!version_of_folder(file, &version))
        return FAIL(error, "%s: its folder must name the sBPF version, v0 to v4, as in v0/%s",
                    file->path, basename(file->path));
    if (file->contents.size > MAX_FILE_MEBIBYTES * MIB)
        return FAIL(error, "%s: larger than the limit of %d MiB for an .instr file", file->path,
                    MAX_FILE_MEBIBYTES);
    struct parser parser = {file, error, .rest = text_of(""), .input = sbpf_default_input(version)};
    parser.input.compute_budget = INSTR_BUDGET;
    parser.input.heap_size = 0;
    if (!line_reader_open_file(&parser.lines, file->path, file->contents, error))
        return false;
    bool is_read = true;
    while (is_read && !parser.is_stopped && find_token(&parser))
        is_read = take_token(&parser);
    is_read = is_read && (parser.is_stopped || close_case(&parser));
    arena_free(&parser.case_arena);
    return is_read || FAIL_AT(error, "%s:%u: ", file->path, parser.lines.number);
}
