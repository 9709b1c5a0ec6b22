#include "isa/bpf/ebpf.h"
#include "isa/bpf/harness/data_file.h"
#include "tests/unit/unit.h"

static bool keep_case(const struct case_file *file, const struct test_case *test)
{
    *(struct test_case *)file->owner = test_case_copy(file->arena, test);
    return true;
}

static struct expectation random_expectation(struct arena *arena, struct random *random,
                                             struct bytes memory)
{
    uint64_t r0 = random_next(random);
    enum error_match error = random_below(random, ERROR_PATTERN + 1);
    if (error != ERROR_UNEXPECTED)
        return (struct expectation){.error = error,
                                    .error_text = error == ERROR_ANY ? NULL : "slot \\d+\n-1 @ x"};
    bool has_memory = memory.size > 0 && random_one_in(random, 2);
    return (struct expectation){
        .has_effects = true,
        .effects = ebpf_encode_effects(arena, &r0, has_memory ? &memory : NULL),
        .can_refuse = random_one_in(random, 2) ? "why" : NULL,
    };
}

static void assert_same_text(const char *left, const char *right)
{
    assert_string_equal(left ? left : "(none)", right ? right : "(none)");
}

TEST(a_written_case_is_read_back_with_its_context_needs_and_expectation)
{
    struct arena arena = {0};
    struct buffer text = {0};
    for (uint64_t seed = 0; seed < 5000; seed++) {
        struct random random = random_sequence(3, seed);
        struct ebpf_input input;
        struct error error;
        arena_reset(&arena);
        struct test_case test = ebpf_harness.generate(&arena, &random, ALL_FEATURES);
        assert_true(ebpf_decode_input(&arena, test.context, &input, &error));
        test.expected = random_expectation(&arena, &random, input.memory);
        test.needs.groups |= random_one_in(&random, 2) ? GROUP_ABI : 0;
        test.no_jit = random_one_in(&random, 2) ? "" : NULL;
        buffer_clear(&text);
        ebpf_harness.write(&text, &test);

        struct test_case again;
        struct case_file file = {"case.data", buffer_bytes(&text), .arena = &arena,
                                 .emit = keep_case, .owner = &again};
        if (!data_file_read(&file, &error))
            fail_msg("%s in\n%s", error.message, buffer_string(&text));
        assert_true(bytes_equal(again.context, test.context));
        assert_memory_equal(&again.needs, &test.needs, sizeof test.needs);
        assert_true(bytes_equal(again.expected.effects, test.expected.effects));
        assert_int_equal(again.expected.error, test.expected.error);
        assert_same_text(again.expected.error_text, test.expected.error_text);
        assert_same_text(again.expected.can_refuse, test.expected.can_refuse);
        assert_same_text(again.no_jit, test.no_jit);
    }
    buffer_free(&text);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_written_case_is_read_back_with_its_context_needs_and_expectation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
