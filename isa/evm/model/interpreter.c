/* The loop that runs a translation, with a jump from each operation straight to the next. */
#include "isa/evm/model/machine.h"

/* Name, words taken, result. Each leaves one word. */
#define COMPUTATIONS(X)                                                                            \
    X(PUSH_NUMBER, 0, word_of(at->number))                                                         \
    X(ADD, 2, word_add(top[0], top[-1]))                                                           \
    X(ADD_NUMBER, 1, word_add(top[0], word_of(at->number)))                                        \
    X(SUB, 2, word_subtract(top[0], top[-1]))                                                      \
    X(MUL, 2, word_multiply(top[0], top[-1]))                                                      \
    X(LT, 2, word_of(word_less(top[0], top[-1])))                                                  \
    X(GT, 2, word_of(word_less(top[-1], top[0])))                                                  \
    X(SLT, 2, word_of(word_signed_less(top[0], top[-1])))                                          \
    X(SGT, 2, word_of(word_signed_less(top[-1], top[0])))                                          \
    X(EQ, 2, word_of(word_equal(top[0], top[-1])))                                                 \
    X(ISZERO, 1, word_of(word_is_zero(top[0])))                                                    \
    X(AND, 2, word_and(top[0], top[-1]))                                                           \
    X(AND_WORD, 1, word_and(top[0], word_after(at)))                                               \
    X(OR, 2, word_or(top[0], top[-1]))                                                             \
    X(XOR, 2, word_xor(top[0], top[-1]))                                                           \
    X(NOT, 1, word_not(top[0]))                                                                    \
    X(SHL, 2, word_shift_left(top[-1], word_clamped(top[0])))                                      \
    X(SHL_NUMBER, 1, word_shift_left(top[0], at->number))                                          \
    X(SHR, 2, word_shift_right(top[-1], word_clamped(top[0])))                                     \
    X(SHR_NUMBER, 1, word_shift_right(top[0], at->number))

/* Name, words taken, when it jumps. */
#define BRANCHES(X)                                                                                \
    X(IF_TO, 1, !word_is_zero(top[0]))                                                             \
    X(IF_ZERO_TO, 1, word_is_zero(top[0]))                                                         \
    X(IF_EQUAL_TO, 2, word_equal(top[0], top[-1]))                                                 \
    X(IF_UNEQUAL_TO, 2, !word_equal(top[0], top[-1]))                                              \
    X(IF_LESS_TO, 2, word_less(top[0], top[-1]))                                                   \
    X(IF_NOT_LESS_TO, 2, !word_less(top[0], top[-1]))                                              \
    X(IF_GREATER_TO, 2, word_less(top[-1], top[0]))                                                \
    X(IF_NOT_GREATER_TO, 2, !word_less(top[-1], top[0]))

WORD_INLINE struct word word_after(const struct operation *at)
{
    struct word word;
    memcpy(&word, at + 1, sizeof word);
    return word;
}

/* Words pass by value only inside these small functions. In the loop itself, gcc cannot see that
 * the copies are dead, and they would take half of its time. */
#define DEFINE_COMPUTATION(name, inputs, result)                                                   \
    WORD_INLINE void compute_##name(struct word *top, const struct operation *at)                  \
    {                                                                                              \
        (void)at;                                                                                  \
        put(top + 1 - (inputs), result);                                                           \
    }
COMPUTATIONS(DEFINE_COMPUTATION)

#define DEFINE_BRANCH(name, inputs, condition)                                                     \
    WORD_INLINE bool takes_##name(const struct word *top)                                          \
    {                                                                                              \
        return condition;                                                                          \
    }
BRANCHES(DEFINE_BRANCH)

WORD_INLINE void put_number(struct word *place, uint64_t number)
{
    put(place, word_of(number));
}

WORD_INLINE uint64_t number_at(const struct word *place)
{
    return word_clamped(*place);
}

WORD_INLINE void load(struct word *place, const uint8_t *bytes)
{
    put(place, word_load(bytes));
}

WORD_INLINE void store(uint8_t *bytes, const struct word *place)
{
    word_store(bytes, *place);
}

WORD_INLINE void exchange(struct word *left, struct word *right)
{
    limb_pair *first = (limb_pair *)left;
    limb_pair *second = (limb_pair *)right;
    limb_pair low = first[0];
    limb_pair high = first[1];
    first[0] = second[0];
    first[1] = second[1];
    second[0] = low;
    second[1] = high;
}

static void load_padded(struct word *place, struct bytes source, uint64_t offset)
{
    uint8_t padded[WORD_SIZE];
    copy_padded(padded, source, offset, sizeof padded);
    load(place, padded);
}

static void watch_step(const struct frame *frame, const struct operation *operation,
                       const struct word *top, uint64_t gas)
{
    const struct evm *evm = frame->evm;
    struct evm_step step = {
        .pc = operation->pc,
        .opcode = operation->opcode,
        .gas = gas,
        .refund = evm->refund,
        .stack = frame->stack + 1,
        .stack_size = top - frame->stack,
        .memory = buffer_bytes(&frame->memory),
        .return_data = frame->return_data,
    };
    evm->hooks.step(evm->hooks.owner, &frame->seen, &step);
}

static ending block_fault(const struct operation *block, size_t stack_size)
{
    if (stack_size < (size_t)block->reach)
        return HALT_STACK_UNDERFLOW;
    return stack_size * WORD_SIZE - block->least_stack > block->stack_range ? HALT_STACK_OVERFLOW
                                                                            : HALT_OUT_OF_GAS;
}

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define BYTES_FROM(pointer, bytes) ((__typeof__(pointer))((const char *)(pointer) + (bytes)))

#define NEXT(count)                                                                                \
    do {                                                                                           \
        at += (count);                                                                             \
        goto *handlers[at->kind];                                                                  \
    } while (0)

#define END(why)                                                                                   \
    do {                                                                                           \
        end = (why);                                                                               \
        goto finish;                                                                               \
    } while (0)

/* Jumps do the work of their target's BLOCK, which saves a dispatch. */
#define ENTER(block)                                                                               \
    do {                                                                                           \
        at = (block);                                                                              \
        if (UNLIKELY((size_t)((char *)top - (char *)frame->stack) - at->least_stack >              \
                     at->stack_range) ||                                                           \
            UNLIKELY(__builtin_sub_overflow(gas, at->gas, &gas)))                                  \
            goto refuse_block;                                                                     \
        NEXT(1);                                                                                   \
    } while (0)

#define HANDLE_COMPUTATION(name, inputs, result)                                                   \
    do_##name : compute_##name(top, at);                                                           \
    top += 1 - (inputs);                                                                           \
    NEXT(DO_##name == DO_AND_WORD ? 1 + OPERATIONS_IN_WORD : 1);

#define HANDLE_BRANCH(name, inputs, condition)                                                     \
    do_##name : top -= (inputs);                                                                   \
    if (takes_##name(top + (inputs)))                                                              \
        ENTER(BYTES_FROM(at, at->distance));                                                       \
    ENTER(at + 1);

#define CALL_OUT(call)                                                                             \
    do {                                                                                           \
        frame->gas = gas;                                                                          \
        end = (call);                                                                              \
        gas = frame->gas;                                                                          \
        if (UNLIKELY(end))                                                                         \
            goto finish;                                                                           \
    } while (0)

/* Memory is whole words, so an offset that is not near its end is safe. */
#define REACH_WORD(offset)                                                                         \
    do {                                                                                           \
        if (UNLIKELY((offset) >= frame->memory.size || (offset) + WORD_SIZE > frame->memory.size)) \
            CALL_OUT(grow_memory(frame, offset, WORD_SIZE));                                       \
    } while (0)

/* NOLINTNEXTLINE(readability-function-cognitive-complexity,readability-function-size): a table */
ending interpret(struct frame *frame)
{
    static const void *const handlers[] = {
#define HANDLER(name) [DO_##name] = &&do_##name,
        PLAIN_OPERATIONS(HANDLER) SPECIAL_OPERATIONS(HANDLER)
#undef HANDLER
    };
    const struct evm *evm = frame->evm;
    struct code *code = frame->code;
    if (!code->translations[evm->watch])
        code->translations[evm->watch] = translate(code_bytes(code), evm->rules.fork, evm->watch);
    const struct translation *translation = code->translations[evm->watch];
    const struct operation *at = (frame->at ? frame->at : translation->operations) + 1;
    struct word *top = frame->top;
    uint64_t gas = frame->gas;
    uint64_t offset;
    ending end;

do_BLOCK:
    ENTER(at);
do_CALL_OUT:
    if (UNLIKELY(evm->state.entry_count + evm->state.change_count > STATE_LIMIT))
        END(give_up(frame->evm, "its state passes the model's limit of 2,000,000 changes"));
    CALL_OUT(instructions[at->opcode](frame, top, at->opcode));
    top = BYTES_FROM(top, at->reach);
    NEXT(1);
do_STOP:
    END(END_RETURN);
do_HALT:
    END((ending)at->number);

    COMPUTATIONS(HANDLE_COMPUTATION);
    BRANCHES(HANDLE_BRANCH);

do_PUSH_WORD:
    memcpy(++top, at + 1, sizeof *top);
    NEXT(1 + OPERATIONS_IN_WORD);
do_DUP:
    top[1] = *BYTES_FROM(top, at->reach);
    top++;
    NEXT(1);
do_SWAP:
    exchange(top, BYTES_FROM(top, at->reach));
    NEXT(1);
do_SWAP_POP:
    *BYTES_FROM(top, at->reach) = *top;
    top--;
    NEXT(1);
do_POP:
    top--;
    NEXT(1);
do_POP_TWO:
    top -= 2;
    NEXT(1);

do_GAS:
    put_number(++top, gas);
    NEXT(1);
do_CALLER:
    *++top = frame->seen.caller;
    NEXT(1);
do_CALLVALUE:
    *++top = frame->seen.value;
    NEXT(1);
do_CALLDATASIZE:
    put_number(++top, frame->seen.input.size);
    NEXT(1);
do_CALLDATALOAD:
    offset = number_at(top);
    if (offset < frame->seen.input.size && offset + WORD_SIZE <= frame->seen.input.size)
        load(top, frame->seen.input.data + offset);
    else
        load_padded(top, frame->seen.input, offset);
    NEXT(1);

do_MLOAD:
    offset = number_at(top);
    REACH_WORD(offset);
    load(top, frame->memory.data + offset);
    NEXT(1);
do_MLOAD_NUMBER:
    REACH_WORD(at->number);
    load(++top, frame->memory.data + at->number);
    NEXT(1);
do_MSTORE:
    offset = number_at(top);
    REACH_WORD(offset);
    store(frame->memory.data + offset, top - 1);
    top -= 2;
    NEXT(1);
do_MSTORE_NUMBER:
    REACH_WORD(at->number);
    store(frame->memory.data + at->number, top--);
    NEXT(1);

do_JUMPI:
    top -= 2;
    if (takes_IF_ZERO_TO(top + 1))
        ENTER(at + 1);
    offset = number_at(top + 2);
    goto jump;
do_JUMP:
    offset = number_at(top--);
jump:
    if (UNLIKELY(offset >= code->size || !translation->blocks[offset]))
        END(HALT_BAD_JUMP);
    ENTER(translation->operations + translation->blocks[offset]);
do_JUMP_TO:
    ENTER(BYTES_FROM(at, at->distance));

do_WATCH_STEP:
    watch_step(frame, at, top, gas);
    NEXT(1);
do_WATCH_COMPARE : {
    static const struct word zero;
    evm->hooks.compare(evm->hooks.owner, &frame->seen, at->pc, at->opcode, top,
                       at->opcode == EVM_ISZERO ? &zero : top - 1);
    NEXT(1);
}
do_WATCH_JUMP:
    evm->hooks.jump(evm->hooks.owner, &frame->seen, at->pc, top);
    NEXT(1);
do_WATCH_BRANCH:
    evm->hooks.branch(evm->hooks.owner, &frame->seen, at->pc, BYTES_FROM(top, at->reach));
    if (UNLIKELY(evm->is_interrupted))
        END(HALT_OUT_OF_GAS);
    NEXT(1);

refuse_block:
    end = block_fault(at, top - frame->stack);
finish:
    frame->gas = gas;
    frame->at = at;
    frame->top = end == END_DESCEND ? BYTES_FROM(top, at->reach) : top;
    return end;
}
