include plugins/sdk/rust/cargo.mk

# Its crates take minutes to build, so a plain `make` only keeps it up to date.
ifeq ($(wildcard $(call executable_of,revm))$(filter plugin-revm check check-slow bench %/evm_speed %/revm_alone lint-% tidy/%,$(MAKECMDGOALS)),)
LEFT_OUT_revm := it takes two minutes to build; run make plugin-revm
else
$(eval $(call rust_plugin,revm))
endif

# Its Keccak is assembly that does not say that it needs no executable stack.
REVM_LDLIBS := -Wl,-z,noexecstack
$(call executable_of,revm): private LDLIBS += $(REVM_LDLIBS)
