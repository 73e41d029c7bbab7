# SPDX-License-Identifier: GPL-2.0
# The whole product in one go.

# The kernel of the tests takes twice as long to build, and the demo needs none of its extras.
DEMO_KERNEL := $(or $(wildcard $(BUILD)/bzImage),$(BUILD)/bzImage-small)

.PHONY: demo
# Two makes at once, so that one compiles while the other fetches, unpacks or configures.
demo: packages-build packages-tools ## Build, record an AVX2 program in a guest, and show its registers
	@printf '%s\n' '$(DEMO_KERNEL) perf' 'tools qemu $(BUILD)/examples/filter' | xargs -L 1 -P 2 $(MAKE)
	@scripts/demo
