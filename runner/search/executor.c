#include "runner/search/executor.h"

void executor_open(struct executor *executor, struct arena *arena, struct subject *subject)
{
    *executor =
        (struct executor){.subject = subject,
                          .readings = readings_new(arena, subject->goal_count),
                          .steps = ARENA_NEW(arena, struct executed_step, subject->most_steps)};
}

void executor_close(struct executor *executor)
{
    for (size_t i = 0; i < executor->subject->most_steps; i++) {
        buffer_free(&executor->steps[i].bytes);
        buffer_free(&executor->steps[i].room);
    }
}

static void run_step(struct executor *executor, struct bytes bytes, size_t at)
{
    struct executed_step *step = &executor->steps[at];
    struct readings *readings = &executor->readings;
    buffer_clear(&step->bytes);
    buffer_append(&step->bytes, bytes.data, bytes.size);
    step->effect = executor->subject->run(executor->subject, bytes, at, readings);
    step->reading_count = readings->count;
    step->readings =
        (struct reading *)buffer_reserve(&step->room, readings->count * sizeof *step->readings);
    for (size_t i = 0; i < readings->count; i++)
        step->readings[i] =
            (struct reading){readings->goals[i], readings->distances[readings->goals[i]]};
    readings_clear(readings);
    executor->depth = at + 1;
    executor->steps_run++;
}

size_t executor_run(struct executor *executor, struct sequence *test, uint32_t watched)
{
    size_t shared = 0;
    for (size_t i = 0; i < test->count; i++) {
        executor->readings.watched = i + 1 == test->count ? watched : NO_GOAL;
        if (i < executor->depth && executor->readings.watched == NO_GOAL &&
            bytes_equal(buffer_bytes(&executor->steps[i].bytes), test->steps[i]))
            shared++;
        else
            run_step(executor, test->steps[i], i);
        if (executor->steps[i].effect == EFFECT_ENDS)
            test->count = i + 1;
    }
    return shared;
}
