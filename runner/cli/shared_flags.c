#include "runner/cli/shared_flags.h"

#include "isa/bpf/instruction.h"
#include "runner/cli/lifetime.h"
#include "runner/cli/solc_flags.h"
#include "runner/process/privilege.h"
#include "runner/support/printable.h"

const struct flag test_file_path_flag = {"test_file_path", FLAG_VALUE, "FILE",
                                         "One test file; wins over --test_file_directory."};
const struct flag test_file_directory_flag = {"test_file_directory", FLAG_VALUE, "DIR",
                                              "A folder of test files, searched recursively."};
const struct flag include_regex_flag = {"include_regex", FLAG_VALUE, "REGEX",
                                        "Only files whose base name matches."};
const struct flag exclude_regex_flag = {"exclude_regex", FLAG_VALUE, "REGEX",
                                        "No files whose base name matches."};
const struct flag shard_flag = {"shard", FLAG_VALUE, "I/N", "Do only part I, from 1, of N parts."};
const struct flag cpu_version_flag = {"cpu_version", FLAG_VALUE, "v1..v4",
                                      "The latest eBPF version (classic plugins: v3)."};
const struct flag include_groups_flag = {"include_groups", FLAG_GROUPS, "GROUP...",
                                         "Run these groups too, declared or not."};
const struct flag exclude_groups_flag = {"exclude_groups", FLAG_GROUPS, "GROUP...",
                                         "Leave out cases that need these groups."};
const struct flag plugin_path_flag = {"plugin_path", FLAG_REPEATED, "PLUGIN",
                                      "An executable, a folder or a bundled name (model)."};
const struct flag plugin_options_flag = {"plugin_options", FLAG_REPEATED, "WORDS",
                                         "Arguments for the plugin named before it."};
const struct flag plugin_launcher_flag = {"plugin_launcher", FLAG_REPEATED, "COMMAND",
                                          "Start that plugin through this, such as sudo."};
const struct flag reference_flag = {"reference", FLAG_VALUE, "PLUGIN",
                                    "Take expected results from this runtime."};
const struct flag reference_options_flag = {"reference_options", FLAG_VALUE, "WORDS",
                                            "Arguments for the reference."};
const struct flag reference_launcher_flag = {"reference_launcher", FLAG_VALUE, "COMMAND",
                                             "Start the reference through this."};
const struct flag jobs_flag = {"jobs", FLAG_VALUE, "N", "Cases to run at once (all cores)."};
const struct flag timeout_flag = {"timeout", FLAG_VALUE, "SECONDS",
                                  "For each case; 0 for none (10; in fuzz, 1)."};
const struct flag memory_limit_flag = {"memory_limit", FLAG_VALUE, "MIB",
                                       "For each job of a plugin; 0 for none (8192)."};
const struct flag elf_flag = {"elf", FLAG_SWITCH, NULL, "Send eBPF programs as ELF objects."};
const struct flag xdp_prolog_flag = {"xdp_prolog", FLAG_SWITCH, NULL,
                                     "Prepend the XDP prolog for a classic plugin."};
const struct flag consensus_mode_flag = {"consensus-mode", FLAG_SWITCH, NULL,
                                         "Solana: overlook which error it was, and its cost."};
const struct flag core_bpf_mode_flag = {"core-bpf-mode", FLAG_SWITCH, NULL,
                                        "Solana: also a failed instruction's accounts."};
const struct flag ignore_units_flag = {"ignore-compute-units", FLAG_SWITCH, NULL,
                                       "Solana: overlook an instruction's units."};

static bool read_pattern(const struct arguments *arguments, const struct flag *flag,
                         const struct pattern **pattern, struct error *error)
{
    const char *source = arguments_value(arguments, flag);
    *pattern = source ? pattern_compile(arguments->arena, source, error) : NULL;
    return !source || *pattern || FAIL_AT(error, "--%s: ", flag->name);
}

bool read_shard_flag(const struct arguments *arguments, struct shard *shard, struct error *error)
{
    const char *value = arguments_value(arguments, &shard_flag);
    *shard = (struct shard){0};
    return !value || shard_parse(value, shard, error);
}

bool names_no_cases(const struct arguments *arguments)
{
    return !arguments_value(arguments, &test_file_path_flag) &&
           !arguments_value(arguments, &test_file_directory_flag) &&
           !arguments_value(arguments, NULL);
}

bool read_case_flags(const struct arguments *arguments, struct test_paths *paths,
                     struct name_filter *filter, struct error *error)
{
    const char *path = arguments_value(arguments, &test_file_path_flag);
    path = path ? path : arguments_value(arguments, &test_file_directory_flag);
    if (names_no_cases(arguments))
        return FAIL(error, "no tests; give files or folders, or --test_file_directory DIR");
    *paths = (struct test_paths){0};
    *filter = (struct name_filter){0};
    if (path && !test_paths_add(arguments->arena, paths, path, error))
        return false;
    for (size_t i = 0; i < arguments->count; i++)
        if (!arguments->items[i].flag &&
            !test_paths_add(arguments->arena, paths, arguments->items[i].value, error))
            return false;
    return read_shard_flag(arguments, &filter->shard, error) &&
           read_pattern(arguments, &include_regex_flag, &filter->include, error) &&
           read_pattern(arguments, &exclude_regex_flag, &filter->exclude, error);
}

static bool read_cpu_version(const char *value, uint32_t *version, struct error *error)
{
    const char *digit = value + (value[0] == 'v' || value[0] == 'V');
    if (*digit < '1' || *digit > '0' + EBPF_LATEST_CPU || digit[1])
        return FAIL(error, "--cpu_version takes v1 to v%d, not '%s'", EBPF_LATEST_CPU, value);
    *version = *digit - '0';
    return true;
}

bool read_selection_flags(const struct arguments *arguments, struct selection *selection,
                          struct error *error)
{
    *selection = (struct selection){0};
    FOR_EACH (item, arguments->items, arguments->count)
        if ((item->flag == &cpu_version_flag &&
             !read_cpu_version(item->value, &selection->version, error)) ||
            (item->flag == &include_groups_flag &&
             !selection_add_groups(selection->included, item->value, error)) ||
            (item->flag == &exclude_groups_flag &&
             !selection_add_groups(selection->excluded, item->value, error)))
            return false;
    return true;
}

/* Options and a launcher belong to the last --plugin_path before them, or else to the first. */
static bool read_plugins(const struct arguments *arguments, struct rig_settings *settings,
                         struct error *error)
{
    struct plugin_choice *plugin = settings->plugins;
    FOR_EACH (item, arguments->items, arguments->count) {
        if (item->flag == &plugin_path_flag && plugin->path &&
            ++plugin == settings->plugins + MAX_RUNTIMES)
            return FAIL(error, "at most %d plugins can run side by side", MAX_RUNTIMES);
        const char **field = item->flag == &plugin_path_flag       ? &plugin->path
                             : item->flag == &plugin_options_flag  ? &plugin->options
                             : item->flag == &plugin_launcher_flag ? &plugin->launcher
                                                                   : NULL;
        if (field && *field)
            return FAIL(error, "--%s is given twice for one plugin", item->flag->name);
        if (field)
            *field = item->value;
    }
    plugin->is_bundled = !plugin->path;
    plugin->path = plugin->path ? plugin->path : DEFAULT_PLUGIN;
    settings->plugin_count = plugin - settings->plugins + 1;
    return true;
}

static bool read_mode(const struct arguments *arguments, enum comparison_mode *mode,
                      struct error *error)
{
    static const struct flag *const flags[] = {[COMPARE_CONSENSUS] = MODE_FLAGS};
    for (enum comparison_mode i = COMPARE_CONSENSUS; i < COUNT_OF(flags); i++) {
        if (!arguments_switch(arguments, flags[i]))
            continue;
        if (*mode != COMPARE_ALL)
            return FAIL(error, "give --%s or --%s, not both", flags[*mode]->name, flags[i]->name);
        *mode = i;
    }
    return true;
}

bool read_rig_flags(const struct arguments *arguments, const char *default_reference,
                    struct rig_settings *settings, struct error *error)
{
    const char *reference = arguments_value(arguments, &reference_flag);
    *settings = (struct rig_settings){
        .reference = {.path = reference ? reference : default_reference,
                      .is_bundled = !reference,
                      .options = arguments_value(arguments, &reference_options_flag),
                      .launcher = arguments_value(arguments, &reference_launcher_flag)},
        .pools = pool_default_settings(),
        .interruption = lifetime_defer_signals(),
    };
    settings->pools.as_elf = arguments_switch(arguments, &elf_flag);
    settings->pools.with_xdp_prolog = arguments_switch(arguments, &xdp_prolog_flag);
    uint64_t jobs = settings->pools.jobs;
    uint64_t mebibytes = settings->pools.memory_limit / MIB;
    if (!settings->reference.path && (settings->reference.options || settings->reference.launcher))
        return FAIL(error, "--reference_options and --reference_launcher need --reference");
    if (!arguments_number(arguments, &jobs_flag, 1, MOST_JOBS, &jobs, error) ||
        !arguments_number(arguments, &memory_limit_flag, 0, UINT32_MAX, &mebibytes, error))
        return false;
    settings->pools.memory_limit = mebibytes * MIB;
    settings->pools.jobs = jobs;
    settings->pools.is_timeout_open = !arguments_value(arguments, &timeout_flag);
    return arguments_seconds(arguments, &timeout_flag, &settings->pools.timeout, error) &&
           read_mode(arguments, &settings->mode, error) &&
           read_plugins(arguments, settings, error) &&
           read_selection_flags(arguments, &settings->selection, error);
}

static bool both_serve(const struct rig *rig, const struct harness *harness, struct error *error)
{
    for (size_t runtime = 0; runtime < 2; runtime++)
        if (!rig_offer(rig, runtime)->services[harness_index(harness)].is_served)
            return FAIL(error, "%s does not serve %s", rig_command(rig, runtime)->choice.path,
                        harness->name);
    return true;
}

struct rig *open_pair(const struct arguments *arguments, const struct harness *harness,
                      int64_t default_timeout, struct error *error)
{
    struct rig_settings settings;
    if (!read_rig_flags(arguments, DEFAULT_PLUGIN, &settings, error) ||
        !choose_compilers(arguments, harness, &settings, error))
        return NULL;
    if (settings.plugin_count > 1 ||
        !(arguments_value(arguments, &plugin_path_flag) ||
          arguments_value(arguments, &reference_flag) || needs_compiler(harness))) {
        error_set(error, "name one runtime to test with --plugin_path");
        return NULL;
    }
    if (!arguments_value(arguments, &timeout_flag))
        settings.pools.timeout =
            (int64_t)larger_of(default_timeout, harness->slowest_case_seconds * SECOND);
    settings.pools.is_timeout_open = false;
    struct rig *rig = rig_open(&settings, error);
    if (rig && !(rig_await_ready(rig, error) && both_serve(rig, harness, error) &&
                 compilers_are_comparable(rig, harness, error))) {
        rig_close(rig);
        return NULL;
    }
    return rig;
}

static void append_flag(struct buffer *out, const struct flag *flag, const char *value)
{
    if (!value)
        return;
    buffer_printf(out, " --%s ", flag->name);
    append_shell_word(out, value);
}

const char *rerun_command(const struct arguments *arguments, const struct plugin_choice *plugin)
{
    static const struct flag *const kept[] = {SELECTION_FLAGS, REFERENCE_FLAGS,    MODE_FLAGS,
                                              &timeout_flag,   &memory_limit_flag, &elf_flag,
                                              &xdp_prolog_flag};
    struct buffer command = {0};
    buffer_append_string(&command, privilege_is_lowered() ? "sudo " : "");
    append_shell_word(&command, arguments->program);
    for (size_t i = 0; i < arguments->count; i++)
        for (size_t k = 0; k < COUNT_OF(kept); k++)
            if (arguments->items[i].flag == kept[k])
                append_flag(&command, kept[k], arguments->items[i].value);
    append_flag(&command, &plugin_path_flag, plugin->path);
    append_flag(&command, &plugin_options_flag, plugin->options);
    append_flag(&command, &plugin_launcher_flag, plugin->launcher);
    const char *text = arena_copy(arguments->arena, command.data, command.size);
    buffer_free(&command);
    return text;
}
