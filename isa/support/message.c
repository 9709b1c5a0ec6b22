#include "isa/support/message.h"

struct bytes message_encode(struct arena *arena, const ProtobufCMessage *message)
{
    uint8_t *encoded = arena_allocate(arena, protobuf_c_message_get_packed_size(message));
    return (struct bytes){encoded, protobuf_c_message_pack(message, encoded)};
}

/* Beyond the message's own size. protobuf-c merges a field that comes again by copying all that it
 * had, so a small message could take any amount of time and memory. */
#define DECODING_BUDGET (256 * MIB)

struct budget {
    struct arena *arena;
    size_t left;
};

static void *allocate(void *owner, size_t size)
{
    struct budget *budget = owner;
    if (size > budget->left)
        return NULL;
    budget->left -= size;
    return arena_allocate(budget->arena, size);
}

static void leave_to_arena(void *owner, void *memory)
{
    (void)owner;
    (void)memory;
}

void *message_decode(struct arena *arena, const ProtobufCMessageDescriptor *descriptor,
                     struct bytes encoded)
{
    struct budget budget = {arena, encoded.size + DECODING_BUDGET};
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &budget};
    return protobuf_c_message_unpack(descriptor, &allocator, encoded.size, encoded.data);
}
