/* A file is cut into sections. Each case is built from those before the first `-- case`, which all
 * cases share, and from its own. */
#include "isa/evm/formats/case_reader.h"
#include "isa/support/table.h"

enum {
    MOST_CASES = 1000 * 1000,
    /* Of one case. A word of one digit may stand for hundreds of bytes of messages. */
    MOST_SECTIONS = 20 * 1000,
    MOST_WORDS = 500 * 1000,
};
#define LARGEST_CASE (16 * MIB)

struct extent {
    size_t sections;
    size_t words; /* outside assembly */
    size_t bytes;
};

struct cutter {
    const struct case_file *file;
    struct error *error;
    struct evm_passage next; /* of no kind at the file's start and end */
    struct buffer sections;  /* of `struct evm_passage` */
    struct extent extent;    /* theirs */
    struct table labels;
    unsigned line; /* at fault */
};

static bool check_extent(const struct cutter *cutter)
{
    struct extent extent = cutter->extent;
    if (extent.sections > MOST_SECTIONS)
        return FAIL(cutter->error, "a case has at most %d sections", MOST_SECTIONS);
    if (extent.words > MOST_WORDS)
        return FAIL(cutter->error, "a case has at most %d words outside its code", MOST_WORDS);
    return extent.bytes <= LARGEST_CASE ||
           FAIL(cutter->error, "a case has at most %zu MiB of text", LARGEST_CASE / MIB);
}

static bool take_section(struct cutter *cutter)
{
    struct evm_passage section = cutter->next;
    struct line_reader reader = section.body;
    bool is_code = section.kind == EVM_SECTION_CODE || section.kind == EVM_SECTION_INIT;
    cutter->next.kind = EVM_SECTION_NONE;
    for (struct text line; !cutter->next.kind && line_reader_next(&reader, &line);) {
        const char *start = line.data;
        enum evm_section kind = evm_section_of(&line);
        if (kind) {
            section.body.rest.size = start - section.body.rest.data;
            cutter->next = (struct evm_passage){kind, line, reader};
        }
        while (!kind && !is_code && text_take_word(&line).size > 0)
            cutter->extent.words++;
    }
    buffer_append(&cutter->sections, &section, sizeof section);
    cutter->extent.sections += section.kind != EVM_SECTION_NONE;
    cutter->extent.bytes += section.body.rest.size;
    cutter->line = larger_of(section.body.number, 1);
    return check_extent(cutter);
}

/* Up to the next `-- case`. */
static bool take_sections(struct cutter *cutter)
{
    do {
        if (!take_section(cutter))
            return false;
    } while (cutter->next.kind && cutter->next.kind != EVM_SECTION_CASE);
    return true;
}

static bool take_label(struct cutter *cutter, struct text *label)
{
    *label = cutter->next.argument;
    cutter->line = cutter->next.body.number;
    if (label->size == 0)
        return FAIL(cutter->error, "a case needs a name");
    if (cutter->labels.count == MOST_CASES)
        return FAIL(cutter->error, "a file has at most %d cases", MOST_CASES);
    return !table_add(cutter->file->arena, &cutter->labels, *label, label->data) ||
           FAIL(cutter->error, "another case has this name");
}

static bool read_cases(struct cutter *cutter, struct arena *arena)
{
    if (!take_sections(cutter))
        return false;
    size_t shared_size = cutter->sections.size;
    struct extent shared = cutter->extent;
    struct test_case test;
    do {
        struct text label = {0};
        arena_reset(arena);
        cutter->sections.size = shared_size;
        cutter->extent = shared;
        if (cutter->next.kind && (!take_label(cutter, &label) || !take_sections(cutter)))
            return false;
        if (!evm_case_read(arena, (struct evm_passage *)cutter->sections.data,
                           cutter->sections.size / sizeof(struct evm_passage), &test, &cutter->line,
                           cutter->error))
            return false;
        test.label = label.size > 0 ? arena_copy(arena, label.data, label.size) : NULL;
    } while (cutter->file->emit(cutter->file, &test) && cutter->next.kind);
    return true;
}

bool evm_file_read(const struct case_file *file, struct error *error)
{
    struct cutter cutter = {.file = file, .error = error};
    if (!line_reader_open_file(&cutter.next.body, file->path, file->contents, error))
        return false;
    struct arena arena = {0};
    bool is_read = read_cases(&cutter, &arena);
    arena_free(&arena);
    buffer_free(&cutter.sections);
    return is_read || FAIL_AT(error, "%s:%u: ", file->path, cutter.line);
}
