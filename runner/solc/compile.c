#include "runner/solc/compile.h"

#include "isa/evm/solidity/compilation.h"
#include "isa/evm/solidity/compilation.pb-c.h"
#include "isa/evm/solidity/version.h"

bool solc_plugin_choice(struct arena *arena, const char *solc, const char *options,
                        struct plugin_choice *choice, struct error *error)
{
    if (solc && !*solc)
        return FAIL(error, "--solc takes a version or a path");
    /* A plugin's options are split at every space. */
    struct buffer words = {0};
    buffer_append_string(&words, "--solc ");
    for (const char *at = solc ? solc : DEFAULT_SOLC; *at; at++)
        buffer_printf(&words, *at == ' ' || *at == '%' ? "%%%02x" : "%c", *at);
    choice->path = "solc";
    choice->is_bundled = true;
    choice->options =
        ARENA_JOIN(arena, buffer_string(&words), options ? " " : "", options ? options : "");
    buffer_free(&words);
    return true;
}

json_t *solc_compile_on(struct rig *rig, struct arena *arena, const struct sources *sources,
                        json_t *settings, struct error *error)
{
    struct test_case test = compilation_case(arena, standard_json_input(arena, sources, settings));
    const struct trial *trial = rig_try(rig, &test, 1, false);
    if (!trial || trial->runs[0].omission != OMISSION_NONE) {
        error_set(error, "%s",
                  trial              ? trial->runs[0].omission_reason
                  : rig_failure(rig) ? rig_failure(rig)
                                     : "interrupted");
        return NULL;
    }
    const struct outcome *outcome = &trial->runs[0].job.outcome;
    if (outcome->status != STATUS_OK) {
        error_set(error, "solc: %s", outcome->message);
        return NULL;
    }
    const Compilation__Effects *effects =
        message_decode(arena, compilation_harness.effects, outcome->effects);
    json_t *output = effects ? json_loadb((const char *)effects->output.data, effects->output.len,
                                          JSON_ALLOW_NUL, NULL)
                             : NULL;
    const json_t *problem = standard_json_error(output);
    if (output && !problem)
        return output;
    error_set(error, "%s",
              problem ? standard_json_message(problem) : "solc did not answer in JSON");
    json_decref(output);
    return NULL;
}

json_t *solc_compile(struct arena *arena, const char *solc, const struct sources *sources,
                     json_t *settings, struct error *error)
{
    struct rig_settings rig_settings = {.plugin_count = 1, .pools.jobs = 1};
    struct rig *rig = solc_plugin_choice(arena, solc, NULL, rig_settings.plugins, error)
                          ? rig_open(&rig_settings, error)
                          : NULL;
    json_t *output = rig && rig_await_ready(rig, error)
                         ? solc_compile_on(rig, arena, sources, json_incref(settings), error)
                         : NULL;
    json_decref(settings);
    if (rig)
        rig_close(rig);
    return output;
}
