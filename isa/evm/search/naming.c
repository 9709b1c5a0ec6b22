/* Tests in words: their names, and listings of what they do. */
#include "isa/evm/search/replay.h"
#include "isa/support/table.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    LONGEST_REASON = 40,
    LONGEST_NAME = 180, /* it is also a file's */
    LONGEST_LINE = 400,
};

const char *panic_description(int panic)
{
    switch (panic) {
    case 0x00:
        return "invalid instruction";
    case 0x01:
        return "failed assert";
    case 0x11:
        return "overflow";
    case 0x12:
        return "division by zero";
    case 0x21:
        return "invalid enum value";
    case 0x22:
        return "corrupt storage bytes";
    case 0x31:
        return "pop from an empty array";
    case 0x32:
        return "index out of bounds";
    case 0x41:
        return "too much memory";
    case 0x51:
        return "unset function pointer";
    default:
        return "unknown panic";
    }
}

const struct abi_entry *event_of(const struct abi *abi, const struct evm_log *log)
{
    for (size_t i = 0; log->topic_count > 0 && i < abi->events.count; i++) {
        const struct abi_entry *event = &abi->events.items[i];
        size_t topics = 1;
        for (size_t j = 0; j < event->inputs.count; j++)
            topics += event->inputs.members[j].is_indexed;
        if (!event->is_anonymous && topics == log->topic_count &&
            word_equal(word_load(event->hash), log->topics[0]))
            return event;
    }
    return NULL;
}

/* The letters and digits of `words`, each run of them after an underscore. */
static void append_words(struct buffer *name, struct bytes words)
{
    bool starts_word = true;
    for (size_t i = 0; i < words.size && (i < LONGEST_REASON || !starts_word); i++) {
        bool is_kept =
            words.data[i] < 0x80 && isalnum(words.data[i]) && i < 2 * (size_t)LONGEST_REASON;
        if (is_kept)
            buffer_printf(name, "%s%c", starts_word ? "_" : "", words.data[i]);
        starts_word = !is_kept;
    }
}

static void append_outcome(struct arena *arena, struct buffer *name, const struct abi *abi,
                           const struct played_call *played)
{
    const struct call *call = &played->call;
    const struct evm_result *result = &played->result;
    struct abi_value arguments;
    if (result->status == EVM_SUCCEEDED) {
        const struct abi_entry *event = result->log_count > 0 ? event_of(abi, result->logs) : NULL;
        if (event)
            buffer_printf(name, "_emits_%s", event->name);
    } else if (call->header.flaw != FLAW_NONE) {
        buffer_append_string(name, "_refuses_malformed_data");
    } else if (!call->callable->entry.is_payable && !word_is_zero(call->header.value)) {
        buffer_append_string(name, "_refuses_ether");
    } else if (played->panic != NO_PANIC) {
        buffer_append_string(name, "_panics");
        append_words(name, bytes_of_text(text_of(panic_description(played->panic))));
    } else {
        const struct abi_entry *error =
            abi_decode_call(arena, abi->errors, result->output, &arguments);
        buffer_append_string(name, "_reverts");
        if (error && strcmp(error->signature, "Error(string)") == 0)
            append_words(name, arguments.items[0].bytes);
        else if (error)
            buffer_printf(name, "_%s", error->name);
    }
}

void name_tests(struct arena *arena, const struct world *world, struct replay *replay)
{
    struct buffer stem = {0};
    struct table taken = {0};
    for (size_t i = 0; i < replay->count; i++) {
        struct played_test *test = &replay->tests[i];
        const struct played_call *last = &test->calls[test->count - 1];
        buffer_clear(&stem);
        buffer_printf(&stem, "test_%s", last->call.callable->entry.name);
        append_outcome(arena, &stem, &world->contract->abi, last);
        size_t size = stem.size = smaller_of(stem.size, LONGEST_NAME);
        for (unsigned number = 2; !table_add_name(arena, &taken, buffer_string(&stem)); number++) {
            stem.size = size;
            buffer_printf(&stem, "_%u", number);
        }
        test->name = arena_copy_string(arena, buffer_string(&stem));
    }
    buffer_free(&stem);
}

static void write_request(struct buffer *out, const struct world *world,
                          const struct played_call *played)
{
    const struct call *call = &played->call;
    const struct abi_entry *entry = &call->callable->entry;
    if (call->header.callable != 0 && call->header.seconds > 0)
        buffer_printf(out, "%" PRIu64 " s later, ", call->header.seconds);
    if (call->header.blocks > 0)
        buffer_printf(out, "%" PRIu32 " blocks later, ", call->header.blocks);
    buffer_printf(out, "%s: %s", world->actors[call->header.sender].name, entry->name);
    abi_write_value(out, &entry->inputs, &call->arguments);
    if (call->header.flaw != FLAW_NONE)
        buffer_append_string(out, ", malformed,");
    if (!word_is_zero(call->header.value)) {
        buffer_append_string(out, " with ");
        word_write_decimal(out, call->header.value);
        buffer_append_string(out, " wei");
    }
}

static void write_answer(struct arena *arena, struct buffer *out, const struct abi *abi,
                         const struct played_call *played)
{
    const struct evm_result *result = &played->result;
    const struct abi_type *outputs = &played->call.callable->entry.outputs;
    struct abi_value value;
    if (result->status != EVM_SUCCEEDED) {
        buffer_append_string(out, result->status == EVM_REVERTED ? " reverts" : " halts");
        if (result->output.size > 0) {
            buffer_append_string(out, " with ");
            abi_write_call(out, abi->errors, result->output);
        }
    } else if (outputs->count > 0 && abi_decode(arena, outputs, result->output, &value)) {
        buffer_append_string(out, " returns ");
        abi_write_value(out, outputs, &value);
    }
    for (size_t i = 0; i < result->log_count; i++) {
        const struct abi_entry *event = event_of(abi, &result->logs[i]);
        buffer_printf(out, "%s%s", i == 0 ? " emits " : ", ", event ? event->name : "a log");
    }
}

/* Puts names in place of the addresses that have one. */
static void append_with_names(struct buffer *out, const struct world *world,
                              const struct played_test *test, struct text line)
{
    const size_t width = 2 + 2 * ADDRESS_SIZE;
    for (size_t at = 0; at < line.size; at++) {
        struct word address;
        struct error error;
        const char *name = NULL;
        if (at + width <= line.size && line.data[at] == '0' && line.data[at + 1] == 'x' &&
            !isxdigit((unsigned char)line.data[at + width]) &&
            word_parse((struct text){line.data + at, width}, &address, &error))
            name = address_name(world, test, address);
        buffer_append(out, name ? name : line.data + at, name ? strlen(name) : 1);
        at += name ? width - 1 : 0;
    }
}

const char *address_name(const struct world *world, const struct played_test *test,
                         struct word address)
{
    const struct actor *actor = world_actor_at(world, address);
    if (word_equal(address, test->address))
        return "subject";
    return actor ? actor->name : NULL;
}

const char *test_listing(struct arena *arena, const struct world *world,
                         const struct played_test *test)
{
    struct buffer out = {0};
    struct buffer line = {0};
    for (size_t i = 0; i < test->count; i++) {
        size_t start = out.size;
        buffer_clear(&line);
        write_request(&line, world, &test->calls[i]);
        write_answer(arena, &line, &world->contract->abi, &test->calls[i]);
        append_with_names(&out, world, test, text_of(buffer_string(&line)));
        bool is_long = out.size > start + LONGEST_LINE;
        out.size = is_long ? start + LONGEST_LINE : out.size;
        buffer_append_string(&out, is_long ? "...\n" : "\n");
    }
    const char *listing = arena_copy_string(arena, buffer_string(&out));
    buffer_free(&out);
    buffer_free(&line);
    return listing;
}
