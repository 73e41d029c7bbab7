// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/read_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace perfregs {

std::string read_file(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return {};

  std::string text;
  text.reserve(status.st_size);
  char block[1 << 16];
  for (ssize_t size = 0; (size = read(fd, block, sizeof(block))) > 0;) text.append(block, size);
  close(fd);
  return text;
}

}  // namespace perfregs
