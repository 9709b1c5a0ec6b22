/* `runner execute`: a target's Effects and all that it prints, or one case in gdb. */
#include "runner/cli/solana/batch.h"
#include "runner/cli/solana/commands.h"
#include "runner/process/privilege.h"
#include "runner/support/printable.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct flag no_effects_flag = {"no-print-effects", FLAG_SWITCH, NULL,
                                            "Only run the cases."};
static const struct flag tracing_flag = {"enable-vm-tracing", FLAG_SWITCH, NULL,
                                         "Set ENABLE_VM_TRACING for the target."};
static const struct flag gdb_flag = {"gdb", FLAG_SWITCH, NULL,
                                     "Open one case in gdb, at the library's entry point."};

struct executing {
    struct batch batch;
    int log; /* what a library prints */
};

static void relay_output(int log)
{
    struct buffer printed = {0};
    bool is_used = false;
    while (io_read(log, &printed) == IO_MOVED) {
        fflush(stdout);
        io_write_all(STDERR_FILENO, buffer_bytes(&printed));
        buffer_clear(&printed);
        is_used = true;
    }
    /* It lives in memory, and no case is running now. */
    if (is_used && ftruncate(log, 0) == 0)
        lseek(log, 0, SEEK_SET);
    buffer_free(&printed);
}

/* One case at a time, so that what the library prints stands beside its case. */
static bool execute_case(void *owner, const struct test_file *file, const struct test_case *test)
{
    struct batch *batch = owner;
    struct trial *trial = rig_try(batch->rig, test, EVERY_RUNTIME, false);
    struct bytes effects;
    relay_output(((struct executing *)owner)->log);
    if (!trial || !batch_effects(batch, trial, 0, false, &effects))
        return trial;
    batch->done++;
    if (arguments_switch(batch->arguments, &no_effects_flag))
        return true;
    struct buffer text = {0};
    effects_write_text(&text, &trial->arena, solana_harness_of(test->harness), effects);
    print_line(stdout, arena_printf(&trial->arena, "%s:", file->path));
    puts(buffer_string(&text));
    buffer_free(&text);
    return !ferror(stdout);
}

static bool execute_each(struct executing *executing, struct error *error)
{
    struct batch *batch = &executing->batch;
    executing->log = memfd_create("printed", MFD_CLOEXEC);
    /* A plugin that gives up root could not open it. */
    if (executing->log >= 0 && !privilege_is_lowered())
        batch->targets.log_file =
            arena_printf(batch->arguments->arena, "/proc/%d/fd/%d", getpid(), executing->log);
    bool is_complete = batch_start(batch, error) && batch_run(batch, execute_case, NULL, error);
    io_close(&executing->log);
    return is_complete;
}

/* Returns only if gdb cannot be started. */
static void debug(const struct batch *batch, struct error *error)
{
    struct arena *arena = batch->arguments->arena;
    const char *path = batch->files.items[0].path;
    struct fixture fixture;
    struct rig_settings settings;
    struct plugin_command host;
    if (batch->files.count > 1 || !target_is_hosted(batch->targets.names[0])) {
        error_set(error, "--gdb takes one file, and a library or agave");
        return;
    }
    if (!batch_read(batch, arena, path, &fixture, error) ||
        !targets_settings(batch->arguments, &batch->targets, &settings, error) ||
        !plugin_resolve(arena, settings.plugins[0], &host, error))
        return;
    const char *opening[] = {
        "gdb",       "-q",
        "-ex",       "set breakpoint pending on",
        "-ex",       arena_printf(arena, "break %s_v1", fixture.harness->stem),
        "-ex",       arena_printf(arena, "break %s_v2", fixture.harness->stem),
        "-ex",       "run",
        "--args",    host.words[0],
        "--once",    path,
        "--harness", fixture.harness->row.name,
    };
    const char **words = ARENA_NEW(arena, const char *, COUNT_OF(opening) + host.word_count);
    memcpy(mempcpy(words, opening, sizeof opening), host.words + 1,
           host.word_count * sizeof *words);
    if (privilege_settle(false))
        execvp(words[0], (char **)words);
    error_set(error, "cannot start gdb: %s", strerror(errno));
}

static enum exit_status execute(const struct arguments *arguments, struct error *error)
{
    struct executing executing = {.batch.targets.log_level = NOTICE_LOG};
    struct batch *batch = &executing.batch;
    if (arguments_switch(arguments, &tracing_flag))
        setenv("ENABLE_VM_TRACING", "1", true);
    if (!targets_read(arguments, &batch->targets, error) ||
        !batch_open(batch, arguments, NULL, error))
        return batch_abandon(batch);
    if (arguments_switch(arguments, &gdb_flag))
        debug(batch, error);
    else if (execute_each(&executing, error))
        return batch_finish(batch, error);
    return batch_abandon(batch);
}

const struct command execute_command = {
    .name = "execute",
    .operands = "",
    .summary = "Solana: run cases on a target, and print the Effects.",
    .flags = (const struct flag *const[]){&input_flag, &target_flag, &harness_flag, &log_level_flag,
                                          &timeout_flag, &randomize_flag, &no_effects_flag,
                                          &tracing_flag, &gdb_flag, NULL},
    .short_flags = (const struct short_flag[]){SOLANA_SHORT_FLAGS,
                                               {"r", &randomize_flag},
                                               {"n", &no_effects_flag},
                                               {"evm", &tracing_flag},
                                               {0}},
    .run = execute,
};
