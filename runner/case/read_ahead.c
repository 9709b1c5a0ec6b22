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
    struct test_files files;
    struct name_filter filter;
    struct load_progress progress;
    struct batch batch;
    enum {
        FILLING,
        FULL,
        FINISHED,
    } state;
};

struct read_ahead {
    const struct test_files *files;
    struct name_filter filter;
    pthread_mutex_t lock;
    pthread_cond_t has_cases;
    pthread_cond_t has_room;
    struct chunk chunks[CHUNKS_AHEAD]; /* a ring */
    size_t files_claimed;
    size_t chunks_claimed;
    size_t chunks_visited;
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

/* A file of many cases ends its chunk. */
static struct test_files next_chunk(const struct read_ahead *shared)
{
    struct test_files chunk = {shared->files->items + shared->files_claimed, 0};
    size_t most = smaller_of(shared->files->count - shared->files_claimed, FILES_A_CHUNK);
    while (chunk.count < most && !test_file_holds_many(&chunk.items[chunk.count++])) {
    }
    return chunk;
}

/* NULL if none is left. */
static struct chunk *claim(struct read_ahead *shared)
{
    struct chunk *chunk = NULL;
    pthread_mutex_lock(&shared->lock);
    for (struct test_files files;
         !chunk && !shared->is_stopped && (files = next_chunk(shared)).count > 0;) {
        if (shared->chunks_claimed - shared->chunks_visited == CHUNKS_AHEAD ||
            (!shared->is_visited && test_file_holds_many(&files.items[files.count - 1]))) {
            pthread_cond_wait(&shared->has_room, &shared->lock);
            continue;
        }
        chunk = &shared->chunks[shared->chunks_claimed++ % CHUNKS_AHEAD];
        chunk->shared = shared;
        chunk->files = files;
        chunk->filter = shared->filter;
        chunk->progress = (struct load_progress){.largest_file = LARGEST_FILE};
        shared->files_claimed += files.count;
    }
    pthread_mutex_unlock(&shared->lock);
    return chunk;
}

static void *read_chunks(void *owner)
{
    struct read_ahead *shared = owner;
    for (struct chunk *chunk; (chunk = claim(shared));) {
        cases_load_rest(&chunk->files, chunk->filter, &chunk->progress, keep, chunk);
        offer(chunk, true);
    }
    return NULL;
}

/* Exchanges `batch` for the next one. With a chunk's last, `finished` becomes a copy of that. */
static void take_batch(struct read_ahead *shared, struct batch *batch, struct chunk *finished)
{
    struct chunk *chunk = &shared->chunks[shared->chunks_visited % CHUNKS_AHEAD];
    arena_reset(&batch->arena);
    struct batch empty = {.arena = batch->arena};
    pthread_mutex_lock(&shared->lock);
    while (chunk->state == FILLING)
        pthread_cond_wait(&shared->has_cases, &shared->lock);
    *batch = chunk->batch;
    if (chunk->state == FINISHED) {
        *finished = *chunk;
        shared->chunks_visited++;
    }
    /* Waking the threads for every chunk would cost a tenth of the run. */
    if (chunk->state == FULL || shared->chunks_claimed - shared->chunks_visited <= CHUNKS_AHEAD / 2)
        pthread_cond_broadcast(&shared->has_room);
    chunk->batch = empty;
    chunk->state = FILLING;
    pthread_mutex_unlock(&shared->lock);
}

static bool visit_chunks(struct read_ahead *shared, case_visitor *visit, void *owner)
{
    struct batch batch = {0};
    bool is_wanted = true;
    for (size_t files_done = 0, position = 0; is_wanted && files_done < shared->files->count;) {
        struct chunk finished = {0};
        take_batch(shared, &batch, &finished);
        for (size_t i = 0; is_wanted && i < batch.count; i++) {
            batch.items[i].test.position += position;
            is_wanted = visit(owner, batch.items[i].file, &batch.items[i].test);
        }
        struct load_progress rest = {.files_done = finished.progress.files_done,
                                     .position = position + finished.progress.position};
        is_wanted =
            is_wanted && cases_load_rest(&finished.files, shared->filter, &rest, visit, owner);
        position = rest.position;
        files_done += finished.files.count;
    }
    arena_free(&batch.arena);
    return is_wanted;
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

struct read_ahead *read_ahead_start(const struct test_files *files, struct name_filter filter,
                                    size_t jobs)
{
    struct read_ahead *shared = must_reallocate(NULL, sizeof *shared);
    *shared = (struct read_ahead){
        .files = files,
        .filter = filter,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_cases = PTHREAD_COND_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER,
    };
    if (jobs > 1 && files->count > 1 && next_chunk(shared).count < files->count)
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
    return reader->thread_count > 0 ? visit_chunks(reader, visit, owner)
                                    : cases_load(reader->files, reader->filter, visit, owner);
}

void read_ahead_stop(struct read_ahead *reader)
{
    if (!reader)
        return;
    pthread_mutex_lock(&reader->lock);
    reader->is_stopped = true;
    pthread_cond_broadcast(&reader->has_room);
    pthread_mutex_unlock(&reader->lock);
    for (size_t i = 0; i < reader->thread_count; i++)
        pthread_join(reader->threads[i], NULL);
    FOR_EACH (chunk, &reader->chunks[0], CHUNKS_AHEAD)
        arena_free(&chunk->batch.arena);
    free(reader);
}
