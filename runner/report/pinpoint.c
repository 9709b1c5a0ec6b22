#include "runner/report/pinpoint.h"

#include "runner/case/loader.h"

struct search {
    struct rig *rig;
    size_t plugin;
    struct tally *tally;
    struct cause *cause;
};

static bool try_part(void *owner, const struct test_file *file, const struct test_case *part)
{
    (void)file;
    const struct search *search = owner;
    uint32_t with_reference = 1U << search->plugin | 1U << rig_settings(search->rig)->plugin_count;
    struct trial *trial = rig_try(search->rig, part, with_reference, false);
    if (!trial)
        return false;
    struct verdict verdict = judge(search->rig, trial, search->plugin);
    if (!verdict_is_failure(&verdict) || !verdict.blames_plugin)
        return true;
    struct result result = result_of_trial(trial, search->plugin, &verdict, false);
    tally_pinpoint(search->tally, search->cause, &result);
    return false;
}

void pinpoint_examples(struct rig *rig, size_t plugin, struct tally *tally, size_t most)
{
    tally_sort_causes(tally);
    for (size_t i = 0; i < smaller_of(tally->cause_count, most); i++) {
        struct search search = {rig, plugin, tally, tally->causes[i]};
        const char *parts = search.cause->parts;
        struct test_files files = {0};
        struct error ignored;
        if (parts && files_find(&tally->arena, parts, is_test_name, &files, &ignored))
            cases_load(&files, (struct name_filter){0}, try_part, &search);
    }
}
