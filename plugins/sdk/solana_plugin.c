#include "plugins/sdk/solana_plugin.h"

#include "isa/bpf/sbpf/loader.h"
#include "isa/solana/features.h"
#include "isa/solana/program_input.h"
#include "isa/solana/programs.h"
#include "isa/solana/schemas/elf.pb-c.h"
#include "isa/solana/schemas/vm.pb-c.h"

#include <limits.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    LATEST_VERSION = 3, /* that Solana runs */
    FIRST_LOADER_ERROR = SBPF__ERROR__FailedToParse - 1,
    NOT_VERIFIED = -2,
    TEXT_OUT_OF_BOUNDS = -36,
};

static const struct {
    Sbpf__Error error;
    int32_t result;
} verifier_results[] = {
    {SBPF__ERROR__NoProgram, -6},
    {SBPF__ERROR__DivisionByZero, -18},
    {SBPF__ERROR__UnknownOpCode, -25},
    {SBPF__ERROR__InvalidSourceRegister, -26},
    {SBPF__ERROR__InvalidDestinationRegister, -27},
    {SBPF__ERROR__CannotWriteR10, -27},
    {SBPF__ERROR__UnalignedImmediate, -27},
    {SBPF__ERROR__JumpOutOfCode, -29},
    {SBPF__ERROR__JumpToMiddleOfLDDW, -30},
    {SBPF__ERROR__UnsupportedLEBEArgument, -31},
    {SBPF__ERROR__LDDWCannotBeLast, -32},
    {SBPF__ERROR__IncompleteLDDW, -33},
    {SBPF__ERROR__InvalidRegister, -35},
    {SBPF__ERROR__ShiftWithOverflow, -37},
    {SBPF__ERROR__ProgramLengthNotMultiple, -38},
};

/* One case, on its way through the runtime. */
struct request {
    sbpf_runtime *run;
    struct plugin_call *call;
    struct sbpf_call sbpf;
    struct gates features;
    const void *context;
};

typedef enum status harness_function(struct request *request);

struct service {
    enum solana_kind kind;
    harness_function *serve;
    sbpf_runtime *run;
};

/* One for each worker, which runs a case at a time. */
static _Alignas(SBPF_PAGE_SIZE) struct sbpf_scratch scratch;

static enum status answer(struct request *request, const ProtobufCMessage *effects)
{
    request->call->effects = message_encode(request->call->arena, effects);
    return STATUS_OK;
}

static enum status reject(struct request *request, const char *reason)
{
    error_set(&request->call->error, "%s", reason);
    return STATUS_REJECTED;
}

static bool run_input(struct request *request)
{
    struct sbpf_input *input = &request->sbpf.input;
    input->stub_syscalls =
        solana_syscalls(request->call->arena, request->features, input->deploy_checks);
    sbpf_complete_input(request->call->arena, input);
    return request->run(&request->sbpf);
}

/* Leaves the loader's error in `code`, or else the image. */
static bool load(struct request *request, ProtobufCBinaryData file, bool deploy_checks,
                 uint32_t *code, const Sbpf__Image **image)
{
    struct arena *arena = request->call->arena;
    struct sbpf_call *sbpf = &request->sbpf;
    sbpf->input.program = bytes_of_field(file);
    sbpf->input.is_elf = true;
    sbpf->input.deploy_checks = deploy_checks;
    sbpf->input.last_stage = SBPF__STAGE__LOAD;
    if (!sbpf_elf_version(sbpf->input.program, &sbpf->input.version, sbpf->error) &&
        sbpf->input.version > LATEST_VERSION)
        sbpf->result.error = SBPF__ERROR__UnsupportedSBPFVersion;
    else if (!run_input(request))
        return false;
    const Sbpf__Effects *effects =
        message_decode(arena, &sbpf__effects__descriptor,
                       sbpf_encode_result(arena, &sbpf->input, &sbpf->result, &scratch));
    *code = sbpf->result.error ? sbpf->result.error - FIRST_LOADER_ERROR : 0;
    *image = effects->image;
    return true;
}

static uint64_t hash_of(const void *data, size_t size)
{
    return data ? XXH64(data, size, 0) : XXH64("", 0, 0);
}

static enum status serve_elf_loader(struct request *request)
{
    const Solana__ELFLoaderCtx *context = request->context;
    Solana__ELFLoaderEffects effects = SOLANA__ELFLOADER_EFFECTS__INIT;
    const Sbpf__Image *image;
    if (!load(request, context->elf_data, context->deploy_checks, &effects.err_code, &image))
        return STATUS_UNSUPPORTED;
    if (image) {
        effects.rodata_hash = hash_of(image->rodata.data, image->rodata.len);
        effects.text_cnt = image->text_count;
        effects.text_off = image->text_offset;
        effects.entry_pc = image->entry_pc;
        effects.calldests_hash =
            hash_of(image->call_destinations, image->n_call_destinations * sizeof(uint64_t));
    }
    return answer(request, &effects.base);
}

static enum status serve_old_elf_loader(struct request *request)
{
    const Solana__OldELFLoaderCtx *context = request->context;
    Solana__OldELFLoaderEffects effects = SOLANA__OLD_ELFLOADER_EFFECTS__INIT;
    const Sbpf__Image *image;
    uint32_t code;
    if (!load(request, context->elf ? context->elf->data : (ProtobufCBinaryData){0},
              context->deploy_checks, &code, &image))
        return STATUS_UNSUPPORTED;
    effects.error = (int32_t)code;
    if (image) {
        effects.rodata = image->rodata;
        effects.rodata_sz = image->rodata.len;
        effects.text_cnt = image->text_count;
        effects.text_off = image->text_offset;
        effects.entry_pc = image->entry_pc;
        effects.calldests = image->call_destinations;
        effects.n_calldests = image->n_call_destinations;
    }
    return answer(request, &effects.base);
}

static enum status serve_vm_validate(struct request *request)
{
    const Solana__VmContext *vm = ((const Solana__FullVmContext *)request->context)->vm_ctx;
    if (!vm || vm->sbpf_version > LATEST_VERSION)
        return reject(request, "the Context needs a vm_ctx of sBPF v0 to v3");
    Solana__ValidateVmEffects effects = SOLANA__VALIDATE_VM_EFFECTS__INIT;
    uint64_t offset = vm->rodata_text_section_offset;
    uint64_t size = vm->rodata_text_section_length;
    if (offset > vm->rodata.len || size > vm->rodata.len - offset) {
        effects.result = TEXT_OUT_OF_BOUNDS;
        return answer(request, &effects.base);
    }
    struct sbpf_input *input = &request->sbpf.input;
    input->program = offset > 0 || size > 0 ? (struct bytes){vm->rodata.data + offset, size}
                                            : bytes_of_field(vm->rodata);
    input->program = arena_copy_bytes(request->call->arena, input->program);
    input->version = vm->sbpf_version;
    input->last_stage = SBPF__STAGE__VERIFY;
    if (!run_input(request))
        return STATUS_UNSUPPORTED;
    for (size_t i = 0; i < COUNT_OF(verifier_results); i++)
        if (verifier_results[i].error == request->sbpf.result.error)
            effects.result = verifier_results[i].result;
    effects.success = request->sbpf.result.error == SBPF_NO_ERROR;
    return answer(request, &effects.base);
}

static void set_up_program(struct arena *arena, const Solana__VmContext *vm,
                           struct sbpf_input *input)
{
    size_t slots = vm->rodata.len / SLOT_SIZE;
    uint32_t *functions = NULL;
    for (size_t pc = 0; pc < smaller_of(slots, vm->call_whitelist.len * CHAR_BIT); pc++)
        if (vm->call_whitelist.data[pc / CHAR_BIT] >> pc % CHAR_BIT & 1)
            ARENA_APPEND(arena, functions, input->function_count, pc);
    input->functions = functions;
    input->program = bytes_of_field(vm->rodata);
    input->version = vm->sbpf_version;
    input->entry_pc = smaller_of(vm->entry_pc, slots - (slots > 0));
    input->heap_size = vm->heap_max;
    /* r1 and r10 are the loader's to set. */
    uint64_t registers[] = {
        vm->r0, SBPF_INPUT_ADDRESS, vm->r2, vm->r3, vm->r4, vm->r5, vm->r6, vm->r7, vm->r8, vm->r9};
    for (size_t i = 0; i < COUNT_OF(registers); i++)
        sbpf_set_register(&input->registers, i, registers[i]);
}

static void fill(struct sbpf_pages *pages, size_t size, ProtobufCBinaryData prefix)
{
    size = smaller_of(size, prefix.len);
    if (size > 0) {
        memcpy(pages->bytes, prefix.data, size);
        sbpf_touch(pages, 0, size);
    }
}

static size_t size_without_zeros(const struct sbpf_pages *pages)
{
    size_t size =
        pages->touched ? (size_t)(64 - __builtin_clzll(pages->touched)) * SBPF_PAGE_SIZE : 0;
    while (size > 0 && pages->bytes[size - 1] == 0)
        size--;
    return size;
}

static enum status answer_run(struct request *request)
{
    const struct sbpf_input *input = &request->sbpf.input;
    const struct sbpf_result *result = &request->sbpf.result;
    Solana__SyscallEffects effects = SOLANA__SYSCALL_EFFECTS__INIT;
    bool has_run = sbpf_error_stage(result->error) == SBPF__STAGE__RUN;
    effects.error = has_run ? (int64_t)result->error : NOT_VERIFIED;
    /* Runtimes notice at different moments that the units are spent. */
    if (!has_run || result->error == SBPF__ERROR__ExceededMaxInstructions)
        return answer(request, &effects.base);
    uint64_t *registers[] = {&effects.r0, &effects.r1, &effects.r2, &effects.r3,
                             &effects.r4, &effects.r5, &effects.r6, &effects.r7,
                             &effects.r8, &effects.r9, &effects.r10};
    for (size_t i = 0; !result->error && i < COUNT_OF(registers); i++)
        *registers[i] = result->registers[i];
    Solana__InputDataRegion region = SOLANA__INPUT_DATA_REGION__INIT;
    region.content = field_of_bytes(input->memory);
    region.is_writable = true;
    effects.input_data_regions = &(Solana__InputDataRegion *){&region};
    effects.n_input_data_regions = 1;
    effects.cu_avail = input->compute_budget - result->compute_units;
    effects.frame_count = result->call_depth;
    effects.pc = result->pc;
    effects.rodata = field_of_bytes(input->program);
    effects.heap = (ProtobufCBinaryData){input->heap_size, scratch.heap.bytes};
    effects.stack = (ProtobufCBinaryData){size_without_zeros(&scratch.stack), scratch.stack.bytes};
    return answer(request, &effects.base);
}

static enum status serve_vm_interp(struct request *request)
{
    const Solana__SyscallContext *context = request->context;
    const Solana__VmContext *vm = context->vm_ctx;
    struct sbpf_input *input = &request->sbpf.input;
    if (!vm || !context->instr_ctx || vm->sbpf_version > LATEST_VERSION)
        return reject(request, "the Context needs an instr_ctx, and a vm_ctx of sBPF v0 to v3");
    /* Firedancer's harness answers these with empty Effects, and fixtures have recorded that. */
    if (vm->rodata.len == 0 || vm->heap_max > SBPF_DEFAULT_HEAP_SIZE)
        return STATUS_OK;
    struct buffer memory = {0};
    if (!program_input_write(&memory, context->instr_ctx, request->features, &request->call->error))
        return STATUS_REJECTED;
    input->memory = arena_copy_bytes(request->call->arena, buffer_bytes(&memory));
    buffer_free(&memory);
    input->compute_budget = context->instr_ctx->cu_avail;
    input->no_frame_gaps = has_feature(request->features, ADDRESS_SPACE_FEATURE);
    set_up_program(request->call->arena, vm, input);
    if (context->syscall_invocation) {
        fill(&scratch.stack, SBPF_STACK_SIZE, context->syscall_invocation->stack_prefix);
        fill(&scratch.heap, vm->heap_max, context->syscall_invocation->heap_prefix);
    }
    return run_input(request) ? answer_run(request) : STATUS_UNSUPPORTED;
}

static enum status handle(const void *state, struct plugin_call *call)
{
    const struct service *service = state;
    struct test_case test = {.harness = &solana_harnesses[service->kind].row,
                             .context = call->context};
    struct request request = {
        .run = service->run,
        .call = call,
        .sbpf = {.input = sbpf_default_input(0),
                 .scratch = &scratch,
                 .arena = call->arena,
                 .error = &call->error},
        .features = solana_features_of(call->arena, &test),
        .context = message_decode(call->arena, test.harness->context, call->context),
    };
    enum status status =
        request.context ? service->serve(&request) : reject(&request, "not such a Context");
    sbpf_clear_scratch(&scratch);
    return status;
}

void plugin_serve_solana(struct plugin *plugin, sbpf_runtime *run)
{
    static struct service services[] = {
        {SOLANA_VM_INTERP, serve_vm_interp, NULL},
        {SOLANA_VM_VALIDATE, serve_vm_validate, NULL},
        {SOLANA_ELF_LOADER, serve_elf_loader, NULL},
        {SOLANA_OLD_ELF_LOADER, serve_old_elf_loader, NULL},
    };
    for (struct service *service = services; service < services + COUNT_OF(services); service++) {
        service->run = run;
        plugin_serve(plugin,
                     &(struct plugin_service){.harness = solana_harnesses[service->kind].row.name,
                                              .handler = handle,
                                              .state = service});
    }
}
