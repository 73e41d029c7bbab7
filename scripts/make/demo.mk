# SPDX-License-Identifier: GPL-2.0
# The whole product in one go.

.PHONY: demo
demo: all $(BUILD)/examples/filter ## Build, record an AVX2 program in a guest, and show its registers
	@scripts/demo
