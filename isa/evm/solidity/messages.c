#include "isa/evm/solidity/messages.h"

void *solidity_new_message(struct arena *arena, const ProtobufCMessageDescriptor *descriptor)
{
    void *message = arena_allocate(arena, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}

solidity_call *call_of(struct arena *arena, struct bytes data)
{
    solidity_call *call = NEW_SOLIDITY(arena, call);
    call->data = field_of_bytes(arena_copy_bytes(arena, data));
    return call;
}

solidity_context *context_of_sources(struct arena *arena, const struct sources *sources)
{
    solidity_context *context = NEW_SOLIDITY(arena, context);
    for (size_t i = 0; i < sources->count; i++) {
        Solidity__Source *source = solidity_new_message(arena, &solidity__source__descriptor);
        source->name = (char *)sources->items[i].name;
        source->text = field_of_bytes(bytes_of_text(sources->items[i].text));
        ARENA_APPEND(arena, context->sources, context->n_sources, source);
    }
    context->has_is_yul = context->is_yul = sources->is_yul;
    context->baseline = sources->is_yul ? "yul" : "legacy";
    return context;
}

struct sources sources_of_context(struct arena *arena, const solidity_context *context)
{
    struct sources sources = {.is_yul = context->is_yul};
    for (size_t i = 0; i < context->n_sources; i++) {
        const Solidity__Source *source = context->sources[i];
        struct bytes text = arena_copy_bytes(arena, bytes_of_field(source->text));
        ARENA_APPEND(arena, sources.items, sources.count,
                     (struct source){source->name, text_of_bytes(text)});
    }
    return sources;
}

void context_add_build(struct arena *arena, solidity_context *context, const char *name)
{
    for (size_t i = 0; i < context->n_builds; i++)
        if (strcmp(context->builds[i], name) == 0)
            return;
    ARENA_APPEND(arena, context->builds, context->n_builds, (char *)name);
}

void context_draw_sequences(solidity_context *context, uint32_t count, uint64_t seed)
{
    context->has_random_sequences = context->has_seed = count > 0;
    context->random_sequences = count;
    context->seed = seed;
}

/* They follow `call` in the schema. */
static const ProtobufCFieldDescriptor *descriptor_of(enum step_field field)
{
    return &solidity__step__descriptor.fields[1 + field];
}

const char *step_field_name(enum step_field field)
{
    return descriptor_of(field)->name;
}

char **step_field(const solidity_step *step, enum step_field field)
{
    return (char **)((const char *)step + descriptor_of(field)->offset);
}

bool step_succeeded(const solidity_step *step)
{
    return step->status && strcmp(step->status, "success") == 0;
}
