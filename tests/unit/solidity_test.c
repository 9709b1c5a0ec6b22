#include "isa/evm/solidity/build.h"
#include "isa/evm/solidity/fuzz/cutter.h"
#include "isa/evm/solidity/fuzz/mutator.h"
#include "isa/evm/solidity/notation.h"
#include "isa/evm/solidity/solidity.h"
#include "isa/evm/solidity/version.h"
#include "tests/unit/unit.h"

static struct arena arena;

TEST(programs_are_small_and_depend_only_on_the_seed)
{
    const struct harness *harnesses[] = {&solidity_harness, &yul_harness};
    const uint32_t versions[] = {SOLC_VERSION(6, 12), SOLC_VERSION(8, 14), SOLC_VERSION(8, 39)};
    for (unsigned number = 0; number < 600; number++) {
        struct features allowed = {.version = versions[number % COUNT_OF(versions)]};
        struct bytes contexts[2];
        arena_reset(&arena);
        for (size_t i = 0; i < COUNT_OF(contexts); i++) {
            struct random random = random_sequence(1, number);
            contexts[i] = harnesses[number % 2]->generate(&arena, &random, allowed).context;
        }
        assert_true(bytes_equal(contexts[0], contexts[1]));
        assert_in_range(contexts[0].size, 50, 64 * KIB);
    }
}

TEST(notation_reads_what_it_writes)
{
    struct random random = {1};
    for (size_t size = 0; size < 140; size++) {
        uint8_t data[140] = {0};
        for (size_t i = 0; i < size; i++)
            data[i] = size % 3 == 0 ? 0xff
                      : i % 32 < 3  ? 'a' + i % 26
                                    : random_below(&random, size % 3);
        struct bytes read;
        char *text = notation_of_output(&arena, (struct bytes){data, size});
        assert_true(notation_read(&arena, text_of(text), &read, &(char *){0}, &(struct error){0}));
        assert_true(bytes_equal(read, (struct bytes){data, size}));
    }
}

TEST(a_version_has_only_its_own_builds)
{
    size_t count;
    const struct build *builds = standard_builds(&arena, false, NULL, &count);
    const struct {
        uint32_t version;
        size_t builds;
    } expected[] = {{SOLC_VERSION(4, 26), 3},
                    {SOLC_VERSION(5, 17), 4},
                    {SOLC_VERSION(6, 12), 11},
                    {SOLC_VERSION(8, 16), 24},
                    {SOLC_VERSION(8, 39), 25}};
    for (size_t row = 0; row < COUNT_OF(expected); row++) {
        size_t existing = 0;
        for (size_t i = 0; i < count; i++)
            existing += build_exists(builds[i], expected[row].version);
        assert_int_equal(existing, expected[row].builds);
    }
}

static bool keeps_needle(struct cutter *cutter, struct text candidate)
{
    if (!text_contains(candidate, cutter->owner) || !text_contains(candidate, "function f"))
        return false;
    cutter->source = text_of(arena_copy(&arena, candidate.data, candidate.size));
    return true;
}

static const char *cut_down_to(const char *needle, const char *source)
{
    struct cutter cutter = {text_of(source), false, keeps_needle, (void *)needle};
    while (cut_statements(&cutter) || cut_names(&cutter) || cut_expressions(&cutter)) {
    }
    return cutter.source.data;
}

TEST(cutting_opens_blocks_and_drops_what_is_not_needed)
{
    assert_string_equal(cut_down_to("needle(",
                                    "contract C {\nuint a;\nfunction f(uint b, uint c) external {\n"
                                    "if (b > 1) {\na = 1;\n} else {\nassembly {\nlet x := 1\n"
                                    "for {} x {} {\nneedle(add(x, 2))\n}\n}\n}\n}\n}"),
                        "contract C {\n    function f() external {\n        assembly {\n"
                        "            needle(0)\n        }\n    }\n}");
}

TEST(a_name_goes_with_all_its_uses)
{
    struct cutter cutter = {text_of("contract C {\nuint immutable k;\nconstructor() {\nk = 1;\n}\n"
                                    "function f() external {\nneedle();\n}\n}"),
                            false, keeps_needle, "needle"};
    assert_true(cut_names(&cutter));
    assert_false(text_contains(cutter.source, "immutable") || text_contains(cutter.source, "k ="));
}

TEST(a_kept_line_is_never_cut_into)
{
    const char *identity =
        "{ uint a = (b + 123456); require(a == (b + 123456), \"identity: x\"); }";
    const char *source = arena_printf(
        &arena, "contract C {\nfunction f() external {\nif (b) {\n%s\n}\n}\n}", identity);
    assert_non_null(strstr(cut_down_to("identity", source), identity));
    struct random random = {1};
    for (int i = 0; i < 200; i++) {
        struct text mutant = mutate_source(&arena, &random, text_of(source), false);
        assert_true(text_contains(mutant, identity) || !text_contains(mutant, "identity"));
    }
}

TEST(broken_sources_are_taken_apart_safely)
{
    static const char *const pieces[] = {
        "{",        "}",      "(",    ")",    "[",  "]",  ";",   ",",  "a",
        "\"",       "/*",     "\n",   "let",  ":=", "if", "for", "do", "else",
        "assembly", "switch", "case", "data", "1",  "=",  "."};
    struct random random = {1};
    for (int i = 0; i < 500; i++) {
        arena_reset(&arena);
        const char *source = "function f";
        for (unsigned count = random_below(&random, 24); count > 0; count--)
            source = arena_printf(&arena, "%s %s", source, RANDOM_ITEM(&random, pieces));
        assert_non_null(mutate_source(&arena, &random, text_of(source), i % 2).data);
        assert_non_null(strstr(cut_down_to("f", source), "function f"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_are_small_and_depend_only_on_the_seed),
        cmocka_unit_test(notation_reads_what_it_writes),
        cmocka_unit_test(a_version_has_only_its_own_builds),
        cmocka_unit_test(cutting_opens_blocks_and_drops_what_is_not_needed),
        cmocka_unit_test(a_name_goes_with_all_its_uses),
        cmocka_unit_test(a_kept_line_is_never_cut_into),
        cmocka_unit_test(broken_sources_are_taken_apart_safely),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
