# SPDX-License-Identifier: GPL-2.0
# The guest kernels.

# A fixed time stamp and version keep ccache warm and rebuilds small.
KBUILD = $(MAKE) -C $(BUILD)/linux -j$(JOBS) CC='ccache gcc' HOSTCC='ccache gcc' \
	 LOCALVERSION= KBUILD_BUILD_TIMESTAMP=@0 KBUILD_BUILD_VERSION=1

ALL += kernel
.PHONY: kernel debug-kernel
kernel: $(BUILD)/bzImage ## Build the guest kernel, build/bzImage
debug-kernel: $(BUILD)/bzImage-debug ## The same with KASAN, UBSAN and lockdep

$(BUILD)/kernel.stamp: linux-tree
	@scripts/tree stamp linux $@ . ':!Documentation' ':!tools/perf' ':!tools/testing'

# $(call guest-kernel,SUFFIX,CONFIG FRAGMENTS)
define guest-kernel
$(BUILD)/kernel$1/configured: $2 | linux-tree
	@$(STAGE) kernel$1-config scripts/configure-kernel $(BUILD)/linux $$(@D) $2
	@touch $$@

$(BUILD)/bzImage$1: $(BUILD)/kernel.stamp $(BUILD)/kernel$1/configured
	@$(STAGE) kernel$1 $$(KBUILD) O=$(BUILD)/kernel$1 bzImage
	@cp $(BUILD)/kernel$1/arch/x86/boot/bzImage $$@.tmp && mv $$@.tmp $$@
endef

$(eval $(call guest-kernel,,scripts/guest.config))
$(eval $(call guest-kernel,-debug,scripts/guest.config scripts/debug.config))
