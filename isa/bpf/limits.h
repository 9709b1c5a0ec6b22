/* What the readers of BPF's files take, as docs/limits.md states it. Anything within these fits in
 * 1 GiB, with all its copies. */
#pragma once

#include "isa/support/error.h"

enum {
    BPF_MAX_SLOTS = 1 << 21, /* of a program, and its labels; Linux takes a million */
    BPF_MAX_MEBIBYTES = 32,  /* of a memory or an ELF file; a Solana account has up to 10 */
    BPF_MAX_BYTES = BPF_MAX_MEBIBYTES << 20,
};

static inline bool bpf_check_slot_count(size_t count, struct error *error)
{
    return count <= BPF_MAX_SLOTS ||
           FAIL(error, "the program has more than the limit of %d slots", BPF_MAX_SLOTS);
}

static inline bool bpf_check_size(const char *what, size_t size, struct error *error)
{
    return size <= BPF_MAX_BYTES ||
           FAIL(error, "%s is larger than the limit of %d MiB", what, BPF_MAX_MEBIBYTES);
}
