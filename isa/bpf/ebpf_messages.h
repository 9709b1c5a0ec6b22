/* The Context and Effects of the `ebpf` harness, in and out of their encoding. */
#pragma once

#include "isa/bpf/ebpf.pb-c.h"
#include "isa/bpf/instruction.h"
#include "isa/support/message.h"

/* The group of a runtime that loads ELF objects itself. Only such a one can refuse an object. */
#define EBPF_LOADER_GROUP "elf_loader"

/* A decoded Context. */
struct ebpf_input {
    struct bytes program;
    struct bytes memory;
    bool is_elf;
};

struct bytes ebpf_encode_input(struct arena *arena, struct ebpf_input input);
bool ebpf_decode_input(struct arena *arena, struct bytes context, struct ebpf_input *input,
                       struct error *error);

/* The input's instructions, linked if they come in an ELF object. */
bool ebpf_code_of_input(struct arena *arena, struct ebpf_input input, struct bpf_code *code,
                        struct error *error);

/* Either may be NULL, to leave it out. */
struct bytes ebpf_encode_effects(struct arena *arena, const uint64_t *r0,
                                 const struct bytes *memory);
