/* A thread claims the next few files as a chunk, and hands their cases over in batches. It leaves a
 * file to the caller if that is large, so that only one such is in memory, or if it may block. */
#include "runner/case/read_ahead.h"

#include <pthread.h>
#include <signal.h>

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
    bool is_stopped;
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
static size_t files_in_chunk(const struct test_file *files, size_t available)
{
    size_t count = 1;
    while (count < smaller_of(available, FILES_A_CHUNK) && !test_file_holds_many(&files[count - 1]))
        count++;
    return count;
}

/* NULL if none is left. */
static struct chunk *claim(struct read_ahead *shared)
{
    struct chunk *chunk = NULL;
    pthread_mutex_lock(&shared->lock);
    while (shared->chunks_claimed - shared->chunks_visited == CHUNKS_AHEAD && !shared->is_stopped)
        pthread_cond_wait(&shared->has_room, &shared->lock);
    size_t available = shared->files->count - shared->files_claimed;
    if (available > 0 && !shared->is_stopped) {
        struct test_file *first = &shared->files->items[shared->files_claimed];
        chunk = &shared->chunks[shared->chunks_claimed++ % CHUNKS_AHEAD];
        chunk->shared = shared;
        chunk->files = (struct test_files){first, files_in_chunk(first, available)};
        chunk->progress = (struct load_progress){.largest_file = LARGEST_FILE};
        shared->files_claimed += chunk->files.count;
    }
    pthread_mutex_unlock(&shared->lock);
    return chunk;
}

static void *read_chunks(void *owner)
{
    struct read_ahead *shared = owner;
    for (struct chunk *chunk; (chunk = claim(shared));) {
        cases_load_rest(&chunk->files, shared->filter, &chunk->progress, keep, chunk);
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

/* Signals stay with the caller's thread. Returns how many started. */
static size_t start_threads(struct read_ahead *shared, pthread_t *threads, size_t wanted)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    size_t count = 0;
    while (count < wanted && pthread_create(&threads[count], NULL, read_chunks, shared) == 0)
        count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return count;
}

bool cases_load_ahead(const struct test_files *files, struct name_filter filter, size_t jobs,
                      case_visitor *visit, void *owner)
{
    struct read_ahead shared = {
        .files = files,
        .filter = filter,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_cases = PTHREAD_COND_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER,
    };
    pthread_t threads[MOST_THREADS];
    bool is_worth_it =
        jobs > 1 &&
        (files->count > FILES_A_CHUNK ||
         (files->count > 1 && files_in_chunk(files->items, files->count) < files->count));
    size_t count =
        is_worth_it ? start_threads(&shared, threads, smaller_of(jobs, MOST_THREADS)) : 0;
    if (count == 0)
        return cases_load(files, filter, visit, owner);
    bool is_whole = visit_chunks(&shared, visit, owner);
    pthread_mutex_lock(&shared.lock);
    shared.is_stopped = true;
    pthread_cond_broadcast(&shared.has_room);
    pthread_mutex_unlock(&shared.lock);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    FOR_EACH (chunk, &shared.chunks[0], CHUNKS_AHEAD)
        arena_free(&chunk->batch.arena);
    return is_whole;
}
