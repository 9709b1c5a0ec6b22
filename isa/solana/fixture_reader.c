/* No file says which encoding or which version of the schema it has, so both are told from what
 * stands in it. */
#include "isa/solana/fixture.h"
#include "isa/solana/flatbuffers.h"
#include "isa/solana/text_form.h"

#include <ctype.h>
#include <strings.h>

static const struct solana_harness *const elf_harness = &solana_harnesses[SOLANA_ELF_LOADER];
static const struct solana_harness *const old_elf_harness =
    &solana_harnesses[SOLANA_OLD_ELF_LOADER];

ProtobufCFieldDescriptor fixture_root(const struct fixture *fixture)
{
    return fixture->is_context_alone ? *fixture_field(fixture->harness, FIXTURE_INPUT)
                                     : field_holding(fixture->harness->fixture);
}

bool path_has_extension(const char *path, const char *extension)
{
    size_t size = strlen(path);
    return size >= strlen(extension) && strcasecmp(path + size - strlen(extension), extension) == 0;
}

bool is_fixture_path(const char *path)
{
    return path_has_extension(path, FIXTURE_EXTENSION) ||
           path_has_extension(path, TEXT_FIXTURE_EXTENSION);
}

bool is_solana_path(const char *path)
{
    return is_fixture_path(path) || solana_harness_of_path(path);
}

struct text heading_value(struct text heading, const char *name)
{
    for (const char *hash; heading.size > 0 && (hash = memchr(heading.data, '#', heading.size));) {
        struct text line = {hash + 1, 0};
        heading = text_after(heading, line.data - heading.data);
        while (line.size < heading.size && !strchr("\r\n", line.data[line.size]))
            line.size++;
        heading = text_after(heading, line.size);
        line = text_trim(line);
        if (text_take_prefix(&line, name) && text_take_prefix(&line, ":"))
            return text_trim(line);
    }
    return text_of("");
}

/* The bytes of the last field of that number. */
static bool find_field(struct bytes message, uint32_t number, struct bytes *value)
{
    bool is_found = false;
    for (struct node node; wire_take(&message, &node);) {
        if (node.number == number) {
            *value = node.bytes;
            is_found = true;
        }
    }
    return is_found;
}

static struct text entrypoint_in(struct bytes fixture)
{
    struct bytes metadata = {0};
    struct bytes name = bytes_of_text(text_of(""));
    find_field(fixture, FIXTURE_METADATA, &metadata);
    find_field(metadata, 1, &name);
    return text_of_bytes(name);
}

static bool is_entrypoint(struct text name)
{
    return text_take_prefix(&name, ENTRYPOINT_PREFIX);
}

static bool use_entrypoint(struct fixture *fixture, struct text entrypoint, struct error *error)
{
    return (fixture->harness = solana_harness_of_entrypoint(entrypoint)) ||
           FAIL(error, "no harness has the entry point '%.*s'; see runner list-harness-types",
                TEXT_ARGUMENTS(entrypoint));
}

/* Files from before October 2024 have no metadata, and their numbers are one less. */
static bool split_fixture(struct arena *arena, struct bytes rest, struct fixture *fixture,
                          struct error *error)
{
    struct bytes unused;
    uint32_t shift = fixture->encoding == ENCODING_PROTOBUF &&
                     find_field(rest, FIXTURE_METADATA, &unused) && unused.size > 0 &&
                     !is_entrypoint(entrypoint_in(rest)) &&
                     !find_field(rest, FIXTURE_OUTPUT, &unused);
    struct bytes *parts[] = {NULL, &fixture->metadata, &fixture->context, &fixture->effects};
    bool is_seen[COUNT_OF(parts)] = {0};
    struct buffer unknown = {0};
    bool is_sound = true;
    for (struct node node; is_sound && rest.size > 0;) {
        const uint8_t *start = rest.data;
        if (!(is_sound = wire_take(&rest, &node)))
            break;
        uint32_t number = node.number + shift;
        if (number >= COUNT_OF(parts)) {
            buffer_append(&unknown, start, rest.data - start);
            continue;
        }
        is_sound = node_has_bytes(&node) && !is_seen[number];
        is_seen[number] = true;
        *parts[number] = node.bytes;
    }
    fixture->has_effects = is_seen[FIXTURE_OUTPUT];
    fixture->unknown_fields = arena_copy_bytes(arena, buffer_bytes(&unknown));
    buffer_free(&unknown);
    if (!is_sound)
        return FAIL(error, "not a fixture, or one that is cut short");
    return is_seen[FIXTURE_INPUT] || FAIL(error, "the fixture has no input");
}

static bool has_only_known_fields(const ProtobufCMessageDescriptor *descriptor, struct bytes rest)
{
    if (!wire_fits(descriptor, rest))
        return false;
    for (struct node node; wire_take(&rest, &node);)
        if (!protobuf_c_message_descriptor_get_field(descriptor, node.number))
            return false;
    return true;
}

static bool has_old_elf_layout(const struct fixture *fixture)
{
    bool fits_old = wire_fits(old_elf_harness->row.effects, fixture->effects);
    if (fits_old != wire_fits(elf_harness->row.effects, fixture->effects))
        return fits_old;
    fits_old = has_only_known_fields(old_elf_harness->row.context, fixture->context);
    if (fits_old != has_only_known_fields(elf_harness->row.context, fixture->context))
        return fits_old;
    /* The first field is then the file, or a message around it. No ELF file is such a message. */
    struct bytes first = {0};
    find_field(fixture->context, 1, &first);
    if (first.size == 0)
        return !has_only_known_fields(elf_harness->row.effects, fixture->effects);
    return has_only_known_fields(old_elf_harness->row.context->fields[0].descriptor, first);
}

static bool check_parts(const struct fixture *fixture, struct bytes encoded, struct error *error)
{
    const struct harness *row = &fixture->harness->row;
    ProtobufCFieldDescriptor root = fixture_root(fixture);
    if (!wire_is_within_limits(&root, encoded, error))
        return false;
    if (row->context && !wire_fits(row->context, fixture->context))
        return FAIL(error, "not a valid %s, or one that is cut short", row->context->short_name);
    return wire_fits(row->effects, fixture->effects) ||
           FAIL(error, "the output is not a valid %s", row->effects->short_name);
}

static bool read_protobuf(struct arena *arena, struct bytes contents, struct fixture *fixture,
                          struct error *error)
{
    if (!are_within_limits(contents.size, 0, error))
        return false;
    if (fixture->is_context_alone)
        fixture->context = contents;
    else if (!split_fixture(arena, contents, fixture, error))
        return false;
    if (fixture->metadata.size > 0 && entrypoint_in(contents).size > 0 &&
        !use_entrypoint(fixture, entrypoint_in(contents), error))
        return false;
    if (!fixture->harness) {
        fixture->harness = &solana_harnesses[SOLANA_INSTR];
        if (!has_only_known_fields(fixture->harness->row.context, fixture->context))
            return FAIL(error, "nothing names its harness, and it is not Instr; give -h HARNESS "
                               "to a command such as create-fixtures");
    }
    if (fixture->harness == elf_harness && fixture->encoding == ENCODING_PROTOBUF &&
        has_old_elf_layout(fixture))
        fixture->harness = old_elf_harness;
    return check_parts(fixture, contents, error);
}

static bool parse_text(struct arena *arena, struct text text, const struct fixture *fixture,
                       struct bytes *encoded, struct error *error)
{
    struct arena scratch = {0};
    ProtobufCFieldDescriptor whole = fixture_root(fixture);
    struct node *root = node_new(&scratch, &whole);
    bool is_read = text_form_read(&scratch, text, root, error);
    if (is_read)
        *encoded = tree_encode(arena, root);
    arena_free(&scratch);
    return is_read;
}

static bool choose_text_harness(struct fixture *fixture, const struct text_outline *outline,
                                struct error *error)
{
    struct text name = heading_value(outline->heading, "harness");
    const struct solana_harness *named = solana_harness_named(name);
    if (name.size > 0 && !named && outline->entrypoint.size == 0)
        return FAIL(error, "unknown harness '%.*s'; see runner list-harness-types",
                    TEXT_ARGUMENTS(name));
    if (named || !fixture->harness)
        fixture->harness = named ? named : &solana_harnesses[SOLANA_INSTR];
    if (outline->entrypoint.size > 0 && !use_entrypoint(fixture, outline->entrypoint, error))
        return false;
    if (fixture->harness == elf_harness && named == old_elf_harness)
        fixture->harness = named;
    return true;
}

static bool split_text(struct arena *arena, struct bytes encoded,
                       const struct text_outline *outline, struct fixture *fixture,
                       struct error *error)
{
    fixture->context = encoded;
    if (encoded.size == 0)
        return FAIL(error, "holds nothing");
    if (!fixture->is_context_alone && !split_fixture(arena, encoded, fixture, error))
        return false;
    if (fixture->has_effects && outline->output.size == 0)
        return FAIL(error, "the output goes by its name, not its number");
    fixture->text_context = fixture->context;
    return check_parts(fixture, encoded, error);
}

static bool read_text(struct arena *arena, const char *path, struct bytes contents,
                      struct fixture *fixture, struct error *error)
{
    if (!line_reader_open_file(&(struct line_reader){0}, path, contents, error))
        return false;
    struct text text = text_of_bytes(contents);
    struct text_outline outline = text_form_outline(text);
    if (!choose_text_harness(fixture, &outline, error))
        return FAIL_AT(error, "%s: ", path);
    fixture->encoding = ENCODING_TEXT;
    fixture->text = text;
    fixture->heading = outline.heading;
    /* Raw bytes have no text but as a fixture's input. */
    fixture->is_context_alone = !outline.is_fixture && fixture->harness->row.context;
    struct bytes encoded;
    if (!parse_text(arena, text, fixture, &encoded, error)) {
        bool may_be_old = fixture->harness == elf_harness;
        fixture->harness = old_elf_harness;
        if (!may_be_old || !parse_text(arena, text, fixture, &encoded, &(struct error){0}))
            return FAIL_AT(error, "%s:", path);
    }
    return split_text(arena, encoded, &outline, fixture, error) || FAIL_AT(error, "%s: ", path);
}

/* Protobuf has control characters in its first tags and lengths; UTF-16 is told that it is not
 * read. */
static bool looks_like_text(struct bytes contents)
{
    if (contents.size >= 2 && contents.data[0] >= 0xfe && contents.data[1] >= 0xfe)
        return true;
    for (size_t i = 0; i < contents.size; i++)
        if (contents.data[i] < ' ' && !isspace(contents.data[i]))
            return false;
    return true;
}

static bool convert_flatbuffer(struct arena *arena, struct bytes *contents, struct fixture *fixture)
{
    struct bytes converted;
    if (flatbuffer_to_protobuf(arena, elf_harness->fixture, *contents, &converted) &&
        is_entrypoint(entrypoint_in(converted)))
        fixture->is_context_alone = false;
    else if (!fixture->is_context_alone || fixture->harness != elf_harness ||
             !flatbuffer_to_protobuf(arena, elf_harness->row.context, *contents, &converted))
        return false;
    *contents = converted;
    return true;
}

bool fixture_read(struct arena *arena, const char *path, struct bytes contents,
                  const struct solana_harness *assumed, struct fixture *fixture,
                  struct error *error)
{
    const struct solana_harness *by_extension = solana_harness_of_path(path);
    bool has_metadata = is_entrypoint(entrypoint_in(contents));
    *fixture = (struct fixture){
        .harness = by_extension ? by_extension : assumed,
        .is_context_alone = !has_metadata && !is_fixture_path(path),
    };
    if (contents.size == 0)
        return FAIL(error, "%s: the file is empty", path);
    bool is_text_named = path_has_extension(path, TEXT_EXTENSION);
    if (!has_metadata && !is_text_named && convert_flatbuffer(arena, &contents, fixture))
        fixture->encoding = ENCODING_FLATBUFFERS;
    /* A short protobuf can be all printable, and is far likelier than a text that is also one. */
    if ((has_metadata || !is_text_named) && read_protobuf(arena, contents, fixture, error))
        return true;
    if (has_metadata || !(is_text_named || looks_like_text(contents)))
        return FAIL_AT(error, "%s: ", path);
    *fixture = (struct fixture){.harness = by_extension ? by_extension : assumed};
    return read_text(arena, path, contents, fixture, error);
}

struct test_case fixture_case(struct arena *arena, const struct fixture *fixture)
{
    struct text cause = heading_value(fixture->heading, "cause");
    return (struct test_case){
        .harness = &fixture->harness->row,
        .cause = cause.size > 0 ? arena_copy(arena, cause.data, cause.size) : NULL,
        .context = fixture->context,
        .expected = {.has_effects = fixture->has_effects, .effects = fixture->effects},
    };
}

bool solana_read_file(const struct case_file *file, struct error *error)
{
    struct fixture fixture;
    if (!fixture_read(file->arena, file->path, file->contents, solana_harness_of(file->assumed),
                      &fixture, error))
        return false;
    struct test_case test = fixture_case(file->arena, &fixture);
    file->emit(file, &test);
    return true;
}
