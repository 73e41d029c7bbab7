# SPDX-License-Identifier: GPL-2.0
# QEMU with the PMU model, and the firmware that it finds in ../share/qemu.

QEMU := $(BUILD)/bin/qemu-system-x86_64
QEMU_OBJ := $(BUILD)/qemu-obj
SEABIOS ?= /usr/share/seabios/bios-256k.bin

.PHONY: qemu

qemu: $(QEMU) ## Build QEMU with the PMU model

$(BUILD)/qemu.stamp: qemu-tree
	@scripts/tree stamp qemu $@ .

# The binary is renamed into place, since a guest may be running on the old one.
$(QEMU): $(BUILD)/qemu.stamp $(BUILD)/model/libpmu-model.a scripts/build-qemu
	@$(STAGE) qemu scripts/build-qemu $(BUILD)/qemu $(QEMU_OBJ)
	@install -C -D -m 644 -t $(BUILD)/share/qemu $(SEABIOS) $(QEMU_OBJ)/pc-bios/optionrom/*.bin
	@install -D $(QEMU_OBJ)/qemu-system-x86_64 $@.new && mv $@.new $@

ALL += qemu

# The guest program of tests/qemu/qemu-state.sh. Its assembly makes calls from inside C++ functions.
QEMU_TEST := $(BUILD)/qemu-test
QEMU_TEST_FLAGS := -std=c++20 -Wall -Wextra -Werror -mno-red-zone -I$(TOP)/tools/pmu-model/guest
QEMU_TEST_SOURCES := $(wildcard tests/qemu/*.cc) \
	$(addprefix tools/pmu-model/guest/,event.cc machine.cc workloads.cc)

.PHONY: qemu-test qemu-test-flags
qemu-test: $(QEMU_TEST)/guest-test
qemu-test-flags: $(QEMU_TEST)/compile_flags.txt

$(QEMU_TEST)/compile_flags.txt: scripts/make/qemu.mk
	@mkdir -p $(@D)
	@printf '%s\n' $(QEMU_TEST_FLAGS) >$@

$(QEMU_TEST)/guest-test: $(QEMU_TEST_SOURCES) $(wildcard tests/qemu/*.h tools/pmu-model/guest/*.h) \
		$(QEMU_TEST)/compile_flags.txt | packages-test
	@cd $(@D) && $(STAGE) qemu-test sh -c 'rm -f *.o && echo $(abspath $(QEMU_TEST_SOURCES)) | \
		xargs -n 1 -P $(JOBS) ccache $(CXX) $(QEMU_TEST_FLAGS) -c && \
		$(CXX) -static -o $@ *.o -lgtest_main -lgtest'

# The same QEMU with only the first patch, which lets Debian's source be configured.
# Its paths mirror those of the patched one, so ccache has most of its objects.
QEMU_STOCK := $(BUILD)/qemu-stock

BENCH += bench-qemu
.PHONY: bench-qemu

$(QEMU_STOCK)/qemu-obj/qemu-system-x86_64: $(BUILD)/qemu/.git/source scripts/build-qemu
	@rm -rf $(QEMU_STOCK) && mkdir -p $(QEMU_STOCK)/qemu
	@cd $(BUILD)/qemu && git archive "$$(git rev-list base..HEAD | tail -n 1)" | tar -x -C $(QEMU_STOCK)/qemu
	@$(STAGE) qemu-stock scripts/build-qemu $(QEMU_STOCK)/qemu $(@D)

bench-qemu: qemu kernel perf examples $(QEMU_STOCK)/qemu-obj/qemu-system-x86_64 ## Compare QEMU's speed with and without the PMU model
	@scripts/bench-qemu
