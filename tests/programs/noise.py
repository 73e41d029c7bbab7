# SPDX-License-Identifier: GPL-2.0
# Everyday numpy on random data. Nothing is wrong with it.
import sys

import numpy

random = numpy.random.default_rng(1)
for _ in range(int(sys.argv[1]) if sys.argv[1:] else 2):
    a = random.standard_normal((256, 256))
    total = (a @ a.T).trace() + numpy.linalg.solve(a, a[0]).sum() + abs(numpy.fft.rfft2(a)).mean()
    total += numpy.exp(a).std() + numpy.sqrt(a * a + 1).sum() + numpy.sort(a)[0, 0]
print("the total is", total)
