#include "runner/generate/solar_config.h"

#include "isa/support/text.h"

#include <strings.h>

#define LARGEST_CONFIG (64 * KIB)

static void add_value(struct arena *arena, struct config_entry *entry, struct text value)
{
    ARENA_APPEND(arena, entry->values, entry->value_count,
                 arena_copy(arena, value.data, value.size));
}

static bool is_quote(char character)
{
    return character == '"' || character == '\'';
}

/* After the opening bracket. */
static bool read_list(struct arena *arena, struct text rest, struct config_entry *entry,
                      struct error *error)
{
    for (rest = text_trim(rest); !text_equals(rest, "]"); rest = text_trim(rest)) {
        const char *end = rest.size > 1 && is_quote(rest.data[0])
                              ? memchr(rest.data + 1, rest.data[0], rest.size - 1)
                              : NULL;
        if (!end)
            return FAIL(error, "a list is quoted items between [ and ], on one line");
        add_value(arena, entry, (struct text){rest.data + 1, end - rest.data - 1});
        rest = text_trim(text_after(rest, end + 1 - rest.data));
        text_take_prefix(&rest, ",");
    }
    return true;
}

static bool read_entry(struct arena *arena, struct text line, struct config *config,
                       struct config_entry *entry, struct error *error)
{
    size_t split = 0;
    while (split < line.size && line.data[split] != '=' && line.data[split] != ':')
        split++;
    if (split == line.size)
        return FAIL(error, "expected `key = value` or a [section], not '%.*s'",
                    TEXT_ARGUMENTS(line));
    struct text key = text_trim((struct text){line.data, split});
    struct text value = text_trim(text_after(line, split + 1));
    entry->key = arena_copy(arena, key.data, key.size);
    for (size_t i = 0; i < config->count; i++)
        if (strcasecmp(config->entries[i].key, entry->key) == 0)
            return FAIL(error, "%.80s is set twice", entry->key);
    if (value.size > 1 && is_quote(value.data[0]) && value.data[value.size - 1] == value.data[0])
        value = (struct text){value.data + 1, value.size - 2};
    if (text_take_prefix(&value, "["))
        return read_list(arena, value, entry, error);
    add_value(arena, entry, value);
    return true;
}

/* To Python, a # within a word starts no comment. */
static struct text with_inner_hashes(struct text line, struct text comment)
{
    if (comment.data != line.data + line.size + 1)
        return line;
    const char *end = memmem(comment.data, comment.size, " #", 2);
    return text_trim(
        (struct text){line.data, (end ? end : comment.data + comment.size) - line.data});
}

bool config_read(struct arena *arena, const char *path, struct bytes contents,
                 struct config *config, struct error *error)
{
    struct line_reader reader;
    *config = (struct config){0};
    if (contents.size > LARGEST_CONFIG)
        return FAIL(error, "%s: larger than the limit of %zu KiB", path, LARGEST_CONFIG / KIB);
    if (!line_reader_open_file(&reader, path, contents, error))
        return false;
    for (struct text line; line_reader_next(&reader, &line);) {
        struct config_entry entry = {.line = reader.number};
        if (line.data[0] == ';' || line.data[0] == '[')
            continue;
        if (!read_entry(arena, with_inner_hashes(line, reader.comment), config, &entry, error))
            return FAIL_AT(error, "%s:%u: ", path, reader.number);
        ARENA_APPEND(arena, config->entries, config->count, entry);
    }
    return true;
}
