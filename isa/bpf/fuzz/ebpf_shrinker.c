#include "isa/bpf/fuzz/ebpf_shrinker.h"

#include "isa/bpf/ebpf.h"
#include "isa/bpf/fuzz/ebpf_definedness.h"
#include "isa/bpf/fuzz/linux_rules.h"

static bool run_defined(struct arena *arena, struct bpf_code code, struct bytes memory,
                        struct bpf_run *run, struct error *error)
{
    struct ebpf_machine machine;
    if (!ebpf_model_load(arena, &machine, code, memory, error))
        return FAIL_AT(error, "the model rejects it: ");
    machine.step_limit = smaller_of(run->step_limit, machine.step_limit);
    bool is_defined = ebpf_run_is_defined(arena, &machine, run->observations, error);
    run->steps = machine.steps;
    return is_defined;
}

bool ebpf_is_defined(const struct test_case *test, struct error *error)
{
    struct arena arena = {0};
    struct bpf_code code;
    struct bytes memory;
    struct bpf_run run = {.step_limit = UINT64_MAX};
    bool is_defined = ebpf_open_case(&arena, test, &code, &memory, error) &&
                      run_defined(&arena, code, memory, &run, error);
    arena_free(&arena);
    return is_defined;
}

static bool make_case(const struct bpf_subject *subject, struct arena *arena,
                      const struct bpf_candidate *candidate, struct bpf_code code,
                      struct bpf_run *run, struct test_case *test)
{
    const bool *keeps_linux_rules = subject->owner;
    struct error error;
    if (!run_defined(arena, code, candidate->memory, run, &error))
        return false;
    *test = ebpf_case(arena, code, candidate->memory);
    if (linux_rules_hold(arena, &candidate->listing))
        return true;
    test->expected.can_refuse =
        "RFC 9669 defines this program, but Linux's verifier may refuse it.";
    return !*keeps_linux_rules;
}

struct reduction ebpf_shrink(struct arena *arena, const struct test_case *test,
                             struct features allowed, const struct oracle *oracle)
{
    struct bpf_code code;
    struct bpf_candidate original;
    struct error error;
    if (!ebpf_is_defined(test, &error) ||
        !ebpf_open_case(arena, test, &code, &original.memory, &error))
        return (struct reduction){0};
    original.listing = listing_of_code(arena, DIALECT_EBPF, code);
    bool keeps_linux_rules = linux_rules_hold(arena, &original.listing);
    return bpf_shrink(arena, &(struct bpf_subject){allowed, make_case, &keeps_linux_rules},
                      original, oracle);
}

size_t ebpf_find_suspect(struct arena *arena, const struct test_case *test,
                         const uint64_t *suspects, size_t count)
{
    struct bpf_code code;
    struct bytes memory;
    struct error error;
    return ebpf_open_case(arena, test, &code, &memory, &error)
               ? bpf_find_suspect(DIALECT_EBPF, code, suspects, count)
               : count;
}
