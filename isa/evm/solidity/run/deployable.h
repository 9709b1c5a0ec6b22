/* What to ask of the compiler for one build, and what to make of its answer. */
#pragma once

#include "isa/evm/abi.h"
#include "isa/evm/solidity/build.h"
#include "isa/evm/solidity/run/pointers.h"
#include "isa/evm/solidity/tokens.h"

/* A context's sources, looked over once for all of its builds. */
struct program {
    const solidity_context *context;
    struct sources sources;
    struct tokens tokens; /* of the main source */
    enum pointer_use pointer_use;
    bool has_assembly; /* inline */
    bool may_put_values_in_code;
    const char *caveat; /* of every call; mostly NULL */
};

struct program program_of(struct arena *arena, const solidity_context *context);

struct deployable {
    const char *contract;
    struct bytes code; /* linked */
    bool is_runtime;   /* Yul with no inner object, which is installed rather than deployed */
    /* Each is deployed by an account of its own, so that its address is the same in every build. */
    struct library {
        struct word deployer;
        struct bytes code;
    } * libraries;
    size_t library_count;
    struct abi abi; /* with its functions in the order of their signatures */
    struct pointer_map pointers;
};

/* The first is the context's contract. Only a context that explores has others. */
struct deployables {
    struct deployable *items;
    size_t count;
};

struct bytes compiler_request(struct arena *arena, const struct program *program,
                              struct build build, uint32_t version);

/* With any result but RESULT_BUILT, `why` says why. */
Solidity__Result deployables_read(struct arena *arena, const struct program *program,
                                  struct bytes output, struct deployables *deployables,
                                  struct error *why);
