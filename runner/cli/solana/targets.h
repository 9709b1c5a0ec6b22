/* Targets: what `-s` and `-t` name, each a `sol_compat` library or a plugin. */
#pragma once

#include "isa/solana/harnesses.h"
#include "runner/cli/shared_flags.h"

#define REFERENCE_VARIABLE "SOLFUZZ_TARGET"
#define TARGET_VARIABLE "FIREDANCER_TARGET"
#define AGAVE_PLUGIN "agave"

extern const struct flag solana_target_flag, targets_flag, target_flag, processes_flag,
    log_level_flag, debug_mode_flag, randomize_flag;
#define PROCESS_FLAGS &processes_flag, &log_level_flag, &debug_mode_flag, &timeout_flag

/* Firedancer's levels. */
enum {
    NOTICE_LOG = 2,
    QUIET_LOG = 5,
};

struct targets {
    const char *names[MAX_RUNTIMES];
    size_t count;
    const char *reference; /* may be NULL */
    unsigned log_level;    /* unless the user gives one */
    const char *log_file;  /* for what libraries print; may be NULL */
};

/* NULL if it is unset or empty. */
const char *variable_value(const char *name);

/* `-s`, or else its variable, or else Agave. */
const char *reference_of(const struct arguments *arguments);
/* Each `-t`, or else its variable. Fails if there is neither. */
bool targets_read(const struct arguments *arguments, struct targets *targets, struct error *error);

/* The reference is the last. */
static inline const char *target_name(const struct targets *targets, size_t runtime)
{
    return runtime < targets->count ? targets->names[runtime] : targets->reference;
}

/* Whether the sol_compat host runs it. */
bool target_is_hosted(const char *name);
bool targets_settings(const struct arguments *arguments, const struct targets *targets,
                      struct rig_settings *settings, struct error *error);
/* A rig that is ready. */
struct rig *targets_open(const struct arguments *arguments, const struct targets *targets,
                         struct error *error);
