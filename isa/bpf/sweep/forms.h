/* How sweep files name and select rows of the instruction table. */
#pragma once

#include "isa/bpf/instruction.h"

/* For each row, its mnemonic with _ for each space, and -imm or -reg if the instruction comes in
 * both. */
const char **form_names(struct arena *arena);

/* `word` is a kind of instruction, or a shell pattern for `name`. */
bool form_is_selected(const struct bpf_form *form, const char *name, const char *word);

/* It stands for something that only a platform's loader can supply. */
static inline bool form_needs_platform(const struct bpf_form *form)
{
    return form->operation == OP_PLATFORM_ADDRESS || form->operation == OP_CALL_RUNTIME;
}
