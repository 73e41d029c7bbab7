// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/debug_search.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <filesystem>

#include "symbols/identity.h"

namespace perfregs::detail {
namespace {

// A libdwfl module that is only used for searching. Letting libdwfl load it would unpack all of its
// DWARF, which most binaries of a recording never need.
class Search {
 public:
  Search() : dwfl_(dwfl_begin(&callbacks_), dwfl_end) {
    if (dwfl_) module_ = dwfl_report_module(dwfl_.get(), "", 0, 1);
    if (module_ == nullptr) throw std::bad_alloc();
  }

  // From then on, a search that fails goes on to debuginfod. Loading its client takes longer than
  // reading most binaries, even if there is no server to ask.
  void set_build_id(const std::string& hex) {
    std::vector<unsigned char> bytes(hex.size() / 2);
    for (size_t n = 0; n < bytes.size(); ++n)
      std::from_chars(&hex[2 * n], &hex[2 * n + 2], bytes[n], 16);
    dwfl_module_report_build_id(module_, bytes.data(), bytes.size(), 0);
  }

  // `places` is a debuginfo_path of libdwfl.h.
  std::unique_ptr<ElfFile> debug_file(std::string places, const char* path, const char* link,
                                      GElf_Word checksum) {
    places_ = places.data();
    char* name = nullptr;
    errno = 0;
    const int fd =
        dwfl_standard_find_debuginfo(module_, &unused_, "", 0, path, link, checksum, &name);
    return take(fd, name);
  }

  std::unique_ptr<ElfFile> executable(std::string places) {
    places_ = places.data();
    char* name = nullptr;
    Elf* elf = nullptr;
    errno = 0;
    const int fd = dwfl_build_id_find_elf(module_, &unused_, "", 0, &name, &elf);
    elf_end(elf);
    return take(fd, name);
  }

 private:
  static std::unique_ptr<ElfFile> take(int fd, char* name) {
    if (fd < 0) return nullptr;
    std::error_code error;
    auto file = ElfFile::open(name != nullptr ? name
                                              : std::filesystem::read_symlink(
                                                    fmt::format("/proc/self/fd/{}", fd), error));
    std::free(name);
    close(fd);
    return file;
  }

  char* places_ = nullptr;
  void* unused_ = nullptr;
  const Dwfl_Callbacks callbacks_ = {nullptr, nullptr, nullptr, &places_};
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> dwfl_;
  Dwfl_Module* module_ = nullptr;
};

}  // namespace

bool has_debug_data(const ElfFile& file) {
  return file.section(".symtab") != nullptr || file.has_dwarf();
}

std::unique_ptr<ElfFile> search_by_name(const ElfFile& binary, const std::string& path,
                                        const std::string& debug_root) {
  GElf_Word checksum = 0;
  const char* link = dwelf_elf_gnu_debuglink(binary.elf(), &checksum);
  if (link != nullptr && std::strchr(link, '/') != nullptr) link = nullptr;
  const bool by_checksum = binary.build_id().empty();
  if (by_checksum && (link == nullptr || checksum == 0)) return nullptr;

  // A colon would end the name, so such a directory goes by its descriptor.
  const bool has_colon = debug_root.find(':') != std::string::npos;
  const int root_fd = has_colon ? open(debug_root.c_str(), O_PATH | O_CLOEXEC) : -1;
  const std::string root = has_colon ? fmt::format("/proc/self/fd/{}", root_fd) : debug_root;

  Search search;
  const auto first_match = [&](const char* name) -> std::unique_ptr<ElfFile> {
    // One place at a time, so that a file of another build does not end the search.
    for (const std::string& place : {std::string(), std::string(".debug"), root}) {
      auto file =
          search.debug_file((by_checksum ? "+" : "-") + place, path.c_str(), name, checksum);
      // A link may have the binary's own name.
      if (file && file->build_id() == binary.build_id() && has_debug_data(*file) &&
          !std::ranges::equal(file->contents(), binary.contents())) {
        std::error_code error;
        return has_colon ? ElfFile::open(std::filesystem::canonical(file->path(), error))
                         : std::move(file);
      }
    }
    return nullptr;
  };
  auto file = link != nullptr ? first_match(link) : nullptr;
  // Without a name, libdwfl tries NAME.debug and NAME, and checks no sum.
  if (!file && !by_checksum) {
    checksum = 0;
    file = first_match(nullptr);
  }
  if (root_fd >= 0) close(root_fd);
  return file;
}

std::unique_ptr<ElfFile> download(Artifact artifact, const std::string& build_id) {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  if (servers == nullptr || *servers == '\0' || build_id.empty()) return nullptr;
  Search search;
  search.set_build_id(build_id);
  // Only absolute directories are searched by build id, so with this one none is.
  const std::string nowhere = ".debug";
  auto file = artifact == Artifact::kExecutable ? search.executable(nowhere)
                                                : search.debug_file(nowhere, nullptr, nullptr, 0);
  return file && same_build(build_id, file->build_id()) ? std::move(file) : nullptr;
}

}  // namespace perfregs::detail
