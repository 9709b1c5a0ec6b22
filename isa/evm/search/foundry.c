#include "isa/evm/search/foundry.h"

#include "isa/evm/search/literals.h"
#include "isa/support/embed.h"

#include <inttypes.h>

/* The rest of the test contract, and the cheat codes that it uses. */
EMBED_FILE(foundry_helpers, "isa/evm/search/foundry_helpers.sol");

static void write_wei(struct buffer *out, struct word wei)
{
    struct word ether = word_of(1000000000000000000);
    bool is_whole = !word_is_zero(wei) && word_is_zero(word_modulo(wei, ether));
    write_number(out, is_whole ? word_divide(wei, ether) : wei);
    buffer_append_string(out, is_whole ? " ether" : "");
}

static void write_request(struct literals *literals, struct buffer *out,
                          const struct played_call *played)
{
    const struct call_header *header = &played->call.header;
    const struct callable *callable = played->call.callable;
    bool deploys = callable->kind == CALLABLE_CONSTRUCTOR;
    if (header->seconds != (deploys ? WORLD_FIRST_TIME : 0))
        buffer_printf(out, "        %s(%" PRIu64 ");\n", deploys ? "vm.warp" : "passSeconds",
                      header->seconds);
    if (header->blocks > 0)
        buffer_printf(out, "        passBlocks(%" PRIu32 ");\n", header->blocks);
    buffer_printf(out, "        %s(%s, ", deploys ? "deploy" : "call",
                  literals->world->actors[header->sender].name);
    write_wei(out, header->value);
    buffer_append_string(out, ", ");
    if (deploys || callable->kind == CALLABLE_FUNCTION)
        write_encoded(literals, out, deploys ? NULL : callable->entry.signature,
                      &callable->entry.inputs, played->data);
    else
        write_hex_literal(out, played->data);
    buffer_append_string(out, ");\n");
}

/* An indexed value that is not one word stands in its topic as a hash. */
static struct abi_type event_part(struct arena *arena, const struct abi_entry *event,
                                  bool is_indexed)
{
    static const struct abi_type hash = {
        .kind = ABI_FIXED_BYTES, .name = "bytes32", .width = WORD_SIZE, .head_size = WORD_SIZE};
    struct abi_type *members = NULL;
    size_t count = 0;
    FOR_EACH (member, event->inputs.members, event->inputs.count)
        if (member->is_indexed == is_indexed)
            ARENA_APPEND(arena, members, count,
                         is_indexed && !abi_is_word(member) ? hash : *member);
    return abi_tuple_of(arena, members, count);
}

static void write_event(struct literals *literals, struct buffer *out, const struct evm_log *log)
{
    const struct abi_entry *event = event_of(&literals->world->contract->abi, log);
    uint8_t topics[EVM_MAX_TOPICS * WORD_SIZE];
    size_t size = 0;
    for (size_t i = event ? 1 : 0; i < log->topic_count; i++, size += WORD_SIZE)
        word_store(topics + size, log->topics[i]);
    buffer_printf(out, "        %s(", event ? "assertEmitted" : "assertLogged");
    write_address(literals, out, log->address);
    buffer_printf(out, ", \"%s\"", event ? event->signature : "a log");
    struct bytes parts[] = {{topics, size}, log->data};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        buffer_append_string(out, ", ");
        if (event) {
            struct abi_type type = event_part(literals->arena, event, i == 0);
            write_encoded(literals, out, NULL, &type, parts[i]);
        } else {
            write_hex_literal(out, parts[i]);
        }
    }
    buffer_append_string(out, ");\n");
}

static void write_revert(struct literals *literals, struct buffer *out, struct bytes output)
{
    struct abi_value arguments;
    const struct abi_entry *error =
        abi_decode_call(literals->arena, literals->world->contract->abi.errors, output, &arguments);
    buffer_append_string(out, "        assertReverted(");
    if (error)
        write_encoded(literals, out, error->signature, &error->inputs, output);
    else
        write_hex_literal(out, output);
    buffer_append_string(out, ");\n");
}

static void write_assertions(struct literals *literals, struct buffer *out,
                             const struct played_call *played)
{
    const struct evm_result *result = &played->result;
    const struct callable *callable = played->call.callable;
    bool succeeded = result->status == EVM_SUCCEEDED;
    if (!played->results_are_steady) {
        if (played->status_is_steady)
            buffer_printf(out, "        assert%s();\n", succeeded ? "Succeeded" : "Reverted");
        buffer_append_string(out,
                             "        // What else it gives depends on the gas that is left.\n");
        return;
    }
    if (!succeeded) {
        write_revert(literals, out, result->output);
        return;
    }
    if (callable->kind == CALLABLE_CONSTRUCTOR || result->output.size == 0) {
        buffer_append_string(out, "        assertSucceeded();\n");
    } else {
        buffer_append_string(out, "        assertReturned(");
        write_encoded(literals, out, NULL, &callable->entry.outputs, result->output);
        buffer_append_string(out, ");\n");
    }
    for (size_t i = 0; i < result->log_count; i++)
        write_event(literals, out, &result->logs[i]);
    /* Foundry also records the logs of an inner call that reverts. */
    if (result->log_count > 0 && !played->has_undone_logs)
        buffer_printf(out, "        assertEventCount(%zu);\n", result->log_count);
}

static void write_test(struct literals *literals, struct buffer *out,
                       const struct played_test *test)
{
    bool pays = false;
    bool is_steady = test->balance_is_steady;
    literals->test = test;
    buffer_printf(out, "\n    function %s() public {\n", test->name);
    FOR_EACH (played, test->calls, test->count) {
        literals->is_before_deployment = played == test->calls;
        write_request(literals, out, played);
        literals->is_before_deployment = false;
        if (played->panic != NO_PANIC)
            buffer_printf(out, "        // Likely a bug: %s.\n", panic_description(played->panic));
        write_assertions(literals, out, played);
        pays |= played->result.status == EVM_SUCCEEDED && !word_is_zero(played->call.header.value);
        is_steady &= played->results_are_steady;
    }
    if (pays && is_steady) {
        buffer_append_string(out, "        assertBalance(");
        write_wei(out, test->balance);
        buffer_append_string(out, ");\n");
    }
    buffer_append_string(out, "    }\n");
}

static void write_actors(struct buffer *out, const struct world *world)
{
    FOR_EACH (actor, world->actors, world->actor_count) {
        buffer_printf(out, "    address constant %s = ", actor->name);
        write_checksummed(out, actor->account.address);
        buffer_printf(out, ";%s%s\n", *actor->description ? " // " : "", actor->description);
    }
    buffer_printf(out,
                  "    uint256 constant GAS = %d;\n\n    function setUp() public {\n"
                  "        vm.chainId(%d);\n        vm.roll(%d);\n        vm.warp(%d);\n",
                  WORLD_GAS, WORLD_CHAIN_ID, WORLD_FIRST_BLOCK, WORLD_FIRST_TIME);
    FOR_EACH (actor, world->actors, world->actor_count) {
        if (actor->account.code.size > 0) {
            buffer_printf(out, "        vm.etch(%s, ", actor->name);
            write_hex_literal(out, actor->account.code);
            buffer_append_string(out, ");\n");
        } else if (!word_is_zero(actor->account.balance)) {
            buffer_printf(out, "        vm.deal(%s, ", actor->name);
            write_wei(out, actor->account.balance);
            buffer_append_string(out, ");\n");
        }
    }
    buffer_append_string(out, "    }\n");
}

/* Tests of a fixed copy could never notice a change, so the project's own build comes first. */
static void write_creation_code(struct buffer *out, const struct contract *contract)
{
    struct buffer artifact = {0};
    if (contract->source_path)
        buffer_printf(&artifact, "%s:", source_file_name(contract->source_path));
    /* Forge would take a name with a dot or a slash for the path of a file. */
    buffer_append(&artifact, contract->name, strcspn(contract->name, "./\\:"));
    buffer_append_string(out,
                         "\n    function creationCode() internal virtual returns (bytes memory) {\n"
                         "        try vm.getCode(");
    abi_write_string(out, buffer_bytes(&artifact));
    buffer_append_string(out, ") returns (bytes memory code) {\n"
                              "            return code;\n"
                              "        } catch {\n"
                              "            emit log(\"This project does not build the contract; "
                              "testing the copy in this file.\");\n"
                              "            return ");
    write_hex_literal(out, contract->code[PART_CREATION]);
    buffer_append_string(out, ";\n        }\n    }\n");
    buffer_free(&artifact);
}

void foundry_write(struct buffer *out, const char *name, const char *credit,
                   const struct world *world, const struct replay *replay)
{
    struct arena arena = {0};
    struct literals literals = {.arena = &arena, .world = world};
    buffer_printf(out,
                  "// SPDX-License-Identifier: UNLICENSED\n"
                  "// %s. These tests assert what the contract does, "
                  "which may not be what it should.\n"
                  "pragma solidity ^0.8.13;\n\n"
                  "/// forge-config: default.isolate = true\n"
                  "contract %sTest {",
                  credit, name);
    for (size_t i = 0; i < replay->count; i++)
        write_test(&literals, out, &replay->tests[i]);
    buffer_append_string(out, "\n    // What the tests stand on.\n\n");
    write_actors(out, world);
    buffer_append(out, literals.declarations.data, literals.declarations.size);
    write_creation_code(out, world->contract);
    buffer_printf(out, "\n%s", foundry_helpers);
    buffer_free(&literals.declarations);
    arena_free(&arena);
}
