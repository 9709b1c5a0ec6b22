#include "runner/fuzz/findings.h"

#include "runner/case/case_writer.h"
#include "runner/case/loader.h"
#include "runner/support/files.h"

#include <stdlib.h>
#include <sys/stat.h>

/* A reduction costs hundreds of runs, so repeats are sampled ever more thinly, down to this. */
enum {
    SAMPLING_GROWTH = 8,
    SPARSEST_SAMPLING = 4096,
};

static bool has_cause(const struct findings *findings, const char *cause)
{
    for (size_t i = 0; i < findings->count; i++)
        if (strcmp(findings->items[i].cause, cause) == 0)
            return true;
    return false;
}

static void remember(struct findings *findings, const char *cause, const char *path,
                     const char *symptom)
{
    struct arena *arena = findings->arena;
    struct stored_finding stored = {arena_copy_string(arena, cause), arena_copy_string(arena, path),
                                    arena_copy_string(arena, symptom)};
    ARENA_APPEND(arena, findings->items, findings->count, stored);
}

static const char *name_in_folder(const struct findings *findings, const char *path)
{
    return test_file_name_in_tree(&(struct test_file){.path = path, .tree = findings->folder});
}

struct recheck {
    struct findings *findings;
    struct rig *rig;
    struct names listed;
    size_t confirmed; /* of those */
    const char *order_dependent;
};

static bool recheck_case(void *owner, const struct test_file *file, const struct test_case *test)
{
    struct recheck *recheck = owner;
    struct findings *findings = recheck->findings;
    if (!test->cause || test->label)
        return true;
    struct trial *trial = rig_try(recheck->rig, test, EVERY_RUNTIME, true);
    if (!trial)
        return false;
    struct verdict verdict = judge(recheck->rig, trial, PLUGIN_RUNTIME);
    bool is_listed = names_contain(recheck->listed, name_in_folder(findings, file->path));
    bool is_order_dependent = is_listed && strcmp(test->cause, ORDER_DEPENDENT_CAUSE) == 0;
    recheck->confirmed += is_order_dependent || (is_listed && verdict_is_failure(&verdict));
    if (is_order_dependent)
        recheck->order_dependent = file->path;
    if (verdict_is_failure(&verdict) && !has_cause(findings, test->cause))
        remember(findings, test->cause, file->path, verdict.message);
    return true;
}

bool findings_recheck(struct findings *findings, struct rig *rig, struct names listed,
                      bool *has_lost_one, struct error *error)
{
    struct test_files files = {0};
    struct recheck recheck = {.findings = findings, .rig = rig, .listed = listed};
    if (!files_find(findings->arena, findings->folder, is_test_name, &files, error))
        return false;
    cases_load(&files, (struct name_filter){0}, recheck_case, &recheck);
    *has_lost_one = recheck.confirmed < listed.count;
    if (!*has_lost_one && recheck.order_dependent && !has_cause(findings, ORDER_DEPENDENT_CAUSE))
        remember(findings, ORDER_DEPENDENT_CAUSE, recheck.order_dependent,
                 "It diverged earlier in this campaign. Delete the file once the bug is fixed.");
    return rig_await_ready(rig, error);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

struct names findings_names(struct arena *arena, const struct findings *findings)
{
    struct names names = {ARENA_NEW(arena, const char *, findings->count), findings->count};
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = name_in_folder(findings, findings->items[i].path);
    qsort(names.items, names.count, sizeof *names.items, compare_names);
    return names;
}

size_t findings_suspect_in(const struct findings *findings, struct arena *scratch,
                           const struct test_case *test)
{
    const struct suspects *suspects = &findings->suspects;
    size_t found =
        test->harness->find_suspect
            ? test->harness->find_suspect(scratch, test, suspects->items, suspects->count)
            : NO_SUSPECT;
    return found < suspects->count ? found : NO_SUSPECT;
}

bool findings_should_reduce(const struct findings *findings, size_t suspect)
{
    if (suspect == NO_SUSPECT)
        return true;
    uint64_t sightings = findings->suspects.sightings[suspect] + 1;
    for (uint64_t sampled = SAMPLING_GROWTH; sampled < SPARSEST_SAMPLING;
         sampled *= SAMPLING_GROWTH)
        if (sightings == sampled)
            return true;
    return sightings % SPARSEST_SAMPLING == 0;
}

static void add_suspect(struct findings *findings, uint64_t suspect)
{
    FOR_EACH (known, findings->suspects.items, findings->suspects.count)
        if (*known == suspect)
            return;
    suspects_append(findings->arena, &findings->suspects, suspect, 1);
}

static bool holds(struct arena *arena, const char *path, struct bytes contents)
{
    struct bytes existing;
    struct error error;
    return file_read(arena, path, &existing, &error) && bytes_equal(existing, contents);
}

const char *finding_store(struct arena *arena, const char *folder, const struct test_case *test,
                          struct bytes file, struct error *error)
{
    const char *stem = file_stem_of(arena, test->cause);
    const char *path = arena_printf(arena, "%s/%s%s", folder, stem, test->harness->extension);
    struct stat existing;
    for (unsigned number = 2; lstat(path, &existing) == 0; number++) {
        if (S_ISREG(existing.st_mode) && holds(arena, path, file))
            return path;
        path = arena_printf(arena, "%s/%s-%u%s", folder, stem, number, test->harness->extension);
    }
    return file_write_durably(path, file, error) ? path : NULL;
}

bool findings_add(struct findings *findings, struct arena *scratch, const struct rig *rig,
                  const struct finding *finding, const char *origin, struct error *error)
{
    if (finding->is_reduced)
        add_suspect(findings, finding->suspect);
    if (has_cause(findings, finding->test.cause))
        return true;
    const char *path = finding_store(scratch, findings->folder, &finding->test,
                                     finding_to_file(scratch, rig, finding, origin), error);
    if (!path)
        return false;
    remember(findings, finding->test.cause, path, finding->symptom);
    return true;
}
