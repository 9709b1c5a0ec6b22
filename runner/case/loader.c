#include "runner/case/loader.h"

#include "runner/support/files.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

struct loading {
    const struct test_file *file;
    struct name_filter filter;
    case_visitor *visit;
    void *owner;
    struct load_progress *progress;
    size_t tree_size; /* see `struct test_case` */
    /* Only its own shard reads such a file, which may still hold a case for each dialect. */
    bool is_undivided;
    bool has_emitted;
    bool is_stopped;
    bool is_left; /* see `largest_file` */
};

static bool include(const struct case_file *file, const char *name, struct bytes *contents,
                    struct error *error)
{
    struct loading *loading = file->owner;
    const struct test_file *source = loading->file;
    const char *folder = arena_copy(file->arena, file->path, basename(file->path) - file->path);
    const char *path = name[0] == '/' ? name : arena_printf(file->arena, "%s%s", folder, name);
    char real_path[PATH_MAX];
    struct stat found;
    if (!realpath(path, real_path) || stat(real_path, &found))
        return FAIL(error, "%s: %s", path, strerror(errno));
    bool is_near = path_is_inside(real_path, *folder ? folder : ".");
    if (!is_near && path_is_inside(real_path, source->tree)) {
        loading->tree_size = test_file_name_in_tree(source) - source->path;
    } else if (!is_near && !path_is_inside(real_path, source->marked_tree)) {
        return FAIL(error,
                    "%s is outside the test tree %s; run a folder that holds both, or name the "
                    "test as THAT_FOLDER" TREE_MARK "REST_OF_PATH",
                    name, source->marked_tree ? source->marked_tree : source->tree);
    }
    if (!S_ISREG(found.st_mode))
        return FAIL(error, "%s: not a regular file", path);
    size_t largest = loading->progress->largest_file;
    if (largest == 0 || loading->has_emitted)
        return file_read(file->arena, real_path, contents, error);
    loading->is_left |= !file_read_at_most(largest, file->arena, real_path, contents, error);
    return !loading->is_left;
}

static bool matches(const struct pattern *pattern, const char *base_name, const char *label)
{
    if (pattern_is_found(pattern, text_of(base_name)))
        return true;
    if (!label)
        return false;
    struct buffer name = {0};
    buffer_printf(&name, "%s:%s", base_name, label);
    bool is_found = pattern_is_found(pattern, buffer_text(&name));
    buffer_free(&name);
    return is_found;
}

static const char *filter_reason(struct name_filter filter, const char *path, const char *label)
{
    if (filter.include && !matches(filter.include, basename(path), label))
        return "Skipped by include regex.";
    if (filter.exclude && matches(filter.exclude, basename(path), label))
        return "Skipped by exclude regex.";
    return NULL;
}

static bool hand_over(struct loading *loading, struct test_case *test)
{
    loading->progress->position += !loading->is_undivided || !loading->has_emitted;
    loading->has_emitted = true;
    test->position = loading->progress->position - 1;
    test->tree_size = loading->tree_size;
    if (loading->is_undivided ||
        test_file_is_in_shard(loading->file, test->label, loading->filter.shard))
        loading->is_stopped = !loading->visit(loading->owner, loading->file, test);
    return !loading->is_stopped;
}

static bool ends_in_slash(const char *label)
{
    const char *slash = strrchr(label, '/');
    return slash && slash[1] == '\0';
}

static bool emit(const struct case_file *file, const struct test_case *test)
{
    struct loading *loading = file->owner;
    struct text label = text_of(test->label ? test->label : "");
    bool wants_one = file->wanted && !ends_in_slash(file->wanted);
    if (loading->is_stopped || loading->is_left)
        return false;
    if (file->wanted &&
        (!test->label || !text_take_prefix(&label, file->wanted) || (wants_one && label.size > 0)))
        return true;
    struct test_case filtered = *test;
    filtered.path = file->path;
    if (!test->skip_reason)
        filtered.skip_reason = filter_reason(loading->filter, file->path, test->label);
    return hand_over(loading, &filtered) && !wants_one;
}

static bool read_cases(struct arena *arena, const struct case_format *format,
                       struct loading *loading, struct error *error)
{
    const struct test_file *source = loading->file;
    struct case_file file = {
        .path = source->path,
        .wanted = source->label,
        .unserved = loading->filter.unserved,
        .assumed = loading->filter.assumed,
        .arena = arena,
        .include = include,
        .emit = emit,
        .owner = loading,
    };
    if (source->problem)
        return FAIL(error, "%s: %s", source->path, source->problem);
    size_t largest = loading->progress->largest_file;
    if (largest == 0 && !file_read(arena, source->path, &file.contents, error))
        return false;
    loading->is_left =
        largest > 0 && !(source->is_regular &&
                         file_read_at_most(largest, arena, source->path, &file.contents, error));
    bool is_read = loading->is_left || format->read(&file, error);
    if (loading->is_left || !is_read)
        return loading->is_left;
    if (!loading->has_emitted && source->label)
        return FAIL(error, "%s has no case '%s'", source->path, source->label);
    return loading->has_emitted || FAIL(error, "%s holds no cases", source->path);
}

static void load_file(struct arena *arena, struct loading *loading)
{
    const char *path = loading->file->path;
    /* A file that the user names may be called anything. */
    struct name_filter filter = loading->filter;
    const struct case_format *format = filter.format ? filter.format : case_format_of(path);
    format = format ? format : case_format_of(".data");
    loading->is_undivided = !format->holds_many;
    if (loading->is_undivided && !test_file_is_in_shard(loading->file, NULL, filter.shard)) {
        loading->progress->position++;
        return;
    }
    if (format->holds_many)
        filter.include = NULL;
    struct test_case stand_in = {.path = path, .skip_reason = filter_reason(filter, path, NULL)};
    struct error error;
    if (!stand_in.skip_reason && !read_cases(arena, format, loading, &error))
        stand_in.file_error = error.message;
    loading->progress->bad_files_of_many += stand_in.file_error && format->holds_many;
    if ((stand_in.skip_reason || stand_in.file_error) && !loading->is_stopped)
        hand_over(loading, &stand_in);
}

bool cases_load_rest(const struct test_files *files, struct name_filter filter,
                     struct load_progress *progress, case_visitor *visit, void *owner)
{
    struct arena arena = {0};
    struct loading loading = {
        .filter = filter, .visit = visit, .owner = owner, .progress = progress};
    while (progress->files_done < files->count && !loading.is_stopped && !loading.is_left) {
        loading.file = &files->items[progress->files_done];
        loading.has_emitted = false;
        loading.tree_size = 0;
        load_file(&arena, &loading);
        arena_reset(&arena);
        progress->files_done += !loading.is_left;
    }
    arena_free(&arena);
    return !loading.is_stopped;
}

bool cases_load(const struct test_files *files, struct name_filter filter, case_visitor *visit,
                void *owner)
{
    return cases_load_rest(files, filter, &(struct load_progress){0}, visit, owner);
}

struct only_case {
    struct arena *arena;
    struct test_case *test;
    size_t count;
};

static bool keep_first(void *owner, const struct test_file *file, const struct test_case *test)
{
    (void)file;
    struct only_case *only = owner;
    if (only->count++ == 0)
        *only->test = test_case_copy(only->arena, test);
    return only->count == 1;
}

bool case_load_one(struct arena *arena, const char *path, struct test_case *test,
                   struct error *error)
{
    struct test_files files = {0};
    struct only_case only = {arena, test, 0};
    if (!files_find(arena, path, is_test_name, &files, error))
        return false;
    cases_load(&files, (struct name_filter){0}, keep_first, &only);
    if (only.count == 0)
        return FAIL(error, "%s holds no cases", path);
    if (only.count > 1)
        return FAIL(error, "%s holds several cases; name one, such as %s", path,
                    test_case_name(arena, test));
    if (test->file_error)
        return FAIL(error, "%s", test->file_error);
    return !test->skip_reason || FAIL(error, "%s: %s", path, test->skip_reason);
}
