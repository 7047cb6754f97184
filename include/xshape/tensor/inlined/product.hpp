// Dots and convolutions of small static tensors. Both become a batch of matrix products.
#pragma once

#include <type_traits>

#include "xshape/kernels/matrix/small_dot.hpp"
#include "xshape/tensor/inlined/window.hpp"

namespace xshape::detail::inlined {

struct Product {
  /// From the operands and the result as [batch, rows, depth], [batch, depth, columns] and [batch, rows, columns],
  /// where each of those may be several dimensions. `rhs_by_columns` has the depth last.
  static constexpr Product of(Index batch, Index depth, const View& lhs, const View& rhs, const View& rhs_by_columns,
                              const View& out) {
    Product product{batch, lhs.size() / batch / depth, depth, rhs.size() / batch / depth};
    product.by_inner_products =
        depth >= 4 && (product.columns == 1 || (product.rows == 1 && is_row_major(rhs_by_columns)));
    product.lhs = packing(lhs);
    product.rhs = packing(product.by_inner_products ? rhs_by_columns : rhs);
    product.out = loop_over({out, on_ruler(out.sizes)});
    return product;
  }

  /// Past 32 x 32 x 32, a kernel with wider vectors makes up for its dispatch.
  constexpr bool is_small() const {
    const auto fits = [](const Loop<2>& copy) { return copy.count() <= Padded::most || copy.is_in_order(1); };
    return batch != 0 && batch * rows * depth * columns <= 32768 && columns <= most_elements && fits(lhs) &&
           fits(rhs) && out.count() <= Padded::most;
  }

  Index batch = 0;
  Index rows = 0;
  Index depth = 0;
  Index columns = 0;
  bool by_inner_products = false;
  Loop<2> lhs{};
  Loop<2> rhs{};
  Loop<2> out{};
};

/// The elements of `b` lie `step` apart.
template <Index depth, Index step, class T>
[[gnu::always_inline]] constexpr T inner_product(const T* a, const T* b) {
  const auto products =
      loops::combined<Opcode::multiply>(loops::Array<const T, 1>{a, 0, {}}, loops::Array<const T, step>{b, 0, {}});
  T sum{};
  loops::store_dense<loops::Small>(
      &sum, loops::reduced<Opcode::add, 0>(products, loops::Numbers<depth>{}, loops::neutral<Opcode::add>(sum)),
      loops::Numbers<>{});
  return sum;
}

template <Index rows, Index depth, Index columns, bool by_inner_products, class T>
[[gnu::always_inline]] constexpr void multiply_matrices(T* out, const T* a, const T* b) {
  if constexpr (by_inner_products) {
#pragma GCC unroll 4
    for (Index at = 0; at < rows * columns; ++at)
      out[at] = inner_product<depth, 1>(a + at / columns * depth, b + at % columns * depth);
  } else {
    if constexpr (has_lanes<T>)
      if (!__builtin_is_constant_evaluated()) return kernels::small_dot<T, rows, depth, columns>(a, b, out);
    for (Index at = 0; at < rows * columns; ++at)
      out[at] = inner_product<depth, columns>(a + at / columns * depth, b + at % columns);
  }
}

template <Product p, class T>
constexpr void multiply(T* __restrict out, const T* lhs, const T* rhs) {
  const Packed<T, p.lhs> a(lhs);
  const Packed<T, p.rhs> b(rhs);
  constexpr bool is_direct = p.out.is_in_order(0);
  T products[is_direct ? 1 : p.out.count()];
  for (Index i = 0; i < p.batch; ++i)
    multiply_matrices<p.rows, p.depth, p.columns, p.by_inner_products>(
        (is_direct ? out : products) + i * p.rows * p.columns, a.data() + i * p.rows * p.depth,
        b.data() + i * p.depth * p.columns);
  if constexpr (!is_direct) copy_over<p.out>(out, +products);
}

template <class C>
struct ProductBody : Facts<C> {
  using F = Facts<C>;
  using T = typename F::T;

  static constexpr bool suits() {
    return loops::is_native_to<T>(Opcode::multiply) && F::are_of(element_type_of<T>) && plan<>.product.is_small();
  }

  [[gnu::always_inline]] static constexpr void run(T* out, const T* lhs, const T* rhs) {
    if constexpr (F::opcode == Opcode::dot) {
      multiply<plan<>.product>(out, lhs, rhs);
    } else {
      multiply<plan<>.product>(out, Packed<T, plan<>.filling, plan<>.count>(lhs).data(), rhs);
    }
  }

 private:
  struct Plan {
    Product product{};
    Index count = 0;  // of a convolution's input with its padding
    Loop<2> filling{};
  };

  static constexpr Plan planned(const rules::Dot&) {
    const Index depth = F::template Form<1>::dim(0).size();
    const Index columns = F::counts[1] / depth;
    const auto flat = [](Index count) { return Loop<2>{1, count}; };
    return {{1, F::counts[0] / depth, depth, columns, depth >= 4 && columns == 1, flat(F::counts[0]),
             flat(F::counts[1]), flat(F::count)}};
  }

  static constexpr Plan planned(const rules::DotGeneral& rule) {
    const Sketch<C> sketch;
    const View& lhs = sketch.views[0];
    const View& rhs = sketch.views[1];
    const DotDims& dims = rule.dims;
    const Dims rows = complement(joined(dims.lhs_batch, dims.lhs_contracting), lhs.rank());
    const Dims columns = complement(joined(dims.rhs_batch, dims.rhs_contracting), rhs.rank());
    return {Product::of(picked(lhs, dims.lhs_batch).size(), picked(lhs, dims.lhs_contracting).size(),
                        picked(lhs, joined(joined(dims.lhs_batch, rows), dims.lhs_contracting)),
                        picked(rhs, joined(joined(dims.rhs_batch, dims.rhs_contracting), columns)),
                        picked(rhs, joined(joined(dims.rhs_batch, columns), dims.rhs_contracting)), sketch.result())};
  }

  /// The groups are the batch, each window is a row, and each output feature a column.
  static constexpr Plan planned(const rules::Convolution& rule) {
    const Sketch<C> sketch;
    const ConvDims& dims = rule.dims;
    const auto window = sketch.call().attributes.template get<Window>();
    const Padded padded(sketch.views[0], window, dims.input_spatial);
    if (padded.count == 0 || rule.groups.batch != 1 || window.reversal.contains(1)) return {};
    const auto after_group = [groups = rule.groups.feature](const View& view, Index feature, const Dims& others) {
      View result = picked(view, joined(joined({feature}, others), {feature}));
      result.sizes[0] = groups;
      result.strides[0] *= result.sizes.back() /= groups;
      return result;
    };
    const Index spatial = dims.input_spatial.size();
    const View out =
        after_group(sketch.result(), dims.output_feature, joined({dims.output_batch}, dims.output_spatial));
    const View kernel = after_group(sketch.views[1], dims.kernel_output_feature,
                                    joined(dims.kernel_spatial, {dims.kernel_input_feature}));
    View windows = after_group(padded.array, dims.input_feature,
                               joined(joined({dims.input_batch}, dims.input_spatial), dims.input_spatial));
    for (Index i = 0; i < spatial; ++i) {
      windows.sizes[2 + i] = out.sizes[2 + i];
      windows.strides[2 + i] *= window[i].stride;
      windows.sizes[2 + spatial + i] = window[i].size;
      windows.strides[2 + spatial + i] *= window[i].window_dilation;
    }
    const Index depth = kernel.size() / kernel.sizes[0] / kernel.sizes.back();
    const View by_columns = picked(kernel, joined({0, spatial + 2}, range(1, spatial + 2)));
    return {Product::of(kernel.sizes[0], depth, windows, kernel, by_columns, out), padded.count, padded.filling};
  }

  template <class Maker = typename C::Maker>
  static constexpr Plan plan = planned(Maker::rule());
};

}  // namespace xshape::detail::inlined
