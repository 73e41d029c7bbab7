# SPDX-License-Identifier: GPL-2.0
# The source trees build/linux and build/qemu. scripts/tree does the work.

TREE := scripts/tree
.PHONY: linux-tree qemu-tree refresh linux-refresh qemu-refresh series check-series check-bases perf-options

linux_SRC = $(LINUX_SRC)
qemu_SRC = $(QEMU_SRC)
linux_FETCH := scripts/fetch-linux $(BASE)
qemu_FETCH := scripts/debian source trixie qemu

# .git/source holds the path that the base came from. A tree keeps its base
# until LINUX_SRC= or QEMU_SRC= gives another.
linux-tree qemu-tree: %-tree: | packages-build
	@source='$(abspath $($*_SRC))'; note=$(BUILD)/$*/.git/source; \
	if [ ! -e $$note ] || [ "$${source:-$$(<$$note)}" != "$$(<$$note)" ]; then \
		if [ -z "$$source" ]; then \
			$(STAGE) $*-download $($*_FETCH) || exit; \
			sed -n '/^Note: /p' $(BUILD)/logs/$*-download.log; \
			source=$$(tail -n 1 $(BUILD)/logs/$*-download.log); \
		fi; \
		$(STAGE) $*-unpack $(TREE) import $* "$$source" && echo "$$source" >$$note; \
	fi
	@$(TREE) assemble $*

refresh: linux-refresh qemu-refresh ## Write edits made in build/linux and build/qemu back; PATCH= picks the patch

linux-refresh qemu-refresh: %-refresh:
	@$(TREE) refresh $* '$(PATCH)'

series: linux-tree qemu-tree ## Export build/series and build/series-qemu for git am
	@$(TREE) export linux $(BUILD)/series
	@$(TREE) export qemu $(BUILD)/series-qemu

check-bases: perf-options ## Apply the series to several releases of each base, and compile what it touches; RELEASES= picks some
	@scripts/check-bases $(RELEASES)

# For the scripts that build perf in another tree.
perf-options: | packages-build
	@mkdir -p $(BUILD)
	@echo '$(PERF_OPTIONS)' >$(BUILD)/perf-options

check-series: perf-options series qemu selftests packages-check-series ## Apply the series to Debian's sources, and build each step and other configurations
	@scripts/check-series $(PARTS)
