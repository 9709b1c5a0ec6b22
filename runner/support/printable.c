#include "runner/support/printable.h"

#include <jansson.h>

/* The size of the printable UTF-8 character, beyond ASCII, that starts here; otherwise 0. */
static size_t wide_character_size(const char *string)
{
    const uint8_t *bytes = (const uint8_t *)string;
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    /* XML allows neither U+FFFE nor U+FFFF. */
    bool is_control = bytes[0] < 0x80 || (bytes[0] == 0xc2 && bytes[1] < 0xa0) ||
                      (bytes[0] == 0xef && bytes[1] == 0xbf && bytes[2] >= 0xbe);
    json_t *valid = is_control ? NULL : json_stringn(string, strnlen(string, size));
    json_decref(valid);
    return valid ? size : 0;
}

/* Puts a backslash before each character of `special`. */
static void append_escaped(struct buffer *out, const char *string, const char *special)
{
    for (const char *next_special = string + strcspn(string, special); *string;) {
        if (string > next_special)
            next_special = string + strcspn(string, special);
        size_t run = 0;
        while (string + run < next_special && is_plain(string[run]))
            run++;
        run = run ? run : wide_character_size(string);
        if (run > 0)
            buffer_append(out, string, run);
        else if (is_plain(*string))
            buffer_printf(out, "\\%c", *string);
        else if (*string == '\n')
            buffer_append_string(out, "\\n");
        else
            buffer_printf(out, "\\x%02x", (uint8_t)*string);
        string += run ? run : 1;
    }
}

void append_printable(struct buffer *out, const char *string)
{
    append_escaped(out, string, "");
}

void print_line(FILE *stream, const char *string)
{
    struct buffer line = {0};
    append_printable(&line, string);
    fprintf(stream, "%s\n", buffer_string(&line));
    buffer_free(&line);
}

void append_quoted(struct buffer *out, const char *string)
{
    buffer_append_string(out, "\"");
    append_escaped(out, string, "\"\\");
    buffer_append_string(out, "\"");
}

static bool needs_entity(char character)
{
    return character == '<' || character == '>' || character == '&' || character == '"' ||
           character == '\'';
}

void append_markup(struct buffer *out, const char *string)
{
    size_t plain = 0;
    while (is_plain(string[plain]) && !needs_entity(string[plain]))
        plain++;
    buffer_append(out, string, plain);
    if (!string[plain])
        return;
    struct buffer printable = {0};
    append_printable(&printable, string + plain);
    for (const char *rest = buffer_string(&printable); *rest; rest++)
        if (needs_entity(*rest))
            buffer_printf(out, "&#%d;", *rest);
        else
            buffer_append(out, rest, 1);
    buffer_free(&printable);
}

void append_markup_lines(struct buffer *out, struct text text)
{
    struct buffer run = {0};
    for (size_t i = 0; i <= text.size; i++) {
        if (i < text.size && text.data[i] != '\n' && text.data[i] != '\t') {
            buffer_append(&run, text.data[i] ? &text.data[i] : " ", 1);
            continue;
        }
        append_markup(out, buffer_string(&run));
        buffer_append(out, &text.data[i], i < text.size);
        buffer_clear(&run);
    }
    buffer_free(&run);
}

void append_markdown(struct buffer *out, const char *string)
{
    append_escaped(out, string, "\\`*_[]<>&|~!#$@:.");
}

void append_shell_word(struct buffer *out, const char *string)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*string && string[strspn(string, harmless)] == '\0') {
        buffer_append_string(out, string);
        return;
    }
    size_t start = out->size;
    append_printable(out, string);
    bool has_escapes = out->size - start != strlen(string);
    out->size = start;
    buffer_append_string(out, has_escapes ? "$'" : "'");
    if (has_escapes)
        append_escaped(out, string, "'\\");
    for (; !has_escapes && *string; string++)
        buffer_append(out, *string == '\'' ? "'\\''" : string, *string == '\'' ? 4 : 1);
    buffer_append_string(out, "'");
}
