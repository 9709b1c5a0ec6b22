#include "runner/cli/solana/targets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    HIGHEST_LOG_LEVEL = 7
};

const struct flag solana_target_flag = {"solana-target", FLAG_VALUE, "TARGET",
                                        "The reference ($" REFERENCE_VARIABLE ", or agave)."};
const struct flag targets_flag = {"target", FLAG_REPEATED, "TARGET",
                                  "A library or a plugin to check ($" TARGET_VARIABLE ")."};
const struct flag target_flag = {"target", FLAG_VALUE, "TARGET", "A library or a plugin."};
const struct flag processes_flag = {"num-processes", FLAG_VALUE, "N",
                                    "Cases to run at once (all cores)."};
const struct flag log_level_flag = {"log-level", FLAG_VALUE, "N", "For sol_compat_init()."};
const struct flag debug_mode_flag = {"debug-mode", FLAG_SWITCH, NULL, "Run one case at a time."};
const struct flag randomize_flag = {"randomize-output-buffer", FLAG_SWITCH, NULL,
                                    "Fill a library's output buffer with random bytes."};

const char *variable_value(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *reference_of(const struct arguments *arguments)
{
    const char *name = arguments_value(arguments, &solana_target_flag);
    return name ?: variable_value(REFERENCE_VARIABLE) ?: AGAVE_PLUGIN;
}

bool targets_read(const struct arguments *arguments, struct targets *targets, struct error *error)
{
    FOR_EACH (item, arguments->items, arguments->count) {
        if (item->flag != &targets_flag && item->flag != &target_flag)
            continue;
        if (targets->count == MAX_RUNTIMES)
            return FAIL(error, "at most %d targets can run side by side", MAX_RUNTIMES);
        targets->names[targets->count++] = item->value;
    }
    if (targets->count == 0 && variable_value(TARGET_VARIABLE))
        targets->names[targets->count++] = variable_value(TARGET_VARIABLE);
    return targets->count > 0 ||
           FAIL(error, "name a library or a plugin with -t, or in " TARGET_VARIABLE);
}

/* An executable would be a classic plugin, which is for eBPF alone. */
static bool is_library(const char *name)
{
    struct stat file;
    return stat(name, &file) == 0 ? !S_ISDIR(file.st_mode) : strstr(name, ".so") != NULL;
}

bool target_is_hosted(const char *name)
{
    return is_library(name) || text_equals(plugin_base_name(name), AGAVE_PLUGIN);
}

static struct plugin_choice choice_of(struct arena *arena, const char *name, const char *options)
{
    if (!is_library(name))
        return (struct plugin_choice){.path = name,
                                      .options = target_is_hosted(name) ? options : NULL};
    return (struct plugin_choice){
        .path = LIBRARY_HOST,
        .is_bundled = true,
        .options = arena_printf(arena, "%s %s%s", options, name[0] == '-' ? "./" : "", name)};
}

bool targets_settings(const struct arguments *arguments, const struct targets *targets,
                      struct rig_settings *settings, struct error *error)
{
    uint64_t level = targets->log_level;
    if (!read_rig_flags(arguments, NULL, settings, error))
        return false;
    uint64_t jobs = settings->pools.jobs;
    if (!arguments_number(arguments, &processes_flag, 1, MOST_JOBS, &jobs, error) ||
        !arguments_number(arguments, &log_level_flag, 0, HIGHEST_LOG_LEVEL, &level, error))
        return false;
    settings->pools.jobs = arguments_switch(arguments, &debug_mode_flag) ? 1 : jobs;
    const char *options = arena_printf(
        arguments->arena, "--log-level %" PRIu64 "%s%s%s", level,
        arguments_switch(arguments, &randomize_flag) ? " --randomize-output-buffer" : "",
        targets->log_file ? " --log-file " : "", targets->log_file ? targets->log_file : "");
    settings->plugin_count = targets->count;
    for (size_t i = 0; i < targets->count; i++)
        settings->plugins[i] = choice_of(arguments->arena, targets->names[i], options);
    if (targets->reference)
        settings->reference = choice_of(arguments->arena, targets->reference, options);
    return true;
}

struct rig *targets_open(const struct arguments *arguments, const struct targets *targets,
                         struct error *error)
{
    struct rig_settings settings;
    struct rig *rig =
        targets_settings(arguments, targets, &settings, error) ? rig_open(&settings, error) : NULL;
    if (rig && !rig_await_ready(rig, error)) {
        rig_close(rig);
        return NULL;
    }
    return rig;
}
