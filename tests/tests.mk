# The project's own checks. `conformance`, `test`, `test-slow` and `lint` install what they lack,
# then start make again so that it sees the new packages. `check` and `check-slow` install nothing.
#
# A tests/*/*.mk or a plugin.mk may add to:
#   TEST_PACKAGES        Debian packages that `make test` installs
#   SLOW_TEST_PACKAGES   those that only `make test-slow` needs
#   TEST_PROGRAMS        what must be built before the tests run
#   CMOCKA_TESTS         test programs beside those of tests/unit
#   SLOW_CHECKS          targets that `make test-slow` makes

# The system's Python is the one that sees the system's pytest.
PYTHON ?= /usr/bin/python3
PYTEST_FLAGS ?=
INSTALL_PACKAGES := sh tests/install-packages.sh
TEST_PACKAGES += libcmocka-dev python3-pytest python3-pytest-xdist clang libbpf-dev sudo \
	ca-certificates rust

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*_test.c))
RUNNER_PARTS := $(BUILD)/lib/runner-parts.a
CMOCKA_TESTS := $(UNIT_TESTS)

include $(wildcard tests/*/*.mk)

$(RUNNER_PARTS): $(call objects_of,$(filter-out runner/main.c,$(RUNNER_SOURCES)))
	mkdir -p $(@D) && $(RM) $@ && $(AR) rcs $@ $^

$(UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/objects/tests/unit/%.o $(RUNNER_PARTS) $(SDK)
	$(LINK) -lcmocka

PYTEST = LOCKSTEP_BUILD="$(abspath $(BUILD))" $(PYTHON) -m pytest -n auto tests/e2e $(PYTEST_FLAGS)

.PHONY: conformance test test-slow check check-unit check-slow check-conformance test-packages
conformance:
	@$(INSTALL_PACKAGES) $(BUILD_PACKAGES)
	@$(MAKE) -s check-conformance

test: test-packages
	@$(MAKE) -s check

test-slow: test-packages
	@$(INSTALL_PACKAGES) $(SLOW_TEST_PACKAGES)
	@$(MAKE) -s check-slow

test-packages:
	@$(INSTALL_PACKAGES) $(BUILD_PACKAGES) $(sort $(TEST_PACKAGES))

# Thousands of lines about passing cases would bury the rest.
check-conformance: $(RUNNER) plugin-model
	$(RUNNER) tests >$(BUILD)/conformance.txt; status=$$?; \
		grep -v '^PASS: \|^Test ' $(BUILD)/conformance.txt; exit $$status

check-unit: $(CMOCKA_TESTS)
	@status=0; for test in $^; do $$test || status=1; done; exit $$status

check: all $(TEST_PROGRAMS) check-unit
	$(PYTEST) -m 'not slow'

check-slow: all $(TEST_PROGRAMS) $(SLOW_CHECKS)
	$(PYTEST) -m slow

include .ci/lint.mk
