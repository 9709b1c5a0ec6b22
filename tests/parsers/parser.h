/* Every reader of outside input, as a function of bytes. `make fuzz` gives each to libFuzzer, and
 * `make test` feeds each its seeds, a few mutants of them, and the inputs in found/NAME. */
#pragma once

#include "isa/harness.h"

struct parser {
    const char *name;
    /* Must return, whatever the input. True if that was accepted. */
    bool (*feed)(struct arena *arena, struct bytes input);
    /* Where valid inputs come from; either may be NULL. */
    const char *seed_files; /* a pattern, which may have braces */
    struct bytes (*make_seed)(struct arena *arena, struct random *random);
};

#define PARSER(identifier, ...)                                                                    \
    static const struct parser *const identifier##_entry                                           \
        __attribute__((used, retain, section("parsers"))) = &(const struct parser)                 \
    {                                                                                              \
        .name = #identifier, __VA_ARGS__                                                           \
    }

/* Aborts, which is a finding, unless a property holds. */
void require(bool holds, const char *what, struct text shown);
#define REQUIRE(condition) require(condition, #condition, text_of(""))

/* NULL past the last. */
const struct parser *parser_at(size_t index);

/* Feeds a copy of exactly the input's size, so that a sanitizer sees a read past its end. */
bool parser_feed(const struct parser *parser, struct bytes input);

struct inputs {
    struct bytes *items;
    size_t count;
};

struct inputs parser_seeds(struct arena *arena, const struct parser *parser);
struct inputs inputs_in_files(struct arena *arena, const char *pattern);

/* Reads `input` as a test file called `name`, and hands its first cases to `use`, which may be
 * NULL. Whatever the file includes is `input` again. */
bool feed_test_file(struct arena *arena, const char *name, struct bytes input,
                    void (*use)(struct arena *arena, const struct test_case *test));
