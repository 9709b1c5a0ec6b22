#include "isa/bpf/disassembler.h"

#include "isa/bpf/sbpf_keys.h"

enum {
    LARGEST_DECIMAL = 1024,
    ANNOTATION_COLUMN = 36,
    SLOT_NUMBER_WIDTH = 4,
};

void bpf_write_hex(struct buffer *out, uint64_t number, unsigned least_digits)
{
    size_t digits = larger_of(least_digits, (67 - __builtin_clzll(number | 1)) / 4);
    uint8_t *place = mempcpy(buffer_reserve(out, 2 + digits), "0x", 2);
    out->size += 2 + digits;
    for (; digits-- > 0; number >>= 4)
        place[digits] = "0123456789abcdef"[number & 0xf];
}

void bpf_write_blanks(struct buffer *out, size_t end)
{
    if (out->size < end)
        memset(buffer_reserve(out, end - out->size), ' ', end - out->size);
    out->size = larger_of(out->size, end);
}

void bpf_write_slot_number(struct buffer *out, size_t pc, size_t width)
{
    size_t digits = 1;
    for (size_t rest = pc; rest >= 10; rest /= 10)
        digits++;
    bpf_write_blanks(out, out->size + width - smaller_of(digits, width));
    buffer_append_decimal(out, pc);
    buffer_append_string(out, ": ");
}

static void write_signed(struct buffer *out, int64_t number, bool has_plus)
{
    if (number < 0 || has_plus)
        buffer_append(out, number < 0 ? "-" : "+", 1);
    buffer_append_decimal(out, number < 0 ? -number : number);
}

static void write_register(struct buffer *out, uint32_t number)
{
    buffer_append_string(out, "%r");
    buffer_append_decimal(out, number);
}

static void write_operand(struct buffer *out, enum bpf_operand operand,
                          const struct bpf_instruction *slot)
{
    unsigned named_register = operand & FIELD_DST ? slot->dst : slot->src;
    switch (operand) {
    case OPERAND_DST:
    case OPERAND_SRC:
        write_register(out, named_register);
        break;
    case OPERAND_IMM_REGISTER:
        write_register(out, slot->imm);
        break;
    case OPERAND_DST_ADDRESS:
    case OPERAND_SRC_ADDRESS:
        buffer_append_string(out, "[");
        write_register(out, named_register);
        write_signed(out, slot->offset, true);
        buffer_append_string(out, "]");
        break;
    case OPERAND_IMM:
        if (slot->imm >= -LARGEST_DECIMAL && slot->imm <= LARGEST_DECIMAL)
            write_signed(out, slot->imm, false);
        else
            bpf_write_hex(out, (uint32_t)slot->imm, 1);
        break;
    case OPERAND_IMM64:
        bpf_write_hex(out, bpf_wide_immediate(slot), 1);
        break;
    default:
        write_signed(out, operand & FIELD_IMM ? slot->imm : slot->offset, true);
    }
}

static void write_instruction(struct buffer *out, enum bpf_dialect dialect,
                              const struct bpf_form *form, const struct bpf_instruction *slot)
{
    if (dialect != DIALECT_EBPF && form->operation == OP_CALL_HELPER) {
        enum sbpf_syscall syscall = sbpf_syscall_of(slot->imm);
        if (syscall != SYSCALL_COUNT) {
            buffer_printf(out, "syscall %s", sbpf_syscall_name(syscall));
            return;
        }
    }
    buffer_append_string(out, form->mnemonic);
    for (size_t i = 0; i < MAX_OPERANDS && form->operands[i] != OPERAND_NONE; i++) {
        buffer_append_string(out, i == 0 ? " " : ", ");
        write_operand(out, form->operands[i], slot);
    }
}

static bool assembles_again(const struct bpf_form *form, struct bpf_code code, size_t pc)
{
    if (bpf_form_has(form, FIELD_IS_REGISTER))
        return (uint32_t)code.slots[pc].imm < ENCODABLE_REGISTERS;
    return bpf_form_slots(form) == 1 || bpf_has_clean_second_slot(form, code, pc);
}

size_t bpf_disassemble_one(struct buffer *out, enum bpf_dialect dialect, struct bpf_code code,
                           size_t pc)
{
    const struct bpf_form *form = bpf_form_of(dialect, code.slots[pc]);
    if (form && assembles_again(form, code, pc)) {
        write_instruction(out, dialect, form, &code.slots[pc]);
        return bpf_form_slots(form);
    }
    buffer_append_string(out, ".slot ");
    bpf_write_hex(out, bpf_slot_word(code.slots[pc]), 2 * SLOT_SIZE);
    form = dialect == DIALECT_EBPF ? NULL : bpf_loose_form_of(dialect, code.slots[pc]);
    if (form && pc + bpf_form_slots(form) <= code.count) {
        buffer_append_string(out, " ; ");
        write_instruction(out, dialect, form, &code.slots[pc]);
    }
    return 1;
}

void bpf_disassemble(struct buffer *out, enum bpf_dialect dialect, struct bpf_code code,
                     bool annotated)
{
    for (size_t pc = 0; pc < code.count;) {
        size_t line_start = out->size;
        size_t slots = bpf_disassemble_one(out, dialect, code, pc);
        if (annotated) {
            bpf_write_blanks(out, line_start + ANNOTATION_COLUMN);
            buffer_append_string(out, " # ");
            bpf_write_slot_number(out, pc, SLOT_NUMBER_WIDTH);
            struct bytes bytes = bpf_code_bytes((struct bpf_code){&code.slots[pc], slots});
            buffer_append_hex_rows(out, bytes, bytes.size);
        } else {
            buffer_append_string(out, "\n");
        }
        pc += slots;
    }
}

struct names bpf_mnemonics_in(struct arena *arena, enum bpf_dialect dialect, struct bpf_code code)
{
    struct names names = {0};
    bool *is_seen = ARENA_NEW(arena, bool, bpf_form_count);
    for (size_t pc = 0; pc < code.count;) {
        const struct bpf_form *form = bpf_form_of(dialect, code.slots[pc]);
        if (form && !is_seen[form - bpf_forms]) {
            is_seen[form - bpf_forms] = true;
            names_add_once(arena, &names, form->mnemonic);
        }
        pc += bpf_form_slots(form);
    }
    return names;
}
