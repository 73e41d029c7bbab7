# SPDX-License-Identifier: GPL-2.0
# The programs whose report is known by construction.

EXAMPLE_SOURCES := $(wildcard tools/perf-regs/examples/*.cc)
EXAMPLES := $(patsubst tools/perf-regs/examples/%.cc,$(BUILD)/examples/%,$(EXAMPLE_SOURCES))
EXAMPLE_FLAGS := -std=c++20 -O3 -g -Wall -Wextra -Werror -fno-omit-frame-pointer

.PHONY: examples
examples: $(EXAMPLES) ## Build the example programs, in build/examples

# Not through ccache, whose objects can name the sources of another checkout.
$(BUILD)/examples/%: tools/perf-regs/examples/%.cc tools/perf-regs/examples/example.h \
		scripts/make/examples.mk | packages-tools
	@mkdir -p $(@D)
	@$(STAGE) example-$* $(CXX) $(EXAMPLE_FLAGS) -o $@ $<

# The programs of tests/programs that are not scripts.
.PHONY: programs
programs: $(BUILD)/programs/damping

PROGRAM_FLAGS := -std=c++20 -O2 -g -mavx2 -mfma -DNDEBUG -Wall -Wextra -Werror -fno-omit-frame-pointer \
	-isystem /usr/include/eigen3

$(BUILD)/programs/%: tests/programs/%.cc scripts/make/examples.mk | packages-test
	@mkdir -p $(@D)
	@printf '%s\n' $(PROGRAM_FLAGS) >$(@D)/compile_flags.txt
	@$(STAGE) program-$* $(CXX) $(PROGRAM_FLAGS) -o $@ $<
