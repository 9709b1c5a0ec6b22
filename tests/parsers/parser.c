#include "tests/parsers/parser.h"

#include "runner/support/files.h"

#include <err.h>
#include <glob.h>
#include <stdlib.h>

enum {
    MADE_SEEDS = 32,
    CASES_TAKEN = 16,
};

/* The linker gathers what PARSER() defines. */
extern const struct parser *const first_parser[] __asm__("__start_parsers");
extern const struct parser *const end_of_parsers[] __asm__("__stop_parsers");

void require(bool holds, const char *what, struct text shown)
{
    if (holds)
        return;
    fprintf(stderr, "%s:\n%.*s\n", what, (int)shown.size, shown.data);
    abort();
}

const struct parser *parser_at(size_t index)
{
    return index < (size_t)(end_of_parsers - first_parser) ? first_parser[index] : NULL;
}

bool parser_feed(const struct parser *parser, struct bytes input)
{
    struct arena arena = {0};
    uint8_t *copy = arena_allocate(&arena, input.size);
    if (input.size > 0)
        memcpy(copy, input.data, input.size);
    bool is_accepted = parser->feed(&arena, (struct bytes){copy, input.size});
    arena_free(&arena);
    return is_accepted;
}

struct inputs inputs_in_files(struct arena *arena, const char *pattern)
{
    struct inputs inputs = {0};
    glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    FOR_EACH (path, found.gl_pathv, found.gl_pathc) {
        struct bytes contents;
        struct error error;
        if (!file_read(arena, *path, &contents, &error))
            errx(EXIT_FAILURE, "%s", error.message);
        ARENA_APPEND(arena, inputs.items, inputs.count, contents);
    }
    globfree(&found);
    return inputs;
}

struct inputs parser_seeds(struct arena *arena, const struct parser *parser)
{
    struct inputs seeds = {0};
    if (parser->seed_files)
        seeds = inputs_in_files(arena, parser->seed_files);
    for (size_t i = 0; parser->make_seed && i < MADE_SEEDS; i++) {
        struct random random = random_sequence(1, i);
        struct bytes seed = parser->make_seed(arena, &random);
        ARENA_APPEND(arena, seeds.items, seeds.count, seed);
    }
    return seeds;
}

struct reading {
    void (*use)(struct arena *arena, const struct test_case *test);
    size_t count;
};

static bool include_itself(const struct case_file *file, const char *name, struct bytes *contents,
                           struct error *error)
{
    *contents = file->contents;
    return *name || FAIL(error, "no such file");
}

static bool take_case(const struct case_file *file, const struct test_case *test)
{
    struct reading *reading = file->owner;
    struct test_case copy = test_case_copy(file->arena, test);
    copy.path = file->path;
    if (reading->use && !test->skip_reason && !test->file_error)
        reading->use(file->arena, &copy);
    return ++reading->count < CASES_TAKEN;
}

bool feed_test_file(struct arena *arena, const char *name, struct bytes input,
                    void (*use)(struct arena *arena, const struct test_case *test))
{
    struct reading reading = {.use = use};
    struct case_file file = {
        .path = name,
        .contents = input,
        .arena = arena,
        .include = include_itself,
        .emit = take_case,
        .owner = &reading,
    };
    struct error error = {{0}};
    bool is_read = case_format_of(name)->read(&file, &error);
    require(is_read || *error.message, "a refusal names no cause", text_of_bytes(input));
    return is_read;
}
