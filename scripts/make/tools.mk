# SPDX-License-Identifier: GPL-2.0
# libperfregs and the perf-regs command. They need neither the kernel nor QEMU.

FUZZ_SECONDS ?= 60

# $(call build-tools,DIRECTORY,CMAKE OPTIONS,TARGETS)
build-tools = sh -c 'cmake -S $(TOP)/tools/perf-regs -B $(BUILD)/$(1) -G Ninja -DPERFREGS_WERROR=ON \
	-DCMAKE_CXX_COMPILER_LAUNCHER=ccache $(2) && ninja -C $(BUILD)/$(1) -j$(JOBS) $(3)'

.PHONY: tools tools-tests install bench-tools fuzz-reader

tools: $(BUILD)/bin/perf-regs ## Build libperfregs and perf-regs alone

$(BUILD)/bin/perf-regs: $(shell find $(TOP)/tools/perf-regs $(TOP)/tools/lib/perfregs -type f) | packages-tools
	@$(STAGE) tools $(call build-tools,tools,,perf-regs)
	@install -D $(BUILD)/tools/perf-regs $@

tools-tests: tools | packages-test
	@$(STAGE) tools-tests $(call build-tools,tools,-DPERFREGS_TESTS=ON,tests)

install: tools ## Install libperfregs and perf-regs under PREFIX
	@cmake --install $(BUILD)/tools --prefix '$(abspath $(PREFIX))'

bench-tools: tools stock-perf $(BUILD)/bin/perf $(BUILD)/bzImage $(BUILD)/bin/qemu-system-x86_64 examples
	@scripts/bench-tools

FUZZ_OPTIONS := -DCMAKE_CXX_COMPILER=clang++ -DPERFREGS_TESTS=ON -DPERFREGS_FUZZ=ON

fuzz-reader: | packages-tools packages-test ## Fuzz the perf.data reader for FUZZ_SECONDS
	@$(STAGE) reader-fuzzer $(call build-tools,fuzz-reader,$(FUZZ_OPTIONS),reader-fuzzer write-fixtures)
	@mkdir -p $(BUILD)/fuzz-reader/corpus
	@cd $(BUILD)/fuzz-reader/corpus && ../write-fixtures
	@cd $(BUILD)/fuzz-reader && $(STAGE) fuzz-reader ./reader-fuzzer corpus -max_len=8192 \
		-max_total_time=$(FUZZ_SECONDS) -timeout=60 -malloc_limit_mb=256
	@tail -n 1 $(BUILD)/logs/fuzz-reader.log

ALL += tools
BENCH += bench-tools
FUZZ += fuzz-reader
