# SPDX-License-Identifier: GPL-2.0
# What the tests of symbols take from Debian. Nothing here is installed on the machine.

.PHONY: new-elfutils shipped-binaries

# Debian 12's own elfutils cannot read .dwp files.
new-elfutils: $(BUILD)/elfutils/unpacked
shipped-binaries: $(BUILD)/shipped/unpacked

$(BUILD)/elfutils/unpacked: | packages-test
	@$(STAGE) new-elfutils scripts/debian unpack bookworm-backports $(@D) libdw1 libelf1
	@touch $@

# Libraries with their debug packages, and a Fortran library to compile.
SHIPPED := libc6 libc6-dbg libstdc++6-12-dbg libgsl27 libgslcblas0 libgsl-dbg \
	libitpp8v5 libitpp8v5-dbg

$(BUILD)/shipped/unpacked: | packages-test
	@$(STAGE) shipped-binaries sh -c 'scripts/debian unpack bookworm $(@D) $(SHIPPED) && \
		mkdir -p $(@D)/minpack && \
		tar -xf "$$(scripts/debian source bookworm minpack)" -C $(@D)/minpack'
	@touch $@
