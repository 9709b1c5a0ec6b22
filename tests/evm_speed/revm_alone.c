/* revm_alone PATH: the CPU time that revm itself takes over the cases there, which is the floor for
 * a run of them. Reading, encoding, the state root and judging are left out. */
#include "plugins/revm/revm.h"
#include "runner/case/loader.h"

#include <stdio.h>
#include <time.h>

static void ignore_result(void *owner, const struct evm_result *result)
{
    (void)owner, (void)result;
}

static void ignore_account(void *owner, const struct evm_account *account)
{
    (void)owner, (void)account;
}

static void ignore_slot(void *owner, const struct evm_slot *slot)
{
    (void)owner, (void)slot;
}

static bool time_case(void *owner, const struct test_file *file, const struct test_case *test)
{
    (void)file;
    struct arena arena = {0};
    struct evm_scenario scenario;
    if (evm_decode_scenario(&arena, test->context, &scenario, &(struct error){0})) {
        clock_t start = clock();
        revm_run(&scenario,
                 &(struct evm_reporter){NULL, ignore_result, ignore_account, ignore_slot, NULL},
                 (struct revm_options){0});
        *(clock_t *)owner += clock() - start;
    }
    arena_free(&arena);
    return true;
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct test_files files = {0};
    struct error error = {"usage: revm_alone PATH"};
    clock_t spent = 0;
    bool is_timed = argc == 2 && files_find(&arena, argv[1], is_test_name, &files, &error) &&
                    cases_load(&files, (struct name_filter){0}, time_case, &spent);
    if (is_timed)
        printf("%.3f s\n", (double)spent / CLOCKS_PER_SEC);
    else
        fprintf(stderr, "%s\n", error.message);
    arena_free(&arena);
    return !is_timed;
}
