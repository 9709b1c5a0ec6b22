#include "isa/bpf/sbpf/loader.h"

#include "isa/bpf/sbpf/elf.h"
#include "isa/bpf/sbpf_keys.h"

#include <stdlib.h>

Sbpf__Error sbpf_elf_version(struct bytes file, uint32_t *version, struct error *error)
{
    uint32_t flags;
    if (file.size < offsetof(Elf64_Ehdr, e_flags) + sizeof flags)
        return SBPF_FAIL(error, ValueOutOfBounds, "the file is shorter than an ELF header");
    memcpy(&flags, file.data + offsetof(Elf64_Ehdr, e_flags), sizeof flags);
    if (flags >= SBPF_VERSION_COUNT)
        return SBPF_FAIL(error, UnsupportedSBPFVersion, "e_flags names sBPF v%u", flags);
    *version = flags;
    return SBPF_NO_ERROR;
}

static Sbpf__Error load_elf(struct arena *arena, const struct sbpf_input *input,
                            struct sbpf_image *image, struct error *error)
{
    TRY(sbpf_elf_version(input->program, &image->version, error));
    if (input->program.size < sizeof(Elf64_Ehdr))
        return SBPF_FAIL(error, ValueOutOfBounds, "the file is shorter than an ELF header");
    /* The copy is aligned, so that tables can be read in place. */
    struct bytes file = arena_copy_bytes(arena, input->program);
    return sbpf_is_static(image->version) ? sbpf_load_strictly(file, image, error)
                                          : sbpf_load_leniently(arena, file, input, image, error);
}

static void load_bytecode(struct arena *arena, const struct sbpf_input *input,
                          struct sbpf_image *image)
{
    image->rodata = image->text = input->program;
    image->text_address = SBPF_CODE_ADDRESS;
    image->entry_pc = input->entry_pc;
    for (size_t i = 0; !sbpf_is_static(input->version) && i < input->function_count; i++) {
        uint32_t pc = input->functions[i];
        ARENA_APPEND(arena, image->functions, image->function_count,
                     (struct sbpf_function){sbpf_function_key(pc), pc});
    }
}

static int compare_keys(const void *left_function, const void *right_function)
{
    uint32_t left = ((const struct sbpf_function *)left_function)->key;
    uint32_t right = ((const struct sbpf_function *)right_function)->key;
    return (left > right) - (left < right);
}

Sbpf__Error sbpf_load(struct arena *arena, const struct sbpf_input *input, struct sbpf_image *image,
                      struct error *error)
{
    *image = (struct sbpf_image){.version = input->version};
    if (input->is_elf)
        TRY(load_elf(arena, input, image, error));
    else
        load_bytecode(arena, input, image);
    if (sbpf_is_static(image->version))
        return SBPF_NO_ERROR;
    ARENA_APPEND(arena, image->functions, image->function_count,
                 (struct sbpf_function){SBPF_ENTRYPOINT_KEY, image->entry_pc});
    qsort(image->functions, image->function_count, sizeof *image->functions, compare_keys);
    return SBPF_NO_ERROR;
}

const struct sbpf_function *sbpf_find_function(const struct sbpf_image *image, uint32_t key)
{
    if (image->function_count == 0)
        return NULL;
    return bsearch(&(struct sbpf_function){.key = key}, image->functions, image->function_count,
                   sizeof *image->functions, compare_keys);
}

struct sbpf_layout sbpf_layout_of(struct arena *arena, const struct sbpf_image *image)
{
    struct sbpf_layout layout = {
        .rodata = image->rodata,
        .text_address = image->text_address,
        .text_count = image->text.size / SLOT_SIZE,
        .entry_pc = image->entry_pc,
        .call_destinations = ARENA_NEW(arena, uint64_t, image->function_count),
        .call_destination_count = image->function_count,
    };
    for (size_t i = 0; i < image->function_count; i++)
        layout.call_destinations[i] = image->functions[i].pc;
    return layout;
}

void sbpf_link(struct arena *arena, struct bpf_code code, struct sbpf_input *input)
{
    input->program = bpf_code_bytes(code);
    input->functions = NULL;
    input->function_count = 0;
    if (sbpf_is_static(input->version))
        return;
    const struct bpf_form *call = bpf_form_named(sbpf_dialect(input->version), "call local", 0);
    struct bpf_instruction *slots = arena_copy(arena, code.slots, input->program.size);
    uint32_t *functions = NULL;
    for (size_t pc = 0; pc < code.count; pc++) {
        if (slots[pc].opcode != call->fixed.opcode || slots[pc].src != call->fixed.src)
            continue;
        uint64_t target = bpf_target(call, slots[pc], pc);
        if (target < code.count) {
            slots[pc].imm = (int32_t)sbpf_function_key(target);
            ARENA_APPEND(arena, functions, input->function_count, target);
        }
    }
    input->program.data = (const uint8_t *)slots;
    input->functions = functions;
}

struct bpf_code sbpf_unlink(struct arena *arena, const struct sbpf_image *image)
{
    const struct bpf_form *call = bpf_form_named(sbpf_dialect(image->version), "call local", 0);
    struct bpf_instruction *slots = arena_copy(arena, image->text.data, image->text.size);
    struct bpf_code code = {slots, image->text.size / SLOT_SIZE};
    for (size_t pc = 0; pc < code.count; pc++) {
        if (slots[pc].opcode != call->fixed.opcode)
            continue;
        const struct sbpf_function *function = sbpf_find_function(image, slots[pc].imm);
        if (function) {
            slots[pc].src = call->fixed.src;
            bpf_set_target(call, &slots[pc], pc, function->pc);
        } else if (!sbpf_is_static(image->version)) {
            slots[pc].src = 0;
        }
    }
    return code;
}
