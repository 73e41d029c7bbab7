// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The optional sections that describe a recording. In pipe mode they arrive as records.
#pragma once

#include "reader/file_header.h"
#include "reader/index.h"
#include "reader/record_stream.h"

namespace perfregs::detail {

// Reads the sections that the table at `table_offset` lists, and logs what is wrong with them.
void read_feature_table(Index& index, const FileHeader& header, uint64_t table_offset);

// Whether a table of sections, and not a record, is at `offset`.
bool is_feature_table(Bytes file, const FileHeader& header, uint64_t offset);

// Takes in a FEATURE, BUILD_ID or EVENT_UPDATE record, and logs what is wrong with it.
void read_feature_record(Index& index, const Record& record);

}  // namespace perfregs::detail
