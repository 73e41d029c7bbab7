// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// perf_event_attr, of any size and byte order.
#pragma once

#include "perfregs/event.h"
#include "reader/cursor.h"

namespace perfregs::detail {

constexpr size_t kSmallestAttrBytes = 64;

// The size that an attr claims for itself. Throws Malformed if `bytes` cannot hold that much.
size_t attr_size(Bytes bytes, bool big_endian);

// Fields beyond `attr` are zero, and those unknown to us are ignored. The register sets stay as the
// attr has them until resolve_registers(). Throws Malformed.
Event parse_attr(Bytes attr, bool big_endian);

// Completes a register set once the architecture is known.
void resolve_registers(RegisterSet& set, Arch arch);

}  // namespace perfregs::detail
