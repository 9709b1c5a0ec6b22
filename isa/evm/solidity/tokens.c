#include "isa/evm/solidity/tokens.h"

#include <ctype.h>

static bool is_word_character(char character)
{
    return isalnum((uint8_t)character) || character == '_' || character == '$';
}

static size_t line_size(struct text rest)
{
    size_t size = 0;
    while (size < rest.size && rest.data[size] != '\n' && rest.data[size] != '\r')
        size++;
    return size;
}

static size_t block_comment_size(struct text rest)
{
    const char *end = memmem(rest.data + 2, rest.size - 2, "*/", 2);
    return end ? (size_t)(end - rest.data) + 2 : rest.size;
}

/* Drops blanks and comments. True if a line ended among them. */
static bool skip_space(struct text *rest)
{
    bool has_newline = false;
    while (rest->size > 0) {
        struct text after = *rest;
        size_t size = text_take_prefix(&after, "//")    ? line_size(*rest)
                      : text_take_prefix(&after, "/*")  ? block_comment_size(*rest)
                      : isspace((uint8_t)rest->data[0]) ? 1
                                                        : 0;
        if (size == 0)
            break;
        has_newline |= memchr(rest->data, '\n', size) || memchr(rest->data, '\r', size);
        *rest = text_after(*rest, size);
    }
    return has_newline;
}

static size_t string_size(struct text rest)
{
    size_t size = 1;
    while (size < rest.size && rest.data[size] != rest.data[0] && rest.data[size] != '\n')
        size += rest.data[size] == '\\' ? 2 : 1;
    return smaller_of(size + 1, rest.size);
}

static size_t symbol_size(struct text rest)
{
    if (rest.size < 2 || !strchr("<>=&|+-*", rest.data[1]))
        return 1;
    struct text symbols = text_of("<<= >>= := -> => == != <= >= && || ++ -- ** << >> += -= *= /= "
                                  "%= &= |= ^=");
    for (struct text symbol; (symbol = text_take_word(&symbols)).size > 0;)
        if (rest.size >= symbol.size && memcmp(rest.data, symbol.data, symbol.size) == 0)
            return symbol.size;
    return 1;
}

static struct token next_token(struct text rest)
{
    char first = rest.data[0];
    struct token token = {TOKEN_SYMBOL, {rest.data, 1}, 0, false};
    if (is_word_character(first)) {
        token.kind = isdigit((uint8_t)first) ? TOKEN_NUMBER : TOKEN_WORD;
        while (token.text.size < rest.size && is_word_character(rest.data[token.text.size]))
            token.text.size++;
    } else if (first == '"' || first == '\'') {
        token.kind = TOKEN_STRING;
        token.text.size = string_size(rest);
    } else if (first && strchr("([{", first)) {
        token.kind = TOKEN_OPEN;
    } else if (first && strchr(")]}", first)) {
        token.kind = TOKEN_CLOSE;
    } else {
        token.text.size = symbol_size(rest);
    }
    return token;
}

static void match_brackets(struct arena *arena, struct tokens *tokens)
{
    size_t *open = ARENA_NEW(arena, size_t, tokens->count + 1);
    size_t depth = 0;
    for (size_t i = 0; i <= tokens->count; i++) {
        struct token *token = &tokens->items[i];
        token->partner = i;
        if (token->kind == TOKEN_OPEN) {
            open[depth++] = i;
        } else if (token->kind == TOKEN_CLOSE && depth > 0) {
            token->partner = open[--depth];
            tokens->items[token->partner].partner = i;
        }
    }
}

/* With no `items`, it only counts them. */
static size_t scan(struct text rest, struct token *items)
{
    size_t count = 0;
    for (bool starts_line; starts_line = skip_space(&rest), rest.size > 0; count++) {
        struct token token = next_token(rest);
        token.starts_line = starts_line || count == 0;
        rest = text_after(rest, token.text.size);
        if (items)
            items[count] = token;
    }
    if (items)
        items[count] = (struct token){TOKEN_END, rest, 0, true};
    return count;
}

struct tokens tokens_of(struct arena *arena, struct text source)
{
    struct tokens tokens = {.source = source, .count = scan(source, NULL)};
    tokens.items = arena_allocate(arena, (tokens.count + 1) * sizeof *tokens.items);
    scan(source, tokens.items);
    match_brackets(arena, &tokens);
    return tokens;
}

bool token_is(const struct tokens *tokens, size_t index, const char *text)
{
    return index < tokens->count && text_equals(tokens->items[index].text, text);
}

bool tokens_are_alike(const struct tokens *tokens, size_t left, size_t right)
{
    return bytes_equal(bytes_of_text(tokens->items[left].text),
                       bytes_of_text(tokens->items[right].text));
}

bool tokens_contain(const struct tokens *tokens, const char *text)
{
    for (size_t i = 0; i < tokens->count; i++)
        if (token_is(tokens, i, text))
            return true;
    return false;
}

bool token_is_one_of(const struct tokens *tokens, size_t index, const char *choices)
{
    for (struct text rest = text_of(choices); index < tokens->count && rest.size > 0;)
        if (bytes_equal(bytes_of_text(text_take_until(&rest, ' ')),
                        bytes_of_text(tokens->items[index].text)))
            return true;
    return false;
}

struct text tokens_text(const struct tokens *tokens, size_t first, size_t end)
{
    const char *start = tokens->items[first].text.data;
    if (end == first)
        return (struct text){start, 0};
    struct text last = tokens->items[end - 1].text;
    return (struct text){start, last.data + last.size - start};
}

struct text tokens_replace(struct arena *arena, const struct tokens *tokens, size_t first,
                           size_t end, struct text replacement)
{
    struct text cut = tokens_text(tokens, first, end);
    size_t before = cut.data - tokens->source.data;
    struct text after = text_after(tokens->source, before + cut.size);
    return text_of(arena_printf(arena, "%.*s%.*s%.*s", (int)before, tokens->source.data,
                                (int)replacement.size, replacement.data, (int)after.size,
                                after.data));
}
