#include "runner/cli/repro/service.h"

#include "plugins/sdk/io.h"
#include "runner/cli/lifetime.h"
#include "runner/cli/solana/targets.h"
#include "runner/support/printable.h"

#include <stdlib.h>

#define ORIGIN_VARIABLE "OCTANE_API_ORIGIN"
#define DOWNLOAD_TIMEOUT (300 * SECOND)
enum {
    DEFAULT_AT_ONCE = 4,
    DEFAULT_RETRIES = 3,
    MOST_RETRIES = 10,
};

const struct flag origin_flag = {"api-origin", FLAG_VALUE, "URL",
                                 "Octane's address ($" ORIGIN_VARIABLE "); it has no default."};
const struct flag download_timeout_flag = {"download-timeout", FLAG_VALUE, "SECONDS",
                                           "For each attempt at a download (300); 0 for none."};
const struct flag retries_flag = {"retries", FLAG_VALUE, "N",
                                  "Further attempts after a fault that may pass (3)."};
const struct flag lineage_flag = {"lineage", FLAG_VALUE, "NAME", "The lineage, or fuzz target."};

const char *flag_or_variable(const struct arguments *arguments, const struct flag *flag,
                             const char *variable)
{
    return arguments_value(arguments, flag) ?: variable_value(variable);
}

bool takes_no_operand(const struct arguments *arguments, struct error *error)
{
    const char *word = arguments_value(arguments, NULL);
    return !word || FAIL(error, "unexpected '%s'; see --help", word);
}

bool read_transfer_flags(const struct arguments *arguments, struct transfer_settings *settings,
                         struct error *error)
{
    uint64_t retries = DEFAULT_RETRIES;
    *settings = (struct transfer_settings){.at_once = DEFAULT_AT_ONCE,
                                           .timeout = DOWNLOAD_TIMEOUT,
                                           .interruption = lifetime_defer_signals()};
    if (!arguments_number(arguments, &retries_flag, 0, MOST_RETRIES, &retries, error) ||
        !arguments_seconds(arguments, &download_timeout_flag, &settings->timeout, error))
        return false;
    settings->retries = retries;
    /* Google's libraries read this variable, but gcloud has its own. */
    const char *key_file = variable_value("GOOGLE_APPLICATION_CREDENTIALS");
    if (key_file)
        setenv("CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", key_file, false);
    return true;
}

bool read_origin_flag(const struct arguments *arguments, const struct transfer_settings *settings,
                      struct octane *octane, struct error *error)
{
    const char *origin = flag_or_variable(arguments, &origin_flag, ORIGIN_VARIABLE)
                             ?: variable_value("OCTANE_API_URL");
    *octane = (struct octane){.arena = arguments->arena,
                              .bundle = variable_value("OCTANE_BUNDLE_ID"),
                              .settings = settings};
    if (!origin)
        return FAIL(error, "give Octane's address with --api-origin, or in " ORIGIN_VARIABLE);
    return octane_set_origin(octane, origin, error);
}

void say(struct arena *arena, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_line(stdout, arena_vprintf(arena, format, values));
    va_end(values);
    fflush(stdout);
}
