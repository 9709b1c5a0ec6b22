# `make lint` runs every linter. Each can also be made alone, such as `make lint-format`, and
# `make tidy/runner/cli/run.c` runs clang-tidy on one file.

LINT_PACKAGES := clang-format clang-tidy shellcheck python3-venv rust-lint
LINT_TOOLS := $(BUILD)/lint-tools
LINTERS += lint-format lint-includes lint-tidy lint-python lint-shell lint-rust

find_files = $(sort $(shell find .ci docs isa plugins runner tests -name target -prune -o \
	-name '$(1)' -print 2>/dev/null))
# A plugin that is left out has no headers or crates here to be checked against.
find_built_files = $(filter-out $(addsuffix /%,$(LEFT_OUT:%=plugins/%)),$(call find_files,$(1)))
TIDY_FILES := $(call find_built_files,*.c)
TYPED_PYTHON = $(filter-out tests/e2e/%,$(call find_files,*.py))

.PHONY: lint $(LINTERS) $(TIDY_FILES:%=tidy/%)
lint:
	@$(INSTALL_PACKAGES) $(BUILD_PACKAGES) $(sort $(TEST_PACKAGES)) $(LINT_PACKAGES)
	@$(MAKE) -s --keep-going --output-sync $(LINTERS)

lint-format:
	clang-format --dry-run --Werror $(call find_files,*.[ch])

# tsort fails on a loop among the folders.
lint-includes:
	grep -rE --include='*.[ch]' '^#include "(isa|plugins|runner)/' isa plugins runner | \
		sed -E 's|/[^/]*:#include "| |; s|/[^/]*$$||' | tsort >/dev/null
	! grep -rE '^#include "(runner|plugins)/' isa
	! grep -r '^#include "runner/' plugins

lint-tidy: $(TIDY_FILES:%=tidy/%)

$(LINT_TOOLS)/installed: .ci/requirements.txt
	$(PYTHON) -m venv $(@D) && $(@D)/bin/pip install --quiet -r $< && touch $@

lint-python: $(LINT_TOOLS)/installed
	$(LINT_TOOLS)/bin/ruff check --quiet --no-cache .
	$(LINT_TOOLS)/bin/ruff format --quiet --no-cache --diff $(call find_files,*.py)
	$(if $(TYPED_PYTHON),$(LINT_TOOLS)/bin/mypy --strict --no-error-summary \
		--cache-dir $(LINT_TOOLS)/cache $(TYPED_PYTHON))

lint-shell:
	shellcheck $(wildcard .ci/run) $(call find_files,*.sh)

# `cargo clippy` would compile every dependency again; this way they come from the plugins' builds.
lint-rust:
	$(foreach manifest,$(call find_files,Cargo.toml),\
		$(CARGO) fmt --check --manifest-path $(manifest) &&) true
	$(foreach manifest,$(call find_built_files,Cargo.toml),RUSTC_WORKSPACE_WRAPPER=clippy-driver \
		$(CARGO) rustc --quiet --release --locked --crate-type rlib --manifest-path $(manifest) \
			--target-dir $(CARGO_TARGET_DIR) -- --deny warnings &&) true

# The object brings the generated and fetched headers that the file needs.
$(TIDY_FILES:%=tidy/%): tidy/%.c: $(BUILD)/objects/%.o
	clang-tidy --quiet $*.c -- $(ALL_CPPFLAGS) -std=gnu11 -Wall -Wextra
