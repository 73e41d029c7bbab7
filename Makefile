# SPDX-License-Identifier: GPL-2.0
# `make help` lists the targets. Each part of the project has its rules in scripts/make/.

TOP := $(CURDIR)
# Each base of Linux has a build directory of its own.
BASES := $(shell awk '/^[0-9]/ { print $$1 }' patches/linux/bases)
BASE := $(firstword $(BASES))
$(if $(filter $(BASES),$(BASE)),,$(error The series is not for Linux $(BASE); its bases are: $(BASES)))
BUILD ?= $(TOP)/build$(addprefix -,$(filter-out $(firstword $(BASES)),$(BASE)))
override BUILD := $(abspath $(BUILD))
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
STAGE := $(TOP)/scripts/stage

export BUILD JOBS
# Lets a second checkout reuse what the first one compiled.
export CCACHE_BASEDIR := $(abspath $(BUILD)/..)
export CCACHE_NOHASHDIR := 1
# Spares each miss a run of the preprocessor, which is a quarter of a first build.
export CCACHE_DEPEND := 1

SHELL := /bin/bash
MAKEFLAGS += --no-builtin-rules --no-print-directory
# Our variables mean other things to the makefiles of Linux, perf and QEMU.
MAKEOVERRIDES :=
unexport PREFIX
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
# One stage at a time: each uses every core by itself.
.NOTPARALLEL:

# The parts add their targets to these lists.
ALL :=
BENCH :=
FUZZ :=
include $(sort $(wildcard scripts/make/*.mk))

# A suite lists the targets that it needs, on a line that starts with "# Needs:".
# $(call needs,PATTERNS)
needs = $(shell sed -n 's/^$(HASH) Needs: //p' /dev/null $(wildcard $(1:%=tests/*/%.sh)))
HASH := \#

.PHONY: all test lint bench fuzz clean help nothing FORCE

all: $(ALL) ## Build the kernel, perf, QEMU and perf-regs

test: packages-test $(call needs,$(or $(TESTS),*)) ## Lint and run every test; TESTS= picks suites
	@CORPUS='$(abspath $(CORPUS))' SILICON='$(abspath $(SILICON))' scripts/run-tests $(TESTS:%='%')

lint: packages-test $(call needs,lint-*) ## Run the linters and type checkers
	@CORPUS= scripts/run-tests 'lint-*'

bench: packages-bench $(BENCH) ## Run the benchmarks

fuzz: packages-test $(FUZZ) ## Run the fuzzers

clean: ## Remove what was built, but not the source trees, which may hold edits
	@[ ! -d $(BUILD) ] || find $(BUILD) -mindepth 1 -maxdepth 1 ! -name linux ! -name qemu -exec rm -rf {} +

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 18

packages-%: FORCE
	@scripts/install-packages $*
