/* Random choices that the generators and the mutator share. */
#pragma once

#include "isa/evm/word.h"
#include "isa/support/arena.h"
#include "isa/support/random.h"

/* One of the pieces that `|` parts. */
const char *pattern_among(struct arena *arena, struct random *random, const char *patterns);

/* A number that optimisers have rules for, or noise. */
struct word interesting_word(struct random *random);
/* As a literal that solc will not take for an address. */
const char *literal_of_word(struct arena *arena, struct word word);
