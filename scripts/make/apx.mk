# SPDX-License-Identifier: GPL-2.0
# The kselftest of the kernel's APX state, for tests/kernel/apx.sh.

.PHONY: apx-selftest
apx-selftest: $(BUILD)/apx/apx_state

$(BUILD)/apx/apx_state: tools/testing/selftests/x86/apx_state.c | linux-tree
	@mkdir -p $(@D)
	@$(STAGE) apx-selftest $(CC) -O2 -Wall -Wextra -Wno-unused-parameter -Werror \
		-I$(BUILD)/linux/tools/testing/selftests/x86 -o $@ $<
