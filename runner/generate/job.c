#include "runner/generate/job.h"

#include "plugins/sdk/io.h"
#include "runner/case/case_writer.h"
#include "runner/generate/project_files.h"
#include "runner/support/files.h"

#include <unistd.h>

/* Shares of a job's time. The rest is for replaying the suite and writing it. */
#define SEARCH_SHARE 0.8
#define MINIMISED_SHARE 0.95

/* A report is known by what stands around the suite's name in it. */
static const struct report {
    const char *suffix;
    void (*write)(struct buffer *out, const struct coverage *coverage);
    const char *before_name, *after_name;
} reports[] = {
    {".lcov", coverage_write_lcov, "TN:", "\nSF:"},
    {".html", coverage_write_html, "<title>", ": coverage</title>"},
    {".coverage.json", coverage_write_json, ",\n \"name\": \"", "\",\n \"branches\": "},
};

void job_search(struct suite_job *job, struct subject *subject, int64_t started)
{
    struct search_settings settings = job->settings->search;
    double duration = (double)job->settings->duration;
    settings.seed = job->seed;
    settings.deadline = deadline_after(started, (int64_t)(SEARCH_SHARE * duration));
    settings.minimise_deadline = deadline_after(started, (int64_t)(MINIMISED_SHARE * duration));
    job->coverage.suite = search_for_suite(&job->arena, subject, &settings, &job->progress);
}

const char *job_path(struct suite_job *job, const char *suffix)
{
    return arena_printf(&job->arena, "%s/%s%s", job->folder, job->name, suffix);
}

bool job_write_case(struct suite_job *job, const char *folder, const struct test_case *test,
                    const struct covered_test *description)
{
    struct arena scratch = {0};
    const char *heading = ARENA_JOIN(
        &scratch, BLANK_SEAL ", which replaces it unless you edit it.\n", description->listing);
    const char *path =
        ARENA_JOIN(&scratch, folder, "/", description->name, test->harness->extension);
    table_add_name(&job->arena, &job->cases, path);
    bool is_written = sealed_file_write(path, case_to_file(&scratch, test, heading), &job->error);
    arena_free(&scratch);
    return is_written;
}

static bool may_write_reports(struct suite_job *job)
{
    for (const struct report *report = reports; report < reports + COUNT_OF(reports); report++) {
        const char *path = job_path(job, report->suffix);
        struct bytes contents = {0};
        const char *sign =
            arena_printf(&job->arena, "%s%s%s", report->before_name, job->name, report->after_name);
        if (access(path, F_OK) == 0 &&
            !file_read_with_unix_lines(&job->arena, path, &contents, &job->error))
            return false;
        if (contents.size > 0 && !text_contains(text_of_bytes(contents), sign))
            return refuse_to_replace(path, &job->error);
    }
    return true;
}

static bool write_reports(struct suite_job *job)
{
    struct buffer text = {0};
    bool is_written = true;
    for (size_t i = 0; i < COUNT_OF(reports) && is_written; i++) {
        buffer_clear(&text);
        reports[i].write(&text, &job->coverage);
        is_written = file_write(job_path(job, reports[i].suffix), buffer_bytes(&text), &job->error);
    }
    buffer_free(&text);
    return is_written;
}

void job_run(struct suite_job *job)
{
    int64_t started = clock_now();
    job->coverage = (struct coverage){.name = job->name, .seed = job->seed};
    bool is_made = may_write_reports(job) &&
                   (job->contract ? run_contract_job(job, started) : run_program_job(job, started));
    job->coverage.seconds = (double)(clock_now() - started) / SECOND;
    job->has_failed = !is_made || !write_reports(job);
    /* Last, so that a full disk or a kill leaves no fewer tests than there were. */
    if (!job->has_failed) {
        sealed_cases_remove(job_path(job, ""), &job->cases);
        sealed_cases_remove(job_path(job, "/faults"), &job->cases);
    }
}

void job_write_shared(struct suite_job *job)
{
    static const char settings[] = "# " GENERATED_MARK ", for `forge test` in this folder.\n"
                                   "[profile.default]\nsrc = \".\"\ntest = \".\"\n";
    const char *path = arena_printf(&job->arena, "%s/foundry.toml", job->folder);
    if (job->contract && !job->has_failed && access(path, F_OK) != 0)
        job->has_failed = !file_write(path, bytes_of_text(text_of(settings)), &job->error);
}
