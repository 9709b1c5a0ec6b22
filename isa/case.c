#include "isa/case.h"

const char *status_name(enum status status)
{
    static const char *const names[STATUS_COUNT] = {
        "ok", "rejected", "fault", "unsupported", "crash", "timeout", "garbled",
    };
    return names[status];
}

struct features features_in_common(struct features left, struct features right)
{
    return (struct features){
        .version = smaller_of(left.version, right.version),
        .groups = left.groups & right.groups,
        .instructions = smaller_of(left.instructions, right.instructions),
        .memory = smaller_of(left.memory, right.memory),
    };
}

bool features_cover(struct features offered, struct features needed)
{
    return needed.version <= offered.version && (needed.groups & ~offered.groups) == 0 &&
           needed.instructions <= offered.instructions && needed.memory <= offered.memory;
}

struct test_case test_case_copy(struct arena *arena, const struct test_case *test)
{
    struct test_case copy = *test;
    copy.context = arena_copy_bytes(arena, test->context);
    copy.expected.effects = arena_copy_bytes(arena, test->expected.effects);
    const char **strings[] = {
        &copy.path,       &copy.label,  &copy.cause,       &copy.expected.error_text,
        &copy.file_error, &copy.no_jit, &copy.skip_reason, &copy.expected.can_refuse,
    };
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = arena_copy_string(arena, *strings[i]);
    return copy;
}

const char *test_case_name(struct arena *arena, const struct test_case *test)
{
    return test->label ? ARENA_JOIN(arena, test->path, ":", test->label) : test->path;
}
