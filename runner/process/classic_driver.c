/* The runner's end of the classic protocol: a process for each case, which sees byte for byte what
 * bpf_conformance would send. */
#include "isa/bpf/ebpf.h"
#include "isa/support/pattern.h"
#include "plugins/sdk/io.h"
#include "runner/process/driver.h"

#include <signal.h>
#include <sys/wait.h>

static const char after_each_byte[] = "  ";

/* Linux takes 128 KiB in one argument, its NUL included, and a byte takes four characters. */
enum {
    LARGEST_MEMORY = 32767
};
#define LARGEST_OUTPUT MIB

/* Exit statuses that shells and launchers use for their own troubles. */
enum {
    EXIT_TIMED_OUT = 124,
    EXIT_SIGNALLED = 128,
    EXIT_SSH_FAILED = 255,
};

/* What runtimes of several languages print as they die, with an ordinary exit status. */
static const char signs_of_a_crash[] =
    "panicked at|Sanitizer:|:\\d+: runtime error: |\\ngoroutine |"
    "Traceback \\(most recent call last\\)|Exception in thread \"|\\nNode\\.js v\\d";

static void open_pool(struct pool *pool)
{
    pool->lane_count = pool->settings.jobs;
    pool->has_offer = true;
    pool->offer.services[harness_index(&ebpf_harness)] =
        (struct service){.is_served = true, .features = ALL_FEATURES};
    for (size_t i = pool->command->options_at; i < pool->command->word_count; i++)
        pool->offer.is_jit |= strcmp(pool->command->words[i], "--jit") == 0;
}

static const char *obstacle(struct arena *arena, const struct test_case *test)
{
    if (test->needs.memory <= LARGEST_MEMORY)
        return NULL;
    return arena_printf(arena,
                        "Memory of %u bytes is too large for a classic plugin's argument, "
                        "which holds %d; use a stream plugin.",
                        test->needs.memory, LARGEST_MEMORY);
}

static void feed(struct pool *pool, struct lane *lane)
{
    if (lane->job)
        return;
    struct job *job = pool->first_waiting;
    struct ebpf_input input;
    struct error error;
    struct buffer memory = {0};
    bool has_started = ebpf_decode_input(job->arena, pool_context_of(pool, job), &input, &error);
    if (has_started) {
        buffer_append_hex(&memory, input.memory, after_each_byte);
        has_started = child_start(&lane->child, pool->command,
                                  memory.size > 0 ? buffer_string(&memory) : NULL,
                                  input.is_elf ? "--elf" : NULL, &error);
    }
    buffer_free(&memory);
    if (!has_started) {
        pool_fail(pool, "%s", error.message);
        return;
    }
    lane->job = pool_take_waiting(pool);
    lane->deadline = deadline_after(clock_now(), pool->settings.timeout);
    buffer_append_hex(&lane->child.to_send, input.program, after_each_byte);
    buffer_append_string(&lane->child.to_send, "\n");
    child_send(&lane->child);
}

static bool has_crashed(struct arena *arena, const struct pool *pool, const struct child *child)
{
    int code = WEXITSTATUS(child->wait_status);
    if (WIFSIGNALED(child->wait_status) || child->memory.state != MEMORY_FINE ||
        (code >= EXIT_TIMED_OUT && code < EXIT_SIGNALLED + NSIG) ||
        (code == EXIT_SSH_FAILED && plugin_has_launcher(pool->command)))
        return true;
    /* A bare result, the common case, needs no search. */
    if (code == 0 && child->stderr_tail.size == 0)
        return false;
    struct error error;
    const struct pattern *signs = pattern_compile(arena, signs_of_a_crash, &error);
    return pattern_is_found(signs, buffer_text(&child->stderr_tail)) ||
           pattern_is_found(signs, buffer_text(&child->received));
}

static void finish_with_result(struct job *job, struct text output)
{
    uint64_t r0;
    struct error error;
    if (text_to_u64(text_trim(output), 16, &r0, &error))
        job_finish(job, STATUS_OK, ebpf_encode_effects(job->arena, &r0, NULL));
    else
        job_finish(job, STATUS_GARBLED, bytes_of_text(output));
}

static void finish(const struct pool *pool, struct lane *lane)
{
    struct child *child = &lane->child;
    struct text output = buffer_text(&child->received);
    struct text errors = buffer_text(&child->stderr_tail);
    struct buffer message = {0};
    if (output.size > LARGEST_OUTPUT) {
        buffer_append_string(&message, "more than 1 MiB of output");
        job_finish(lane->job, STATUS_GARBLED, buffer_bytes(&message));
    } else if (!child->has_exited) {
        describe_timeout(&message, pool->settings.timeout);
        job_finish(lane->job, STATUS_TIMEOUT, buffer_bytes(&message));
    } else if (has_crashed(lane->job->arena, pool, child)) {
        child_describe_death(&message, child, errors.size > 0 ? errors : output);
        job_finish(lane->job, STATUS_CRASH, buffer_bytes(&message));
    } else if (WEXITSTATUS(child->wait_status) == 0) {
        finish_with_result(lane->job, output);
    } else {
        struct text refusal = text_trim(output).size > 0 ? output : errors;
        job_finish(lane->job, STATUS_REJECTED, bytes_of_text(text_take_until(&refusal, '\r')));
        lane->job->outcome.exit_code = WEXITSTATUS(child->wait_status);
    }
    buffer_free(&message);
}

static void review(struct pool *pool, struct lane *lane, bool is_overdue)
{
    if (!lane->child.has_exited && !is_overdue && lane->child.received.size <= LARGEST_OUTPUT)
        return;
    child_stop(&lane->child);
    finish(pool, lane);
    lane->job = NULL;
}

const struct driver classic_driver = {open_pool, feed, review, obstacle};
