/* A program is a few statements over a few local words at the bottom of the stack. Operands are
 * chosen by what an instruction uses them for, so that most programs run to their end, and results
 * go to storage or logs, where they show. Now and then a program is wrong on purpose. */
#include "isa/evm/fuzz/program.h"

enum {
    MOST_NESTING = 3,
    MOST_REACH = 16,
    FIRST_RESULT_SLOT = 16, /* those before it are used again and again */
    SCRATCH_SIZE = 192,
};

struct writer {
    const struct dice *dice;
    struct buffer code;
    int height;
    unsigned results;
    unsigned nesting;
};

/* A letter for each operand, the top first: Address, Gas, Index, Key, Number of a block, Offset,
 * Size, Value. Any other operand is any expression. */
static const char operand_roles[256][8] = {
    [EVM_SIGNEXTEND] = "I",
    [EVM_BYTE] = "I",
    [EVM_SHL... EVM_SAR] = "I",
    [EVM_KECCAK256] = "OS",
    [EVM_BALANCE] = "A",
    [EVM_CALLDATALOAD] = "O",
    [EVM_CALLDATACOPY] = "OOS",
    [EVM_CODECOPY] = "OOS",
    [EVM_EXTCODESIZE] = "A",
    [EVM_EXTCODECOPY] = "AOOS",
    [EVM_RETURNDATACOPY] = "OVV",
    [EVM_EXTCODEHASH] = "A",
    [EVM_BLOCKHASH] = "N",
    [EVM_BLOBHASH] = "K",
    [EVM_MLOAD... EVM_MSTORE8] = "O",
    [EVM_SLOAD] = "K",
    [EVM_SSTORE] = "KK",
    [EVM_TLOAD] = "K",
    [EVM_TSTORE] = "K",
    [EVM_MCOPY] = "OOS",
    [EVM_LOG0... EVM_LOG4] = "OS",
    [EVM_CALL] = "GAVOSOS",
    [EVM_CALLCODE] = "GAVOSOS",
    [EVM_DELEGATECALL] = "GAOSOS",
    [EVM_STATICCALL] = "GAOSOS",
    [EVM_RETURN] = "OS",
    [EVM_REVERT] = "OS",
    [EVM_SELFDESTRUCT] = "A",
    [EVM_CREATE] = "VOS",
    [EVM_CREATE2] = "VOSK",
};

static const uint8_t calls[] = {EVM_CALL, EVM_CALL, EVM_CALLCODE, EVM_DELEGATECALL, EVM_STATICCALL};

static void emit(struct writer *writer, uint8_t opcode)
{
    buffer_append(&writer->code, &opcode, 1);
    writer->height += evm_opcodes[opcode].outputs - evm_opcodes[opcode].inputs;
}

static void push_sized(struct writer *writer, struct word value, size_t size)
{
    uint8_t bytes[WORD_SIZE];
    word_store(bytes, value);
    emit(writer, EVM_PUSH0 + size);
    buffer_append(&writer->code, bytes + WORD_SIZE - size, size);
}

static void push(struct writer *writer, struct word value)
{
    size_t size = word_byte_length(value);
    push_sized(writer, value,
               size + (one_in(writer->dice, 16) ? below(writer->dice, WORD_SIZE + 1 - size) : 0));
}

static void push_number(struct writer *writer, uint64_t number)
{
    push(writer, word_of(number));
}

/* Returns the place to give to land(). */
static size_t push_target(struct writer *writer)
{
    push_sized(writer, WORD_ZERO, 2);
    return writer->code.size;
}

static void land(struct writer *writer, size_t push_end)
{
    size_t target = writer->code.size + one_in(writer->dice, 300);
    writer->code.data[push_end - 2] = target >> 8;
    writer->code.data[push_end - 1] = target;
    emit(writer, EVM_JUMPDEST);
}

static void write_expression(struct writer *writer, unsigned depth);

static struct word random_operand(const struct dice *dice, char role)
{
    static const uint32_t gases[] = {0, 100, 2300, 2301, 7000, 25000, 60000, UINT32_MAX};
    switch (role) {
    case 'A': {
        struct word address = random_address(dice);
        address.limbs[3] = one_in(dice, 20);
        return address;
    }
    case 'G':
        return one_in(dice, 2) ? word_of(100000) : word_of(RANDOM_ITEM(dice->random, gases));
    case 'I':
        return word_of(below(dice, one_in(dice, 2) ? 34 : 260));
    case 'K':
        return word_of(below(dice, 3));
    case 'N':
        return word_of(one_in(dice, 2) ? below(dice, 3) : 255 + below(dice, 4));
    case 'V':
        return word_of(one_in(dice, 2) ? 0 : below(dice, one_in(dice, 4) ? 2000 : 3));
    default:
        if (one_in(dice, 2))
            return word_of(WORD_SIZE * below(dice, 3));
        return word_of(below(dice, one_in(dice, 30) ? 40000 : SCRATCH_SIZE / 2));
    }
}

static void write_operand(struct writer *writer, char role, unsigned depth)
{
    /* A wild offset ends the frame, and a wild address may be a precompile that one side lacks. */
    if (!role || (role != 'A' && one_in(writer->dice, strchr("OS", role) ? 150 : 8)))
        write_expression(writer, depth);
    else if (role == 'A' && one_in(writer->dice, 10))
        emit(writer, one_in(writer->dice, 2) ? EVM_ADDRESS : EVM_CALLER);
    else
        push(writer, random_operand(writer->dice, role));
}

static void apply(struct writer *writer, uint8_t opcode, unsigned depth)
{
    for (size_t i = evm_opcodes[opcode].inputs; i-- > 0;)
        write_operand(writer, operand_roles[opcode][i], depth);
    emit(writer, opcode);
}

static uint8_t random_opcode(const struct dice *dice, unsigned outputs)
{
    for (;;) {
        bool is_arithmetic = outputs && one_in(dice, 2);
        uint8_t opcode = below(dice, is_arithmetic ? EVM_KECCAK256 : EVM_PUSH0);
        bool exists = evm_opcode_exists(opcode, one_in(dice, 10) ? EVM_LATEST_FORK : dice->fork);
        bool is_flow = opcode == EVM_STOP || opcode == EVM_JUMP || opcode == EVM_JUMPI;
        if (exists && !is_flow && evm_opcodes[opcode].outputs == outputs &&
            (opcode != EVM_RETURNDATACOPY || one_in(dice, 6)))
            return opcode;
    }
}

static void write_expression(struct writer *writer, unsigned depth)
{
    const struct dice *dice = writer->dice;
    if (depth > 0 && !one_in(dice, 4))
        apply(writer, random_opcode(dice, 1), depth - 1);
    else if (writer->height > 0 && one_in(dice, 3))
        emit(writer, EVM_DUP1 + below(dice, smaller_of(writer->height, MOST_REACH)));
    else
        push(writer, random_word(dice));
}

static void show_result(struct writer *writer)
{
    if (one_in(writer->dice, 8)) {
        push_number(writer, WORD_SIZE * below(writer->dice, 3));
        emit(writer, EVM_MSTORE);
    } else if (one_in(writer->dice, 2)) {
        push_number(writer, 0);
        push_number(writer, 0);
        emit(writer, EVM_LOG1);
    } else {
        push_number(writer, FIRST_RESULT_SLOT + writer->results++);
        emit(writer, EVM_SSTORE);
    }
}

static void show_return_data(struct writer *writer)
{
    emit(writer, EVM_RETURNDATASIZE);
    push_number(writer, one_in(writer->dice, 40));
    push_number(writer, 0);
    emit(writer, EVM_RETURNDATACOPY);
    emit(writer, EVM_RETURNDATASIZE);
    push_number(writer, 0);
    emit(writer, EVM_LOG0);
}

static void place_in_memory(struct writer *writer, struct bytes bytes)
{
    for (size_t at = 0; at < bytes.size; at += WORD_SIZE) {
        uint8_t chunk[WORD_SIZE] = {0};
        memcpy(chunk, bytes.data + at, smaller_of(WORD_SIZE, bytes.size - at));
        push(writer, word_load(chunk));
        push_number(writer, at);
        emit(writer, EVM_MSTORE);
    }
}

static void call_precompile(struct writer *writer)
{
    struct word address = random_precompile(writer->dice);
    struct bytes input = random_precompile_input(writer->dice, address);
    uint8_t opcode = RANDOM_ITEM(writer->dice->random, calls);
    place_in_memory(writer, input);
    write_operand(writer, 'S', 0);
    write_operand(writer, 'O', 0);
    push_number(writer, input.size + one_in(writer->dice, 20));
    push_number(writer, 0);
    if (opcode == EVM_CALL || opcode == EVM_CALLCODE)
        push_number(writer, one_in(writer->dice, 8));
    push(writer, address);
    write_operand(writer, 'G', 0);
    emit(writer, opcode);
    show_result(writer);
    show_return_data(writer);
}

static struct bytes write_program(const struct dice *dice, unsigned nesting, bool is_init_code);

static void create_and_use(struct writer *writer)
{
    static const uint8_t looks[] = {EVM_EXTCODEHASH, EVM_EXTCODESIZE, EVM_BALANCE};
    const struct dice *dice = writer->dice;
    struct bytes init_code = write_program(dice, writer->nesting + 1, true);
    uint8_t opcode = one_in(dice, 2) ? EVM_CREATE : EVM_CREATE2;
    place_in_memory(writer, init_code);
    for (unsigned times = 1 + one_in(dice, 6); times > 0; times--) {
        if (opcode == EVM_CREATE2)
            push_number(writer, below(dice, 2));
        push_number(writer,
                    one_in(dice, 60) ? 2 * EVM_MAX_CODE_SIZE + below(dice, 2) : init_code.size);
        push_number(writer, 0);
        write_operand(writer, 'V', 0);
        emit(writer, opcode);
        if (one_in(dice, 2)) {
            for (const char *role = "SOSOV"; *role; role++)
                write_operand(writer, *role, 0);
            emit(writer, EVM_DUP6);
            write_operand(writer, 'G', 0);
            emit(writer, EVM_CALL);
            show_result(writer);
        }
        if (one_in(dice, 2))
            emit(writer, RANDOM_ITEM(dice->random, looks));
        show_result(writer);
    }
}

static void write_ending(struct writer *writer)
{
    static const uint8_t endings[] = {EVM_RETURN, EVM_RETURN, EVM_RETURN,       EVM_RETURN,
                                      EVM_RETURN, EVM_STOP,   EVM_SELFDESTRUCT, EVM_REVERT};
    apply(writer,
          one_in(writer->dice, 40) ? EVM_INVALID : RANDOM_ITEM(writer->dice->random, endings), 1);
}

static void write_statements(struct writer *writer, unsigned most);

static void write_branch(struct writer *writer)
{
    const struct dice *dice = writer->dice;
    unsigned depth = below(dice, 2);
    if (one_in(dice, 2))
        apply(writer, one_in(dice, 6) ? EVM_SUB : EVM_LT + below(dice, 5), depth);
    else
        write_expression(writer, 1);
    for (unsigned negations = below(dice, 3); negations > 0; negations--)
        emit(writer, EVM_ISZERO);
    size_t skip = push_target(writer);
    /* The target then comes from the stack, as a function's return address does. */
    for (unsigned swaps = 2 * one_in(dice, 4); swaps > 0; swaps--)
        emit(writer, EVM_SWAP1);
    bool is_certain = one_in(dice, 6);
    emit(writer, is_certain ? EVM_JUMP : EVM_JUMPI);
    write_statements(writer, 2);
    if (one_in(dice, 6))
        write_ending(writer);
    land(writer, skip);
    if (is_certain)
        emit(writer, EVM_POP);
}

/* The counter is in memory, beyond what statements usually write. Gas ends the loop if not. */
static void write_loop(struct writer *writer)
{
    uint64_t counter = SCRATCH_SIZE + WORD_SIZE * (20 + writer->nesting);
    size_t start = writer->code.size;
    emit(writer, EVM_JUMPDEST);
    write_statements(writer, 2);
    push_number(writer, 2 + below(writer->dice, 3));
    push_number(writer, counter);
    emit(writer, EVM_MLOAD);
    push_number(writer, 1);
    emit(writer, EVM_ADD);
    emit(writer, EVM_DUP1);
    push_number(writer, counter);
    emit(writer, EVM_MSTORE);
    emit(writer, EVM_LT);
    push_sized(writer, word_of(start), 2);
    emit(writer, EVM_JUMPI);
}

static void write_mistake(struct writer *writer)
{
    const struct dice *dice = writer->dice;
    if (one_in(dice, 2)) {
        buffer_append(&writer->code, &(uint8_t){below(dice, 256)}, 1);
        return;
    }
    /* Up to the stack's limit, or just past it. */
    int count = 1023 + (int)below(dice, 3) - writer->height;
    for (int i = 0; i < 2 * count; i++)
        emit(writer, i < count ? EVM_PUSH0 : EVM_POP);
}

static void write_simple_statement(struct writer *writer)
{
    const struct dice *dice = writer->dice;
    unsigned depth = below(dice, 3);
    switch (below(dice, 10)) {
    case 0:
        apply(writer, EVM_SSTORE, 1);
        break;
    case 1:
        apply(writer, EVM_LOG0 + below(dice, EVM_MAX_TOPICS + 1), 1);
        break;
    case 2:
    case 3:
        apply(writer, random_opcode(dice, 0), 1);
        break;
    case 4:
        write_expression(writer, 2);
        if (writer->height > 1)
            emit(writer, EVM_SWAP1 + below(dice, smaller_of(writer->height - 1, MOST_REACH)));
        if (one_in(dice, 2))
            emit(writer, EVM_POP);
        else
            show_result(writer);
        break;
    default:
        apply(writer, random_opcode(dice, 1), depth);
        show_result(writer);
    }
}

static void write_statements(struct writer *writer, unsigned most)
{
    const struct dice *dice = writer->dice;
    writer->nesting++;
    for (unsigned count = 1 + below(dice, most); count > 0; count--) {
        unsigned kind = below(dice, 32);
        bool may_nest = writer->nesting < MOST_NESTING;
        if (one_in(dice, 200)) {
            write_mistake(writer);
        } else if (kind < 5) {
            apply(writer, RANDOM_ITEM(dice->random, calls), 1);
            show_result(writer);
            if (one_in(dice, 2))
                show_return_data(writer);
        } else if (kind < 7 && may_nest) {
            call_precompile(writer);
        } else if (kind < 9 && may_nest) {
            create_and_use(writer);
        } else if (kind < 12 && may_nest) {
            write_branch(writer);
        } else if (kind < 13 && may_nest) {
            write_loop(writer);
        } else {
            write_simple_statement(writer);
        }
    }
    writer->nesting--;
}

static void return_code(struct writer *writer)
{
    const struct dice *dice = writer->dice;
    struct bytes code = write_program(dice, MOST_NESTING, false);
    if (one_in(dice, 20))
        code = (struct bytes){(const uint8_t *)EVM_DELEGATION_PREFIX, 1 + below(dice, 3)};
    place_in_memory(writer, code);
    push_number(writer, one_in(dice, 40) ? EVM_MAX_CODE_SIZE + below(dice, 2) : code.size);
    push_number(writer, 0);
    emit(writer, EVM_RETURN);
}

static struct bytes write_program(const struct dice *dice, unsigned nesting, bool is_init_code)
{
    struct writer writer = {.dice = dice, .nesting = nesting};
    for (unsigned locals = nesting ? 0 : below(dice, one_in(dice, 3) ? 2 * MOST_REACH : 3);
         locals > 0; locals--)
        push(&writer, random_word(dice));
    write_statements(&writer, nesting ? 2 : 8);
    if (is_init_code && !one_in(dice, 4))
        return_code(&writer);
    else if (one_in(dice, 10))
        emit(&writer, EVM_PUSH0 + below(dice, WORD_SIZE + 1)); /* cut short by the code's end */
    else
        write_ending(&writer);
    struct bytes code = arena_copy_bytes(dice->arena, buffer_bytes(&writer.code));
    buffer_free(&writer.code);
    return code;
}

struct bytes random_program(const struct dice *dice, bool is_init_code)
{
    return write_program(dice, 0, is_init_code);
}
