#include "isa/bpf/ebpf.h"
#include "isa/bpf/ebpf_elf.h"
#include "isa/bpf/xdp_prolog.h"
#include "plugins/sdk/io.h"
#include "runner/process/driver.h"

#include <sched.h>

enum {
    LONGEST_WAIT_MILLISECONDS = 100,
    DISMISSAL_MILLISECONDS = 1000,
};

struct pool_settings pool_default_settings(void)
{
    cpu_set_t cores;
    return (struct pool_settings){
        .jobs = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1,
        .timeout = DEFAULT_TIMEOUT,
        .is_timeout_open = true,
        .memory_limit = DEFAULT_MEMORY_LIMIT,
    };
}

struct pool *pool_open(const struct plugin_command *command, struct pool_settings settings)
{
    struct arena arena = {0};
    struct pool *pool = ARENA_NEW(&arena, struct pool, 1);
    pool->command = command;
    pool->driver = command->choice.service ? &callback_driver
                   : command->is_classic   ? &classic_driver
                                           : &stream_driver;
    pool->settings = settings;
    if (settings.is_timeout_open && command->timeout_seconds > 0)
        pool->settings.timeout = command->timeout_seconds * SECOND;
    pool->lanes = ARENA_NEW(&arena, struct lane, settings.jobs);
    FOR_EACH (lane, pool->lanes, settings.jobs)
        lane->child.memory.limit = settings.memory_limit;
    pool->arena = arena;
    pool->driver->open(pool);
    return pool;
}

void pool_close(struct pool *pool)
{
    for (size_t i = 0; i < pool->lane_count; i++) {
        struct lane *lane = &pool->lanes[i];
        if (lane->has_greeted && (pool->is_supervised || lane->in_flight_count == 0))
            child_dismiss(&lane->child, DISMISSAL_MILLISECONDS);
        child_free(&lane->child);
    }
    struct arena arena = pool->arena;
    arena_free(&arena);
}

const struct offer *pool_offer(const struct pool *pool)
{
    return pool->has_offer ? &pool->offer : NULL;
}

const char *pool_failure(const struct pool *pool)
{
    return pool->failure;
}

const char *pool_obstacle(const struct pool *pool, struct arena *arena,
                          const struct test_case *test)
{
    return pool->driver->obstacle(arena, test);
}

void pool_fail(struct pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *cause = arena_vprintf(&pool->arena, format, arguments);
    va_end(arguments);
    if (!pool->failure)
        pool->failure = arena_printf(&pool->arena, "%s: %s", pool->command->choice.path, cause);
}

void pool_put_first(struct pool *pool, struct job *job)
{
    job->next = pool->first_waiting;
    if (!job->next)
        pool->last_waiting = job;
    pool->first_waiting = job;
}

void pool_submit(struct pool *pool, struct job *job)
{
    if (!pool->first_waiting || job->is_urgent) {
        pool_put_first(pool, job);
        return;
    }
    job->next = NULL;
    pool->last_waiting->next = job;
    pool->last_waiting = job;
}

struct job *pool_take_waiting(struct pool *pool)
{
    struct job *job = pool->first_waiting;
    pool->first_waiting = job->next;
    return job;
}

struct bytes pool_context_of(const struct pool *pool, const struct job *job)
{
    /* A stream plugin enters a program with r1 and r2 set, so it needs no prolog. */
    bool with_prolog = pool->settings.with_xdp_prolog && pool->command->is_classic;
    const struct test_case *test = job->test;
    struct ebpf_input input;
    struct error error;
    if (test->harness != &ebpf_harness || !(with_prolog || pool->settings.as_elf) ||
        !ebpf_decode_input(job->arena, test->context, &input, &error) || input.is_elf)
        return test->context;
    struct bpf_code code = bpf_code_of(input.program);
    if (with_prolog)
        code = xdp_prolog_add(job->arena, code, input.memory.size);
    input.is_elf = pool->settings.as_elf;
    input.program = input.is_elf ? ebpf_elf_write(job->arena, code, with_prolog ? "xdp" : ".text")
                                 : bpf_code_bytes(code);
    return ebpf_encode_input(job->arena, input);
}

void job_finish(struct job *job, enum status status, struct bytes payload)
{
    struct bytes copy = arena_copy_bytes(job->arena, payload);
    job->outcome = (struct outcome){.status = status, .exit_code = status != STATUS_OK};
    if (status == STATUS_OK) {
        job->outcome.effects = copy;
    } else {
        /* A NUL would hide what follows it. */
        char *message = (char *)copy.data;
        for (size_t i = 0; i < copy.size; i++)
            if (message[i] == '\0')
                message[i] = ' ';
        struct text trimmed = text_trim(text_of(message));
        job->outcome.message = arena_copy(job->arena, trimmed.data, trimmed.size);
    }
    job->is_done = true;
}

static void feed_lanes(struct pool *pool)
{
    for (size_t i = 0; i < pool->lane_count && pool->first_waiting && !pool->failure; i++)
        pool->driver->feed(pool, &pool->lanes[i]);
}

void pools_take_turn(struct pool *const *pools, size_t count, bool may_wait)
{
    size_t lane_count = 0;
    for (size_t p = 0; p < count; p++) {
        feed_lanes(pools[p]);
        lane_count += pools[p]->lane_count;
    }
    struct pollfd watched[lane_count + 1][CHILD_DESCRIPTORS];
    struct {
        struct pool *pool;
        struct lane *lane;
    } running[lane_count + 1];
    size_t running_count = 0;
    int64_t deadline = NEVER;
    for (size_t p = 0; p < count; p++) {
        FOR_EACH (lane, pools[p]->lanes, pools[p]->lane_count) {
            if (!lane->child.pid)
                continue;
            child_watch(&lane->child, watched[running_count]);
            running[running_count].pool = pools[p];
            running[running_count++].lane = lane;
            deadline = lane->deadline < deadline ? lane->deadline : deadline;
        }
    }
    int timeout =
        may_wait && running_count > 0 ? poll_timeout(deadline, LONGEST_WAIT_MILLISECONDS) : 0;
    if (poll(watched[0], running_count * CHILD_DESCRIPTORS, timeout) < 0)
        return;
    int64_t now = clock_now();
    for (size_t i = 0; i < running_count; i++) {
        struct lane *lane = running[i].lane;
        child_attend(&lane->child, watched[i]);
        running[i].pool->driver->review(running[i].pool, lane, now >= lane->deadline);
    }
    for (size_t p = 0; p < count; p++)
        feed_lanes(pools[p]);
}
