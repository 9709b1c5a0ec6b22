/* `runner reduce`: the shrinking of a campaign, for one file. */
#include "runner/cli/commands.h"
#include "runner/cli/shared_flags.h"
#include "runner/cli/solc_flags.h"
#include "runner/fuzz/reducer.h"
#include "runner/support/files.h"

static const struct flag output_flag = {"output", FLAG_VALUE, "FILE",
                                        "Write here, not to standard output."};

static enum exit_status reduce_on(struct rig *rig, const struct arguments *arguments,
                                  const struct test_case *test, struct output_file *output,
                                  struct error *error)
{
    struct arena *arena = arguments->arena;
    const char *name = test_case_name(arena, test);
    struct finding finding;
    if (!reduce(rig, arena, test, &finding, error)) {
        error_prepend(error, "%s: ", name);
        return EXIT_UNUSABLE;
    }
    if (!finding.is_reduced)
        return UNUSABLE(error,
                        "%s: diverges, but cannot be reduced: the divergence does not repeat, or "
                        "it is a refusal that the ISA allows",
                        name);
    const char *origin = arena_printf(arena, "%s from %s.",
                                      rig_is_running(rig) ? "Reduced" : "Partly reduced", name);
    struct bytes text = finding_to_file(arena, rig, &finding, origin);
    fwrite(text.data, 1, text.size, output->stream);
    if (!output_commit(output, error))
        return EXIT_UNUSABLE;
    return rig_failure(rig) ? UNUSABLE(error, "%s", rig_failure(rig)) : EXIT_PASSED;
}

static enum exit_status reduce_main(const struct arguments *arguments, struct error *error)
{
    const char *path = arguments_value(arguments, NULL);
    struct test_case test;
    if (arguments_count(arguments, NULL) != 1)
        return UNUSABLE(error, "give one test file, or FILE:CASE");
    if (!case_load_one(arguments->arena, path, &test, error))
        return EXIT_UNUSABLE;
    if (!test.harness->shrink)
        return UNUSABLE(error, "%s cases cannot be reduced", test.harness->name);
    if (test.harness->is_defined && !test.harness->is_defined(&test, error)) {
        error_prepend(error, "%s: only a program with a defined result can be reduced; ", path);
        return EXIT_UNUSABLE;
    }
    const char *output_path = arguments_value(arguments, &output_flag);
    if (output_path && paths_are_one_file(test.path, output_path))
        return UNUSABLE(error, "--output would overwrite %s; give it a file of its own", test.path);
    /* A reduction can take an hour, so a bad path is told first. */
    struct output_file output;
    if (!output_open(&output, output_path ? output_path : "-", error))
        return EXIT_UNUSABLE;
    struct rig *rig = open_pair(arguments, test.harness, DEFAULT_TIMEOUT, error);
    enum exit_status status =
        rig ? reduce_on(rig, arguments, &test, &output, error) : EXIT_UNUSABLE;
    if (rig)
        rig_close(rig);
    output_discard(&output);
    return status;
}

const struct command reduce_command = {
    .name = "reduce",
    .operands = "FILE | FILE:CASE",
    .summary = "Shrink a case on which a runtime differs from the reference (model).",
    .flags = (const struct flag *const[]){PLUGIN_FLAGS, REFERENCE_FLAGS, MODE_FLAGS, &solc_flag,
                                          &output_flag, SELECTION_FLAGS, POOL_FLAGS, NULL},
    .run = reduce_main,
};
