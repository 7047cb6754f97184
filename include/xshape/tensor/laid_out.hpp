// A user's buffer, seen as an array whose Shape has a layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <type_traits>
#include <utility>

#include "xshape/tensor/compare.hpp"
#include "xshape/tensor/compute_into.hpp"
#include "xshape/tensor/print.hpp"
#include "xshape/typed/offset.hpp"

namespace xshape {
namespace detail {

/// Whether a buffer of T can show shape S.
template <class S, class T>
struct Showing {
  static constexpr Result<DynShape> get() {
    DynShape shape = S{};
    const DynLayout layout = shape.layout();
    const Text text = to_string_with_layout(shape);
    if (element_type_of<T> != S::element_type())
      return error("view_as: a buffer of {} cannot show {}", {element_type_of<T>, text});
    if (layout.element_bits != 0 && layout.element_bits != 8 * std::int64_t{sizeof(T)})
      return error("view_as: the elements of {} are not as wide as their type", {text});
    if (!layout.tiles.empty() && !has_folded_offsets<S>)
      return error("view_as: {} is tiled, so its sizes must be known and positive, or the most major one named",
                   {text});
    return shape;
  }
};

/// The array that takes the memory: `declared`, with the `actual` sizes for its `?` and its names.
constexpr DynShape stored_shape(const DynShape& declared, const Dims& actual) {
  Sizes sizes = declared.dims();
  for (std::int64_t i = 0; i < sizes.size(); ++i)
    if (sizes[i].is_unbounded()) sizes[i] = actual[i];
  return declared.with_dims(sizes).with_layout(declared.layout());
}

template <class T, class S, class RowMajor = typename S::template with_element_type<typename S::value_type>>
class TiledView;

/// Ops read it through a copy in row-major order.
template <class T, class S, class U, Dim... sizes>
class TiledView<T, S, Shape<U, sizes...>> : public Extents<std::remove_const_t<T>, sizes...>, public Tiled {
  using Base = Extents<std::remove_const_t<T>, sizes...>;
  using Dense = Tensor<std::remove_const_t<T>, sizes...>;

 public:
  template <index_type... Open>
    requires(sizeof...(Open) == Base::open_count)
  constexpr explicit TiledView(T* first, Open... open) : Base(Base::with(open...)), first_(first) {
    static_cast<void>(TensorView<T, sizes...>(first, open...));  // which refuses a null pointer
  }
  constexpr TiledView(const TiledView&) = default;

  // These three are as for a TensorView.
  template <std::same_as<TiledView> View>
  void operator=(const View&) & = delete;  // To copy the elements, write a = b.untiled().
  constexpr const TiledView& operator=(const TiledView& source) const& {  // NOLINT(*-self-assignment,*-assign-operator)
    return *this = source.untiled();
  }
  template <operand Source>
  constexpr const TiledView& operator=(const Source& source) const& {  // NOLINT(*-assign-operator)
    static_assert(!std::is_const_v<T>, "the view is read-only");
    if constexpr (assignment_t<TiledView, Source>::refused) {
      return Refuse{}.operator shape_error<sentence<assignment_t<TiledView, Source>>>*();
    } else {
      Dense values(Blank{}, *this);
      brief_view(values) = source;
      const T* from = values.data();
      for_each([&](T& element) { element = *from++; });
      return *this;
    }
  }

  constexpr T* data() const { return first_; }

  /// Throws if an index is out of range.
  template <index_value... Index>
    requires(sizeof...(Index) == sizeof...(sizes))
  constexpr T& operator()(Index... index) const {
    [[maybe_unused]] std::int64_t i = 0;
    const std::int64_t all[] = {this->checked(i++, index)..., 0};
    return first_[folded_offset<S>(all)];
  }

  /// A copy in row-major order.
  constexpr Dense untiled() const {
    Dense result(Blank{}, *this);
    auto* to = result.data();
    for_each([&](const T& element) { *to++ = element; });
    return result;
  }

 private:
  template <std::size_t depth = 0>
  constexpr void for_each(const auto& visit, auto... index) const {
    if constexpr (depth == sizeof...(sizes)) {
      const std::int64_t all[] = {index..., 0};
      visit(first_[folded_offset<S>(all)]);
    } else {
      for (std::int64_t i = 0; i < this->extent(depth); ++i) for_each<depth + 1>(visit, index..., i);
    }
  }

  T* first_;
};

template <class T, class S, class RowMajor>
struct Operand<TiledView<T, S, RowMajor>> {
  static constexpr Use use = Use::tensor;
  using Form = RowMajor;
  static constexpr Result<DynShape> shape(const TiledView<T, S, RowMajor>& value) { return value.shape(); }
};

/// The strides of an untiled layout, by a loop that the compiler unrolls. A bounded size takes the room of its bound.
template <class S, class View, std::size_t... i>
constexpr View with_layout_of(const View& dense, std::index_sequence<i...>) {
  constexpr auto minor = [](std::int64_t place) { return S::layout().minor_to_major[place]; };
  constexpr std::int64_t order[] = {std::integral_constant<std::int64_t, minor(i)>()..., 0};
  constexpr std::int64_t room[] = {std::integral_constant<std::int64_t, S::dim(minor(i)).size()>()..., 0};
  IntegerArray<sizeof...(i)> strides;
  [[maybe_unused]] Checked stride = 1;
  ((strides.values[order[i]] = stride.value, stride *= room[i] < 0 ? dense.dim(order[i]) : room[i]), ...);
  return View(Blank{}, dense, strides);
}

}  // namespace detail

template <detail::tiled_view V>
Text to_string(const V& view) {
  return to_string(view.untiled());
}

template <class Traits, detail::tiled_view V>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const V& view) {
  return out << view.untiled();
}

template <class Target, class Function, class... Arguments>
  requires detail::tiled_view<std::remove_cvref_t<Target>>
constexpr void compute_into(Target&& target, const Function& function, const Arguments&... arguments) {
  target = function(arguments...);
}

/// The elements that lie in a buffer as the layout of S says: a TensorView, or if the layout has tiles, a view of their
/// kind. After the buffer come the `dyn`, named and bounded sizes.
template <static_array_shape S, class T, detail::index_type... Open>
constexpr auto view_as(T* const& first, Open... open) {
  using Check = detail::Showing<S, std::remove_const_t<T>>;
  using RowMajor = typename S::template with_element_type<typename S::value_type>;
  if constexpr (!detail::summary<Check>.ok) {
    return detail::Refuse{}.operator shape_error<detail::sentence<Check>>*();
  } else if constexpr (detail::LayoutOf<Check>::tile_count != 0) {
    return detail::TiledView<T, S>(first, open...);
  } else {
    const typename detail::ViewOf<T, RowMajor>::Type dense(first, open...);
    return detail::with_layout_of<S>(dense, std::make_index_sequence<S::rank()>{});
  }
}

/// Of a C array, a std::span, a std::vector or the like. Throws if that has too few elements.
template <static_array_shape S, class Range, detail::index_type... Open>
  requires requires(Range& range) { std::data(range); } && (std::is_reference_v<Range> || !detail::owning_range<Range>)
constexpr auto view_as(Range&& range, Open... open) {
  if constexpr (tensor_like<Range>) static_cast<void>(range.view());  // which a tensor remembers
  const auto view = view_as<S>(std::data(range), open...);
  const auto count = static_cast<std::int64_t>(std::size(range));
  std::int64_t places = 0;
  if constexpr (S::is_static()) {
    places = std::integral_constant<std::int64_t, slot_count(S{}).value()>();
  } else {
    places = slot_count(detail::stored_shape(S{}, view.dims())).value();
  }
  if (count < places)
    detail::raise(detail::error("view_as: {} takes {} elements, but the buffer has {}",
                                {to_string_with_layout(detail::stored_shape(S{}, view.dims())), places, count}));
  return view;
}

}  // namespace xshape
