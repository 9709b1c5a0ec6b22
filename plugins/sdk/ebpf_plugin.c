#include "plugins/sdk/ebpf_plugin.h"

#include "isa/bpf/ebpf_messages.h"
#include "isa/bpf/xdp_prolog.h"

static enum status handle(const void *state, struct plugin_call *call)
{
    const struct ebpf_runtime *runtime = state;
    struct ebpf_input input;
    if (!ebpf_decode_input(call->arena, call->context, &input, &call->error))
        return STATUS_UNSUPPORTED;
    struct ebpf_call run = {
        .program = input.program,
        .is_elf = input.is_elf && runtime->loads_elf,
        /* Decoding made a copy, which is the runtime's to change. */
        .memory = input.memory.size > 0 ? (uint8_t *)input.memory.data : NULL,
        .memory_size = input.memory.size,
        .arena = call->arena,
        .error = &call->error,
        .runtime = runtime,
    };
    if (!run.is_elf) {
        struct bpf_code code;
        if (!ebpf_code_of_input(call->arena, input, &code, &call->error)) {
            if (!input.is_elf)
                return STATUS_REJECTED;
            error_prepend(&call->error, EBPF_LOADER_GROUP ": the SDK cannot link it: ");
            return STATUS_UNSUPPORTED;
        }
        run.program = bpf_code_bytes(xdp_prolog_remove(code, input.memory.size));
    }
    enum status status = runtime->run(&run);
    if (status == STATUS_OK)
        call->effects = ebpf_encode_effects(call->arena, &run.r0, &input.memory);
    return status;
}

struct plugin_service ebpf_service(const struct ebpf_runtime *runtime)
{
    return (struct plugin_service){
        .harness = "ebpf",
        .handler = handle,
        .state = runtime,
        .groups = runtime->groups,
        .isa_version = runtime->cpu_version,
        .max_instructions = runtime->max_instructions,
        .max_memory = runtime->max_memory,
    };
}

void plugin_serve_ebpf(struct plugin *plugin, const struct ebpf_runtime *runtime)
{
    struct plugin_service service = ebpf_service(runtime);
    plugin_describe(plugin, runtime->name, runtime->is_jit);
    plugin_serve(plugin, &service);
}

static bool start(struct plugin *plugin, void *runtime, struct error *error)
{
    (void)error;
    plugin_serve_ebpf(plugin, runtime);
    return true;
}

int ebpf_plugin_main(const struct ebpf_runtime *runtime, int argc, char **argv)
{
    return plugin_main(start, (void *)runtime, argc, argv);
}
