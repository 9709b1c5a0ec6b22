/* Reads a `.data` file, of eBPF or sBPF. docs/test-files.md describes the format. */
#pragma once

#include "isa/case.h"

bool data_file_read(const struct case_file *file, struct error *error);
