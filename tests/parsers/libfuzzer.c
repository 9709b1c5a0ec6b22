/* libFuzzer's entry points. $PARSER names the one to fuzz; without it, the names are listed. Its
 * seeds are written to the corpus folder $CORPUS. */
#include "runner/support/files.h"
#include "tests/parsers/parser.h"

#include <err.h>
#include <stdlib.h>

static const struct parser *chosen;

static void write_seeds(const char *folder)
{
    struct arena arena = {0};
    struct inputs seeds = parser_seeds(&arena, chosen);
    struct error error;
    for (size_t i = 0; i < seeds.count; i++)
        if (!directory_make(folder, &error) ||
            !file_write(arena_printf(&arena, "%s/seed-%zu", folder, i), seeds.items[i], &error))
            errx(EXIT_FAILURE, "%s", error.message);
    arena_free(&arena);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count;
    (void)arguments;
    const char *name = getenv("PARSER");
    const char *corpus = getenv("CORPUS");
    for (size_t i = 0; parser_at(i); i++) {
        if (!name)
            puts(parser_at(i)->name);
        else if (strcmp(name, parser_at(i)->name) == 0)
            chosen = parser_at(i);
    }
    if (!name)
        exit(EXIT_SUCCESS);
    if (!chosen)
        errx(EXIT_FAILURE, "there is no parser '%s'", name);
    if (corpus)
        write_seeds(corpus);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    parser_feed(chosen, (struct bytes){data, size});
    return 0;
}
