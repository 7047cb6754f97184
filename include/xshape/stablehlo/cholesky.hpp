// LAPACK's potrf in terms of HLO's cholesky, which any backend can run and which has a derivative.
#pragma once

#include <bit>

#include "xshape/graph/recording.hpp"
#include "xshape/reference/views.hpp"

namespace xshape::detail::stablehlo {

class Cholesky {
 public:
  Cholesky(const BareValue& a, bool is_lower) : a_(a), is_lower_(is_lower), factor(factor_of(a)) {}

  /// For static sizes: the factor with the other triangle of the matrix, and the status.
  [[gnu::cold]] recording::Values as_potrf() const {
    using namespace recording;
    const BareValue is_own = compared(index(0), is_lower_ ? Direction::ge : Direction::le, index(1));
    return {record(Opcode::select, {is_own, factor, a_}), sizes_.back() == 0 ? zeros() : status()};
  }

 private:
  BareValue factor_of(const BareValue& a) const {
    return recording::record(Opcode::cholesky, {a}, AttributeMap().set(Key::lower, is_lower_));
  }

  /// Each element's row or column.
  BareValue index(Index axis) const { return recording::positions(recorder_, sizes_, batch_.size() + axis); }
  BareValue zeros() const { return recording::filled(recorder_, DynShape(ElementType::s32, batch_), 0); }

  /// A factor that does not exist is all NaNs.
  BareValue fails(const BareValue& its_factor) const {
    using namespace recording;
    const BareValue corner =
        reshaped(part_along(part_along(its_factor, batch_.size(), 0, 1), batch_.size() + 1, 0, 1), batch_);
    return compared(corner, Direction::ne, corner);
  }

  /// The order of the first leading minor that is not positive, or 0. Only a failure pays for the search, and
  /// whether the status is 0 can be told without it.
  BareValue status() const {
    using namespace recording;
    const BareValue failures = summed(converted(fails(factor), ElementType::s32), range(0, batch_.size()));
    const BareValue order =
        branched(failures, 2, 1, [&](Index branch) { return Values{branch == 0 ? zeros() : first_failure()}; })[0];
    return record(Opcode::select, {fails(factor), record(Opcode::maximum, {order, filled_like(order, 1)}), zeros()});
  }

  /// Finds each bit of the largest order whose minor has a factor. The rest of the matrix is made the identity.
  BareValue first_failure() const {
    using namespace recording;
    const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(sizes_.back())));
    const auto try_bit = [&](const BareValue& i, const Values& found) {
      const BareValue bit = record(Opcode::shift_right_logical, {scalar_like(i, __builtin_ldexp(1, bits - 1)), i});
      const BareValue order = record(Opcode::add, {found[0], recording::spread(bit, batch_)});
      const BareValue is_within = compared(record(Opcode::maximum, {index(0), index(1)}), Direction::lt,
                                           recording::spread(order, sizes_, range(0, batch_.size())));
      const BareValue identity = converted(compared(index(0), Direction::eq, index(1)), type_of(a_));
      const BareValue minor_fails = fails(factor_of(record(Opcode::select, {is_within, a_, identity})));
      return Values{record(Opcode::select, {minor_fails, found[0], order})};
    };
    const BareValue largest = repeated(recorder_, bits, {zeros()}, try_bit)[0];
    return record(Opcode::add, {largest, filled_like(largest, 1)});
  }

  BareValue a_;
  bool is_lower_;
  Recorder& recorder_ = *a_.recorder();
  Dims sizes_ = recording::sizes_of(a_);
  Dims batch_ = reference::first_of(sizes_, larger(sizes_.size() - 2, 0));

 public:
  BareValue factor;
};

}  // namespace xshape::detail::stablehlo
