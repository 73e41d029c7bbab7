# SPDX-License-Identifier: GPL-2.0
# Debian packages, into build/deb. Documentation/guide/installing.md is the manual.

CONFIG ?= amd64
DEBUG_INFO ?= 0
HOST := trixie
DEB := $(BUILD)/deb
DEB_WORK := $(BUILD)/deb-work
# Out of the way of Debian's own perf.
DEB_PERF_PREFIX := /usr/lib/linux-perf-simd

.PHONY: deb deb-kernel deb-tools check-deb check-host

deb: deb-kernel deb-tools ## Build Debian packages; CONFIG= picks the kernel's flavour or a file

deb-kernel: linux-tree packages-deb
	@$(STAGE) deb-kernel scripts/packaging/kernel '$(CONFIG)' '$(DEBUG_INFO)' $(DEB_WORK) $(DEB)

# perf's objects are shared with build/bin/perf. Debian's asciidoc needs Debian's Python first in PATH.
deb-tools: perf tools packages-deb
	@rm -rf $(DEB_WORK)/{linux-perf-simd,perf-regs}
	@mkdir -p $(DEB_WORK)/linux-perf-simd/usr/bin
	@PATH=/usr/bin:$$PATH $(STAGE) deb-perf $(PERF_MAKE) prefix=$(DEB_PERF_PREFIX) \
		DESTDIR=$(DEB_WORK)/linux-perf-simd install-tools install-tests install-man
	@ln -rs $(DEB_WORK)/linux-perf-simd/{$(DEB_PERF_PREFIX)/bin/perf,usr/bin/perf_simd}
	@DESTDIR=$(DEB_WORK)/perf-regs $(STAGE) deb-perf-regs cmake --install $(BUILD)/tools --prefix /usr
	@$(STAGE) deb-tools scripts/packaging/tools $(DEB_WORK) $(DEB)

check-deb: qemu bundle $(BUILD)/examples/filter packages-check-deb ## Install the packages into a new Debian root and boot it; needs root
	@tests/packages/check-deb

check-host: packages-check-deb ## Run make demo and make test in a new root of Debian 13, or of HOST=; needs root
	@tests/packages/check-host $(HOST) BASE=$(BASE) demo test
