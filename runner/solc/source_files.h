/* A Solidity or Yul file and all that it imports. An import that is not relative is looked for in
 * the file's folder and each one above it, and in their node_modules and lib.
 *
 * The file may be a stranger's, and errors quote what it imports. So that must lie in its project:
 * the outermost folder above it that has a package.json, a foundry.toml or a .git, or that is the
 * current one; or else the file's own. */
#pragma once

#include "isa/evm/solidity/sources.h"

bool path_is_named_like_source(const char *path);

bool source_files_read(struct arena *arena, const char *path, struct sources *sources,
                       struct error *error);

/* The same, for `contents` that stand for the file at `path`. */
bool source_files_gather(struct arena *arena, const char *path, struct bytes contents,
                         struct sources *sources, struct error *error);
