# The variants of mock.c. They are built as a user's library is, without this project's flags.
SOL_MOCK_plain := gcc
SOL_MOCK_faulty := gcc -DFAULTY
# For the benchmark: solana-conformance may initialise a library twice.
SOL_MOCK_lenient := gcc -DLENIENT
SOL_MOCK_large_tls := gcc -DLARGE_TLS
SOL_MOCK_threaded := gcc -DTHREADED -pthread
SOL_MOCK_no_symbols := gcc -fvisibility=hidden
SOL_MOCK_gcc_sanitized := gcc -DFAULTY -g -fsanitize=address,undefined
SOL_MOCK_clang_sanitized := clang -DFAULTY -g -fsanitize=address,undefined,fuzzer-no-link
SOL_MOCK_coverage := clang -fsanitize-coverage=trace-pc-guard,trace-cmp,pc-table,stack-depth

TEST_PACKAGES += gdb libclang-rt-dev
TEST_PROGRAMS += sol-compat-mocks

.PHONY: sol-compat-mocks
sol-compat-mocks: $(patsubst SOL_MOCK_%,$(BUILD)/tests/sol_compat/%.so,$(filter SOL_MOCK_%,$(.VARIABLES)))

$(BUILD)/tests/sol_compat/%.so: tests/sol_compat/mock.c
	mkdir -p $(@D) && $(SOL_MOCK_$*) -D_GNU_SOURCE -O1 -shared -fPIC -o $@ $<
