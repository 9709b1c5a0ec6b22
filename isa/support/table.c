#include "isa/support/table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_CAPACITY = 16
};

struct table_entry {
    struct text key;
    const void *value;
};

/* Its own entry, or else the empty one that it would take. */
static struct table_entry *entry_of(const struct table *table, struct text key)
{
    for (size_t at = XXH3_64bits(key.data, key.size);; at++) {
        struct table_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->value || bytes_equal(bytes_of_text(entry->key), bytes_of_text(key)))
            return entry;
    }
}

void *table_find(const struct table *table, struct text key)
{
    return table->count > 0 ? (void *)entry_of(table, key)->value : NULL;
}

static void grow(struct arena *arena, struct table *table)
{
    struct table old = *table;
    table->capacity = larger_of(2 * old.capacity, FIRST_CAPACITY);
    table->entries = ARENA_NEW(arena, struct table_entry, table->capacity);
    FOR_EACH (entry, old.entries, old.capacity)
        if (entry->value)
            *entry_of(table, entry->key) = *entry;
}

void *table_add(struct arena *arena, struct table *table, struct text key, const void *value)
{
    if (3 * table->count >= 2 * table->capacity)
        grow(arena, table);
    struct table_entry *entry = entry_of(table, key);
    if (entry->value)
        return (void *)entry->value;
    *entry = (struct table_entry){key, value};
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
