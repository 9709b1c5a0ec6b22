# `make fuzz` runs libFuzzer on each parser in turn, under ASan and UBSan. Corpora and crashing inputs
# stay in $(FUZZ_BUILD). Copy a crashing input to tests/parsers/found/NAME to make it a test.
FUZZ_PARSERS ?=
FUZZ_SECONDS ?= 20
FUZZ_FLAGS ?= -max_len=8192 -timeout=10 -rss_limit_mb=1024
FUZZ_BUILD := $(BUILD)/fuzz
FUZZER := $(FUZZ_BUILD)/tests/libfuzzer
PARSER_OBJECTS := $(call objects_of,tests/parsers/parser.c $(wildcard tests/parsers/targets/*.c) \
	plugins/kernel/verifier_log.c)

CMOCKA_TESTS += $(BUILD)/tests/parsers
SLOW_CHECKS += fuzz

$(BUILD)/tests/parsers: $(BUILD)/objects/tests/parsers/replay.o $(PARSER_OBJECTS) $(RUNNER_PARTS) $(SDK)
	$(LINK) -lcmocka

$(BUILD)/tests/libfuzzer: $(BUILD)/objects/tests/parsers/libfuzzer.o $(PARSER_OBJECTS) \
		$(RUNNER_PARTS) $(SDK)
	$(LINK) -fsanitize=fuzzer

.PHONY: fuzz
fuzz:
	@$(INSTALL_PACKAGES) $(BUILD_PACKAGES) clang libclang-rt-dev
	@$(MAKE) -s $(FUZZER) BUILD=$(FUZZ_BUILD) CC=clang \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	@status=0; for parser in $(or $(FUZZ_PARSERS),$$($(FUZZER))); do \
		out=$(FUZZ_BUILD)/$$parser; printf '%s: ' $$parser; \
		if PARSER=$$parser CORPUS=$$out $(FUZZER) $$out -artifact_prefix=$$out- \
			-max_total_time=$(FUZZ_SECONDS) $(FUZZ_FLAGS) >$$out.log 2>&1; \
		then tail -n 1 $$out.log; else tail -n 60 $$out.log; status=1; fi; \
	done; exit $$status
