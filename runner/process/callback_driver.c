/* A runtime inside this process, which only the library has. It declares nothing. */
#include "isa/bpf/ebpf_messages.h"
#include "plugins/sdk/plugin.h"
#include "runner/process/driver.h"

static void open_pool(struct pool *pool)
{
    const struct harness *harness = harness_named(pool->command->choice.service->harness);
    pool->offer.services[harness_index(harness)] =
        (struct service){.is_served = true, .features = ALL_FEATURES};
    pool->offer.services[harness_index(harness)].features.groups &=
        ~harness_groups_named(harness, text_of(EBPF_LOADER_GROUP));
    pool->has_offer = true;
    pool->lane_count = 1;
}

static void feed(struct pool *pool, struct lane *lane)
{
    (void)lane;
    const struct plugin_service *service = pool->command->choice.service;
    while (pool->first_waiting) {
        struct job *job = pool_take_waiting(pool);
        struct plugin_call call = {.arena = job->arena, .context = pool_context_of(pool, job)};
        enum status status = service->handler(service->state, &call);
        job_finish(job, status,
                   status == STATUS_OK ? call.effects : bytes_of_text(text_of(call.error.message)));
    }
}

static const char *obstacle(struct arena *arena, const struct test_case *test)
{
    (void)arena;
    (void)test;
    return NULL;
}

const struct driver callback_driver = {.open = open_pool, .feed = feed, .obstacle = obstacle};
