/* The tables that isa/harness.h speaks of. This is the one file that knows every ISA. */
#include "isa/bpf/ebpf.h"
#include "isa/bpf/harness/data_file.h"
#include "isa/bpf/sbpf/instr_file.h"
#include "isa/bpf/sbpf/sbpf.h"
#include "isa/bpf/sweep/sweep.h"
#include "isa/evm/formats/case_file.h"
#include "isa/evm/formats/state_test.h"
#include "isa/evm/harness.h"
#include "isa/evm/solidity/case_file.h"
#include "isa/evm/solidity/compilation.h"
#include "isa/evm/solidity/solidity.h"
#include "isa/solana/fixture.h"

#include <strings.h>

static const struct harness *const harnesses[] = {
    &ebpf_harness,     &sbpf_harness, &evm_harness,
    &solidity_harness, &yul_harness,  &compilation_harness,
};
_Static_assert(COUNT_OF(harnesses) + SOLANA_KIND_COUNT <= MAX_HARNESSES, "raise MAX_HARNESSES");

static const struct case_format formats[] = {
    {".data", false, data_file_read},    {".instr", true, instr_file_read},
    {".sweep", true, sweep_file_read},   {".evm", true, evm_file_read},
    {".json", true, state_test_read},    {".sol", false, solidity_file_read},
    {".yul", false, solidity_file_read},
};
/* It has an extension for each harness. */
static const struct case_format solana_format = {FIXTURE_EXTENSION, false, solana_read_file};

const struct harness *harness_at(size_t index)
{
    if (index < COUNT_OF(harnesses))
        return harnesses[index];
    index -= COUNT_OF(harnesses);
    return index < SOLANA_KIND_COUNT ? &solana_harnesses[index].row : NULL;
}

size_t harness_index(const struct harness *harness)
{
    size_t index = 0;
    while (harness_at(index) != harness && harness_at(index + 1))
        index++;
    return index;
}

const struct harness *harness_named(const char *name)
{
    for (size_t i = 0; harness_at(i); i++)
        if (strcasecmp(harness_at(i)->name, name) == 0)
            return harness_at(i);
    return NULL;
}

const struct case_format *case_format_of(const char *path)
{
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(formats); i++)
        if (strcasecmp(formats[i].extension, extension) == 0)
            return &formats[i];
    return is_solana_path(path) ? &solana_format : NULL;
}
