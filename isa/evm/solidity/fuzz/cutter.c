#include "isa/evm/solidity/fuzz/cutter.h"

#include "isa/evm/solidity/fuzz/syntax.h"
#include "isa/support/buffer.h"

/* The source as it is now. Passes go from its end to its start, so that an edit leaves the places
 * of the tokens that are still to come as they were. */
struct pass {
    struct cutter *cutter;
    struct arena arena;
    struct tokens tokens;
    struct statements statements;
    bool has_changed;
};

static void look_again(struct pass *pass)
{
    arena_reset(&pass->arena);
    pass->tokens = tokens_of(&pass->arena, pass->cutter->source);
    pass->statements = statements_of(&pass->arena, &pass->tokens, pass->cutter->is_yul);
}

static bool try_source(struct pass *pass, struct text source)
{
    if (!pass->cutter->accepts(pass->cutter, source_tidied(&pass->arena, source)))
        return false;
    look_again(pass);
    return pass->has_changed = true;
}

static bool try_text(struct pass *pass, struct span span, struct text replacement)
{
    return span.end > span.first && !span_splits_kept_line(&pass->tokens, span) &&
           try_source(pass, tokens_replace(&pass->arena, &pass->tokens, span.first, span.end,
                                           replacement));
}

static bool try_deleting(struct pass *pass, struct span span)
{
    return try_text(pass, span, text_of(""));
}

/* Puts a part of the span in its place. */
static bool try_part(struct pass *pass, struct span span, struct span part)
{
    if (part.end <= part.first || span_splits_kept_line(&pass->tokens, part))
        return false;
    /* Up to the next token, so that a kept line keeps its mark. */
    struct text text = tokens_text(&pass->tokens, part.first, part.end);
    if (pass->tokens.items[part.end].starts_line)
        text.size = pass->tokens.items[part.end].text.data - text.data;
    return try_text(pass, span, text);
}

/* The last statement of that depth to end at or before `limit`; otherwise NULL. */
static const struct statement *statement_before(const struct pass *pass, unsigned depth,
                                                size_t limit)
{
    const struct statement *found = NULL;
    FOR_EACH (statement, pass->statements.items, pass->statements.count)
        if (statement->depth == depth && statement->span.end <= limit &&
            (!found || statement->span.end > found->span.end))
            found = statement;
    return found;
}

/* Deletes runs of neighbours, which grow while that works. */
static void delete_at_depth(struct pass *pass, unsigned depth)
{
    size_t run = 4;
    size_t limit = SIZE_MAX;
    for (const struct statement *last; (last = statement_before(pass, depth, limit));) {
        const struct statement *first = last;
        while ((size_t)(last - first) + 1 < run && first > pass->statements.items &&
               first[-1].block == last->block)
            first--;
        struct span span = {first->span.first, last->span.end};
        size_t count = last - first + 1;
        /* A pragma may change what the rest means. */
        bool is_deleted =
            !token_is(&pass->tokens, span.first, "pragma") && try_deleting(pass, span);
        if (is_deleted || count == 1)
            limit = span.first;
        run = is_deleted ? larger_of(run, 2 * count) : larger_of(count / 2, 1);
    }
}

static bool open_statement(struct pass *pass, struct span span)
{
    const struct tokens *tokens = &pass->tokens;
    if (!token_is_one_of(tokens, span.first, "{ if for while do switch unchecked try"))
        return false;
    for (size_t at = span.end; at-- > span.first;) {
        size_t open = tokens->items[at].partner;
        if (token_is(tokens, at, "}") && open >= span.first &&
            (try_part(pass, span, (struct span){open + 1, at}) ||
             (token_is_one_of(tokens, open - 1, "else default") &&
              try_deleting(pass, (struct span){open - 1, at + 1})) ||
             (token_is(tokens, open - 2, "case") &&
              try_deleting(pass, (struct span){open - 2, at + 1}))))
            return true;
        at = smaller_of(at, open);
    }
    return false;
}

/* Makes a contract and the next, its heir, into one. */
static void merge_contracts(struct pass *pass)
{
    for (size_t at = pass->tokens.count; at-- > 0;) {
        const struct tokens *tokens = &pass->tokens;
        if (token_is(tokens, at, "}") && token_is(tokens, at + 1, "contract") &&
            token_is(tokens, at + 3, "is") && token_is(tokens, at + 5, "{"))
            try_deleting(pass, (struct span){at, at + 6});
    }
}

static bool declares_name(const struct tokens *tokens, size_t at)
{
    return at > 0 && tokens->items[at].kind == TOKEN_WORD &&
           (tokens->items[at - 1].kind == TOKEN_WORD || token_is(tokens, at - 1, "]")) &&
           token_is_one_of(tokens, at + 1, "; = := (") &&
           !token_is_one_of(tokens, at - 1, "return delete emit revert new else if switch") &&
           !token_is_one_of(tokens, at, "returns if");
}

static struct span statement_around(const struct pass *pass, size_t at)
{
    struct span smallest = {0, pass->tokens.count};
    FOR_EACH (statement, pass->statements.items, pass->statements.count)
        if (statement->span.first <= at && at < statement->span.end &&
            statement->span.end - statement->span.first < smallest.end - smallest.first)
            smallest = statement->span;
    return smallest;
}

/* With every statement that uses it. An immutable and its assignment can go only together. */
static bool delete_name(struct pass *pass, size_t name)
{
    const struct tokens *tokens = &pass->tokens;
    struct buffer rest = {0};
    const char *kept = tokens->source.data;
    bool splits_kept_line = false;
    for (size_t at = 0; at < tokens->count; at++) {
        if (!tokens_are_alike(tokens, at, name))
            continue;
        struct span span = statement_around(pass, at);
        struct text cut = tokens_text(tokens, span.first, span.end);
        splits_kept_line |= span_splits_kept_line(tokens, span) || cut.data < kept;
        buffer_append(&rest, kept, cut.data < kept ? 0 : cut.data - kept);
        kept = cut.data + cut.size;
        at = span.end - 1;
    }
    buffer_append(&rest, kept, tokens->source.data + tokens->source.size - kept);
    bool is_deleted = !splits_kept_line && try_source(pass, buffer_text(&rest));
    buffer_free(&rest);
    return is_deleted;
}

bool cut_names(struct cutter *cutter)
{
    struct pass pass = {.cutter = cutter};
    look_again(&pass);
    for (size_t at = 0; at < pass.tokens.count; at++)
        if (declares_name(&pass.tokens, at) && delete_name(&pass, at))
            at -= smaller_of(at, 3);
    arena_free(&pass.arena);
    return pass.has_changed;
}

bool cut_statements(struct cutter *cutter)
{
    struct pass pass = {.cutter = cutter};
    look_again(&pass);
    for (unsigned depth = 0; statement_before(&pass, depth, SIZE_MAX); depth++) {
        delete_at_depth(&pass, depth);
        size_t limit = SIZE_MAX;
        for (const struct statement *statement;
             (statement = statement_before(&pass, depth, limit));) {
            limit = statement->span.first;
            open_statement(&pass, statement->span);
        }
    }
    merge_contracts(&pass);
    arena_free(&pass.arena);
    return pass.has_changed;
}

static bool is_in_yul(const struct pass *pass, size_t at)
{
    for (size_t i = 0; i < pass->statements.count; i++) {
        const struct statement *statement = &pass->statements.items[i];
        if (statement->is_yul && statement->span.first <= at && at < statement->span.end)
            return true;
    }
    return false;
}

static bool try_constants(struct pass *pass, struct span span)
{
    const struct tokens *tokens = &pass->tokens;
    struct text constants = text_of(is_in_yul(pass, span.first) ? "0 1" : "0 1 true false");
    const struct token *first = &tokens->items[span.first];
    bool is_constant =
        first->kind == TOKEN_NUMBER || token_is_one_of(tokens, span.first, "true false");
    if (span.end == span.first + 1 && is_constant && first->text.size <= 5)
        return false;
    for (struct text constant; (constant = text_take_word(&constants)).size > 0;)
        if (try_text(pass, span, constant))
            return true;
    return false;
}

static bool parts_operands(const struct tokens *tokens, size_t at)
{
    return tokens->items[at].kind == TOKEN_SYMBOL && !token_is(tokens, at, ".");
}

/* A call or a parenthesis gives way to a constant, or to one of its operands. */
static bool simplify_group(struct pass *pass, size_t open)
{
    const struct tokens *tokens = &pass->tokens;
    size_t close = tokens->items[open].partner;
    struct span span = {open, close + 1};
    if (open > 0 && tokens->items[open - 1].kind == TOKEN_WORD &&
        !token_is_one_of(tokens, open - 1, "if while return"))
        span.first--;
    while (span.first < open && span.first >= 2 && token_is(tokens, span.first - 1, ".") &&
           tokens->items[span.first - 2].kind == TOKEN_WORD)
        span.first -= 2;
    if (token_is_one_of(tokens, open - 1, "if while require"))
        return try_constants(pass, list_item(tokens, open, 0));
    if (tokens->items[span.first].starts_line ||
        token_is_one_of(tokens, span.first - 1, "function event error modifier emit") ||
        token_is_one_of(tokens, span.first, "for returns"))
        return false;
    if (try_constants(pass, span))
        return true;
    /* In Solidity, where something lies is the compiler's business. */
    if (!pass->cutter->is_yul &&
        token_is_one_of(tokens, span.first, "mload keccak256 calldataload"))
        return false;
    for (size_t first = open + 1, at = first; at <= close;
         at = larger_of(at, tokens->items[at].partner) + 1) {
        if (at < close && !parts_operands(tokens, at))
            continue;
        if (try_part(pass, span, (struct span){first, at}))
            return true;
        first = at + 1;
    }
    return false;
}

static struct span with_comma(const struct tokens *tokens, struct span item)
{
    if (item.end > item.first && token_is(tokens, item.first - 1, ","))
        item.first--;
    else if (token_is(tokens, item.end, ","))
        item.end++;
    return item;
}

/* From the definition whose name is at `name`, and from every call. */
static bool drop_parameter(struct pass *pass, size_t name, size_t index)
{
    const struct tokens *tokens = &pass->tokens;
    struct tokens edited = *tokens;
    for (size_t at = tokens->count; at-- > 0;) {
        if (!token_is(&edited, at + 1, "(") || !tokens_are_alike(tokens, at, name))
            continue;
        struct span item = with_comma(&edited, list_item(&edited, at + 1, index));
        if (span_splits_kept_line(&edited, item))
            return false;
        edited = tokens_of(
            &pass->arena, tokens_replace(&pass->arena, &edited, item.first, item.end, text_of("")));
    }
    return edited.count < tokens->count && try_source(pass, edited.source);
}

static bool drop_items(struct pass *pass, size_t open)
{
    const struct tokens *tokens = &pass->tokens;
    bool is_definition = token_is_one_of(tokens, open - 2, "function event error modifier");
    if (token_is(tokens, open - 1, "returns") &&
        try_deleting(pass, (struct span){open - 1, tokens->items[open].partner + 1}))
        return true;
    if (!is_definition &&
        !token_is_one_of(tokens, open - 1, "returns constructor encode encodePacked"))
        return false;
    struct span item;
    for (size_t index = 0; item = list_item(tokens, open, index), item.end > item.first; index++)
        if (is_definition ? drop_parameter(pass, open - 1, index)
                          : try_deleting(pass, with_comma(tokens, item)))
            return true;
    return false;
}

static bool reads_yul_variable(const struct pass *pass, size_t at)
{
    const struct tokens *tokens = &pass->tokens;
    bool is_argument =
        token_is_one_of(tokens, at - 1, "( ,") && token_is_one_of(tokens, at + 1, ", )");
    bool is_value =
        token_is_one_of(tokens, at - 1, ":= if switch") && !token_is_one_of(tokens, at + 1, "( .");
    return tokens->items[at].kind == TOKEN_WORD && (is_argument || is_value) && is_in_yul(pass, at);
}

/* A word that a function can do without, such as `virtual` or a modifier's name. */
static bool is_attribute(const struct tokens *tokens, size_t at)
{
    return tokens->items[at].kind == TOKEN_WORD && !token_is(tokens, at + 1, "(") &&
           token_is_one_of(tokens, at - 1,
                           "public external internal private view pure virtual override") &&
           !token_is_one_of(tokens, at + 1, "; =");
}

static bool simplify_at(struct pass *pass, size_t at)
{
    const struct tokens *tokens = &pass->tokens;
    if (token_is(tokens, at, "(") && tokens->items[at].partner > at)
        return drop_items(pass, at) || simplify_group(pass, at);
    if (token_is(tokens, at, "[") && tokens->items[at].partner > at)
        return try_constants(pass, list_item(tokens, at, 0));
    if (tokens->items[at].kind == TOKEN_NUMBER || reads_yul_variable(pass, at))
        return try_constants(pass, (struct span){at, at + 1});
    if (is_attribute(tokens, at))
        return try_deleting(pass, (struct span){at, at + 1});
    if (token_is(tokens, at, "is") && token_is(tokens, at + 2, "{"))
        return try_deleting(pass, (struct span){at, at + 2});
    if (!token_is(tokens, at, "="))
        return false;
    size_t end = at;
    while (end < tokens->count && !token_is(tokens, end, ";"))
        end++;
    return try_deleting(pass, (struct span){at, end});
}

bool cut_expressions(struct cutter *cutter)
{
    struct pass pass = {.cutter = cutter};
    look_again(&pass);
    /* From the start, so that an expression is tried before its parts. Every edit simplifies. */
    for (size_t at = 0; at < pass.tokens.count;)
        if (simplify_at(&pass, at))
            at -= at > 0;
        else
            at++;
    arena_free(&pass.arena);
    return pass.has_changed;
}
