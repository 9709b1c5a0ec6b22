#include "runner/case/case_writer.h"

#include "runner/support/printable.h"

#include <ctype.h>

enum {
    LONGEST_STEM = 180
};

struct bytes case_to_file(struct arena *arena, const struct test_case *test, const char *heading)
{
    struct buffer text = {0};
    for (struct text rest = text_of(heading); rest.size > 0;) {
        struct text line = text_take_until(&rest, '\n');
        buffer_printf(&text, "%s ", test->harness->comment ? test->harness->comment : "#");
        append_printable(&text, arena_copy(arena, line.data, line.size));
        buffer_append_string(&text, "\n");
    }
    test->harness->write(&text, test);
    struct bytes contents = arena_copy_bytes(arena, buffer_bytes(&text));
    buffer_free(&text);
    return contents;
}

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

const char *file_stem_of(struct arena *arena, const char *name)
{
    struct buffer printable = {0};
    append_printable(&printable, name);
    char *stem = ARENA_NEW(arena, char, printable.size + 1);
    size_t size = 0;
    for (name = buffer_string(&printable);
         *name && (size < LONGEST_STEM || continues_character(*name)); name++) {
        if (isalnum((uint8_t)*name) || !isascii(*name) || (size > 0 && strchr("-_", *name)))
            stem[size++] = *name;
        else if (size > 0 && stem[size - 1] != '-')
            stem[size++] = '-';
    }
    buffer_free(&printable);
    while (size > 0 && stem[size - 1] == '-')
        stem[--size] = '\0';
    return size > 0 ? stem : "case";
}
