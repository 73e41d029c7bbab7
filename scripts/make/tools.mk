# SPDX-License-Identifier: GPL-2.0
# libperfregs and the perf-regs command. They need neither the kernel nor QEMU.

FUZZ_SECONDS ?= 60

# $(call build-tools,DIRECTORY,CMAKE OPTIONS,TARGETS[,PROJECT])
build-tools = sh -c 'cmake -S $(TOP)/tools/$(or $(4),perf-regs) -B $(BUILD)/$(1) -G Ninja -DPERFREGS_WERROR=ON \
	-DCMAKE_CXX_COMPILER_LAUNCHER=ccache $(2) && ninja -C $(BUILD)/$(1) -j$(JOBS) $(3)'

.PHONY: tools tools-tests library-alone install bench-tools bench-record fuzzers fuzz-reader fuzz-elf fuzz-code fuzz-instruction

tools: $(BUILD)/bin/perf-regs ## Build libperfregs and perf-regs alone

$(BUILD)/bin/perf-regs: $(shell find $(TOP)/tools/perf-regs $(TOP)/tools/lib/perfregs -type f) | packages-tools
	@$(STAGE) tools $(call build-tools,tools,,perf-regs)
	@install -D $(BUILD)/tools/perf-regs $@

tools-tests: tools | packages-test
	@$(STAGE) tools-tests $(call build-tools,tools,-DPERFREGS_TESTS=ON,tests)

# Without optimisation, since only the build itself is under test.
library-alone: | packages-tools packages-test
	@$(STAGE) library-alone $(call build-tools,library,-DPERFREGS_TESTS=ON -DCMAKE_BUILD_TYPE=None,reader-test,lib/perfregs)

install: tools ## Install libperfregs and perf-regs under PREFIX
	@cmake --install $(BUILD)/tools --prefix '$(abspath $(PREFIX))'

bench-tools: tools stock-perf $(BUILD)/bin/perf $(BUILD)/bzImage $(BUILD)/bin/qemu-system-x86_64 examples
	@scripts/bench-tools

bench-record: tools examples | packages-bench
	@scripts/bench-record

FUZZERS := reader elf code instruction
FUZZ_OPTIONS := -DCMAKE_CXX_COMPILER=clang++ -DPERFREGS_TESTS=ON -DPERFREGS_FUZZ=ON

fuzzers: | packages-tools packages-test
	@$(STAGE) fuzzers $(call build-tools,fuzz,$(FUZZ_OPTIONS),$(FUZZERS:%=%-fuzzer) write-fixtures)

# $(call fuzz,NAME,OPTIONS). Most of the time would otherwise go to starting threads on several CPUs, to
# the history that ASan keeps of the heap, and to libFuzzer's weighing of rare features.
fuzz = cd $(BUILD)/fuzz && ASAN_OPTIONS=quarantine_size_mb=4:malloc_context_size=0 \
	$(STAGE) fuzz-$(1) taskset -c 0 ./$(1)-fuzzer $(1)-corpus -max_total_time=$(FUZZ_SECONDS) \
	-entropic=0 -timeout=60 -malloc_limit_mb=256 $(2) && tail -n 1 $(BUILD)/logs/fuzz-$(1).log

fuzz-reader: fuzzers ## Fuzz the perf.data reader for FUZZ_SECONDS
	@mkdir -p $(BUILD)/fuzz/reader-corpus
	@cd $(BUILD)/fuzz/reader-corpus && ../write-fixtures
	@$(call fuzz,reader,-max_len=8192)

fuzz-elf: fuzzers ## Fuzz the reading of symbols and DWARF for FUZZ_SECONDS
	@scripts/fuzz-seeds elf $(BUILD)/fuzz/elf-corpus
	@$(call fuzz,elf,)

fuzz-code: fuzzers ## Fuzz the analysis of a function for FUZZ_SECONDS
	@scripts/fuzz-seeds code $(BUILD)/fuzz/code-corpus
	@$(call fuzz,code,-max_len=512 -use_counters=0)

fuzz-instruction: fuzzers ## Fuzz the meaning of single instructions for FUZZ_SECONDS
	@scripts/fuzz-seeds instruction $(BUILD)/fuzz/instruction-corpus
	@$(call fuzz,instruction,-max_len=16)

ALL += tools
BENCH += bench-tools bench-record
FUZZ += $(FUZZERS:%=fuzz-%)
