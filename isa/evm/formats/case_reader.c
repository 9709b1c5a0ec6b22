/* A case is drafted section by section, and then encoded. */
#include "isa/evm/formats/case_reader.h"

#include "isa/evm/formats/assembly.h"
#include "isa/evm/formats/case_values.h"
#include "isa/support/table.h"

enum {
    MOST_LINE_KINDS = 16
};

/* What `-- expect` says. */
struct wanted_result {
    struct evm_result result;
    unsigned status; /* a place in evm_status_names */
    bool is_given;
    bool has_output;
    bool has_gas_used;
    bool has_logs;
};

/* What `-- account` or `-- expect account` says. */
struct account_lines {
    struct evm_allocation allocation;
    struct table keys; /* of its slots */
    bool has_balance;
    bool has_nonce;
    bool has_code;
    bool has_storage;
};

struct account_list {
    struct account_lines **items;
    size_t count;
    struct table by_address;
};

struct draft {
    struct arena *arena;
    struct error *error;
    unsigned line;
    struct evm_scenario scenario;
    struct evm_block block;
    bool is_block_unused;
    bool has_type;
    const char *cause;
    struct account_list accounts;
    struct account_list wanted_accounts;
    struct account_lines *account; /* of the open section */
    struct wanted_result *wanted;  /* one for each action */
    Evm__Effects effects;
    bool expects;
};

static struct evm_transaction *last_transaction(const struct draft *draft)
{
    return &draft->scenario.actions[draft->scenario.action_count - 1].transaction;
}

static void add_action(struct draft *draft, bool is_create)
{
    struct evm_action action = {draft->block, case_default_transaction()};
    size_t count = draft->scenario.action_count;
    action.transaction.is_create = is_create;
    ARENA_APPEND(draft->arena, draft->wanted, count, (struct wanted_result){0});
    ARENA_APPEND(draft->arena, draft->scenario.actions, draft->scenario.action_count, action);
    draft->has_type = draft->is_block_unused = false;
}

static struct text key_of(const struct word *word)
{
    return (struct text){(const char *)word, sizeof *word};
}

static bool open_account(struct draft *draft, struct account_list *list, struct text *argument)
{
    struct word address = word_of(CASE_DEFAULT_CONTRACT);
    if (argument->size && !take_address(argument, &address, draft->error))
        return false;
    draft->account = table_find(&list->by_address, key_of(&address));
    if (draft->account)
        return true;
    draft->account = ARENA_NEW(draft->arena, struct account_lines, 1);
    struct word *kept = &draft->account->allocation.account.address;
    *kept = address;
    table_add(draft->arena, &list->by_address, key_of(kept), draft->account);
    ARENA_APPEND(draft->arena, list->items, list->count, draft->account);
    return true;
}

static bool read_setting(struct draft *draft, struct text name, struct text *rest)
{
    if (text_equals_any_case(name, "format"))
        return text_equals(text_take_word(rest), "1") ||
               FAIL(draft->error, "this version of Lockstep reads format %d", EVM_FILE_FORMAT);
    if (text_equals_any_case(name, "fork")) {
        draft->scenario.rules.fork = evm_fork_named(text_take_word(rest));
        return draft->scenario.rules.fork ||
               FAIL(draft->error, "the forks are Cancun, Prague and Osaka");
    }
    if (!text_equals_any_case(name, "cause"))
        return take_member(rest, name, rules_members, &draft->scenario.rules,
                           "format, fork and cause", draft->error);
    struct text cause = text_trim(*rest);
    draft->cause = arena_copy(draft->arena, cause.data, cause.size);
    rest->size = 0;
    return true;
}

static bool read_slot(struct draft *draft, struct text *rest)
{
    struct evm_allocation *allocation = &draft->account->allocation;
    struct evm_slot slot;
    if (!take_word(rest, &slot.key, draft->error))
        return false;
    if (!text_equals(text_take_word(rest), "="))
        return FAIL(draft->error, "write `storage KEY = VALUE`, or `storage none`");
    if (!take_word(rest, &slot.value, draft->error))
        return false;
    const struct word *key = arena_copy(draft->arena, &slot.key, sizeof slot.key);
    if (table_add(draft->arena, &draft->account->keys, key_of(key), key))
        return FAIL(draft->error, "this slot is given twice");
    ARENA_APPEND(draft->arena, allocation->slots, allocation->slot_count, slot);
    return true;
}

/* A second section would otherwise leave what the first expects unchecked. */
static bool expect_once(struct draft *draft, struct text name, bool *is_expected)
{
    if (*is_expected)
        return FAIL(draft->error, "`%.*s` is expected twice", TEXT_ARGUMENTS(name));
    return *is_expected = true;
}

static bool read_account_line(struct draft *draft, struct text name, struct text *rest,
                              bool is_expected)
{
    struct account_lines *lines = draft->account;
    struct evm_account *account = &lines->allocation.account;
    if (text_equals_any_case(name, "storage")) {
        lines->has_storage = true;
        return take_keyword(rest, "none") || read_slot(draft, rest);
    }
    if (is_expected && text_equals_any_case(name, "code")) {
        lines->has_code = true;
        return take_data(draft->arena, rest, &account->code, draft->error);
    }
    bool is_balance = text_equals_any_case(name, "balance");
    if (is_expected && (is_balance || text_equals_any_case(name, "nonce")) &&
        !expect_once(draft, name, is_balance ? &lines->has_balance : &lines->has_nonce))
        return false;
    return take_member(rest, name, account_members, account,
                       is_expected ? "code and storage" : "and storage", draft->error);
}

static bool read_transaction_line(struct draft *draft, struct text name, struct text *rest)
{
    struct evm_transaction *transaction = last_transaction(draft);
    if (text_equals_any_case(name, "data"))
        return take_data(draft->arena, rest, &transaction->data, draft->error);
    if (text_equals_any_case(name, "type")) {
        uint64_t type;
        if (!take_count(rest, &type, draft->error))
            return false;
        draft->has_type = true;
        transaction->type = smaller_of(type, UINT8_MAX);
    } else if (!take_transaction_line(draft->arena, rest, name, transaction, draft->error)) {
        return false;
    }
    if (!draft->has_type)
        transaction->type = implied_type(transaction);
    return evm_check_type(transaction, draft->error);
}

static bool read_result_line(struct draft *draft, struct text name, struct text *rest)
{
    struct wanted_result *wanted = &draft->wanted[draft->scenario.action_count - 1];
    struct evm_result *result = &wanted->result;
    if (text_equals_any_case(name, "output")) {
        wanted->has_output = true;
        return take_data(draft->arena, rest, &result->output, draft->error);
    }
    if (text_equals_any_case(name, "gas_used")) {
        wanted->has_gas_used = true;
        return take_count(rest, &result->gas_used, draft->error);
    }
    if (text_equals_any_case(name, "log")) {
        struct evm_log *logs = (struct evm_log *)result->logs;
        wanted->has_logs = true;
        if (take_keyword(rest, "none"))
            return true;
        ARENA_APPEND(draft->arena, logs, result->log_count, (struct evm_log){0});
        result->logs = logs;
        return take_log(draft->arena, rest, &logs[result->log_count - 1], draft->error);
    }
    if (!text_equals_any_case(name, "status"))
        return FAIL(draft->error,
                    "unknown line '%.*s'; this section has status, output, gas_used and log",
                    TEXT_ARGUMENTS(name));
    struct text status = text_take_word(rest);
    for (wanted->status = 0; wanted->status < STATUS_NAME_COUNT; wanted->status++)
        if (text_equals_any_case(status, evm_status_names[wanted->status]))
            return true;
    return FAIL(draft->error, "a status is success, revert, halt, rejected, valid or any");
}

static bool read_hash_line(struct draft *draft, struct text name, struct text *rest)
{
    Evm__Effects *effects = &draft->effects;
    bool is_root = text_equals_any_case(name, "root");
    struct word hash;
    if (!is_root && !text_equals_any_case(name, "logs_hash"))
        return FAIL(draft->error, "unknown line '%.*s'; this section has root and logs_hash",
                    TEXT_ARGUMENTS(name));
    bool is_expected = is_root ? effects->has_state_root : effects->has_logs_hash;
    if (!expect_once(draft, name, &is_expected) || !take_word(rest, &hash, draft->error))
        return false;
    *(is_root ? &effects->has_state_root : &effects->has_logs_hash) = true;
    *(is_root ? &effects->state_root : &effects->logs_hash) =
        evm_field_of_word(draft->arena, hash, WORD_SIZE);
    return true;
}

static bool read_line(struct draft *draft, enum evm_section kind, struct text name,
                      struct text *rest)
{
    switch (kind) {
    case EVM_SECTION_SETTINGS:
        return read_setting(draft, name, rest);
    case EVM_SECTION_ACCOUNT:
    case EVM_SECTION_EXPECT_ACCOUNT:
        return read_account_line(draft, name, rest, kind == EVM_SECTION_EXPECT_ACCOUNT);
    case EVM_SECTION_BLOCK:
        return take_member(rest, name, block_members, &draft->block, "and no more", draft->error);
    case EVM_SECTION_CALL:
    case EVM_SECTION_CREATE:
        return read_transaction_line(draft, name, rest);
    case EVM_SECTION_EXPECT:
        return read_result_line(draft, name, rest);
    case EVM_SECTION_EXPECT_STATE:
        return read_hash_line(draft, name, rest);
    default:
        return FAIL(draft->error, "this line is in no section; start one, such as `-- code`");
    }
}

static bool is_used_up(struct draft *draft, struct text rest)
{
    rest = text_trim(rest);
    return rest.size == 0 || FAIL(draft->error, "unexpected '%.*s'", TEXT_ARGUMENTS(rest));
}

static bool may_repeat(struct text name)
{
    static const char names[][12] = {"storage", "code",   "data", "output",
                                     "log",     "access", "blob", "authorize"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equals_any_case(name, names[i]))
            return true;
    return false;
}

static bool read_lines(struct draft *draft, enum evm_section kind, struct line_reader body)
{
    const char *seen[MOST_LINE_KINDS];
    size_t seen_count = 0;
    bool is_empty = true;
    for (struct text line; line_reader_next(&body, &line); is_empty = false) {
        draft->line = body.number;
        struct text name = text_take_word(&line);
        for (size_t i = 0; i < seen_count; i++)
            if (text_equals_any_case(name, seen[i]))
                return FAIL(draft->error, "`%s` is given twice", seen[i]);
        if (!read_line(draft, kind, name, &line) || !is_used_up(draft, line))
            return false;
        if (!may_repeat(name))
            seen[seen_count++] = arena_copy(draft->arena, name.data, name.size);
    }
    if (is_empty && (kind == EVM_SECTION_EXPECT_ACCOUNT || kind == EVM_SECTION_EXPECT_STATE))
        return FAIL(draft->error, "this section expects nothing");
    return true;
}

static bool read_code(struct draft *draft, struct evm_passage *section, struct bytes *code)
{
    bool is_read = evm_assemble(draft->arena, &section->body, code, draft->error);
    draft->line = section->body.number;
    return is_read;
}

static bool open_expectation(struct draft *draft)
{
    if (draft->scenario.action_count == 0)
        add_action(draft, false);
    struct wanted_result *wanted = &draft->wanted[draft->scenario.action_count - 1];
    if (wanted->is_given)
        return FAIL(draft->error, "this transaction has an `-- expect` already");
    return wanted->is_given = true;
}

static bool expects_state(const struct draft *draft)
{
    return draft->wanted_accounts.count || draft->effects.has_state_root ||
           draft->effects.has_logs_hash;
}

/* Does what the header says. */
static bool open_section(struct draft *draft, struct evm_passage *section)
{
    switch (section->kind) {
    case EVM_SECTION_CASE:
        section->argument.size = 0;
        return true;
    case EVM_SECTION_ACCOUNT:
    case EVM_SECTION_CODE:
        return open_account(draft, &draft->accounts, &section->argument);
    case EVM_SECTION_EXPECT_ACCOUNT:
        return open_account(draft, &draft->wanted_accounts, &section->argument);
    case EVM_SECTION_BLOCK:
        return draft->is_block_unused = true;
    case EVM_SECTION_CALL:
    case EVM_SECTION_CREATE:
        if (expects_state(draft))
            return FAIL(draft->error, "the state is checked at the end; expect it after the last "
                                      "transaction");
        add_action(draft, section->kind == EVM_SECTION_CREATE);
        return true;
    case EVM_SECTION_INIT:
        return (draft->scenario.action_count && last_transaction(draft)->is_create &&
                last_transaction(draft)->data.size == 0) ||
               FAIL(draft->error, "`-- init` must follow a `-- create` that has no data");
    case EVM_SECTION_EXPECT:
        return open_expectation(draft);
    case EVM_SECTION_UNKNOWN:
        return FAIL(draft->error,
                    "unknown section '%.*s'; there are case, settings, account, code, block, call, "
                    "create, init, expect, expect account and expect state",
                    TEXT_ARGUMENTS(section->argument));
    default:
        return true;
    }
}

static bool read_section(struct draft *draft, struct evm_passage section)
{
    draft->line = section.body.number;
    draft->expects |= section.kind >= EVM_SECTION_EXPECT_ACCOUNT;
    if (!open_section(draft, &section) || !is_used_up(draft, section.argument))
        return false;
    if (section.kind == EVM_SECTION_INIT)
        return read_code(draft, &section, &last_transaction(draft)->data);
    if (section.kind != EVM_SECTION_CODE)
        return read_lines(draft, section.kind, section.body);
    if (draft->account->has_code)
        return FAIL(draft->error, "this account has code already");
    draft->account->has_code = true;
    return read_code(draft, &section, &draft->account->allocation.account.code);
}

static Evm__Receipt *wanted_receipt(struct arena *arena, const struct wanted_result *wanted)
{
    Evm__Receipt *receipt = evm_receipt_message(arena, &wanted->result);
    receipt->has_is_valid = wanted->status == STATUS_NAME_VALID;
    receipt->has_status = wanted->status < STATUS_NAME_VALID;
    receipt->status = wanted->status;
    receipt->has_output = wanted->has_output;
    receipt->has_gas_used = wanted->has_gas_used;
    receipt->logs = wanted->has_logs ? receipt->logs : NULL;
    return receipt;
}

static Evm__Account *wanted_account(struct arena *arena, const struct account_lines *lines)
{
    Evm__Account *account = evm_account_message(arena, &lines->allocation);
    account->has_balance = lines->has_balance;
    account->has_nonce = lines->has_nonce;
    account->has_code = lines->has_code;
    account->storage = lines->has_storage ? account->storage : NULL;
    return account;
}

static bool checks_anything(const struct draft *draft)
{
    bool checks = expects_state(draft);
    FOR_EACH (wanted, draft->wanted, draft->scenario.action_count)
        checks |= wanted->status != STATUS_NAME_ANY || wanted->has_output || wanted->has_gas_used ||
                  wanted->has_logs;
    return checks;
}

static bool finish_case(struct draft *draft, struct test_case *test)
{
    struct arena *arena = draft->arena;
    struct evm_scenario *scenario = &draft->scenario;
    Evm__Effects effects = draft->effects;
    Evm__State state = EVM__STATE__INIT;
    if (scenario->action_count == 0 && draft->accounts.count == 0)
        return FAIL(draft->error, "this case has neither code nor a transaction");
    if (scenario->action_count == 0)
        add_action(draft, false);
    if (draft->is_block_unused)
        return FAIL(draft->error, "no transaction follows the last `-- block`");
    for (size_t i = 0; i < draft->accounts.count; i++)
        ARENA_APPEND(arena, scenario->accounts, scenario->account_count,
                     draft->accounts.items[i]->allocation);
    for (size_t i = 0; i < scenario->action_count; i++)
        ARENA_APPEND(arena, effects.receipts, effects.n_receipts,
                     wanted_receipt(arena, &draft->wanted[i]));
    for (size_t i = 0; i < draft->wanted_accounts.count; i++) {
        const struct account_lines *lines = draft->wanted_accounts.items[i];
        ARENA_APPEND(arena, scenario->watched, scenario->watched_count,
                     lines->allocation.account.address);
        ARENA_APPEND(arena, state.accounts, state.n_accounts, wanted_account(arena, lines));
        effects.state = &state;
    }
    *test = evm_case(arena, scenario);
    test->cause = draft->cause;
    if (draft->expects && checks_anything(draft))
        evm_expect(arena, test, &effects);
    return true;
}

bool evm_case_read(struct arena *arena, const struct evm_passage *sections, size_t count,
                   struct test_case *test, unsigned *line, struct error *error)
{
    struct draft draft = {arena, error, .scenario.rules = CASE_DEFAULT_RULES,
                          .block = EVM_DEFAULT_BLOCK, .effects = EVM__EFFECTS__INIT};
    bool is_read = true;
    for (size_t i = 0; i < count && is_read; i++)
        is_read = read_section(&draft, sections[i]);
    *line = larger_of(draft.line, 1);
    return is_read && finish_case(&draft, test);
}
