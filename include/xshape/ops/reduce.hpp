// The ops that apply a function of scalars: to combine elements, to map them or to order them.
#pragma once

#include <cstdint>

#include "xshape/ops/algebra.hpp"
#include "xshape/ops/op.hpp"

namespace xshape {
namespace detail::rules {

/// n operands, n initial values, and a function from n accumulators and n elements to n accumulators.
template <Opcode code>
struct Reduction : Primitive<code> {
  static constexpr int function_count = 1;
  static constexpr const char* usage = "n operands, n initial values and a function";

  static constexpr bool takes(int operands, int) { return operands >= 2 && operands % 2 == 0; }
  static constexpr int type_group(int position, int operands) { return position % (operands / 2); }
  static constexpr int parameter_source(int, int j, int operands) { return operands / 2 + j % (operands / 2); }
  template <class... Forms>
  static constexpr auto result_form(Nest<Forms...>, auto) {
    return results_form<sizeof...(Forms) / 2>();
  }
};

struct Reduce : Reduction<Opcode::reduce> {
  Dims dimensions{};

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const {
    return infer::reduce(x.first(x.size() / 2), x.subspan(x.size() / 2), dimensions, f[0]);
  }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::dimensions, dimensions); }
};

struct ReduceWindow : Reduction<Opcode::reduce_window> {
  using Braced = Window;
  Window window{};

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const {
    return infer::reduce_window(x.first(x.size() / 2), x.subspan(x.size() / 2), window, f[0]);
  }
  constexpr void describe(auto& map, Shapes x) const { map.set(written_out(window, x[0].rank())); }
};

struct SelectAndScatter : Primitive<Opcode::select_and_scatter> {
  static constexpr int function_count = 2;
  static constexpr const char* usage = "an operand, a source, an initial value and two functions";
  using Braced = Window;
  Window window{};

  static constexpr int type_group(int, int) { return 0; }
  static constexpr int parameter_count(int) { return 2; }
  static constexpr int parameter_source(int function, int, int) { return function; }

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const {
    return infer::select_and_scatter(x[0], x[1], x[2], window, f[0], f[1]);
  }
  constexpr void describe(auto& map, Shapes x) const { map.set(written_out(window, x[0].rank())); }
};

struct Map : Primitive<Opcode::map> {
  static constexpr int function_count = 1;
  static constexpr const char* usage = "at least one operand and a function";

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const { return infer::map(x, f[0], range(0, x[0].rank())); }
  constexpr void describe(auto& map, Shapes x) const { map.set(Key::dimensions, range(0, x[0].rank())); }
};

struct Sort : Primitive<Opcode::sort> {
  static constexpr int function_count = 1;
  static constexpr int integer_attributes = 1;
  static constexpr const char* usage = "at least one operand and a comparator";
  std::int64_t dimension{};

  static constexpr int parameter_count(int operands) { return 2 * operands; }
  static constexpr int parameter_source(int, int j, int) { return j / 2; }
  template <class... Forms>
  static constexpr auto result_form(Nest<Forms...>, auto) {
    return results_form<sizeof...(Forms)>();
  }

  constexpr Result<DynShape> infer(Shapes x, Signatures f) const { return infer::sort(x, dimension, f[0]); }
  constexpr void describe(auto& map, Shapes) const {
    map.set(Key::dimensions, Dims{dimension}).set(Key::is_stable, true);
  }
};

struct TopK : Primitive<Opcode::topk> {
  static constexpr int integer_attributes = 1;
  std::int64_t k{};
  bool largest = true;

  static constexpr auto result_form(auto, auto) { return results_form<2>(); }

  constexpr Result<DynShape> infer(Shapes x) const { return infer::topk(x[0], k); }
  constexpr void describe(auto& map, Shapes) const { map.set(Key::k, k).set(Key::largest, largest); }
};

}  // namespace detail::rules

/// (operands..., initial values..., function)
template <std::int64_t... dimensions>
inline constexpr Op<detail::rules::Reduce, detail::List<dimensions...>{}> reduce{};
template <Window... window>
inline constexpr Op<detail::rules::ReduceWindow, window...> reduce_window{};

/// (operand, source, initial value, select function, scatter function)
template <Window... window>
inline constexpr Op<detail::rules::SelectAndScatter, window...> select_and_scatter{};

/// (operands..., function)
inline constexpr Op<detail::rules::Map> map{};

/// (operands..., less). The comparator takes two elements of each operand in turn. The sort is stable.
template <std::int64_t... dimension>
inline constexpr Op<detail::rules::Sort, dimension...> sort{};

/// Attributes: k, and optionally `false` for the smallest. Gives (values, indices) along the last dimension.
template <auto... attributes>
inline constexpr Op<detail::rules::TopK, attributes...> topk{};

}  // namespace xshape
