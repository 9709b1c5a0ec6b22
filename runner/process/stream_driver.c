/* The runner's end of the stream protocol. A plugin on the SDK is one supervisor, which runs its
 * own workers and answers for them. A plain plugin is a process that answers in order; the runner
 * starts one for each job, and blames its death on its oldest request. */
#include "plugins/sdk/frame.h"
#include "plugins/sdk/io.h"
#include "plugins/sdk/protocol.pb-c.h"
#include "runner/process/driver.h"
#include "runner/support/printable.h"

enum {
    SUPERVISED_DEPTH = 4096, /* requests in flight */
    PLAIN_DEPTH = 16,
    MOST_FAILED_STARTS = 5, /* in a row, of a plugin that has started before */
};
#define LARGEST_BACKLOG (256 * KIB)
/* A supervisor reports timeouts itself; this much later, it is stuck too. */
#define SUPERVISOR_GRACE (3 * SECOND)
/* A runtime may take seconds to initialise, and a launcher may ask for a password. */
#define START_GRACE (10 * SECOND)
#define LAUNCHER_START_GRACE (60 * SECOND)
#define ANNOUNCED_START_GRACE (600 * SECOND)

static int64_t start_timeout(const struct pool *pool)
{
    int64_t grace = plugin_has_launcher(pool->command) ? LAUNCHER_START_GRACE : START_GRACE;
    return pool->settings.timeout > 0 ? pool->settings.timeout + grace : 0;
}

static void start_lane(struct pool *pool, struct lane *lane)
{
    struct error error;
    child_stop(&lane->child);
    lane->has_greeted = lane->has_worked = false;
    if (!child_start(&lane->child, pool->command, STREAM_ARGUMENT, NULL, &error)) {
        pool_fail(pool, "%s", error.message);
        return;
    }
    lane->deadline = deadline_after(clock_now(), start_timeout(pool));
    Lockstep__Setup setup = LOCKSTEP__SETUP__INIT;
    setup.protocol = PROTOCOL_VERSION;
    setup.has_jobs = setup.has_timeout_milliseconds = setup.has_memory_bytes = true;
    setup.memory_bytes = pool->settings.memory_limit;
    setup.jobs = pool->settings.jobs;
    setup.timeout_milliseconds = (pool->settings.timeout + MILLISECOND - 1) / MILLISECOND;
    struct arena arena = {0};
    frame_append(&lane->child.to_send, (struct frame_header){.kind = FRAME_SETUP},
                 message_encode(&arena, &setup.base));
    arena_free(&arena);
    child_send(&lane->child);
}

static void open_pool(struct pool *pool)
{
    pool->lane_count = 1;
    start_lane(pool, &pool->lanes[0]);
}

static const char *obstacle(struct arena *arena, const struct test_case *test)
{
    if (test->context.size <= MAX_FRAME_PAYLOAD)
        return NULL;
    return arena_printf(arena, "The case has %zu bytes; a request holds %zu.", test->context.size,
                        MAX_FRAME_PAYLOAD);
}

static void accept_service(struct pool *pool, const Lockstep__Service *service, uint16_t number)
{
    const struct harness *harness = harness_named(service->harness);
    if (!harness)
        return;
    struct features features = {
        .version = service->has_isa_version ? service->isa_version : UINT32_MAX,
        .instructions = service->has_max_instructions ? service->max_instructions : UINT32_MAX,
        .memory = service->has_max_memory ? service->max_memory : UINT32_MAX,
    };
    for (size_t i = 0; i < service->n_groups; i++) {
        uint32_t groups = harness_groups_named(harness, text_of(service->groups[i]));
        if (!groups)
            pool_fail(pool, "declares the unknown %s group '%s'", harness->name,
                      service->groups[i]);
        features.groups |= groups;
    }
    pool->offer.services[harness_index(harness)] = (struct service){true, number, features};
}

static bool accept_hello(struct pool *pool, struct lane *lane, const struct frame *frame)
{
    struct arena scratch = {0};
    const Lockstep__Hello *hello = NULL;
    if (frame->header.kind == FRAME_HELLO)
        hello = message_decode(&scratch, &lockstep__hello__descriptor, frame->payload);
    lane->has_greeted = hello != NULL;
    if (hello && hello->unavailable) {
        pool_fail(pool, "%s", hello->unavailable);
    } else if (hello && hello->protocol != PROTOCOL_VERSION) {
        pool_fail(pool, "speaks stream protocol %u; this runner speaks %d", hello->protocol,
                  PROTOCOL_VERSION);
    } else if (hello && !pool->has_offer) {
        pool->has_offer = true;
        pool->offer.runtime = arena_copy_string(&pool->arena, hello->runtime);
        pool->offer.is_jit = hello->is_jit;
        pool->offer.fixed_gates =
            gates_sorted(&pool->arena, (struct gates){hello->fixed_gates, hello->n_fixed_gates});
        pool->offer.switchable_gates = gates_sorted(
            &pool->arena, (struct gates){hello->switchable_gates, hello->n_switchable_gates});
        pool->is_supervised = hello->is_supervisor;
        pool->lane_count = hello->is_supervisor ? 1 : pool->settings.jobs;
        for (size_t i = 0; i < hello->n_services; i++)
            accept_service(pool, hello->services[i], i);
    }
    /* From here on, a supervisor watches each of its workers. */
    if (pool->is_supervised)
        lane->child.memory.next_look = NEVER;
    arena_free(&scratch);
    return lane->has_greeted;
}

static size_t depth_of(const struct pool *pool)
{
    return pool->is_supervised ? SUPERVISED_DEPTH : PLAIN_DEPTH;
}

static struct job **place_of(const struct pool *pool, const struct lane *lane, uint32_t id)
{
    return &lane->in_flight[id % depth_of(pool)];
}

static void renew_deadline(const struct pool *pool, struct lane *lane)
{
    int64_t grace = pool->is_supervised ? SUPERVISOR_GRACE : 0;
    lane->deadline = lane->in_flight_count > 0
                         ? deadline_after(clock_now() + grace, pool->settings.timeout)
                         : NEVER;
}

static void send_request(struct pool *pool, struct lane *lane, struct job *job)
{
    struct frame_header header = {
        .id = lane->next_id++,
        .kind =
            job->wants_fresh_worker && pool->is_supervised ? FRAME_FRESH_REQUEST : FRAME_REQUEST,
        .service = pool->offer.services[harness_index(job->test->harness)].number,
    };
    frame_append(&lane->child.to_send, header, pool_context_of(pool, job));
    *place_of(pool, lane, header.id) = job;
    lane->has_worked = true;
    lane->is_exclusive = job->is_suspect;
    if (lane->in_flight_count++ == 0)
        renew_deadline(pool, lane);
}

static void feed(struct pool *pool, struct lane *lane)
{
    if (!lane->child.pid)
        start_lane(pool, lane);
    if (!lane->has_greeted)
        return;
    if (!lane->in_flight)
        lane->in_flight = ARENA_NEW(&pool->arena, struct job *, depth_of(pool));
    for (const struct job *job; (job = pool->first_waiting);) {
        bool needs_new_process =
            job->wants_fresh_worker && !pool->is_supervised && lane->has_worked;
        bool must_wait = lane->is_exclusive || job->is_suspect || needs_new_process;
        if ((must_wait && lane->in_flight_count > 0) || *place_of(pool, lane, lane->next_id) ||
            lane->child.to_send.size > LARGEST_BACKLOG)
            break;
        if (needs_new_process) {
            start_lane(pool, lane);
            return;
        }
        send_request(pool, lane, pool_take_waiting(pool));
    }
    child_send(&lane->child);
}

static bool accept_reply(struct pool *pool, struct lane *lane, const struct frame *frame)
{
    uint32_t age = lane->next_id - frame->header.id;
    bool is_in_turn =
        pool->is_supervised ? age >= 1 && age <= depth_of(pool) : age == lane->in_flight_count;
    if (lane->in_flight_count == 0 || !is_in_turn || frame->header.kind >= STATUS_COUNT)
        return false;
    struct job **place = place_of(pool, lane, frame->header.id);
    if (!*place)
        return false;
    job_finish(*place, frame->header.kind, frame->payload);
    *place = NULL;
    lane->in_flight_count--;
    return true;
}

static void accept_notice(struct pool *pool, struct lane *lane, const struct frame *frame)
{
    print_line(stderr, arena_copy(&pool->arena, frame->payload.data, frame->payload.size));
    if (lane->deadline != NEVER)
        lane->deadline = clock_now() + ANNOUNCED_START_GRACE;
}

/* False if the plugin broke the protocol. */
static bool accept_frames(struct pool *pool, struct lane *lane, bool *has_progressed)
{
    struct frame frame;
    enum frame_state state;
    while ((state = frame_peek(buffer_bytes(&lane->child.received), &frame)) == FRAME_WHOLE) {
        if (!lane->has_greeted && frame.header.kind == FRAME_NOTICE)
            accept_notice(pool, lane, &frame);
        else if (!(lane->has_greeted ? accept_reply : accept_hello)(pool, lane, &frame))
            return false;
        buffer_consume(&lane->child.received, frame.whole.size);
        *has_progressed = lane->has_greeted;
    }
    return state == FRAME_INCOMPLETE;
}

/* With several requests in a supervisor, any may be the culprit: each is sent again by itself. */
static void settle_in_flight(struct pool *pool, struct lane *lane, enum status status,
                             struct bytes message)
{
    bool knows_culprit = !pool->is_supervised || lane->in_flight_count == 1;
    for (uint32_t id = lane->next_id - 1; lane->in_flight_count > 0; id--) {
        struct job **place = place_of(pool, lane, id);
        if (!*place)
            continue;
        if (--lane->in_flight_count == 0 && knows_culprit) {
            job_finish(*place, status, message);
        } else {
            (*place)->is_suspect = !knows_culprit;
            pool_put_first(pool, *place);
        }
        *place = NULL;
    }
}

static void abandon_lane(struct pool *pool, struct lane *lane, enum status status)
{
    struct child *child = &lane->child;
    child_stop(child);
    struct buffer message = {0};
    if (status == STATUS_TIMEOUT)
        describe_timeout(&message,
                         lane->has_greeted ? pool->settings.timeout : start_timeout(pool));
    else if (status == STATUS_CRASH)
        child_describe_death(&message, child, buffer_text(&child->stderr_tail));
    else
        buffer_printf(&message, "wrote what is not the next frame of the stream protocol: '%.*s'",
                      TEXT_ARGUMENTS(buffer_text(&child->received)));
    lane->failed_starts = lane->has_greeted ? 0 : lane->failed_starts + 1;
    if (lane->has_greeted)
        settle_in_flight(pool, lane, status, buffer_bytes(&message));
    else if (!pool->has_offer || status != STATUS_CRASH ||
             lane->failed_starts == MOST_FAILED_STARTS)
        pool_fail(pool, "did not start: it %s", buffer_string(&message));
    lane->has_greeted = false;
    buffer_free(&message);
}

static void review(struct pool *pool, struct lane *lane, bool is_overdue)
{
    bool has_progressed = false;
    if (!accept_frames(pool, lane, &has_progressed))
        abandon_lane(pool, lane, STATUS_GARBLED);
    else if (lane->child.has_exited)
        abandon_lane(pool, lane, STATUS_CRASH);
    else if (has_progressed)
        renew_deadline(pool, lane);
    else if (is_overdue)
        abandon_lane(pool, lane, STATUS_TIMEOUT);
}

const struct driver stream_driver = {open_pool, feed, review, obstacle};
