/* Checks that a generated program makes of itself. They find what every build gets wrong alike. */
#include "isa/evm/solidity/fuzz/draft.h"
#include "isa/evm/solidity/fuzz/syntax.h"

static const char *digest(struct draft *draft, const char *list)
{
    return TEXT(draft, "keccak256(abi.encode(%s))", list);
}

static const char *checked(struct draft *draft, const char *preparation, const char *left,
                           const char *right, const char *claim)
{
    return TEXT(draft, "{ %srequire(%s == %s, " IDENTITY_MARK "%s\"); }", preparation, left, right,
                claim);
}

/* A place that no write can move: it has no index. Its `text` is NULL if none was found. */
static struct place steady_place(struct draft *draft, enum access access)
{
    for (int tries = 0; tries < 4; tries++) {
        struct place place = find_place(draft, access, is_encodable, NULL);
        if (place.text && !strchr(place.text, '[') && (access == TO_READ || place.is_state))
            return place;
    }
    return (struct place){0};
}

static const char *abi_identity(struct draft *draft)
{
    const char *originals = "";
    const char *copies = "";
    const char *copying = "";
    const char *declarations = "";
    const char *types = "";
    bool decodes = one_in(draft, 2);
    for (unsigned count = 1 + draw(draft, 3); count > 0; count--) {
        struct place place = steady_place(draft, TO_READ);
        if (!place.text)
            return NULL;
        struct place copy = new_variable(draft, place.type, IN_MEMORY);
        decodes &= is_decodable(place.type);
        originals = listed(draft, originals, place.text);
        copies = listed(draft, copies, copy.text);
        copying = TEXT(draft, "%s%s = %s; ", copying, declaration_of(draft, &copy), place.text);
        declarations = listed(draft, declarations, declaration_of(draft, &copy));
        types = listed(draft, types, place.type->name);
    }
    if (!decodes)
        return checked(draft, copying, digest(draft, originals), digest(draft, copies),
                       "a copy in memory encodes alike");
    return checked(
        draft,
        TEXT(draft, "(%s) = abi.decode(abi.encode(%s), (%s)); ", declarations, originals, types),
        digest(draft, originals), digest(draft, copies), "decoding undoes encoding");
}

static const char *copy_identity(struct draft *draft)
{
    struct place target = steady_place(draft, TO_WRITE);
    if (!target.text || !can_copy_to_storage(target.type, IN_MEMORY))
        return NULL;
    struct place copy = new_variable(draft, target.type, IN_MEMORY);
    const char *value = expression(draft, target.type).text;
    return checked(draft,
                   TEXT(draft, "%s = %s; %s = %s; ", declaration_of(draft, &copy), value,
                        target.text, copy.text),
                   digest(draft, target.text), digest(draft, copy.text),
                   "what is stored is read back");
}

static const char *zero_identity(struct draft *draft)
{
    struct place target = steady_place(draft, TO_WRITE);
    if (!target.text || target.type->kind == TYPE_WRAPPER)
        return NULL;
    const char *name = target.text;
    bool grows = can_grow(target.type) && one_in(draft, 2);
    struct place zero =
        new_variable(draft, grows ? target.type->members[0] : target.type, IN_MEMORY);
    const char *declared = declaration_of(draft, &zero);
    if (grows)
        return checked(draft, TEXT(draft, "%s; %s.push(); ", declared, name),
                       digest(draft, TEXT(draft, "%s[%s.length - 1]", name, name)),
                       digest(draft, zero.text), "a new item is zero");
    return checked(draft, TEXT(draft, "%s; delete %s; ", declared, name), digest(draft, name),
                   digest(draft, zero.text), "what is deleted is zero");
}

static const char *arithmetic_identity(struct draft *draft)
{
    static const char *const laws[][2] = {
        {"a / (b | 1) * (b | 1) + a % (b | 1)", "a"},
        {"(a & b) + (a | b)", "a + b"},
        {"a * (b + 1)", "a * b + a"},
        {"~a + 1", "b - a - b"},
    };
    const struct type *type = any_value_type(draft);
    const char *const *law = RANDOM_ITEM(draft->random, laws);
    if (!is_integer(type))
        return NULL;
    const char *text = checked(draft, fill(draft, type, "$T a = $x; $T b = $x; "), law[0], law[1],
                               "arithmetic wraps as a ring");
    return since(draft, 8, 0) && !draft->scope.is_unchecked ? TEXT(draft, "unchecked %s", text)
                                                            : text;
}

const char *identity(struct draft *draft)
{
    static const char *(*const makers[])(struct draft *) = {
        abi_identity, abi_identity, copy_identity, zero_identity, arithmetic_identity};
    return RANDOM_ITEM(draft->random, makers)(draft);
}
