/* Names for divergences, by which those of one bug are put together. */
#pragma once

#include "isa/evm/solidity/contrast.h"

#define COMPILER_HANG "compiler hang"
/* How the plugin's message about one begins. */
#define HANG_MESSAGE "the compiler was still working"

/* "storage differs", the identity that failed, or the place and gist of an internal error. */
const char *contrast_symptom(struct arena *arena, const struct contrast *contrast);

/* The symptom and the build. Of a difference: the build, and unless its steps say enough, the
 * telling words of what is left of the source. */
const char *cause_of_reduced(struct arena *arena, const solidity_context *context,
                             const struct contrast *contrast, const solidity_behaviour *actual);

/* The parts of Solidity that the source uses, of those that most generated programs lack, as bits.
 * A program that has all those of a finding probably diverges for the same reason. */
uint64_t topics_of(struct arena *arena, const solidity_context *context);
