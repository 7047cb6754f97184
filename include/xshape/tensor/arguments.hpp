// Gathers tensors as the inputs or outputs of Executable::run, without allocating.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "xshape/tensor/cast.hpp"

namespace xshape {
namespace detail {

template <class T>
inline constexpr std::int64_t array_count = 1;
template <class... Members>
inline constexpr std::int64_t array_count<Nest<Members...>> = (0 + ... + array_count<Members>);
template <has_members Tree>
inline constexpr std::int64_t array_count<Tree> = array_count<members_t<Tree>>;

/// It refers to the tensors, and converts to a Span.
template <std::int64_t count>
class Arguments {
 public:
  const LiteralView* data() const { return views_; }
  static constexpr std::int64_t size() { return count; }

  template <bool is_written, class T>
  void add(T& value) {
    using Plain = std::remove_cv_t<T>;
    if constexpr (has_members<Plain>) {
      with_members(value, [&](auto&... members) { (this->add<is_written>(members), ...); });
    } else if constexpr (tensor_like<T>) {
      static_assert(!is_written || !std::is_const_v<std::remove_pointer_t<decltype(value.data())>>,
                    "outputs: a tensor is read-only");
      views_[used_++] = value;
    } else if constexpr (std::is_base_of_v<LiteralView, Plain>) {
      views_[used_++] = value;
    } else {
      static_assert(!tiled_view<Plain>, "a run takes no tiled view; pass the tensor that its untiled() gives");
      static_assert(!is_written || !std::is_const_v<T>, "outputs: a value is read-only");
      if constexpr (element<Plain>) {
        views_[used_++] = {element_type_of<Plain>, reinterpret_cast<std::byte*>(const_cast<Plain*>(&value))};
      } else {
        static_assert(std::is_same_v<Plain, Literal> || tiled_view<Plain>,
                      "an argument must be a tensor, a view, a scalar or a Literal");
        if constexpr (!tiled_view<Plain>) views_[used_++] = value.view();
      }
    }
  }

 private:
  LiteralView views_[count == 0 ? 1 : count];
  std::int64_t used_ = 0;
};

template <bool is_written, class... Values>
auto gathered(Values&... values) {
  Arguments<(0 + ... + array_count<std::remove_cv_t<Values>>)> result;
  (result.template add<is_written>(values), ...);
  return result;
}

/// Whether an argument's elements end with the call's expression.
template <class Given>
inline constexpr bool is_temporary_array = !std::is_reference_v<Given> && !std::is_same_v<Given, LiteralView>;
template <class T, Dim... sizes>
inline constexpr bool is_temporary_array<TensorView<T, sizes...>> = false;

/// The same where some are temporaries, which it keeps. The other `Values` are references.
template <bool is_written, class... Values>
class KeptArguments {
 public:
  explicit KeptArguments(Values&&... values) : values_(std::forward<Values>(values)...), views_(gather()) {}
  KeptArguments(const KeptArguments& other) : values_(other.values_), views_(gather()) {}
  KeptArguments& operator=(const KeptArguments&) = delete;

  const LiteralView* data() const { return views_.data(); }
  static constexpr std::int64_t size() { return Views::size(); }

 private:
  using Views = decltype(gathered<is_written>(std::declval<Values&>()...));

  Views gather() {
    return std::apply([](auto&... values) { return gathered<is_written>(values...); }, values_);
  }

  std::tuple<Values...> values_;
  Views views_;
};

template <bool is_written, class... Values>
auto arguments_of(Values&&... values) {
  if constexpr ((is_temporary_array<Values> || ...)) {
    return KeptArguments<is_written, Values...>(std::forward<Values>(values)...);
  } else {
    return gathered<is_written>(values...);
  }
}

}  // namespace detail

/// Tensors, views, scalars, array Literals, and tuples and structs of them, which are flattened. The result refers to
/// them, and keeps a temporary alive.
template <class... Values>
auto inputs(Values&&... values) {
  return detail::arguments_of<false>(std::forward<Values>(values)...);
}

template <class... Values>
auto outputs(Values&&... values) {
  return detail::arguments_of<true>(std::forward<Values>(values)...);
}

}  // namespace xshape
