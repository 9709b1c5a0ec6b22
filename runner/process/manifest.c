#include "runner/process/manifest.h"

#include "isa/support/text.h"
#include "runner/process/home.h"
#include "runner/support/files.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wordexp.h>

enum {
    MANIFEST_FORMAT = 1,
    LONGEST_TIMEOUT_SECONDS = 1000000,
};

static const char *bundled_folder(struct arena *arena, const char *home, const char *name)
{
    return arena_printf(arena, "%s/%s", home_path(arena, home, BUNDLED_PLUGINS), name);
}

static const char *manifest_in(struct arena *arena, const char *folder)
{
    return arena_printf(arena, "%s/plugin.json", folder);
}

struct manifest {
    json_int_t format;
    json_int_t timeout;
    const char *protocol;
    const char *executable;
    const char *build;
    const char *needs;
    int is_privileged;
};

/* In Lockstep's sources, a plugin's folder lies beside the SDK's, and is built elsewhere. */
static bool is_among_sources(struct arena *arena, const char *real_folder)
{
    return access(arena_printf(arena, "%s/../sdk/plugin.h", real_folder), F_OK) == 0;
}

static bool locate_executable(struct arena *arena, const char *home, const char *folder,
                              const struct manifest *manifest, const char **executable,
                              struct error *error)
{
    char real_folder[PATH_MAX];
    if (!realpath(folder, real_folder))
        return FAIL(error, "%s", strerror(errno));
    const char *name = basename(real_folder);
    const char *bundled = bundled_folder(arena, home, name);
    const char *file = manifest->executable ? manifest->executable : name;
    bool is_bundled = !manifest->executable &&
                      (is_among_sources(arena, real_folder) ||
                       paths_are_one_file(manifest_in(arena, folder), manifest_in(arena, bundled)));
    *executable = file[0] == '/'
                      ? arena_copy_string(arena, file)
                      : arena_printf(arena, "%s/%s", is_bundled ? bundled : real_folder, file);
    struct stat found;
    if (stat(*executable, &found) == 0)
        return !S_ISDIR(found.st_mode) || FAIL(error, "%s is a folder", *executable);
    if (errno != ENOENT)
        return FAIL(error, "%s: %s", *executable, strerror(errno));
    if (manifest->build || is_bundled)
        return FAIL(error, "not built; %srun `%s`",
                    manifest->needs ? arena_printf(arena, "it needs %s; ", manifest->needs) : "",
                    manifest->build ? manifest->build
                                    : arena_printf(arena, "make plugin-%s", name));
    if (!manifest->executable)
        return FAIL(error, "plugin.json has no \"executable\", and there is no %s", *executable);
    return FAIL(error, "plugin.json names %s, which does not exist", *executable);
}

static bool read_manifest(struct arena *arena, const char *folder, struct plugin_command *command,
                          const char **executable, struct error *error)
{
    json_error_t problem;
    struct manifest manifest = {.format = MANIFEST_FORMAT};
    json_t *json = json_file_read(manifest_in(arena, folder), error);
    if (!json)
        return false;
    bool is_read = false;
    if (json_unpack_ex(json, &problem, 0, "{s?I, s:s, s?s, s?s, s?s, s?b, s?I}", "format",
                       &manifest.format, "protocol", &manifest.protocol, "executable",
                       &manifest.executable, "build", &manifest.build, "needs", &manifest.needs,
                       "privileged", &manifest.is_privileged, "timeout", &manifest.timeout))
        error_set(
            error,
            "plugin.json: %s; format and timeout are whole numbers, privileged is true or false, "
            "and the rest are strings",
            problem.text);
    else if (manifest.format != MANIFEST_FORMAT)
        error_set(error, "plugin.json has format %lld; this runner reads format %d",
                  manifest.format, MANIFEST_FORMAT);
    else if (strcmp(manifest.protocol, "stream") != 0 && strcmp(manifest.protocol, "classic") != 0)
        error_set(error, "plugin.json: the protocol is '%s', not stream or classic",
                  manifest.protocol);
    else if (manifest.timeout < 0 || manifest.timeout > LONGEST_TIMEOUT_SECONDS)
        error_set(error, "plugin.json: the timeout is %lld, not from 0 to %d seconds",
                  manifest.timeout, LONGEST_TIMEOUT_SECONDS);
    else
        is_read =
            locate_executable(arena, command->choice.home, folder, &manifest, executable, error);
    command->is_classic = is_read && strcmp(manifest.protocol, "classic") == 0;
    command->keeps_privilege = manifest.is_privileged;
    command->timeout_seconds = (int)manifest.timeout;
    json_decref(json);
    return is_read;
}

static bool find_executable(struct arena *arena, struct plugin_command *command,
                            const char **executable, struct error *error)
{
    const char *path = command->choice.path;
    struct stat file;
    int problem = command->choice.is_bundled ? ENOENT : stat(path, &file) ? errno : 0;
    bool is_bare = !strchr(path, '/');
    if (!problem && !S_ISDIR(file.st_mode)) {
        if (strcmp(strrchr(path, '.') ?: "", ".so") == 0)
            return FAIL(error, "a library is no plugin; name sol_compat, with this as its options");
        command->is_classic = command->keeps_privilege = true;
        *executable = is_bare ? arena_printf(arena, "./%s", path) : path;
        return true;
    }
    if (!problem && access(manifest_in(arena, path), F_OK) == 0)
        return read_manifest(arena, path, command, executable, error);
    const char *bundled = bundled_folder(arena, command->choice.home, path);
    if (is_bare && access(manifest_in(arena, bundled), F_OK) == 0)
        return read_manifest(arena, bundled, command, executable, error);
    if (!problem)
        return FAIL(error, "this folder has no plugin.json");
    return FAIL(error, "%s%s", strerror(problem),
                is_bare ? ", and no bundled plugin has that name" : "");
}

static void add_word(struct arena *arena, struct plugin_command *command, struct text word)
{
    ARENA_APPEND(arena, command->words, command->word_count,
                 arena_copy(arena, word.data, word.size));
}

static bool add_launcher(struct arena *arena, struct plugin_command *command, struct error *error)
{
    wordexp_t split;
    if (wordexp(command->choice.launcher, &split, WRDE_NOCMD | WRDE_UNDEF) != 0)
        return FAIL(error, "the launcher '%s' is not one plain command; put it in a script",
                    command->choice.launcher);
    for (size_t i = 0; i < split.we_wordc; i++)
        add_word(arena, command, text_of(split.we_wordv[i]));
    wordfree(&split);
    return true;
}

bool plugin_resolve(struct arena *arena, struct plugin_choice choice,
                    struct plugin_command *command, struct error *error)
{
    *command = (struct plugin_command){.choice = choice};
    const char *executable;
    if (choice.service)
        return true;
    if (!find_executable(arena, command, &executable, error) ||
        (choice.launcher && !add_launcher(arena, command, error)))
        return FAIL_AT(error, "%s: ", choice.path);
    /* A launcher such as python3 needs no execute bit. */
    if (command->word_count == 0 && access(executable, X_OK) != 0)
        return FAIL(error, "%s: cannot be executed: %s", executable, strerror(errno));
    add_word(arena, command, text_of(executable));
    command->options_at = command->word_count;
    for (struct text rest = text_of(choice.options ? choice.options : ""); rest.size > 0;)
        add_word(arena, command, text_take_until(&rest, ' '));
    ARENA_APPEND(arena, command->words, command->word_count, NULL);
    command->word_count--;
    return true;
}

struct text plugin_base_name(const char *path)
{
    struct text last = text_of(path);
    for (struct text rest = last; rest.size > 0;)
        last = text_take_until(&rest, '/');
    return last;
}

const char *plugin_label(struct arena *arena, const struct plugin_choice *choice)
{
    return choice->options ? arena_printf(arena, "%s %s", choice->path, choice->options)
                           : choice->path;
}
