#include "runner/cli/lifetime.h"

#include "plugins/sdk/descendants.h"
#include "plugins/sdk/io.h"
#include "runner/process/privilege.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static volatile sig_atomic_t interruption;

static void note_signal(int number)
{
    interruption = number;
}

/* A pipe that took the number of a closed standard descriptor would be taken for it. */
static void fill_standard_descriptors(void)
{
    int spare;
    do
        spare = open("/dev/null", O_RDONLY);
    while (spare >= 0 && spare <= STDERR_FILENO);
    io_close(&spare);
}

bool lifetime_begin(struct error *error)
{
    fill_standard_descriptors();
    /* Left ignored by our parent, it would lose the exit status of every child. */
    signal(SIGCHLD, SIG_DFL);
    /* A write past `ulimit -f` is then a failure like any other, which names its file. */
    signal(SIGXFSZ, SIG_IGN);
    /* Each plugin process takes six descriptors, and a merge one for each shard. */
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    return privilege_lower(error);
}

const volatile sig_atomic_t *lifetime_defer_signals(void)
{
    static const int deferred[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(deferred); i++) {
        struct sigaction before;
        sigaction(deferred[i], &(struct sigaction){.sa_handler = note_signal}, &before);
        /* nohup means it. */
        if (deferred[i] == SIGHUP && before.sa_handler == SIG_IGN)
            sigaction(SIGHUP, &before, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* A classic plugin's crash needs no core. */
    struct rlimit limit;
    getrlimit(RLIMIT_CORE, &limit);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, limit.rlim_max});
    return &interruption;
}

void lifetime_end(void)
{
    /* A privileged plugin's descendants may be anybody's. */
    privilege_settle(true);
    descendants_reap();
    if (interruption) {
        signal(interruption, SIG_DFL);
        raise(interruption);
    }
}
