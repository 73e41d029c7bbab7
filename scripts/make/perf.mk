# SPDX-License-Identifier: GPL-2.0
# build/bin/perf, from the patched Linux tree.

ALL += perf
.PHONY: perf

PERF_OBJ := $(BUILD)/perf-obj
PERF_SOURCES := $(addprefix tools/,perf lib/api lib/perf lib/subcmd lib/symbol 'lib/*.c' include arch build scripts)
PERF_WITHOUT := LIBPERL SLANG LIBUNWIND LIBNUMA LIBAUDIT LIBBIONIC LIBCRYPTO LIBBPF LIBBABELTRACE \
	CAPSTONE LIBLLVM LIBPFM4 LIBDEBUGINFOD JVMTI SDT PERF_READ_VDSO32 PERF_READ_VDSOX32 SHELLCHECK
# Debian's Python, whichever one comes first in PATH.
PERF_OPTIONS := -f Makefile.perf -j$(JOBS) CC="ccache gcc" CXX="ccache g++" PYTHON=/usr/bin/python3 \
	$(PERF_WITHOUT:%=NO_%=1)
PERF_MAKE = $(MAKE) -C $(BUILD)/linux/tools/perf $(PERF_OPTIONS) O=$(PERF_OBJ) prefix=/usr

perf: $(BUILD)/bin/perf ## Build perf alone

$(PERF_OBJ)/sources: linux-tree
	@mkdir -p $(@D)
	@$(TREE) stamp linux $@ $(PERF_SOURCES)

$(BUILD)/bin/perf: $(PERF_OBJ)/sources scripts/make/perf.mk
	@$(STAGE) perf $(PERF_MAKE) $(PERF_OBJ)/perf
	@install -D $(PERF_OBJ)/perf $@.new
	@mv $@.new $@

.PHONY: perf-tests
perf-tests: $(BUILD)/perf-tests/scale

# Without optimisation, so that the calls keep their arguments.
$(BUILD)/perf-tests/%: tests/perf/%.cc | packages-build
	@mkdir -p $(@D)
	@g++ -std=c++20 -O0 -g -Wall -Wextra -Werror -o $@ $<
