// SPDX-License-Identifier: GPL-2.0
// The program of Documentation/guide/tutorial.md. It adds an echo to a track of audio, which has
// a minute of noise and then a minute of silence.
#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

[[gnu::noinline]] void add_echo(const std::vector<float>& track, std::vector<float>& mix) {
  float echo = 0;
  for (size_t n = 0; n < track.size(); ++n) {
    echo = 0.9F * echo + track[n];
    mix[n] = echo;
  }
}

[[gnu::noinline]] void set_volume(std::vector<float>& mix) {
  for (float& value : mix) value = static_cast<float>(value * 0.7);
}

int main() {
  constexpr size_t kMinute = 60 * 48000;
  std::vector<float> track(2 * kMinute);
  std::minstd_rand noise;
  std::generate_n(track.begin(), kMinute, [&] { return static_cast<float>(noise() % 1000); });

  std::vector<float> mix(track.size());
  for (int take = 0; take < 30; ++take) {
    add_echo(track, mix);
    set_volume(mix);
  }
  std::printf("The noise ends at %g, and the silence at %g.\n", mix[kMinute - 1], mix.back());
}
