# SPDX-License-Identifier: GPL-2.0
# The guest kernels: the one for the tests, and those for the soak and the benchmark.

ALL += kernel
BENCH += bench-kernel
.PHONY: kernel debug-kernel sample-cost bench-kernel

kernel: $(BUILD)/bzImage ## Build the guest kernel, build/bzImage
debug-kernel: $(BUILD)/bzImage-debug ## Build a small one with KASAN, UBSAN and lockdep

$(BUILD)/linux.stamp: linux-tree
	@$(TREE) stamp linux $@ . ':!Documentation' ':!tools/perf' ':!tools/testing'

# KASAN's checks of lockdep's own tables would take a fifth of the fuzzer's time. The
# code of each lock is still checked, so a freed lock is still caught.
KERNEL_OPTIONS := KASAN_SANITIZE_lockdep.o=n

# $(call guest-kernel,SUFFIX,SOURCE TREE,CONFIG FRAGMENTS)
define guest-kernel
$(BUILD)/kernel$1/configured: $(3:%=scripts/kconfig/%.config) $(wildcard $(3:%=scripts/kconfig/%-*.config)) | $(BUILD)/$2.stamp
	@$(STAGE) kernel$1-config scripts/configure-kernel $(BUILD)/$2 $$(@D) $(3:%=scripts/kconfig/%.config)
	@touch $$@

$(BUILD)/bzImage$1: $(BUILD)/$2.stamp $(BUILD)/kernel$1/configured
	@$(STAGE) kernel$1 scripts/kbuild $(BUILD)/$2 $(BUILD)/kernel$1 $(KERNEL_OPTIONS) bzImage
	@cp $(BUILD)/kernel$1/arch/x86/boot/bzImage $$@.tmp && mv $$@.tmp $$@
endef

$(eval $(call guest-kernel,,linux,small flags tests))
$(eval $(call guest-kernel,-noflags,linux,small tests))
$(eval $(call guest-kernel,-debug,linux,small flags debug))
$(eval $(call guest-kernel,-small,linux,small flags))
$(eval $(call guest-kernel,-base,linux-base,small))
$(eval $(call guest-kernel,-newest,linux-newest,small newest))

$(BUILD)/linux-base.stamp: | linux-tree
	@$(STAGE) linux-base $(TREE) copy linux $(basename $@) base
	@touch $@

$(BUILD)/linux-newest.stamp: | packages-build
	@rm -rf $(basename $@)
	@$(STAGE) linux-newest bash -ec '. scripts/lib/tree/import.sh; \
		newest=$$(scripts/debian search trixie-backports "^linux-source-[0-9]" | tail -n 1); \
		unpack_source "$$(scripts/debian deb trixie-backports $$newest)" $(basename $@)'
	@touch $@

sample-cost: $(BUILD)/bench/sample_cost

$(BUILD)/bench/sample_cost: tests/bench/sample_cost.cc $(BUILD)/selftests/headers.stamp
	@mkdir -p $(@D)
	@printf '%s\n' -std=c++20 -Wall -Wextra -Werror -isystem $(BUILD)/selftests/include >$(@D)/compile_flags.txt
	@$(CXX) @$(@D)/compile_flags.txt -O2 -static -o $@ $<

bench-kernel: qemu $(BUILD)/bench/sample_cost $(addprefix $(BUILD)/bzImage-,small base newest) ## Count what a sample costs in the kernel
	@scripts/bench-kernel
