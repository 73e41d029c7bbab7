// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "reader/features.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace perfregs::detail {
namespace {

std::string read_string(Cursor& cursor, size_t limit = kMaxStringBytes) {
  const std::string_view text = c_string(cursor.take(cursor.u32()));
  if (text.size() > limit) {
    throw Malformed(fmt::format("a string is longer than the limit of {} bytes", limit));
  }
  return std::string(text);
}

void read_build_id(Index& index, uint16_t misc, Cursor body) {
  constexpr size_t kIdBytes = 20;
  if (index.build_ids.size() == kMaxBuildIds) {
    throw Malformed(fmt::format("there are more build ids than the limit of {}", kMaxBuildIds));
  }
  body.i32();  // the machine's pid
  const Bytes id = body.take(kIdBytes + 4);
  const size_t size = (misc & kMiscBuildIdSize) != 0 ? static_cast<size_t>(id[kIdBytes]) : kIdBytes;
  if (size > kIdBytes) throw Malformed(fmt::format("a build id cannot be {} bytes long", size));
  index.build_ids.push_back({index.strings.keep(c_string(body.rest())),
                             index.strings.keep_as_hex(id.first(size)), cpu_mode(misc)});
}

void read_build_ids(Index& index, Cursor& section) {
  while (!section.rest().empty()) {
    section.u32();  // a record type, which perf leaves unset
    const uint16_t misc = section.u16();
    const uint16_t size = section.u16();
    if (size < kRecordHeaderBytes) {
      throw Malformed(fmt::format("an entry cannot be {} bytes long", size));
    }
    read_build_id(index, misc,
                  Cursor(section.take(size - kRecordHeaderBytes), section.big_endian()));
  }
}

void read_command_line(Index& index, Cursor& section) {
  const uint32_t count = section.u32();
  if (count > kMaxArguments) {
    throw Malformed(fmt::format("there are more arguments than the limit of {}", kMaxArguments));
  }
  std::vector<std::string> arguments;
  size_t bytes = 0;
  for (uint32_t i = 0; i < count; ++i) {
    bytes += arguments.emplace_back(read_string(section)).size();
    if (bytes > kMaxNameBytes) {
      throw Malformed(fmt::format("it is longer than the limit of {} bytes", kMaxNameBytes));
    }
  }
  index.metadata.command_line = std::move(arguments);
}

void name_event(Index& index, size_t event, std::string_view name) {
  if (event < index.events.events().size() && !name.empty()) {
    index.events.events()[event].name = name.substr(0, kMaxEventNameBytes);
  }
}

void read_event_names(Index& index, Cursor& section) {
  const uint32_t count = section.u32();
  const uint32_t attr_bytes = section.u32();
  for (uint32_t i = 0; i < count; ++i) {
    section.take(attr_bytes);
    const uint64_t id_count = section.u32();
    const std::string name = read_string(section);
    Cursor ids(section.take(id_count * sizeof(uint64_t)), section.big_endian());
    name_event(index, id_count == 0 ? i : index.events.find(ids.u64()), name);
  }
}

void read_event_update(Index& index, Cursor& body) {
  constexpr uint64_t kUpdateName = 2;
  const uint64_t kind = body.u64();
  const uint64_t id = body.u64();
  if (kind == kUpdateName) name_event(index, index.events.find(id), c_string(body.rest()));
}

template <std::string Metadata::* kMember>
void read_metadata(Index& index, Cursor& section) {
  index.metadata.*kMember = read_string(section);
}

struct FeatureReader {
  Feature feature;
  const char* name;
  void (*read)(Index&, Cursor&);
};

constexpr std::array<FeatureReader, 9> kReaders = {{
    {kFeatureBuildId, "build-id", read_build_ids},
    {kFeatureHostname, "host name", read_metadata<&Metadata::hostname>},
    {kFeatureOsRelease, "OS release", read_metadata<&Metadata::os_release>},
    {kFeatureVersion, "perf version", read_metadata<&Metadata::perf_version>},
    {kFeatureArch, "architecture", read_metadata<&Metadata::machine>},
    {kFeatureCpuDesc, "CPU description", read_metadata<&Metadata::cpu>},
    {kFeatureCpuid, "CPU id", read_metadata<&Metadata::cpuid>},
    {kFeatureCmdline, "command line", read_command_line},
    {kFeatureEventDesc, "event description", read_event_names},
}};

const FeatureReader* find_reader(uint64_t feature) {
  const auto* const found = std::ranges::find(kReaders, feature, &FeatureReader::feature);
  return found == kReaders.end() ? nullptr : found;
}

void log_skipped(Index& index, uint64_t offset, const char* name, const Malformed& error) {
  index.problems.add({Problem::Kind::kSkipped, index.files.front().name(), offset,
                      fmt::format("skipped a bad {} section: {}", name, error.what())});
}

}  // namespace

bool is_feature_table(Bytes file, const FileHeader& header, uint64_t offset) {
  if (!Section{offset, Section::kBytes}.inside(file)) return false;
  // If these bytes are a record's header, then as an offset they point far beyond the end of any
  // file.
  Cursor table(file.subspan(offset), header.big_endian);
  const Section first = Section::read(table);
  return first.offset > offset && first.inside(file);
}

void read_feature_table(Index& index, const FileHeader& header, uint64_t table_offset) {
  const InputFile& file = index.files.front();
  std::vector<std::pair<unsigned, Section>> sections;
  Cursor table(file.bytes().subspan(table_offset), header.big_endian);
  for (unsigned feature = 0; feature < header.features.size(); ++feature) {
    if (header.features[feature] && table.rest().size() >= Section::kBytes) {
      sections.emplace_back(feature, Section::read(table));
    }
  }

  // The last section ends the file. Any other that is out of bounds only has a bad table entry.
  const bool cut = sections.size() < header.features.count() ||
                   (!sections.empty() && !sections.back().second.inside(file.bytes()));
  if (cut) {
    index.problems.add({Problem::Kind::kDamage, file.name(), file.bytes().size(),
                        "the file is cut inside the sections that follow its samples"});
  }
  for (const auto& [feature, section] : sections) {
    const FeatureReader* const reader = find_reader(feature);
    if (reader == nullptr || (cut && !section.inside(file.bytes()))) continue;
    try {
      Cursor cursor(section.of(file.bytes()), header.big_endian);
      reader->read(index, cursor);
    } catch (const Malformed& error) {
      log_skipped(index, section.offset, reader->name, error);
    }
  }
}

void read_feature_record(Index& index, const Record& record) {
  Cursor body(record.body, index.metadata.big_endian);
  const char* name = "optional";
  try {
    if (record.type == kRecordBuildId) {
      name = "build-id";
      read_build_id(index, record.misc, body);
    } else if (record.type == kRecordEventUpdate) {
      name = "event update";
      read_event_update(index, body);
    } else if (const FeatureReader* const reader = find_reader(body.u64())) {
      name = reader->name;
      reader->read(index, body);
    }
  } catch (const Malformed& error) {
    log_skipped(index, record.offset, name, error);
  }
}

}  // namespace perfregs::detail
