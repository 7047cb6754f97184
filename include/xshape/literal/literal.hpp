// A value of any shape, with its data: the type-erased twin of Tensor.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/core/vector.hpp"
#include "xshape/literal/view.hpp"

namespace xshape {

/// An array's elements are in row-major order, whatever layout a program declares for it.
class Literal {
 public:
  /// The empty tuple.
  constexpr Literal() = default;

  /// All zeros. The shape must be valid and static.
  constexpr explicit Literal(const DynShape& shape) : shape_(shape.with_default_layout()) {
    if (shape.is_array()) bytes_.resize(detail::product(shape.sizes()) * byte_width(shape.element_type()));
    for (const DynShape& element : shape.elements()) elements_.push_back(Literal(element));
  }

  static constexpr Literal tuple(Vector<Literal> elements) {
    Vector<DynShape> shapes;
    for (const Literal& element : elements) shapes.push_back(element.shape_);
    Literal result;
    result.shape_ = DynShape::tuple(shapes);
    result.elements_ = detail::move(elements);
    return result;
  }

  constexpr const DynShape& shape() const { return shape_; }
  constexpr Span<const Literal> elements() const { return {elements_.data(), elements_.size()}; }
  constexpr Span<Literal> elements() { return {elements_.data(), elements_.size()}; }
  constexpr Span<const std::byte> bytes() const { return bytes_; }
  constexpr Span<std::byte> bytes() { return bytes_; }

  /// Of an array.
  constexpr LiteralView view() const {
    return LiteralView::row_major(shape_.element_type(), const_cast<std::byte*>(bytes_.data()), shape_.sizes());
  }

 private:
  DynShape shape_;
  Vector<std::byte> bytes_;
  Vector<Literal> elements_;
};

}  // namespace xshape
