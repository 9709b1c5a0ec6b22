/* The types and variables of a generated Solidity program. A program has few types, so that its
 * variables can be assigned to each other, and the compiler's helpers for a type are shared. */
#include "isa/evm/solidity/fuzz/draft.h"

const struct type uint256_type = {.kind = TYPE_UINT, .name = "uint256", .bits = 256};
const struct type bool_type = {.kind = TYPE_BOOL, .name = "bool", .bits = 8};
static const struct type address_type = {.kind = TYPE_ADDRESS, .name = "address", .bits = 160};
static const struct type enum_type = {.kind = TYPE_ENUM, .name = "E", .bits = 8};
/* Its bits are its selector's. */
static const struct type function_type = {
    .kind = TYPE_FUNCTION, .name = "function() external", .bits = 32};
static const struct type byte_type = {.kind = TYPE_FIXED_BYTES, .name = "bytes1", .bits = 8};
static const struct type string_type = {.kind = TYPE_STRING, .name = "string"};
const struct type bytes_type = {
    .kind = TYPE_BYTES, .name = "bytes", .members = {&byte_type}, .member_count = 1};

enum {
    DEEPEST_TYPE = 3
};

bool type_holds(const struct type *type, enum type_kind kind)
{
    for (size_t i = 0; i < type->member_count; i++)
        if (type_holds(type->members[i], kind))
            return true;
    return type->kind == kind;
}

bool converts_to(const struct type *type, const void *to)
{
    const struct type *target = to;
    if (type->kind != target->kind)
        return false;
    if (type->kind != TYPE_ARRAY)
        return type->kind <= TYPE_FIXED_BYTES && type->bits <= target->bits;
    return is_value_type(type->members[0]) && converts_to(type->members[0], target->members[0]) &&
           (target->length == 0 || (type->length > 0 && type->length <= target->length));
}

static unsigned depth_of(const struct type *type)
{
    unsigned depth = 0;
    for (size_t i = 0; i < type->member_count && !is_value_type(type); i++)
        depth = larger_of(depth, 1 + depth_of(type->members[i]));
    return depth;
}

bool can_copy_to_storage(const struct type *type, enum location from)
{
    if (type->kind == TYPE_MAPPING)
        return false;
    /* This meets a fault of solc's that docs/findings.md describes. */
    if (type->kind == TYPE_STRUCT && from == IN_CALLDATA && type_holds(type, TYPE_FUNCTION))
        return false;
    const struct type *item = type->members[0];
    if (type->kind == TYPE_ARRAY && from != IN_STORAGE &&
        (item->kind == TYPE_STRUCT || (from == IN_CALLDATA && !is_value_type(item))))
        return false;
    for (size_t i = 0; i < type->member_count; i++)
        if (!can_copy_to_storage(type->members[i], from))
            return false;
    return true;
}

static const struct type *lasting(struct draft *draft, struct type type)
{
    return arena_copy(draft->arena, &type, sizeof type);
}

static const struct type *sized_type(struct draft *draft, enum type_kind kind, unsigned bits)
{
    const char *name = kind == TYPE_FIXED_BYTES
                           ? TEXT(draft, "bytes%u", bits / 8)
                           : TEXT(draft, "%sint%u", kind == TYPE_UINT ? "u" : "", bits);
    return lasting(draft, (struct type){kind, name, .bits = bits});
}

static const struct type *draw_sized_type(struct draft *draft)
{
    static const unsigned usual_bits[] = {8, 8, 16, 32, 64, 128, 248, 256, 256};
    static const enum type_kind kinds[] = {TYPE_UINT, TYPE_UINT, TYPE_INT, TYPE_INT,
                                           TYPE_FIXED_BYTES};
    enum type_kind kind = RANDOM_ITEM(draft->random, kinds);
    return sized_type(draft, kind,
                      one_in(draft, 4) ? 8 + 8 * draw(draft, 32)
                                       : RANDOM_ITEM(draft->random, usual_bits));
}

const struct type *any_value_type(struct draft *draft)
{
    return draft->types[draw(draft, draft->value_type_count)];
}

const struct type *any_passable_type(struct draft *draft)
{
    for (;;) {
        size_t first = draw(draft, draft->type_count);
        const struct type *type = draft->types[larger_of(first, draw(draft, draft->type_count))];
        /* The pipelines check an enum inside calldata at different moments. */
        if (!type_holds(type, TYPE_MAPPING) &&
            (is_value_type(type) || !type_holds(type, TYPE_ENUM)))
            return type;
    }
}

static const struct type *any_member_type(struct draft *draft)
{
    const struct type *type = draft->types[draw(draft, draft->type_count)];
    bool is_awkward = depth_of(type) >= DEEPEST_TYPE || type_holds(type, TYPE_MAPPING);
    return is_awkward ? any_value_type(draft) : type;
}

static const struct type *array_of(struct draft *draft, const struct type *item, unsigned length)
{
    const char *name =
        length ? TEXT(draft, "%s[%u]", item->name, length) : TEXT(draft, "%s[]", item->name);
    return lasting(draft, (struct type){TYPE_ARRAY, name, .length = length, .members = {item},
                                        .member_count = 1});
}

static const struct type *draw_array(struct draft *draft)
{
    static const unsigned lengths[] = {0, 0, 0, 0, 1, 2, 2, 3, 5};
    const struct type *item = any_member_type(draft);
    return array_of(draft, item, RANDOM_ITEM(draft->random, lengths));
}

/* One that converts to it, with narrower or fewer items. */
static const struct type *draw_smaller_array(struct draft *draft, const struct type *array)
{
    const struct type *item = array->members[0];
    item = sized_type(draft, item->kind, 8 + 8 * draw(draft, item->bits / 8));
    return array_of(draft, item, array->length ? 1 + draw(draft, array->length) : draw(draft, 3));
}

static const struct type *draw_struct(struct draft *draft, const char **definitions)
{
    struct type type = {.kind = TYPE_STRUCT, .name = TEXT(draft, "S%u", draft->names++)};
    type.member_count = 1 + draw(draft, MOST_MEMBERS);
    *definitions = TEXT(draft, "%sstruct %s {\n", *definitions, type.name);
    for (size_t i = 0; i < type.member_count; i++) {
        type.members[i] = any_member_type(draft);
        *definitions = TEXT(draft, "%s%s m%zu;\n", *definitions, type.members[i]->name, i);
    }
    *definitions = TEXT(draft, "%s}\n", *definitions);
    return lasting(draft, type);
}

static const struct type *draw_mapping(struct draft *draft)
{
    struct type type = {.kind = TYPE_MAPPING, .member_count = 1};
    type.key = one_in(draft, 6) ? &string_type : any_value_type(draft);
    type.key = type.key->kind == TYPE_WRAPPER ? type.key->members[0] : type.key;
    if (type.key->kind == TYPE_FUNCTION || (type.key->kind == TYPE_ENUM && !since(draft, 6, 3)))
        type.key = &uint256_type;
    type.members[0] = draft->types[draw(draft, draft->type_count)];
    type.name = TEXT(draft, "mapping(%s => %s)", type.key->name, type.members[0]->name);
    return lasting(draft, type);
}

static void add_type(struct draft *draft, const struct type *type)
{
    draft->types[draft->type_count++] = type;
}

static const char *draw_value_types(struct draft *draft)
{
    const char *definitions = "";
    add_type(draft, &uint256_type);
    for (unsigned count = draw(draft, 4); count > 0; count--)
        add_type(draft, draw_sized_type(draft));
    if (one_in(draft, 4))
        add_type(draft, one_in(draft, 2) ? &bool_type : &address_type);
    if (draft->topics[TOPIC_USER_TYPES] && since(draft, 8, 8) && !one_in(draft, 3)) {
        const struct type *inner = draw_sized_type(draft);
        add_type(draft, lasting(draft, (struct type){TYPE_WRAPPER, "U", inner->bits,
                                                     .members = {inner}, .member_count = 1}));
        definitions = TEXT(draft, "type U is %s;\n", inner->name);
    } else if (draft->topics[TOPIC_USER_TYPES]) {
        add_type(draft, &enum_type);
        definitions = "enum E { E0, E1, E2 }\n";
    }
    if (draft->topics[TOPIC_FUNCTION_VALUES] && one_in(draft, 3)) {
        add_type(draft, &function_type);
        definitions = TEXT(draft, "%sinterface I {\nfunction g() external;\n}\n", definitions);
    }
    draft->value_type_count = draft->type_count;
    return definitions;
}

const char *draw_types(struct draft *draft)
{
    const char *definitions = draw_value_types(draft);
    if (draft->topics[TOPIC_BYTES])
        add_type(draft, one_in(draft, 5) ? &string_type : &bytes_type);
    for (int round = 0; round < 3; round++) {
        if (draft->topics[TOPIC_ARRAYS] && (round == 0 || !one_in(draft, 3))) {
            const struct type *array = draw_array(draft);
            add_type(draft, array);
            if (array->members[0]->kind <= TYPE_FIXED_BYTES && one_in(draft, 4))
                add_type(draft, draw_smaller_array(draft, array));
        }
        if (draft->topics[TOPIC_STRUCTS] && (round == 0 || one_in(draft, 4)))
            add_type(draft, draw_struct(draft, &definitions));
        if (draft->topics[TOPIC_MAPPINGS] && (round == 1 || one_in(draft, 4)))
            add_type(draft, draw_mapping(draft));
    }
    return definitions;
}

const char *declaration_of(struct draft *draft, const struct place *variable)
{
    static const char *const words[] = {
        [IN_MEMORY] = " memory", [IN_CALLDATA] = " calldata", [IN_STORAGE] = " storage"};
    return TEXT(draft, "%s%s %s", variable->type->name,
                is_value_type(variable->type) ? "" : words[variable->location], variable->text);
}

struct place new_variable(struct draft *draft, const struct type *type, enum location location)
{
    return (struct place){.text = TEXT(draft, "v%u", draft->names++),
                          .type = type,
                          .location = is_value_type(type) ? ON_STACK : location};
}

void bring_into_scope(struct draft *draft, struct place variable)
{
    struct scope *scope = &draft->scope;
    if (!variable.is_state)
        scope->stack_slots +=
            variable.location == IN_CALLDATA || variable.type->kind == TYPE_FUNCTION ? 2 : 1;
    if (scope->variable_count < MOST_VARIABLES)
        draft->variables[scope->variable_count++] = variable;
}
