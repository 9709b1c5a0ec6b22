#include "isa/bpf/harness/data_file.h"
#include "isa/bpf/sbpf/model.h"
#include "isa/bpf/sbpf/program.h"
#include "isa/bpf/sbpf/sbpf.h"
#include "isa/bpf/sbpf_keys.h"
#include "runner/judge/difference.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum {
    ERROR_NUMBERS = 256,
    SURVEYED = 150 * 1000,
    WRITTEN = 5000,
};

static struct sbpf_scratch scratch;

static struct test_case generate(struct arena *arena, uint64_t number, struct features allowed,
                                 struct sbpf_input *input)
{
    struct error error;
    struct random random = random_sequence(1, number);
    arena_reset(arena);
    struct test_case test = sbpf_harness.generate(arena, &random, allowed);
    assert_true(sbpf_decode_input(arena, test.context, input, &error));
    return test;
}

TEST(keys_are_murmur3_hashes)
{
    assert_int_equal(sbpf_hash(bytes_of_text(text_of(SBPF_ENTRYPOINT))), SBPF_ENTRYPOINT_KEY);
    assert_int_equal(sbpf_hash(bytes_of_text(text_of("sol_log_"))), 0x207559bd);
    assert_int_equal(sbpf_hash(bytes_of_text(text_of("abort"))), 0xb6fc1a11);
}

struct survey {
    size_t endings[SBPF_VERSION_COUNT][ERROR_NUMBERS];
    size_t endings_in_all[ERROR_NUMBERS];
    unsigned *versions_of_form; /* in which it ran, in a program that then exited */
};

static void survey_case(struct arena *arena, struct sbpf_input *input, struct survey *survey)
{
    struct sbpf_machine machine;
    struct error error;
    bool *has_run = ARENA_NEW(arena, bool, bpf_form_count);
    sbpf_complete_input(arena, input);
    Sbpf__Error ending = sbpf_model_load(arena, &machine, input, &scratch, &error);
    while (!ending && !machine.has_exited) {
        size_t pc = machine.pc;
        if (!(ending = sbpf_model_step(&machine)))
            has_run[machine.forms[pc] - bpf_forms] = true;
    }
    sbpf_clear_scratch(&scratch);
    survey->endings[input->version][ending]++;
    survey->endings_in_all[ending]++;
    for (size_t row = 0; row < bpf_form_count && !ending; row++)
        survey->versions_of_form[row] |= has_run[row] << sbpf_dialect(input->version);
}

TEST(generated_cases_run_every_instruction_and_end_in_every_way)
{
    static const Sbpf__Error of_each_version[] = {
        SBPF__ERROR__CallDepthExceeded,      SBPF__ERROR__DivideByZero,
        SBPF__ERROR__ExecutionOverrun,       SBPF__ERROR__CallOutsideTextSegment,
        SBPF__ERROR__AccessViolation,        SBPF__ERROR__ExceededMaxInstructions,
        SBPF__ERROR__UnsupportedInstruction, SBPF__ERROR__SyscallError,
    };
    struct arena arena = {0};
    struct survey survey = {.versions_of_form = calloc(bpf_form_count, sizeof(unsigned))};
    for (size_t number = 0; number < SURVEYED; number++) {
        struct sbpf_input input;
        generate(&arena, number, ALL_FEATURES, &input);
        survey_case(&arena, &input, &survey);
    }
    for (size_t row = 0; row < bpf_form_count; row++)
        assert_int_equal(survey.versions_of_form[row],
                         bpf_forms[row].dialects & ~(1U << DIALECT_EBPF));
    for (size_t version = 0; version < SBPF_VERSION_COUNT; version++)
        for (size_t i = 0; i < COUNT_OF(of_each_version); i++)
            assert_in_range(survey.endings[version][of_each_version[i]], 10, SURVEYED);
    assert_in_range(survey.endings_in_all[SBPF_NO_ERROR], SURVEYED / 2, SURVEYED * 3 / 4);
    for (size_t i = 0; i < sbpf__error__descriptor.n_values; i++) {
        const ProtobufCEnumValue *kind = &sbpf__error__descriptor.values[i];
        /* The verifier leaves no way to the first. The others take one rare change to a file. */
        bool is_excused = kind->value == SBPF__ERROR__InvalidInstruction ||
                          kind->value == SBPF__ERROR__ProgramLengthNotMultiple ||
                          kind->value == SBPF__ERROR__InvalidEntrypoint ||
                          kind->value == SBPF__ERROR__WrongAbi;
        if (!is_excused && survey.endings_in_all[kind->value] == 0)
            fail_msg("no generated case ends in %s", kind->name);
    }
    free(survey.versions_of_form);
    arena_free(&arena);
}

TEST(generated_cases_keep_to_the_allowed_versions_and_memory)
{
    struct arena arena = {0};
    struct features allowed = ALL_FEATURES;
    allowed.groups = 1U << 1 | 1U << 3;
    allowed.memory = 5;
    for (size_t number = 0; number < WRITTEN; number++) {
        struct sbpf_input input;
        assert_true(features_cover(allowed, generate(&arena, number, allowed, &input).needs));
        assert_true(input.version == 1 || input.version == 3);
    }
    arena_free(&arena);
}

static bool keep_case(const struct case_file *file, const struct test_case *test)
{
    *(struct test_case *)file->owner = test_case_copy(file->arena, test);
    return true;
}

TEST(a_written_case_is_read_back_with_its_context_and_all_its_effects)
{
    struct arena arena = {0};
    struct buffer text = {0};
    for (size_t number = 0; number < WRITTEN; number++) {
        struct sbpf_input input;
        struct test_case test = generate(&arena, number, ALL_FEATURES, &input);
        test.expected.has_effects = true;
        test.expected.effects = sbpf_model_effects(&arena, input, &scratch);
        buffer_clear(&text);
        sbpf_harness.write(&text, &test);

        struct test_case again;
        struct error error;
        struct case_file file = {"case.data", buffer_bytes(&text), .arena = &arena,
                                 .emit = keep_case, .owner = &again};
        if (!data_file_read(&file, &error))
            fail_msg("%s in\n%s", error.message, buffer_string(&text));
        if (!bytes_equal(again.context, test.context))
            fail_msg("another Context from\n%s", buffer_string(&text));
        struct comparison lost =
            effects_compare(&arena, &sbpf_harness, test.expected.effects, again.expected.effects);
        /* An empty memory has nothing to expect. */
        assert_int_equal(lost.count, input.memory.size == 0 && lost.count > 0 &&
                                         strcmp(lost.differences[0].field, "memory") == 0);
    }
    buffer_free(&text);
    arena_free(&arena);
}

TEST(a_written_elf_file_loads_as_its_program)
{
    struct arena arena = {0};
    size_t written = 0;
    for (size_t number = 0; number < WRITTEN; number++) {
        struct sbpf_input input;
        struct sbpf_program program;
        struct sbpf_program again;
        struct bytes file;
        struct error error;
        generate(&arena, number, ALL_FEATURES, &input);
        if (input.is_elf || input.program.size == 0)
            continue;
        assert_true(sbpf_program_of_input(&arena, &input, &program, &error));
        if (!sbpf_program_to_elf(&arena, &program, &file, &error))
            continue;
        input = sbpf_input_of_elf(file);
        if (!sbpf_program_of_input(&arena, &input, &again, &error))
            fail_msg("case %zu: %s", number, error.message);
        assert_true(bytes_equal(bpf_code_bytes(again.code), bpf_code_bytes(program.code)));
        assert_int_equal(again.entry_pc, program.entry_pc);
        assert_int_equal(again.version, program.version);
        written++;
    }
    assert_in_range(written, WRITTEN * 3 / 4, WRITTEN);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_murmur3_hashes),
        cmocka_unit_test(generated_cases_run_every_instruction_and_end_in_every_way),
        cmocka_unit_test(generated_cases_keep_to_the_allowed_versions_and_memory),
        cmocka_unit_test(a_written_case_is_read_back_with_its_context_and_all_its_effects),
        cmocka_unit_test(a_written_elf_file_loads_as_its_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
