/* The `flaw` template: a valid program, which is the twin, with one thing wrong. The program holds
 * the instruction twice: once where it runs, and once behind a branch that never leads there. A
 * flaw that could do harm goes in the second, so a runtime that lets it through stays safe. */
#include "isa/bpf/helpers.h"
#include "isa/bpf/semantics.h"
#include "isa/bpf/sweep/forms.h"
#include "isa/bpf/sweep/template.h"

enum {
    DST = 3,
    SRC = 4,
    GUARD = 6,
    SMALL_VALUE = 5,
};

struct twin {
    size_t running;
    size_t hidden;
    size_t wide_load;
};

static size_t emit_instance(struct program *program, const struct bpf_form *form)
{
    struct operands operands = {.dst = DST, .src = SRC, .imm = SMALL_VALUE};
    program_set_constant(program, DST, SMALL_VALUE);
    program_set_constant(program, SRC, SMALL_VALUE);
    if (bpf_form_accesses_memory(form)) {
        *(form->kind == KIND_LOAD ? &operands.src : &operands.dst) = FRAME_POINTER;
        operands.offset = -WORD_SIZE;
    }
    if (bpf_form_has(form, FIELD_IS_TARGET) && !bpf_form_has(form, FIELD_OFFSET))
        operands.imm = 0;
    if (form->operation == OP_CALL_HELPER) {
        program_set_constant(program, 1, SMALL_VALUE);
        operands.imm = program_helper_key(program, HELPER_UNWIND);
    }
    size_t pc = program_emit(program, form, operands);
    if (form->kind == KIND_CALL)
        program_start_checksum(program);
    return pc;
}

static struct twin write_twin(struct program *program, const struct bpf_form *form)
{
    struct twin twin;
    program_set(program, GUARD, SMALL_VALUE);
    program_start_checksum(program);
    EMIT(program, STORE, FRAME_POINTER, CHECKSUM, .offset = -WORD_SIZE);
    size_t skip = EMIT(program, JUMP_UNLESS_IMM, .dst = GUARD);
    twin.hidden = emit_instance(program, form);
    if (form->kind != KIND_EXIT) {
        twin.wide_load = program_here(program);
        program_set_constant(program, DST, arbitrary_word(DST));
    }
    program_aim(program, skip, program_here(program));
    twin.running = emit_instance(program, form);
    if (form->kind != KIND_EXIT)
        EMIT(program, EXIT, 0);
    if (form->operation == OP_CALL_LOCAL) {
        program->groups |= GROUP_ABI;
        program_aim(program, twin.hidden, program_here(program));
        program_aim(program, twin.running, program_here(program));
        program_start_checksum(program);
        EMIT(program, EXIT, 0);
    }
    return twin;
}

/* Ends the program with `form`, which only the branch that is never taken reaches. */
static void write_open_end(struct program *program, const struct bpf_form *form)
{
    program_set(program, GUARD, 0);
    program_start_checksum(program);
    EMIT(program, STORE, FRAME_POINTER, CHECKSUM, .offset = -WORD_SIZE);
    EMIT(program, JUMP_UNLESS_IMM, .dst = GUARD, .offset = 1);
    EMIT(program, EXIT, 0);
    size_t pc = emit_instance(program, form);
    if (form->kind == KIND_BRANCH)
        program_aim(program, pc, program_here(program) - 4);
}

/* Returns the field, or 0 if the value does not fit it. */
static enum bpf_field set_field(struct bpf_instruction *slot, enum flaw flaw, uint64_t value)
{
    switch (flaw) {
    case FLAW_DST:
        slot->dst = value;
        return slot->dst == value ? FIELD_DST : 0;
    case FLAW_SRC:
        slot->src = value;
        return slot->src == value ? FIELD_SRC : 0;
    case FLAW_OFFSET:
        slot->offset = (int16_t)value;
        return slot->offset == (int64_t)value ? FIELD_OFFSET : 0;
    default:
        slot->imm = (int32_t)value;
        return slot->imm == (int64_t)value ? FIELD_IMM : 0;
    }
}

static bool spoil_field(struct program *program, const struct twin *twin, const struct point *point)
{
    const struct bpf_form *form = point_form(point, AXIS_FORM);
    uint64_t value = point->at[AXIS_VALUE];
    struct bpf_instruction slot = *program_slot(program, twin->running);
    enum bpf_field field = set_field(&slot, point->at[AXIS_FLAW], value);
    const struct bpf_form *decoded = bpf_form_of(program->tools->dialect->id, slot);
    if (!field || (decoded && decoded != form) ||
        bpf_slot_word(slot) == bpf_slot_word(*program_slot(program, twin->running)))
        return false;
    if (!bpf_form_has(form, field)) {
        *program_slot(program, twin->running) = slot;
        return true;
    }
    set_field(program_slot(program, twin->hidden), point->at[AXIS_FLAW], value);
    if (field == FIELD_IMM)
        return form->operation == OP_CALL_HELPER && value >= HELPER_COUNT;
    return field != FIELD_OFFSET &&
           (value >= REGISTER_COUNT || bpf_written_register(form, slot) == FRAME_POINTER);
}

static bool spoil(struct program *program, const struct twin *twin, const struct point *point)
{
    const struct bpf_form *form = point_form(point, AXIS_FORM);
    uint64_t value = point->at[AXIS_VALUE];
    struct bpf_instruction *hidden = program_slot(program, twin->hidden);
    bool has_target = bpf_form_has(form, FIELD_IS_TARGET);
    switch (point->at[AXIS_FLAW]) {
    case FLAW_NONE:
        return true;
    case FLAW_OPCODE:
        program_slot(program, twin->running)->opcode = value;
        return value <= UINT8_MAX && !bpf_loose_form_of(program->tools->dialect->id,
                                                        *program_slot(program, twin->running));
    case FLAW_BEFORE_START:
        return has_target && bpf_set_target(form, hidden, twin->hidden, -1);
    case FLAW_PAST_END:
        return has_target &&
               bpf_set_target(form, hidden, twin->hidden, (int64_t)program_here(program));
    case FLAW_INTO_WIDE_LOAD:
        return has_target && program_tool(program, TOOL_WIDE_LOAD) &&
               bpf_set_target(form, hidden, twin->hidden, (int64_t)twin->wide_load + 1);
    case FLAW_SECOND_SLOT:
        if (bpf_form_slots(form) == 1 || (uint32_t)value == 0)
            return false;
        store_bits((uint8_t *)&hidden[1], 32, value);
        return true;
    default:
        return spoil_field(program, twin, point);
    }
}

static bool write_flaw(struct program *program, const struct point *point)
{
    const struct bpf_form *form = point_form(point, AXIS_FORM);
    enum flaw flaw = point->at[AXIS_FLAW];
    if (form_needs_platform(form) || form->operation == OP_CODE_ADDRESS ||
        form->operation == OP_CALL_REGISTER)
        return false;
    program->is_flawed = flaw != FLAW_NONE;
    if (flaw != FLAW_LAST && flaw != FLAW_CUT_SHORT) {
        struct twin twin = write_twin(program, form);
        return spoil(program, &twin, point);
    }
    if (form->kind == KIND_JUMP || form->kind == KIND_CALL || form->kind == KIND_EXIT ||
        (flaw == FLAW_CUT_SHORT && bpf_form_slots(form) == 1))
        return false;
    write_open_end(program, form);
    program->code.size -= flaw == FLAW_CUT_SHORT ? SLOT_SIZE : 0;
    return true;
}

static uint32_t ignores(const struct point *point)
{
    enum flaw flaw = point->at[AXIS_FLAW];
    return (flaw >= FLAW_OPCODE && flaw <= FLAW_IMM) || flaw == FLAW_SECOND_SLOT ? 0 : ON(VALUE);
}

const struct sweep_template flaw_template = {
    .name = "flaw",
    .kinds = ~OF_KIND(PACKET_LOAD),
    .axes = ON(FORM) | ON(FLAW) | ON(VALUE),
    .ignores = ignores,
    .write = write_flaw,
};
