/* `runner list-harness-types` and `runner check-deps`: what there is to run, and to run it on. */
#include "isa/solana/harnesses.h"
#include "runner/cli/solana/commands.h"
#include "runner/cli/solana/targets.h"
#include "runner/support/printable.h"

static enum exit_status list_harness_types(const struct arguments *arguments, struct error *error)
{
    (void)error;
    puts("Available harness types:");
    FOR_EACH (harness, solana_harnesses, SOLANA_KIND_COUNT)
        printf("- %-21s %-18s %s_v1\n",
               arena_printf(arguments->arena, "%sHarness", harness->row.name),
               harness->context_extension, harness->stem);
    return EXIT_PASSED;
}

/* Starts the target, and prints what it serves or why it cannot. */
static bool check_target(const struct arguments *arguments, const char *title, const char *name)
{
    struct error error;
    struct buffer line = {0};
    struct rig *rig = targets_open(
        arguments, &(struct targets){.names = {name}, .count = 1, .log_level = QUIET_LOG}, &error);
    if (rig) {
        const struct offer *offer = rig_offer(rig, 0);
        buffer_printf(&line, "[OK] %s (%s):", title, offer->runtime ? offer->runtime : name);
        for (size_t i = 0; i < SOLANA_KIND_COUNT; i++)
            if (offer->services[harness_index(&solana_harnesses[i].row)].is_served)
                buffer_printf(&line, " %s", solana_harnesses[i].row.name);
        rig_close(rig);
    } else {
        buffer_printf(&line, "[MISSING] %s (%s)", title, error.message);
    }
    print_line(stdout, buffer_string(&line));
    buffer_free(&line);
    return rig;
}

static enum exit_status check_deps(const struct arguments *arguments, struct error *error)
{
    static const char *const plugins[] = {DEFAULT_PLUGIN, "sbpf", AGAVE_PLUGIN};
    static const char *const variables[] = {REFERENCE_VARIABLE, TARGET_VARIABLE};
    struct plugin_command host;
    bool is_ready = plugin_resolve(arguments->arena,
                                   (struct plugin_choice){.path = LIBRARY_HOST, .is_bundled = true},
                                   &host, error);
    printf("[%s] " LIBRARY_HOST ", which hosts libraries\n", is_ready ? "OK" : "MISSING");
    for (size_t i = 0; i < COUNT_OF(plugins); i++)
        check_target(arguments, plugins[i], plugins[i]);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *name = variable_value(variables[i]);
        if (name)
            is_ready &= check_target(arguments, variables[i], name);
        else
            printf("[UNSET] %s\n", variables[i]);
    }
    return is_ready ? EXIT_PASSED : EXIT_FAILED;
}

static const struct flag *const no_flags[] = {NULL};

const struct command list_harness_types_command = {
    .name = "list-harness-types",
    .operands = "",
    .summary = "Solana: list the harnesses, with their extensions and entry points.",
    .flags = no_flags,
    .run = list_harness_types,
};

const struct command check_deps_command = {
    .name = "check-deps",
    .operands = "",
    .summary = "Solana: start each known target, and list what it serves.",
    .flags = no_flags,
    .run = check_deps,
};
