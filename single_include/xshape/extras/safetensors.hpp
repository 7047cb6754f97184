// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"
#include "files.hpp"
#include "json.hpp"

// =========================================== xshape/extras/safetensors.hpp ===========================================
// Safetensors: the length of a header in eight bytes, the header as JSON, and the arrays one after another.

#include <algorithm>

namespace xshape {

/// The format's own limit.
inline constexpr std::int64_t max_safetensors_header = 100'000'000;

namespace detail::safetensors {

struct Dtype {
  ElementType type;
  std::string_view name;
};

inline constexpr Dtype dtypes[] = {
    {ElementType::pred, "BOOL"},
    {ElementType::u8, "U8"},
    {ElementType::s8, "I8"},
    {ElementType::f8e5m2, "F8_E5M2"},
    {ElementType::s16, "I16"},
    {ElementType::f8e4m3fn, "F8_E4M3"},
    {ElementType::u16, "U16"},
    {ElementType::f16, "F16"},
    {ElementType::bf16, "BF16"},
    {ElementType::s32, "I32"},
    {ElementType::u32, "U32"},
    {ElementType::f32, "F32"},
    {ElementType::c64, "C64"},
    {ElementType::f64, "F64"},
    {ElementType::s64, "I64"},
    {ElementType::u64, "U64"},
    {ElementType::f8e8m0fnu, "F8_E8M0"},
    {ElementType::f8e4m3fnuz, "F8_E4M3FNUZ"},
    {ElementType::f8e5m2fnuz, "F8_E5M2FNUZ"},
};

/// {"name": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}, "__metadata__": {"key": "text"}}
class HeaderReader {
 public:
  HeaderReader(std::string_view header, std::string_view data) : in_(header), data_(data) {}

  Result<Vector<NamedArray>> read() {
    const bool is_read =
        in_.object([&](const Text& name) { return name == "__metadata__" ? metadata() : array(name); });
    if (!is_read || !(in_.at_end() || in_.expected("the end of the header")))
      return error("the safetensors header is damaged: {}", {in_.cause().message()});
    NameTable names;
    for (const Part& part : parts_)
      if (!part.named.name.empty() && !names.add(part.named.name))
        return error("the safetensors header lists {} twice", {excerpt(part.named.name)});
    std::sort(parts_.begin(), parts_.end(),
              [](const Part& a, const Part& b) { return a.begin != b.begin ? a.begin < b.begin : a.end < b.end; });
    return arrays();
  }

 private:
  struct Part {
    NamedArray named;
    std::int64_t begin = 0, end = 0;
  };

  /// They must cover the data, each byte once.
  Result<Vector<NamedArray>> arrays() {
    Vector<NamedArray> all;
    const auto size = static_cast<std::int64_t>(data_.size());
    std::int64_t covered = 0;
    for (auto& [named, begin, end] : parts_) {
      if (begin != covered)
        return error("{} starts at byte {} of the data, but the array before it ends at {}",
                     {excerpt(named.name), begin, covered});
      if (end > size)
        return error("the file is truncated: {} ends at byte {} of the data, which has {}",
                     {excerpt(named.name), end, size});
      const std::string_view bytes =
          data_.substr(static_cast<std::size_t>(begin), static_cast<std::size_t>(end - begin));
      if (named.array.type == ElementType::pred && bytes.find_first_not_of(std::string_view("\0\1", 2)) != Text::npos)
        return error("{} is BOOL, but holds a byte that is neither 0 nor 1", {excerpt(named.name)});
      named.array.data = reinterpret_cast<std::byte*>(const_cast<char*>(bytes.data()));
      all.push_back(detail::move(named));
      covered = end;
    }
    if (covered != size) return error("the file has {} bytes that belong to no array", {size - covered});
    return all;
  }

  bool metadata() {
    return in_.accept("null") || in_.object([&](const Text&) {
      Text ignored;
      return in_.string(ignored);
    });
  }

  bool array(const Text& name) {
    Text dtype;
    Dims sizes, offsets;
    int seen = 0;
    const auto field = [&](const Text& key) {
      int bit = 0;
      if (key == "dtype") bit = 1;
      if (key == "shape") bit = 2;
      if (key == "data_offsets") bit = 4;
      if (bit == 0) return in_.skip_value();
      if ((seen & bit) != 0) return in_.fail("{} has a second key {}", {excerpt(name), excerpt(key)});
      seen |= bit;
      return bit == 1 ? in_.string(dtype) : in_.list(bit == 2 ? sizes : offsets, '[', ']');
    };
    if (!in_.object(field)) return false;
    const auto is_negative = [](std::int64_t number) { return number < 0; };
    if (seen != 7 || offsets.size() != 2 || offsets[0] < 0 || offsets[1] < offsets[0] ||
        std::any_of(sizes.begin(), sizes.end(), is_negative))
      return in_.fail("{} needs a dtype, a shape and two rising data_offsets, none negative", {excerpt(name)});
    const Dtype* const known =
        std::find_if(dtypes, std::end(dtypes), [&](const Dtype& each) { return dtype == each.name; });
    if (known == std::end(dtypes)) {
      parts_.push_back({{name, View{ElementType::opaque}}, offsets[0], offsets[1]});
      return true;
    }
    const DynShape shape(known->type, sizes);
    if (const Result<void> valid = validate(shape); !valid)
      return in_.fail("{}: {}", {excerpt(name), valid.error().message()});
    if (byte_size(shape) != offsets[1] - offsets[0])
      return in_.fail("{} is {}, which takes {} bytes, but its data_offsets span {}",
                      {excerpt(name), shape, byte_size(shape), offsets[1] - offsets[0]});
    parts_.push_back({{name, View::row_major(known->type, nullptr, sizes)}, offsets[0], offsets[1]});
    return true;
  }

  Json in_;
  std::string_view data_;
  Vector<Part> parts_;
};

inline Writer& write_string(Writer& out, std::string_view text) {
  out << '"';
  for (const char c : text) {
    const bool is_plain = c != '"' && c != '\\' && (c & 0xe0) != 0;
    is_plain ? out << c : out << "\\u00" << (c >> 4) << "0123456789abcdef"[c & 15];
  }
  return out << '"';
}

/// The widest elements come first, so that every array is aligned.
inline Result<Pieces> pieces_of(Span<const NamedArray> arrays) {
  Pieces pieces;
  pieces.add("");
  Writer header;
  NameTable names;
  std::int64_t end = 0;
  for (const NamedArray& each : arrays) {
    if (each.name.empty() || each.name == "__metadata__" || !names.add(each.name))
      return error("the name '{}' is empty, reserved or given twice", {excerpt(each.name)});
    XSHAPE_RETURN_IF_ERROR(validate(each.array.shape()));
    if (std::none_of(dtypes, std::end(dtypes), [&](const Dtype& dtype) { return dtype.type == each.array.type; }))
      return error("a safetensors file cannot hold the {} elements of {}", {each.array.type, excerpt(each.name)});
  }
  for (const int width : {8, 4, 2, 1}) {
    for (const auto& [name, array] : arrays) {
      for (const Dtype& dtype : dtypes) {
        if (dtype.type != array.type || byte_width(dtype.type) != width) continue;
        write_string(header << (header.text.empty() ? "" : ","), name)
            << ":{\"dtype\":\"" << dtype.name << "\",\"shape\":[";
        write_joined(header, array.sizes, ",") << "],\"data_offsets\":[" << end << ',';
        header << (end += byte_size(array.shape())) << "]}";
        XSHAPE_RETURN_IF_ERROR(pieces.add(array));
      }
    }
  }
  std::string text = '{' + std::string(header.text) + '}';
  text.resize((text.size() + 7) / 8 * 8, ' ');
  if (text.size() > max_safetensors_header) return error("the header would exceed {} bytes", {max_safetensors_header});
  pieces.replace(0, little_endian(text.size(), 8) + text);
  return pieces;
}

}  // namespace detail::safetensors

/// Whether the bytes start as a safetensors file does.
inline bool is_safetensors(std::string_view bytes) { return bytes.size() > 8 && bytes[7] == '\0' && bytes[8] == '{'; }

/// The arrays in the order that they lie in, as views of `bytes`. One whose dtype is unknown here is an `opaque`, with
/// no elements.
inline Result<Vector<NamedArray>> parse_safetensors(std::string_view bytes XSHAPE_LIFETIMEBOUND) {
  using detail::error;
  if (bytes.starts_with("version https://git-lfs"))
    return error("this is a Git LFS pointer; fetch the file with git lfs pull");
  if (bytes.size() <= 8) return error("the file is empty, or truncated in its header");
  if (!is_safetensors(bytes)) return error("this is not a safetensors file");
  const std::uint64_t length = detail::little_endian(bytes.substr(0, 8));
  if (length > max_safetensors_header)
    return error("the safetensors header claims more than {} bytes", {max_safetensors_header});
  if (length > bytes.size() - 8) return error("the file is truncated in its header");
  const auto size = static_cast<std::size_t>(length);
  return detail::safetensors::HeaderReader(bytes.substr(8, size), bytes.substr(8 + size)).read();
}

/// The arrays keep a temporary alive.
template <detail::temporary_bytes Bytes>
Result<Vector<NamedArray>> parse_safetensors(Bytes&& bytes) {
  detail::Owner owner;
  Result<Vector<NamedArray>> arrays = parse_safetensors(std::string_view(detail::keep(detail::move(bytes), owner)));
  if (!arrays) return arrays;
  for (NamedArray& each : *arrays) each.array = {each.array, owner};
  return arrays;
}

/// Names are UTF-8.
inline Result<std::string> to_safetensors(Span<const NamedArray> arrays) {
  auto pieces = detail::safetensors::pieces_of(arrays);
  return pieces ? pieces->joined() : pieces.error();
}

inline Result<void> save_safetensors(const std::string& path, Span<const NamedArray> arrays) {
  const auto pieces = detail::safetensors::pieces_of(arrays);
  return pieces ? pieces->save(path) : pieces.error();
}

}  // namespace xshape
