// The ops whose operands say which elements to read or write, or how many there are.
#pragma once

#include <cstdint>
#include <type_traits>

#include "xshape/ops/named_sizes.hpp"
#include "xshape/ops/op.hpp"

namespace xshape {
namespace detail::rules {

struct DynamicSlice : Primitive<Opcode::dynamic_slice> {
  Dims sizes{};

  static constexpr int type_group(int position, int) { return position < 1 ? 0 : 1; }
  constexpr Result<DynShape> infer(Shapes x) const { return infer::dynamic_slice(x[0], x.subspan(1), sizes); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::dynamic_slice_sizes, sizes); }
};

/// For WithNamedSizes.
struct NamedDynamicSlice : Composite<variadic> {
  static constexpr const char* name = DynamicSlice::name;

  static constexpr int type_group(int position, int count) { return DynamicSlice::type_group(position, count); }

  static constexpr Result<DynShape> infer(const Given& sizes, Shapes x) {
    Dims numbers;
    for (const GivenSize& size : sizes) numbers.push_back(size.dim.is_static() ? size.number() : 0);
    Result<DynShape> result = infer::dynamic_slice(x[0], x.subspan(1), numbers);
    if (!result) return result;
    Sizes dims = result->dims();
    for (std::int64_t i = 0; i < dims.size(); ++i) {
      if (sizes[i].dim.is_static()) continue;
      dims[i] = sizes[i].dim;
      if (exceeds(dims[i], x[0].dims()[i])) return slice_is_too_large(name, dims[i], x[0], i);
    }
    return result->with_dims(dims);
  }

  static constexpr auto apply(const Dims& sizes, const auto&... x) { return Op<DynamicSlice>{}(x..., sizes); }
};

struct DynamicUpdateSlice : Primitive<Opcode::dynamic_update_slice> {
  static constexpr const char* usage = "an operand, an update and the starts";

  static constexpr bool takes(int operands, int) { return operands >= 2; }
  static constexpr int type_group(int position, int) { return position < 2 ? 0 : 1; }
  constexpr Result<DynShape> infer(Shapes x) const { return infer::dynamic_update_slice(x[0], x[1], x.subspan(2)); }
};

struct Gather : Primitive<Opcode::gather> {
  using Braced = GatherDims;
  GatherDims dims{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::gather(x[0], x[1], dims); }
  constexpr void describe(auto& map, Shapes) const { map.set(dims); }
};

struct Scatter : Primitive<Opcode::scatter> {
  static constexpr int function_count = 1;
  static constexpr const char* usage = "n operands, the indices, n updates and a function";
  using Braced = ScatterDims;
  ScatterDims dims{};

  static constexpr bool takes(int operands, int) { return operands >= 3 && operands % 2 == 1; }
  static constexpr int type_group(int position, int operands) { return position % (operands / 2 + 1); }
  static constexpr int parameter_count(int operands) { return operands - 1; }
  static constexpr int parameter_source(int, int j, int operands) { return j % (operands / 2); }
  template <class... Forms>
  static constexpr auto result_form(Nest<Forms...>, auto) {
    return results_form<sizeof...(Forms) / 2>();
  }

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const {
    const std::int64_t n = x.size() / 2;
    return infer::scatter(x.first(n), x[n], x.subspan(n + 1), f[0], dims);
  }
  constexpr void describe(auto& map, Shapes) const { map.set(dims); }
};

struct GetDimensionSize : Primitive<Opcode::get_dimension_size> {
  static constexpr int integer_attributes = 1;
  std::int64_t dimension{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::get_dimension_size(x[0], dimension); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::dimensions, Dims{dimension}); }
};

struct SetDimensionSize : Primitive<Opcode::set_dimension_size> {
  static constexpr int integer_attributes = 1;
  std::int64_t dimension{};

  constexpr Result<DynShape> infer(Shapes x) const { return infer::set_dimension_size(x[0], x[1], dimension); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::dimensions, Dims{dimension}); }
};

}  // namespace detail::rules

/// The starts are a scalar for each dimension, or one vector. Each is clamped so that the slice lies inside.
template <detail::GivenSize... sizes>
inline constexpr std::conditional_t<(sizes.dim.is_static() && ...),
                                    Op<detail::rules::DynamicSlice, detail::List<sizes.number()...>{}>,
                                    Op<detail::rules::WithNamedSizes<detail::rules::NamedDynamicSlice, sizes...>>>
    dynamic_slice{};
inline constexpr Op<detail::rules::DynamicUpdateSlice> dynamic_update_slice{};

template <GatherDims... dims>
inline constexpr Op<detail::rules::Gather, dims...> gather{};
template <ScatterDims... dims>
inline constexpr Op<detail::rules::Scatter, dims...> scatter{};

template <std::int64_t... dimension>
inline constexpr Op<detail::rules::GetDimensionSize, dimension...> get_dimension_size{};
template <std::int64_t... dimension>
inline constexpr Op<detail::rules::SetDimensionSize, dimension...> set_dimension_size{};

}  // namespace xshape
