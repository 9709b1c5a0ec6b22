#include "runner/cli/repro/downloads.h"

#include "runner/cli/solana/batch.h"
#include "runner/repro/url.h"
#include "runner/support/files.h"

#include <sys/stat.h>

#define CRASH_EXTENSION ".crash"
enum {
    MOST_AT_ONCE = 16, /* each holds its file in memory */
};

const struct flag section_names_flag = {"section-names", FLAG_VALUE, "NAMES",
                                        "Lineages, with commas between them."};
const struct flag section_limit_flag = {"section-limit", FLAG_VALUE, "N",
                                        "Repros to take from each lineage (0: all)."};
const struct flag repro_urls_flag = {"repro-urls", FLAG_VALUE, "URLS",
                                     "Fixtures or Contexts to fetch, with commas between them."};

static struct names list_in(const struct arguments *arguments, const struct flag *flag)
{
    const char *value = arguments_value(arguments, flag);
    struct names names = {0};
    for (struct text rest = text_of(value ? value : ""); rest.size > 0;) {
        struct text item = text_trim(text_take_until(&rest, ','));
        if (item.size > 0)
            names_add_once(arguments->arena, &names,
                           arena_copy(arguments->arena, item.data, item.size));
    }
    return names;
}

/* Valid until the next is added. */
static struct download *add_download(struct downloads *all, const char *label)
{
    struct arena *arena = all->arguments->arena;
    ARENA_APPEND(arena, all->items, all->count,
                 (struct download){.all = all,
                                   .label = label,
                                   .folder = arena_printf(arena, "%s/inputs", all->output)});
    return &all->items[all->count - 1];
}

static void add_sources(struct download *download, struct names urls, bool allows_http,
                        const char *stem, const char *extension)
{
    struct arena *arena = download->all->arguments->arena;
    struct transfer *transfer = &download->transfer;
    const char *name = arena_printf(arena, "%s%s", stem, extension);
    struct error error;
    if (!store_check_name(stem, &error) || !store_check_name(name, &error))
        download->problem = arena_copy_string(arena, error.message);
    for (size_t i = 0; i < urls.count; i++) {
        size_t name_count = transfer->source_count;
        ARENA_APPEND(arena, download->names, name_count, name);
        ARENA_APPEND(arena, transfer->sources, transfer->source_count,
                     (struct transfer_source){.url = urls.items[i],
                                              .allows_http = allows_http,
                                              .may_be_empty = download->all->wants_crashes});
    }
}

static void add_repro(struct downloads *all, const struct octane *octane, const struct repro *repro,
                      const char *lineage, const char *hash)
{
    struct arena *arena = all->arguments->arena;
    struct download *download = add_download(all, arena_printf(arena, "%s/%s", lineage, hash));
    bool allows_http = url_scheme_of(octane->origin) == URL_HTTP;
    if (all->wants_crashes) {
        download->folder = arena_printf(arena, "%s/crashes/%s", all->output, lineage);
        add_sources(download, repro->artifact_urls, allows_http, hash, CRASH_EXTENSION);
    } else {
        add_sources(download, repro->fixture_urls, allows_http, repro->artifact_hash,
                    FIXTURE_EXTENSION);
        add_sources(download, repro->artifact_urls, allows_http, repro->artifact_hash,
                    CONTEXT_EXTENSION);
    }
    if (download->transfer.source_count == 0)
        download->problem = "Octane has no URL for it";
}

static bool check_lineage(const struct downloads *all, const char *lineage, struct error *error)
{
    return !all->wants_crashes || store_check_name(lineage, error);
}

static bool add_by_hash(struct downloads *all, const struct transfer_settings *settings,
                        struct error *error)
{
    const char *hash = arguments_value(all->arguments, NULL);
    const char *lineage = arguments_value(all->arguments, &lineage_flag);
    struct octane octane;
    struct repro repro;
    if (arguments_count(all->arguments, NULL) != 1 || !lineage || !*lineage)
        return FAIL(error, "give one repro's hash, and its lineage with -l");
    if (!store_check_name(hash, error) || !check_lineage(all, lineage, error) ||
        !read_origin_flag(all->arguments, settings, &octane, error) ||
        !octane_find(&octane, hash, lineage, &repro, error))
        return false;
    add_repro(all, &octane, &repro, lineage, hash);
    return true;
}

static void add_lineage(struct downloads *all, const struct octane *octane,
                        const struct repro_index *index, const char *name, uint64_t limit)
{
    const struct lineage *lineage = table_find(&index->by_name, text_of(name));
    if (!lineage) {
        add_download(all, name)->problem = "Octane has no such lineage; see runner list-repros";
        return;
    }
    size_t taken = 0;
    FOR_EACH (repro, lineage->repros, lineage->count)
        if (repro->is_verified && (limit == 0 || taken++ < limit))
            add_repro(all, octane, repro, name, repro->hash);
    if (lineage->verified == 0)
        say(octane->arena, "%s has no verified repros", name);
}

static bool add_lineages(struct downloads *all, const struct transfer_settings *settings,
                         struct names lineages, struct error *error)
{
    uint64_t limit = 0;
    struct octane octane;
    struct repro_index index;
    for (size_t i = 0; i < lineages.count; i++)
        if (!check_lineage(all, lineages.items[i], error))
            return false;
    if (!arguments_number(all->arguments, &section_limit_flag, 0, INT32_MAX, &limit, error) ||
        !read_origin_flag(all->arguments, settings, &octane, error) ||
        !octane_list(&octane, lineages, &index, error))
        return false;
    for (size_t i = 0; i < lineages.count; i++)
        add_lineage(all, &octane, &index, lineages.items[i], limit);
    return true;
}

static void add_url(struct downloads *all, const char *url)
{
    const char *shown = url_without_secrets(all->arguments->arena, url);
    const char *name = basename(shown);
    add_sources(add_download(all, shown), (struct names){&url, 1}, true, name,
                is_solana_path(name) ? "" : CONTEXT_EXTENSION);
}

static bool add_lists(struct downloads *all, const struct transfer_settings *settings,
                      struct error *error)
{
    struct names lineages = list_in(all->arguments, &section_names_flag);
    struct names urls = list_in(all->arguments, &repro_urls_flag);
    if (!takes_no_operand(all->arguments, error))
        return false;
    if (lineages.count + urls.count == 0)
        return FAIL(error, "name one or more lineages with -n; see runner list-repros");
    if (lineages.count > 0 && !add_lineages(all, settings, lineages, error))
        return false;
    for (size_t i = 0; i < urls.count; i++)
        add_url(all, urls.items[i]);
    return all->count > 0 || FAIL(error, "there is nothing to download");
}

static bool has_ended(const struct download *download)
{
    return download->problem || download->stored.path;
}

static void print_ended(struct downloads *all)
{
    struct arena *arena = all->arguments->arena;
    for (; all->printed < all->count && has_ended(&all->items[all->printed]); all->printed++) {
        const struct download *download = &all->items[all->printed];
        const struct stored *stored = &download->stored;
        all->failed += download->problem != NULL;
        if (download->problem)
            say(arena, "ERROR: %s: %s", download->label, download->problem);
        else
            say(arena, "%s: %s%s", stored->is_new ? "Saved" : "Present", stored->path,
                stored->is_displaced ? " (another file has its name)" : "");
    }
}

static void receive(void *owner, const struct transfer_result *result)
{
    struct download *download = owner;
    struct arena *arena = download->all->arguments->arena;
    struct error error;
    if (result->problem)
        download->problem = arena_copy_string(arena, result->problem);
    else if (!store_file(arena, download->folder, download->names[result->source], result->contents,
                         &download->stored, &error))
        download->problem = arena_copy_string(arena, error.message);
    print_ended(download->all);
}

static void note_if_present(struct arena *arena, struct download *download)
{
    const char *path = arena_printf(arena, "%s/%s", download->folder, download->names[0]);
    struct stat file;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode))
        download->stored.path = path;
}

static bool fetch(struct downloads *all, const struct transfer_settings *settings,
                  struct error *error)
{
    struct arena *arena = all->arguments->arena;
    struct transfer *transfers = ARENA_NEW(arena, struct transfer, all->count);
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++) {
        struct download *download = &all->items[i];
        download->transfer.owner = download;
        if (all->trusts_present_files && !download->problem)
            note_if_present(arena, download);
        if (!has_ended(download))
            transfers[count++] = download->transfer;
    }
    print_ended(all);
    return transfers_run(settings, transfers, count, receive, error);
}

bool downloads_run(struct downloads *downloads, struct error *error)
{
    struct transfer_settings settings;
    if (!downloads->output)
        return FAIL(error, "name a folder for the output with -o");
    if (!read_transfer_flags(downloads->arguments, &settings, error))
        return false;
    uint64_t at_once = settings.at_once;
    if (!arguments_number(downloads->arguments, downloads->at_once_flag, 1, MOST_JOBS, &at_once,
                          error))
        return false;
    settings.at_once = smaller_of(at_once, MOST_AT_ONCE);
    if (!(downloads->is_by_hash ? add_by_hash : add_lists)(downloads, &settings, error) ||
        !directory_make(downloads->output, error) || !fetch(downloads, &settings, error))
        return false;
    size_t saved = 0;
    for (size_t i = 0; i < downloads->count; i++)
        saved += downloads->items[i].stored.is_new;
    printf("Downloads: %zu saved, %zu present, %zu failed\n", saved,
           downloads->count - saved - downloads->failed, downloads->failed);
    return true;
}
