/* The statements of a generated Solidity program. Each maker returns NULL if what it needs is not
 * in scope, and another is drawn. */
#include "isa/evm/solidity/fuzz/draft.h"

/* Mostly wrapping, since with checks few calls get far. */
static const char *simple(struct draft *draft, const char *guard, const char *text)
{
    if (since(draft, 8, 0) && !draft->scope.is_unchecked && strpbrk(text, "+-*") &&
        !one_in(draft, 5))
        text = TEXT(draft, "unchecked { %s }", text);
    return guard && !one_in(draft, 16) ? TEXT(draft, "if (%s) { %s }", guard, text) : text;
}

static bool is_value(const struct type *type, const void *unused)
{
    (void)unused;
    return is_value_type(type);
}

static bool is_reference(const struct type *type, const void *unused)
{
    (void)unused;
    return !is_value_type(type);
}

static bool is_growing(const struct type *type, const void *unused)
{
    (void)unused;
    return can_grow(type);
}

/* Assigning to such a variable would only point it elsewhere. */
static bool is_storage_pointer(const struct place *place)
{
    return place->location == IN_STORAGE && !place->is_state && !strpbrk(place->text, ".[");
}

static const char *declaration(struct draft *draft)
{
    if (!has_room(draft, 1))
        return NULL;
    const struct type *type = one_in(draft, 2) ? any_value_type(draft) : any_passable_type(draft);
    struct place variable = new_variable(draft, type, IN_MEMORY);
    const char *value = expression(draft, type).text;
    const char *text = declaration_of(draft, &variable);
    text = is_value_type(type) && strpbrk(value, "+*")
               ? TEXT(draft, "%s;\n%s", text,
                      simple(draft, NULL, TEXT(draft, "%s = %s;", variable.text, value)))
               : TEXT(draft, "%s = %s;", text, value);
    bring_into_scope(draft, variable);
    return text;
}

static bool has_fixed_size(const struct type *type)
{
    for (size_t i = 0; i < type->member_count && !is_value_type(type); i++)
        if (!has_fixed_size(type->members[i]))
            return false;
    return !can_grow(type) && type->kind != TYPE_STRING;
}

static const char *slice_of(struct draft *draft, const char *array)
{
    const char *index = fill(draft, &uint256_type, "$i");
    return TEXT(draft,
                one_in(draft, 2) ? "%s[%s %% (%s.length + 1):]" : "%s[:%s %% (%s.length + 1)]",
                array, index, array);
}

static const char *alias(struct draft *draft)
{
    struct place place = find_place(draft, TO_READ, is_reference, NULL);
    if (!place.text || place.may_dangle || !has_room(draft, 2) ||
        (place.location == IN_CALLDATA && !since(draft, 6, 9)))
        return NULL;
    if (place.location == IN_CALLDATA && can_grow(place.type) &&
        has_fixed_size(place.type->members[0]) && since(draft, 8, 0) && one_in(draft, 2))
        place.text = slice_of(draft, place.text);
    struct place variable = new_variable(draft, place.type, place.location);
    bring_into_scope(draft, variable);
    return TEXT(draft, "%s = %s;", declaration_of(draft, &variable), place.text);
}

static const char *assignment(struct draft *draft)
{
    struct place target = find_place(draft, TO_WRITE, is_value, NULL);
    if (!target.text)
        return NULL;
    const char *patterns =
        is_integer(target.type) && one_in(draft, 3)
            ? " += $x| -= $x| *= $x| ^= $x| $o= $x| &= $x| /= ($x $o 1)| <<= ($u % 9)|++|--"
            : " = $c";
    return simple(draft, target.guard,
                  TEXT(draft, "%s%s;", target.text, fill(draft, target.type, patterns)));
}

static const char *copy(struct draft *draft)
{
    struct place target = find_place(draft, TO_WRITE, is_reference, NULL);
    if (!target.text || is_storage_pointer(&target) || !is_encodable(target.type, NULL))
        return NULL;
    struct place source = {0};
    if (target.location == IN_STORAGE && one_in(draft, 2))
        source = find_place(draft, TO_READ, converts_to, target.type);
    if (!source.text || source.guard)
        source = expression(draft, target.type);
    if (target.location == IN_STORAGE && !can_copy_to_storage(target.type, source.location))
        return NULL;
    return simple(draft, target.guard, TEXT(draft, "%s = %s;", target.text, source.text));
}

static const char *deletion(struct draft *draft)
{
    struct place target = find_place(draft, TO_WRITE, is_encodable, NULL);
    if (!target.text || is_storage_pointer(&target) || target.type->kind == TYPE_WRAPPER)
        return NULL;
    return simple(draft, target.guard, TEXT(draft, "delete %s;", target.text));
}

static const char *swap(struct draft *draft)
{
    struct place left = find_place(draft, TO_WRITE, is_value, NULL);
    struct place right = left.text ? find_place(draft, TO_WRITE, is_that_type, left.type) : left;
    /* Which side is written first is open, and so is when an index is read. */
    if (!left.text || strchr(left.text, '[') || strchr(right.text, '['))
        return NULL;
    return TEXT(draft, "(%s, %s) = (%s, %s);", left.text, right.text, right.text, left.text);
}

/* With gaps, for values of any size on the stack. */
static const char *tuple_assignment(struct draft *draft)
{
    struct place first = find_place(draft, TO_WRITE, is_value, NULL);
    struct place second = find_place(draft, TO_WRITE, is_value, NULL);
    struct place unused = find_place(draft, TO_READ, is_encodable, NULL);
    /* Which is written first is open, and two members may be one through an alias. */
    if (!first.text || !unused.text || unused.guard || strchr(first.text, '[') ||
        strpbrk(second.text, ".[") || strcmp(first.text, second.text) == 0 || !has_room(draft, 3))
        return NULL;
    const char *one = convertible(draft, first.type);
    const char *other = convertible(draft, second.type);
    return simple(
        draft, NULL,
        TEXT(draft,
             one_in(draft, 2) ? "(%s, , %s) = (%s, %s, %s);" : "((%s, ), %s) = ((%s, %s), %s);",
             first.text, second.text, one, unused.text, other));
}

static const char *resizing(struct draft *draft)
{
    struct place array = find_place(draft, TO_WRITE_STORAGE, is_growing, NULL);
    if (!array.text)
        return NULL;
    unsigned choice = draw(draft, 6);
    if (choice < 2)
        return simple(
            draft, array.guard,
            choice == 0 ? TEXT(draft, "%s.push();", array.text)
                        : TEXT(draft, "if (%s.length > 0) { %s.pop(); }", array.text, array.text));
    struct place item = expression(draft, array.type->members[0]);
    /* An item in storage may be read before or after the array has grown. */
    if (!can_copy_to_storage(item.type, item.location) || item.may_dangle)
        return NULL;
    return simple(draft, array.guard, TEXT(draft, "%s.push(%s);", array.text, item.text));
}

const char *block(struct draft *draft, struct scope inside)
{
    struct scope outer = draft->scope;
    draft->scope = inside;
    draft->scope.depth++;
    const char *text = TEXT(draft, "{\n%s}", statements(draft, 1 + draw(draft, 3)));
    draft->scope = outer;
    return text;
}

static const char *branch(struct draft *draft)
{
    if (draft->scope.depth >= DEEPEST_NESTING)
        return NULL;
    const char *text = fill(draft, &uint256_type, "if ($b)");
    text = TEXT(draft, "%s %s", text, block(draft, draft->scope));
    return one_in(draft, 3) ? TEXT(draft, "%s else %s", text, block(draft, draft->scope)) : text;
}

static const char *unchecked_block(struct draft *draft)
{
    struct scope inside = draft->scope;
    inside.is_unchecked = true;
    if (!since(draft, 8, 0) || draft->scope.is_unchecked || inside.depth >= DEEPEST_NESTING)
        return NULL;
    return TEXT(draft, "unchecked %s", block(draft, inside));
}

static const char *loop(struct draft *draft)
{
    if (draft->scope.depth >= DEEPEST_NESTING || !has_room(draft, 2))
        return NULL;
    struct scope outer = draft->scope;
    struct place counter = new_variable(draft, &uint256_type, ON_STACK);
    const char *bound = fill(draft, &uint256_type, "2|3|$i % 5");
    const char *name = counter.text;
    counter.is_fixed = draft->scope.is_in_loop = true;
    bring_into_scope(draft, counter);
    const char *body = block(draft, draft->scope);
    draft->scope = outer;
    switch (draw(draft, 4)) {
    case 0:
        return TEXT(draft, "{\nuint256 %s;\nwhile (%s++ < 3) %s\n}", name, name, body);
    case 1:
        return TEXT(draft, "{\nuint256 %s;\ndo %s while (++%s < 3);\n}", name, body, name);
    default:
        return TEXT(draft, "for (uint256 %s = 0; %s < %s; ++%s) %s", name, name, bound, name, body);
    }
}

static const char *exit_statement(struct draft *draft)
{
    const struct scope *scope = &draft->scope;
    if (scope->is_in_loop)
        return fill(draft, &uint256_type, "if ($b) { break; }|if ($b) { continue; }");
    if (!scope->function)
        return NULL;
    const char *condition = fill(draft, &uint256_type, "$b");
    if (!scope->is_view && one_in(draft, 3)) {
        if (!draft->topics[TOPIC_EVENTS] || !scope->is_in_contract || !since(draft, 8, 4))
            return TEXT(draft, "require(%s, \"refused\");", condition);
        return TEXT(draft, "if (%s) { revert Failure(%s); }", condition,
                    arguments_for(draft, &draft->event, true, NULL));
    }
    const char *values = "";
    for (size_t i = 0; i < scope->function->output_count; i++)
        values = listed(draft, values, expression(draft, scope->function->outputs[i].type).text);
    return TEXT(draft, *values ? "if (%s) { return (%s); }" : "if (%s) { return%s; }", condition,
                values);
}

static const char *emission(struct draft *draft)
{
    if (!draft->scope.is_in_contract)
        return NULL;
    return simple(draft, NULL,
                  TEXT(draft, "emit Seen(%s);", arguments_for(draft, &draft->event, true, NULL)));
}

static const struct maker {
    const char *(*make)(struct draft *draft);
    unsigned weight;
    enum topic topic; /* TOPIC_COUNT for none */
    bool suits_view;
} makers[] = {
    {declaration, 10, TOPIC_COUNT, true},
    {alias, 3, TOPIC_COUNT, true},
    {assignment, 20, TOPIC_COUNT, true},
    {copy, 14, TOPIC_COUNT, true},
    {deletion, 7, TOPIC_COUNT, true},
    {swap, 2, TOPIC_COUNT, true},
    {tuple_assignment, 3, TOPIC_COUNT, true},
    {resizing, 14, TOPIC_COUNT, false},
    {branch, 5, TOPIC_COUNT, true},
    {unchecked_block, 1, TOPIC_COUNT, true},
    {exit_statement, 3, TOPIC_COUNT, true},
    {internal_call, 16, TOPIC_COUNT, false},
    {member_of_effect, 6, TOPIC_COUNT, false},
    {loop, 6, TOPIC_LOOPS, true},
    {emission, 6, TOPIC_EVENTS, false},
    {external_call, 14, TOPIC_EXTERNAL_CALLS, false},
    {pointer_call, 8, TOPIC_FUNCTION_VALUES, false},
    {assembly, 12, TOPIC_ASSEMBLY, false},
    {scribble, 8, TOPIC_DIRTY_MEMORY, true},
    {identity, 14, TOPIC_IDENTITIES, false},
};

static const char *statement(struct draft *draft)
{
    const struct maker *chosen = makers;
    unsigned total = 0;
    for (const struct maker *maker = makers; maker < makers + COUNT_OF(makers); maker++)
        if ((maker->topic == TOPIC_COUNT || draft->topics[maker->topic]) &&
            (maker->suits_view || !draft->scope.is_view) &&
            draw(draft, total += maker->weight) < maker->weight)
            chosen = maker;
    return chosen->make(draft);
}

const char *statements(struct draft *draft, unsigned count)
{
    const char *text = "";
    for (unsigned tries = 8 * count; count > 0 && tries > 0; tries--) {
        const char *next = statement(draft);
        if (next)
            text = TEXT(draft, "%s%s\n", text, next);
        count -= next != NULL;
    }
    return text;
}
