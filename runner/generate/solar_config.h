/* SolAR's Config.ini: sections of `key = value`, with Python's lists and constants as values. */
#pragma once

#include "isa/support/arena.h"
#include "isa/support/error.h"

struct config_entry {
    const char *key;
    const char **values; /* a list's items, or else the one value */
    size_t value_count;
    unsigned line;
};

struct config {
    struct config_entry *entries;
    size_t count;
};

bool config_read(struct arena *arena, const char *path, struct bytes contents,
                 struct config *config, struct error *error);
