/* The expressions of a generated Solidity program. Each has exactly the type that was asked for. */
#include "isa/evm/solidity/fuzz/choices.h"
#include "isa/evm/solidity/fuzz/draft.h"

bool is_that_type(const struct type *type, const void *wanted)
{
    return same_type(type, wanted);
}

bool is_encodable(const struct type *type, const void *unused)
{
    (void)unused;
    return !type_holds(type, TYPE_MAPPING);
}

static bool has_length(const struct type *type, const void *unused)
{
    (void)unused;
    return type->kind == TYPE_BYTES || type->kind == TYPE_ARRAY;
}

static bool leads_to(const struct type *type, place_filter *accepts, const void *wanted)
{
    for (size_t i = 0; i < type->member_count && !is_value_type(type); i++)
        if (leads_to(type->members[i], accepts, wanted))
            return true;
    return accepts(type, wanted);
}

static const char *random_text(struct draft *draft, bool is_hex, size_t size)
{
    const char *text = "";
    for (; size > 0; size--)
        text = is_hex             ? TEXT(draft, "%s%02x", text, draw(draft, 256))
               : one_in(draft, 4) ? ARENA_JOIN(draft->arena, text,
                                               pattern_among(draft->arena, draft->random,
                                                             "\\\\|\\\\|\\\"|\\n|\\x00|\\x7f|'"))
                                  : TEXT(draft, "%s%c", text, 'a' + draw(draft, 26));
    return TEXT(draft, "%s\"%s\"", is_hex ? "hex" : "", text);
}

const char *literal(struct draft *draft, const struct type *type)
{
    static const size_t sizes[] = {0, 1, 3, 31, 32, 33, 65};
    struct word word = word_shift_left(interesting_word(draft->random), WORD_BITS - type->bits);
    switch (type->kind) {
    case TYPE_UINT:
        word = word_shift_right(word, WORD_BITS - type->bits);
        return TEXT(draft, "%s(%s)", type->name, literal_of_word(draft->arena, word));
    case TYPE_INT:
        word = word_signed_shift_right(word, WORD_BITS - type->bits);
        return TEXT(
            draft, "%s(%s%s)", type->name, word_is_negative(word) ? "-" : "",
            literal_of_word(draft->arena, word_is_negative(word) ? word_negate(word) : word));
    case TYPE_FIXED_BYTES:
        return TEXT(draft, "%s(%s)", type->name,
                    random_text(draft, true, 1 + draw(draft, type->bits / 8)));
    case TYPE_BOOL:
        return one_in(draft, 2) ? "true" : "false";
    case TYPE_ADDRESS:
        return TEXT(draft, "address(%u)", draw(draft, 4));
    case TYPE_ENUM:
        return TEXT(draft, "E.E%u", draw(draft, ENUM_SIZE));
    case TYPE_FUNCTION:
        return TEXT(draft, "I(address(%u)).g", draw(draft, 4));
    case TYPE_WRAPPER:
        return TEXT(draft, "U.wrap(%s)", literal(draft, type->members[0]));
    default:
        return TEXT(
            draft, "%s(%s)", type->name,
            random_text(draft, type->kind == TYPE_BYTES, RANDOM_ITEM(draft->random, sizes)));
    }
}

/* Without the conversion around it. NULL if the type has none. */
static const char *bare_literal(struct draft *draft, const struct type *type)
{
    if (type->kind > TYPE_FIXED_BYTES && type->kind != TYPE_BYTES && type->kind != TYPE_STRING)
        return NULL;
    const char *inside = literal(draft, type) + strlen(type->name) + 1;
    return arena_copy(draft->arena, inside, strlen(inside) - 1);
}

/* Short, because guards repeat it. */
static const char *simple_value(struct draft *draft, const struct type *type)
{
    const struct place *variable = &draft->variables[draw(draft, draft->scope.variable_count)];
    if (draft->scope.variable_count > 0 && same_type(variable->type, type) && is_value_type(type))
        return variable->text;
    return same_type(type, &uint256_type) ? TEXT(draft, "uint256(%u)", draw(draft, 4))
                                          : literal(draft, type);
}

static void step_inside(struct draft *draft, struct place *place, size_t member)
{
    const struct type *type = place->type;
    const char *text = place->text;
    place->type = type->members[member];
    if (type->kind == TYPE_STRUCT) {
        place->text = TEXT(draft, "%s.m%zu", text, member);
    } else if (type->kind == TYPE_MAPPING) {
        place->text = TEXT(draft, "%s[%s]", text, simple_value(draft, type->key));
    } else if (type->length > 0 && one_in(draft, 2)) {
        place->text = TEXT(draft, "%s[%u]", text, draw(draft, type->length));
    } else {
        place->text =
            TEXT(draft, "%s[%s %% %s.length]", text, simple_value(draft, &uint256_type), text);
    }
    if (can_grow(type)) {
        place->guard = TEXT(draft, "%s%s%s.length > 0", place->guard ? place->guard : "",
                            place->guard ? " && " : "", text);
        place->may_dangle = true;
    }
}

static bool allows(const struct draft *draft, const struct place *variable, enum access access)
{
    if (access == TO_READ)
        return true;
    if (access == TO_WRITE_STORAGE)
        return variable->location == IN_STORAGE && !draft->scope.is_view;
    return !variable->is_fixed && variable->location != IN_CALLDATA &&
           (!draft->scope.is_view || variable->location <= IN_MEMORY);
}

struct place find_place(struct draft *draft, enum access access, place_filter *accepts,
                        const void *wanted)
{
    struct place place = {0};
    for (size_t i = 0, total = 0; i < draft->scope.variable_count; i++) {
        const struct place *variable = &draft->variables[i];
        /* Values come in by parameters, which can be read only while they are in scope. */
        unsigned weight = access == TO_READ && !variable->is_state ? 3 : 1;
        if (allows(draft, variable, access) && leads_to(variable->type, accepts, wanted) &&
            draw(draft, total += weight) < weight)
            place = *variable;
    }
    while (place.text && !is_value_type(place.type)) {
        size_t member = SIZE_MAX;
        for (size_t i = 0, total = 0; i < place.type->member_count; i++)
            if (leads_to(place.type->members[i], accepts, wanted) && one_in(draft, ++total))
                member = i;
        if (member == SIZE_MAX || (accepts(place.type, wanted) && !one_in(draft, 3)))
            break;
        step_inside(draft, &place, member);
    }
    return place;
}

static const char *guarded_value(struct draft *draft, struct place place, const char *otherwise)
{
    return place.guard && !one_in(draft, 16)
               ? TEXT(draft, "(%s ? %s : %s)", place.guard, place.text, otherwise)
               : place.text;
}

static const char *as_unsigned(struct draft *draft, const char *value, const struct type *type)
{
    if (type->kind == TYPE_WRAPPER)
        return as_unsigned(draft, TEXT(draft, "U.unwrap(%s)", value), type->members[0]);
    if (type->kind == TYPE_FUNCTION)
        return TEXT(draft, "uint32(%s.selector)", value);
    if (type->kind == TYPE_BOOL)
        return TEXT(draft, "uint8(%s ? 1 : 0)", value);
    return type->kind == TYPE_UINT ? value : TEXT(draft, "uint%u(%s)", type->bits, value);
}

/* A conversion may change only one of width, sign and kind. */
static const char *converted(struct draft *draft, const char *value, const struct type *from,
                             const struct type *to)
{
    if (same_type(from, to))
        return value;
    if (to->kind == TYPE_WRAPPER)
        return TEXT(draft, "U.wrap(%s)", converted(draft, value, from, to->members[0]));
    if (from->kind == to->kind)
        return TEXT(draft, "%s(%s)", to->name, value);
    value = as_unsigned(draft, value, from);
    if (to->kind == TYPE_BOOL)
        return TEXT(draft, "(%s %% 2 == 1)", value);
    if (to->kind == TYPE_FUNCTION)
        return TEXT(draft, "I(address(uint160(%s))).g", value);
    if (to->kind == TYPE_ENUM)
        return TEXT(draft, "E(%s %% %d)", value, ENUM_SIZE);
    if (to->kind != TYPE_UINT && from->bits != to->bits)
        value = TEXT(draft, "uint%u(%s)", to->bits, value);
    return TEXT(draft, "%s(%s)", to->name, value);
}

static const char *leaf(struct draft *draft, const struct type *type)
{
    const struct type *source = one_in(draft, 4) ? any_value_type(draft) : type;
    struct place place = find_place(draft, TO_READ, is_that_type, source);
    if (!place.text || one_in(draft, 5))
        return literal(draft, type);
    return converted(draft, guarded_value(draft, place, literal(draft, source)), source, type);
}

static const char *encodable_list(struct draft *draft)
{
    const char *list = "";
    for (unsigned count = 1 + draw(draft, 3); count > 0; count--) {
        struct place place = find_place(draft, TO_READ, is_encodable, NULL);
        list = listed(draft, list,
                      place.text && !place.guard && !one_in(draft, 8) ? place.text
                      : one_in(draft, 2) ? random_text(draft, false, draw(draft, 40))
                                         : fill(draft, &uint256_type, "$u"));
    }
    return list;
}

/* A value that comes from something of another sort. */
static const char *derived_value(struct draft *draft, const struct type *type)
{
    unsigned choice = draw(draft, 4);
    const struct function *function = &draft->functions[draw(draft, draft->scope.callable_count)];
    struct place place = find_place(draft, TO_READ, has_length, NULL);
    if (choice == 0 && place.text) {
        place.text = TEXT(draft, "%s.length", place.text);
        return converted(draft, guarded_value(draft, place, "0"), &uint256_type, type);
    }
    if (choice == 1 && draft->topics[TOPIC_ABI])
        return converted(draft,
                         TEXT(draft, "uint256(keccak256(abi.encode(%s)))", encodable_list(draft)),
                         &uint256_type, type);
    if (choice == 2 && draft->scope.callable_count > 0 && function->kind == FUNCTION_VIEW) {
        const char *call = TEXT(draft, "%s(%s)", function->name,
                                arguments_for(draft, function, false, "($u % 4)"));
        return converted(draft, call, function->outputs[0].type, type);
    }
    const struct type *source = any_value_type(draft);
    return converted(draft, expression(draft, source).text, source, type);
}

static const char *operation(struct draft *draft, const struct type *type)
{
#define BITWISE "($x & $x)|($x $o $x)|($x ^ $x)|(~$x)|($x << ($u % 260))|($x >> ($u % 260))|"
#define ARITHMETIC                                                                                 \
    "($x + $x)|($x + $x)|($x - $x)|($x * $x)|($x / ($x $o 1))|($x % ($x $o 1))|($x / $l)|"
    const struct type *compared = any_value_type(draft);
    switch (type->kind) {
    case TYPE_UINT:
        if (type->bits == WORD_BITS && one_in(draft, 10))
            return fill(draft, type,
                        "addmod($x, $x, ($x $o 1))|mulmod($x, $x, ($x $o 1))|(2 ** $x)");
        return fill(draft, type, ARITHMETIC BITWISE "($x ** uint8($u % 5))|($b ? $x : $x)");
    case TYPE_INT:
        return fill(draft, type, ARITHMETIC BITWISE "(-$x)|($b ? $x : $x)");
    case TYPE_FIXED_BYTES:
        return fill(draft, type, BITWISE "$T($x[0])|($b ? $x : $x)");
    case TYPE_BOOL:
        if (compared->kind == TYPE_BOOL || compared->kind >= TYPE_WRAPPER || one_in(draft, 4))
            return fill(draft, type, "(!$x)|($x && $x)|($x $o$o $x)|($x != $x)");
        return fill(draft, compared,
                    "($x < $x)|($x <= $x)|($x > $x)|($x >= $x)|($x == $x)|($x != $x)");
    case TYPE_ADDRESS:
        return fill(draft, type, "address(msg.sender)|($b ? $x : $x)");
    default:
        return fill(draft, type, "($b ? $x : $x)");
    }
}

static const char *value_of(struct draft *draft, const struct type *type)
{
    bool is_leaf = draw(draft, 3) < draft->expression_depth++ || one_in(draft, 6);
    const char *text = is_leaf            ? leaf(draft, type)
                       : one_in(draft, 4) ? derived_value(draft, type)
                                          : operation(draft, type);
    draft->expression_depth--;
    return text;
}

static const char *computed_bytes(struct draft *draft)
{
    struct place place = find_place(draft, TO_READ, is_that_type, &bytes_type);
    unsigned choice = draw(draft, 7);
    if (choice == 0 && place.text && place.location == IN_CALLDATA && since(draft, 8, 0))
        return TEXT(draft, "bytes(%s[%s %% (%s.length + 1):])", place.text,
                    fill(draft, &uint256_type, "$i"), place.text);
    if (choice <= 1 && draft->topics[TOPIC_ABI])
        return TEXT(draft, "abi.encode(%s)", encodable_list(draft));
    if (choice == 2)
        return fill(draft, any_value_type(draft), "abi.encodePacked($x)|abi.encodePacked($x, $u)");
    if (choice == 3 && since(draft, 8, 4))
        return fill(draft, &bytes_type,
                    "bytes.concat($x, $x)|bytes.concat($x, bytes4(uint32($u)))");
    return fill(draft, &bytes_type, "$l|$l|new bytes($u % 70)");
}

/* A new value in memory. */
static const char *constructed(struct draft *draft, const struct type *type)
{
    const char *list = "";
    if (type->kind == TYPE_STRING)
        return literal(draft, type);
    if (type->kind == TYPE_BYTES)
        return draft->expression_depth > 2 ? literal(draft, type) : computed_bytes(draft);
    if (type->kind == TYPE_STRUCT) {
        for (size_t i = 0; i < type->member_count; i++)
            list = listed(draft, list, expression(draft, type->members[i]).text);
        return TEXT(draft, "%s(%s)", type->name, list);
    }
    if (type->length == 0)
        return fill(draft, type, "new $T($u % 5)");
    /* Before 0.8, a list of addresses could be one of payable ones, which does not convert. */
    if (!is_value_type(type->members[0]) ||
        (type->members[0]->kind == TYPE_ADDRESS && !since(draft, 8, 0)))
        return fill(draft, type, "(new $T[](1))[0]");
    for (size_t i = 0; i < type->length; i++)
        list = listed(draft, list, leaf(draft, type->members[0]));
    return TEXT(draft, "[%s]", list);
}

struct place expression(struct draft *draft, const struct type *type)
{
    if (is_value_type(type))
        return (struct place){.text = value_of(draft, type), .type = type};
    struct place place = find_place(draft, TO_READ, is_that_type, type);
    if (place.text && (!place.guard || one_in(draft, 4)) && !one_in(draft, 5)) {
        if (!draft->topics[TOPIC_ABI] || !one_in(draft, 6) || !is_decodable(type))
            return place;
        place.text = TEXT(draft, "abi.decode(abi.encode(%s), (%s))", place.text, type->name);
    } else {
        draft->expression_depth++;
        place.text = constructed(draft, type);
        draft->expression_depth--;
    }
    /* What may be a slice of calldata is bytes, which can go wherever bytes in memory can. */
    return (struct place){.text = place.text, .type = type, .location = IN_MEMORY};
}

const char *convertible(struct draft *draft, const struct type *type)
{
    const char *bare = one_in(draft, 6) ? bare_literal(draft, type) : NULL;
    const struct type *narrower = any_value_type(draft);
    return bare ? bare
                : expression(draft,
                             converts_to(narrower, type) && one_in(draft, 2) ? narrower : type)
                      .text;
}

static const char *fill_hole(struct draft *draft, const struct type *type, char letter)
{
    switch (letter) {
    case 'x':
        return expression(draft, type).text;
    case 'c':
        return convertible(draft, type);
    case 'l':
        return literal(draft, type);
    case 'T':
        return type->name;
    case 'b':
        return value_of(draft, &bool_type);
    case 'u':
        return value_of(draft, &uint256_type);
    case 'i':
        return simple_value(draft, &uint256_type);
    default:
        return "|";
    }
}

const char *fill(struct draft *draft, const struct type *type, const char *patterns)
{
    struct text rest = text_of(pattern_among(draft->arena, draft->random, patterns));
    const char *text = "";
    while (rest.size > 0) {
        struct text plain = text_take_until(&rest, '$');
        const char *filling = rest.size > 0 ? fill_hole(draft, type, rest.data[0]) : "";
        text = TEXT(draft, "%s%.*s%s", text, (int)plain.size, plain.data, filling);
        rest = text_after(rest, rest.size > 0);
    }
    return text;
}
