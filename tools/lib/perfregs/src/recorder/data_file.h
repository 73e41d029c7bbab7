// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The perf.data container: its header, events and feature sections, around a stream of records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "recorder/system.h"

namespace perfregs::detail::recorder {

// Fields in this machine's byte order.
class Buffer {
 public:
  template <typename T>
  Buffer& put(const T& value) {
    return append(std::span(&value, 1));
  }
  template <typename T, size_t kCount>
  Buffer& append(std::span<T, kCount> values) {
    data_.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    return *this;
  }
  Buffer& append(const Buffer& other) { return append(std::span(other.data_)); }
  Buffer& u32(uint32_t value) { return put(value); }
  Buffer& u64(uint64_t value) { return put(value); }
  // With a NUL, and padded to whole qwords.
  Buffer& name(std::string_view text);
  // The same after its length.
  Buffer& string(std::string_view text);
  // A record's header and its body, padded to whole qwords.
  Buffer& record(uint32_t type, uint16_t misc, const Buffer& body);

  std::string_view data() const { return data_; }
  size_t size() const { return data_.size(); }
  void clear() { data_.clear(); }

 private:
  std::string data_;
};

struct EventDescription {
  std::string name;
  uint64_t id;
  Buffer attr;
};

class DataFile {
 public:
  // Throws Error if the file cannot be created. Whatever cannot seek is written in pipe mode.
  DataFile(std::string path, std::vector<EventDescription> events,
           const std::vector<std::string>& command_line);

  // Does nothing once the file is finished.
  void add(uint32_t type, uint16_t misc, const Buffer& body) {
    if (fd_) pending_.record(type, misc, body);
  }
  // Writes what was added, if there is much or it is old. The file is whole after each write.
  void flush_if_due();
  void finish();
  // Removes the file, and puts back the one that it replaced.
  void discard();

  const std::string& path() const { return path_; }
  uint64_t bytes() const { return end_; }
  // The errno of the write that ended the recording, or 0.
  int error() const { return error_; }

 private:
  void open_path();
  Buffer file_header(bool with_features) const;
  Buffer pipe_header() const;
  size_t write_all(std::string_view bytes, uint64_t offset);
  void flush();

  std::string path_;
  std::vector<EventDescription> events_;
  std::map<unsigned, Buffer> features_;
  Fd fd_;
  bool pipe_mode_ = false;
  bool created_ = false;
  bool replaced_ = false;
  Buffer pending_;
  uint64_t data_start_ = 0;
  uint64_t end_ = 0;
  uint64_t flushed_at_ = now();
  int error_ = 0;
};

}  // namespace perfregs::detail::recorder
