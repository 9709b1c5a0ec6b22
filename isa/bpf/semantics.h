/* What arithmetic, comparisons and accesses compute, apart from any machine. */
#pragma once

#include "isa/bpf/instruction.h"

static inline uint64_t low_bits(uint64_t value, unsigned bits)
{
    return value & (UINT64_MAX >> (64 - bits));
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline uint64_t swap_bytes(uint64_t value, unsigned bits)
{
    return __builtin_bswap64(value) >> (64 - bits);
}

static inline uint64_t load_bits(const uint8_t *place, unsigned bits)
{
    uint64_t value = 0;
    if (bits == 64)
        memcpy(&value, place, 8);
    else if (bits == 32)
        memcpy(&value, place, 4);
    else
        value = place[0] | (bits == 16 ? place[1] << 8 : 0);
    return value;
}

static inline void store_bits(uint8_t *place, unsigned bits, uint64_t value)
{
    if (bits == 64)
        memcpy(place, &value, 8);
    else if (bits == 32)
        memcpy(place, &value, 4);
    else if (bits == 16)
        memcpy(place, &value, 2);
    else
        *place = (uint8_t)value;
}

/* The result before it is cut to the form's width. Division by zero is as RFC 9669 defines it. */
static inline uint64_t bpf_compute_wide(const struct bpf_form *form, uint64_t left, uint64_t right)
{
    unsigned bits = form->bits;
    switch (form->operation) {
    case OP_ADD:
        return left + right;
    case OP_SUB:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_DIV:
        right = low_bits(right, bits);
        return right ? low_bits(left, bits) / right : 0;
    case OP_MOD:
        right = low_bits(right, bits);
        return right ? low_bits(left, bits) % right : left;
    case OP_SDIV:
        if (sign_extend(right, bits) == -1)
            return -left;
        return low_bits(right, bits) ? sign_extend(left, bits) / sign_extend(right, bits) : 0;
    case OP_SMOD:
        if (sign_extend(right, bits) == -1)
            return 0;
        return low_bits(right, bits)
                   ? (uint64_t)(sign_extend(left, bits) % sign_extend(right, bits))
                   : left;
    case OP_OR:
        return left | right;
    case OP_AND:
        return left & right;
    case OP_XOR:
        return left ^ right;
    case OP_LSH:
        return left << (right & (bits - 1));
    case OP_RSH:
        return low_bits(left, bits) >> (right & (bits - 1));
    case OP_ARSH:
        return sign_extend(left, bits) >> (right & (bits - 1));
    case OP_NEG:
        return -left;
    case OP_SIGN_EXTEND:
        return sign_extend(right, form->part_bits);
    case OP_TRUNCATE:
        return low_bits(left, form->part_bits);
    case OP_SWAP_BYTES:
        return swap_bytes(left, form->part_bits);
    case OP_REVERSE_SUB:
        return right - left;
    case OP_HIGH_MUL:
        return (unsigned __int128)left * right >> 64;
    case OP_SIGNED_HIGH_MUL:
        return (__int128)(int64_t)left * (int64_t)right >> 64;
    case OP_HIGH_OR:
        return left | right << 32;
    default:
        return right;
    }
}

/* For KIND_ALU and KIND_ATOMIC. An immediate arrives in `right` sign-extended. */
static inline uint64_t bpf_compute(const struct bpf_form *form, uint64_t left, uint64_t right)
{
    return low_bits(bpf_compute_wide(form, left, right), form->bits);
}

/* The same for sBPF, whose machine has ruled out the divisions that fault. */
static inline uint64_t sbpf_compute(const struct bpf_form *form, uint64_t left, uint64_t right)
{
    uint64_t result = bpf_compute(form, left, form->zero_extends_imm ? (uint32_t)right : right);
    return form->sign_extends_result ? (uint64_t)sign_extend(result, form->bits) : result;
}

static inline bool bpf_form_divides(const struct bpf_form *form)
{
    return form->operation >= OP_DIV && form->operation <= OP_SMOD;
}

static inline bool bpf_form_shifts(const struct bpf_form *form)
{
    return form->operation >= OP_LSH && form->operation <= OP_ARSH;
}

/* A division by the constant 0, or a shift by a constant beyond the width. RFC 9669 defines both,
 * but the verifiers of Linux and Solana refuse them. */
static inline bool bpf_immediate_is_extreme(const struct bpf_form *form, int32_t imm)
{
    return bpf_form_has(form, FIELD_IMM) &&
           (bpf_form_divides(form) ? imm == 0
                                   : bpf_form_shifts(form) && (uint32_t)imm >= form->bits);
}

/* For KIND_BRANCH. */
static inline bool bpf_condition_holds(const struct bpf_form *form, uint64_t left, uint64_t right)
{
    /* At the top of the word, a 32-bit value orders as a 64-bit one does, signed or not. */
    left <<= 64 - form->bits;
    right <<= 64 - form->bits;
    switch (form->operation) {
    case OP_EQ:
        return left == right;
    case OP_NE:
        return left != right;
    case OP_GT:
        return left > right;
    case OP_GE:
        return left >= right;
    case OP_LT:
        return left < right;
    case OP_LE:
        return left <= right;
    case OP_SET:
        return (left & right) != 0;
    case OP_SGT:
        return (int64_t)left > (int64_t)right;
    case OP_SGE:
        return (int64_t)left >= (int64_t)right;
    case OP_SLT:
        return (int64_t)left < (int64_t)right;
    case OP_SLE:
        return (int64_t)left <= (int64_t)right;
    default:
        return false;
    }
}
