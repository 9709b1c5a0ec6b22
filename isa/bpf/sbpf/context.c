#include "isa/bpf/limits.h"
#include "isa/bpf/sbpf/loader.h"
#include "isa/support/fields.h"

#include <inttypes.h>

/* Far beyond any real input, and near enough for a runtime that keeps an entry for each area. */
#define LARGEST_REGION_OFFSET (16 * SBPF_AREA_SIZE)

Sbpf__Registers *sbpf_registers_message(struct arena *arena, const struct sbpf_registers *registers)
{
    if (!registers->given)
        return NULL;
    Sbpf__Registers *message = arena_allocate(arena, sizeof *message);
    sbpf__registers__init(message);
    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        const ProtobufCFieldDescriptor *field = &sbpf__registers__descriptor.fields[i];
        protobuf_c_boolean is_given = registers->given >> i & 1;
        memcpy((char *)message + field->quantifier_offset, &is_given, sizeof is_given);
        memcpy((char *)message + field->offset, &registers->values[i], sizeof(uint64_t));
    }
    return message;
}

struct sbpf_registers sbpf_registers_of(const Sbpf__Registers *message)
{
    struct sbpf_registers registers = {0};
    for (size_t i = 0; message && i < REGISTER_COUNT; i++) {
        const ProtobufCFieldDescriptor *field = &sbpf__registers__descriptor.fields[i];
        if (field_count(&message->base, field) > 0)
            sbpf_set_register(&registers, i,
                              *(const uint64_t *)field_value(&message->base, field, 0));
    }
    return registers;
}

struct sbpf_input sbpf_default_input(uint32_t version)
{
    return (struct sbpf_input){
        .version = version,
        .compute_budget = SBPF_DEFAULT_BUDGET,
        .heap_size = SBPF_DEFAULT_HEAP_SIZE,
        .last_stage = SBPF__STAGE__RUN,
    };
}

static bool check_regions(const struct sbpf_input *input, struct error *error)
{
    uint64_t end = 0;
    uint64_t total = 0;
    if (input->region_count > SBPF_MAX_REGIONS)
        return FAIL(error, "the memory has more than the limit of %d regions", SBPF_MAX_REGIONS);
    for (size_t i = 0; i < input->region_count; i++) {
        struct sbpf_region region = input->regions[i];
        if (region.offset < end)
            return FAIL(error, "the region at 0x%" PRIx64 " starts before the last one ends",
                        region.offset);
        if (region.offset > LARGEST_REGION_OFFSET || region.size > input->memory.size)
            return FAIL(error, "the region at 0x%" PRIx64 " is too far or too large",
                        region.offset);
        end = region.offset + region.size;
        total += region.size;
    }
    return input->region_count == 0 || total == input->memory.size ||
           FAIL(error, "the regions have %" PRIu64 " bytes, but the memory has %zu", total,
                input->memory.size);
}

bool sbpf_check_input(const struct sbpf_input *input, struct error *error)
{
    if (input->version >= SBPF_VERSION_COUNT)
        return FAIL(error, "there is no sBPF v%u", input->version);
    if (input->heap_size > SBPF_MAX_HEAP_SIZE)
        return FAIL(error, "the heap has at most %d bytes", SBPF_MAX_HEAP_SIZE);
    if (input->last_stage > SBPF__STAGE__RUN)
        return FAIL(error, "there is no stage %u", input->last_stage);
    size_t last_slot = input->entry_pc;
    for (size_t i = 0; i < input->function_count; i++)
        last_slot = larger_of(last_slot, input->functions[i]);
    if (input->is_elf && (input->entry_pc > 0 || input->function_count > 0))
        return FAIL(error, "an ELF file names its own entry and functions");
    if (last_slot > 0 && last_slot >= bpf_code_of(input->program).count)
        return FAIL(error, "a function starts at slot %zu, outside the program", last_slot);
    return bpf_check_size("the program", input->program.size, error) && check_regions(input, error);
}

static void encode_regions(struct arena *arena, const struct sbpf_input *input,
                           Sbpf__Context *context)
{
    context->n_regions = input->region_count;
    context->regions = ARENA_NEW(arena, Sbpf__Region *, input->region_count);
    for (size_t i = 0; i < input->region_count; i++) {
        Sbpf__Region *region = context->regions[i] = arena_allocate(arena, sizeof *region);
        sbpf__region__init(region);
        region->offset = input->regions[i].offset;
        region->size = input->regions[i].size;
        region->has_is_read_only = region->is_read_only = input->regions[i].is_read_only;
    }
}

/* Leaves out a value that is the field's default. */
#define SET_FIELD(message, field, value)                                                           \
    ((message).has_##field = (message).field != (value), (message).field = (value))

struct bytes sbpf_encode_input(struct arena *arena, const struct sbpf_input *input)
{
    Sbpf__Context context = SBPF__CONTEXT__INIT;
    context.program = field_of_bytes(input->program);
    context.n_functions = input->function_count;
    context.functions = (uint32_t *)input->functions;
    context.has_memory = input->memory.size > 0;
    context.memory = field_of_bytes(input->memory);
    context.registers = sbpf_registers_message(arena, &input->registers);
    encode_regions(arena, input, &context);
    SET_FIELD(context, is_elf, input->is_elf);
    SET_FIELD(context, version, input->version);
    SET_FIELD(context, entry_pc, input->entry_pc);
    SET_FIELD(context, heap_size, input->heap_size);
    SET_FIELD(context, compute_budget, input->compute_budget);
    SET_FIELD(context, deploy_checks, input->deploy_checks);
    SET_FIELD(context, no_frame_gaps, input->no_frame_gaps);
    SET_FIELD(context, last_stage, input->last_stage);
    return message_encode(arena, &context.base);
}

bool sbpf_decode_input(struct arena *arena, struct bytes context, struct sbpf_input *input,
                       struct error *error)
{
    const Sbpf__Context *decoded = message_decode(arena, &sbpf__context__descriptor, context);
    if (!decoded)
        return FAIL(error, "the request is not an sBPF Context");
    struct sbpf_region *regions = ARENA_NEW(arena, struct sbpf_region, decoded->n_regions);
    for (size_t i = 0; i < decoded->n_regions; i++) {
        const Sbpf__Region *region = decoded->regions[i];
        regions[i] = (struct sbpf_region){region->offset, region->size, region->is_read_only};
    }
    *input = (struct sbpf_input){
        .program = bytes_of_field(decoded->program),
        .memory = bytes_of_field(decoded->memory),
        .regions = regions,
        .region_count = decoded->n_regions,
        .functions = decoded->functions,
        .function_count = decoded->n_functions,
        .registers = sbpf_registers_of(decoded->registers),
        .compute_budget = decoded->compute_budget,
        .version = decoded->version,
        .entry_pc = decoded->entry_pc,
        .heap_size = decoded->heap_size,
        .last_stage = decoded->last_stage,
        .is_elf = decoded->is_elf,
        .deploy_checks = decoded->deploy_checks,
        .no_frame_gaps = decoded->no_frame_gaps,
    };
    if (input->is_elf)
        sbpf_elf_version(input->program, &input->version, error);
    return sbpf_check_input(input, error);
}

void sbpf_complete_input(struct arena *arena, struct sbpf_input *input)
{
    if (input->region_count == 0) {
        struct sbpf_region whole = {.size = input->memory.size};
        input->regions = arena_copy(arena, &whole, sizeof whole);
        input->region_count = 1;
    }
    if (!(input->registers.given & 1U << 1))
        sbpf_set_register(&input->registers, 1, SBPF_INPUT_ADDRESS);
    if (!(input->registers.given & 1U << 2))
        sbpf_set_register(&input->registers, 2, input->memory.size);
}
