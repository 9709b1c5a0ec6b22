#include "isa/bpf/ebpf.h"
#include "runner/fuzz/checkpoint.h"
#include "runner/process/driver.h"
#include "runner/support/files.h"
#include "tests/parsers/parser.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char plugin_folder[] = P_tmpdir "/lockstep-XXXXXX";
static char manifest_path[sizeof plugin_folder + sizeof "/plugin.json"];

static void remove_plugin_folder(void)
{
    unlink(manifest_path);
    rmdir(plugin_folder);
}

static bool feed_manifest(struct arena *arena, struct bytes input)
{
    if (!*manifest_path) {
        REQUIRE(mkdtemp(plugin_folder) && atexit(remove_plugin_folder) == 0);
        snprintf(manifest_path, sizeof manifest_path, "%s/plugin.json", plugin_folder);
    }
    struct error error = {{0}};
    struct plugin_command command;
    unlink(manifest_path);
    REQUIRE(file_write(manifest_path, input, &error));
    bool is_read =
        plugin_resolve(arena, (struct plugin_choice){.path = plugin_folder}, &command, &error);
    REQUIRE(is_read ? command.word_count == 1 && command.timeout_seconds >= 0 : *error.message);
    return is_read;
}

static struct bytes make_manifest(struct arena *arena, struct random *random)
{
    return bytes_of_text(text_of(arena_printf(
        arena,
        "{\"format\": 1, \"protocol\": \"%s\", \"executable\": \"/bin/sh\", \"build\": \"make\",\n"
        " \"needs\": \"cc\", \"privileged\": %s, \"timeout\": %u}",
        random_one_in(random, 2) ? "stream" : "classic",
        random_one_in(random, 2) ? "true" : "false", (unsigned)random_below(random, 1000))));
}
PARSER(plugin_json, .feed = feed_manifest, .make_seed = make_manifest);

static bool feed_checkpoint(struct arena *arena, struct bytes input)
{
    struct error error = {{0}};
    struct checkpoint read;
    if (!checkpoint_parse(arena, "campaign.json", input, &read, &error)) {
        REQUIRE(*error.message);
        return false;
    }
    struct checkpoint again;
    REQUIRE(checkpoint_parse(arena, "again", checkpoint_to_file(arena, &read), &again, &error));
    REQUIRE(checkpoints_share_campaign(&read, &again) && read.programs == again.programs &&
            read.divergences == again.divergences && read.findings.count == again.findings.count);
    return true;
}

static struct bytes make_checkpoint(struct arena *arena, struct random *random)
{
    struct checkpoint checkpoint = {
        .isa = "ebpf",
        .plugin = "ubpf --jit",
        .reference = "model",
        .scope = "0123456789abcdef",
        .seed = random_next(random),
        .shard = {1, 1 + random_below(random, MOST_SHARDS)},
        .programs = random_below(random, UINT32_MAX),
    };
    while (!random_one_in(random, 3)) {
        names_add_once(arena, &checkpoint.findings,
                       arena_printf(arena, "old/%zu.data", checkpoint.findings.count));
        suspects_append(arena, &checkpoint.suspects, random_next(random), random_below(random, 99));
    }
    return checkpoint_to_file(arena, &checkpoint);
}
PARSER(checkpoint, .feed = feed_checkpoint, .make_seed = make_checkpoint);

/* The exit status, then standard output, a form feed, and standard error. */
static bool feed_classic_output(struct arena *arena, struct bytes input)
{
    if (input.size == 0)
        return false;
    struct job job = {.arena = arena};
    struct lane lane = {.child = {.has_exited = true, .wait_status = W_EXITCODE(input.data[0], 0)},
                        .job = &job};
    struct text errors = text_after(text_of_bytes(input), 1);
    struct text output = text_take_until(&errors, '\f');
    buffer_append(&lane.child.received, output.data, output.size);
    buffer_append(&lane.child.stderr_tail, errors.data, errors.size);
    struct plugin_command command = {.is_classic = true};
    classic_driver.review(&(struct pool){.command = &command}, &lane, false);
    child_free(&lane.child);
    enum status status = job.outcome.status;
    REQUIRE(job.is_done && (input.data[0] == 0 ? !status_is_refusal(status) : status != STATUS_OK));
    REQUIRE(status == STATUS_OK ? message_decode(arena, ebpf_harness.effects, job.outcome.effects)
                                : job.outcome.message);
    return status != STATUS_GARBLED;
}

static struct bytes make_classic_output(struct arena *arena, struct random *random)
{
    static const char *const failures[] = {"too many instructions\r\n", "\fbad opcode\n",
                                           "\fthread 'main' panicked at src/vm.rs:3\n"};
    struct buffer output = {0};
    uint8_t status = random_below(random, COUNT_OF(failures) + 1);
    buffer_append(&output, &status, 1);
    if (status == 0)
        buffer_printf(&output, "0x%llx\n", (unsigned long long)random_next(random));
    else
        buffer_append_string(&output, failures[status - 1]);
    struct bytes seed = arena_copy_bytes(arena, buffer_bytes(&output));
    buffer_free(&output);
    return seed;
}
PARSER(classic_output, .feed = feed_classic_output, .make_seed = make_classic_output);
