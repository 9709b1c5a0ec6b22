#include "isa/bpf/sbpf_keys.h"

#include "isa/support/text.h"

static uint32_t rotate_left(uint32_t value, unsigned count)
{
    return value << count | value >> (32 - count);
}

uint32_t sbpf_hash(struct bytes name)
{
    uint32_t hash = 0;
    for (size_t at = 0; at < name.size; at += sizeof(uint32_t)) {
        uint32_t block = 0;
        size_t size = smaller_of(sizeof block, name.size - at);
        memcpy(&block, name.data + at, size);
        hash ^= rotate_left(block * 0xcc9e2d51, 15) * 0x1b873593;
        if (size == sizeof block)
            hash = rotate_left(hash, 13) * 5 + 0xe6546b64;
    }
    hash ^= name.size;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
}

uint32_t sbpf_function_key(uint64_t slot)
{
    return sbpf_hash((struct bytes){(const uint8_t *)&slot, sizeof slot});
}

static const char *const syscall_names[SYSCALL_COUNT] = {"gather_bytes", "memfrob", "consume",
                                                         "abort"};

/* Filled before main() and constant after. */
static uint32_t syscall_keys[SYSCALL_COUNT];

__attribute__((constructor)) static void hash_syscall_names(void)
{
    for (size_t i = 0; i < SYSCALL_COUNT; i++)
        syscall_keys[i] = sbpf_hash(bytes_of_text(text_of(syscall_names[i])));
}

const char *sbpf_syscall_name(enum sbpf_syscall syscall)
{
    return syscall_names[syscall];
}

uint32_t sbpf_syscall_key(enum sbpf_syscall syscall)
{
    return syscall_keys[syscall];
}

enum sbpf_syscall sbpf_syscall_of(uint32_t key)
{
    enum sbpf_syscall syscall = 0;
    while (syscall < SYSCALL_COUNT && syscall_keys[syscall] != key)
        syscall++;
    return syscall;
}

bool sbpf_is_syscall(const char *stubs, uint32_t key)
{
    if (!stubs)
        return sbpf_syscall_of(key) != SYSCALL_COUNT;
    for (struct text rest = text_of(stubs), name; (name = text_take_word(&rest)).size > 0;)
        if (sbpf_hash(bytes_of_text(name)) == key)
            return true;
    return false;
}
