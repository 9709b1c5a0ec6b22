/* Types from their spelling, and entries from ABI JSON. */
#include "isa/evm/abi.h"
#include "isa/evm/keccak.h"

#include <ctype.h>
#include <jansson.h>

enum {
    FUNCTION_WIDTH = ADDRESS_SIZE + ABI_SELECTOR_SIZE,
    LONGEST_SPELLING = 1 << 16,
};
#define LARGEST_TYPE MIB

static struct abi_type type_of(enum abi_kind kind, const char *name, bool is_dynamic)
{
    return (struct abi_type){.kind = kind,
                             .name = name,
                             .label = "",
                             .source_name = "",
                             .is_dynamic = is_dynamic,
                             .head_size = WORD_SIZE,
                             .unit_size = is_dynamic ? 2 * WORD_SIZE : WORD_SIZE};
}

static bool is_within_limits(const struct abi_type *type)
{
    return type->unit_size <= LARGEST_TYPE && type->depth <= ABI_DEEPEST_TYPE;
}

struct abi_type abi_tuple_of(struct arena *arena, const struct abi_type *members, size_t count)
{
    struct buffer names = {0};
    bool is_dynamic = false;
    size_t size = 0;
    size_t unit_size = 0;
    unsigned depth = 0;
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&names, "%s%s", i > 0 ? "," : "", members[i].name);
        is_dynamic |= members[i].is_dynamic;
        size += members[i].head_size;
        unit_size += members[i].unit_size;
        depth = larger_of(depth, members[i].depth);
    }
    struct abi_type tuple =
        type_of(ABI_TUPLE, arena_printf(arena, "(%s)", buffer_string(&names)), is_dynamic);
    buffer_free(&names);
    tuple.members = members;
    tuple.count = count;
    tuple.unit_size = unit_size;
    tuple.depth = depth + 1;
    if (!is_dynamic)
        tuple.head_size = size;
    return tuple;
}

/* 0 if there is no number, and at most a little past LARGEST_TYPE. */
static size_t take_count(struct text *rest)
{
    size_t count = 0;
    for (; rest->size > 0 && isdigit((unsigned char)rest->data[0]); *rest = text_after(*rest, 1))
        count = smaller_of(count * 10 + (rest->data[0] - '0'), LARGEST_TYPE + 1);
    return count;
}

static bool take_number_type(struct arena *arena, struct text *rest, struct abi_type *type)
{
    const char *sign = text_take_prefix(rest, "u") ? "u" : "";
    bool is_fixed = text_take_prefix(rest, "fixed");
    if (!is_fixed && !text_take_prefix(rest, "int"))
        return false;
    size_t before = rest->size;
    size_t bits = take_count(rest);
    if (rest->size == before)
        bits = is_fixed ? 128 : 256;
    size_t decimals = is_fixed && text_take_prefix(rest, "x") ? take_count(rest) : 18;
    *type = type_of(*sign ? ABI_UINT : ABI_INT,
                    is_fixed ? arena_printf(arena, "%sfixed%zux%zu", sign, bits, decimals)
                             : arena_printf(arena, "%sint%zu", sign, bits),
                    false);
    type->width = bits / 8;
    return bits > 0 && bits <= 256 && bits % 8 == 0;
}

static bool take_plain_type(struct arena *arena, struct text *rest, struct abi_type *type)
{
    static const struct {
        const char *name;
        enum abi_kind kind;
        size_t width;
    } named[] = {
        {"address", ABI_ADDRESS, ADDRESS_SIZE},
        {"bool", ABI_BOOL, 1},
        {"function", ABI_FIXED_BYTES, FUNCTION_WIDTH},
        {"string", ABI_STRING, 0},
        {"bytes", ABI_BYTES, 0},
    };
    size_t i = 0;
    while (i < COUNT_OF(named) && !text_take_prefix(rest, named[i].name))
        i++;
    if (i == COUNT_OF(named))
        return take_number_type(arena, rest, type);
    *type = type_of(named[i].kind, named[i].name, named[i].width == 0);
    type->width = named[i].width;
    size_t before = rest->size;
    size_t width = type->kind == ABI_BYTES ? take_count(rest) : 0;
    if (rest->size == before)
        return true;
    *type = type_of(ABI_FIXED_BYTES, arena_printf(arena, "bytes%zu", width), false);
    type->width = width;
    return width > 0 && width <= WORD_SIZE;
}

/* Wraps `type` in an array for each [] or [N] at the front of `rest`. */
static bool take_dimensions(struct arena *arena, struct text *rest, struct abi_type *type)
{
    while (is_within_limits(type) && text_take_prefix(rest, "[")) {
        const struct abi_type *item = arena_copy(arena, type, sizeof *type);
        if (text_take_prefix(rest, "]")) {
            *type = type_of(ABI_ARRAY, arena_printf(arena, "%s[]", item->name), true);
            type->unit_size += item->unit_size;
        } else {
            size_t count = take_count(rest);
            if (count == 0 || !text_take_prefix(rest, "]"))
                return false;
            *type = type_of(ABI_FIXED_ARRAY, arena_printf(arena, "%s[%zu]", item->name, count),
                            item->is_dynamic);
            type->count = count;
            type->unit_size = count * item->unit_size;
            if (!item->is_dynamic)
                type->head_size = count * item->head_size;
        }
        type->members = item;
        type->depth = item->depth + 1;
    }
    return is_within_limits(type);
}

static bool take_type(struct arena *arena, struct text *rest, unsigned depth, struct abi_type *type)
{
    if (!text_take_prefix(rest, "("))
        return take_plain_type(arena, rest, type) && take_dimensions(arena, rest, type);
    struct abi_type *members = NULL;
    size_t count = 0;
    while (!text_take_prefix(rest, ")")) {
        struct abi_type member;
        if (depth == ABI_DEEPEST_TYPE || (count > 0 && !text_take_prefix(rest, ",")) ||
            !take_type(arena, rest, depth + 1, &member))
            return false;
        ARENA_APPEND(arena, members, count, member);
    }
    *type = abi_tuple_of(arena, members, count);
    return count > 0 && take_dimensions(arena, rest, type);
}

static bool refuse_type(struct text text, struct error *error)
{
    return FAIL(error, "'%.*s' is not an ABI type of at most 1 MiB and %d levels",
                TEXT_ARGUMENTS(text), ABI_DEEPEST_TYPE);
}

bool abi_type_from_text(struct arena *arena, struct text text, struct abi_type *type,
                        struct error *error)
{
    struct text rest = text;
    return (text.size <= LONGEST_SPELLING && take_type(arena, &rest, 0, type) && rest.size == 0) ||
           refuse_type(text, error);
}

static const char *string_in(struct arena *arena, const json_t *object, const char *key)
{
    const char *string = json_string_value(json_object_get(object, key));
    return string ? arena_copy_string(arena, string) : "";
}

/* Names end up in generated source, so nothing else may pass for one. */
static bool check_name(const char *name, struct error *error)
{
    for (const char *at = name; *at; at++)
        if (!isalpha((unsigned char)*at) && *at != '_' && *at != '$' &&
            (at == name || !isdigit((unsigned char)*at)))
            return FAIL(error, "'%.80s' is not an identifier", name);
    return true;
}

static bool read_parameters(struct arena *arena, const json_t *list, unsigned depth,
                            struct abi_type *tuple, struct error *error);

static bool read_parameter(struct arena *arena, const json_t *json, unsigned depth,
                           struct abi_type *type, struct error *error)
{
    struct text spelling = text_of(string_in(arena, json, "type"));
    struct text rest = spelling;
    if (text_take_prefix(&rest, "tuple")) {
        if (!read_parameters(arena, json_object_get(json, "components"), depth + 1, type, error))
            return false;
        if (type->count == 0 || !take_dimensions(arena, &rest, type) || rest.size > 0)
            return refuse_type(spelling, error);
    } else if (!abi_type_from_text(arena, spelling, type, error)) {
        return false;
    }
    type->label = string_in(arena, json, "name");
    type->is_indexed = json_is_true(json_object_get(json, "indexed"));
    type->source_name = string_in(arena, json, "internalType");
    /* The items of "struct Loan[][2]" are "struct Loan[]", and theirs "struct Loan". */
    for (struct abi_type *array = type; array->kind == ABI_ARRAY || array->kind == ABI_FIXED_ARRAY;
         array = (struct abi_type *)array->members) {
        const char *bracket = strrchr(array->source_name, '[');
        ((struct abi_type *)array->members)->source_name =
            bracket ? arena_copy(arena, array->source_name, bracket - array->source_name) : "";
    }
    return check_name(type->label, error);
}

static bool read_parameters(struct arena *arena, const json_t *list, unsigned depth,
                            struct abi_type *tuple, struct error *error)
{
    if (list && !json_is_array(list) && !json_is_null(list))
        return FAIL(error, "its parameters are not an array");
    if (depth > ABI_DEEPEST_TYPE)
        return FAIL(error, "its tuples nest more than %d deep", ABI_DEEPEST_TYPE);
    size_t count = json_array_size(list);
    struct abi_type *members = ARENA_NEW(arena, struct abi_type, count);
    for (size_t i = 0; i < count; i++)
        if (!read_parameter(arena, json_array_get(list, i), depth, &members[i], error))
            return false;
    *tuple = abi_tuple_of(arena, members, count);
    return tuple->unit_size <= LARGEST_TYPE || FAIL(error, "its parameters take more than 1 MiB");
}

static struct abi_entry entry_of(struct arena *arena, const char *name, struct abi_type inputs)
{
    struct abi_entry entry = {.name = name,
                              .signature = arena_printf(arena, "%s%s", name, inputs.name),
                              .inputs = inputs,
                              .outputs = abi_tuple_of(arena, NULL, 0)};
    word_store(entry.hash, keccak256(bytes_of_text(text_of(entry.signature))));
    return entry;
}

static bool read_entry(struct arena *arena, const json_t *json, const char *name,
                       struct abi_entry *entry, struct error *error)
{
    struct abi_type inputs;
    if (!*name)
        return FAIL(error, "it has no name");
    if (!check_name(name, error) ||
        !read_parameters(arena, json_object_get(json, "inputs"), 0, &inputs, error))
        return false;
    *entry = entry_of(arena, name, inputs);
    const char *mutability = string_in(arena, json, "stateMutability");
    entry->is_payable =
        strcmp(mutability, "payable") == 0 || json_is_true(json_object_get(json, "payable"));
    /* Before solc 0.5, nothing made a "constant" function keep its word. */
    entry->is_view = strcmp(mutability, "view") == 0 || strcmp(mutability, "pure") == 0 ||
                     json_is_true(json_object_get(json, "constant"));
    entry->is_anonymous = json_is_true(json_object_get(json, "anonymous"));
    return read_parameters(arena, json_object_get(json, "outputs"), 0, &entry->outputs, error);
}

static bool add_entry(struct arena *arena, const json_t *json, struct abi *abi, struct error *error)
{
    if (!json_is_object(json))
        return FAIL(error, "it is not an object");
    const char *kind = string_in(arena, json, "type");
    struct abi_entries *list = NULL;
    if (!*kind || strcmp(kind, "function") == 0)
        list = &abi->functions;
    else if (strcmp(kind, "event") == 0)
        list = &abi->events;
    else if (strcmp(kind, "error") == 0)
        list = &abi->errors;
    struct abi_entry entry;
    if (!read_entry(arena, json, list ? string_in(arena, json, "name") : kind, &entry, error))
        return false;
    if (list)
        ARENA_APPEND(arena, list->items, list->count, entry);
    else if (strcmp(kind, "constructor") == 0)
        abi->constructor = entry;
    else if (strcmp(kind, "fallback") == 0)
        abi->fallback = arena_copy(arena, &entry, sizeof entry);
    else if (strcmp(kind, "receive") == 0)
        abi->receive = arena_copy(arena, &entry, sizeof entry);
    else
        return FAIL(error, "'%.80s' is no kind of entry", kind);
    return true;
}

bool abi_from_json(struct arena *arena, const json_t *json, struct abi *abi, struct error *error)
{
    static const char *const built_in[][2] = {{"Error", "(string)"}, {"Panic", "(uint256)"}};
    if (!json_is_array(json))
        return FAIL(error, "the ABI is not an array");
    *abi =
        (struct abi){.constructor = entry_of(arena, "constructor", abi_tuple_of(arena, NULL, 0))};
    for (size_t i = 0; i < COUNT_OF(built_in); i++) {
        struct abi_type inputs;
        if (!abi_type_from_text(arena, text_of(built_in[i][1]), &inputs, error))
            return false;
        ARENA_APPEND(arena, abi->errors.items, abi->errors.count,
                     entry_of(arena, built_in[i][0], inputs));
    }
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!add_entry(arena, json_array_get(json, i), abi, error))
            return FAIL_AT(error, "entry %zu of the ABI: ", i + 1);
    return true;
}
