#include "isa/bpf/harness/data_file.h"

#include "isa/bpf/ebpf_data.h"
#include "isa/bpf/sbpf/data_format.h"

/* A bit for each dialect that the file names; eBPF's if it names none. */
static bool read_dialects(const struct data_outline *outline, unsigned *dialects,
                          struct error *error)
{
    *dialects = data_has(outline, SECTION_ISA) ? 0 : 1U << DIALECT_EBPF;
    struct data_lines words = data_lines_of(outline, SECTION_ISA);
    for (struct text name; data_next_word(&words, &name);) {
        enum bpf_dialect dialect;
        if (!bpf_dialect_named(name, &dialect, error))
            return fail_at_place(error, words.place);
        *dialects |= 1U << dialect;
    }
    if (*dialects == 1U << DIALECT_EBPF || (*dialects && !(*dialects & 1U << DIALECT_EBPF)))
        return true;
    error_set(error, "name ebpf alone, or sBPF versions such as sbpf-v0");
    return fail_at_place(error, outline->headers[SECTION_ISA]);
}

bool data_file_read(const struct case_file *file, struct error *error)
{
    struct data_outline outline;
    unsigned dialects;
    if (!data_read_outline(file, &outline, error) || !read_dialects(&outline, &dialects, error))
        return false;
    return dialects == 1U << DIALECT_EBPF ? ebpf_read_data(file, &outline, error)
                                          : sbpf_read_data(file, &outline, dialects, error);
}
