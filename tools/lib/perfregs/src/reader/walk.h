// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The pass over the samples.
#pragma once

#include <functional>

#include "perfregs/recording.h"
#include "reader/index.h"

namespace perfregs::detail {

// See Recording::for_each_batch. Returns the damaged samples.
ProblemLog walk(const Index& index, unsigned threads, const std::function<void(Batch&)>& work,
                const std::function<void(unsigned)>& in_order,
                const Recording::ProgressHandler& progress);

}  // namespace perfregs::detail
