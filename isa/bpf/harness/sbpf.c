/* The `sbpf` harness's row. */
#include "isa/bpf/sbpf/sbpf.h"

#include "isa/bpf/disassembler.h"
#include "isa/bpf/fuzz/sbpf_generator.h"
#include "isa/bpf/fuzz/sbpf_shrinker.h"
#include "isa/bpf/sbpf/data_format.h"

static struct test_case probe(struct arena *arena)
{
    struct sbpf_input input = sbpf_default_input(0);
    struct bpf_instruction slots[] = {
        bpf_form_named(DIALECT_SBPF_V0, "mov32", FIELD_IMM)->fixed,
        bpf_form_named(DIALECT_SBPF_V0, "exit", 0)->fixed,
    };
    slots[0].imm = 42;
    sbpf_link(arena, (struct bpf_code){slots, COUNT_OF(slots)}, &input);
    struct test_case test = sbpf_case(arena, &input);
    Sbpf__Effects effects = sbpf_effects_of_error(SBPF_NO_ERROR);
    effects.registers = sbpf_registers_message(arena, &(struct sbpf_registers){{slots[0].imm}, 1});
    sbpf_expect(arena, &test, &effects);
    return test;
}

/* sBPF leaves nothing open: addresses are fixed, and registers and memory start as zeros. */
static bool is_defined(const struct test_case *test, struct error *error)
{
    (void)test;
    (void)error;
    return true;
}

static struct names name_instructions(struct arena *arena, const struct test_case *test)
{
    struct sbpf_input input;
    struct bpf_code code;
    struct error error;
    return sbpf_open_case(arena, test, &input, &code, &error)
               ? bpf_mnemonics_in(arena, sbpf_dialect(input.version), code)
               : (struct names){0};
}

static const struct group groups[SBPF_VERSION_COUNT] = {
    {"sbpf_v0", 0}, {"sbpf_v1", 0}, {"sbpf_v2", 0}, {"sbpf_v3", 0}, {"sbpf_v4", 0},
};

const struct harness sbpf_harness = {
    .name = "sbpf",
    .context = &sbpf__context__descriptor,
    .effects = &sbpf__effects__descriptor,
    .return_field = "registers.r0",
    .failure_field = "failed",
    .detail_field = "memory",
    .groups = groups,
    .group_count = COUNT_OF(groups),
    .probe = probe,
    .write = sbpf_write_data,
    .extension = ".data",
    .rewrite = sbpf_rewrite_data,
    .trace = sbpf_trace,
    .name_instructions = name_instructions,
    .generate = sbpf_generate,
    .is_defined = is_defined,
    .shrink = sbpf_shrink,
    .find_suspect = sbpf_find_suspect,
};
