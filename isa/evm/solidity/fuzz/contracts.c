/* The outline of a generated Solidity program: perhaps a library, then a chain of contracts.
 *
 * It keeps clear of what the two pipelines are documented to do differently: initialisers are
 * literals, a constructor calls nothing, and a modifier runs its body once. */
#include "isa/evm/solidity/fuzz/draft.h"

static struct place draw_parameter(struct draft *draft, enum function_kind kind)
{
    const struct type *type =
        kind == FUNCTION_VIEW ? any_value_type(draft) : any_passable_type(draft);
    bool is_in_abi = kind == FUNCTION_PUBLIC || kind == FUNCTION_EXTERNAL;
    enum location location = IN_MEMORY;
    bool takes_calldata = kind == FUNCTION_EXTERNAL ? !since(draft, 6, 9) || !one_in(draft, 4)
                                                    : since(draft, 6, 9) && one_in(draft, 5);
    /* In a public function, that meets a fault of solc's that docs/findings.md describes. */
    bool avoids_storage = kind == FUNCTION_LIBRARY && type_holds(type, TYPE_WRAPPER);
    if (takes_calldata)
        location = IN_CALLDATA;
    else if (!is_in_abi && !avoids_storage && one_in(draft, 2))
        location = IN_STORAGE;
    return new_variable(draft, type, location);
}

static struct function draw_signature(struct draft *draft, enum function_kind kind)
{
    struct function function = {.name = TEXT(draft, "f%u", draft->names++), .kind = kind};
    function.takes_fuel = kind <= FUNCTION_INTERNAL && one_in(draft, 4);
    if (function.takes_fuel) {
        function.inputs[function.input_count++] = new_variable(draft, &uint256_type, ON_STACK);
        function.inputs[0].is_fixed = true;
    }
    for (unsigned count = draw(draft, 3) + (kind == FUNCTION_EXTERNAL); count > 0; count--)
        function.inputs[function.input_count++] = draw_parameter(draft, kind);
    for (unsigned count = kind == FUNCTION_VIEW ? 1 : draw(draft, 3); count > 0; count--) {
        bool is_value = kind == FUNCTION_VIEW || one_in(draft, 2);
        const struct type *type = is_value ? any_value_type(draft) : any_passable_type(draft);
        function.outputs[function.output_count++] = new_variable(draft, type, IN_MEMORY);
    }
    return function;
}

/* They come into scope. */
static const char *parameter_list(struct draft *draft, const struct place *places, size_t count)
{
    const char *list = "";
    for (size_t i = 0; i < count; i++) {
        list = listed(draft, list, declaration_of(draft, &places[i]));
        bring_into_scope(draft, places[i]);
    }
    return list;
}

/* Returns values, and lets the rest of what the function computed show in storage. */
static const char *ending(struct draft *draft, const struct function *function, size_t first_local)
{
    const char *text = "";
    const char *locals = "";
    for (size_t i = 0; i < function->output_count; i++)
        if (!one_in(draft, 3))
            text = TEXT(draft, "%s%s = %s;\n", text, function->outputs[i].text,
                        expression(draft, function->outputs[i].type).text);
    for (size_t i = first_local; i < draft->scope.variable_count && i < first_local + 3; i++)
        if (draft->variables[i].location <= IN_CALLDATA)
            locals = listed(draft, locals, draft->variables[i].text);
    if (!*locals || draft->scope.is_view || !draft->scope.is_in_contract)
        return text;
    return TEXT(draft, "%strace ^= uint256(keccak256(abi.encode(%s)));\n", text, locals);
}

static const char *recursion(struct draft *draft, const struct function *function)
{
    struct scope outer = draft->scope;
    const char *fuel = function->inputs[0].text;
    const char *call = call_statement(draft, function, function->name, TEXT(draft, "%s - 1", fuel));
    const char *text =
        call ? TEXT(draft, "if (%s > 0) {\n%s\n%s}\n", fuel, call, statements(draft, 1)) : "";
    draft->scope = outer;
    return text;
}

static const char *definition(struct draft *draft, size_t index, const char *attributes,
                              bool overrides)
{
    const struct function *function = &draft->functions[index];
    struct scope outer = draft->scope;
    draft->scope.function = function;
    draft->scope.callable_count = index;
    draft->scope.is_view = function->kind == FUNCTION_VIEW;
    const char *text =
        TEXT(draft, "function %s(%s) %s", function->name,
             parameter_list(draft, function->inputs, function->input_count), attributes);
    if (function->output_count > 0)
        text = TEXT(draft, "%s returns (%s)", text,
                    parameter_list(draft, function->outputs, function->output_count));
    size_t first_local = draft->scope.variable_count;
    bool is_entry = function->kind == FUNCTION_PUBLIC || function->kind == FUNCTION_EXTERNAL;
    text = TEXT(draft, "%s {\n%s", text, statements(draft, 1 + draw(draft, is_entry ? 5 : 3)));
    const char *inherited =
        overrides && function->kind != FUNCTION_EXTERNAL
            ? call_statement(draft, function, TEXT(draft, "super.%s", function->name), "0")
            : NULL;
    if (inherited)
        text = TEXT(draft, "%s%s\n", text, inherited);
    else if (function->takes_fuel)
        text = TEXT(draft, "%s%s", text, recursion(draft, function));
    text = TEXT(draft, "%s%s}\n", text, ending(draft, function, first_local));
    draft->scope = outer;
    return text;
}

static const char *const visibilities[] = {
    [FUNCTION_VIEW] = "internal view", [FUNCTION_INTERNAL] = "internal",
    [FUNCTION_PUBLIC] = "public",      [FUNCTION_EXTERNAL] = "external",
    [FUNCTION_LIBRARY] = "internal",
};

static const char *new_function(struct draft *draft, enum function_kind kind,
                                const char *attributes)
{
    size_t index = draft->scope.callable_count++;
    draft->functions[index] = draw_signature(draft, kind);
    return definition(draft, index, attributes, false);
}

static const char *library(struct draft *draft)
{
    const char *text = "";
    if (since(draft, 7, 2) && one_in(draft, 3)) {
        text = new_function(draft, FUNCTION_LIBRARY, "");
        draft->functions[0].is_free = true;
    }
    text = TEXT(draft, "%slibrary L {\n", text);
    for (unsigned count = 1 + draw(draft, 2); count > 0; count--) {
        const char *visibility = one_in(draft, 3) ? "public" : "internal";
        text = TEXT(draft, "%s%s", text, new_function(draft, FUNCTION_LIBRARY, visibility));
    }
    return TEXT(draft, "%s}\n", text);
}

static const char *state_variable(struct draft *draft, const struct type *type,
                                  enum location location)
{
    struct place variable = {TEXT(draft, "s%u", draft->names++), type, location, .is_state = true};
    bool has_initialiser = location == IN_STORAGE && type->kind <= TYPE_STRING && one_in(draft, 2);
    const char *words = location == IN_TRANSIENT                             ? " transient"
                        : one_in(draft, 8) && !type_holds(type, TYPE_STRUCT) ? " public"
                                                                             : "";
    bring_into_scope(draft, variable);
    return TEXT(draft, "%s%s %s%s%s;\n", type->name, words, variable.text,
                has_initialiser ? " = " : "", has_initialiser ? literal(draft, type) : "");
}

static const char *state_variables(struct draft *draft, bool is_first)
{
    const char *text = "";
    for (size_t i = 0; i < draft->type_count; i++) {
        const struct type *type = draft->types[i];
        for (unsigned count = is_first ? 1 + one_in(draft, 3) : one_in(draft, 6); count > 0;
             count--)
            if (draft->scope.variable_count < MOST_VARIABLES / 2)
                text = TEXT(draft, "%s%s", text, state_variable(draft, type, IN_STORAGE));
    }
    bool has_transient = is_first && draft->topics[TOPIC_TRANSIENT] && since(draft, 8, 28);
    for (unsigned count = has_transient ? 1 + draw(draft, 3) : 0; count > 0; count--)
        text =
            TEXT(draft, "%s%s", text, state_variable(draft, any_value_type(draft), IN_TRANSIENT));
    return text;
}

/* Immutables come into scope only after it, since older compilers do not let it read them. */
static const char *constructor(struct draft *draft, bool is_last)
{
    struct scope outer = draft->scope;
    struct place inputs[2];
    struct place immutables[2];
    size_t input_count = is_last ? draw(draft, 3) : 0;
    size_t immutable_count =
        is_last && draft->topics[TOPIC_IMMUTABLES] && since(draft, 6, 5) ? 1 + draw(draft, 2) : 0;
    for (size_t i = 0; i < input_count; i++)
        inputs[i] = new_variable(draft, any_passable_type(draft), IN_MEMORY);
    draft->scope.callable_count = 0;
    const char *text =
        TEXT(draft, "constructor(%s) %s{\n", parameter_list(draft, inputs, input_count),
             since(draft, 7, 0) ? "" : "public ");
    for (size_t i = 0; i < immutable_count; i++) {
        const struct type *type = any_value_type(draft);
        type = type->kind == TYPE_FUNCTION ? &uint256_type : type;
        immutables[i] = (struct place){TEXT(draft, "k%u", draft->names++), type, IN_CODE,
                                       .is_fixed = true, .is_state = true};
        /* Deep enough to be a mere variable or literal: if this panics, nothing is tested. */
        draft->expression_depth = 3;
        text = TEXT(draft, "%s immutable %s;\n%s%s = %s;\n", type->name, immutables[i].text, text,
                    immutables[i].text, expression(draft, type).text);
    }
    draft->expression_depth = 2;
    text = TEXT(draft, "%s%s}\n", text, statements(draft, draw(draft, 3)));
    draft->expression_depth = 0;
    draft->scope = outer;
    for (size_t i = 0; i < immutable_count; i++)
        bring_into_scope(draft, immutables[i]);
    return text;
}

static const char *modifier(struct draft *draft)
{
    struct scope outer = draft->scope;
    draft->scope.callable_count = 0;
    draft->scope.stack_slots =
        MOST_VARIABLES; /* it shares the stack of the functions that use it */
    const char *before = statements(draft, 1);
    const char *text =
        TEXT(draft, "modifier around() {\n%s_;\n%s}\n", before, statements(draft, 1));
    draft->scope = outer;
    return text;
}

static const char *event_and_error(struct draft *draft)
{
    const char *event = "";
    const char *error = "";
    for (unsigned count = 1 + draw(draft, 3); count > 0; count--) {
        struct place input = new_variable(draft, any_passable_type(draft), IN_MEMORY);
        draft->event.inputs[draft->event.input_count++] = input;
        event = listed(draft, event,
                       TEXT(draft, "%s%s", input.type->name, one_in(draft, 3) ? " indexed" : ""));
        error = listed(draft, error, input.type->name);
    }
    return TEXT(draft, "event Seen(%s);\n%s", event,
                since(draft, 8, 4) ? TEXT(draft, "error Failure(%s);\n", error) : "");
}

/* What the other parts of the generator count on. */
static const char *foundations(struct draft *draft)
{
    const char *text = "uint256 trace;\n";
    if (draft->topics[TOPIC_EVENTS])
        text = TEXT(draft, "%s%s", text, event_and_error(draft));
    return text;
}

static const char *functions(struct draft *draft, bool is_last, bool has_modifier)
{
    static const enum function_kind kinds[] = {FUNCTION_VIEW, FUNCTION_INTERNAL, FUNCTION_INTERNAL,
                                               FUNCTION_PUBLIC};
    const char *text = "";
    const char *virtual = is_last ? "" : " virtual";
    size_t inherited = draft->scope.callable_count;
    size_t index = draw(draft, inherited);
    if (inherited > 0 && draft->functions[index].kind != FUNCTION_LIBRARY)
        text = definition(
            draft, index,
            TEXT(draft, "%s%s override", visibilities[draft->functions[index].kind], virtual),
            true);
    unsigned helpers = draw(draft, 3);
    for (unsigned i = 0, count = helpers + (is_last ? 1 + draw(draft, 2) : 0); i < count; i++) {
        enum function_kind kind =
            i < helpers ? RANDOM_ITEM(draft->random, kinds) : FUNCTION_EXTERNAL;
        const char *attributes =
            TEXT(draft, "%s%s%s", visibilities[kind], virtual,
                 has_modifier && kind != FUNCTION_VIEW && one_in(draft, 2) ? " around" : "");
        text = TEXT(draft, "%s%s", text, new_function(draft, kind, attributes));
    }
    return text;
}

static const char *layout(struct draft *draft)
{
    return since(draft, 8, 29) && one_in(draft, 8)
               ? fill(draft, &uint256_type,
                      " layout at 1| layout at 2**128| layout at 2**256 - 2**20")
               : "";
}

static const char *contracts(struct draft *draft)
{
    static const char *const names[] = {"A", "B", "C"};
    size_t first = draft->topics[TOPIC_INHERITANCE] ? draw(draft, 2) : 2;
    bool has_modifier = draft->topics[TOPIC_INHERITANCE] && one_in(draft, 2);
    const char *text = "";
    draft->scope.is_in_contract = true;
    for (size_t i = first; i < COUNT_OF(names); i++) {
        bool is_last = i + 1 == COUNT_OF(names);
        text = TEXT(draft, "%scontract %s%s%s%s {\n%s", text, names[i], i > first ? " is " : "",
                    i > first ? names[i - 1] : "", is_last ? layout(draft) : "",
                    draft->topics[TOPIC_LIBRARY] ? "using L for *;\n" : "");
        if (i == first)
            text = TEXT(draft, "%s%s", text, foundations(draft));
        text = TEXT(draft, "%s%s", text, state_variables(draft, i == first));
        if (i == first && has_modifier)
            text = TEXT(draft, "%s%s", text, modifier(draft));
        if ((is_last && draft->topics[TOPIC_IMMUTABLES]) || one_in(draft, 4))
            text = TEXT(draft, "%s%s", text, constructor(draft, is_last));
        /* The contract itself, as the value of a call that has an effect. */
        draft->scope.has_self = is_last && draft->topics[TOPIC_FUNCTION_VALUES];
        if (draft->scope.has_self)
            text = TEXT(draft,
                        "%sfunction self() internal returns (C) {\ntrace ^= 1;\nreturn this;\n}\n",
                        text);
        text = TEXT(draft, "%s%s}\n", text, functions(draft, is_last, has_modifier));
    }
    return text;
}

const char *solidity_generate_source(struct arena *arena, struct random *random, uint32_t version)
{
    struct draft *draft = ARENA_NEW(arena, struct draft, 1);
    *draft = (struct draft){.arena = arena, .random = random, .version = version};
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        draft->topics[topic] = draw(draft, 5) < 2;
    const char *text =
        TEXT(draft, "%s%s", since(draft, 8, 0) ? "" : "pragma experimental ABIEncoderV2;\n",
             draw_types(draft));
    if (draft->topics[TOPIC_LIBRARY])
        text = TEXT(draft, "%s%s", text, library(draft));
    return TEXT(draft, "%s%s", text, contracts(draft));
}
