/* eBPF cases in `.data` files, which are written so that bpf_conformance's runner reads them too.
 */
#pragma once

#include "isa/bpf/data_sections.h"
#include "isa/harness.h"

/* Emits the file's case. */
bool ebpf_read_data(const struct case_file *file, const struct data_outline *outline,
                    struct error *error);

/* See `harness.write` and `harness.rewrite`. */
void ebpf_write_data(struct buffer *out, const struct test_case *test);
bool ebpf_rewrite_data(struct buffer *out, struct text file, const struct expectation *expected,
                       struct error *error);
