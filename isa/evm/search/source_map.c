#include "isa/evm/search/source_map.h"

#include <ctype.h>

enum {
    START,
    LENGTH,
    SOURCE,
    FIELD_COUNT,
};

/* A field that is left out keeps the value that it had in the entry before. */
static void take_entry(struct text *rest, int64_t fields[FIELD_COUNT])
{
    struct text entry = text_take_until(rest, ';');
    for (size_t i = 0; i < FIELD_COUNT && entry.size > 0; i++) {
        struct text field = text_take_until(&entry, ':');
        uint64_t number;
        struct error error;
        if (field.size > 0)
            fields[i] = text_to_u64(field, 10, &number, &error) ? (int64_t)number : -1;
    }
}

void source_map_mark_sources(const char *map, bool is_mentioned[SOURCE_IDS])
{
    int64_t fields[FIELD_COUNT] = {0, 0, -1};
    for (struct text rest = text_of(map ? map : ""); rest.size > 0;) {
        take_entry(&rest, fields);
        if (fields[SOURCE] >= 0 && fields[SOURCE] < SOURCE_IDS)
            is_mentioned[fields[SOURCE]] = true;
    }
}

const char *source_file_name(const char *path)
{
    const char *name = basename(path);
    return strrchr(name, '\\') ? strrchr(name, '\\') + 1 : name;
}

static struct source_place place_of(const struct contract *contract, const int64_t *fields)
{
    for (size_t i = 0; i < contract->source_count; i++) {
        const struct contract_source *source = &contract->sources[i];
        if (source->id == fields[SOURCE] && (uint64_t)fields[START] < source->text.size &&
            (uint64_t)fields[LENGTH] <= source->text.size - fields[START])
            return (struct source_place){source, fields[START], fields[LENGTH]};
    }
    return (struct source_place){0};
}

struct source_place *source_places_of(struct arena *arena, const struct contract *contract,
                                      enum code_part part)
{
    struct bytes code = contract->code[part];
    struct source_place *places = ARENA_NEW(arena, struct source_place, code.size + 1);
    const char *map = contract->source_maps[part];
    if (!map)
        return places;
    struct text rest = text_of(map);
    size_t entries = 1;
    for (size_t i = 0; i < rest.size; i++)
        entries += map[i] == ';';
    int64_t fields[FIELD_COUNT] = {0, 0, -1};
    for (size_t pc = 0; pc < code.size && entries-- > 0;
         pc += evm_instruction_size(code.data[pc])) {
        take_entry(&rest, fields);
        places[pc] = place_of(contract, fields);
    }
    return places;
}

bool source_place_is_definition(struct source_place place)
{
    static const char *const keywords[] = {"contract",    "abstract", "library", "function",
                                           "constructor", "fallback", "receive"};
    for (size_t i = 0; place.source && i < COUNT_OF(keywords); i++) {
        struct text text = {place.source->text.data + place.start, place.length};
        if (text_take_prefix(&text, keywords[i]) && text.size > 0 &&
            (isspace((unsigned char)text.data[0]) || text.data[0] == '('))
            return true;
    }
    return false;
}
