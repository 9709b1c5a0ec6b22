#include "isa/bpf/sweep/program.h"

#include "isa/bpf/semantics.h"
#include "isa/support/random.h"

enum {
    CHECKSUM_SEED = 0x2545f491,
    STIR_LEFT = 11,
    STIR_RIGHT_32 = 15,
    STIR_RIGHT_64 = 29,
};

static const struct tool_traits {
    enum bpf_kind kind;
    enum bpf_operation operation;
    bool takes_imm;
    unsigned bits; /* 0 for the scaffold's */
} tool_traits[TOOL_COUNT] = {
    [TOOL_MOV] = {KIND_ALU, OP_MOV, false, 0},
    [TOOL_MOV_IMM] = {KIND_ALU, OP_MOV, true, 0},
    [TOOL_ADD] = {KIND_ALU, OP_ADD, false, 0},
    [TOOL_ADD_IMM] = {KIND_ALU, OP_ADD, true, 0},
    [TOOL_XOR] = {KIND_ALU, OP_XOR, false, 0},
    [TOOL_XOR_IMM] = {KIND_ALU, OP_XOR, true, 0},
    [TOOL_LSH_IMM] = {KIND_ALU, OP_LSH, true, 0},
    [TOOL_RSH_IMM] = {KIND_ALU, OP_RSH, true, 0},
    [TOOL_LOAD] = {KIND_LOAD, OP_MOV, false, 0},
    [TOOL_STORE] = {KIND_STORE, OP_MOV, false, 0},
    [TOOL_LOAD_BYTE] = {KIND_LOAD, OP_MOV, false, 8},
    [TOOL_LOAD_32] = {KIND_LOAD, OP_MOV, false, 32},
    [TOOL_STORE_32_IMM] = {KIND_STORE, OP_MOV, true, 32},
    [TOOL_WIDE_LOAD] = {KIND_WIDE_LOAD, OP_MOV, true, 64},
    [TOOL_CODE_ADDRESS] = {KIND_WIDE_LOAD, OP_CODE_ADDRESS, true, 64},
    [TOOL_JUMP] = {KIND_JUMP, OP_NONE, false, 64},
    [TOOL_JUMP_UNLESS_IMM] = {KIND_BRANCH, OP_NE, true, 64},
    [TOOL_CALL_HELPER] = {KIND_CALL, OP_CALL_HELPER, true, 64},
    [TOOL_EXIT] = {KIND_EXIT, OP_NONE, false, 64},
};

static const struct bpf_form *find_tool(enum bpf_dialect dialect, struct tool_traits tool,
                                        unsigned scaffold_bits)
{
    FOR_EACH (form, bpf_forms, bpf_form_count)
        if (bpf_form_is_in(form, dialect) && form->kind == tool.kind &&
            form->operation == tool.operation && bpf_form_has(form, FIELD_IMM) == tool.takes_imm &&
            form->bits == (tool.bits ? tool.bits : scaffold_bits))
            return form;
    return NULL;
}

struct toolbox toolbox_of(struct arena *arena, const struct sweep_dialect *dialect)
{
    struct toolbox tools = {dialect, .workspace = arena_zeroed(arena, dialect->workspace_size)};
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++) {
        tools.forms[SCAFFOLD_64][tool] = find_tool(dialect->id, tool_traits[tool], 64);
        tools.forms[SCAFFOLD_32][tool] = find_tool(dialect->id, tool_traits[tool], 32);
    }
    return tools;
}

const struct bpf_form *program_store_imm(const struct program *program, int size)
{
    struct tool_traits store = {KIND_STORE, OP_MOV, true, 0};
    return find_tool(program->tools->dialect->id, store, size * 8);
}

void program_clear(struct program *program)
{
    buffer_clear(&program->code);
    buffer_clear(&program->memory);
    *program =
        (struct program){.tools = program->tools, .code = program->code, .memory = program->memory};
}

void program_go_back(struct program *program, const struct program *earlier)
{
    struct program later = *program;
    *program = *earlier;
    program->code = later.code;
    program->memory = later.memory;
    program->code.size = earlier->code.size;
    program->memory.size = earlier->memory.size;
}

void program_free(struct program *program)
{
    buffer_free(&program->code);
    buffer_free(&program->memory);
}

size_t program_emit(struct program *program, const struct bpf_form *form, struct operands operands)
{
    size_t pc = program_here(program);
    struct bpf_instruction *slots = (void *)buffer_reserve(&program->code, 2 * sizeof *slots);
    bpf_encode(slots, form, operands.dst, operands.src, (int16_t)operands.offset,
               (int64_t)operands.imm);
    int written = bpf_written_register(form, slots[0]);
    if (form->kind == KIND_CALL || form->kind == KIND_EXIT)
        program->known = 0;
    else if (written >= 0)
        program->known &= ~(1U << written);
    program->code.size += bpf_form_slots(form) * SLOT_SIZE;
    return pc;
}

size_t program_emit_subject(struct program *program, const struct bpf_form *form,
                            struct operands operands)
{
    size_t pc = program_emit(program, form, operands);
    const struct sweep_dialect *dialect = program->tools->dialect;
    if (dialect->why_refusable && !program->can_refuse)
        program->can_refuse = dialect->why_refusable(form, *program_slot(program, pc));
    return pc;
}

int32_t program_helper_key(const struct program *program, unsigned helper)
{
    const struct sweep_dialect *dialect = program->tools->dialect;
    return dialect->helper_key ? dialect->helper_key(helper) : (int32_t)helper;
}

void program_aim(struct program *program, size_t pc, size_t target)
{
    struct bpf_instruction *slot = program_slot(program, pc);
    if (!bpf_set_target(bpf_form_of(program->tools->dialect->id, *slot), slot, pc, (int64_t)target))
        program->problem = "a jump cannot reach its target";
}

bool program_can_test(const struct program *program, const struct bpf_form *form, uint64_t imm)
{
    bool is_wide = form->group & (GROUP_BASE64 | GROUP_ATOMIC64 | GROUP_DIVMUL64) ||
                   (form->group == GROUP_ACQUIRE_RELEASE && form->bits == 64);
    bool fits = !bpf_form_has(form, FIELD_IMM) || bpf_form_slots(form) == 2 ||
                sign_extend(imm, 32) == (int64_t)imm;
    return fits && (!is_wide || program->scaffold == SCAFFOLD_64);
}

uint64_t arbitrary_word(uint64_t index)
{
    return random_next(&(struct random){index});
}

void program_set_constant(struct program *program, int number, uint64_t value)
{
    if (program->scaffold == SCAFFOLD_32 || sign_extend(value, 32) == (int64_t)value) {
        EMIT(program, MOV_IMM, .dst = number, .imm = value);
    } else if (program_tool(program, TOOL_WIDE_LOAD)) {
        EMIT(program, WIDE_LOAD, .dst = number, .imm = value);
    } else {
        uint64_t low = sign_extend(value, 32);
        EMIT(program, MOV_IMM, .dst = number, .imm = (value ^ low) >> 32);
        EMIT(program, LSH_IMM, .dst = number, .imm = 32);
        EMIT(program, XOR_IMM, .dst = number, .imm = low);
    }
}

static int place_constant(struct program *program, uint64_t value)
{
    struct buffer *memory = &program->memory;
    program_reserve_memory(program, SMALL_MEMORY_SIZE);
    size_t at = program->reserved;
    while (at < memory->size && load_bits(memory->data + at, 64) != value)
        at += WORD_SIZE;
    if (at == memory->size)
        buffer_append(memory, &value, WORD_SIZE);
    if (at > INT16_MAX - WORD_SIZE)
        program->problem = "the operands need more memory than a displacement can reach";
    return (int)at;
}

void program_set(struct program *program, int number, uint64_t value)
{
    if (program->known & 1U << number && program->values[number] == value)
        return;
    if (program->origin == ORIGIN_CONSTANT)
        program_set_constant(program, number, value);
    else
        EMIT(program, LOAD, number, MEMORY_POINTER, .offset = place_constant(program, value));
    program->known |= 1U << number;
    program->values[number] = value;
}

void program_set_address(struct program *program, int number, int anchor, int offset)
{
    if (number != anchor)
        EMIT(program, MOV, .dst = number, .src = anchor);
    if (offset != 0)
        EMIT(program, ADD_IMM, .dst = number, .imm = offset);
}

void program_set_word(struct program *program, int anchor, int offset, uint64_t value)
{
    program_set(program, TEMPORARY, value);
    EMIT(program, STORE, anchor, TEMPORARY, .offset = offset);
}

void program_reserve_memory(struct program *program, size_t size)
{
    if (size <= program->reserved)
        return;
    if (program->memory.size > program->reserved) {
        program->problem = "an access would overwrite the operands of an earlier one in its case";
        return;
    }
    while (program->memory.size < size)
        buffer_append(&program->memory, &(uint64_t){arbitrary_word(program->memory.size)},
                      WORD_SIZE);
    program->reserved = program->memory.size;
}

void program_release_pointer(struct program *program)
{
    if (!program->has_saved_pointer && !program->has_lost_pointer &&
        program->scaffold == SCAFFOLD_64) {
        EMIT(program, STORE, FRAME_POINTER, MEMORY_POINTER, .offset = SAVED_POINTER);
        program->has_saved_pointer = true;
    }
    program->has_lost_pointer = true;
}

void program_restore_pointer(struct program *program)
{
    if (!program->has_lost_pointer)
        return;
    if (!program->has_saved_pointer)
        program->problem = "a 32-bit scaffold cannot keep the address in r1; use origin constant";
    EMIT(program, LOAD, MEMORY_POINTER, FRAME_POINTER, .offset = SAVED_POINTER);
    program->has_lost_pointer = false;
}

void program_start_checksum(struct program *program)
{
    program_set_constant(program, CHECKSUM, CHECKSUM_SEED);
}

/* add and xor take turns: they do not commute, so two words that change places are noticed. */
void program_fold(struct program *program, int number)
{
    program_emit(program, program_tool(program, program->folds_by_xor ? TOOL_XOR : TOOL_ADD),
                 (struct operands){.dst = CHECKSUM, .src = number});
    program->folds_by_xor = !program->folds_by_xor;
}

void program_fold_word(struct program *program, int anchor, int offset)
{
    EMIT(program, LOAD, TEMPORARY, anchor, .offset = offset);
    program_fold(program, TEMPORARY);
}

void program_spread(struct program *program)
{
    EMIT(program, MOV, .dst = TEMPORARY, .src = CHECKSUM);
    EMIT(program, LSH_IMM, .dst = TEMPORARY, .imm = STIR_LEFT);
    EMIT(program, ADD, .dst = CHECKSUM, .src = TEMPORARY);
}

void program_stir(struct program *program)
{
    EMIT(program, MOV, .dst = TEMPORARY, .src = CHECKSUM);
    EMIT(program, RSH_IMM, .dst = TEMPORARY,
         .imm = program->scaffold == SCAFFOLD_64 ? STIR_RIGHT_64 : STIR_RIGHT_32);
    EMIT(program, XOR, .dst = CHECKSUM, .src = TEMPORARY);
    program_spread(program);
}

void program_fill(struct program *program, size_t count)
{
    for (size_t i = 0; i < count; i++)
        EMIT(program, ADD_IMM, .dst = CHECKSUM,
             .imm = arbitrary_word(program_here(program)) % INT32_MAX + 1);
}
