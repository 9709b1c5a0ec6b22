/* The opening of the stream protocol at the plugin's end: Hello goes out and Setup comes in. */
#include "isa/support/message.h"
#include "plugins/sdk/frame.h"
#include "plugins/sdk/io.h"
#include "plugins/sdk/protocol.pb-c.h"
#include "plugins/sdk/supervisor.h"

#include <stdio.h>

static Lockstep__Service *describe_service(struct arena *arena,
                                           const struct plugin_service *service)
{
    Lockstep__Service *described = ARENA_NEW(arena, Lockstep__Service, 1);
    lockstep__service__init(described);
    described->harness = (char *)service->harness;
    described->has_isa_version = service->isa_version != 0;
    described->isa_version = service->isa_version;
    described->has_max_instructions = service->max_instructions != 0;
    described->max_instructions = service->max_instructions;
    described->has_max_memory = service->max_memory != 0;
    described->max_memory = service->max_memory;
    struct text groups = text_of(service->groups ? service->groups : "");
    for (struct text name; (name = text_take_word(&groups)).size > 0;)
        ARENA_APPEND(arena, described->groups, described->n_groups,
                     arena_copy(arena, name.data, name.size));
    return described;
}

static bool say_hello(struct plugin *plugin, const char *unavailable)
{
    Lockstep__Hello hello = LOCKSTEP__HELLO__INIT;
    hello.protocol = PROTOCOL_VERSION;
    hello.runtime = (char *)plugin->runtime;
    hello.has_is_jit = hello.is_jit = plugin->is_jit;
    hello.has_is_supervisor = hello.is_supervisor = true;
    hello.fixed_gates = (uint64_t *)plugin->fixed_gates.ids;
    hello.n_fixed_gates = plugin->fixed_gates.count;
    hello.switchable_gates = (uint64_t *)plugin->switchable_gates.ids;
    hello.n_switchable_gates = plugin->switchable_gates.count;
    hello.unavailable = (char *)unavailable;
    for (size_t i = 0; i < plugin->service_count; i++)
        ARENA_APPEND(&plugin->arena, hello.services, hello.n_services,
                     describe_service(&plugin->arena, &plugin->services[i]));
    struct buffer frame = {0};
    frame_append(&frame, (struct frame_header){.kind = FRAME_HELLO},
                 message_encode(&plugin->arena, &hello.base));
    bool is_said = io_write_all(plugin->output, buffer_bytes(&frame));
    buffer_free(&frame);
    return is_said;
}

/* Leaves what follows the Setup frame in `received`. */
static const Lockstep__Setup *await_setup(struct plugin *plugin, struct buffer *received)
{
    struct frame frame;
    enum frame_state state;
    while ((state = frame_peek(buffer_bytes(received), &frame)) == FRAME_INCOMPLETE)
        if (io_read(plugin->input, received) == IO_CLOSED)
            return NULL;
    if (state != FRAME_WHOLE || frame.header.kind != FRAME_SETUP)
        return NULL;
    const Lockstep__Setup *setup =
        message_decode(&plugin->arena, &lockstep__setup__descriptor, frame.payload);
    buffer_consume(received, frame.whole.size);
    return setup;
}

int serve_stream(struct plugin *plugin, const char *unavailable)
{
    struct error error;
    if (!unavailable && !plugin_check_arguments(plugin, &error))
        unavailable = error.message;
    if (!say_hello(plugin, unavailable) || unavailable)
        return 1;
    struct buffer requests = {0};
    const Lockstep__Setup *setup = await_setup(plugin, &requests);
    bool is_served = setup ? supervise(plugin, &requests, larger_of(setup->jobs, 1),
                                       (int64_t)setup->timeout_milliseconds * MILLISECOND,
                                       setup->memory_bytes, &error)
                           : FAIL(&error, "the stream did not start with a Setup frame");
    if (!is_served)
        fprintf(stderr, "%s\n", error.message);
    buffer_free(&requests);
    return !is_served;
}
