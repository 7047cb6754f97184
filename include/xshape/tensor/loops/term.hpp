// The nodes of a term. README.md explains the words.
//
// Each node has
//   Value                     its element type
//   traits                    what the tree below it asks of a loop
//   on(piece)                 its value there, once it is a plane
//   moved(move)               the same tree, with `move(array)` for each array
//   all_arrays(sizes, holds)  whether `holds(array, sizes)` for each array
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/literal/view.hpp"
#include "xshape/shape/native_types.hpp"

namespace xshape::detail::loops {

/// In a type, a size or a stride that only a run knows.
inline constexpr Index open = INT64_MIN;

/// The sizes or the strides of an array.
template <Index... known>
struct Numbers {
  static constexpr int count = sizeof...(known);
  static constexpr Index in_type[count + 1] = {known..., open};

  /// As the type has it, if it does.
  [[gnu::always_inline]] constexpr Index operator[](int d) const { return in_type[d] == open ? actual[d] : in_type[d]; }

  [[gnu::always_inline]] constexpr Index product() const {
    std::uint64_t result = 1;  // It wraps only where a size is 0.
    [[maybe_unused]] int d = 0;
    ((result *= static_cast<std::uint64_t>(known == open ? actual[d] : known), ++d), ...);
    return static_cast<Index>(result);
  }

  friend constexpr bool operator==(const Numbers&, const Numbers&) = default;

  Index actual[count == 0 ? 1 : count] = {(known == open ? 0 : known)...};
};

struct Traits {
  friend constexpr Traits operator+(const Traits& a, const Traits& b) {
    return {a.nodes + b.nodes,
            a.folds + b.folds,
            a.widest > b.widest ? a.widest : b.widest,
            a.types | b.types,
            a.is_costly || b.is_costly,
            a.has_scalar_op || b.has_scalar_op,
            a.is_slow_alone || b.is_slow_alone};
  }

  template <class T>
  static constexpr Traits of() {
    return {.nodes = 1, .widest = sizeof(T), .types = 1U << static_cast<int>(element_type_of<T>)};
  }

  int nodes = 0;
  int folds = 0;
  int widest = 0;              // the bytes of a lane
  unsigned types = 0;          // a bit for each element type
  bool is_costly = false;      // some op takes many cycles
  bool has_scalar_op = false;  // some op goes an element at a time
  bool is_slow_alone = false;  // some op takes a register even for one element
};

/// The element types that loops take.
template <class T>
concept plain_element = std::is_arithmetic_v<T>;

/// As the element of an array: it has no memory, and each element is its own place.
template <class T>
struct Position {};

template <class Element>
struct ValueOf {
  using Type = native_t<element_type_of<Element>>;
};
template <class T>
struct ValueOf<Position<T>> {
  using Type = T;
};

/// Elements in memory. Along an axis whose size is open and turns out to be 1, the actual stride is 0, so that it can
/// stretch. No pointer is formed until an element is wanted, since an empty array has none.
template <class ItsElement, Index... steps>
struct Array {
  using Element = ItsElement;
  using Value = typename ValueOf<std::remove_const_t<Element>>::Type;
  using Strides = Numbers<steps...>;
  static constexpr bool has_memory = std::is_arithmetic_v<Element>;
  static constexpr Traits traits = Traits::of<Value>();

  [[gnu::always_inline]] constexpr Value at(Index place) const {
    if constexpr (has_memory) {
      return static_cast<Value>(base[place]);
    } else {
      return static_cast<Value>(place);
    }
  }

  [[gnu::always_inline]] constexpr auto on(const auto& piece) const { return piece.load(*this); }
  [[gnu::always_inline]] constexpr auto moved(const auto& move) const { return move(*this); }
  [[gnu::always_inline]] constexpr bool all_arrays(const auto& sizes, const auto& holds) const {
    return holds(*this, sizes);
  }

  Element* base;
  Index offset;
  Strides strides;
};

template <class T>
struct Constant {
  using Value = T;
  static constexpr Traits traits = Traits::of<T>();

  [[gnu::always_inline]] constexpr auto on(const auto& piece) const { return piece.repeated(value); }
  [[gnu::always_inline]] constexpr Constant moved(const auto&) const { return *this; }
  [[gnu::always_inline]] constexpr bool all_arrays(const auto&, const auto&) const { return true; }

  T value;
};

/// In the place of an operand that an op does not have.
struct Nothing {
  static constexpr Traits traits{};

  [[gnu::always_inline]] constexpr Nothing on(const auto&) const { return {}; }
  [[gnu::always_inline]] constexpr Nothing moved(const auto&) const { return {}; }
  [[gnu::always_inline]] constexpr bool all_arrays(const auto&, const auto&) const { return true; }
};

template <class Op, class A, class B = Nothing, class C = Nothing>
struct Mapped {
  using Value = typename Op::Value;
  static constexpr Traits traits = Op::traits + A::traits + B::traits + C::traits;

  template <class Piece>
  [[gnu::always_inline]] constexpr auto on(const Piece& piece) const {
    return Op::template of<Piece>(a.on(piece), b.on(piece), c.on(piece));
  }

  [[gnu::always_inline]] constexpr auto moved(const auto& move) const {
    return Mapped<Op, decltype(a.moved(move)), decltype(b.moved(move)), decltype(c.moved(move))>{
        a.moved(move), b.moved(move), c.moved(move)};
  }

  [[gnu::always_inline]] constexpr bool all_arrays(const auto& sizes, const auto& holds) const {
    return a.all_arrays(sizes, holds) && b.all_arrays(sizes, holds) && c.all_arrays(sizes, holds);
  }

  A a;
  [[no_unique_address]] B b{};
  [[no_unique_address]] C c{};
};

/// The op of a Store.
struct Storing {
  using Value = void;
  static constexpr Traits traits{};
};

/// A target, the node whose values go there, and perhaps another Store. It is moved as any node is.
template <class Target, class Node, class Next = Nothing>
using Store = Mapped<Storing, Target, Node, Next>;

/// A node with its sizes.
template <class ItsNode, class ItsSizes>
struct Term {
  using Node = ItsNode;
  using Sizes = ItsSizes;

  Node node;
  Sizes sizes;
};

}  // namespace xshape::detail::loops
