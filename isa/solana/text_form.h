/* The readable form of a message: protobuf's text format, with keys in base58 and data in compact
 * hex, as solana-conformance writes it. docs/solana.md has the rules. */
#pragma once

#include "isa/solana/tree.h"

/* Appends the children of `parent`, a message. */
void text_form_write(struct buffer *out, struct arena *arena, const struct node *parent);

/* Reads the children of `root`, a message. A failure starts with the line's number. */
bool text_form_read(struct arena *arena, struct text text, struct node *root, struct error *error);

/* What can be known of a text without its schema. */
struct text_outline {
    struct text heading; /* the comments before the first field */
    bool is_fixture;     /* rather than a Context alone */
    struct text entrypoint;
    struct text output; /* the whole field; if there is none, the empty end of the text */
};

struct text_outline text_form_outline(struct text text);

/* Whether `other` has the text's comments in their order, but for those in its output. */
bool text_form_comments_are_in(struct text text, struct text other);
