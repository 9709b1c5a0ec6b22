/* `runner create-env`: the repros that fail become test vectors. Each is copied into the
 * test-vectors repository, and named in one of Firedancer's lists. */
#include "runner/cli/repro/commands.h"
#include "runner/cli/repro/debug.h"
#include "runner/support/files.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#define LISTS_FOLDER "contrib/test/test-vectors-fixtures"
#define LISTS_PATTERN "*fixtures*/*list"
/* Where Firedancer checks the test-vectors repository out. */
#define CHECKOUT "dump/test-vectors/"

static const struct flag firedancer_flag = {"firedancer-repo", FLAG_VALUE, "DIR",
                                            "Firedancer's checkout ($FIREDANCER_DIR)."};
static const struct flag vectors_flag = {"test-vectors-repo", FLAG_VALUE, "DIR",
                                         "The checkout of test-vectors ($TEST_VECTORS_DIR)."};
static const struct flag list_flag = {"list", FLAG_VALUE, "FOLDER/NAME",
                                      "The list to add to; without this, you are asked."};

struct vector_list {
    const char *path;
    struct text contents;
    const char *line_end;
    struct table entries;
    const char *folder; /* of its last entry, within the test-vectors repository */
};

/* Sorted, and relative to `folder`, in which nothing is taken as a pattern. */
static struct names names_matching(struct arena *arena, const char *folder, const char *pattern)
{
    struct buffer escaped = {0};
    for (const char *at = folder; *at; at++)
        buffer_printf(&escaped, "%s%c", strchr("\\*?[", *at) ? "\\" : "", *at);
    buffer_printf(&escaped, "/%s", pattern);
    struct names names = {0};
    glob_t found = {0};
    glob(buffer_string(&escaped), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        ARENA_APPEND(arena, names.items, names.count,
                     arena_copy_string(arena, found.gl_pathv[i] + strlen(folder) + 1));
    globfree(&found);
    buffer_free(&escaped);
    return names;
}

/* By its name or its number. */
static const char *list_called(struct names lists, struct text answer)
{
    uint64_t number = 0;
    text_to_u64(answer, 10, &number, &(struct error){0});
    for (size_t i = 0; i < lists.count; i++)
        if (number == i + 1 || text_equals(answer, lists.items[i]))
            return lists.items[i];
    return NULL;
}

static const char *ask_for_list(struct arena *arena, struct names lists)
{
    const char *name = NULL;
    char *line = NULL;
    size_t capacity = 0;
    for (size_t i = 0; i < lists.count; i++)
        say(arena, "%3zu. %s", i + 1, lists.items[i]);
    while (!name) {
        say(arena, "Which list gets the mismatches (1 to %zu)?", lists.count);
        if (getline(&line, &capacity, stdin) < 0)
            break;
        name = list_called(lists, text_trim(text_of(line)));
    }
    free(line);
    return name;
}

static bool choose_list(const struct arguments *arguments, struct vector_list *list,
                        struct error *error)
{
    struct arena *arena = arguments->arena;
    const char *firedancer = flag_or_variable(arguments, &firedancer_flag, "FIREDANCER_DIR");
    const char *given = arguments_value(arguments, &list_flag);
    if (!firedancer)
        return FAIL(error, "name Firedancer's checkout with -fd, or in FIREDANCER_DIR");
    const char *folder = arena_printf(arena, "%s/" LISTS_FOLDER, firedancer);
    struct names lists = names_matching(arena, folder, LISTS_PATTERN);
    if (lists.count == 0)
        return FAIL(error, "%s has no " LISTS_FOLDER "/" LISTS_PATTERN, firedancer);
    const char *name = given ? list_called(lists, text_of(given)) : ask_for_list(arena, lists);
    if (!name)
        return FAIL(error, "choose one of the lists in %s, such as --list %s", folder,
                    lists.items[0]);
    list->path = arena_printf(arena, "%s/%s", folder, name);
    return true;
}

static bool read_list(struct arena *arena, struct vector_list *list, struct error *error)
{
    struct bytes contents;
    struct line_reader reader;
    if (!file_read(arena, list->path, &contents, error) ||
        !line_reader_open_file(&reader, list->path, contents, error))
        return false;
    list->contents = text_of_bytes(contents);
    list->line_end = text_contains(list->contents, "\r\n") ? "\r\n"
                     : text_contains(list->contents, "\r") ? "\r"
                                                           : "\n";
    list->entries = (struct table){0};
    struct text last = text_of("");
    for (struct text line; line_reader_next(&reader, &line); last = line)
        table_add(arena, &list->entries, line, line.data);
    if (!text_take_prefix(&last, CHECKOUT) || text_contains(last, ".."))
        return FAIL(
            error,
            "%s: its last entry, which gives the folder for new ones, is not under " CHECKOUT,
            list->path);
    const char *slash = memrchr(last.data, '/', last.size);
    list->folder = slash ? arena_copy(arena, last.data, slash - last.data) : ".";
    return true;
}

/* Ends its lines as the list does. */
static void append_entry(struct buffer *contents, const struct vector_list *list, const char *entry)
{
    bool is_ended = strchr("\r\n", contents->data[contents->size - 1]);
    buffer_printf(contents, "%s%s%s", is_ended ? "" : list->line_end, entry, list->line_end);
}

/* The list is written last, so it never names a file that is not there. */
static bool add_failures(struct arena *arena, struct vector_list *list, const char *vectors,
                         const char *failures, struct error *error)
{
    struct names names = names_matching(arena, failures, "*");
    const char *folder = arena_printf(arena, "%s/%s", vectors, list->folder);
    struct buffer contents = {0};
    size_t added = 0;
    bool is_done = true;
    buffer_append(&contents, list->contents.data, list->contents.size);
    for (size_t i = 0; is_done && i < names.count; i++) {
        struct arena scratch = {0};
        struct bytes fixture;
        struct stored stored;
        is_done = file_read(&scratch, ARENA_JOIN(arena, failures, "/", names.items[i]), &fixture,
                            error) &&
                  store_file(arena, folder, names.items[i], fixture, &stored, error);
        arena_free(&scratch);
        if (!is_done)
            break;
        say(arena, "%s: %s", stored.is_new ? "Copied" : "Present", stored.path);
        const char *entry =
            arena_printf(arena, CHECKOUT "%s/%s", list->folder, basename(stored.path));
        if (table_add_name(arena, &list->entries, entry)) {
            append_entry(&contents, list, entry);
            added++;
        }
    }
    is_done =
        is_done && (added == 0 || file_write_durably(list->path, buffer_bytes(&contents), error));
    if (is_done)
        say(arena, "Added %zu of %zu failing fixture(s) to %s", added, names.count, list->path);
    buffer_free(&contents);
    return is_done;
}

static enum exit_status create_env(const struct arguments *arguments, struct error *error)
{
    struct arena *arena = arguments->arena;
    const char *vectors = flag_or_variable(arguments, &vectors_flag, "TEST_VECTORS_DIR");
    struct vector_list list;
    struct debugging debugging = {0};
    if (!vectors)
        return UNUSABLE(error,
                        "name the checkout of test-vectors with -tv, or in TEST_VECTORS_DIR");
    if (access(vectors, W_OK) != 0)
        return UNUSABLE(error, "%s: %s", vectors, strerror(errno));
    if (!choose_list(arguments, &list, error) || !read_list(arena, &list, error) ||
        !debug_repros(arguments, &debugging, error))
        return EXIT_UNUSABLE;
    if (debugging.comparison != EXIT_FAILED) {
        puts("No fixture fails, so none is added.");
        return worse_status(debugging.preparation, debugging.comparison);
    }
    /* The list may have been edited while the targets ran. */
    const char *failures = arena_printf(arena, "%s/failed_protobufs", debugging.results);
    if (!read_list(arena, &list, error) || !add_failures(arena, &list, vectors, failures, error))
        return EXIT_UNUSABLE;
    return debugging.preparation;
}

const struct command create_env_command = {
    .name = "create-env",
    .operands = "",
    .summary = "Solana: add the repros that fail to Firedancer's test vectors.",
    .flags = (const struct flag *const[]){SECTION_FLAGS, &repro_urls_flag, &firedancer_flag,
                                          &vectors_flag, &list_flag, DEBUG_FLAGS, NULL},
    .short_flags =
        (const struct short_flag[]){
            {"fd", &firedancer_flag}, {"tv", &vectors_flag}, DEBUG_SHORT_FLAGS, {0}},
    .run = create_env,
};
