/* The commonest ways in which Linux's verifier is stricter than RFC 9669. A reduced program keeps
 * to them if the original did, so that the kernel can confirm it. */
#pragma once

#include "isa/bpf/fuzz/listing.h"

/* Also on paths that a run does not take: no register is read before it is written, addresses come
 * from r1 or r10 and are only moved and added to, accesses through r10 are aligned, and no
 * immediate is extreme. */
bool linux_rules_hold(struct arena *arena, const struct bpf_listing *listing);
