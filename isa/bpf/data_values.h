/* Reads what stands in the sections of a `.data` file, for eBPF and sBPF alike. Each failure names
 * the file and the line. */
#pragma once

#include "isa/bpf/data_sections.h"
#include "isa/support/buffer.h"

/* Appends what the line holds to `out`, which has the section's earlier lines. */
typedef bool data_line_parser(struct text line, struct buffer *out, struct error *error);
data_line_parser data_parse_memory_line;
data_line_parser data_parse_raw_line;
data_line_parser data_parse_result_line; /* a uint64_t */

/* For a parser that makes more bytes than it reads. Fails past the limit of a section. */
bool data_append(struct buffer *out, const void *value, size_t size, struct error *error);

/* `bytes` is aligned and followed by a NUL, and empty if there is no such section. */
bool data_parse_section(struct arena *arena, const struct data_outline *outline,
                        enum data_section section, data_line_parser *parse, struct bytes *bytes,
                        struct error *error);

/* The section's lines with newlines between them; NULL if the file has no such section. */
bool data_read_text(struct arena *arena, const struct data_outline *outline,
                    enum data_section section, const char **text, struct error *error);

/* That of `-- raw` if it has any, and otherwise that of `-- asm`. */
bool data_read_bytecode(struct arena *arena, const struct data_outline *outline,
                        enum bpf_dialect dialect, struct bytes *program, struct error *error);

/* Empty, or as large as `memory`. */
bool data_read_memory_after(struct arena *arena, const struct data_outline *outline,
                            struct bytes memory, struct bytes *after, struct error *error);
