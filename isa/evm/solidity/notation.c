#include "isa/evm/solidity/notation.h"

#include "isa/evm/abi.h"
#include "isa/evm/keccak.h"

#include <ctype.h>

enum {
    LONGEST_DECIMAL_BITS = 20
};
#define LONGEST_OUTPUT (16 * KIB)

char *text_taken_from(struct arena *arena, struct buffer *buffer)
{
    struct text text = text_trim(buffer_text(buffer));
    char *copy = arena_copy(arena, text.data, text.size);
    buffer_free(buffer);
    return copy;
}

void notation_write_word(struct buffer *out, struct word word)
{
    if (word_bit_length(word) <= LONGEST_DECIMAL_BITS)
        buffer_printf(out, "%u", (unsigned)word.limbs[0]);
    else if (word_bit_length(word_negate(word)) <= LONGEST_DECIMAL_BITS)
        buffer_printf(out, "-%u", (unsigned)-word.limbs[0]);
    else
        word_write_hex(out, word, 1);
}

static void write_raw(struct buffer *out, struct bytes data)
{
    buffer_append_string(out, " hex\"");
    buffer_append_hex(out, data, "");
    buffer_append_string(out, "\"");
}

/* How much text the word holds before its padding; 0 if it is not text. */
static size_t text_size_of(const uint8_t *word)
{
    size_t size = 0;
    while (size < WORD_SIZE && word[size] && (isalnum(word[size]) || strchr(" _.,:", word[size])))
        size++;
    for (size_t i = size; i < WORD_SIZE; i++)
        if (word[i])
            return 0;
    return size > 1 ? size : 0;
}

void notation_write(struct buffer *out, struct bytes data, const char *signature)
{
    size_t at = 0;
    if (data.size >= ABI_SELECTOR_SIZE && (signature || data.size % WORD_SIZE == ABI_SELECTOR_SIZE))
        at = ABI_SELECTOR_SIZE;
    if (at > 0 && signature)
        buffer_printf(out, " %s", signature);
    else if (at > 0)
        write_raw(out, (struct bytes){data.data, at});
    for (; data.size - at >= WORD_SIZE; at += WORD_SIZE) {
        size_t text_size = text_size_of(data.data + at);
        buffer_append_string(out, " ");
        if (text_size > 0)
            buffer_printf(out, "\"%.*s\"", (int)text_size, (const char *)data.data + at);
        else
            notation_write_word(out, word_load(data.data + at));
    }
    if (at < data.size)
        write_raw(out, (struct bytes){data.data + at, data.size - at});
}

static const char *built_in_error(struct bytes data)
{
    if (data.size % WORD_SIZE != ABI_SELECTOR_SIZE)
        return NULL;
    if (memcmp(data.data, "\x08\xc3\x79\xa0", ABI_SELECTOR_SIZE) == 0)
        return "Error(string)";
    return memcmp(data.data, "\x4e\x48\x7b\x71", ABI_SELECTOR_SIZE) == 0 ? "Panic(uint256)" : NULL;
}

char *notation_of_output(struct arena *arena, struct bytes data)
{
    struct buffer out = {0};
    if (data.size > LONGEST_OUTPUT) {
        buffer_printf(&out, "<%zu bytes with hash ", data.size);
        word_write_hex(&out, keccak256(data), 2 * WORD_SIZE);
        buffer_append_string(&out, ">");
    } else {
        notation_write(&out, data, built_in_error(data));
    }
    return text_taken_from(arena, &out);
}

static bool take_quoted(struct text *rest, struct text *contents, struct error *error)
{
    if (!memchr(rest->data, '"', rest->size))
        return FAIL(error, "a quotation mark is not closed");
    *contents = text_take_until(rest, '"');
    return true;
}

static bool is_signature(struct text item)
{
    for (size_t i = 0; i < item.size; i++)
        if (!isalnum((uint8_t)item.data[i]) && !strchr("_$.,()[]", item.data[i]))
            return false;
    return text_contains(item, "(") && item.data[item.size - 1] == ')';
}

static bool read_item(struct text *rest, struct buffer *out, struct text *signature,
                      struct error *error)
{
    uint8_t bytes[WORD_SIZE] = {0};
    struct text item;
    if (text_take_prefix(rest, "hex\""))
        return take_quoted(rest, &item, error) && buffer_append_from_hex(out, item, error);
    if (text_take_prefix(rest, "\"")) {
        if (!take_quoted(rest, &item, error))
            return false;
        buffer_append(out, item.data, item.size);
        buffer_append(out, bytes, -item.size % WORD_SIZE);
        return true;
    }
    item = (struct text){rest->data, 0};
    while (item.size < rest->size && !isspace((uint8_t)item.data[item.size]))
        item.size++;
    *rest = text_after(*rest, item.size);
    struct word word = word_of(text_equals(item, "true"));
    if (is_signature(item)) {
        *signature = out->size == 0 ? item : *signature;
        word_store(bytes, keccak256(bytes_of_text(item)));
        buffer_append(out, bytes, ABI_SELECTOR_SIZE);
        return true;
    }
    if (!text_equals(item, "true") && !text_equals(item, "false") &&
        !word_parse(item, &word, error))
        return FAIL(error,
                    "'%.*s' is not a 256-bit number, true, false, \"text\", hex\"00\" or a "
                    "signature without blanks such as f(uint256,bool)",
                    TEXT_ARGUMENTS(item));
    word_store(bytes, word);
    buffer_append(out, bytes, WORD_SIZE);
    return true;
}

bool notation_read(struct arena *arena, struct text text, struct bytes *data, char **signature,
                   struct error *error)
{
    struct buffer out = {0};
    struct text first = {0};
    bool is_read = true;
    while (is_read && (text = text_trim(text)).size > 0)
        is_read = read_item(&text, &out, &first, error);
    *data = arena_copy_bytes(arena, buffer_bytes(&out));
    if (first.size > 0)
        *signature = arena_copy(arena, first.data, first.size);
    buffer_free(&out);
    return is_read;
}

char *notation_tidy(struct arena *arena, struct text text)
{
    struct buffer out = {0};
    while (text.size > 0) {
        struct text item = {text.data, 1};
        struct word word;
        if (isspace((uint8_t)item.data[0])) {
            buffer_append_string(&out, " ");
            text = text_trim(text);
            continue;
        }
        if (item.data[0] == '"') {
            const char *end = memchr(text.data + 1, '"', text.size - 1);
            item.size = end ? (size_t)(end - text.data) + 1 : text.size;
        } else if (isalnum((uint8_t)item.data[0]) || item.data[0] == '-') {
            while (item.size < text.size && isalnum((uint8_t)item.data[item.size]))
                item.size++;
        }
        if (word_parse(item, &word, &(struct error){0}))
            notation_write_word(&out, word);
        else
            buffer_append(&out, item.data, item.size);
        text = text_after(text, item.size);
    }
    return text_taken_from(arena, &out);
}
