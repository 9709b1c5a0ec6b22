/* A hash table from bytes to pointers, which lives in an arena. A zeroed one is empty. */
#pragma once

#include "isa/support/arena.h"
#include "isa/support/text.h"

struct table {
    struct table_entry *entries;
    size_t capacity;
    size_t count;
};

/* NULL if the key has no value. */
void *table_find(const struct table *table, struct text key);

/* Gives the key a value, which is not NULL, unless it has one: that is then returned, and otherwise
 * NULL. The key is not copied, so it must last. */
void *table_add(struct arena *arena, struct table *table, struct text key, const void *value);

/* For a set of strings: adds a copy of `name`. False if it was there already. */
bool table_add_name(struct arena *arena, struct table *table, const char *name);
