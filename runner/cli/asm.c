/* `runner asm`: assembly, or a test file, to hexadecimal, raw bytes or an ELF object. */
#include "isa/bpf/assembler.h"
#include "isa/bpf/ebpf.h"
#include "isa/bpf/ebpf_elf.h"
#include "isa/evm/formats/assembly.h"
#include "runner/cli/commands.h"
#include "runner/cli/program_input.h"

static const struct flag hex_flag = {"hex", FLAG_SWITCH, NULL,
                                     "Write hexadecimal bytes (the default)."};
static const struct flag raw_flag = {"raw", FLAG_SWITCH, NULL, "Write binary bytecode."};
static const struct flag object_flag = {"elf", FLAG_SWITCH, NULL, "Write an ELF object."};

static bool assemble(const struct arguments *arguments, const struct program_input *input,
                     struct loaded_program *program, struct error *error)
{
    if (input->is_test_file)
        return program_of_test_file(arguments, input, program, error);
    if (program->is_evm) {
        struct line_reader reader;
        if (!line_reader_open_file(&reader, input->name, input->contents, error))
            return false;
        return evm_assemble(arguments->arena, &reader, &program->evm, error) ||
               FAIL_AT(error, "%s:%u: ", input->name, reader.number);
    }
    struct bpf_assembler assembler = {
        .arena = arguments->arena, .dialect = program->dialect, .any_register = true};
    if (!bpf_assemble(&assembler, input->name, text_of_bytes(input->contents), &program->code,
                      error))
        return false;
    if (program->dialect != DIALECT_EBPF)
        program->sbpf = sbpf_program_of_assembly(arguments->arena,
                                                 sbpf_version_of(program->dialect), program->code);
    return true;
}

static bool encode(struct arena *arena, const struct loaded_program *program, bool as_object,
                   struct bytes *bytes, struct error *error)
{
    if (program->is_evm) {
        *bytes = program->evm;
        return !as_object || FAIL(error, "EVM code has no ELF form");
    }
    bool is_ebpf = program->dialect == DIALECT_EBPF;
    if (as_object && !is_ebpf)
        return sbpf_program_to_elf(arena, &program->sbpf, bytes, error);
    *bytes = as_object ? ebpf_elf_write(arena, program->code, ".text")
                       : bpf_code_bytes(is_ebpf ? program->code : program->sbpf.linked);
    return true;
}

static enum exit_status asm_main(const struct arguments *arguments, struct error *error)
{
    bool as_raw = arguments_switch(arguments, &raw_flag);
    bool as_object = arguments_switch(arguments, &object_flag);
    if (as_raw + as_object + arguments_switch(arguments, &hex_flag) > 1)
        return UNUSABLE(error, "give only one of --hex, --raw and --elf");
    struct program_input input;
    struct loaded_program program;
    if (!read_dialect_flag(arguments, &program, error) ||
        !read_program_input(arguments, &input, error))
        return EXIT_UNUSABLE;
    if (!assemble(arguments, &input, &program, error))
        return EXIT_FAILED;
    if (program_is_empty(&program))
        return UNUSABLE(error, "%s holds no instructions", input.name);
    struct bytes bytes;
    if (!encode(arguments->arena, &program, as_object, &bytes, error))
        return EXIT_FAILED;
    struct buffer hex = {0};
    if (!as_raw && !as_object) {
        buffer_append_hex(&hex, bytes, program.is_evm ? "" : " ");
        hex.size -= !program.is_evm;
        buffer_append_string(&hex, "\n");
        bytes = buffer_bytes(&hex);
    }
    bool is_written = write_program_output(arguments, bytes, error);
    buffer_free(&hex);
    return is_written ? EXIT_PASSED : EXIT_UNUSABLE;
}

const struct command asm_command = {
    .name = "asm",
    .operands = "[FILE]",
    .summary = "Assemble a file, a test case or standard input.",
    .flags = (const struct flag *const[]){&hex_flag, &raw_flag, &object_flag, PROGRAM_FLAGS, NULL},
    .run = asm_main,
};
