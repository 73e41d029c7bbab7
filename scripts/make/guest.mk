# SPDX-License-Identifier: GPL-2.0
# Debian's own kernels, perf and Bochs, which scripts/vm runs unmodified.

FETCH := scripts/guest/fetch
.PHONY: guest stock-kernels stock-perf bochs

# All that scripts/vm boots and puts into a guest.
guest: kernel qemu perf tools

stock-kernels: $(BUILD)/stock/vmlinuz-6.12 $(BUILD)/stock/vmlinuz-newest ## Fetch Debian's kernels into build/stock
stock-perf: $(BUILD)/stock/perf-newest ## Fetch Debian's newest perf into build/stock
bochs: $(BUILD)/bochs/bochs ## Fetch Bochs, for scripts/vm --cpu bochs

$(BUILD)/stock/vmlinuz-6.12: | packages-build
	@$(STAGE) stock-6.12 $(FETCH) kernel trixie '6\.12\.[0-9]+' $@

$(BUILD)/stock/vmlinuz-newest: | packages-build
	@$(STAGE) stock-newest $(FETCH) kernel trixie-backports '[0-9.]+' $@

$(BUILD)/stock/perf-newest: | packages-bench
	@$(STAGE) stock-perf $(FETCH) program trixie-backports usr/bin/perf $@ linux-perf

$(BUILD)/bochs/bochs: | packages-test
	@$(STAGE) bochs $(FETCH) program trixie usr/bin/bochs-bin $@ bochs bochs-term bochsbios vgabios
