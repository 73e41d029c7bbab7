// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "reader/index.h"

#include <fmt/core.h>

#include <charconv>
#include <filesystem>
#include <set>

#include "reader/arch.h"
#include "reader/attr.h"
#include "reader/features.h"
#include "reader/file_header.h"
#include "reader/record_stream.h"
#include "reader/side_band_parser.h"

namespace perfregs::detail {
namespace {

namespace fs = std::filesystem;

// The N of each data.N in a directory.
std::set<unsigned> thread_file_numbers(const fs::path& directory) {
  constexpr std::string_view kPrefix = "data.";
  std::set<unsigned> numbers;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, error)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kPrefix)) continue;
    unsigned number = 0;
    std::from_chars(name.data() + kPrefix.size(), name.data() + name.size(), number);
    if (name == fmt::format("{}{}", kPrefix, number)) numbers.insert(number);
  }
  if (error) throw Error(fmt::format("{}: {}", directory.string(), error.message()));
  return numbers;
}

class Indexer {
 public:
  // The index already holds the recording's main file.
  Indexer(Index& index, const Recording::ProgressHandler& progress)
      : index_(index), progress_(progress), main_(index.files.front()), side_band_(index) {}

  // `directory` is where the files of perf record --threads would be, or empty if that is not
  // known.
  void run(const fs::path& directory) {
    read_header();
    if (header_.features[kFeatureDirFormat]) open_thread_files(directory);
    index_.metadata.modified_ns = main_.modified_ns();
    index_.metadata.files = index_.files.size();
    for (const InputFile& file : index_.files) index_.metadata.bytes += file.bytes().size();

    read_main_file();
    for (const InputFile& file : index_.files) {
      if (&file != &main_) scan(file, 0, file.bytes().size());
      bytes_done_ += file.bytes().size();
    }
    finish();
  }

 private:
  void log(Problem::Kind kind, const InputFile& file, uint64_t offset, std::string cause) {
    index_.problems.add({kind, file.name(), offset, std::move(cause)});
  }
  void log_damage(const InputFile& file, uint64_t offset, std::string cause) {
    log(Problem::Kind::kDamage, file, offset, std::move(cause));
  }

  void read_header() {
    try {
      header_ = parse_file_header(main_.bytes());
    } catch (const Malformed& error) {
      throw Error(fmt::format("{}: {}", main_.name(), error.what()));
    }
    index_.metadata.big_endian = header_.big_endian;
    index_.metadata.pipe_mode = header_.pipe_mode;
    index_.events = EventTable(header_.big_endian);
    if (header_.pipe_mode) return;
    try {
      read_attrs();
    } catch (const Malformed& error) {
      throw Error(fmt::format("{}: offset {}: cannot read the table of events: {}", main_.name(),
                              header_.attrs.offset, error.what()));
    }
  }

  void read_attrs() {
    if (header_.attr_entry_bytes < kSmallestAttrBytes + Section::kBytes) {
      throw Malformed(fmt::format("an entry cannot be {} bytes long", header_.attr_entry_bytes));
    }
    Cursor table(header_.attrs.of(main_.bytes()), header_.big_endian);
    while (!table.rest().empty()) {
      // An entry is as large as the attr of the perf that wrote it, which may be more than the
      // event uses.
      const Bytes room = table.take(header_.attr_entry_bytes - Section::kBytes);
      index_.events.add(room.first(attr_size(room, header_.big_endian)),
                        Section::read(table).of(main_.bytes()));
    }
  }

  void open_thread_files(const fs::path& directory) {
    const std::set<unsigned> numbers =
        directory.empty() ? std::set<unsigned>() : thread_file_numbers(directory);
    if (numbers.empty()) {
      log_damage(main_, 0,
                 "perf record --threads put the samples in data.0, data.1 and so on, which are "
                 "missing; give the whole directory");
    }
    unsigned expected = 0;
    for (const unsigned number : numbers) {
      if (number != expected) log_damage(main_, 0, fmt::format("data.{} is missing", expected));
      expected = number + 1;
      index_.files.emplace_back(directory / fmt::format("data.{}", number), progress_);
    }
  }

  void read_main_file() {
    const Bytes bytes = main_.bytes();
    const Section& data = header_.data;
    // perf writes the size last of all.
    const bool unfinished = !header_.pipe_mode && data.size == 0 &&
                            (data.offset != bytes.size() || header_.features.any()) &&
                            !is_feature_table(bytes, header_, data.offset);
    if (data.inside(bytes) && !unfinished) {
      scan(main_, data.offset, data.offset + data.size);
      read_feature_table(index_, header_, data.offset + data.size);
      return;
    }
    const bool whole_records =
        scan(main_, std::min<uint64_t>(data.offset, bytes.size()), bytes.size());
    if (unfinished) {
      log_damage(main_, bytes.size(),
                 "perf did not finish this recording (it was killed, or is still running); the "
                 "samples up to here were recovered, without build ids or event names");
    } else if (whole_records) {
      log_damage(main_, bytes.size(),
                 fmt::format("the file is cut: its header promises {} bytes of data from offset {}",
                             data.size, data.offset));
    }
  }

  // Returns whether the range ended with a whole record.
  bool scan(const InputFile& file, uint64_t begin, uint64_t end) {
    RecordStream stream(file.bytes(), begin, end, header_.big_endian, next_position_);
    bool whole = true;
    for (;;) {
      Extent extent{.file = &file, .begin = stream.offset(), .first_position = stream.position()};
      try {
        const bool more = fill(extent, stream);
        close(extent, stream);
        if (!more) break;
      } catch (const Malformed& error) {
        close(extent, stream);
        const uint64_t offset = stream.damage_offset();
        whole = stream.resynchronize();
        log_damage(
            file, offset,
            whole ? fmt::format("{}; reading resumed at offset {}", error.what(), stream.offset())
                  : error.what());
        if (!whole) break;
      }
    }
    next_position_ = stream.position();
    return whole;
  }

  // Takes in records until the extent is long enough. False at the end of the stream.
  bool fill(const Extent& extent, RecordStream& stream) {
    std::vector<Event>& events = index_.events.events();
    uint64_t checkpoint = extent.begin;
    size_t records = 0;
    for (Record record; stream.next(record);) {
      if (record.type == kRecordSample) {
        ++index_.totals.samples;
        const size_t event = index_.events.of_sample(record.body, memo_);
        if (event != EventTable::kNone) ++events[event].samples;
      } else {
        add(*extent.file, record);
      }
      if (stream.offset() - checkpoint < kBatchBytes && ++records < kBatchRecords) continue;
      records = 0;
      extent.file->check_size();
      extent.file->release(checkpoint, stream.offset());
      checkpoint = stream.offset();
      if (progress_) {
        progress_({Progress::Phase::kIndexing, bytes_done_ + checkpoint, index_.metadata.bytes});
      }
      if (!stream.compressed()) return true;
    }
    return false;
  }

  void close(Extent extent, const RecordStream& stream) {
    extent.end = stream.offset();
    extent.end_position = stream.position();
    extent.compressed = stream.compressed();
    index_.metadata.compressed |= extent.compressed;
    if (extent.end_position != extent.first_position) index_.extents.push_back(extent);
  }

  void add(const InputFile& file, const Record& record) {
    if (index_.totals.records[record.type]++ == 0 && !is_known_record(record.type)) {
      first_unknown_.push_back({record.type, &file, record.offset});
    }
    try {
      if (record.type == kRecordAttr) {
        const size_t size = attr_size(record.body, header_.big_endian);
        index_.events.add(record.body.first(size), record.body.subspan(size));
        memo_ = {};
      } else if (record.type == kRecordFeature || record.type == kRecordBuildId ||
                 record.type == kRecordEventUpdate) {
        read_feature_record(index_, record);
      } else {
        side_band_.add(record);
      }
    } catch (const Malformed& error) {
      log_damage(file, record.offset,
                 fmt::format("bad record of type {}: {}", record.type, error.what()));
    }
  }

  void finish() {
    if (index_.events.events().empty()) fail_without_events();
    if (index_.totals.samples != 0) index_.totals.records[kRecordSample] = index_.totals.samples;
    side_band_.finish();
    index_.metadata.arch = recorded_arch(index_);
    for (Event& event : index_.events.events()) {
      resolve_registers(event.intr, index_.metadata.arch);
      resolve_registers(event.user, index_.metadata.arch);
      log_unknown_fields(event);
    }
    for (const UnknownRecord& unknown : first_unknown_) {
      // If no sample was found, the samples may be inside these unknown records.
      log(index_.totals.samples == 0 ? Problem::Kind::kDamage : Problem::Kind::kSkipped,
          *unknown.file, unknown.offset,
          fmt::format("skipped {} record(s) of unknown type {}",
                      index_.totals.records[unknown.type], unknown.type));
    }
  }

  [[noreturn]] void fail_without_events() const {
    std::vector<Problem> problems;
    index_.problems.append_to(problems);
    if (problems.empty()) {
      throw Error(fmt::format("{}: offset {}: the recording ends without describing an event",
                              main_.name(), main_.bytes().size()));
    }
    throw Error(
        fmt::format("{}: offset {}: {}", problems[0].file, problems[0].offset, problems[0].cause));
  }

  void log_unknown_fields(const Event& event) {
    const uint64_t fields = event.sample_type & ~kKnownSampleFields;
    if (event.samples != 0 && fields != 0) {
      log(Problem::Kind::kSkipped, main_, header_.attrs.offset,
          fmt::format("{} has unknown sample fields ({:#x}), which are taken to follow the others",
                      event.name, fields));
    }
  }

  struct UnknownRecord {
    uint32_t type;
    const InputFile* file;
    uint64_t offset;
  };

  Index& index_;
  const Recording::ProgressHandler& progress_;
  const InputFile& main_;
  FileHeader header_;
  SideBandParser side_band_;
  EventTable::Memo memo_;
  std::vector<UnknownRecord> first_unknown_;
  uint64_t next_position_ = 1;
  uint64_t bytes_done_ = 0;
};

}  // namespace

void index_path(Index& index, const std::string& path, const Recording::ProgressHandler& progress) {
  std::error_code unreadable;  // opening the file will say why
  const bool directory = path != "-" && fs::is_directory(path, unreadable);
  const fs::path main = directory ? fs::path(path) / "data" : fs::path(path);
  index.files.emplace_back(main, progress).read_ahead();
  Indexer(index, progress).run(main.filename() == "data" ? fs::absolute(main).parent_path() : "");
}

void index_memory(Index& index, Bytes bytes) {
  index.files.emplace_back(bytes);
  const Recording::ProgressHandler silent;
  Indexer(index, silent).run({});
}

}  // namespace perfregs::detail
