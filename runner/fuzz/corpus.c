#include "runner/fuzz/corpus.h"

#include "runner/case/loader.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct loading {
    struct arena *arena;
    const struct harness *harness;
    struct corpus *corpus;
    const char *first_error;
};

static bool keep(void *owner, const struct test_file *file, const struct test_case *test)
{
    (void)file;
    struct loading *loading = owner;
    struct corpus *corpus = loading->corpus;
    if (test->harness == loading->harness && !test->file_error && !test->skip_reason)
        ARENA_APPEND(loading->arena, corpus->items, corpus->count,
                     test_case_copy(loading->arena, test));
    else
        corpus->left_out++;
    if (test->file_error && !loading->first_error)
        loading->first_error = arena_printf(loading->arena, "; %s", test->file_error);
    return true;
}

bool corpus_load(struct arena *arena, const char *path, const struct harness *harness,
                 struct corpus *corpus, struct error *error)
{
    struct test_files files = {0};
    struct loading loading = {arena, harness, corpus, NULL};
    if (!harness->mutate)
        return FAIL(error, "%s cases cannot be mutated, so there can be no corpus", harness->name);
    if (!files_find(arena, path, is_test_name, &files, error))
        return false;
    cases_load(&files, (struct name_filter){0}, keep, &loading);
    FOR_EACH (test, corpus->items, corpus->count)
        if (test->context.data)
            corpus->digest = XXH64(test->context.data, test->context.size, corpus->digest);
    /* A folder with nothing in it is a fair start. */
    return corpus->count > 0 || (files.count == 0 && harness->generate) ||
           FAIL(error, "%s holds no %s case%s", path, harness->name,
                loading.first_error ? loading.first_error : "");
}

struct test_case corpus_draw(struct arena *arena, const struct corpus *corpus,
                             const struct harness *harness, struct random *random,
                             struct features allowed)
{
    if (corpus->count == 0 || (harness->generate && random_one_in(random, 2)))
        return harness->generate(arena, random, allowed);
    const struct test_case *original = &corpus->items[random_below(random, corpus->count)];
    struct test_case test = harness->mutate(arena, random, allowed, original);
    while (harness->set_gates && corpus->switchable.count > 0 && random_one_in(random, 3)) {
        uint64_t id = corpus->switchable.ids[random_below(random, corpus->switchable.count)];
        struct gates gates = gates_sorted(arena, harness->gates_of(arena, &test));
        harness->set_gates(arena, &test, gates_with(arena, gates, id, !gates_contain(gates, id)));
    }
    return test;
}
