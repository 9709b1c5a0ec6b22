#include "runner/case/test_file.h"

#include "isa/harness.h"

#include <limits.h>
#include <stdlib.h>

bool path_is_inside(const char *real_path, const char *folder)
{
    char real_folder[PATH_MAX];
    if (!folder || !realpath(folder, real_folder))
        return false;
    size_t size = strlen(real_folder);
    return strncmp(real_path, real_folder, size) == 0 && (real_path[size] == '/' || size == 1);
}

const char *case_label_in(const char *name)
{
    for (const char *colon = name; (colon = strchr(colon, ':')); colon++) {
        char *file = strndup(name, colon - name);
        bool is_test_file = case_format_of(file) != NULL;
        free(file);
        if (is_test_file)
            return colon + 1;
    }
    return NULL;
}

bool test_file_holds_many(const struct test_file *file)
{
    const struct case_format *format = case_format_of(file->path);
    return format && format->holds_many;
}

const char *test_file_name_in_tree(const struct test_file *file)
{
    struct text rest = text_of(file->path);
    bool is_under = text_take_prefix(&rest, file->tree) && rest.data > file->path &&
                    (rest.data[-1] == '/' || text_take_prefix(&rest, "/"));
    const char *slash = strrchr(file->path, '/');
    return is_under ? rest.data : slash ? slash + 1 : file->path;
}

bool test_file_is_in_shard(const struct test_file *file, const char *label, struct shard shard)
{
    return shard.count <= 1 ||
           hash_text(hash_text(0, test_file_name_in_tree(file)), label) % shard.count ==
               shard.number - 1;
}
