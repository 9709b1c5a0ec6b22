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

/* A pipe can be read only once. */
static bool can_be_counted(const struct test_file *file)
{
    return file->is_regular && test_file_holds_many(file);
}

static void count_files(struct progress *progress)
{
    struct arena scratch = {0};
    struct finder *finder = finder_open(progress->paths, is_test_name);
    for (struct test_file file; finder_next(finder, &scratch, &file); arena_reset(&scratch))
        if (can_be_counted(&file))
            progress->files_of_many++;
        else
            progress->single_cases += test_file_is_in_shard(&file, NULL, progress->filter->shard);
    finder_close(finder);
    arena_free(&scratch);
    progress->uncounted = finder_open(progress->paths, is_test_name);
}

/* Returns how long it took. */
static int64_t count_for_a_while(struct progress *progress)
{
    int64_t start = clock_now();
    struct arena scratch = {0};
    for (struct test_file file; progress->files_counted < progress->files_of_many &&
                                clock_now() - start < DRAWING_INTERVAL / COUNTING_SHARE &&
                                finder_next(progress->uncounted, &scratch, &file);) {
        if (!can_be_counted(&file))
            continue;
        cases_load(&(struct test_files){&file, 1}, *progress->filter, count_case,
                   &progress->many_cases);
        progress->files_counted++;
    }
    arena_free(&scratch);
    return clock_now() - start;
}

static size_t estimate_total(const struct progress *progress)
{
    size_t many =
        progress->many_cases * progress->files_of_many / larger_of(progress->files_counted, 1);
    return larger_of(progress->single_cases + many, progress->done);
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
                  progress->files_counted < progress->files_of_many ? "~" : "", total,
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
    if (!progress->uncounted)
        count_files(progress);
    int64_t counting = count_for_a_while(progress);
    progress->next_drawing = now + (int64_t)larger_of(DRAWING_INTERVAL, counting * COUNTING_SHARE);
    draw(progress, now - progress->started);
}

void progress_free(struct progress *progress)
{
    if (progress->uncounted)
        finder_close(progress->uncounted);
}
