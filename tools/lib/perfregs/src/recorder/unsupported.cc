// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The recorder on other architectures, where the rest of the library still reads recordings.
#include "perfregs/recorder.h"
#include "perfregs/recording.h"

namespace perfregs {

std::string recorder_obstacle() { return "the recorder works only on x86-64"; }

void record_command(const std::vector<std::string>&, const RecordOptions&) {
  throw Error(recorder_obstacle());
}

int record_process(pid_t, const RecordOptions&, const std::vector<std::string>&) {
  throw Error(recorder_obstacle());
}

}  // namespace perfregs
