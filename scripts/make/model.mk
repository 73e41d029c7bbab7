# SPDX-License-Identifier: GPL-2.0
# The PMU model: the library that QEMU links, its tests, and the program that checks stock kernels.

MODEL_SRC := $(TOP)/tools/pmu-model
MODEL_LIB := $(BUILD)/model/libpmu-model.a
MODEL_CONFIGURE := cmake -S $(MODEL_SRC) -B $(BUILD)/model -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache

.PHONY: model model-tests

model: $(MODEL_LIB) ## Build the PMU model's library

$(MODEL_LIB): FORCE | packages-build
	@[ -e $(@D)/build.ninja ] || $(STAGE) model-configure $(MODEL_CONFIGURE)
	@$(STAGE) model ninja -C $(@D) -j$(JOBS) pmu-model

model-tests: $(MODEL_LIB) | packages-test
	@$(STAGE) model-tests sh -c '$(MODEL_CONFIGURE) -DPMU_MODEL_TESTS=ON && ninja -C $(BUILD)/model -j$(JOBS)'

ALL += model

.PHONY: sweep
sweep: guest stock-kernels model-tests ## Let Debian's newest kernel judge ours on every event code
	@SWEEP=full VM_TIMEOUT=3600 scripts/run-tests sweep
