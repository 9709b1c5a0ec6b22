/* How far a campaign has come, kept in DIR/campaign.json so that it can go on after a kill. The
 * findings are the test files beside it. */
#pragma once

#include "isa/support/names.h"
#include "runner/case/shard.h"

enum {
    CHECKPOINT_FORMAT = 1
};

/* What the reductions so far have blamed, and how many divergences have contained each. */
struct suspects {
    uint64_t *items;
    uint64_t *sightings;
    size_t count;
};

void suspects_append(struct arena *arena, struct suspects *suspects, uint64_t suspect,
                     uint64_t sightings);

struct checkpoint {
    const char *isa;
    const char *plugin;
    const char *reference;
    const char *scope; /* a digest of all else that decides the programs and their verdicts */
    uint64_t seed;
    struct shard shard;
    uint64_t programs; /* how many of the shard's are done, from its first on */
    uint64_t compared;
    uint64_t refused_by_reference;
    uint64_t divergences;
    struct names findings; /* the files that count, by their paths in the folder */
    struct suspects suspects;
};

/* The shards may differ. */
bool checkpoints_share_campaign(const struct checkpoint *left, const struct checkpoint *right);

bool checkpoint_parse(struct arena *arena, const char *name, struct bytes contents,
                      struct checkpoint *checkpoint, struct error *error);
struct bytes checkpoint_to_file(struct arena *arena, const struct checkpoint *checkpoint);

/* `exists` is false, and all is well, if the folder has no checkpoint. */
bool checkpoint_read(struct arena *arena, const char *folder, struct checkpoint *checkpoint,
                     bool *exists, struct error *error);
bool checkpoint_write(const char *folder, const struct checkpoint *checkpoint, struct error *error);
