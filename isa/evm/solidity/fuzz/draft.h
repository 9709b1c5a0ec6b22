/* A Solidity program while it is being generated: its types, and what is in scope.
 *
 * The language leaves the order of evaluation open, so an expression has no effects; it can at most
 * panic. What has effects is a statement of its own. Each piece of the program is a string in the
 * arena, made from a pattern by fill(), which draws from left to right on every C compiler. */
#pragma once

#include "isa/evm/solidity/version.h"
#include "isa/support/arena.h"
#include "isa/support/random.h"

enum type_kind {
    TYPE_UINT,
    TYPE_INT,
    TYPE_FIXED_BYTES,
    TYPE_BOOL,
    TYPE_ADDRESS,
    TYPE_ENUM,
    TYPE_WRAPPER,  /* a user-defined value type */
    TYPE_FUNCTION, /* an external one, which is never called */
    /* The rest have a location. */
    TYPE_BYTES,
    TYPE_STRING,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_MAPPING,
};

enum {
    MOST_MEMBERS = 4,
    MOST_TYPES = 24,
    MOST_VARIABLES = 40,
    MOST_FUNCTIONS = 12,
    ENUM_SIZE = 3,
    MOST_STACK_SLOTS = 8, /* the legacy pipeline reaches 16 deep */
    DEEPEST_NESTING = 2,
};

struct type {
    enum type_kind kind;
    const char *name;
    unsigned bits;
    unsigned length; /* of an array; 0 if it is dynamic */
    const struct type *key;
    /* A struct's members, m0 and so on. Otherwise the one type that is held or wrapped. */
    const struct type *members[MOST_MEMBERS];
    size_t member_count;
};

static inline bool is_value_type(const struct type *type)
{
    return type->kind < TYPE_BYTES;
}

static inline bool is_integer(const struct type *type)
{
    return type->kind <= TYPE_INT;
}

static inline bool can_grow(const struct type *type)
{
    return type->kind == TYPE_BYTES || (type->kind == TYPE_ARRAY && type->length == 0);
}

static inline bool same_type(const struct type *left, const struct type *right)
{
    return strcmp(left->name, right->name) == 0;
}

/* Whether the type is, or has somewhere inside it, one of that kind. */
bool type_holds(const struct type *type, enum type_kind kind);

/* Whether it converts to `to` unasked: a narrower number, or an array that storage would take. */
bool converts_to(const struct type *type, const void *to);

/* abi.decode() has no way to name the type of a function. */
static inline bool is_decodable(const struct type *type)
{
    return !type_holds(type, TYPE_FUNCTION);
}

enum location {
    ON_STACK,
    IN_MEMORY,
    IN_CALLDATA,
    IN_STORAGE,
    IN_TRANSIENT,
    IN_CODE, /* a constant or an immutable */
};

/* A variable, or a part of one. */
struct place {
    const char *text;
    const struct type *type;
    enum location location;
    bool is_fixed;     /* it must not be assigned */
    bool is_state;     /* a state variable, or a part of one that was reached by its name */
    bool may_dangle;   /* it is, or is in, an item of a dynamic array */
    const char *guard; /* the condition under which its indexes are in range, or NULL */
};

enum function_kind {
    FUNCTION_VIEW, /* internal, takes and returns values, and may be called in an expression */
    FUNCTION_INTERNAL,
    FUNCTION_PUBLIC,
    FUNCTION_EXTERNAL,
    FUNCTION_LIBRARY,
};

struct function {
    const char *name;
    enum function_kind kind;
    struct place inputs[MOST_MEMBERS];
    size_t input_count;
    struct place outputs[2];
    size_t output_count;
    bool takes_fuel; /* its first input, which bounds its recursion */
    bool is_free;    /* of FUNCTION_LIBRARY: it stands outside the library */
};

/* The parts of the language that a program may leave out. One that uses few uses them densely. */
enum topic {
    TOPIC_ARRAYS,
    TOPIC_BYTES,
    TOPIC_STRUCTS,
    TOPIC_MAPPINGS,
    TOPIC_USER_TYPES,
    TOPIC_TRANSIENT,
    TOPIC_IMMUTABLES,
    TOPIC_INHERITANCE,
    TOPIC_LIBRARY,
    TOPIC_ASSEMBLY,
    TOPIC_ABI,
    TOPIC_IDENTITIES,
    TOPIC_EXTERNAL_CALLS,
    TOPIC_FUNCTION_VALUES,
    TOPIC_EVENTS,
    TOPIC_LOOPS,
    TOPIC_DIRTY_MEMORY,
    TOPIC_COUNT,
};

/* What ends with the enclosing block. */
struct scope {
    size_t variable_count;
    size_t callable_count; /* a function calls only earlier ones, and so ends */
    unsigned stack_slots;
    unsigned depth;
    bool is_in_loop;
    bool is_unchecked;
    bool is_view;
    bool is_in_contract;
    bool has_self;
    const struct function *function; /* NULL outside one */
};

struct draft {
    struct arena *arena;
    struct random *random;
    uint32_t version;
    bool topics[TOPIC_COUNT];
    const struct type *types[MOST_TYPES]; /* the value types first, and first of all uint256 */
    size_t type_count;
    size_t value_type_count;
    struct place variables[MOST_VARIABLES];
    struct function functions[MOST_FUNCTIONS];
    struct function event; /* its inputs are also those of the custom error */
    struct scope scope;
    unsigned names;
    unsigned expression_depth;
};

#define TEXT(draft, ...) arena_printf((draft)->arena, __VA_ARGS__)

static inline unsigned draw(struct draft *draft, size_t bound)
{
    return random_below(draft->random, bound);
}

static inline bool one_in(struct draft *draft, unsigned chances)
{
    return random_one_in(draft->random, chances);
}

static inline bool since(const struct draft *draft, unsigned minor, unsigned patch)
{
    return draft->version >= SOLC_VERSION(minor, patch);
}

/* `list`, a comma and `item`; or `item` alone, if the list is empty. */
static inline const char *listed(struct draft *draft, const char *list, const char *item)
{
    return TEXT(draft, "%s%s%s", list, *list ? ", " : "", item);
}

static inline bool has_room(const struct draft *draft, size_t slots)
{
    return draft->scope.stack_slots + slots <= MOST_STACK_SLOTS;
}

/* types.c */

extern const struct type uint256_type, bool_type, bytes_type;
/* Draws the program's types, and returns the definitions that they need. */
const char *draw_types(struct draft *draft);
const struct type *any_value_type(struct draft *draft);
/* One that can be in memory and in the ABI. */
const struct type *any_passable_type(struct draft *draft);
/* Whether every pipeline can copy it from there to storage. */
bool can_copy_to_storage(const struct type *type, enum location from);
/* "uint8 v1" or "bytes memory v2". */
const char *declaration_of(struct draft *draft, const struct place *variable);
struct place new_variable(struct draft *draft, const struct type *type, enum location location);
void bring_into_scope(struct draft *draft, struct place variable);

/* expressions.c */

typedef bool place_filter(const struct type *type, const void *wanted);
enum access {
    TO_READ,
    TO_WRITE,
    TO_WRITE_STORAGE,
};
/* A random place whose type passes the filter. Its `text` is NULL if there is none. */
struct place find_place(struct draft *draft, enum access access, place_filter *accepts,
                        const void *wanted);
bool is_that_type(const struct type *type, const void *wanted);
bool is_encodable(const struct type *type, const void *unused);

/* Fills one of the patterns that `|` parts. $x is an expression of `type`, $c a convertible() one,
 * $l a literal of it and $T its name; $b is a condition, $u a uint256, $i a uint256 without
 * operators, and $o an "or". */
const char *fill(struct draft *draft, const struct type *type, const char *patterns);
const char *literal(struct draft *draft, const struct type *type);
/* Of any type but a mapping. */
struct place expression(struct draft *draft, const struct type *type);
/* For where the compiler converts unasked: it may also be a bare literal, or of a narrower type. */
const char *convertible(struct draft *draft, const struct type *type);

/* statements.c, calls.c, assembly.c and identities.c */

const char *statements(struct draft *draft, unsigned count);
const char *block(struct draft *draft, struct scope inside);
/* NULL if something that it needs in storage or calldata is not in scope. */
const char *arguments_for(struct draft *draft, const struct function *function, bool is_external,
                          const char *fuel);
/* Calls it by the name `callee`, and declares what it returns. NULL if it cannot be called. */
const char *call_statement(struct draft *draft, const struct function *function, const char *callee,
                           const char *fuel);
/* Makers of statements, which return NULL if what they need is not in scope. */
const char *internal_call(struct draft *draft);
const char *external_call(struct draft *draft);
const char *pointer_call(struct draft *draft);
const char *member_of_effect(struct draft *draft);
const char *assembly(struct draft *draft);
const char *scribble(struct draft *draft);
/* One line that checks something which must hold. NULL if what it needs is not in scope. */
const char *identity(struct draft *draft);

/* contracts.c */

/* Not yet indented. */
const char *solidity_generate_source(struct arena *arena, struct random *random, uint32_t version);
