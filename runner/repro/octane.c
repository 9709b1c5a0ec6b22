#include "runner/repro/octane.h"

#include "isa/support/json.h"
#include "runner/repro/url.h"

static const char *verified_statuses[] = {
    "reproducible", "crash_reproducible", "crash_timeout", "crash_leak", "crash_oom", "crash_asan",
};
static const struct names verified = {verified_statuses, COUNT_OF(verified_statuses)};

enum {
    MOST_REPROS = 100 * 1000, /* in one answer; likewise lineages */
    MOST_STRINGS = 8,         /* that are taken from one list of URLs */
};

/* No message repeats the origin, in which a password may stand anywhere if it is malformed. */
bool octane_set_origin(struct octane *octane, const char *typed, struct error *error)
{
    struct text trimmed = text_trim(text_of(typed));
    while (trimmed.size > 0 && trimmed.data[trimmed.size - 1] == '/')
        trimmed.size--;
    octane->origin = arena_copy(octane->arena, trimmed.data, trimmed.size);
    if (url_scheme_of(octane->origin) > URL_HTTP)
        return FAIL(error, "the origin must be https://HOST or http://HOST");
    const char *path = strchr(strstr(octane->origin, "//") + strlen("//"), '/');
    return (!strpbrk(octane->origin, "?#") && !(path && strchr(path, '@'))) ||
           FAIL(error, "the origin can have no ? or #; in a password, write / ? and # as %%2F %%3F "
                       "and %%23");
}

struct answer {
    struct arena arena;
    struct bytes contents; /* never empty, if there was one */
    const char *shown_url;
    struct error *error;
};

static void receive(void *owner, const struct transfer_result *result)
{
    struct answer *answer = owner;
    if (result->problem)
        error_set(answer->error, "%s", result->problem);
    else
        answer->contents = arena_copy_bytes(&answer->arena, result->contents);
}

static void add_parameter(struct buffer *url, const char *name, struct names values)
{
    for (size_t i = 0; i < values.count; i++) {
        if (i == 0)
            buffer_printf(url, "%c%s=", text_contains(buffer_text(url), "?") ? '&' : '?', name);
        else
            url_append_encoded(url, ",");
        url_append_encoded(url, values.items[i]);
    }
}

/* Frees `url`. The caller frees the answer's arena. */
static bool ask(const struct octane *octane, struct buffer *url, struct answer *answer,
                struct error *error)
{
    const char *bundle = octane->bundle;
    add_parameter(url, "bundle_id", (struct names){&bundle, bundle != NULL});
    struct transfer_source source = {.url = buffer_string(url), .allows_http = true};
    *answer = (struct answer){.shown_url = url_without_secrets(octane->arena, source.url),
                              .error = error};
    transfers_run(octane->settings, &(struct transfer){&source, 1, answer}, 1, receive, error);
    buffer_free(url);
    return answer->contents.size > 0;
}

/* The result, which the caller releases, has a `field` of that type. */
static json_t *parse(struct bytes answer, const char *field, json_type type, struct error *error)
{
    /* A field that is never read, such as a crash's summary, may hold a NUL or a 64-bit seed. */
    json_t *json =
        json_of_file_with(JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, "the answer", answer, error);
    const json_t *value = json_object_get(json, field);
    if (!json || (value && json_typeof(value) == type))
        return json;
    json_decref(json);
    error_set(error, "the answer has no \"%s\"", field);
    return NULL;
}

/* A NUL becomes another control character, so that the string is refused rather than cut short. */
static const char *copy_string(struct arena *arena, const json_t *string)
{
    size_t size = json_string_length(string);
    char *copy = arena_copy(arena, size > 0 ? json_string_value(string) : "", size);
    for (char *nul = copy; (nul = memchr(nul, '\0', size - (nul - copy)));)
        *nul = '\x7f';
    return copy;
}

/* The server writes a list of one string either way. NULL past the end. */
static const json_t *item_at(const json_t *value, size_t index)
{
    return json_is_array(value) ? json_array_get(value, index) : index == 0 ? value : NULL;
}

static void add_strings(struct arena *arena, struct names *names, const json_t *value)
{
    for (size_t i = 0; i < MOST_STRINGS; i++)
        if (json_string_length(item_at(value, i)) > 0)
            ARENA_APPEND(arena, names->items, names->count, copy_string(arena, item_at(value, i)));
}

/* The first string under any of the keys, which end in NULL. */
static const char *first_string(struct arena *arena, const json_t *object, const char *const *keys)
{
    for (; *keys; keys++) {
        const json_t *value = json_object_get(object, *keys);
        for (size_t i = 0; item_at(value, i); i++)
            if (json_string_length(item_at(value, i)) > 0)
                return copy_string(arena, item_at(value, i));
    }
    return "";
}
#define FIRST_STRING(arena, object, ...)                                                           \
    first_string(arena, object, (const char *const[]){__VA_ARGS__, NULL})

static void add_urls(struct arena *arena, struct names *urls, const json_t *bug, const char *key)
{
    size_t before = urls->count;
    add_strings(arena, urls, json_object_get(json_object_get(bug, "source"), key));
    if (urls->count == before)
        add_strings(arena, urls, json_object_get(bug, key));
}

#define HASH_KEYS "hash", "bug_hash", "fingerprint"

static struct repro repro_of(struct arena *arena, const json_t *bug)
{
    struct repro repro = {
        .hash = FIRST_STRING(arena, bug, HASH_KEYS),
        .lineage = FIRST_STRING(arena, bug, "lineage", "target_name"),
        .artifact_hash = FIRST_STRING(arena, bug, "artifact_hashes", HASH_KEYS),
        .created_at = FIRST_STRING(arena, bug, "created_at"),
        .is_verified =
            names_contain(verified, FIRST_STRING(arena, bug, "validation_statuses", "status")),
    };
    add_urls(arena, &repro.fixture_urls, bug, "fixture_gcs_url");
    add_urls(arena, &repro.fixture_urls, bug, "fixture_s3_url");
    add_urls(arena, &repro.artifact_urls, bug, "artifact_gcs_urls");
    add_urls(arena, &repro.artifact_urls, bug, "artifact_s3_urls");
    return repro;
}

static struct lineage *lineage_named(struct arena *arena, struct repro_index *index,
                                     const char *name)
{
    struct lineage *lineage = table_find(&index->by_name, text_of(name));
    if (!lineage) {
        lineage = arena_copy(arena, &(struct lineage){.name = name}, sizeof *lineage);
        table_add(arena, &index->by_name, text_of(name), lineage);
        ARENA_APPEND(arena, index->lineages, index->count, lineage);
    }
    return lineage;
}

static bool fill_index(struct arena *arena, const json_t *json, struct repro_index *index,
                       struct error *error)
{
    const json_t *bugs = json_object_get(json, "bugs");
    const json_t *active = json_object_get(json, "active_lineages");
    if (larger_of(json_array_size(bugs), json_array_size(active)) > MOST_REPROS)
        return FAIL(error, "more repros or lineages than the limit of %d", MOST_REPROS);
    *index = (struct repro_index){.bundle = FIRST_STRING(arena, json, "bundle_id")};
    for (size_t i = 0; item_at(active, i); i++)
        if (json_string_length(item_at(active, i)) > 0)
            lineage_named(arena, index, copy_string(arena, item_at(active, i)));
    for (size_t i = 0; i < json_array_size(bugs); i++) {
        struct repro repro = repro_of(arena, json_array_get(bugs, i));
        struct lineage *lineage = lineage_named(arena, index, repro.lineage);
        ARENA_APPEND(arena, lineage->repros, lineage->count, repro);
        lineage->verified += repro.is_verified;
    }
    return true;
}

bool repro_index_read(struct arena *arena, struct bytes answer, struct repro_index *index,
                      struct error *error)
{
    json_t *json = parse(answer, "bugs", JSON_ARRAY, error);
    bool is_read = json && fill_index(arena, json, index, error);
    json_decref(json);
    return is_read;
}

bool repro_read(struct arena *arena, struct bytes answer, struct repro *repro, struct error *error)
{
    json_t *json = parse(answer, "bug", JSON_OBJECT, error);
    if (!json)
        return false;
    *repro = repro_of(arena, json_object_get(json, "bug"));
    json_decref(json);
    return true;
}

bool octane_list(const struct octane *octane, struct names lineages, struct repro_index *index,
                 struct error *error)
{
    struct buffer url = {0};
    struct answer answer;
    buffer_printf(&url, "%s/api/bugs?include_fixed=true", octane->origin);
    add_parameter(&url, "statuses", verified);
    add_parameter(&url, "lineages", lineages);
    bool is_read = ask(octane, &url, &answer, error) &&
                   (repro_index_read(octane->arena, answer.contents, index, error) ||
                    FAIL_AT(error, "%s: ", answer.shown_url));
    arena_free(&answer.arena);
    return is_read;
}

bool octane_find(const struct octane *octane, const char *hash, const char *lineage,
                 struct repro *repro, struct error *error)
{
    struct buffer url = {0};
    struct answer answer;
    buffer_printf(&url, "%s/api/bugs/", octane->origin);
    url_append_encoded(&url, hash);
    add_parameter(&url, "lineage", (struct names){&lineage, 1});
    bool is_read = ask(octane, &url, &answer, error) &&
                   (repro_read(octane->arena, answer.contents, repro, error) ||
                    FAIL_AT(error, "%s: ", answer.shown_url));
    arena_free(&answer.arena);
    return is_read || FAIL_AT(error, "cannot find repro %s in lineage %s: ", hash, lineage);
}
