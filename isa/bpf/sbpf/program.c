#include "isa/bpf/sbpf/program.h"

#include "isa/bpf/sbpf/elf_writer.h"
#include "isa/bpf/sbpf_keys.h"
#include "isa/support/table.h"

bool sbpf_is_elf(struct bytes file)
{
    Elf64_Ehdr header;
    if (file.size < sizeof header || memcmp(file.data, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&header, file.data, sizeof header);
    return header.e_machine == EM_SBPF || (header.e_machine == EM_BPF && header.e_type != ET_REL);
}

struct sbpf_program sbpf_program_of_assembly(struct arena *arena, uint32_t version,
                                             struct bpf_code code)
{
    struct sbpf_input input = sbpf_default_input(version);
    sbpf_link(arena, code, &input);
    return (struct sbpf_program){version, code, .linked = bpf_code_of(input.program)};
}

static struct sbpf_program program_of_image(struct arena *arena, const struct sbpf_image *image)
{
    return (struct sbpf_program){image->version, sbpf_unlink(arena, image),
                                 bpf_code_of(image->text), .entry_pc = image->entry_pc};
}

/* Before v3: the slots whose keys the code calls. */
static void find_functions(struct arena *arena, struct sbpf_input *input)
{
    struct bpf_code code = bpf_code_of(input->program);
    uint8_t call = bpf_form_named(sbpf_dialect(input->version), "call local", 0)->fixed.opcode;
    struct table keys = {0};
    FOR_EACH (slot, code.slots, code.count)
        if (slot->opcode == call)
            table_add(arena, &keys, (struct text){(const char *)&slot->imm, sizeof slot->imm},
                      slot);
    uint32_t *functions = NULL;
    for (size_t pc = 0; pc < code.count; pc++) {
        uint32_t key = sbpf_function_key(pc);
        if (table_find(&keys, (struct text){(const char *)&key, sizeof key}))
            ARENA_APPEND(arena, functions, input->function_count, pc);
    }
    input->functions = functions;
}

struct sbpf_program sbpf_program_of_bytecode(struct arena *arena, uint32_t version,
                                             struct bpf_code linked)
{
    struct sbpf_input input = sbpf_default_input(version);
    input.program = bpf_code_bytes(linked);
    if (!sbpf_is_static(version))
        find_functions(arena, &input);
    struct sbpf_image image;
    sbpf_load(arena, &input, &image, &(struct error){0});
    struct sbpf_program program = program_of_image(arena, &image);
    /* Text that would assemble to other bytes must not stand for these. */
    struct bpf_code again = sbpf_program_of_assembly(arena, version, program.code).linked;
    if (!bytes_equal(bpf_code_bytes(again), input.program))
        program.code = linked;
    return program;
}

bool sbpf_program_of_input(struct arena *arena, const struct sbpf_input *input,
                           struct sbpf_program *program, struct error *error)
{
    struct sbpf_image image;
    if (!sbpf_check_input(input, error))
        return false;
    Sbpf__Error kind = sbpf_load(arena, input, &image, error);
    if (kind)
        return FAIL_AT(error, "%s: ", sbpf_error_name(kind));
    *program = program_of_image(arena, &image);
    if (input->is_elf)
        program->elf = input->program;
    return true;
}

struct sbpf_input sbpf_input_of_elf(struct bytes file)
{
    struct sbpf_input input = sbpf_default_input(0);
    input.is_elf = true;
    input.program = file;
    sbpf_elf_version(file, &input.version, &(struct error){0});
    return input;
}

bool sbpf_program_to_elf(struct arena *arena, const struct sbpf_program *program,
                         struct bytes *file, struct error *error)
{
    struct sbpf_object object = {program->version, program->code, .entry_pc = program->entry_pc};
    *file = program->elf;
    return file->size > 0 || sbpf_elf_write(arena, object, file, error);
}
