# SPDX-License-Identifier: GPL-2.0
# The programs whose report is known by construction.

EXAMPLE_SOURCES := $(wildcard tools/perf-regs/examples/*.cc)
EXAMPLES := $(patsubst tools/perf-regs/examples/%.cc,$(BUILD)/examples/%,$(EXAMPLE_SOURCES))
# The compiler must keep the instructions as they are written: neither vectorise nor fuse them.
EXAMPLE_FLAGS := -std=c++20 -O2 -g -Wall -Wextra -Werror -mavx2 -mfma -fno-tree-vectorize \
	-ffp-contract=off

.PHONY: examples
examples: $(EXAMPLES) ## Build the example programs, in build/examples

$(BUILD)/examples/%: tools/perf-regs/examples/%.cc tools/perf-regs/examples/example.h \
		scripts/make/examples.mk | packages-tools
	@mkdir -p $(@D)
	@$(STAGE) example-$* $(CXX) $(EXAMPLE_FLAGS) -o $@ $<
