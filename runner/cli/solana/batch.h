/* A batch is the files under `-i`, and what a command makes of them under `-o`. Outputs keep the
 * inputs' folders. Nothing there is deleted, and no output takes the place of another output or of
 * an input other than its own. */
#pragma once

#include "isa/solana/fixture.h"
#include "isa/support/table.h"
#include "runner/cli/solana/targets.h"
#include "runner/judge/judge.h"
#include "runner/support/output.h"

#define NO_OUTPUT_MESSAGE "The fixture has no output."

extern const struct flag input_flag, output_dir_flag, harness_flag, verbose_flag, format_flag;

/* The letters that mean the same in every command that has their flags. */
#define SOLANA_SHORT_FLAGS                                                                         \
    {"i", &input_flag}, {"o", &output_dir_flag}, {"s", &solana_target_flag}, {"t", &targets_flag}, \
        {"t", &target_flag}, {"h", &harness_flag}, {"p", &processes_flag}, {"l", &log_level_flag}, \
        {"v", &verbose_flag},                                                                      \
    {                                                                                              \
        "F", &format_flag                                                                          \
    }

struct batch {
    const struct arguments *arguments;
    const char *input;
    const char *output; /* NULL for a command that writes nothing */
    const struct solana_harness *assumed;
    struct test_files files;

    /* If the input folder is within the output folder, the way to it from there; otherwise NULL. */
    const char *input_in_output;
    struct table taken_names; /* of inputs and outputs, from the output folder on */
    struct buffer path;       /* of the last output */
    struct buffer made_folder;
    struct replacements rewritten; /* inputs, which may be the user's only copies */

    struct targets targets;
    struct rig *rig; /* NULL for a command that runs nothing */
    size_t not_served[MAX_RUNTIMES + 1][SOLANA_KIND_COUNT];
    size_t done;
    size_t failed;
    size_t skipped;
};

/* `-h`; NULL without it. */
bool read_harness_flag(const struct arguments *arguments, const struct solana_harness **harness,
                       struct error *error);

/* With no `is_wanted`, folders are searched for fixtures and Contexts. */
bool batch_open(struct batch *batch, const struct arguments *arguments,
                bool (*is_wanted)(const char *name), struct error *error);
/* With no `fallback`, the user must give `-o`. */
bool batch_open_output(struct batch *batch, const char *fallback, struct error *error);
/* Closes the batch. Says what a target did not serve, which like an empty batch is no success. */
enum exit_status batch_finish(struct batch *batch, struct error *error);
enum exit_status batch_abandon(struct batch *batch);

/* The path from the input folder on; with `is_stem`, without its extension. */
struct text batch_name(const struct batch *batch, const char *path, bool is_stem);
bool batch_read(const struct batch *batch, struct arena *arena, const char *path,
                struct fixture *fixture, struct error *error);
/* For loading the files as cases. */
struct name_filter batch_filter(const struct batch *batch);

bool batch_start(struct batch *batch, struct error *error);
/* Fails if a target or the user stopped the rig. */
bool batch_is_complete(const struct batch *batch, struct error *error);
/* Passes each case through the started targets to `receive`. `submit` may be NULL. Both
 * get the batch, which may be the first member of something larger. */
bool batch_run(struct batch *batch, case_visitor *submit, trial_receiver *receive,
               struct error *error);
/* Notes each runtime that does not serve the case's harness. */
bool batch_is_served(struct batch *batch, const struct trial *trial);
/* The runtime's Effects. If there are none, says why, and counts a failure, or with `may_skip` a
 * skip for a Context that was refused or left out. */
bool batch_effects(struct batch *batch, struct trial *trial, size_t runtime, bool may_skip,
                   struct bytes *effects);

/* Prints a verdict's line, with the message indented below it. `target` may be NULL. */
void batch_print(enum verdict_kind kind, const char *path, const char *target, const char *message);
/* Prints and counts an ERROR. Returns false. */
bool batch_fail(struct batch *batch, const char *path, const char *message);

/* Where the output for `source` goes, whose folders are made: `folder`, which may be NULL, then its
 * stem and `extension`, or with NULL its whole name. The path lasts until the next call. */
const char *batch_output_path(struct batch *batch, const char *folder, const char *source,
                              const char *extension, struct error *error);
/* Counts the file as done, or reports and counts a failure. A file that takes the place of its
 * source may wait for batch_commit(), with which batch_run() ends. */
bool batch_write(struct batch *batch, const char *folder, const char *source, const char *extension,
                 const struct fixture *fixture);
void batch_commit(struct batch *batch);
bool batch_copy(struct batch *batch, const char *folder, const char *source, struct error *error);

/* `-F`; "auto" leaves `encoding` alone. */
bool read_format_flag(const struct arguments *arguments, enum fixture_encoding *encoding,
                      struct error *error);
