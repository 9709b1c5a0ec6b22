/* Keys are hashes, so all have one length, and the trie follows from their sorted list. */
#include "isa/evm/trie.h"

#include "isa/evm/keccak.h"
#include "isa/evm/rlp.h"

#include <stdlib.h>

enum {
    KEY_NIBBLES = 2 * WORD_SIZE,
    BRANCHES = 16,
    PATH_IS_ODD = 0x10,
    PATH_ENDS = 0x20,
};

/* Most accounts have no storage, and many no code. */
static const struct word empty_root = {
    {0x01622fb5e363b421, 0x5b48e01b996cadc0, 0xff8345e692c0f86e, 0x56e81f171bcc55a6}};
static const struct word empty_code_hash = {
    {0x7bfad8045d85a470, 0xe500b653ca82273b, 0x927e7db2dcc703c0, 0xc5d2460186f7233c}};

struct leaf {
    struct word key;
    struct bytes value;
};

static unsigned nibble(const struct leaf *leaf, unsigned index)
{
    return leaf->key.limbs[3 - index / 16] >> (60 - index % 16 * 4) & 0xf;
}

static void write_path(struct buffer *out, const struct leaf *leaf, unsigned start, unsigned end)
{
    uint8_t path[1 + WORD_SIZE] = {end == KEY_NIBBLES ? PATH_ENDS : 0};
    size_t size = 1;
    if ((end - start) % 2)
        path[0] |= PATH_IS_ODD | nibble(leaf, start++);
    for (; start < end; start += 2)
        path[size++] = nibble(leaf, start) << 4 | nibble(leaf, start + 1);
    rlp_write_bytes(out, (struct bytes){path, size});
}

/* Removes what was written from `start` on, and returns its hash. */
static struct word take_hash(struct buffer *out, size_t start)
{
    struct word hash = keccak256((struct bytes){out->data + start, out->size - start});
    out->size = start;
    return hash;
}

static void write_node(struct buffer *out, const struct leaf *leaves, size_t count, unsigned depth);

static void write_child(struct buffer *out, const struct leaf *leaves, size_t count, unsigned depth)
{
    size_t start = out->size;
    write_node(out, leaves, count, depth);
    if (out->size - start >= WORD_SIZE)
        rlp_write_fixed(out, take_hash(out, start), WORD_SIZE);
}

/* The leaves share their first `depth` nibbles. */
static void write_node(struct buffer *out, const struct leaf *leaves, size_t count, unsigned depth)
{
    if (count == 0) {
        rlp_write_bytes(out, (struct bytes){0});
        return;
    }
    size_t start = out->size;
    unsigned shared =
        (WORD_BITS - word_bit_length(word_xor(leaves->key, leaves[count - 1].key))) / 4;
    if (shared == KEY_NIBBLES) {
        write_path(out, leaves, depth, shared);
        rlp_write_bytes(out, leaves->value);
    } else if (shared > depth) {
        write_path(out, leaves, depth, shared);
        write_child(out, leaves, count, shared);
    } else {
        for (size_t branch = 0, first = 0, end = 0; branch < BRANCHES; branch++, first = end) {
            while (end < count && nibble(&leaves[end], depth) == branch)
                end++;
            write_child(out, leaves + first, end - first, depth + 1);
        }
        rlp_write_bytes(out, (struct bytes){0});
    }
    rlp_close_list(out, start);
}

static int compare_leaves(const void *left, const void *right)
{
    return word_order(((const struct leaf *)left)->key, ((const struct leaf *)right)->key);
}

static struct word root_of(struct buffer *scratch, struct leaf *leaves, size_t count)
{
    if (count == 0)
        return empty_root;
    qsort(leaves, count, sizeof *leaves, compare_leaves);
    write_node(scratch, leaves, count, 0);
    return take_hash(scratch, 0);
}

/* Its value is what `scratch` holds, which is then cleared. */
static struct leaf take_leaf(struct arena *arena, struct buffer *scratch, struct word key,
                             size_t key_size)
{
    struct leaf leaf = {keccak256(bytes_of_field(evm_field_of_word(arena, key, key_size))),
                        arena_copy_bytes(arena, buffer_bytes(scratch))};
    buffer_clear(scratch);
    return leaf;
}

static struct word storage_root(struct arena *arena, struct buffer *scratch,
                                const struct evm_allocation *account)
{
    struct leaf *leaves = ARENA_NEW(arena, struct leaf, account->slot_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < account->slot_count; i++) {
        if (word_is_zero(account->slots[i].value))
            continue;
        rlp_write_number(scratch, account->slots[i].value);
        leaves[count++] = take_leaf(arena, scratch, account->slots[i].key, WORD_SIZE);
    }
    return root_of(scratch, leaves, count);
}

struct word evm_state_root(struct arena *arena, const struct evm_allocation *accounts, size_t count)
{
    struct buffer scratch = {0};
    struct leaf *leaves = ARENA_NEW(arena, struct leaf, count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct evm_account *account = &accounts[i].account;
        struct word storage = storage_root(arena, &scratch, &accounts[i]);
        rlp_write_number(&scratch, word_of(account->nonce));
        rlp_write_number(&scratch, account->balance);
        rlp_write_fixed(&scratch, storage, WORD_SIZE);
        rlp_write_fixed(&scratch, account->code.size ? keccak256(account->code) : empty_code_hash,
                        WORD_SIZE);
        rlp_close_list(&scratch, 0);
        leaves[i] = take_leaf(arena, &scratch, account->address, ADDRESS_SIZE);
    }
    struct word root = root_of(&scratch, leaves, count);
    buffer_free(&scratch);
    return root;
}
