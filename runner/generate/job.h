/* A job makes one suite: for a contract, or for a BPF program. Jobs share nothing that they write,
 * so each can have a thread. */
#pragma once

#include "isa/bpf/search/program.h"
#include "isa/evm/search/contract.h"
#include "isa/harness.h"
#include "runner/generate/coverage.h"
#include "runner/generate/sealed_file.h"

struct generation_settings {
    struct search_settings search; /* without its deadlines */
    int64_t duration;              /* of each job; 0 for no limit */
    struct contract_settings contracts;
};

struct suite_job {
    const char *name; /* an identifier that no other job of its folder has */
    const char *input;
    const char *folder;
    uint64_t seed;
    const struct generation_settings *settings;
    /* One of these. */
    const struct contract *contract;
    const struct searched_program *program;

    struct search_progress progress;
    struct arena arena;
    struct coverage coverage;
    struct table cases; /* the paths of those that it has written */
    bool has_failed;
    struct error error;
};

/* Searches, and writes the job's files. */
void job_run(struct suite_job *job);

/* Writes what the jobs of a folder share, so only one thread may call it. */
void job_write_shared(struct suite_job *job);

/* For the two kinds of job. */
void job_search(struct suite_job *job, struct subject *subject, int64_t started);
/* "FOLDER/NAME" and then `suffix`. */
const char *job_path(struct suite_job *job, const char *suffix);
bool job_write_case(struct suite_job *job, const char *folder, const struct test_case *test,
                    const struct covered_test *description);

bool run_contract_job(struct suite_job *job, int64_t started);
bool run_program_job(struct suite_job *job, int64_t started);
