// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"

// =========================================== xshape/extras/staged_file.hpp ===========================================
// Replacing a file, so that its path never holds half of one.

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace xshape {
namespace detail {

inline Error file_error(const char* action, const std::string& path) {
  const char* const cause = std::strerror(errno);
  return error("cannot {} {}: {}", {action, Text(path), cause});
}

}  // namespace detail

/// A whole file that waits beside the one that it is to replace, with that one's permissions. It is removed unless it
/// is committed.
class StagedFile {
 public:
  StagedFile() = default;
  StagedFile(StagedFile&& other) noexcept
      : staged_(std::exchange(other.staged_, {})), target_(std::move(other.target_)) {}
  StagedFile& operator=(StagedFile&&) = delete;
  ~StagedFile() {
    if (!staged_.empty()) std::remove(staged_.c_str());
  }

  /// Of a symbolic link, the target is replaced. A pipe or a device cannot be, and is written at once.
  static Result<StagedFile> write(const std::string& path, Span<const std::string_view> pieces) {
    StagedFile result;
    std::FILE* const file = result.open(path);
    if (file == nullptr) return detail::file_error("write", path);
    bool is_written = true;
    for (const std::string_view piece : pieces)
      is_written = is_written && (piece.empty() || std::fwrite(piece.data(), 1, piece.size(), file) == piece.size());
    if (std::fclose(file) != 0 || !is_written) return detail::file_error("write", path);
    return result;
  }

  Result<void> commit() {
    std::error_code failure;
    if (!staged_.empty()) std::filesystem::rename(staged_, target_, failure);
    if (failure) return detail::error("cannot write {}: {}", {target_.string(), failure.message()});
    staged_.clear();
    return {};
  }

 private:
  /// Null, with `errno` set, if it cannot.
  std::FILE* open(const std::string& path) {
    namespace fs = std::filesystem;
    std::error_code failure;
    const fs::file_status old = fs::status(path, failure);
    if (!fs::is_regular_file(old) && old.type() != fs::file_type::not_found) return std::fopen(path.c_str(), "wb");
    if (fs::exists(old) && !is_writable(path)) return nullptr;

    // Unlike `canonical`, this also follows a link whose target is yet to be made.
    target_ = path;
    while (fs::is_symlink(target_, failure)) target_ = target_.parent_path() / fs::read_symlink(target_, failure);

    for (int attempt = 0;; ++attempt) {
      const std::string name = (target_.parent_path() / ".xshape-partial-").string() + std::to_string(attempt);
      std::FILE* const file = std::fopen(name.c_str(), "wbx");
      if (file == nullptr && errno == EEXIST) continue;
      if (file != nullptr) staged_ = name;
      if (file != nullptr && fs::exists(old)) fs::permissions(name, old.permissions(), failure);
      return file;
    }
  }

  /// A rename would not ask.
  static bool is_writable(const std::string& path) {
    std::FILE* const file = std::fopen(path.c_str(), "ab");
    return file != nullptr && std::fclose(file) == 0;
  }

  std::string staged_;
  std::filesystem::path target_;
};

}  // namespace xshape
