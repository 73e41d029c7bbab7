#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Libraries that pick their code by what the CPU says it has must run in every guest.
# Needs: guest
. "$(dirname "$0")/../../scripts/lib/tap.sh"

# numpy's own loops, and a product that it leaves to OpenBLAS.
readonly NUMPY='
import numpy
a = numpy.arange(4096.0).reshape(64, 64)
print((a @ numpy.eye(64)).sum(), numpy.exp(0 * a).sum(), "openblas" in open("/proc/self/maps").read())
print(*sorted(f for f in set(open("/proc/cpuinfo").read().split()) if f.startswith(("avx", "apx", "amx"))))'
readonly SCIPY='
import scipy.linalg
print(round(scipy.linalg.det(numpy.triu(numpy.ones((64, 64))) + numpy.diag([1] * 5 + [0] * 59))))'
readonly EXPECTED=$'8386560.0 4096.0 True\navx avx2'

is 'numpy, OpenBLAS and scipy run in the default guest' \
	"$("$TOP/scripts/vm" -- /usr/bin/python3 -c "$NUMPY$SCIPY" 2>&1)" "$EXPECTED"$'\n32'
for profile in sapphirerapids clearwaterforest pantherlake wildcatlake novalake amd nopmu; do
	is "numpy and OpenBLAS run on $profile" \
		"$("$TOP/scripts/vm" --cpu "$profile" -- /usr/bin/python3 -c "$NUMPY" 2>&1)" "$EXPECTED"
done
tap_done
