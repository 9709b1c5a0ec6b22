/* solc's source maps. */
#pragma once

#include "isa/evm/search/contract.h"

struct source_place {
    const struct contract_source *source; /* NULL for code that the compiler made up */
    uint32_t start, length;               /* in bytes */
};

/* By pc. A map that is missing, or that ends early, leaves the rest without a source. */
struct source_place *source_places_of(struct arena *arena, const struct contract *contract,
                                      enum code_part part);

enum {
    SOURCE_IDS = 1 << 16
};

/* Marks the ids of the sources that any instruction comes from. `map` may be NULL. */
void source_map_mark_sources(const char *map, bool is_mentioned[SOURCE_IDS]);

/* The last part of a source's path, which may have been made on Windows. */
const char *source_file_name(const char *path);

/* Whether the place is a whole contract or function, as it is for the checks of a dispatcher. */
bool source_place_is_definition(struct source_place place);
