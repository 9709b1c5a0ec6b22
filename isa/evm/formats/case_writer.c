#include "isa/evm/formats/assembly.h"
#include "isa/evm/formats/case_fields.h"

#include <inttypes.h>

enum {
    /* Longer code is a compiler's, and reads no better as a thousand lines. */
    LONGEST_LISTED_CODE = 400,
    SELECTOR_SIZE = 4,
};

static void write_amount(struct buffer *out, struct word amount)
{
    buffer_append_string(out, " ");
    if (word_bit_length(amount) <= 80)
        word_write_decimal(out, amount);
    else
        word_write_hex(out, amount, 1);
}

static void write_address(struct buffer *out, struct word address)
{
    buffer_append_string(out, " ");
    word_write_hex(out, address, word_fits_u64(address) ? 1 : 2 * ADDRESS_SIZE);
}

static void write_hex(struct buffer *out, const char *before, struct bytes bytes)
{
    buffer_append_string(out, before);
    buffer_append_string(out, "0x");
    buffer_append_hex(out, bytes, "");
}

/* A word a line, after what may be a selector. */
static void write_data(struct buffer *out, const char *name, struct bytes data)
{
    if (data.size == 0)
        buffer_printf(out, "%snone\n", name);
    size_t size = data.size % WORD_SIZE == SELECTOR_SIZE ? SELECTOR_SIZE : WORD_SIZE;
    for (size_t at = 0; at < data.size; at += size, size = WORD_SIZE) {
        write_hex(out, name, (struct bytes){data.data + at, smaller_of(size, data.size - at)});
        buffer_append_string(out, "\n");
    }
}

static void write_code(struct buffer *out, struct bytes code)
{
    if (code.size > LONGEST_LISTED_CODE)
        write_data(out, "", code);
    else
        evm_disassemble(out, code, false);
}

/* Those that differ from `usual`'s. */
static void write_members(struct buffer *out, const struct member *members, const void *object,
                          const void *usual)
{
    for (const struct member *member = members; member->name[0]; member++) {
        struct word value = WORD_ZERO;
        memcpy(&value, (const char *)object + member->offset, member_size(member));
        if (memcmp(&value, (const char *)usual + member->offset, member_size(member)) == 0)
            continue;
        buffer_append_string(out, member->name);
        if (member->kind == MEMBER_ADDRESS)
            write_address(out, value);
        else if (member->kind != MEMBER_SWITCH)
            write_amount(out, value);
        buffer_append_string(out, "\n");
    }
}

static void write_line(struct buffer *out, const char *name,
                       void (*write)(struct buffer *, struct word), struct word value)
{
    buffer_append_string(out, name);
    write(out, value);
    buffer_append_string(out, "\n");
}

static void write_slots(struct buffer *out, const struct evm_allocation *allocation)
{
    for (size_t i = 0; i < allocation->slot_count; i++) {
        buffer_append_string(out, "storage");
        write_amount(out, allocation->slots[i].key);
        write_line(out, " =", write_amount, allocation->slots[i].value);
    }
}

static void write_account(struct buffer *out, const struct evm_allocation *allocation)
{
    const struct evm_account *account = &allocation->account;
    if (!account->code.size || account->nonce || allocation->slot_count ||
        !word_is_zero(account->balance)) {
        write_line(out, "\n-- account", write_address, account->address);
        write_members(out, account_members, account, &(struct evm_account){0});
        write_slots(out, allocation);
    }
    if (account->code.size) {
        write_line(out, "\n-- code", write_address, account->address);
        write_code(out, account->code);
    }
}

static void write_lists(struct buffer *out, const struct evm_transaction *transaction)
{
    for (size_t i = 0; i < transaction->access_count; i++) {
        buffer_append_string(out, "access");
        write_address(out, transaction->accesses[i].address);
        for (size_t j = 0; j < transaction->accesses[i].key_count; j++)
            write_amount(out, transaction->accesses[i].keys[j]);
        buffer_append_string(out, "\n");
    }
    for (size_t i = 0; i < transaction->blob_count; i++)
        write_line(out, "blob", write_amount, transaction->blob_hashes[i]);
    for (size_t i = 0; i < transaction->authorization_count; i++) {
        const struct evm_authorization *granted = &transaction->authorizations[i];
        buffer_append_string(out, granted->has_signer ? "authorize" : "authorize none");
        if (granted->has_signer)
            write_address(out, granted->signer);
        buffer_append_string(out, " to");
        write_address(out, granted->address);
        buffer_printf(out, " nonce %" PRIu64, granted->nonce);
        write_line(out, " chain_id", write_amount, granted->chain_id);
    }
}

static void write_transaction(struct buffer *out, const struct evm_transaction *transaction)
{
    struct evm_transaction usual = case_default_transaction();
    if (transaction->is_create)
        usual.to = transaction->to;
    buffer_append_string(out, transaction->is_create ? "\n-- create\n" : "\n-- call\n");
    if (transaction->type != implied_type(transaction))
        buffer_printf(out, "type %u\n", transaction->type);
    write_members(out, transaction_members, transaction, &usual);
    if (transaction->has_nonce)
        buffer_printf(out, "nonce %" PRIu64 "\n", transaction->nonce);
    write_lists(out, transaction);
    if (transaction->data.size && transaction->is_create) {
        buffer_append_string(out, "-- init\n");
        write_code(out, transaction->data);
    } else if (transaction->data.size) {
        write_data(out, "data ", transaction->data);
    }
}

static void write_log(struct buffer *out, const Evm__Log *log)
{
    buffer_append_string(out, "log");
    write_address(out, evm_word_of_field(log->address));
    buffer_append_string(out, log->n_topics ? " topics" : "");
    for (size_t i = 0; i < log->n_topics; i++)
        write_amount(out, evm_word_of_field(log->topics[i]));
    if (log->data.len)
        write_hex(out, " data ", bytes_of_field(log->data));
    buffer_append_string(out, "\n");
}

static void write_receipt(struct buffer *out, const Evm__Effects *effects, size_t index)
{
    if (!effects || index >= effects->n_receipts)
        return;
    const Evm__Receipt *receipt = effects->receipts[index];
    unsigned status = STATUS_NAME_ANY;
    if (receipt->has_status && (unsigned)receipt->status <= EVM_REJECTED)
        status = receipt->status;
    else if (receipt->has_is_valid)
        status = receipt->is_valid ? STATUS_NAME_VALID : EVM_REJECTED;
    buffer_printf(out, "-- expect\nstatus %s\n", evm_status_names[status]);
    if (receipt->has_output)
        write_data(out, "output ", bytes_of_field(receipt->output));
    if (receipt->has_gas_used)
        buffer_printf(out, "gas_used %" PRIu64 "\n", receipt->gas_used);
    if (receipt->logs && receipt->logs->n_entries == 0)
        buffer_append_string(out, "log none\n");
    for (size_t i = 0; receipt->logs && i < receipt->logs->n_entries; i++)
        write_log(out, receipt->logs->entries[i]);
}

static void write_expected_account(struct arena *arena, struct buffer *out,
                                   const Evm__Account *account, bool has_root)
{
    struct evm_allocation allocation = evm_allocation_of(arena, account);
    if (!account->has_balance && !account->has_nonce && !account->has_code && !account->storage)
        return;
    write_line(out, "\n-- expect account", write_address, allocation.account.address);
    if (account->has_balance)
        write_line(out, "balance", write_amount, allocation.account.balance);
    if (account->has_nonce)
        write_line(out, "nonce", write_amount, word_of(account->nonce));
    /* The root covers code, which is long and seldom the point. */
    if (account->has_code && !(has_root && account->has_nonce))
        write_data(out, "code ", allocation.account.code);
    if (account->storage && allocation.slot_count == 0)
        buffer_append_string(out, "storage none\n");
    write_slots(out, &allocation);
}

static void write_expected_state(struct arena *arena, struct buffer *out,
                                 const Evm__Effects *effects)
{
    if (!effects)
        return;
    for (size_t i = 0; effects->state && i < effects->state->n_accounts; i++)
        write_expected_account(arena, out, effects->state->accounts[i], effects->has_state_root);
    if (effects->has_state_root || effects->has_logs_hash)
        buffer_append_string(out, "\n-- expect state\n");
    if (effects->has_state_root)
        write_data(out, "root ", bytes_of_field(effects->state_root));
    if (effects->has_logs_hash)
        write_data(out, "logs_hash ", bytes_of_field(effects->logs_hash));
}

static const Evm__Effects *effects_of(struct arena *arena, const struct expectation *expected)
{
    return expected->has_effects
               ? message_decode(arena, &evm__effects__descriptor, expected->effects)
               : NULL;
}

static void write_scenario(struct buffer *out, const struct evm_scenario *scenario,
                           const Evm__Effects *effects)
{
    buffer_printf(out, "fork %s\n", evm_fork_name(scenario->rules.fork));
    write_members(out, rules_members, &scenario->rules, &CASE_DEFAULT_RULES);
    for (size_t i = 0; i < scenario->account_count; i++)
        write_account(out, &scenario->accounts[i]);
    struct evm_block block = EVM_DEFAULT_BLOCK;
    for (size_t i = 0; i < scenario->action_count; i++) {
        const struct evm_action *action = &scenario->actions[i];
        if (memcmp(&action->block, &block, sizeof block) != 0)
            buffer_append_string(out, "\n-- block\n");
        write_members(out, block_members, &action->block, &block);
        block = action->block;
        write_transaction(out, &action->transaction);
        write_receipt(out, effects, i);
    }
}

void evm_file_write(struct buffer *out, const struct test_case *test)
{
    struct arena arena = {0};
    struct evm_scenario scenario;
    struct error error;
    const Evm__Effects *effects = effects_of(&arena, &test->expected);
    buffer_printf(out, "-- settings\nformat %d\n", EVM_FILE_FORMAT);
    if (test->cause)
        buffer_printf(out, "cause %.*s\n", (int)strcspn(test->cause, "#\r\n"), test->cause);
    if (evm_decode_scenario(&arena, test->context, &scenario, &error))
        write_scenario(out, &scenario, effects);
    write_expected_state(&arena, out, effects);
    arena_free(&arena);
}

static void end_line(struct buffer *out)
{
    if (out->size && out->data[out->size - 1] != '\n' && out->data[out->size - 1] != '\r')
        buffer_append_string(out, "\n");
}

/* Copies all but the lines of expectations, and puts each receipt where the old one stood, or
 * else before the next transaction. */
bool evm_file_rewrite(struct buffer *out, struct text file, const struct expectation *expected,
                      struct error *error)
{
    struct line_reader reader;
    if (!expected->has_effects)
        return FAIL(error, "an .evm file cannot expect a refusal");
    if (!line_reader_open(&reader, file, error))
        return false;
    struct arena arena = {0};
    const Evm__Effects *effects = effects_of(&arena, expected);
    const char *copied = file.data;
    enum evm_section section = EVM_SECTION_NONE;
    size_t transactions = 0;
    size_t receipts = 0;
    for (struct text line; line_reader_next(&reader, &line);) {
        const char *start = line.data;
        enum evm_section opened = evm_section_of(&line);
        bool is_transaction = opened == EVM_SECTION_CALL || opened == EVM_SECTION_CREATE;
        section = opened ? opened : section;
        buffer_append(out, copied, start - copied);
        /* An `-- expect` before any transaction stands for the default call. */
        transactions += opened == EVM_SECTION_EXPECT && transactions == 0;
        if ((opened == EVM_SECTION_EXPECT || is_transaction) && receipts < transactions)
            write_receipt(out, effects, receipts++);
        transactions += is_transaction;
        copied = section >= EVM_SECTION_EXPECT_ACCOUNT ? reader.rest.data : start;
    }
    buffer_append(out, copied, file.data + file.size - copied);
    end_line(out);
    write_receipt(out, effects, receipts);
    write_expected_state(&arena, out, effects);
    arena_free(&arena);
    return true;
}
