/* Text from plugins and file names, made safe for where it is going. */
#pragma once

#include "isa/support/buffer.h"

#include <stdio.h>

/* Printable ASCII. */
static inline bool is_plain(char character)
{
    return character >= ' ' && character <= '~';
}

/* As one line of valid UTF-8 that cannot command a terminal: control characters become escapes. */
void append_printable(struct buffer *out, const char *string);
/* Prints that, and a newline. */
void print_line(FILE *stream, const char *string);
/* As append_printable(), in double quotes, with quotes and backslashes escaped. */
void append_quoted(struct buffer *out, const char *string);
/* As append_printable(), for the text or a quoted attribute of HTML or XML. */
void append_markup(struct buffer *out, const char *string);
/* As append_markup(), but lines stay lines and tabs stay tabs. */
void append_markup_lines(struct buffer *out, struct text text);
/* As append_printable(), for running text or a table cell in Markdown. */
void append_markdown(struct buffer *out, const char *string);
/* As one word of a shell command. */
void append_shell_word(struct buffer *out, const char *string);
