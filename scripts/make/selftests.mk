# SPDX-License-Identifier: GPL-2.0
# The kselftests: ours, and those that Linux already has for perf events.

SELFTESTS := $(BUILD)/selftests
SELFTEST_SOURCES := $(BUILD)/linux/tools/testing/selftests
SOAK_SAMPLES ?= 10000000
SOAK_VM ?= --cpu diamondrapids --model skid=50 --model split=random
FUZZ_EVENTS ?= 1000000
FUZZ_SEED ?= 1

FUZZ += fuzz-kernel
.PHONY: selftests bundle soak fuzz-kernel mutants

# The host's headers lack these. They need none of the clean-up of "make headers".
$(SELFTESTS)/headers.stamp: linux-tree
	@mkdir -p $(@D)/include/{linux,asm}
	@cp -pu $(BUILD)/linux/include/uapi/linux/perf_event.h $(@D)/include/linux/
	@cp -pu $(BUILD)/linux/arch/x86/include/uapi/asm/{perf_regs,prctl}.h $(@D)/include/asm/
	@sha1sum $(@D)/include/*/* | cmp -s - $@ || { rm -rf $(@D)/perf_*; sha1sum $(@D)/include/*/* >$@; }

# $(call kselftest,DIRECTORY,CFLAGS)
kselftest = mkdir -p $(SELFTESTS)/$1 && $(STAGE) selftests-$1 \
	$(MAKE) -C $(SELFTEST_SOURCES)/$1 -j$(JOBS) CC='ccache gcc' OUTPUT=$(SELFTESTS)/$1 \
	KHDR_INCLUDES='-isystem $(SELFTESTS)/include' USERCFLAGS='$2'

selftests: $(SELFTESTS)/headers.stamp ## Build the kselftests, into build/selftests
	@$(call kselftest,perf_regs,-Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Werror)
	@$(call kselftest,perf_events)

bundle: selftests ## Pack them for any x86-64 machine, as build/perf-regs-selftests.tar.gz
	@rm -rf $(SELFTESTS)/perf-regs-selftests
	@install -D -t $(SELFTESTS)/perf-regs-selftests tools/testing/selftests/perf_regs/summary.sh
	@install -s -t $(SELFTESTS)/perf-regs-selftests $(SELFTESTS)/perf_regs/{*_test,describe,soak,exec_loop_{32,64}}
	@tar -czf $(BUILD)/perf-regs-selftests.tar.gz --owner=0 --group=0 -C $(SELFTESTS) perf-regs-selftests

soak: all debug-kernel selftests ## Check SOAK_SAMPLES samples on four CPUs of the debug kernel
	@cd $(SELFTESTS)/perf_regs && $(TOP)/scripts/vm --kernel $(BUILD)/bzImage-debug --smp 4 \
		--memory 2048 --timeout 0 $(SOAK_VM) -- env SOAK_SAMPLES=$(SOAK_SAMPLES) ./soak -D -t 0

fuzz-kernel: qemu debug-kernel selftests ## Open FUZZ_EVENTS random events on the debug kernel, from FUZZ_SEED on
	@scripts/fuzz-kernel $(FUZZ_EVENTS) $(FUZZ_SEED)

mutants: kernel qemu selftests ## Check that the selftests catch the bugs in tests/kernel/mutants; MUTANTS= picks some
	@scripts/mutants $(MUTANTS)
