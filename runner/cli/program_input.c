#include "runner/cli/program_input.h"

#include "isa/bpf/ebpf.h"
#include "isa/bpf/ebpf_elf.h"
#include "isa/bpf/limits.h"
#include "isa/bpf/sbpf/sbpf.h"
#include "isa/evm/harness.h"
#include "isa/evm/scenario.h"
#include "runner/case/loader.h"
#include "runner/support/files.h"

const struct flag file_flag = {"file", FLAG_VALUE, "FILE", "Read this file."};
const struct flag stdin_flag = {"stdin", FLAG_SWITCH, NULL, "Read standard input (the default)."};
const struct flag output_file_flag = {"output", FLAG_VALUE, "FILE",
                                      "Write here, not to standard output."};
const struct flag dialect_flag = {"isa", FLAG_VALUE, "NAME",
                                  "ebpf (the default), sbpf-v0 to sbpf-v4, or evm."};
const struct flag entry_flag = {"entry", FLAG_VALUE, "NAME",
                                "The function of an ELF object to start from."};

size_t count_program_inputs(const struct arguments *arguments)
{
    return arguments_count(arguments, NULL) + (arguments_value(arguments, &file_flag) != NULL) +
           arguments_switch(arguments, &stdin_flag);
}

bool read_program_input(const struct arguments *arguments, struct program_input *input,
                        struct error *error)
{
    const char *path = arguments_value(arguments, &file_flag);
    if (count_program_inputs(arguments) > 1)
        return FAIL(error, "give one input");
    path = path ? path : arguments_value(arguments, NULL);
    const char *output = arguments_value(arguments, &output_file_flag);
    if (path && output && paths_are_one_file(path, output))
        return FAIL(error, "--output would overwrite the input %s", path);
    return open_program_input(arguments->arena, path ? path : "-", input, error);
}

bool open_program_input(struct arena *arena, const char *path, struct program_input *input,
                        struct error *error)
{
    *input = (struct program_input){.name = strcmp(path, "-") == 0 ? "stdin" : path};
    input->is_test_file = case_format_of(path) || case_label_in(path);
    return input->is_test_file || file_read(arena, path, &input->contents, error);
}

bool read_dialect_flag(const struct arguments *arguments, struct loaded_program *program,
                       struct error *error)
{
    const char *name = arguments_value(arguments, &dialect_flag);
    *program = (struct loaded_program){.dialect = DIALECT_EBPF};
    program->is_evm = name && text_equals_any_case(text_of(name), "evm");
    return !name || program->is_evm || bpf_dialect_named(text_of(name), &program->dialect, error) ||
           FAIL(error,
                "unknown instruction set '%.100s'; give ebpf, evm, or one of sbpf-v0 to sbpf-v4",
                name);
}

static bool take_dialect(const struct arguments *arguments, enum bpf_dialect dialect,
                         struct loaded_program *program, struct error *error)
{
    const char *name = arguments_value(arguments, &dialect_flag);
    if (name && (program->is_evm || program->dialect != dialect))
        return FAIL(error, "the program is %s, but --isa says %s", bpf_dialect_name(dialect), name);
    program->dialect = dialect;
    return true;
}

static bool program_of_sbpf_input(const struct arguments *arguments, const struct sbpf_input *input,
                                  struct loaded_program *program, struct error *error)
{
    if (!sbpf_program_of_input(arguments->arena, input, &program->sbpf, error))
        return false;
    program->code = program->sbpf.code;
    program->sbpf_input = *input;
    program->memory = input->memory;
    return take_dialect(arguments, sbpf_dialect(input->version), program, error);
}

/* The code that the first transaction runs. */
static bool program_of_evm_case(const struct arguments *arguments, const struct test_case *test,
                                struct loaded_program *program, struct error *error)
{
    const char *name = arguments_value(arguments, &dialect_flag);
    struct evm_scenario scenario;
    if (name && !program->is_evm)
        return FAIL(error, "the program is evm, but --isa says %s", name);
    if (!evm_decode_scenario(arguments->arena, test->context, &scenario, error))
        return false;
    const struct evm_transaction *first = &scenario.actions->transaction;
    *program = (struct loaded_program){.is_evm = true,
                                       .evm = first->is_create ? first->data : (struct bytes){0}};
    for (size_t i = 0; i < scenario.account_count && !first->is_create; i++)
        if (word_equal(scenario.accounts[i].account.address, first->to))
            program->evm = scenario.accounts[i].account.code;
    return true;
}

bool program_of_test_file(const struct arguments *arguments, const struct program_input *input,
                          struct loaded_program *program, struct error *error)
{
    struct arena *arena = arguments->arena;
    struct test_case test;
    struct sbpf_input sbpf;
    if (!case_load_one(arena, input->name, &test, error))
        return false;
    if (test.harness == &sbpf_harness)
        return sbpf_decode_input(arena, test.context, &sbpf, error) &&
               program_of_sbpf_input(arguments, &sbpf, program, error);
    if (test.harness == &evm_harness)
        return program_of_evm_case(arguments, &test, program, error);
    if (test.harness != &ebpf_harness)
        return FAIL(error, "%s: a case of %s holds no program to show", input->name,
                    test.harness->name);
    return take_dialect(arguments, DIALECT_EBPF, program, error) &&
           ebpf_open_case(arena, &test, &program->code, &program->memory, error);
}

/* Any real BPF instruction, and nearly all EVM code, has a control character in it. No text has. */
static bool is_binary(struct bytes bytes)
{
    /* UTF-16, as PowerShell saves it, must be refused as text rather than taken for code. */
    struct text text = text_of_bytes(bytes);
    if ((text_take_prefix(&text, "\xff\xfe") || text_take_prefix(&text, "\xfe\xff")) &&
        text.size >= 2 && !text.data[0] != !text.data[1])
        return false;
    for (size_t i = 0; i < bytes.size; i++)
        if (bytes.data[i] < '\t' || (bytes.data[i] > '\r' && bytes.data[i] < ' '))
            return true;
    return false;
}

static bool decode_hex(struct arena *arena, struct bytes *bytes, struct error *error)
{
    struct buffer decoded = {0};
    struct line_reader reader;
    bool is_decoded = line_reader_open(&reader, text_of_bytes(*bytes), error);
    for (struct text line; is_decoded && line_reader_next(&reader, &line);)
        is_decoded = buffer_append_from_hex(&decoded, line, error) ||
                     FAIL_AT(error, "line %u: ", reader.number);
    *bytes = arena_copy_bytes(arena, buffer_bytes(&decoded));
    buffer_free(&decoded);
    return is_decoded;
}

bool check_entry_flag(const struct arguments *arguments, struct bytes input, struct error *error)
{
    if (!arguments_value(arguments, &entry_flag))
        return true;
    if (sbpf_is_elf(input))
        return FAIL(error, "an sBPF file names its own entry, and takes no --entry");
    return bytes_are_elf(input) || FAIL(error, "--entry is for an ELF object");
}

static bool read_object(const struct arguments *arguments, struct bytes object,
                        struct loaded_program *program, struct error *error)
{
    if (program->dialect == DIALECT_EBPF && !sbpf_is_elf(object))
        return ebpf_elf_read(arguments->arena, object, arguments_value(arguments, &entry_flag),
                             &program->code, error);
    struct sbpf_input input = sbpf_input_of_elf(object);
    return program_of_sbpf_input(arguments, &input, program, error);
}

static bool read_bytecode(struct arena *arena, struct bytes bytes, struct loaded_program *program,
                          struct error *error)
{
    if (!ebpf_code_of_input(arena, (struct ebpf_input){.program = bytes}, &program->code, error) ||
        !bpf_check_slot_count(program->code.count, error))
        return false;
    if (program->dialect == DIALECT_EBPF)
        return true;
    program->sbpf_input = sbpf_default_input(sbpf_version_of(program->dialect));
    program->code =
        sbpf_program_of_bytecode(arena, program->sbpf_input.version, program->code).code;
    sbpf_link(arena, program->code, &program->sbpf_input);
    return true;
}

bool read_program(const struct arguments *arguments, const struct program_input *input,
                  struct loaded_program *program, struct error *error)
{
    struct bytes bytes = input->contents;
    if (input->is_test_file)
        return check_entry_flag(arguments, bytes, error) &&
               program_of_test_file(arguments, input, program, error);
    bool is_read = (is_binary(bytes) || decode_hex(arguments->arena, &bytes, error)) &&
                   check_entry_flag(arguments, bytes, error);
    if (program->is_evm)
        program->evm = bytes;
    else if (is_read)
        is_read = bytes_are_elf(bytes) ? read_object(arguments, bytes, program, error)
                                       : read_bytecode(arguments->arena, bytes, program, error);
    return is_read || FAIL_AT(error, "%s: ", input->name);
}

bool write_program_output(const struct arguments *arguments, struct bytes output,
                          struct error *error)
{
    const char *path = arguments_value(arguments, &output_file_flag);
    if (path)
        return file_write(path, output, error);
    fwrite(output.data, 1, output.size, stdout);
    return true;
}
