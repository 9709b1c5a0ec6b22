/* The cases that a campaign mutates. */
#pragma once

#include "isa/harness.h"

struct corpus {
    struct test_case *items;
    size_t count;
    uint64_t digest;         /* of the items */
    size_t left_out;         /* unreadable, or of another harness */
    struct gates switchable; /* those that a mutant may have the other way */
};

/* Fails if there are test files at `path`, but none of `harness`. */
bool corpus_load(struct arena *arena, const char *path, const struct harness *harness,
                 struct corpus *corpus, struct error *error);

/* A campaign's next case: as often a mutant as a new one, where there can be both. */
struct test_case corpus_draw(struct arena *arena, const struct corpus *corpus,
                             const struct harness *harness, struct random *random,
                             struct features allowed);
