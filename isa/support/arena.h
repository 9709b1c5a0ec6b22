/* An arena hands out memory that is all released at once. A zeroed `struct arena` is empty and
 * ready. Allocation never returns NULL: the process aborts when the machine has no memory left. */
#pragma once

#include "isa/support/bytes.h"

#include <stdarg.h>

struct arena {
    struct arena_block *block;
    size_t used;
};

/* Aligned to 16 bytes and not initialised. */
void *arena_allocate(struct arena *arena, size_t size);
void *arena_zeroed(struct arena *arena, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_zeroed(arena, sizeof(type) * (count)))

/* The copy is followed by a NUL, so text can be used as a C string. */
void *arena_copy(struct arena *arena, const void *data, size_t size);
struct bytes arena_copy_bytes(struct arena *arena, struct bytes bytes);
/* NULL stays NULL. */
const char *arena_copy_string(struct arena *arena, const char *string);
/* The strings, one after another; faster than arena_printf(). */
#define ARENA_JOIN(arena, ...) arena_join(arena, (const char *const[]){__VA_ARGS__, NULL})
char *arena_join(struct arena *arena, const char *const *strings);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments);

/* Returns `items`, or a larger copy, with room for one more after the first `count`. The array
 * must have been grown by this function alone, from NULL. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size);
#define ARENA_APPEND(arena, items, count, ...)                                                     \
    ((items) = arena_grow(arena, items, count, sizeof *(items)), (items)[(count)++] = __VA_ARGS__)

/* Releases everything, but keeps a block for reuse. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

/* realloc() that aborts rather than fail. */
void *must_reallocate(void *memory, size_t size);
