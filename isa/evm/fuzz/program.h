/* Random code, and the values and addresses that generated cases draw on. */
#pragma once

#include "isa/evm/formats/case_file.h"
#include "isa/support/random.h"

/* Few, so that they meet. */
enum cast {
    CAST_SENDER = CASE_DEFAULT_SENDER,
    CAST_OTHER_SENDER = 0xb0b,
    CAST_CONTRACT = CASE_DEFAULT_CONTRACT, /* and the addresses after it */
    CAST_CONTRACT_COUNT = 3,
    CAST_DELEGATOR = 0xde1e,
    CAST_EMPTY = 0xe0,
    CAST_ABSENT = 0xab5e,
    CAST_COINBASE = 0xc01b,
};

struct dice {
    struct arena *arena;
    struct random *random;
    enum evm_fork fork;
    uint32_t groups; /* that both runtimes have */
};

static inline bool one_in(const struct dice *dice, uint32_t chances)
{
    return random_one_in(dice->random, chances);
}

static inline uint32_t below(const struct dice *dice, size_t bound)
{
    return random_below(dice->random, bound);
}

/* Mostly one at the edge of some range. */
struct word random_word(const struct dice *dice);
/* Of the cast, or a precompile's. */
struct word random_address(const struct dice *dice);
struct bytes random_data(const struct dice *dice, size_t size);

struct word random_precompile(const struct dice *dice);
/* Mostly one that the precompile accepts. */
struct bytes random_precompile_input(const struct dice *dice, struct word address);

struct bytes random_program(const struct dice *dice, bool is_init_code);
