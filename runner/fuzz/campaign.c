#include "runner/fuzz/campaign.h"

#include "plugins/sdk/io.h"
#include "runner/case/finder.h"
#include "runner/support/files.h"
#include "runner/support/printable.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#define PROGRESS_INTERVAL (100 * MILLISECOND)
#define CHECKPOINT_INTERVAL (500 * MILLISECOND)
/* For a reduction that is under way when time is up. */
#define OVERTIME (30 * SECOND)
enum {
    CHECKPOINT_SHARE = 50 /* of the time, at most, on a slow disk */
};

struct running {
    struct campaign *campaign;
    struct arena scratch;
    struct error *error;
    bool has_failed;
    int64_t end;
    int64_t next_progress;
    int64_t next_checkpoint;
};

static const char *label_of(struct arena *arena, const struct rig *rig, size_t runtime)
{
    struct buffer printable = {0};
    append_printable(&printable, plugin_label(arena, &rig_command(rig, runtime)->choice));
    const char *label = arena_copy(arena, printable.data, printable.size);
    buffer_free(&printable);
    return label;
}

static bool save(const struct campaign *campaign, struct error *error)
{
    struct arena arena = {0};
    struct checkpoint state = campaign->state;
    state.findings = findings_names(&arena, &campaign->findings);
    state.suspects = campaign->findings.suspects;
    bool is_saved = checkpoint_write(campaign->folder, &state, error);
    arena_free(&arena);
    return is_saved;
}

/* Shards take the programs in turns. */
static uint64_t program_number(const struct checkpoint *state, uint64_t place)
{
    return place * state->shard.count + state->shard.number - 1;
}

static bool resume(struct campaign *campaign, struct error *error)
{
    struct checkpoint *state = &campaign->state;
    struct checkpoint stored;
    bool exists;
    if (!checkpoint_read(campaign->arena, campaign->folder, &stored, &exists, error))
        return false;
    if (exists && !campaign->has_seed)
        state->seed = stored.seed;
    /* Another pair has not seen the earlier programs, and starts from the first. So does a
     * finished campaign: the runtime may have been rebuilt, and old counts say nothing of it. */
    bool goes_on = exists && checkpoints_share_campaign(&stored, state) &&
                   stored.shard.number == state->shard.number &&
                   stored.shard.count == state->shard.count &&
                   program_number(&stored, stored.programs) < campaign->program_limit;
    bool has_lost_one;
    if (!findings_recheck(&campaign->findings, campaign->rig,
                          goes_on ? stored.findings : (struct names){0}, &has_lost_one, error))
        return false;
    /* A bug that is now fixed may have hidden others in the earlier programs. */
    if (goes_on && !has_lost_one) {
        *state = stored;
        campaign->findings.suspects = stored.suspects;
    }
    campaign->first_program = state->programs;
    return true;
}

static const char *scope_of(const struct campaign *campaign)
{
    const struct rig_settings *settings = rig_settings(campaign->rig);
    struct features allowed = shared_features(campaign->rig, campaign->harness);
    uint64_t hash =
        hash_text(campaign->corpus.digest,
                  arena_printf(campaign->arena, "%u %u %u %u %d %d %d", allowed.version,
                               allowed.groups, allowed.instructions, allowed.memory, settings->mode,
                               settings->pools.as_elf, settings->pools.with_xdp_prolog));
    hash = hash_text(hash, rig_offer(campaign->rig, PLUGIN_RUNTIME)->runtime);
    hash = hash_text(hash, rig_offer(campaign->rig, REFERENCE_RUNTIME)->runtime);
    return arena_printf(campaign->arena, "%016" PRIx64, hash);
}

bool campaign_open(struct campaign *campaign, struct error *error)
{
    campaign->lock = -1;
    if (campaign->state.shard.count == 0)
        campaign->state.shard = (struct shard){1, 1};
    campaign->state.isa = campaign->harness->name;
    campaign->state.plugin = label_of(campaign->arena, campaign->rig, PLUGIN_RUNTIME);
    campaign->state.reference = label_of(campaign->arena, campaign->rig, REFERENCE_RUNTIME);
    campaign->state.scope = scope_of(campaign);
    campaign->findings = (struct findings){.arena = campaign->arena, .folder = campaign->folder};
    if (!directory_make(campaign->folder, error))
        return false;
    campaign->lock = open(campaign->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (campaign->lock < 0 || flock(campaign->lock, LOCK_EX | LOCK_NB) != 0)
        return FAIL(error, "%s: %s", campaign->folder,
                    errno == EWOULDBLOCK ? "another campaign is using it" : strerror(errno));
    return resume(campaign, error) && save(campaign, error);
}

void campaign_close(struct campaign *campaign)
{
    io_close(&campaign->lock);
}

/* False if the divergence is no finding. */
static bool investigate(struct running *running, struct trial *trial, const struct verdict *verdict,
                        size_t suspect, struct finding *finding)
{
    struct campaign *campaign = running->campaign;
    struct arena *scratch = &running->scratch;
    const struct test_case *test = &trial->test;
    struct error reason;
    if (!verdict->blames_plugin) {
        *finding = finding_of_trial(scratch, trial, verdict, "the reference gave no answer");
        return true;
    }
    if (!findings_should_reduce(&campaign->findings, suspect) ||
        (test->harness->is_defined && !test->harness->is_defined(test, &reason)))
        return false;
    if (reduce(campaign->rig, scratch, test, finding, &reason))
        return true;
    *finding =
        finding_of_trial(scratch, trial, verdict,
                         rig_is_running(campaign->rig) ? ORDER_DEPENDENT_CAUSE : UNREDUCED_CAUSE);
    return true;
}

static bool keep_finding(struct running *running, const struct finding *finding)
{
    struct campaign *campaign = running->campaign;
    const struct checkpoint *state = &campaign->state;
    const char *origin =
        arena_printf(&running->scratch, "Found as program %" PRIu64 " of seed %" PRIu64 "%s.",
                     program_number(state, state->programs), state->seed,
                     finding->is_reduced ? "" : ", and not fully reduced");
    size_t known = campaign->findings.count;
    running->has_failed = !findings_add(&campaign->findings, &running->scratch, campaign->rig,
                                        finding, origin, running->error);
    if (campaign->findings.count > known)
        running->next_progress = running->next_checkpoint = 0;
    return !running->has_failed;
}

/* False if it was not seen through. */
static bool take_divergence(struct running *running, struct trial *trial,
                            const struct verdict *verdict)
{
    struct campaign *campaign = running->campaign;
    struct finding finding;
    arena_reset(&running->scratch);
    size_t suspect = findings_suspect_in(&campaign->findings, &running->scratch, &trial->test);
    bool is_finding = investigate(running, trial, verdict, suspect, &finding);
    if (!rig_is_running(campaign->rig)) {
        /* Half reduced, it could be blamed on the wrong instruction. After an interruption, that
         * is left to the resume. */
        finding.is_reduced = false;
        if (is_finding && !rig_is_interrupted(campaign->rig))
            keep_finding(running, &finding);
        return false;
    }
    if (is_finding && !keep_finding(running, &finding))
        return false;
    if (suspect != NO_SUSPECT)
        campaign->findings.suspects.sightings[suspect]++;
    campaign->state.divergences++;
    return true;
}

/* A timeout that does not repeat was a busy machine, so the second answer is the one that counts.
 * False if the rig stopped first. */
static bool retry_timeouts(struct rig *rig, struct trial *trial)
{
    for (size_t runtime = 0; runtime <= REFERENCE_RUNTIME; runtime++) {
        struct outcome *outcome = &trial->runs[runtime].job.outcome;
        if (outcome->status != STATUS_TIMEOUT)
            continue;
        const struct trial *again = rig_try(rig, &trial->test, 1U << runtime, true);
        if (!again)
            return false;
        *outcome = again->runs[runtime].job.outcome;
        outcome->effects = arena_copy_bytes(&trial->arena, outcome->effects);
        outcome->message = arena_copy_string(&trial->arena, outcome->message);
    }
    return true;
}

/* False if the program has to be run again after a resume. */
static bool examine(struct running *running, struct trial *trial)
{
    struct campaign *campaign = running->campaign;
    struct checkpoint *state = &campaign->state;
    const struct run *reference = &trial->runs[REFERENCE_RUNTIME];
    if (!retry_timeouts(campaign->rig, trial))
        return false;
    /* A reference that refuses a program says nothing about the plugin. Where nothing generates
     * valid cases, a mutant may be incomplete, which Solana's harnesses refuse by aborting. */
    enum status status = reference->job.outcome.status;
    if (reference->omission == OMISSION_NONE &&
        (status_is_refusal(status) || (status == STATUS_CRASH && !campaign->harness->generate))) {
        state->refused_by_reference++;
        return true;
    }
    struct verdict verdict = judge(campaign->rig, trial, PLUGIN_RUNTIME);
    if (verdict_is_failure(&verdict) && !take_divergence(running, trial, &verdict))
        return false;
    state->compared += verdict.kind != VERDICT_SKIP;
    return true;
}

static bool receive(void *owner, struct trial *trial)
{
    struct running *running = owner;
    struct campaign *campaign = running->campaign;
    if (!examine(running, trial))
        return false;
    campaign->state.programs++;
    int64_t now = clock_now();
    if (now >= running->next_checkpoint) {
        running->has_failed = !save(campaign, running->error);
        running->next_checkpoint =
            now + (int64_t)larger_of(CHECKPOINT_INTERVAL, CHECKPOINT_SHARE * (clock_now() - now));
    }
    if (now >= running->next_progress) {
        campaign->on_progress(campaign);
        running->next_progress = now + PROGRESS_INTERVAL;
    }
    return now < running->end && !running->has_failed;
}

bool campaign_run(struct campaign *campaign, struct error *error)
{
    struct rig *rig = campaign->rig;
    campaign->started = clock_now();
    struct running running = {.campaign = campaign,
                              .error = error,
                              .next_checkpoint = campaign->started + CHECKPOINT_INTERVAL,
                              .end = deadline_after(campaign->started, campaign->duration)};
    if (running.end != NEVER)
        rig_set_deadline(rig, running.end + OVERTIME);
    rig_set_receiver(rig, receive, &running);

    struct features allowed = shared_features(rig, campaign->harness);
    campaign->corpus.switchable =
        gates_in_common(campaign->arena, rig_offer(rig, PLUGIN_RUNTIME)->switchable_gates,
                        rig_offer(rig, REFERENCE_RUNTIME)->switchable_gates);
    struct arena arena = {0};
    for (uint64_t number = program_number(&campaign->state, campaign->first_program);
         number < campaign->program_limit; number += campaign->state.shard.count) {
        arena_reset(&arena);
        struct random random = random_sequence(campaign->state.seed, number);
        struct test_case test =
            corpus_draw(&arena, &campaign->corpus, campaign->harness, &random, allowed);
        if (!rig_submit(rig, &test))
            break;
    }
    rig_drain(rig);
    arena_free(&arena);
    arena_free(&running.scratch);
    return !running.has_failed && save(campaign, error);
}
