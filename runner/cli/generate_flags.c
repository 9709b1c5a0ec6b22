#include "runner/cli/generate_flags.h"

#include "runner/cli/program_input.h"
#include "runner/generate/solar_config.h"
#include "runner/process/pool.h"
#include "runner/support/files.h"

#include <stdlib.h>
#include <strings.h>

enum {
    MOST_POPULATION = 1000,
    MOST_RUNS = 1000,
    MOST_ITEMS = 256,
};

/* Name, kind, value, SolAR's key or NULL, help. */
#define OWN_FLAGS(ROW)                                                                             \
    ROW(output, VALUE, "DIR", "rapports_folder", "For the tests and the reports (generated).")     \
    ROW(seconds, VALUE, "N", NULL, "For each suite, at most; 0 for no limit (2).")                 \
    ROW(seed, VALUE, "S", NULL, "Of the search (1).")                                              \
    ROW(algorithm, VALUE, "NAME", NULL, "dynamosa (the default), plain-dynamosa or random.")       \
    ROW(calls, VALUE, "N", NULL, "Stop a search after this many calls, and not by the clock.")     \
    ROW(generations, VALUE, "N", "search_budget", "Likewise, after this many generations.")        \
    ROW(runs, VALUE, "N", "execution_times", "Search N times; the later go to DIR/run-N (1).")     \
    ROW(jobs, VALUE, "N", NULL, "Suites to make at once (all cores).")                             \
    ROW(solc, VALUE, "VERSION|PATH", NULL, "The compiler for .sol files.")                         \
    ROW(config, VALUE, "FILE", NULL, "SolAR's Config.ini. Flags win over it.")                     \
    ROW(contract, REPEATED, "NAME", NULL, "Of a folder or a source, test only these.")             \
    ROW(ignore_file, REPEATED, "NAME", "Ignorefiles", "Pass over this file in folders.")           \
    ROW(ignore_function, REPEATED, "NAME", "IgnoreFunctions", "Never call it; or a signature.")    \
    ROW(ignore_getters, SWITCH, NULL, "ignoreStateVariables", "Nor those of state variables.")     \
    ROW(ignore_fallback, SWITCH, NULL, "ignoreFallback", "Nor fallback and receive.")              \
    ROW(min_calls, VALUE, "N", "min_method_calls", "In a test, while searching (1).")              \
    ROW(max_calls, VALUE, "N", "max_method_calls", "In a test (40).")                              \
    ROW(min_array_length, VALUE, "N", "minArrayLength", "Of arguments (0).")                       \
    ROW(max_array_length, VALUE, "N", "maxArrayLength", "Of arguments (10).")                      \
    ROW(accounts, VALUE, "N", "max_accounts", "How many users send calls (12).")                   \
    ROW(deployer, REPEATED, "ADDRESS", "deploying_accounts", "Only these deploy (anyone).")        \
    ROW(max_wei, VALUE, "N", "maxWei", "That a call sends (10^24).")                               \
    ROW(pass_time, SWITCH, NULL, "passTime", "Time may pass between calls (true).")                \
    ROW(pass_seconds, VALUE, "N", "passTimeTime", "A delay to try often (86400).")                 \
    ROW(pass_blocks, SWITCH, NULL, "passBlocks", "Blocks may pass between calls (true).")          \
    ROW(zero_address, SWITCH, NULL, "zeroAddress", "It may be an argument (true).")                \
    ROW(absent_account, VALUE, "ADDRESS", "nonExistantAccount", "One to use, or none.")            \
    ROW(stand_ins, SWITCH, NULL, NULL, "Contracts may call, be called and refuse ether (true).")   \
    ROW(predicate, REPEATED, "OPCODE", "Predicates", "Only these comparisons give distances.")     \
    ROW(population_size, VALUE, "N", "population_size", "Tests in a generation (50).")             \
    ROW(tournament_size, VALUE, "N", "tournament_size", "Tests that compete to be a parent (10).") \
    ROW(crossover_probability, VALUE, "P", "crossover_probability", "For two parents (0.75).")     \
    ROW(remove_probability, VALUE, "P", "remove_probability", "That a child loses calls (1/3).")   \
    ROW(change_probability, VALUE, "P", "change_probability", "That its calls change (1/3).")      \
    ROW(insert_probability, VALUE, "P", "insert_probability", "That it gains calls (1/3).")        \
    ROW(max_memory, VALUE, "BYTES", NULL, "Of a BPF program's input (256, or what it reads).")

#define DEFINE(name, kind, value, key, help)                                                       \
    static const struct flag name##_option = {#name, FLAG_##kind, value, help};
OWN_FLAGS(DEFINE)

#define POINT(name, ...) &name##_option,
const struct flag *const generate_flags[] = {OWN_FLAGS(POINT) & dialect_flag, &entry_flag, NULL};

/* With no flag, it names the inputs. */
static const struct solar_key {
    const struct flag *flag;
    const char *key;
} solar_keys[] = {
#define KEY(name, kind, value, key, help) {&name##_option, key},
    OWN_FLAGS(KEY){NULL, "SmartContract_folder"}};

/* They concern ganache, or SolAR's own memory and logs. */
static const char *const obsolete_keys[] = {"ETH_port", "accounts_file_location",
                                            "memory_efficient", "logToTerminal",
                                            "standardpassTimeTime"};

static bool adopt_entry(const struct arguments *typed, const struct config_entry *entry,
                        struct arguments *all, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(obsolete_keys); i++)
        if (strcasecmp(obsolete_keys[i], entry->key) == 0)
            return true;
    const struct solar_key *key = solar_keys;
    while (!key->key || strcasecmp(key->key, entry->key) != 0)
        if (++key == solar_keys + COUNT_OF(solar_keys))
            return FAIL(error, "SolAR has no setting '%.80s'", entry->key);
    const struct flag *flag = key->flag;
    if (flag && flag->kind != FLAG_REPEATED && entry->value_count != 1)
        return FAIL(error, "%s takes one value", key->key);
    for (size_t i = 0; i < entry->value_count && arguments_count(typed, flag) == 0; i++) {
        const char *value = entry->values[i];
        if (flag && flag->kind == FLAG_SWITCH) {
            if (strcasecmp(value, "true") != 0 && strcasecmp(value, "false") != 0)
                return FAIL(error, "%s takes True or False, not '%.80s'", key->key, value);
            value = strcasecmp(value, "true") == 0 ? "true" : "false";
        }
        ARENA_APPEND(all->arena, all->items, all->count, (struct argument){flag, value});
    }
    return true;
}

static bool adopt_config(const struct arguments *typed, struct arguments *all, struct error *error)
{
    const char *path = arguments_value(typed, &config_option);
    struct config config = {0};
    *all = (struct arguments){.arena = typed->arena, .program = typed->program};
    for (size_t i = 0; i < typed->count; i++)
        ARENA_APPEND(all->arena, all->items, all->count, typed->items[i]);
    struct bytes contents;
    if (path && (!file_read(typed->arena, path, &contents, error) ||
                 !config_read(typed->arena, path, contents, &config, error)))
        return false;
    for (size_t i = 0; i < config.count; i++)
        if (!adopt_entry(typed, &config.entries[i], all, error))
            return FAIL_AT(error, "%s:%u: ", path, config.entries[i].line);
    return true;
}

static struct names values_of(const struct arguments *arguments, const struct flag *flag)
{
    struct names values = {0};
    for (size_t i = 0; i < arguments->count; i++)
        if (arguments->items[i].flag == flag)
            ARENA_APPEND(arguments->arena, values.items, values.count, arguments->items[i].value);
    return values;
}

static bool is_on_by_default(const struct arguments *arguments, const struct flag *flag)
{
    return !arguments_value(arguments, flag) || arguments_switch(arguments, flag);
}

static bool read_size(const struct arguments *arguments, const struct flag *flag, size_t least,
                      size_t most, size_t *size, struct error *error)
{
    uint64_t number = larger_of(*size, least);
    bool is_read = arguments_number(arguments, flag, least, most, &number, error);
    *size = number;
    return is_read;
}

static bool read_probability(const struct arguments *arguments, const struct flag *flag,
                             double *probability, struct error *error)
{
    const char *value = arguments_value(arguments, flag);
    char *end;
    if (!value)
        return true;
    *probability = strtod(value, &end);
    return (end != value && !*end && *probability >= 0 && *probability <= 1) ||
           FAIL(error, "--%s takes a number from 0 to 1, not '%s'", flag->name, value);
}

static bool read_algorithm(const struct arguments *arguments, enum search_algorithm *algorithm,
                           struct error *error)
{
    static const char *const names[] = {[ALGORITHM_DYNAMOSA] = "dynamosa",
                                        [ALGORITHM_PLAIN_DYNAMOSA] = "plain-dynamosa",
                                        [ALGORITHM_RANDOM] = "random"};
    const char *name = arguments_value(arguments, &algorithm_option);
    for (*algorithm = 0; *algorithm < COUNT_OF(names); ++*algorithm)
        if (!name || text_spells(text_of(name), names[*algorithm]))
            return true;
    return FAIL(error, "--algorithm takes dynamosa, plain-dynamosa or random, not '%s'", name);
}

static bool read_search(const struct arguments *arguments, struct generation_settings *settings,
                        struct error *error)
{
    struct search_settings *search = &settings->search;
    *search = DEFAULT_SEARCH;
    bool has_budget = arguments_value(arguments, &calls_option) ||
                      arguments_value(arguments, &generations_option);
    settings->duration = has_budget ? 0 : DEFAULT_DURATION;
    return arguments_seconds(arguments, &seconds_option, &settings->duration, error) &&
           read_algorithm(arguments, &search->algorithm, error) &&
           arguments_number(arguments, &seed_option, 0, INT64_MAX - MOST_RUNS, &search->seed,
                            error) &&
           arguments_number(arguments, &calls_option, 1, INT64_MAX, &search->most_steps_run,
                            error) &&
           arguments_number(arguments, &generations_option, 0, INT64_MAX, &search->most_generations,
                            error) &&
           read_size(arguments, &population_size_option, 2, MOST_POPULATION,
                     &search->population_size, error) &&
           read_size(arguments, &tournament_size_option, 1, MOST_POPULATION,
                     &search->tournament_size, error) &&
           read_probability(arguments, &crossover_probability_option,
                            &search->crossover_probability, error) &&
           read_probability(arguments, &remove_probability_option, &search->remove_probability,
                            error) &&
           read_probability(arguments, &change_probability_option, &search->change_probability,
                            error) &&
           read_probability(arguments, &insert_probability_option, &search->insert_probability,
                            error);
}

/* Low addresses are precompiles. */
static bool read_address(const struct flag *flag, const char *value, struct word *address,
                         struct error *error)
{
    return (word_parse(text_of(value), address, error) &&
            word_bit_length(*address) <= 8 * ADDRESS_SIZE && word_clamped(*address) > UINT16_MAX) ||
           FAIL(error, "--%s takes an address above 0xffff, not '%s'", flag->name, value);
}

static bool read_accounts(const struct arguments *arguments, struct contract_settings *settings,
                          struct error *error)
{
    struct names deployers = values_of(arguments, &deployer_option);
    settings->deployers = (struct abi_words){
        ARENA_NEW(arguments->arena, struct word, deployers.count), deployers.count};
    for (size_t i = 0; i < deployers.count; i++)
        if (!read_address(&deployer_option, deployers.items[i], &settings->deployers.items[i],
                          error))
            return false;
    const char *absent = arguments_value(arguments, &absent_account_option);
    settings->uses_absent_account = !absent || strcasecmp(absent, "none") != 0;
    if (absent && settings->uses_absent_account && strcasecmp(absent, "true") != 0 &&
        !read_address(&absent_account_option, absent, &settings->absent_account, error))
        return false;
    const char *wei = arguments_value(arguments, &max_wei_option);
    if (wei && (!word_parse(text_of(wei), &settings->most_wei, error) ||
                word_less(word_power(word_of(10), word_of(MOST_WEI_DIGITS)), settings->most_wei)))
        return FAIL(error, "--max_wei takes a whole number up to 10^%d, not '%s'", MOST_WEI_DIGITS,
                    wei);
    return read_size(arguments, &accounts_option, 1, MOST_USERS, &settings->user_count, error);
}

static bool read_predicates(const struct arguments *arguments, uint32_t *predicates,
                            struct error *error)
{
    struct names names = values_of(arguments, &predicate_option);
    /* Tests for zero, and the subtractions that optimisers put for EQ, always count. */
    *predicates = names.count > 0 ? ALL_PREDICATES << (EVM_ISZERO - EVM_LT) : ALL_PREDICATES;
    for (size_t i = 0; i < names.count; i++) {
        int opcode = evm_opcode_named(text_of(names.items[i]));
        if (opcode < EVM_LT || opcode > EVM_ISZERO)
            return FAIL(error, "--predicate takes LT, GT, SLT, SGT or EQ, not '%s'",
                        names.items[i]);
        *predicates |= 1U << (opcode - EVM_LT);
    }
    return true;
}

static bool read_contracts(const struct arguments *arguments, struct contract_settings *settings,
                           struct error *error)
{
    *settings = (struct contract_settings){
        .fewest_calls = 1,
        .most_calls = 40,
        .most_items = 10,
        .user_count = 12,
        .most_wei = word_power(word_of(10), word_of(24)),
        .passes_time = is_on_by_default(arguments, &pass_time_option),
        .passes_blocks = is_on_by_default(arguments, &pass_blocks_option),
        .usual_delay = 86400,
        .uses_zero_address = is_on_by_default(arguments, &zero_address_option),
        .absent_account = contract_absent_account(),
        .uses_stand_ins = is_on_by_default(arguments, &stand_ins_option),
        .ignores_fallback = arguments_switch(arguments, &ignore_fallback_option),
        .ignores_getters = arguments_switch(arguments, &ignore_getters_option),
        .ignored = values_of(arguments, &ignore_function_option)};
    return read_size(arguments, &min_calls_option, 1, MOST_CALLS, &settings->fewest_calls, error) &&
           read_size(arguments, &max_calls_option, settings->fewest_calls, MOST_CALLS,
                     &settings->most_calls, error) &&
           read_size(arguments, &min_array_length_option, 0, MOST_ITEMS, &settings->fewest_items,
                     error) &&
           read_size(arguments, &max_array_length_option, settings->fewest_items, MOST_ITEMS,
                     &settings->most_items, error) &&
           arguments_number(arguments, &pass_seconds_option, 0, LONGEST_DELAY,
                            &settings->usual_delay, error) &&
           read_accounts(arguments, settings, error) &&
           read_predicates(arguments, &settings->predicates, error);
}

bool read_generate_options(const struct arguments *typed, struct generate_options *options,
                           struct error *error)
{
    *options = (struct generate_options){.runs = 1, .threads = pool_default_settings().jobs};
    const struct arguments *arguments = &options->arguments;
    if (!adopt_config(typed, &options->arguments, error))
        return false;
    const char *folder = arguments_value(arguments, &output_option);
    options->folder = folder ? folder : "generated";
    options->finder = (struct contract_finder){
        .shelf.arena = typed->arena,
        .solc = arguments_value(arguments, &solc_option),
        .needs_getters = arguments_switch(arguments, &ignore_getters_option),
        .wanted_names = values_of(arguments, &contract_option),
        .ignored_files = values_of(arguments, &ignore_file_option)};
    bool is_read =
        read_search(arguments, &options->settings, error) &&
        read_contracts(arguments, &options->settings.contracts, error) &&
        arguments_number(arguments, &runs_option, 1, MOST_RUNS, &options->runs, error) &&
        arguments_number(arguments, &max_memory_option, 1, LARGEST_SEARCHED_MEMORY,
                         &options->largest_memory, error) &&
        arguments_number(arguments, &jobs_option, 1, MOST_JOBS, &options->threads, error);
    if (!is_read && arguments_value(typed, &config_option))
        error_prepend(error, "in the flags or in %s: ", arguments_value(typed, &config_option));
    return is_read;
}
