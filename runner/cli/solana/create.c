/* `runner create-fixtures`: Contexts, with a reference's Effects. */
#include "isa/solana/programs.h"
#include "runner/cli/solana/batch.h"
#include "runner/cli/solana/commands.h"

static const struct flag readable_flag = {"readable", FLAG_SWITCH, NULL,
                                          "Write text, as .fix.txt."};
static const struct flag keep_passing_flag = {"keep-passing", FLAG_SWITCH, NULL,
                                              "Only cases on which all targets agree."};
static const struct flag group_flag = {"group-by-program", FLAG_SWITCH, NULL,
                                       "Sort Instr fixtures into a folder for each program."};

static bool targets_agree(struct batch *batch, struct trial *trial)
{
    for (size_t i = 0; batch->targets.reference && i < batch->targets.count; i++) {
        struct verdict verdict = judge(batch->rig, trial, i);
        if (verdict.kind != VERDICT_PASS) {
            batch_print(VERDICT_SKIP, trial->test.path, batch->targets.names[i], verdict.message);
            batch->skipped++;
            return false;
        }
    }
    return true;
}

static bool receive(void *owner, struct trial *trial)
{
    struct batch *batch = owner;
    const struct arguments *arguments = batch->arguments;
    const char *path = trial->test.path;
    struct fixture fixture;
    struct bytes effects;
    struct error error;
    size_t reference = batch->targets.reference ? batch->targets.count : 0;
    if (!batch_effects(batch, trial, reference, true, &effects) || !targets_agree(batch, trial))
        return true;
    if (!batch_read(batch, &trial->arena, path, &fixture, &error)) {
        batch_fail(batch, path, error.message);
        return true;
    }
    fixture.context = trial->test.context;
    fixture.is_context_alone = false;
    fixture.has_effects = true;
    fixture.effects = effects;
    if (fixture.encoding == ENCODING_TEXT)
        fixture.encoding = ENCODING_PROTOBUF;
    read_format_flag(arguments, &fixture.encoding, &error);
    bool is_text = arguments_switch(arguments, &readable_flag);
    if (is_text)
        fixture.encoding = ENCODING_TEXT;
    const char *folder = arguments_switch(arguments, &group_flag)
                             ? solana_program_name(&trial->arena, &trial->test)
                             : NULL;
    batch_write(batch, folder, path, is_text ? TEXT_FIXTURE_EXTENSION : FIXTURE_EXTENSION,
                &fixture);
    return true;
}

static enum exit_status create_fixtures(const struct arguments *arguments, struct error *error)
{
    struct batch batch = {.targets.log_level = QUIET_LOG};
    struct targets *targets = &batch.targets;
    bool compares = arguments_switch(arguments, &keep_passing_flag);
    *(compares ? &targets->reference : &targets->names[targets->count++]) = reference_of(arguments);
    if (!read_format_flag(arguments, &(enum fixture_encoding){0}, error) ||
        (compares && !targets_read(arguments, targets, error)) ||
        !batch_open(&batch, arguments, NULL, error) || !batch_open_output(&batch, NULL, error) ||
        !batch_start(&batch, error) || !batch_run(&batch, NULL, receive, error))
        return batch_abandon(&batch);
    printf("%zu total files seen\n%zu files successfully written\n", batch.files.count, batch.done);
    return batch_finish(&batch, error);
}

const struct command create_fixtures_command = {
    .name = "create-fixtures",
    .operands = "",
    .summary = "Solana: make fixtures of Contexts, with a reference's Effects.",
    .flags =
        (const struct flag *const[]){&input_flag, &output_dir_flag, &solana_target_flag,
                                     &targets_flag, &harness_flag, PROCESS_FLAGS, &readable_flag,
                                     &format_flag, &keep_passing_flag, &group_flag, NULL},
    .short_flags = (const struct short_flag[]){SOLANA_SHORT_FLAGS,
                                               {"d", &debug_mode_flag},
                                               {"r", &readable_flag},
                                               {"k", &keep_passing_flag},
                                               {"g", &group_flag},
                                               {0}},
    .run = create_fixtures,
};
