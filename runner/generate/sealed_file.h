/* A seal near the start of each test, case and listing holds a checksum of the file's name and the
 * rest of its text. It tells what the user has edited or copied from what a later run may replace.
 */
#pragma once

#include "isa/support/table.h"

#define GENERATED_MARK "Written by `runner generate`"
#define SEAL_OPENING GENERATED_MARK " (checksum "
#define BLANK_SEAL SEAL_OPENING "00000000)"

/* Fills in the BLANK_SEAL of `text`, in place. Refuses to replace a file whose seal is missing or
 * broken. */
bool sealed_file_write(const char *path, struct bytes text, struct error *error);
/* Removes the cases there whose seals are whole, but for the paths that are `kept`. */
void sealed_cases_remove(const char *folder, const struct table *kept);
/* Fails, as a file of the user's is in the way. */
bool refuse_to_replace(const char *path, struct error *error);
