/* The BPF instruction table. A *form* is one row of it: a mnemonic, its encoding, its operands and
 * its meaning. The assembler, disassembler, validator, model, sweeps, generator and shrinker all
 * read this table, so adding an instruction is a row and its semantics. */
#pragma once

#include "isa/case.h"
#include "isa/support/text.h"

enum bpf_dialect {
    DIALECT_EBPF,
    DIALECT_SBPF_V0,
    DIALECT_SBPF_V1,
    DIALECT_SBPF_V2,
    DIALECT_SBPF_V3,
    DIALECT_SBPF_V4,
    DIALECT_COUNT,
};

/* "ebpf", or "sbpf-v0" to "sbpf-v4". */
const char *bpf_dialect_name(enum bpf_dialect dialect);
/* Also takes spellings such as "sBPFv2" and "sbpf_v2". */
bool bpf_dialect_named(struct text name, enum bpf_dialect *dialect, struct error *error);

/* One 8-byte slot, as it is encoded. */
struct __attribute__((packed, may_alias)) bpf_instruction {
    uint8_t opcode;
    uint8_t dst : 4;
    uint8_t src : 4;
    int16_t offset;
    int32_t imm;
};

struct bpf_code {
    const struct bpf_instruction *slots;
    size_t count;
};

enum {
    SLOT_SIZE = sizeof(struct bpf_instruction),
    FRAME_POINTER = 10,
    REGISTER_COUNT = 11,
    ENCODABLE_REGISTERS = 16,
    FIRST_SAVED_REGISTER = 6, /* r6 to r9 survive a call; r1 to r5 are its arguments */
    MAX_OPERANDS = 3,
};

static inline struct bytes bpf_code_bytes(struct bpf_code code)
{
    return (struct bytes){(const uint8_t *)code.slots, code.count * SLOT_SIZE};
}

/* Leaves out a last slot that is not whole. */
static inline struct bpf_code bpf_code_of(struct bytes bytes)
{
    return (struct bpf_code){(const struct bpf_instruction *)bytes.data, bytes.size / SLOT_SIZE};
}

enum bpf_field {
    FIELD_DST = 1,
    FIELD_SRC = 2,
    FIELD_OFFSET = 4,
    FIELD_IMM = 8,
    FIELD_SECOND_SLOT = 16,
    FIELD_IS_TARGET = 32,   /* the field is a distance in slots from the next instruction */
    FIELD_IS_REGISTER = 64, /* the immediate is a register's number */
};

/* An operand is the set of fields that it fills. */
enum bpf_operand {
    OPERAND_NONE = 0,
    OPERAND_DST = FIELD_DST,
    OPERAND_SRC = FIELD_SRC,
    OPERAND_IMM = FIELD_IMM,
    OPERAND_IMM_REGISTER = FIELD_IMM | FIELD_IS_REGISTER,
    OPERAND_IMM64 = FIELD_IMM | FIELD_SECOND_SLOT,
    OPERAND_DST_ADDRESS = FIELD_DST | FIELD_OFFSET,
    OPERAND_SRC_ADDRESS = FIELD_SRC | FIELD_OFFSET,
    OPERAND_TARGET = FIELD_OFFSET | FIELD_IS_TARGET,
    OPERAND_FAR_TARGET = FIELD_IMM | FIELD_IS_TARGET,
    OPERAND_CODE_ADDRESS = FIELD_IMM | FIELD_IS_TARGET | FIELD_SECOND_SLOT,
};

/* How an instruction uses its operands. */
enum bpf_kind {
    KIND_ALU,         /* dst = operation(dst, src or imm) */
    KIND_WIDE_LOAD,   /* dst = what a two-slot immediate stands for */
    KIND_LOAD,        /* dst = [src + offset] */
    KIND_STORE,       /* [dst + offset] = src or imm */
    KIND_ATOMIC,      /* [dst + offset] = operation([dst + offset], src) */
    KIND_PACKET_LOAD, /* r0 = big-endian packet[imm, plus src if it is an operand] */
    KIND_BRANCH,      /* jump if operation(dst, src or imm) */
    KIND_JUMP,
    KIND_CALL,
    KIND_EXIT,
};

enum bpf_operation {
    OP_NONE,
    /* KIND_ALU and KIND_ATOMIC */
    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_DIV,
    OP_SDIV,
    OP_MOD,
    OP_SMOD,
    OP_OR,
    OP_AND,
    OP_XOR,
    OP_LSH,
    OP_RSH,
    OP_ARSH,
    OP_NEG,
    OP_MOV,
    OP_SIGN_EXTEND, /* also of KIND_LOAD */
    OP_TRUNCATE,
    OP_SWAP_BYTES,
    OP_COMPARE_EXCHANGE,
    /* KIND_BRANCH */
    OP_EQ,
    OP_NE,
    OP_GT,
    OP_GE,
    OP_LT,
    OP_LE,
    OP_SET,
    OP_SGT,
    OP_SGE,
    OP_SLT,
    OP_SLE,
    OP_MAY_GOTO,
    /* KIND_CALL */
    OP_CALL_HELPER,
    OP_CALL_LOCAL,
    OP_CALL_RUNTIME,
    OP_CALL_REGISTER,
    /* KIND_WIDE_LOAD, besides OP_MOV */
    OP_CODE_ADDRESS,
    OP_PLATFORM_ADDRESS,
    /* KIND_ALU, in sBPF v2 alone */
    OP_REVERSE_SUB,
    OP_HIGH_MUL,
    OP_SIGNED_HIGH_MUL,
    OP_HIGH_OR,
};

/* eBPF's conformance groups, in the order of `ebpf_harness.groups`. */
enum ebpf_group {
    GROUP_BASE32 = 1 << 0,
    GROUP_BASE64 = 1 << 1,
    GROUP_ATOMIC32 = 1 << 2,
    GROUP_ATOMIC64 = 1 << 3,
    GROUP_DIVMUL32 = 1 << 4,
    GROUP_DIVMUL64 = 1 << 5,
    GROUP_PACKET = 1 << 6,
    GROUP_CALLX = 1 << 7,
    GROUP_ACQUIRE_RELEASE = 1 << 8,
    GROUP_MAY_GOTO = 1 << 9,
    GROUP_ABI = 1 << 10,     /* named by a case, not by an instruction */
    GROUP_HELPERS = 1 << 11, /* calls to the test helpers of helpers.h */
};

enum {
    EBPF_LATEST_CPU = 4
};

struct bpf_form {
    const char *mnemonic;
    struct bpf_instruction fixed; /* the opcode, and each field that no operand fills */
    uint8_t operands[MAX_OPERANDS];
    uint8_t kind;
    uint8_t operation;
    uint8_t bits;      /* the width of the arithmetic or comparison, or of the memory access */
    uint8_t part_bits; /* of what OP_SIGN_EXTEND, OP_TRUNCATE and OP_SWAP_BYTES take */
    bool fetches;      /* an atomic that returns the old value */
    bool sign_extends_result; /* sBPF: of 32-bit arithmetic */
    bool zero_extends_imm;    /* sBPF: for 64-bit arithmetic */
    uint8_t dialects;         /* a bit for each */
    uint8_t cpu_version;      /* this and the group are eBPF's */
    uint16_t group;
};

extern const struct bpf_form bpf_forms[];
extern const size_t bpf_form_count;

static inline bool bpf_form_is_in(const struct bpf_form *form, enum bpf_dialect dialect)
{
    return form->dialects & 1U << dialect;
}

static inline unsigned bpf_form_fields(const struct bpf_form *form)
{
    return form->operands[0] | form->operands[1] | form->operands[2];
}

static inline bool bpf_form_has(const struct bpf_form *form, enum bpf_field field)
{
    return bpf_form_fields(form) & field;
}

/* One for what has no form. */
static inline size_t bpf_form_slots(const struct bpf_form *form)
{
    return form && bpf_form_has(form, FIELD_SECOND_SLOT) ? 2 : 1;
}

/* The form that encodes as `instruction`, its unused fields included; otherwise NULL. */
const struct bpf_form *bpf_form_of(enum bpf_dialect dialect, struct bpf_instruction instruction);

/* The form that sBPF, which does not check unused fields, takes `instruction` for; NULL for an
 * unknown opcode. A byte swap of no known width, or a call of no known kind, gets the opcode's
 * first form. */
const struct bpf_form *bpf_loose_form_of(enum bpf_dialect dialect,
                                         struct bpf_instruction instruction);

/* The forms that share a lower-case mnemonic, such as "add32" with a register and with an
 * immediate. Returns how many of `forms` were filled. */
enum {
    MAX_FORMS_A_MNEMONIC = 4
};
size_t bpf_forms_named(enum bpf_dialect dialect, const char *mnemonic,
                       const struct bpf_form *forms[MAX_FORMS_A_MNEMONIC]);

/* The form of that mnemonic that has `field`, or else any; NULL if there is none. */
const struct bpf_form *bpf_form_named(enum bpf_dialect dialect, const char *mnemonic,
                                      enum bpf_field field);

/* The register that the instruction writes, or -1. Calls and packet loads also spoil r1 to r5. */
static inline int bpf_written_register(const struct bpf_form *form,
                                       struct bpf_instruction instruction)
{
    if (form->kind == KIND_ALU || form->kind == KIND_WIDE_LOAD || form->kind == KIND_LOAD)
        return instruction.dst;
    if (form->fetches)
        return form->operation == OP_COMPARE_EXCHANGE ? 0 : instruction.src;
    return form->kind == KIND_PACKET_LOAD || form->kind == KIND_CALL ? 0 : -1;
}

static inline bool bpf_form_accesses_memory(const struct bpf_form *form)
{
    return form->kind == KIND_LOAD || form->kind == KIND_STORE || form->kind == KIND_ATOMIC;
}

/* For such a form: the register that holds the address. */
static inline unsigned bpf_base_register(const struct bpf_form *form,
                                         struct bpf_instruction instruction)
{
    return form->kind == KIND_LOAD ? instruction.src : instruction.dst;
}

/* Writes both slots, however many the form takes. Operands that it does not have are ignored. */
static inline void bpf_encode(struct bpf_instruction slots[2], const struct bpf_form *form,
                              unsigned dst, unsigned src, int16_t offset, int64_t imm)
{
    unsigned fields = bpf_form_fields(form);
    struct bpf_instruction fixed = form->fixed;
    slots[0] = (struct bpf_instruction){
        .opcode = fixed.opcode,
        .dst = fields & FIELD_DST ? dst : fixed.dst,
        .src = fields & FIELD_SRC ? src : fixed.src,
        .offset = (int16_t)(fields & FIELD_OFFSET ? offset : fixed.offset),
        .imm = fields & FIELD_IMM ? (int32_t)imm : fixed.imm,
    };
    bool is_wide = form->operands[1] == OPERAND_IMM64;
    slots[1] = (struct bpf_instruction){.imm = is_wide ? (int32_t)(imm >> 32) : 0};
}

/* For OP_CALL_REGISTER: the number of the register that holds the address, which may be invalid. */
static inline uint32_t bpf_called_register(const struct bpf_form *form,
                                           struct bpf_instruction instruction)
{
    if (bpf_form_has(form, FIELD_IMM))
        return instruction.imm;
    return bpf_form_has(form, FIELD_SRC) ? instruction.src : instruction.dst;
}

/* For a form with FIELD_IS_TARGET: the slot that the instruction at `pc` names. */
static inline int64_t bpf_target(const struct bpf_form *form, struct bpf_instruction instruction,
                                 size_t pc)
{
    return (int64_t)pc + 1 +
           (bpf_form_has(form, FIELD_OFFSET) ? instruction.offset : instruction.imm);
}

/* Points the instruction at `pc` to the slot `target`. False if its field cannot reach. */
bool bpf_set_target(const struct bpf_form *form, struct bpf_instruction *instruction, size_t pc,
                    int64_t target);

static inline uint64_t bpf_wide_immediate(const struct bpf_instruction *slots)
{
    return (uint32_t)slots[0].imm | (uint64_t)(uint32_t)slots[1].imm << 32;
}

/* For a form of two slots: the second is there, and holds nothing but its part of the operand. */
bool bpf_has_clean_second_slot(const struct bpf_form *form, struct bpf_code code, size_t pc);

/* The slot as a number, with the opcode in its low byte. */
static inline uint64_t bpf_slot_word(struct bpf_instruction slot)
{
    uint64_t word;
    memcpy(&word, &slot, sizeof word);
    return word;
}
