// Ops on small tensors whose sizes are all known: plain loops that the compiler sees through, with no dispatch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/kernels/matrix/small_dot.hpp"
#include "xshape/ops/algebra.hpp"
#include "xshape/ops/elementwise.hpp"
#include "xshape/reference/elementwise.hpp"
#include "xshape/reference/pieces.hpp"
#include "xshape/tensor/cast.hpp"
#include "xshape/tensor/outline.hpp"

namespace xshape::detail {

/// Past these, a kernel with wider vectors makes up for its dispatch.
inline constexpr std::int64_t most_inlined_elements = 256;
inline constexpr std::int64_t longest_inlined_dot = 32;

template <class Rule, class T>
constexpr bool has_inlined_element() {
  switch (Rule::opcode) {
    case Opcode::add:
    case Opcode::subtract:
    case Opcode::multiply:
    case Opcode::negate:
    case Opcode::maximum:
    case Opcode::minimum: return std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;
    case Opcode::divide: return std::is_floating_point_v<T>;
    case Opcode::bit_and:
    case Opcode::bit_or: return std::is_integral_v<T>;
    case Opcode::select: return std::is_arithmetic_v<T>;
    case Opcode::compare:
      if constexpr (Rule::opcode == Opcode::compare)
        return std::is_arithmetic_v<T> && Rule::ordering != Ordering::total;
      [[fallthrough]];
    default: return reference::only_rearranges(Rule::opcode) || Rule::opcode == Opcode::reshape;
  }
}

template <class Rule, class T>
constexpr T inlined_element(T a) {
  if constexpr (Rule::opcode != Opcode::negate) {
    return a;
  } else if constexpr (std::is_integral_v<T>) {
    return reference::binary_of<Opcode::subtract>(T{0}, a);
  } else {
    return -a;
  }
}

template <class Rule, class T>
constexpr auto inlined_element(T a, T b) {
  if constexpr (Rule::opcode == Opcode::compare) {
    return reference::holds(Rule::direction, a, b);
  } else {
    return reference::binary_of<Rule::opcode>(a, b);
  }
}

template <class Rule, class T>
constexpr T inlined_element(bool which, T a, T b) {
  return which ? a : b;
}

/// Operand i of the call C, by the row-major position in the result.
template <class C, std::size_t i, class Given>
class InlinedOperand {
  using Out = decltype(C::form());
  using T = native_t<operand_type<C, i>>;

 public:
  constexpr explicit InlinedOperand(const Given& given) : elements_(elements_of(given)) {}

  constexpr T operator[]([[maybe_unused]] std::int64_t position) const {
    if constexpr (use_of<Given> == Use::scalar) {
      return elements_;
    } else if constexpr (walk.is_in_order) {
      return elements_[position];
    } else {
      std::int64_t offset = walk.offset;
#pragma GCC unroll 8
      for (std::int64_t d = Out::rank() - 1; d >= 0; position /= walk.sizes[d--])
        offset += position % walk.sizes[d] * walk.strides[d];
      return elements_[offset];
    }
  }

 private:
  struct Walk {
    bool is_in_order = true;
    std::int64_t offset = 0;
    std::int64_t sizes[Out::rank() + 1]{};
    std::int64_t strides[Out::rank() + 1]{};
  };

  static constexpr Walk walk = [] {
    if (C::Rule::opcode == Opcode::reshape) return Walk{};
    Outline<C> outline;
    outline.views[i].type = ElementType::invalid;  // which has no width, so that no address moves
    const reference::Call call = outline.call();
    const View read = is_elementwise(call.opcode) ? reference::stretched(call, i) : reference::rearranged(call);
    const Index offset = start_of(call.operands[0], reference::taken(call));
    Walk result{offset == 0 && is_row_major(read), offset};
    for (Index d = 0; d < read.rank(); ++d) {
      result.sizes[d] = read.sizes[d];
      result.strides[d] = read.strides[d];
    }
    return result;
  }();

  static constexpr auto elements_of(const Given& given) {
    if constexpr (use_of<Given> == Use::scalar) {
      if (!is_value_of(element_type_of<T>, given)) raise(no_value_of(element_type_of<T>, given));
      return static_cast<T>(given);
    } else if constexpr (is_tensor<Given>) {
      return static_cast<const typename Given::value_type*>(given.elements());
    } else {
      return given.begin();
    }
  }

  decltype(elements_of(std::declval<Given>())) elements_;
};

template <class C, class... Operands>
constexpr bool can_be_inlined() {
  using Rule = typename C::Rule;
  if constexpr (!primitive<Rule> || !C::is_static ||
                !((tensor_like<Operands> || std::is_arithmetic_v<Operands>) && ...)) {
    return false;
  } else if constexpr (!static_array_shape<decltype(C::form())> || !(form_t<Operands>::is_static() && ...)) {
    return false;
  } else {
    constexpr std::size_t last = sizeof...(Operands) - 1;
    using T = native_t<operand_type<C, last>>;
    const typename C::Inputs inputs;
    const std::int64_t count = element_count(C::form());
    if (count <= 0 || inputs.shapes[last == 0 ? 0 : last - 1].element_type() != element_type_of<T>) return false;
    if (!std::is_same_v<Rule, rules::Dot>) return has_inlined_element<Rule, T>() && count <= most_inlined_elements;
    for (const DynShape& shape : inputs.shapes)
      for (const std::int64_t size : shape.sizes())
        if (size < 1 || size > longest_inlined_dot) return false;
    return std::is_floating_point_v<T>;
  }
}

template <class T, class Lhs, class Rhs>
constexpr void inlined_dot(T* out, const Lhs& lhs, const Rhs& rhs) {
  constexpr int depth = static_cast<int>(form_t<Rhs>::dim(0).size());
  constexpr int rows = static_cast<int>(element_count(form_t<Lhs>{})) / depth;
  constexpr int columns = static_cast<int>(element_count(form_t<Rhs>{})) / depth;
  if constexpr (is_tensor<Lhs> && is_tensor<Rhs>) {
    if (!__builtin_is_constant_evaluated())
      return kernels::small_dot<T, rows, depth, columns>(lhs.data(), rhs.data(), out);
  }
  const auto a = lhs.begin();
  const auto b = rhs.begin();
  for (int i = 0; i < rows * columns; ++i) {
    T sum = a[i / columns * depth] * b[i % columns];
    for (int k = 1; k < depth; ++k) sum += a[i / columns * depth + k] * b[k * columns + i % columns];
    out[i] = sum;
  }
}

/// `out` overlaps no operand.
template <class C, class T, std::size_t... i, class... Operands>
[[gnu::always_inline]] constexpr void run_inlined(T* __restrict out, std::index_sequence<i...>,
                                                  const Operands&... operands) {
  if constexpr (std::is_same_v<typename C::Rule, rules::Dot>) {
    inlined_dot(out, operands...);
  } else {
    constexpr std::int64_t count = element_count(C::form());
    const auto loop = [out](const auto... read) __attribute__((always_inline)) {
      for (std::int64_t at = 0; at < count; ++at) out[at] = inlined_element<typename C::Rule>(read[at]...);
    };
    loop(InlinedOperand<C, i, Operands>(operands)...);
  }
}

}  // namespace xshape::detail
