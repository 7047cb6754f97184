// The items of a routine's batch, one at a time, as dense arrays of complex numbers in double precision.
#pragma once

#include "xshape/reference/complex_math.hpp"
#include "xshape/reference/views.hpp"

namespace xshape::detail::reference::factor {

/// Integers stay as they are. A result that is real receives the real parts.
class Items {
 public:
  static constexpr Checked bytes(Span<const View> operands, Span<const View> results) {
    Checked elements;
    for (const Span<const View>& views : {operands, results})
      for (const View& view : views) elements += product(sizes_of_item(view, batch_rank(operands)));
    return elements * Index{sizeof(Cartesian)};
  }

  /// The result numbered `doubles` is held as such.
  [[gnu::cold]] Items(Span<const View> operands, Span<const View> results, std::byte* scratch, Index doubles = -1)
      : operand_count_(operands.size()), batch_rank_(batch_rank(operands)), all_(operands), spare_(scratch) {
    all_.append(results);
    for (const View& view : all_) {
      ElementType type = is_integer(view.type) ? view.type : ElementType::c128;
      if (doubles >= 0 && copies_.size() == operand_count_ + doubles) type = ElementType::f64;
      copies_.push_back(View::row_major(type, spare_, sizes_of_item(view, batch_rank_)));
      arrays_.push_back(spare_);
      spare_ += copies_.back().size() * Index{sizeof(Cartesian)};
    }
  }

  void* const* operands() const { return arrays_.data(); }
  void* const* results() const { return arrays_.data() + operand_count_; }
  const View& operand(Index i) const { return copies_[i]; }
  const View& result(Index i) const { return copies_[operand_count_ + i]; }
  /// The scratch memory after the copies.
  Cartesian* spare() const { return reinterpret_cast<Cartesian*>(spare_); }

  /// `compute()` fills the results from the operands.
  void for_each(const auto& compute) const {
    SmallVector<View> items;
    for (const View& view : all_) items.push_back(picked(view, range(batch_rank_, view.rank())));
    for (const Dims& batch : Indices(first_of(all_[0].sizes, batch_rank_))) {
      for (Index i = 0; i < all_.size(); ++i)
        if (all_[i].size() != 0) items[i].data = all_[i].at(batch);
      for (Index i = 0; i < operand_count_; ++i) move(items[i], copies_[i]);
      compute();
      for (Index i = operand_count_; i < all_.size(); ++i) move(copies_[i], items[i]);
    }
  }

 private:
  static constexpr Index batch_rank(Span<const View> operands) {
    Index rank = 0;
    for (const View& operand : operands) rank = larger(rank, operand.rank());
    return rank - 2;
  }

  static constexpr Dims sizes_of_item(const View& view, Index batch_rank) {
    return permute(view.sizes, range(batch_rank, view.rank()));
  }

  /// For a small matrix, the general way would take longer than the routine.
  [[gnu::noinline, gnu::hot]] static void move(const View& from, const View& to) {
    if (!is_row_major(from) || !is_row_major(to)) return move_elements(from, to);
    if (from.type == to.type) return copy_bytes(from.data, to.data, from.size() * byte_width(from.type));
    if (from.type == ElementType::c64) return convert_parts<f32, f64>(from.data, to.data, 2 * from.size());
    if (to.type == ElementType::c64) return convert_parts<f64, f32>(from.data, to.data, 2 * from.size());
    move_elements(from, to);
  }

  template <class From, class To>
  static void convert_parts(const std::byte* from, std::byte* to, Index count) {
    for (Index i = 0; i < count; ++i)
      write_element(to + i * Index{sizeof(To)}, static_cast<To>(read_element<From>(from + i * Index{sizeof(From)})));
  }

  Index operand_count_;
  Index batch_rank_;
  SmallVector<View> all_;  // the operands, then the results
  SmallVector<View> copies_;
  SmallVector<void*> arrays_;
  std::byte* spare_;
};

}  // namespace xshape::detail::reference::factor
