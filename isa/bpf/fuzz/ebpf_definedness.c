#include "isa/bpf/fuzz/ebpf_definedness.h"

#include "isa/bpf/helpers.h"

enum {
    ADDRESS_SIZE = 8
};

/* What is known of a register or a byte. An address is known only as a distance into its region. */
enum shade {
    SHADE_OPEN,
    SHADE_NUMBER,
    SHADE_CODE,
    SHADE_MEMORY,
    SHADE_FRAME, /* plus the frame's depth */
};

struct shadow {
    struct ebpf_machine *machine;
    uint8_t registers[REGISTER_COUNT];
    uint8_t saved[EBPF_MAX_FRAMES][FRAME_POINTER - FIRST_SAVED_REGISTER];
    uint8_t stack[EBPF_STACK_SIZE];
    uint8_t *memory;
};

static bool depends(struct error *error, const char *what)
{
    return FAIL(error, "%s depends on an address or on something that was never written", what);
}

static uint8_t *frame_of(struct shadow *shadow, unsigned depth)
{
    return shadow->stack + EBPF_STACK_SIZE - (size_t)EBPF_FRAME_SIZE * (depth + 1);
}

/* The shades of `size` bytes at an address of that shade; NULL if they are outside its region. */
static uint8_t *shades_at(struct shadow *shadow, uint8_t shade, uint64_t address, uint64_t size)
{
    if (shade < SHADE_MEMORY || !ebpf_model_locate(shadow->machine, address, size))
        return NULL;
    if (shade == SHADE_MEMORY)
        return address >= EBPF_MEMORY_ADDRESS ? shadow->memory + (address - EBPF_MEMORY_ADDRESS)
                                              : NULL;
    uint8_t *frame = frame_of(shadow, shade - SHADE_FRAME);
    uint64_t into_frame = address - EBPF_STACK_ADDRESS - (frame - shadow->stack);
    return into_frame < EBPF_FRAME_SIZE && size <= EBPF_FRAME_SIZE - into_frame ? frame + into_frame
                                                                                : NULL;
}

static bool all_are(const uint8_t *shades, size_t size, uint8_t shade)
{
    for (size_t i = 0; i < size; i++)
        if (shades[i] != shade)
            return false;
    return true;
}

/* An address survives in memory only as a whole, aligned word. */
static uint8_t shade_after_move(uint8_t shade, uint64_t address, size_t size)
{
    return shade == SHADE_NUMBER || (size == ADDRESS_SIZE && address % size == 0) ? shade
                                                                                  : SHADE_OPEN;
}

static uint8_t shade_of_arithmetic(const struct bpf_form *form, uint8_t left, uint8_t right)
{
    if (form->operation == OP_MOV || form->operation == OP_SIGN_EXTEND)
        left = SHADE_NUMBER;
    if (left == SHADE_NUMBER && right == SHADE_NUMBER)
        return SHADE_NUMBER;
    if (left == SHADE_OPEN || right == SHADE_OPEN || form->bits != 64)
        return SHADE_OPEN;
    if (form->operation == OP_SUB)
        return left == right ? SHADE_NUMBER : right == SHADE_NUMBER ? left : SHADE_OPEN;
    if (form->operation != OP_MOV && form->operation != OP_ADD)
        return SHADE_OPEN;
    return left == SHADE_NUMBER ? right : right == SHADE_NUMBER ? left : SHADE_OPEN;
}

static bool follow_access(struct shadow *shadow, const struct bpf_form *form,
                          struct bpf_instruction instruction, uint8_t operand, struct error *error)
{
    uint8_t *registers = shadow->registers;
    uint64_t address = ebpf_model_address(shadow->machine);
    size_t size = form->bits / 8;
    uint8_t *shades =
        shades_at(shadow, registers[bpf_base_register(form, instruction)], address, size);
    if (!shades)
        return FAIL(error, "%s is not within the memory or a frame", form->mnemonic);
    uint8_t old =
        all_are(shades, size, shades[0]) ? shade_after_move(shades[0], address, size) : SHADE_OPEN;
    if (form->kind == KIND_LOAD) {
        registers[instruction.dst] = old;
        return true;
    }
    uint8_t stored = shade_after_move(operand, address, size);
    bool is_compared_with_number =
        form->operation != OP_COMPARE_EXCHANGE || registers[0] == SHADE_NUMBER;
    if (form->kind == KIND_ATOMIC &&
        (old != SHADE_NUMBER || stored != SHADE_NUMBER || !is_compared_with_number))
        stored = SHADE_OPEN;
    memset(shades, stored, size);
    if (form->fetches)
        registers[bpf_written_register(form, instruction)] = old;
    return true;
}

static bool is_branch_defined(const struct shadow *shadow, const struct bpf_form *form,
                              struct bpf_instruction instruction, uint8_t right)
{
    uint8_t left = shadow->registers[instruction.dst];
    if (form->operation == OP_MAY_GOTO || (left == SHADE_NUMBER && right == SHADE_NUMBER))
        return true;
    if (left == SHADE_OPEN || form->bits != 64)
        return false;
    bool tests_for_null = (form->operation == OP_EQ || form->operation == OP_NE) &&
                          bpf_form_has(form, FIELD_IMM) && instruction.imm == 0;
    return tests_for_null || (left == right && form->operation != OP_SET);
}

static void spoil_arguments(struct shadow *shadow, uint8_t result)
{
    memset(shadow->registers, SHADE_OPEN, FIRST_SAVED_REGISTER);
    shadow->registers[0] = result;
}

static bool is_string_defined(struct shadow *shadow, unsigned argument)
{
    struct ebpf_machine *machine = shadow->machine;
    for (uint64_t address = machine->registers[argument];; address++) {
        const uint8_t *shade = shades_at(shadow, shadow->registers[argument], address, 1);
        if (!shade || *shade != SHADE_NUMBER)
            return false;
        if (*ebpf_model_locate(machine, address, 1) == '\0')
            return true;
    }
}

static bool are_arguments_defined(struct shadow *shadow, uint64_t helper)
{
    const uint8_t *shades = shadow->registers;
    const uint64_t *values = shadow->machine->registers;
    switch (helper) {
    case HELPER_GATHER_BYTES:
        return all_are(shades + 1, FIRST_SAVED_REGISTER - 1, SHADE_NUMBER);
    case HELPER_MEMFROB:
        return shades[2] == SHADE_NUMBER && shades_at(shadow, shades[1], values[1], values[2]);
    case HELPER_NOTHING:
        return true;
    case HELPER_STRCMP:
        return is_string_defined(shadow, 1) && is_string_defined(shadow, 2);
    default:
        return shades[1] == SHADE_NUMBER;
    }
}

static bool follow_call(struct shadow *shadow, const struct bpf_form *form,
                        struct bpf_instruction instruction, struct error *error)
{
    uint8_t *registers = shadow->registers;
    bool is_indirect = form->operation == OP_CALL_REGISTER;
    unsigned depth = shadow->machine->depth;
    if (form->operation == OP_CALL_LOCAL ||
        (is_indirect && registers[instruction.dst] == SHADE_CODE)) {
        if (depth + 1 == EBPF_MAX_FRAMES)
            return true;
        memcpy(shadow->saved[depth], registers + FIRST_SAVED_REGISTER, sizeof shadow->saved[depth]);
        memset(registers + FIRST_SAVED_REGISTER, SHADE_OPEN, sizeof shadow->saved[depth]);
        memset(frame_of(shadow, depth + 1), SHADE_OPEN, EBPF_FRAME_SIZE);
        registers[0] = SHADE_OPEN;
        registers[FRAME_POINTER]++;
        return true;
    }
    uint64_t helper =
        is_indirect ? shadow->machine->registers[instruction.dst] : (uint64_t)instruction.imm;
    if ((is_indirect && registers[instruction.dst] != SHADE_NUMBER) ||
        !are_arguments_defined(shadow, helper))
        return depends(error, "a helper's call");
    /* Linux's helper of that number is a clock. */
    spoil_arguments(shadow, helper == HELPER_UNWIND ? SHADE_OPEN : SHADE_NUMBER);
    return true;
}

static void follow_return(struct shadow *shadow)
{
    uint8_t *registers = shadow->registers;
    spoil_arguments(shadow, registers[0] == registers[FRAME_POINTER] ? SHADE_OPEN : registers[0]);
    memcpy(registers + FIRST_SAVED_REGISTER, shadow->saved[shadow->machine->depth],
           sizeof shadow->saved[0]);
    registers[FRAME_POINTER]--;
}

/* Shadows the instruction that the machine is about to run, but for a return. */
static bool follow(struct shadow *shadow, const struct bpf_form *form,
                   struct bpf_instruction instruction, struct error *error)
{
    uint8_t *dst = &shadow->registers[instruction.dst];
    uint8_t operand =
        bpf_form_has(form, FIELD_SRC) ? shadow->registers[instruction.src] : SHADE_NUMBER;
    switch (form->kind) {
    case KIND_ALU:
        *dst = shade_of_arithmetic(form, *dst, operand);
        return true;
    case KIND_WIDE_LOAD:
        *dst = form->operation == OP_CODE_ADDRESS ? SHADE_CODE : SHADE_NUMBER;
        return true;
    case KIND_BRANCH:
        return is_branch_defined(shadow, form, instruction, operand) || depends(error, "a jump");
    case KIND_PACKET_LOAD:
        if (operand != SHADE_NUMBER || shadow->registers[FIRST_SAVED_REGISTER] != SHADE_MEMORY)
            return FAIL(error,
                        "a packet load needs a number as its index, and r1 of the entry in r6");
        spoil_arguments(shadow, SHADE_NUMBER);
        return true;
    case KIND_CALL:
        return follow_call(shadow, form, instruction, error);
    case KIND_JUMP:
    case KIND_EXIT:
        return true;
    default:
        return follow_access(shadow, form, instruction, operand, error);
    }
}

static enum bpf_step step(struct shadow *shadow, struct bpf_observation *observations,
                          struct error *error)
{
    struct ebpf_machine *machine = shadow->machine;
    size_t pc = machine->pc;
    unsigned depth = machine->depth;
    const struct bpf_form *form = machine->forms[pc];
    if (!follow(shadow, form, machine->code.slots[pc], error)) {
        error_prepend(error, "slot %zu: ", pc);
        return STEP_FAULTED;
    }
    enum bpf_step result = ebpf_model_step(machine, error);
    if (machine->depth < depth)
        follow_return(shadow);
    int written = bpf_written_register(form, machine->code.slots[pc]);
    if (observations && written >= 0 && machine->depth == depth)
        observations[pc] = (struct bpf_observation){shadow->registers[written] == SHADE_NUMBER,
                                                    machine->registers[written]};
    return result;
}

bool ebpf_run_is_defined(struct arena *arena, struct ebpf_machine *machine,
                         struct bpf_observation *observations, struct error *error)
{
    struct shadow shadow = {.machine = machine,
                            .memory = arena_allocate(arena, machine->memory_size)};
    memset(shadow.memory, SHADE_NUMBER, machine->memory_size);
    shadow.registers[1] = machine->memory_size > 0 ? SHADE_MEMORY : SHADE_OPEN;
    shadow.registers[2] = SHADE_NUMBER;
    shadow.registers[FRAME_POINTER] = SHADE_FRAME;
    enum bpf_step result;
    do
        result = step(&shadow, observations, error);
    while (result == STEP_CONTINUES);
    if (result == STEP_FAULTED)
        return false;
    if (machine->may_goto_budget == 0)
        return FAIL(error, "the result depends on when may_goto runs out");
    if (shadow.registers[0] != SHADE_NUMBER)
        return depends(error, "the result");
    return all_are(shadow.memory, machine->memory_size, SHADE_NUMBER) ||
           depends(error, "the memory afterwards");
}
