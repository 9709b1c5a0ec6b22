#include "isa/bpf/sweep/forms.h"

#include <ctype.h>
#include <fnmatch.h>

static const char *const kind_names[] = {
    [KIND_ALU] = "alu",       [KIND_WIDE_LOAD] = "wide", [KIND_LOAD] = "load",
    [KIND_STORE] = "store",   [KIND_ATOMIC] = "atomic",  [KIND_PACKET_LOAD] = "packet",
    [KIND_BRANCH] = "branch", [KIND_JUMP] = "jump",      [KIND_CALL] = "call",
    [KIND_EXIT] = "exit",
};

static const char *name_of(struct arena *arena, const struct bpf_form *form)
{
    const struct bpf_form *namesakes[MAX_FORMS_A_MNEMONIC];
    enum bpf_dialect dialect = __builtin_ctz(form->dialects);
    const char *suffix = "";
    if (bpf_forms_named(dialect, form->mnemonic, namesakes) > 1)
        suffix = bpf_form_has(form, FIELD_IMM) && !bpf_form_has(form, FIELD_IS_REGISTER) ? "-imm"
                                                                                         : "-reg";
    char *name = ARENA_JOIN(arena, form->mnemonic, suffix);
    for (char *space; (space = strchr(name, ' '));)
        *space = '_';
    return name;
}

const char **form_names(struct arena *arena)
{
    const char **names = ARENA_NEW(arena, const char *, bpf_form_count);
    for (size_t row = 0; row < bpf_form_count; row++)
        names[row] = name_of(arena, &bpf_forms[row]);
    return names;
}

bool form_is_selected(const struct bpf_form *form, const char *name, const char *word)
{
    /* Most names differ from the word at once. */
    return strcmp(word, kind_names[form->kind]) == 0 ||
           ((*word == *name || !isalpha((uint8_t)*word)) && fnmatch(word, name, 0) == 0);
}
