#include "isa/support/table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_CAPACITY = 16
};

struct table_entry {
    const char *key;
    uint32_t key_size;
    uint32_t hash; /* spares a look at the key, which in a large table misses the cache */
    const void *value;
};

static struct table_entry entry_for(struct text key, const void *value)
{
    return (struct table_entry){key.data, key.size, XXH3_64bits(key.data, key.size), value};
}

/* The entry with that key, or else the empty one that it would take. */
static struct table_entry *place_of(const struct table *table, const struct table_entry *wanted)
{
    for (size_t at = wanted->hash;; at++) {
        struct table_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->value ||
            (entry->hash == wanted->hash && entry->key_size == wanted->key_size &&
             (entry->key_size == 0 || memcmp(entry->key, wanted->key, entry->key_size) == 0)))
            return entry;
    }
}

void *table_find(const struct table *table, struct text key)
{
    if (table->count == 0)
        return NULL;
    struct table_entry wanted = entry_for(key, NULL);
    return (void *)place_of(table, &wanted)->value;
}

static void grow(struct arena *arena, struct table *table)
{
    struct table old = *table;
    table->capacity = larger_of(2 * old.capacity, FIRST_CAPACITY);
    table->entries = ARENA_NEW(arena, struct table_entry, table->capacity);
    FOR_EACH (entry, old.entries, old.capacity)
        if (entry->value)
            *place_of(table, entry) = *entry;
}

void *table_add(struct arena *arena, struct table *table, struct text key, const void *value)
{
    if (3 * table->count >= 2 * table->capacity)
        grow(arena, table);
    struct table_entry added = entry_for(key, value);
    struct table_entry *entry = place_of(table, &added);
    if (entry->value)
        return (void *)entry->value;
    *entry = added;
    table->count++;
    return NULL;
}

bool table_add_name(struct arena *arena, struct table *table, const char *name)
{
    if (table_find(table, text_of(name)))
        return false;
    const char *copy = arena_copy_string(arena, name);
    return !table_add(arena, table, text_of(copy), copy);
}
