// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"
#include "files.hpp"

// =========================================== xshape/extras/mapped_file.hpp ===========================================
// A file in memory with no copy. It needs POSIX.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace xshape {

/// Copies share the mapping, which lasts as long as any of them. The file must not shrink meanwhile.
class MappedFile {
 public:
  /// A pipe cannot be mapped; `read_file` takes one.
  static Result<MappedFile> open(const std::string& path) {
    const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return detail::file_error("read", path);
    struct stat status{};
    const bool is_plain = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    const auto size = static_cast<std::size_t>(is_plain ? status.st_size : 0);
    void* const data = size == 0 ? nullptr : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
    const Error failure =
        is_plain ? detail::file_error("map", path) : detail::error("cannot map {}: it is not a file", {path});
    close(file);
    if (!is_plain || data == MAP_FAILED) return failure;
    MappedFile result;
    if (size != 0) result.bytes_ = {{static_cast<const char*>(data), size}, detail::Owner(new Mapping(data, size))};
    return result;
  }

  /// A std::string_view that shares the mapping too.
  detail::Held<std::string_view> bytes() const { return bytes_; }

 private:
  class Mapping final : public detail::Counted {
   public:
    Mapping(void* first, std::size_t size) : first_(first), size_(size) {}
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    ~Mapping() override { munmap(first_, size_); }

   private:
    void* first_;
    std::size_t size_;
  };

  detail::Held<std::string_view> bytes_;
};

}  // namespace xshape
