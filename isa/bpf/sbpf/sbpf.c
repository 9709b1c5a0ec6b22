#include "isa/bpf/sbpf/sbpf.h"

#include "isa/bpf/sbpf/program.h"

struct test_case sbpf_case(struct arena *arena, const struct sbpf_input *input)
{
    return (struct test_case){
        .harness = &sbpf_harness,
        .context = sbpf_encode_input(arena, input),
        .needs = {.groups = 1U << input->version,
                  .instructions = input->program.size / SLOT_SIZE,
                  .memory = input->memory.size},
    };
}

void sbpf_expect(struct arena *arena, struct test_case *test, const Sbpf__Effects *effects)
{
    test->expected.has_effects = true;
    test->expected.effects = message_encode(arena, &effects->base);
}

bool sbpf_open_case(struct arena *arena, const struct test_case *test, struct sbpf_input *input,
                    struct bpf_code *code, struct error *error)
{
    struct sbpf_program program;
    if (!sbpf_decode_input(arena, test->context, input, error) ||
        !sbpf_program_of_input(arena, input, &program, error))
        return false;
    *code = program.code;
    return true;
}
