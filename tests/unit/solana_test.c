#include "isa/solana/features.h"
#include "isa/solana/mutator.h"
#include "tests/unit/solana_random.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

static const char elf_fixture[] = "metadata { fn_entrypoint: 'sol_compat_elf_loader_v1' }\n"
                                  "input { elf_data: '7f454c46' features { features: [1, 2] } }\n"
                                  "output { rodata_hash: 0x1234 text_cnt: 2 }\n";

TEST(keys_keep_their_leading_zeros)
{
    struct arena arena = {0};
    struct random random = {1};
    struct error error;
    for (size_t size = KEY_SIZE; size <= SIGNATURE_SIZE; size *= 2) {
        for (size_t zeros = 0; zeros <= size; zeros++) {
            uint8_t key[SIGNATURE_SIZE] = {0};
            for (size_t i = zeros; i < size; i++)
                key[i] = zeros % 2 ? 1 + random_below(&random, UINT8_MAX) : UINT8_MAX;
            struct bytes decoded;
            const char *text = base58_encode(&arena, (struct bytes){key, size});
            assert_int_equal(strspn(text, "1"), zeros);
            assert_true(base58_decode(&arena, text_of(text), &decoded, &error));
            assert_true(bytes_equal(decoded, (struct bytes){key, size}));
        }
    }
    arena_free(&arena);
}

static struct fixture read_back(struct arena *arena, struct fixture fixture,
                                enum fixture_encoding encoding, struct bytes *file)
{
    struct error error;
    *file = file_of_fixture(arena, fixture, encoding);
    assert_true(fixture_read(arena, "a.fix", *file, NULL, &fixture, &error));
    assert_int_equal(fixture.encoding, encoding);
    return fixture;
}

static struct fixture sample(struct arena *arena)
{
    struct fixture fixture;
    struct error error;
    assert_true(
        fixture_read(arena, "a.fix", bytes_of_text(text_of(elf_fixture)), NULL, &fixture, &error));
    return fixture;
}

/* Each copy has a block of its own, so that a sanitizer sees a read past its end. */
TEST(a_file_that_is_cut_short_never_gives_other_effects)
{
    struct arena arena = {0};
    struct fixture whole = sample(&arena);
    for (int encoding = ENCODING_PROTOBUF; encoding <= ENCODING_FLATBUFFERS; encoding++) {
        struct bytes file;
        read_back(&arena, whole, encoding, &file);
        for (size_t size = 1; size < file.size; size++) {
            struct bytes cut = {memcpy(must_reallocate(NULL, size), file.data, size), size};
            struct fixture part;
            struct error error;
            if (fixture_read(&arena, "a.fix", cut, NULL, &part, &error) && part.has_effects)
                assert_true(bytes_equal(part.effects, whole.effects));
            free((void *)cut.data);
        }
    }
    arena_free(&arena);
}

TEST(every_mutant_survives_the_text_form)
{
    struct arena arena = {0};
    struct fixture fixture = sample(&arena);
    struct test_case test = fixture_case(&arena, &fixture);
    struct random random = {1};
    size_t changes = 0;
    for (int i = 0; i < 500; i++) {
        struct bytes file;
        test = solana_mutate(&arena, &random, ALL_FEATURES, &test);
        changes += !bytes_equal(fixture.context, test.context);
        fixture.context = test.context;
        assert_true(
            bytes_equal(read_back(&arena, fixture, ENCODING_TEXT, &file).context, test.context));
    }
    assert_in_range(changes, 400, 500);
    arena_free(&arena);
}

TEST(a_fixture_of_any_harness_survives_text_and_protobuf)
{
    struct arena arena = {0};
    struct random random = {2};
    for (size_t i = 0; i < (size_t)60 * SOLANA_KIND_COUNT; i++) {
        const struct solana_harness *harness = &solana_harnesses[i % SOLANA_KIND_COUNT];
        struct fixture first = random_fixture(&arena, &random, harness);
        struct bytes file;
        struct fixture last = read_back(&arena, first, ENCODING_TEXT, &file);
        assert_ptr_equal(last.harness, harness);
        last = read_back(&arena, last, ENCODING_PROTOBUF, &file);
        assert_string_equal(last.harness->stem, harness->stem);
        assert_true(bytes_equal(last.context, first.context));
        assert_true(bytes_equal(last.effects, first.effects));
        arena_reset(&arena);
    }
    arena_free(&arena);
}

TEST(an_elf_fixture_survives_flatbuffers_if_they_can_hold_it)
{
    struct arena arena = {0};
    struct random random = {3};
    size_t held = 0;
    for (int i = 0; i < 500; i++) {
        struct fixture first =
            random_fixture(&arena, &random, &solana_harnesses[SOLANA_ELF_LOADER]);
        /* They always have a set of features, and their error is one byte. */
        struct test_case test = fixture_case(&arena, &first);
        solana_set_features(&arena, &test,
                            gates_with(&arena, solana_features_of(&arena, &test), 7, true));
        first.context = test.context;
        struct bytes file = file_of_fixture(&arena, first, ENCODING_FLATBUFFERS);
        const struct node *code = node_child(
            tree_parse(&arena, fixture_field(first.harness, FIXTURE_OUTPUT), first.effects),
            "err_code");
        assert_int_equal(file.size == 0, code && code->value > UINT8_MAX);
        if (file.size == 0)
            continue;
        struct fixture last = read_back(&arena, first, ENCODING_FLATBUFFERS, &file);
        assert_true(bytes_equal(last.context, first.context));
        assert_true(bytes_equal(last.effects, first.effects));
        held++;
    }
    assert_in_range(held, 100, 500);
    arena_free(&arena);
}

static void check_schema(const ProtobufCMessageDescriptor *message, size_t depth)
{
    assert_in_range(depth, 0, 10);
    assert_in_range(message->n_fields, 1, 64); /* for node_is_second_value() */
    FOR_EACH (field, message->fields, message->n_fields)
        if (field_is_message(field))
            check_schema(field->descriptor, depth + 1);
}

/* Every decoder recurses as deep as the schema lets it. */
TEST(no_message_holds_its_own_kind)
{
    FOR_EACH (harness, solana_harnesses, SOLANA_KIND_COUNT)
        check_schema(harness->fixture, 0);
}

TEST(a_gate_is_found_in_a_list_of_any_length)
{
    static const uint64_t ids[] = {1, 3, 5, 7, 9, 11, 13, 15, 17};
    for (size_t count = 0; count <= COUNT_OF(ids); count++)
        for (uint64_t id = 0; id < 20; id++)
            assert_int_equal(gates_contain((struct gates){ids, count}, id),
                             id % 2 == 1 && id < 2 * count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_keep_their_leading_zeros),
        cmocka_unit_test(a_file_that_is_cut_short_never_gives_other_effects),
        cmocka_unit_test(every_mutant_survives_the_text_form),
        cmocka_unit_test(a_fixture_of_any_harness_survives_text_and_protobuf),
        cmocka_unit_test(an_elf_fixture_survives_flatbuffers_if_they_can_hold_it),
        cmocka_unit_test(no_message_holds_its_own_kind),
        cmocka_unit_test(a_gate_is_found_in_a_list_of_any_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
