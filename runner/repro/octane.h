/* The client of Octane, the service that keeps what Firedancer's fuzzers find. A lineage is one
 * fuzz target. Every string in a result is the server's, and is not to be trusted. */
#pragma once

#include "isa/support/names.h"
#include "isa/support/table.h"
#include "runner/repro/transfer.h"

struct octane {
    struct arena *arena;
    const char *origin;
    const char *bundle; /* may be NULL */
    const struct transfer_settings *settings;
};

/* A string that the server left out is empty. */
struct repro {
    const char *hash;
    const char *lineage;
    const char *artifact_hash; /* of its first artifact, or else its own */
    const char *created_at;
    bool is_verified;
    struct names fixture_urls;
    struct names artifact_urls; /* of the fuzzer's own input */
};

struct lineage {
    const char *name;
    struct repro *repros;
    size_t count;
    size_t verified;
};

struct repro_index {
    const char *bundle;
    struct lineage **lineages; /* those with no repro too */
    size_t count;
    struct table by_name;
};

bool octane_set_origin(struct octane *octane, const char *typed, struct error *error);

/* With no `lineages`, those of all. */
bool octane_list(const struct octane *octane, struct names lineages, struct repro_index *index,
                 struct error *error);
bool octane_find(const struct octane *octane, const char *hash, const char *lineage,
                 struct repro *repro, struct error *error);

/* What those two make of the server's answers. */
bool repro_index_read(struct arena *arena, struct bytes answer, struct repro_index *index,
                      struct error *error);
bool repro_read(struct arena *arena, struct bytes answer, struct repro *repro, struct error *error);
