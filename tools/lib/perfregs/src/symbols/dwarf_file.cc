// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Distributions compress their debug files. libdw would inflate them by itself, but with zlib and
// on one thread, which for libc alone takes as long as all the rest of a report, and before
// elfutils 0.189 it cannot read zstd. So the sections that are needed are unpacked into a new ELF
// image in memory, and libdw is given that.
#include "symbols/dwarf_file.h"

#include <dwarf.h>
#include <fmt/core.h>
#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>

#include "perfregs/recording.h"
#include "reader/parallel.h"
#include "symbols/elf_file.h"
#include "symbols/read_file.h"

namespace perfregs::detail {
namespace {

constexpr uint32_t kUncompressed = 0;
constexpr uint32_t kZstd = 2;  // ELFCOMPRESS_ZSTD, which older headers lack
// No section is believed to unpack to more than this many times its size: the limit of deflate.
constexpr uint64_t kBestRatio = 1032;
// Less than this is unpacked sooner than a thread starts.
constexpr uint64_t kWorthThreads = 256 << 10;

// "line" for .debug_line, and for the .zdebug_line of old linkers.
std::string_view dwarf_section_kind(std::string_view name) {
  for (const std::string_view prefix : {".debug_", ".zdebug_"}) {
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  }
  return {};
}

bool is_needed(std::string_view name) {
  constexpr std::array<std::string_view, 13> kKinds = {
      "abbrev",   "addr",   "aranges",  "info", "line",        "line_str", "loc",
      "loclists", "ranges", "rnglists", "str",  "str_offsets", "types"};
  return std::ranges::count(kKinds, dwarf_section_kind(name)) != 0 || name == ".gnu_debugaltlink";
}

// Writes ELF headers in a file's byte order.
template <typename Header>
void put_headers(char* to, std::span<Header> headers, Elf_Type type, unsigned byte_order) {
  const Elf_Data source{headers.data(), type, EV_CURRENT, headers.size_bytes(), 0, 0};
  Elf_Data target = source;
  target.d_buf = to;
  elf64_xlatetof(&target, &source, byte_order);
}

}  // namespace

struct DwarfFile::Section {
  std::string_view name;
  std::span<const uint8_t> stored;
  uint64_t size = 0;
  uint32_t compression = kUncompressed;
  bool whole = false;

  bool unpack(char* to) const {
    switch (compression) {
      case kUncompressed:
        std::memcpy(to, stored.data(), size);
        return true;
      case ELFCOMPRESS_ZLIB: {
        const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
            libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
        return inflater && libdeflate_zlib_decompress(inflater.get(), stored.data(), stored.size(),
                                                      to, size, nullptr) == LIBDEFLATE_SUCCESS;
      }
      case kZstd:
        return ZSTD_decompress(to, size, stored.data(), stored.size()) == size;
      default:
        return false;
    }
  }
};

DwarfFile::DwarfFile(const ElfFile& file) {
  std::vector<Section> sections;
  bool compressed = false;
  for (const ElfSection& found : file.sections()) {
    if (found.bytes.empty() || !is_needed(found.name) ||
        std::ranges::count(sections, found.name, &Section::name) != 0) {
      continue;
    }
    Section& section = sections.emplace_back(Section{found.name, found.bytes, found.bytes.size()});
    if (GElf_Chdr header; gelf_getchdr(found.handle, &header) != nullptr) {
      compressed = true;
      section.stored = found.bytes.subspan(gelf_fsize(file.elf(), ELF_T_CHDR, 1, EV_CURRENT));
      section.size =
          std::min<uint64_t>(header.ch_size, (section.stored.size() + 1024) * kBestRatio);
      section.compression = header.ch_type != kUncompressed ? header.ch_type : ELFCOMPRESS_HIOS;
    }
  }
  if (sections.empty() || (!compressed && open_in_place(file))) return;
  open_copy(file.header(), std::move(sections));
  // libdw finds .dwo and .dwp files from the path of a file that it has opened itself.
  if (has_split_units()) open_in_place(file);
  if (!dwarf_ && trouble_.empty()) trouble_ = dwarf_errmsg(-1);
}

std::unique_ptr<DwarfFile> DwarfFile::blank() {
  Elf64_Ehdr model{};
  model.e_ident[EI_DATA] = ELFDATA2LSB;
  std::unique_ptr<DwarfFile> file(new DwarfFile);
  file->open_copy(model, {});
  return file;
}

bool DwarfFile::open_in_place(const ElfFile& file) {
  const RegularFile opened(file.path());
  struct stat status{};
  if (!opened || fstat(opened.fd(), &status) != 0 || status.st_ino != file.status().st_ino ||
      status.st_mtime != file.status().st_mtime) {
    return false;
  }
  decltype(dwarf_) dwarf(dwarf_begin(opened.fd(), DWARF_C_READ), dwarf_end);
  // libdw passes over a section that it cannot unpack, and says nothing.
  const auto is_lost = [](const ElfSection& section) {
    return is_needed(section.name) && (section.header.sh_flags & SHF_COMPRESSED) != 0;
  };
  if (!dwarf || std::ranges::any_of(sections_of(dwarf_getelf(dwarf.get())), is_lost)) return false;
  elf_cntl(dwarf_getelf(dwarf.get()), ELF_C_FDREAD);
  dwarf_ = std::move(dwarf);
  return true;
}

// The image is the ELF header, the section headers, the sections, and their names.
void DwarfFile::open_copy(const Elf64_Ehdr& model, std::vector<Section> sections) {
  // libdw refuses a file with neither units nor lines, but dwz may have moved nothing but strings.
  static constexpr std::array<uint8_t, 1> kNoLines = {};
  if (std::ranges::none_of(sections,
                           [](const Section& s) { return dwarf_section_kind(s.name) == "line"; })) {
    sections.push_back({".debug_line", kNoLines, kNoLines.size()});
  }
  std::ranges::sort(sections, std::greater(), &Section::size);
  std::vector<Elf64_Shdr> headers(sections.size() + 2);
  std::string names(1, '\0');
  uint64_t size = sizeof(Elf64_Ehdr) + headers.size() * sizeof(Elf64_Shdr);
  const auto place = [&](Elf64_Shdr& header, uint32_t type, uint64_t bytes) {
    header.sh_type = type;
    header.sh_offset = size;
    header.sh_size = bytes;
    size += (bytes + 7) / 8 * 8;
  };
  for (size_t n = 0; n < sections.size(); ++n) {
    headers[n + 1].sh_name = names.size();
    names.append(sections[n].name).push_back('\0');
    place(headers[n + 1], SHT_PROGBITS, sections[n].size);
  }
  place(headers.back(), SHT_STRTAB, names.size());

  image_.reset(new (std::nothrow) char[size]);
  if (!image_) {
    trouble_ = fmt::format("there is no memory for its {} MiB", size >> 20);
    return;
  }
  in_parallel(sections.size(), size < kWorthThreads ? 1 : default_threads(), [&](size_t n) {
    sections[n].whole = sections[n].unpack(&image_[headers[n + 1].sh_offset]);
  });
  for (size_t n = 0; n < sections.size(); ++n) {
    if (sections[n].whole) continue;
    headers[n + 1].sh_size = 0;
    trouble_ = fmt::format("{} cannot be unpacked", sections[n].name);
  }
  names.copy(&image_[headers.back().sh_offset], names.size());

  Elf64_Ehdr header{};
  std::memcpy(header.e_ident, ELFMAG, SELFMAG);
  header.e_ident[EI_CLASS] = ELFCLASS64;
  header.e_ident[EI_DATA] = model.e_ident[EI_DATA];
  header.e_ident[EI_VERSION] = header.e_version = EV_CURRENT;
  header.e_type = ET_DYN;
  header.e_machine = model.e_machine;
  header.e_shoff = header.e_ehsize = sizeof(header);
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = headers.size();
  header.e_shstrndx = headers.size() - 1;
  put_headers(image_.get(), std::span(&header, 1), ELF_T_EHDR, model.e_ident[EI_DATA]);
  put_headers(&image_[sizeof(header)], std::span(headers), ELF_T_SHDR, model.e_ident[EI_DATA]);

  elf_.reset(elf_memory(image_.get(), size));
  if (elf_) dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
}

bool DwarfFile::has_split_units() const {
  if (!dwarf_) return false;
  // Split units keep their addresses here. Most other files can be passed over at once.
  if (std::ranges::count(sections_of(elf_.get()), ".debug_addr", &ElfSection::name) == 0) {
    return false;
  }
  uint8_t type = 0;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(get(), unit, &unit, nullptr, &type, nullptr, nullptr) == 0;) {
    if (type == DW_UT_skeleton) return true;
  }
  return false;
}

std::span<const uint8_t> DwarfFile::line_programs() const {
  if (!dwarf_) return {};
  for (const ElfSection& section : sections_of(dwarf_getelf(get()))) {
    // libdw may have inflated it.
    const Elf_Data* data =
        dwarf_section_kind(section.name) == "line" ? elf_getdata(section.handle, nullptr) : nullptr;
    if (data != nullptr && data->d_buf != nullptr) {
      return {static_cast<const uint8_t*>(data->d_buf), data->d_size};
    }
  }
  return {};
}

}  // namespace perfregs::detail
