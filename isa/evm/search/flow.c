#include "isa/evm/search/flow.h"

enum {
    /* Past either, it gives up the stacks. Work is instructions, and words of stacks. */
    MOST_NODES = 1 << 16,
    MOST_WORK = 20 * 1000 * 1000,
    BUCKETS = 1 << 14,
    DEEPEST_STACK = 1024,
    /* A recursive function shows all its ways within this many calls of itself. */
    MOST_RECURSION = 2,
};

/* What is known of a word on the stack: a constant below DATA, or else one of these. */
#define DATA (UINT32_MAX - 2)
#define HIDDEN_SELECTOR (UINT32_MAX - 1)
#define FLAG UINT32_MAX /* perhaps the result of a comparison */
#define NO_NODE UINT32_MAX

struct stack {
    uint32_t *words;
    size_t size;
};

struct explorer {
    struct arena *arena;
    struct arena scratch;
    const struct bytes *code;
    const uint32_t *hidden;
    size_t hidden_count;
    bool keeps_stacks;
    bool has_lost_track;
    size_t work;
    struct contract_flow flow;
    bool *is_target[PART_COUNT]; /* by pc: a JUMPDEST */
    bool *is_pushed[PART_COUNT]; /* and one that a block leaves on the stack */
    /* Jumps to where nobody knows meet in a node one past the end of the code. */
    struct hub {
        uint32_t node;     /* 0 until there is such a jump */
        uint32_t *targets; /* that are pushed, and to which it does not yet lead */
        size_t count;
    } hubs[PART_COUNT];
    struct entrance {
        struct stack stack;
        uint32_t next_in_bucket;
    } * entrances; /* by node */
    uint32_t buckets[BUCKETS];
};

static bool is_target(const struct explorer *explorer, enum code_part part, uint32_t word)
{
    return word < explorer->code[part].size && explorer->is_target[part][word];
}

static uint32_t add_node(struct explorer *explorer, struct flow_node node, struct entrance entrance)
{
    struct contract_flow *flow = &explorer->flow;
    size_t count = flow->graph.node_count;
    ARENA_APPEND(&explorer->scratch, explorer->entrances, count, entrance);
    ARENA_APPEND(explorer->arena, flow->nodes, flow->graph.node_count, node);
    explorer->has_lost_track |=
        (count > MOST_NODES || explorer->work > MOST_WORK) && explorer->keeps_stacks;
    return count - 1;
}

static uint32_t node_at(struct explorer *explorer, struct flow_node wanted, struct stack stack)
{
    uint32_t hash = 2 * wanted.first_pc + wanted.part;
    for (size_t i = 0; i < stack.size; i++)
        hash = hash * 31 + stack.words[i];
    uint32_t *bucket = &explorer->buckets[hash % BUCKETS];
    size_t size = stack.size * sizeof *stack.words;
    for (uint32_t at = *bucket; at != NO_NODE; at = explorer->entrances[at].next_in_bucket) {
        const struct flow_node *node = &explorer->flow.nodes[at];
        struct stack known = explorer->entrances[at].stack;
        if (node->first_pc == wanted.first_pc && node->part == wanted.part &&
            known.size == stack.size && (size == 0 || memcmp(known.words, stack.words, size) == 0))
            return at;
    }
    stack.words = arena_copy(&explorer->scratch, stack.words, size);
    return *bucket = add_node(explorer, wanted, (struct entrance){stack, *bucket});
}

static void add_edge(struct explorer *explorer, uint32_t from, uint32_t to, uint32_t goal)
{
    struct flow_graph *graph = &explorer->flow.graph;
    ARENA_APPEND(explorer->arena, graph->edges, graph->edge_count,
                 (struct flow_edge){from, to, goal});
}

/* Past the end of the code is a block that does nothing, which also stands for a bad jump. */
static uint32_t lead_to(struct explorer *explorer, uint32_t from, uint32_t pc, struct stack stack,
                        uint32_t goal)
{
    struct flow_node node = {explorer->flow.nodes[from].part, pc, pc, from};
    stack.size = pc < explorer->code[node.part].size ? stack.size : 0;
    uint32_t to = node_at(explorer, node, stack);
    add_edge(explorer, from, to, goal);
    return to;
}

/* Only jump targets outlast a block, which keeps the number of stacks finite. False if the stack is
 * too deep in a recursion to be worth following. */
static bool forget_data(struct explorer *explorer, enum code_part part, struct stack *stack)
{
    for (size_t i = 0; i < stack->size; i++) {
        uint32_t word = stack->words[i];
        if (!is_target(explorer, part, word)) {
            stack->words[i] = FLAG;
            continue;
        }
        struct hub *hub = &explorer->hubs[part];
        if (!explorer->is_pushed[part][word])
            ARENA_APPEND(&explorer->scratch, hub->targets, hub->count, word);
        explorer->is_pushed[part][word] = true;
        /* A small target may just as well be a number, such as 32. */
        if (word <= 0x100 || !explorer->keeps_stacks)
            continue;
        size_t repeats = 0;
        for (size_t j = 0; j < i; j++)
            repeats += stack->words[j] == word;
        explorer->work += i / 8;
        if (repeats >= MOST_RECURSION)
            return false;
    }
    stack->size = explorer->keeps_stacks ? stack->size : 0;
    return true;
}

static uint32_t pop(struct stack *stack)
{
    return stack->size > 0 ? stack->words[--stack->size] : FLAG;
}

static uint32_t pushed_word(const struct explorer *explorer, struct bytes code, size_t pc)
{
    uint64_t word = word_clamped(evm_pushed_word(code, pc));
    for (size_t i = 0; i < explorer->hidden_count; i++)
        if (word == explorer->hidden[i] && code.data[pc] >= EVM_PUSH3)
            return HIDDEN_SELECTOR;
    /* Wide zeros are places that the constructor fills in. */
    return word >= DATA || code.data[pc] > EVM_PUSH4 ? DATA : (uint32_t)word;
}

static uint32_t result_of(uint8_t opcode, uint32_t top, uint32_t next)
{
    if ((top == HIDDEN_SELECTOR || next == HIDDEN_SELECTOR) &&
        (opcode == EVM_EQ || opcode == EVM_SUB || opcode == EVM_XOR))
        return opcode != EVM_EQ;
    if (opcode == EVM_ISZERO && top < DATA)
        return top == 0;
    if (evm_opcodes[opcode].traits & OPCODE_COMPARES || opcode == EVM_SUB || opcode == EVM_XOR)
        return FLAG;
    return (opcode == EVM_AND || opcode == EVM_OR) && top == FLAG && next == FLAG ? FLAG : DATA;
}

/* A function's address is often cut to 32 bits just before it is called. */
static bool masks_a_target(struct bytes code, size_t pc)
{
    static const uint8_t mask[] = {EVM_PUSH4, 0xff, 0xff, 0xff, 0xff, EVM_AND, EVM_JUMP};
    return pc + sizeof mask <= code.size && memcmp(code.data + pc, mask, sizeof mask) == 0;
}

/* Words from below the known stack are unknown. */
static void deepen(struct stack *stack, size_t size)
{
    if (stack->size >= size)
        return;
    size_t missing = size - stack->size;
    memmove(stack->words + missing, stack->words, stack->size * sizeof *stack->words);
    for (size_t i = 0; i < missing; i++)
        stack->words[i] = FLAG;
    stack->size = size;
}

static void apply(const struct explorer *explorer, struct bytes code, size_t pc,
                  struct stack *stack)
{
    uint8_t opcode = code.data[pc];
    const struct evm_opcode_row *row = &evm_opcodes[opcode];
    deepen(stack, row->inputs);
    uint32_t *end = stack->words + stack->size;
    if (evm_is_push(opcode)) {
        *end = pushed_word(explorer, code, pc);
    } else if (opcode >= EVM_DUP1 && opcode <= EVM_DUP16) {
        *end = *(end - row->inputs);
    } else if (opcode >= EVM_SWAP1 && opcode <= EVM_SWAP16) {
        uint32_t top = end[-1];
        end[-1] = *(end - row->inputs);
        *(end - row->inputs) = top;
    } else if (row->outputs > 0) {
        uint32_t top = row->inputs > 0 ? end[-1] : DATA;
        uint32_t next = row->inputs > 1 ? end[-2] : DATA;
        bool keeps_target = opcode == EVM_AND && pc >= 5 && masks_a_target(code, pc - 5);
        *(end - row->inputs) = keeps_target ? next : result_of(opcode, top, next);
    }
    stack->size = stack->size + row->outputs - row->inputs;
}

static uint32_t return_goal(struct explorer *explorer, enum code_part part, uint32_t pc)
{
    struct flow_place *place = &explorer->flow.places[part][pc];
    if (place->goal == NO_GOAL && part == PART_RUNTIME)
        place->goal = explorer->flow.goal_count++;
    return place->goal;
}

static void follow_jump(struct explorer *explorer, uint32_t from, struct stack stack,
                        bool is_return)
{
    struct flow_node node = explorer->flow.nodes[from];
    struct bytes code = explorer->code[node.part];
    uint32_t target = pop(&stack);
    uint32_t condition = code.data[node.last_pc] == EVM_JUMPI ? pop(&stack) : 1;
    uint32_t goal = explorer->flow.places[node.part][node.last_pc].goal;
    if (!forget_data(explorer, node.part, &stack))
        return;
    /* What a constant decides is no branch. */
    goal = condition < DATA ? NO_GOAL : goal;
    if (condition == 0 || condition >= DATA)
        lead_to(explorer, from, node.last_pc + 1, stack, goal);
    if (condition == 0)
        return;
    goal = goal == NO_GOAL ? NO_GOAL : goal + 1;
    if (target >= DATA) {
        explorer->has_lost_track |= explorer->keeps_stacks;
        explorer->hubs[node.part].node = lead_to(explorer, from, code.size + 1, stack, goal);
    } else if (!is_target(explorer, node.part, target)) {
        lead_to(explorer, from, code.size, stack, goal);
    } else {
        lead_to(explorer, from, target, stack,
                is_return ? return_goal(explorer, node.part, target) : goal);
    }
}

static void explore(struct explorer *explorer, uint32_t index)
{
    struct contract_flow *flow = &explorer->flow;
    enum code_part part = flow->nodes[index].part;
    struct bytes code = explorer->code[part];
    uint32_t words[DEEPEST_STACK + 32];
    struct stack stack = {words, explorer->entrances[index].stack.size};
    memcpy(words, explorer->entrances[index].stack.words, stack.size * sizeof *words);
    explorer->work += stack.size;
    uint8_t previous = EVM_JUMPDEST;
    for (size_t pc = flow->nodes[index].first_pc; pc < code.size && stack.size <= DEEPEST_STACK;
         pc += evm_instruction_size(previous)) {
        uint8_t opcode = code.data[pc];
        if (opcode == EVM_JUMPDEST && pc > flow->nodes[index].first_pc) {
            if (forget_data(explorer, part, &stack))
                lead_to(explorer, index, pc, stack, NO_GOAL);
            return;
        }
        struct flow_place *place = &flow->places[part][pc];
        size_t operand = opcode == EVM_JUMPI ? 2 : 1;
        place->node = place->is_reachable ? place->node : index;
        place->is_reachable = flow->uses_opcode[opcode] = true;
        place->tests_a_flag |= stack.size < operand || words[stack.size - operand] == FLAG;
        flow->nodes[index].last_pc = pc;
        if (opcode == EVM_JUMP || opcode == EVM_JUMPI) {
            follow_jump(explorer, index, stack,
                        opcode == EVM_JUMP && !evm_is_push(previous) && previous != EVM_AND);
            return;
        }
        if (opcode == EVM_RETURN && part == PART_CREATION) {
            struct flow_node entry = {PART_RUNTIME, 0, 0, index};
            add_edge(explorer, index, node_at(explorer, entry, (struct stack){words, 0}), NO_GOAL);
        }
        if (!evm_opcode_exists(opcode, EVM_LATEST_FORK) || evm_opcodes[opcode].traits & OPCODE_ENDS)
            return;
        apply(explorer, code, pc, &stack);
        previous = opcode;
        explorer->work++;
    }
}

static void fan_out(struct explorer *explorer, enum code_part part)
{
    struct hub *hub = &explorer->hubs[part];
    if (!hub->node)
        return;
    FOR_EACH (pc, hub->targets, hub->count) {
        const struct flow_place *place = &explorer->flow.places[part][*pc];
        if (place->goal == NO_GOAL && (part == PART_RUNTIME || !place->is_reachable))
            lead_to(explorer, hub->node, *pc, (struct stack){pc, 0},
                    return_goal(explorer, part, *pc));
    }
    *hub = (struct hub){.node = hub->node};
}

static void list_places(struct explorer *explorer, enum code_part part)
{
    struct bytes code = explorer->code[part];
    struct flow_place *places = ARENA_NEW(explorer->arena, struct flow_place, code.size + 1);
    explorer->flow.places[part] = places;
    explorer->hubs[part] = (struct hub){0};
    explorer->is_target[part] = ARENA_NEW(&explorer->scratch, bool, code.size);
    explorer->is_pushed[part] = ARENA_NEW(&explorer->scratch, bool, code.size);
    for (size_t pc = 0; pc <= code.size; pc++)
        places[pc].goal = NO_GOAL;
    for (size_t pc = 0; pc < code.size; pc += evm_instruction_size(code.data[pc])) {
        explorer->is_target[part][pc] = code.data[pc] == EVM_JUMPDEST;
        if (code.data[pc] == EVM_JUMPI) {
            places[pc].goal = explorer->flow.goal_count;
            explorer->flow.goal_count += 2;
        }
    }
}

static bool explore_all(struct explorer *explorer)
{
    explorer->flow = (struct contract_flow){0};
    explorer->entrances = NULL;
    explorer->has_lost_track = false;
    memset(explorer->buckets, 0xff, sizeof explorer->buckets);
    for (enum code_part part = 0; part < PART_COUNT; part++)
        list_places(explorer, part);
    node_at(explorer, (struct flow_node){.part = PART_CREATION}, (struct stack){&(uint32_t){0}, 0});
    const size_t *count = &explorer->flow.graph.node_count;
    for (uint32_t index = 0; index < *count && !explorer->has_lost_track; index++) {
        explore(explorer, index);
        for (enum code_part part = 0; index + 1 == *count && part < PART_COUNT; part++)
            fan_out(explorer, part);
    }
    return !explorer->has_lost_track;
}

struct contract_flow contract_flow_of(struct arena *arena, const struct bytes code[PART_COUNT],
                                      const uint32_t *hidden, size_t hidden_count)
{
    struct explorer explorer = {.arena = arena,
                                .code = code,
                                .hidden = hidden,
                                .hidden_count = hidden_count,
                                .keeps_stacks = true};
    if (!explore_all(&explorer)) {
        explorer.keeps_stacks = false;
        explore_all(&explorer);
    }
    arena_free(&explorer.scratch);
    return explorer.flow;
}
