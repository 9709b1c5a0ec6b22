# `make` builds the runner and each plugin whose toolchain is here. It installs nothing.
# tests/tests.mk has `make conformance`, `make test` and `make lint`.

BUILD ?= build
CFLAGS ?= -O2 -g
LIBRARIES := libelf libprotobuf-c jansson libpcre2-8
# Few runs use these, and loading them as shared libraries would slow the start of all.
STATIC_LIBRARIES := hogweed nettle gmp libsecp256k1
# Set it to nothing where they come with no static archives.
STATIC_LINK ?= -Wl,-Bstatic
BUILD_PACKAGES := gcc libc6-dev pkg-config protobuf-c-compiler libprotobuf-c-dev libelf-dev \
	libjansson-dev libpcre2-dev libxxhash-dev nettle-dev libgmp-dev libsecp256k1-dev

ALL_CPPFLAGS = -D_GNU_SOURCE -I. -I$(BUILD)/generated $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -Wall -Wextra -fPIC -fno-semantic-interposition -ffunction-sections \
	-fdata-sections $(CFLAGS)
ALL_LDFLAGS = -Wl,--as-needed,--gc-sections $(LDFLAGS)
LIBRARY_FLAGS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) \
	$(STATIC_LINK) $(shell pkg-config --libs $(STATIC_LIBRARIES) 2>/dev/null) -Wl,-Bdynamic
LINK = mkdir -p $(@D) && $(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $(filter %.o,$^) \
	$(filter %.a,$^) $(LDLIBS) $(LIBRARY_FLAGS)

sources_in = $(sort $(shell find $(1) -name '*.c' -o -name '*.proto'))
objects_of = $(patsubst %.proto,$(BUILD)/objects/%.pb-c.o,$(1:%.c=$(BUILD)/objects/%.o))

RUNNER := $(BUILD)/bin/runner
BUNDLED := $(BUILD)/lib/lockstep
# isa/ and the SDK: all that a plugin needs, and half of the runner.
SDK := $(BUILD)/lib/liblockstep-sdk.a
SDK_SOURCES := $(call sources_in,isa plugins/sdk)
RUNNER_SOURCES := $(filter-out runner/library/% runner/repro/http_get/%,$(call sources_in,runner))
SCHEMA_HEADERS := $(patsubst %.proto,$(BUILD)/generated/%.pb-c.h,$(filter %.proto,$(SDK_SOURCES)))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-print-directory
# A -j on the command line wins. `clean` must not race with the goals after it.
ifeq ($(MAKELEVEL)$(filter clean,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

# Every object depends on this file, which is rewritten when the compiler or its flags change.
SETTINGS_FILE := $(BUILD)/settings
SETTINGS := $(strip $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) $(LDLIBS) $(LIBRARY_FLAGS))
ifneq ($(SETTINGS),$(strip $(file <$(SETTINGS_FILE))))
.PHONY: $(SETTINGS_FILE)
endif
$(SETTINGS_FILE):
	@missing=; \
	for tool in $(firstword $(CC)) pkg-config protoc-c; do \
		command -v $$tool >/dev/null || missing="$$missing $$tool"; done; \
	for library in $(LIBRARIES) $(STATIC_LIBRARIES); do \
		pkg-config --exists $$library 2>/dev/null || missing="$$missing $$library"; done; \
	test -z "$$missing" || { echo "Cannot build without:$$missing." \
		'`make conformance` installs them on Debian and Ubuntu, from: $(BUILD_PACKAGES)' >&2; false; }
	@mkdir -p $(@D) && echo '$(subst ','\'',$(SETTINGS))' >$@

$(RUNNER): $(call objects_of,$(RUNNER_SOURCES)) $(SDK)
	$(LINK)

# The suite that runs when no test is named.
$(RUNNER): | $(BUILD)/share/lockstep/tests
$(BUILD)/share/lockstep/tests:
	mkdir -p $(@D) && ln -sfn "$$PWD/tests" $@

$(SDK): $(call objects_of,$(SDK_SOURCES))
	mkdir -p $(@D) && $(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/objects/%.o: %.c $(SETTINGS_FILE) | $(SCHEMA_HEADERS)
	mkdir -p $(@D) && $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

# What EMBED_FILE reads.
$(foreach asset,$(shell find isa runner -name '*.css' -o -name '*.js' -o -name '*.sol'),$(eval \
	$(call objects_of,$(wildcard $(dir $(asset))*.c)): $(asset)))

$(BUILD)/objects/%.pb-c.o: $(BUILD)/generated/%.pb-c.c $(SETTINGS_FILE) | $(SCHEMA_HEADERS)
	mkdir -p $(@D) && $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c $< -o $@

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: %.proto | $(SETTINGS_FILE)
	mkdir -p $(@D) && protoc-c --c_out=$(BUILD)/generated $<

$(BUNDLED)/%/plugin.json: plugins/%/plugin.json
	mkdir -p $(@D) && cp $< $@

# Each plugins/NAME/plugin.mk says how $(call executable_of,NAME) is built. To be left out of `make`,
# it sets LEFT_OUT_NAME to the reason. It adds to TEST_PACKAGES what `make test` should install.
PLUGINS := $(patsubst plugins/%/plugin.mk,%,$(wildcard plugins/*/plugin.mk))
executable_of = $(BUNDLED)/$(1)/$(1)
define c_plugin
$(call executable_of,$(1)): $(call objects_of,$(wildcard plugins/$(1)/*.c)) $(2) $(SDK)
	$$(LINK)
endef
include $(PLUGINS:%=plugins/%/plugin.mk)
LEFT_OUT := $(foreach name,$(PLUGINS),$(if $(LEFT_OUT_$(name)),$(name)))

.SECONDEXPANSION:
.PHONY: all clean $(PLUGINS:%=plugin-%)
$(PLUGINS:%=plugin-%): plugin-%: $$(call executable_of,$$*) $(BUNDLED)/%/plugin.json

all: $(RUNNER) $(PLUGINS:%=$(BUNDLED)/%/plugin.json) \
		$(addprefix plugin-,$(filter-out $(LEFT_OUT),$(PLUGINS)))
	@$(foreach name,$(LEFT_OUT),echo 'Left out plugins/$(name): $(LEFT_OUT_$(name))';) true

clean:
	$(RM) -r $(BUILD)

include runner/library/library.mk
include runner/repro/repro.mk
include runner/install/install.mk
include tests/tests.mk

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
