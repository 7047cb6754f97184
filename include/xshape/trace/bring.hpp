// Whoever records an op brings the code that runs it: a module has no other.
//
// `tanh(x)` of f32 values brings two supplies. One has the kernel and the evaluator of tanh. The other has the *basic*
// ops on f32, which the library itself may add to any graph: copies, conversions, arithmetic and sums. An op also
// brings those that its derivative is made of, since it cannot know whether one will be taken.
#pragma once

#include "xshape/exec/walk.hpp"
#include "xshape/graph/computation.hpp"
#include "xshape/kernels/supply.hpp"

namespace xshape::detail::bringing {

using kernels::basic_ops;
using kernels::OpcodeSet;
using kernels::Reach;
using kernels::Types;

/// `call` stands for any function that is not one op.
inline constexpr OpcodeSet basic_reducers = OpcodeSet::of({Opcode::call, Opcode::add});

/// Conditions and indices.
inline constexpr Types basic_types =
    Types::of(ElementType::pred) | Types::of(ElementType::s32) | Types::of(ElementType::s64);

/// Besides basic ones, the ops in its derivatives of any order.
constexpr OpcodeSet companions_of(Opcode opcode) {
  using enum Opcode;
  switch (opcode) {
    case acos:
    case acosh:
    case asin:
    case asinh: return OpcodeSet::of({rsqrt});
    case cosh:
    case sinh: return OpcodeSet::of({cosh, sinh});
    case cosine:
    case sine: return OpcodeSet::of({cosine, sine});
    case erf:
    case exponential:
    case exponential_minus_one: return OpcodeSet::of({exponential, logistic});
    case power: return OpcodeSet::of({log});
    case remainder: return OpcodeSet::of({floor});
    case batch_norm_grad:
    case batch_norm_inference:
    case batch_norm_training: return OpcodeSet::of({sqrt, rsqrt});
    case gather:
    case scatter:
    case sort:
    case topk: return OpcodeSet::of({gather, scatter});
    case reduce_window:
    case select_and_scatter: return OpcodeSet::of({reduce_window, select_and_scatter, gather, scatter});
    case cholesky:
    case triangular_solve: return OpcodeSet::of({triangular_solve, dot});
    case custom_call: return ~OpcodeSet::of({convolution, fft, sort, topk});  // Their rules use everyday functions.
    default: return {};
  }
}

/// And the reducers in those. `copy` is a scatter's that replaces.
constexpr OpcodeSet reducers_beside(OpcodeSet opcodes) {
  using enum Opcode;
  if (opcodes.contains(custom_call)) return OpcodeSet::all();
  if (opcodes.contains(reduce_window)) return basic_reducers | OpcodeSet::of({copy, maximum, minimum});
  return opcodes.contains(scatter) ? basic_reducers | OpcodeSet::of({copy}) : basic_reducers;
}

/// With the types that kernels and derivatives convert them to.
constexpr Types with_working_types(Types given) {
  // Those from f8e5m2 on are converted by way of their bytes.
  if (given.bits >> static_cast<int>(ElementType::f8e5m2) != 0)
    given = given | Types::of(ElementType::s8) | Types::of(ElementType::u8) | Types::of(ElementType::f32);
  Types all = given;
  given.for_each([&](ElementType type) {
    if (is_complex(type)) all.add(real_type(type));
    if (is_floating(type) && byte_width(type) < 4) all.add(ElementType::f32);
    if (is_integer(type) && byte_width(type) < 4) all = all | Types::of(ElementType::s16) | Types::of(ElementType::s32);
  });
  return all;
}

/// What an op needs: three reaches, of which the last two may have no opcode. Products are apart, since they are large
/// and never work on the basic types unless they are given those.
struct Needed {
  constexpr Needed(Opcode opcode, Types given, OpcodeSet its_reducers) {
    const Types own = with_working_types(given);
    const Types all = own | basic_types;
    const OpcodeSet opcodes = OpcodeSet::of({opcode}) | companions_of(opcode);
    const OpcodeSet multiplying = OpcodeSet::of({Opcode::dot, Opcode::convolution});
    const OpcodeSet reducers = reducers_beside(opcodes) | its_reducers;

    basics = {basic_ops, all, all, basic_reducers};
    others = {opcodes & ~multiplying & ~basic_ops, all, all, reducers};
    if (opcodes.contains(Opcode::reduce) && reducers != basic_reducers) others.opcodes.add(Opcode::reduce);
    // A plan sorts by the keys that a comparator computes, which may be of any type.
    if (opcode == Opcode::sort) others.operands = others.results = Types::all();
    products = {opcodes & multiplying, own, own, basic_reducers};

    // A plan passes over the conversion of a dot's weights, and reads them as they are stored.
    const Types floats = Types::of(ElementType::f32);
    const Types weights = {own.bits & narrow_weights.bits};
    if (opcode == Opcode::convert && given.contains(ElementType::f32) && weights.bits != 0)
      products = {OpcodeSet::of({Opcode::dot}), weights | floats, floats, basic_reducers};
  }

  Reach basics;
  Reach others;
  Reach products;

 private:
  static constexpr Types narrow_weights =
      Types::of(ElementType::bf16) | Types::of(ElementType::f16) | Types::of(ElementType::s8);
};

/// `Flags` is part of the name, so that files with other flags each have their own.
template <Opcode opcode, Types types, OpcodeSet reducers = OpcodeSet{}, class Flags = simd::BuildFlags>
[[gnu::noinline, gnu::cold]] void bring(Module& module) {
  constexpr Needed needed(opcode, types, reducers);
  module.brought.add(kernels::supply<needed.basics, Flags, kernels::glue_ops>);
  if constexpr (basic_ops.contains(opcode) && !kernels::glue_ops.contains(opcode))
    module.brought.add(kernels::supply_of_definitions<OpcodeSet::of({opcode})>);
  if constexpr (!needed.others.opcodes.empty()) module.brought.add(kernels::supply<needed.others, Flags>);
  if constexpr (!needed.products.opcodes.empty()) module.brought.add(kernels::supply<needed.products, Flags>);
}

/// For a value that no op has made.
template <Types types, class Flags = simd::BuildFlags>
void bring_basics(Module& module) {
  bring<Opcode::copy, types, OpcodeSet{}, Flags>(module);
}

/// For a token, an infeed or an outfeed.
template <class = void>
void bring_feeds(Module& module) {
  module.brought.add(
      kernels::supply_of_definitions<OpcodeSet::of({Opcode::after_all, Opcode::infeed, Opcode::outfeed})>);
}

/// For what no plan serves: bounded sizes, some bitcasts, and calls that multiply when they are inlined.
constexpr void bring_walk(Module& module) {
#ifdef XSHAPE_SEPARATE
  module.brought.walk = separate::walk;
#else
  module.brought.walk = walk::run;
#endif
}

template <class Flags>
constexpr void bring_everything(Module& module) {
  module.brought.add(kernels::supply<Reach{}, Flags>);
  bring_walk(module);
}

/// For what a reader gives.
template <class Flags>
constexpr Result<Computation> with_everything(Result<Computation> read) {
  if (!read) return read;
  Module module = detail::move(*read).module();
  bring_everything<Flags>(module);
  return Computation(detail::move(module));
}

/// The element types in a form, or all if it does not tell.
template <class Form>
inline constexpr Types types_in = Types::all();
template <static_array_shape Form>
inline constexpr Types types_in<Form> = Types::of(Form::element_type());
template <class... Members>
inline constexpr Types types_in<Tuple<Members...>> = (Types{} | ... | types_in<Members>);

template <class Form>
inline constexpr bool may_be_bounded = true;
template <static_array_shape Form>
inline constexpr bool may_be_bounded<Form> = [] {
  for (const Dim& size : Form::dims())
    if (size.is_bounded()) return true;
  return false;
}();
template <class... Members>
inline constexpr bool may_be_bounded<Tuple<Members...>> = (may_be_bounded<Members> || ...);

/// Those that the steps of a composite can have, besides basic and working ones.
constexpr Types types_of_steps(Types operands, Types results, bool works_in_f64) {
  Types all = operands | results;
  bool takes_floats = false;
  (operands | results).for_each([&](ElementType type) {
    if (!is_one_of(type, unsigned_kind)) return;
    for (const ElementType word : {ElementType::u16, ElementType::u32, ElementType::u64}) all.add(word);  // random bits
  });
  operands.for_each([&](ElementType type) {
    takes_floats = takes_floats || is_one_of(type, inexact_kinds);
    if (works_in_f64) all.add(is_complex(type) ? ElementType::c128 : ElementType::f64);
  });
  results.for_each([&](ElementType type) {
    if (is_floating(type) && !takes_floats) all.add(ElementType::f64);  // as the mean of integers does
  });
  return all;
}

}  // namespace xshape::detail::bringing
