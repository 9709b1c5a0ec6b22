#include "isa/bpf/assembler.h"
#include "isa/bpf/disassembler.h"
#include "isa/bpf/ebpf_elf.h"
#include "isa/support/random.h"
#include "tests/unit/unit.h"

static struct arena arena;

static bool assemble(const char *source, struct bpf_code *code, struct error *error)
{
    struct bpf_assembler assembler = {.arena = &arena, .dialect = DIALECT_EBPF};
    return bpf_assemble(&assembler, "a.asm", text_of(source), code, error);
}

static struct bpf_code assembled(const char *source)
{
    struct bpf_code code;
    struct error error;
    if (!assemble(source, &code, &error))
        fail_msg("%.80s: %s", source, error.message);
    return code;
}

static void assert_refused(const char *source, const char *message)
{
    struct bpf_code code;
    struct error error;
    if (assemble(source, &code, &error))
        fail_msg("%.80s: assembled", source);
    if (!strstr(error.message, message))
        fail_msg("%.80s: %s", source, error.message);
}

/* The words are worked out from RFC 9669: imm, offset, src, dst, opcode. */
TEST(what_people_type_has_the_right_encoding)
{
    static const struct {
        const char *source;
        uint64_t first_slot;
    } lines[] = {
        {"mov %r0,3", 0x00000003000000b7},
        {"MOV R9 3", 0x00000003000009b7},
        {"\tmov\tr1 ,\t%r10 ; why", 0x000000000000a1bf},
        {"exit // why: it is done", 0x0000000000000095},
        {"add64 r1, -0x1", 0xffffffff00000107},
        {"add32 r1, 0X10", 0x0000001000000104},
        {"add r1, 0xFFFFFFFF", 0xffffffff00000107},
        {"add r1, -2147483648", 0x8000000000000107},
        {"add r1, 010", 0x0000000a00000107},
        {"sdiv32 r1, r2", 0x000000000001213c},
        {"smod64 r1, 7", 0x0000000700010197},
        {"movsx1664 r1, r2", 0x00000000001021bf},
        {"swap64 r1", 0x00000040000001d7},
        {"be16 r1", 0x00000010000001dc},
        {"ldxw r0, [%r1 + 4]", 0x0000000000041061},
        {"ldxsh r0, [ r1 - 0x10 ]", 0x00000000fff01089},
        {"ldxdw r0,[r1+-8]", 0x00000000fff81079},
        {"stb [r10],1", 0x0000000100000a72},
        {"stxh [r1+0xffff], r2", 0x00000000ffff216b},
        {"lock add [r1], r2", 0x00000000000021db},
        {"LOCK  Fetch\txor32 [r1], r2", 0x000000a1000021c3},
        {"lock cmpxchg64 [r1], r2", 0x000000f1000021db},
        {"ldacqb r1, [r2]", 0x00000100000021d3},
        {"streldw [r1], r2", 0x00000110000021db},
        {"ldindh r3, 2", 0x0000000200003048},
        {"may_goto -1", 0x00000000ffff00e5},
        {"jsle32 r1, -1, + 2", 0xffffffff000201d6},
        {"ja32 +65536", 0x0001000000000006},
        {"self: ja self", 0x00000000ffff0005},
        {"jeq r1, r2, exit\nlddw r0, 1\nexit\nexit", 0x000000000002211d},
        {"call local f\nexit\nother: f:\nexit", 0x0000000100001085},
        {"call helper 5", 0x0000000500000085},
        {"call runtime 5", 0x0000000500002085},
        {"call helper %r3", 0x000000000000038d},
        {"callx r3", 0x000000000000038d},
        {".slot 0x1122334455667788", 0x1122334455667788},
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        uint64_t slot = bpf_slot_word(assembled(lines[i].source).slots[0]);
        if (slot != lines[i].first_slot)
            fail_msg("%s: 0x%016jx", lines[i].source, (uintmax_t)slot);
    }
}

TEST(nothing_is_cut_wrapped_or_dropped)
{
    static const char *const lines[][2] = {
        {"exit\n\nmov r11, 1", "a.asm:3: unknown register 'r11'"},
        {"mov r0, r-1", "not a number"},
        {"mov r0, 2147483648", "out of the signed 32-bit range"},
        {"mov r0, -0x80000001", "out of the signed 32-bit range"},
        {"mov r0, 0x100000000", "out of the signed 32-bit range"},
        {"lddw r0, 0x10000000000000000", "does not fit in 64 bits"},
        {"mov r0, 3x", "not a number"},
        {"mov r0, 8/2", "not a number"},
        {"mov r0, 1,000", "takes 2 operands, not 3"},
        {"mov r0", "takes 2 operands, not 1"},
        {"exit exit", "takes 0 operands, not 1"},
        {"lock add", "takes 2 operands, not 0"},
        {"lock", "unknown mnemonic"},
        {"movsx832 r0, 1", "unknown register '1'"},
        {"ldxb r0, [r1+32768]", "out of the signed 16-bit range"},
        {"ldxb r0, [r1+]", "no offset"},
        {"ldxb r0, [r1+1", "not an address"},
        {"ldxb r0, [r1+1+1]", "not a number"},
        {"ldxb r0, [r1]+1", "takes 2 operands, not 3"},
        {"ja +32768", "out of the signed 16-bit range"},
        {"ja nowhere", "'nowhere'"},
        {"a: exit\na: exit", "a.asm:2: label 'a' is also defined on line 1"},
        {"two words: exit", "not a label"},
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_refused(lines[i][0], lines[i][1]);
}

static const char *jump_over(const char *mnemonic, int distance)
{
    struct buffer source = {0};
    buffer_printf(&source, "%s far\n", mnemonic);
    for (int i = 0; i < distance; i++)
        buffer_append_string(&source, "exit\n");
    buffer_append_string(&source, "far: exit\n");
    const char *text = arena_copy(&arena, source.data, source.size);
    buffer_free(&source);
    return text;
}

TEST(a_label_must_be_within_reach)
{
    assert_int_equal(assembled(jump_over("ja", INT16_MAX)).slots[0].offset, INT16_MAX);
    assert_int_equal(assembled(jump_over("ja32", INT16_MAX + 1)).slots[0].imm, INT16_MAX + 1);
    assert_refused(jump_over("ja", INT16_MAX + 1), "a.asm:1: ");
}

static void fill_operands(const struct bpf_form *form, struct random *random,
                          struct bpf_instruction slots[2])
{
    static const int32_t edges[] = {0, 1, -1, 1025, -1025, INT16_MIN, INT32_MAX, INT32_MIN};
    int32_t number = edges[random_below(random, COUNT_OF(edges))];
    slots[0] = form->fixed;
    slots[1] = (struct bpf_instruction){0};
    if (bpf_form_has(form, FIELD_DST))
        slots[0].dst = random_below(random, REGISTER_COUNT);
    if (bpf_form_has(form, FIELD_SRC))
        slots[0].src = random_below(random, REGISTER_COUNT);
    if (bpf_form_has(form, FIELD_OFFSET))
        slots[0].offset = (int16_t)number;
    if (bpf_form_has(form, FIELD_IMM))
        slots[0].imm = number;
    if (form->operands[1] == OPERAND_IMM64)
        slots[1].imm = edges[random_below(random, COUNT_OF(edges))];
}

TEST(every_form_comes_back_under_its_own_mnemonic)
{
    struct random random = {0};
    struct buffer text = {0};
    FOR_EACH (form, bpf_forms, bpf_form_count) {
        for (int round = 0; round < 200 && bpf_form_is_in(form, DIALECT_EBPF); round++) {
            struct bpf_instruction slots[2];
            fill_operands(form, &random, slots);
            struct bpf_code code = {slots, bpf_form_slots(form)};
            buffer_clear(&text);
            bpf_disassemble(&text, DIALECT_EBPF, code, false);
            assert_memory_equal(text.data, form->mnemonic, strlen(form->mnemonic));
            struct bpf_code again = assembled(buffer_string(&text));
            if (!bytes_equal(bpf_code_bytes(again), bpf_code_bytes(code)))
                fail_msg("%s", buffer_string(&text));
        }
    }
    buffer_free(&text);
}

/* Mostly instructions of some dialect, with now and then something in an unused field. */
static struct bpf_code random_code(struct arena *scratch, struct random *random)
{
    enum {
        MOST_SLOTS = 20
    };
    struct bpf_instruction *slots = ARENA_NEW(scratch, struct bpf_instruction, MOST_SLOTS + 1);
    size_t count = 1 + random_below(random, MOST_SLOTS);
    for (size_t pc = 0; pc < count;) {
        const struct bpf_form *form = &bpf_forms[random_below(random, bpf_form_count)];
        fill_operands(form, random, &slots[pc]);
        if (random_one_in(random, 8)) {
            uint8_t *byte = (uint8_t *)&slots[pc] + random_below(random, (size_t)2 * SLOT_SIZE);
            *byte = random_next(random);
        }
        pc += bpf_form_slots(form);
    }
    return (struct bpf_code){slots, count};
}

TEST(any_code_comes_back_from_its_listing_in_every_dialect_and_from_its_object)
{
    struct arena scratch = {0};
    struct buffer text = {0};
    for (uint64_t seed = 0; seed < 30000; seed++) {
        struct random random = random_sequence(2, seed);
        arena_reset(&scratch);
        struct bpf_assembler assembler = {&scratch, seed % DIALECT_COUNT, .any_register = true};
        struct bpf_code code = random_code(&scratch, &random);
        struct bpf_code again;
        struct error error;
        buffer_clear(&text);
        bpf_disassemble(&text, assembler.dialect, code, random_one_in(&random, 2));
        if (!bpf_assemble(&assembler, "a.asm", buffer_text(&text), &again, &error))
            fail_msg("%s in\n%s", error.message, buffer_string(&text));
        if (!bytes_equal(bpf_code_bytes(again), bpf_code_bytes(code)))
            fail_msg("other bytes from\n%s", buffer_string(&text));
        struct bytes object = ebpf_elf_write(&scratch, code, seed % 2 ? "xdp" : ".text");
        assert_true(ebpf_elf_read(&scratch, object, NULL, &again, &error));
        assert_true(bytes_equal(bpf_code_bytes(again), bpf_code_bytes(code)));
    }
    buffer_free(&text);
    arena_free(&scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_people_type_has_the_right_encoding),
        cmocka_unit_test(nothing_is_cut_wrapped_or_dropped),
        cmocka_unit_test(a_label_must_be_within_reach),
        cmocka_unit_test(every_form_comes_back_under_its_own_mnemonic),
        cmocka_unit_test(any_code_comes_back_from_its_listing_in_every_dialect_and_from_its_object),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
