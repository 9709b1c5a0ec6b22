/* Text becomes a list of items, each of a known size, and labels are filled in at the end. The
 * arguments in `add(1, 2)` are pushed last first, as Yul does. */
#include "isa/evm/formats/assembly.h"

#include "isa/support/table.h"

#include <ctype.h>
#include <strings.h>

enum {
    LABEL_SIZE = 2,
    MOST_NESTING = 64,
    MOST_ITEMS = 1000 * 1000,
};

struct item {
    struct bytes bytes;
    struct text label; /* with no bytes it is defined here; otherwise they push it */
    unsigned line;
    size_t pc;
};

struct assembler {
    struct arena *arena; /* for the items */
    struct line_reader *reader;
    struct error *error;
    struct text line;
    struct item *items;
    size_t count;
};

static bool is_punctuation(char character)
{
    return character && strchr("(),:", character);
}

/* Empty at the end. */
static struct text peek_token(struct assembler *assembler)
{
    assembler->line = text_trim(assembler->line);
    if (assembler->line.size == 0 && !line_reader_next(assembler->reader, &assembler->line))
        assembler->line = text_of("");
    struct text token = {assembler->line.data, 0};
    while (token.size < assembler->line.size && !is_punctuation(token.data[token.size]) &&
           (token.size == 0 || isgraph((uint8_t)token.data[token.size])))
        token.size++;
    token.size += token.size == 0 && assembler->line.size > 0;
    return token;
}

static struct text take_token(struct assembler *assembler)
{
    struct text token = peek_token(assembler);
    assembler->line = text_after(assembler->line, token.size);
    return token;
}

/* Only from the same line, so that a fault is reported where it stands. */
static bool take_mark(struct assembler *assembler, const char *mark)
{
    assembler->line = text_trim(assembler->line);
    return text_take_prefix(&assembler->line, mark);
}

static void add_item(struct assembler *assembler, struct bytes bytes, struct text label)
{
    struct item item = {arena_copy_bytes(assembler->arena, bytes), label, assembler->reader->number,
                        0};
    ARENA_APPEND(assembler->arena, assembler->items, assembler->count, item);
}

static bool is_name(struct text token)
{
    return token.size && (isalpha((uint8_t)token.data[0]) || token.data[0] == '_');
}

static bool has_room(const struct assembler *assembler)
{
    return assembler->count <= MOST_ITEMS ||
           FAIL(assembler->error, "code has at most %d instructions and labels", MOST_ITEMS);
}

/* A `size` of -1 asks for the smallest. */
static bool add_push(struct assembler *assembler, struct text operand, int size)
{
    struct word value = WORD_ZERO;
    bool is_label = is_name(operand);
    if (operand.size == 0)
        return FAIL(assembler->error, "a number or a label is missing at the end");
    if (!is_label && !word_parse(operand, &value, assembler->error))
        return false;
    if (size < 0)
        size = is_label ? LABEL_SIZE : (int)word_byte_length(value);
    if ((int)word_byte_length(value) > size)
        return FAIL(assembler->error, "%.*s does not fit in PUSH%d", TEXT_ARGUMENTS(operand), size);
    uint8_t bytes[1 + WORD_SIZE];
    word_store(bytes + 1, value);
    bytes[WORD_SIZE - size] = EVM_PUSH0 + size;
    add_item(assembler, (struct bytes){bytes + WORD_SIZE - size, 1 + size},
             is_label ? operand : (struct text){0});
    return true;
}

static void reverse_from(struct assembler *assembler, size_t start)
{
    for (size_t end = assembler->count; start + 1 < end; start++, end--) {
        struct item first = assembler->items[start];
        assembler->items[start] = assembler->items[end - 1];
        assembler->items[end - 1] = first;
    }
}

/* After the opening parenthesis. It adds the items in reverse: the instruction comes first. */
static bool read_application(struct assembler *assembler, struct text name, unsigned nesting)
{
    int opcode = evm_opcode_named(name);
    if (opcode < 0 || (opcode > EVM_PUSH0 && opcode <= EVM_SWAP16))
        return FAIL(assembler->error, "'%.*s' is no instruction that takes arguments",
                    TEXT_ARGUMENTS(name));
    const struct evm_opcode_row *row = &evm_opcodes[opcode];
    if (nesting > MOST_NESTING)
        return FAIL(assembler->error, "parentheses nest more than %d deep", MOST_NESTING);
    if (nesting > 0 && row->outputs != 1)
        return FAIL(assembler->error, "%s leaves no value to use as an argument", row->name);
    add_item(assembler, (struct bytes){&(uint8_t){opcode}, 1}, (struct text){0});
    unsigned count = 0;
    for (bool has_more = !text_equals(peek_token(assembler), ")"); has_more; count++) {
        struct text token = take_token(assembler);
        if (!(take_mark(assembler, "(") ? read_application(assembler, token, nesting + 1)
                                        : add_push(assembler, token, -1)) ||
            !has_room(assembler))
            return false;
        has_more = take_mark(assembler, ",");
    }
    if (!text_equals(take_token(assembler), ")"))
        return FAIL(assembler->error, "the arguments of %s lack a ',' or their ')'", row->name);
    return count == row->inputs ||
           FAIL(assembler->error, "%s takes %u arguments, not %u", row->name, row->inputs, count);
}

static bool read_raw_bytes(struct assembler *assembler, struct text token)
{
    struct buffer bytes = {0};
    bool is_read = buffer_append_from_hex(&bytes, token, assembler->error);
    if (bytes.size)
        add_item(assembler, buffer_bytes(&bytes), (struct text){0});
    buffer_free(&bytes);
    return is_read;
}

static bool read_statement(struct assembler *assembler, struct text token)
{
    size_t start = assembler->count;
    int opcode = is_name(token) ? evm_opcode_named(token) : -1;
    if (is_name(token) && take_mark(assembler, ":")) {
        add_item(assembler, (struct bytes){0}, token);
    } else if (take_mark(assembler, "(")) {
        if (!read_application(assembler, token, 0))
            return false;
        reverse_from(assembler, start);
    } else if (text_equals_any_case(token, "PUSH") ||
               (opcode > EVM_PUSH0 && opcode <= EVM_PUSH32)) {
        if (text_trim(assembler->line).size == 0)
            return FAIL(assembler->error, "%.*s needs a number or a label", TEXT_ARGUMENTS(token));
        return add_push(assembler, take_token(assembler), opcode < 0 ? -1 : opcode - EVM_PUSH0);
    } else if (opcode >= 0) {
        add_item(assembler, (struct bytes){&(uint8_t){opcode}, 1}, (struct text){0});
    } else if (token.size >= 2 && strncasecmp(token.data, "0x", 2) == 0) {
        return read_raw_bytes(assembler, token);
    } else {
        return FAIL(assembler->error, "unknown instruction '%.*s'%s", TEXT_ARGUMENTS(token),
                    isdigit((uint8_t)token.data[0]) ? "; raw bytes start with 0x" : "");
    }
    return true;
}

static bool fault_at(struct assembler *assembler, const struct item *item, const char *fault)
{
    assembler->reader->number = item->line;
    return FAIL(assembler->error, "the label '%.*s' %s", TEXT_ARGUMENTS(item->label), fault);
}

static bool link_items(struct assembler *assembler, struct arena *arena, struct bytes *code)
{
    struct table labels = {0};
    size_t size = 0;
    FOR_EACH (item, assembler->items, assembler->count) {
        item->pc = size;
        size += item->bytes.size;
        if (item->bytes.size == 0 && table_add(assembler->arena, &labels, item->label, item))
            return fault_at(assembler, item, "is defined twice");
    }
    uint8_t *bytes = arena_allocate(arena, size + 1);
    for (size_t i = 0; i < assembler->count; i++) {
        const struct item *item = &assembler->items[i];
        memcpy(bytes + item->pc, item->bytes.data, item->bytes.size);
        if (item->bytes.size == 0 || item->label.size == 0)
            continue;
        const struct item *label = table_find(&labels, item->label);
        if (!label)
            return fault_at(assembler, item, "is not defined");
        size_t target = label->pc;
        for (size_t at = item->bytes.size - 1; at > 0; at--, target >>= 8)
            bytes[item->pc + at] = target;
        if (target)
            return fault_at(assembler, item, "is too far for this PUSH");
    }
    *code = (struct bytes){bytes, size};
    return true;
}

bool evm_assemble(struct arena *arena, struct line_reader *reader, struct bytes *code,
                  struct error *error)
{
    struct arena scratch = {0};
    struct assembler assembler = {&scratch, reader, error, .line = text_of("")};
    bool is_read = true;
    for (struct text token; is_read && (token = take_token(&assembler)).size;)
        is_read = read_statement(&assembler, token) && has_room(&assembler);
    is_read = is_read && link_items(&assembler, arena, code);
    arena_free(&scratch);
    return is_read;
}

void evm_disassemble(struct buffer *out, struct bytes code, bool annotates)
{
    for (size_t pc = 0, size; pc < code.size; pc += size) {
        const char *name = evm_opcodes[code.data[pc]].name;
        size_t start = out->size;
        size = evm_instruction_size(code.data[pc]);
        if (name[0] && pc + size <= code.size) {
            buffer_printf(out, "%s%s", name, size > 1 ? " 0x" : "");
            buffer_append_hex(out, (struct bytes){code.data + pc + 1, size - 1}, "");
        } else {
            size = smaller_of(size, code.size - pc);
            buffer_append_string(out, "0x");
            buffer_append_hex(out, (struct bytes){code.data + pc, size}, "");
        }
        if (annotates)
            buffer_printf(out, "%*s # %zu", (int)(20 - smaller_of(out->size - start, 20)), "", pc);
        buffer_append_string(out, "\n");
    }
}
