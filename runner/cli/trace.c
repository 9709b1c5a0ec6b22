/* `runner trace`: one case, or an ELF object, step by step on the model. */
#include "isa/bpf/ebpf.h"
#include "isa/bpf/ebpf_elf.h"
#include "isa/bpf/sbpf/sbpf.h"
#include "runner/case/loader.h"
#include "runner/cli/commands.h"
#include "runner/cli/program_input.h"

static const struct flag memory_flag = {"memory", FLAG_VALUE, "HEX",
                                        "The memory for an ELF object."};

static bool flush(struct buffer *out)
{
    fwrite(out->data, 1, out->size, stdout);
    buffer_clear(out);
    return !ferror(stdout);
}

static bool link_object(const struct arguments *arguments, struct bytes object, struct bytes memory,
                        struct test_case *test, struct error *error)
{
    if (sbpf_is_elf(object)) {
        struct sbpf_input input = sbpf_input_of_elf(object);
        input.memory = memory;
        *test = sbpf_case(arguments->arena, &input);
        return true;
    }
    struct bpf_code code;
    if (!ebpf_elf_read(arguments->arena, object, arguments_value(arguments, &entry_flag), &code,
                       error))
        return false;
    *test = ebpf_case(arguments->arena, code, memory);
    return true;
}

static bool case_of_object(const struct arguments *arguments, struct bytes object,
                           struct test_case *test, struct error *error)
{
    const char *hex = arguments_value(arguments, &memory_flag);
    struct buffer memory = {0};
    bool is_read = buffer_append_from_hex(&memory, text_of(hex ? hex : ""), error) &&
                   link_object(arguments, object, buffer_bytes(&memory), test, error);
    buffer_free(&memory);
    return is_read;
}

static bool read_case(const struct arguments *arguments, const char *path, struct test_case *test,
                      struct error *error)
{
    struct program_input input;
    if (!open_program_input(arguments->arena, path, &input, error) ||
        !check_entry_flag(arguments, input.contents, error))
        return false;
    if (bytes_are_elf(input.contents))
        return case_of_object(arguments, input.contents, test, error) ||
               FAIL_AT(error, "%s: ", input.name);
    if (arguments_value(arguments, &memory_flag))
        return FAIL(error, "--memory is for an ELF object; a test file has its own");
    if (strcmp(path, "-") == 0)
        return FAIL(error, "stdin is no ELF object; give a test file by its name");
    return case_load_one(arguments->arena, path, test, error);
}

static enum exit_status trace_main(const struct arguments *arguments, struct error *error)
{
    struct test_case test;
    if (arguments_count(arguments, NULL) != 1)
        return UNUSABLE(error, "give one test file, FILE:CASE or ELF object");
    if (!read_case(arguments, arguments_value(arguments, NULL), &test, error))
        return EXIT_UNUSABLE;
    if (!test.harness->trace)
        return UNUSABLE(error, "the model cannot trace %s cases", test.harness->name);
    struct buffer out = {0};
    test.harness->trace(&out, &test, flush);
    flush(&out);
    buffer_free(&out);
    return EXIT_PASSED;
}

const struct command trace_command = {
    .name = "trace",
    .operands = "FILE | FILE:CASE",
    .summary = "Show one case, or an ELF object, step by step on the model.",
    .flags = (const struct flag *const[]){&memory_flag, &entry_flag, NULL},
    .run = trace_main,
};
