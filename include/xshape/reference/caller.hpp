// Calls of a sub-computation on single elements.
#pragma once

#include <new>
#include <type_traits>

#include "xshape/reference/views.hpp"

namespace xshape::detail::reference {

/// Holds one scalar for each parameter of a callee and then for each of its results, in scratch memory.
class Caller {
 public:
  static constexpr Index bytes(Index scalar_count) { return scalar_count * (slot_bytes + view_bytes); }

  /// `type_at(position)` is the type that the op has for that scalar. Without a callee, nothing may be called.
  template <class TypeAt>
  constexpr Caller(Callee* callee, std::byte* scratch, Index parameter_count, Index result_count, TypeAt type_at)
      : callee_(callee),
        parameter_count_(parameter_count),
        count_(callee == nullptr ? 0 : parameter_count + result_count) {
    if (__builtin_is_constant_evaluated()) {
      views_ = new View[static_cast<std::size_t>(count_)];
    } else {
      views_ = make_views(scratch + count_ * slot_bytes, count_);
    }
    for (Index i = 0; i < count_; ++i) {
      const ElementType declared = callee->type_at(i);
      views_[i].type = declared == ElementType::invalid ? type_at(i) : declared;
      views_[i].data = scratch + i * slot_bytes;
    }
  }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  constexpr ~Caller() {
    if (__builtin_is_constant_evaluated()) delete[] views_;
  }

  constexpr void put(Index parameter, ElementType type, const std::byte* from) {
    move_element(type, from, views_[parameter].type, views_[parameter].data);
  }

  constexpr Result<void> call() {
    return callee_->call({views_, parameter_count_}, {views_ + parameter_count_, count_ - parameter_count_});
  }

  constexpr const View& parameter(Index i) const { return views_[i]; }
  constexpr const View& result(Index i) const { return views_[parameter_count_ + i]; }
  constexpr bool result_is_true() const { return read_element<bool>(result(0).data); }

  constexpr void get(Index i, ElementType type, std::byte* to) const {
    move_element(result(i).type, result(i).data, type, to);
  }

 private:
  static constexpr Index slot_bytes = 16;
  static constexpr Index view_bytes = (sizeof(View) + 15) / 16 * 16;

  /// A scalar's view owns no memory, so these need no destructor.
  static View* make_views(std::byte* memory, Index count) {
    auto* views = reinterpret_cast<View*>(memory);
    for (Index i = 0; i < count; ++i) new (views + i) View;
    return views;
  }

  Callee* callee_;
  Index parameter_count_;
  Index count_;
  View* views_ = nullptr;
};

}  // namespace xshape::detail::reference
