#include "isa/bpf/sbpf/model.h"
#include "isa/solana/features.h"
#include "isa/solana/programs.h"
#include "isa/solana/schemas/vm.pb-c.h"
#include "isa/solana/text_form.h"
#include "plugins/sdk/internal.h"
#include "plugins/sdk/solana_plugin.h"
#include "runner/judge/difference.h"
#include "runner/repro/octane.h"
#include "runner/repro/store.h"
#include "runner/repro/url.h"
#include "tests/parsers/parser.h"
#include "tests/unit/solana_random.h"

enum {
    MOST_UNITS = 2000
};

/* A tree packs its lists and shortens its numbers, and loses nothing else. */
static bool is_same_part(struct arena *arena, const struct solana_harness *harness, unsigned number,
                         struct bytes left, struct bytes right)
{
    const struct node *one = tree_parse(arena, fixture_field(harness, number), left);
    const struct node *other = tree_parse(arena, fixture_field(harness, number), right);
    return bytes_equal(left, right) ||
           (one && other && bytes_equal(tree_encode(arena, one), tree_encode(arena, other)));
}

static void check_round_trip(struct arena *arena, struct fixture fixture,
                             enum fixture_encoding encoding)
{
    const struct solana_harness *harness = fixture.harness;
    struct bytes file = file_of_fixture(arena, fixture, encoding);
    struct fixture again;
    struct error error;
    if (file.size == 0 || (fixture.is_context_alone && fixture.context.size == 0))
        return;
    bool is_read = fixture_read(arena, encoding == ENCODING_TEXT ? "a.txt" : "a.fix", file, NULL,
                                &again, &error);
    /* Only a guess tells the two ELF layouts apart. */
    if (encoding == ENCODING_PROTOBUF && strstr(harness->stem, "elf"))
        return;
    REQUIRE(is_read && again.harness == harness && again.has_effects == fixture.has_effects);
    if (encoding == ENCODING_FLATBUFFERS) {
        /* They always have a set of features. */
        struct harness of_contexts = {.effects = harness->row.context};
        struct comparison found =
            effects_compare(arena, &of_contexts, fixture.context, again.context);
        REQUIRE(found.count == 0 ||
                (found.count == 1 && !strcmp(found.differences->field, "features")));
        REQUIRE(effects_compare(arena, &harness->row, fixture.effects, again.effects).count == 0);
        return;
    }
    REQUIRE(is_same_part(arena, harness, FIXTURE_INPUT, fixture.context, again.context));
    REQUIRE(is_same_part(arena, harness, FIXTURE_OUTPUT, fixture.effects, again.effects));
}

static void check_features(struct arena *arena, struct test_case test)
{
    struct gates wanted = gates_with(arena, solana_features_of(arena, &test), 1, true);
    struct bytes before = test.context;
    if (!solana_set_features(arena, &test, wanted) || bytes_equal(before, test.context))
        return;
    struct gates found = solana_features_of(arena, &test);
    REQUIRE(found.count == 0 || (found.count == wanted.count &&
                                 gates_in_common(arena, found, wanted).count == found.count));
}

static bool run_briefly(struct sbpf_call *call)
{
    call->input.compute_budget = smaller_of(call->input.compute_budget, MOST_UNITS);
    call->result = sbpf_model_run(call->arena, &call->input, call->scratch);
    return true;
}

static void run_on_model(struct arena *arena, const struct test_case *test)
{
    struct plugin plugin = {0};
    plugin_serve_solana(&plugin, run_briefly);
    FOR_EACH (service, plugin.services, plugin.service_count) {
        struct plugin_call call = {.arena = arena, .context = test->context};
        if (harness_named(service->harness) == test->harness &&
            service->handler(service->state, &call) == STATUS_OK)
            effects_compare(arena, test->harness, test->expected.effects, call.effects);
    }
    arena_free(&plugin.arena);
}

static bool feed_file(struct arena *arena, const char *name, struct bytes contents)
{
    struct fixture fixture;
    struct error error = {{0}};
    if (!fixture_read(arena, name, contents, NULL, &fixture, &error)) {
        REQUIRE(*error.message);
        return false;
    }
    struct test_case test = fixture_case(arena, &fixture);
    struct test_case mutant =
        test.harness->mutate(arena, &(struct random){contents.size}, ALL_FEATURES, &test);
    run_on_model(arena, &test);
    run_on_model(arena, &mutant);
    check_features(arena, test);
    solana_program_name(arena, &test);
    struct bytes sides[] = {fixture.effects, fixture.context};
    test.harness->relax(arena, test.harness, COMPARE_CONSENSUS, &sides[0], &sides[1]);
    effects_compare(arena, test.harness, sides[0], sides[1]);

    check_round_trip(arena, fixture, ENCODING_TEXT);
    if (fixture.text.size > 0)
        text_form_comments_are_in(fixture.text, text_of("# a"));
    fixture.text = (struct text){0};
    fixture.is_context_alone = false;
    for (int encoding = ENCODING_PROTOBUF; encoding <= ENCODING_FLATBUFFERS; encoding++)
        check_round_trip(arena, fixture, encoding);
    return true;
}

static struct fixture any_fixture(struct arena *arena, struct random *random)
{
    return random_fixture(arena, random, &RANDOM_ITEM(random, solana_harnesses));
}

/* One of the suite's, which a runtime gets far with. */
static struct fixture real_fixture(struct arena *arena, struct random *random, const char *pattern)
{
    struct inputs files = inputs_in_files(arena, pattern);
    struct fixture fixture;
    struct error error;
    bool is_read = fixture_read(arena, "a.fix", files.items[random_below(random, files.count)],
                                NULL, &fixture, &error);
    REQUIRE(is_read);
    return fixture;
}

static bool feed_fixture(struct arena *arena, struct bytes input)
{
    return feed_file(arena, "a.fix", input);
}

static struct bytes make_fixture(struct arena *arena, struct random *random)
{
    struct fixture fixture = random_one_in(random, 3)
                                 ? real_fixture(arena, random, "tests/solana/{vm,elf}*/*")
                                 : any_fixture(arena, random);
    return file_of_fixture(arena, fixture, ENCODING_PROTOBUF);
}
PARSER(solana_fixture, .feed = feed_fixture, .make_seed = make_fixture);

/* The first byte chooses the harness. */
static bool feed_context(struct arena *arena, struct bytes input)
{
    return input.size > 0 &&
           feed_file(arena, solana_harnesses[input.data[0] % SOLANA_KIND_COUNT].context_extension,
                     (struct bytes){input.data + 1, input.size - 1});
}

static struct bytes make_context(struct arena *arena, struct random *random)
{
    struct fixture fixture = any_fixture(arena, random);
    uint8_t *seed = arena_allocate(arena, 1 + fixture.context.size);
    seed[0] = solana_kind_of(fixture.harness);
    memcpy(seed + 1, fixture.context.data, fixture.context.size);
    return (struct bytes){seed, 1 + fixture.context.size};
}
PARSER(solana_context, .feed = feed_context, .make_seed = make_context);

static bool feed_text(struct arena *arena, struct bytes input)
{
    return feed_file(arena, "a.txt", input);
}

static struct bytes make_text(struct arena *arena, struct random *random)
{
    struct fixture fixture = any_fixture(arena, random);
    fixture.is_context_alone = random_one_in(random, 2);
    return file_of_fixture(arena, fixture, ENCODING_TEXT);
}
PARSER(solana_text, .feed = feed_text, .seed_files = "tests/solana/{cost,elf,vm}*/*",
       .make_seed = make_text);

static bool feed_flatbuffer(struct arena *arena, struct bytes input)
{
    return feed_file(arena, "a.elfctx", input);
}

static struct bytes make_flatbuffer(struct arena *arena, struct random *random)
{
    struct fixture fixture = real_fixture(arena, random, "tests/solana/elf_loader/*");
    fixture.is_context_alone = random_one_in(random, 2);
    return file_of_fixture(arena, fixture, ENCODING_FLATBUFFERS);
}
PARSER(solana_flatbuffers, .feed = feed_flatbuffer, .make_seed = make_flatbuffer);

/* As a key, and as a feature on the command line. */
static bool feed_key(struct arena *arena, struct bytes input)
{
    struct bytes key;
    struct error error;
    uint64_t id;
    bool is_feature = feature_id_parse(text_of_bytes(input), &id, &error);
    if (!base58_decode(arena, text_of_bytes(input), &key, &error))
        return is_feature;
    REQUIRE(text_equals(text_of_bytes(input), base58_encode(arena, key)));
    REQUIRE(is_feature == (key.size == KEY_SIZE));
    return true;
}

static struct bytes make_key(struct arena *arena, struct random *random)
{
    const char *key = base58_encode(arena, random_field_bytes(arena, random));
    return bytes_of_text(text_of(key ?: arena_printf(arena, "%u", random_below(random, 9999))));
}
PARSER(solana_key, .feed = feed_key, .make_seed = make_key);

static bool check_url(struct arena *arena, const char *url)
{
    struct error error;
    const char *shown = url_without_secrets(arena, url);
    if (store_check_name(basename(shown), &error))
        REQUIRE(!strchr(".-", *basename(shown)));
    if (!url_check(url, true, &error))
        return false;
    REQUIRE(url_scheme_of(url) != URL_OTHER && !strpbrk(url, "\r\n") && !strpbrk(shown, "?#"));
    return true;
}

static bool feed_url(struct arena *arena, struct bytes input)
{
    const char *url = arena_copy(arena, input.data, input.size);
    struct error error;
    struct buffer encoded = {0};
    url_append_encoded(&encoded, url);
    REQUIRE(!strpbrk(buffer_string(&encoded), "/?#&= "));
    buffer_free(&encoded);
    octane_set_origin(&(struct octane){.arena = arena}, url, &error);
    return check_url(arena, url);
}

static struct bytes make_url(struct arena *arena, struct random *random)
{
    (void)arena;
    static const char *const urls[] = {"https://me:secret@example.org:1/a/b.fix?key=1#part",
                                       "HTTP://example.org/", "gs://bucket/a/b.fix", "s3://b.c/d"};
    return bytes_of_text(text_of(RANDOM_ITEM(random, urls)));
}
PARSER(repro_url, .feed = feed_url, .make_seed = make_url);

static void check_repro(struct arena *arena, const struct repro *repro)
{
    REQUIRE(repro->hash && repro->lineage && repro->artifact_hash && repro->created_at);
    FOR_EACH (url, repro->fixture_urls.items, repro->fixture_urls.count)
        check_url(arena, *url);
    FOR_EACH (url, repro->artifact_urls.items, repro->artifact_urls.count)
        check_url(arena, *url);
}

static bool feed_answer(struct arena *arena, struct bytes input)
{
    struct repro one;
    struct repro_index index;
    struct error error;
    if (repro_read(arena, input, &one, &error)) {
        check_repro(arena, &one);
        return true;
    }
    if (!repro_index_read(arena, input, &index, &error))
        return false;
    for (size_t i = 0; i < index.count; i++) {
        const struct lineage *lineage = index.lineages[i];
        REQUIRE(table_find(&index.by_name, text_of(lineage->name)) == lineage);
        FOR_EACH (repro, lineage->repros, lineage->count)
            check_repro(arena, repro);
    }
    return true;
}

static struct bytes make_answer(struct arena *arena, struct random *random)
{
    static const char *const bugs[] = {
        "{'hash': 'a', 'lineage': 'instr', 'validation_statuses': ['reproducible'], 'created_at': "
        "'2026-01-02T03:04:05Z', 'source': {'fixture_gcs_url': 'gs://b/a', 'artifact_s3_urls': "
        "['s3://b/c']}}",
        "{'bug_hash': 'b\\u0000', 'target_name': 'txn', 'status': 'crash_oom', 'artifact_hashes': "
        "['', 'c'], 'fixture_s3_url': 'https://example.org/a', 'artifact_gcs_urls': [null, 1]}",
    };
    const char *bug = RANDOM_ITEM(random, bugs);
    char *answer =
        random_one_in(random, 2)
            ? ARENA_JOIN(arena, "{'bug': ", bug, "}")
            : ARENA_JOIN(arena, "{'bundle_id': 'x', 'active_lineages': ['txn'], 'bugs': [", bug,
                         ", ", bugs[0], "]}");
    for (char *quote = answer; (quote = strchr(quote, '\''));)
        *quote = '"';
    return bytes_of_text(text_of(answer));
}
PARSER(octane_answer, .feed = feed_answer, .make_seed = make_answer);
