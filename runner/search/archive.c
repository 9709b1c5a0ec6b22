#include "runner/search/archive.h"

#include "runner/search/sequence.h"

#include <stdlib.h>

static const struct approach unreached = {.distance = DISTANCE_UNREACHED};

static void make_target(struct archive *archive, uint32_t goal)
{
    struct archived_goal *archived = &archive->goals[goal];
    if (archived->best == 0 || archived->is_target || !archive->dependence[goal].is_sought)
        return;
    archived->is_target = true;
    archived->target_index = archive->target_count;
    archive->targets[archive->target_count++] = goal;
    archive->target_changes++;
}

void archive_open(struct archive *archive, struct arena *arena, const struct subject *subject)
{
    size_t count = subject->goal_count;
    *archive = (struct archive){.subject = subject,
                                .dependence = dependence_of(arena, &subject->graph, count),
                                .goals = ARENA_NEW(arena, struct archived_goal, count),
                                .targets = ARENA_NEW(arena, uint32_t, count),
                                .met = ARENA_NEW(arena, uint32_t, count),
                                .approaches = ARENA_NEW(arena, struct approach, count),
                                .approached = ARENA_NEW(arena, uint32_t, count),
                                .trimmed = ARENA_NEW(arena, struct bytes, subject->most_steps)};
    for (uint32_t goal = 0; goal < count; goal++) {
        archive->goals[goal].best = WORST_FITNESS;
        archive->approaches[goal] = unreached;
        archive->unmet_count += archive->dependence[goal].is_sought;
        if (archive->dependence[goal].is_root)
            make_target(archive, goal);
    }
}

void archive_close(struct archive *archive)
{
    for (size_t goal = 0; goal < archive->subject->goal_count; goal++) {
        free(archive->goals[goal].test.steps);
        free(archive->goals[goal].drifted.steps);
    }
}

/* The step at `last`, after those before it that it can depend on. */
static struct sequence trim(struct archive *archive, const struct executor *executor,
                            struct sequence test, size_t last)
{
    struct sequence trimmed = {archive->trimmed, 0};
    for (size_t i = 0; i <= last; i++)
        if (i == 0 || i == last || executor->steps[i].effect != EFFECT_NONE)
            trimmed.steps[trimmed.count++] = test.steps[i];
    return trimmed;
}

static void mark_met(struct archive *archive, uint32_t goal)
{
    const struct dependence *dependence = &archive->dependence[goal];
    archive->goals[goal].best = 0;
    archive->met[archive->met_count++] = goal;
    archive->unmet_count -= dependence->is_sought;
    if (archive->goals[goal].is_target) {
        uint32_t at = archive->goals[goal].target_index;
        archive->targets[at] = archive->targets[--archive->target_count];
        archive->goals[archive->targets[at]].target_index = at;
        archive->goals[goal].is_target = false;
        archive->target_changes++;
    }
    for (size_t i = 0; i < dependence->child_count; i++)
        make_target(archive, dependence->children[i]);
}

static void keep_shortest(struct archive *archive, const struct executor *executor,
                          struct sequence test, size_t shared)
{
    size_t count_before = 0;
    size_t size_before = 0;
    for (size_t at = 0; at < test.count; at++) {
        const struct executed_step *step = &executor->steps[at];
        size_t count = count_before + 1;
        size_t size = size_before + test.steps[at].size;
        for (size_t i = 0; at >= shared && i < step->reading_count; i++) {
            struct archived_goal *goal = &archive->goals[step->readings[i].goal];
            if (step->readings[i].distance != 0) {
                /* The graph may lack the way by which it was reached. */
                if (goal->best == WORST_FITNESS)
                    make_target(archive, step->readings[i].goal);
                continue;
            }
            if (goal->best != 0)
                mark_met(archive, step->readings[i].goal);
            else if (count > goal->test.count || (count == goal->test.count && size >= goal->size))
                continue;
            sequence_keep(&goal->test, trim(archive, executor, test, at));
            goal->size = size;
        }
        if (at == 0 || step->effect != EFFECT_NONE) {
            count_before = count;
            size_before = size;
        }
    }
}

static void forget_approaches(struct archive *archive)
{
    while (archive->approached_count > 0)
        archive->approaches[archive->approached[--archive->approached_count]] = unreached;
}

/* The steps from the 64th on share a bit. All steps rely on the first, so it stands for all. */
static uint64_t bit_of_step(size_t step)
{
    return step == 0 ? UINT64_MAX : (uint64_t)1 << smaller_of(step, 63);
}

static void gather_approaches(struct archive *archive, const struct executor *executor,
                              size_t count)
{
    forget_approaches(archive);
    for (size_t at = 0; at < count; at++) {
        const struct executed_step *step = &executor->steps[at];
        uint64_t bit = bit_of_step(at);
        for (size_t i = 0; i < step->reading_count; i++) {
            struct reading reading = step->readings[i];
            struct approach *approach = &archive->approaches[reading.goal];
            if (approach->distance == DISTANCE_UNREACHED)
                archive->approached[archive->approached_count++] = reading.goal;
            if (reading.distance < approach->distance)
                *approach = (struct approach){reading.distance, at, 0};
            approach->met_in |= reading.distance == 0 ? bit : 0;
        }
    }
}

/* The approach level counts the levels of ancestors that the test missed. They must be met in one
 * step, since code that functions share is an ancestor of goals in each. */
static fitness fitness_for(const struct archive *archive, uint32_t goal, uint32_t *step)
{
    struct approach nearest = archive->approaches[goal];
    *step = nearest.step;
    if (nearest.distance != DISTANCE_UNREACHED)
        return (fitness)nearest.distance;
    const struct dependence *dependence = &archive->dependence[goal];
    uint64_t steps = UINT64_MAX;
    uint64_t met = 0;
    uint32_t level = 1;
    for (size_t i = dependence->ancestor_count; i-- > 0;) {
        const struct ancestor *ancestor = &dependence->ancestors[i];
        const struct approach *approach = &archive->approaches[ancestor->goal];
        met |= approach->met_in & steps;
        if (approach->distance != 0 && approach->distance != DISTANCE_UNREACHED &&
            steps & bit_of_step(approach->step))
            nearest = *approach;
        if (i > 0 && ancestor[-1].level == ancestor->level)
            continue;
        level += met == 0;
        steps = met ? met : steps;
        met = 0;
    }
    bool has_step = nearest.distance != DISTANCE_UNREACHED || steps == UINT64_MAX;
    *step = has_step ? nearest.step : (uint32_t)__builtin_ctzll(steps);
    return (fitness)(level << DISTANCE_BITS | nearest.distance);
}

/* Cheaper than fitness_for(), as most tests are far from most targets. */
static bool is_further_than(const struct archive *archive, uint32_t goal, fitness best)
{
    uint32_t distance = archive->approaches[goal].distance;
    if (distance != DISTANCE_UNREACHED || best < DISTANCE_UNREACHED)
        return distance > (uint32_t)best;
    const struct dependence *dependence = &archive->dependence[goal];
    int32_t level = 1;
    uint64_t met = 0;
    for (size_t i = 0; i < dependence->ancestor_count && level <= best >> DISTANCE_BITS; i++) {
        const struct ancestor *ancestor = &dependence->ancestors[i];
        met |= archive->approaches[ancestor->goal].met_in;
        if (i + 1 < dependence->ancestor_count && ancestor[1].level == ancestor->level)
            continue;
        level += met == 0;
        met = 0;
    }
    return level > best >> DISTANCE_BITS;
}

bool archive_enter(struct archive *archive, const struct executor *executor, struct sequence test,
                   size_t shared, uint32_t focus)
{
    size_t met_before = archive->met_count;
    keep_shortest(archive, executor, test, shared);
    bool has_improved = archive->met_count > met_before;
    gather_approaches(archive, executor, test.count);
    for (size_t i = 0; i < archive->target_count; i++) {
        uint32_t goal = archive->targets[i];
        struct archived_goal *archived = &archive->goals[goal];
        if (is_further_than(archive, goal, archived->best))
            continue;
        uint32_t step;
        fitness value = fitness_for(archive, goal, &step);
        if (value == archived->best && goal == focus)
            sequence_keep(&archived->drifted, trim(archive, executor, test, step));
        if (value < archived->best || (value == archived->best && step + 1 < archived->test.count))
            sequence_keep(&archived->test, trim(archive, executor, test, step));
        if (value < archived->best) {
            archived->drifted.count = 0;
            has_improved = true;
            archived->best = value;
            archived->attempts /= 2;
        }
    }
    return has_improved;
}

struct profile archive_profile(const struct archive *archive, struct arena *arena)
{
    struct profile profile = {.count = archive->approached_count};
    profile.entries = arena_allocate(arena, profile.count * sizeof *profile.entries);
    for (size_t i = 0; i < profile.count; i++)
        profile.entries[i] = (struct profile_entry){archive->approached[i],
                                                    archive->approaches[archive->approached[i]]};
    return profile;
}

void archive_judge(struct archive *archive, struct profile profile, fitness *row)
{
    forget_approaches(archive);
    for (size_t i = 0; i < profile.count; i++) {
        archive->approached[archive->approached_count++] = profile.entries[i].goal;
        archive->approaches[profile.entries[i].goal] = profile.entries[i].approach;
    }
    uint32_t step;
    for (size_t i = 0; i < archive->target_count; i++)
        row[i] = fitness_for(archive, archive->targets[i], &step);
}
