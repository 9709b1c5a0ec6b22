/* The ABI's encoding, both ways. */
#include "isa/evm/abi.h"

struct word abi_clean_word(const struct abi_type *type, struct word word)
{
    unsigned spare = type->kind == ABI_BOOL ? WORD_BITS - 1 : WORD_BITS - 8 * type->width;
    if (type->kind == ABI_INT)
        return word_sign_extend(word, type->width - 1);
    return word_and(word, type->kind == ABI_FIXED_BYTES ? word_shift_left(WORD_MAX, spare)
                                                        : word_shift_right(WORD_MAX, spare));
}

static void append_word(struct buffer *out, struct word word)
{
    word_store(buffer_reserve(out, WORD_SIZE), word);
    out->size += WORD_SIZE;
}

static void encode_items(struct buffer *out, const struct abi_type *type,
                         const struct abi_value *value)
{
    size_t start = out->size;
    for (size_t i = 0; i < value->count; i++)
        if (abi_item_type(type, i)->is_dynamic)
            append_word(out, WORD_ZERO);
        else
            abi_encode(out, abi_item_type(type, i), &value->items[i]);
    size_t head = start;
    for (size_t i = 0; i < value->count; i++) {
        const struct abi_type *item = abi_item_type(type, i);
        if (item->is_dynamic) {
            word_store(out->data + head, word_of(out->size - start));
            abi_encode(out, item, &value->items[i]);
        }
        head += item->head_size;
    }
}

void abi_encode(struct buffer *out, const struct abi_type *type, const struct abi_value *value)
{
    if (abi_is_word(type)) {
        append_word(out, value->word);
    } else if (abi_has_items(type)) {
        if (type->kind == ABI_ARRAY)
            append_word(out, word_of(value->count));
        encode_items(out, type, value);
    } else {
        static const uint8_t padding[WORD_SIZE];
        append_word(out, word_of(value->bytes.size));
        buffer_append(out, value->bytes.data, value->bytes.size);
        buffer_append(out, padding, -value->bytes.size % WORD_SIZE);
    }
}

struct decoder {
    struct arena *arena;
    /* Values, and bytes of strings. Offsets may share what they point to, which could make a value
     * of any size from little. */
    size_t budget;
};

static bool spend(struct decoder *decoder, size_t cost)
{
    return !__builtin_sub_overflow(decoder->budget, cost, &decoder->budget);
}

static struct bytes bytes_after(struct bytes data, size_t count)
{
    return (struct bytes){data.data + count, data.size - count};
}

/* A length or an offset, which is at most `most`. */
static bool read_size(struct bytes data, size_t most, size_t *size)
{
    *size = data.size < WORD_SIZE ? SIZE_MAX : word_clamped(word_load(data.data));
    return *size <= most;
}

static bool decode(struct decoder *decoder, const struct abi_type *type, struct bytes data,
                   struct abi_value *value);

static bool decode_items(struct decoder *decoder, const struct abi_type *type, struct bytes data,
                         struct abi_value *value)
{
    if (!spend(decoder, value->count))
        return false;
    value->items = arena_allocate(decoder->arena, value->count * sizeof *value->items);
    struct bytes heads = data;
    for (size_t i = 0; i < value->count; i++) {
        const struct abi_type *item = abi_item_type(type, i);
        size_t offset = data.size - heads.size;
        if (heads.size < item->head_size ||
            (item->is_dynamic && !read_size(heads, data.size, &offset)) ||
            !decode(decoder, item, bytes_after(data, offset), &value->items[i]))
            return false;
        heads = bytes_after(heads, item->head_size);
    }
    return true;
}

static bool decode(struct decoder *decoder, const struct abi_type *type, struct bytes data,
                   struct abi_value *value)
{
    *value = (struct abi_value){.count = type->count};
    if (type->kind == ABI_TUPLE || type->kind == ABI_FIXED_ARRAY)
        return decode_items(decoder, type, data, value);
    if (data.size < WORD_SIZE)
        return false;
    if (abi_is_word(type)) {
        value->word = word_load(data.data);
        return word_equal(value->word, abi_clean_word(type, value->word));
    }
    struct bytes rest = bytes_after(data, WORD_SIZE);
    if (type->kind == ABI_ARRAY)
        return read_size(data, rest.size, &value->count) &&
               decode_items(decoder, type, rest, value);
    value->bytes.data = rest.data;
    return read_size(data, rest.size, &value->bytes.size) && spend(decoder, value->bytes.size);
}

bool abi_decode(struct arena *arena, const struct abi_type *type, struct bytes data,
                struct abi_value *value)
{
    /* A word may lie in an array or tuple at every level, and then in the list of parameters. */
    struct decoder decoder = {arena, (data.size / WORD_SIZE + 1) * (ABI_DEEPEST_TYPE + 2)};
    return decode(&decoder, type, data.data ? data : bytes_of_text(text_of("")), value);
}

const struct abi_entry *abi_decode_call(struct arena *arena, struct abi_entries entries,
                                        struct bytes data, struct abi_value *arguments)
{
    for (size_t i = 0; data.size >= ABI_SELECTOR_SIZE && i < entries.count; i++) {
        const struct abi_entry *entry = &entries.items[i];
        if (memcmp(entry->hash, data.data, ABI_SELECTOR_SIZE) == 0 &&
            abi_decode(arena, &entry->inputs, bytes_after(data, ABI_SELECTOR_SIZE), arguments))
            return entry;
    }
    return NULL;
}
