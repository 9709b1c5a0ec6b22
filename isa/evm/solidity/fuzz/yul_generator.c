#include "isa/evm/solidity/fuzz/yul_generator.h"

#include "isa/evm/solidity/fuzz/choices.h"
#include "isa/evm/solidity/fuzz/yul_grammar.h"
#include "isa/evm/solidity/notation.h"
#include "isa/evm/solidity/tokens.h"
#include "isa/evm/solidity/version.h"

enum {
    MOST_VARIABLES = 7, /* unoptimised code reaches 16 deep */
    MOST_FUNCTIONS = 5,
    DEEPEST_BLOCK = 3,
};

struct variable {
    const char *name;
    bool is_fixed; /* a counter, or fuel */
};

struct function {
    unsigned inputs;
    unsigned outputs;
    bool takes_fuel;  /* as its first input */
    const char *text; /* after its name */
};

/* What ends with the enclosing block. */
struct scope {
    struct variable variables[MOST_VARIABLES + 1];
    size_t variable_count;
    unsigned depth;
    const char *recent[4]; /* statements of one line that could stand here again, or NULL */
    bool is_in_loop;
    bool is_in_function;
};

struct generator {
    struct arena *arena;
    struct random *random;
    const struct assembly_host *host;
    const char *memory; /* the host's, if it offers any */
    unsigned offers;    /* the needs that are met throughout */
    uint8_t expression_favour[MOST_RULES];
    uint8_t statement_favour[MOST_RULES];
    unsigned spread; /* how many slots and addresses it uses; with few, accesses meet */

    struct buffer out;
    struct scope scope;
    struct function functions[MOST_FUNCTIONS];
    size_t function_count;
    unsigned names;
    unsigned expression_depth;
};

static void expand(struct generator *generator, const char *text);

static unsigned below(struct generator *generator, size_t bound)
{
    return random_below(generator->random, bound);
}

static void expand_one_of(struct generator *generator, const char *patterns)
{
    expand(generator, pattern_among(generator->arena, generator->random, patterns));
}

static unsigned needs_met(const struct generator *generator)
{
    const struct scope *scope = &generator->scope;
    unsigned met = generator->offers;
    for (size_t i = 0; i < scope->variable_count; i++)
        met |= scope->variables[i].is_fixed ? 0 : VARIABLE;
    met |= scope->variable_count < MOST_VARIABLES ? ROOM : 0;
    met |= scope->depth < DEEPEST_BLOCK ? NESTING : 0;
    met |= scope->is_in_loop ? LOOP : 0;
    /* A function cannot see Solidity's variables. */
    return scope->is_in_function ? (met | FUNCTION) & ~HOST_MEMORY : met;
}

static void expand_rule(struct generator *generator, const struct rule *rules,
                        const uint8_t *favour)
{
    unsigned met = needs_met(generator);
    const struct rule *chosen = NULL;
    for (unsigned i = 0, total = 0; i < MOST_RULES; i++) {
        unsigned weight = rules[i].needs & ~met ? 0 : rules[i].weight * favour[i];
        total += weight;
        if (weight > 0 && below(generator, total) < weight)
            chosen = &rules[i];
    }
    expand(generator, chosen ? chosen->text : "");
}

static const char *new_name(struct generator *generator, char letter)
{
    return arena_printf(generator->arena, "%c%u", letter, generator->names++);
}

static void declare(struct generator *generator, const char *name, bool is_fixed)
{
    struct scope *scope = &generator->scope;
    if (scope->variable_count < COUNT_OF(scope->variables))
        scope->variables[scope->variable_count++] = (struct variable){name, is_fixed};
}

static void write_variable(struct generator *generator, bool will_assign)
{
    const struct scope *scope = &generator->scope;
    const struct variable *variable;
    do
        variable = &scope->variables[below(generator, scope->variable_count)];
    while (will_assign && variable->is_fixed);
    buffer_append_string(&generator->out, variable->name);
}

static void write_leaf(struct generator *generator)
{
    if (generator->scope.variable_count > 0 && below(generator, 5) < 3)
        write_variable(generator, false);
    else if (generator->host)
        expand_one_of(generator, "$l|$l|$l|sload($k)");
    else
        expand_one_of(generator,
                      "$l|$l|$l|$l|$l|$l|$l|calldataload(0)|calldataload(0)|calldataload(32)|"
                      "calldataload(32)|calldataload(64)|calldataload(96)|$g");
}

static void write_expression(struct generator *generator)
{
    if (below(generator, 4) <= generator->expression_depth++)
        write_leaf(generator);
    else
        expand_rule(generator, yul_expressions, generator->expression_favour);
    generator->expression_depth--;
}

static const char *written_since(const struct generator *generator, size_t start)
{
    return arena_copy(generator->arena, generator->out.data + start, generator->out.size - start);
}

/* Another number might make a loop endless, repeat a case, or leave Solidity's memory. */
static bool may_echo(const struct generator *generator, const char *code)
{
    return code && !generator->host && !strstr(code, "for ") && !strstr(code, "switch ") &&
           !strstr(code, "sub(x");
}

/* Optimisers look for what they have seen before. So code often comes again, mostly with another
 * literal in one place. */
static void write_echo(struct generator *generator, const char *code)
{
    struct tokens tokens = tokens_of(generator->arena, text_of(code));
    size_t chosen = SIZE_MAX;
    for (size_t i = 0, seen = 1; i < tokens.count; i++)
        if ((tokens.items[i].kind == TOKEN_NUMBER || tokens.items[i].kind == TOKEN_STRING) &&
            below(generator, ++seen) == 0)
            chosen = i;
    if (chosen != SIZE_MAX) {
        const char *literal =
            pattern_among(generator->arena, generator->random,
                          tokens.items[chosen].kind == TOKEN_STRING ? yul_choices['x']
                                                                    : "0|1|2|3|20|31|32|33|64");
        code = tokens_replace(generator->arena, &tokens, chosen, chosen + 1, text_of(literal)).data;
    }
    buffer_append_string(&generator->out, code);
}

static void write_twin_operands(struct generator *generator)
{
    size_t start = generator->out.size;
    /* Never a leaf, but as deep as any operand. */
    generator->expression_depth++;
    expand_rule(generator, yul_expressions, generator->expression_favour);
    generator->expression_depth--;
    const char *first = written_since(generator, start);
    buffer_append_string(&generator->out, ", ");
    if (may_echo(generator, first))
        write_echo(generator, first);
    else
        write_leaf(generator);
}

static void write_call(struct generator *generator, size_t index, const char *fuel)
{
    const struct function *function = &generator->functions[index];
    buffer_printf(&generator->out, "g%zu(", index);
    for (unsigned i = 0; i < function->inputs; i++) {
        buffer_append_string(&generator->out, i > 0 ? ", " : "");
        expand(generator, i == 0 && function->takes_fuel ? fuel : "$r");
    }
    buffer_append_string(&generator->out, ")");
}

static void write_call_expression(struct generator *generator)
{
    size_t start = below(generator, MOST_FUNCTIONS);
    for (size_t i = 0; i < generator->function_count && generator->expression_depth < 3; i++) {
        size_t index = (start + i) % generator->function_count;
        if (generator->functions[index].outputs == 1) {
            generator->expression_depth++;
            write_call(generator, index, "and($e, 3)");
            generator->expression_depth--;
            return;
        }
    }
    write_leaf(generator);
}

static void write_call_statement(struct generator *generator, size_t index, const char *fuel)
{
    unsigned outputs = generator->functions[index].outputs;
    const char *names[2];
    bool has_room = generator->scope.variable_count + outputs <= MOST_VARIABLES;
    buffer_append_string(&generator->out, has_room ? "" : "{ ");
    for (unsigned i = 0; i < outputs; i++) {
        names[i] = new_name(generator, 'y');
        buffer_printf(&generator->out, "%s%s%s", i == 0 ? "let " : ", ", names[i],
                      i + 1 == outputs ? " := " : "");
    }
    write_call(generator, index, fuel);
    buffer_append_string(&generator->out, has_room ? "" : " }");
    for (unsigned i = 0; has_room && i < outputs; i++)
        declare(generator, names[i], false);
}

static void write_statements(struct generator *generator, unsigned count)
{
    struct buffer *out = &generator->out;
    for (; count > 0; count--) {
        const char **recent = &RANDOM_ITEM(generator->random, generator->scope.recent);
        size_t start = out->size;
        if (may_echo(generator, *recent) && below(generator, 2))
            write_echo(generator, *recent);
        else
            expand_rule(generator, yul_statements, generator->statement_favour);
        const char *written = written_since(generator, start);
        if (!strstr(written, "let ") && !strchr(written, '\n'))
            *recent = written;
        buffer_append_string(out, "\n");
    }
}

static void write_block(struct generator *generator)
{
    struct scope outer = generator->scope;
    generator->scope.depth++;
    buffer_append_string(&generator->out, "{\n");
    write_statements(generator, 1 + below(generator, 3));
    if (below(generator, 12) == 0)
        expand(generator, outer.is_in_loop ? "break\n" : outer.is_in_function ? "leave\n" : "$q\n");
    buffer_append_string(&generator->out, "}");
    generator->scope = outer;
}

static void write_loop(struct generator *generator)
{
    struct scope outer = generator->scope;
    const char *counter = new_name(generator, 'i');
    buffer_printf(&generator->out, "for { let %s := 0 } lt(%s, ", counter, counter);
    expand_one_of(generator, "1|2|3|and($p, 3)");
    buffer_printf(&generator->out, ") { %s := add(%s, 1) ", counter, counter);
    declare(generator, counter, true);
    expand_one_of(generator, "} |} |} |sstore($k, $e) } ");
    generator->scope.is_in_loop = true;
    write_block(generator);
    generator->scope = outer;
}

static void write_switch(struct generator *generator)
{
    const char *previous = NULL;
    expand_one_of(generator, "switch $e|switch and($e, 3)");
    for (unsigned count = 1 + below(generator, 3), value = below(generator, 2); count > 0;
         count--) {
        buffer_printf(&generator->out, "\ncase %u ", value++);
        size_t start = generator->out.size;
        if (may_echo(generator, previous) && below(generator, 2))
            write_echo(generator, previous);
        else
            write_block(generator);
        previous = written_since(generator, start);
    }
    expand_one_of(generator, "\ndefault $b|");
}

static void write_declaration(struct generator *generator)
{
    const char *name = new_name(generator, 'y');
    buffer_append_string(&generator->out, name);
    expand(generator, below(generator, 8) ? " := $e" : "");
    declare(generator, name, false);
}

static void write_slot(struct generator *generator)
{
    const struct assembly_host *host = generator->host;
    unsigned choice = below(generator, 8);
    if (host && host->slot_count > 0 && !generator->scope.is_in_function && choice < 3)
        buffer_append_string(&generator->out, host->slots[below(generator, host->slot_count)]);
    else if (!host && choice == 0)
        expand_one_of(generator, "and($p, 3)|$p|add($p, 1)");
    else /* In Solidity, far from the state variables. */
        buffer_printf(&generator->out, "%u",
                      (host ? 9000 : 0) + below(generator, generator->spread));
}

static void write_address(struct generator *generator)
{
    unsigned choice = below(generator, 8);
    if (choice == 0)
        expand_one_of(generator, "and($p, 63)|and($p, 96)|add(and($p, 63), 32)");
    else
        buffer_printf(&generator->out, "%u",
                      choice == 1 ? below(generator, 96)
                                  : 32 * below(generator, generator->spread));
}

static void expand_hole(struct generator *generator, char letter)
{
    switch (letter) {
    case 'a':
        write_address(generator);
        break;
    case 'b':
        write_block(generator);
        break;
    case 'c':
        write_call_expression(generator);
        break;
    case 'd':
        write_declaration(generator);
        break;
    case 'e':
        write_expression(generator);
        break;
    case 'f':
        if (generator->function_count == 0)
            expand(generator, "sstore($k, $e)");
        else
            write_call_statement(generator, below(generator, generator->function_count),
                                 "and($e, 3)");
        break;
    case 'h':
        write_twin_operands(generator);
        break;
    case 'k':
        write_slot(generator);
        break;
    case 'l':
        expand(generator, literal_of_word(generator->arena, interesting_word(generator->random)));
        break;
    case 'm':
        buffer_printf(&generator->out, "add(%s, %u)", generator->memory,
                      32 + below(generator, ASSEMBLY_MEMORY_SIZE - 31));
        break;
    case 'o':
        write_loop(generator);
        break;
    case 'p':
        write_leaf(generator);
        break;
    case 'q': /* an end to the call */
        expand_one_of(generator, generator->host ? "return(0, 0)|stop()|revert(0, 0)"
                                                 : "return($a, $s)|return($a, $s)|stop()|"
                                                   "revert($a, $s)|invalid()");
        break;
    case 'v':
        write_variable(generator, true);
        break;
    case 'w':
        write_switch(generator);
        break;
    default:
        expand_one_of(generator, yul_choices[(uint8_t)letter]);
        break;
    }
}

static void expand(struct generator *generator, const char *text)
{
    for (; *text; text++)
        if (*text == '$')
            expand_hole(generator, *++text);
        else
            buffer_append(&generator->out, text, 1);
}

static void write_names(struct generator *generator, unsigned count, char letter)
{
    for (unsigned i = 0; i < count; i++) {
        const char *name = new_name(generator, letter);
        buffer_printf(&generator->out, "%s%s", i > 0 ? ", " : "", name);
        declare(generator, name, false);
    }
}

static void write_function(struct generator *generator, unsigned most_statements)
{
    static const unsigned output_counts[] = {0, 0, 1, 1, 1, 2};
    struct scope outer = generator->scope;
    struct scope *scope = &generator->scope;
    size_t index = generator->function_count;
    struct function *function = &generator->functions[index];
    function->inputs = below(generator, 4);
    function->outputs = RANDOM_ITEM(generator->random, output_counts);
    function->takes_fuel = function->inputs > 0 && below(generator, 4) == 0;
    *scope = (struct scope){.depth = 1, .is_in_function = true};
    buffer_printf(&generator->out, "function g%zu", index);
    size_t start = generator->out.size;
    buffer_append_string(&generator->out, "(");
    write_names(generator, function->inputs, 'x');
    buffer_append_string(&generator->out, function->outputs > 0 ? ") -> " : ")");
    write_names(generator, function->outputs, 'z');
    buffer_append_string(&generator->out, " {\n");
    scope->variables[0].is_fixed = function->takes_fuel;
    write_statements(generator, 1 + below(generator, most_statements));
    if (function->takes_fuel) {
        struct scope before = *scope;
        const char *fuel = scope->variables[0].name;
        buffer_printf(&generator->out, "if %s {\n", fuel);
        write_call_statement(generator, index, arena_printf(generator->arena, "sub(%s, 1)", fuel));
        buffer_append_string(&generator->out, "\n");
        write_statements(generator, below(generator, 2));
        buffer_append_string(&generator->out, "}\n");
        *scope = before;
    }
    for (unsigned i = 0; i < function->outputs; i++)
        expand(generator, arena_printf(generator->arena, "%s := $e\n",
                                       scope->variables[function->inputs + i].name));
    expand(generator, below(generator, 16) == 0 ? "$q\n}\n" : "}\n");
    function->text = written_since(generator, start);
    generator->function_count++;
    *scope = outer;
}

/* False if the latest function cannot have one. */
static bool write_twin_function(struct generator *generator)
{
    size_t index = generator->function_count;
    if (index == 0 || !may_echo(generator, generator->functions[index - 1].text))
        return false;
    generator->functions[generator->function_count++] = generator->functions[index - 1];
    buffer_printf(&generator->out, "function g%zu", index);
    write_echo(generator, generator->functions[index].text);
    return true;
}

static void draw_favours(struct random *random, uint8_t *favour)
{
    static const uint8_t levels[] = {0, 0, 1, 1, 1, 4};
    for (size_t i = 0; i < MOST_RULES; i++)
        favour[i] = RANDOM_ITEM(random, levels);
    favour[0] += favour[0] == 0;
}

static void write_program(struct generator *generator)
{
    /* Much depends on size: the inliner leaves large functions alone, and hides small ones. */
    unsigned size = 1 + below(generator, 4);
    /* What a call to itself runs: it shows whether stores were made in time. */
    if (size > 2 && below(generator, 2)) {
        expand(generator, "if eq(caller(), address()) {\nmstore(0, sload($k))\n"
                          "sstore($k, calldataload(0))\nreturn(0, 32)\n}\n");
        generator->offers |= ANSWERS_ITSELF;
    }
    for (unsigned count = 1 + below(generator, size + 1); count > 0; count--)
        if (below(generator, 6) > 0 || !write_twin_function(generator))
            write_function(generator, size);
    expand_one_of(generator, "calldatacopy(0, 0, 128)\n|");
    write_statements(generator, below(generator, 2 * size));
    for (size_t i = 0; i < generator->function_count; i++) {
        write_call_statement(generator, i, "and($e, 3)");
        buffer_append_string(&generator->out, "\n");
        write_statements(generator, below(generator, size));
    }
    write_statements(generator, below(generator, 2 * size));
    for (size_t i = 0; i < generator->scope.variable_count; i++)
        if (below(generator, 4))
            buffer_printf(&generator->out, "sstore(%zu, %s)\n", 100 + i,
                          generator->scope.variables[i].name);
    /* Running off the end meets a fault of solc's that docs/findings.md describes. */
    expand_one_of(generator, "return(0, 192)\n|return(0, 192)\n|$q\n|stop()\n");
}

const char *yul_generate(struct arena *arena, struct random *random, uint32_t version,
                         const struct assembly_host *host)
{
    struct generator generator = {.arena = arena, .random = random, .host = host};
    generator.offers = (host ? INLINE : WHOLE_PROGRAM) | (host && host->memory ? HOST_MEMORY : 0) |
                       (version >= SOLC_VERSION(8, 5) ? VERBATIM : 0) |
                       (version >= SOLC_VERSION(8, 25) ? CANCUN : 0) |
                       (version >= SOLC_VERSION(8, 31) ? OSAKA : 0);
    generator.memory = host && host->memory ? host->memory : "";
    generator.spread = 1 + random_below(random, 4);
    draw_favours(random, generator.expression_favour);
    draw_favours(random, generator.statement_favour);
    buffer_append_string(&generator.out, "{\n");
    if (host) {
        for (size_t i = 0; i < host->word_count; i++)
            declare(&generator, host->words[i], false);
        for (unsigned count = random_below(random, 3); count > 0; count--)
            write_function(&generator, 2);
        generator.scope.depth = 1;
        write_statements(&generator, 1 + random_below(random, 3));
        expand(&generator, generator.function_count > 0 ? "$f\n" : "");
    } else {
        write_program(&generator);
    }
    buffer_append_string(&generator.out, "}");
    return text_taken_from(arena, &generator.out);
}
