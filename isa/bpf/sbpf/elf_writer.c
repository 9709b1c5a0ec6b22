#include "isa/bpf/sbpf/elf_writer.h"

#include "isa/bpf/sbpf_keys.h"
#include "isa/support/buffer.h"

enum section {
    NULL_SECTION,
    TEXT,
    RODATA,
    DYNSYM,
    DYNSTR,
    RELOCATIONS,
    DYNAMIC,
    SECTION_NAMES,
    SECTIONS,
};

enum {
    MOST_SEGMENTS = 2,
    CODE_OFFSET = sizeof(Elf64_Ehdr) + MOST_SEGMENTS * sizeof(Elf64_Phdr), /* before v3 */
};

static const struct {
    const char *name;
    Elf64_Shdr header;
} section_kinds[SECTIONS] = {
    [NULL_SECTION] = {"", {0}},
    [TEXT] = {".text", {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR}},
    [RODATA] = {".rodata", {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC}},
    [DYNSYM] =
        {".dynsym",
         {.sh_type = SHT_DYNSYM, .sh_link = DYNSTR, .sh_info = 1, .sh_entsize = sizeof(Elf64_Sym)}},
    [DYNSTR] = {".dynstr", {.sh_type = SHT_STRTAB}},
    [RELOCATIONS] = {".rel.dyn",
                     {.sh_type = SHT_REL, .sh_link = DYNSYM, .sh_entsize = sizeof(Elf64_Rel)}},
    [DYNAMIC] = {".dynamic",
                 {.sh_type = SHT_DYNAMIC,
                  .sh_flags = SHF_ALLOC | SHF_WRITE,
                  .sh_link = DYNSTR,
                  .sh_entsize = sizeof(Elf64_Dyn)}},
    [SECTION_NAMES] = {".shstrtab", {.sh_type = SHT_STRTAB}},
};

uint64_t sbpf_object_code_address(uint32_t version)
{
    return SBPF_CODE_ADDRESS + (sbpf_is_static(version) ? 0 : CODE_OFFSET);
}

static Elf64_Ehdr file_header(const struct sbpf_object *object, uint64_t code_address)
{
    return (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = EM_BPF,
        .e_version = EV_CURRENT,
        .e_entry = code_address + (uint64_t)object->entry_pc * SLOT_SIZE,
        .e_phoff = sizeof(Elf64_Ehdr),
        .e_flags = object->version,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = MOST_SEGMENTS,
        .e_shentsize = sizeof(Elf64_Shdr),
    };
}

static Elf64_Phdr segment(uint32_t type, uint32_t flags, uint64_t offset, uint64_t address,
                          uint64_t size)
{
    return (Elf64_Phdr){type, flags, offset, address, address, size, size, SLOT_SIZE};
}

static void write_strict(struct buffer *out, const struct sbpf_object *object)
{
    struct bytes code = bpf_code_bytes(object->code);
    struct bytes rodata = object->rodata;
    Elf64_Ehdr header = file_header(object, SBPF_CODE_ADDRESS);
    header.e_phnum -= rodata.size == 0;
    uint64_t offset = sizeof header + header.e_phnum * sizeof(Elf64_Phdr);
    Elf64_Phdr segments[] = {
        segment(PT_LOAD, PF_R, offset, 0, rodata.size),
        segment(PT_LOAD, PF_X, offset + rodata.size, SBPF_CODE_ADDRESS, code.size),
    };
    buffer_append(out, &header, sizeof header);
    buffer_append(out, segments + (rodata.size == 0), header.e_phnum * sizeof *segments);
    buffer_append(out, rodata.data, rodata.size);
    buffer_append(out, code.data, code.size);
}

/* The loader takes every call for a relative one, unless it awaits relocation. */
static bool relocate_calls(struct arena *arena, struct sbpf_object *object, struct error *error)
{
    const struct bpf_form *call = bpf_form_named(sbpf_dialect(object->version), "call local", 0);
    struct bpf_instruction *slots =
        arena_copy(arena, object->code.slots, object->code.count * SLOT_SIZE);
    object->code.slots = slots;
    for (size_t pc = 0; pc < object->code.count; pc++) {
        bool is_local = slots[pc].src == call->fixed.src;
        if (slots[pc].opcode != call->fixed.opcode ||
            (is_local && slots[pc].imm != AWAITS_RELOCATION))
            continue;
        enum sbpf_syscall syscall = sbpf_syscall_of(slots[pc].imm);
        if (!is_local && syscall == SYSCALL_COUNT)
            return FAIL(error,
                        "slot %zu: before v3 an ELF file calls syscalls by name, and 0x%x is the "
                        "key of no test syscall",
                        pc, (uint32_t)slots[pc].imm);
        ARENA_APPEND(arena, object->relocations, object->relocation_count,
                     (struct sbpf_relocation){R_BPF_64_32, pc * SLOT_SIZE,
                                              is_local ? "itself" : sbpf_syscall_name(syscall),
                                              is_local, pc * SLOT_SIZE});
        slots[pc].imm = AWAITS_RELOCATION;
    }
    return true;
}

static uint32_t add_string(struct buffer *strings, const char *string)
{
    size_t offset = strings->size;
    buffer_append(strings, string, strlen(string) + 1);
    return offset;
}

static void add_relocation(struct buffer contents[SECTIONS], struct sbpf_relocation relocation)
{
    size_t index = 0;
    if (relocation.symbol) {
        unsigned type = relocation.type == R_BPF_64_32 ? STT_FUNC : STT_OBJECT;
        Elf64_Sym symbol = {.st_name = add_string(&contents[DYNSTR], relocation.symbol),
                            .st_info = ELF64_ST_INFO(STB_GLOBAL, type)};
        if (relocation.is_defined) {
            symbol.st_shndx = relocation.value < contents[TEXT].size ? TEXT : RODATA;
            symbol.st_value = CODE_OFFSET + relocation.value;
        }
        index = contents[DYNSYM].size / sizeof symbol;
        buffer_append(&contents[DYNSYM], &symbol, sizeof symbol);
    }
    Elf64_Rel entry = {CODE_OFFSET + relocation.place, ELF64_R_INFO(index, relocation.type)};
    buffer_append(&contents[RELOCATIONS], &entry, sizeof entry);
}

static void add_dynamic_table(struct buffer *out, const Elf64_Shdr sections[SECTIONS])
{
    const Elf64_Shdr *relocations = &sections[RELOCATIONS];
    Elf64_Dyn entries[] = {
        {DT_SYMTAB, {sections[DYNSYM].sh_addr}},
        {DT_STRTAB, {sections[DYNSTR].sh_addr}},
        {relocations->sh_size ? DT_REL : DT_NULL, {relocations->sh_addr}},
        {DT_RELSZ, {relocations->sh_size}},
        {DT_RELENT, {sizeof(Elf64_Rel)}},
        {DT_NULL, {0}},
    };
    buffer_append(out, entries, sizeof entries);
}

/* Each section's address is its offset. */
static void write_lenient(struct buffer *out, const struct sbpf_object *object)
{
    static const uint8_t zeros[CODE_OFFSET];
    struct buffer contents[SECTIONS] = {0};
    buffer_append(&contents[TEXT], object->code.slots, object->code.count * SLOT_SIZE);
    buffer_append(&contents[RODATA], object->rodata.data, object->rodata.size);
    buffer_append(&contents[DYNSYM], zeros, sizeof(Elf64_Sym));
    add_string(&contents[DYNSTR], "");
    add_string(&contents[SECTION_NAMES], "");
    for (size_t i = 0; i < object->relocation_count; i++)
        add_relocation(contents, object->relocations[i]);

    Elf64_Shdr sections[SECTIONS] = {0};
    buffer_append(out, zeros, CODE_OFFSET);
    for (enum section i = TEXT; i < SECTIONS; i++) {
        sections[i] = section_kinds[i].header;
        sections[i].sh_name = add_string(&contents[SECTION_NAMES], section_kinds[i].name);
        if (i == DYNAMIC)
            add_dynamic_table(&contents[DYNAMIC], sections);
        sections[i].sh_addr = sections[i].sh_offset = out->size;
        sections[i].sh_size = contents[i].size;
        sections[i].sh_addralign = SLOT_SIZE;
        buffer_append(out, contents[i].data, contents[i].size);
        /* The loader finds a table by its address, so an empty section must not share one. */
        buffer_append(out, zeros, contents[i].size ? -out->size % SLOT_SIZE : SLOT_SIZE);
        buffer_free(&contents[i]);
    }

    Elf64_Ehdr header = file_header(object, CODE_OFFSET);
    header.e_shoff = out->size;
    header.e_shnum = SECTIONS;
    header.e_shstrndx = SECTION_NAMES;
    Elf64_Phdr segments[MOST_SEGMENTS] = {
        segment(PT_LOAD, PF_R | PF_X, CODE_OFFSET, CODE_OFFSET,
                sections[SECTION_NAMES].sh_offset - CODE_OFFSET),
        segment(PT_DYNAMIC, PF_R, sections[DYNAMIC].sh_offset, sections[DYNAMIC].sh_addr,
                sections[DYNAMIC].sh_size),
    };
    buffer_append(out, sections, sizeof sections);
    memcpy(out->data, &header, sizeof header);
    memcpy(out->data + sizeof header, segments, sizeof segments);
}

bool sbpf_elf_write(struct arena *arena, struct sbpf_object object, struct bytes *file,
                    struct error *error)
{
    struct buffer out = {0};
    if (sbpf_is_static(object.version))
        write_strict(&out, &object);
    else if (relocate_calls(arena, &object, error))
        write_lenient(&out, &object);
    else
        return false;
    *file = arena_copy_bytes(arena, buffer_bytes(&out));
    buffer_free(&out);
    return true;
}
