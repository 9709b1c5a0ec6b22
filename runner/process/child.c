#include "runner/process/child.h"

#include "plugins/sdk/io.h"
#include "runner/process/privilege.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STREAM_PIPE_SIZE (256 * KIB)
#define KEPT_STDERR_SIZE (64 * KIB)
enum {
    PIPE_COUNT = CHILD_EXIT
};

struct launch {
    const char **words;
    int ends[PIPE_COUNT];
    bool leads_group;
    bool keeps_privilege;
    pid_t parent;
    volatile int problem; /* errno, written by the child while it shares our memory */
};

static _Noreturn void execute(struct launch *launch)
{
    if (launch->leads_group)
        setpgid(0, 0);
    for (int i = 0; i < PIPE_COUNT; i++)
        dup2(launch->ends[i], i);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
    if (privilege_settle(launch->keeps_privilege)) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        /* Orphans stay in its family, where their memory is counted. */
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        if (getppid() == launch->parent)
            execvp(launch->words[0], (char *const *)launch->words);
    }
    launch->problem = errno;
    _exit(127);
}

/* posix_spawn() can neither change the user nor tie the child's life to ours. */
static pid_t spawn(struct launch *launch)
{
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0)
        execute(launch); /* NOLINT(clang-analyzer-unix.Vfork) */
    if (pid < 0)
        launch->problem = errno;
    return pid;
}

static const char **words_around(struct arena *arena, const struct plugin_command *command,
                                 const char *before, const char *after)
{
    const char **words = ARENA_NEW(arena, const char *, command->word_count + 3);
    size_t count = 0;
    for (size_t i = 0; i < command->word_count; i++) {
        words[count++] = command->words[i];
        if (before && i + 1 == command->options_at)
            words[count++] = before;
    }
    words[count] = after;
    return words;
}

static void open_pipes(struct child *child, struct launch *launch, bool is_stream)
{
    for (int i = 0; i < PIPE_COUNT; i++) {
        int ends[2] = {-1, -1};
        if (pipe2(ends, O_CLOEXEC))
            launch->problem = errno;
        child->descriptors[i] = ends[i == CHILD_STDIN];
        launch->ends[i] = ends[i != CHILD_STDIN];
        io_set_nonblocking(child->descriptors[i]);
        if (is_stream && i != CHILD_STDERR)
            fcntl(ends[0], F_SETPIPE_SZ, (int)STREAM_PIPE_SIZE);
    }
}

static void close_descriptors(struct child *child)
{
    for (int i = 0; i < CHILD_DESCRIPTORS; i++)
        io_close(&child->descriptors[i]);
    lifeline_close(&child->lifeline);
}

bool child_start(struct child *child, const struct plugin_command *command, const char *before,
                 const char *after, struct error *error)
{
    struct arena arena = {0};
    /* sudo and ssh can ask for a password only from the terminal's own process group. A stream
     * plugin needs no group to be stopped by: it ends when its stdin closes. */
    struct launch launch = {
        .words = words_around(&arena, command, before, after),
        .leads_group = command->is_classic || !plugin_has_launcher(command),
        .keeps_privilege = command->keeps_privilege,
        .parent = getpid(),
    };
    buffer_clear(&child->to_send);
    buffer_clear(&child->received);
    buffer_clear(&child->stderr_tail);
    child->leads_group = launch.leads_group;
    child->closes_stdin_when_sent = command->is_classic;
    child->has_exited = false;
    open_pipes(child, &launch, !command->is_classic);
    pid_t pid = launch.problem ? -1 : spawn(&launch);
    child->pid = pid > 0 ? pid : 0;
    child->lifeline = child->pid && launch.leads_group ? lifeline_open(pid) : NO_LIFELINE;
    child->memory = memory_watch_start(child->memory.limit);
    child->descriptors[CHILD_EXIT] = launch.problem ? -1 : (int)syscall(SYS_pidfd_open, pid, 0);
    if (!launch.problem && child->descriptors[CHILD_EXIT] < 0)
        launch.problem = errno;
    for (int i = 0; i < PIPE_COUNT; i++)
        io_close(&launch.ends[i]);
    arena_free(&arena);
    if (!launch.problem)
        return true;
    child_stop(child);
    close_descriptors(child);
    return FAIL(error, "cannot run %s%s: %s", command->words[0],
                privilege_is_lowered() && !launch.keeps_privilege ? " as the user who called sudo"
                                                                  : "",
                strerror(launch.problem));
}

void child_send(struct child *child)
{
    int *descriptor = &child->descriptors[CHILD_STDIN];
    if (*descriptor >= 0 && child->to_send.size > 0 &&
        io_write(*descriptor, &child->to_send) == IO_CLOSED)
        io_close(descriptor);
    if (child->closes_stdin_when_sent && child->to_send.size == 0)
        io_close(descriptor);
}

void child_watch(const struct child *child, struct pollfd watched[CHILD_DESCRIPTORS])
{
    for (int i = 0; i < CHILD_DESCRIPTORS; i++) {
        bool is_wanted = child->pid && (i != CHILD_STDIN || child->to_send.size > 0);
        watched[i] = (struct pollfd){is_wanted ? child->descriptors[i] : -1,
                                     i == CHILD_STDIN ? POLLOUT : POLLIN, 0};
    }
}

void child_attend(struct child *child, const struct pollfd ready[CHILD_DESCRIPTORS])
{
    child->has_exited = ready[CHILD_EXIT].revents != 0;
    if (ready[CHILD_STDIN].revents)
        child_send(child);
    for (int i = CHILD_STDOUT; i <= CHILD_STDERR; i++) {
        struct buffer *buffer = i == CHILD_STDOUT ? &child->received : &child->stderr_tail;
        if (child->has_exited)
            io_drain(child->descriptors[i], buffer);
        else if (ready[i].revents && io_read(child->descriptors[i], buffer) == IO_CLOSED)
            io_close(&child->descriptors[i]);
    }
    buffer_keep_last(&child->stderr_tail, KEPT_STDERR_SIZE);
    if (!child->has_exited)
        memory_watch_enforce(&child->memory, child->pid, clock_now());
}

void child_dismiss(struct child *child, int milliseconds)
{
    if (!child->pid)
        return;
    io_close(&child->descriptors[CHILD_STDIN]);
    poll(&(struct pollfd){child->descriptors[CHILD_EXIT], POLLIN, 0}, 1, milliseconds);
}

void child_stop(struct child *child)
{
    if (!child->pid)
        return;
    /* Until it is reaped, its number cannot pass to another process. */
    if (child->leads_group)
        kill(-child->pid, SIGKILL);
    /* A process that sudo made root's is not ours to kill, and must not be waited for. */
    bool is_dying = kill(child->pid, SIGKILL) == 0 || child->has_exited;
    close_descriptors(child);
    /* If its status is lost, it must not seem to have succeeded. */
    child->wait_status = SIGKILL;
    while (waitpid(child->pid, &child->wait_status, is_dying ? 0 : WNOHANG) < 0 && errno == EINTR) {
    }
    if (child->leads_group)
        group_reap(child->pid);
    child->pid = 0;
}

void child_describe_death(struct buffer *out, const struct child *child, struct text output)
{
    if (child->memory.state != MEMORY_FINE)
        memory_watch_describe(out, &child->memory);
    else
        describe_death(out, child->wait_status, output);
}

void child_free(struct child *child)
{
    child_stop(child);
    buffer_free(&child->to_send);
    buffer_free(&child->received);
    buffer_free(&child->stderr_tail);
}
