# What the tests of `runner generate` need, and its part of `make bench`.
NODE_TOOLS := $(BUILD)/tests/node
EXECUTED_PCS := $(BUILD)/tests/executed_pcs
TEST_PROGRAMS += $(NODE_TOOLS)/installed $(EXECUTED_PCS)

$(NODE_TOOLS)/installed: tests/generate/package.json
	mkdir -p $(@D) && cp $< $(@D) && npm install --prefix $(@D) --silent --no-audit --no-fund \
		--no-package-lock --ignore-scripts && touch $@

$(EXECUTED_PCS): $(call objects_of,tests/generate/executed_pcs.c) $(RUNNER_PARTS) $(SDK)
	$(LINK)

# SOLAR names a checkout of AGSolT/SolAR; without it, that benchmark is left out. With SOLAR_SEEDS,
# it also compares the algorithms over that many seeds.
SOLAR_DATA ?= ../shared/data/solar
PEERS += SOLAR SOLAR_DATA SOLAR_SEEDS

bench: $(NODE_TOOLS)/installed $(EXECUTED_PCS)
