// Random numbers from a key, with the bits that JAX gives for the same key.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/core/threefry.hpp"
#include "xshape/everyday/indexing.hpp"
#include "xshape/everyday/normal.hpp"

namespace xshape {
namespace detail::rules {

constexpr Result<void> check_key(const char* op, const DynShape& key) {
  if (key.element_type() == ElementType::u32 && key.rank() == 1 && (key.dims()[0] == 2 || key.dims()[0] == dyn))
    return {};
  return error("{}: key {} must be u32[2], as xs::random::key gives", {op, key});
}

/// The shape of one draw.
constexpr Result<DynShape> drawn(const char* op, const DynShape& key, const DynShape& result) {
  XSHAPE_RETURN_IF_ERROR(check_key(op, key));
  if (!result.is_static())
    return error("{}: the sizes of {} must be known; {}_like<T>(key, model) takes them from a tensor",
                 {op, result, op});
  if (!is_within_limits(result) || product(result.sizes()) > UINT32_MAX)
    return error("{}: {} has more than the 2^32 - 1 elements of one draw", {op, result});
  return result;
}

/// `use(a, b)` of the two words that the key makes of each counter.
constexpr auto encrypted(const auto& key, const auto& counters, const auto& use) {
  const auto first = xshape::reshape<>(Op<BlockOf<0, 1>>{}(key));
  const auto second = xshape::reshape<>(Op<BlockOf<1, 2>>{}(key));
  const std::remove_const_t<decltype(first)> keys[] = {
      first, second, xshape::bit_xor(xshape::bit_xor(first, second), threefry_parity)};
  auto b = counters + (first & 0);  // with the type that the rounds give it
  auto a = b & 0;
  threefry(a, b, keys, [](const auto& x, std::uint32_t count, const auto& y) {
    return xshape::bit_xor(xshape::shift_left(x, count) | xshape::shift_right_logical(x, 32 - count), y);
  });
  return use(a, b);
}

/// 0, 1, 2, ... in row-major order.
template <Dim... sizes>
constexpr auto counters_for(const auto& key) {
  const auto flat =
      xshape::broadcast<(std::int64_t{1} * ... * sizes.size())>(xshape::reshape<>(Op<BlockOf<0, 1>>{}(key)));
  return xshape::reshape<sizes...>(xshape::iota<0>(flat));
}

inline constexpr auto as_keys = [](const auto& a, const auto& b) { return Stack<-1>::compose(a, b); };

struct MakeKey : Composite<1> {
  static constexpr const char* name = "random::key";

  constexpr Result<void> check(Shapes x) const {
    if (x[0].is_scalar() && is_integer(x[0].element_type())) return {};
    return error("{}: seed {} must be one integer", {name, x[0]});
  }
  static constexpr auto compose(const auto& seed) {
    return as_keys(xshape::convert<u32>(xshape::shift_right_logical(seed, 32)), xshape::convert<u32>(seed));
  }
};

template <std::int64_t count>
struct SplitKey : Composite<1> {
  static constexpr const char* name = "random::split";

  constexpr Result<DynShape> infer(Shapes x) const {
    if (count < 0) return error("{}: there cannot be {} keys", {name, count});
    return drawn(name, x[0], {ElementType::u32, {count, 2}});
  }
  static constexpr auto compose(const auto& key) { return encrypted(key, counters_for<count>(key), as_keys); }
};

struct FoldIn : Composite<2> {
  static constexpr const char* name = "random::fold_in";

  constexpr Result<DynShape> infer(Shapes x) const {
    if (!x[1].is_scalar() || !is_integer(x[1].element_type()))
      return error("{}: data {} must be one integer", {name, x[1]});
    return drawn(name, x[0], {ElementType::u32, {2}});
  }
  static constexpr auto compose(const auto& key, const auto& data) {
    return encrypted(key, xshape::convert<u32>(data), as_keys);
  }
};

constexpr Result<DynShape> drawn_floats(const char* op, const DynShape& key, const DynShape& result) {
  if (!is_floating(result.element_type()) || bit_width(result.element_type()) == 8)
    return error("{}: it gives f16, bf16, f32 or f64, not {}", {op, result.element_type()});
  return drawn(op, key, result);
}

/// From 0 up to 1, for each counter. Random bits fill the fraction of a number from 1 to 2. JAX draws only 8 of them
/// for bf16.
template <class T>
constexpr auto uniform_for(const auto& key, const auto& counters) {
  using Word = std::conditional_t<sizeof(T) == 8, u64, std::conditional_t<sizeof(T) == 4, u32, u16>>;
  constexpr ElementInfo format = info(element_type_of<T>);
  constexpr int drawn_bits = format.mantissa_bits < 8 ? 8 : format.bits;
  constexpr std::uint64_t one = ((std::uint64_t{1} << (format.exponent_bits - 1)) - 1) << format.mantissa_bits;
  const auto bits = encrypted(key, counters, [](const auto& a, const auto& b) {
    if constexpr (drawn_bits == 64) {
      return xshape::shift_left(xshape::convert<u64>(a), 32) | xshape::convert<u64>(b);
    } else {
      return xshape::convert<Word>(xshape::bit_xor(a, b) & (UINT32_MAX >> (32 - drawn_bits)));
    }
  });
  return xshape::bitcast_convert<T>(xshape::shift_right_logical(bits, drawn_bits - format.mantissa_bits) | one) - 1;
}

/// From a uniform number strictly between -1 and 1.
template <class T>
constexpr auto normal_for(const auto& key, const auto& counters) {
  constexpr double gap = 1 / static_cast<double>(std::uint64_t{2} << info(element_type_of<T>).mantissa_bits);
  return in_wide_floats(2 * uniform_for<T>(key, counters) + (gap - 1),
                        [](const auto& u) { return normal_quantile(u); });
}

template <class T, Dim... sizes>
struct Uniform : Composite<variadic> {
  static constexpr const char* name = "random::uniform";
  static constexpr const char* usage =
      "a key, then optionally the lowest value and the limit (uniform_like takes sizes from a tensor)";

  static constexpr bool takes(int operands, int) { return operands == 1 || operands == 3; }

  constexpr Result<DynShape> infer(Shapes x) const {
    Result<DynShape> result = drawn_floats(name, x[0], Shape<T, sizes...>{});
    for (const DynShape& bound : x.subspan(1)) {
      if (!result) break;
      if (!is_one_of(bound.element_type(), Kinds(integer_kinds | float_kind)))
        return wrong_kind(name, "bound", bound, Kinds(integer_kinds | float_kind));
      XSHAPE_RETURN_IF_ERROR(check_stretches(name, "bound", bound, "result", *result));
    }
    return result;
  }

  static constexpr auto compose(const auto& key) { return uniform_for<T>(key, counters_for<sizes...>(key)); }

  static constexpr auto compose(const auto& key, const auto& lowest, const auto& limit) {
    const auto low = xshape::convert<T>(lowest);
    return Op<Binary<Opcode::maximum, Trailing>>{}(compose(key) * (xshape::convert<T>(limit) - low) + low, low);
  }
};

template <class T, Dim... sizes>
struct Normal : Composite<1> {
  static constexpr const char* name = "random::normal";

  static constexpr Error why_not(std::int64_t) {
    return error("{}: takes only a key; for sizes that a run gives, write {}_like<T>(key, Tensor<T, dyn>(n))",
                 {name, name});
  }

  constexpr Result<DynShape> infer(Shapes x) const { return drawn_floats(name, x[0], Shape<T, sizes...>{}); }
  static constexpr auto compose(const auto& key) { return normal_for<T>(key, counters_for<sizes...>(key)); }
};

template <class T, bool is_normal>
struct DrawnLike : Composite<2> {
  static constexpr const char* name = is_normal ? "random::normal_like" : "random::uniform_like";

  constexpr Result<DynShape> infer(Shapes x) const {
    if (!x[1].is_array()) return not_an_array(name, "model", x[1]);
    DynShape result(element_type_of<T>, x[1].dims());
    const DynShape known = has_unbounded(result.dims()) ? DynShape(element_type_of<T>) : result;
    XSHAPE_RETURN_IF_ERROR(drawn_floats(name, x[0], known));
    return result;
  }

  static constexpr auto compose(const auto& key, const auto& model) {
    const auto counters = IotaLike<0, ElementType::u32>::compose(Flatten<>::compose(model));
    const auto restore = sized_step([](Shapes x) { return Reshape{{}, x[0].dims()}; }, model);
    if constexpr (is_normal) {
      return restore(normal_for<T>(key, counters));
    } else {
      return restore(uniform_for<T>(key, counters));
    }
  }
};

}  // namespace detail::rules

namespace random {

/// From an integer. A key is a u32[2], and gives the same numbers whenever it is used.
inline constexpr Op<detail::rules::MakeKey> key{};

/// (key, integer): a new key for each integer.
inline constexpr Op<detail::rules::FoldIn> fold_in{};

// clang-format off
/// New keys, as the rows of a u32[count,2].
template <std::int64_t count = 2, class Key>
constexpr auto split(const Key& from, detail::Location where = detail::Location::current()) {
  using Call = detail::call_t<detail::Fixed<detail::rules::SplitKey<count>>, Key>;
  if constexpr (Call::refused) return detail::Refuse{}.operator shape_error<detail::sentence<Call>>*();
  else return Call::run(where, from);
}
// clang-format on

/// (key[, lowest, limit]), by default from 0 up to 1.
template <element T, Dim... sizes>
inline constexpr Op<detail::rules::Uniform<T, sizes...>> uniform{};

/// With mean 0 and variance 1.
template <element T, Dim... sizes>
inline constexpr Op<detail::rules::Normal<T, sizes...>> normal{};

/// (key, model): the same numbers as those two, with the model's sizes.
template <element T>
inline constexpr Op<detail::rules::DrawnLike<T, false>> uniform_like{};
template <element T>
inline constexpr Op<detail::rules::DrawnLike<T, true>> normal_like{};

}  // namespace random
}  // namespace xshape
