#include "isa/gates.h"

#include <stdlib.h>

static int compare_ids(const void *left, const void *right)
{
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

struct gates gates_sorted(struct arena *arena, struct gates gates)
{
    uint64_t *ids = arena_copy(arena, gates.ids, gates.count * sizeof *ids);
    qsort(ids, gates.count, sizeof *ids, compare_ids);
    size_t count = 0;
    for (size_t i = 0; i < gates.count; i++)
        if (count == 0 || ids[i] != ids[count - 1])
            ids[count++] = ids[i];
    return (struct gates){ids, count};
}

bool gates_contain(struct gates sorted, uint64_t id)
{
    /* Each case asks about hundreds of ids, which are hashes: bsearch() would mispredict. */
    size_t at = 0;
    for (size_t count = sorted.count; count > 1; count -= count / 2)
        at = sorted.ids[at + count / 2] <= id ? at + count / 2 : at;
    return sorted.count > 0 && sorted.ids[at] == id;
}

struct gates gates_in_common(struct arena *arena, struct gates left, struct gates sorted)
{
    uint64_t *ids = ARENA_NEW(arena, uint64_t, left.count);
    size_t count = 0;
    for (size_t i = 0; i < left.count; i++)
        if (gates_contain(sorted, left.ids[i]))
            ids[count++] = left.ids[i];
    return (struct gates){ids, count};
}

struct gates gates_with(struct arena *arena, struct gates gates, uint64_t id, bool is_on)
{
    uint64_t *ids = ARENA_NEW(arena, uint64_t, gates.count + 1);
    size_t count = 0;
    for (size_t i = 0; i < gates.count; i++)
        if (gates.ids[i] != id)
            ids[count++] = gates.ids[i];
    ids[count] = id;
    return gates_sorted(arena, (struct gates){ids, count + is_on});
}
