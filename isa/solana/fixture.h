/* Solana's files: a fixture, which holds a Context and its Effects, or a Context alone. Each comes
 * as binary protobuf, as text and, for ElfLoader, as FlatBuffers. Reading binary protobuf decodes
 * nothing inside the Context or the Effects, so a runtime gets the bytes that the file has. */
#pragma once

#include "isa/solana/harnesses.h"

#define FIXTURE_EXTENSION ".fix"
/* Of a Context whose harness only the user knows. */
#define CONTEXT_EXTENSION ".bin"
#define TEXT_EXTENSION ".txt"
#define TEXT_FIXTURE_EXTENSION FIXTURE_EXTENSION TEXT_EXTENSION

enum fixture_encoding {
    ENCODING_PROTOBUF,
    ENCODING_TEXT,
    ENCODING_FLATBUFFERS,
};

struct fixture {
    const struct solana_harness *harness;
    enum fixture_encoding encoding;
    bool is_context_alone;
    struct bytes context; /* protobuf, whatever the encoding; so are the Effects */
    bool has_effects;
    struct bytes effects;
    /* Kept for writing it again. */
    struct bytes metadata;
    struct bytes unknown_fields;
    struct text text;          /* the file, if it is one */
    struct text heading;       /* its opening comments */
    struct bytes text_context; /* the Context that it spells */
};

/* A field that holds the fixture as protobuf, or if it is alone, its Context. */
ProtobufCFieldDescriptor fixture_root(const struct fixture *fixture);

bool path_has_extension(const char *path, const char *extension);
bool is_fixture_path(const char *path);
/* That of a fixture or of a Context. */
bool is_solana_path(const char *path);

/* The harness is the metadata's, or else the extension's, or else `assumed`. If that is NULL too,
 * the file must be plainly an Instr one. The result points into `contents`. */
bool fixture_read(struct arena *arena, const char *path, struct bytes contents,
                  const struct solana_harness *assumed, struct fixture *fixture,
                  struct error *error);
/* Fails if the encoding cannot hold the fixture, or it is past a limit. Of a text that still has
 * its Context, only the output is written anew. */
bool fixture_write(struct buffer *out, const struct fixture *fixture, struct error *error);

/* What follows "# NAME:" in the heading; empty if no line has that. */
struct text heading_value(struct text heading, const char *name);

struct test_case fixture_case(struct arena *arena, const struct fixture *fixture);

/* Appends the Effects as text. False if they are not a message of the harness. */
bool effects_write_text(struct buffer *out, struct arena *arena,
                        const struct solana_harness *harness, struct bytes effects);

/* For the tables of isa/harness.h. */
bool solana_read_file(const struct case_file *file, struct error *error);
void solana_write_case(struct buffer *out, const struct test_case *test);
bool solana_rewrite_fixture(struct buffer *out, struct text file,
                            const struct expectation *expected, struct error *error);
