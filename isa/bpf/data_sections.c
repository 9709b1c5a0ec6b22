#include "isa/bpf/data_sections.h"

#include "isa/bpf/limits.h"

#include <ctype.h>

enum {
    MAX_HEADERS = 10 * 1000,
    MAX_INCLUDED_MEBIBYTES = 128,
};

/* Lines are not kept one by one, so a long file costs no more than its text. */
struct data_part {
    const char *path;
    struct line_reader reader;
    struct data_part *next; /* of the same section */
};

struct outliner {
    const struct case_file *file;
    struct data_outline *outline;
    struct data_part *last[SECTION_COUNT];
    size_t header_count;
    size_t included_size;
};

/* The first name of a section is the one that is written. bpf_conformance ignores the body of a
 * header that has " c" in it, so our own eBPF sections start with c, and it can still run the file.
 */
static const struct {
    const char *name;
    enum data_section section;
} names[] = {
    {"asm", SECTION_ASM},
    {"raw", SECTION_RAW},
    {"elf", SECTION_ELF},
    {"mem", SECTION_MEMORY},
    {"memory", SECTION_MEMORY},
    {"result", SECTION_RESULT},
    {"results", SECTION_RESULT},
    {"contents after", SECTION_MEMORY_AFTER},
    {"error", SECTION_ERROR},
    {"error pattern", SECTION_ERROR_PATTERN},
    {"can refuse", SECTION_CAN_REFUSE},
    {"conformance group", SECTION_GROUP},
    {"cause", SECTION_CAUSE},
    {"no jit", SECTION_NO_JIT},
    {"isa", SECTION_ISA},
    {"registers", SECTION_REGISTERS},
    {"regions", SECTION_REGIONS},
    {"heap size", SECTION_HEAP_SIZE},
    {"compute budget", SECTION_BUDGET},
    {"entry", SECTION_ENTRY},
    {"functions", SECTION_FUNCTIONS},
    {"options", SECTION_OPTIONS},
    {"fault", SECTION_FAULT},
    {"image", SECTION_IMAGE},
    {"rodata", SECTION_RODATA},
    {"registers after", SECTION_REGISTERS_AFTER},
    {"compute units", SECTION_UNITS},
    {"last slot", SECTION_LAST_SLOT},
    {"stack after", SECTION_STACK_AFTER},
    {"heap after", SECTION_HEAP_AFTER},
    {"description", SECTION_PROSE},
    {"c", SECTION_PROSE},
    {"no register offset", SECTION_PROSE},
    {"pyelf", SECTION_UBPF_ONLY},
    {"reload", SECTION_UBPF_ONLY},
    {"unload", SECTION_UBPF_ONLY},
};

const char *data_section_name(enum data_section section)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(names) && names[i].section != section)
        i++;
    return names[i].name;
}

/* Whatever the case and the blanks between words. */
static bool spells(struct text written, const char *name)
{
    struct text wanted = text_of(name);
    if (!strchr(name, ' '))
        return text_equals_any_case(written, name);
    while (true) {
        struct text left = text_take_word(&written);
        struct text right = text_take_word(&wanted);
        if (left.size != right.size || strncasecmp(left.data, right.data, left.size) != 0)
            return false;
        if (left.size == 0)
            return true;
    }
}

enum data_line_kind data_read_header(struct text line, bool in_prose, struct data_header *header,
                                     struct error *error)
{
    if (!text_take_prefix(&line, "--"))
        return LINE_BODY;
    bool is_spaced = text_trim(line).data != line.data;
    while (text_take_prefix(&line, "-")) {
    }
    bool names_file = text_contains(line, "@");
    header->name = text_trim(text_take_until(&line, '@'));
    header->file = text_trim(line);
    while (header->name.size > 0 && strchr("-: ", header->name.data[header->name.size - 1]))
        header->name.size--;
    if (names_file && header->file.size == 0) {
        error_set(error, "no file is named after '@'");
        return LINE_BAD_HEADER;
    }
    for (size_t i = 0; header->name.size > 0 && i < COUNT_OF(names); i++) {
        if (tolower((uint8_t)header->name.data[0]) == names[i].name[0] &&
            spells(header->name, names[i].name)) {
            header->section = names[i].section;
            return LINE_HEADER;
        }
    }
    if (in_prose && !is_spaced)
        return LINE_BODY;
    error_set(error,
              "unknown section '-- %.*s'; a header is a name alone, such as asm, raw, mem, "
              "result or error",
              TEXT_ARGUMENTS(header->name));
    return LINE_BAD_HEADER;
}

static struct data_part *add_part(struct outliner *outliner, enum data_section section,
                                  const char *path, struct line_reader reader)
{
    struct data_part *part = arena_allocate(outliner->file->arena, sizeof *part);
    struct data_part **last = &outliner->last[section];
    *part = (struct data_part){path, reader, NULL};
    *(*last ? &(*last)->next : &outliner->outline->parts[section]) = part;
    return *last = part;
}

static bool include(struct outliner *outliner, const struct data_header *header,
                    struct error *error)
{
    const struct case_file *file = outliner->file;
    struct data_outline *outline = outliner->outline;
    const char *name = arena_copy(file->arena, header->file.data, header->file.size);
    struct bytes contents;
    if (!file->include(file, name, &contents, error))
        return false;
    outliner->included_size += contents.size;
    if (outliner->included_size > MAX_INCLUDED_MEBIBYTES * MIB)
        return FAIL(error, "the included files are larger than the limit of %d MiB",
                    MAX_INCLUDED_MEBIBYTES);
    if (header->section == SECTION_ELF) {
        if (outline->elf_object.size > 0)
            return FAIL(error, "a second ELF file; a case has one program");
        outline->elf_object = contents;
        return bpf_check_size("the ELF file", contents.size, error);
    }
    struct line_reader reader;
    if (!line_reader_open_file(&reader, name, contents, error))
        return false;
    add_part(outliner, header->section, name, reader);
    return true;
}

static bool open_section(struct outliner *outliner, const struct data_header *header,
                         struct place place, struct error *error)
{
    struct data_outline *outline = outliner->outline;
    if (++outliner->header_count > MAX_HEADERS)
        return FAIL(error, "the file has more than the limit of %d sections", MAX_HEADERS);
    if (!data_has(outline, header->section))
        outline->headers[header->section] = place;
    if (header->section == SECTION_UBPF_ONLY)
        outline->ubpf_only_name = header->name;
    return header->file.size == 0 || include(outliner, header, error);
}

bool data_read_outline(const struct case_file *file, struct data_outline *outline,
                       struct error *error)
{
    *outline = (struct data_outline){0};
    struct outliner outliner = {.file = file, .outline = outline};
    struct line_reader reader;
    if (!line_reader_open_file(&reader, file->path, file->contents, error))
        return false;
    struct data_part *open = NULL;
    struct data_header header = {.section = SECTION_COUNT};
    for (struct text line; line_reader_next(&reader, &line);) {
        struct place place = {file->path, reader.number};
        enum data_line_kind kind =
            data_read_header(line, header.section >= SECTION_PROSE, &header, error);
        if (kind == LINE_BODY) {
            if (!open && !outline->first_loose_line.line)
                outline->first_loose_line = place;
            continue;
        }
        if (kind == LINE_BAD_HEADER || !open_section(&outliner, &header, place, error))
            return fail_at_place(error, place);
        if (open)
            open->reader.rest.size = (size_t)(line.data - open->reader.rest.data);
        open = add_part(&outliner, header.section, file->path, reader);
    }
    return true;
}

bool data_next_line(struct data_lines *lines, struct text *line)
{
    while (!line_reader_next(&lines->reader, line)) {
        const struct data_part *part = lines->next_part;
        if (!part)
            return false;
        lines->place.path = part->path;
        lines->reader = part->reader;
        lines->next_part = part->next;
    }
    lines->place.line = lines->reader.number;
    return true;
}

bool data_next_word(struct data_lines *lines, struct text *word)
{
    while (lines->words.size == 0 || (*word = text_take_word(&lines->words)).size == 0)
        if (!data_next_line(lines, &lines->words))
            return false;
    return true;
}
