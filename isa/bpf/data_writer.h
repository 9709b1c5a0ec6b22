/* Writes the sections of a `.data` file, for eBPF and sBPF alike. */
#pragma once

#include "isa/bpf/data_sections.h"
#include "isa/support/buffer.h"

void data_write_header(struct buffer *out, enum data_section section);
/* Its first line alone. */
void data_write_comment(struct buffer *out, const char *text);
/* A section with NULL text or no memory is left out. */
void data_write_text_section(struct buffer *out, enum data_section section, const char *text);
void data_write_memory_section(struct buffer *out, enum data_section section, struct bytes memory);
void data_write_result(struct buffer *out, uint64_t r0);

/* Such code is read as assembly only beside an `-- error`. */
bool data_names_unknown_register(enum bpf_dialect dialect, struct bpf_code code);
void data_write_program(struct buffer *out, enum bpf_dialect dialect, struct bpf_code code,
                        bool as_raw);

/* See `harness.rewrite`. */
bool data_rewrite(struct buffer *out, struct text file, const struct expectation *expected,
                  void (*write)(struct buffer *out, const struct expectation *expected),
                  struct error *error);
