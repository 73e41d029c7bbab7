# SPDX-License-Identifier: GPL-2.0
ARCH ?= $(shell uname -m)

ifneq ($(filter x86 x86_64,$(ARCH)),)
TEST_GEN_PROGS := $(basename $(filter-out damage_test.c,$(wildcard *_test.c)))
TEST_GEN_PROGS_EXTENDED := $(basename $(wildcard damage_test.c describe.c fuzz.c soak.c))
TEST_PROGS_EXTENDED := $(wildcard summary.sh)
TEST_GEN_FILES := $(if $(wildcard exec_loop.S),exec_loop_32 exec_loop_64)
endif

OVERRIDE_TARGETS := 1
include ../lib.mk

# The compiler must leave the registers under test alone.
CFLAGS += -O2 -g -Wall -mgeneral-regs-only -fno-tree-loop-distribute-patterns $(KHDR_INCLUDES)
LDFLAGS += -static

HEADERS := $(wildcard *.h lib/*.h) ../kselftest.h
LIB_OBJS := $(patsubst lib/%,$(OUTPUT)/%.o,$(basename $(wildcard lib/*.c lib/*.S)))
EXTRA_CLEAN := $(OUTPUT)/*.[os]

vpath %.c lib
vpath %.S lib

$(OUTPUT)/%.o: %.c $(HEADERS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -c $< -o $@

$(OUTPUT)/%.o: %.S $(HEADERS)
	$(call msg,AS,,$@)
	$(Q)$(CC) $(CFLAGS) -c $< -o $@

$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED): %: %.o $(LIB_OBJS)
	$(call msg,LINK,,$@)
	$(Q)$(CC) $(LDFLAGS) $^ -o $@

# Preprocessed for the host, which need not have any 32-bit headers or libraries.
$(OUTPUT)/exec_loop_%: exec_loop.S exec_loop.h
	$(call msg,LINK,,$@)
	$(Q)$(CC) -E -DBITS=$* $(KHDR_INCLUDES) $< -o $@.s
	$(Q)$(CC) -m$* -nostdlib -static $@.s -o $@
