#include "isa/bpf/instruction.h"

#include <assert.h>

enum {
    OPCODE_COUNT = 256,
    NAME_BUCKETS = 256,
    MAX_FORMS = 512,
};

/* Chains of rows, each stored as its number plus one. Filled before main() and constant after. */
static struct {
    uint16_t first_by_opcode[OPCODE_COUNT];
    uint16_t next_by_opcode[MAX_FORMS];
    uint16_t first_by_name[NAME_BUCKETS];
    uint16_t next_by_name[MAX_FORMS];
} chains;

const char *bpf_dialect_name(enum bpf_dialect dialect)
{
    static const char *const names[DIALECT_COUNT] = {
        "ebpf", "sbpf-v0", "sbpf-v1", "sbpf-v2", "sbpf-v3", "sbpf-v4",
    };
    return names[dialect];
}

bool bpf_dialect_named(struct text name, enum bpf_dialect *dialect, struct error *error)
{
    for (*dialect = 0; *dialect < DIALECT_COUNT; ++*dialect)
        if (text_spells(name, bpf_dialect_name(*dialect)))
            return true;
    return FAIL(error, "unknown instruction set '%.*s'; give ebpf, or one of sbpf-v0 to sbpf-v4",
                TEXT_ARGUMENTS(name));
}

static size_t name_bucket(const char *mnemonic)
{
    size_t hash = 0;
    while (*mnemonic)
        hash = hash * 31 + (uint8_t)*mnemonic++;
    return hash % NAME_BUCKETS;
}

__attribute__((constructor)) static void index_table(void)
{
    assert(bpf_form_count <= MAX_FORMS);
    for (size_t row = bpf_form_count; row-- > 0;) {
        uint16_t *by_opcode = &chains.first_by_opcode[bpf_forms[row].fixed.opcode];
        uint16_t *by_name = &chains.first_by_name[name_bucket(bpf_forms[row].mnemonic)];
        chains.next_by_opcode[row] = *by_opcode;
        chains.next_by_name[row] = *by_name;
        *by_opcode = *by_name = (uint16_t)(row + 1);
    }
}

static bool encodes_as(const struct bpf_form *form, struct bpf_instruction instruction)
{
    /* The bits of the slot that operands fill, found without a branch. */
    uint64_t operands = bpf_form_has(form, FIELD_DST) * UINT64_C(0x0000000000000f00) |
                        bpf_form_has(form, FIELD_SRC) * UINT64_C(0x000000000000f000) |
                        bpf_form_has(form, FIELD_OFFSET) * UINT64_C(0x00000000ffff0000) |
                        bpf_form_has(form, FIELD_IMM) * UINT64_C(0xffffffff00000000);
    return (bpf_slot_word(instruction) & ~operands) == bpf_slot_word(form->fixed);
}

const struct bpf_form *bpf_form_of(enum bpf_dialect dialect, struct bpf_instruction instruction)
{
    for (size_t link = chains.first_by_opcode[instruction.opcode]; link;
         link = chains.next_by_opcode[link - 1]) {
        const struct bpf_form *form = &bpf_forms[link - 1];
        if (bpf_form_is_in(form, dialect) && encodes_as(form, instruction))
            return form;
    }
    return NULL;
}

const struct bpf_form *bpf_loose_form_of(enum bpf_dialect dialect,
                                         struct bpf_instruction instruction)
{
    const struct bpf_form *first = NULL;
    for (size_t link = chains.first_by_opcode[instruction.opcode]; link;
         link = chains.next_by_opcode[link - 1]) {
        const struct bpf_form *form = &bpf_forms[link - 1];
        if (!bpf_form_is_in(form, dialect))
            continue;
        if (form->kind == KIND_CALL ? instruction.src == form->fixed.src
                                    : !form->part_bits || instruction.imm == form->fixed.imm)
            return form;
        first = first ? first : form;
    }
    return first;
}

size_t bpf_forms_named(enum bpf_dialect dialect, const char *mnemonic,
                       const struct bpf_form *forms[MAX_FORMS_A_MNEMONIC])
{
    size_t count = 0;
    for (size_t link = chains.first_by_name[name_bucket(mnemonic)];
         link && count < MAX_FORMS_A_MNEMONIC; link = chains.next_by_name[link - 1]) {
        const struct bpf_form *form = &bpf_forms[link - 1];
        if (bpf_form_is_in(form, dialect) && strcmp(form->mnemonic, mnemonic) == 0)
            forms[count++] = form;
    }
    return count;
}

const struct bpf_form *bpf_form_named(enum bpf_dialect dialect, const char *mnemonic,
                                      enum bpf_field field)
{
    const struct bpf_form *forms[MAX_FORMS_A_MNEMONIC];
    size_t count = bpf_forms_named(dialect, mnemonic, forms);
    for (size_t i = 0; i < count; i++)
        if (bpf_form_has(forms[i], field))
            return forms[i];
    return count > 0 ? forms[0] : NULL;
}

bool bpf_set_target(const struct bpf_form *form, struct bpf_instruction *instruction, size_t pc,
                    int64_t target)
{
    int64_t distance = target - (int64_t)pc - 1;
    if (!bpf_form_has(form, FIELD_OFFSET)) {
        instruction->imm = (int32_t)distance;
        return instruction->imm == distance;
    }
    instruction->offset = (int16_t)distance;
    return instruction->offset == distance;
}

bool bpf_has_clean_second_slot(const struct bpf_form *form, struct bpf_code code, size_t pc)
{
    if (pc + 1 == code.count)
        return false;
    struct bpf_instruction second = code.slots[pc + 1];
    return second.opcode == 0 && second.dst == 0 && second.src == 0 && second.offset == 0 &&
           (second.imm == 0 || !bpf_form_has(form, FIELD_IS_TARGET));
}
