/* `runner generate`: a job for each contract or program, on a few threads, with the progress on
 * stderr and the results, in the order of the inputs, on stdout. */
#include "isa/bpf/ebpf_elf.h"
#include "isa/bpf/search/xdp.h"
#include "plugins/sdk/io.h"
#include "runner/cli/commands.h"
#include "runner/cli/generate_flags.h"
#include "runner/cli/lifetime.h"
#include "runner/cli/program_input.h"
#include "runner/support/files.h"
#include "runner/support/printable.h"

#include <ctype.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

#define REDRAW_INTERVAL (100 * MILLISECOND)

enum {
    MOST_MISSED_SHOWN = 5
};

enum job_state {
    JOB_WAITING,
    JOB_RUNNING,
    JOB_DONE,
    JOB_DROPPED, /* it had not started at Ctrl-C */
};

struct generation {
    struct arena *arena;
    struct generate_options options;
    struct suite_job *jobs;
    size_t count;
    struct table names;
    size_t failures;
    _Atomic int *states; /* by job */
    _Atomic size_t next;
    sem_t finished;
    bool has_open_line;
};

/* Some file systems take no notice of case. */
static bool claim_name(struct generation *generation, const char *name)
{
    char *lower = ARENA_JOIN(generation->arena, name);
    for (char *at = lower; *at; at++)
        *at = (char)tolower(*at);
    return !table_add(generation->arena, &generation->names, text_of(lower), lower);
}

static void add_jobs(struct generation *generation, const char *name, struct suite_job job)
{
    struct arena *arena = generation->arena;
    const struct generate_options *options = &generation->options;
    job.name = identifier_of(arena, name);
    for (unsigned number = 2; !claim_name(generation, job.name); number++)
        job.name = arena_printf(arena, "%s_%u", identifier_of(arena, name), number);
    job.settings = &options->settings;
    for (uint64_t run = 1; run <= options->runs; run++) {
        job.seed = options->settings.search.seed + run - 1;
        job.folder = run == 1 ? options->folder
                              : arena_printf(arena, "%s/run-%" PRIu64, options->folder, run);
        ARENA_APPEND(arena, generation->jobs, generation->count, job);
    }
}

static void take_contract(void *owner, const char *path, const struct contract *contract)
{
    struct generation *generation = owner;
    FOR_EACH (job, generation->jobs, generation->count)
        if (job->contract && strcmp(job->contract->name, contract->name) == 0 &&
            bytes_equal(job->contract->code[PART_CREATION], contract->code[PART_CREATION]))
            return;
    add_jobs(generation, contract->name, (struct suite_job){.input = path, .contract = contract});
}

static void refuse(void *owner, const struct error *error)
{
    ((struct generation *)owner)->failures++;
    print_line(stderr, error->message);
}

static bool take_program(struct generation *generation, const char *path, struct error *error)
{
    struct arena *arena = generation->arena;
    const struct arguments *arguments = &generation->options.arguments;
    struct program_input input;
    struct loaded_program program;
    if (!read_dialect_flag(arguments, &program, error) ||
        !open_program_input(arena, path, &input, error) ||
        !read_program(arguments, &input, &program, error))
        return false;
    if (program.is_evm)
        return FAIL(error,
                    "%s: bare EVM code has no ABI to call it by; give an artifact or a source",
                    input.name);
    if (program.code.count == 0)
        return FAIL(error, "%s holds no instructions", input.name);
    if (program.code.count > MOST_SEARCHED_SLOTS || program.memory.size > LARGEST_SEARCHED_MEMORY)
        return FAIL(error, "%s: a search takes at most %d slots, and %d KiB of memory", input.name,
                    MOST_SEARCHED_SLOTS, LARGEST_SEARCHED_MEMORY >> 10);
    struct searched_program *searched = ARENA_NEW(arena, struct searched_program, 1);
    *searched = (struct searched_program){program.dialect, program.code, program.sbpf_input,
                                          program.memory, generation->options.largest_memory};
    if (program.dialect == DIALECT_EBPF && bytes_are_elf(input.contents) &&
        elf_is_xdp(input.contents) && xdp_to_memory_program(arena, &searched->code))
        searched->largest_memory =
            larger_of(searched->largest_memory, XDP_PACKET_OFFSET + XDP_PACKET_ROOM);
    const char *file = basename(input.name);
    add_jobs(generation, arena_copy(arena, file, strcspn(file, ".")),
             (struct suite_job){.input = input.name, .program = searched});
    return true;
}

static void gather_jobs(struct generation *generation)
{
    const struct arguments *arguments = &generation->options.arguments;
    struct contract_finder *finder = &generation->options.finder;
    finder->take = take_contract;
    finder->refuse = refuse;
    finder->owner = generation;
    for (size_t i = 0; i < arguments->count; i++) {
        const char *path = arguments->items[i].value;
        struct error error;
        if (arguments->items[i].flag)
            continue;
        if (is_contract_input(path))
            find_contracts(finder, path);
        else if (!take_program(generation, path, &error))
            refuse(generation, &error);
    }
    if (generation->failures == 0)
        refuse_unfound_names(finder);
    json_shelf_close(&finder->shelf);
}

static void *work(void *owner)
{
    struct generation *generation = owner;
    for (size_t index; (index = generation->next++) < generation->count;) {
        bool is_stopped = *generation->options.settings.search.stop;
        if (!is_stopped) {
            generation->states[index] = JOB_RUNNING;
            job_run(&generation->jobs[index]);
        }
        generation->states[index] = is_stopped ? JOB_DROPPED : JOB_DONE;
        sem_post(&generation->finished);
    }
    return NULL;
}

static void close_line(struct generation *generation)
{
    if (generation->has_open_line)
        fputs("\r\033[K", stderr);
    generation->has_open_line = false;
}

static void show_progress(struct generation *generation, size_t first, bool is_terminal)
{
    const struct suite_job *job = &generation->jobs[first];
    size_t done = 0;
    for (size_t i = 0; i < generation->count; i++)
        done += generation->states[i] >= JOB_DONE;
    close_line(generation);
    fprintf(stderr, "[%zu/%zu] %.24s: %zu of %zu goals after %" PRIu64 " calls%s", done,
            generation->count, job->name, (size_t)job->progress.goals_met,
            (size_t)job->progress.goals_sought, (uint64_t)job->progress.steps_run,
            is_terminal ? "" : "\n");
    generation->has_open_line = is_terminal;
}

static void show_details(struct arena *arena, const struct coverage *coverage)
{
    for (size_t i = 0; i < coverage->note_count; i++)
        print_line(stdout, arena_printf(arena, "  note: %s", coverage->notes[i]));
    size_t missed = 0;
    for (size_t i = 0; i < coverage->branch_count; i++) {
        const struct covered_branch *branch = &coverage->branches[i];
        const char *place = place_text(arena, branch->place);
        if (!branch->test && !branch->is_compilers && branch->nearness.was_tried &&
            missed++ < MOST_MISSED_SHOWN)
            print_line(stdout,
                       arena_printf(arena, "  missed: %s%spc %" PRIu32 " never %s; %s",
                                    place ? place : "", place ? ": " : "", branch->pc,
                                    branch->outcome, nearness_text(arena, branch->nearness)));
    }
    if (missed > MOST_MISSED_SHOWN)
        printf("  missed: more, which %s.html lists\n", coverage->name);
    for (size_t i = 0; i < coverage->bug_count; i++) {
        const struct likely_bug *bug = &coverage->bugs[i];
        const char *place = place_text(arena, bug->place);
        print_line(stdout, arena_printf(arena, "  LIKELY BUG: %s%s%s (%s)", place ? place : "",
                                        place ? ": " : "", bug->what, bug->test));
    }
}

static void show_result(struct generation *generation, struct suite_job *job)
{
    const struct coverage *coverage = &job->coverage;
    close_line(generation);
    if (job->has_failed) {
        error_prepend(&job->error, "%s: %s: ", job->input, job->name);
        refuse(generation, &job->error);
    } else {
        struct branch_tally tally = tally_branches(coverage, false);
        printf("%s: %zu of %zu branches, %zu tests, %zu calls, %.2f s\n", job->name, tally.covered,
               tally.branches, coverage->test_count, coverage->calls, coverage->seconds);
        show_details(&job->arena, coverage);
        fflush(stdout);
    }
    arena_free(&job->arena);
}

/* Returns how many suites were written. */
static size_t attend(struct generation *generation)
{
    bool is_terminal = isatty(STDERR_FILENO);
    int64_t started = clock_now();
    int64_t next_line = is_terminal ? 0 : DEFAULT_DURATION + SECOND;
    size_t written = 0;
    for (size_t index = 0; index < generation->count;) {
        int state = generation->states[index];
        if (state == JOB_DONE) {
            job_write_shared(&generation->jobs[index]);
            written += !generation->jobs[index].has_failed;
            show_result(generation, &generation->jobs[index]);
        }
        if (state >= JOB_DONE) {
            index++;
            continue;
        }
        int64_t wake = clock_now() + REDRAW_INTERVAL;
        sem_clockwait(&generation->finished, CLOCK_MONOTONIC,
                      &(struct timespec){wake / SECOND, wake % SECOND});
        int64_t elapsed = clock_now() - started;
        if (generation->states[index] == JOB_RUNNING && elapsed >= next_line) {
            show_progress(generation, index, is_terminal);
            next_line = is_terminal ? 0 : 2 * elapsed;
        }
    }
    close_line(generation);
    return written;
}

static bool run_jobs(struct generation *generation, struct error *error)
{
    size_t wanted = smaller_of(generation->options.threads, generation->count);
    pthread_t *threads = ARENA_NEW(generation->arena, pthread_t, wanted);
    generation->states = ARENA_NEW(generation->arena, _Atomic int, generation->count);
    generation->options.settings.search.stop = lifetime_defer_signals();
    sem_init(&generation->finished, 0, 0);
    size_t started = 0;
    while (started < wanted && pthread_create(&threads[started], NULL, work, generation) == 0)
        started++;
    if (started == 0)
        return FAIL(error, "cannot start a thread");
    size_t written = attend(generation);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    if (written > 0)
        print_line(stdout, arena_printf(generation->arena, "%s %zu %s to %s.",
                                        *generation->options.settings.search.stop
                                            ? "Interrupted. Wrote the best so far of"
                                            : "Wrote",
                                        written, written == 1 ? "suite" : "suites",
                                        generation->options.folder));
    return true;
}

static enum exit_status generate_main(const struct arguments *arguments, struct error *error)
{
    struct generation generation = {.arena = arguments->arena};
    if (!read_generate_options(arguments, &generation.options, error))
        return EXIT_UNUSABLE;
    if (!arguments_value(&generation.options.arguments, NULL))
        return UNUSABLE(error, "generate needs an artifact, a .sol file, a project's folder or a "
                               "BPF program; see --help");
    gather_jobs(&generation);
    if (generation.count > 0 &&
        (!directory_make(generation.options.folder, error) || !run_jobs(&generation, error)))
        return EXIT_UNUSABLE;
    return generation.failures > 0 ? EXIT_UNUSABLE : EXIT_PASSED;
}

const struct command generate_command = {
    .name = "generate",
    .operands = "INPUT...",
    .summary = "Write a small test suite that covers a contract or a BPF program.",
    .flags = generate_flags,
    .run = generate_main,
};
