#include "isa/support/out_of_memory.h"
#include "runner/cli/commands.h"
#include "runner/cli/lifetime.h"
#include "runner/cli/repro/commands.h"
#include "runner/cli/solana/commands.h"
#include "runner/process/privilege.h"
#include "runner/support/files.h"
#include "runner/support/printable.h"
#include "runner/support/version.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* The first is the one that runs when none is named. */
static const struct command *const commands[] = {
    &run_command,      &fuzz_command,      &reduce_command,  &record_command, &export_command,
    &generate_command, &merge_command,     &plugins_command, &asm_command,    &disasm_command,
    &trace_command,    &solc_diff_command, SOLANA_COMMANDS,  REPRO_COMMANDS,
};

static void write_overview(FILE *stream)
{
    fputs("Lockstep checks a bytecode VM against its reference. For example:\n\n"
          "  runner --plugin_path ubpf             the installed suite, on uBPF\n"
          "  runner --plugin_path ./myvm my-tests  your tests, on your VM\n\n"
          "Commands (each has --help; `run` is the default):\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-24s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n", stream);
}

static const struct command *command_named(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

static enum exit_status dispatch(struct arguments *arguments, char **words, struct error *error)
{
    const struct command *named = command_named(words[0]);
    const struct command *command = named ? named : commands[0];
    if (!words[0]) {
        write_overview(stderr);
        return EXIT_UNUSABLE;
    }
    if (strcmp(words[0], "--version") == 0 || strcmp(words[0], "-V") == 0) {
        puts("Lockstep " LOCKSTEP_VERSION);
        return EXIT_PASSED;
    }
    if (!arguments_parse(arguments, command, words + (named != NULL), error))
        return EXIT_UNUSABLE;
    if (!arguments_switch(arguments, &help_flag))
        return command->run(arguments, error);
    if (!named)
        write_overview(stdout);
    command_write_help(stdout, command);
    return EXIT_PASSED;
}

/* Drafts of files have no name yet, and plugins die with the runner, so nothing is left to undo. */
_Noreturn void out_of_memory(void)
{
    fflush(stdout);
    fputs("the runner is out of memory\n", stderr);
    _exit(EXIT_UNUSABLE);
}

static void *must_allocate(size_t size)
{
    return must_reallocate(NULL, size);
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return EXIT_UNUSABLE;
    struct arena arena = {0};
    struct error error = {0};
    struct arguments arguments = {.arena = &arena, .program = argv[0]};
    /* jansson would otherwise leave out what it had no memory for. */
    json_set_alloc_funcs(must_allocate, free);
    enum exit_status status =
        lifetime_begin(&error) ? dispatch(&arguments, argv + 1, &error) : EXIT_UNUSABLE;
    if (!stream_flush(stdout))
        status = UNUSABLE(&error, "cannot write to standard output: %s", strerror(errno));
    if (error.message[0])
        print_line(stderr, error.message);
    if (privilege_is_lowered() && strstr(error.message, strerror(EACCES)))
        fputs("Under sudo, the runner opens files as the user who called sudo.\n", stderr);
    arena_free(&arena);
    lifetime_end();
    return status;
}
