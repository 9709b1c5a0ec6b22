/* hunter PLUGIN_FOLDER OPTION CASES
 *
 * Tries cases on the mutated uBPF, through the runner's own loader, rig and judge. It first notes
 * which cases pass without a mutant, and which sites each of them reaches. Then it answers each
 * line "SITE VARIANT MOST_CASES" with the name of a case that this mutant fails, or an empty line.
 */
#include "isa/support/random.h"
#include "plugins/sdk/io.h"
#include "runner/case/loader.h"
#include "runner/judge/judge.h"
#include "tests/mutation/selector.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct witness {
    struct test_case test;
    unsigned char reaches[MUTATION_MAX_SITES];
};

struct hunt {
    struct arena arena;
    struct rig *rig;
    struct mutation_board *board;
    struct witness **witnesses;
    size_t witness_count;
    const char *catcher;
};

static struct mutation_board *share_board(struct arena *arena)
{
    int file = memfd_create("mutation-board", MFD_CLOEXEC);
    if (ftruncate(file, sizeof(struct mutation_board)) != 0)
        err(EXIT_FAILURE, "cannot make the board");
    setenv(MUTATION_BOARD_VARIABLE, arena_printf(arena, "/proc/%d/fd/%d", getpid(), file), 1);
    return mmap(NULL, sizeof(struct mutation_board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

static struct trial *try_now(struct hunt *hunt, const struct test_case *test, bool is_fresh)
{
    struct trial *trial = rig_try(hunt->rig, test, EVERY_RUNTIME, is_fresh);
    if (!trial)
        errx(EXIT_FAILURE, "%s", rig_failure(hunt->rig));
    return trial;
}

static bool keep_if_it_passes(void *owner, const struct test_file *file,
                              const struct test_case *test)
{
    (void)file;
    struct hunt *hunt = owner;
    if (test->file_error)
        errx(EXIT_FAILURE, "%s", test->file_error);
    if (!expects_anything(&test->expected))
        return true;
    *hunt->board = (struct mutation_board){0};
    if (judge(hunt->rig, try_now(hunt, test, false), 0).kind != VERDICT_PASS)
        return true;
    struct witness *witness = ARENA_NEW(&hunt->arena, struct witness, 1);
    witness->test = test_case_copy(&hunt->arena, test);
    memcpy(witness->reaches, hunt->board->is_reached, sizeof witness->reaches);
    ARENA_APPEND(&hunt->arena, hunt->witnesses, hunt->witness_count, witness);
    return true;
}

/* Neighbours are alike, so a catcher turns up sooner in any other order. */
static void shuffle_witnesses(struct hunt *hunt)
{
    struct random random = {0};
    for (size_t i = 1; i < hunt->witness_count; i++) {
        size_t other = random_next(&random) % (i + 1);
        struct witness *witness = hunt->witnesses[i];
        hunt->witnesses[i] = hunt->witnesses[other];
        hunt->witnesses[other] = witness;
    }
}

static bool note_failure(void *owner, struct trial *trial)
{
    struct hunt *hunt = owner;
    struct verdict verdict = judge(hunt->rig, trial, 0);
    if (!hunt->catcher && verdict_is_failure(&verdict))
        hunt->catcher =
            arena_copy_string(&hunt->arena, test_case_name(&trial->arena, &trial->test));
    return true;
}

/* A fresh worker keeps out the last mutant's damage. Batches double, so that little is run after
 * the first failure. */
static void find_catcher(struct hunt *hunt, unsigned site, unsigned variant, size_t most_cases)
{
    *hunt->board = (struct mutation_board){.site = site, .variant = variant};
    hunt->catcher = NULL;
    size_t tried = 0;
    for (size_t i = 0; i < hunt->witness_count && tried < most_cases && !hunt->catcher; i++) {
        const struct witness *witness = hunt->witnesses[i];
        if (!witness->reaches[site])
            continue;
        if (tried++ == 0)
            note_failure(hunt, try_now(hunt, &witness->test, true));
        else
            rig_submit(hunt->rig, &witness->test);
        if (__builtin_popcountl(tried) == 1)
            rig_drain(hunt->rig);
    }
    if (!rig_drain(hunt->rig))
        errx(EXIT_FAILURE, "%s", rig_failure(hunt->rig));
}

static void answer_questions(struct hunt *hunt)
{
    for (char line[BUFSIZ]; fgets(line, sizeof line, stdin);) {
        char *rest = line;
        unsigned long site = strtoul(rest, &rest, 10);
        unsigned long variant = strtoul(rest, &rest, 10);
        if (site >= MUTATION_MAX_SITES)
            errx(EXIT_FAILURE, "site %lu is beyond MUTATION_MAX_SITES", site);
        find_catcher(hunt, site, variant, strtoul(rest, NULL, 10));
        puts(hunt->catcher ? hunt->catcher : "");
        fflush(stdout);
    }
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(EXIT_FAILURE, "usage: hunter PLUGIN_FOLDER OPTION CASES");
    static struct hunt hunt;
    static const volatile sig_atomic_t never;
    signal(SIGPIPE, SIG_IGN);
    hunt.board = share_board(&hunt.arena);
    struct rig_settings settings = {
        .plugins = {{.path = argv[1], .options = argv[2]}},
        .plugin_count = 1,
        .pools = {.jobs = 1, .timeout = 30000 * MILLISECOND},
        .interruption = &never,
    };
    struct test_files files = {0};
    struct error error;
    if (!files_find(&hunt.arena, argv[3], is_test_name, &files, &error) ||
        !(hunt.rig = rig_open(&settings, &error)) || !rig_await_ready(hunt.rig, &error))
        errx(EXIT_FAILURE, "%s", error.message);
    cases_load(&files, (struct name_filter){0}, keep_if_it_passes, &hunt);
    if (hunt.witness_count == 0)
        errx(EXIT_FAILURE, "no case of %s passes on unmutated uBPF", argv[3]);
    shuffle_witnesses(&hunt);
    rig_set_receiver(hunt.rig, note_failure, &hunt);
    answer_questions(&hunt);
    rig_close(hunt.rig);
    return EXIT_SUCCESS;
}
