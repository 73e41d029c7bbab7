# SPDX-License-Identifier: GPL-2.0
# Multiplies two matrices, which numpy leaves to OpenBLAS. Half of each is zeros, at random places,
# so 75% of the products have a zero factor.
import sys

import numpy

random = numpy.random.default_rng(1)
a, b = (random.random((384, 384)) * (random.random((384, 384)) < 0.5) for _ in range(2))
for _ in range(int(sys.argv[1]) if sys.argv[1:] else 8):
    product = a @ b
print("the sum is", product.sum())
