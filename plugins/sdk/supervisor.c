#include "plugins/sdk/supervisor.h"

#include "plugins/sdk/descendants.h"
#include "plugins/sdk/frame.h"
#include "plugins/sdk/io.h"
#include "plugins/sdk/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A batch should last long enough to hide its hand-over, and be short enough to share work out. */
#define BATCH_TIME MILLISECOND
#define LARGEST_BATCH_SIZE (128 * KIB)
enum {
    FIRST_BATCH_COUNT = 32,
    LARGEST_BATCH_COUNT = 512,
    LIVENESS_CHECK_MILLISECONDS = 100,
};

struct worker {
    pid_t pid; /* 0 if there is none */
    int socket;
    int printed; /* its stdout and stderr */
    struct lifeline lifeline;
    struct memory_watch memory;
    struct worker_shared *shared;
    bool has_worked;
    struct buffer unanswered;
    size_t unsent; /* bytes at the end of `unanswered` */
    int64_t batch_started;
    struct buffer replies;
    uint64_t received; /* bytes, since it started */
    struct buffer printed_tail;
};

#define NO_WORKER ((struct worker){.socket = -1, .printed = -1, .lifeline = NO_LIFELINE})

struct supervisor {
    const struct plugin *plugin;
    int64_t timeout;
    uint64_t memory_limit;
    struct buffer *requests;
    struct buffer replies;
    struct worker *workers; /* and after the last, a spare for the next fresh request */
    size_t worker_count;
    pid_t retired; /* killed, and not yet awaited */
    size_t batch_count;
};

static _Noreturn void become_worker(const struct supervisor *supervisor, struct worker *worker,
                                    pid_t parent, int socket, int printed)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    setpgid(0, 0);
    /* Orphans stay in its family, where their memory is counted. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGPIPE, SIG_DFL);
    close(supervisor->plugin->input);
    close(supervisor->plugin->output);
    for (struct worker *other = supervisor->workers;
         other <= supervisor->workers + supervisor->worker_count; other++) {
        io_close(&other->socket);
        io_close(&other->printed);
        lifeline_close(&other->lifeline);
    }
    dup2(printed, STDOUT_FILENO);
    dup2(printed, STDERR_FILENO);
    close(printed);
    worker_serve(supervisor->plugin, socket, worker->shared);
    _exit(0);
}

static bool start_worker(const struct supervisor *supervisor, struct worker *worker,
                         struct error *error)
{
    int sockets[2];
    int printed[2];
    worker->shared = mmap(NULL, sizeof *worker->shared, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (worker->shared == MAP_FAILED ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) || pipe2(printed, O_CLOEXEC))
        return FAIL(error, "cannot start a worker: %s", strerror(errno));
    worker->socket = sockets[0];
    worker->printed = printed[0];
    pid_t parent = getpid();
    fflush(NULL);
    pid_t pid = fork();
    if (pid < 0)
        return FAIL(error, "cannot start a worker: %s", strerror(errno));
    if (pid == 0)
        become_worker(supervisor, worker, parent, sockets[1], printed[1]);
    worker->pid = pid;
    setpgid(pid, pid);
    worker->lifeline = lifeline_open(pid);
    worker->memory = memory_watch_start(supervisor->memory_limit);
    close(sockets[1]);
    close(printed[1]);
    io_set_nonblocking(worker->socket);
    io_set_nonblocking(worker->printed);
    return true;
}

/* Also kills all that the worker started. */
static void send_kill(const struct worker *worker)
{
    kill(-worker->pid, SIGKILL);
    kill(worker->pid, SIGKILL);
}

/* Returns the wait status. A `pid` of 0 is no process. */
static int await_death(pid_t pid)
{
    int status = 0;
    while (pid && waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    if (pid)
        group_reap(pid);
    return status;
}

static void forget_worker(struct worker *worker)
{
    io_close(&worker->socket);
    io_close(&worker->printed);
    lifeline_close(&worker->lifeline);
    munmap(worker->shared, sizeof *worker->shared);
    buffer_free(&worker->unanswered);
    buffer_free(&worker->replies);
    buffer_free(&worker->printed_tail);
    *worker = NO_WORKER;
}

/* Passes on each whole reply. False if the worker sent something else. */
static bool forward_replies(struct supervisor *supervisor, struct worker *worker)
{
    struct frame reply;
    struct frame request;
    enum frame_state state;
    while ((state = frame_peek(buffer_bytes(&worker->replies), &reply)) == FRAME_WHOLE) {
        if (frame_peek(buffer_bytes(&worker->unanswered), &request) != FRAME_WHOLE ||
            reply.header.id != request.header.id || reply.header.kind >= STATUS_COUNT)
            return false;
        buffer_append(&supervisor->replies, reply.whole.data, reply.whole.size);
        buffer_consume(&worker->replies, reply.whole.size);
        buffer_consume(&worker->unanswered, request.whole.size);
    }
    return state == FRAME_INCOMPLETE;
}

static enum io_result receive(struct worker *worker)
{
    size_t before = worker->replies.size;
    enum io_result result = io_read(worker->socket, &worker->replies);
    worker->received += worker->replies.size - before;
    return result;
}

static void salvage_replies(struct supervisor *supervisor, struct worker *worker)
{
    while (receive(worker) == IO_MOVED && forward_replies(supervisor, worker)) {
    }
    /* The runtime could have written anything here. */
    uint64_t sent = worker->shared->sent;
    uint64_t finished = worker->shared->finished;
    if (sent <= worker->received && worker->received < finished && finished - sent <= OUTBOX_SIZE)
        buffer_append(&worker->replies, worker->shared->outbox + (worker->received - sent),
                      finished - worker->received);
    forward_replies(supervisor, worker);
}

static void blame_first_request(struct supervisor *supervisor, struct worker *worker,
                                enum status status, int wait_status)
{
    struct frame request;
    if (frame_peek(buffer_bytes(&worker->unanswered), &request) != FRAME_WHOLE)
        return;
    struct buffer message = {0};
    io_drain(worker->printed, &worker->printed_tail);
    if (status == STATUS_TIMEOUT)
        describe_timeout(&message, supervisor->timeout);
    else if (worker->memory.state != MEMORY_FINE)
        memory_watch_describe(&message, &worker->memory);
    else if (status == STATUS_CRASH)
        describe_death(&message, wait_status, buffer_text(&worker->printed_tail));
    else
        buffer_append_string(&message, "the runtime wrote over its worker's replies");
    frame_append(&supervisor->replies,
                 (struct frame_header){.id = request.header.id, .kind = status},
                 buffer_bytes(&message));
    buffer_consume(&worker->unanswered, request.whole.size);
    buffer_free(&message);
}

static bool is_overdue(const struct supervisor *supervisor, const struct worker *worker)
{
    return worker->unanswered.size > 0 &&
           clock_now() >= deadline_after(worker->shared->case_started, supervisor->timeout);
}

static void bury_worker(struct supervisor *supervisor, struct worker *worker, enum status status)
{
    send_kill(worker);
    int wait_status = await_death(worker->pid);
    salvage_replies(supervisor, worker);
    /* A case may have ended between its deadline and the kill; the next one is innocent. */
    if (status != STATUS_TIMEOUT || is_overdue(supervisor, worker))
        blame_first_request(supervisor, worker, status, wait_status);
    /* The rest of the batch returns to the front of the queue. */
    struct buffer later = *supervisor->requests;
    buffer_append(&worker->unanswered, later.data, later.size);
    *supervisor->requests = worker->unanswered;
    worker->unanswered = later;
    forget_worker(worker);
}

static void send_requests(struct worker *worker)
{
    const uint8_t *end = worker->unanswered.data + worker->unanswered.size;
    ssize_t count = write(worker->socket, end - worker->unsent, worker->unsent);
    if (count > 0)
        worker->unsent -= count;
}

/* Measures the whole requests at the front of `bytes`, up to a limit and to the next fresh one. */
static size_t measure_batch(struct bytes bytes, size_t most, size_t largest, size_t *count)
{
    size_t size = 0;
    struct frame frame;
    for (*count = 0; *count < most && size < largest && size < bytes.size; ++*count) {
        if (frame_peek((struct bytes){bytes.data + size, bytes.size - size}, &frame) !=
                FRAME_WHOLE ||
            (*count > 0 && frame.header.kind == FRAME_FRESH_REQUEST))
            break;
        size += frame.whole.size;
    }
    return size;
}

static void send_batch(struct supervisor *supervisor, struct worker *worker)
{
    struct bytes waiting = buffer_bytes(supervisor->requests);
    size_t workers = supervisor->worker_count;
    size_t count;
    measure_batch(waiting, supervisor->batch_count * workers, LARGEST_BATCH_SIZE * workers, &count);
    size_t size =
        measure_batch(waiting, (count + workers - 1) / workers, LARGEST_BATCH_SIZE, &count);
    buffer_append(&worker->unanswered, waiting.data, size);
    buffer_consume(supervisor->requests, size);
    buffer_clear(&worker->printed_tail);
    worker->unsent = size;
    worker->has_worked = true;
    worker->shared->case_started = worker->batch_started = clock_now();
    send_requests(worker);
}

/* Fresh requests may come in runs, each awaited by the runner. So the spare takes this one at once,
 * and while it works the used worker is killed and, from the second on, the next spare is forked.
 */
static bool send_to_fresh_worker(struct supervisor *supervisor, struct worker *worker,
                                 struct error *error)
{
    struct worker *spare = &supervisor->workers[supervisor->worker_count];
    if (!spare->pid && !start_worker(supervisor, spare, error))
        return false;
    struct worker used = *worker;
    *worker = *spare;
    *spare = used;
    send_batch(supervisor, worker);
    send_kill(&used);
    bool is_first = !supervisor->retired;
    await_death(supervisor->retired);
    supervisor->retired = used.pid;
    forget_worker(spare);
    return is_first || start_worker(supervisor, spare, error);
}

static bool give_batch(struct supervisor *supervisor, struct worker *worker, struct error *error)
{
    struct frame first;
    enum frame_state state = frame_peek(buffer_bytes(supervisor->requests), &first);
    if (state != FRAME_WHOLE)
        return state == FRAME_INCOMPLETE || FAIL(error, "the runner sent a malformed frame");
    if (first.header.kind == FRAME_FRESH_REQUEST && worker->has_worked)
        return send_to_fresh_worker(supervisor, worker, error);
    if (!worker->pid && !start_worker(supervisor, worker, error))
        return false;
    send_batch(supervisor, worker);
    return true;
}

static void adjust_batch_count(struct supervisor *supervisor, int64_t batch_time)
{
    if (batch_time < BATCH_TIME)
        supervisor->batch_count = smaller_of(supervisor->batch_count * 2, LARGEST_BATCH_COUNT);
    else if (batch_time > 4 * BATCH_TIME)
        supervisor->batch_count = larger_of(supervisor->batch_count / 2, 1);
}

/* A child of the runtime can hold the socket open after the worker has died. */
static bool has_died_silently(const struct worker *worker)
{
    siginfo_t child = {0};
    return worker->unanswered.size > 0 &&
           clock_now() - worker->shared->case_started > LIVENESS_CHECK_MILLISECONDS * MILLISECOND &&
           waitid(P_PID, worker->pid, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid;
}

static void attend(struct supervisor *supervisor, struct worker *worker, const struct pollfd *ready)
{
    if (ready[1].revents) {
        if (io_read(worker->printed, &worker->printed_tail) == IO_CLOSED)
            io_close(&worker->printed);
        buffer_keep_last(&worker->printed_tail, SANITIZER_REPORT_SIZE);
    }
    if (ready[0].revents & POLLOUT)
        send_requests(worker);
    enum io_result result = ready[0].revents & ~POLLOUT ? receive(worker) : IO_WOULD_BLOCK;
    memory_watch_enforce(&worker->memory, worker->pid, clock_now());
    if (result == IO_CLOSED || worker->memory.state != MEMORY_FINE || has_died_silently(worker))
        bury_worker(supervisor, worker, STATUS_CRASH);
    else if (!forward_replies(supervisor, worker))
        bury_worker(supervisor, worker, STATUS_GARBLED);
    else if (is_overdue(supervisor, worker))
        bury_worker(supervisor, worker, STATUS_TIMEOUT);
    else if (result == IO_MOVED && worker->unanswered.size == 0)
        adjust_batch_count(supervisor, clock_now() - worker->batch_started);
}

/* One turn of the event loop. False once the runner has gone. */
static bool take_turn(struct supervisor *supervisor, struct pollfd *watched)
{
    const struct plugin *plugin = supervisor->plugin;
    if (supervisor->replies.size > 0 && io_write(plugin->output, &supervisor->replies) == IO_CLOSED)
        return false;
    size_t count = 0;
    int64_t deadline = NEVER;
    for (size_t i = 0; i < supervisor->worker_count; i++) {
        const struct worker *worker = &supervisor->workers[i];
        watched[count++] =
            (struct pollfd){worker->socket, worker->unsent ? POLLIN | POLLOUT : POLLIN, 0};
        watched[count++] = (struct pollfd){worker->printed, POLLIN, 0};
        if (worker->unanswered.size > 0)
            deadline = (int64_t)smaller_of(
                deadline, deadline_after(worker->shared->case_started, supervisor->timeout));
    }
    watched[count] = (struct pollfd){plugin->input, POLLIN, 0};
    watched[count + 1] =
        (struct pollfd){supervisor->replies.size ? plugin->output : -1, POLLOUT, 0};
    poll(watched, count + 2, poll_timeout(deadline, LIVENESS_CHECK_MILLISECONDS));

    for (size_t i = 0; i < supervisor->worker_count; i++)
        if (supervisor->workers[i].pid)
            attend(supervisor, &supervisor->workers[i], &watched[2 * i]);
    return !watched[count].revents || io_read(plugin->input, supervisor->requests) != IO_CLOSED;
}

/* All are signalled before any is awaited, so that they die side by side. */
static void dismiss_workers(struct supervisor *supervisor)
{
    struct worker *end = supervisor->workers + supervisor->worker_count + 1;
    for (struct worker *worker = supervisor->workers; worker < end; worker++)
        if (worker->pid)
            send_kill(worker);
    await_death(supervisor->retired);
    for (struct worker *worker = supervisor->workers; worker < end; worker++) {
        if (worker->pid) {
            await_death(worker->pid);
            forget_worker(worker);
        }
    }
}

bool supervise(const struct plugin *plugin, struct buffer *requests, size_t jobs, int64_t timeout,
               uint64_t memory_limit, struct error *error)
{
    struct arena arena = {0};
    struct supervisor supervisor = {
        .plugin = plugin,
        .timeout = timeout,
        .memory_limit = memory_limit,
        .requests = requests,
        .workers = ARENA_NEW(&arena, struct worker, jobs + 1),
        .worker_count = jobs,
        .batch_count = FIRST_BATCH_COUNT,
    };
    struct pollfd *watched = ARENA_NEW(&arena, struct pollfd, 2 * jobs + 2);
    for (size_t i = 0; i <= jobs; i++)
        supervisor.workers[i] = NO_WORKER;
    signal(SIGPIPE, SIG_IGN);
    io_set_nonblocking(plugin->output);

    bool is_sound = true;
    do {
        for (size_t i = 0; is_sound && i < jobs; i++)
            if (supervisor.workers[i].unanswered.size == 0)
                is_sound = give_batch(&supervisor, &supervisor.workers[i], error);
    } while (is_sound && take_turn(&supervisor, watched));

    dismiss_workers(&supervisor);
    buffer_free(&supervisor.replies);
    arena_free(&arena);
    return is_sound;
}
