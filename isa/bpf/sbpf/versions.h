/* What sets the sBPF versions apart, beyond their rows in the instruction table, and the limits and
 * addresses that they share. */
#pragma once

#include "isa/bpf/instruction.h"

enum {
    SBPF_VERSION_COUNT = DIALECT_COUNT - DIALECT_SBPF_V0,
    SBPF_FRAME_SIZE = 4096,
    SBPF_MAX_FRAMES = 64,
    SBPF_STACK_SIZE = SBPF_FRAME_SIZE * SBPF_MAX_FRAMES,
    SBPF_FRAME_ALIGNMENT = 64, /* of `add r10, imm` */
    SBPF_DEFAULT_HEAP_SIZE = 32 * 1024,
    SBPF_MAX_HEAP_SIZE = 256 * 1024,
    SBPF_MAX_REGIONS = 1024, /* Solana maps at most three for each of 255 accounts */
    SBPF_DEFAULT_BUDGET = 200 * 1000,
    SBPF_MAX_BUDGET = 1400 * 1000, /* of a Solana transaction, and so of a test file */
};

#define SBPF_AREA_SIZE ((uint64_t)1 << 32)
#define SBPF_CODE_ADDRESS (1 * SBPF_AREA_SIZE)
#define SBPF_STACK_ADDRESS (2 * SBPF_AREA_SIZE)
#define SBPF_HEAP_ADDRESS (3 * SBPF_AREA_SIZE)
#define SBPF_INPUT_ADDRESS (4 * SBPF_AREA_SIZE)

static inline enum bpf_dialect sbpf_dialect(uint32_t version)
{
    return DIALECT_SBPF_V0 + version;
}

static inline uint32_t sbpf_version_of(enum bpf_dialect dialect)
{
    return dialect - DIALECT_SBPF_V0;
}

/* An unmapped frame follows each frame of the stack. */
static inline bool sbpf_has_frame_gaps(uint32_t version)
{
    return version == 0;
}

/* r10 starts at the top of the stack, and the program moves it rather than the call. */
static inline bool sbpf_has_dynamic_frames(uint32_t version)
{
    return version == 1 || version == 2;
}

/* Nothing is linked: calls are relative, the ELF loader is strict, and read-only data is at 0. */
static inline bool sbpf_is_static(uint32_t version)
{
    return version >= 3;
}

static inline bool sbpf_has_one_region_an_area(uint32_t version)
{
    return version >= 4;
}
