#include "isa/evm/formats/state_test.h"

#include "isa/evm/harness.h"
#include "isa/evm/keccak.h"
#include "isa/evm/rlp.h"
#include "isa/evm/scenario.h"
#include "isa/evm/signatures.h"
#include "isa/support/json_sieve.h"

enum {
    USUAL_BASE_FEE = 10, /* what the fillers assume where none is given */
    AUTHORIZATION_MAGIC = 0x05,
};

/* Most of a file is other forks, and the states and encodings that `hash` stands for. */
static const struct json_sieve entry_sieve[] = {
    {"indexes", NULL}, {"hash", NULL}, {"logs", NULL}, {"expectException", NULL}, {0},
};
static const struct json_sieve post_sieve[] = {
    {"Cancun", entry_sieve},
    {"Prague", entry_sieve},
    {"Osaka", entry_sieve},
    {0},
};
_Static_assert(COUNT_OF(post_sieve) == EVM_LATEST_FORK + 1, "each fork needs a row");
static const struct json_sieve test_sieve[] = {
    {"env", NULL},        {"pre", NULL},    {"transaction", NULL},
    {"post", post_sieve}, {"config", NULL}, {0},
};
static const struct json_sieve file_sieve[] = {{"*", test_sieve}, {0}};

/* The first fault is kept, and reading goes on with zeros. */
struct parser {
    const struct case_file *file;
    struct arena *arena;
    struct error *error;
    bool has_failed;
    bool has_cases;
    /* A number too large for its field makes a transaction invalid. So does the largest that fits,
     * which stands in for it where the test expects as much. */
    bool clamps;
};

static void fault(struct parser *parser, const char *name, const char *problem)
{
    if (!parser->has_failed)
        error_set(parser->error, "'%.100s' %s", name, problem);
    parser->has_failed = true;
}

static json_t *member(struct parser *parser, const json_t *object, const char *name, json_type type)
{
    json_t *value = json_object_get(object, name);
    if (value && json_typeof(value) == type)
        return value;
    fault(parser, name, value ? "is the wrong kind of value" : "is missing");
    return NULL;
}

static bool has(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return value && !json_is_null(value);
}

static struct word number_of_text(struct parser *parser, const char *string, const char *name,
                                  unsigned bits)
{
    struct word word = WORD_ZERO;
    struct error cause;
    struct text text = text_of(string ? string : "");
    bool is_huge = text_take_prefix(&text, "0x:bigint ");
    if (text_equals(text, "0x"))
        return word;
    bool is_read = text.size && text.data[0] != '-' && word_parse(text, &word, &cause);
    if (is_read && word_bit_length(word) <= bits)
        return word;
    if (!parser->clamps || !(is_read || is_huge))
        fault(parser, name,
              string ? arena_printf(parser->arena, "is not a number of at most %u bits", bits)
                     : "is missing, or not a string");
    return word_shift_right(WORD_MAX, WORD_BITS - bits);
}

static struct word number(struct parser *parser, const json_t *object, const char *name,
                          unsigned bits)
{
    return number_of_text(parser, json_string_value(json_object_get(object, name)), name, bits);
}

static uint64_t count(struct parser *parser, const json_t *object, const char *name)
{
    return number(parser, object, name, 64).limbs[0];
}

static struct word address(struct parser *parser, const char *string, const char *name)
{
    /* Old tests leave out the 0x. */
    if (string && strlen(string) == 2 * ADDRESS_SIZE && string[1] != 'x')
        string = arena_printf(parser->arena, "0x%s", string);
    return number_of_text(parser, string, name, 8 * ADDRESS_SIZE);
}

static struct word address_member(struct parser *parser, const json_t *object, const char *name)
{
    return address(parser, json_string_value(json_object_get(object, name)), name);
}

static struct bytes data(struct parser *parser, const json_t *value, const char *name)
{
    struct buffer decoded = {0};
    struct error cause;
    struct text hex = text_of(json_is_string(value) ? json_string_value(value) : "?");
    text_take_prefix(&hex, "0x");
    if (!buffer_append_from_hex(&decoded, hex, &cause))
        fault(parser, name, "is missing, or not hexadecimal bytes");
    struct bytes bytes = arena_copy_bytes(parser->arena, buffer_bytes(&decoded));
    buffer_free(&decoded);
    return bytes;
}

static struct word *words(struct parser *parser, const json_t *object, const char *name,
                          size_t *size)
{
    const json_t *array = member(parser, object, name, JSON_ARRAY);
    *size = json_array_size(array);
    struct word *items = ARENA_NEW(parser->arena, struct word, *size);
    for (size_t i = 0; i < *size; i++)
        items[i] =
            number_of_text(parser, json_string_value(json_array_get(array, i)), name, WORD_BITS);
    return items;
}

static void read_accounts(struct parser *parser, json_t *pre, struct evm_scenario *scenario)
{
    const char *name;
    json_t *entry;
    json_object_foreach (pre, name, entry) {
        struct evm_allocation allocation = {.account.address = address(parser, name, name)};
        allocation.account.balance = number(parser, entry, "balance", WORD_BITS);
        allocation.account.nonce = count(parser, entry, "nonce");
        allocation.account.code = data(parser, json_object_get(entry, "code"), "code");
        json_t *storage = member(parser, entry, "storage", JSON_OBJECT);
        const char *key;
        json_t *value;
        json_object_foreach (storage, key, value) {
            struct evm_slot slot = {
                number_of_text(parser, key, key, WORD_BITS),
                number_of_text(parser, json_string_value(value), key, WORD_BITS)};
            ARENA_APPEND(parser->arena, allocation.slots, allocation.slot_count, slot);
        }
        ARENA_APPEND(parser->arena, scenario->accounts, scenario->account_count, allocation);
    }
}

static struct evm_block read_block(struct parser *parser, const json_t *env)
{
    struct evm_block block = {.base_fee = USUAL_BASE_FEE};
    block.number = count(parser, env, "currentNumber");
    block.timestamp = count(parser, env, "currentTimestamp");
    block.gas_limit = count(parser, env, "currentGasLimit");
    block.coinbase = address_member(parser, env, "currentCoinbase");
    block.prevrandao = number(
        parser, env, has(env, "currentRandom") ? "currentRandom" : "currentDifficulty", WORD_BITS);
    if (has(env, "currentBaseFee"))
        block.base_fee = count(parser, env, "currentBaseFee");
    if (has(env, "currentExcessBlobGas"))
        block.excess_blob_gas = count(parser, env, "currentExcessBlobGas");
    return block;
}

static void read_accesses(struct parser *parser, const json_t *list,
                          struct evm_transaction *transaction)
{
    struct evm_access *accesses = NULL;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        struct evm_access access = {.address = address_member(parser, entry, "address")};
        access.keys = words(parser, entry, "storageKeys", &access.key_count);
        ARENA_APPEND(parser->arena, accesses, transaction->access_count, access);
    }
    transaction->accesses = accesses;
}

static struct evm_authorization read_authorization(struct parser *parser, const json_t *entry)
{
    struct evm_authorization granted = {.chain_id = number(parser, entry, "chainId", WORD_BITS)};
    granted.address = address_member(parser, entry, "address");
    granted.nonce = count(parser, entry, "nonce");
    struct signature signature = {
        number(parser, entry, "r", WORD_BITS), number(parser, entry, "s", WORD_BITS),
        word_clamped(number(parser, entry, has(entry, "yParity") ? "yParity" : "v", WORD_BITS))};
    struct buffer message = {0};
    buffer_append(&message, &(uint8_t){AUTHORIZATION_MAGIC}, 1);
    rlp_write_number(&message, granted.chain_id);
    rlp_write_fixed(&message, granted.address, ADDRESS_SIZE);
    rlp_write_number(&message, word_of(granted.nonce));
    rlp_close_list(&message, 1);
    granted.has_signer =
        signature_is_canonical(&signature) &&
        signature_recover(keccak256(buffer_bytes(&message)), &signature, &granted.signer);
    buffer_free(&message);
    return granted;
}

static void read_typed_fields(struct parser *parser, const json_t *source,
                              struct evm_transaction *transaction)
{
    bool is_dynamic = has(source, "maxFeePerGas");
    transaction->gas_price =
        number(parser, source, is_dynamic ? "maxFeePerGas" : "gasPrice", WORD_BITS);
    if (is_dynamic) {
        transaction->type = EVM_TYPE_DYNAMIC_FEE;
        transaction->priority_fee = number(parser, source, "maxPriorityFeePerGas", WORD_BITS);
    }
    if (has(source, "maxFeePerBlobGas")) {
        transaction->type = EVM_TYPE_BLOB;
        transaction->max_blob_fee = number(parser, source, "maxFeePerBlobGas", WORD_BITS);
        transaction->blob_hashes =
            words(parser, source, "blobVersionedHashes", &transaction->blob_count);
    }
    if (has(source, "authorizationList")) {
        const json_t *list = member(parser, source, "authorizationList", JSON_ARRAY);
        struct evm_authorization *granted = NULL;
        for (size_t i = 0; i < json_array_size(list); i++)
            ARENA_APPEND(parser->arena, granted, transaction->authorization_count,
                         read_authorization(parser, json_array_get(list, i)));
        transaction->type = EVM_TYPE_SET_CODE;
        transaction->authorizations = granted;
    }
}

/* A test has lists of data, gas limits and values, and each entry of `post` picks one of each. */
struct choice {
    size_t data;
    size_t gas;
    size_t value;
};

static const json_t *chosen(struct parser *parser, const json_t *source, const char *name,
                            size_t index)
{
    const json_t *item = json_array_get(member(parser, source, name, JSON_ARRAY), index);
    if (!item)
        fault(parser, name, "has no item for an index in 'post'");
    return item;
}

static struct evm_transaction read_transaction(struct parser *parser, const json_t *source,
                                               struct choice choice)
{
    struct evm_transaction transaction = {.has_nonce = true};
    transaction.nonce = count(parser, source, "nonce");
    transaction.data = data(parser, chosen(parser, source, "data", choice.data), "data");
    const char *gas = json_string_value(chosen(parser, source, "gasLimit", choice.gas));
    transaction.gas_limit = number_of_text(parser, gas, "gasLimit", 64).limbs[0];
    const char *value = json_string_value(chosen(parser, source, "value", choice.value));
    transaction.value = number_of_text(parser, value, "value", WORD_BITS);
    const char *to = json_string_value(json_object_get(source, "to"));
    transaction.is_create = !has(source, "to") || (to && (!to[0] || strcmp(to, "0x") == 0));
    if (!transaction.is_create)
        transaction.to = address(parser, to, "to");
    if (has(source, "sender"))
        transaction.sender = address_member(parser, source, "sender");
    else if (!address_of_secret_key(number(parser, source, "secretKey", WORD_BITS),
                                    &transaction.sender))
        fault(parser, "secretKey", "is no key");
    const json_t *accesses = json_array_get(json_object_get(source, "accessLists"), choice.data);
    transaction.type = json_is_array(accesses) ? EVM_TYPE_ACCESS_LIST : EVM_TYPE_LEGACY;
    read_accesses(parser, accesses, &transaction);
    read_typed_fields(parser, source, &transaction);
    return transaction;
}

/* Tools that are written in Go leave the key in, with an empty string. */
static bool expects_exception(const json_t *entry)
{
    const char *exception = json_string_value(json_object_get(entry, "expectException"));
    return exception ? *exception != '\0' : has(entry, "expectException");
}

static void read_expectation(struct parser *parser, const json_t *entry, struct test_case *test)
{
    Evm__Receipt receipt = EVM__RECEIPT__INIT;
    receipt.has_is_valid = true;
    receipt.is_valid = !expects_exception(entry);
    Evm__Effects effects = EVM__EFFECTS__INIT;
    effects.n_receipts = 1;
    effects.receipts = &(Evm__Receipt *){&receipt};
    effects.has_state_root = effects.has_logs_hash = true;
    effects.state_root =
        evm_field_of_word(parser->arena, number(parser, entry, "hash", WORD_BITS), WORD_SIZE);
    effects.logs_hash =
        evm_field_of_word(parser->arena, number(parser, entry, "logs", WORD_BITS), WORD_SIZE);
    evm_expect(parser->arena, test, &effects);
}

/* Plugins get a transaction's sender, not its encoding and signature. */
static bool tests_encoding(const json_t *entry)
{
    const char *exception = json_string_value(json_object_get(entry, "expectException"));
    return exception && (strstr(exception, "INVALID_SIGNATURE") || strstr(exception, "CHAINID"));
}

static struct test_case read_entry(struct parser *parser, const char *name, const json_t *source,
                                   const json_t *entry, struct evm_scenario scenario)
{
    const json_t *indexes = member(parser, entry, "indexes", JSON_OBJECT);
    struct choice choice = {json_integer_value(member(parser, indexes, "data", JSON_INTEGER)),
                            json_integer_value(member(parser, indexes, "gas", JSON_INTEGER)),
                            json_integer_value(member(parser, indexes, "value", JSON_INTEGER))};
    struct test_case test = {.harness = &evm_harness,
                             .skip_reason = "It tests a transaction's signature, not its run."};
    if (!tests_encoding(entry)) {
        parser->clamps = expects_exception(entry);
        scenario.actions->transaction = read_transaction(parser, source, choice);
        parser->clamps = false;
        parser->has_failed =
            parser->has_failed || !evm_check_type(&scenario.actions->transaction, parser->error);
        test = evm_case(parser->arena, &scenario);
        read_expectation(parser, entry, &test);
    }
    test.label =
        arena_printf(parser->arena, "%s/%s/d%zug%zuv%zu", name, evm_fork_name(scenario.rules.fork),
                     choice.data, choice.gas, choice.value);
    return test;
}

/* False asks for no more. */
static bool read_test(struct parser *parser, const char *name, const json_t *test)
{
    struct evm_action action;
    struct evm_scenario scenario = {.rules.chain_id = 1, .actions = &action, .action_count = 1};
    const json_t *post = member(parser, test, "post", JSON_OBJECT);
    const json_t *source = member(parser, test, "transaction", JSON_OBJECT);
    const json_t *config = json_object_get(test, "config");
    if (has(config, "chainid"))
        scenario.rules.chain_id = count(parser, config, "chainid");
    action.block = read_block(parser, member(parser, test, "env", JSON_OBJECT));
    read_accounts(parser, member(parser, test, "pre", JSON_OBJECT), &scenario);

    struct arena *shared = parser->arena;
    struct arena arena = {0};
    bool goes_on = !parser->has_failed;
    parser->arena = &arena;
    for (enum evm_fork fork = EVM_CANCUN; fork <= EVM_LATEST_FORK; fork++) {
        const char *fork_name = evm_fork_name(fork);
        const json_t *entries =
            has(post, fork_name) ? member(parser, post, fork_name, JSON_ARRAY) : NULL;
        scenario.rules.fork = fork;
        for (size_t i = 0; i < json_array_size(entries) && goes_on; i++) {
            struct test_case one =
                read_entry(parser, name, source, json_array_get(entries, i), scenario);
            goes_on = !parser->has_failed && parser->file->emit(parser->file, &one);
            parser->has_cases = true;
            arena_reset(&arena);
        }
    }
    parser->arena = shared;
    arena_reset(shared);
    arena_free(&arena);
    return goes_on && !parser->has_failed;
}

static bool holds_state_tests(json_t *root)
{
    const char *name;
    json_t *test;
    json_object_foreach (root, name, test)
        if (has(test, "transaction") || has(test, "post"))
            return !has(test, "exec") && !has(test, "blocks");
    return false;
}

bool state_test_read(const struct case_file *file, struct error *error)
{
    if (file->unserved & 1U << harness_index(&evm_harness) && !file->wanted) {
        file->emit(file, &(struct test_case){.harness = &evm_harness, .stands_for_file = true});
        return true;
    }
    json_t *root = json_sift(file_sieve, JSON_REJECT_DUPLICATES, file->path, file->contents, error);
    if (!root)
        return false;
    struct arena arena = {0};
    struct parser parser = {.file = file, .arena = &arena, .error = error};
    const char *name = NULL;
    json_t *test;
    bool is_state_test = holds_state_tests(root);
    json_object_foreach (root, name, test)
        if (!is_state_test || !read_test(&parser, name, test))
            break;
    const char *reason = is_state_test ? "It has no case for Cancun, Prague or Osaka."
                                       : "This JSON is not a state test.";
    if (parser.has_failed)
        error_prepend(error, "%s: in the test '%.200s', ", file->path, name);
    else if (!parser.has_cases)
        file->emit(file, &(struct test_case){.harness = &evm_harness, .skip_reason = reason});
    json_decref(root);
    arena_free(&arena);
    return !parser.has_failed;
}
