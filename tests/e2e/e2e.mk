TEST_PACKAGES += python3-markdown-it time
SLOW_TEST_PACKAGES += chromium

TEST_PROGRAMS += $(BUILD)/tests/mock
$(BUILD)/tests/mock: $(call objects_of,tests/e2e/mocks/mock.c) $(SDK)
	$(LINK)
