#include "isa/bpf/fuzz/sbpf_objects.h"

#include "isa/bpf/fuzz/palette.h"
#include "isa/bpf/sbpf_keys.h"
#include "isa/bpf/semantics.h"

enum {
    WORD = 8,
    MOST_RODATA_WORDS = 4,
};

static struct sbpf_relocation generate_relocation(struct random *random, size_t size)
{
    static const uint32_t types[] = {R_BPF_64_64, R_BPF_64_RELATIVE, R_BPF_64_32};
    static const char *const symbols[] = {SBPF_ENTRYPOINT, SBPF_ENTRYPOINT, "abort", "other", NULL};
    struct sbpf_relocation relocation = {.type = RANDOM_ITEM(random, types)};
    relocation.place = random_below(random, size + WORD) & (random_one_in(random, 8) ? -1 : -WORD);
    relocation.symbol = RANDOM_ITEM(random, symbols);
    relocation.is_defined = !random_one_in(random, 3);
    relocation.value = random_below(random, size + WORD) & (random_one_in(random, 8) ? -1 : -WORD);
    return relocation;
}

/* Fields of ELF tables are aligned, and their checks are mostly against each other. */
static uint64_t pick_field_value(struct random *random, struct bytes file, uint64_t old)
{
    switch (random_below(random, 8)) {
    case 0:
        return old + random_below(random, 3) - 1;
    case 1:
        return old + (random_below(random, 7) - (uint64_t)3) * WORD;
    case 2:
        return old ^ (uint64_t)1 << random_below(random, random_one_in(random, 2) ? 4 : 64);
    case 3:
        return random_below(random, 12);
    case 4:
        return file.size - (uint64_t)random_below(random, 3) * WORD;
    case 5:
        return load_bits(file.data + (size_t)random_below(random, file.size / WORD) * WORD, 64);
    default:
        return edgy_value(random);
    }
}

static void change_field(struct random *random, uint8_t *bytes, size_t size)
{
    static const unsigned widths[] = {1, 2, 4, 4, 8, 8, 8};
    size_t width = RANDOM_ITEM(random, widths);
    size_t reach = random_one_in(random, 6) ? smaller_of(size, sizeof(Elf64_Ehdr)) : size;
    uint8_t *field = bytes + random_below(random, reach / width) * width;
    store_bits(field, width * 8,
               pick_field_value(random, (struct bytes){bytes, size}, load_bits(field, width * 8)));
}

/* The lenient loader knows sections by their names. A longer name runs into the next. */
static void rename_section(struct random *random, uint8_t *bytes, size_t size)
{
    static const char *const names[] = {".text", ".rodata",      ".dynstr",   ".dynamic", ".bss",
                                        ".data", ".data.rel.ro", ".eh_frame", ".symtab"};
    const char *old = RANDOM_ITEM(random, names);
    const char *new = RANDOM_ITEM(random, names);
    uint8_t *place = memmem(bytes, size, old, strlen(old));
    if (place)
        memcpy(place, new, smaller_of(strlen(new) + 1, bytes + size - place));
}

static void damage(struct arena *arena, struct random *random, struct bytes *file)
{
    uint8_t *bytes = arena_copy(arena, file->data, file->size);
    file->data = bytes;
    if (random_one_in(random, 32))
        file->size = 1 + random_below(random, file->size);
    else if (random_one_in(random, 6))
        rename_section(random, bytes, file->size);
    else
        change_field(random, bytes, file->size);
}

bool sbpf_generate_elf(struct arena *arena, struct random *random, struct sbpf_object object,
                       struct bytes *file)
{
    uint64_t rodata[MOST_RODATA_WORDS];
    for (size_t i = 0; i < COUNT_OF(rodata); i++)
        rodata[i] = edgy_value(random);
    object.rodata = (struct bytes){(const uint8_t *)rodata,
                                   (size_t)random_below(random, COUNT_OF(rodata) + 1) * WORD};
    while (random_one_in(random, 2))
        ARENA_APPEND(
            arena, object.relocations, object.relocation_count,
            generate_relocation(random, object.code.count * SLOT_SIZE + object.rodata.size));
    struct error error;
    if (!sbpf_elf_write(arena, object, file, &error))
        return false;
    while (file->size >= WORD && random_one_in(random, 2))
        damage(arena, random, file);
    return true;
}
