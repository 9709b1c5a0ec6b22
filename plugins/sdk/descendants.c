#include "plugins/sdk/descendants.h"

#include "isa/support/arena.h"
#include "plugins/sdk/io.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_DYING SECOND
#define LOOK_INTERVAL (100 * MILLISECOND)
/* A family that grows by this much between two looks is taking what the machine has left. */
#define FAST_GROWTH (16 * MIB)
#define LARGE_HOLDING (256 * MIB)
#define LARGEST_RESERVE (1024 * MIB)
enum {
    DYING_CHECK_MICROSECONDS = 100,
    RESERVE_SHARE = 16, /* of the machine's memory */
};

struct family {
    struct arena arena;
    struct buffer text;
    pid_t *members; /* each after its parent */
    size_t count;
};

/* Empty if it cannot be read, as when the process has ended. It lasts until the next call. */
static const char *read_text(struct family *family, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    buffer_clear(&family->text);
    io_drain(descriptor, &family->text);
    io_close(&descriptor);
    return buffer_string(&family->text);
}

static void add_children(struct family *family, pid_t parent)
{
    glob_t lists = {0};
    glob(arena_printf(&family->arena, "/proc/%d/task/*/children", parent), GLOB_NOSORT, NULL,
         &lists);
    FOR_EACH (path, lists.gl_pathv, lists.gl_pathc) {
        char *rest = (char *)read_text(family, *path);
        for (long child; (child = strtol(rest, &rest, 10)) > 0;)
            ARENA_APPEND(&family->arena, family->members, family->count, (pid_t)child);
    }
    globfree(&lists);
}

static struct family family_of(pid_t pid)
{
    struct family family = {0};
    ARENA_APPEND(&family.arena, family.members, family.count, pid);
    for (size_t i = 0; i < family.count; i++)
        add_children(&family, family.members[i]);
    return family;
}

static void family_free(struct family *family)
{
    buffer_free(&family->text);
    arena_free(&family->arena);
}

/* Parents die first, so that none answers for the death of its child. */
static size_t kill_from(const struct family *family, size_t first)
{
    size_t killed = 0;
    for (size_t i = first; i < family->count; i++)
        killed += kill(family->members[i], SIGKILL) == 0;
    return killed;
}

static bool kill_descendants(void)
{
    struct family family = family_of(getpid());
    size_t killed = kill_from(&family, 1);
    family_free(&family);
    return killed > 0;
}

static bool has_live_children(void)
{
    pid_t reaped;
    while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0) {
    }
    return reaped == 0;
}

void descendants_reap(void)
{
    int64_t deadline = clock_now() + LONGEST_DYING;
    while (has_live_children() && kill_descendants() && clock_now() < deadline)
        usleep(DYING_CHECK_MICROSECONDS);
}

/* It must not block: the group may also hold a process that sudo has made root's. */
void group_reap(pid_t group)
{
    int64_t deadline = clock_now() + LONGEST_DYING;
    for (pid_t reaped; kill(-group, SIGKILL) == 0 &&
                       (reaped = waitpid(-group, NULL, WNOHANG)) >= 0 && clock_now() < deadline;)
        if (reaped == 0)
            usleep(DYING_CHECK_MICROSECONDS);
}

struct lifeline lifeline_open(pid_t group)
{
    struct lifeline lifeline;
    if (pipe2(lifeline.ends, O_CLOEXEC) != 0)
        return NO_LIFELINE;
    /* Whichever end closes first, the other signals its owner. */
    for (size_t i = 0; i < COUNT_OF(lifeline.ends); i++) {
        fcntl(lifeline.ends[i], F_SETOWN, -group);
        fcntl(lifeline.ends[i], F_SETSIG, SIGKILL);
        fcntl(lifeline.ends[i], F_SETFL, O_ASYNC);
    }
    return lifeline;
}

void lifeline_close(struct lifeline *lifeline)
{
    io_close(&lifeline->ends[0]);
    io_close(&lifeline->ends[1]);
}

/* From a line such as "RssAnon:  12 kB". */
static uint64_t bytes_after(const char *text, const char *key)
{
    const char *line = strstr(text, key);
    return line ? strtoull(line + strlen(key), NULL, 10) * KIB : 0;
}

/* Pages of files are left out, since Linux can take them back. */
static uint64_t held_by(struct family *family, bool divides_shared_pages)
{
    uint64_t held = 0;
    FOR_EACH (pid, family->members, family->count) {
        const char *text =
            divides_shared_pages
                ? read_text(family, arena_printf(&family->arena, "/proc/%d/smaps_rollup", *pid))
                : "";
        /* Only its own user may read that file. */
        if (*text) {
            held += bytes_after(text, "\nPss_Anon:") + bytes_after(text, "\nPss_Shmem:") +
                    bytes_after(text, "\nSwapPss:");
            continue;
        }
        text = read_text(family, arena_printf(&family->arena, "/proc/%d/status", *pid));
        held += bytes_after(text, "\nRssAnon:") + bytes_after(text, "\nRssShmem:") +
                bytes_after(text, "\nVmSwap:");
    }
    return held;
}

static bool machine_is_running_out(struct family *family)
{
    const char *text = read_text(family, "/proc/meminfo");
    return bytes_after(text, "MemAvailable:") <
           smaller_of(bytes_after(text, "MemTotal:") / RESERVE_SHARE, LARGEST_RESERVE);
}

struct memory_watch memory_watch_start(uint64_t limit)
{
    return (struct memory_watch){.limit = limit,
                                 .next_look = limit ? clock_now() + LOOK_INTERVAL : NEVER};
}

void memory_watch_enforce(struct memory_watch *watch, pid_t pid, int64_t now)
{
    if (now < watch->next_look)
        return;
    struct family family = family_of(pid);
    uint64_t before = watch->held;
    watch->held = held_by(&family, false);
    /* Forks count the same pages over again. Finding those is slow, so it is seldom done. */
    if (watch->held <= watch->limit)
        watch->overcount = 0;
    else if (watch->held > watch->limit + watch->overcount)
        watch->overcount = watch->held - smaller_of(held_by(&family, true), watch->held);
    if (watch->held > watch->limit + watch->overcount)
        watch->state = MEMORY_OVER_LIMIT;
    else if (before > 0 && watch->held > larger_of(before + FAST_GROWTH, LARGE_HOLDING) &&
             machine_is_running_out(&family))
        watch->state = MEMORY_RUNNING_OUT;
    if (watch->state != MEMORY_FINE)
        kill_from(&family, 0);
    family_free(&family);
    watch->next_look = now + LOOK_INTERVAL;
}

void memory_watch_describe(struct buffer *out, const struct memory_watch *watch)
{
    if (watch->state == MEMORY_OVER_LIMIT)
        buffer_printf(out,
                      "was stopped for holding more than %" PRIu64 " MiB of memory; "
                      "--memory_limit sets that limit",
                      watch->limit / MIB);
    else
        buffer_append_string(out, "was stopped for taking the last of the machine's memory");
}
