/* Solidity or Yul as tokens with matched brackets. That is enough to find imports and literals, and
 * to cut or graft whole statements and expressions; the compiler then says what is valid. */
#pragma once

#include "isa/support/arena.h"
#include "isa/support/text.h"

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_STRING, /* with its quotes */
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_SYMBOL,
};

struct token {
    enum token_kind kind;
    struct text text;
    size_t partner;   /* of a matched bracket; otherwise the token's own place */
    bool starts_line; /* nothing but blanks and comments stands before it on its line */
};

/* Comments are left out. `items[count]` is an empty TOKEN_END at the end of the source. */
struct tokens {
    struct text source;
    struct token *items;
    size_t count;
};

struct tokens tokens_of(struct arena *arena, struct text source);

/* False for a place outside the tokens, such as the one before the first. */
bool token_is(const struct tokens *tokens, size_t index, const char *text);
bool tokens_are_alike(const struct tokens *tokens, size_t left, size_t right);
bool tokens_contain(const struct tokens *tokens, const char *text);
/* `choices` has spaces between them. */
bool token_is_one_of(const struct tokens *tokens, size_t index, const char *choices);

/* The source from token `first` up to, but without, token `end`. */
struct text tokens_text(const struct tokens *tokens, size_t first, size_t end);
/* The source with `replacement` in place of those tokens. */
struct text tokens_replace(struct arena *arena, const struct tokens *tokens, size_t first,
                           size_t end, struct text replacement);
