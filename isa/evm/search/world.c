#include "isa/evm/search/calls.h"

#include <ctype.h>

enum {
    MOST_FUNCTIONS = 5000
};

/* People type a signature with blanks, and with `uint` for `uint256`. */
static const char *canonical_spelling(struct arena *arena, const char *typed)
{
    char *plain = ARENA_NEW(arena, char, strlen(typed) + 1);
    for (size_t size = 0; *typed; typed++)
        if (!isspace((unsigned char)*typed))
            plain[size++] = *typed;
    int name_size = (int)strcspn(plain, "(");
    struct abi_type inputs;
    return abi_type_from_text(arena, text_of(plain + name_size), &inputs, &(struct error){0})
               ? arena_printf(arena, "%.*s%s", name_size, plain, inputs.name)
               : plain;
}

static bool is_ignored(const struct world *world, struct names ignored,
                       const struct abi_entry *function)
{
    return names_contain(ignored, function->name) || names_contain(ignored, function->signature) ||
           (world->settings->ignores_getters &&
            names_contain(world->contract->getters, function->name));
}

static void add_callable(struct arena *arena, struct world *world, enum callable_kind kind,
                         struct abi_entry entry)
{
    ARENA_APPEND(arena, world->callables, world->callable_count, (struct callable){kind, entry});
}

/* They are tried even where the ABI has neither, since the code has branches that refuse them. */
static bool add_fallbacks(struct arena *arena, struct world *world, struct error *error)
{
    const struct abi *abi = &world->contract->abi;
    struct abi_entry entry = {.name = "receive",
                              .signature = "receive()",
                              .inputs = abi_tuple_of(arena, NULL, 0),
                              .outputs = abi_tuple_of(arena, NULL, 0),
                              .is_payable = abi->fallback && abi->fallback->is_payable};
    struct abi_entry receive = entry;
    receive.is_payable |= abi->receive != NULL;
    receive.name = abi->receive ? "receive" : "fallback";
    add_callable(arena, world, CALLABLE_RECEIVE, receive);
    entry.name = "fallback";
    entry.signature = "fallback()";
    if (!abi_type_from_text(arena, text_of("(bytes)"), &entry.inputs, error))
        return false;
    add_callable(arena, world, CALLABLE_FALLBACK, entry);
    return true;
}

static bool analyse(struct arena *arena, struct world *world, struct error *error)
{
    const struct abi *abi = &world->contract->abi;
    uint32_t *hidden = NULL;
    size_t hidden_count = 0;
    struct names ignored = {0};
    for (size_t i = 0; i < world->settings->ignored.count; i++)
        names_add_once(arena, &ignored,
                       canonical_spelling(arena, world->settings->ignored.items[i]));
    if (abi->functions.count > MOST_FUNCTIONS)
        return FAIL(error, "it has more than %d functions", MOST_FUNCTIONS);
    if (abi->constructor.inputs.unit_size > ABI_RANDOM_SIZE)
        return FAIL(error, "its constructor takes more than %d KiB of arguments",
                    ABI_RANDOM_SIZE >> 10);
    add_callable(arena, world, CALLABLE_CONSTRUCTOR, abi->constructor);
    for (size_t i = 0; i < abi->functions.count; i++) {
        const struct abi_entry *function = &abi->functions.items[i];
        bool is_oversized = function->inputs.unit_size > ABI_RANDOM_SIZE;
        world->oversized = is_oversized ? function->name : world->oversized;
        if (is_oversized || is_ignored(world, ignored, function))
            ARENA_APPEND(arena, hidden, hidden_count,
                         word_clamped(word_of_bytes((struct bytes){function->hash, 4})));
        else
            add_callable(arena, world, CALLABLE_FUNCTION, *function);
    }
    if (!world->settings->ignores_fallback && !add_fallbacks(arena, world, error))
        return false;
    if (world->callable_count == 1)
        return FAIL(error, "all its functions are ignored, which leaves nothing to call");
    world->flow = contract_flow_of(arena, world->contract->code, hidden, hidden_count);
    return true;
}

/* The oldest fork that can run the code, which the most plugins serve. */
static struct evm_rules rules_for(const struct world *world)
{
    const struct bytes *code = world->contract->code;
    return (struct evm_rules){.fork = world->flow.uses_opcode[EVM_CLZ] ? EVM_OSAKA : EVM_CANCUN,
                              .lifts_code_size_limits =
                                  code[PART_CREATION].size > EVM_MAX_CODE_SIZE,
                              .chain_id = WORLD_CHAIN_ID};
}

struct world *world_new(struct arena *arena, const struct contract *contract,
                        const struct contract_settings *settings, struct error *error)
{
    struct world *world = ARENA_NEW(arena, struct world, 1);
    world->contract = contract;
    world->settings = settings;
    world->gas = WORLD_GAS;
    if (!analyse(arena, world, error))
        return NULL;
    world->subject = (struct subject){.graph = world->flow.graph,
                                      .goal_count = world->flow.goal_count +
                                                    world->callable_count * PANIC_GOALS_A_CALLABLE,
                                      .fewest_steps = 1 + settings->fewest_calls,
                                      .most_steps = 1 + settings->most_calls,
                                      .draw = call_draw,
                                      .vary = call_vary,
                                      .run = world_run,
                                      .solve = calls_solve,
                                      .simplify = calls_simplify};
    world->preimages = ARENA_NEW(arena, struct preimage, REMEMBERED_HASHES);
    world_gather_constants(arena, world);
    world_add_actors(arena, world);

    world->rules = rules_for(world);
    world->evm = evm_new(world->rules);
    for (size_t i = 0; i < world->actor_count; i++)
        if (world->actors[i].role != ROLE_ABSENT)
            evm_set_account(world->evm, &world->actors[i].account);
    world->hooks = world_hooks(world);
    evm_set_hooks(world->evm, &world->hooks);
    world->moments = ARENA_NEW(arena, struct moment, world->subject.most_steps + 1);
    world->moments[0] = (struct moment){evm_snapshot(world->evm), EVM_DEFAULT_BLOCK};
    world->moments[0].block.number = WORLD_FIRST_BLOCK;
    world->moments[0].block.timestamp = 0;
    return world;
}

void world_free(struct world *world)
{
    evm_free(world->evm);
    buffer_free(&world->data);
    arena_free(&world->scratch);
}
