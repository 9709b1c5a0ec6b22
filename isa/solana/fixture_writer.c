#include "isa/solana/fixture.h"
#include "isa/solana/flatbuffers.h"
#include "isa/solana/schemas/common.pb-c.h"
#include "isa/solana/text_form.h"

/* The entry point's ending says which of protobuf and FlatBuffers the fixture is in. */
static struct bytes metadata_of(struct arena *arena, const struct fixture *fixture)
{
    Solana__FixtureMetadata empty = SOLANA__FIXTURE_METADATA__INIT;
    Solana__FixtureMetadata *metadata =
        message_decode(arena, empty.base.descriptor, fixture->metadata);
    metadata = metadata ? metadata : &empty;
    metadata->fn_entrypoint = arena_printf(arena, "%s_v%d", fixture->harness->stem,
                                           fixture->encoding == ENCODING_FLATBUFFERS ? 2 : 1);
    return message_encode(arena, &metadata->base);
}

static void write_protobuf(struct buffer *out, struct arena *arena, const struct fixture *fixture)
{
    if (fixture->is_context_alone) {
        buffer_append(out, fixture->context.data, fixture->context.size);
        return;
    }
    wire_append_bytes(out, FIXTURE_METADATA, metadata_of(arena, fixture));
    wire_append_bytes(out, FIXTURE_INPUT, fixture->context);
    if (fixture->has_effects)
        wire_append_bytes(out, FIXTURE_OUTPUT, fixture->effects);
    buffer_append(out, fixture->unknown_fields.data, fixture->unknown_fields.size);
}

static bool write_message_text(struct buffer *out, struct arena *arena,
                               const ProtobufCFieldDescriptor *field, struct bytes encoded)
{
    const struct node *root = tree_parse(arena, field, encoded);
    if (root)
        text_form_write(out, arena, root);
    return root;
}

bool effects_write_text(struct buffer *out, struct arena *arena,
                        const struct solana_harness *harness, struct bytes effects)
{
    return write_message_text(out, arena, fixture_field(harness, FIXTURE_OUTPUT), effects);
}

static bool replace_output_text(struct buffer *out, struct arena *arena,
                                const struct fixture *fixture)
{
    struct text file = fixture->text;
    struct text old = text_form_outline(file).output;
    const char *line_end = text_contains(file, "\r\n") ? "\r\n" : "\n";
    ProtobufCFieldDescriptor whole = fixture_root(fixture);
    struct node *root = node_new(arena, &whole);
    root->children =
        tree_parse(arena, fixture_field(fixture->harness, FIXTURE_OUTPUT), fixture->effects);
    if (!root->children)
        return false;
    struct buffer output = {0};
    if (old.size == 0 && file.data[file.size - 1] != '\n')
        buffer_append_string(&output, "\n");
    text_form_write(&output, arena, root);
    buffer_append(out, file.data, old.data - file.data);
    for (struct text rest = buffer_text(&output); rest.size > 0;) {
        struct text line = text_take_until(&rest, '\n');
        buffer_append(out, line.data, line.size);
        /* The old field's line end is still to come. */
        buffer_append_string(out, rest.size > 0 || old.size == 0 ? line_end : "");
    }
    buffer_append(out, old.data + old.size, file.data + file.size - (old.data + old.size));
    buffer_free(&output);
    return true;
}

static bool write_text(struct buffer *out, struct arena *arena, const struct fixture *fixture,
                       struct bytes encoded, struct error *error)
{
    if (fixture->text.size > 0 && fixture->has_effects && fixture->metadata.size > 0 &&
        bytes_equal(fixture->context, fixture->text_context))
        return replace_output_text(out, arena, fixture) ||
               FAIL(error, "The Effects cannot be decoded.");
    ProtobufCFieldDescriptor root = fixture_root(fixture);
    bool needs_name =
        fixture->is_context_alone || solana_kind_of(fixture->harness) == SOLANA_OLD_ELF_LOADER;
    /* The first name counts, so one that has gone stale does no harm. */
    if (needs_name &&
        solana_harness_named(heading_value(fixture->heading, "harness")) != fixture->harness)
        buffer_printf(out, "# harness: %s\n", fixture->harness->row.name);
    buffer_append(out, fixture->heading.data, fixture->heading.size);
    return write_message_text(out, arena, &root, encoded) ||
           FAIL(error, "not a valid %s",
                ((const ProtobufCMessageDescriptor *)root.descriptor)->short_name);
}

static bool write_flatbuffer(struct buffer *out, struct arena *arena, const struct fixture *fixture,
                             struct bytes encoded, struct error *error)
{
    /* It would get an empty one, and so expect what nobody has recorded. */
    if (!fixture->is_context_alone && !fixture->has_effects)
        return FAIL(error, "FlatBuffers cannot hold a fixture that has no output");
    if (solana_kind_of(fixture->harness) != SOLANA_ELF_LOADER ||
        !flatbuffer_of_protobuf(arena, fixture_root(fixture).descriptor, encoded, &encoded))
        return FAIL(error, "FlatBuffers hold only ElfLoader fixtures, and no unknown fields");
    buffer_append(out, encoded.data, encoded.size);
    return true;
}

bool fixture_write(struct buffer *out, const struct fixture *fixture, struct error *error)
{
    struct fixture written = *fixture;
    /* Raw bytes have no text but as a fixture's input. */
    if (written.encoding == ENCODING_TEXT && !written.harness->row.context)
        written.is_context_alone = false;
    struct arena arena = {0};
    struct buffer scratch = {0};
    struct buffer *protobuf = written.encoding == ENCODING_PROTOBUF ? out : &scratch;
    size_t start = protobuf->size;
    write_protobuf(protobuf, &arena, &written);
    struct bytes encoded = bytes_of_text(text_after(buffer_text(protobuf), start));
    ProtobufCFieldDescriptor root = fixture_root(&written);
    bool is_written = wire_is_within_limits(&root, encoded, error);
    if (is_written && written.encoding == ENCODING_TEXT)
        is_written = write_text(out, &arena, &written, encoded, error);
    else if (is_written && written.encoding == ENCODING_FLATBUFFERS)
        is_written = write_flatbuffer(out, &arena, &written, encoded, error);
    buffer_free(&scratch);
    arena_free(&arena);
    return is_written;
}

void solana_write_case(struct buffer *out, const struct test_case *test)
{
    struct fixture fixture = {
        .harness = solana_harness_of(test->harness),
        .encoding = ENCODING_TEXT,
        .context = test->context,
        .has_effects = test->expected.has_effects,
        .effects = test->expected.effects,
    };
    struct error error;
    if (test->cause)
        buffer_printf(out, "# cause: %.*s\n", (int)strcspn(test->cause, "\r\n"), test->cause);
    if (!fixture_write(out, &fixture, &error))
        buffer_printf(out, "# This case cannot be written: %s\n", error.message);
}

static bool rewrite(struct buffer *out, struct arena *arena, struct text file,
                    const struct expectation *expected, struct error *error)
{
    struct fixture fixture;
    if (!fixture_read(arena, "", bytes_of_text(file), NULL, &fixture, error) ||
        fixture.is_context_alone || fixture.metadata.size == 0)
        return FAIL(error, "Only a fixture with metadata can be recorded; use create-fixtures.");
    if (!expected->has_effects)
        return FAIL(error, "A fixture cannot expect a refusal.");
    fixture.has_effects = true;
    fixture.effects = expected->effects;
    return fixture_write(out, &fixture, error);
}

bool solana_rewrite_fixture(struct buffer *out, struct text file,
                            const struct expectation *expected, struct error *error)
{
    struct arena arena = {0};
    bool is_written = rewrite(out, &arena, file, expected, error);
    arena_free(&arena);
    return is_written;
}
