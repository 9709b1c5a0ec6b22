# The EVM's part of `make bench`. STATE_TESTS is a tar archive of Ethereum's state tests.
EVM_SPEED := $(BUILD)/tests/evm_speed $(BUILD)/tests/revm_alone
STATE_TESTS ?= ../shared/data/ethereum-state-tests.tar.xz
PEERS += STATE_TESTS

$(EVM_SPEED): private LDLIBS += $(REVM_LDLIBS) -lm
$(EVM_SPEED): $(BUILD)/tests/%: $(BUILD)/objects/tests/evm_speed/%.o \
		$(BUILD)/lib/liblockstep-revm.a $(RUNNER_PARTS) $(SDK)
	$(LINK)

ifeq ($(LEFT_OUT_revm),)
bench: $(EVM_SPEED)
endif
