// Types and constants as C++. Each number is exact to the bit.
#include <bit>
#include <charconv>
#include <cmath>
#include <complex>
#include <cstring>
#include <stdexcept>

#include "expression.hpp"

namespace command::source {
namespace {

using Type = xs::ElementType;

/// So many take a compiler most of a gigabyte. One that is written as a call counts for twenty.
constexpr std::int64_t most_constant_elements = 2'000'000;
constexpr std::int64_t cost_of_call = 20;

template <class T>
T element_at(const std::byte* bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
  return value;
}

template <class T>
std::string digits(T value, auto... format) {
  char text[40];
  return {text, std::to_chars(text, std::end(text), value, format...).ptr};
}

template <class T>
std::string float_literal(T value) {
  constexpr bool is_single = sizeof(T) == 4;
  const std::string type = is_single ? "f32" : "f64";
  if (std::isinf(value)) return (value < 0 ? "-std::numeric_limits<" : "std::numeric_limits<") + type + ">::infinity()";
  if (std::isnan(value)) {
    const auto bits = std::bit_cast<std::conditional_t<is_single, xs::u32, xs::u64>>(value);
    return "std::bit_cast<" + type + ">(0x" + digits(bits, 16) + "U)";
  }
  const std::string text = digits(value);
  return text + (text.find_first_of(".e") == std::string::npos ? ".0" : "") + (is_single ? "F" : "");
}

/// clang would give up on rounding thousands of them.
template <class T>
std::string narrow_literal(const std::byte* bytes, bool is_among_many) {
  const T value = element_at<T>(bytes);
  const std::string type = type_name(xs::element_type_of<T>);
  if (std::isfinite(float{value}) && !is_among_many) return type + "(" + float_literal(float{value}) + ")";
  return type + "::from_bits(0x" + digits(value.bits(), 16) + ")";
}

template <class T>
std::string complex_literal(const std::byte* bytes) {
  const T value = element_at<T>(bytes);
  return type_name(xs::element_type_of<T>) + "(" + float_literal(value.real()) + ", " + float_literal(value.imag()) +
         ")";
}

/// The lowest number of a wide type is no literal: its magnitude does not fit.
template <class T>
std::string integer_literal(const std::byte* bytes) {
  const T value = element_at<T>(bytes);
  if constexpr (sizeof(T) >= 4 && std::is_signed_v<T>)
    if (value == std::numeric_limits<T>::min()) return "INT" + digits(8 * sizeof(T)) + "_MIN";
  return digits(value) + (sizeof(T) >= 4 && std::is_unsigned_v<T> ? "U" : "");
}

/// For a list of that type.
std::string element_literal(Type type, const std::byte* bytes, bool is_among_many = false) {
  switch (type) {
    case Type::pred: return element_at<bool>(bytes) ? "true" : "false";
    case Type::s8: return integer_literal<xs::s8>(bytes);
    case Type::s16: return integer_literal<xs::s16>(bytes);
    case Type::s32: return integer_literal<xs::s32>(bytes);
    case Type::s64: return integer_literal<xs::s64>(bytes);
    case Type::u8: return integer_literal<xs::u8>(bytes);
    case Type::u16: return integer_literal<xs::u16>(bytes);
    case Type::u32: return integer_literal<xs::u32>(bytes);
    case Type::u64: return integer_literal<xs::u64>(bytes);
    case Type::f32: return float_literal(element_at<xs::f32>(bytes));
    case Type::f64: return float_literal(element_at<xs::f64>(bytes));
    case Type::c64: return complex_literal<xs::c64>(bytes);
    case Type::c128: return complex_literal<xs::c128>(bytes);
    case Type::f16: return narrow_literal<xs::f16>(bytes, is_among_many);
    case Type::bf16: return narrow_literal<xs::bf16>(bytes, is_among_many);
    case Type::f8e5m2: return narrow_literal<xs::f8e5m2>(bytes, is_among_many);
    default: return narrow_literal<xs::f8e4m3fn>(bytes, is_among_many);
  }
}

bool is_narrow_float(Type type) { return xs::is_floating(type) && xs::bit_width(type) < 32; }

}  // namespace

std::string as_array(const Expression& expression) {
  return expression.is_bare ? "xs::scalar(" + expression.text + ")" : expression.text;
}

std::string numbers(const xs::Dims& list) {
  Strings each;
  for (const std::int64_t number : list) each.push_back(digits(number));
  return joined(each);
}

std::string type_name(Type type) { return (suits_tensor(type) ? "" : "xs::") + std::string(xs::name_of(type)); }

std::string type_and_sizes(const xs::DynShape& shape) {
  return type_name(shape.element_type()) + (shape.is_scalar() ? "" : ", " + numbers(shape.sizes()));
}

Expression scalar_literal(const xs::Literal& scalar) {
  const Type type = scalar.shape().element_type();
  std::string text = element_literal(type, scalar.bytes().data());
  if (xs::is_integer(type) && xs::bit_width(type) != 32) text = type_name(type) + "{" + text + "}";
  return {text, text[0] == '-' ? Binding::unary : Binding::primary, true};
}

Expression Constants::expression_of(Id constant) {
  const xs::Literal& value = *graph_[constant].constant;
  if (value.shape().is_scalar()) return scalar_literal(value);
  if (value.size() == 0) return {"Tensor<" + type_and_sizes(value.shape()) + ">()"};
  if (const Id element = graph_.sole_element(constant); element != none)
    return {"xs::broadcast<" + numbers(value.shape().sizes()) + ">(" + expression_of(element).text + ")"};
  const auto [known, is_new] = names_.try_emplace(constant, "k" + digits(names_.size() + 1));
  if (is_new) define(known->second, value);
  return {"constants::" + known->second};
}

void Constants::define(const std::string& name, const xs::Literal& value) {
  const Type type = value.shape().element_type();
  element_count_ += value.size() * (is_narrow_float(type) || xs::is_complex(type) ? cost_of_call : 1);
  if (element_count_ > most_constant_elements)
    throw std::runtime_error("--cpp: with a constant " + std::string(xs::to_string(value.shape())) +
                             ", the module's constants are too large for a compiler; pass weights as parameters");

  Strings elements;
  for (std::int64_t i = 0; i < value.size(); ++i)
    elements.push_back(element_literal(type, value.bytes().data() + i * xs::byte_width(type), value.size() > 256));
  const std::string list = "{" + joined(elements) + "}";
  const std::string shape = type_and_sizes(value.shape());
  const auto add = [this](const std::string& line) { definitions_ += laid_out(line, 0); };

  // A list for a Tensor of narrow floats would pass through doubles, which changes a NaN.
  if (value.bytes().size() <= most_inline_bytes && !is_narrow_float(type))
    return add("inline constexpr auto " + name + " = Tensor<" + shape + ">::from(" + list + ");");
  add("alignas(64) inline constexpr " + type_name(type) + " " + name + "_elements[] = " + list + ";");
  add("inline constexpr xs::TensorView<const " + shape + "> " + name + "(" + name + "_elements);");
}

}  // namespace command::source
