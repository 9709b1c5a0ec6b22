/* One cmocka test for each parser, which needs no libFuzzer. An argument chooses parsers by name.
 */
#include "tests/parsers/parser.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    MUTANTS = 300
};

static struct bytes mutant_of(struct arena *arena, struct random *random, struct bytes seed)
{
    uint8_t *mutant = arena_copy(arena, seed.data, seed.size);
    size_t at = random_below(random, seed.size);
    if (random_one_in(random, 4))
        return (struct bytes){mutant, at};
    mutant[at] = random_one_in(random, 2) ? mutant[random_below(random, seed.size)]
                                          : (uint8_t)random_next(random);
    return (struct bytes){mutant, seed.size};
}

static void takes_seeds_and_survives_the_rest(void **state)
{
    const struct parser *parser = *state;
    struct arena arena = {0};
    struct inputs seeds = parser_seeds(&arena, parser);
    size_t accepted = 0;
    FOR_EACH (seed, seeds.items, seeds.count)
        accepted += parser_feed(parser, *seed);
    assert_true(2 * accepted > seeds.count);

    struct random random = {1};
    for (size_t i = 0; i < MUTANTS; i++) {
        struct bytes seed = seeds.items[random_below(&random, seeds.count)];
        parser_feed(parser, mutant_of(&arena, &random, seed));
    }
    struct inputs found =
        inputs_in_files(&arena, arena_printf(&arena, "tests/parsers/found/%s/*", parser->name));
    FOR_EACH (input, found.items, found.count)
        parser_feed(parser, *input);
    arena_free(&arena);
}

int main(int count, char **arguments)
{
    struct arena arena = {0};
    struct CMUnitTest *tests = NULL;
    size_t test_count = 0;
    for (size_t i = 0; parser_at(i); i++) {
        struct CMUnitTest test = {.name = parser_at(i)->name,
                                  .test_func = takes_seeds_and_survives_the_rest,
                                  .initial_state = (void *)parser_at(i)};
        ARENA_APPEND(&arena, tests, test_count, test);
    }
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    int failures = _cmocka_run_group_tests("parsers", tests, test_count, NULL, NULL);
    arena_free(&arena);
    return failures != 0;
}
