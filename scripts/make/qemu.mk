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
