// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"
#include "staged_file.hpp"

// ============================================== xshape/extras/files.hpp ==============================================
// Whole files, read and written.

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace xshape {

namespace detail {

/// Bytes to be written one after another: text of its own, or an array's, which is copied only if it is not dense.
class Pieces {
 public:
  void add(std::string text) { pieces_.push_back({detail::move(text)}); }

  Result<void> add(const LiteralView& array) {
    const std::int64_t size = array.size() * byte_width(array.type);
    if (is_row_major(array)) {
      pieces_.push_back({{}, {reinterpret_cast<const char*>(array.data), static_cast<std::size_t>(size)}});
      return {};
    }
    XSHAPE_RETURN_IF_ERROR(budget_.take(size));
    std::string& copy = pieces_.push_back({std::string(static_cast<std::size_t>(size), '\0')}).own;
    copy_elements(array, View::row_major(array.type, reinterpret_cast<std::byte*>(copy.data()), array.sizes));
    return {};
  }

  std::string_view operator[](std::int64_t i) const {
    return pieces_[i].own.empty() ? pieces_[i].lent : pieces_[i].own;
  }
  std::int64_t count() const { return pieces_.size(); }
  void replace(std::int64_t i, std::string text) { pieces_[i] = {detail::move(text)}; }

  Result<std::string> joined() {
    std::size_t size = 0;
    for (std::int64_t i = 0; i < count(); ++i) size += (*this)[i].size();
    XSHAPE_RETURN_IF_ERROR(budget_.take(static_cast<std::int64_t>(size)));
    std::string bytes;
    bytes.reserve(size);
    for (std::int64_t i = 0; i < count(); ++i) bytes += (*this)[i];
    return bytes;
  }

  Result<StagedFile> stage(const std::string& path) const {
    Vector<std::string_view> all;
    for (std::int64_t i = 0; i < count(); ++i) all.push_back((*this)[i]);
    return StagedFile::write(path, all);
  }

  Result<void> save(const std::string& path) const {
    Result<StagedFile> staged = stage(path);
    return staged ? staged->commit() : staged.error();
  }

 private:
  struct Piece {
    std::string own{};
    std::string_view lent{};
  };

  Vector<Piece> pieces_;
  MemoryBudget budget_{0};
};

inline std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) value = value << 8 | static_cast<unsigned char>(bytes[i]);
  return value;
}

inline std::string little_endian(std::uint64_t value, int width) {
  std::string bytes;
  for (int i = 0; i < width; ++i, value >>= 8) bytes += static_cast<char>(value & 0xff);
  return bytes;
}

}  // namespace detail

/// An array of a file that holds several.
struct NamedArray {
  Text name{};
  detail::HeldView array{};  // a LiteralView, which keeps a temporary alive
};

/// All that is left in an open file, if the machine has the memory. `name` is for messages.
inline Result<std::string> read_file(std::FILE* file, const std::string& name) {
  std::string bytes;
  detail::MemoryBudget budget(0);
  const auto reserve = [&](std::int64_t size) -> Result<void> {
    if (auto taken = budget.take(size); !taken) return detail::error("cannot read {}: {}", {name, taken.error()});
    bytes.reserve(static_cast<std::size_t>(size));
    return {};
  };
  char block[1 << 14];
  for (std::size_t count = 0; (count = std::fread(block, 1, sizeof block, file)) != 0; bytes.append(block, count)) {
    if (bytes.size() + count <= bytes.capacity()) continue;
    // A file that can tell its length is allocated once; a pipe's buffer doubles.
    auto size = static_cast<std::int64_t>(2 * bytes.size() + count);
    if (const long here = std::ftell(file); bytes.empty() && here > 0 && std::fseek(file, 0, SEEK_END) == 0) {
      size += detail::larger(std::ftell(file) - here, 0);
      if (std::fseek(file, here, SEEK_SET) != 0) return detail::file_error("read", name);
    }
    XSHAPE_RETURN_IF_ERROR(reserve(size));
  }
  if (std::ferror(file) != 0) return detail::file_error("read", name);
  return bytes;
}

inline Result<std::string> read_file(const std::string& path) {
  std::FILE* const file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return detail::file_error("read", path);
  Result<std::string> bytes = read_file(file, path);
  std::fclose(file);
  return bytes;
}

}  // namespace xshape
