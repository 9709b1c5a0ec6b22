#include "isa/solana/shrinker.h"

#include "isa/bpf/sbpf_keys.h"
#include "isa/solana/features.h"
#include "isa/solana/programs.h"
#include "isa/solana/spelling.h"

enum {
    MOST_TRIES = 5000,
    MOST_PIECES = 32, /* into which data is cut to be zeroed */
};

struct shrinker {
    struct arena *arena;
    struct arena scratch;
    const struct oracle *oracle;
    const struct harness *harness;
    struct node *context;
    size_t tries;
    bool has_shrunk;
};

static bool is_spent(const struct shrinker *shrinker)
{
    return shrinker->tries >= MOST_TRIES || shrinker->oracle->is_spent(shrinker->oracle);
}

static bool still_diverges(struct shrinker *shrinker)
{
    if (is_spent(shrinker))
        return false;
    shrinker->tries++;
    arena_reset(&shrinker->scratch);
    struct test_case candidate = {.harness = shrinker->harness,
                                  .context = tree_encode(&shrinker->scratch, shrinker->context)};
    bool diverges = shrinker->oracle->diverges(shrinker->oracle, &candidate);
    shrinker->has_shrunk |= diverges;
    return diverges;
}

static bool try_value(struct shrinker *shrinker, struct node *node, uint64_t value,
                      struct bytes bytes)
{
    struct node old = *node;
    node->value = value;
    node->bytes = bytes;
    if (still_diverges(shrinker))
        return true;
    *node = old;
    return false;
}

static void shrink_number(struct shrinker *shrinker, struct node *node)
{
    if (node->value <= 1 || !node->field || node->field->type == PROTOBUF_C_TYPE_DOUBLE ||
        (node->field->type == PROTOBUF_C_TYPE_INT32 && (int64_t)node->value < 0) ||
        try_value(shrinker, node, 1, node->bytes))
        return;
    while (node->value > 3 && try_value(shrinker, node, node->value / 2, node->bytes)) {
    }
}

static void shrink_data(struct shrinker *shrinker, struct node *node)
{
    for (size_t cut = node->bytes.size / 2; cut > 0; cut /= 2)
        while (node->bytes.size > cut &&
               try_value(shrinker, node, 0,
                         (struct bytes){node->bytes.data, node->bytes.size - cut})) {
        }
    size_t size = node->bytes.size;
    uint8_t *kept = arena_copy(shrinker->arena, node->bytes.data, size);
    struct buffer candidate = {0};
    for (size_t piece = size; piece > size / MOST_PIECES / 2; piece /= 2) {
        for (size_t at = 0; at < size && !is_spent(shrinker); at += piece) {
            size_t zeros = smaller_of(piece, size - at);
            buffer_clear(&candidate);
            buffer_append(&candidate, kept, size);
            memset(candidate.data + at, 0, zeros);
            node->bytes = buffer_bytes(&candidate);
            if (memcmp(candidate.data + at, kept + at, zeros) != 0 && still_diverges(shrinker))
                memset(kept + at, 0, zeros);
        }
    }
    node->bytes = (struct bytes){kept, size};
    buffer_free(&candidate);
}

/* An instruction names its accounts by their places, which move when `count` at `first` go. False
 * if it names one of those. With `is_undo`, they have come back. */
static bool renumber_accounts(struct node *context, size_t first, size_t count, bool is_undo)
{
    bool are_unused = true;
    for (struct node *node = context->children; node; node = node->next) {
        if (!field_is_named(node->field, "instr_accounts"))
            continue;
        const struct node *index = node_child(node, "index");
        are_unused &= is_undo || (index ? index->value : 0) - first >= count;
    }
    for (struct node *node = context->children; node && are_unused; node = node->next) {
        struct node *index = node_child(node, "index");
        if (field_is_named(node->field, "instr_accounts") && index && index->value >= first)
            index->value += is_undo ? count : -count;
    }
    return are_unused;
}

/* Tries to drop up to `count` values of one field, from `*place`, which is its `first`th. */
static bool try_dropping(struct shrinker *shrinker, struct node *parent, struct node **place,
                         size_t first, size_t count)
{
    struct node *dropped = *place;
    struct node *after = dropped;
    size_t taken = 0;
    for (; after && after->number == dropped->number && taken < count; taken++)
        after = after->next;
    bool are_accounts = field_is_named(dropped->field, "accounts");
    if (taken <= count / 2 || is_spent(shrinker) ||
        (are_accounts && !renumber_accounts(parent, first, taken, false)))
        return false;
    *place = after;
    if (still_diverges(shrinker))
        return true;
    *place = dropped;
    if (are_accounts)
        renumber_accounts(parent, first, taken, true);
    return false;
}

static void drop_fields(struct shrinker *shrinker, struct node *parent)
{
    size_t total = 0;
    for (const struct node *node = parent->children; node; node = node->next)
        total++;
    for (size_t count = total; count > 0; count /= 2) {
        size_t index = 0;
        for (struct node **place = &parent->children; *place;) {
            const struct node *node = *place;
            bool is_kept =
                is_feature_set(node->field) ||
                (spelling_of(node->field) == SPELLING_BASE58 && !field_is_repeated(node->field)) ||
                index % count != 0 || !try_dropping(shrinker, parent, place, index, count);
            if (is_kept)
                place = &(*place)->next;
            index = *place && (*place)->number == node->number ? index + is_kept : 0;
        }
    }
}

static void shrink_node(struct shrinker *shrinker, struct node *node)
{
    if (is_feature_set(node->field) || field_is_named(node->field, "function_name"))
        return;
    if (!node_has_bytes(node))
        shrink_number(shrinker, node);
    else if (spelling_of(node->field) == SPELLING_HEX)
        shrink_data(shrinker, node);
    drop_fields(shrinker, node);
    for (struct node *child = node->children; child; child = child->next)
        shrink_node(shrinker, child);
}

/* For example "Instr system" or "Syscall sol_memcpy_". */
static const char *subject_of(struct arena *arena, const struct test_case *test)
{
    enum solana_kind kind = solana_kind_of(solana_harness_of(test->harness));
    const char *name = test->harness->name;
    if (kind == SOLANA_INSTR)
        return arena_printf(arena, "%s %s", name, solana_program_name(arena, test));
    const struct node *syscall =
        kind == SOLANA_SYSCALL
            ? node_child(node_child(solana_context_tree(arena, test), "syscall_invocation"),
                         "function_name")
            : NULL;
    return syscall
               ? arena_printf(arena, "%s %.*s", name, TEXT_ARGUMENTS(text_of_bytes(syscall->bytes)))
               : name;
}

static uint64_t suspect_of(const char *subject)
{
    return sbpf_hash(bytes_of_text(text_of(subject)));
}

struct reduction solana_shrink(struct arena *arena, const struct test_case *test,
                               struct features allowed, const struct oracle *oracle)
{
    (void)allowed;
    struct shrinker shrinker = {.arena = arena,
                                .oracle = oracle,
                                .harness = test->harness,
                                .context = solana_context_tree(arena, test)};
    struct reduction reduction = {0};
    if (shrinker.context && still_diverges(&shrinker)) {
        while (shrinker.has_shrunk) {
            shrinker.has_shrunk = false;
            shrink_node(&shrinker, shrinker.context);
        }
        reduction.test.harness = test->harness;
        reduction.test.context = tree_encode(arena, shrinker.context);
        reduction.test.cause = subject_of(arena, &reduction.test);
        reduction.suspect = suspect_of(reduction.test.cause);
    }
    arena_free(&shrinker.scratch);
    return reduction;
}

size_t solana_find_suspect(struct arena *arena, const struct test_case *test,
                           const uint64_t *suspects, size_t count)
{
    uint64_t suspect = suspect_of(subject_of(arena, test));
    size_t place = 0;
    while (place < count && suspects[place] != suspect)
        place++;
    return place;
}
