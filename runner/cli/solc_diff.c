/* `runner solc-diff`: builds sources in many ways, calls every build, and compares. */
#include "isa/evm/solidity/version.h"
#include "runner/case/case_writer.h"
#include "runner/cli/commands.h"
#include "runner/cli/shared_flags.h"
#include "runner/cli/solc_flags.h"
#include "runner/solc/compile.h"
#include "runner/solc/diff/exploration.h"
#include "runner/solc/diff/inputs.h"
#include "runner/solc/diff/matrix_report.h"
#include "runner/support/files.h"
#include "runner/support/printable.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    DEFAULT_SEQUENCES = 100,
    EXIT_COMPILER_FAILED = 3,
};

static const struct flag calldata_flag = {"calldata", FLAG_REPEATED, "HEX",
                                          "Make these calls, in order, in place of random ones."};
static const struct flag sequences_flag = {"sequences", FLAG_VALUE, "N",
                                           "Random call sequences for each build (100)."};
static const struct flag seed_flag = {"seed", FLAG_VALUE, "S", "Which sequences (0)."};
static const struct flag contract_flag = {"contract", FLAG_VALUE, "NAME",
                                          "Deploy only this (every contract of the file)."};
static const struct flag build_flag = {"build", FLAG_REPEATED, "BUILD",
                                       "Make only these builds, such as legacy and ir+opt."};
static const struct flag steps_flag = {"optimizer-sequence", FLAG_VALUE, "STEPS",
                                       "The Yul optimiser's steps in every optimised build."};
static const struct flag cleanup_flag = {"optimizer-cleanup-sequence", FLAG_VALUE, "STEPS",
                                         "The steps that follow those."};
static const struct flag via_ir_flag = {"via-ir", FLAG_SWITCH, NULL,
                                        "With false, leave out the IR pipeline."};
static const struct flag evm_version_flag = {"evm-version", FLAG_VALUE, "NAME",
                                             "What to compile for (the compiler's default)."};
static const struct flag compile_timeout_flag = {
    "timeout", FLAG_VALUE, "SECONDS", "CPU time after which a build has hung (30, and 1 a KiB)."};
static const struct flag output_flag = {"output", FLAG_VALUE, "FILE",
                                        "Write what fails as a test, for `runner reduce`."};
static const struct flag afl_flag = {"afl", FLAG_SWITCH, NULL,
                                     "Read every file as an AFL input, whatever its name."};
static const struct flag abort_flag = {
    "abort", FLAG_SWITCH, NULL, "Read an AFL input from stdin; die by SIGABRT on a mismatch."};
static const struct flag quiet_flag = {"quiet", FLAG_SWITCH, NULL, "Print only the verdicts."};
static const struct flag verbose_flag = {"verbose", FLAG_SWITCH, NULL,
                                         "Print the table for each of several files too."};

struct group_of_inputs {
    enum matrix_verdict verdict;
    const char *cause;
    const char **paths;
    size_t count;
};

struct diff {
    const struct arguments *arguments;
    struct input_paths paths;
    struct rig *rig;
    struct bytes *calls;
    size_t call_count;
    uint64_t sequences;
    uint64_t seed;
    const char *steps; /* may be NULL */
    struct group_of_inputs *groups;
    size_t group_count;
};

static bool is_single(const struct diff *diff)
{
    return diff->paths.count == 1 && !diff->paths.has_folder;
}

static bool read_steps(struct diff *diff, struct error *error)
{
    const char *steps = arguments_value(diff->arguments, &steps_flag);
    const char *cleanup = arguments_value(diff->arguments, &cleanup_flag);
    if (!steps)
        return !cleanup || FAIL(error, "--%s needs --%s", cleanup_flag.name, steps_flag.name);
    char *joined = arena_printf(diff->arguments->arena, "%s%s%s", steps, cleanup ? ":" : "",
                                cleanup ? cleanup : "");
    char *end = joined;
    for (const char *at = joined; *at; at++) {
        if (!isalpha((uint8_t)*at) && !isspace((uint8_t)*at) && !strchr("[]:", *at))
            return FAIL(error, "--%s takes letters, brackets and a colon, not '%s'",
                        steps_flag.name, steps);
        if (!isspace((uint8_t)*at))
            *end++ = *at;
    }
    *end = '\0';
    diff->steps = joined;
    return true;
}

static bool add_calldata(struct diff *diff, const char *hex, struct error *error)
{
    struct arena *arena = diff->arguments->arena;
    struct buffer data = {0};
    bool is_read = strcmp(hex, "0x") == 0 || buffer_append_from_hex(&data, text_of(hex), error);
    ARENA_APPEND(arena, diff->calls, diff->call_count,
                 arena_copy_bytes(arena, buffer_bytes(&data)));
    buffer_free(&data);
    return is_read || FAIL_AT(error, "--calldata: ");
}

static bool read_flags(struct diff *diff, struct error *error)
{
    const struct arguments *arguments = diff->arguments;
    FOR_EACH (item, arguments->items, arguments->count)
        if ((!item->flag && !input_paths_add(arguments->arena, &diff->paths, item->value, error)) ||
            (item->flag == &calldata_flag && !add_calldata(diff, item->value, error)))
            return false;
    if (!arguments_value(arguments, NULL) && arguments_switch(arguments, &abort_flag))
        input_paths_add(arguments->arena, &diff->paths, "-", error);
    if (diff->paths.count == 0)
        return FAIL(error, "no inputs; give .sol or .yul files, AFL inputs, or folders of them");
    if (!is_single(diff) && arguments_value(arguments, &output_flag))
        return FAIL(error, "--output is for one input");
    diff->sequences = diff->call_count > 0 ? 0 : DEFAULT_SEQUENCES;
    return arguments_number(arguments, &sequences_flag, 0, MOST_RANDOM_SEQUENCES, &diff->sequences,
                            error) &&
           arguments_number(arguments, &seed_flag, 0, UINT64_MAX, &diff->seed, error) &&
           read_steps(diff, error);
}

static bool open_compilers(struct diff *diff, struct error *error)
{
    const struct arguments *arguments = diff->arguments;
    struct arena *arena = arguments->arena;
    struct rig_settings settings;
    int64_t limit = -1;
    if (!read_rig_flags(arguments, NULL, &settings, error) ||
        !arguments_seconds(arguments, &compile_timeout_flag, &limit, error))
        return false;
    const char *options =
        limit < 0 ? NULL : arena_printf(arena, "--compile_seconds %f", (double)limit / SECOND);
    settings.pools.timeout = 0;
    settings.plugin_count = 0;
    if (arguments_count(arguments, &solc_flag) > MAX_RUNTIMES)
        return FAIL(error, "at most %d compilers can be compared", MAX_RUNTIMES);
    FOR_EACH (item, arguments->items, arguments->count)
        if (item->flag == &solc_flag &&
            !solc_plugin_choice(arena, item->value, options,
                                &settings.plugins[settings.plugin_count++], error))
            return false;
    if (settings.plugin_count == 0)
        solc_plugin_choice(arena, NULL, options, &settings.plugins[settings.plugin_count++], error);
    diff->rig = rig_open(&settings, error);
    if (!diff->rig || !rig_await_ready(diff->rig, error))
        return false;
    for (size_t i = 0; diff->steps && i < settings.plugin_count; i++)
        if (!build_exists((struct build){.steps = diff->steps}, compiler_version(diff->rig, i)))
            return FAIL(error, "%s is too old for the steps '%s'", rig_offer(diff->rig, i)->runtime,
                        diff->steps);
    return true;
}

static void add_build(const struct diff *diff, struct arena *arena, solidity_context *context,
                      struct build build)
{
    const char *evm_version = arguments_value(diff->arguments, &evm_version_flag);
    bool wants_ir = !arguments_value(diff->arguments, &via_ir_flag) ||
                    arguments_switch(diff->arguments, &via_ir_flag);
    build.evm_version = build.evm_version ? build.evm_version : evm_version;
    build.steps = build.steps || !build.optimizes ? build.steps : diff->steps;
    if (wants_ir || build.pipeline != PIPELINE_IR)
        context_add_build(arena, context, build_name(arena, build));
}

/* Those of --build; or else the standard ones, and then any that the file names. */
static bool choose_builds(const struct diff *diff, struct arena *arena, solidity_context *context,
                          struct error *error)
{
    const struct arguments *arguments = diff->arguments;
    const char **names = NULL;
    size_t name_count = 0;
    size_t standard_count = 0;
    const struct build *standard = NULL;
    for (size_t i = 0; i < arguments->count; i++)
        if (arguments->items[i].flag == &build_flag)
            ARENA_APPEND(arena, names, name_count, arguments->items[i].value);
    if (name_count == 0) {
        standard = standard_builds(arena, context->is_yul, diff->steps, &standard_count);
        names = (const char **)context->builds;
        name_count = context->n_builds;
    }
    context->builds = NULL;
    context->n_builds = 0;
    for (size_t i = 0; i < standard_count + name_count; i++) {
        struct build build;
        if (i >= standard_count &&
            !build_parse(arena, text_of(names[i - standard_count]), &build, error))
            return false;
        add_build(diff, arena, context, i < standard_count ? standard[i] : build);
    }
    return true;
}

static void choose_calls(const struct diff *diff, struct arena *arena, solidity_context *context)
{
    const char *contract = arguments_value(diff->arguments, &contract_flag);
    context->contract = contract ? (char *)contract : context->contract;
    if (diff->call_count > 0) {
        context->sequences = NULL;
        context->n_sequences = 0;
        context->has_completes_calls = context->completes_calls = true;
        context_add_calls(arena, context, diff->calls, diff->call_count);
    }
    context_draw_sequences(context, diff->sequences, diff->seed);
    if (diff->sequences > 0 && diff->call_count == 0)
        context_explore(arena, diff->rig, context);
}

static void remember(struct diff *diff, const char *path, enum matrix_verdict verdict,
                     const char *cause)
{
    struct arena *arena = diff->arguments->arena;
    struct group_of_inputs *group = NULL;
    FOR_EACH (other, diff->groups, diff->group_count)
        if (other->verdict == verdict && strcmp(other->cause, cause) == 0)
            group = other;
    if (!group) {
        ARENA_APPEND(arena, diff->groups, diff->group_count,
                     (struct group_of_inputs){verdict, arena_copy_string(arena, cause), NULL, 0});
        group = &diff->groups[diff->group_count - 1];
    }
    ARENA_APPEND(arena, group->paths, group->count, path);
}

static void print_verdict(const struct diff *diff, const char *path, enum matrix_verdict verdict,
                          const char *cause)
{
    struct buffer line = {0};
    buffer_append_string(&line, matrix_verdict_name(verdict));
    if (!is_single(diff) || !arguments_switch(diff->arguments, &quiet_flag)) {
        buffer_append_string(&line, ": ");
        append_quoted(&line, path);
        buffer_append_string(&line, *cause ? " " : "");
        append_printable(&line, cause);
    }
    puts(buffer_string(&line));
    fflush(stdout);
    buffer_free(&line);
}

static void print_details(const struct diff *diff, struct arena *arena, const char *path,
                          const struct matrix *matrix)
{
    const char *contract = NULL;
    for (size_t i = 0; i < matrix->count && !contract; i++)
        contract = matrix->cells[i].behaviour->contract;
    const char *compilers = "";
    for (size_t i = 0; i < rig_settings(diff->rig)->plugin_count; i++)
        compilers = arena_printf(arena, "%s%s%s", compilers, i > 0 ? ", " : "",
                                 rig_offer(diff->rig, i)->runtime);
    print_line(stdout, arena_printf(arena, "%s%s%s, by %s", path, contract ? ": " : "",
                                    contract ? contract : "", compilers));
    if (contract || matrix->verdict != MATRIX_REFUSED)
        matrix_print_table(arena, diff->rig, matrix);
    matrix_print_evidence(arena, diff->rig, matrix);
}

/* False if the whole command must stop. */
static bool check_input(struct diff *diff, struct arena *arena, const char *path,
                        struct error *error)
{
    const struct arguments *arguments = diff->arguments;
    bool aborts = arguments_switch(arguments, &abort_flag);
    struct error problem;
    struct matrix matrix = {.verdict = MATRIX_REFUSED, .cause = "cannot be read"};
    solidity_context *context =
        input_read(arena, path, aborts || arguments_switch(arguments, &afl_flag), &problem);
    if (!context) {
        print_line(stderr, problem.message);
    } else {
        choose_calls(diff, arena, context);
        if (!choose_builds(diff, arena, context, error) ||
            !matrix_fill(arena, diff->rig, context, &matrix, error))
            return FAIL_AT(error, "%s: ", path);
        if (!arguments_switch(arguments, &quiet_flag) &&
            (is_single(diff) || arguments_switch(arguments, &verbose_flag)))
            print_details(diff, arena, path, &matrix);
    }
    print_verdict(diff, path, matrix.verdict, matrix.cause ? matrix.cause : "");
    remember(diff, path, matrix.verdict, matrix.cause ? matrix.cause : "");
    const char *output = arguments_value(arguments, &output_flag);
    if (!output || matrix.verdict < MATRIX_COMPILER_FAILED)
        return true;
    struct test_case test = matrix_to_case(arena, context, &matrix);
    return file_write(
        output, case_to_file(arena, &test, rig_offer(diff->rig, matrix.telling->compiler)->runtime),
        error);
}

static void print_groups(const struct diff *diff)
{
    struct arena *arena = diff->arguments->arena;
    printf("\n%zu inputs, by cause:\n", diff->paths.count);
    for (int verdict = MATRIX_VERDICT_COUNT; verdict-- > 0;) {
        FOR_EACH (group, diff->groups, diff->group_count) {
            if ((int)group->verdict != verdict)
                continue;
            print_line(stdout, arena_printf(arena, "%5zu %s%s%s", group->count,
                                            matrix_verdict_name(verdict), *group->cause ? ": " : "",
                                            group->cause));
            for (size_t i = 0; verdict >= MATRIX_COMPILER_FAILED && i < group->count; i++)
                print_line(stdout, arena_printf(arena, "        %s", group->paths[i]));
        }
    }
    if (diff->paths.passed_over > 0)
        printf("%zu other files are neither sources nor AFL inputs, or links that lead outside.\n",
               diff->paths.passed_over);
}

static enum exit_status conclude(const struct diff *diff)
{
    enum matrix_verdict verdict = MATRIX_UNCHECKED;
    for (size_t i = 0; i < diff->group_count; i++)
        verdict = larger_of(verdict, diff->groups[i].verdict);
    if (!is_single(diff))
        print_groups(diff);
    bool aborts = arguments_switch(diff->arguments, &abort_flag);
    if (verdict == MATRIX_MISMATCH && aborts) {
        fflush(stdout);
        abort();
    }
    if (verdict >= MATRIX_COMPILER_FAILED)
        return verdict == MATRIX_MISMATCH ? EXIT_FAILED : (enum exit_status)EXIT_COMPILER_FAILED;
    /* Most of what a fuzzer makes does not compile. */
    return verdict == MATRIX_MATCH || aborts ? EXIT_PASSED : EXIT_UNUSABLE;
}

static enum exit_status solc_diff_main(const struct arguments *arguments, struct error *error)
{
    struct diff diff = {.arguments = arguments};
    struct arena scratch = {0};
    bool is_done = read_flags(&diff, error) && open_compilers(&diff, error);
    for (size_t i = 0; is_done && i < diff.paths.count; i++) {
        arena_reset(&scratch);
        is_done = check_input(&diff, &scratch, diff.paths.items[i], error);
    }
    arena_free(&scratch);
    if (diff.rig)
        rig_close(diff.rig);
    return is_done ? conclude(&diff) : EXIT_UNUSABLE;
}

const struct command solc_diff_command = {
    .name = "solc-diff",
    .operands = "FILE.sol | FILE.yul | DIR...",
    .summary = "Check that solc's settings and versions agree on what a contract does.",
    .flags = (const struct flag *const[]){&solc_flag, &calldata_flag, &sequences_flag, &seed_flag,
                                          &contract_flag, &build_flag, &steps_flag, &cleanup_flag,
                                          &via_ir_flag, &evm_version_flag, &compile_timeout_flag,
                                          &output_flag, &afl_flag, &abort_flag, &quiet_flag,
                                          &verbose_flag, &jobs_flag, NULL},
    .run = solc_diff_main,
};
