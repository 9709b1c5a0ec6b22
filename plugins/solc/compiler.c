#include "plugins/solc/compiler.h"

#include "isa/evm/solidity/cause.h"
#include "isa/evm/solidity/version.h"
#include "isa/support/embed.h"
#include "plugins/sdk/io.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_WITH_STANDARD_JSON SOLC_VERSION(4, 11)
#define LEAST_TIME_LIMIT (30 * SECOND)

EMBED_FILE(solcjs_source, "plugins/solc/solcjs.js");

/* Ends in NULL. solc recurses deeply, so Node.js gets half of the usual 8 MiB of stack. */
static const char *const *command_of(struct arena *arena, const struct compiler *compiler,
                                     const char *option)
{
    const char *native[] = {compiler->path, option, NULL};
    const char *node[] = {"node", "--stack-size=4000", "-e",   solcjs_source,
                          "--",   compiler->path,      option, NULL};
    return compiler->is_javascript ? arena_copy(arena, node, sizeof node)
                                   : arena_copy(arena, native, sizeof native);
}

static bool ask_version(struct arena *arena, struct compiler *compiler, struct error *error)
{
    const char *said = process_output(arena, command_of(arena, compiler, "--version"), error);
    if (!said)
        return false;
    const char *label = strstr(said, "Version: ");
    struct text rest = text_of(label ? label + strlen("Version: ") : "");
    struct text version = text_take_word(&rest);
    compiler->full_version = arena_copy(arena, version.data, version.size);
    compiler->version = solc_version_of(compiler->full_version);
    return compiler->version >= FIRST_WITH_STANDARD_JSON ||
           FAIL(error, "%s is not solc 0.4.11 or later; its --version says '%.200s'",
                compiler->path, said);
}

static const char *cache_folder(struct arena *arena, struct error *error)
{
    const char *own = getenv("LOCKSTEP_CACHE");
    const char *common = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    const char *folder = own && *own         ? arena_printf(arena, "%s/solc", own)
                         : common && *common ? arena_printf(arena, "%s/lockstep/solc", common)
                         : home && *home     ? arena_printf(arena, "%s/.cache/lockstep/solc", home)
                                             : "";
    if (folder[0] == '/')
        return folder;
    error_set(error, "there is no cache for solc; set LOCKSTEP_CACHE to an absolute path");
    return NULL;
}

/* Takes soljson.js out of npm's package, of which nothing else is run. */
static bool download(struct arena *arena, const char *version, const char *folder,
                     struct error *error)
{
    const char *package = arena_printf(arena, "solc@%s", version);
    const char *archive = arena_printf(arena, "%s/solc-%s.tgz", folder, version);
    const char *pack[] = {"npm",   "pack", "--loglevel=error", "--pack-destination", folder,
                          package, NULL};
    const char *unpack[] = {
        "tar", "-xzf", archive, "-C", folder, "--strip-components=1", "package/soljson.js", NULL};
    struct compiler fetched = {.path = arena_printf(arena, "%s/soljson.js", folder),
                               .is_javascript = true};
    if (!process_output(arena, pack, error) || !process_output(arena, unpack, error) ||
        !ask_version(arena, &fetched, error))
        return false;
    return fetched.version == solc_version_of(version) ||
           FAIL(error, "npm's package holds solc %s", fetched.full_version);
}

/* The file appears whole or not at all. */
static bool install(struct arena *arena, const char *version, const char *cache, const char *path,
                    struct error *error)
{
    char *folder = arena_printf(arena, "%s/partial-XXXXXX", cache);
    if (!mkdtemp(folder))
        return FAIL(error, "%s: %s", cache, strerror(errno));
    bool is_installed = download(arena, version, folder, error) &&
                        (rename(arena_printf(arena, "%s/soljson.js", folder), path) == 0 ||
                         FAIL(error, "%s: %s", path, strerror(errno)));
    process_output(arena, (const char *[]){"rm", "-r", folder, NULL}, &(struct error){0});
    return is_installed;
}

static bool is_version(const char *choice)
{
    const char *suffix = choice + strspn(choice, "0123456789.");
    return solc_version_of(choice) && (!*suffix || strcmp(suffix, "-fixed") == 0);
}

/* Installs it only with a `plugin` through which to say so. */
static bool find_in_cache(struct arena *arena, struct plugin *plugin, const char *version,
                          struct compiler *compiler, struct error *error)
{
    const char *cache = cache_folder(arena, error);
    if (!cache)
        return false;
    compiler->path = arena_printf(arena, "%s/soljson-%s.js", cache, version);
    compiler->is_javascript = true;
    compiler->full_version = version;
    compiler->version = solc_version_of(version);
    if (compiler->version < FIRST_WITH_STANDARD_JSON)
        return FAIL(error, "solc %s has no standard JSON, which came with 0.4.11", version);
    if (access(compiler->path, R_OK) == 0)
        return true;
    if (!plugin)
        return FAIL(error, "solc is not in the cache; the option --solc %s installs it from npm",
                    version);
    if (!process_output(arena, (const char *[]){"mkdir", "-p", cache, NULL}, error))
        return false;
    /* A plugin and its reference start together, and often want the same version. */
    int lock = open(cache, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    bool is_there = access(compiler->path, R_OK) == 0;
    if (!is_there) {
        plugin_announce(plugin,
                        arena_printf(arena, "Installing solc %s from npm into %s", version, cache));
        is_there = install(arena, version, cache, compiler->path, error);
    }
    io_close(&lock);
    return is_there || FAIL_AT(error, "cannot install solc %s: ", version);
}

static bool find_at_path(struct arena *arena, const char *path, struct compiler *compiler,
                         struct error *error)
{
    struct stat file;
    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        path = arena_printf(arena, "%s/soljson.js", path);
    char *real = realpath(path, NULL);
    if (!real && strchr(path, '/'))
        return FAIL(error, "%s: %s", path, strerror(errno));
    compiler->path = arena_copy_string(arena, real ? real : path);
    free(real);
    const char *extension = strrchr(compiler->path, '.');
    compiler->is_javascript = extension && strcmp(extension, ".js") == 0;
    return ask_version(arena, compiler, error) ||
           FAIL_AT(error, "--solc takes a version such as " DEFAULT_SOLC ", latest, or a path; ");
}

bool compiler_find(struct arena *arena, struct plugin *plugin, const char *choice,
                   struct compiler *compiler, struct error *error)
{
    if (!choice)
        return find_in_cache(arena, NULL, DEFAULT_SOLC, compiler, error);
    if (strcmp(choice, "latest") == 0) {
        choice =
            process_output(arena, (const char *[]){"npm", "view", "solc", "version", NULL}, error);
        if (!choice)
            return FAIL_AT(error, "cannot learn which solc is the latest: ");
        if (!is_version(choice))
            return FAIL(error, "npm calls the latest solc '%.200s'", choice);
    }
    const char *version = choice + (choice[0] == 'v');
    return is_version(version) ? find_in_cache(arena, plugin, version, compiler, error)
                               : find_at_path(arena, choice, compiler, error);
}

static enum status explain_death(const struct compiler *compiler, struct error *error)
{
    const struct process *process = &compiler->process;
    struct text complaint = buffer_text(&process->complained);
    struct buffer message = {0};
    describe_death(&message, process->wait_status, complaint);
    error_set(error, "the compiler %s", buffer_string(&message));
    buffer_free(&message);
    /* These are limits of Node.js or of the machine, and no fault of solc's. */
    static const char *const shortages[] = {
        "out of memory",         "Out of memory", "Failed to reserve",
        "Cannot enlarge memory", "(OOM)",         "std::bad_alloc"};
    for (size_t i = 0; i < COUNT_OF(shortages); i++) {
        if (text_contains(complaint, shortages[i])) {
            error_set(error, "the compiler ran out of memory");
            return STATUS_UNSUPPORTED;
        }
    }
    bool has_run_out =
        (WIFSIGNALED(process->wait_status) && WTERMSIG(process->wait_status) == SIGKILL) ||
        (compiler->is_javascript && text_contains(complaint, "Maximum call stack size"));
    return has_run_out ? STATUS_UNSUPPORTED : STATUS_CRASH;
}

enum status compiler_run(struct compiler *compiler, struct arena *arena, struct bytes input,
                         struct bytes *output, struct error *error)
{
    struct process *process = &compiler->process;
    if (!process->pid &&
        !process_start(process, command_of(arena, compiler, "--standard-json"), error))
        return STATUS_UNSUPPORTED;
    /* In JSON, a line can end only between tokens. */
    uint8_t *line = arena_allocate(arena, input.size + 1);
    for (size_t i = 0; i < input.size; i++)
        line[i] = input.data[i] == '\n' ? ' ' : input.data[i];
    line[input.size] = '\n';
    int64_t limit = compiler->time_limit >= 0
                        ? compiler->time_limit
                        : LEAST_TIME_LIMIT + (int64_t)(input.size / KIB) * SECOND;
    enum process_state state =
        process_ask(process, (struct bytes){line, input.size + 1}, compiler->is_javascript, limit);
    if (state == PROCESS_OVERDUE) {
        error_set(error, HANG_MESSAGE " after %g s of CPU time", (double)limit / SECOND);
        return STATUS_TIMEOUT;
    }
    if (state == PROCESS_ENDED && (process->wait_status != 0 || process->said.size == 0))
        return explain_death(compiler, error);
    *output = buffer_bytes(&process->said);
    return STATUS_OK;
}
