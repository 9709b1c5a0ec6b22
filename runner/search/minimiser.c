/* From the archive to a suite. A few tests are chosen that meet all its goals. Each then loses the
 * steps that it can, tests that need the same setting are merged, and values are simplified. Every
 * change is tried by running it, so the suite never loses a goal. */
#include "plugins/sdk/io.h"
#include "runner/search/state.h"

#include <stdlib.h>

#define GRACE_AFTER_STOP SECOND

enum {
    /* A longer test is not made longer by merging, or nobody would read it. */
    LONGEST_MERGED = 12
};

struct member {
    struct sequence test; /* a draft */
    uint32_t *goals;
    size_t goal_count;
    size_t gain; /* goals that no chosen member met, when they were last counted */
};

struct minimiser {
    struct search *search;
    struct arena *arena;
    int64_t deadline;
    struct member *members;
    size_t count;
    uint32_t *holders; /* by goal: how many members meet it */
    uint32_t *met;     /* by the test last run */
    size_t met_count;
    bool *is_met;
    uint32_t *needed; /* the goals that the test being changed must keep */
    size_t needed_count;
};

static void measure(struct minimiser *minimiser, struct sequence *test)
{
    struct executor *executor = &minimiser->search->executor;
    while (minimiser->met_count > 0)
        minimiser->is_met[minimiser->met[--minimiser->met_count]] = false;
    executor_run(executor, test, NO_GOAL);
    FOR_EACH (step, executor->steps, test->count) {
        for (size_t i = 0; i < step->reading_count; i++) {
            struct reading reading = step->readings[i];
            if (reading.distance == 0 && !minimiser->is_met[reading.goal]) {
                minimiser->is_met[reading.goal] = true;
                minimiser->met[minimiser->met_count++] = reading.goal;
            }
        }
    }
}

static void update_goals(struct minimiser *minimiser, struct member *member)
{
    measure(minimiser, &member->test);
    member->goal_count = minimiser->met_count;
    member->goals =
        arena_copy(minimiser->arena, minimiser->met, minimiser->met_count * sizeof(uint32_t));
}

static void hold(struct minimiser *minimiser, const struct member *member)
{
    for (size_t i = 0; i < member->goal_count; i++)
        minimiser->holders[member->goals[i]]++;
}

/* Adds the goals that no other member meets to those that are needed. */
static void release(struct minimiser *minimiser, const struct member *member)
{
    for (size_t i = 0; i < member->goal_count; i++)
        if (--minimiser->holders[member->goals[i]] == 0)
            minimiser->needed[minimiser->needed_count++] = member->goals[i];
}

static bool is_late(struct minimiser *minimiser)
{
    const volatile sig_atomic_t *stop = minimiser->search->settings->stop;
    int64_t now = clock_now();
    if (stop && *stop && minimiser->deadline > now + GRACE_AFTER_STOP)
        minimiser->deadline = now + GRACE_AFTER_STOP;
    return now >= minimiser->deadline;
}

static bool keeps_needed(struct minimiser *minimiser, struct sequence test)
{
    if (is_late(minimiser))
        return false;
    measure(minimiser, &test);
    for (size_t i = 0; i < minimiser->needed_count; i++)
        if (!minimiser->is_met[minimiser->needed[i]])
            return false;
    return true;
}

static void gather_candidates(struct minimiser *minimiser)
{
    const struct archive *archive = &minimiser->search->archive;
    struct sequence *tests = ARENA_NEW(minimiser->arena, struct sequence, archive->met_count);
    for (size_t i = 0; i < archive->met_count; i++)
        tests[i] = archive->goals[archive->met[i]].test;
    qsort(tests, archive->met_count, sizeof *tests, sequence_order);
    minimiser->members = ARENA_NEW(minimiser->arena, struct member, archive->met_count);
    for (size_t i = 0; i < archive->met_count; i++) {
        if (i > 0 && sequence_order(&tests[i - 1], &tests[i]) == 0)
            continue;
        struct member *member = &minimiser->members[minimiser->count++];
        member->test = sequence_draft(minimiser->arena, archive->subject, tests[i]);
        update_goals(minimiser, member);
        member->gain = member->goal_count;
    }
}

static size_t count_gain(const struct minimiser *minimiser, struct member *member)
{
    member->gain = 0;
    for (size_t i = 0; i < member->goal_count; i++)
        member->gain += minimiser->holders[member->goals[i]] == 0;
    return member->gain;
}

/* Greedily, by new goals for each step. Gains only fall, so an old count rules most members out. */
static void choose_cover(struct minimiser *minimiser)
{
    struct member *members = minimiser->members;
    for (size_t chosen = 0; chosen < minimiser->count; chosen++) {
        size_t best = chosen;
        size_t best_gain = 0;
        for (size_t i = chosen; i < minimiser->count; i++) {
            size_t steps = members[best].test.count;
            size_t to_beat = best_gain * members[i].test.count;
            if (members[i].gain * steps > to_beat &&
                count_gain(minimiser, &members[i]) * steps > to_beat) {
                best = i;
                best_gain = members[i].gain;
            }
        }
        if (best_gain == 0) {
            minimiser->count = chosen;
            return;
        }
        struct member member = members[best];
        members[best] = members[chosen];
        members[chosen] = member;
        hold(minimiser, &member);
    }
}

static void shorten(struct minimiser *minimiser, struct sequence *test)
{
    for (size_t count = 0; count != test->count;) {
        count = test->count;
        for (size_t at = count; at-- > 1;) {
            struct bytes step = test->steps[at];
            sequence_remove(test, at);
            if (!keeps_needed(minimiser, *test))
                sequence_insert(test, at, step);
        }
    }
}

static bool accepts(const struct keeper *keeper, struct sequence test)
{
    return keeps_needed(keeper->owner, test);
}

static bool is_spent(const struct keeper *keeper)
{
    return is_late(keeper->owner);
}

static void simplify(struct minimiser *minimiser, struct sequence *test)
{
    struct subject *subject = minimiser->search->subject;
    subject->simplify(subject, minimiser->arena, *test,
                      &(struct keeper){accepts, is_spent, minimiser});
    shorten(minimiser, test);
}

/* Drops each member that the others make redundant, and changes the rest. */
static void revise(struct minimiser *minimiser,
                   void (*change)(struct minimiser *minimiser, struct sequence *test))
{
    for (size_t i = minimiser->count; i-- > 0;) {
        struct member *member = &minimiser->members[i];
        minimiser->needed_count = 0;
        release(minimiser, member);
        if (minimiser->needed_count == 0) {
            *member = minimiser->members[--minimiser->count];
            continue;
        }
        if (!is_late(minimiser)) {
            change(minimiser, &member->test);
            update_goals(minimiser, member);
        }
        hold(minimiser, member);
    }
}

static bool share_a_call(struct sequence first, struct sequence second)
{
    for (size_t i = 1; i < first.count; i++)
        for (size_t j = 1; j + 1 < second.count; j++)
            if (bytes_equal(first.steps[i], second.steps[j]))
                return true;
    return false;
}

/* Puts the guest's last step into the host, if that does the work of both. */
static bool merge_into(struct minimiser *minimiser, struct member *host, struct member *guest)
{
    minimiser->needed_count = 0;
    release(minimiser, host);
    release(minimiser, guest);
    /* What a test met unasked, such as a panic, deserves a test of its own. */
    bool may_merge = true;
    for (size_t i = 0; i < minimiser->needed_count; i++)
        may_merge &= minimiser->search->archive.dependence[minimiser->needed[i]].is_sought;
    bool is_merged = false;
    for (size_t at = host->test.count; may_merge && at > 1 && !is_merged; at--) {
        sequence_insert(&host->test, at, guest->test.steps[guest->test.count - 1]);
        is_merged = keeps_needed(minimiser, host->test);
        if (!is_merged)
            sequence_remove(&host->test, at);
    }
    if (is_merged)
        update_goals(minimiser, host);
    else
        hold(minimiser, guest);
    hold(minimiser, host);
    return is_merged;
}

static void merge(struct minimiser *minimiser)
{
    size_t longest = smaller_of(LONGEST_MERGED, minimiser->search->subject->most_steps);
    for (size_t i = minimiser->count; i-- > 0 && !is_late(minimiser);) {
        struct member *guest = &minimiser->members[i];
        for (size_t j = 0; j < minimiser->count; j++) {
            struct member *host = &minimiser->members[j];
            if (host != guest && host->test.count < larger_of(longest, guest->test.count + 1) &&
                host->test.count < minimiser->search->subject->most_steps &&
                share_a_call(host->test, guest->test) && merge_into(minimiser, host, guest)) {
                *guest = minimiser->members[--minimiser->count];
                break;
            }
        }
    }
}

void minimise_suite(struct search *search, struct arena *arena, struct suite *suite)
{
    size_t goal_count = search->subject->goal_count;
    struct arena *scratch = &search->scratch;
    struct minimiser minimiser = {.search = search,
                                  .arena = scratch,
                                  .deadline = search->settings->minimise_deadline,
                                  .holders = ARENA_NEW(scratch, uint32_t, goal_count),
                                  .met = ARENA_NEW(scratch, uint32_t, goal_count),
                                  .is_met = ARENA_NEW(scratch, bool, goal_count),
                                  .needed = ARENA_NEW(scratch, uint32_t, goal_count)};
    gather_candidates(&minimiser);
    choose_cover(&minimiser);
    revise(&minimiser, shorten);
    revise(&minimiser, simplify);
    merge(&minimiser);
    revise(&minimiser, shorten);
    suite->count = minimiser.count;
    suite->tests = ARENA_NEW(arena, struct sequence, suite->count);
    for (size_t i = 0; i < suite->count; i++)
        suite->tests[i] = sequence_copy(arena, minimiser.members[i].test);
}
