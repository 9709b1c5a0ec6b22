#include "isa/evm/solidity/run/pointers.h"

enum {
    MOST_PLACES = 256,
    DEEPEST_STRUCT = 32,
    MOST_ATTRIBUTES = 8,
};

static const char *const layout_names[] = {
    [EVM_STORAGE] = "storageLayout",
    [EVM_TRANSIENT] = "transientStorageLayout",
};

static bool is_internal_function_type(const struct tokens *tokens, size_t at)
{
    if (!token_is(tokens, at, "function") || !token_is(tokens, at + 1, "("))
        return false;
    size_t next = tokens->items[at + 1].partner + 1;
    for (size_t end = next + MOST_ATTRIBUTES; next < smaller_of(end, tokens->count) &&
                                              tokens->items[next].kind == TOKEN_WORD &&
                                              !token_is_one_of(tokens, next, "external returns");)
        next++;
    /* Before 0.6, a fallback function began in the same way. */
    return !token_is_one_of(tokens, next, "external {");
}

enum pointer_use pointer_use_in(const struct tokens *tokens)
{
    enum pointer_use use = POINTERS_UNUSED;
    size_t struct_end = 0;
    bool moves_structs = false;
    for (size_t i = 0; i < tokens->count; i++) {
        if (token_is(tokens, i, "struct") && token_is(tokens, i + 2, "{"))
            struct_end = tokens->items[i + 2].partner;
        if (is_internal_function_type(tokens, i))
            use = larger_of(use, i < struct_end ? POINTERS_IN_STRUCTS : POINTERS_DECLARED);
        moves_structs |= token_is(tokens, i, "slot") && token_is(tokens, i + 1, ":=");
    }
    return moves_structs ? use : smaller_of(use, POINTERS_DECLARED);
}

struct survey {
    struct arena *arena;
    struct pointer_map *map;
    const json_t *types;
    json_t *holders;
    enum evm_space space;
};

static const char *string_in(const json_t *object, const char *key)
{
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

static struct word number_in(const json_t *object, const char *key)
{
    struct word number = WORD_ZERO;
    word_parse(text_of(string_in(object, key)), &number, &(struct error){0});
    return number;
}

static bool is_pointer(const char *type_name)
{
    struct text name = text_of(type_name);
    return text_take_prefix(&name, "t_function_internal");
}

static bool names_holder(const json_t *holders, const json_t *object, const char *key)
{
    return json_object_get(holders, string_in(object, key));
}

static bool has_holder_inside(const json_t *holders, const json_t *type)
{
    const json_t *members = json_object_get(type, "members");
    for (size_t i = 0; i < json_array_size(members); i++)
        if (names_holder(holders, json_array_get(members, i), "type"))
            return true;
    return names_holder(holders, type, "base") || names_holder(holders, type, "value");
}

/* The types that are pointers or have one inside, as keys. A struct may hold an array of itself. */
static json_t *holders_among(const json_t *types)
{
    json_t *holders = json_object();
    for (size_t known = SIZE_MAX; known != json_object_size(holders);) {
        known = json_object_size(holders);
        const char *name;
        const json_t *type;
        json_object_foreach ((json_t *)types, name, type)
            if (is_pointer(name) || has_holder_inside(holders, type))
                json_object_set_new(holders, name, json_true());
    }
    return holders;
}

static void add_place(const struct survey *survey, struct word first, struct word count,
                      struct word mask)
{
    struct pointer_map *map = survey->map;
    ARENA_APPEND(survey->arena, map->places, map->place_count,
                 (struct pointer_place){survey->space, first, count, mask});
}

static void survey_variables(const struct survey *survey, const json_t *variables, struct word base,
                             unsigned depth)
{
    size_t index;
    const json_t *variable;
    json_array_foreach(variables, index, variable)
    {
        const char *name = string_in(variable, "type");
        const json_t *type = json_object_get(survey->types, name);
        const json_t *members = json_object_get(type, "members");
        struct word slot = word_add(base, number_in(variable, "slot"));
        uint64_t offset = json_integer_value(json_object_get(variable, "offset"));
        if (!json_object_get(survey->holders, name))
            continue;
        bool is_in_place = strcmp(string_in(type, "encoding"), "inplace") == 0;
        if (is_pointer(name)) {
            add_place(survey, slot, word_of(1),
                      word_shift_left(word_of(UINT64_MAX), 8 * (offset % WORD_SIZE)));
        } else if (members && depth < DEEPEST_STRUCT && survey->map->place_count < MOST_PLACES) {
            survey_variables(survey, members, slot, depth + 1);
        } else if (is_in_place) {
            add_place(survey, slot, word_shift_right(number_in(type, "numberOfBytes"), 5),
                      WORD_MAX);
            survey->map->hides_hashed_slots |= !is_pointer(string_in(type, "base"));
        } else {
            survey->map->hides_hashed_slots = true;
        }
    }
}

static bool layout_has_pointer(const json_t *contract)
{
    const char *name;
    const json_t *type;
    for (size_t i = 0; i < COUNT_OF(layout_names); i++)
        json_object_foreach (json_object_get(json_object_get(contract, layout_names[i]), "types"),
                             name, type)
            if (is_pointer(name))
                return true;
    return false;
}

struct pointer_map pointer_map_of(struct arena *arena, enum pointer_use use,
                                  const json_t *contracts, const json_t *main)
{
    struct pointer_map map = {.hides_hashed_slots = use == POINTERS_IN_STRUCTS,
                              .hides_other_contracts = use == POINTERS_IN_STRUCTS};
    if (use == POINTERS_UNUSED)
        return map;
    for (enum evm_space space = EVM_STORAGE; space <= EVM_TRANSIENT; space++) {
        const json_t *layout = json_object_get(main, layout_names[space]);
        const json_t *types = json_object_get(layout, "types");
        struct survey survey = {arena, &map, types, holders_among(types), space};
        survey_variables(&survey, json_object_get(layout, "storage"), WORD_ZERO, 0);
        json_decref(survey.holders);
        /* A compiler too old to give a layout. */
        if (!layout && space == EVM_STORAGE) {
            add_place(&survey, WORD_ZERO, WORD_MAX, WORD_MAX);
            map.hides_other_contracts = true;
        }
    }
    const char *file;
    const char *name;
    json_t *in_file;
    const json_t *contract;
    json_object_foreach ((json_t *)contracts, file, in_file)
        json_object_foreach (in_file, name, contract)
            map.hides_other_contracts |= contract != main && layout_has_pointer(contract);
    return map;
}

struct word pointer_map_hide(const struct pointer_map *map, bool is_main, enum evm_space space,
                             struct evm_slot slot)
{
    if (!is_main)
        return map->hides_other_contracts ? WORD_ZERO : slot.value;
    if (map->hides_hashed_slots && !word_fits_u64(slot.key))
        return WORD_ZERO;
    FOR_EACH (place, map->places, map->place_count)
        if (place->space == space && word_less(word_subtract(slot.key, place->first), place->count))
            slot.value = word_and(slot.value, word_not(place->mask));
    return slot.value;
}
