// Tensors and views as terms, and as targets that may overlap what a term reads.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/tensor/loops/fold.hpp"
#include "xshape/tensor/tensor.hpp"

namespace xshape::detail::loops {

template <class Form>
struct SizesOf;
template <class T, Dim... sizes>
struct SizesOf<Shape<T, sizes...>> {
  using Type = Numbers<(sizes.is_static() ? sizes.code : open)...>;
};
template <class Form>
using sizes_t = typename SizesOf<Form>::Type;

/// A form that loops take.
template <class Form>
inline constexpr bool is_plain = false;
template <plain_element T, Dim... sizes>
inline constexpr bool is_plain<Shape<T, sizes...>> = sizeof...(sizes) < Sources::most;

template <class X>
concept plain_tensor = tensor_like<X> && is_plain<form_t<X>>;

template <class X>
[[gnu::always_inline]] constexpr sizes_t<form_t<X>> sizes_of(const X& x) {
  sizes_t<form_t<X>> sizes;
#pragma GCC unroll 8
  for (int d = 0; d < sizes.count; ++d) sizes.actual[d] = x.dim(d);
  return sizes;
}

/// The same numbers, in a type that may know others of them.
template <class Sizes>
[[gnu::always_inline]] constexpr Sizes sizes_as(const auto& given) {
  Sizes sizes;
#pragma GCC unroll 8
  for (int d = 0; d < Sizes::count; ++d) sizes.actual[d] = given[d];
  return sizes;
}

/// By its type, a view is dense too.
template <class Element, class X>
[[gnu::always_inline]] constexpr auto array_of(const X& x) {
  const auto sizes = sizes_of(x);
  if constexpr (is_tensor<X>) {
    return dense<Element>(x.elements(), sizes);
  } else {
    dense_t<Element, sizes_t<form_t<X>>> array{x.data(), 0, {}};
#pragma GCC unroll 8
    for (int d = 0; d < sizes.count; ++d) array.strides.actual[d] = sizes[d] == 1 ? 0 : x.stride(d);
    return array;
  }
}

template <class T>
[[gnu::always_inline]] constexpr Term<Constant<T>, Numbers<>> constant(T value) {
  return {{value}, {}};
}

/// One of rank 0 is read at once.
template <plain_tensor X>
[[gnu::always_inline]] constexpr auto term_of(const X& x) {
  if constexpr (X::rank() == 0) {
    return constant(static_cast<typename form_t<X>::value_type>(*x.data()));
  } else {
    using Element = const typename X::value_type;
    return Term<dense_t<Element, sizes_t<form_t<X>>>, sizes_t<form_t<X>>>{array_of<Element>(x), sizes_of(x)};
  }
}

template <class Sizes>
[[gnu::always_inline]] constexpr IntegerArray<Sizes::count> as_integers([[maybe_unused]] const Sizes& numbers) {
  IntegerArray<Sizes::count> all;
  if constexpr (Sizes::count != 0) {
#pragma GCC unroll 8
    for (int d = 0; d < Sizes::count; ++d) all.values[d] = numbers.actual[d];
  }
  return all;
}

/// Its elements are not set. Throws if its type does not admit the sizes.
template <class Result>
[[gnu::always_inline]] constexpr Result blank(const auto& sizes) {
  return Result(Blank{}, Result::admitted(as_integers(sizes)));
}

/// Not from `blank`, since g++ would warn of copying a small one.
template <class Result, class Way = Dispatched<>, class Node, class Sizes>
[[gnu::always_inline]] constexpr Result tensor_of(const Term<Node, Sizes>& term) {
  Result result(Blank{}, Result::admitted(as_integers(term.sizes)));
  store_dense<Way>(result.data(), term.node, term.sizes);
  return result;
}

/// Whether a loop may write an array, which has elements, while it reads another.
template <class Target>
class MayRead {
 public:
  /// If `are_in_one_loop`, an element is read before the one with the same index is written.
  [[gnu::always_inline]] MayRead(const Target& target, const auto& sizes, bool are_in_one_loop)
      : target_(target), bytes_(target, sizes), may_be_in_step_(are_in_one_loop) {}

  template <class A>
  [[gnu::always_inline]] bool operator()(const A& array, const auto& sizes) const {
    if constexpr (A::has_memory) {
      if (may_be_in_step_ && is_in_step(array)) return true;
      const Bytes read(array, sizes);
      return read.end <= bytes_.first || bytes_.end <= read.first;
    }
    return true;
  }

 private:
  template <class A>
  [[gnu::always_inline]] static std::uintptr_t address_in(const A& array, Index offset) {
    return reinterpret_cast<std::uintptr_t>(array.base) +
           static_cast<std::uintptr_t>(array.offset + offset) * sizeof(*array.base);
  }

  struct Bytes {
    template <class A>
    [[gnu::always_inline]] Bytes(const A& array, const auto& sizes) {
      Index lowest = 0, highest = 0;
#pragma GCC unroll 8
      for (int d = 0; d < A::Strides::count; ++d) {
        lowest += (sizes[d] - 1) * smaller(array.strides.actual[d], 0);
        highest += (sizes[d] - 1) * larger(array.strides.actual[d], 0);
      }
      first = address_in(array, lowest);
      end = address_in(array, highest + 1);
    }

    std::uintptr_t first, end;
  };

  template <class A>
  [[gnu::always_inline]] bool is_in_step(const A& array) const {
    if constexpr (A::Strides::count == Target::Strides::count && sizeof(*array.base) == sizeof(*target_.base)) {
      bool is_same = address_in(array, 0) == address_in(target_, 0);
#pragma GCC unroll 8
      for (int d = 0; d < A::Strides::count; ++d) is_same &= array.strides.actual[d] == target_.strides.actual[d];
      return is_same;
    }
    return false;
  }

  Target target_;
  Bytes bytes_;
  bool may_be_in_step_;
};

/// True if its rows, or else its columns, plainly do not run into each other.
template <class A, class Sizes>
[[gnu::always_inline]] constexpr bool has_distinct_elements(const A& array, const Sizes& sizes) {
  const auto nests = [&](bool from_last) __attribute__((always_inline)) {
    Index span = 0;
    bool holds = true;
#pragma GCC unroll 8
    for (int i = 0; i < Sizes::count; ++i) {
      const int d = from_last ? Sizes::count - 1 - i : i;
      const Index stride = larger(array.strides.actual[d], -array.strides.actual[d]);
      holds &= sizes[d] == 1 || stride > span;
      span += (sizes[d] - 1) * stride;
    }
    return holds;
  };
  return nests(true) || nests(false);
}

/// Where a loop stores for a tensor or a view: in the target itself, or else elsewhere until `finish`.
template <class X>
class Destination {
 public:
  using T = typename X::value_type;
  using Sizes = sizes_t<form_t<X>>;
  using Target = dense_t<T, Sizes>;

  [[gnu::always_inline]] constexpr explicit Destination(const X& x)
      : sizes(sizes_of(x)), target(array_of<T>(x)), array(target) {}
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  [[gnu::always_inline]] constexpr ~Destination() {
    if (elsewhere_ != nullptr) [[unlikely]]
      release(elsewhere_);
  }

  /// Before the loop, for each term that it or a later loop reads.
  template <class Node>
  [[gnu::always_inline]] constexpr void make_safe_from(const Node& node, const auto& its_sizes, bool is_in_same_loop) {
    if (elsewhere_ != nullptr || sizes.product() == 0) return;
    const bool may_be_in_step =
        is_in_same_loop && Node::traits.folds == 0 && (is_tensor<X> || has_distinct_elements(target, sizes));
    if (!__builtin_is_constant_evaluated() && node.all_arrays(its_sizes, MayRead(target, sizes, may_be_in_step)))
        [[likely]]
      return;
    elsewhere_ = room(sizes.product());
    array = dense(elsewhere_->data(), sizes);
  }

  [[gnu::always_inline]] constexpr void finish() const {
    if (elsewhere_ != nullptr) [[unlikely]]
      copy(target, elsewhere_->data(), sizes);
  }

  Sizes sizes;
  Target target;
  Target array;  // to store in

 private:
  [[gnu::noinline]] static constexpr HeapStorage<T>* room(Index count) { return new HeapStorage<T>(count); }
  [[gnu::noinline]] static constexpr void release(HeapStorage<T>* memory) { delete memory; }

  [[gnu::noinline]] static constexpr void copy(Target to, const T* from, Sizes all) {
    map<Loosely>(Store<Target, dense_t<const T, Sizes>>{to, dense(from, all)}, all);
  }

  HeapStorage<T>* elsewhere_ = nullptr;  // One pointer, so that the usual way keeps all in registers.
};

/// The node has the target's sizes.
template <class Way, class X, class Node>
[[gnu::always_inline]] constexpr void write(const X& target, const Node& node) {
  Destination<X> to(target);
  to.make_safe_from(node, to.sizes, true);
  run<Way>(Store<decltype(to.array), Node>{to.array, node}, to.sizes);
  to.finish();
}

}  // namespace xshape::detail::loops
