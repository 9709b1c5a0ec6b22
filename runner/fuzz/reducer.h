/* Turns a case on which the rig's one plugin diverges from its reference into a finding: a minimal
 * case that expects the reference's answer. The harness makes the candidates; this asks the
 * runtimes about them. */
#pragma once

#include "runner/judge/judge.h"

enum {
    PLUGIN_RUNTIME,
    REFERENCE_RUNTIME
};

static inline bool verdict_is_divergence(const struct verdict *verdict)
{
    return verdict_is_failure(verdict) && verdict->blames_plugin;
}

#define UNREDUCED_CAUSE "a case that could not be reduced"

struct finding {
    struct test_case test; /* has a cause */
    const char *symptom;   /* the verdict's message */
    const char *aspect;    /* the first field that differs, without indexes, or else the status */
    bool is_reduced;
    uint64_t suspect; /* if it is reduced */
};

/* What both runtimes take. */
struct features shared_features(const struct rig *rig, const struct harness *harness);

/* The trial as it is, named `cause`. */
struct finding finding_of_trial(struct arena *arena, struct trial *trial,
                                const struct verdict *verdict, const char *cause);

/* Runs the case in fresh workers, and shrinks it if it diverges; otherwise fails, saying why. If
 * the rig stops on the way, the finding is the smallest case so far. */
bool reduce(struct rig *rig, struct arena *arena, const struct test_case *test,
            struct finding *finding, struct error *error);

/* The finding as a file's text, headed by the runtimes, the symptom and `origin`. */
struct bytes finding_to_file(struct arena *arena, const struct rig *rig,
                             const struct finding *finding, const char *origin);

/* Its path and options, and the version that it reports. */
const char *runtime_description(struct arena *arena, const struct rig *rig, size_t runtime);
