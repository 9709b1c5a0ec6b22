/* A contract as a subject of the search. A step is a call, and the first deploys the contract.
 *
 * The world holds the contract's libraries, rich users, and stand-ins: small contracts that play
 * the tokens, receivers and attackers that a contract deals with. A stand-in sends a call when the
 * operator asks it to, so every step is an ordinary transaction. */
#pragma once

#include "isa/evm/scenario.h"
#include "isa/evm/search/flow.h"

enum {
    WORLD_CHAIN_ID = 31337,
    WORLD_FIRST_BLOCK = 20 * 1000 * 1000,
    WORLD_FIRST_TIME = 1700 * 1000 * 1000,
    WORLD_GAS = 15 * 1000 * 1000,
    CHILDREN_KNOWN = 2,
    /* Branches that a call may take. A loop over a random bound would otherwise eat the budget. */
    USUAL_PATIENCE = 2000,
    GREAT_PATIENCE = 100 * 1000,
};

enum role {
    ROLE_USER,
    ROLE_STAND_IN,
    /* These send nothing of their own. */
    ROLE_OPERATOR,
    ROLE_LIBRARY,
    ROLE_ABSENT,
};

struct actor {
    const char *name; /* for generated source */
    const char *description;
    enum role role;
    struct evm_account account;
    /* Where the contract is if this actor deploys it, and then the first contracts that it makes.
     */
    struct word deployed[1 + CHILDREN_KNOWN];
};

enum callable_kind {
    CALLABLE_CONSTRUCTOR,
    CALLABLE_FUNCTION,
    CALLABLE_RECEIVE,
    CALLABLE_FALLBACK, /* its one argument is the calldata */
};

struct callable {
    enum callable_kind kind;
    struct abi_entry entry;
};

/* How calldata is spoiled, to reach the checks that a compiler adds. */
enum flaw {
    FLAW_NONE,
    FLAW_CUT,
    FLAW_ALL_ONES, /* in one word */
    FLAW_LARGE,
    FLAW_COUNT,
};

/* A step is this, and then the encoded arguments. */
struct call_header {
    struct word value;
    uint64_t seconds; /* that pass before it; of a deployment, the time itself */
    uint32_t blocks;
    uint16_t callable;
    uint16_t sender;
    uint32_t flaw_word; /* counted around the arguments */
    uint16_t flaw;
    uint16_t is_patient; /* it may loop for long */
};

struct evm_comparison {
    uint8_t opcode;
    struct word left, right;
};

enum {
    REMEMBERED_COMPARISONS = 64,
    REMEMBERED_WORDS = 64,
    REMEMBERED_HASHES = 1 << 10,
    LONGEST_PREIMAGE = 160,
};

struct preimage {
    struct word hash;
    size_t size;
    uint8_t data[LONGEST_PREIMAGE];
};

/* Between two steps. */
struct moment {
    struct evm_snapshot snapshot;
    struct evm_block block;
};

/* Solidity's panic codes lie below this. INVALID, with which old compilers fail, counts as 0. */
enum {
    PANIC_CODES = 0x52,
    NO_PANIC = -1,
};

struct world {
    struct subject subject;
    const struct contract *contract;
    const struct contract_settings *settings;
    struct contract_flow flow;
    struct evm_rules rules;
    struct actor *actors; /* the users, the stand-ins, and then the rest */
    size_t actor_count, sender_count;
    const struct actor *operator_actor;
    struct callable *callables; /* the constructor is the first */
    size_t callable_count;
    struct abi_palette palette;
    struct preimage *literal_hashes; /* one for each of its strings */

    struct evm *evm;
    struct evm_hooks hooks;
    struct moment *moments; /* by depth */
    const struct actor *deployer;
    uint64_t gas;
    struct watcher *watcher; /* during a replay */

    /* Of the step that is running, or last ran. */
    struct readings *readings;
    struct buffer data;
    struct evm_action action;
    struct evm_result result;
    struct evm_comparison last_comparison;
    bool has_compared; /* since the last branch */
    size_t branches_left;
    int panic;
    bool is_spoiled;
    bool ran_out_of_gas;
    bool is_usable; /* it does the same on any EVM, and tells something about the contract */

    /* Of the step last run with a watched goal: the comparisons that led there, in a ring. */
    struct evm_comparison comparisons[REMEMBERED_COMPARISONS];
    size_t comparison_count;
    struct evm_comparison watched[REMEMBERED_COMPARISONS]; /* the latest first */
    size_t watched_count;

    /* Of any step. */
    struct preimage *preimages;
    struct word results[REMEMBERED_WORDS]; /* that calls returned or logged, in a ring */
    size_t result_count;
    bool has_deployed;
    struct error deployment_failure; /* the first */
    const char *unsupported;         /* why the model could not run some call; may be NULL */
    const char *oversized; /* a function whose arguments are too large to draw; may be NULL */
    struct arena scratch;  /* for the values of the step that is being made */
};

/* Both arguments must outlast the world, whose first member is its subject. */
struct world *world_new(struct arena *arena, const struct contract *contract,
                        const struct contract_settings *settings, struct error *error);
void world_free(struct world *world);

static inline struct world *world_of(struct subject *subject)
{
    return (struct world *)subject;
}

static inline struct call_header header_of(struct bytes step)
{
    struct call_header header;
    memcpy(&header, step.data, sizeof header);
    return header;
}

static inline struct bytes arguments_of(struct bytes step)
{
    return (struct bytes){step.data + sizeof(struct call_header),
                          step.size - sizeof(struct call_header)};
}

/* actors.c */
void world_add_actors(struct arena *arena, struct world *world);
/* NULL if there is none. */
const struct actor *world_actor_at(const struct world *world, struct word address);
/* Whether that actor may send a call of that kind. */
bool world_may_send(const struct world *world, const struct actor *actor, bool is_deployment);

/* constants.c: numbers, addresses and strings from the code and the source, into the palette. */
void world_gather_constants(struct arena *arena, struct world *world);

/* running.c */
enum step_effect world_run(struct subject *subject, struct bytes step, size_t depth,
                           struct readings *readings);
struct evm_hooks world_hooks(struct world *world);
/* PART_COUNT if the frame runs other code than the contract's. */
enum code_part world_part_in(const struct world *world, const struct evm_frame *frame);
/* NULL if it is not known. */
const struct preimage *world_preimage(const struct world *world, struct word hash);
/* The goals of panics come after those of the flow graph. */
enum {
    PANIC_GOALS_A_CALLABLE = 12
};
