#include "isa/evm/solidity/run/watch.h"

#include "isa/evm/solidity/messages.h"

#include <ctype.h>

enum {
    FREE_MEMORY_POINTER = 0x40,
    /* With more than this left, gas ran out at one stroke, on memory. An optimiser may cause that,
     * by taking a load out of a loop. */
    DEAREST_INSTRUCTION = 40 * 1000,
};

enum mark {
    MARK_NONE,
    MARK_GAS,
    MARK_CODE_SIZE,
    MARK_CODE,
    MARK_MEMORY_SIZE,
    MARK_SALTED,
    MARK_KINDS,
    MARK_COMPUTED = 0x80, /* with one of the above: arithmetic has been done on it */
};

static const char *const caveats[MARK_KINDS] = {
    [MARK_GAS] = "it uses the gas left",
    [MARK_CODE_SIZE] = "it uses the size of code",
    [MARK_CODE] = "it inspects code",
    [MARK_MEMORY_SIZE] = "it uses the size of memory",
    [MARK_SALTED] = "it uses an address that depends on code",
};

static void raise_caveat(struct watch *watch, const char *caveat)
{
    watch->seen.caveat = watch->seen.caveat ? watch->seen.caveat : caveat;
}

static struct word operand(const struct evm_step *step, size_t index)
{
    return step->stack[step->stack_size - 1 - index];
}

static void set_mark(struct watched_frame *watched, size_t place, uint8_t mark)
{
    watched->marked += (mark != MARK_NONE) - (watched->marks[place] != MARK_NONE);
    watched->marks[place] = mark;
}

static bool is_salted(const struct watch *watch, struct word address)
{
    for (size_t i = 0; i < watch->created_count; i++)
        if (watch->created[i].is_salted && word_equal(watch->created[i].address, address))
            return true;
    return false;
}

static bool names_code(const struct watch *watch, const struct evm_step *step)
{
    return evm_account(watch->evm, word_to_address(operand(step, 0))).code.size > 0;
}

/* Data follows the instructions, after an INVALID that no jump passes. */
static size_t instructions_size(struct bytes code)
{
    size_t furthest_target = 0;
    size_t pc = 0;
    for (; pc < code.size && (code.data[pc] != EVM_INVALID || pc < furthest_target);
         pc += evm_instruction_size(code.data[pc])) {
        uint64_t pushed = evm_is_push(code.data[pc]) ? word_clamped(evm_pushed_word(code, pc)) : 0;
        if (pushed < code.size && code.data[pushed] == EVM_JUMPDEST)
            furthest_target = larger_of(furthest_target, pushed);
    }
    return pc;
}

/* What compilers keep after the code, besides other contracts: large constants, and strings. */
static bool is_constant(struct bytes code, size_t offset, size_t size)
{
    size_t printable = 0;
    while (offset + printable < code.size && printable < size &&
           isprint(code.data[offset + printable]))
        printable++;
    return (size == WORD_SIZE || printable == size) && offset >= instructions_size(code);
}

static void copy_code(struct watch *watch, struct watched_frame *watched,
                      const struct evm_frame *frame, const struct evm_step *step)
{
    uint64_t offset = word_clamped(operand(step, 1));
    uint64_t size = word_clamped(operand(step, 2));
    if (size == 0 || offset >= watched->program_size || is_constant(frame->code, offset, size))
        return;
    if (watched->copy_size > 0)
        raise_caveat(watch, caveats[MARK_CODE]);
    watched->copy_offset = word_clamped(operand(step, 0));
    watched->copy_size = size;
}

/* Whether the memory that the operands from `index` name starts with the copied code. */
static bool takes_copy(const struct watched_frame *watched, const struct evm_step *step,
                       size_t index)
{
    return word_clamped(operand(step, index)) == watched->copy_offset &&
           word_clamped(operand(step, index + 1)) >= watched->copy_size;
}

static bool reads_copy(const struct watched_frame *watched, uint64_t offset, uint64_t size)
{
    return watched->copy_size > 0 && (offset - watched->copy_offset < watched->copy_size ||
                                      watched->copy_offset - offset < size);
}

static uint8_t begin_creation(struct watch *watch, struct watched_frame *watched,
                              const struct evm_frame *frame, const struct evm_step *step)
{
    watch->next_program_size = 0;
    if (takes_copy(watched, step, 1)) {
        watch->next_program_size = watched->copy_size;
        watched->copy_size = 0;
    }
    watch->is_next_salted = step->opcode == EVM_CREATE2 || is_salted(watch, frame->address);
    return watch->is_next_salted ? MARK_SALTED : MARK_NONE;
}

static void note_allocation(struct sightings *seen, const struct evm_step *step)
{
    if (word_clamped(operand(step, 0)) == FREE_MEMORY_POINTER &&
        seen->allocation_count < MOST_ALLOCATIONS)
        seen->allocations[seen->allocation_count++] = word_clamped(operand(step, 1));
}

/* Follows what the instruction does with code, and returns the mark of what it pushes. */
static uint8_t mark_of_instruction(struct watch *watch, struct watched_frame *watched,
                                   const struct evm_frame *frame, const struct evm_step *step)
{
    switch (step->opcode) {
    case EVM_GAS:
        return MARK_GAS;
    case EVM_CODESIZE:
        return MARK_CODE_SIZE;
    case EVM_PC:
        return MARK_CODE;
    case EVM_MSIZE:
        return MARK_MEMORY_SIZE;
    case EVM_EXTCODESIZE:
        return names_code(watch, step) ? MARK_CODE_SIZE : MARK_NONE;
    case EVM_EXTCODEHASH:
        return names_code(watch, step) ? MARK_CODE : MARK_NONE;
    case EVM_ADDRESS:
        return is_salted(watch, frame->address) ? MARK_SALTED : MARK_NONE;
    case EVM_CALLER:
        return is_salted(watch, frame->caller) ? MARK_SALTED : MARK_NONE;
    case EVM_CREATE:
    case EVM_CREATE2:
        return begin_creation(watch, watched, frame, step);
    case EVM_EXTCODECOPY:
        if (names_code(watch, step))
            raise_caveat(watch, caveats[MARK_CODE]);
        break;
    case EVM_CODECOPY:
        copy_code(watch, watched, frame, step);
        break;
    case EVM_MLOAD:
    case EVM_KECCAK256:
        if (reads_copy(watched, word_clamped(operand(step, 0)),
                       step->opcode == EVM_MLOAD ? 1 : word_clamped(operand(step, 1))))
            raise_caveat(watch, caveats[MARK_CODE]);
        break;
    case EVM_MSTORE:
        if (watch->notes_allocations)
            note_allocation(&watch->seen, step);
        break;
    case EVM_SLOAD:
    case EVM_SSTORE:
        watch->seen.touched_slots |= slot_bit(operand(step, 0));
        break;
    case EVM_RETURN:
        if (frame->is_create && takes_copy(watched, step, 0))
            watched->copy_size = 0;
        break;
    default:
        break;
    }
    return MARK_NONE;
}

static bool is_call(uint8_t opcode)
{
    return opcode == EVM_CALL || opcode == EVM_CALLCODE || opcode == EVM_DELEGATECALL ||
           opcode == EVM_STATICCALL;
}

static bool only_tests_for_zero(const struct evm_step *step, size_t index)
{
    bool compares = step->opcode == EVM_LT || step->opcode == EVM_GT || step->opcode == EVM_EQ;
    return step->opcode == EVM_ISZERO || (compares && word_is_zero(operand(step, !index)));
}

/* Whether nothing of the marked operand `index` shows in what the instruction does. */
static bool is_harmless(const struct watched_frame *watched, const struct evm_step *step,
                        size_t index, uint8_t mark)
{
    uint8_t opcode = step->opcode;
    if (opcode == EVM_POP)
        return true;
    if ((mark & ~MARK_COMPUTED) == MARK_GAS)
        return is_call(opcode) && index == 0;
    if (mark != MARK_CODE_SIZE && mark != MARK_SALTED)
        return false;
    if (only_tests_for_zero(step, index) || (opcode == EVM_JUMPI && index == 1))
        return true;
    if (mark == MARK_SALTED)
        return (is_call(opcode) && index == 1) || opcode == EVM_EXTCODESIZE ||
               opcode == EVM_BALANCE;
    /* Copying from past the end clears memory; a constructor measures its arguments. */
    return (opcode == EVM_CODECOPY && index == 1) ||
           (opcode == EVM_SUB && index == 0 &&
            word_clamped(operand(step, 1)) == watched->program_size);
}

static bool only_cleans_address(const struct evm_step *step, size_t index)
{
    return step->opcode == EVM_AND && word_equal(operand(step, !index), word_to_address(WORD_MAX));
}

/* Takes the marks off the operands, and returns the one that passes to the result. */
static uint8_t consume_operands(struct watch *watch, struct watched_frame *watched,
                                const struct evm_step *step)
{
    bool computes = step->opcode >= EVM_ADD && step->opcode <= EVM_CLZ;
    uint8_t passed = MARK_NONE;
    for (size_t index = 0; index < evm_opcodes[step->opcode].inputs; index++) {
        size_t place = step->stack_size - 1 - index;
        uint8_t mark = watched->marks[place];
        set_mark(watched, place, MARK_NONE);
        if (mark == MARK_NONE || is_harmless(watched, step, index, mark))
            continue;
        if (computes)
            passed = only_cleans_address(step, index) ? mark : mark | MARK_COMPUTED;
        else
            raise_caveat(watch, caveats[mark & ~MARK_COMPUTED]);
    }
    return passed;
}

static void on_step(void *owner, const struct evm_frame *frame, const struct evm_step *step)
{
    struct watch *watch = owner;
    struct watched_frame *watched = watch->frames[frame->depth];
    const struct evm_opcode_row *row = &evm_opcodes[step->opcode];
    watch->steps++;
    watch->gas_left = step->gas;
    if (step->stack_size < row->inputs)
        return;
    size_t lowest = step->stack_size - row->inputs;
    if (step->opcode >= EVM_PUSH0 && step->opcode <= EVM_SWAP16) {
        if (watched->marked == 0 || step->opcode < EVM_DUP1)
            return;
        uint8_t deep = watched->marks[lowest];
        if (step->opcode >= EVM_SWAP1)
            set_mark(watched, lowest, watched->marks[step->stack_size - 1]);
        set_mark(watched, lowest + row->outputs - 1, deep);
        return;
    }
    uint8_t passed = watched->marked > 0 ? consume_operands(watch, watched, step) : MARK_NONE;
    uint8_t own = mark_of_instruction(watch, watched, frame, step);
    if (own || passed)
        set_mark(watched, lowest, own ? own : passed);
}

static void on_enter(void *owner, const struct evm_frame *frame, uint64_t gas)
{
    (void)gas;
    struct watch *watch = owner;
    struct watched_frame **watched = &watch->frames[frame->depth];
    if (!*watched)
        *watched = arena_allocate(watch->arena, sizeof **watched);
    **watched = (struct watched_frame){.program_size = frame->code.size};
    if (!frame->is_create)
        return;
    if (watch->next_program_size > 0)
        (*watched)->program_size = watch->next_program_size;
    ARENA_APPEND(
        watch->arena, watch->created, watch->created_count,
        (struct created_account){frame->address, frame->depth > 0 && watch->is_next_salted});
}

static void on_leave(void *owner, const struct evm_frame *frame, const struct evm_exit *exit)
{
    struct watch *watch = owner;
    watch->seen.never_ends = exit->halt == HALT_OUT_OF_GAS && frame->depth == 0 &&
                             !watch->seen.caveat && watch->gas_left < DEAREST_INSTRUCTION;
    if (exit->halt == HALT_OUT_OF_GAS)
        raise_caveat(watch, "it runs out of gas");
    else if (exit->halt == HALT_STACK_OVERFLOW)
        raise_caveat(watch, "it overflows the stack");
    else if (watch->frames[frame->depth]->copy_size > 0)
        raise_caveat(watch, caveats[MARK_CODE]);
}

struct evm_hooks watch_hooks(struct watch *watch)
{
    return (struct evm_hooks){
        .owner = watch, .step = on_step, .enter = on_enter, .leave = on_leave};
}
