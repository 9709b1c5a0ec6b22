/* A build is one choice of the compiler's settings. Its name is a pipeline and then options, joined
 * by `+`: "legacy", "ir+opt+ssa", "yul+opt+steps=xi:+runs=1". */
#pragma once

#include "isa/evm/solidity/messages.h"
#include "isa/support/random.h"

#include <jansson.h>

enum pipeline {
    PIPELINE_LEGACY,
    PIPELINE_IR,
    PIPELINE_YUL, /* the source is Yul */
    PIPELINE_COUNT,
};

struct build {
    enum pipeline pipeline;
    bool optimizes;
    bool adds_yul_optimizer; /* where it is still experimental */
    bool uses_ssa_cfg;
    bool skips_stack_allocation;
    uint32_t runs;           /* 0 for the default */
    const char *steps;       /* NULL for the default; the clean-up steps follow a colon */
    const char *evm_version; /* NULL for the default */
};

bool build_parse(struct arena *arena, struct text name, struct build *build, struct error *error);
const char *build_name(struct arena *arena, struct build build);
/* Of a valid name. */
enum pipeline pipeline_of(const char *name);

bool build_exists(struct build build, uint32_t version);
/* Whether solc still called the build's pipeline experimental, and left parts of it unwritten. */
bool build_is_unfinished(struct build build, uint32_t version);
/* Standard JSON's "settings", without an output selection. */
json_t *build_settings(struct build build, uint32_t version);

/* What solc-diff builds, of which a version may lack some. A pipeline's plain build is its first.
 * `steps` take the place of the default sequence and of the single passes; they may be NULL. */
struct build *standard_builds(struct arena *arena, bool is_yul, const char *steps, size_t *count);

/* An optimised build that `version` has. */
struct build random_build(struct arena *arena, struct random *random, enum pipeline pipeline,
                          uint32_t version);
