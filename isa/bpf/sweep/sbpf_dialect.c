#include "isa/bpf/sbpf/model.h"
#include "isa/bpf/sbpf/sbpf.h"
#include "isa/bpf/sbpf_keys.h"
#include "isa/bpf/sweep/program.h"

/* The first two helpers are the first two syscalls. A number beyond those stands for any. */
static int32_t helper_key(unsigned helper)
{
    return (int32_t)sbpf_syscall_key(helper < SYSCALL_COUNT ? helper : SYSCALL_GATHER_BYTES);
}

static struct sbpf_result run(struct arena *arena, struct sbpf_input *input,
                              struct sbpf_scratch *scratch)
{
    input->memory = arena_copy_bytes(arena, input->memory);
    sbpf_complete_input(arena, input);
    return sbpf_model_run(arena, input, scratch);
}

static enum status make_case(struct arena *arena, const struct program *program,
                             struct test_case *test, struct error *error)
{
    struct sbpf_scratch *scratch = program->tools->workspace;
    struct sbpf_input input = sbpf_default_input(sbpf_version_of(program->tools->dialect->id));
    input.memory = buffer_bytes(&program->memory);
    sbpf_link(arena, program_code(program), &input);
    struct sbpf_input after = input;
    struct sbpf_result result = run(arena, &after, scratch);
    if (program->budget != MAX_PROGRAM_SLOTS) {
        int64_t budget = (int64_t)result.compute_units + program->budget;
        input.compute_budget = budget > 0 ? budget : 0;
        sbpf_clear_scratch(scratch);
        after = input;
        result = run(arena, &after, scratch);
    }
    *test = sbpf_case(arena, &input);
    test->expected.has_effects = true;
    test->expected.effects = sbpf_encode_result(arena, &after, &result, scratch);
    if (!result.error)
        return STATUS_OK;
    error_set(error, "%s", sbpf_error_name(result.error));
    return sbpf_error_stage(result.error) == SBPF__STAGE__RUN ? STATUS_FAULT : STATUS_REJECTED;
}

#define VERSION(number, has_dynamic_frames)                                                        \
    {                                                                                              \
        .id = DIALECT_SBPF_V##number, .harness = &sbpf_harness, .frame_size = SBPF_FRAME_SIZE,     \
        .checks_at_run_time = true, .callee_moves_frame = (has_dynamic_frames),                    \
        .code_address = SBPF_CODE_ADDRESS, .workspace_size = sizeof(struct sbpf_scratch),          \
        .helper_key = helper_key, .make_case = make_case,                                          \
    }

const struct sweep_dialect sbpf_sweep_dialects[SBPF_VERSION_COUNT] = {
    VERSION(0, false), VERSION(1, true), VERSION(2, true), VERSION(3, false), VERSION(4, false),
};
