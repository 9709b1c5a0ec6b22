#include "isa/evm/harness.h"

#include "isa/evm/formats/case_file.h"
#include "isa/evm/fuzz/fuzz.h"
#include "isa/evm/model/trace.h"
#include "isa/evm/scenario.h"

static struct test_case probe(struct arena *arena)
{
    static const uint8_t init_code[] = {EVM_PUSH1, 42, EVM_PUSH0, EVM_MSTORE8,
                                        EVM_PUSH1, 1,  EVM_PUSH0, EVM_RETURN};
    struct evm_action action = {EVM_DEFAULT_BLOCK, case_default_transaction()};
    action.transaction.is_create = true;
    action.transaction.data = (struct bytes){init_code, sizeof init_code};
    struct test_case test = evm_case(
        arena,
        &(struct evm_scenario){.rules.fork = EVM_CANCUN, .actions = &action, .action_count = 1});
    Evm__Receipt *receipt =
        evm_receipt_message(arena, &(struct evm_result){.output = {&init_code[1], 1}});
    receipt->has_gas_used = false;
    Evm__Effects effects = EVM__EFFECTS__INIT;
    effects.n_receipts = 1;
    effects.receipts = &receipt;
    evm_expect(arena, &test, &effects);
    return test;
}

static struct names name_instructions(struct arena *arena, const struct test_case *test)
{
    struct evm_scenario scenario;
    struct error error;
    struct names names = {0};
    bool present[COUNT_OF(evm_opcodes)] = {0};
    if (evm_decode_scenario(arena, test->context, &scenario, &error))
        evm_mark_opcodes(present, &scenario);
    for (size_t opcode = 0; opcode < COUNT_OF(present); opcode++)
        if (present[opcode] && evm_opcodes[opcode].name[0])
            ARENA_APPEND(arena, names.items, names.count, evm_opcodes[opcode].name);
    return names;
}

static const struct group groups[] = {
    {"cancun", 0}, {"prague", 0}, {"osaka", 0}, {"bn254", 0}, {"kzg", 0}, {"bls12_381", 0},
};

const struct harness evm_harness = {
    .name = "evm",
    .context = &evm__context__descriptor,
    .effects = &evm__effects__descriptor,
    .groups = groups,
    .group_count = COUNT_OF(groups),
    .probe = probe,
    .write = evm_file_write,
    .extension = ".evm",
    .rewrite = evm_file_rewrite,
    .trace = evm_trace,
    .name_instructions = name_instructions,
    .generate = evm_generate,
    .shrink = evm_shrink,
    .find_suspect = evm_find_suspect,
};
