/* A compiled contract as Truffle, Hardhat, Foundry or solc's standard JSON has it, and the way from
 * there to a linked contract with its sources. */
#pragma once

#include "isa/evm/search/contract.h"
#include "isa/evm/solidity/standard_json.h"
#include "runner/generate/project_files.h"

enum artifact_format {
    FORMAT_TRUFFLE,
    FORMAT_HARDHAT,
    FORMAT_FOUNDRY,
    FORMAT_SOLC,
};

/* It lasts as long as the shelf. */
struct artifact {
    enum artifact_format format;
    const char *path;
    const char *name;
    const char *source_path; /* may be NULL */
    const json_t *json;
    const char *hex[PART_COUNT];               /* may be NULL */
    const json_t *link_references[PART_COUNT]; /* likewise */
    /* Of FORMAT_SOLC. */
    const json_t *output;
    const struct sources *sources;
};

extern const struct json_sieve artifact_sieve[];
extern const char *const artifact_code_keys[PART_COUNT];

bool artifact_of_json(struct arena *arena, const char *path, const json_t *json,
                      struct artifact *artifact, struct error *error);
bool artifact_read(struct json_shelf *shelf, const char *path, struct artifact *artifact,
                   struct error *error);
/* The contract `name` of the source `source_path`, which `output` must have. */
struct artifact artifact_in_output(const char *path, const json_t *output,
                                   const struct sources *sources, const char *source_path,
                                   const char *name);

/* Without 0x; empty if it has none. */
struct text artifact_digits(const struct artifact *artifact, enum code_part part);
bool artifact_is_abstract(const struct artifact *artifact);
bool artifact_is_library(const struct artifact *artifact);
/* The folder that holds all the artifacts of its project, and the JSON files there. */
const char *artifact_root(struct arena *arena, const struct artifact *artifact);
struct names artifact_neighbours(struct json_shelf *shelf, const struct artifact *artifact);

/* linker.c. The contract lives in the shelf's arena, and outlasts the shelf. */
bool artifact_to_contract(struct json_shelf *shelf, const struct artifact *artifact,
                          struct contract *contract, struct error *error);

/* artifact_sources.c. What cannot be found within the project is left out. */
void artifact_find_sources(struct json_shelf *shelf, const struct artifact *artifact,
                           struct contract *contract);

/* `name`, with underscores in place of what Solidity or a file's name would not take. */
const char *identifier_of(struct arena *arena, const char *name);
