/* Turns what the user typed for a plugin into a command: an executable is a classic plugin, a
 * folder has a plugin.json, and a bare name is a bundled plugin. */
#pragma once

#include "isa/support/arena.h"
#include "isa/support/text.h"

#define DEFAULT_PLUGIN "model"
#define LIBRARY_HOST "sol_compat"

struct plugin_choice {
    const char *path;
    const char *options;  /* split at every space, as bpf_conformance does; may be NULL */
    const char *launcher; /* split as a shell would, which runs no command; may be NULL */
    const char *home;     /* of the bundled plugins; see home.h */
    bool is_bundled;      /* even if a file here has that name */
    /* A runtime in this process, of which `path` is only the name. Otherwise NULL. */
    const struct plugin_service *service;
};

struct plugin_command {
    struct plugin_choice choice;
    bool is_classic;
    bool keeps_privilege; /* under sudo, it runs as root rather than as the calling user */
    int timeout_seconds;  /* that it usually needs; 0 if it does not say */
    /* The launcher's words, the executable, and then the options from `options_at`; ends in NULL.
     */
    const char **words;
    size_t word_count;
    size_t options_at;
};

bool plugin_resolve(struct arena *arena, struct plugin_choice choice,
                    struct plugin_command *command, struct error *error);

/* The last part of a path, which may end in a slash. */
struct text plugin_base_name(const char *path);
/* The path and the options, which tell one runtime of a run from another. */
const char *plugin_label(struct arena *arena, const struct plugin_choice *choice);

/* It cannot say what it has. */
static inline bool plugin_declares_nothing(const struct plugin_command *command)
{
    return command->is_classic || command->choice.service;
}

static inline bool plugin_has_launcher(const struct plugin_command *command)
{
    return command->options_at > 1;
}
