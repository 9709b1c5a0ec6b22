/* liblockstep runs Lockstep's test cases from C or C++: on a plugin, or on a function of yours.
 *
 *     cc example.c $(pkg-config --cflags --libs lockstep)
 *
 * A function that can fail returns false or NULL, and says why in `error`. The library prints
 * nothing but a plugin's notices, changes no signal handler, and has no global state; an object
 * belongs to one thread at a time. It aborts only when memory runs out. */
#ifndef LOCKSTEP_H
#define LOCKSTEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lockstep_error {
    char message[1024];
};

/* Such as "0.1.0". */
const char *lockstep_version(void);

/* Assembles `source` for `isa`, which is "ebpf", or "sbpf-v0" to "sbpf-v4". Release `*code` with
 * free(). */
bool lockstep_assemble(const char *isa, const char *source, uint8_t **code, size_t *size,
                       struct lockstep_error *error);

/* A set of test files. They are read by each run, where a bad one is a LOCKSTEP_ERROR. */
struct lockstep_cases;

struct lockstep_cases *lockstep_cases_new(void);
/* Adds a file, a "FILE:CASE", or all under a folder. NULL adds the installed suite. */
bool lockstep_cases_add(struct lockstep_cases *cases, const char *path,
                        struct lockstep_error *error);
void lockstep_cases_free(struct lockstep_cases *cases);

/* One eBPF program to run. Its pointers last for the call. */
struct lockstep_ebpf_call {
    const uint8_t *program; /* 8-byte instructions */
    size_t program_size;
    uint8_t *memory;    /* for r1, to change as the program does; NULL if there is none */
    size_t memory_size; /* for r2 */
    uint64_t r0;        /* the result */
};

/* Returns NULL, having set r0, or why it refuses the program. It runs in the calling thread, one
 * case at a time: nothing catches its crash, and no timeout applies. */
typedef const char *lockstep_ebpf_callback(void *data, struct lockstep_ebpf_call *call);

/* Zero it, and set `size`. A field is its flag of `runner run`, and 0 or NULL is that flag's
 * default. */
struct lockstep_options {
    size_t size; /* sizeof(struct lockstep_options) */
    const char *plugin_path;
    const char *plugin_options;
    const char *plugin_launcher;
    /* In place of a plugin. Like a classic one, it gets CPU v3 and the usual groups by default. */
    lockstep_ebpf_callback *callback;
    void *callback_data;
    const char *reference;
    const char *reference_options;
    const char *reference_launcher;
    const char *include_groups; /* names, with spaces between them */
    const char *exclude_groups;
    const char *expected_failures;
    unsigned cpu_version;
    unsigned jobs;
    unsigned timeout_milliseconds;
};

enum lockstep_verdict {
    LOCKSTEP_PASS,
    LOCKSTEP_FAIL,  /* a wrong answer */
    LOCKSTEP_ERROR, /* a refusal of a valid program, a crash, a timeout, or a bad file */
    LOCKSTEP_SKIP,
    LOCKSTEP_KNOWN, /* a failure that `expected_failures` excuses */
};

struct lockstep_result {
    const char *name;
    enum lockstep_verdict verdict;
    const char *message; /* "" for a PASS */
    const char *cause;   /* shared by the cases that one bug would fail; "" if it has none */
};

/* In path order. Cases of a harness that the runtime does not serve are left out. */
struct lockstep_results;

/* NULL if the runtime cannot be used, or is a Solana library that lacks an entry point. SIGCHLD
 * must not be ignored, as exit statuses would be lost. */
struct lockstep_results *lockstep_run(const struct lockstep_cases *cases,
                                      const struct lockstep_options *options,
                                      struct lockstep_error *error);

/* Something was checked, and nothing failed. */
bool lockstep_results_passed(const struct lockstep_results *results);
size_t lockstep_results_count(const struct lockstep_results *results);
/* NULL past the end. It lasts as long as `results`. */
const struct lockstep_result *lockstep_results_at(const struct lockstep_results *results,
                                                  size_t index);
void lockstep_results_free(struct lockstep_results *results);

#ifdef __cplusplus
}
#endif

#endif
