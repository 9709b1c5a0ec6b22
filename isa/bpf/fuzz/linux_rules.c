#include "isa/bpf/fuzz/linux_rules.h"

#include "isa/bpf/semantics.h"

enum {
    CALL_SPOILS = ARGUMENT_REGISTERS | 1
};

/* What holds before a line on every path to it, with a bit for each register. */
struct knowledge {
    bool is_reached;
    bool is_waiting; /* to be passed on */
    uint16_t numbers;
    uint16_t addresses;
};

static bool is_alu64(const struct bpf_form *form, enum bpf_operation operation)
{
    return form->kind == KIND_ALU && form->bits == 64 && form->operation == operation;
}

static unsigned source_of(const struct bpf_line *line)
{
    return line_has(line, FIELD_SRC) ? 1U << line->slots[0].src : 0;
}

/* The registers whose values the line computes with. */
static unsigned inputs_of(const struct bpf_line *line)
{
    const struct bpf_form *form = line->form;
    unsigned dst = line_has(line, FIELD_DST) ? 1U << line->slots[0].dst : 0;
    switch (form->kind) {
    case KIND_ALU:
        return source_of(line) |
               (form->operation == OP_MOV || form->operation == OP_SIGN_EXTEND ? 0 : dst);
    case KIND_BRANCH:
        return source_of(line) | dst;
    case KIND_STORE:
    case KIND_ATOMIC:
    case KIND_PACKET_LOAD:
        return source_of(line) | (form->operation == OP_COMPARE_EXCHANGE);
    default:
        return form->kind == KIND_EXIT;
    }
}

static bool is_sound(const struct bpf_line *line, struct knowledge known)
{
    const struct bpf_form *form = line->form;
    struct bpf_instruction instruction = line->slots[0];
    if (!known.is_reached || bpf_immediate_is_extreme(form, instruction.imm))
        return false;
    if (bpf_form_accesses_memory(form)) {
        unsigned base = bpf_base_register(form, instruction);
        if (!(known.addresses & 1U << base) ||
            (base == FRAME_POINTER && instruction.offset % (form->bits / 8) != 0))
            return false;
    }
    unsigned others = inputs_of(line) & ~known.numbers;
    bool carries_address = is_alu64(form, OP_MOV) || is_alu64(form, OP_ADD);
    return others == 0 || (carries_address && (others & ~known.addresses) == 0 &&
                           __builtin_popcount(others) == 1 &&
                           (form->operation == OP_MOV || source_of(line) != 1U << instruction.dst));
}

static struct knowledge after(const struct bpf_line *line, struct knowledge known)
{
    int written = bpf_written_register(line->form, line->slots[0]);
    if (written < 0)
        return known;
    bool is_address = line_is(line, KIND_ALU) && inputs_of(line) & known.addresses;
    unsigned lost =
        line_is(line, KIND_CALL) || line_is(line, KIND_PACKET_LOAD) ? CALL_SPOILS : 1U << written;
    known.numbers = (known.numbers & ~lost) | !is_address << written;
    known.addresses = (known.addresses & ~lost) | is_address << written;
    return known;
}

/* Knowledge only shrinks, a register at a time, so a line waits its turn a bounded number of times.
 */
struct flow {
    struct knowledge *known; /* for each line, and for the end */
    size_t *waiting;
    size_t waiting_count;
};

static void arrive(struct flow *flow, size_t at, struct knowledge arriving)
{
    struct knowledge *known = &flow->known[at];
    if (known->is_reached) {
        arriving.numbers &= known->numbers;
        arriving.addresses &= known->addresses;
        if (arriving.numbers == known->numbers && arriving.addresses == known->addresses)
            return;
    }
    if (!known->is_waiting)
        flow->waiting[flow->waiting_count++] = at;
    *known = arriving;
    known->is_waiting = true;
}

static void leave(struct flow *flow, const struct bpf_line *line, size_t at)
{
    struct knowledge here = flow->known[at];
    struct knowledge there = here;
    if (line_is(line, KIND_CALL) || line_is(line, KIND_WIDE_LOAD)) {
        there.numbers &= ARGUMENT_REGISTERS;
        there.addresses &= ARGUMENT_REGISTERS | 1U << FRAME_POINTER;
    }
    if (line->target != NO_LINE)
        arrive(flow, line->target, there);
    if (line_continues(line))
        arrive(flow, at + 1, after(line, here));
}

bool linux_rules_hold(struct arena *arena, const struct bpf_listing *listing)
{
    struct flow flow = {.known = ARENA_NEW(arena, struct knowledge, listing->count + 1),
                        .waiting = ARENA_NEW(arena, size_t, listing->count + 1)};
    arrive(&flow, 0,
           (struct knowledge){
               .is_reached = true, .numbers = 1U << 2, .addresses = 1U << 1 | 1U << FRAME_POINTER});
    while (flow.waiting_count > 0) {
        size_t at = flow.waiting[--flow.waiting_count];
        flow.known[at].is_waiting = false;
        if (at < listing->count)
            leave(&flow, &listing->lines[at], at);
    }
    for (size_t i = 0; i < listing->count; i++)
        if (!is_sound(&listing->lines[i], flow.known[i]))
            return false;
    return true;
}
