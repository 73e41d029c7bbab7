# SPDX-License-Identifier: GPL-2.0
# The kernel's PEBS decoder, built for user space with ASan and UBSan.

DECODER := $(BUILD)/decoder
DECODER_SOURCE := arch/x86/events/intel/pebs_decode.c
DECODER_HEADERS := $(DECODER_SOURCE:.c=.h) include/linux/perf_simd_view.h \
	arch/x86/include/asm/perf_simd.h tests/decoder/checked_decode.h
DECODER_FLAGS := -O2 -g -Wall -Wextra -Werror -fsanitize=address,undefined -fno-sanitize-recover=all \
	-isystem $(BUILD)/linux/tools/include -isystem $(TOP)/include -isystem $(TOP)/arch/x86/include \
	-isystem $(TOP)/$(dir $(DECODER_SOURCE))
FUZZ_RUNS ?= 5000000

FUZZ += fuzz-decoder
.PHONY: decoder-tests fuzz-decoder

decoder-tests: $(DECODER)/property_test

$(DECODER)/property_test: DECODER_LIBS := -lgtest -lgtest_main
$(DECODER)/fuzzer: DECODER_FLAGS += -fsanitize=fuzzer
# The headers of Linux use typeof, so this is C++ with the GNU extensions.
$(DECODER)/%: tests/decoder/%.cc $(DECODER_SOURCE) $(DECODER_HEADERS) | linux-tree packages-test
	@mkdir -p $(@D)
	@printf '%s\n' -std=gnu++20 $(DECODER_FLAGS) >$(@D)/compile_flags.txt
	@$(STAGE) decoder-$* sh -c 'clang $(DECODER_FLAGS) -c -o $@.o $(DECODER_SOURCE) && \
		clang++ -std=gnu++20 $(DECODER_FLAGS) -o $@ $< $@.o $(DECODER_LIBS)'

# The decoder allocates nothing, so ASan need not spend time on the history of the heap.
fuzz-decoder: $(DECODER)/fuzzer ## Give the PEBS decoder FUZZ_RUNS inputs
	@mkdir -p $(DECODER)/corpus
	@cd $(DECODER) && ASAN_OPTIONS=quarantine_size_mb=1:malloc_context_size=0 \
		$(STAGE) $@ ./fuzzer corpus -runs=$(FUZZ_RUNS) -max_len=4096 -len_control=0
	@tail -n 2 $(BUILD)/logs/$@.log
