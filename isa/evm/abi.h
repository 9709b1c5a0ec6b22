/* Solidity's contract ABI: types and functions from ABI JSON, and values of those types, which can
 * be drawn at random, encoded, decoded and printed. Everything lives in the caller's arena. */
#pragma once

#include "isa/evm/word.h"
#include "isa/support/arena.h"
#include "isa/support/random.h"

struct json_t;

enum {
    ABI_SELECTOR_SIZE = 4,
    ABI_DEEPEST_TYPE = 32,
    ABI_RANDOM_SIZE = 1 << 16, /* arrays are drawn shorter, lest a value grow much larger */
};

enum abi_kind {
    /* One word each. Fixed-point numbers are the integers that hold them. */
    ABI_UINT,
    ABI_INT,
    ABI_ADDRESS,
    ABI_BOOL,
    ABI_FIXED_BYTES, /* also `function` */

    ABI_BYTES,
    ABI_STRING,

    ABI_ARRAY,
    ABI_FIXED_ARRAY,
    ABI_TUPLE,
};

struct abi_type {
    enum abi_kind kind;
    const char *name;        /* as in a signature: "uint256[2]", "(bool,bytes)" */
    const char *label;       /* the parameter's name; "" if it has none */
    const char *source_name; /* "struct Bank.Loan[]", "enum Side"; "" from old compilers */
    bool is_indexed;         /* of an event's parameter */
    bool is_dynamic;
    size_t width;                   /* of a one-word type: the bytes that count */
    size_t count;                   /* a tuple's members, or a fixed array's items */
    const struct abi_type *members; /* of an array, the one type of its items */
    size_t head_size;               /* the room that it takes in what encloses it */
    size_t unit_size;               /* of its encoding, with one item in each dynamic array */
    unsigned depth;                 /* how many arrays and tuples nest in it, with itself */
};

static inline bool abi_is_word(const struct abi_type *type)
{
    return type->kind <= ABI_FIXED_BYTES;
}

static inline bool abi_has_items(const struct abi_type *type)
{
    return type->kind >= ABI_ARRAY;
}

static inline const struct abi_type *abi_item_type(const struct abi_type *type, size_t index)
{
    return &type->members[type->kind == ABI_TUPLE ? index : 0];
}

/* A function, constructor, event or error. */
struct abi_entry {
    const char *name;      /* "constructor", "fallback" and "receive" for those */
    const char *signature; /* "transfer(address,uint256)" */
    /* Of the signature: an event's first topic, and in its first bytes the selector. */
    uint8_t hash[WORD_SIZE];
    struct abi_type inputs, outputs; /* tuples */
    bool is_payable;
    bool is_view; /* or pure */
    bool is_anonymous;
};

struct abi {
    struct abi_entry constructor;               /* with no inputs, if the JSON has none */
    const struct abi_entry *fallback, *receive; /* may be NULL */
    struct abi_entries {
        struct abi_entry *items;
        size_t count;
    } functions, events, errors; /* the errors include Error(string) and Panic(uint256) */
};

/* Reads the array that solc, of any version, calls "abi". */
bool abi_from_json(struct arena *arena, const struct json_t *json, struct abi *abi,
                   struct error *error);
/* Reads a type as a signature spells it, such as "(uint8,string[])[2]". */
bool abi_type_from_text(struct arena *arena, struct text text, struct abi_type *type,
                        struct error *error);
/* A tuple of `members`, which it borrows. */
struct abi_type abi_tuple_of(struct arena *arena, const struct abi_type *members, size_t count);

/* Its type says which fields count. */
struct abi_value {
    struct word word; /* as it is encoded */
    struct bytes bytes;
    struct abi_value *items;
    size_t count;
};

/* Makes any word a valid one of a one-word type, by dropping or extending bits. */
struct word abi_clean_word(const struct abi_type *type, struct word word);

/* Appends the value's own encoding; for a tuple of parameters, that is what follows a selector. */
void abi_encode(struct buffer *out, const struct abi_type *type, const struct abi_value *value);
/* False if `data` is short, points outside itself or holds a word that is not clean. The value may
 * point into `data`. */
bool abi_decode(struct arena *arena, const struct abi_type *type, struct bytes data,
                struct abi_value *value);
/* The entry that calldata or revert data selects, if its arguments decode; otherwise NULL. */
const struct abi_entry *abi_decode_call(struct arena *arena, struct abi_entries entries,
                                        struct bytes data, struct abi_value *arguments);

/* What random values are made of, besides edge cases and noise. Any list may be empty. */
struct abi_palette {
    struct abi_words {
        struct word *items;
        size_t count;
    } numbers, addresses; /* with addresses, no other is drawn */
    struct bytes *strings;
    size_t string_count;
    size_t fewest_items, most_items; /* of an outermost dynamic array */
};

#define ABI_DEFAULT_PALETTE ((struct abi_palette){.most_items = 4})

/* In ABI_RANDOM_SIZE; at least one. */
static inline size_t abi_copies_that_fit(const struct abi_type *type)
{
    return larger_of(ABI_RANDOM_SIZE / larger_of(type->unit_size, 1), 1);
}

/* A valid value. Strings are ASCII, unless they come from the palette. */
struct abi_value abi_random(struct arena *arena, struct random *random, const struct abi_type *type,
                            const struct abi_palette *palette);
struct word abi_random_word(struct random *random, const struct abi_type *type,
                            const struct abi_palette *palette);

/* For people, in printable ASCII: (1, -2, true, "a\n", 0x00ff, [3, 4]). */
void abi_write_value(struct buffer *out, const struct abi_type *type,
                     const struct abi_value *value);
/* Between double quotes, with the escapes of a Solidity literal. */
void abi_write_string(struct buffer *out, struct bytes string);
/* Calldata or revert data as `name(arguments)`, or in hexadecimal if no entry explains it. */
void abi_write_call(struct buffer *out, struct abi_entries entries, struct bytes data);
