/* `runner fuzz`: a campaign, with its progress on stderr and its findings on stdout. */
#include "plugins/sdk/io.h"
#include "runner/cli/commands.h"
#include "runner/cli/shared_flags.h"
#include "runner/cli/solc_flags.h"
#include "runner/fuzz/campaign.h"
#include "runner/support/printable.h"

#include <inttypes.h>
#include <unistd.h>

#define DEFAULT_DURATION (60 * SECOND)
/* Generated programs are short, and reducing a hang meets the timeout many times. */
#define FUZZ_TIMEOUT SECOND
static const char default_folder[] = "findings";

static const struct flag isa_flag = {"isa", FLAG_VALUE, "NAME", "What to generate (ebpf)."};
static const struct flag corpus_flag = {"corpus", FLAG_VALUE, "DIR",
                                        "Mutate these test files too."};
static const struct flag seconds_flag = {"seconds", FLAG_VALUE, "N",
                                         "How long to run; 0 for no limit (60)."};
static const struct flag programs_flag = {"programs", FLAG_VALUE, "N",
                                          "Stop when the campaign has run this many."};
static const struct flag seed_flag = {"seed", FLAG_VALUE, "S",
                                      "Which programs (the folder's seed, or a new one)."};
static const struct flag output_flag = {"output", FLAG_VALUE, "DIR",
                                        "For the findings and the checkpoint (findings)."};

struct display {
    bool is_terminal;
    bool has_open_line;
    size_t findings_shown;
    int64_t next_line; /* where lines cannot be redrawn */
};

static void close_line(struct display *display)
{
    if (display->has_open_line)
        fputs("\r\033[K", stderr);
    display->has_open_line = false;
}

static void show_findings(const struct campaign *campaign)
{
    struct display *display = campaign->owner;
    struct buffer text = {0};
    for (; display->findings_shown < campaign->findings.count; display->findings_shown++) {
        const struct stored_finding *finding = &campaign->findings.items[display->findings_shown];
        buffer_append_string(&text, "FOUND: ");
        append_quoted(&text, finding->path);
        buffer_append_string(&text, " ");
        append_printable(
            &text, arena_printf(campaign->arena, "%s: %.300s", finding->cause, finding->symptom));
        buffer_append_string(&text, "\n");
    }
    if (text.size > 0) {
        close_line(display);
        fputs(buffer_string(&text), stdout);
        fflush(stdout);
    }
    buffer_free(&text);
}

static void write_figures(FILE *stream, const struct campaign *campaign)
{
    const struct checkpoint *state = &campaign->state;
    double seconds = (double)(clock_now() - campaign->started) / SECOND;
    double rate = (double)(state->programs - campaign->first_program) / seconds;
    fprintf(stream,
            "%" PRIu64 " programs, %.*f/s for %.1f s; %" PRIu64 " divergences, %zu findings",
            state->programs, rate < 10 ? 2 : 0, rate, seconds, state->divergences,
            campaign->findings.count);
}

static void show_progress(const struct campaign *campaign)
{
    struct display *display = campaign->owner;
    show_findings(campaign);
    int64_t elapsed = clock_now() - campaign->started;
    if (!display->is_terminal && elapsed < display->next_line)
        return;
    close_line(display);
    write_figures(stderr, campaign);
    display->has_open_line = display->is_terminal;
    if (!display->is_terminal)
        fputs("\n", stderr);
    /* A log of an hour's campaign should stay short. */
    display->next_line = elapsed + (int64_t)larger_of(SECOND, elapsed / 10);
}

static void show_opening(const struct campaign *campaign)
{
    struct arena *arena = campaign->arena;
    struct buffer text = {0};
    append_printable(&text,
                     arena_printf(arena, "Fuzzing %s: %s against %s, seed %" PRIu64,
                                  campaign->harness->name,
                                  runtime_description(arena, campaign->rig, PLUGIN_RUNTIME),
                                  runtime_description(arena, campaign->rig, REFERENCE_RUNTIME),
                                  campaign->state.seed));
    if (campaign->corpus.count > 0)
        buffer_printf(&text, ", mutating %zu cases (%zu left out)", campaign->corpus.count,
                      campaign->corpus.left_out);
    if (campaign->state.shard.count > 1)
        buffer_printf(&text, ", shard %u/%u", campaign->state.shard.number,
                      campaign->state.shard.count);
    if (campaign->first_program > 0)
        buffer_printf(&text, ", resuming at program %" PRIu64, campaign->first_program);
    puts(buffer_string(&text));
    fflush(stdout);
    buffer_free(&text);
    show_findings(campaign);
}

static enum exit_status conclude(const struct campaign *campaign, struct error *error)
{
    const struct checkpoint *state = &campaign->state;
    show_findings(campaign);
    close_line(campaign->owner);
    write_figures(stdout, campaign);
    printf(".\n%" PRIu64 " were compared; the reference refused %" PRIu64 ".\n", state->compared,
           state->refused_by_reference);
    if (rig_failure(campaign->rig))
        return UNUSABLE(error, "%s", rig_failure(campaign->rig));
    if (campaign->findings.count > 0)
        return EXIT_FAILED;
    return state->compared > 0
               ? EXIT_PASSED
               : UNUSABLE(error, "nothing was checked: no program was answered by both runtimes");
}

static bool read_harness(const struct arguments *arguments, const struct harness **harness,
                         struct error *error)
{
    const char *isa = arguments_value(arguments, &isa_flag);
    *harness = isa ? harness_named(isa) : harness_at(0);
    if (*harness && (*harness)->generate)
        return true;
    if (*harness && (*harness)->mutate)
        return arguments_value(arguments, &corpus_flag) ||
               FAIL(error, "%s cases are made by mutation; give some with --corpus", isa);
    const char *names = "";
    for (size_t i = 0; harness_at(i); i++)
        if (harness_at(i)->generate || harness_at(i)->mutate)
            names = arena_printf(arguments->arena, "%s %s", names, harness_at(i)->name);
    return FAIL(error, "cannot fuzz '%s'; --isa takes one of:%s", isa, names);
}

static bool read_campaign_flags(const struct arguments *arguments, struct campaign *campaign,
                                struct error *error)
{
    const char *folder = arguments_value(arguments, &output_flag);
    const char *corpus = arguments_value(arguments, &corpus_flag);
    campaign->folder = folder ? folder : default_folder;
    campaign->has_seed = arguments_value(arguments, &seed_flag);
    campaign->state.seed = random_next(&(struct random){clock_now()}) >> 32;
    campaign->duration = arguments_value(arguments, &programs_flag) ? 0 : DEFAULT_DURATION;
    campaign->program_limit = UINT64_MAX;
    if (arguments_value(arguments, NULL))
        return FAIL(error, "fuzz takes no files, but got '%s'; see --help",
                    arguments_value(arguments, NULL));
    if (arguments_value(arguments, &shard_flag) && !campaign->has_seed)
        return FAIL(error, "--shard needs --seed, the same for every shard");
    return read_harness(arguments, &campaign->harness, error) &&
           (!corpus ||
            corpus_load(arguments->arena, corpus, campaign->harness, &campaign->corpus, error)) &&
           read_shard_flag(arguments, &campaign->state.shard, error) &&
           arguments_number(arguments, &seed_flag, 0, UINT64_MAX, &campaign->state.seed, error) &&
           arguments_number(arguments, &programs_flag, 1, INT64_MAX, &campaign->program_limit,
                            error) &&
           arguments_seconds(arguments, &seconds_flag, &campaign->duration, error);
}

static enum exit_status fuzz_main(const struct arguments *arguments, struct error *error)
{
    struct display display = {.is_terminal = isatty(STDERR_FILENO), .next_line = SECOND / 2};
    struct campaign campaign = {
        .arena = arguments->arena, .on_progress = show_progress, .owner = &display};
    if (!read_campaign_flags(arguments, &campaign, error) ||
        !(campaign.rig = open_pair(arguments, campaign.harness, FUZZ_TIMEOUT, error)))
        return EXIT_UNUSABLE;
    enum exit_status status = EXIT_UNUSABLE;
    if (campaign_open(&campaign, error)) {
        show_opening(&campaign);
        if (campaign_run(&campaign, error))
            status = conclude(&campaign, error);
    }
    close_line(&display);
    campaign_close(&campaign);
    rig_close(campaign.rig);
    return status;
}

const struct command fuzz_command = {
    .name = "fuzz",
    .operands = "",
    .summary = "Compare a runtime with the reference (model) on generated programs.",
    .flags = (const struct flag *const[]){&isa_flag, &corpus_flag, PLUGIN_FLAGS, REFERENCE_FLAGS,
                                          MODE_FLAGS, &solc_flag, &seconds_flag, &programs_flag,
                                          &seed_flag, &shard_flag, &output_flag, SELECTION_FLAGS,
                                          POOL_FLAGS, NULL},
    .run = fuzz_main,
};
