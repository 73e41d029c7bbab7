// SPDX-License-Identifier: GPL-2.0
// Damps the velocities of particles with Eigen. Usage: damping [ROUNDS]
//
// From between 0.5 and 1, a velocity needs 826 steps (give or take 3) to fall below the least
// normal float, and rounding keeps it from reaching zero. So 79.8% of the 4096 steps of a round
// compute on denormals.
#include <Eigen/Core>
#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  double total = 0;
  for (long round = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 10; round > 0; --round) {
    Eigen::ArrayXf velocity = Eigen::ArrayXf::Random(4096) / 4 + 0.75F;
    for (int step = 0; step < 4096; ++step) velocity *= 0.9F;
    total += velocity.sum();
  }
  std::printf("the total is %g\n", total);
}
