/* `runner merge`: the shards of a run, or of a campaign, as one. */
#include "runner/report/merge.h"
#include "runner/cli/commands.h"
#include "runner/cli/report_flags.h"
#include "runner/fuzz/campaign_merge.h"
#include "runner/support/printable.h"

#include <inttypes.h>
#include <sys/stat.h>

static const struct flag output_flag = {"output", FLAG_VALUE, "DIR",
                                        "For the findings of campaigns."};

static enum exit_status merge_runs(const struct arguments *arguments, struct names paths,
                                   struct error *error)
{
    if (arguments_value(arguments, &output_flag))
        return UNUSABLE(error, "--output is for campaigns' folders; for reports, use --json FILE");
    struct reports *reports = ARENA_NEW(arguments->arena, struct reports, 1);
    enum exit_status status = EXIT_UNUSABLE;
    if (open_reports(arguments, reports, error) &&
        reports_merge(arguments->arena, paths.items, paths.count, reports, error) &&
        reports_finish(reports, error))
        status = exit_status_of(&reports->results, false, error);
    reports_free(reports);
    return status;
}

static enum exit_status merge_campaigns(const struct arguments *arguments, struct names folders,
                                        struct error *error)
{
    const char *output = arguments_value(arguments, &output_flag);
    struct checkpoint whole;
    if (!output || arguments->count != folders.count + 1)
        return UNUSABLE(error, "campaigns are merged with --output DIR, and no other flag");
    if (!campaigns_merge(arguments->arena, folders.items, folders.count, output, &whole, error))
        return EXIT_UNUSABLE;
    struct buffer line = {0};
    for (size_t i = 0; i < whole.findings.count; i++) {
        buffer_clear(&line);
        append_quoted(&line, whole.findings.items[i]);
        printf("FOUND: %s\n", buffer_string(&line));
    }
    buffer_free(&line);
    printf("%" PRIu64 " programs in %zu shards, %" PRIu64 " compared; %" PRIu64
           " divergences, %zu findings.\n",
           whole.programs, folders.count, whole.compared, whole.divergences, whole.findings.count);
    if (whole.findings.count > 0)
        return EXIT_FAILED;
    return whole.compared > 0 ? EXIT_PASSED : UNUSABLE(error, "nothing was checked in any shard");
}

static enum exit_status merge_main(const struct arguments *arguments, struct error *error)
{
    struct names paths = {0};
    for (size_t i = 0; i < arguments->count; i++)
        if (!arguments->items[i].flag)
            ARENA_APPEND(arguments->arena, paths.items, paths.count, arguments->items[i].value);
    if (paths.count == 0)
        return UNUSABLE(error, "give each shard's --json report, or each shard's campaign folder");
    struct stat first;
    bool are_folders = stat(paths.items[0], &first) == 0 && S_ISDIR(first.st_mode);
    return (are_folders ? merge_campaigns : merge_runs)(arguments, paths, error);
}

const struct command merge_command = {
    .name = "merge",
    .operands = "REPORT.json... | CAMPAIGN_DIR...",
    .summary = "Put the shards of a run or of a campaign together.",
    .flags = (const struct flag *const[]){REPORT_FLAGS, &output_flag, NULL},
    .run = merge_main,
};
