// Reading and writing one row of a buffer in a graph: what lists and tensor arrays are made of.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/everyday/indexing.hpp"
#include "xshape/graph/recording.hpp"
#include "xshape/trace/builder.hpp"

namespace xshape {

/// Which element of a list or a tensor array: a C++ integer, which is checked at once, or a recorded integer scalar.
/// Where that is outside, a read gives the filler of `take`, and a write is dropped.
class Position {
 public:
  template <class Integer>
    requires(std::is_integral_v<Integer> && !std::is_same_v<Integer, bool>)
  Position(Integer number) : number_(static_cast<std::int64_t>(number)), is_number_(true) {}
  Position(DynValue value) : value_(detail::move(value)) {}

  /// For the library's own use.
  detail::Id id_in(detail::Recorder& recorder, const char* op, std::int64_t capacity) const {
    if (is_number_ && (number_ < 0 || number_ >= capacity))
      return recorder.fail(detail::error("{}: position {} is outside the capacity of {}", {op, number_, capacity}));
    if (is_number_) return recorder.constant(Literal::scalar(static_cast<s32>(number_)));
    const detail::Id id = value_.id_in(recorder);
    const DynShape shape = recorder.shape(id);
    if (shape.is_scalar() && is_integer(shape.element_type())) return id;
    return recorder.fail(detail::error("{}: the position must be an integer scalar, but is {}", {op, shape}));
  }

 private:
  DynValue value_;
  std::int64_t number_ = 0;
  bool is_number_ = false;
};

namespace detail {

/// `count` rows of this shape.
inline DynShape stacked(std::int64_t count, const DynShape& row) {
  Sizes dims = row.dims();
  dims.insert(0, count);
  return row.with_dims(dims);
}

/// For an array of rank 1 or more.
inline DynShape row_shape(const DynShape& buffer) {
  Sizes dims = buffer.dims();
  dims.erase(0);
  return buffer.with_dims(dims);
}

inline Result<void> check_capacity(const char* op, std::int64_t capacity) {
  if (capacity >= 0 && capacity <= INT32_MAX) return {};
  return error("{}: the capacity {} is not between 0 and {}", {op, capacity, INT32_MAX});
}

/// Whether an array can serve as a buffer, with a row along its first dimension for each element.
inline Result<void> check_buffer(const char* op, const DynShape& buffer) {
  if (buffer.is_array() && buffer.rank() > 0 && buffer.is_static()) return check_capacity(op, buffer.dim(0).size());
  return error("{}: {} must be an array of known sizes, with a first dimension for the elements", {op, buffer});
}

inline Id record_zeros(Recorder& recorder, const DynShape& array) {
  if (!has_values(array.element_type())) return recorder.fail(error("there are no zeros of shape {}", {array}));
  return recording::filled(recorder, array, 0).id_in(recorder);
}

inline BareValue is_inside(const BareValue& buffer, const BareValue& position) {
  const BareValue wide = recording::converted(position, ElementType::s64);
  return (wide >= 0) & (wide < recording::sizes_of(buffer)[0]);
}

inline Id record_row(Recorder& recorder, Id buffer, Id position) {
  if (!recorder.ok()) return no_id;
  const BareValue rows(recorder, buffer), i(recorder, position);
  return rules::filled_outside(is_inside(rows, i), recording::row_of(rows, i)).id_in(recorder);
}

/// `row` has the shape of the buffer's rows.
inline Id record_with_row(Recorder& recorder, Id buffer, Id position, Id row) {
  if (!recorder.ok()) return no_id;
  const BareValue rows(recorder, buffer), i(recorder, position);
  const BareValue written = xshape::select(is_inside(rows, i), BareValue(recorder, row), recording::row_of(rows, i));
  return recording::with_row(rows, i, written).id_in(recorder);
}

/// `value` in the open function, if it has the shape `wanted`.
inline Id checked_element(Recorder& recorder, const char* op, const DynValue& value, const DynShape& wanted) {
  const Id id = value.id_in(recorder);
  if (equal(recorder.shape(id), wanted, {.ignore_layout = true})) return id;
  return recorder.fail(error("{}: the value is {}, but must be {}", {op, recorder.shape(id), wanted}));
}

}  // namespace detail
}  // namespace xshape
