# SPDX-License-Identifier: GPL-2.0
# Writes two seconds of chords with some noise to the file that is named, for the audio encoders.
import sys
import wave

import numpy

time = numpy.arange(2 * 48000) / 48000
sound = sum(numpy.sin(2 * numpy.pi * pitch * time * (1 + time // 0.5 / 8)) for pitch in (220, 277, 330))
noise = numpy.random.default_rng(1).standard_normal((len(time), 2))
with wave.open(sys.argv[1], "wb") as file:
    file.setparams((2, 2, 48000, 0, "NONE", ""))
    file.writeframes((6000 * sound[:, None] + 300 * noise).astype("<i2").tobytes())
