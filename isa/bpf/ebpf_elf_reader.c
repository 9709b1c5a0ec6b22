/* Linking takes three passes. All code sections are laid end to end and their calls relocated; the
 * result is cut into functions at its symbols; and the functions that the entry reaches are copied
 * out, because Linux refuses a program with unreachable code. */
#include "isa/bpf/ebpf_elf.h"
#include "isa/bpf/helpers.h"
#include "isa/bpf/limits.h"
#include "isa/support/buffer.h"

#include <gelf.h>
#include <stdlib.h>

#define NOWHERE SIZE_MAX

struct function {
    const char *name;
    bool is_global;
    bool is_called;
    size_t start; /* slots of all the code */
    size_t end;
    size_t linked_at;
};

struct linker {
    struct arena *arena;
    Elf *elf;
    size_t section_count;
    struct section {
        size_t start; /* NOWHERE unless it holds code */
        size_t count;
    } * sections;
    Elf_Data *symbols;
    struct text symbol_names; /* up to their last NUL */
    struct bpf_instruction *slots;
    size_t slot_count;
    const char **unresolved; /* for each slot, a symbol that no test can provide */
    struct function *functions;
    size_t function_count;
};

bool bytes_are_elf(struct bytes bytes)
{
    return bytes.size >= SELFMAG && memcmp(bytes.data, ELFMAG, SELFMAG) == 0;
}

static bool malformed(struct error *error)
{
    int cause = elf_errno();
    return FAIL(error, "malformed ELF object: %s", cause ? elf_errmsg(cause) : "bad index or size");
}

static bool check_header(struct linker *linker, struct error *error)
{
    GElf_Ehdr header;
    if (elf_kind(linker->elf) != ELF_K_ELF)
        return FAIL(error, "not an ELF object, or one that is cut short");
    if (!gelf_getehdr(linker->elf, &header) || elf_getshdrnum(linker->elf, &linker->section_count))
        return malformed(error);
    if (header.e_machine != EM_BPF && header.e_machine != EM_NONE)
        return FAIL(error, "the ELF object is for machine %u; compile with -target bpf",
                    header.e_machine);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
        return FAIL(error,
                    "the ELF object is not 64-bit little-endian; compile with -target bpfel");
    if (header.e_type != ET_REL)
        return FAIL(error, "the ELF file is not a relocatable object");
    return true;
}

static bool read_section(struct linker *linker, size_t index, GElf_Shdr *header, Elf_Data **data)
{
    Elf_Scn *section = elf_getscn(linker->elf, index);
    *data = section ? elf_getdata(section, NULL) : NULL;
    return section && gelf_getshdr(section, header) && (*data || header->sh_size == 0);
}

/* Sections that overlap would be read many times over. */
static bool check_sizes(struct linker *linker, size_t object_size, struct error *error)
{
    for (size_t i = 0; i < linker->section_count; i++) {
        GElf_Shdr header;
        if (!gelf_getshdr(elf_getscn(linker->elf, i), &header))
            return malformed(error);
        if (header.sh_type == SHT_NOBITS || header.sh_type == SHT_NULL)
            continue;
        if (header.sh_size > object_size)
            return FAIL(error, "the ELF object's sections overlap, or it is cut short");
        object_size -= header.sh_size;
    }
    return true;
}

static struct text read_names(struct linker *linker, size_t index)
{
    GElf_Shdr header;
    Elf_Data *data;
    if (!read_section(linker, index, &header, &data) || !data || !data->d_buf)
        return (struct text){0};
    const char *last = memrchr(data->d_buf, '\0', data->d_size);
    return (struct text){data->d_buf, last ? (size_t)(last - (const char *)data->d_buf) : 0};
}

static bool gather_code(struct linker *linker, size_t object_size, struct error *error)
{
    linker->sections = ARENA_NEW(linker->arena, struct section, linker->section_count);
    linker->slots = arena_allocate(linker->arena, object_size);
    for (size_t i = 0; i < linker->section_count; i++) {
        GElf_Shdr header;
        Elf_Data *data;
        if (!read_section(linker, i, &header, &data))
            return malformed(error);
        linker->sections[i].start = NOWHERE;
        if (header.sh_type == SHT_SYMTAB && !linker->symbols && data) {
            linker->symbols = data;
            linker->symbol_names = read_names(linker, header.sh_link);
        }
        if (header.sh_type != SHT_PROGBITS || !(header.sh_flags & SHF_EXECINSTR) || !data ||
            !data->d_buf || data->d_size == 0)
            continue;
        if (data->d_size % SLOT_SIZE != 0)
            return malformed(error);
        linker->sections[i] = (struct section){linker->slot_count, data->d_size / SLOT_SIZE};
        memcpy(linker->slots + linker->slot_count, data->d_buf, data->d_size);
        linker->slot_count += linker->sections[i].count;
    }
    linker->unresolved = ARENA_NEW(linker->arena, const char *, linker->slot_count);
    return linker->slot_count > 0 || FAIL(error, "the ELF object holds no code, or is cut short");
}

/* The slot of all the code at `offset` bytes into a section; NOWHERE if there is none. */
static size_t slot_at(const struct linker *linker, size_t section, uint64_t offset)
{
    if (section >= linker->section_count || offset % SLOT_SIZE != 0 ||
        offset / SLOT_SIZE >= linker->sections[section].count)
        return NOWHERE;
    return linker->sections[section].start + offset / SLOT_SIZE;
}

static const char *symbol_name(const struct linker *linker, const GElf_Sym *symbol)
{
    struct text names = linker->symbol_names;
    const char *name = symbol->st_name < names.size ? names.data + symbol->st_name : "";
    return *name ? name : "a static variable";
}

static void relocate(struct linker *linker, size_t pc, const GElf_Sym *symbol)
{
    struct bpf_instruction *slot = &linker->slots[pc];
    const struct bpf_form *form = bpf_form_of(DIALECT_EBPF, *slot);
    const char *name = symbol_name(linker, symbol);
    uint64_t addend = (uint64_t)slot->imm;
    if (form && form->kind == KIND_CALL) {
        addend = (addend + 1) * SLOT_SIZE;
        for (int helper = 0; symbol->st_shndx == SHN_UNDEF && helper < HELPER_COUNT; helper++) {
            if (strcmp(ebpf_helpers[helper].name, name) == 0) {
                *slot = bpf_form_named(DIALECT_EBPF, "call", FIELD_IMM)->fixed;
                slot->imm = helper;
                return;
            }
        }
    }
    size_t target = slot_at(linker, symbol->st_shndx, symbol->st_value + addend);
    if (!form || target == NOWHERE || (form->kind != KIND_CALL && form->kind != KIND_WIDE_LOAD)) {
        linker->unresolved[pc] = name;
        return;
    }
    form = bpf_form_named(DIALECT_EBPF, form->kind == KIND_CALL ? "call local" : "lddw_code", 0);
    slot->src = form->fixed.src;
    bpf_set_target(form, slot, pc, (int64_t)target);
}

static bool relocate_all(struct linker *linker, struct error *error)
{
    for (size_t i = 0; i < linker->section_count; i++) {
        GElf_Shdr header;
        Elf_Data *data;
        if (!read_section(linker, i, &header, &data) ||
            slot_at(linker, header.sh_info, 0) == NOWHERE)
            continue;
        if (header.sh_type == SHT_RELA)
            return FAIL(error,
                        "the ELF object has relocations with addends, which BPF does not use");
        GElf_Rel entry;
        for (int n = 0; header.sh_type == SHT_REL && gelf_getrel(data, n, &entry); n++) {
            GElf_Sym symbol;
            size_t pc = slot_at(linker, header.sh_info, entry.r_offset);
            if (pc == NOWHERE || !gelf_getsym(linker->symbols, GELF_R_SYM(entry.r_info), &symbol))
                return malformed(error);
            relocate(linker, pc, &symbol);
        }
    }
    return true;
}

static int compare_functions(const void *left_function, const void *right_function)
{
    const struct function *left = left_function;
    const struct function *right = right_function;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (right->is_global - left->is_global) * 2 + (!left->name - !right->name);
}

static void add_function(struct linker *linker, size_t start, const char *name, bool is_global)
{
    if (start != NOWHERE)
        ARENA_APPEND(linker->arena, linker->functions, linker->function_count,
                     (struct function){name, is_global, .start = start, .linked_at = NOWHERE});
}

static void find_functions(struct linker *linker)
{
    for (size_t i = 0; i < linker->section_count; i++)
        add_function(linker, linker->sections[i].start, NULL, false);
    GElf_Sym symbol;
    for (int n = 0; gelf_getsym(linker->symbols, n, &symbol); n++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            add_function(linker, slot_at(linker, symbol.st_shndx, symbol.st_value),
                         symbol_name(linker, &symbol), GELF_ST_BIND(symbol.st_info) != STB_LOCAL);
    struct function *functions = linker->functions;
    qsort(functions, linker->function_count, sizeof *functions, compare_functions);
    size_t count = 0;
    for (size_t i = 0; i < linker->function_count; i++)
        if (count == 0 || functions[i].start != functions[count - 1].start)
            functions[count++] = functions[i];
    for (size_t i = 0; i < count; i++)
        functions[i].end = i + 1 < count ? functions[i + 1].start : linker->slot_count;
    linker->function_count = count;
}

static int compare_slot_to_function(const void *slot_pointer, const void *function_pointer)
{
    int64_t slot = *(const int64_t *)slot_pointer;
    const struct function *function = function_pointer;
    return slot < (int64_t)function->start ? -1 : slot >= (int64_t)function->end;
}

/* The function that holds the slot's target; NULL if it has none. */
static struct function *callee_of(const struct linker *linker, size_t pc, int64_t *target)
{
    const struct bpf_form *form = bpf_form_of(DIALECT_EBPF, linker->slots[pc]);
    if (!form || !bpf_form_has(form, FIELD_IS_TARGET) || linker->unresolved[pc])
        return NULL;
    *target = bpf_target(form, linker->slots[pc], pc);
    return bsearch(target, linker->functions, linker->function_count, sizeof(struct function),
                   compare_slot_to_function);
}

static struct function *function_named(const struct linker *linker, const char *name)
{
    for (size_t i = 0; i < linker->function_count; i++)
        if (linker->functions[i].name && strcmp(linker->functions[i].name, name) == 0)
            return &linker->functions[i];
    return NULL;
}

static struct function *sole_uncalled_function(struct linker *linker, struct error *error)
{
    for (size_t pc = 0; pc < linker->slot_count; pc++) {
        int64_t target;
        struct function *callee = callee_of(linker, pc, &target);
        if (callee && (pc < callee->start || pc >= callee->end))
            callee->is_called = true;
    }
    struct function *found = NULL;
    struct buffer names = {0};
    size_t count = 0;
    for (size_t i = 0; i < linker->function_count; i++) {
        struct function *function = &linker->functions[i];
        if (!function->is_called && (function->is_global || linker->function_count == 1)) {
            if (names.size < sizeof error->message)
                buffer_printf(&names, " %.120s", function->name ? function->name : "");
            found = function;
            count++;
        }
    }
    if (count != 1)
        error_set(error, "cannot tell the ELF object's entry; call it main or entry%s%s",
                  count ? ", or choose one of:" : "", buffer_string(&names));
    buffer_free(&names);
    return count == 1 ? found : NULL;
}

static struct function *find_entry(struct linker *linker, const char *name, struct error *error)
{
    struct function *entry = function_named(linker, name ? name : "main");
    if (name && !entry)
        error_set(error, "the ELF object has no function '%s'", name);
    if (!name && !entry)
        entry = function_named(linker, "entry");
    return name || entry ? entry : sole_uncalled_function(linker, error);
}

static bool link_from(struct linker *linker, struct function *entry, struct bpf_code *code,
                      struct error *error)
{
    struct bpf_instruction *linked =
        ARENA_NEW(linker->arena, struct bpf_instruction, linker->slot_count);
    struct function **queue = ARENA_NEW(linker->arena, struct function *, linker->function_count);
    size_t queued = 0;
    size_t count = entry->end - entry->start;
    entry->linked_at = 0;
    queue[queued++] = entry;
    for (size_t next = 0; next < queued; next++) {
        size_t at = queue[next]->linked_at;
        for (size_t pc = queue[next]->start; pc < queue[next]->end; pc++, at++) {
            if (linker->unresolved[pc])
                return FAIL(error,
                            "the ELF object refers to %.120s; a test has no maps, global data or "
                            "external functions",
                            linker->unresolved[pc]);
            linked[at] = linker->slots[pc];
            int64_t target;
            struct function *callee = callee_of(linker, pc, &target);
            if (!callee)
                continue;
            if (callee->linked_at == NOWHERE) {
                callee->linked_at = count;
                count += callee->end - callee->start;
                queue[queued++] = callee;
            }
            if (!bpf_set_target(bpf_form_of(DIALECT_EBPF, linked[at]), &linked[at], at,
                                target + (int64_t)(callee->linked_at - callee->start)))
                return FAIL(error, "a jump between the ELF object's functions cannot reach");
        }
    }
    *code = (struct bpf_code){linked, count};
    return bpf_check_slot_count(count, error);
}

bool ebpf_elf_read(struct arena *arena, struct bytes object, const char *entry,
                   struct bpf_code *code, struct error *error)
{
    if (!bpf_check_size("the ELF object", object.size, error))
        return false;
    elf_version(EV_CURRENT);
    elf_errno();
    struct linker linker = {
        .arena = arena,
        .elf = elf_memory(arena_copy(arena, object.data, object.size), object.size),
    };
    bool linked = check_header(&linker, error) && check_sizes(&linker, object.size, error) &&
                  gather_code(&linker, object.size, error) && relocate_all(&linker, error);
    if (linked) {
        find_functions(&linker);
        struct function *function = find_entry(&linker, entry, error);
        linked = function && link_from(&linker, function, code, error);
    }
    elf_end(linker.elf);
    return linked;
}
