/* The lenient loader's changes to a file. Tables are read from the original, and the values that
 * are relocated from the copy, so one relocation can build on another. */
#include "isa/bpf/sbpf/elf.h"
#include "isa/bpf/sbpf_keys.h"
#include "isa/bpf/semantics.h"

#include <inttypes.h>

/* The `count` slots at a relocation's offset, which need not be aligned. */
static Sbpf__Error slots_at(const struct elf_linker *linker, const Elf64_Rel *relocation,
                            size_t count, struct bpf_instruction **slots)
{
    if (!elf_holds(linker->tables->file, relocation->r_offset, count * SLOT_SIZE))
        return SBPF_FAIL(linker->error, ValueOutOfBounds,
                         "the relocation at 0x%" PRIx64 " is outside the file",
                         relocation->r_offset);
    *slots = (struct bpf_instruction *)(linker->output + relocation->r_offset);
    return SBPF_NO_ERROR;
}

static Sbpf__Error symbol_of(const struct elf_linker *linker, const Elf64_Rel *relocation,
                             const Elf64_Sym **symbol)
{
    size_t index = ELF64_R_SYM(relocation->r_info);
    if (index >= linker->tables->symbol_count)
        return SBPF_FAIL(linker->error, UnknownSymbol, "there is no symbol %zu", index);
    *symbol = &linker->tables->symbols[index];
    return SBPF_NO_ERROR;
}

static Sbpf__Error add_function(struct elf_linker *linker, uint64_t pc, uint32_t *key)
{
    *key = sbpf_function_key(pc);
    if (sbpf_is_syscall(linker->stub_syscalls, *key))
        return SBPF_FAIL(linker->error, SymbolHashCollision, "slot %" PRIu64 " has a syscall's key",
                         pc);
    ARENA_APPEND(linker->arena, linker->image->functions, linker->image->function_count,
                 (struct sbpf_function){*key, pc});
    return SBPF_NO_ERROR;
}

static Sbpf__Error link_relative_calls(struct elf_linker *linker)
{
    const struct bpf_form *call = bpf_form_named(DIALECT_SBPF_V0, "call local", 0);
    struct bpf_instruction *slots =
        (struct bpf_instruction *)(linker->output + linker->text->sh_offset);
    size_t count = elf_size_in_file(linker->text) / SLOT_SIZE;
    for (size_t pc = 0; pc < count; pc++) {
        if (slots[pc].opcode != call->fixed.opcode || slots[pc].imm == AWAITS_RELOCATION)
            continue;
        uint64_t target = bpf_target(call, slots[pc], pc);
        if (target >= count)
            return SBPF_FAIL(linker->error, RelativeJumpOutOfBounds,
                             "the call at slot %zu leaves the code", pc);
        uint32_t key;
        TRY(add_function(linker, target, &key));
        slots[pc].imm = (int32_t)key;
    }
    return SBPF_NO_ERROR;
}

/* An address within the file moves to where the file is mapped. */
static void set_wide_address(struct bpf_instruction *slots, uint64_t address)
{
    address += address < SBPF_CODE_ADDRESS ? SBPF_CODE_ADDRESS : 0;
    slots[0].imm = (int32_t)address;
    slots[1].imm = (int32_t)(address >> 32);
}

static Sbpf__Error relocate_symbol_address(struct elf_linker *linker, const Elf64_Rel *relocation)
{
    struct bpf_instruction *slots;
    const Elf64_Sym *symbol;
    TRY(slots_at(linker, relocation, 1, &slots));
    TRY(symbol_of(linker, relocation, &symbol));
    TRY(slots_at(linker, relocation, 2, &slots));
    uint64_t address;
    if (__builtin_add_overflow(symbol->st_value, (uint32_t)slots->imm, &address))
        address = UINT64_MAX;
    set_wide_address(slots, address);
    return SBPF_NO_ERROR;
}

static Sbpf__Error relocate_relative_address(struct elf_linker *linker, const Elf64_Rel *relocation)
{
    struct bpf_instruction *slots;
    bool is_in_code =
        relocation->r_offset - linker->text->sh_offset < elf_size_in_file(linker->text);
    TRY(slots_at(linker, relocation, is_in_code ? 2 : 1, &slots));
    if (!is_in_code) {
        /* Old compilers put a pointer's value in its upper half, and the loader still expects it.
         */
        store_bits((uint8_t *)slots, 64, SBPF_CODE_ADDRESS + (uint32_t)slots->imm);
        return SBPF_NO_ERROR;
    }
    if (bpf_wide_immediate(slots) == 0)
        return SBPF_FAIL(linker->error, InvalidVirtualAddress,
                         "the relocation at 0x%" PRIx64 " is of address 0", relocation->r_offset);
    set_wide_address(slots, bpf_wide_immediate(slots));
    return SBPF_NO_ERROR;
}

static uint64_t slot_of(const struct elf_linker *linker, const Elf64_Sym *symbol)
{
    return (symbol->st_value - linker->text->sh_addr) / SLOT_SIZE;
}

static Sbpf__Error key_of_function(struct elf_linker *linker, const Elf64_Sym *symbol,
                                   const char *name, uint32_t *key)
{
    if (!elf_has_address(linker->text, symbol->st_value))
        return SBPF_FAIL(linker->error, ValueOutOfBounds, "function %s is outside the code", name);
    if (strcmp(name, SBPF_ENTRYPOINT) != 0)
        return add_function(linker, slot_of(linker, symbol), key);
    /* The key goes to the header's entry, wherever this symbol points. */
    if (linker->entry_symbol && slot_of(linker, linker->entry_symbol) != slot_of(linker, symbol))
        return SBPF_FAIL(linker->error, SymbolHashCollision, "two functions are called %s", name);
    linker->entry_symbol = symbol;
    *key = SBPF_ENTRYPOINT_KEY;
    return SBPF_NO_ERROR;
}

static Sbpf__Error relocate_call(struct elf_linker *linker, const Elf64_Rel *relocation)
{
    const Elf64_Sym *symbol;
    TRY(symbol_of(linker, relocation, &symbol));
    const char *name = elf_symbol_name(linker->tables, symbol);
    if (!name)
        return SBPF_FAIL(linker->error, UnknownSymbol, "a called symbol has no valid name");
    uint32_t key = sbpf_hash(bytes_of_text(text_of(name)));
    if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_value != 0)
        TRY(key_of_function(linker, symbol, name, &key));
    else if (linker->deploy_checks && !sbpf_is_syscall(linker->stub_syscalls, key))
        return SBPF_FAIL(linker->error, UnresolvedSymbol, "there is no syscall %s", name);
    struct bpf_instruction *slot;
    TRY(slots_at(linker, relocation, 1, &slot));
    slot->imm = (int32_t)key;
    return SBPF_NO_ERROR;
}

static Sbpf__Error relocate(struct elf_linker *linker, const Elf64_Rel *relocation)
{
    uint32_t type = ELF64_R_TYPE(relocation->r_info);
    switch (type) {
    case R_BPF_64_64:
        return relocate_symbol_address(linker, relocation);
    case R_BPF_64_RELATIVE:
        return relocate_relative_address(linker, relocation);
    case R_BPF_64_32:
        return relocate_call(linker, relocation);
    default:
        return SBPF_FAIL(linker->error, UnknownRelocation, "relocation type %u is unknown", type);
    }
}

Sbpf__Error elf_link(struct elf_linker *linker)
{
    TRY(link_relative_calls(linker));
    for (size_t i = 0; i < linker->tables->relocation_count; i++)
        TRY(relocate(linker, &linker->tables->relocations[i]));
    return SBPF_NO_ERROR;
}
