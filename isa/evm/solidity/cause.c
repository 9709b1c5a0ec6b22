#include "isa/evm/solidity/cause.h"

#include "isa/evm/solidity/notation.h"
#include "isa/evm/solidity/tokens.h"

#include <ctype.h>

enum {
    LONGEST_GIST = 100,
    TIERS = 3,
};

/* Words that say something of a bug if shrinking could not remove them. A bug that needs a rare
 * part of the language shows beside many common ones, so only the first tier that applies names it,
 * and of the rarest tier only one word.
 */
static const char *const telling_words[][TIERS] = {
    {"transient selector encodeCall layout type immutable using try super modifier",
     "assembly calldata mapping struct bytes string delete push pop encode encodePacked decode "
     "emit",
     "for while"},
    /* In Yul. */
    {"verbatim_1i_1o keccak256", "stop return leave break continue",
     "for switch mload mstore8 mcopy tload tstore staticcall byte signextend exp sar sdiv smod "
     "addmod mulmod"},
};

static const char topic_words[] =
    "assembly transient immutable type enum mapping struct bytes string "
    "selector library modifier super try emit encodeCall layout";

/* Without numbers, which are mostly made-up names and offsets that change as a program shrinks. */
static void append_gist(struct buffer *out, struct text line)
{
    line = text_trim(line);
    for (size_t i = 0; i < smaller_of(line.size, LONGEST_GIST); i++)
        if (!isdigit((uint8_t)line.data[i]))
            buffer_append(out, &line.data[i], 1);
}

/* solc says where it gave up as "/solidity/libyul/File.cpp(12): Throw in function ...". */
static const char *gist_of_failure(struct arena *arena, const char *message)
{
    if (strncmp(message, HANG_MESSAGE, strlen(HANG_MESSAGE)) == 0)
        return COMPILER_HANG;
    struct buffer out = {0};
    buffer_append_string(&out, "internal error: ");
    const char *extension = strstr(message, ".h(");
    extension = extension ? extension : strstr(message, ".cpp");
    const char *what = strstr(message, "what: ");
    if (extension) {
        const char *name = extension;
        while (name > message && isalnum((uint8_t)name[-1]))
            name--;
        size_t size = strcspn(name, ") \n");
        buffer_printf(&out, "%.*s ", (int)(size + (name[size] == ')')), name);
    }
    struct text rest = text_of(what ? what + strlen("what: ") : extension ? "" : message);
    struct text line = text_trim(text_take_until(&rest, '\n'));
    append_gist(&out, line);
    if (line.size > 0 && line.data[line.size - 1] == ':') {
        rest = text_trim(rest);
        buffer_append_string(&out, " ");
        append_gist(&out, text_take_until(&rest, '\n'));
    }
    return text_taken_from(arena, &out);
}

const char *contrast_symptom(struct arena *arena, const struct contrast *contrast)
{
    if (contrast->culprit && contrast->kind == CONTRAST_COMPILER)
        return gist_of_failure(arena, contrast->culprit->message ? contrast->culprit->message : "");
    if (contrast->culprit)
        return arena_printf(arena, "broken identity: %s",
                            step_at(contrast->culprit, contrast)->broken_identity);
    return arena_printf(arena, "different %s", step_field_name(contrast->field));
}

/* A bit for each word of the list, if the main source has it. */
static uint64_t words_used(struct arena *arena, const solidity_context *context, const char *list)
{
    struct tokens tokens =
        tokens_of(arena, text_of_bytes(bytes_of_field(context->sources[0]->text)));
    struct text words = text_of(list);
    uint64_t used = 0;
    for (uint64_t bit = 1; words.size > 0; bit <<= 1) {
        struct bytes word = bytes_of_text(text_take_word(&words));
        for (size_t at = 0; at < tokens.count; at++)
            used |= bytes_equal(bytes_of_text(tokens.items[at].text), word) ? bit : 0;
    }
    return used;
}

static void append_telling_words(struct arena *arena, struct buffer *out,
                                 const solidity_context *context)
{
    const char *separator = ", with ";
    for (size_t row = 0, size = out->size; row < TIERS && out->size == size; row++) {
        const char *list = telling_words[context->is_yul != 0][row];
        struct text words = text_of(list);
        for (uint64_t used = words_used(arena, context, list); used; used >>= 1) {
            struct text word = text_take_word(&words);
            if (used & 1) {
                buffer_printf(out, "%s%.*s", separator, TEXT_ARGUMENTS(word));
                separator = " ";
                if (row == 0)
                    return;
            }
        }
    }
}

const char *cause_of_reduced(struct arena *arena, const solidity_context *context,
                             const struct contrast *contrast, const solidity_behaviour *actual)
{
    if (contrast->kind == CONTRAST_COMPILER)
        return contrast_symptom(arena, contrast);
    if (contrast->culprit)
        return arena_printf(arena, "%s in %s", contrast_symptom(arena, contrast),
                            contrast->culprit->build);
    /* Where a wrong value comes to light is chance, so the field is left out. */
    struct buffer out = {0};
    buffer_printf(&out, "%s differs", actual->build);
    if (step_at(actual, contrast)->is_malformed)
        buffer_append_string(&out, " on malformed calldata");
    else if (!strstr(actual->build, "+steps="))
        append_telling_words(arena, &out, context);
    return text_taken_from(arena, &out);
}

uint64_t topics_of(struct arena *arena, const solidity_context *context)
{
    return context->is_yul ? 0 : words_used(arena, context, topic_words);
}
