// Reads dense<...> and dense_resource<...>: nested brackets, one element for all, or the bytes in hexadecimal.
#pragma once

#include "xshape/stablehlo/contents.hpp"
#include "xshape/text/elements.hpp"

namespace xshape::detail::stablehlo {

class ConstantReader {
 public:
  ConstantReader(Syntax& in, const Contents& contents) : in_(in), contents_(contents) {}

  /// Reads `dense<...> : type`, `2.0 : f32` or `true`. If one element stands for all, `value` is that scalar.
  bool read(DynShape& shape, Literal& value) {
    const bool is_resource = in_.keyword("dense_resource");
    if (!is_resource && !in_.keyword("dense")) return scalar(shape, value);
    const std::size_t start = in_.mark();
    if (in_.peek_raw() != '<') return in_.expected('<');
    if (!in_.skip_piece()) return false;
    const auto length = static_cast<std::int64_t>(in_.position() - start);
    if (!in_.expect(':') || !in_.type(shape)) return false;
    if (!shape.is_array() || !shape.is_static())
      return in_.fail_at(start, "a constant must be a tensor of known sizes, not {}", {shape});
    const std::size_t end = in_.position();
    type_ = shape.element_type();
    in_.seek(start + 1);
    std::string_view digits;
    if (is_resource) {
      if (!resource(digits) || !bytes(digits, shape, value)) return false;
    } else if (in_.peek() == '"') {
      if (!in_.raw_string(digits)) return false;
      digits.remove_prefix(digits.starts_with("0x") ? 2 : 0);
      const bool has_one_for_all =
          static_cast<std::int64_t>(digits.size()) == std::int64_t{2} * byte_width(type_) && !is_packed(1, shape);
      if (!bytes(digits, has_one_for_all && element_count(shape) != 1 ? DynShape(type_) : shape, value)) return false;
    } else if (in_.peek() == '[' || (in_.peek() == '>' && element_count(shape) == 0)) {
      // Each element takes a character or more, so the text bounds what is allocated.
      if (element_count(shape) > length) return in_.fail("{} has more elements than are written here", {shape});
      if (!make(shape, value) || (in_.peek() == '[' && !rows(shape))) return false;
    } else if (!make(DynShape(type_), value) || !element()) {
      return false;
    }
    if (!in_.expect('>')) return false;
    in_.seek(end);
    return true;
  }

  bool real(f32& value) {
    type_ = ElementType::f32;
    next_ = reinterpret_cast<std::byte*>(&value);
    return element();
  }

 private:
  bool scalar(DynShape& shape, Literal& value) {
    const std::size_t start = in_.mark();
    shape = DynShape(ElementType::pred);
    const bool is_flag = in_.keyword("true") || in_.keyword("false");
    if (!is_flag && !is_digit(in_.peek()) && in_.peek() != '-') return in_.expected("dense<...>");
    if (!is_flag && !(in_.skip_brief_value() && in_.expect(':') && in_.type(shape))) return false;
    if (!shape.is_array() || shape.rank() != 0) return in_.fail_at(start, "a lone number cannot be a {}", {shape});
    const std::size_t end = in_.position();
    type_ = shape.element_type();
    in_.seek(start);
    if (!make(shape, value) || !element()) return false;
    in_.seek(end);
    return true;
  }

  bool make(const DynShape& shape, Literal& value) {
    Result<Literal> zeros = Literal::zeros(shape);
    if (!zeros) return in_.fail_at(in_.position(), zeros.error());
    value = detail::move(*zeros);
    next_ = value.bytes().data();
    return true;
  }

  /// A resource starts with four bytes that give its alignment.
  bool resource(std::string_view& digits) {
    std::string_view name = in_.identifier();
    if (name.empty() && !in_.raw_string(name)) return false;
    const std::string_view* found = contents_.resources.find(name);
    if (found == nullptr || found->size() < 10)
      return in_.fail("the text does not hold the resource {}; print the module with its constants whole",
                      {excerpt(name)});
    digits = found->substr(10);
    return true;
  }

  /// An i1 takes a byte or a bit, and any other element whole bytes.
  bool is_packed(std::int64_t size, const DynShape& shape) const {
    return type_ == ElementType::pred && size != element_count(shape) && size == divide_up(element_count(shape), 8);
  }

  bool bytes(std::string_view digits, const DynShape& shape, Literal& value) {
    const auto size = static_cast<std::int64_t>(digits.size() / 2);
    const bool is_pred = type_ == ElementType::pred;
    const bool has_bits = is_packed(size, shape);
    if (digits.size() % 2 != 0 || (!has_bits && size != byte_size(shape)))
      return in_.fail("{} takes {} bytes, but there are {} hexadecimal digits; was the constant elided?",
                      {shape, byte_size(shape), static_cast<std::int64_t>(digits.size())});
    if (!make(shape, value)) return false;
    unsigned all = 0;
    for (std::int64_t i = 0, end = value.bytes().size(); i < end; ++i) {
      const char* pair = digits.data() + 2 * (has_bits ? i / 8 : i);
      const unsigned high = hex_value(pair[0]), low = hex_value(pair[1]);
      const unsigned byte = 16 * high + low;
      all |= high | low;
      const bool is_set = (has_bits ? byte >> i % 8 & 1 : byte) != 0;
      next_[i] = static_cast<std::byte>(is_pred ? is_set : byte & low_bits(smaller_width()));
    }
    return all < 16 || in_.fail("the constant has a character that is no hexadecimal digit");
  }

  int smaller_width() const { return bit_width(type_) < 8 ? bit_width(type_) : 8; }

  bool rows(const DynShape& shape) {
    return read_rows(in_, shape, {'[', ']', Commas::needed}, [this] { return element(); });
  }

  bool element() {
    return read_parts(in_, type_, [this] { return number(real_type(type_)); });
  }

  /// In hexadecimal it is the element's bits.
  bool number(ElementType type) {
    std::byte* const at = next_;
    next_ += byte_width(type);
    const std::size_t start = in_.mark();
    if (!in_.accept("0x")) return NumberReader(in_, type, at, Signedness::either).next();
    std::uint64_t bits = 0;
    for (; hex_value(in_.peek_raw()) < 16 && bits >> 60 == 0; in_.advance())
      bits = 16 * bits + hex_value(in_.peek_raw());
    if (bits > low_bits(type == ElementType::pred ? 1 : bit_width(type)))
      return in_.fail_at(start, "{} cannot be read as the bits of {}", {excerpt(in_.since(start)), type});
    write_bits(at, byte_width(type), bits);
    return true;
  }

  Syntax& in_;
  const Contents& contents_;
  ElementType type_ = ElementType::invalid;
  std::byte* next_ = nullptr;
};

}  // namespace xshape::detail::stablehlo
