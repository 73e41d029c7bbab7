# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
target_sources(perfregs PRIVATE
  arch.cc
  attr.cc
  event_table.cc
  features.cc
  file_header.cc
  index.cc
  input_file.cc
  record_stream.cc
  recorder_data.cc
  recording.cc
  registers.cc
  sample_parser.cc
  side_band_parser.cc
  walk.cc)
