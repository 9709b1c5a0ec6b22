/* Short names for the messages of solidity.proto, and ways to make them. */
#pragma once

#include "isa/evm/solidity/solidity.pb-c.h"
#include "isa/evm/solidity/sources.h"
#include "isa/evm/word.h"
#include "isa/support/message.h"

typedef Solidity__Context solidity_context;
typedef Solidity__Sequence solidity_sequence;
typedef Solidity__Call solidity_call;
typedef Solidity__Effects solidity_effects;
typedef Solidity__Behaviour solidity_behaviour;
typedef Solidity__Run solidity_run;
typedef Solidity__Step solidity_step;

#define RESULT_BUILT SOLIDITY__RESULT__BUILT
#define RESULT_REFUSED SOLIDITY__RESULT__REFUSED
#define RESULT_BAD_SETTINGS SOLIDITY__RESULT__BAD_SETTINGS
#define RESULT_UNAVAILABLE SOLIDITY__RESULT__UNAVAILABLE
#define RESULT_BROKEN SOLIDITY__RESULT__BROKEN
#define RESULT_ABSENT SOLIDITY__RESULT__ABSENT

enum {
    SENDER_COUNT = 3,
    MOST_RANDOM_SEQUENCES = 10 * 1000,
};

/* An empty message, as in NEW_SOLIDITY(arena, step). */
void *solidity_new_message(struct arena *arena, const ProtobufCMessageDescriptor *descriptor);
#define NEW_SOLIDITY(arena, name)                                                                  \
    ((solidity_##name *)solidity_new_message(arena, &solidity__##name##__descriptor))

solidity_call *call_of(struct arena *arena, struct bytes data);

/* With no builds and no calls, and the unoptimised build as its baseline. */
solidity_context *context_of_sources(struct arena *arena, const struct sources *sources);
struct sources sources_of_context(struct arena *arena, const solidity_context *context);
void context_add_build(struct arena *arena, solidity_context *context, const char *name);
void context_draw_sequences(solidity_context *context, uint32_t count, uint64_t seed);

/* One of 61 bits, so that a number can stand for a set of slots that is never too small. */
static inline uint64_t slot_bit(struct word key)
{
    return 1ULL << key.limbs[0] % 61;
}

/* The fields of a Step that are compared, in order. */
enum step_field {
    STEP_STATUS,
    STEP_OUTPUT,
    STEP_LOGS,
    STEP_STORAGE,
    STEP_TRANSIENT,
    STEP_BALANCES,
    STEP_FIELD_COUNT,
};

const char *step_field_name(enum step_field field);
char **step_field(const solidity_step *step, enum step_field field);
bool step_succeeded(const solidity_step *step);
