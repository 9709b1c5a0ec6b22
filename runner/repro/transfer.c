#include "runner/repro/transfer.h"

#include "plugins/sdk/io.h"
#include "runner/process/child.h"
#include "runner/process/home.h"
#include "runner/repro/url.h"

#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#define HTTP_GET BUNDLED_PLUGINS "/http-get"
#define LARGE_DOWNLOAD (8 * MIB)
#define FIRST_PAUSE (500 * MILLISECOND)
#define LONGEST_PAUSE (30 * SECOND)
enum {
    /* A signal that comes just before poll() is seen this late. */
    POLL_MILLISECONDS = 200,
};

struct slot {
    const struct transfer *transfer; /* NULL while the slot is free */
    size_t source;
    unsigned attempts;
    int64_t deadline; /* of the child, or with no child, of the pause before the next attempt */
    struct child child;
    struct buffer problems;
};

struct fetcher {
    const struct transfer_settings *settings;
    transfer_receiver *receive;
    struct arena arena;
    const char *http_get;
    size_t finished;
};

static const struct transfer_source *source_of(const struct slot *slot)
{
    return &slot->transfer->sources[slot->source];
}

static bool start_child(const struct fetcher *fetcher, struct slot *slot, struct error *error)
{
    const char *url = source_of(slot)->url;
    if (!url_check(url, source_of(slot)->allows_http, error))
        return false;
    /* The URL starts with its scheme, so no tool can take it for an option or a local file. */
    const char *gcloud[] = {"gcloud", "storage", "cat", url};
    const char *aws[] = {"aws", "s3", "cp", url, "-"};
    const char *http_get[] = {fetcher->http_get};
    struct plugin_command command = {
        .is_classic = true, .words = http_get, .word_count = 1, .options_at = 1};
    if (url_scheme_of(url) == URL_GS) {
        command.words = gcloud;
        command.word_count = COUNT_OF(gcloud);
    } else if (url_scheme_of(url) == URL_S3) {
        command.words = aws;
        command.word_count = COUNT_OF(aws);
    } else if (access(fetcher->http_get, F_OK) != 0) {
        return FAIL(error,
                    "%s is not built; install libcurl's headers (on Debian, "
                    "libcurl4-openssl-dev) and run make again",
                    fetcher->http_get);
    }
    if (!child_start(&slot->child, &command, NULL, NULL, error))
        return false;
    if (command.words == http_get)
        buffer_append_string(&slot->child.to_send, url);
    child_send(&slot->child);
    return true;
}

static void finish(struct fetcher *fetcher, struct slot *slot, struct transfer_result result)
{
    fetcher->receive(slot->transfer->owner, &result);
    buffer_free(&slot->child.received);
    fetcher->finished++;
    slot->transfer = NULL;
}

/* Goes on to another attempt, or else the next source, or else gives up. */
static void fail_attempt(struct fetcher *fetcher, struct slot *slot, const char *why, bool may_pass)
{
    slot->deadline = clock_now();
    buffer_free(&slot->child.received);
    if (may_pass && slot->attempts <= fetcher->settings->retries) {
        slot->deadline += (int64_t)smaller_of(FIRST_PAUSE << (slot->attempts - 1), LONGEST_PAUSE);
        return;
    }
    buffer_printf(&slot->problems, "%s%s: %s", slot->problems.size > 0 ? "; " : "",
                  url_without_secrets(&fetcher->arena, source_of(slot)->url), why);
    if (slot->attempts > 1)
        buffer_printf(&slot->problems, " (%u attempts)", slot->attempts);
    slot->attempts = 0;
    if (++slot->source == slot->transfer->source_count)
        finish(fetcher, slot, (struct transfer_result){.problem = buffer_string(&slot->problems)});
}

static void start_attempt(struct fetcher *fetcher, struct slot *slot)
{
    struct error error;
    slot->attempts++;
    slot->deadline = deadline_after(clock_now(), fetcher->settings->timeout);
    if (!start_child(fetcher, slot, &error))
        fail_attempt(fetcher, slot, error.message, false);
}

/* Says why the stopped child gave no file, if so. Returns whether to try again. The cloud tools
 * have retried by themselves before they fail. */
static bool explain(const struct fetcher *fetcher, const struct slot *slot, struct buffer *why)
{
    const struct child *child = &slot->child;
    struct text said = text_trim(buffer_text(&child->stderr_tail));
    enum url_scheme scheme = url_scheme_of(source_of(slot)->url);
    if (child->received.size > LARGEST_DOWNLOAD) {
        buffer_printf(why, "larger than the limit of %zu MiB", LARGEST_DOWNLOAD / MIB);
    } else if (!child->has_exited) {
        buffer_printf(why, "not done within %g s", (double)fetcher->settings->timeout / SECOND);
        return true;
    } else if (child->wait_status == 0) {
        if (child->received.size == 0 && !source_of(slot)->may_be_empty)
            buffer_append_string(why, "the answer is empty");
    } else if (scheme <= URL_HTTP && WIFEXITED(child->wait_status) && said.size > 0) {
        buffer_append(why, said.data, said.size);
        return WEXITSTATUS(child->wait_status) == EX_TEMPFAIL;
    } else {
        buffer_printf(why, "%s ",
                      scheme == URL_GS   ? "gcloud"
                      : scheme == URL_S3 ? "aws"
                                         : "http-get");
        describe_death(why, child->wait_status, said);
    }
    return false;
}

static void attend(struct fetcher *fetcher, struct slot *slot, const struct pollfd *ready)
{
    struct child *child = &slot->child;
    child_attend(child, ready);
    if (!child->has_exited && child->received.size <= LARGEST_DOWNLOAD &&
        clock_now() < slot->deadline)
        return;
    child_stop(child);
    struct buffer why = {0};
    bool may_pass = explain(fetcher, slot, &why);
    if (why.size > 0)
        fail_attempt(fetcher, slot, buffer_string(&why), may_pass);
    else
        finish(fetcher, slot,
               (struct transfer_result){.source = slot->source,
                                        .contents = buffer_bytes(&child->received)});
    buffer_free(&why);
}

static void occupy(struct slot *slot, const struct transfer *transfer)
{
    slot->transfer = transfer;
    slot->source = 0;
    slot->attempts = 0;
    slot->deadline = 0;
    buffer_clear(&slot->problems);
}

/* Files are held in memory, so of the large ones only the furthest goes on. The time that the
 * others wait is not theirs. */
static void hold_back_large_files(const struct fetcher *fetcher, struct slot *slots, size_t count,
                                  struct pollfd *watched)
{
    const struct slot *furthest = slots;
    FOR_EACH (slot, slots, count)
        if (slot->child.received.size > furthest->child.received.size)
            furthest = slot;
    for (size_t i = 0; i < count; i++) {
        if (&slots[i] != furthest && slots[i].child.received.size > LARGE_DOWNLOAD) {
            watched[i * CHILD_DESCRIPTORS + CHILD_STDOUT].fd = -1;
            slots[i].deadline = deadline_after(clock_now(), fetcher->settings->timeout);
        }
    }
}

bool transfers_run(const struct transfer_settings *settings, const struct transfer *transfers,
                   size_t count, transfer_receiver *receive, struct error *error)
{
    struct fetcher fetcher = {.settings = settings, .receive = receive};
    size_t slot_count = smaller_of(settings->at_once, count);
    struct slot *slots = ARENA_NEW(&fetcher.arena, struct slot, slot_count);
    struct pollfd *watched =
        ARENA_NEW(&fetcher.arena, struct pollfd, slot_count * CHILD_DESCRIPTORS);
    fetcher.http_get = home_path(&fetcher.arena, NULL, HTTP_GET);
    for (size_t started = 0; fetcher.finished < count && !*settings->interruption;) {
        int64_t wake_at = NEVER;
        for (size_t i = 0; i < slot_count; i++) {
            struct slot *slot = &slots[i];
            if (!slot->transfer && started < count)
                occupy(slot, &transfers[started++]);
            if (!slot->transfer)
                slot->deadline = NEVER;
            else if (!slot->child.pid && clock_now() >= slot->deadline)
                start_attempt(&fetcher, slot);
            wake_at = slot->deadline < wake_at ? slot->deadline : wake_at;
            child_watch(&slot->child, &watched[i * CHILD_DESCRIPTORS]);
        }
        hold_back_large_files(&fetcher, slots, slot_count, watched);
        poll(watched, slot_count * CHILD_DESCRIPTORS, poll_timeout(wake_at, POLL_MILLISECONDS));
        for (size_t i = 0; i < slot_count; i++)
            if (slots[i].child.pid)
                attend(&fetcher, &slots[i], &watched[i * CHILD_DESCRIPTORS]);
    }
    for (size_t i = 0; i < slot_count; i++) {
        child_free(&slots[i].child);
        buffer_free(&slots[i].problems);
    }
    arena_free(&fetcher.arena);
    return fetcher.finished == count || FAIL(error, "interrupted");
}
