/* The one program that `asm`, `disasm`, `trace` and `generate` read, and the output of the first
 * two. */
#pragma once

#include "isa/bpf/sbpf/program.h"
#include "runner/cli/arguments.h"

extern const struct flag file_flag, stdin_flag, output_file_flag, dialect_flag, entry_flag;
#define PROGRAM_FLAGS &dialect_flag, &file_flag, &stdin_flag, &output_file_flag

struct program_input {
    const char *name;
    bool is_test_file;
    struct bytes contents; /* unless it is a test file */
};

struct loaded_program {
    bool is_evm; /* then only `evm` counts */
    struct bytes evm;
    enum bpf_dialect dialect;
    struct bpf_code code;
    struct bytes memory; /* of a test file */
    /* Unless it is eBPF. */
    struct sbpf_program sbpf;
    struct sbpf_input sbpf_input;
};

static inline bool program_is_empty(const struct loaded_program *program)
{
    return program->is_evm ? program->evm.size == 0 : program->code.count == 0;
}

size_t count_program_inputs(const struct arguments *arguments);
bool read_program_input(const struct arguments *arguments, struct program_input *input,
                        struct error *error);
bool open_program_input(struct arena *arena, const char *path, struct program_input *input,
                        struct error *error);
/* Sets the dialect to that of --isa, or to eBPF. */
bool read_dialect_flag(const struct arguments *arguments, struct loaded_program *program,
                       struct error *error);
/* Fails if --entry is given for what is no eBPF object. */
bool check_entry_flag(const struct arguments *arguments, struct bytes input, struct error *error);
/* These two take the dialect from their input, and fail if --isa names another. */
bool program_of_test_file(const struct arguments *arguments, const struct program_input *input,
                          struct loaded_program *program, struct error *error);
/* From a test file, an ELF file, or bytecode that is raw or in hexadecimal. */
bool read_program(const struct arguments *arguments, const struct program_input *input,
                  struct loaded_program *program, struct error *error);
bool write_program_output(const struct arguments *arguments, struct bytes output,
                          struct error *error);
