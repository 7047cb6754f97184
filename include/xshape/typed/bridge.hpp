// From values to types. A Source is a type whose `static constexpr Result<DynShape> get()` runs a rule; its answer is
// kept in a struct without heap memory, and that is expanded into a Shape or a Tuple.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "xshape/shape/subshape.hpp"
#include "xshape/shape/validate.hpp"
#include "xshape/typed/diagnostic.hpp"
#include "xshape/typed/shape.hpp"

namespace xshape::detail {

/// Most shapes fit in the first summary. Only a higher rank, a tuple or a layout makes the rule run again.
template <std::size_t capacity = 8>
struct Summary {
  bool ok = false;
  ElementType type = ElementType::invalid;
  bool row_major = true;
  std::size_t count = 0;  // of sizes, or of a tuple's members
  std::size_t parts = 0;  // of a tuple, at all depths
  Dim sizes[capacity]{};
};

/// The shape and all that is in it, level by level, so that the members of a tuple follow each other.
constexpr Vector<const DynShape*> parts_of(const DynShape& shape) {
  Vector<const DynShape*> parts{&shape};
  for (std::int64_t i = 0; i < parts.size(); ++i)
    for (const DynShape& member : parts[i]->elements()) parts.push_back(&member);
  return parts;
}

template <std::size_t capacity>
constexpr Summary<capacity> summarize(const DynShape& shape) {
  Summary<capacity> brief{true, shape.element_type(), shape.has_default_layout() || !shape.has_layout()};
  brief.count = static_cast<std::size_t>(shape.is_tuple() ? shape.elements().size() : shape.rank());
  const Dim* sizes = shape.dims().data();
  if (!shape.is_tuple())
    for (std::size_t i = 0; i < brief.count && i < capacity; ++i) brief.sizes[i] = sizes[i];
  return brief;
}

template <std::size_t capacity>
constexpr Summary<capacity> summarize(const Result<DynShape>& result) {
  if (!result.ok()) return {};
  Summary<capacity> brief = summarize<capacity>(*result);
  if (brief.type == ElementType::tuple) brief.parts = static_cast<std::size_t>(parts_of(*result).size());
  return brief;
}

template <class Source, std::size_t capacity = 8>
inline constexpr Summary<capacity> summary = summarize<capacity>(Source::get());

/// One more run of the rule serves all the parts of a tuple.
template <class Source>
struct TupleSummary {
  constexpr TupleSummary() {
    const Result<DynShape> whole = Source::get();
    std::size_t k = 0;
    std::size_t next = 1;
    for (const DynShape* part : parts_of(*whole)) {
      parts[k] = summarize<8>(*part);
      first_members[k++] = next;
      next += static_cast<std::size_t>(part->elements().size());
    }
  }

  Summary<> parts[summary<Source>.parts]{};
  std::size_t first_members[summary<Source>.parts]{};
};
template <class Source>
inline constexpr TupleSummary<Source> tuple_summary{};

/// A Source for part k of another.
template <class Source, std::size_t k>
struct PartOfTuple {
  static constexpr Result<DynShape> get() {
    const Result<DynShape> whole = Source::get();
    return *parts_of(*whole)[k];
  }
};
template <class Source, std::size_t k>
inline constexpr Summary<8> summary<PartOfTuple<Source, k>, 8> = tuple_summary<Source>.parts[k];

template <class Source, std::size_t i>
struct MemberOf {
  using Type = PartOfTuple<Source, 1 + i>;
};
template <class Source, std::size_t k, std::size_t i>
struct MemberOf<PartOfTuple<Source, k>, i> {
  using Type = PartOfTuple<Source, tuple_summary<Source>.first_members[k] + i>;
};

/// Layouts are rare, so each of their numbers is simply asked for.
template <class Source>
struct LayoutOf {
  template <class Read>
  static constexpr std::int64_t ask(Read read) {
    const Result<DynShape> shape = Source::get();
    const DynLayout layout = shape->layout();
    return read(layout);
  }
  static constexpr std::int64_t order(std::int64_t i) {
    return ask([i](const DynLayout& layout) { return layout.minor_to_major[i]; });
  }
  /// Of tile `t`: its size `i`, or its length for an `i` of -1.
  static constexpr std::int64_t tile(std::int64_t t, std::int64_t i) {
    return ask([t, i](const DynLayout& layout) { return i < 0 ? layout.tiles[t].size() : layout.tiles[t][i]; });
  }
  static constexpr std::int64_t tile_count = ask([](const DynLayout& layout) { return layout.tiles.size(); });
  static constexpr std::int64_t bits = ask([](const DynLayout& layout) { return layout.element_bits; });
  static constexpr std::int64_t space = ask([](const DynLayout& layout) { return layout.memory_space; });
  static constexpr std::int64_t tail = ask([](const DynLayout& layout) { return layout.tail_padding; });
};

template <class Read, std::size_t t, std::size_t... i>
auto expand_tile(std::index_sequence<i...>) -> Tile<Read::tile(t, i)...>;

template <class Read, std::size_t... i, std::size_t... t>
auto expand_layout(std::index_sequence<i...>, std::index_sequence<t...>)
    -> layout_t<Layout<Read::order(i)...>, Read::bits, Read::space, Read::tail,
                decltype(expand_tile<Read, t>(std::make_index_sequence<Read::tile(t, -1)>{}))...>;

template <class Source, class Indices = std::make_index_sequence<summary<Source>.count>,
          bool is_tuple = summary<Source>.type == ElementType::tuple, bool row_major = summary<Source>.row_major>
struct Expand;

/// The type of the shape that Source gives.
template <class Source>
using expand_t = typename Expand<Source>::Type;

template <class Source, std::size_t... i>
struct Expand<Source, std::index_sequence<i...>, false, true> {
  static constexpr std::size_t capacity = sizeof...(i) > 8 ? sizeof...(i) : 8;
  using Type = Shape<native_t<summary<Source>.type>, summary<Source, capacity>.sizes[i]...>;
};

template <class Source, class Indices>
struct Expand<Source, Indices, false, false> {
  using Read = LayoutOf<Source>;
  using Type = ShapeWithLayout<typename Expand<Source, Indices, false, true>::Type,
                               decltype(expand_layout<Read>(Indices{}, std::make_index_sequence<Read::tile_count>{}))>;
};

template <class Source, std::size_t... i, bool row_major>
struct Expand<Source, std::index_sequence<i...>, true, row_major> {
  using Type = Tuple<expand_t<typename MemberOf<Source, i>::Type>...>;
};

// clang remembers how a type was written, and an editor shows that. These write a result as a user would.
template <class T, int... sizes>
constexpr auto with_plain_numbers() {
  return Shape<T, sizes...>{};
}
template <class S>
constexpr auto as_users_write(S shape) {
  return shape;
}
#if defined(__clang__)
template <class T, Dim... sizes>
  requires((sizes.code >= 0 && sizes.code <= INT32_MAX) && ...)
constexpr auto as_users_write(Shape<T, sizes...>) {
  return with_plain_numbers<T, static_cast<int>(sizes.code)...>();
}
#endif

/// The shape that Source gives, or one compiler error.
template <class Source>
constexpr auto expand_or_refuse() {
  if constexpr (summary<Source>.ok) {
    return expand_t<Source>{};
  } else {
    Refuse{}.operator shape_error<sentence<Source>>*();
    return Shape<f32>{};  // or g++ adds that the alias names no type
  }
}

template <class Array, class NewLayout>
struct WithLayout {
  static constexpr Result<DynShape> get() {
    DynShape shape = DynShape(Array{}).with_layout(NewLayout{});
    XSHAPE_RETURN_IF_ERROR(validate(shape));
    return shape;
  }
};

template <class Array, std::int64_t dimension>
struct WithoutDimension {
  static constexpr Result<DynShape> get() { return delete_dimension(Array{}, dimension); }
};

}  // namespace xshape::detail
