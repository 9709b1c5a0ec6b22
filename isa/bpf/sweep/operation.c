/* The `operation` and `pair` templates: set registers and memory, run one instruction or two, and
 * fold what was set into the checksum. */
#include "isa/bpf/semantics.h"
#include "isa/bpf/sweep/forms.h"
#include "isa/bpf/sweep/template.h"
#include "isa/bpf/sweep/window.h"

enum {
    NO_REGISTER = -1,
    GENERAL_REGISTERS = (1 << FRAME_POINTER) - 1,
    MARK_TAKEN = 0x1d,
    MARK_NOT_TAKEN = 0x2e00,
    ERASED = 0x5a,
};

struct step {
    const struct bpf_form *form;
    struct operands operands;
};

struct scene {
    struct step steps[2];
    int step_count;
    int guard; /* a register that is not 0, on which a branch skips the first step */

    enum state state;
    unsigned live; /* a bit for each register that is set */
    uint64_t values[REGISTER_COUNT];

    /* The steps share one access. */
    int base;
    int offset;
    struct window window;
    uint64_t old_value;
    bool stores_address;
};

uint32_t axes_without_operand(const struct point *point)
{
    const struct bpf_form *form = point_form(point, AXIS_FORM);
    bool accesses = bpf_form_accesses_memory(form);
    uint32_t axes = accesses ? 0 : ON(BASE) | ON(OFFSET) | ON(PLACE) | ON(SKEW);
    if (!bpf_form_has(form, FIELD_DST))
        axes |= ON(DST) | ON(LEFT);
    if (accesses && form->kind != KIND_LOAD)
        axes |= ON(DST);
    if (!bpf_form_has(form, FIELD_SRC) || form->kind == KIND_LOAD)
        axes |= ON(SRC) | ON(RIGHT);
    if (!bpf_form_has(form, FIELD_IMM) || form->kind == KIND_JUMP)
        axes |= ON(IMM);
    return form->operation == OP_COMPARE_EXCHANGE ? axes : axes | ON(MISMATCH);
}

static bool is_live(const struct scene *scene, int number)
{
    return scene->live & 1U << number;
}

static void give(struct scene *scene, int number, uint64_t value)
{
    scene->live |= 1U << number & GENERAL_REGISTERS;
    scene->values[number] = value;
}

static struct scene empty_scene(const struct point *point)
{
    struct scene scene = {
        .guard = NO_REGISTER,
        .state = point->at[AXIS_STATE],
        .base = NO_REGISTER,
        .offset = (int)point->at[AXIS_OFFSET],
        .old_value = point->at[AXIS_LEFT],
    };
    for (int number = 0; scene.state == STATE_WHOLE && number < FRAME_POINTER; number++)
        give(&scene, number, arbitrary_word(number));
    return scene;
}

static int written_register(const struct step *step)
{
    struct bpf_instruction fields = {.dst = step->operands.dst, .src = step->operands.src};
    return bpf_written_register(step->form, fields);
}

static bool add_step(const struct program *program, struct scene *scene, const struct point *point)
{
    const struct bpf_form *form = point_form(point, AXIS_FORM);
    uint32_t has = ~axes_without_operand(point);
    int dst = (int)point->at[AXIS_DST];
    int src = (int)point->at[AXIS_SRC];
    struct step *step = &scene->steps[scene->step_count++];
    *step = (struct step){form, {dst, src, scene->offset, point->at[AXIS_IMM]}};
    if (has & ON(SRC))
        give(scene, src, point->at[AXIS_RIGHT]);
    if (has & ON(DST))
        give(scene, dst, form->kind == KIND_LOAD ? arbitrary_word(dst) : point->at[AXIS_LEFT]);
    if (has & ON(MISMATCH))
        give(scene, 0, scene->old_value ^ point->at[AXIS_MISMATCH]);
    if (has & ON(BASE)) {
        scene->base = (int)point->at[AXIS_BASE];
        *(form->kind == KIND_LOAD ? &step->operands.src : &step->operands.dst) = scene->base;
        scene->stores_address = has & ON(SRC) && (src == scene->base || src == FRAME_POINTER);
    }
    bool computes_with_address = (has & ON(DST) && dst == FRAME_POINTER) ||
                                 (has & ON(SRC) && src == FRAME_POINTER && !(has & ON(BASE)));
    return !computes_with_address && written_register(step) != FRAME_POINTER &&
           !form_needs_platform(form) && form->operation != OP_CODE_ADDRESS &&
           program_can_test(program, form, point->at[AXIS_IMM]);
}

/* Linux lets only a whole address onto the stack, and follows it nowhere else. */
static bool can_store_address(const struct program *program, const struct scene *scene)
{
    const struct bpf_form *form = scene->steps[0].form;
    bool needs_stack = form->kind == KIND_ATOMIC || form->bits == 64;
    return program->scaffold == SCAFFOLD_64 && scene->base != FRAME_POINTER &&
           needs_stack == (scene->window.anchor == FRAME_POINTER);
}

static bool place_access(const struct program *program, struct scene *scene,
                         const struct point *point)
{
    if (scene->base == NO_REGISTER)
        return true;
    size_t size = 0;
    bool must_align = false;
    for (int i = 0; i < scene->step_count; i++) {
        const struct bpf_form *form = scene->steps[i].form;
        size = larger_of(size, bpf_form_accesses_memory(form) ? form->bits / 8 : 0);
        must_align |= form->kind == KIND_ATOMIC || form->group == GROUP_ACQUIRE_RELEASE;
    }
    if (!window_place(program, point, (int)size, must_align, &scene->window))
        return false;
    if (program->scaffold == SCAFFOLD_64)
        give(scene, scene->base, 0);
    else
        scene->live &= ~(1U << scene->base);
    if (!is_live(scene, scene->base) && written_register(&scene->steps[0]) == scene->base)
        return false;
    return !scene->stores_address || can_store_address(program, scene);
}

static int mark_of(int step)
{
    return BRANCH_MARKS + step * WORD_SIZE;
}

static bool is_lone_comparison(const struct scene *scene)
{
    const struct bpf_form *form = scene->steps[0].form;
    return scene->step_count == 1 && form->kind == KIND_BRANCH && bpf_form_has(form, FIELD_DST);
}

/* Another branch leaves a mark on the stack, unless it can pass over a change to the checksum. */
static bool leaves_mark(const struct scene *scene, int step)
{
    return scene->steps[step].form->kind == KIND_BRANCH && is_live(scene, CHECKSUM) &&
           !is_lone_comparison(scene);
}

static void set_register(struct program *program, const struct scene *scene, int number)
{
    if (number == scene->base)
        program_set_address(program, number, scene->window.anchor,
                            scene->window.target - scene->offset);
    else
        program_set(program, number, scene->values[number]);
}

static void set_scene(struct program *program, const struct scene *scene)
{
    if (program->origin == ORIGIN_MEMORY || scene->window.anchor == MEMORY_POINTER)
        program_restore_pointer(program);
    if (is_live(scene, CHECKSUM))
        EMIT(program, STORE, FRAME_POINTER, CHECKSUM, .offset = SAVED_CHECKSUM);
    if (scene->base != NO_REGISTER)
        window_fill(program, &scene->window, scene->old_value);
    for (int i = 0; i < scene->step_count; i++)
        if (leaves_mark(scene, i))
            EMIT(program, STORE_32_IMM, FRAME_POINTER, .offset = mark_of(i), .imm = MARK_TAKEN);
    for (int number = 0; number < FRAME_POINTER; number++)
        if (is_live(scene, number) && number != MEMORY_POINTER)
            set_register(program, scene, number);
    if (is_live(scene, MEMORY_POINTER)) {
        program_release_pointer(program);
        set_register(program, scene, MEMORY_POINTER);
    }
}

/* The wrong way leads to an exit. Paths that met again would double with each branch, and some
 * verifiers walk them all. */
static void run_lone_comparison(struct program *program, const struct scene *scene)
{
    const struct step *step = &scene->steps[0];
    struct operands operands = step->operands;
    bool has_src = bpf_form_has(step->form, FIELD_SRC);
    bool is_taken = bpf_condition_holds(step->form, scene->values[operands.dst],
                                        has_src ? scene->values[operands.src] : operands.imm);
    operands.offset = 1;
    program_emit_subject(program, step->form, operands);
    if (!is_taken)
        EMIT(program, JUMP, .offset = 1);
    /* After an exit all operands are set anew, so no verifier can fold one branch by another. */
    EMIT(program, EXIT, 0);
    program_fill(program, 1);
}

static void run_step(struct program *program, const struct scene *scene, int index)
{
    const struct step *step = &scene->steps[index];
    size_t pc = program_emit_subject(program, step->form, step->operands);
    if (step->form->kind != KIND_BRANCH)
        return;
    if (leaves_mark(scene, index))
        EMIT(program, STORE_32_IMM, FRAME_POINTER, .offset = mark_of(index), .imm = MARK_NOT_TAKEN);
    else
        program_fill(program, 1);
    program_aim(program, pc, program_here(program));
}

static void run_steps(struct program *program, const struct scene *scene)
{
    size_t skip = program_here(program);
    if (scene->guard != NO_REGISTER)
        EMIT(program, JUMP_UNLESS_IMM, .dst = scene->guard);
    run_step(program, scene, 0);
    if (scene->guard != NO_REGISTER)
        program_aim(program, skip, program_here(program));
    if (scene->step_count > 1)
        run_step(program, scene, 1);
}

/* An address differs from run to run, so it is checked by loading through it and then erased. */
static void replace_addresses(struct program *program, const struct scene *scene)
{
    const struct step *step = &scene->steps[0];
    const struct window *window = &scene->window;
    int base = scene->base;
    int offset = scene->offset;
    if (scene->stores_address && step->form->kind == KIND_STORE && window->size == WORD_SIZE) {
        EMIT(program, LOAD, base, FRAME_POINTER, .offset = window->target);
        offset = step->operands.src == FRAME_POINTER ? window->target : offset;
    }
    bool is_on_stack = window->anchor == FRAME_POINTER;
    if (scene->stores_address)
        program_emit(program, program_store_imm(program, window->size),
                     (struct operands){.dst = is_on_stack ? FRAME_POINTER : base,
                                       .offset = is_on_stack ? window->target : offset,
                                       .imm = ERASED});
    if (is_live(scene, base) && written_register(step) != base)
        EMIT(program, LOAD_BYTE, base, base, .offset = offset);
}

static void fold_registers(struct program *program, const struct scene *scene)
{
    unsigned folded = scene->state == STATE_WHOLE ? scene->live : 0;
    for (int i = 0; i < scene->step_count; i++) {
        int written = written_register(&scene->steps[i]);
        if (written != NO_REGISTER && scene->state == STATE_MEMORY)
            program_set_constant(program, written, 0);
        else if (written != NO_REGISTER)
            folded |= 1U << written;
    }
    if (scene->base != NO_REGISTER)
        folded |= scene->live & 1U << scene->base;
    for (int number = CHECKSUM + 1; number < FRAME_POINTER; number++)
        if (folded & 1U << number)
            program_fold(program, number);
}

static void fold_scene(struct program *program, const struct scene *scene)
{
    size_t start = program_here(program);
    if (scene->base != NO_REGISTER)
        replace_addresses(program, scene);
    fold_registers(program, scene);
    /* The base register now holds a byte of the window. */
    if (scene->base != NO_REGISTER)
        program_spread(program);
    if (scene->window.anchor == MEMORY_POINTER)
        program_restore_pointer(program);
    window_fold(program, &scene->window);
    for (int i = 0; i < scene->step_count; i++) {
        if (leaves_mark(scene, i)) {
            EMIT(program, LOAD_32, TEMPORARY, FRAME_POINTER, .offset = mark_of(i));
            program_fold(program, TEMPORARY);
        }
    }
    if (is_live(scene, CHECKSUM))
        program_fold_word(program, FRAME_POINTER, SAVED_CHECKSUM);
    if (program_here(program) > start)
        program_stir(program);
}

static bool play(struct program *program, struct scene *scene, const struct point *point)
{
    if (!place_access(program, scene, point))
        return false;
    set_scene(program, scene);
    if (is_lone_comparison(scene))
        run_lone_comparison(program, scene);
    else
        run_steps(program, scene);
    fold_scene(program, scene);
    return true;
}

static bool write_operation(struct program *program, const struct point *point)
{
    struct scene scene = empty_scene(point);
    return add_step(program, &scene, point) && play(program, &scene, point);
}

/* Takes the highest register that is not in `taken`. */
static int take_register(unsigned *taken)
{
    int number = FRAME_POINTER - 1;
    while (*taken & 1U << number)
        number--;
    *taken |= 1U << number;
    return number;
}

static bool write_pair(struct program *program, const struct point *point)
{
    uint64_t dst = point->at[AXIS_DST];
    uint64_t src = point->at[AXIS_SRC];
    uint64_t base = point->at[AXIS_BASE];
    enum link link = point->at[AXIS_LINK];
    if (base == dst || base == src || base == 0 || src == FRAME_POINTER)
        return false;
    unsigned taken = 1U << dst | 1U << src | 1U << base;
    struct point second = *point;
    second.at[AXIS_FORM] = point->at[AXIS_THEN];
    if (link == LINK_APART) {
        second.at[AXIS_DST] = take_register(&taken);
        second.at[AXIS_SRC] = take_register(&taken);
        second.at[AXIS_LEFT] = ~point->at[AXIS_LEFT];
        second.at[AXIS_RIGHT] += 2;
    } else if (link == LINK_CROSSED) {
        second.at[AXIS_DST] = src;
        second.at[AXIS_SRC] = dst;
    }
    /* Where both steps give a register its value, the first must win, so it is added last. */
    struct scene scene = empty_scene(point);
    if (!add_step(program, &scene, &second) || !add_step(program, &scene, point))
        return false;
    struct step then = scene.steps[0];
    scene.steps[0] = scene.steps[1];
    scene.steps[1] = then;
    if (link == LINK_ENTERED) {
        scene.guard = take_register(&taken);
        give(&scene, scene.guard, arbitrary_word(scene.guard));
    }
    return play(program, &scene, point);
}

#define OPERATION_KINDS                                                                            \
    (OF_KIND(ALU) | OF_KIND(WIDE_LOAD) | OF_KIND(LOAD) | OF_KIND(STORE) | OF_KIND(ATOMIC) |        \
     OF_KIND(BRANCH))
#define OPERATION_AXES                                                                             \
    (ON(FORM) | ON(DST) | ON(SRC) | ON(BASE) | ON(OFFSET) | ON(IMM) | ON(LEFT) | ON(RIGHT) |       \
     ON(MISMATCH) | ON(PLACE) | ON(STATE) | ON(ORIGIN))

const struct sweep_template operation_template = {
    .name = "operation",
    .kinds = OPERATION_KINDS,
    .axes = OPERATION_AXES | ON(SKEW) | ON(SCAFFOLD),
    .is_repeatable = true,
    .ignores = axes_without_operand,
    .write = write_operation,
};

const struct sweep_template pair_template = {
    .name = "pair",
    .kinds = OPERATION_KINDS,
    .axes = OPERATION_AXES | ON(THEN) | ON(LINK),
    .is_repeatable = true,
    .write = write_pair,
};
