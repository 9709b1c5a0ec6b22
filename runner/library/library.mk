# liblockstep, static and shared. Both export only the functions that lockstep.h declares.

VERSION := $(shell sed -n 's/.*LOCKSTEP_VERSION "\(.*\)"/\1/p' runner/support/version.h)
SONAME := liblockstep.so.0
# The library finds the bundled plugins and the installed suite under the prefix it was built for.
PREFIX ?= /usr/local
LIBRARY_BUILD := $(BUILD)/library
LIBRARY_FILES := $(addprefix $(LIBRARY_BUILD)/,liblockstep.a $(SONAME))
LIBRARY_API := $(call objects_of,runner/library/lockstep.c)
LIBRARY_PARTS := $(call objects_of,$(filter-out runner/main.c runner/cli/%,$(RUNNER_SOURCES))) $(SDK)

.PHONY: library library-prefix
library: $(LIBRARY_FILES)

# This header changes only when the prefix does.
$(BUILD)/generated/library_home.h: library-prefix
	@mkdir -p $(@D) && line='#define LIBRARY_HOME "$(PREFIX)"' && \
		{ echo "$$line" | cmp -s - $@ || echo "$$line" >$@; }
$(LIBRARY_API): $(BUILD)/generated/library_home.h

$(BUILD)/tests/library_test: $(LIBRARY_API)
$(BUILD)/objects/docs/example.o tidy/docs/example.c: private ALL_CPPFLAGS += -Irunner/library

$(LIBRARY_BUILD)/exports: runner/library/lockstep.h
	mkdir -p $(@D) && grep -o '\<lockstep_[a-z_]*(' $< | tr -d '(' | grep -v _callback | sort -u >$@

# One object that holds what the API reaches, and hides all else.
$(LIBRARY_BUILD)/lockstep.o: $(LIBRARY_API) $(LIBRARY_PARTS) $(LIBRARY_BUILD)/exports
	$(LD) -r --gc-sections $$(sed 's/^/--require-defined=/' $(@D)/exports) -o $@ $(filter %.o %.a,$^)
	objcopy --keep-global-symbols=$(@D)/exports $@

$(LIBRARY_BUILD)/liblockstep.a: $(LIBRARY_BUILD)/lockstep.o
	$(RM) $@ && $(AR) rcs $@ $^

$(LIBRARY_BUILD)/$(SONAME): $(LIBRARY_BUILD)/lockstep.o
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -shared -Wl,-soname,$(SONAME) -o $@ $< \
		$$(pkg-config --libs $(LIBRARIES) $(STATIC_LIBRARIES))
