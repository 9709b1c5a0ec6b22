#include "isa/evm/model/code.h"

#include "isa/evm/keccak.h"
#include "isa/support/arena.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct code *code_hold(struct code_cache *cache, struct bytes bytes)
{
    struct code **cached = &cache->codes[XXH3_64bits(bytes.data, bytes.size) % CACHED_CODES];
    if (!*cached || !bytes_equal(code_bytes(*cached), bytes)) {
        struct code *code = must_reallocate(NULL, sizeof *code + bytes.size);
        *code = (struct code){.holders = 1, .size = bytes.size};
        memcpy(code->data, bytes.data, bytes.size);
        code_release(*cached);
        *cached = code;
    }
    (*cached)->holders++;
    return *cached;
}

void code_cache_clear(struct code_cache *cache)
{
    for (size_t i = 0; i < CACHED_CODES; i++) {
        code_release(cache->codes[i]);
        cache->codes[i] = NULL;
    }
}

void code_release(struct code *code)
{
    if (!code || --code->holders > 0)
        return;
    for (size_t i = 0; i < WATCH_COMBINATIONS; i++) {
        if (code->translations[i])
            free(code->translations[i]->operations);
        free(code->translations[i]);
    }
    free(code);
}

struct word code_hash(struct code *code)
{
    if (word_is_zero(code->hash))
        code->hash = keccak256(code_bytes(code));
    return code->hash;
}

bool code_delegates(const struct code *code, enum evm_fork fork, struct word *address)
{
    if (!code || code->size != DELEGATION_SIZE || fork < EVM_PRAGUE ||
        memcmp(code->data, EVM_DELEGATION_PREFIX, DELEGATION_SIZE - ADDRESS_SIZE) != 0)
        return false;
    *address = word_to_address(word_of_bytes(code_bytes(code)));
    return true;
}
