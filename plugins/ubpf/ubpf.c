/* uBPF's interpreter and JIT. Each case gets a VM of its own, so nothing carries over. */
#include "isa/bpf/ebpf_elf.h"
#include "isa/bpf/ebpf_messages.h"
#include "isa/bpf/helpers.h"
#include "isa/bpf/xdp_prolog.h"
#include "plugins/sdk/ebpf_plugin.h"
#include "ubpf_version.h"

#include <malloc.h>
#include <stdlib.h>
#include <ubpf.h>

#define JIT_BUFFER_BASE (16 * KIB)
#define JIT_BYTES_A_SLOT 256
#define FIRST_MAPPED_BLOCK (128 * KIB)
#define LATER_MAPPED_BLOCK MIB
#define CASES_THAT_ARE_MANY 3
#define LARGEST_IDLE_HEAP (16 * MIB)

static struct ebpf_runtime runtime;

/* uBPF's error callback takes no context. */
static struct error *interpreter_error;

/* Keeps the first line, which is what uBPF's own tests expect. */
static PRINTF_LIKE(2) int keep_error(FILE *stream, const char *format, ...)
{
    (void)stream;
    char *message = interpreter_error->message;
    if (message[0] != '\0')
        return 0;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(message, sizeof interpreter_error->message, format, arguments);
    va_end(arguments);
    message[strcspn(message, "\n")] = '\0';
    return length;
}

static struct ubpf_vm *create_vm(void)
{
    struct ubpf_vm *vm = ubpf_create();
    if (!vm)
        abort();
    for (unsigned i = 0; i < HELPER_COUNT; i++)
        ubpf_register(vm, i, ebpf_helpers[i].name, ebpf_helpers[i].function);
    ubpf_set_unwind_function_index(vm, HELPER_UNWIND);
    ubpf_set_error_print(vm, keep_error);
    return vm;
}

/* uBPF has no XDP context for the prolog to read. */
static struct bytes without_xdp_prolog(const struct ebpf_call *call)
{
    struct bpf_code code;
    struct error ignored;
    if (!ebpf_elf_read(call->arena, call->program, NULL, &code, &ignored))
        return call->program;
    struct bpf_code bare = xdp_prolog_remove(code, call->memory_size);
    return bare.count == code.count ? call->program : ebpf_elf_write(call->arena, bare, ".text");
}

/* With no name, uBPF starts at the first function of .text. */
static bool load_elf(struct ubpf_vm *vm, struct bytes object, char **message)
{
    static const char *const entries[] = {"main", "entry"};
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (ubpf_load_elf_ex(vm, object.data, object.size, entries[i], message) == 0)
            return true;
        if (!*message || !strstr(*message, "function not found"))
            return false;
        free(*message);
        *message = NULL;
    }
    return ubpf_load_elf(vm, object.data, object.size, message) == 0;
}

static enum status reject(struct ebpf_call *call, const char *what, char *message)
{
    error_set(call->error, "%s: %s", what, message ? message : "uBPF gave no reason");
    free(message);
    return STATUS_REJECTED;
}

static enum status interpret(struct ubpf_vm *vm, struct ebpf_call *call)
{
    interpreter_error = call->error;
    call->error->message[0] = '\0';
    if (ubpf_exec(vm, call->memory, call->memory_size, &call->r0) == 0)
        return STATUS_OK;
    if (call->error->message[0] == '\0')
        error_set(call->error, "Failed to execute program");
    return STATUS_FAULT;
}

static enum status compile_and_run(struct ubpf_vm *vm, struct ebpf_call *call)
{
    /* uBPF leaves it to the embedder to make room for a long program. */
    ubpf_set_jit_code_size(vm, JIT_BUFFER_BASE + call->program.size / SLOT_SIZE * JIT_BYTES_A_SLOT);
    char *message = NULL;
    ubpf_jit_fn function = ubpf_compile(vm, &message);
    if (!function)
        return reject(call, "Failed to compile program", message);
    call->r0 = function(call->memory, call->memory_size);
    return STATUS_OK;
}

static enum status load_and_run(struct ubpf_vm *vm, struct ebpf_call *call)
{
    char *message = NULL;
    if (call->is_elf ? !load_elf(vm, without_xdp_prolog(call), &message)
                     : ubpf_load(vm, call->program.data, call->program.size, &message) != 0)
        return reject(call, "Failed to load code", message);
    return runtime.is_jit ? compile_and_run(vm, call) : interpret(vm, call);
}

/* Each VM callocs megabytes and touches little of them, so they are cheapest mapped afresh. But in
 * a process that runs many cases, the VM's own table is cheaper cleared in a heap that never
 * shrinks. */
static void tune_allocator(void)
{
    static unsigned cases;
    if (++cases != CASES_THAT_ARE_MANY)
        return;
    mallopt(M_MMAP_THRESHOLD, LATER_MAPPED_BLOCK);
    mallopt(M_TRIM_THRESHOLD, LARGEST_IDLE_HEAP);
}

static enum status run(struct ebpf_call *call)
{
    tune_allocator();
    struct ubpf_vm *vm = create_vm();
    enum status status = load_and_run(vm, call);
    ubpf_destroy(vm);
    return status;
}

/* uBPF does not say which version it has, but gained all of v4 together. */
static uint32_t probe_cpu_version(void)
{
    struct bpf_instruction slots[] = {
        bpf_form_named(DIALECT_EBPF, "bswap16", 0)->fixed,
        bpf_form_named(DIALECT_EBPF, "ja32", 0)->fixed,
        bpf_form_named(DIALECT_EBPF, "exit", 0)->fixed,
    };
    struct ubpf_vm *vm = create_vm();
    char *message = NULL;
    bool loads = ubpf_load(vm, slots, sizeof slots, &message) == 0;
    free(message);
    ubpf_destroy(vm);
    return loads ? EBPF_LATEST_CPU : EBPF_LATEST_CPU - 1;
}

static bool start(struct plugin *plugin, void *data, struct error *error)
{
    (void)data;
    mallopt(M_MMAP_THRESHOLD, FIRST_MAPPED_BLOCK);
    runtime = (struct ebpf_runtime){
        .name = "uBPF " UBPF_VERSION,
        .run = run,
        .cpu_version = probe_cpu_version(),
        .groups = "base64 atomic64 divmul64 abi helpers " EBPF_LOADER_GROUP,
        .max_instructions = UBPF_MAX_INSTS - 1,
        .loads_elf = true,
    };
    if (!plugin_take_jit_option(plugin, &runtime.is_jit, error))
        return false;
    plugin_serve_ebpf(plugin, &runtime);
    return true;
}

int main(int argc, char **argv)
{
    return plugin_main(start, NULL, argc, argv);
}
