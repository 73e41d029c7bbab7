#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel keeps R16-R31, whether it saves them in the compacted format or the standard one.
# Needs: guest apx-selftest
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

vm=("$TOP/scripts/vm" --cpu diamondrapids --log log)

subtests compacted "${vm[@]}" --smp 2 -- "$BUILD/apx/apx_state"
like 'that kernel used the compacted format' "$(<log)" "Enabled xstate features 0x8[0-9a-f]{4}, .* 'compacted'"

subtests standard "${vm[@]}" --append 'noxsaves clearcpuid=xsavec' -- "$BUILD/apx/apx_state"
like 'that kernel used the standard format' "$(<log)" "Enabled xstate features 0x8[0-9a-f]{4}, .* 'standard'"

tap_done
