#include "isa/bpf/assembler.h"

#include "isa/bpf/limits.h"
#include "isa/bpf/sbpf_keys.h"

#include <ctype.h>

enum {
    MAX_MNEMONIC_SIZE = 32
};

struct label {
    size_t slot;
    unsigned line;
};

/* A use of a label. */
struct reference {
    struct text name;
    size_t slot;
    struct place place;
};

/* One line on its way to one or two slots. */
struct statement {
    const struct bpf_form *form;
    struct bpf_instruction slots[2];
    struct text label; /* its target, if that is a label */
};

static const struct {
    const char *alias;
    const char *mnemonic;
} aliases[] = {
    {"call helper", "call"},
    {"callx", "call"},
    {"hor", "hor64"},
    {"uhmul", "uhmul64"},
    {"shmul", "shmul64"},
    {"swap16", "bswap16"},
    {"swap32", "bswap32"},
    {"swap64", "bswap64"},
    {"lock fetch xchg", "lock xchg"},
    {"lock fetch xchg32", "lock xchg32"},
    {"lock fetch cmpxchg", "lock cmpxchg"},
    {"lock fetch cmpxchg32", "lock cmpxchg32"},
};

bool fail_at_place(struct error *error, struct place place)
{
    return FAIL_AT(error, "%s:%u: ", place.path, place.line);
}

static size_t forms_spelled(enum bpf_dialect dialect, const char *name,
                            const struct bpf_form *forms[])
{
    size_t count = bpf_forms_named(dialect, name, forms);
    if (count > 0)
        return count;
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcmp(aliases[i].alias, name) == 0)
            return bpf_forms_named(dialect, aliases[i].mnemonic, forms);
    /* add64 is add, and the like, wherever there is an add32. */
    size_t size = strlen(name);
    if (size < 3 || strcmp(name + size - 2, "64") != 0)
        return 0;
    char other[MAX_MNEMONIC_SIZE + 1];
    char *width = mempcpy(other, name, size - 2);
    memcpy(width, "32", sizeof "32");
    if (forms_spelled(dialect, other, forms) == 0)
        return 0;
    *width = '\0';
    return forms_spelled(dialect, other, forms);
}

static bool may_go_on(struct text words)
{
    return text_equals(words, "call") || text_equals(words, "lock") ||
           text_equals(words, "lock fetch");
}

/* Takes the longest run of words that is a mnemonic and starts with the `size` bytes in `name`.
 * Returns the number of its forms. */
static size_t take_words(enum bpf_dialect dialect, char name[MAX_MNEMONIC_SIZE + 1], size_t size,
                         struct text *line, const struct bpf_form *forms[])
{
    struct text rest = text_trim(*line);
    for (; rest.size > 0 && (isalnum((uint8_t)rest.data[0]) || rest.data[0] == '_');
         rest = text_after(rest, 1)) {
        if (size == MAX_MNEMONIC_SIZE)
            return 0;
        name[size++] = (char)tolower((uint8_t)rest.data[0]);
    }
    name[size] = ' ';
    size_t count = 0;
    if (may_go_on((struct text){name, size}))
        count = take_words(dialect, name, size + 1, &rest, forms);
    name[size] = '\0';
    if (count == 0)
        count = forms_spelled(dialect, name, forms);
    if (count > 0)
        *line = rest;
    return count;
}

static size_t take_mnemonic(enum bpf_dialect dialect, struct text *line,
                            const struct bpf_form *forms[])
{
    char name[MAX_MNEMONIC_SIZE + 1];
    return take_words(dialect, name, 0, line, forms);
}

/* A word, a bracketed address, or a sign with its number. */
static struct text take_operand(struct text *rest)
{
    struct text operand = text_take_word(rest);
    const char *end = rest->data + rest->size;
    if (text_equals(operand, "+") || text_equals(operand, "-")) {
        text_take_word(rest);
    } else if (operand.size > 0 && operand.data[0] == '[') {
        *rest = (struct text){operand.data, (size_t)(end - operand.data)};
        text_take_until(rest, ']');
    }
    return (struct text){operand.data, (size_t)(rest->data - operand.data)};
}

static bool looks_like_register(struct text text)
{
    return text.size > 1 && (text.data[0] == '%' || (tolower((uint8_t)text.data[0]) == 'r' &&
                                                     isdigit((uint8_t)text.data[1])));
}

static bool parse_register(const struct bpf_assembler *assembler, struct text text, unsigned *out,
                           struct error *error)
{
    struct text digits = text;
    text_take_prefix(&digits, "%");
    bool is_named = (text_take_prefix(&digits, "r") || text_take_prefix(&digits, "R")) &&
                    (digits.size == 1 || digits.size == 2);
    *out = 0;
    for (size_t i = 0; is_named && i < digits.size; i++) {
        is_named = isdigit((uint8_t)digits.data[i]);
        *out = *out * 10 + (digits.data[i] - '0');
    }
    return (is_named && *out < (assembler->any_register ? ENCODABLE_REGISTERS : REGISTER_COUNT)) ||
           FAIL(error, "unknown register '%.*s'; BPF has r0 to r10", TEXT_ARGUMENTS(text));
}

/* Decimal must fit the field signed. Hexadecimal may also spell its bit pattern. */
static bool parse_field(struct text text, const char *field, unsigned bits, int64_t *out,
                        struct error *error)
{
    struct number number;
    if (!text_to_number(text, 10, &number, error))
        return false;
    uint64_t half = (uint64_t)1 << (bits - 1);
    uint64_t largest = number.negative ? half : number.hexadecimal ? 2 * half - 1 : half - 1;
    if (number.magnitude > largest)
        return FAIL(error, "%s '%.*s' is out of the signed %u-bit range", field,
                    TEXT_ARGUMENTS(text), bits);
    *out = (int64_t)number_bits(number);
    return true;
}

static bool parse_address(const struct bpf_assembler *assembler, struct text text, unsigned *base,
                          int64_t *offset, struct error *error)
{
    if (text.size < 2 || text.data[0] != '[' || text.data[text.size - 1] != ']')
        return FAIL(error, "'%.*s' is not an address such as [%%r1+4]", TEXT_ARGUMENTS(text));
    struct text inside = {text.data + 1, text.size - 2};
    struct text name = {inside.data, 0};
    while (name.size < inside.size && inside.data[name.size] != '+' &&
           inside.data[name.size] != '-')
        name.size++;
    struct text displacement = text_trim(text_after(inside, name.size));
    if (text_take_prefix(&displacement, "+") && displacement.size == 0)
        return FAIL(error, "address '%.*s' has no offset after its sign", TEXT_ARGUMENTS(text));
    return parse_register(assembler, text_trim(name), base, error) &&
           (displacement.size == 0 ||
            parse_field(text_trim(displacement), "offset", 16, offset, error));
}

static bool parse_operand(const struct bpf_assembler *assembler, enum bpf_operand operand,
                          struct text text, struct statement *statement, struct error *error)
{
    unsigned named_register = 0;
    int64_t value = 0;
    bool parsed = true;
    switch (operand) {
    case OPERAND_DST:
    case OPERAND_SRC:
        parsed = parse_register(assembler, text, &named_register, error);
        break;
    case OPERAND_IMM_REGISTER:
        parsed = parse_register(assembler, text, &named_register, error);
        value = named_register;
        break;
    case OPERAND_DST_ADDRESS:
    case OPERAND_SRC_ADDRESS:
        parsed = parse_address(assembler, text, &named_register, &value, error);
        break;
    case OPERAND_IMM:
        parsed = parse_field(text, "immediate", 32, &value, error);
        break;
    case OPERAND_IMM64:
        parsed = text_to_u64(text, 10, (uint64_t *)&value, error);
        statement->slots[1].imm = (int32_t)(value >> 32);
        break;
    default:
        if (text.data[0] == '+' || text.data[0] == '-')
            parsed = parse_field(text, "distance", operand & FIELD_IMM ? 32 : 16, &value, error);
        else
            statement->label = text;
    }
    struct bpf_instruction *slot = &statement->slots[0];
    if (operand & FIELD_DST)
        slot->dst = named_register;
    if (operand & FIELD_SRC)
        slot->src = named_register;
    if (operand & FIELD_OFFSET)
        slot->offset = (int16_t)value;
    if (operand & FIELD_IMM)
        slot->imm = (int32_t)value;
    return parsed;
}

/* The forms of a mnemonic differ only in whether an operand is a register or an immediate. */
static const struct bpf_form *choose_form(const struct bpf_form *forms[], size_t count,
                                          const struct text operands[])
{
    for (size_t candidate = 0; candidate + 1 < count; candidate++) {
        bool fits = true;
        for (size_t i = 0; i < MAX_OPERANDS; i++)
            if (forms[candidate]->operands[i] != forms[candidate + 1]->operands[i])
                fits &= (forms[candidate]->operands[i] != OPERAND_IMM) ==
                        looks_like_register(operands[i]);
        if (fits)
            return forms[candidate];
    }
    return forms[count - 1];
}

static bool explain_unknown(enum bpf_dialect dialect, struct text line, struct error *error)
{
    const struct bpf_form *forms[MAX_FORMS_A_MNEMONIC];
    for (enum bpf_dialect other = 0; dialect != DIALECT_EBPF && other < DIALECT_COUNT; other++)
        if (take_mnemonic(other, &line, forms) > 0)
            return FAIL(error, "%s has no '%s', though %s has", bpf_dialect_name(dialect),
                        forms[0]->mnemonic, bpf_dialect_name(other));
    return FAIL(error, "unknown mnemonic in '%.*s'", TEXT_ARGUMENTS(line));
}

static bool parse_instruction(const struct bpf_assembler *assembler, struct text line,
                              struct statement *statement, struct error *error)
{
    const struct bpf_form *forms[MAX_FORMS_A_MNEMONIC];
    size_t form_count = take_mnemonic(assembler->dialect, &line, forms);
    if (form_count == 0)
        return explain_unknown(assembler->dialect, line, error);

    struct text operands[MAX_OPERANDS] = {0};
    size_t given = 0;
    for (struct text operand; (operand = take_operand(&line)).size > 0; given++)
        if (given < MAX_OPERANDS)
            operands[given] = operand;

    const struct bpf_form *form = choose_form(forms, form_count, operands);
    size_t wanted = 0;
    while (wanted < MAX_OPERANDS && form->operands[wanted] != OPERAND_NONE)
        wanted++;
    if (given != wanted)
        return FAIL(error, "'%s' takes %zu operand%s, not %zu", form->mnemonic, wanted,
                    wanted == 1 ? "" : "s", given);
    statement->form = form;
    statement->slots[0] = form->fixed;
    for (size_t i = 0; i < wanted; i++)
        if (!parse_operand(assembler, form->operands[i], operands[i], statement, error))
            return false;
    return true;
}

static bool is_name(struct text text)
{
    return text.size > 0 && (isalpha((uint8_t)text.data[0]) || text.data[0] == '_') &&
           !looks_like_register(text);
}

/* Solana's tools write `syscall NAME`, and `call LABEL` for a local call. False for all else. */
static bool parse_sbpf_call(enum bpf_dialect dialect, struct text line, struct statement *statement)
{
    struct text mnemonic = text_take_word(&line);
    bool is_syscall = text_equals_any_case(mnemonic, "syscall");
    if (!is_syscall && !text_equals_any_case(mnemonic, "call"))
        return false;
    struct text name = text_take_word(&line);
    if (!is_name(name) || text_trim(line).size > 0)
        return false;
    statement->form = bpf_form_named(dialect, is_syscall ? "call" : "call local", 0);
    statement->slots[0] = statement->form->fixed;
    if (is_syscall)
        statement->slots[0].imm = (int32_t)sbpf_hash(bytes_of_text(name));
    else
        statement->label = name;
    return true;
}

/* `.slot WORD` spells any slot, opcode in the low byte. */
static bool parse_statement(const struct bpf_assembler *assembler, struct text line,
                            struct statement *statement, struct error *error)
{
    if (!text_take_prefix(&line, ".slot"))
        return (assembler->dialect != DIALECT_EBPF &&
                parse_sbpf_call(assembler->dialect, line, statement)) ||
               parse_instruction(assembler, line, statement, error);
    uint64_t word;
    if (!text_to_u64(text_trim(line), 10, &word, error))
        return false;
    memcpy(statement->slots, &word, sizeof word);
    return true;
}

static bool define_label(struct bpf_assembler *assembler, struct text name, unsigned line,
                         struct error *error)
{
    struct text rest = name;
    if (name.size == 0 || text_take_word(&rest).size != name.size)
        return FAIL(error, "'%.*s:' is not a label, which is one word", TEXT_ARGUMENTS(name));
    if (assembler->labels.count == BPF_MAX_SLOTS)
        return FAIL(error, "the program has more than the limit of %d labels", BPF_MAX_SLOTS);
    struct label *label = arena_allocate(assembler->arena, sizeof *label);
    *label = (struct label){assembler->slot_count, line};
    const struct label *earlier = table_add(assembler->arena, &assembler->labels, name, label);
    return !earlier || FAIL(error, "label '%.*s' is also defined on line %u", TEXT_ARGUMENTS(name),
                            earlier->line);
}

/* `;` and `//` start a comment in other assemblers, and mean nothing else here. Takes what stands
 * before it, and counts the colons in that. */
static struct text take_code(struct text *line, size_t *colons)
{
    struct text code = {line->data, 0};
    for (*colons = 0; code.size < line->size; code.size++) {
        const char *at = &line->data[code.size];
        if (*at == ';' || (*at == '/' && code.size + 1 < line->size && at[1] == '/'))
            break;
        *colons += *at == ':';
    }
    *line = text_after(*line, code.size);
    return code;
}

/* `mov r0, 1; add r0, 2` may be meant as two instructions. */
static bool starts_with_instruction(const struct bpf_assembler *assembler, struct text comment)
{
    struct error ignored;
    return text_take_prefix(&comment, ";") &&
           parse_statement(assembler, text_trim(take_code(&comment, &(size_t){0})),
                           &(struct statement){0}, &ignored);
}

static bool assemble_line(struct bpf_assembler *assembler, struct text line, struct place place,
                          struct error *error)
{
    size_t labels;
    struct text code = take_code(&line, &labels);
    for (; labels > 0; labels--)
        if (!define_label(assembler, text_trim(text_take_until(&code, ':')), place.line, error))
            return false;
    code = text_trim(code);
    if (code.size == 0)
        return true;
    struct statement statement = {0};
    if (!parse_statement(assembler, code, &statement, error))
        return false;
    /* The disassembler says there what a `.slot` comes closest to. */
    if (statement.form && starts_with_instruction(assembler, line))
        return FAIL(error, "an instruction follows ';', which starts a comment; give it a line of "
                           "its own, or start the comment with #");
    size_t slot_count = bpf_form_slots(statement.form);
    if (!bpf_check_slot_count(assembler->slot_count + slot_count, error))
        return false;
    if (statement.label.size > 0)
        ARENA_APPEND(assembler->arena, assembler->references, assembler->reference_count,
                     (struct reference){statement.label, assembler->slot_count, place});
    for (size_t i = 0; i < slot_count; i++)
        ARENA_APPEND(assembler->arena, assembler->slots, assembler->slot_count, statement.slots[i]);
    return true;
}

bool bpf_assemble_line(struct bpf_assembler *assembler, struct text line, struct place place,
                       struct error *error)
{
    return assemble_line(assembler, line, place, error) || fail_at_place(error, place);
}

static size_t first_exit(const struct bpf_assembler *assembler)
{
    uint8_t opcode = bpf_form_named(assembler->dialect, "exit", 0)->fixed.opcode;
    size_t slot = 0;
    while (slot < assembler->slot_count && assembler->slots[slot].opcode != opcode)
        slot++;
    return slot;
}

/* Unless it is defined, the label `exit` is the first exit instruction, at `exit_slot`. */
static bool resolve(struct bpf_assembler *assembler, const struct reference *reference,
                    size_t exit_slot, struct error *error)
{
    const struct label *label = table_find(&assembler->labels, reference->name);
    if (!label &&
        (!text_equals_any_case(reference->name, "exit") || exit_slot == assembler->slot_count))
        return FAIL(error, "unknown label '%.*s'%s", TEXT_ARGUMENTS(reference->name),
                    isdigit((uint8_t)reference->name.data[0]) ? "; a distance starts with + or -"
                                                              : "");
    struct bpf_instruction *slot = &assembler->slots[reference->slot];
    if (!bpf_set_target(bpf_form_of(assembler->dialect, *slot), slot, reference->slot,
                        (int64_t)(label ? label->slot : exit_slot)))
        return FAIL(error, "label '%.*s' is out of the 16-bit range of this jump%s",
                    TEXT_ARGUMENTS(reference->name),
                    assembler->dialect == DIALECT_EBPF ? "; ja32 goes further" : "");
    return true;
}

bool bpf_assemble_finish(struct bpf_assembler *assembler, struct bpf_code *out, struct error *error)
{
    size_t exit_slot = assembler->reference_count > 0 ? first_exit(assembler) : 0;
    for (size_t i = 0; i < assembler->reference_count; i++)
        if (!resolve(assembler, &assembler->references[i], exit_slot, error))
            return fail_at_place(error, assembler->references[i].place);
    *out = (struct bpf_code){assembler->slots, assembler->slot_count};
    return true;
}

bool bpf_assemble(struct bpf_assembler *assembler, const char *path, struct text source,
                  struct bpf_code *out, struct error *error)
{
    struct line_reader reader;
    if (!line_reader_open_file(&reader, path, bytes_of_text(source), error))
        return false;
    for (struct text line; line_reader_next(&reader, &line);)
        if (!bpf_assemble_line(assembler, line, (struct place){path, reader.number}, error))
            return false;
    return bpf_assemble_finish(assembler, out, error);
}
