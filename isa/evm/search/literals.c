#include "isa/evm/search/literals.h"

#include "isa/evm/keccak.h"

#include <ctype.h>

enum {
    /* More do not fit the stack when solc compiles abi.encode() without its optimiser. */
    MOST_ENCODED_VALUES = 10,
    ROUND_ZEROS = 6,
};

void write_number(struct buffer *out, struct word number)
{
    if (word_equal(number, WORD_MAX)) {
        buffer_append_string(out, "type(uint256).max");
        return;
    }
    size_t start = out->size;
    word_write_decimal(out, number);
    size_t zeros = 0;
    while (zeros + 1 < out->size - start && out->data[out->size - 1 - zeros] == '0')
        zeros++;
    if (zeros >= ROUND_ZEROS) {
        out->size -= zeros;
        buffer_printf(out, "e%zu", zeros);
    }
}

void write_checksummed(struct buffer *out, struct word address)
{
    const size_t count = 2 * (size_t)ADDRESS_SIZE;
    word_write_hex(out, address, count);
    uint8_t *digits = out->data + out->size - count;
    uint8_t hash[WORD_SIZE];
    word_store(hash, keccak256((struct bytes){digits, count}));
    for (size_t i = 0; i < count; i++)
        if (hash[i / 2] & (i % 2 ? 0x08 : 0x80))
            digits[i] = toupper(digits[i]);
}

void write_address(const struct literals *literals, struct buffer *out, struct word address)
{
    const char *name = address_name(literals->world, literals->test, address);
    if (literals->is_before_deployment && word_equal(address, literals->test->address))
        buffer_printf(out, "createdBy(%s)",
                      literals->world->actors[literals->test->calls->call.header.sender].name);
    else if (name || word_is_zero(address))
        buffer_append_string(out, name ? name : "address(0)");
    else
        write_checksummed(out, address);
}

void write_hex_literal(struct buffer *out, struct bytes bytes)
{
    buffer_append_string(out, bytes.size > 0 ? "hex\"" : "\"");
    buffer_append_hex(out, bytes, "");
    buffer_append_string(out, "\"");
}

/* The key's number. `is_new` says whether it has yet to be declared. */
static size_t declare(struct literals *literals, const char *key, bool *is_new)
{
    size_t index = 0;
    while (index < literals->declared_count && strcmp(literals->declared[index], key) != 0)
        index++;
    *is_new = index == literals->declared_count;
    if (*is_new)
        ARENA_APPEND(literals->arena, literals->declared, literals->declared_count, key);
    return index + 1;
}

static const char *type_name(struct literals *literals, const struct abi_type *type);

static const char *struct_name(struct literals *literals, const struct abi_type *tuple)
{
    struct arena *arena = literals->arena;
    bool is_new;
    const char *name = arena_printf(arena, "Tuple%zu", declare(literals, tuple->name, &is_new));
    if (!is_new)
        return name;
    /* A member's own struct is declared on the way. */
    struct buffer members = {0};
    for (size_t i = 0; i < tuple->count; i++)
        buffer_printf(&members, "        %s %s_%zu;\n", type_name(literals, &tuple->members[i]),
                      tuple->members[i].label, i);
    buffer_printf(&literals->declarations, "\n    struct %s {\n%s    }\n", name,
                  buffer_string(&members));
    buffer_free(&members);
    return name;
}

static const char *type_name(struct literals *literals, const struct abi_type *type)
{
    struct arena *arena = literals->arena;
    switch (type->kind) {
    case ABI_UINT:
    case ABI_INT:
        return arena_printf(arena, "%sint%zu", type->kind == ABI_UINT ? "u" : "", 8 * type->width);
    case ABI_FIXED_BYTES:
        return arena_printf(arena, "bytes%zu", type->width);
    case ABI_ARRAY:
        return arena_printf(arena, "%s[]", type_name(literals, type->members));
    case ABI_FIXED_ARRAY:
        return arena_printf(arena, "%s[%zu]", type_name(literals, type->members), type->count);
    case ABI_TUPLE:
        return struct_name(literals, type);
    default:
        return type->name;
    }
}

static void declare_list(struct literals *literals, const char *item, size_t count)
{
    bool is_new;
    declare(literals, arena_printf(literals->arena, "%s[%zu]", item, count), &is_new);
    if (is_new)
        buffer_printf(
            &literals->declarations,
            "\n    function list(%s[%zu] memory items) internal pure returns (%s[] memory "
            "all) {\n"
            "        all = new %s[](items.length);\n"
            "        for (uint256 i = 0; i < items.length; i++) all[i] = items[i];\n"
            "    }\n",
            item, count, item, item);
}

static void write_value(struct literals *literals, struct buffer *out, const struct abi_type *type,
                        const struct abi_value *value, bool names_type);

static void write_items(struct literals *literals, struct buffer *out, const struct abi_type *type,
                        const struct abi_value *value)
{
    for (size_t i = 0; i < value->count; i++) {
        buffer_append_string(out, i > 0 ? ", " : "");
        write_value(literals, out, abi_item_type(type, i), &value->items[i],
                    type->kind != ABI_TUPLE);
    }
}

static void write_array(struct literals *literals, struct buffer *out, const struct abi_type *type,
                        const struct abi_value *value)
{
    if (value->count == 0) {
        buffer_printf(out, "new %s(0)", type_name(literals, type));
        return;
    }
    if (type->kind == ABI_ARRAY)
        declare_list(literals, type_name(literals, type->members), value->count);
    buffer_append_string(out, type->kind == ABI_ARRAY ? "list([" : "[");
    write_items(literals, out, type, value);
    buffer_append_string(out, type->kind == ABI_ARRAY ? "])" : "]");
}

static void write_plain(struct buffer *out, const struct abi_type *type,
                        const struct abi_value *value)
{
    uint8_t bytes[WORD_SIZE];
    word_store(bytes, value->word);
    if (type->kind == ABI_FIXED_BYTES && type->width == WORD_SIZE && word_fits_u64(value->word)) {
        buffer_append_string(out, "uint256(");
        write_number(out, value->word);
        buffer_append_string(out, ")");
    } else if (type->kind == ABI_FIXED_BYTES) {
        write_hex_literal(out, (struct bytes){bytes, type->width});
    } else if (type->kind == ABI_BYTES) {
        write_hex_literal(out, value->bytes);
    } else if (type->kind == ABI_STRING && bytes_are_ascii(value->bytes)) {
        abi_write_string(out, value->bytes);
    } else if (type->kind == ABI_STRING) {
        buffer_append_string(out, "bytes(");
        abi_write_string(out, value->bytes);
        buffer_append_string(out, ")");
    } else {
        bool is_negative = type->kind == ABI_INT && word_is_negative(value->word);
        buffer_append_string(out, is_negative ? "-" : "");
        write_number(out, is_negative ? word_negate(value->word) : value->word);
    }
}

/* The items of an array literal must name their type, which it takes from them. */
static void write_value(struct literals *literals, struct buffer *out, const struct abi_type *type,
                        const struct abi_value *value, bool names_type)
{
    if (type->kind == ABI_ADDRESS) {
        write_address(literals, out, value->word);
    } else if (type->kind == ABI_BOOL) {
        abi_write_value(out, type, value);
    } else if (type->kind == ABI_TUPLE) {
        buffer_printf(out, "%s(", type_name(literals, type));
        write_items(literals, out, type, value);
        buffer_append_string(out, ")");
    } else if (abi_has_items(type)) {
        write_array(literals, out, type, value);
    } else {
        names_type |= type->kind == ABI_FIXED_BYTES || type->kind == ABI_BYTES ||
                      !bytes_are_ascii(value->bytes);
        if (names_type)
            buffer_printf(out, "%s(", type_name(literals, type));
        write_plain(out, type, value);
        buffer_append_string(out, names_type ? ")" : "");
    }
}

static bool encodes_as(const struct abi_type *tuple, const struct abi_value *value,
                       struct bytes data)
{
    struct buffer encoded = {0};
    abi_encode(&encoded, tuple, value);
    bool is_same = bytes_equal(buffer_bytes(&encoded), data);
    buffer_free(&encoded);
    return is_same;
}

void write_encoded(struct literals *literals, struct buffer *out, const char *signature,
                   const struct abi_type *tuple, struct bytes data)
{
    size_t skipped = signature ? ABI_SELECTOR_SIZE : 0;
    struct bytes rest = {data.data + skipped, data.size - skipped};
    struct abi_value value;
    if (data.size == 0 || tuple->count > MOST_ENCODED_VALUES ||
        !abi_decode(literals->arena, tuple, rest, &value) || !encodes_as(tuple, &value, rest)) {
        write_hex_literal(out, data);
        return;
    }
    if (signature)
        buffer_printf(out, "abi.encodeWithSignature(\"%s\"%s", signature, tuple->count ? ", " : "");
    else
        buffer_append_string(out, "abi.encode(");
    write_items(literals, out, tuple, &value);
    buffer_append_string(out, ")");
}
