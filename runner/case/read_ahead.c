/* A thread claims the next few files as a chunk, and hands their cases over in batches. It leaves a
 * file to the caller if that is large, so that only one such is in memory, or if it may block. */
#include "runner/case/read_ahead.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum {
    MOST_THREADS = 4, /* the caller could not keep up with more */
    CHUNKS_AHEAD = 16,
    FILES_A_CHUNK = 32,
};
#define LARGEST_FILE (4 * MIB)
#define FULL_BATCH_SIZE (512 * KIB)

struct batch {
    struct arena arena;
    struct loaded {
        const struct test_file *file;
        struct test_case test; /* its position counts from the chunk's start */
    } * items;
    size_t count;
    size_t size;
};

struct chunk {
    struct read_ahead *shared;
    struct arena arena;      /* for its files */
    struct test_files files; /* none at the end */
    struct load_progress progress;
    struct batch batch;
    enum {
        FILLING,
        FULL,
        FINISHED,
    } state;
};

struct read_ahead {
    struct name_filter filter;
    struct finder *finder;
    pthread_mutex_t finder_lock; /* keeps the chunks in order; taken before `lock` */
    pthread_mutex_t lock;
    pthread_cond_t has_cases;
    pthread_cond_t has_room;
    struct chunk chunks[CHUNKS_AHEAD]; /* a ring */
    size_t chunks_claimed;
    size_t chunks_visited;
    struct load_progress whole; /* of the chunks visited */
    struct batch taken;         /* the caller's */
    bool is_visited;
    bool is_stopped;
    pthread_t threads[MOST_THREADS];
    size_t thread_count;
};

/* Waits until a full batch has been taken. False if no more are wanted. */
static bool offer(struct chunk *chunk, bool is_finished)
{
    struct read_ahead *shared = chunk->shared;
    pthread_mutex_lock(&shared->lock);
    chunk->state = is_finished ? FINISHED : FULL;
    pthread_cond_signal(&shared->has_cases);
    while (!is_finished && chunk->state == FULL && !shared->is_stopped)
        pthread_cond_wait(&shared->has_room, &shared->lock);
    bool is_wanted = !shared->is_stopped;
    pthread_mutex_unlock(&shared->lock);
    return is_wanted;
}

static bool keep(void *owner, const struct test_file *file, const struct test_case *test)
{
    struct chunk *chunk = owner;
    struct batch *batch = &chunk->batch;
    struct loaded loaded = {file, test_case_copy(&batch->arena, test)};
    ARENA_APPEND(&batch->arena, batch->items, batch->count, loaded);
    batch->size += 2 * sizeof loaded + test->context.size + test->expected.effects.size;
    return batch->size < FULL_BATCH_SIZE || offer(chunk, false);
}

/* A file of many cases ends its chunk; returns whether one did. */
static bool find_files(struct finder *finder, struct chunk *chunk)
{
    arena_reset(&chunk->arena);
    struct test_file *files = arena_allocate(&chunk->arena, FILES_A_CHUNK * sizeof *files);
    size_t count = 0;
    bool has_many = false;
    while (count < FILES_A_CHUNK && !has_many && finder_next(finder, &chunk->arena, &files[count]))
        has_many = test_file_holds_many(&files[count++]);
    chunk->files = (struct test_files){files, count};
    chunk->progress = (struct load_progress){.largest_file = LARGEST_FILE};
    return has_many;
}

/* Gives the filter to use. NULL if no more are wanted. */
static struct chunk *claim(struct read_ahead *shared, struct name_filter *filter)
{
    pthread_mutex_lock(&shared->finder_lock);
    pthread_mutex_lock(&shared->lock);
    while (shared->chunks_claimed - shared->chunks_visited == CHUNKS_AHEAD && !shared->is_stopped)
        pthread_cond_wait(&shared->has_room, &shared->lock);
    struct chunk *chunk =
        shared->is_stopped ? NULL : &shared->chunks[shared->chunks_claimed++ % CHUNKS_AHEAD];
    pthread_mutex_unlock(&shared->lock);
    bool needs_unserved = chunk && find_files(shared->finder, chunk);
    pthread_mutex_unlock(&shared->finder_lock);

    pthread_mutex_lock(&shared->lock);
    while (needs_unserved && !shared->is_visited && !shared->is_stopped)
        pthread_cond_wait(&shared->has_room, &shared->lock);
    *filter = shared->filter;
    chunk = shared->is_stopped ? NULL : chunk;
    pthread_mutex_unlock(&shared->lock);
    return chunk;
}

static void *read_chunks(void *owner)
{
    struct read_ahead *shared = owner;
    struct name_filter filter;
    bool has_files = true;
    for (struct chunk *chunk; has_files && (chunk = claim(shared, &filter));) {
        has_files = chunk->files.count > 0;
        chunk->shared = shared;
        cases_load_rest(&chunk->files, filter, &chunk->progress, keep, chunk);
        offer(chunk, true);
    }
    return NULL;
}

/* Exchanges `batch` for the chunk's next one. Returns whether that is its last. */
static bool take_batch(struct read_ahead *shared, struct chunk *chunk, struct batch *batch)
{
    arena_reset(&batch->arena);
    struct batch empty = {.arena = batch->arena};
    pthread_mutex_lock(&shared->lock);
    while (chunk->state == FILLING)
        pthread_cond_wait(&shared->has_cases, &shared->lock);
    bool is_last = chunk->state == FINISHED;
    *batch = chunk->batch;
    chunk->batch = empty;
    chunk->state = FILLING;
    if (!is_last)
        pthread_cond_broadcast(&shared->has_room);
    pthread_mutex_unlock(&shared->lock);
    return is_last;
}

static void release_chunk(struct read_ahead *shared)
{
    pthread_mutex_lock(&shared->lock);
    /* The threads are woken for several chunks at a time. */
    if (shared->chunks_claimed - ++shared->chunks_visited <= CHUNKS_AHEAD / 2)
        pthread_cond_broadcast(&shared->has_room);
    pthread_mutex_unlock(&shared->lock);
}

static bool visit_chunks(struct read_ahead *shared, case_visitor *visit, void *owner)
{
    for (struct load_progress *whole = &shared->whole;; release_chunk(shared)) {
        struct chunk *chunk = &shared->chunks[shared->chunks_visited % CHUNKS_AHEAD];
        if (shared->thread_count == 0)
            find_files(shared->finder, chunk);
        for (bool is_last = shared->thread_count == 0; !is_last;) {
            is_last = take_batch(shared, chunk, &shared->taken);
            FOR_EACH (loaded, shared->taken.items, shared->taken.count) {
                loaded->test.position += whole->position;
                if (!visit(owner, loaded->file, &loaded->test))
                    return false;
            }
        }
        whole->files_done = chunk->progress.files_done;
        whole->position += chunk->progress.position;
        whole->bad_files_of_many += chunk->progress.bad_files_of_many;
        if (!cases_load_rest(&chunk->files, shared->filter, whole, visit, owner))
            return false;
        if (chunk->files.count == 0)
            return true;
    }
}

/* Signals stay with the caller's thread. */
static void start_threads(struct read_ahead *shared, size_t wanted)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    while (shared->thread_count < wanted &&
           pthread_create(&shared->threads[shared->thread_count], NULL, read_chunks, shared) == 0)
        shared->thread_count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct read_ahead *read_ahead_start(struct test_paths paths, struct name_filter filter, size_t jobs)
{
    struct read_ahead *shared = must_reallocate(NULL, sizeof *shared);
    *shared = (struct read_ahead){
        .filter = filter,
        .finder = finder_open(paths, is_test_name),
        .finder_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_cases = PTHREAD_COND_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER,
    };
    if (jobs > 1 && (paths.count != 1 || test_path_is_folder(&paths.items[0])))
        start_threads(shared, smaller_of(jobs, MOST_THREADS));
    return shared;
}

bool read_ahead_visit(struct read_ahead *reader, uint32_t unserved, case_visitor *visit,
                      void *owner)
{
    pthread_mutex_lock(&reader->lock);
    reader->filter.unserved = unserved;
    reader->is_visited = true;
    pthread_cond_broadcast(&reader->has_room);
    pthread_mutex_unlock(&reader->lock);
    return visit_chunks(reader, visit, owner);
}

struct load_progress read_ahead_progress(const struct read_ahead *reader)
{
    return reader->whole;
}

void read_ahead_stop(struct read_ahead *reader)
{
    pthread_mutex_lock(&reader->lock);
    reader->is_stopped = true;
    pthread_cond_broadcast(&reader->has_room);
    pthread_mutex_unlock(&reader->lock);
    for (size_t i = 0; i < reader->thread_count; i++)
        pthread_join(reader->threads[i], NULL);
    FOR_EACH (chunk, &reader->chunks[0], CHUNKS_AHEAD) {
        arena_free(&chunk->arena);
        arena_free(&chunk->batch.arena);
    }
    arena_free(&reader->taken.arena);
    finder_close(reader->finder);
    free(reader);
}
