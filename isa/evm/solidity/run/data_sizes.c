#include "isa/evm/solidity/run/data_sizes.h"

/* These keep the time linear, whatever the source. */
enum {
    MOST_USES = 64,
    MOST_ARGUMENT_TOKENS = 64,
    DEEPEST_EXPRESSION = 16,
};

/* The bracket around the token, if it is among `reach` items before it; otherwise SIZE_MAX. */
static size_t enclosing(const struct tokens *tokens, size_t at, size_t reach)
{
    while (at-- > 0 && reach-- > 0) {
        if (tokens->items[at].kind == TOKEN_OPEN)
            return at;
        at = tokens->items[at].partner;
    }
    return SIZE_MAX;
}

static bool is_shown(const struct tokens *tokens, size_t at)
{
    for (size_t depth = 0, open; depth < DEEPEST_EXPRESSION; depth++, at = open - 1) {
        open = enclosing(tokens, at, MOST_ARGUMENT_TOKENS);
        if (!token_is(tokens, open, "(") || open == 0)
            break;
        if (token_is_one_of(tokens, open - 1, "sstore tstore mstore log1 log2 log3 log4"))
            /* Where in memory a constructor's arguments go does not matter. */
            return !token_is(tokens, open - 1, "mstore") || at > open + 1;
        if (token_is_one_of(tokens, open - 1, "create create2 iszero"))
            return false;
    }
    return token_is_one_of(tokens, at - 1, "if switch");
}

static bool is_variable_shown(const struct tokens *tokens, size_t name)
{
    size_t block = enclosing(tokens, name, SIZE_MAX);
    size_t end = block == SIZE_MAX ? 0 : tokens->items[block].partner;
    for (size_t at = name + 1, uses = 0; at < end; at++)
        if (tokens_are_alike(tokens, at, name) && (++uses > MOST_USES || is_shown(tokens, at)))
            return true;
    return false;
}

bool shows_data_sizes(const struct tokens *tokens)
{
    for (size_t at = 2, variables = 0; at < tokens->count; at++)
        if (token_is_one_of(tokens, at, "datasize dataoffset") &&
            (token_is(tokens, at - 1, ":=")
                 ? ++variables > MOST_USES || is_variable_shown(tokens, at - 2)
                 : is_shown(tokens, at)))
            return true;
    return false;
}
