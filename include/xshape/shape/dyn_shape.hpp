// A shape as a run-time value: an array, a tuple of shapes, a token or an opaque handle.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "xshape/core/indexable.hpp"
#include "xshape/core/span.hpp"
#include "xshape/core/vector.hpp"
#include "xshape/shape/dim.hpp"
#include "xshape/shape/dyn_layout.hpp"
#include "xshape/shape/element_type.hpp"

namespace xshape {

class DynShape : public detail::indexable::Members<DynShape> {
 public:
  /// The empty tuple.
  constexpr DynShape() {}  // not `= default`, or `DynShape()` would first zero the room for eight sizes

  /// A row-major array; or, with no sizes, a token or an opaque handle.
  constexpr explicit DynShape(ElementType type) : type_(type) {}
  constexpr DynShape(ElementType type, const Sizes& dims) : type_(type), dims_(dims) {}
  constexpr DynShape(ElementType type, std::initializer_list<Dim> dims) : type_(type), dims_(dims) {}

  // Out of line, since every function that passes a shape on would hold this code several times.
  XSHAPE_NOINLINE constexpr DynShape(const DynShape&) = default;
  XSHAPE_NOINLINE constexpr DynShape(DynShape&&) noexcept = default;
  XSHAPE_NOINLINE constexpr DynShape& operator=(const DynShape&) = default;
  XSHAPE_NOINLINE constexpr DynShape& operator=(DynShape&&) noexcept = default;
  XSHAPE_NOINLINE constexpr ~DynShape() {}  // not `= default`, which g++ 12 would want before the class is complete

  static constexpr DynShape tuple(Span<const DynShape> elements) {
    DynShape result;
    result.elements_.append(elements);
    return result;
  }

  /// The same without a copy.
  static constexpr DynShape tuple_of(Vector<DynShape> elements) {
    DynShape result;
    result.elements_ = detail::move(elements);
    return result;
  }

  constexpr ElementType element_type() const { return type_; }
  constexpr bool is_array() const { return detail::info(type_).kind != detail::no_kind; }
  constexpr bool is_scalar() const { return is_array() && dims_.empty(); }
  constexpr bool is_tuple() const { return type_ == ElementType::tuple; }
  constexpr bool is_token() const { return type_ == ElementType::token; }
  constexpr bool is_opaque() const { return type_ == ElementType::opaque; }

  constexpr std::int64_t rank() const { return dims_.size(); }
  constexpr const Sizes& dims() const& XSHAPE_LIFETIMEBOUND { return dims_; }
  constexpr Sizes dims() && { return dims_; }
  constexpr Dim dim(std::int64_t i) const {
    if (i < 0 || i >= dims_.size())
      detail::raise(Error(detail::format("a shape of rank {} has no dimension {}", rank(), i)));
    return dims_[i];
  }

  /// Dim::size() of each dimension.
  XSHAPE_NOINLINE constexpr Dims sizes() const {
    Dims result;
    for (const Dim& dim : dims_) result.push_back(dim.size());
    return result;
  }

  /// Whether every size is known, in every element of a tuple too.
  XSHAPE_NOINLINE constexpr bool is_static() const {
    for (const Dim& dim : dims_)
      if (!dim.is_static()) return false;
    for (const DynShape& element : elements_)
      if (!element.is_static()) return false;
    return true;
  }

  /// The members of a tuple; none for any other shape.
  constexpr Span<const DynShape> elements() const& XSHAPE_LIFETIMEBOUND { return {elements_.data(), elements_.size()}; }
  constexpr Vector<DynShape> elements() && { return elements_; }

  /// For a tuple: whether all its arrays have one.
  XSHAPE_NOINLINE constexpr bool has_layout() const {
    for (const DynShape& element : elements_)
      if (!element.has_layout()) return false;
    return has_layout_;
  }
  constexpr bool has_default_layout() const { return has_layout_ && layout_.empty(); }

  /// Row-major where none is set.
  constexpr DynLayout layout() const {
    if (layout_.empty()) return DynLayout::row_major(rank());
    return layout_[0];
  }

  /// Each of these two gives a row-major array.
  constexpr DynShape with_dims(const Sizes& dims) const { return {type_, dims}; }
  constexpr DynShape with_element_type(ElementType type) const { return {type, dims_}; }

  /// `validate` tells whether the layout suits the shape.
  constexpr DynShape with_layout(const DynLayout& layout) const {
    DynShape result = with_default_layout();
    if (layout != DynLayout::row_major(rank())) result.layout_.push_back(layout);
    return result;
  }
  constexpr DynShape with_default_layout() const { return reset_layout(true); }
  constexpr DynShape without_layout() const { return reset_layout(false); }

  /// Exact: layouts and dynamic marks count.
  friend constexpr bool operator==(const DynShape& lhs, const DynShape& rhs) {
    return lhs.type_ == rhs.type_ && lhs.has_layout_ == rhs.has_layout_ && lhs.dims_ == rhs.dims_ &&
           lhs.layout_ == rhs.layout_ && lhs.elements_ == rhs.elements_;
  }

 private:
  XSHAPE_NOINLINE constexpr DynShape reset_layout(bool has_layout) const {
    DynShape result(type_, dims_);
    result.has_layout_ = has_layout || !is_array();
    for (const DynShape& element : elements_) result.elements_.push_back(element.reset_layout(has_layout));
    return result;
  }

  ElementType type_ = ElementType::tuple;
  bool has_layout_ = true;
  Sizes dims_;
  Vector<DynLayout> layout_;  // holds the layout only if it is not row-major, which keeps the common case cheap
  Vector<DynShape> elements_;
};

namespace detail {

/// As messages show a shape: without layouts.
constexpr Writer& operator<<(Writer& out, const DynShape& shape) {
  if (!shape.is_tuple()) return write_joined(out << shape.element_type() << '[', shape.dims(), ",") << ']';
  out << '(';
  for (std::int64_t i = 0; i < shape.elements().size(); ++i) out << (i > 0 ? ", " : "") << shape.elements()[i];
  return out << ')';
}

}  // namespace detail
}  // namespace xshape
