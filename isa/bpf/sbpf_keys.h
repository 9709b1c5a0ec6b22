/* sBPF calls syscalls, and before v3 its own functions too, by a 32-bit key: the Murmur3 hash of a
 * name or of a slot's number. */
#pragma once

#include "isa/support/bytes.h"

uint32_t sbpf_hash(struct bytes name);
uint32_t sbpf_function_key(uint64_t slot);

#define SBPF_ENTRYPOINT "entrypoint"
#define SBPF_ENTRYPOINT_KEY 0x71e3cf81U

/* The syscalls that test programs may call. None costs more than its instruction, but `consume`. */
enum sbpf_syscall {
    SYSCALL_GATHER_BYTES, /* the low bytes of r1 to r5 as 40 bits, r1 highest */
    SYSCALL_MEMFROB, /* XORs r2 bytes at r1 with 42 and returns 0; fails unless all is writable */
    SYSCALL_CONSUME, /* spends r1 units and returns the rest; with too few, spends all and fails */
    SYSCALL_ABORT,   /* fails */
    SYSCALL_COUNT,
};

const char *sbpf_syscall_name(enum sbpf_syscall syscall);
uint32_t sbpf_syscall_key(enum sbpf_syscall syscall);
/* SYSCALL_COUNT if no syscall has that key. */
enum sbpf_syscall sbpf_syscall_of(uint32_t key);
/* Whether one of `stubs` has that key, or with NULL a test syscall. */
bool sbpf_is_syscall(const char *stubs, uint32_t key);
