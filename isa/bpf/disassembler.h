/* Turns code into text that assembles to the same bytes. A slot that is no instruction becomes
 * `.slot 0x...`; in sBPF, which ignores unused fields, a comment then says what it is taken for. */
#pragma once

#include "isa/bpf/instruction.h"
#include "isa/support/buffer.h"
#include "isa/support/names.h"

/* Appends the instruction at `pc`, with no newline, and returns the number of its slots. */
size_t bpf_disassemble_one(struct buffer *out, enum bpf_dialect dialect, struct bpf_code code,
                           size_t pc);

/* Appends a line for each instruction. If `annotated`, a comment gives its slot and bytes. */
void bpf_disassemble(struct buffer *out, enum bpf_dialect dialect, struct bpf_code code,
                     bool annotated);

/* Those of the instructions in `code`, each once. */
struct names bpf_mnemonics_in(struct arena *arena, enum bpf_dialect dialect, struct bpf_code code);

/* Parts of a listing's lines. A program has a million, so they do without printf. */
enum {
    BPF_ROW_SIZE = 16 /* bytes in a line of hexadecimal */
};
/* With 0x. */
void bpf_write_hex(struct buffer *out, uint64_t number, unsigned least_digits);
/* Until the buffer has the size `end`. */
void bpf_write_blanks(struct buffer *out, size_t end);
/* Right-aligned, and followed by ": ". */
void bpf_write_slot_number(struct buffer *out, size_t pc, size_t width);
