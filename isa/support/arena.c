#include "isa/support/arena.h"

#include "isa/support/out_of_memory.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ALIGNMENT = 16,
    FIRST_BLOCK_SIZE = 992,
    FIRST_ARRAY_COUNT = 16,
};
#define LARGEST_DOUBLED_BLOCK (4 * MIB)

struct arena_block {
    struct arena_block *previous;
    size_t size;
    _Alignas(ALIGNMENT) uint8_t data[];
};

__attribute__((weak)) _Noreturn void out_of_memory(void)
{
    fputs("out of memory\n", stderr);
    abort();
}

void *must_reallocate(void *memory, size_t size)
{
    memory = realloc(memory, larger_of(size, 1));
    if (!memory)
        out_of_memory();
    return memory;
}

static void add_block(struct arena *arena, size_t needed)
{
    size_t doubled = arena->block ? 2 * arena->block->size : FIRST_BLOCK_SIZE;
    size_t size = larger_of(needed, smaller_of(doubled, LARGEST_DOUBLED_BLOCK));
    struct arena_block *block = must_reallocate(NULL, sizeof *block + size);
    *block = (struct arena_block){.previous = arena->block, .size = size};
    ASAN_POISON_MEMORY_REGION(block->data, size);
    *arena = (struct arena){.block = block};
}

void *arena_allocate(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        out_of_memory();
    size_t rounded = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->block || rounded > arena->block->size - arena->used)
        add_block(arena, rounded);
    void *memory = arena->block->data + arena->used;
    arena->used += rounded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *arena_zeroed(struct arena *arena, size_t size)
{
    return memset(arena_allocate(arena, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    char *copy = arena_allocate(arena, size + 1);
    if (size > 0)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

struct bytes arena_copy_bytes(struct arena *arena, struct bytes bytes)
{
    return (struct bytes){arena_copy(arena, bytes.data, bytes.size), bytes.size};
}

const char *arena_copy_string(struct arena *arena, const char *string)
{
    return string ? arena_copy(arena, string, strlen(string)) : NULL;
}

char *arena_join(struct arena *arena, const char *const *strings)
{
    size_t size = 1;
    for (const char *const *string = strings; *string; string++)
        size += strlen(*string);
    char *joined = arena_allocate(arena, size);
    *joined = '\0';
    for (char *end = joined; *strings; strings++)
        end = stpcpy(end, *strings);
    return joined;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    char short_text[256];
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(short_text, sizeof short_text, format, arguments);
    char *text = arena_allocate(arena, size + 1);
    if (size < sizeof short_text)
        memcpy(text, short_text, size + 1);
    else
        vsnprintf(text, size + 1, format, again);
    va_end(again);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
    /* Capacities are powers of two, so the count alone tells when the array is full. */
    if (!items)
        return arena_allocate(arena, FIRST_ARRAY_COUNT * item_size);
    if (count < FIRST_ARRAY_COUNT || (count & (count - 1)) != 0)
        return items;
    return memcpy(arena_allocate(arena, 2 * count * item_size), items, count * item_size);
}

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *previous = block->previous;
        free(block);
        block = previous;
    }
}

void arena_reset(struct arena *arena)
{
    if (!arena->block)
        return;
    free_blocks(arena->block->previous);
    arena->block->previous = NULL;
    arena->used = 0;
    ASAN_POISON_MEMORY_REGION(arena->block->data, arena->block->size);
}

void arena_free(struct arena *arena)
{
    free_blocks(arena->block);
    *arena = (struct arena){0};
}
