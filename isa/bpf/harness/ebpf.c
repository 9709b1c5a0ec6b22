/* The `ebpf` harness's row. */
#include "isa/bpf/ebpf.h"

#include "isa/bpf/disassembler.h"
#include "isa/bpf/ebpf_data.h"
#include "isa/bpf/ebpf_trace.h"
#include "isa/bpf/fuzz/ebpf_generator.h"
#include "isa/bpf/fuzz/ebpf_shrinker.h"

static struct test_case probe(struct arena *arena)
{
    struct bpf_instruction slots[] = {
        bpf_form_named(DIALECT_EBPF, "mov32", FIELD_IMM)->fixed,
        bpf_form_named(DIALECT_EBPF, "exit", 0)->fixed,
    };
    slots[0].imm = 42;
    struct test_case test =
        ebpf_case(arena, (struct bpf_code){slots, COUNT_OF(slots)}, (struct bytes){0});
    ebpf_expect_r0(arena, &test, slots[0].imm);
    return test;
}

static struct names name_instructions(struct arena *arena, const struct test_case *test)
{
    struct bpf_code code;
    struct bytes memory;
    struct error error;
    return ebpf_open_case(arena, test, &code, &memory, &error)
               ? bpf_mnemonics_in(arena, DIALECT_EBPF, code)
               : (struct names){0};
}

static const struct group groups[] = {
    {"base32", 0},
    {"base64", GROUP_BASE32},
    {"atomic32", 0},
    {"atomic64", GROUP_ATOMIC32},
    {"divmul32", 0},
    {"divmul64", GROUP_DIVMUL32},
    {"packet", 0},
    {"callx", 0},
    {"acquire_release", 0},
    {"may_goto", 0},
    {"abi", 0},
    {"helpers", 0},
    {EBPF_LOADER_GROUP, 0},
};

const struct harness ebpf_harness = {
    .name = "ebpf",
    .context = &ebpf__context__descriptor,
    .effects = &ebpf__effects__descriptor,
    .return_field = "r0",
    .detail_field = "memory",
    .groups = groups,
    .group_count = COUNT_OF(groups),
    .probe = probe,
    .write = ebpf_write_data,
    .extension = ".data",
    .rewrite = ebpf_rewrite_data,
    .trace = ebpf_trace,
    .name_instructions = name_instructions,
    .generate = ebpf_generate,
    .is_defined = ebpf_is_defined,
    .shrink = ebpf_shrink,
    .find_suspect = ebpf_find_suspect,
};
