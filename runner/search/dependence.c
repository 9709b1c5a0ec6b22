/* Post-dominators by the iteration of Cooper, Harvey and Kennedy, and from them the dependences of
 * Ferrante, Ottenstein and Warren. */
#include "runner/search/dependence.h"

#define NO_NODE UINT32_MAX

enum {
    MOST_ANCESTORS = 24,
    /* Thousands of checks may share one way out. A goal that loses a parent so becomes a target
     * once its branch is reached. */
    MOST_PARENTS = 64,
};

struct list {
    uint32_t *items;
    size_t count;
};

struct node {
    struct list successors, predecessors;
    struct list deciders; /* the goals that it depends on */
    uint32_t order;       /* in a post-order walk back from the exit */
    uint32_t post_dominator;
    size_t visited; /* predecessors, plus one, once the walk has come here */
};

struct analysis {
    struct arena arena;
    struct node *nodes;
    uint32_t exit; /* a node after all the graph's own exits */
    struct list walk;
};

static void add(struct arena *arena, struct list *list, uint32_t item)
{
    ARENA_APPEND(arena, list->items, list->count, item);
}

static void add_once(struct arena *arena, struct list *list, uint32_t item)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == item)
            return;
    add(arena, list, item);
}

static void connect(struct analysis *analysis, uint32_t from, uint32_t to)
{
    add(&analysis->arena, &analysis->nodes[from].successors, to);
    add(&analysis->arena, &analysis->nodes[to].predecessors, from);
}

/* Makes `last` an exit, and numbers what leads to it. */
static void walk_back(struct analysis *analysis, uint32_t last, uint32_t *stack)
{
    connect(analysis, last, analysis->exit);
    size_t depth = 0;
    stack[depth++] = last;
    analysis->nodes[last].visited = 1;
    while (depth > 0) {
        struct node *node = &analysis->nodes[stack[depth - 1]];
        if (node->visited > node->predecessors.count) {
            node->order = analysis->walk.count;
            add(&analysis->arena, &analysis->walk, stack[--depth]);
            continue;
        }
        uint32_t next = node->predecessors.items[node->visited++ - 1];
        if (!analysis->nodes[next].visited) {
            analysis->nodes[next].visited = 1;
            stack[depth++] = next;
        }
    }
}

static uint32_t meet(const struct node *nodes, uint32_t left, uint32_t right)
{
    while (left != right)
        if (nodes[left].order < nodes[right].order)
            left = nodes[left].post_dominator;
        else
            right = nodes[right].post_dominator;
    return left;
}

static uint32_t meet_successors(const struct node *nodes, const struct node *node)
{
    uint32_t met = NO_NODE;
    for (size_t i = 0; i < node->successors.count; i++) {
        uint32_t next = node->successors.items[i];
        if (nodes[next].post_dominator != NO_NODE)
            met = met == NO_NODE ? next : meet(nodes, met, next);
    }
    return met;
}

static void find_post_dominators(struct analysis *analysis)
{
    struct node *nodes = analysis->nodes;
    uint32_t *stack = ARENA_NEW(&analysis->arena, uint32_t, analysis->exit);
    for (uint32_t i = 0; i < analysis->exit; i++) {
        nodes[i].post_dominator = NO_NODE;
        if (nodes[i].successors.count == 0)
            walk_back(analysis, i, stack);
    }
    /* What is left are loops with no way out. */
    for (uint32_t i = analysis->exit; i-- > 0;)
        if (!nodes[i].visited)
            walk_back(analysis, i, stack);
    nodes[analysis->exit].order = analysis->exit;
    nodes[analysis->exit].post_dominator = analysis->exit;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = analysis->walk.count; i-- > 0;) {
            struct node *node = &nodes[analysis->walk.items[i]];
            uint32_t met = meet_successors(nodes, node);
            has_changed |= met != node->post_dominator;
            node->post_dominator = met;
        }
    }
}

static void find_deciders(struct analysis *analysis, const struct flow_graph *graph)
{
    struct node *nodes = analysis->nodes;
    for (size_t i = 0; i < graph->edge_count; i++) {
        struct flow_edge edge = graph->edges[i];
        for (uint32_t at = edge.to; edge.goal != NO_GOAL && at != nodes[edge.from].post_dominator &&
                                    nodes[at].deciders.count < MOST_PARENTS;
             at = nodes[at].post_dominator)
            add_once(&analysis->arena, &nodes[at].deciders, edge.goal);
    }
    /* What every run comes to depends on the entry, even if a loop also leads back to it. */
    for (uint32_t at = 0; at != analysis->exit; at = nodes[at].post_dominator)
        nodes[at].deciders.count = 0;
}

static void list_ancestors(struct arena *arena, const struct list *parents, uint32_t goal,
                           struct dependence *dependence)
{
    struct ancestor found[MOST_ANCESTORS + 1] = {{goal, 0}};
    size_t count = 1;
    for (size_t next = 0; next < count; next++) {
        struct list list = parents[found[next].goal];
        for (size_t i = 0; i < list.count && count < COUNT_OF(found); i++) {
            size_t seen = 0;
            while (seen < count && found[seen].goal != list.items[i])
                seen++;
            if (seen == count)
                found[count++] = (struct ancestor){list.items[i], found[next].level + 1};
        }
    }
    dependence->ancestor_count = count - 1;
    dependence->ancestors = arena_copy(arena, found + 1, (count - 1) * sizeof *found);
}

struct dependence *dependence_of(struct arena *arena, const struct flow_graph *graph,
                                 size_t goal_count)
{
    struct analysis analysis = {.exit = graph->node_count};
    analysis.nodes = ARENA_NEW(&analysis.arena, struct node, graph->node_count + 1);
    for (size_t i = 0; i < graph->edge_count; i++)
        connect(&analysis, graph->edges[i].from, graph->edges[i].to);
    find_post_dominators(&analysis);
    find_deciders(&analysis, graph);

    struct dependence *goals = ARENA_NEW(arena, struct dependence, goal_count);
    struct list *parents = ARENA_NEW(&analysis.arena, struct list, goal_count);
    for (size_t i = 0; i < graph->edge_count; i++) {
        struct flow_edge edge = graph->edges[i];
        if (edge.goal == NO_GOAL)
            continue;
        struct list deciders = analysis.nodes[edge.from].deciders;
        goals[edge.goal].is_sought = true;
        goals[edge.goal].is_root |= deciders.count == 0;
        for (size_t j = 0; j < deciders.count && parents[edge.goal].count < MOST_PARENTS; j++)
            add_once(&analysis.arena, &parents[edge.goal], deciders.items[j]);
    }
    for (uint32_t goal = 0; goal < goal_count; goal++) {
        list_ancestors(arena, parents, goal, &goals[goal]);
        for (size_t i = 0; i < parents[goal].count; i++) {
            struct dependence *parent = &goals[parents[goal].items[i]];
            ARENA_APPEND(arena, parent->children, parent->child_count, goal);
        }
    }
    arena_free(&analysis.arena);
    return goals;
}
