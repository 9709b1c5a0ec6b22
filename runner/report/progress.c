#include "runner/report/progress.h"

#include "isa/harness.h"
#include "plugins/sdk/io.h"
#include "runner/report/terminal.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DRAWING_INTERVAL (100 * MILLISECOND)
enum {
    BAR_WIDTH = 24,
    COUNTING_SHARE = 10,
};

static bool count_case(void *count, const struct test_file *file, const struct test_case *test)
{
    (void)file;
    (void)test;
    ++*(size_t *)count;
    return true;
}

/* Returns how long it took. */
static int64_t count_for_a_while(struct progress *progress)
{
    int64_t start = clock_now();
    while (progress->files_counted < progress->files->count &&
           clock_now() - start < DRAWING_INTERVAL / COUNTING_SHARE) {
        struct test_file *file = &progress->files->items[progress->files_counted++];
        if (test_file_holds_many(file))
            cases_load(&(struct test_files){file, 1}, *progress->filter, count_case,
                       &progress->many_cases);
        else
            progress->single_cases += test_file_is_in_shard(file, NULL, progress->filter->shard);
        progress->files_of_many += test_file_holds_many(file);
    }
    return clock_now() - start;
}

static size_t estimate_total(const struct progress *progress)
{
    double total = (double)(progress->single_cases + progress->many_cases);
    double each_single = 1.0 / (double)larger_of(progress->filter->shard.count, 1);
    double each_many = progress->files_of_many > 0
                           ? (double)progress->many_cases / (double)progress->files_of_many
                           : each_single;
    for (size_t i = progress->files_counted; i < progress->files->count; i++)
        total += test_file_holds_many(&progress->files->items[i]) ? each_many : each_single;
    return larger_of((size_t)total, progress->done);
}

static void draw(const struct progress *progress, int64_t elapsed)
{
    size_t total = estimate_total(progress);
    size_t left = (size_t)((double)elapsed / SECOND * (double)(total - progress->done) /
                           (double)progress->done);
    struct buffer line = {0};
    buffer_append_string(&line, "[");
    for (size_t i = 0; i < BAR_WIDTH; i++)
        buffer_append_string(&line, i < progress->done * BAR_WIDTH / total ? "#" : ".");
    buffer_printf(&line, "] %zu/%s%zu, %zu failed, %zu:%02zu left", progress->done,
                  progress->files_counted < progress->files->count ? "~" : "", total,
                  progress->failed, left / 60, left % 60);
    /* A line that wraps cannot be erased. */
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    printf(ERASE_LINE "%.*s", size.ws_col - 1, buffer_string(&line));
    fflush(stdout);
    buffer_free(&line);
}

void progress_advance(struct progress *progress, bool has_failed)
{
    int64_t now = clock_now();
    progress->done++;
    progress->failed += has_failed;
    if (now < progress->next_drawing || now < progress->started + DRAWING_INTERVAL)
        return;
    int64_t counting = count_for_a_while(progress);
    progress->next_drawing = now + (int64_t)larger_of(DRAWING_INTERVAL, counting * COUNTING_SHARE);
    draw(progress, now - progress->started);
}
