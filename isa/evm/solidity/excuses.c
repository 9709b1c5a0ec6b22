#include "isa/evm/solidity/excuses.h"

#include "isa/evm/solidity/build.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    /* A twentieth of the gas that a call has had if it never ends. */
    CHEAP_CALL_GAS = 150 * 1000
};

static bool is_plain(const char *build)
{
    return !build || !strstr(build, "+opt");
}

struct excuses excuses_between(const char *expected_build, const char *actual_build)
{
    return (struct excuses){.crosses_pipelines =
                                expected_build && actual_build &&
                                pipeline_of(expected_build) != pipeline_of(actual_build),
                            .is_plain = {is_plain(expected_build), is_plain(actual_build)}};
}

/* An optimiser may remove a long loop that does nothing, but no setting may add one. */
static bool is_endless_beside(const solidity_step *step, const solidity_step *other,
                              bool is_other_plain)
{
    return step->never_ends && is_other_plain && !other->caveat && step_succeeded(other) &&
           other->gas_used < CHEAP_CALL_GAS;
}

static struct text first_item(const solidity_step *step)
{
    struct text output = text_of(step->output ? step->output : "");
    return text_take_word(&output);
}

static bool has_reverted(const solidity_step *step)
{
    return step->status && strcmp(step->status, "revert") == 0;
}

/* As opposed to one custom error with different arguments. */
static bool fail_different_checks(const solidity_step *wanted, const solidity_step *seen)
{
    struct text error = first_item(wanted);
    return has_reverted(wanted) && has_reverted(seen) &&
           (!bytes_equal(bytes_of_text(error), bytes_of_text(first_item(seen))) ||
            text_equals(error, "Panic(uint256)") || text_equals(error, "Error(string)"));
}

/* Of a whole object, or of what follows its length. */
static bool is_allocation(const solidity_step *step, const char *number)
{
    uint64_t place = strtoull(number, NULL, 10);
    FOR_EACH (allocation, step->allocations, step->n_allocations)
        if (place > 0 && (place == *allocation || place == *allocation + (uint64_t)WORD_SIZE))
            return true;
    return false;
}

static bool show_own_allocations(const solidity_step *wanted, const solidity_step *seen,
                                 enum step_field field)
{
    const char *left = *step_field(wanted, field);
    const char *right = *step_field(seen, field);
    size_t item = 0;
    for (size_t at = 0; right && left[at] && left[at] == right[at]; at++)
        item = isalnum((uint8_t)left[at]) ? item : at + 1;
    return right && is_allocation(wanted, left + item) && is_allocation(seen, right + item);
}

const char *excuse_for(struct excuses *excuses, const solidity_step *wanted,
                       const solidity_step *seen, enum step_field field)
{
    excuses->creations[0] = excuses->creations[1];
    excuses->creations[1] = seen->creations;
    if (touches_doubtful_slots(excuses, wanted, seen))
        return excuses->doubt;
    if (!excuses->crosses_pipelines && (is_endless_beside(seen, wanted, excuses->is_plain[0]) ||
                                        is_endless_beside(wanted, seen, excuses->is_plain[1])))
        return NULL;
    if (wanted->caveat || seen->caveat)
        return wanted->caveat ? wanted->caveat : seen->caveat;
    if (field == STEP_FIELD_COUNT)
        return NULL;
    if (show_own_allocations(wanted, seen, field))
        return "it shows where things lie in memory";
    /* Each pipeline checks calldata at its own moment, and evaluates operands in its own order. */
    if (excuses->crosses_pipelines && seen->is_malformed)
        return "the calldata is malformed";
    return excuses->crosses_pipelines && fail_different_checks(wanted, seen)
               ? "the order of evaluation decides which check fails"
               : NULL;
}

/* The slots of the items such as "#1:2=3" that `changes` has and `others` lacks. */
static uint64_t slots_changed_only_in(const char *changes, const char *others)
{
    uint64_t slots = 0;
    struct text rest = text_of(changes ? changes : "");
    struct text other_rest = text_of(others ? others : "");
    for (struct text item; (item = text_take_word(&rest)).size > 0;) {
        /* Both are in order. Once they are out of step, the rest counts as different. */
        if (bytes_equal(bytes_of_text(item), bytes_of_text(text_take_word(&other_rest))))
            continue;
        struct word key;
        if (text_contains(item, ":"))
            text_take_until(&item, ':');
        slots |= word_parse(text_take_until(&item, '='), &key, &(struct error){0}) ? slot_bit(key)
                                                                                   : UINT64_MAX;
    }
    return slots;
}

bool excuses_go_on(struct excuses *excuses, const solidity_step *wanted, const solidity_step *seen,
                   const char *excuse)
{
    uint64_t slots = slots_changed_only_in(wanted->storage, seen->storage) |
                     slots_changed_only_in(seen->storage, wanted->storage);
    excuses->doubtful_slots |= slots;
    excuses->doubt = slots && !excuses->doubt ? excuse : excuses->doubt;
    bool has_created = excuses->creations[1] > excuses->creations[0];
    return (!wanted->has_creations || wanted->creations == seen->creations) &&
           (!has_created || !wanted->status || step_succeeded(wanted) == step_succeeded(seen)) &&
           (!wanted->balances || (seen->balances && strcmp(wanted->balances, seen->balances) == 0));
}
