/* `runner plugins`: starts each bundled plugin, and says what it answers. */
#include "runner/cli/commands.h"
#include "runner/cli/shared_flags.h"
#include "runner/process/home.h"
#include "runner/support/printable.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

static void describe_offer(struct buffer *out, const struct offer *offer)
{
    const char *before = "; serves ";
    buffer_append_string(out, offer->runtime ? offer->runtime : "ready");
    for (size_t i = 0; harness_at(i); i++)
        if (offer->services[i].is_served) {
            buffer_printf(out, "%s%s", before, harness_at(i)->name);
            before = ", ";
        }
}

static void describe_plugin(struct rig_settings *settings, const char *name, const char *folder)
{
    struct error reason;
    struct buffer line = {0};
    settings->plugins[0] = (struct plugin_choice){.path = folder};
    struct rig *rig = rig_open(settings, &reason);
    buffer_printf(&line, "%-11s ", name);
    if (rig && rig_await_ready(rig, &reason)) {
        describe_offer(&line, rig_offer(rig, 0));
    } else {
        struct text cause = text_of(reason.message);
        if (text_take_prefix(&cause, folder))
            text_take_prefix(&cause, ": ");
        buffer_printf(&line, "cannot run: %s", cause.data);
    }
    if (rig)
        rig_close(rig);
    print_line(stdout, buffer_string(&line));
    fflush(stdout);
    buffer_free(&line);
}

static enum exit_status plugins_main(const struct arguments *arguments, struct error *error)
{
    struct arena *arena = arguments->arena;
    const char *bundled = home_path(arena, NULL, BUNDLED_PLUGINS);
    struct rig_settings settings;
    struct dirent **entries;
    if (arguments->count > 0)
        return UNUSABLE(error, "plugins takes no arguments");
    if (!read_rig_flags(arguments, NULL, &settings, error))
        return EXIT_UNUSABLE;
    int count = scandir(bundled, &entries, NULL, alphasort);
    if (count < 0)
        return UNUSABLE(error, "%s: %m", bundled);
    for (int i = 0; i < count; i++) {
        const char *folder = arena_printf(arena, "%s/%s", bundled, entries[i]->d_name);
        if (!*settings.interruption &&
            access(arena_printf(arena, "%s/plugin.json", folder), F_OK) == 0)
            describe_plugin(&settings, entries[i]->d_name, folder);
        free(entries[i]);
    }
    free(entries);
    return EXIT_PASSED;
}

const struct command plugins_command = {
    .name = "plugins",
    .operands = "",
    .summary = "List the bundled plugins, their runtimes, and what each one lacks.",
    .flags = (const struct flag *const[]){NULL},
    .run = plugins_main,
};
