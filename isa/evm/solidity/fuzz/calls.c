/* The statements of a generated Solidity program that call something. */
#include "isa/evm/solidity/fuzz/draft.h"

static const char *argument_for(struct draft *draft, const struct place *input, bool is_external)
{
    if (input->location <= IN_MEMORY || (is_external && input->location == IN_CALLDATA))
        return convertible(draft, input->type);
    for (int tries = 0; tries < 4; tries++) {
        struct place place =
            find_place(draft, input->location == IN_STORAGE ? TO_WRITE_STORAGE : TO_READ,
                       is_that_type, input->type);
        /* What a reference into an array means once the array has shrunk is undefined. */
        if (place.text && place.location == input->location && !place.may_dangle)
            return place.text;
    }
    return NULL;
}

const char *arguments_for(struct draft *draft, const struct function *function, bool is_external,
                          const char *fuel)
{
    const char *list = "";
    for (size_t i = 0; i < function->input_count; i++) {
        const char *argument = i == 0 && function->takes_fuel
                                   ? fill(draft, &uint256_type, fuel)
                                   : argument_for(draft, &function->inputs[i], is_external);
        if (!argument)
            return NULL;
        list = listed(draft, list, argument);
    }
    return list;
}

/* "uint8 v1, bytes memory v2", which come into scope. */
static const char *receivers(struct draft *draft, const struct function *function)
{
    const char *list = "";
    for (size_t i = 0; i < function->output_count; i++) {
        struct place variable = new_variable(draft, function->outputs[i].type, IN_MEMORY);
        list = listed(draft, list, declaration_of(draft, &variable));
        bring_into_scope(draft, variable);
    }
    return list;
}

const char *call_statement(struct draft *draft, const struct function *function, const char *callee,
                           const char *fuel)
{
    const char *arguments = arguments_for(draft, function, strncmp(callee, "this.", 5) == 0, fuel);
    if (!arguments)
        return NULL;
    if (function->output_count == 0 || !has_room(draft, function->output_count))
        return TEXT(draft, "%s(%s);", callee, arguments);
    return TEXT(draft, "(%s) = %s(%s);", receivers(draft, function), callee, arguments);
}

/* NULL if the one drawn is not of the kinds from `first` to `last`. */
static const struct function *callable(struct draft *draft, enum function_kind first,
                                       enum function_kind last)
{
    const struct function *function = &draft->functions[draw(draft, draft->scope.callable_count)];
    bool fits =
        draft->scope.callable_count > 0 && function->kind >= first && function->kind <= last;
    return fits ? function : NULL;
}

/* As a member of its first argument. */
static const char *attached_call(struct draft *draft, const struct function *function)
{
    const struct place *first = function->inputs;
    const char *object = first->location <= IN_MEMORY ? expression(draft, first->type).text
                                                      : argument_for(draft, first, false);
    struct function rest = *function;
    memmove(rest.inputs, rest.inputs + 1, --rest.input_count * sizeof *rest.inputs);
    return object ? call_statement(draft, &rest, TEXT(draft, "(%s).%s", object, rest.name), NULL)
                  : NULL;
}

const char *internal_call(struct draft *draft)
{
    const struct function *function = callable(draft, FUNCTION_VIEW, FUNCTION_LIBRARY);
    if (!function || function->kind == FUNCTION_EXTERNAL)
        return NULL;
    bool is_qualified =
        function->kind == FUNCTION_LIBRARY && !function->is_free && draft->scope.is_in_contract;
    if (is_qualified && function->input_count > 0 && one_in(draft, 2))
        return attached_call(draft, function);
    return call_statement(
        draft, function, TEXT(draft, "%s%s", is_qualified ? "L." : "", function->name), "($u % 4)");
}

/* NULL if the compiler could not encode it so. */
static const char *low_level_call(struct draft *draft, const struct function *function)
{
    for (size_t i = 0; i < function->input_count; i++)
        if (!is_value_type(function->inputs[i].type) && !since(draft, 8, 15))
            return NULL;
    if (!since(draft, 8, 11) || !has_room(draft, 1))
        return NULL;
    const char *arguments = arguments_for(draft, function, true, NULL);
    struct place success = new_variable(draft, &bool_type, ON_STACK);
    bring_into_scope(draft, success);
    return TEXT(draft, "(bool %s, ) = address(this).call(abi.encodeCall(this.%s, (%s)));",
                success.text, function->name, arguments);
}

const char *external_call(struct draft *draft)
{
    const struct function *function = callable(draft, FUNCTION_PUBLIC, FUNCTION_EXTERNAL);
    if (!function)
        return NULL;
    if (one_in(draft, 5))
        return low_level_call(draft, function);
    if (one_in(draft, 2) || draft->scope.depth >= DEEPEST_NESTING || !has_room(draft, 3))
        return call_statement(draft, function, TEXT(draft, "this.%s", function->name), NULL);
    struct scope outer = draft->scope;
    const char *text =
        TEXT(draft, "try this.%s(%s)", function->name, arguments_for(draft, function, true, NULL));
    if (function->output_count > 0)
        text = TEXT(draft, "%s returns (%s)", text, receivers(draft, function));
    text = TEXT(draft, "%s %s", text, block(draft, draft->scope));
    draft->scope = outer;
    /* Which panic it was may depend on the order of evaluation, so that is not looked at. */
    if (one_in(draft, 3))
        text = TEXT(draft, "%s catch Error(string memory) %s", text, block(draft, outer));
    return TEXT(draft, "%s catch %s", text, block(draft, outer));
}

static const char *type_list(struct draft *draft, const struct place *places, size_t count)
{
    const char *list = "";
    for (size_t i = 0; i < count; i++) {
        struct place nameless = places[i];
        nameless.text = "";
        struct text type = text_trim(text_of(declaration_of(draft, &nameless)));
        list = listed(draft, list, arena_copy(draft->arena, type.data, type.size));
    }
    return list;
}

const char *pointer_call(struct draft *draft)
{
    const struct function *function = callable(draft, FUNCTION_VIEW, FUNCTION_PUBLIC);
    if (!function || !has_room(draft, 1))
        return NULL;
    const char *name = new_variable(draft, &uint256_type, ON_STACK).text;
    const char *type = TEXT(draft, "function(%s) internal",
                            type_list(draft, function->inputs, function->input_count));
    if (function->output_count > 0)
        type = TEXT(draft, "%s returns (%s)", type,
                    type_list(draft, function->outputs, function->output_count));
    draft->scope.stack_slots++;
    const char *use = call_statement(draft, function, name, "($u % 4)");
    return use ? TEXT(draft, "%s %s = %s;\n%s", type, name, function->name, use) : NULL;
}

/* A member of the value of something that has an effect. Nothing else in the statement could see
 * it. */
const char *member_of_effect(struct draft *draft)
{
    const struct function *function = callable(draft, FUNCTION_INTERNAL, FUNCTION_EXTERNAL);
    if (!function || !has_room(draft, 1))
        return NULL;
    const char *value = NULL;
    if (function->kind >= FUNCTION_PUBLIC && draft->scope.has_self) {
        const char *object = fill(draft, &uint256_type, "this|self()|($b ? self() : this)");
        value = since(draft, 8, 0) && one_in(draft, 2)
                    ? TEXT(draft, "uint160(%s.%s.address)", object, function->name)
                    : TEXT(draft, "uint32(%s.%s.selector)", object, function->name);
    } else if (function->kind != FUNCTION_EXTERNAL && function->output_count == 1) {
        enum type_kind kind = function->outputs[0].type->kind;
        const char *arguments = arguments_for(draft, function, false, "($u % 4)");
        if (arguments && (kind == TYPE_ARRAY || kind == TYPE_BYTES || kind == TYPE_FIXED_BYTES))
            value = TEXT(draft, "%s(%s).length", function->name, arguments);
    }
    if (!value)
        return NULL;
    struct place variable = new_variable(draft, &uint256_type, ON_STACK);
    bring_into_scope(draft, variable);
    return TEXT(draft, "uint256 %s = %s;", variable.text, value);
}
