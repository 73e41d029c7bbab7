// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/data_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <cstdio>
#include <cstring>
#include <tuple>

#include "perfregs/recording.h"
#include "reader/format.h"

namespace perfregs::detail::recorder {
namespace {

constexpr uint64_t kFileMagic = 0x32454c4946524550;  // "PERFILE2"
constexpr uint32_t kRecordFinishedRound = 68;
constexpr unsigned kFeatureCpuCounts = 7;
constexpr uint64_t kSectionBytes = 16;

// Reading /proc/cpuinfo can take milliseconds for each CPU, so stop after the first.
std::string first_cpu_info() {
  std::string text(1024, '\0');
  const Fd fd(open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC));
  return read(fd.get(), text.data(), text.size()) > 0 ? text : "";
}

std::string value_in(const std::string& cpu_info, std::string_view key) {
  const size_t colon = cpu_info.find(": ", cpu_info.find(key));
  if (colon == std::string::npos) return "";
  return cpu_info.substr(colon + 2, cpu_info.find('\n', colon) - colon - 2);
}

// In pipe mode it must fit a record, so a very long one loses its last arguments.
Buffer command_line_section(const std::vector<std::string>& command_line) {
  Buffer arguments;
  uint32_t count = 0;
  for (const std::string& argument : command_line) {
    if (arguments.size() + argument.size() > kMaxRecordBytes - 64) break;
    arguments.string(argument);
    ++count;
  }
  return Buffer().u32(count).append(arguments);
}

std::map<unsigned, Buffer> feature_sections(std::span<const EventDescription> events,
                                            const std::vector<std::string>& command_line) {
  utsname system{};
  uname(&system);
  std::map<unsigned, Buffer> sections;
  sections[kFeatureHostname].string(system.nodename);
  sections[kFeatureOsRelease].string(system.release);
  sections[kFeatureArch].string(system.machine);
  sections[kFeatureCpuCounts].u32(sysconf(_SC_NPROCESSORS_CONF)).u32(sysconf(_SC_NPROCESSORS_ONLN));
  const std::string cpu = first_cpu_info();
  sections[kFeatureCpuDesc].string(value_in(cpu, "model name"));
  sections[kFeatureCpuid].string(value_in(cpu, "vendor_id") + ',' + value_in(cpu, "cpu family") +
                                 ',' + value_in(cpu, "model\t") + ',' + value_in(cpu, "stepping"));
  sections[kFeatureCmdline] = command_line_section(command_line);
  Buffer& names = sections[kFeatureEventDesc].u32(events.size()).u32(events[0].attr.size());
  for (const EventDescription& event : events) {
    names.append(event.attr).u32(1).string(event.name).u64(event.id);
  }
  return sections;
}

// The length of the whole records at the start of `bytes`.
size_t whole_records(std::string_view bytes) {
  size_t whole = 0;
  while (bytes.size() - whole >= kRecordHeaderBytes) {
    uint16_t size = 0;
    std::memcpy(&size, &bytes[whole + kRecordHeaderBytes - sizeof(size)], sizeof(size));
    if (size > bytes.size() - whole) break;
    whole += size;
  }
  return whole;
}

}  // namespace

Buffer& Buffer::name(std::string_view text) {
  data_.append(text).append(8 - text.size() % 8, '\0');
  return *this;
}

Buffer& Buffer::string(std::string_view text) { return u32(text.size() / 8 * 8 + 8).name(text); }

Buffer& Buffer::record(uint32_t type, uint16_t misc, const Buffer& body) {
  const size_t padding = -body.size() % 8;
  u32(type).put(misc).put(static_cast<uint16_t>(kRecordHeaderBytes + body.size() + padding));
  data_.append(body.data_).append(padding, '\0');
  return *this;
}

DataFile::DataFile(std::string path, std::vector<EventDescription> events,
                   const std::vector<std::string>& command_line)
    : path_(std::move(path)),
      events_(std::move(events)),
      features_(feature_sections(events_, command_line)) {
  if (path_ == "-") {
    fd_ = Fd(dup(STDOUT_FILENO));
  } else {
    open_path();
  }
  if (!fd_) throw Error(path_ + ": " + std::strerror(errno));
  pipe_mode_ = path_ == "-" || lseek(fd_.get(), 0, SEEK_CUR) < 0;
  data_start_ = end_ = write_all((pipe_mode_ ? pipe_header() : file_header(false)).data(), 0);
}

void DataFile::open_path() {
  struct stat status{};
  const bool exists = lstat(path_.c_str(), &status) == 0;
  if (exists && S_ISREG(status.st_mode) && status.st_size != 0) {
    const std::string old = path_ + ".old";
    if (rename(path_.c_str(), old.c_str()) != 0) {
      throw Error("cannot rename " + path_ + " to " + old + ": " + std::strerror(errno));
    }
    replaced_ = true;
  }
  created_ = replaced_ || !exists;
  // Registers and memory can hold secrets.
  fd_ = Fd(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY, S_IRUSR | S_IWUSR));
}

Buffer DataFile::file_header(bool with_features) const {
  constexpr uint64_t kHeaderBytes = 104;
  const uint64_t entry_bytes = events_[0].attr.size() + kSectionBytes;
  const uint64_t attrs_at = kHeaderBytes + events_.size() * sizeof(uint64_t);
  const uint64_t attrs_bytes = events_.size() * entry_bytes;
  uint64_t feature_bits = 0;
  for (const auto& [feature, section] : features_) feature_bits |= uint64_t{1} << feature;

  Buffer header;
  header.u64(kFileMagic).u64(kHeaderBytes).u64(entry_bytes).u64(attrs_at).u64(attrs_bytes);
  header.u64(attrs_at + attrs_bytes).u64(end_ - data_start_).u64(0).u64(0);
  header.u64(with_features ? feature_bits : 0).u64(0).u64(0).u64(0);
  for (const EventDescription& event : events_) header.u64(event.id);
  for (size_t n = 0; n < events_.size(); ++n) {
    header.append(events_[n].attr).u64(kHeaderBytes + n * sizeof(uint64_t)).u64(sizeof(uint64_t));
  }
  return header;
}

Buffer DataFile::pipe_header() const {
  Buffer header;
  header.u64(kFileMagic).u64(2 * sizeof(uint64_t));
  for (const EventDescription& event : events_) {
    header.record(kRecordAttr, 0, Buffer().append(event.attr).u64(event.id));
  }
  for (const auto& [feature, section] : features_) {
    header.record(kRecordFeature, 0, Buffer().u64(feature).append(section));
  }
  return header;
}

size_t DataFile::write_all(std::string_view bytes, uint64_t offset) {
  size_t done = 0;
  while (done < bytes.size()) {
    const std::string_view rest = bytes.substr(done);
    const auto at = static_cast<off_t>(offset + done);
    const ssize_t count = pipe_mode_ ? write(fd_.get(), rest.data(), rest.size())
                                     : pwrite(fd_.get(), rest.data(), rest.size(), at);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) {
      if (error_ == 0) error_ = count < 0 ? errno : ENOSPC;
      break;
    }
    done += count;
  }
  return done;
}

void DataFile::flush() {
  if (error_ == 0) {
    // Without these, perf would hold the whole recording in memory to sort it.
    add(kRecordFinishedRound, 0, {});
    end_ += whole_records(pending_.data().substr(0, write_all(pending_.data(), end_)));
    if (!pipe_mode_) write_all(file_header(false).data(), 0);
  }
  pending_.clear();
  flushed_at_ = now();
}

void DataFile::flush_if_due() {
  constexpr size_t kEnough = 256 << 10;
  if (pending_.size() >= kEnough || (pending_.size() != 0 && now() - flushed_at_ > kSecond / 2)) {
    flush();
  }
}

void DataFile::finish() {
  flush();
  if (!pipe_mode_) {
    Buffer table;
    Buffer sections;
    for (const auto& [feature, section] : features_) {
      table.u64(end_ + features_.size() * kSectionBytes + sections.size()).u64(section.size());
      sections.append(section);
    }
    // On a full disk the file is whole without them.
    table.append(sections);
    if (write_all(table.data(), end_) == table.size()) {
      write_all(file_header(true).data(), 0);
      end_ += table.size();
    }
    std::ignore = ftruncate(fd_.get(), static_cast<off_t>(end_));
  }
  fd_ = Fd();
}

void DataFile::discard() {
  fd_ = Fd();
  if (created_) unlink(path_.c_str());
  if (replaced_) rename((path_ + ".old").c_str(), path_.c_str());
}

}  // namespace perfregs::detail::recorder
