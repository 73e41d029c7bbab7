# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_sources(perfregs PRIVATE
    call_guard.cc
    cpu_meter.cc
    data_file.cc
    gpr_state.cc
    ignore_again.cc
    instruction.cc
    interrupted_call.cc
    launch.cc
    mapped_files.cc
    mappings.cc
    memory.cc
    operands.cc
    permission.cc
    proc.cc
    records.cc
    sampler.cc
    stops.cc
    tracer.cc
    traps.cc
    unwinder.cc
    vector_state.cc)
else()
  target_sources(perfregs PRIVATE unsupported.cc)
endif()
