/* The inline assembly of a generated Solidity program. All of it is memory-safe. */
#include "isa/evm/solidity/fuzz/choices.h"
#include "isa/evm/solidity/fuzz/draft.h"
#include "isa/evm/solidity/fuzz/syntax.h"
#include "isa/evm/solidity/fuzz/yul_generator.h"

static const char *draw_promise(struct draft *draft)
{
    return since(draft, 8, 13) && one_in(draft, 2) ? "(\"memory-safe\") " : "";
}

const char *assembly(struct draft *draft)
{
    struct assembly_host host = {0};
    const char *before = "";
    /* The legacy pipeline optimises a block only if it names no variable of Solidity's. */
    bool stands_alone = one_in(draft, 3);
    if (!draft->scope.function)
        return NULL;
    for (size_t i = 0; !stands_alone && i < draft->scope.variable_count; i++) {
        const struct place *variable = &draft->variables[i];
        /* The unused bits of a narrower variable are not defined. */
        if (!same_type(variable->type, &uint256_type) || variable->is_fixed)
            continue;
        if (variable->location == ON_STACK && host.word_count < 3)
            ARENA_APPEND(draft->arena, host.words, host.word_count, variable->text);
        if (variable->location == IN_STORAGE)
            ARENA_APPEND(draft->arena, host.slots, host.slot_count,
                         TEXT(draft, since(draft, 7, 0) ? "%s.slot" : "%s_slot", variable->text));
    }
    if (!stands_alone && has_room(draft, 1) && one_in(draft, 3)) {
        /* Fixed, so that it stays large enough. */
        struct place memory = new_variable(draft, &bytes_type, IN_MEMORY);
        memory.is_fixed = true;
        host.memory = memory.text;
        before = TEXT(draft, "bytes memory %s = new bytes(%d); " KEEP_MARK "\n", memory.text,
                      ASSEMBLY_MEMORY_SIZE);
        bring_into_scope(draft, memory);
    }
    const char *promise = draw_promise(draft);
    return TEXT(draft, "%sassembly %s%s", before, promise,
                yul_generate(draft->arena, draft->random, draft->version, &host));
}

/* Writes to memory in a block that names no variable: to the array that was just allocated, or to
 * what is free, where compiled code must not count on zeros. */
const char *scribble(struct draft *draft)
{
    const char *promise = draw_promise(draft);
    if (!has_room(draft, 2))
        return NULL;
    if (!one_in(draft, 3))
        return TEXT(draft,
                    "assembly %s{ for { let n := 0 } lt(n, 512) { n := add(n, 32) } "
                    "{ mstore(add(mload(64), n), not(n)) } } " KEEP_MARK,
                    promise);
    struct place memory = new_variable(draft, &bytes_type, IN_MEMORY);
    unsigned distance = WORD_SIZE + draw(draft, ASSEMBLY_MEMORY_SIZE - WORD_SIZE + 1);
    bring_into_scope(draft, memory);
    return TEXT(
        draft,
        "bytes memory %s = new bytes(%d); assembly %s{ mstore(sub(mload(64), %u), %s) } " KEEP_MARK,
        memory.text, ASSEMBLY_MEMORY_SIZE, promise, distance,
        literal_of_word(draft->arena, interesting_word(draft->random)));
}
