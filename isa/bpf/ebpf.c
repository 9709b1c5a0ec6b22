#include "isa/bpf/ebpf.h"

#include "isa/bpf/helpers.h"

bool ebpf_open_case(struct arena *arena, const struct test_case *test, struct bpf_code *code,
                    struct bytes *memory, struct error *error)
{
    struct ebpf_input input;
    if (!ebpf_decode_input(arena, test->context, &input, error))
        return false;
    *memory = input.memory;
    return ebpf_code_of_input(arena, input, code, error);
}

struct features ebpf_needs(struct bpf_code code, struct bytes memory)
{
    struct features needs = {.version = 1, .instructions = code.count, .memory = memory.size};
    for (size_t pc = 0; pc < code.count;) {
        const struct bpf_form *form = bpf_form_of(DIALECT_EBPF, code.slots[pc]);
        if (form) {
            needs.version = larger_of(needs.version, form->cpu_version);
            needs.groups |= form->group;
            /* Helper 5 is exempt: suites use it as any helper that returns, and Linux has one. */
            if (form->operation == OP_CALL_HELPER && (uint32_t)code.slots[pc].imm < HELPER_UNWIND)
                needs.groups |= GROUP_HELPERS;
        }
        pc += bpf_form_slots(form);
    }
    return needs;
}

struct test_case ebpf_case(struct arena *arena, struct bpf_code code, struct bytes memory)
{
    struct ebpf_input input = {.program = bpf_code_bytes(code), .memory = memory};
    return (struct test_case){
        .harness = &ebpf_harness,
        .context = ebpf_encode_input(arena, input),
        .needs = ebpf_needs(code, memory),
    };
}

void ebpf_expect_r0(struct arena *arena, struct test_case *test, uint64_t r0)
{
    test->expected.has_effects = true;
    test->expected.effects = ebpf_encode_effects(arena, &r0, NULL);
}
