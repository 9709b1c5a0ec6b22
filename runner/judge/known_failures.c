#include "runner/judge/known_failures.h"

#include "runner/case/test_file.h"
#include "runner/support/files.h"

#include <fnmatch.h>
#include <limits.h>
#include <unistd.h>

/* The comment lines that stand directly above the end of `before`, joined; NULL if there are none.
 */
static const char *comment_ending(struct arena *arena, struct text before)
{
    struct buffer comment = {0};
    while (before.size > 0) {
        struct text line = text_trim(text_take_until(&before, '\n'));
        if (text_take_prefix(&line, "#")) {
            line = text_trim(line);
            buffer_printf(&comment, "%s%.*s", comment.size ? " " : "", (int)line.size, line.data);
        } else if (before.size > 0) {
            buffer_clear(&comment);
        }
    }
    const char *text = comment.size ? arena_copy(arena, comment.data, comment.size) : NULL;
    buffer_free(&comment);
    return text;
}

/* Without "./" and doubled slashes. */
static const char *plain_path(struct arena *arena, const char *path)
{
    char *plain = arena_copy(arena, path, strlen(path));
    char *end = plain + (*path == '/');
    for (struct text rest = text_of(path); rest.size > 0;) {
        struct text part = text_take_until(&rest, '/');
        if (part.size == 0 || text_equals(part, "."))
            continue;
        end = mempcpy(end, part.data, part.size);
        if (rest.size > 0)
            *end++ = '/';
    }
    *end = '\0';
    return plain;
}

static struct known_failure parse_entry(struct arena *arena, struct text name)
{
    if (name.size > 1 && name.data[0] == '"' && name.data[name.size - 1] == '"')
        name = (struct text){name.data + 1, name.size - 2};
    struct known_failure entry = {.name = arena_copy(arena, name.data, name.size)};
    entry.label_pattern = case_label_in(entry.name);
    entry.file_pattern = entry.label_pattern
                             ? arena_copy(arena, entry.name, entry.label_pattern - 1 - entry.name)
                             : entry.name;
    entry.file_pattern = plain_path(arena, entry.file_pattern);
    return entry;
}

static bool has_wildcard(const char *pattern)
{
    return strpbrk(pattern, "*?[(\\") != NULL;
}

static const char *key_of(struct arena *arena, const struct known_failure *entry)
{
    const char *base_name = basename(entry->file_pattern);
    /* A slash may stand inside "@(a/b|c)". */
    if (has_wildcard(base_name) || strchr(base_name, ')'))
        return "";
    return entry->label_pattern && !has_wildcard(entry->label_pattern)
               ? ARENA_JOIN(arena, base_name, ":", entry->label_pattern)
               : base_name;
}

static void index_entries(struct arena *arena, struct known_failures *list)
{
    for (size_t i = list->count; i-- > 0;) {
        struct known_failure *entry = &list->entries[i];
        struct known_failure **first = ARENA_NEW(arena, struct known_failure *, 1);
        first = table_add(arena, &list->by_key, text_of(key_of(arena, entry)), first) ?: first;
        entry->next = *first;
        *first = entry;
    }
}

bool known_failures_parse(struct arena *arena, const char *path, struct bytes contents,
                          struct known_failures *list, struct error *error)
{
    char directory[PATH_MAX];
    *list = (struct known_failures){.path = path};
    list->working_directory =
        arena_copy_string(arena, getcwd(directory, sizeof directory) ? directory : "");
    struct line_reader reader;
    if (!line_reader_open_file(&reader, path, contents, error))
        return false;
    const char *reason_above = "no reason given";
    const char *unread = reader.rest.data;
    for (struct text line; line_reader_next(&reader, &line); unread = reader.rest.data) {
        const char *comment =
            comment_ending(arena, (struct text){unread, (size_t)(line.data - unread)});
        reason_above = comment ? comment : reason_above;
        struct text reason = text_trim(reader.comment);
        struct known_failure entry = parse_entry(arena, line);
        entry.reason = reason.size > 0 ? arena_copy(arena, reason.data, reason.size) : reason_above;
        entry.line = reader.number;
        ARENA_APPEND(arena, list->entries, list->count, entry);
    }
    index_entries(arena, list);
    return true;
}

bool known_failures_read(struct arena *arena, const char *path, struct known_failures *list,
                         struct error *error)
{
    struct bytes contents;
    return file_read(arena, path, &contents, error) &&
           known_failures_parse(arena, path, contents, list, error);
}

static bool matches(const char *pattern, const char *name, int flags)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, flags | FNM_EXTMATCH) == 0;
}

static bool matches_end_of_path(const char *pattern, const char *path)
{
    if (matches(pattern, path, FNM_PATHNAME))
        return true;
    const char *slash = strchr(path, '/');
    return slash && matches_end_of_path(pattern, slash + 1);
}

static bool names_case(const struct known_failure *entry, const char *path, const char *label)
{
    return (!entry->label_pattern || (label && matches(entry->label_pattern, label, 0))) &&
           matches_end_of_path(entry->file_pattern, path);
}

static struct known_failure *first_entry_for(const struct known_failures *list, struct arena *arena,
                                             const struct test_case *test)
{
    const char *folder = test->path[0] == '/' ? "" : list->working_directory;
    const char *path = plain_path(arena, ARENA_JOIN(arena, folder, "/", test->path));
    const char *base_name = basename(path);
    const char *keys[] = {"", base_name, ARENA_JOIN(arena, base_name, ":", test->label)};
    struct known_failure *found = NULL;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct known_failure *const *first = table_find(&list->by_key, text_of(keys[i]));
        for (struct known_failure *entry = first ? *first : NULL;
             entry && (!found || entry < found); entry = entry->next)
            if (names_case(entry, path, test->label))
                found = entry;
    }
    return found;
}

void known_failures_apply(struct known_failures *list, struct trial *trial, struct verdict *verdict)
{
    if (list->count == 0 || !(verdict->kind == VERDICT_PASS || verdict->blames_plugin))
        return;
    struct known_failure *entry = first_entry_for(list, &trial->arena, &trial->test);
    if (!entry)
        return;
    entry->is_used = true;
    if (verdict->kind == VERDICT_PASS) {
        verdict->kind = VERDICT_FAIL;
        verdict->message = arena_printf(
            &trial->arena, "Passes, but %s:%u expects it to fail; take it off that list.",
            list->path, entry->line);
    } else {
        verdict->kind = VERDICT_KNOWN;
        verdict->message = arena_printf(&trial->arena, "%s (expected failure: %s)",
                                        verdict->message, entry->reason);
    }
}
