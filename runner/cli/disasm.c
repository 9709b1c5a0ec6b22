/* `runner disasm`: hexadecimal, raw bytes, an ELF object or a test file, to text that assembles. */
#include "isa/bpf/disassembler.h"
#include "isa/evm/formats/assembly.h"
#include "runner/cli/commands.h"
#include "runner/cli/program_input.h"

static const struct flag program_flag = {"program", FLAG_VALUE, "HEX",
                                         "Read these hexadecimal bytes."};
static const struct flag annotate_flag = {"annotate", FLAG_SWITCH, NULL,
                                          "Add each instruction's slot and bytes."};

static enum exit_status disasm_main(const struct arguments *arguments, struct error *error)
{
    const char *hex = arguments_value(arguments, &program_flag);
    struct program_input input = {.name = "--program",
                                  .contents = bytes_of_text(text_of(hex ? hex : ""))};
    struct loaded_program program;
    if (hex && count_program_inputs(arguments) > 0)
        return UNUSABLE(error, "give one input");
    if (!read_dialect_flag(arguments, &program, error) ||
        (!hex && !read_program_input(arguments, &input, error)))
        return EXIT_UNUSABLE;
    if (!read_program(arguments, &input, &program, error))
        return EXIT_FAILED;
    if (program_is_empty(&program))
        return UNUSABLE(error, "%s holds no instructions", input.name);
    struct buffer text = {0};
    if (program.sbpf.elf.size > 0 || program.sbpf.entry_pc > 0)
        buffer_printf(&text, "# %s, entered at slot %u\n", bpf_dialect_name(program.dialect),
                      program.sbpf.entry_pc);
    bool annotates = arguments_switch(arguments, &annotate_flag);
    if (program.is_evm)
        evm_disassemble(&text, program.evm, annotates);
    else
        bpf_disassemble(&text, program.dialect, program.code, annotates);
    bool is_written = write_program_output(arguments, buffer_bytes(&text), error);
    buffer_free(&text);
    return is_written ? EXIT_PASSED : EXIT_UNUSABLE;
}

const struct command disasm_command = {
    .name = "disasm",
    .operands = "[FILE]",
    .summary = "Disassemble hexadecimal, raw bytecode, an ELF object or a test case.",
    .flags = (const struct flag *const[]){&program_flag, &entry_flag, &annotate_flag, PROGRAM_FLAGS,
                                          NULL},
    .run = disasm_main,
};
