# SPDX-License-Identifier: GPL-2.0
# Filters an impulse that is followed by silence, through y = 0.9 y + x.
#
# The output falls below the least normal double after 6,724 steps, and rounding keeps it from ever
# reaching zero. So 99.3% of the million steps in scipy's filter loop compute on denormals.
import sys

import numpy
import scipy.signal

impulse = numpy.zeros(1_000_000)
impulse[0] = 1
for _ in range(int(sys.argv[1]) if sys.argv[1:] else 4):
    echo = scipy.signal.lfilter([1], [1, -0.9], impulse)
print("the echo ends at", echo[-1])
