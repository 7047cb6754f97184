// A value of any shape, with its data: the type-erased twin of Tensor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "xshape/core/checked.hpp"
#include "xshape/core/sameness.hpp"
#include "xshape/core/vector.hpp"
#include "xshape/literal/heap_storage.hpp"
#include "xshape/literal/held.hpp"
#include "xshape/literal/number.hpp"
#include "xshape/literal/view.hpp"
#include "xshape/ops/operand.hpp"

namespace xshape {

/// An array's elements are in row-major order, whatever layout a program declares for it.
class Literal : public detail::indexable::Members<Literal> {
 public:
  /// The empty tuple.
  constexpr Literal() = default;

  /// All zeros. Throws unless every size is known, and the memory can be had.
  constexpr explicit Literal(const DynShape& shape) { allocate(shape).value(); }

  /// The same with no throw.
  static constexpr Result<Literal> zeros(const DynShape& shape) {
    Literal result;
    XSHAPE_RETURN_IF_ERROR(result.allocate(shape));
    return result;
  }

  [[gnu::noinline]] constexpr Literal(const Literal&) = default;
  [[gnu::noinline]] constexpr ~Literal() {}  // not `= default`, which g++ 12 would want before the class is complete
  constexpr Literal& operator=(const Literal& other) { return *this = Literal(other); }

  /// Both leave the empty tuple behind.
  [[gnu::noinline]] constexpr Literal(Literal&& other) noexcept
      : shape_(detail::move(other.shape_)),
        bytes_(detail::move(other.bytes_)),
        elements_(detail::move(other.elements_)) {
    other.shape_ = DynShape();
  }
  [[gnu::noinline]] constexpr Literal& operator=(Literal&& other) noexcept {
    if (this == &other) return *this;
    if (shape_ == other.shape_) {  // Each array keeps its memory if a view shows it.
      bytes_ = detail::move(other.bytes_);
      for (std::int64_t i = 0; i < elements_.size(); ++i) elements_[i] = detail::move(other.elements_[i]);
      other.shape_ = DynShape();
      other.elements_ = {};
      return *this;
    }
    Literal taken = detail::move(other);  // which may be one of this tuple's own elements
    shape_ = detail::move(taken.shape_);
    bytes_ = detail::move(taken.bytes_);
    elements_ = detail::move(taken.elements_);
    return *this;
  }

  /// A copy of the viewed elements.
  constexpr explicit Literal(const LiteralView& elements) : Literal(elements.shape()) {
    detail::copy_elements(elements, view());
  }

  /// `values` are in row-major order. Throws unless there is one for each element.
  template <element T>
  static constexpr Literal from(const Dims& sizes, Span<const T> values) {
    Literal result(DynShape(element_type_of<T>, sizes));
    if (values.size() != result.size())
      detail::raise(
          detail::error("{} has {} elements, but {} were given", {result.shape_, result.size(), values.size()}));
    for (std::int64_t i = 0; i < values.size(); ++i)
      detail::write_element(result.bytes_.data() + i * std::int64_t{sizeof(T)}, values[i]);
    return result;
  }
  template <element T>
  static constexpr Literal from(const Dims& sizes, std::initializer_list<T> values) {
    return from(sizes, Span<const T>(values.begin(), static_cast<std::int64_t>(values.size())));
  }

  template <element T>
  static constexpr Literal scalar(T value) {
    return from<T>({}, {value});
  }

  static constexpr Literal tuple(Vector<Literal> elements) {
    Vector<DynShape> shapes;
    for (const Literal& element : elements) shapes.push_back(element.shape_);
    Literal result;
    result.shape_ = DynShape::tuple(shapes);
    result.elements_ = detail::move(elements);
    return result;
  }

  constexpr const DynShape& shape() const& XSHAPE_LIFETIMEBOUND { return shape_; }
  constexpr Span<const Literal> elements() const& XSHAPE_LIFETIMEBOUND { return elements_; }
  constexpr Span<Literal> elements() & XSHAPE_LIFETIMEBOUND { return elements_; }
  constexpr Span<const std::byte> bytes() const& XSHAPE_LIFETIMEBOUND { return viewed_bytes(); }
  constexpr Span<std::byte> bytes() & XSHAPE_LIFETIMEBOUND { return viewed_bytes(); }

  /// How many elements an array has; 0 for any other shape.
  constexpr std::int64_t size() const { return shape_.is_array() ? detail::product(shape_.sizes()) : 0; }

  /// These three throw unless T is the element type and the index is in range.
  template <element T>
  constexpr T get(const Dims& index = {}) const {
    return detail::read_element<T>(checked_address(element_type_of<T>, index));
  }
  template <element T>
  constexpr void set(const Dims& index, T value) {
    detail::write_element(checked_address(element_type_of<T>, index), value);
  }
  /// All elements, in row-major order.
  template <element T>
  constexpr Vector<T> values() const {
    check_type(element_type_of<T>);
    Vector<T> result;
    result.resize(size());
    for (std::int64_t i = 0; i < result.size(); ++i)
      result[i] = detail::read_element<T>(bytes_.data() + i * std::int64_t{sizeof(T)});
    return result;
  }

  /// Of an array.
  constexpr LiteralView view() const& XSHAPE_LIFETIMEBOUND {
    return LiteralView::row_major(shape_.element_type(), viewed_bytes().data(), shape_.sizes());
  }

  /// A view of each array, depth first. Tokens have none.
  constexpr Vector<LiteralView> leaves() const& XSHAPE_LIFETIMEBOUND {
    Vector<LiteralView> result;
    if (shape_.is_array()) result.push_back(view());
    for (const Literal& element : elements_) result.append(element.leaves());
    return result;
  }

  // Of a temporary, each of these owns what it shows.
  constexpr DynShape shape() && { return shape_; }
  constexpr Vector<Literal> elements() && { return Literal(detail::move(*this)).elements_; }
  detail::HeldView view() && { return detail::move(*this); }
  detail::Held<Span<std::byte>> bytes() && {
    detail::Owner owner;
    return {detail::keep(detail::move(*this), owner).bytes(), owner};
  }
  detail::Held<Vector<LiteralView>> leaves() && {
    detail::Owner owner;
    return {detail::keep(detail::move(*this), owner).leaves(), owner};
  }

  /// The same shape and the same bits: a NaN equals itself, and 0 differs from -0.
  friend constexpr detail::Sameness operator==(const Literal& lhs, const Literal& rhs) {
    return detail::Sameness(lhs.has_bits_of(rhs));
  }
  friend constexpr detail::Sameness operator!=(const Literal& lhs, const Literal& rhs) { return !(lhs == rhs); }

 private:
  constexpr Span<std::byte> viewed_bytes() const {
    bytes_.note_view();
    return bytes_;
  }

  constexpr bool has_bits_of(const Literal& other) const {
    if (shape_ != other.shape_) return false;
    for (std::int64_t i = 0; i < bytes_.size(); ++i)
      if (bytes_.data()[i] != other.bytes_.data()[i]) return false;
    return elements_ == other.elements_;
  }

  constexpr Result<void> allocate(const DynShape& shape) {
    if (!shape.is_static()) return detail::error("a literal needs known sizes, but its shape is {}", {shape});
    shape_ = shape.with_default_layout();
    for (const DynShape& element : shape.elements()) XSHAPE_RETURN_IF_ERROR(elements_.push_back({}).allocate(element));
    if (!shape.is_array() || shape.dims().contains(0)) return {};
    detail::Checked count = byte_width(shape.element_type());
    for (const Dim& dim : shape.dims()) count *= dim.size();
    if (count.overflowed) return detail::error("a literal of shape {} is too large", {shape});
    auto bytes = detail::HeapStorage<std::byte>::allocate(count.value);
    if (!bytes) return bytes.error();
    bytes_ = detail::move(*bytes);
    detail::zero_bytes(bytes_.data(), count.value);
    return {};
  }

  constexpr void check_type(ElementType type) const {
    if (type != shape_.element_type()) detail::raise(detail::error("a literal {} has no {} elements", {shape_, type}));
  }

  constexpr std::byte* checked_address(ElementType type, const Dims& index) const {
    check_type(type);
    bool inside = index.size() == shape_.rank();
    for (std::int64_t i = 0; inside && i < index.size(); ++i) inside = index[i] >= 0 && index[i] < shape_.dim(i).size();
    if (!inside) detail::raise(detail::error("index {} is outside {}", {index, shape_}));
    return view().at(index);
  }

  DynShape shape_;
  detail::HeapStorage<std::byte> bytes_;
  Vector<Literal> elements_;
};

namespace detail {

template <class T>
  requires std::is_same_v<T, Literal> || std::is_base_of_v<LiteralView, T>
struct Operand<T> {
  static constexpr Use use = Use::tensor;
  using Form = Unknown;
  static constexpr Result<DynShape> shape(const T& value) { return DynShape(value.shape()); }
};

}  // namespace detail
}  // namespace xshape
