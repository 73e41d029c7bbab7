# SPDX-License-Identifier: GPL-2.0
# The whole product in one go.

.PHONY: demo
# The kernel of the tests takes twice as long to build, and the demo needs none of its extras.
demo: $(or $(wildcard $(BUILD)/bzImage),$(BUILD)/bzImage-small) perf qemu tools $(BUILD)/examples/filter ## Build, record an AVX2 program in a guest, and show its registers
	@scripts/demo
