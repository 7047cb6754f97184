// The product of two matrices of floats. A small one takes a short way, with no plan.
#pragma once

#include <type_traits>

#include "xshape/kernels/matrix/short_dot.hpp"
#include "xshape/tensor/loops/choose.hpp"

namespace xshape::detail {

template <class C, class... Operands>
constexpr bool is_matrix_product() {
  if constexpr (loops::has_plain_types<C, Operands...>() && (tensor_like<Operands> && ...)) {
    if constexpr (loops::multiplies_matrices<C>) {
      using Dot = loops::DotCall<C>;
      return Dot::has_one_type() && std::is_floating_point_v<typename Dot::T> && Dot::Sizes::count == 2 &&
             Dot::Lhs::rank() == 2 && Dot::Rhs::rank() == 2 && Dot::plan.lhs.count == 3;
    }
  }
  return false;
}

template <class C, class A, class B>
class MatrixProduct {
  using Dot = loops::DotCall<C>;
  using T = typename Dot::T;
  using Short = kernels::ShortDot<T>;

 public:
  /// Throws if the sizes break the rule.
  constexpr MatrixProduct(const A& a, const B& b)
      : a_(a), b_(b), sizes_(Dot::checked_sizes(loops::sizes_of(a), loops::sizes_of(b))) {}

  constexpr auto sizes() const { return loops::sizes_as<typename Dot::Sizes>(sizes_); }

  /// Dense, and overlapping neither.
  template <class Flags = simd::BuildFlags>
  constexpr void store(T* out) const {
    const Index rows = sizes_[0], columns = sizes_[1], depth = sizes_[2];
    if (rows == 0 || columns == 0) return;
    const auto a = Dot::Left::moved(loops::term_of(a_).node);
    const auto b = Dot::Right::moved(loops::term_of(b_).node);
    if (__builtin_is_constant_evaluated()) {
      const auto products = loops::combined<Opcode::multiply>(a, b);
      return loops::store_dense<loops::Loosely>(out, loops::reduced<Opcode::add, 2>(products, sizes_, T{}), sizes());
    }
    if (depth == 0 || !Short::suits(rows, depth, columns)) return by_kernel(out);
    const auto kernel =
        simd::dispatch<Flags>([]<class Isa>(Isa) { return simd::entry<typename Isa::Narrower, Short>; });
    kernel(out, {a.base, a.strides.actual[0], a.strides.actual[2]}, {b.base, b.strides.actual[2], b.strides.actual[1]},
           rows, depth, columns);
  }

 private:
  [[gnu::noinline]] void by_kernel(T* out) const {
    using Primitive = std::conditional_t<primitive<typename C::Rule>, C, Call<Fixed<rules::Dot>, Nest<>, A, B>>;
    const View result = View::row_major(element_type_of<T>, reinterpret_cast<std::byte*>(out), {sizes_[0], sizes_[1]});
    Backend<C::use>::template compute<Primitive>({&result, 1}, Primitive::Maker::rule(), Functions<>{}, a_, b_).value();
  }

  const A& a_;
  const B& b_;
  decltype(Dot::checked_sizes({}, {})) sizes_;  // rows, columns and depth
};

}  // namespace xshape::detail
