/* eBPF's and sBPF's readers. What one accepts is also written and read back, run and shrunk. */
#include "isa/bpf/assembler.h"
#include "isa/bpf/disassembler.h"
#include "isa/bpf/ebpf.h"
#include "isa/bpf/ebpf_elf.h"
#include "isa/bpf/harness/data_file.h"
#include "isa/bpf/sbpf/model.h"
#include "isa/bpf/sbpf/sbpf.h"
#include "isa/bpf/sweep/plan.h"
#include "plugins/kernel/verifier_log.h"
#include "runner/cli/commands.h"
#include "runner/cli/program_input.h"
#include "tests/parsers/parser.h"

enum {
    LONGEST_TRACE = 16 * 1024,
    LARGEST_SWEPT_CASE = 256,
    MOST_POINTS = 50 * 1000,
    SMALL_BUDGET = 500,
    QUESTIONS = 12,
};

static struct text take_text(struct arena *arena, struct buffer *buffer)
{
    struct bytes copy = arena_copy_bytes(arena, buffer_bytes(buffer));
    buffer_free(buffer);
    return text_of_bytes(copy);
}

static struct test_case generated(struct arena *arena, struct random *random,
                                  const struct harness *harness)
{
    return harness->generate(arena, random, ALL_FEATURES);
}

/* Empty if it is in an ELF file that does not load. */
static struct bpf_code code_of(struct arena *arena, const struct test_case *test,
                               enum bpf_dialect *dialect)
{
    struct bpf_code code = {0};
    struct sbpf_input input = {0};
    struct error error;
    bool is_ebpf = test->harness == &ebpf_harness;
    bool is_open = is_ebpf ? ebpf_open_case(arena, test, &code, &(struct bytes){0}, &error)
                           : sbpf_open_case(arena, test, &input, &code, &error);
    *dialect = is_ebpf ? DIALECT_EBPF : sbpf_dialect(input.version);
    return is_open ? code : (struct bpf_code){0};
}

static bool is_still_short(struct buffer *trace)
{
    return trace->size < LONGEST_TRACE;
}

/* False if the run goes on. */
static bool trace_briefly(const struct test_case *test)
{
    struct buffer trace = {0};
    test->harness->trace(&trace, test, is_still_short);
    bool has_ended = is_still_short(&trace);
    buffer_free(&trace);
    return has_ended;
}

static bool keep_case(const struct case_file *file, const struct test_case *test)
{
    *(struct test_case *)file->owner = test_case_copy(file->arena, test);
    return false;
}

static struct test_case read_back(struct arena *arena, struct text text)
{
    struct test_case test;
    struct error error = {{0}};
    struct case_file file = {"again.data", bytes_of_text(text), .arena = arena, .emit = keep_case,
                             .owner = &test};
    require(data_file_read(&file, &error), error.message, text);
    return test;
}

static struct text written(struct arena *arena, const struct test_case *test)
{
    struct buffer file = {0};
    test->harness->write(&file, test);
    return take_text(arena, &file);
}

static bool expect_alike(const struct expectation *left, const struct expectation *right)
{
    return left->has_effects == right->has_effects && left->error == right->error &&
           (!left->has_effects || bytes_equal(left->effects, right->effects)) &&
           (!left->error_text || strcmp(left->error_text, right->error_text) == 0);
}

/* An eBPF object is written as its linked code. */
static struct bytes plain_context(struct arena *arena, const struct test_case *test)
{
    struct bpf_code code;
    struct bytes memory;
    if (test->harness != &ebpf_harness)
        return test->context;
    return ebpf_open_case(arena, test, &code, &memory, &(struct error){0})
               ? ebpf_case(arena, code, memory).context
               : (struct bytes){0};
}

static void use_case(struct arena *arena, const struct test_case *test)
{
    trace_briefly(test);
    test->harness->name_instructions(arena, test);
    struct bytes context = plain_context(arena, test);
    struct text text = written(arena, test);
    struct test_case again = read_back(arena, text);
    require(context.size == 0 || bytes_equal(again.context, context), "another Context", text);
    require(context.size == 0 || expect_alike(&test->expected, &again.expected),
            "another expectation", text);

    struct buffer file = {0};
    struct error error = {{0}};
    require(test->harness->rewrite(&file, text, &again.expected, &error), error.message, text);
    text = take_text(arena, &file);
    struct test_case recorded = read_back(arena, text);
    require(bytes_equal(recorded.context, again.context) &&
                expect_alike(&recorded.expected, &again.expected),
            "changed by recording what it expects", text);
}

static bool feed_data_file(struct arena *arena, struct bytes input)
{
    return feed_test_file(arena, "a.data", input, use_case);
}
PARSER(data_file, .feed = feed_data_file, .seed_files = "tests/{ebpf,sbpf}/*/*.data");

static void trace_small_case(struct arena *arena, const struct test_case *test)
{
    if (test->context.size > LARGEST_SWEPT_CASE)
        return;
    trace_briefly(test);
    struct text text = written(arena, test);
    require(bytes_equal(read_back(arena, text).context, test->context), "another Context", text);
}

static bool feed_sweep(struct arena *arena, struct bytes input)
{
    struct plan plan;
    struct case_file file = {"a.sweep", input, .arena = arena};
    if (!plan_read(&file, &plan, &(struct error){0}))
        return false;
    /* It may try them all before it has a case. */
    size_t points = 0;
    FOR_EACH (sweep, plan.sweeps, plan.sweep_count)
        points += sweep_point_count(sweep) * plan.dialect_count;
    return points > MOST_POINTS || feed_test_file(arena, file.path, input, trace_small_case);
}

/* The start of a file of the suite, and one of its sweeps. */
static struct bytes make_sweep(struct arena *arena, struct random *random)
{
    struct inputs files = inputs_in_files(arena, "tests/{ebpf,sbpf}/sweeps/*.sweep");
    const char *file = (const char *)files.items[random_below(random, files.count)].data;
    const char *first = strstr(file, "\nsweep ");
    const char *chosen = strstr(first + random_below(random, strlen(first)), "\nsweep ");
    chosen = chosen ? chosen : first;
    const char *end = strstr(chosen + 1, "\n\n");
    return bytes_of_text(text_of(arena_printf(arena, "%.*s%.*s", (int)(first - file), file,
                                              (int)(end ? end - chosen : INT32_MAX), chosen)));
}
PARSER(sweep_file, .feed = feed_sweep, .make_seed = make_sweep);

static bool feed_instr_file(struct arena *arena, struct bytes input)
{
    return feed_test_file(arena, input.size % 2 ? "v0/a.instr" : "v2/a.instr", input, use_case);
}

static struct bytes make_instr_file(struct arena *arena, struct random *random)
{
    uint8_t opcode = bpf_forms[random_below(random, bpf_form_count)].fixed.opcode;
    return bytes_of_text(text_of(arena_printf(
        arena,
        "input=0011223344556677 region_boundary=4 region_boundary=8 # two\n"
        "$ op=%02x dst=1 src=2 off=fffe imm=7 r1=400000002 r2=5 : ok r1=9\n$ r2=0 : err $ : vfy\n",
        opcode)));
}
PARSER(instr_file, .feed = feed_instr_file, .make_seed = make_instr_file);

static bool assemble(struct arena *arena, enum bpf_dialect dialect, struct text source,
                     struct bpf_code *code, struct error *error)
{
    struct bpf_assembler assembler = {.arena = arena, .dialect = dialect, .any_register = true};
    return bpf_assemble(&assembler, "a.asm", source, code, error);
}

static void assemble_again(struct arena *arena, enum bpf_dialect dialect, struct bpf_code code)
{
    struct buffer listing = {0};
    bpf_disassemble(&listing, dialect, code, code.count % 2);
    struct text text = take_text(arena, &listing);
    struct bpf_code again;
    struct error error = {{0}};
    require(assemble(arena, dialect, text, &again, &error), error.message, text);
    require(bytes_equal(bpf_code_bytes(again), bpf_code_bytes(code)), "other bytes", text);
}

static bool feed_assembly(struct arena *arena, struct bytes input)
{
    bool is_accepted = false;
    for (enum bpf_dialect dialect = 0; dialect < DIALECT_COUNT; dialect++) {
        struct bpf_code code;
        if (assemble(arena, dialect, text_of_bytes(input), &code, &(struct error){0})) {
            assemble_again(arena, dialect, code);
            is_accepted = true;
        }
    }
    return is_accepted;
}

static struct bpf_code make_code(struct arena *arena, struct random *random,
                                 enum bpf_dialect *dialect)
{
    const struct harness *harness = random_one_in(random, 2) ? &ebpf_harness : &sbpf_harness;
    struct test_case test = generated(arena, random, harness);
    return code_of(arena, &test, dialect);
}

static struct bytes make_assembly(struct arena *arena, struct random *random)
{
    enum bpf_dialect dialect;
    struct bpf_code code = make_code(arena, random, &dialect);
    struct buffer source = {0};
    buffer_append_string(&source, "top: JEQ r1 -0x1 exit ; why\ncall local end // and why\n");
    bpf_disassemble(&source, dialect, code, false);
    buffer_append_string(&source, "ldxb r0, [ r1 - 2 ]\nend:\n ja top\nexit\n");
    return bytes_of_text(take_text(arena, &source));
}
PARSER(bpf_assembly, .feed = feed_assembly, .make_seed = make_assembly);

static bool feed_bytecode(struct arena *arena, struct bytes input)
{
    bool is_accepted = false;
    for (enum bpf_dialect dialect = 0; dialect < DIALECT_COUNT; dialect++) {
        struct arguments arguments = {.arena = arena};
        struct loaded_program program;
        struct error error;
        char *words[] = {"--isa", (char *)bpf_dialect_name(dialect), NULL};
        if (!arguments_parse(&arguments, &disasm_command, words, &error) ||
            !read_dialect_flag(&arguments, &program, &error) ||
            !read_program(&arguments, &(struct program_input){"a", .contents = input}, &program,
                          &error))
            continue;
        assemble_again(arena, dialect, program.code);
        is_accepted = true;
    }
    return is_accepted;
}

static struct bytes make_bytecode(struct arena *arena, struct random *random)
{
    struct bytes raw = bpf_code_bytes(make_code(arena, random, &(enum bpf_dialect){0}));
    if (random_one_in(random, 2))
        return raw;
    struct buffer hex = {0};
    buffer_append_hex_rows(&hex, raw, SLOT_SIZE);
    return bytes_of_text(take_text(arena, &hex));
}
PARSER(bpf_bytecode, .feed = feed_bytecode, .make_seed = make_bytecode);

static bool feed_ebpf_elf(struct arena *arena, struct bytes input)
{
    struct bpf_code code;
    struct bpf_code again;
    struct error error = {{0}};
    if (!ebpf_elf_read(arena, input, NULL, &code, &error))
        return false;
    require(ebpf_elf_read(arena, ebpf_elf_write(arena, code, ".text"), NULL, &again, &error) &&
                bytes_equal(bpf_code_bytes(again), bpf_code_bytes(code)),
            "other code from our own object", text_of(error.message));
    struct test_case test = ebpf_case(arena, code, bytes_of_text(text_of("memory")));
    trace_briefly(&test);
    return true;
}

static struct bytes make_ebpf_elf(struct arena *arena, struct random *random)
{
    struct test_case test = generated(arena, random, &ebpf_harness);
    return ebpf_elf_write(arena, code_of(arena, &test, &(enum bpf_dialect){0}), "xdp");
}
PARSER(ebpf_elf, .feed = feed_ebpf_elf, .make_seed = make_ebpf_elf);

static void run_sbpf_briefly(struct arena *arena, struct sbpf_input input)
{
    static struct sbpf_scratch scratch;
    input.compute_budget = smaller_of(input.compute_budget, SMALL_BUDGET);
    sbpf_model_effects(arena, input, &scratch);
    require(!scratch.stack.touched && !scratch.heap.touched, "dirty scratch", text_of(""));
}

static bool feed_sbpf_elf(struct arena *arena, struct bytes input)
{
    struct sbpf_input loading = sbpf_input_of_elf(input);
    struct sbpf_program program;
    struct sbpf_program again;
    struct bytes file;
    struct error error = {{0}};
    loading.deploy_checks = true;
    run_sbpf_briefly(arena, loading);
    loading.deploy_checks = false;
    run_sbpf_briefly(arena, loading);
    if (!sbpf_program_of_input(arena, &loading, &program, &error))
        return false;
    program.elf.size = 0;
    if (program.entry_pc >= program.code.count ||
        !sbpf_program_to_elf(arena, &program, &file, &error))
        return true;
    loading.program = file;
    require(sbpf_program_of_input(arena, &loading, &again, &error) &&
                bytes_equal(bpf_code_bytes(again.code), bpf_code_bytes(program.code)) &&
                again.entry_pc == program.entry_pc,
            "other code from our own file", text_of(error.message));
    return true;
}

static struct bytes make_sbpf_elf(struct arena *arena, struct random *random)
{
    struct sbpf_input input;
    struct error error;
    struct test_case test;
    do
        test = generated(arena, random, &sbpf_harness);
    while (!sbpf_open_case(arena, &test, &input, &(struct bpf_code){0}, &error) || !input.is_elf);
    return input.program;
}
PARSER(sbpf_elf, .feed = feed_sbpf_elf, .make_seed = make_sbpf_elf);

/* Yes to the first question, and then as the candidate's size has it. */
static bool diverges(const struct oracle *oracle, const struct test_case *candidate)
{
    return (*(size_t *)oracle->owner)++ == 0 || candidate->context.size % 3 != 0;
}

static bool is_spent(const struct oracle *oracle)
{
    return *(const size_t *)oracle->owner >= QUESTIONS;
}

static void shrink_briefly(struct arena *arena, const struct test_case *test)
{
    struct oracle oracle = {diverges, is_spent, .owner = &(size_t){0}};
    if (trace_briefly(test))
        test->harness->shrink(arena, test, ALL_FEATURES, &oracle);
}

static bool feed_ebpf_context(struct arena *arena, struct bytes input)
{
    shrink_briefly(arena, &(struct test_case){.harness = &ebpf_harness, .context = input});
    return ebpf_decode_input(arena, input, &(struct ebpf_input){0}, &(struct error){0});
}

static struct bytes make_ebpf_context(struct arena *arena, struct random *random)
{
    return generated(arena, random, &ebpf_harness).context;
}
PARSER(ebpf_context, .feed = feed_ebpf_context, .make_seed = make_ebpf_context);

static bool feed_sbpf_context(struct arena *arena, struct bytes input)
{
    struct sbpf_input decoded;
    if (!sbpf_decode_input(arena, input, &decoded, &(struct error){0}))
        return false;
    run_sbpf_briefly(arena, decoded);
    decoded.compute_budget = smaller_of(decoded.compute_budget, SMALL_BUDGET);
    struct test_case test = sbpf_case(arena, &decoded);
    shrink_briefly(arena, &test);
    return true;
}

static struct bytes make_sbpf_context(struct arena *arena, struct random *random)
{
    return generated(arena, random, &sbpf_harness).context;
}
PARSER(sbpf_context, .feed = feed_sbpf_context, .make_seed = make_sbpf_context);

/* Only text: nothing here reaches the kernel. */
static bool feed_verifier_log(struct arena *arena, struct bytes input)
{
    (void)arena;
    return verifier_log_explain(text_of_bytes(input), &(struct error){0});
}

static struct bytes make_verifier_log(struct arena *arena, struct random *random)
{
    const char *reason = random_one_in(random, 2) ? "R3 !read_ok" : "unreachable insn 12\nand more";
    return bytes_of_text(text_of(ARENA_JOIN(
        arena, "func#0 @0\nLive regs before insn:\n  0: (18) r1 = 0x0\n11: (bf) r0 = r3\n", reason,
        "\nprocessed 4 insns (limit 1000000)\n")));
}
PARSER(verifier_log, .feed = feed_verifier_log, .make_seed = make_verifier_log);
