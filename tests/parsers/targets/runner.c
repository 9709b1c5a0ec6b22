/* What the runner reads whatever the ISA: a plugin's frames, stored reports and lists of failures.
 */
#include "plugins/sdk/frame.h"
#include "plugins/sdk/protocol.pb-c.h"
#include "runner/judge/known_failures.h"
#include "runner/process/driver.h"
#include "runner/report/json_report.h"
#include "tests/parsers/parser.h"

enum {
    JOBS_IN_FLIGHT = 8,
    DEEPEST_LANE = 4096,
};

/* Each job must be answered, in flight or waiting again: never two of those, and never none. */
static void account_for(const struct pool *pool, const struct lane *lane, const struct job *jobs)
{
    for (size_t i = 0; i < JOBS_IN_FLIGHT; i++) {
        size_t places = jobs[i].is_done + (lane->in_flight[i] == &jobs[i]);
        for (const struct job *job = pool->first_waiting; job; job = job->next)
            places += job == &jobs[i];
        REQUIRE(places == 1);
    }
}

static bool feed_frames(struct arena *arena, struct bytes input)
{
    struct job jobs[JOBS_IN_FLIGHT];
    struct lane lane = {.in_flight = ARENA_NEW(arena, struct job *, DEEPEST_LANE),
                        .in_flight_count = JOBS_IN_FLIGHT,
                        .next_id = JOBS_IN_FLIGHT,
                        .deadline = NEVER};
    struct pool pool = {.command = &(struct plugin_command){.choice.path = "plugin"},
                        .settings.jobs = 1};
    for (size_t i = 0; i < JOBS_IN_FLIGHT; i++) {
        jobs[i] = (struct job){.arena = arena};
        lane.in_flight[i] = &jobs[i];
    }
    buffer_append(&lane.child.received, input.data, input.size);
    stream_driver.review(&pool, &lane, false);
    account_for(&pool, &lane, jobs);
    const struct harness *harness = harness_at(input.size % MAX_HARNESSES) ?: harness_at(0);
    FOR_EACH (job, &jobs[0], JOBS_IN_FLIGHT)
        if (job->is_done && job->outcome.status == STATUS_OK)
            effects_compare(arena, harness, jobs[0].outcome.effects, job->outcome.effects);
    bool is_accepted = lane.has_greeted && !pool.failure && lane.in_flight_count == 0;
    child_free(&lane.child);
    arena_free(&pool.arena);
    return is_accepted;
}

static struct bytes make_frames(struct arena *arena, struct random *random)
{
    const struct harness *harness = harness_at(random_below(random, 3));
    Lockstep__Service service = LOCKSTEP__SERVICE__INIT;
    service.harness = (char *)harness->name;
    service.groups = (char *[]){harness->group_count ? (char *)harness->groups[0].name : NULL};
    service.n_groups = harness->group_count > 0;
    Lockstep__Hello hello = LOCKSTEP__HELLO__INIT;
    hello.protocol = PROTOCOL_VERSION;
    hello.runtime = "A runtime";
    hello.has_is_supervisor = hello.is_supervisor = random_one_in(random, 2);
    hello.services = (Lockstep__Service *[]){&service};
    hello.n_services = 1;
    struct buffer frames = {0};
    frame_append(&frames, (struct frame_header){.kind = FRAME_HELLO},
                 message_encode(arena, &hello.base));
    for (uint32_t id = 0; id < JOBS_IN_FLIGHT; id++) {
        enum status status = random_one_in(random, 3) ? STATUS_FAULT : STATUS_OK;
        frame_append(&frames, (struct frame_header){.id = id, .kind = status},
                     status == STATUS_OK ? harness->probe(arena).expected.effects
                                         : bytes_of_text(text_of("out of bounds")));
    }
    struct bytes seed = arena_copy_bytes(arena, buffer_bytes(&frames));
    buffer_free(&frames);
    return seed;
}
PARSER(stream_frames, .feed = feed_frames, .make_seed = make_frames);

static bool feed_report(struct arena *arena, struct bytes input)
{
    static const struct report_format *const formats[] = {&text_format, &json_format, &junit_format,
                                                          &markdown_format, &html_format};
    struct stored_report stored;
    struct reports reports = {0};
    struct error error;
    bool is_read = stored_report_open(
        arena, "a.json", fmemopen((void *)input.data, input.size, "r"), &stored, &error);
    if (is_read)
        reports.results = stored.results;
    for (size_t i = 0; is_read && i < COUNT_OF(formats); i++)
        is_read = reports_open(&reports, formats[i], "/dev/null", &error);
    while (is_read && stored.taken < stored.count &&
           (is_read = stored_report_take(&stored, &error)))
        reports_add(&reports, &stored.current);
    is_read = is_read && reports_finish(&reports, &error);
    reports_free(&reports);
    stored_report_close(&stored);
    return is_read;
}
PARSER(json_report, .feed = feed_report, .seed_files = "tests/parsers/seeds/report.json");

static bool feed_known_failures(struct arena *arena, struct bytes input)
{
    struct known_failures list;
    struct error error;
    if (!known_failures_parse(arena, "known", input, &list, &error))
        return false;
    struct trial trial = {.test = {.path = "tests/ebpf/values.sweep", .label = "arsh32/left=1"}};
    known_failures_apply(&list, &trial, &(struct verdict){.kind = VERDICT_PASS});
    arena_free(&trial.arena);
    return true;
}
PARSER(known_failures, .feed = feed_known_failures, .seed_files = "tests/parsers/seeds/known.txt");
