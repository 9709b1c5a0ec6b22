/* The commands that only read files, or write them in another form. */
#include "runner/cli/solana/batch.h"
#include "runner/cli/solana/commands.h"

/* Counts the file as done or failed. */
typedef void fixture_handler(struct batch *batch, struct arena *arena, const char *path,
                             struct fixture *fixture);

static enum exit_status handle_each(const struct arguments *arguments,
                                    bool (*is_wanted)(const char *name), fixture_handler *handle,
                                    bool writes, struct error *error)
{
    struct batch batch = {0};
    if (!read_format_flag(arguments, &(enum fixture_encoding){0}, error) ||
        !batch_open(&batch, arguments, is_wanted, error) ||
        (writes && !batch_open_output(&batch, NULL, error)))
        return batch_abandon(&batch);
    struct arena arena = {0};
    FOR_EACH (file, batch.files.items, batch.files.count) {
        arena_reset(&arena);
        struct fixture fixture;
        struct error problem;
        if (!file->problem && batch_read(&batch, &arena, file->path, &fixture, &problem))
            handle(&batch, &arena, file->path, &fixture);
        else
            batch_fail(&batch, file->path, file->problem ? file->problem : problem.message);
    }
    arena_free(&arena);
    batch_commit(&batch);
    printf("%zu total files seen\n%zu files %s\n", batch.files.count, batch.done,
           writes ? "successfully written" : "are valid");
    return batch_finish(&batch, error);
}

static void decode(struct batch *batch, struct arena *arena, const char *path,
                   struct fixture *fixture)
{
    (void)arena;
    fixture->encoding = ENCODING_TEXT;
    batch_write(batch, NULL, path, TEXT_EXTENSION, fixture);
}

static void encode(struct batch *batch, struct arena *arena, const char *path,
                   struct fixture *fixture)
{
    (void)arena;
    fixture->encoding = ENCODING_PROTOBUF;
    read_format_flag(batch->arguments, &fixture->encoding, &(struct error){0});
    const char *extension =
        fixture->is_context_alone ? fixture->harness->context_extension : FIXTURE_EXTENSION;
    batch_write(batch, NULL, path, extension, fixture);
}

static void extract_context(struct batch *batch, struct arena *arena, const char *path,
                            struct fixture *fixture)
{
    (void)arena;
    fixture->is_context_alone = true;
    if (fixture->encoding == ENCODING_TEXT)
        fixture->encoding = ENCODING_PROTOBUF;
    batch_write(batch, NULL, path, CONTEXT_EXTENSION, fixture);
}

static void validate(struct batch *batch, struct arena *arena, const char *path,
                     struct fixture *fixture)
{
    static const char *const encodings[] = {"protobuf", "text", "FlatBuffers"};
    const struct solana_harness *harness = fixture->harness;
    struct census context = wire_census(fixture_field(harness, FIXTURE_INPUT), fixture->context);
    struct census effects = wire_census(fixture_field(harness, FIXTURE_OUTPUT), fixture->effects);
    bool lacks_output = !fixture->is_context_alone && !fixture->has_effects;
    const char *problem = !context.is_valid   ? "The Context cannot be decoded."
                          : !effects.is_valid ? "The Effects cannot be decoded."
                          : lacks_output      ? NO_OUTPUT_MESSAGE
                                              : NULL;
    if (problem) {
        batch_fail(batch, path, problem);
        return;
    }
    batch->done++;
    size_t unknown = context.unknown_fields + effects.unknown_fields;
    if (unknown > 0 || arguments_switch(batch->arguments, &verbose_flag))
        batch_print(VERDICT_PASS, path, NULL,
                    arena_printf(arena, "%s %s, %s, %zu unknown fields", harness->row.name,
                                 fixture->is_context_alone ? "Context" : "fixture",
                                 encodings[fixture->encoding], unknown));
}

static bool is_solana_or_text_path(const char *name)
{
    return is_solana_path(name) || path_has_extension(name, TEXT_EXTENSION);
}

static enum exit_status decode_protobufs(const struct arguments *arguments, struct error *error)
{
    return handle_each(arguments, NULL, decode, true, error);
}

static enum exit_status encode_protobufs(const struct arguments *arguments, struct error *error)
{
    return handle_each(arguments, is_solana_or_text_path, encode, true, error);
}

static enum exit_status fix_to_ctx(const struct arguments *arguments, struct error *error)
{
    return handle_each(arguments, is_fixture_path, extract_context, true, error);
}

static enum exit_status validate_fixtures(const struct arguments *arguments, struct error *error)
{
    return handle_each(arguments, NULL, validate, false, error);
}

/* Scripts pass -p and -d, which change nothing here. */
static const struct flag *const converter_flags[] = {
    &input_flag, &output_dir_flag, &harness_flag, &processes_flag, &debug_mode_flag, NULL,
};
static const struct short_flag short_flags[] = {SOLANA_SHORT_FLAGS, {"d", &debug_mode_flag}, {0}};

const struct command decode_protobufs_command = {
    .name = "decode-protobufs",
    .operands = "",
    .summary = "Solana: write fixtures and Contexts as text.",
    .flags = converter_flags,
    .short_flags = short_flags,
    .run = decode_protobufs,
};

const struct command encode_protobufs_command = {
    .name = "encode-protobufs",
    .operands = "",
    .summary = "Solana: write them as protobuf or FlatBuffers.",
    .flags = (const struct flag *const[]){&input_flag, &output_dir_flag, &harness_flag,
                                          &format_flag, NULL},
    .short_flags = short_flags,
    .run = encode_protobufs,
};

const struct command fix_to_ctx_command = {
    .name = "fix-to-ctx",
    .operands = "",
    .summary = "Solana: take the Contexts out of fixtures.",
    .flags = converter_flags,
    .short_flags = short_flags,
    .run = fix_to_ctx,
};

const struct command validate_fixtures_command = {
    .name = "validate-fixtures",
    .operands = "",
    .summary = "Solana: check that fixtures and Contexts can be decoded.",
    .flags = (const struct flag *const[]){&input_flag, &harness_flag, &verbose_flag, NULL},
    .short_flags = short_flags,
    .run = validate_fixtures,
};
