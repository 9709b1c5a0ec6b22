/* Where the text is not JSON, the sifter stops and hands on the rest as it is. Lines keep their
 * numbers, so jansson's message holds for the file. */
#include "isa/support/json_sieve.h"

#include "isa/support/buffer.h"

enum {
    DEEPEST_SIFTED = 64
};

struct sifter {
    const char *at;
    const char *end;
    char *out;
    size_t values; /* that it has kept, or a few more */
};

static bool is_blank(char character)
{
    return character == ' ' || character == '\n' || character == '\t' || character == '\r';
}

/* The next character that is not blank; NUL at the end. */
static char peek(struct sifter *sifter)
{
    const char *at = sifter->at;
    for (; at < sifter->end && is_blank(*at); at++)
        if (*at == '\n')
            *sifter->out++ = '\n';
    sifter->at = at;
    return (char)(at < sifter->end ? *at : '\0');
}

static const char *end_of_string(const char *opening, const char *end)
{
    for (const char *at = opening; (at = memchr(at + 1, '"', end - at - 1));) {
        const char *escapes = at;
        while (escapes[-1] == '\\')
            escapes--;
        if ((at - escapes) % 2 == 0)
            return at + 1;
    }
    return end;
}

static bool is_mark(char character)
{
    return character == ',' || character == ':' || character == '{' || character == '}' ||
           character == '[' || character == ']';
}

/* A string, a mark or a word. A word takes along the blank that parts it from the next. */
static struct text take_token(struct sifter *sifter, bool is_kept)
{
    const char *start = sifter->at;
    const char *at = *start == '"' ? end_of_string(start, sifter->end) : start + 1;
    while (*start != '"' && !is_mark(*start) && at < sifter->end && !is_mark(*at) && *at != '"' &&
           *at != '\n' && !is_blank(at[-1]))
        at++;
    sifter->at = at;
    if (is_kept) {
        sifter->out = mempcpy(sifter->out, start, at - start);
        sifter->values += *start == ',' || *start == '[' || *start == '{';
    }
    return (struct text){start, at - start};
}

static bool take_mark(struct sifter *sifter, char mark)
{
    return peek(sifter) == mark && take_token(sifter, true).size > 0;
}

static void take_whole(struct sifter *sifter, bool is_kept)
{
    char next = peek(sifter);
    if (!next || (is_mark(next) && next != '{' && next != '['))
        return;
    if (!is_kept)
        *sifter->out++ = '0';
    size_t depth = 0;
    do {
        depth += next == '{' || next == '[';
        depth -= next == '}' || next == ']';
        take_token(sifter, is_kept);
    } while (depth > 0 && (next = peek(sifter)));
}

static bool sift(struct sifter *sifter, const struct json_sieve *sieve, unsigned depth);

static bool sift_member(struct sifter *sifter, const struct json_sieve *sieve, unsigned depth)
{
    if (peek(sifter) != '"')
        return true;
    struct text key = text_after(take_token(sifter, true), 1);
    if (!take_mark(sifter, ':'))
        return false;
    key.size--;
    while (sieve->key && *sieve->key != '*' && !text_equals(key, sieve->key))
        sieve++;
    if (sieve->key)
        return sift(sifter, sieve->inner, depth);
    take_whole(sifter, false);
    return true;
}

static bool sift(struct sifter *sifter, const struct json_sieve *sieve, unsigned depth)
{
    char opening = peek(sifter);
    if (!sieve || depth == DEEPEST_SIFTED || (opening != '{' && opening != '[')) {
        take_whole(sifter, true);
        return true;
    }
    take_token(sifter, true);
    do {
        if (!(opening == '{' ? sift_member : sift)(sifter, sieve, depth + 1))
            return false;
    } while (take_mark(sifter, ','));
    return take_mark(sifter, opening == '{' ? '}' : ']');
}

json_t *json_sift(const struct json_sieve *sieve, size_t flags, const char *name,
                  struct bytes contents, struct error *error)
{
    struct line_reader reader;
    if (!line_reader_open_file(&reader, name, contents, error))
        return NULL;
    struct buffer kept = {0};
    char *start = (char *)buffer_reserve(&kept, reader.rest.size + 2);
    struct sifter sifter = {reader.rest.data, reader.rest.data + reader.rest.size, start, 0};
    /* Blanks on both sides keep a stray mark of byte order from the start, and a word from a 0. */
    *sifter.out++ = ' ';
    sift(&sifter, sieve, 0);
    *sifter.out++ = ' ';
    kept.size = (char *)mempcpy(sifter.out, sifter.at, sifter.end - sifter.at) - start;
    json_t *json = NULL;
    if (sifter.values > MOST_JSON_VALUES)
        error_set(error, "%s: more values than the limit of %d", name, MOST_JSON_VALUES);
    else
        json = json_of_file_with(flags, name, buffer_bytes(&kept), error);
    buffer_free(&kept);
    return json;
}
