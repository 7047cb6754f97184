// One op on views: by its kernel where there is one, and else by the reference evaluator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "xshape/kernels/convolution/convolution.hpp"
#include "xshape/kernels/copy/plan.hpp"
#include "xshape/kernels/eager.hpp"
#include "xshape/kernels/eager_mixed.hpp"
#include "xshape/kernels/matrix/dot.hpp"
#include "xshape/kernels/reduce/pool.hpp"
#include "xshape/ops/reduce.hpp"
#include "xshape/reference/evaluate.hpp"
#include "xshape/reference/replicas.hpp"
#include "xshape/tensor/reading.hpp"
#include "xshape/tensor/storage.hpp"

namespace xshape::detail {

/// The rule has accepted these shapes. The results are dense and row-major.
struct Work {
  Shapes shapes;
  Span<const View> operands;
  Span<const View> results;
};

template <class Rule>
constexpr View as_read(const Rule& rule, const Work& work, std::int64_t i) {
  const View& operand = work.operands[i];
  const Dims& sizes = work.results[0].sizes;
  const Reading read = reading(rule, work.shapes, i, operand.strides, sizes.size());
  return {operand.type, operand.data + read.offset * byte_width(operand.type), sizes, read.strides};
}

template <class Flags = simd::BuildFlags>
void copy_by_kernel(const View& from, const View& to) {
  const kernels::CopyPlan plan = kernels::plan_copy<Flags>(byte_width(to.type), to.sizes, from.strides, to.strides);
  run(plan, from.data, to.data, 0, plan.tasks);
}

template <class T>
kernels::Strided<T> strided(const View& view) {
  return {reinterpret_cast<const T*>(view.data), view.strides};
}

template <class T, class Rule>
bool multiply_by_kernel(const Rule& rule, const Work& work) {
  const View& lhs = work.operands[0];
  const View& rhs = work.operands[1];
  const View& out = work.results[0];
  const auto plan = [&] {
    const kernels::MatrixOperand a{lhs.sizes, lhs.strides};
    const kernels::MatrixOperand b{rhs.sizes, rhs.strides};
    if constexpr (Rule::opcode == Opcode::dot) {
      return kernels::plan_dot<T>(a, b, {out.sizes, out.strides}, rule.dot_dims(work.shapes));
    } else {
      return kernels::plan_convolution<T>(a, b, {out.sizes, out.strides}, rule.full_window(work.shapes), rule.dims,
                                          rule.groups.feature, rule.groups.batch);
    }
  }();
  if (!plan.needs.supported) return false;
  HeapStorage<std::byte> scratch(plan.needs.scratch_bytes);
  run(plan, {lhs.data, rhs.data, out.data, scratch.data()});
  return true;
}

template <Opcode reducer, class T, class Flags = simd::BuildFlags>
bool pool_by_kernel(const Window& window, const Work& work) {
  const View& operand = work.operands[0];
  Vector<kernels::PoolDimension> dimensions;
  for (std::int64_t i = 0; i < operand.rank(); ++i) {
    const WindowDim dim = window[i];
    if (dim.base_dilation != 1) return false;
    dimensions.push_back(
        {operand.sizes[i], work.results[0].sizes[i], dim.size, dim.stride, dim.padding_low, dim.window_dilation});
  }
  if (operand.size() == 0 || operand.rank() == 0 || operand.strides != row_major_strides(operand.sizes)) return false;
  const kernels::PoolPlan plan = simd::dispatch<Flags>([&]<class Isa>(Isa) {
    return kernels::plan_pool(kernels::folds<Isa, reducer, T>(), simd::entry<Isa, kernels::CopyTile<sizeof(T)>>,
                              dimensions);
  });
  HeapStorage<std::byte> scratch(plan.scratch_bytes);
  run(plan, operand.data, work.operands[1].data, work.results[0].data, scratch.data(), 0, plan.tasks);
  return true;
}

/// False if no kernel serves. `reducer` is the op that the call's function is, or Opcode::call.
template <class T, Opcode reducer, class Rule>
bool run_typed_kernel([[maybe_unused]] const Rule& rule, const Work& work) {
  constexpr Opcode opcode = Rule::opcode;
  const View& out = work.results[0];
  for (const View& operand : work.operands)
    if (operand.type != element_type_of<T> || out.type != operand.type) return false;
  [[maybe_unused]] auto* result = reinterpret_cast<T*>(out.data);

  if constexpr (kernels::has_map<opcode, T>) {
    [&]<int... i>(std::integer_sequence<int, i...>) {
      kernels::map<opcode, T>(out.sizes, result, strided<T>(as_read(rule, work, i))...);
    }(std::make_integer_sequence<int, Rule::arity>{});
    return true;
  } else if constexpr ((opcode == Opcode::dot || opcode == Opcode::convolution) && std::is_floating_point_v<T>) {
    return multiply_by_kernel<T>(rule, work);
  } else if constexpr (opcode == Opcode::reduce && kernels::has_fold<reducer, T>) {
    const View& operand = work.operands[0];
    kernels::fold<reducer, T>(operand.sizes, rule.dimensions, result, strided<T>(operand),
                              read_element<T>(work.operands[1].data));
    return true;
  } else if constexpr (opcode == Opcode::reduce_window && kernels::has_fold<reducer, T>) {
    return pool_by_kernel<reducer, T>(rule.window, work);
  } else {
    return false;
  }
}

/// void for a tuple, and for a shape that is known only at run time.
template <class Form>
struct ResultElement {
  using Type = void;
};
template <static_array_shape Form>
struct ResultElement<Form> {
  using Type = typename Form::value_type;
};

/// For compare, select and convert: from a last operand of type T to a result of type R.
template <class T, class R, class Rule>
bool run_mixed_kernel([[maybe_unused]] const Rule& rule, const Work& work) {
  const View& out = work.results[0];
  if (work.operands.back().type != element_type_of<T> || out.type != element_type_of<R>) return false;
  [[maybe_unused]] auto* result = reinterpret_cast<R*>(out.data);
  [[maybe_unused]] const auto operand = [&](std::int64_t i) { return as_read(rule, work, i); };

  if constexpr (Rule::opcode == Opcode::convert && kernels::has_convert<T, R>) {
    kernels::convert<T, R>(out.sizes, result, strided<T>(operand(0)));
    return true;
  } else if constexpr (Rule::opcode == Opcode::select && kernels::is_native<T> && std::is_same_v<T, R>) {
    if (work.operands[1].type != out.type) return false;
    kernels::select<T>(out.sizes, result, strided<pred>(operand(0)), strided<T>(operand(1)), strided<T>(operand(2)));
    return true;
  } else if constexpr (Rule::opcode == Opcode::compare && kernels::is_native<T>) {
    if (work.operands[0].type != element_type_of<T> || Rule::ordering != Ordering::natural) return false;
    kernels::compare<Rule::direction, T>(out.sizes, result, strided<T>(operand(0)), strided<T>(operand(1)));
    return true;
  } else {
    return false;
  }
}

/// T is the first operand's element type and R the result's. Either is void if it is known only at run time.
template <class T, class R, Opcode reducer, class Rule>
bool run_kernel(const Rule& rule, const Work& work) {
  if constexpr (rearranges<Rule>) {
    copy_by_kernel(as_read(rule, work, 0), work.results[0]);
    return true;
  } else if constexpr (Rule::opcode == Opcode::reshape) {
    const View& operand = work.operands[0];
    copy_elements(operand, View::row_major(operand.type, work.results[0].data, operand.sizes));
    return true;
  } else if constexpr (Rule::opcode == Opcode::convert && (std::is_void_v<T> || std::is_void_v<R>)) {
    return false;  // A kernel for each pair of types would take too long to compile.
  } else if constexpr (std::is_void_v<T> || (std::is_void_v<R> && broadcasts(Rule::opcode))) {
    const auto run_as = [&]<class U>(U) {
      return run_kernel<U, std::conditional_t<Rule::opcode == Opcode::compare, pred, U>, reducer>(rule, work);
    };
    return run_as(f32{}) || run_as(f64{}) || run_as(s32{});
  } else if constexpr (Rule::opcode == Opcode::select) {
    return run_mixed_kernel<R, R>(rule, work);
  } else if constexpr (Rule::opcode == Opcode::compare || Rule::opcode == Opcode::convert) {
    return run_mixed_kernel<T, R>(rule, work);
  } else {
    return run_typed_kernel<T, reducer>(rule, work);
  }
}

/// The operands as HLO has them: a scalar for each start, and none for an iota.
constexpr Vector<View> explicit_operands(Opcode opcode, const Work& work) {
  const std::int64_t starts = opcode == Opcode::dynamic_slice ? 1 : opcode == Opcode::dynamic_update_slice ? 2 : -1;
  Vector<View> result;
  for (std::int64_t i = 0; i < work.operands.size() && opcode != Opcode::iota; ++i) {
    const View& operand = work.operands[i];
    if (i != starts || operand.rank() != 1) {
      result.push_back(operand);
    } else {
      for (std::int64_t j = 0; j < operand.sizes[0]; ++j) result.push_back({operand.type, operand.at({j})});
    }
  }
  return result;
}

template <class Rule>
constexpr Result<void> run_reference(const Rule& rule, const Work& work, Span<reference::Callee* const> callees) {
  Vector<View> operands = explicit_operands(Rule::opcode, work);
  if constexpr (broadcasts(Rule::opcode))
    for (std::int64_t i = 0; i < operands.size(); ++i) operands[i] = as_read(rule, work, i);

  AttributeMap attributes;
  rule.describe(attributes, work.shapes);
  if constexpr (involves_replicas(Rule::opcode)) {
    Vector<DynShape> results;
    for (const View& result : work.results) results.push_back(result.shape());
    if (auto alone = check_one_replica(Rule::opcode, attributes, work.shapes, DynShape::tuple(results)); !alone)
      return alone;
  }
  reference::Call call{Rule::opcode, attributes, operands, work.results, callees};
  HeapStorage<std::byte> scratch(reference::scratch_bytes_of<Rule::opcode>(call));
  call.scratch = scratch.data();
  return reference::evaluate_op<Rule::opcode>(call);
}

}  // namespace xshape::detail
