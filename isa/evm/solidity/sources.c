#include "isa/evm/solidity/sources.h"

#include "isa/evm/solidity/tokens.h"
#include "isa/support/table.h"

#include <limits.h>
#include <stdlib.h>
#include <strings.h>

enum {
    MOST_SOURCES = 4096,
    LONGEST_NAME = 1024,
};

static const char header_start[] = "==== Source: ";

struct gathering {
    const struct case_file *file;
    struct sources *sources;
    struct table names;
    size_t size;
    size_t root_size; /* of the folder that all absolute names, and the ways to them, lie in */
};

struct text source_take_line(struct text *rest)
{
    struct text line = {rest->data, 0};
    while (rest->size > 0 && rest->data[0] != '\n' && rest->data[0] != '\r')
        *rest = text_after(*rest, 1);
    text_take_prefix(rest, "\r");
    text_take_prefix(rest, "\n");
    line.size = rest->data - line.data;
    return line;
}

static void drop_last_part(struct buffer *name)
{
    while (name->size > 0 && name->data[--name->size] != '/') {
    }
}

/* As solc does it: by the names alone. */
static void resolve_relative(struct gathering *gathering, struct buffer *name, const char *importer,
                             struct text path)
{
    buffer_append_string(name, importer);
    drop_last_part(name);
    while (path.size > 0) {
        struct text part = text_take_until(&path, '/');
        if (text_equals(part, ".."))
            drop_last_part(name);
        else if (part.size > 0 && !text_equals(part, "."))
            buffer_printf(name, "%s%.*s", name->size > 0 || importer[0] == '/' ? "/" : "",
                          (int)part.size, part.data);
        if (importer[0] == '/')
            gathering->root_size = smaller_of(gathering->root_size, name->size);
    }
}

static bool add_source(struct gathering *gathering, const char *name, struct text text,
                       struct error *error)
{
    struct arena *arena = gathering->file->arena;
    struct sources *sources = gathering->sources;
    if (sources->count == MOST_SOURCES)
        return FAIL(error, "there are more than %d sources", MOST_SOURCES);
    if (strlen(name) > LONGEST_NAME)
        return FAIL(error, "a source's name is longer than %d bytes", LONGEST_NAME);
    if (table_add(arena, &gathering->names, text_of(name), name))
        return FAIL(error, "two sources are named '%s'", name);
    ARENA_APPEND(arena, sources->items, sources->count, (struct source){name, text});
    return true;
}

static bool count_size(struct gathering *gathering, size_t size, struct error *error)
{
    gathering->size += size;
    return gathering->size <= LARGEST_SOURCES ||
           FAIL(error, "the sources are larger than %zu MiB", LARGEST_SOURCES / MIB);
}

static bool read_import(struct gathering *gathering, const char *name, struct text path,
                        struct error *error)
{
    const struct case_file *file = gathering->file;
    const char *extension = strrchr(name, '.');
    struct bytes contents;
    struct line_reader reader;
    /* A fuzzer's input must not have just any file read and quoted. */
    if (!extension || strcasecmp(extension, ".sol") != 0)
        return FAIL(error, "it is not a .sol file");
    if (path.data[0] == '/')
        return FAIL(error, "its path is absolute; write one that starts with ./ or ../");
    return file->include(file, name, &contents, error) &&
           count_size(gathering, contents.size, error) &&
           line_reader_open(&reader, text_of_bytes(contents), error) &&
           add_source(gathering, arena_copy_string(file->arena, name), reader.rest, error);
}

static bool add_import(struct gathering *gathering, const char *importer, struct text path,
                       struct error *error)
{
    /* A native solc would look for the name that the escapes stand for, on its own. */
    if (text_contains(path, "\\"))
        return FAIL(error, "cannot import '%.*s': write its path with / and without escapes",
                    TEXT_ARGUMENTS(path));
    struct buffer name = {0};
    struct text rest = path;
    if (text_take_prefix(&rest, "./") || text_take_prefix(&rest, "../"))
        resolve_relative(gathering, &name, importer, path);
    else
        buffer_append(&name, path.data, path.size);
    bool is_added = table_find(&gathering->names, buffer_text(&name)) ||
                    read_import(gathering, buffer_string(&name), path, error);
    buffer_free(&name);
    return is_added || FAIL_AT(error, "cannot import '%.*s': ", TEXT_ARGUMENTS(path));
}

static bool add_imports(struct gathering *gathering, size_t index, struct error *error)
{
    struct arena scratch = {0};
    struct source importer = gathering->sources->items[index];
    struct tokens tokens = tokens_of(&scratch, importer.text);
    if (index == 0)
        gathering->sources->is_yul = token_is_one_of(&tokens, 0, "{ object");
    bool is_in_import = false;
    bool is_added = true;
    for (size_t i = 0; i < tokens.count && is_added && !gathering->sources->is_yul; i++) {
        struct text text = tokens.items[i].text;
        is_in_import = token_is(&tokens, i, "import") || (is_in_import && !text_equals(text, ";"));
        if (is_in_import && tokens.items[i].kind == TOKEN_STRING && text.size > 2 &&
            text.data[text.size - 1] == text.data[0])
            is_added = add_import(gathering, importer.name,
                                  (struct text){text.data + 1, text.size - 2}, error);
    }
    arena_free(&scratch);
    return is_added;
}

static bool split_at_headers(struct gathering *gathering, struct text rest, struct error *error)
{
    struct sources *sources = gathering->sources;
    while (rest.size > 0) {
        struct text line = text_trim(source_take_line(&rest));
        if (text_take_prefix(&line, header_start)) {
            while (line.size > 0 && line.data[line.size - 1] == '=')
                line.size--;
            line = text_trim(line);
            if (!add_source(gathering, arena_copy(gathering->file->arena, line.data, line.size),
                            (struct text){rest.data, 0}, error))
                return false;
        } else if (sources->count > 0) {
            struct text *last = &sources->items[sources->count - 1].text;
            last->size = rest.data - last->data;
        }
    }
    for (size_t low = 0, high = sources->count; low + 1 < high; low++, high--) {
        struct source first = sources->items[low];
        sources->items[low] = sources->items[high - 1];
        sources->items[high - 1] = first;
    }
    return true;
}

static bool gather(struct gathering *gathering, struct error *error)
{
    const struct case_file *file = gathering->file;
    struct sources *sources = gathering->sources;
    struct line_reader reader;
    if (!count_size(gathering, file->contents.size, error) ||
        !line_reader_open(&reader, text_of_bytes(file->contents), error) ||
        !split_at_headers(gathering, reader.rest, error))
        return false;
    if (sources->count == 0) {
        char real[PATH_MAX];
        const char *name = ARENA_JOIN(file->arena, realpath(file->path, real) ? real : file->path);
        gathering->root_size = name[0] == '/' ? (size_t)(strrchr(name, '/') - name) : 0;
        if (!add_source(gathering, name, reader.rest, error))
            return false;
    }
    for (size_t i = 0; i < sources->count; i++)
        if (!add_imports(gathering, i, error))
            return false;
    return true;
}

bool sources_gather(const struct case_file *file, struct sources *sources, struct error *error)
{
    *sources = (struct sources){0};
    struct gathering gathering = {.file = file, .sources = sources};
    if (!gather(&gathering, error))
        return FAIL_AT(error, "%s: ", file->path);
    FOR_EACH (source, sources->items, sources->count)
        source->name += source->name[0] == '/' ? gathering.root_size + (sources->count == 1) : 0;
    return true;
}

void sources_write(struct buffer *out, const struct sources *sources)
{
    for (size_t i = sources->count; i-- > 0;) {
        struct text text = text_trim(sources->items[i].text);
        if (sources->count > 1)
            buffer_printf(out, "%s%s ====\n", header_start, sources->items[i].name);
        buffer_append(out, text.data, text.size);
        buffer_append_string(out, "\n");
    }
}
