/* The Solidity compiler as a runtime: it makes each build of a case, and runs it on the EVM. */
#include "isa/evm/solidity/compilation.pb-c.h"
#include "isa/evm/solidity/run/session.h"
#include "plugins/sdk/io.h"
#include "plugins/solc/compiler.h"

#include <stdlib.h>

struct solc {
    struct arena arena;
    struct compiler *compiler;
    struct evm *evm;
    bool builds_baseline;
    const char *forced_build; /* may be NULL */
};

static enum status refuse_context(struct plugin_call *call)
{
    error_set(&call->error, "the Context cannot be decoded");
    return STATUS_UNSUPPORTED;
}

static enum status compile_only(const void *state, struct plugin_call *call)
{
    const struct solc *solc = state;
    const Compilation__Context *context =
        message_decode(call->arena, &compilation__context__descriptor, call->context);
    struct bytes output;
    if (!context)
        return refuse_context(call);
    if (compiler_run(solc->compiler, call->arena, bytes_of_field(context->input), &output,
                     &call->error) != STATUS_OK)
        return STATUS_FAULT;
    Compilation__Effects effects = COMPILATION__EFFECTS__INIT;
    effects.has_output = true;
    effects.output = field_of_bytes(output);
    call->effects = message_encode(call->arena, &effects.base);
    return STATUS_OK;
}

static Solidity__Result make_build(struct compiler *compiler, struct arena *arena,
                                   const struct program *program, const char *name,
                                   struct deployables *deployables, struct error *why)
{
    struct build build;
    struct bytes output;
    if (!build_parse(arena, text_of(name), &build, why))
        return RESULT_BAD_SETTINGS;
    if ((build.pipeline == PIPELINE_YUL) != program->sources.is_yul) {
        error_set(why, "%s is no build of a %s source", name,
                  program->sources.is_yul ? "Yul" : "Solidity");
        return RESULT_BAD_SETTINGS;
    }
    if (!build_exists(build, compiler->version)) {
        error_set(why, "solc %s has no such build", compiler->full_version);
        return RESULT_ABSENT;
    }
    enum status status = compiler_run(
        compiler, arena, compiler_request(arena, program, build, compiler->version), &output, why);
    Solidity__Result result = status == STATUS_OK
                                  ? deployables_read(arena, program, output, deployables, why)
                              : status == STATUS_UNSUPPORTED ? RESULT_UNAVAILABLE
                                                             : RESULT_BROKEN;
    if (result == RESULT_BROKEN && build_is_unfinished(build, compiler->version))
        return RESULT_UNAVAILABLE;
    return result;
}

struct attempt {
    solidity_behaviour *behaviour;
    struct deployables deployables;
};

static struct attempt attempt_build(const struct solc *solc, struct arena *arena,
                                    const struct program *program, const char *name)
{
    struct attempt attempt = {.behaviour = NEW_SOLIDITY(arena, behaviour)};
    solidity_behaviour *behaviour = attempt.behaviour;
    struct error why = {0};
    behaviour->build = (char *)name;
    behaviour->has_result = behaviour->has_code_size = true;
    behaviour->result =
        make_build(solc->compiler, arena, program, name, &attempt.deployables, &why);
    if (behaviour->result != RESULT_BUILT) {
        behaviour->message = arena_printf(arena, "%s", why.message);
        return attempt;
    }
    behaviour->contract = (char *)attempt.deployables.items[0].contract;
    behaviour->code_size = attempt.deployables.items[0].code.size;
    return attempt;
}

static bool is_same_code(struct deployables left, struct deployables right)
{
    return left.count == 1 && right.count == 1 && left.items[0].library_count == 0 &&
           bytes_equal(left.items[0].code, right.items[0].code);
}

static void run_build(const struct solc *solc, struct arena *arena, const struct program *program,
                      struct attempt *attempts, size_t index)
{
    struct attempt *attempt = &attempts[index];
    for (size_t i = 0; i < index; i++) {
        if (is_same_code(attempts[i].deployables, attempt->deployables)) {
            attempt->behaviour->runs = attempts[i].behaviour->runs;
            attempt->behaviour->n_runs = attempts[i].behaviour->n_runs;
            return;
        }
    }
    session_run(arena, solc->evm, program, attempt->deployables, attempt->behaviour);
}

static enum status build_and_run(const void *state, struct plugin_call *call)
{
    const struct solc *solc = state;
    struct arena *arena = call->arena;
    const solidity_context *context =
        message_decode(arena, &solidity__context__descriptor, call->context);
    if (!context || context->n_sources == 0)
        return refuse_context(call);
    struct program program = program_of(arena, context);
    const char *only = solc->builds_baseline ? context->baseline : solc->forced_build;
    size_t count = only ? 1 : context->n_builds;
    struct attempt *attempts = ARENA_NEW(arena, struct attempt, count);
    solidity_effects *effects = NEW_SOLIDITY(arena, effects);
    for (size_t i = 0; i < count; i++) {
        attempts[i] = attempt_build(solc, arena, &program, only ? only : context->builds[i]);
        solidity_behaviour *behaviour = attempts[i].behaviour;
        /* What only some settings refuse, such as msize() under the optimiser, is no refusal. */
        if (i == 0 && behaviour->result == RESULT_REFUSED &&
            (strcmp(behaviour->build, context->baseline) == 0 ||
             attempt_build(solc, arena, &program, context->baseline).behaviour->result ==
                 RESULT_REFUSED)) {
            error_set(&call->error, "%s", behaviour->message);
            return STATUS_REJECTED;
        }
        if (behaviour->result == RESULT_BUILT)
            run_build(solc, arena, &program, attempts, i);
        ARENA_APPEND(arena, effects->behaviours, effects->n_behaviours, behaviour);
    }
    call->effects = message_encode(arena, &effects->base);
    return STATUS_OK;
}

static bool take_options(struct plugin *plugin, struct solc *solc, struct error *error)
{
    const char *seconds = plugin_take_value(plugin, "--compile_seconds");
    char *end = "";
    double limit = seconds ? strtod(seconds, &end) * SECOND : 0;
    if (*end || end == seconds || !(limit >= 0 && limit < 1e18))
        return FAIL(error, "--compile_seconds takes a number, not '%s'", seconds);
    solc->compiler->time_limit = seconds ? (int64_t)limit : -1;
    solc->builds_baseline = plugin_take_option(plugin, "--baseline");
    solc->forced_build = plugin_take_value(plugin, "--build");
    if (solc->builds_baseline && solc->forced_build)
        return FAIL(error, "give --baseline or --build, not both");
    return !solc->forced_build ||
           build_parse(&solc->arena, text_of(solc->forced_build), &(struct build){0}, error);
}

/* %20 is a space, and %25 a percent sign. NULL stays NULL. */
static const char *unescaped(struct arena *arena, const char *word)
{
    char *plain = (char *)arena_copy_string(arena, word);
    for (char *at = plain; at && (at = strchr(at, '%')); at++) {
        if (strncmp(at, "%20", 3) == 0 || strncmp(at, "%25", 3) == 0) {
            *at = at[2] == '0' ? ' ' : '%';
            memmove(at + 1, at + 3, strlen(at + 3) + 1);
        }
    }
    return plain;
}

static bool start(struct plugin *plugin, void *data, struct error *error)
{
    static const struct plugin_service services[] = {
        {.harness = "solidity", .handler = build_and_run},
        {.harness = "yul", .handler = build_and_run},
        {.harness = "standard-json", .handler = compile_only},
    };
    struct solc *solc = data;
    const char *choice = unescaped(&solc->arena, plugin_take_value(plugin, "--solc"));
    struct compiler *compiler = solc->compiler = ARENA_NEW(&solc->arena, struct compiler, 1);
    if (!take_options(plugin, solc, error) ||
        !compiler_find(&solc->arena, plugin, choice, compiler, error))
        return false;
    plugin_describe(plugin,
                    arena_printf(&solc->arena, "solc%s %s", compiler->is_javascript ? "-js" : "",
                                 compiler->full_version),
                    false);
    for (size_t i = 0; i < COUNT_OF(services); i++) {
        struct plugin_service service = services[i];
        service.state = solc;
        service.isa_version = compiler->version;
        plugin_serve(plugin, &service);
    }
    return true;
}

int main(int argc, char **argv)
{
    struct solc solc = {.evm = evm_new((struct evm_rules){.fork = EVM_LATEST_FORK})};
    int status = plugin_main(start, &solc, argc, argv);
    evm_free(solc.evm);
    arena_free(&solc.arena);
    return status;
}
