/* The flags that several commands have: which cases, and which runtimes. */
#pragma once

#include "runner/case/loader.h"
#include "runner/cli/arguments.h"
#include "runner/judge/rig.h"

extern const struct flag test_file_path_flag, test_file_directory_flag, include_regex_flag,
    exclude_regex_flag;
#define CASE_FLAGS                                                                                 \
    &test_file_path_flag, &test_file_directory_flag, &include_regex_flag, &exclude_regex_flag

extern const struct flag cpu_version_flag, include_groups_flag, exclude_groups_flag;
#define SELECTION_FLAGS &cpu_version_flag, &include_groups_flag, &exclude_groups_flag

extern const struct flag plugin_path_flag, plugin_options_flag, plugin_launcher_flag;
#define PLUGIN_FLAGS &plugin_path_flag, &plugin_options_flag, &plugin_launcher_flag

extern const struct flag reference_flag, reference_options_flag, reference_launcher_flag;
#define REFERENCE_FLAGS &reference_flag, &reference_options_flag, &reference_launcher_flag

extern const struct flag jobs_flag, timeout_flag, memory_limit_flag, elf_flag, xdp_prolog_flag;
#define POOL_FLAGS &jobs_flag, &timeout_flag, &memory_limit_flag, &elf_flag, &xdp_prolog_flag

extern const struct flag consensus_mode_flag, core_bpf_mode_flag, ignore_units_flag;
#define MODE_FLAGS &consensus_mode_flag, &core_bpf_mode_flag, &ignore_units_flag

extern const struct flag shard_flag;

bool read_shard_flag(const struct arguments *arguments, struct shard *shard, struct error *error);
bool names_no_cases(const struct arguments *arguments);
bool read_case_flags(const struct arguments *arguments, struct test_paths *paths,
                     struct name_filter *filter, struct error *error);
bool read_selection_flags(const struct arguments *arguments, struct selection *selection,
                          struct error *error);

/* With no --plugin_path, the one plugin is the model. With no --reference, the reference is
 * `default_reference`, which may be NULL. From here on, signals are deferred. */
bool read_rig_flags(const struct arguments *arguments, const char *default_reference,
                    struct rig_settings *settings, struct error *error);

/* A ready rig of the one plugin and the reference, both of which serve `harness`. */
struct rig *open_pair(const struct arguments *arguments, const struct harness *harness,
                      int64_t default_timeout, struct error *error);

/* A shell command that runs a case, whose name goes after it, as this run does on that plugin. */
const char *rerun_command(const struct arguments *arguments, const struct plugin_choice *plugin);
