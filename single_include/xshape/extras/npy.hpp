// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"
#include "files.hpp"

// =============================================== xshape/extras/npy.hpp ===============================================
// NumPy's .npy files, read into a Literal and written from any view.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace xshape {
namespace detail::npy {

static_assert(std::endian::native == std::endian::little, "npy files are supported on little-endian machines only");

inline constexpr std::string_view magic = "\x93NUMPY";

struct Dtype {
  ElementType type;
  std::string_view code;  // without the byte order
  const char* name;
};

/// NumPy saves the types that it does not have as raw bytes: V.
inline constexpr Dtype dtypes[] = {
    {ElementType::pred, "b1", "bool"},
    {ElementType::s8, "i1", "int8"},
    {ElementType::s16, "i2", "int16"},
    {ElementType::s32, "i4", "int32"},
    {ElementType::s64, "i8", "int64"},
    {ElementType::u8, "u1", "uint8"},
    {ElementType::u16, "u2", "uint16"},
    {ElementType::u32, "u4", "uint32"},
    {ElementType::u64, "u8", "uint64"},
    {ElementType::f16, "f2", "float16"},
    {ElementType::f32, "f4", "float32"},
    {ElementType::f64, "f8", "float64"},
    {ElementType::c64, "c8", "complex64"},
    {ElementType::c128, "c16", "complex128"},
    {ElementType::bf16, "V2", "bfloat16"},
    {ElementType::f8e4m3fn, "V1", "float8_e4m3fn"},
    {ElementType::f8e5m2, "V1", "float8_e5m2"},
    {ElementType::f8e5m2, "f1", "float8_e5m2"},
    {ElementType::s4, "V1", "int4"},
    {ElementType::u4, "V1", "uint4"},
    {ElementType::s2, "V1", "int2"},
    {ElementType::u2, "V1", "uint2"},
    {ElementType::f4e2m1fn, "V1", "float4_e2m1fn"},
    {ElementType::f6e2m3fn, "V1", "float6_e2m3fn"},
    {ElementType::f6e3m2fn, "V1", "float6_e3m2fn"},
    {ElementType::f8e3m4, "V1", "float8_e3m4"},
    {ElementType::f8e4m3, "V1", "float8_e4m3"},
    {ElementType::f8e4m3b11fnuz, "V1", "float8_e4m3b11fnuz"},
    {ElementType::f8e4m3fnuz, "V1", "float8_e4m3fnuz"},
    {ElementType::f8e5m2fnuz, "V1", "float8_e5m2fnuz"},
    {ElementType::f8e8m0fnu, "V1", "float8_e8m0fnu"},
};

/// nullptr for a type that npy files cannot hold.
inline const Dtype* dtype_of(ElementType type) {
  for (const Dtype& dtype : dtypes)
    if (dtype.type == type) return &dtype;
  return nullptr;
}

struct Header {
  std::string_view descr;
  bool fortran_order = false;
  Dims sizes;
};

inline bool read_string(Scanner& in, std::string_view& result) {
  const char quote = in.peek();
  if (quote != '\'' && quote != '"') return false;
  const std::size_t start = in.position() + 1;
  const std::size_t end = in.text().find(quote, start);
  if (end == std::string_view::npos) return false;
  result = in.text().substr(start, end - start);
  in.seek(end + 1);
  return true;
}

inline bool read_sizes(Scanner& in, Dims& sizes) {
  if (!in.accept('(')) return false;
  while (!in.accept(')')) {
    std::int64_t size = 0;
    if (!in.integer(size) || size < 0) return false;
    sizes.push_back(size);
    in.accept('L');  // Python 2's long integers
    if (!in.accept(',') && in.peek() != ')') return false;
  }
  return true;
}

/// {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
inline Result<Header> read_header(std::string_view text) {
  Scanner in(text);
  Header header;
  unsigned seen = 0;
  bool ok = in.accept('{');
  while (ok && !in.accept('}')) {
    std::string_view key;
    ok = read_string(in, key) && in.accept(':');
    unsigned field = 0;
    if (key == "descr") field = 1;
    if (key == "fortran_order") field = 2;
    if (key == "shape") field = 4;
    if (ok && field == 1 && in.peek() == '[') return error("the array is structured; save each field on its own");
    if (field == 1) ok = ok && read_string(in, header.descr);
    if (field == 2) header.fortran_order = in.accept("True");
    if (field == 2) ok = ok && (header.fortran_order || in.accept("False"));
    if (field == 4) ok = ok && read_sizes(in, header.sizes);
    ok = ok && field != 0 && (seen & field) == 0 && (in.accept(',') || in.peek() == '}');
    seen |= field;
  }
  if (!ok || seen != 7 || !in.at_end()) return error("the npy header is damaged: {}", {excerpt(text)});
  return header;
}

inline Result<ElementType> element_type(std::string_view descr, ElementType wanted) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  const Dtype* found = nullptr;
  for (const Dtype& dtype : dtypes)
    if (dtype.code == code && (found == nullptr || dtype.type == wanted)) found = &dtype;
  if (code.starts_with('O')) return error("the array holds Python objects; save each array of numbers on its own");
  if (found == nullptr) return error("the dtype {} is not a type of number that XLA has", {excerpt(descr)});
  if (found->type == wanted) return wanted;

  const bool is_raw = code[0] == 'V';
  const bool is_bf16 = descr == "<V2";  // Two plain bytes have no order, and no other type is saved so.
  if (wanted == ElementType::invalid && (!is_raw || is_bf16)) return found->type;
  if (wanted == ElementType::invalid)
    return error("the dtype {} is raw bytes; name the element type that they hold, such as {}",
                 {Text(descr), found->type});
  if (dtype_of(wanted) == nullptr) return error("an npy file cannot hold {} elements", {wanted});
  return error("the data is {}, but {} is wanted; convert it with .astype(\"{}\")",
               {is_raw ? "raw bytes" : found->name, wanted, dtype_of(wanted)->name});
}

/// Puts the elements in this machine's byte order, makes each pred 0 or 1, and clears the unused half of a 4-bit one.
inline void normalize(Literal& array, bool big_endian) {
  const ElementType type = array.shape().element_type();
  const Span<std::byte> bytes = array.bytes();
  const int width = byte_width(real_type(type));
  for (std::int64_t i = 0; big_endian && i < bytes.size(); i += width) std::reverse(&bytes[i], &bytes[i] + width);
  if (bit_width(type) == 4)
    for (std::byte& value : bytes) value &= std::byte{15};
  if (type == ElementType::pred)
    for (std::byte& value : bytes) value = value != std::byte{0} ? std::byte{1} : std::byte{0};
}

/// Two pieces: all that comes before the elements, and those.
inline Result<void> add_array(Pieces& pieces, const LiteralView& array) {
  const Dtype* const dtype = dtype_of(array.type);
  if (dtype == nullptr) return error("an npy file cannot hold {} elements", {array.type});
  XSHAPE_RETURN_IF_ERROR(validate(array.shape()));

  Writer fields;
  fields << "{'descr': '" << (byte_width(array.type) == 1 && dtype->code[0] != 'V' ? '|' : '<') << dtype->code
         << "', 'fortran_order': False, 'shape': (";
  write_joined(fields, array.sizes, ", ") << (array.rank() == 1 ? ",), }" : "), }");
  while ((fields.text.size() + 11) % 64 != 0) fields << ' ';
  fields << '\n';

  std::string bytes(magic);
  bytes += {1, 0, static_cast<char>(fields.text.size() & 0xff), static_cast<char>(fields.text.size() >> 8)};
  pieces.add(bytes.append(fields.text.view()));
  return pieces.add(array);
}

}  // namespace detail::npy

/// The array that the bytes of an npy file hold: versions 1 to 3, either order of dimensions and of bytes. If `type` is
/// given the elements must have it; the f8 types, s4 and u4, which NumPy saves as raw bytes, need it.
inline Result<Literal> parse_npy(std::string_view bytes, ElementType type = ElementType::invalid) {
  using detail::error;
  namespace npy = detail::npy;
  if (bytes.empty()) return error("the file is empty; expected an array saved by np.save");
  if (bytes.starts_with("PK")) return error("this is an .npz archive, not one array saved by np.save");
  if (!bytes.starts_with(npy::magic.substr(0, bytes.size())))
    return error("this is not an npy file; save the array with np.save");
  if (bytes.size() < 12) return error("the file is truncated in its header");
  if (bytes[6] < 1 || bytes[6] > 3 || bytes[7] != 0)
    return error("npy version {}.{} is not one of 1.0, 2.0 and 3.0", {bytes[6] & 0xff, bytes[7] & 0xff});
  const std::size_t start = bytes[6] == 1 ? 10 : 12;
  const auto length = static_cast<std::size_t>(detail::little_endian(bytes.substr(8, start - 8)));
  if (length > bytes.size() - start) return error("the file is truncated in its header");

  const Result<npy::Header> header = npy::read_header(bytes.substr(start, length));
  if (!header) return header.error();
  const Result<ElementType> found = npy::element_type(header->descr, type);
  if (!found) return found.error();
  const DynShape shape(*found, header->sizes);
  XSHAPE_RETURN_IF_ERROR(validate(shape));

  const std::string_view data = bytes.substr(start + length);
  const auto size = static_cast<std::int64_t>(data.size());
  if (size != byte_size(shape))
    return error("the file {}: {} takes {} bytes, but it holds {}",
                 {size < byte_size(shape) ? "is truncated" : "has more than one array", shape, byte_size(shape), size});
  XSHAPE_RETURN_IF_ERROR(detail::MemoryBudget(0).take(size));

  auto* const first = reinterpret_cast<std::byte*>(const_cast<char*>(data.data()));
  LiteralView stored = LiteralView::row_major(*found, first, header->sizes);
  for (std::int64_t i = 0, stride = 1; header->fortran_order && i < stored.rank(); stride *= stored.sizes[i++])
    stored.strides[i] = stride;
  Literal array(stored);
  npy::normalize(array, header->descr.starts_with('>'));
  return array;
}

inline Result<Literal> load_npy(const std::string& path, ElementType type = ElementType::invalid) {
  const Result<std::string> bytes = read_file(path);
  if (!bytes) return bytes.error();
  Result<Literal> array = parse_npy(*bytes, type);
  if (!array) return detail::error("{}: {}", {path, array.error()});
  return array;
}

/// The bytes of an npy file: version 1.0, in C order.
inline Result<std::string> to_npy(const LiteralView& array) {
  detail::Pieces pieces;
  const Result<void> added = detail::npy::add_array(pieces, array);
  return added ? pieces.joined() : added.error();
}

/// For several files that are to appear together: `path` is replaced once the result is committed.
inline Result<StagedFile> stage_npy(const std::string& path, const LiteralView& array) {
  detail::Pieces pieces;
  XSHAPE_RETURN_IF_ERROR(detail::npy::add_array(pieces, array));
  return pieces.stage(path);
}

/// Writes beside `path` and then renames, so that `path` never holds half an array.
inline Result<void> save_npy(const std::string& path, const LiteralView& array) {
  Result<StagedFile> staged = stage_npy(path, array);
  return staged ? staged->commit() : staged.error();
}

}  // namespace xshape
