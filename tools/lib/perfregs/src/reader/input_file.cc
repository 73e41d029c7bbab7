// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "reader/input_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <vector>

#include "reader/file_header.h"
#include "reader/parallel.h"

namespace perfregs::detail {
namespace {

// A file up to this size stays mapped from one pass to the next. A larger one is given back as it
// is read, which bounds the memory.
constexpr uint64_t kLargestResidentFile = 128 << 20;
constexpr uint64_t kPopulateStep = 2 << 20;
// Pages are given back in large strides, since each call interrupts the other threads.
constexpr uint64_t kReleaseStride = 8 << 20;

[[noreturn]] void fail(const std::string& what) { throw Error(what + ": " + std::strerror(errno)); }

class Descriptor {
 public:
  Descriptor(int fd, const std::string& what) : fd_(fd) {
    if (fd < 0) fail(what);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(fd_); }

  int get() const { return fd_; }

 private:
  int fd_;
};

void write_all(int fd, Bytes bytes, const std::string& what) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (written < 0) fail(what);
    bytes = bytes.subspan(written);
  }
}

// Stops early if the stream is not a recording, since such a stream might never end.
void receive(int from, const std::string& name, int to, const std::string& to_name,
             const Recording::ProgressHandler& progress) {
  std::vector<std::byte> buffer(1 << 18);
  uint64_t total = 0;
  for (;;) {
    const size_t wanted = total < kMagicBytes ? kMagicBytes - total : buffer.size();
    std::byte* const start = buffer.data() + (total < kMagicBytes ? total : 0);
    const ssize_t count = TEMP_FAILURE_RETRY(read(from, start, wanted));
    if (count < 0 && errno == EAGAIN) {
      pollfd input{from, POLLIN, 0};
      poll(&input, 1, -1);
      continue;
    }
    if (count < 0) fail(name);
    if (count == 0) return;
    write_all(to, Bytes(start, count), to_name);
    total += count;
    if (total == kMagicBytes && !has_magic(buffer)) return;
    if (progress) progress({Progress::Phase::kReceiving, total, 0});
  }
}

}  // namespace

InputFile::InputFile(const std::string& path, const Recording::ProgressHandler& progress)
    : name_(path == "-" ? "standard input" : path) {
  const Descriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path.c_str(), O_RDONLY | O_CLOEXEC),
                        name_);
  struct stat status{};
  if (fstat(file.get(), &status) != 0) fail(name_);
  if (S_ISREG(status.st_mode)) {
    modified_ns_ = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
    path_ = path == "-" ? "/dev/stdin" : path;
    inode_ = status.st_ino;
    map(file.get());
    return;
  }

  const char* const tmpdir = std::getenv("TMPDIR");
  const std::string directory = tmpdir != nullptr && *tmpdir != '\0' ? tmpdir : "/tmp";
  const std::string what = "cannot keep a copy of " + name_ + " in " + directory;
  std::string copy_path = directory + "/perf-regs-XXXXXX";
  const Descriptor copy(mkostemp(copy_path.data(), O_CLOEXEC), what);
  unlink(copy_path.c_str());
  receive(file.get(), name_, copy.get(), what, progress);
  map(copy.get());
}

InputFile::~InputFile() {
  populator_ = {};
  if (!mapped_) return;
  auto* const start = const_cast<std::byte*>(bytes_.data());
  // Dropping the pages takes as long as reading them did, and munmap() would do it on one thread.
  if (bytes_.size() <= kLargestResidentFile) {
    in_parallel(bytes_.size() / kReleaseStride, default_threads(), [start](size_t n) {
      madvise(start + n * kReleaseStride, kReleaseStride, MADV_DONTNEED);
    });
  }
  munmap(start, bytes_.size());
}

void InputFile::map(int fd) {
  const off_t size = lseek(fd, 0, SEEK_END);
  if (size < 0) fail(name_);
  if (size == 0) return;
  void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fd, 0);
  if (start == MAP_FAILED) fail(name_);
  bytes_ = Bytes(static_cast<const std::byte*>(start), size);
  mapped_ = true;
}

void InputFile::read_ahead() {
  if (!mapped_ || bytes_.size() <= kPopulateStep || bytes_.size() > kLargestResidentFile ||
      default_threads() == 1) {
    return;
  }
  populator_ = std::jthread([rest = bytes_](const std::stop_token& stop) mutable {
    for (size_t size = 0; !rest.empty() && !stop.stop_requested(); rest = rest.subspan(size)) {
      size = std::min(rest.size(), kPopulateStep);
      madvise(const_cast<std::byte*>(rest.data()), size, MADV_POPULATE_READ);
    }
  });
}

void InputFile::check_size() const {
  struct stat status{};
  if (!path_.empty() && stat(path_.c_str(), &status) == 0 && status.st_ino == inode_ &&
      static_cast<uint64_t>(status.st_size) < bytes_.size()) {
    throw Error(name_ + ": the file shrank while it was being read");
  }
}

void InputFile::release(uint64_t begin, uint64_t end) const {
  // Only the strides that end within the range are released.
  begin -= begin % kReleaseStride;
  end -= end % kReleaseStride;
  if (mapped_ && begin < end && bytes_.size() > kLargestResidentFile) {
    madvise(const_cast<std::byte*>(bytes_.data()) + begin, end - begin, MADV_DONTNEED);
  }
}

}  // namespace perfregs::detail
