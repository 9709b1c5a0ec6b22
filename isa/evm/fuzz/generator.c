/* A generated case: a small cast of accounts, and up to three transactions of any type. A few of
 * them stand at the edge of validity, on either side. */
#include "isa/evm/fuzz/fuzz.h"
#include "isa/evm/fuzz/program.h"
#include "isa/evm/model/gas.h"

static const struct word fortune = {{0, 1}};

static struct evm_allocation *add_account(const struct dice *dice, struct evm_scenario *scenario,
                                          struct word address)
{
    ARENA_APPEND(dice->arena, scenario->accounts, scenario->account_count,
                 (struct evm_allocation){.account.address = address});
    return &scenario->accounts[scenario->account_count - 1];
}

static void add_storage(const struct dice *dice, struct evm_allocation *allocation)
{
    for (unsigned key = 0; key < 3; key++)
        if (one_in(dice, 2))
            ARENA_APPEND(dice->arena, allocation->slots, allocation->slot_count,
                         (struct evm_slot){word_of(key), word_of(1 + below(dice, 2))});
}

static uint64_t random_nonce(const struct dice *dice)
{
    return one_in(dice, 100) ? UINT64_MAX - below(dice, 2) : one_in(dice, 2);
}

static struct bytes delegation_to(const struct dice *dice, struct word address)
{
    size_t prefix_size = sizeof EVM_DELEGATION_PREFIX - 1;
    ProtobufCBinaryData code = evm_field_of_word(dice->arena, address, prefix_size + ADDRESS_SIZE);
    memcpy(code.data, EVM_DELEGATION_PREFIX, prefix_size);
    return bytes_of_field(code);
}

static void add_accounts(const struct dice *dice, struct evm_scenario *scenario)
{
    struct evm_account *account = &add_account(dice, scenario, word_of(CAST_SENDER))->account;
    account->balance = one_in(dice, 50) ? word_of(below(dice, 1 << 23)) : fortune;
    account->nonce = random_nonce(dice);
    if (one_in(dice, 2))
        add_account(dice, scenario, word_of(CAST_OTHER_SENDER))->account.balance = fortune;
    for (unsigned i = 0; i < CAST_CONTRACT_COUNT && (i == 0 || !one_in(dice, 4)); i++) {
        struct evm_allocation *contract = add_account(dice, scenario, word_of(CAST_CONTRACT + i));
        contract->account.code = random_program(dice, false);
        contract->account.balance = word_of(one_in(dice, 4) ? 0 : below(dice, 2000));
        contract->account.nonce = random_nonce(dice);
        add_storage(dice, contract);
    }
    if (dice->fork >= EVM_PRAGUE && one_in(dice, 2)) {
        struct evm_allocation *delegator = add_account(dice, scenario, word_of(CAST_DELEGATOR));
        delegator->account.code = delegation_to(dice, random_address(dice));
        delegator->account.balance = fortune;
        delegator->account.nonce = 1;
        add_storage(dice, delegator);
    }
    /* Not RIPEMD-160's address, whose special rule has no agreed edges; see docs/findings.md. */
    static const uint32_t empties[] = {CAST_EMPTY, CAST_COINBASE, PRECOMPILE_SHA256};
    if (one_in(dice, 4))
        add_account(dice, scenario, word_of(RANDOM_ITEM(dice->random, empties)));
    if (one_in(dice, 8)) {
        struct word creator = word_of(one_in(dice, 2) ? CAST_SENDER : CAST_CONTRACT);
        struct evm_allocation *squatter =
            add_account(dice, scenario, evm_created_address(creator, below(dice, 2)));
        squatter->account.nonce = one_in(dice, 4);
        squatter->account.balance = word_of(below(dice, 2));
        if (one_in(dice, 3))
            add_storage(dice, squatter);
    }
}

static struct evm_block random_block(const struct dice *dice)
{
    struct evm_block block = EVM_DEFAULT_BLOCK;
    block.number = one_in(dice, 2) ? 1 : 256 + below(dice, 3);
    block.timestamp = word_clamped(random_word(dice));
    block.base_fee = below(dice, 8);
    block.excess_blob_gas = one_in(dice, 2) ? 0 : below(dice, 30000000);
    block.coinbase = one_in(dice, 4) ? random_address(dice) : word_of(CAST_COINBASE);
    block.prevrandao = random_word(dice);
    return block;
}

static void add_accesses(const struct dice *dice, struct evm_transaction *transaction)
{
    static const struct word keys[] = {{{0}}, {{1}}, {{2}}, {{0}}};
    struct evm_access *accesses = NULL;
    for (unsigned count = below(dice, 3); count > 0; count--) {
        struct evm_access access = {.address = random_address(dice), .keys = keys};
        access.key_count = below(dice, COUNT_OF(keys) + 1);
        ARENA_APPEND(dice->arena, accesses, transaction->access_count, access);
    }
    transaction->accesses = accesses;
}

static void add_blobs(const struct dice *dice, struct evm_transaction *transaction)
{
    struct word *hashes = NULL;
    for (unsigned count = one_in(dice, 4) ? below(dice, 11) : 1 + below(dice, 3); count > 0;
         count--) {
        struct word hash = random_word(dice);
        if (!one_in(dice, 100))
            hash.limbs[3] = hash.limbs[3] >> 8 | 1ULL << 56;
        ARENA_APPEND(dice->arena, hashes, transaction->blob_count, hash);
    }
    transaction->blob_hashes = hashes;
    transaction->max_blob_fee = word_of(one_in(dice, 8) ? below(dice, 4) : 10000);
}

static void add_authorizations(const struct dice *dice, struct evm_transaction *transaction)
{
    static const uint32_t signers[] = {CAST_SENDER, CAST_OTHER_SENDER, CAST_DELEGATOR,
                                       CAST_ABSENT, CAST_EMPTY,        CAST_CONTRACT};
    struct evm_authorization *list = NULL;
    for (unsigned count = one_in(dice, 40) ? 0 : 1 + below(dice, 3); count > 0; count--) {
        struct evm_authorization granted = {.has_signer = !one_in(dice, 16)};
        granted.signer = word_of(RANDOM_ITEM(dice->random, signers));
        granted.address = one_in(dice, 8) ? WORD_ZERO : random_address(dice);
        granted.chain_id = one_in(dice, 10) ? random_word(dice) : word_of(below(dice, 2));
        granted.nonce = random_nonce(dice);
        ARENA_APPEND(dice->arena, list, transaction->authorization_count, granted);
    }
    transaction->authorizations = list;
    if (list && one_in(dice, 2))
        transaction->to = list->signer;
}

static uint64_t random_gas_limit(const struct dice *dice, const struct evm_transaction *transaction)
{
    if (one_in(dice, 200))
        return EVM_MAX_TRANSACTION_GAS + below(dice, 2);
    if (!one_in(dice, 6))
        return 200000 + below(dice, 800000);
    if (!one_in(dice, 4))
        return GAS_TRANSACTION + below(dice, 100000);
    uint64_t tokens = 0;
    for (size_t i = 0; i < transaction->data.size; i++)
        tokens += transaction->data.data[i] ? 4 : 1;
    uint64_t price = one_in(dice, 2) ? GAS_DATA_TOKEN : GAS_DATA_TOKEN_FLOOR;
    return GAS_TRANSACTION + price * tokens - below(dice, 2);
}

static void choose_work(const struct dice *dice, struct evm_transaction *transaction)
{
    transaction->is_create = one_in(dice, transaction->type >= EVM_TYPE_BLOB ? 60 : 8);
    if (transaction->is_create) {
        transaction->data = random_program(dice, true);
    } else if (one_in(dice, 16)) {
        transaction->to = random_precompile(dice);
        transaction->data = random_precompile_input(dice, transaction->to);
    } else {
        transaction->to = one_in(dice, 4) ? random_address(dice) : word_of(CAST_CONTRACT);
        transaction->data = random_data(dice, below(dice, one_in(dice, 10) ? 2000 : 70));
    }
}

static struct evm_transaction random_transaction(const struct dice *dice, uint64_t base_fee)
{
    struct evm_transaction transaction = case_default_transaction();
    bool may_set_code = dice->fork >= EVM_PRAGUE || one_in(dice, 20);
    transaction.type =
        may_set_code && one_in(dice, 4) ? EVM_TYPE_SET_CODE : below(dice, EVM_TYPE_SET_CODE);
    choose_work(dice, &transaction);
    if (one_in(dice, 16)) {
        transaction.sender = random_address(dice);
        transaction.is_impersonated = one_in(dice, 2);
    }
    transaction.value = one_in(dice, 100) ? random_word(dice) : word_of(below(dice, 3));
    transaction.gas_limit = random_gas_limit(dice, &transaction);
    transaction.has_nonce = one_in(dice, 30);
    transaction.nonce = transaction.has_nonce ? random_nonce(dice) : 0;
    uint64_t least_price = one_in(dice, 40) ? 0 : base_fee;
    transaction.gas_price = word_of(least_price + below(dice, 4));
    if (transaction.type >= EVM_TYPE_ACCESS_LIST)
        add_accesses(dice, &transaction);
    if (transaction.type >= EVM_TYPE_DYNAMIC_FEE)
        transaction.priority_fee =
            word_of(below(dice, transaction.gas_price.limbs[0] + 1 + one_in(dice, 10)));
    if (transaction.type == EVM_TYPE_BLOB)
        add_blobs(dice, &transaction);
    if (transaction.type == EVM_TYPE_SET_CODE)
        add_authorizations(dice, &transaction);
    return transaction;
}

struct test_case evm_generate(struct arena *arena, struct random *random, struct features allowed)
{
    enum evm_fork forks[EVM_LATEST_FORK] = {EVM_LATEST_FORK};
    size_t fork_count = 0;
    for (enum evm_fork fork = EVM_CANCUN; fork <= EVM_LATEST_FORK; fork++)
        if (allowed.groups & evm_group_of(fork))
            forks[fork_count++] = fork;
    struct dice dice = {arena, random, forks[random_below(random, fork_count)], allowed.groups};
    struct evm_scenario scenario = {.rules = {.fork = dice.fork, .chain_id = 1}};
    add_accounts(&dice, &scenario);
    struct evm_action action = {.block = random_block(&dice)};
    do {
        action.transaction = random_transaction(&dice, action.block.base_fee);
        ARENA_APPEND(arena, scenario.actions, scenario.action_count, action);
    } while (scenario.action_count < 3 && one_in(&dice, 3));
    if (one_in(&dice, 100))
        scenario.actions->block.gas_limit =
            scenario.actions->transaction.gas_limit - below(&dice, 2);
    return evm_case(arena, &scenario);
}
