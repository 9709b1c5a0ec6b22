# `make bench` measures the figures of docs/performance.md; BENCH_FLAGS='--only PART...' chooses among
# tests/bench/parts. A comparison with a peer is made if its variables are set.
PEER_TESTS ?= ../shared/data/bpf_conformance/tests
PEERS := PEER_TESTS PEER_RUNNER PEER_UBPF_PLUGIN PEER_KERNEL_PLUGIN \
	PEER_SOLANA_CONFORMANCE SOLANA_TARGET CAMPAIGN_SECONDS
BENCH_FLAGS ?=

.PHONY: bench
bench: all sol-compat-mocks
	@$(INSTALL_PACKAGES) time
	@$(PYTHON) tests/bench/bench.py --build $(BUILD) $(BENCH_FLAGS) \
		$(foreach name,$(PEERS),$(if $($(name)),--peer '$(name)=$($(name))'))

bench: $(BUILD)/tests/library_run $(BUILD)/tests/faulty_model
$(BUILD)/tests/library_run: $(BUILD)/objects/tests/bench/library_run.o $(LIBRARY_API) \
		$(RUNNER_PARTS) $(SDK)
	$(LINK)
