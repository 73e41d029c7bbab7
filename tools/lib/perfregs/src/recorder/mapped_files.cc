// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/mapped_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "recorder/proc.h"
#include "symbols/elf_file.h"

namespace perfregs::detail::recorder {
namespace {

// As perf lays it out: CACHE/PATH/ID/elf, and a link to its directory from CACHE/.build-id.
void add_to_cache(const std::filesystem::path& cache, const MappedFile& file) {
  namespace fs = std::filesystem;
  const std::string& id = file.build_id;
  const fs::path entry = fs::path(file.path).relative_path() / id;
  const fs::path link = cache / ".build-id" / id.substr(0, 2) / id.substr(2);
  const fs::path copy = cache / entry / "elf";
  const std::string source = "/proc/self/fd/" + std::to_string(file.fd.get());
  std::error_code error;
  if (fs::exists(link, error)) return;
  fs::create_directories(cache / entry, error);
  fs::create_directories(link.parent_path(), error);
  if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, copy.c_str(), AT_SYMLINK_FOLLOW) != 0 &&
      errno != EEXIST && !fs::copy_file(source, copy, error)) {
    fs::remove(copy, error);
    return;
  }
  fs::create_directory_symlink("../.." / entry, link, error);
}

}  // namespace

std::shared_ptr<MappedFile> MappedFiles::find(pid_t tid, const Mapping& mapping) {
  if (mapping.inode == 0) return nullptr;
  // The process may have another root, as in a container.
  std::string path = proc_path(tid, "root") + mapping.path;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    path = mapping.path;
    if (stat(path.c_str(), &status) != 0) return nullptr;
  }

  if (files_.size() >= next_clearing_) put_away();
  const timespec changed = status.st_ctim;
  auto& file = files_[{status.st_dev, status.st_ino, changed.tv_sec, changed.tv_nsec}];
  if (file == nullptr) {
    if (const std::unique_ptr<ElfFile> elf = ElfFile::open(path)) {
      file = std::make_shared<MappedFile>(
          MappedFile{Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC)), mapping.path, elf->build_id()});
    }
  }
  return file;
}

void MappedFiles::put_away() {
  for (const auto& [key, file] : files_) {
    if (cache_.empty() || file == nullptr || !file->sampled || file->build_id.size() <= 2) continue;
    // One that has been overwritten in place no longer has its build id.
    const auto current = ElfFile::open("/proc/self/fd/" + std::to_string(file->fd.get()));
    if (current != nullptr && current->status().st_uid == getuid() &&
        current->build_id() == file->build_id) {
      add_to_cache(cache_, *file);
    }
  }
  std::erase_if(files_, [](const auto& entry) { return entry.second.use_count() <= 1; });
  next_clearing_ = files_.size() + kSpareFiles;
}

}  // namespace perfregs::detail::recorder
