/* The contracts in what the user named: an artifact, a .sol file, or a project's folder. */
#pragma once

#include "runner/generate/artifact.h"

struct contract_finder {
    struct json_shelf shelf;
    const char *solc;           /* as solc_compile() takes it */
    struct names wanted_names;  /* if there are any, no other contract is taken */
    struct names ignored_files; /* names of files in folders */
    bool needs_getters;         /* which costs a syntax tree */
    /* Each contract, and each input or file of a folder that cannot be used. */
    void (*take)(void *owner, const char *path, const struct contract *contract);
    void (*refuse)(void *owner, const struct error *error);
    void *owner;
    struct table found_names;
};

bool is_contract_input(const char *path);
void find_contracts(struct contract_finder *finder, const char *path);
/* After the last input. */
void refuse_unfound_names(struct contract_finder *finder);
