#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The report on other people's code as Debian builds it, recorded in a guest at perf's default rate.
# Each file in tests/programs derives its own answer.
# Needs: guest programs
# shellcheck source=tests/report/checks.sh
. "$(dirname "$0")/checks.sh"

PROGRAMS=$TOP/tests/programs
HEALTHY=(xz zstd lame opusenc oggenc numpy)

check 'the encoders have a tune' /usr/bin/python3 "$PROGRAMS/tune.py" tune.wav

guest qemu <<END
sample() {
	name=\$1
	shift
	run \$name perf record -o \$name.data -g -e instructions:upp --intr-regs=ymm "\$@"
}
sample scipy /usr/bin/python3 $PROGRAMS/decay.py
# OpenBLAS does not know this CPU's model, and would fall back on SSE3.
export OPENBLAS_CORETYPE=Haswell
sample openblas /usr/bin/python3 $PROGRAMS/product.py
sample eigen $BUILD/programs/damping
cp ../tune.wav .
sample xz xz -k tune.wav
sample zstd zstd -q -19 tune.wav
sample lame lame --quiet tune.wav tune.mp3
sample opusenc opusenc --quiet tune.wav tune.opus
sample oggenc oggenc --quiet -o tune.ogg tune.wav
sample numpy /usr/bin/python3 $PROGRAMS/noise.py
END

read_step scipy
first denormals 'v?(mul|add|sub)sd' 99.3 5
holds "it is in scipy's filter loop" '.first | (.dso | contains("_sigtools")) and .loop != null'

read_step openblas
first zero_lanes vfmadd 75 5
holds "it is in OpenBLAS's kernel" '.first | (.dso | contains("openblas")) and .loop != null'
holds 'each of its few unrolled loops is one finding' \
	'[.findings[] | select(.kind == "zero_lanes").loop] | length <= 4 and length == (unique | length)'

read_step eigen
first denormals vmulps 79.8 5
holds "it is on the user's line, with the functions of Eigen that were inlined there" \
	".first | .line == $(grep -n '\*= 0.9F' "$PROGRAMS/damping.cc" | cut -d: -f1) and
	any(.inlined[]; .symbol | contains(\"Eigen::\"))"
holds 'it has its caller' '.first.callers[0].frames[0].dso | contains("libc.so")'

for program in "${HEALTHY[@]}"; do
	read_step "$program"
	holds 'has samples, and no finding of denormals, NaNs, zeros or masks' '.samples >= 300 and
		all(.findings[]; .kind | IN("denormals", "nan_origin", "non_finite", "zero_lanes", "sparse_mask") | not)'
done

tap_done
