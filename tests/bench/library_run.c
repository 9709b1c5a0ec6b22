/* `library_run PLUGIN PATH` runs cases through liblockstep. The plugin "callback" does no work. */
#include "runner/library/lockstep.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *return_size(void *data, struct lockstep_ebpf_call *call)
{
    (void)data;
    call->r0 = call->memory_size;
    return NULL;
}

int main(int count, char **words)
{
    if (count != 3)
        errx(EXIT_FAILURE, "usage: library_run PLUGIN PATH");
    struct lockstep_options options = {.size = sizeof options};
    if (strcmp(words[1], "callback") == 0)
        options.callback = return_size;
    else
        options.plugin_path = words[1];
    struct lockstep_error error;
    struct lockstep_cases *cases = lockstep_cases_new();
    struct lockstep_results *results =
        lockstep_cases_add(cases, words[2], &error) ? lockstep_run(cases, &options, &error) : NULL;
    if (!results)
        errx(EXIT_FAILURE, "%s", error.message);
    printf("%zu results\n", lockstep_results_count(results));
    bool has_passed = lockstep_results_passed(results);
    lockstep_results_free(results);
    lockstep_cases_free(cases);
    return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
