#include "isa/evm/solidity/fuzz/syntax.h"

#include "isa/evm/solidity/notation.h"

enum {
    DEEPEST_BLOCK = 64
};

static size_t after(const struct tokens *tokens, size_t at)
{
    return larger_of(at, tokens->items[at].partner) + 1;
}

static size_t after_next_block(const struct tokens *tokens, size_t at, size_t end)
{
    while (at < end && !token_is(tokens, at, "{"))
        at = after(tokens, at);
    return at < end ? after(tokens, at) : end;
}

/* A name, a literal or a call; or a list of names. */
static size_t after_yul_operand(const struct tokens *tokens, size_t at, size_t end)
{
    for (at++; at + 1 < end && token_is_one_of(tokens, at, ". ,");)
        at += 2;
    bool has_more = token_is(tokens, at, "(") ||
                    (token_is(tokens, at - 1, "hex") && tokens->items[at].kind == TOKEN_STRING);
    return at < end && has_more ? after(tokens, at) : smaller_of(at, end);
}

static size_t yul_statement_end(const struct tokens *tokens, size_t at, size_t end)
{
    if (token_is_one_of(tokens, at, "{ function if object code case default"))
        return after_next_block(tokens, at, end);
    if (token_is(tokens, at, "for")) {
        for (int block = 0; block < 3; block++)
            at = after_next_block(tokens, at, end);
        return at;
    }
    if (token_is(tokens, at, "switch")) {
        do
            at = after_next_block(tokens, at, end);
        while (at < end && token_is_one_of(tokens, at, "case default"));
        return at;
    }
    at += token_is(tokens, at, "data") && tokens->items[at + 1].kind == TOKEN_STRING
              ? 2
              : token_is(tokens, at, "let");
    at = at < end ? after_yul_operand(tokens, at, end) : end;
    return at + 1 < end && token_is(tokens, at, ":=") ? after_yul_operand(tokens, at + 1, end) : at;
}

/* As opposed to the braces of call options, named arguments and imports. */
static bool opens_block(const struct tokens *tokens, size_t at)
{
    return token_is(tokens, at, "{") && !token_is(tokens, at + 2, ":") &&
           !token_is_one_of(tokens, at - 1, "import using");
}

static size_t solidity_statement_end(const struct tokens *tokens, size_t first, size_t end)
{
    for (size_t at = first; at < end; at = after(tokens, at)) {
        size_t next = after(tokens, at);
        bool goes_on = token_is_one_of(tokens, next, "else catch") ||
                       (token_is(tokens, first, "do") && !token_is(tokens, at, ";"));
        if ((token_is(tokens, at, ";") || opens_block(tokens, at)) && !goes_on)
            return next;
    }
    return end;
}

static void add_block(struct arena *arena, const struct tokens *tokens, struct statement inside,
                      struct statements *found)
{
    size_t start = found->count;
    for (size_t at = inside.span.first; at < inside.span.end;) {
        struct statement statement = inside;
        size_t end = (inside.is_yul ? yul_statement_end : solidity_statement_end)(tokens, at,
                                                                                  inside.span.end);
        statement.span = (struct span){at, smaller_of(end, inside.span.end)};
        ARENA_APPEND(arena, found->items, found->count, statement);
        at = end;
    }
    for (size_t i = start, stop = found->count; i < stop && inside.depth < DEEPEST_BLOCK; i++) {
        struct span span = found->items[i].span;
        bool is_yul = inside.is_yul;
        for (size_t at = span.first; at < span.end; at = after(tokens, at)) {
            is_yul |= token_is(tokens, at, "assembly");
            if (token_is(tokens, at, "{") && (is_yul || opens_block(tokens, at)))
                add_block(arena, tokens,
                          (struct statement){
                              {at + 1, tokens->items[at].partner}, at, inside.depth + 1, is_yul},
                          found);
        }
    }
}

struct statements statements_of(struct arena *arena, const struct tokens *tokens, bool is_yul)
{
    struct statements found = {0};
    add_block(arena, tokens, (struct statement){{0, tokens->count}, SIZE_MAX, 0, is_yul}, &found);
    return found;
}

struct span list_item(const struct tokens *tokens, size_t open, size_t index)
{
    size_t close = tokens->items[open].partner;
    size_t first = open + 1;
    for (size_t at = first; at <= close; at = after(tokens, at)) {
        if (at < close && !token_is(tokens, at, ","))
            continue;
        if (index-- == 0)
            return (struct span){first, at};
        first = at + 1;
    }
    return (struct span){close, close};
}

static bool is_on_kept_line(const struct tokens *tokens, size_t at)
{
    const char *start = tokens->items[at].text.data;
    const char *end = start;
    while (start > tokens->source.data && start[-1] != '\n')
        start--;
    while (end < tokens->source.data + tokens->source.size && *end != '\n')
        end++;
    struct text line = {start, end - start};
    return text_contains(line, KEEP_MARK) || text_contains(line, IDENTITY_MARK);
}

bool span_splits_kept_line(const struct tokens *tokens, struct span span)
{
    return span.end > span.first &&
           ((!tokens->items[span.first].starts_line && is_on_kept_line(tokens, span.first)) ||
            (!tokens->items[span.end].starts_line && is_on_kept_line(tokens, span.end - 1)));
}

/* Without the stray blanks that cuts leave. Returns how many more braces it opens than closes. */
static int append_line(struct buffer *out, struct text line)
{
    int depth = 0;
    bool has_string = false;
    for (size_t i = 0; i < line.size; i++) {
        char character = line.data[i];
        has_string |= character == '"' || character == '\'';
        depth += (character == '{') - (character == '}');
        bool is_stray =
            character == ' ' && (line.data[i - 1] == '(' || strchr(" ;", line.data[i + 1]));
        if (has_string || !is_stray)
            buffer_append(out, &character, 1);
    }
    buffer_append_string(out, "\n");
    return depth;
}

struct text source_tidied(struct arena *arena, struct text source)
{
    struct buffer out = {0};
    int depth = 0;
    while (source.size > 0) {
        struct text line = text_trim(text_take_until(&source, '\n'));
        if (line.size == 0 || text_equals(line, KEEP_MARK))
            continue;
        int indent = depth - (line.data[0] == '}');
        if (line.data[0] == '}' && out.size >= 2 && out.data[out.size - 2] == '{') {
            out.size--;
            indent = 0;
        }
        buffer_printf(&out, "%*s", indent > 0 && indent < DEEPEST_BLOCK ? 4 * indent : 0, "");
        depth += append_line(&out, line);
    }
    return text_of(text_taken_from(arena, &out));
}

struct text source_without_comments(struct arena *arena, struct text source)
{
    struct tokens tokens = tokens_of(arena, source);
    struct buffer out = {0};
    const char *end = source.data;
    for (const struct token *token = tokens.items; token <= tokens.items + tokens.count; token++) {
        struct text gap = {end, token->text.data - end};
        if (text_contains(text_take_until(&(struct text){gap.data, gap.size}, '\n'), KEEP_MARK))
            buffer_append_string(&out, " " KEEP_MARK);
        buffer_append_string(&out, token->starts_line ? "\n" : gap.size > 0 ? " " : "");
        buffer_append(&out, token->text.data, token->text.size);
        end = token->text.data + token->text.size;
    }
    return source_tidied(arena, text_of(text_taken_from(arena, &out)));
}
