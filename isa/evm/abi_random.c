/* Random values. Most are small, from the palette or at an edge of their type, since uniform noise
 * fails nearly every check that a contract makes. */
#include "isa/evm/abi.h"

static void fill(struct random *random, uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t noise = random_next(random);
        memcpy(bytes + at, &noise, smaller_of(size - at, sizeof noise));
    }
}

static struct word draw_noise(struct random *random, size_t size)
{
    struct word word = WORD_ZERO;
    fill(random, (uint8_t *)word.limbs, size);
    return word;
}

/* A power of two, or one less. The top bit and all the bits are the likeliest. */
static struct word draw_edge(struct random *random, size_t width)
{
    size_t bit = 8 * width;
    bit -= random_one_in(random, 2) ? random_below(random, 2) : random_below(random, bit);
    bool is_one_less = bit == 8 * width || random_one_in(random, 2);
    return word_subtract(word_shift_left(word_of(1), bit), word_of(is_one_less));
}

static struct word draw_listed(struct random *random, struct abi_words words)
{
    return words.items[random_below(random, words.count)];
}

static struct word draw_number(struct random *random, const struct abi_type *type,
                               const struct abi_palette *palette)
{
    bool is_enum = type->width == 1 && strncmp(type->source_name, "enum ", 5) == 0;
    unsigned choice = random_below(random, is_enum ? 5 : 16);
    if (choice < 4)
        return word_of(random_below(random, 4));
    if (choice < 7)
        return word_of(random_below(random, choice == 6 ? 256 : 16));
    if (choice < 9)
        return draw_edge(random, type->width);
    if (choice >= 12 && palette->numbers.count > 0)
        return draw_listed(random, palette->numbers);
    size_t most = choice % 2 ? type->width : smaller_of(type->width, sizeof(uint64_t));
    return draw_noise(random, 1 + random_below(random, most));
}

static struct word draw_fixed_bytes(struct random *random, const struct abi_type *type,
                                    const struct abi_palette *palette)
{
    unsigned choice = random_below(random, 8);
    if (choice == 0 && palette->string_count > 0) {
        struct bytes string = palette->strings[random_below(random, palette->string_count)];
        string.size = smaller_of(string.size, WORD_SIZE);
        return word_shift_left(word_of_bytes(string), WORD_BITS - 8 * string.size);
    }
    struct word word =
        choice < 3 ? draw_noise(random, WORD_SIZE) : draw_number(random, type, palette);
    /* A constant in code may be aligned already. */
    return word_byte_length(word) > type->width
               ? word
               : word_shift_left(word, WORD_BITS - 8 * type->width);
}

struct word abi_random_word(struct random *random, const struct abi_type *type,
                            const struct abi_palette *palette)
{
    if (type->kind == ABI_BOOL)
        return word_of(random_below(random, 2));
    if (type->kind == ABI_ADDRESS && palette->addresses.count > 0)
        return draw_listed(random, palette->addresses);
    struct word word = type->kind == ABI_FIXED_BYTES ? draw_fixed_bytes(random, type, palette)
                                                     : draw_number(random, type, palette);
    bool negates = type->kind == ABI_INT && random_one_in(random, 3);
    return abi_clean_word(type, negates ? word_negate(word) : word);
}

static struct bytes draw_bytes(struct arena *arena, struct random *random,
                               const struct abi_type *type, const struct abi_palette *palette)
{
    /* Storage and copy loops change their ways at a word's end; 65 bytes make a signature. */
    static const uint8_t sizes[] = {0, 0, 1, 1, 2, 3, 4, 8, 20, 31, 32, 33, 64, 65};
    if (palette->string_count > 0 && random_one_in(random, 4))
        return palette->strings[random_below(random, palette->string_count)];
    size_t size = random_one_in(random, 4) ? random_below(random, 100) : RANDOM_ITEM(random, sizes);
    uint8_t *bytes = arena_allocate(arena, size);
    fill(random, bytes, size);
    bool is_letters = type->kind == ABI_STRING && !random_one_in(random, 4);
    for (size_t i = 0; type->kind == ABI_STRING && i < size; i++)
        bytes[i] = is_letters ? 'a' + bytes[i] % 26 : ' ' + bytes[i] % ('~' - ' ' + 1);
    return (struct bytes){bytes, size};
}

/* The value may take `room` times its type's `unit_size`. */
static struct abi_value draw_value(struct arena *arena, struct random *random,
                                   const struct abi_type *type, const struct abi_palette *palette,
                                   size_t room)
{
    struct abi_value value = {.count = type->count};
    if (abi_is_word(type)) {
        value.word = abi_random_word(random, type, palette);
        return value;
    }
    if (!abi_has_items(type)) {
        value.bytes = draw_bytes(arena, random, type, palette);
        return value;
    }
    struct abi_palette inner = *palette;
    if (type->kind == ABI_ARRAY) {
        size_t spread = palette->most_items - palette->fewest_items;
        spread = random_one_in(random, 2) ? smaller_of(spread, 3) : spread;
        value.count = smaller_of(palette->fewest_items + random_below(random, spread + 1), room);
        room /= larger_of(value.count, 1);
        /* Or nesting would multiply the size. */
        inner.most_items = (palette->most_items + 1) / 2;
        inner.fewest_items = smaller_of(palette->fewest_items, 1);
    }
    value.items = arena_allocate(arena, value.count * sizeof *value.items);
    for (size_t i = 0; i < value.count; i++)
        value.items[i] = draw_value(arena, random, abi_item_type(type, i), &inner, room);
    return value;
}

struct abi_value abi_random(struct arena *arena, struct random *random, const struct abi_type *type,
                            const struct abi_palette *palette)
{
    return draw_value(arena, random, type, palette, abi_copies_that_fit(type));
}
