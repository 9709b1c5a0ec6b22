#include "isa/solana/spelling.h"

#include "isa/solana/base58.h"
#include "isa/support/fields.h"

#include <inttypes.h>

/* For a Context's fields these must stay solana-conformance's, which takes any other string for the
 * bytes themselves. */
static const char *const base58_bytes[] = {"address",
                                           "owner",
                                           "program_id",
                                           "account_key",
                                           "account_keys",
                                           "signatures",
                                           "message_hash",
                                           "recent_blockhash",
                                           "blockhash",
                                           "blockhash_queue",
                                           "poh",
                                           "parent_bank_hash",
                                           "bank_hash",
                                           "node_pubkey",
                                           "pubkey",
                                           "from",
                                           "destination",
                                           "prunes",
                                           "signature",
                                           "hash",
                                           "full_hash",
                                           "merkle_root",
                                           "chained_merkle_root",
                                           NULL};
static const char *const hex_bytes[] = {
    "data",          "return_data", "elf_data",     "rodata",  "heap",
    "stack",         "heap_prefix", "stack_prefix", "content", "call_whitelist",
    "function_name", "input",       "shreds",       "payload", NULL};
static const char *const hex_numbers[] = {"r0",
                                          "r1",
                                          "r2",
                                          "r3",
                                          "r4",
                                          "r5",
                                          "r6",
                                          "r7",
                                          "r8",
                                          "r9",
                                          "r10",
                                          "r11",
                                          "vm_address",
                                          "vm_data_addr",
                                          "vm_key_addr",
                                          "vm_lamports_addr",
                                          "vm_owner_addr",
                                          "rodata_hash",
                                          "calldests_hash",
                                          "serialized_memory_hash",
                                          NULL};

static bool lists(const char *const *names, const char *name)
{
    while (*names && (**names != *name || strcmp(*names, name) != 0))
        names++;
    return *names;
}

enum spelling spelling_of(const ProtobufCFieldDescriptor *field)
{
    if (!field)
        return SPELLING_PLAIN;
    bool is_bytes = field->type == PROTOBUF_C_TYPE_BYTES;
    if (is_bytes && lists(base58_bytes, field->name))
        return SPELLING_BASE58;
    return lists(is_bytes ? hex_bytes : hex_numbers, field->name) ? SPELLING_HEX : SPELLING_PLAIN;
}

const char *solana_describe_value(struct arena *arena, const ProtobufCFieldDescriptor *field,
                                  const void *value)
{
    enum spelling spelling = spelling_of(field);
    if (spelling == SPELLING_BASE58)
        return base58_encode(arena, field_bytes(field, value));
    if (spelling == SPELLING_PLAIN && field->type == PROTOBUF_C_TYPE_UINT64)
        return arena_printf(arena, "%" PRIu64, *(const uint64_t *)value);
    return NULL;
}
