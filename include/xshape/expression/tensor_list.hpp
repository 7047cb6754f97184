// A list of arrays, or of lists, with a fixed capacity: a plain tuple in the graph, so it can be a loop's state.
#pragma once

#include <cstdint>

#include "xshape/expression/rows.hpp"

namespace xshape {

/// The tuple `(T[capacity, sizes...], s32[])` of a buffer and a length. A list of lists has the outer capacity in front
/// of each member and one more length: `(f32[2,5,7], s32[2], s32[])`.
///
/// A list never changes: push, pop and set give a new one. Misuse is an error of the builder. Where the length is known
/// only at run time, a push on a full list overwrites the last element and a pop of an empty one gives the first, and
/// the length then shows it by leaving the range from 0 to the capacity.
class TensorList {
  using Id = detail::Id;
  using Location = detail::Location;
  using At = detail::Recorder::At;

 public:
  /// Belongs to no builder.
  TensorList() = default;

  /// From the tuple that `handle` gave, for instance after it has been through a loop.
  explicit TensorList(const DynValue& tuple, Location where = Location::current()) : builder_(tuple.builder()) {
    const At at(recorder(), where.file(), where.line());
    const DynShape shape = recorder().shape(tuple.id_in(recorder()));
    if (!is_list(shape))
      recorder().fail(detail::error("TensorList: {} is no tuple of a buffer and its lengths", {shape}));
    for (std::int64_t i = 0; ok() && i < shape.elements().size(); ++i) members_.push_back(tuple.element(i));
    if (ok()) shape_ = shape.with_default_layout();
  }

  /// Of length 0, with zeros in its buffer. `element` is an array's shape, or another list's.
  template <detail::kernels::Types types = detail::kernels::Types::all()>
  static TensorList empty(const Builder& builder, std::int64_t capacity, const DynShape& element,
                          Location where = Location::current()) {
    detail::Recorder& recorder = builder.recorder();
    if constexpr (types.bits != 0) detail::bringing::bring_basics<types>(recorder.module);
    const At at(recorder, where.file(), where.line());
    if (const auto valid = detail::check_capacity("TensorList", capacity); !valid) recorder.fail(valid.error());
    if (!(element.is_array() && element.is_static()) && !is_list(element))
      recorder.fail(
          detail::error("TensorList: an element must be a list or an array of known sizes, not {}", {element}));
    Dims ids;
    for (const DynShape& member : detail::leaves(element))
      if (recorder.ok()) ids.push_back(detail::record_zeros(recorder, detail::stacked(capacity, member)));
    return {builder, detail::joined(ids, {number(recorder, 0)}), 0};
  }

  /// A full list of the array's rows.
  static TensorList from_tensor(const DynValue& array, Location where = Location::current()) {
    const Builder builder = array.builder();
    detail::Recorder& recorder = builder.recorder();
    const At at(recorder, where.file(), where.line());
    const Id buffer = array.id_in(recorder);
    if (const auto valid = detail::check_buffer("from_tensor", recorder.shape(buffer)); !valid)
      recorder.fail(valid.error());
    const std::int64_t count = recorder.ok() ? recorder.shape(buffer).dim(0).size() : 0;
    return {builder, {buffer, number(recorder, count)}, count};
  }

  bool ok() const { return builder_.ok(); }
  const Builder& builder() const XSHAPE_LIFETIMEBOUND { return builder_; }

  /// After an error of the builder these are the empty tuple, or 0.
  const DynShape& shape() const XSHAPE_LIFETIMEBOUND { return shape_; }
  std::int64_t capacity() const { return members_.empty() ? 0 : shape_.elements()[0].dim(0).size(); }
  DynShape element_shape() const {
    Vector<DynShape> rows;
    for (std::int64_t i = 0; i + 1 < members_.size(); ++i) rows.push_back(detail::row_shape(shape_.elements()[i]));
    if (rows.size() == 1) return rows[0];
    return DynShape::tuple_of(detail::move(rows));
  }

  /// The tuple.
  DynValue handle(Location where = Location::current()) const {
    const At at(recorder(), where.file(), where.line());
    return {recorder(), recorder().add(Opcode::tuple, ids())};
  }
  /// All the arrays, up to the capacity, as one.
  DynValue buffer() const { return members_.empty() ? handle() : members_[0]; }
  /// An s32 scalar.
  DynValue length() const { return members_.empty() ? handle() : members_.back(); }

  /// An element that is a list comes as its tuple.
  DynValue get(const Position& position, Location where = Location::current()) const {
    const At at(recorder(), where.file(), where.line());
    return element_at(position.id_in(recorder(), "get", capacity()));
  }

  /// Leaves the length as it is.
  [[nodiscard]] TensorList set(const Position& position, const DynValue& element,
                               Location where = Location::current()) const {
    const At at(recorder(), where.file(), where.line());
    return {builder_, with_element("set", position.id_in(recorder(), "set", capacity()), element), known_length_};
  }

  [[nodiscard]] TensorList push(const DynValue& element, Location where = Location::current()) const {
    const At at(recorder(), where.file(), where.line());
    if (known_length_ == capacity() || capacity() == 0)
      recorder().fail(detail::error("push: the list is full at its capacity of {}", {capacity()}));
    return {builder_, with_length_changed(with_element("push", length().id_in(recorder()), element), 1),
            known_length_ < 0 ? -1 : known_length_ + 1};
  }

  struct Popped;
  /// The shorter list, and what was its last element.
  [[nodiscard]] Popped pop(Location where = Location::current()) const;

 private:
  TensorList(const Builder& builder, const Dims& ids, std::int64_t known_length)
      : builder_(builder), known_length_(known_length) {
    if (!ok()) return;
    for (const Id id : ids) members_.push_back({recorder(), id});
    shape_ = DynShape::tuple(recorder().shapes(ids)).with_default_layout();
  }

  /// After the buffer, each member is s32 and has the sizes of the one before, less the last.
  static bool is_list(const DynShape& shape) {
    const Span<const DynShape> members = shape.elements();
    if (members.size() < 2 || !detail::check_buffer("", members[0]) || members[0].rank() < members.size() - 1)
      return false;
    Sizes dims = members[0].dims();
    for (std::int64_t i = 1; i < members.size(); ++i) {
      dims.resize(members.size() - 1 - i);
      if (members[i].element_type() != ElementType::s32 || members[i].dims() != dims) return false;
    }
    return true;
  }

  static Id number(detail::Recorder& recorder, std::int64_t value) {
    return recorder.constant(Literal::scalar(static_cast<s32>(value)));
  }

  detail::Recorder& recorder() const { return builder_.recorder(); }

  Dims ids() const {
    Dims result;
    for (const DynValue& member : members_) result.push_back(member.id_in(recorder()));
    return result;
  }

  DynValue element_at(Id position) const {
    Dims rows;
    for (std::int64_t i = 0; i + 1 < members_.size(); ++i)
      rows.push_back(detail::record_row(recorder(), members_[i].id_in(recorder()), position));
    return {recorder(), rows.size() == 1 ? rows[0] : recorder().add(Opcode::tuple, rows)};
  }

  Dims with_element(const char* op, Id position, const DynValue& element) const {
    const Id given = detail::checked_element(recorder(), op, element, element_shape());
    Dims result = ids();
    for (std::int64_t i = 0; i + 1 < result.size(); ++i)
      result[i] = detail::record_with_row(recorder(), result[i], position,
                                          result.size() == 2 ? given : recorder().element(given, i));
    return result;
  }

  Dims with_length_changed(Dims members, int change) const {
    if (ok()) members.back() = recorder().add(Opcode::add, {members.back(), number(recorder(), change)});
    return members;
  }

  Builder builder_ = DynValue().builder();
  Vector<DynValue> members_;  // none after an error
  DynShape shape_;
  std::int64_t known_length_ = -1;  // -1 if only the run knows it
};

struct TensorList::Popped {
  TensorList list;
  DynValue element;
};

inline TensorList::Popped TensorList::pop(Location where) const {
  const At at(recorder(), where.file(), where.line());
  if (known_length_ == 0 || capacity() == 0) recorder().fail(detail::error("pop: the list is empty"));
  const TensorList shorter(builder_, with_length_changed(ids(), -1), known_length_ < 0 ? -1 : known_length_ - 1);
  return {shorter, element_at(shorter.length().id_in(recorder()))};
}

}  // namespace xshape
