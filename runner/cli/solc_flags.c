#include "runner/cli/solc_flags.h"

#include "isa/evm/solidity/solidity.h"
#include "isa/evm/solidity/version.h"
#include "runner/cli/shared_flags.h"
#include "runner/solc/compile.h"

enum {
    OLDEST_GENERATED_SERIES = 6
};

const struct flag solc_flag = {"solc", FLAG_REPEATED, "VERSION|PATH",
                               "The Solidity compiler; give several to compare them (" DEFAULT_SOLC
                               ")."};

bool needs_compiler(const struct harness *harness)
{
    return harness == &solidity_harness || harness == &yul_harness;
}

bool choose_compilers(const struct arguments *arguments, const struct harness *harness,
                      struct rig_settings *settings, struct error *error)
{
    const char *first = arguments_value(arguments, &solc_flag);
    const char *last = NULL;
    for (size_t i = 0; i < arguments->count; i++)
        last = arguments->items[i].flag == &solc_flag ? arguments->items[i].value : last;
    if (!needs_compiler(harness))
        return !first || FAIL(error, "--solc is for Solidity and Yul, not for %s", harness->name);
    if (arguments_count(arguments, &solc_flag) > 2)
        return FAIL(error, "give one --solc to test, and at most one more as the reference");
    bool names_plugin = arguments_value(arguments, &plugin_path_flag);
    bool names_reference = arguments_value(arguments, &reference_flag);
    if (first && (names_plugin || names_reference))
        return FAIL(error, "give --solc, or --plugin_path and --reference, not both");
    struct plugin_choice *plugin = settings->plugins;
    struct plugin_choice *reference = &settings->reference;
    if (!names_plugin &&
        !solc_plugin_choice(arguments->arena, first, plugin->options, plugin, error))
        return false;
    if (names_reference)
        return true;
    if (names_plugin)
        return FAIL(error, "with --plugin_path, name a --reference too; or give --solc alone");
    const char *options = reference->options
                              ? arena_printf(arguments->arena, "--baseline %s", reference->options)
                              : "--baseline";
    return solc_plugin_choice(arguments->arena, last, options, reference, error);
}

bool compilers_are_comparable(const struct rig *rig, const struct harness *harness,
                              struct error *error)
{
    uint32_t plugin = SOLC_MINOR(rig_features(rig, 0, harness).version);
    uint32_t reference = SOLC_MINOR(rig_features(rig, 1, harness).version);
    if (needs_compiler(harness) && smaller_of(plugin, reference) < OLDEST_GENERATED_SERIES)
        return FAIL(error, "the generators need solc 0.%d or later", OLDEST_GENERATED_SERIES);
    return harness != &solidity_harness || plugin == reference ||
           FAIL(error, "solc 0.%u and 0.%u differ in the language; name two of one series", plugin,
                reference);
}
