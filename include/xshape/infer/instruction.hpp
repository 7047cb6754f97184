// The rule of an instruction of any opcode. HLO is stricter than the rules are: in it, nothing broadcasts implicitly.
#pragma once

#include <cstdint>

#include "xshape/infer/attribute_map.hpp"
#include "xshape/infer/rules.hpp"

namespace xshape::detail {

/// An instruction, as far as its shape depends on it. All the shapes are valid.
struct Site {
  Opcode opcode;
  Span<const DynShape> operands;
  const AttributeMap& attributes;
  Span<const ProgramShape> callees;
  bool has_declared;
  const DynShape& declared;
};

namespace rules {

/// The ops whose result cannot be inferred, since HLO keeps some of their attributes in it.
constexpr bool needs_declared(Opcode opcode) {
  using enum Opcode;
  return opcode == parameter || opcode == constant || opcode == convert || opcode == broadcast || opcode == reshape ||
         opcode == iota || opcode == bitcast || opcode == bitcast_convert || opcode == custom_call ||
         opcode == rng_bit_generator || opcode == infeed;
}

constexpr Result<void> check_counts(const Site& site) {
  const OpInfo& op = info(site.opcode);
  const std::int64_t count = site.operands.size();
  std::int64_t callees = 0;
  for (const Key key : op.keys)
    if (key == Key::to_apply || key == Key::calls || key == Key::condition || key == Key::body || key == Key::select ||
        key == Key::scatter)
      ++callees;
  if (site.callees.size() != callees && op.opcode != Opcode::conditional)
    return error("{}: calls {} computations, but must call {}", {op.name, site.callees.size(), callees});

  const char* wanted = "";
  if ((op.opcode == Opcode::reduce || op.opcode == Opcode::reduce_window) && count % 2 != 0)
    wanted = "n operands and n initial values";
  if (op.opcode == Opcode::scatter && count % 2 != 1) wanted = "n operands, the indices and n updates";
  if (op.opcode == Opcode::dynamic_slice && count < 1) wanted = "an operand and the starts";
  if (op.opcode == Opcode::dynamic_update_slice && count < 2) wanted = "an operand, an update and the starts";
  if (op.opcode == Opcode::conditional && count < 1) wanted = "a selector and an operand for each branch";
  if (wanted[0] != '\0') return error("{}: the operand count is {}, but it takes {}", {op.name, count, wanted});
  return {};
}

/// For an op whose `dimensions` holds one.
constexpr Result<DynShape> along_one_dimension(const Site& site) {
  const Dims dimensions = site.attributes.list(Key::dimensions);
  if (dimensions.size() != 1)
    return error("{}: dimensions {} must have one entry", {info(site.opcode).name, dimensions});
  const Shapes x = site.operands;
  switch (site.opcode) {
    case Opcode::concatenate: return concatenate(x, dimensions[0]);
    case Opcode::sort: return sort(x, dimensions[0], site.callees[0]);
    case Opcode::get_dimension_size: return get_dimension_size(x[0], dimensions[0]);
    default: return set_dimension_size(x[0], x[1], dimensions[0]);
  }
}

/// How many times as large as `part` the array `whole`, or its first member, is in `dimension`; 1 if that is unknown.
constexpr std::int64_t size_ratio(const DynShape& whole, const DynShape& part, std::int64_t dimension) {
  if (!whole.elements().empty()) return size_ratio(whole.elements()[0], part, dimension);
  if (!part.elements().empty()) return size_ratio(whole, part.elements()[0], dimension);
  if (!has_dimension(whole, dimension) || !has_dimension(part, dimension) || part.dims()[dimension].size() < 1)
    return 1;
  return larger(whole.dims()[dimension].size() / part.dims()[dimension].size(), 1);
}

XSHAPE_COLD constexpr Result<DynShape> among_replicas(const Site& site) {
  const char* op = info(site.opcode).name;
  const Shapes x = site.operands;
  const auto groups = site.attributes.get<ReplicaGroups>();
  const bool has_groups = !groups.ids.empty();
  XSHAPE_RETURN_IF_ERROR(check_replica_groups(op, groups));
  XSHAPE_RETURN_IF_ERROR(check_arrays(op, x));
  if (site.opcode == Opcode::all_reduce) return all_reduce(x, site.callees[0]);

  const Dims dimensions = site.attributes.list(Key::dimensions);
  if (site.opcode == Opcode::all_to_all && dimensions.empty()) {
    if (has_groups && x.size() != groups.size)
      return error("{}: the operand count is {}, but must be {}, the size of a replica group",
                   {op, x.size(), groups.size});
    for (const DynShape& operand : x)
      if (operand.dims().contains(dyn)) return error("{}: operand {} cannot have a ? size", {op, operand});
    return all_to_all_tuple(x);
  }
  if (dimensions.size() != 1) return error("{}: dimensions {} must have one entry", {op, dimensions});
  const std::int64_t dimension = dimensions[0];
  if (site.opcode == Opcode::all_to_all) {
    if (x.size() != 1) return error("{}: has {} operands, but takes 1 when it has a dimension", {op, x.size()});
    return all_to_all(x[0], dimension, dimension, has_groups ? groups.size : 1);
  }
  // With no groups listed, only the declared shape tells how many replicas there are.
  const DynShape& result = site.has_declared ? site.declared : x[0];
  if (site.opcode == Opcode::all_gather)
    return all_gather(x, dimension, has_groups ? groups.size : size_ratio(result, x[0], dimension));
  return reduce_scatter(x, site.callees[0], dimension, has_groups ? groups.size : size_ratio(x[0], result, dimension));
}

/// The type that a dot or a convolution is asked for.
constexpr ElementType preferred_type(const Site& site) {
  return site.has_declared ? site.declared.element_type() : ElementType::invalid;
}

constexpr Result<DynShape> with_window(const Site& site) {
  const char* op = info(site.opcode).name;
  const Shapes x = site.operands;
  const auto window = site.attributes.get<Window>();
  const std::int64_t count = x.empty() ? 0 : x[0].rank() - (site.opcode == Opcode::convolution ? 2 : 0);
  if (window.sizes.empty() && count > 0)
    return error("{}: the window needs a size for each of {} dimensions of {}", {op, count, x[0]});
  if (site.opcode == Opcode::reduce_window)
    return reduce_window(x.first(x.size() / 2), x.subspan(x.size() / 2), window, site.callees[0]);
  if (site.opcode == Opcode::select_and_scatter)
    return select_and_scatter(x[0], x[1], x[2], window, site.callees[0], site.callees[1]);
  const auto dims = site.attributes.get<ConvDims>();
  if (has_dimension(x[1], dims.kernel_output_feature) && x[1].dims()[dims.kernel_output_feature] == dyn)
    return error("{}: the output features of kernel {} cannot have a ? size", {op, x[1]});
  return convolution(x[0], x[1], window, dims, site.attributes.get<ConvGroups>(), preferred_type(site));
}

constexpr Result<DynShape> binary_or_compare(const Site& site, const DynShape& lhs) {
  if (site.opcode != Opcode::compare) return binary(site.opcode, lhs, site.operands[1]);
  return compare(lhs, site.operands[1], site.attributes.get<Direction>(Key::direction), {},
                 site.attributes.get<Ordering>(Key::type));
}

/// No size stretches, and no scalar does but a select's predicate and a clamp's bounds.
constexpr Result<DynShape> without_broadcasting(const Site& site) {
  const char* op = info(site.opcode).name;
  const Shapes x = site.operands;
  if (site.opcode == Opcode::clamp) {
    for (const std::int64_t i : {0, 2})
      if (x[1].is_scalar() && x[i].rank() != 0) return ranks_differ(op, i == 0 ? "min" : "max", x[i], "operand", x[1]);
    return clamp(x[0], x[1], x[2]);
  }
  if (site.opcode == Opcode::select) {
    if (x[1].is_array() && x[2].is_array() && x[1].rank() != x[2].rank())
      return ranks_differ(op, "on_true", x[1], "on_false", x[2]);
    if (x[1].is_scalar() && x[0].rank() != 0) return ranks_differ(op, "predicate", x[0], "on_true", x[1]);
    return select(x[0], x[1], x[2]);
  }
  if (x[0].dims() == x[1].dims() || !x[0].is_array() || !x[1].is_array()) return binary_or_compare(site, x[0]);
  XSHAPE_RETURN_IF_ERROR(check_same_sizes(op, "lhs", x[0], "rhs", x[1]));
  // Beside a `?`, XLA takes <=1 on the left with 1 on the right as 1.
  Sizes dims = x[0].dims();
  for (std::int64_t i = 0; i < dims.size(); ++i)
    if (dims[i] == bounded(1) && x[1].dims()[i] == 1 && (dims.contains(dyn) || x[1].dims().contains(dyn))) dims[i] = 1;
  return binary_or_compare(site, x[0].with_dims(dims));
}

constexpr Result<DynShape> broadcast_as_declared(const Site& site) {
  const DynShape& operand = site.operands[0];
  const Dims dimensions = site.attributes.list(Key::dimensions);
  Result<DynShape> result = broadcast_in_dim(operand, site.declared.dims(), dimensions);
  for (std::int64_t i = 0; result.ok() && i < dimensions.size(); ++i)
    if (!same_but_for_marks(operand.dims()[i], result->dims()[dimensions[i]]))
      return sizes_differ("broadcast", "operand", operand, i, "result", *result, dimensions[i]);
  return result;
}

/// The ops that order side effects. They take tokens last, and give one.
constexpr Result<DynShape> with_tokens(const Site& site) {
  const char* op = info(site.opcode).name;
  DynShape token(ElementType::token);
  for (const DynShape& operand : site.operands.subspan(site.opcode == Opcode::outfeed ? 1 : 0))
    if (!operand.is_token()) return error("{}: operand {} must be a token", {op, operand});
  if (site.opcode != Opcode::infeed) return token;
  if (site.declared.elements().size() != 2)
    return error("{}: result {} must be a tuple of the data and a token", {op, site.declared});
  return tuple({site.declared.elements()[0], token});
}

}  // namespace rules

using InstructionRule = Result<DynShape> (*)(const Site& site);

/// For a known opcode, a program holds no other rule.
constexpr InstructionRule rule_of(Opcode opcode) {
  using namespace rules;
  if (info(opcode).family == Family::unary) return [](const Site& s) { return unary(s.opcode, s.operands[0]); };
  switch (opcode) {
    case Opcode::after_all:
    case Opcode::infeed:
    case Opcode::outfeed: return with_tokens;
    case Opcode::all_gather:
    case Opcode::all_reduce:
    case Opcode::all_to_all:
    case Opcode::reduce_scatter: return among_replicas;
    case Opcode::concatenate:
    case Opcode::get_dimension_size:
    case Opcode::set_dimension_size:
    case Opcode::sort: return along_one_dimension;
    case Opcode::convolution:
    case Opcode::reduce_window:
    case Opcode::select_and_scatter: return with_window;
    case Opcode::call:
    case Opcode::fusion: return [](const Site& s) { return call(s.operands, s.callees[0]); };
    case Opcode::copy:
    case Opcode::opt_barrier: return [](const Site& s) { return copy(s.operands[0]); };
    case Opcode::partition_id:
    case Opcode::replica_id: return [](const Site&) -> Result<DynShape> { return DynShape(ElementType::u32); };
    case Opcode::batch_norm_grad:
      return [](const Site& s) {
        return batch_norm_grad(s.operands[0], s.operands[1], s.operands[2], s.operands[3], s.operands[4],
                               s.attributes.get(Key::feature_index));
      };
    case Opcode::batch_norm_inference:
      return [](const Site& s) {
        return batch_norm_inference(s.operands[0], s.operands[1], s.operands[2], s.operands[3], s.operands[4],
                                    s.attributes.get(Key::feature_index));
      };
    case Opcode::batch_norm_training:
      return [](const Site& s) {
        return batch_norm_training(s.operands[0], s.operands[1], s.operands[2], s.attributes.get(Key::feature_index));
      };
    case Opcode::bitcast: return [](const Site& s) { return bitcast(s.operands[0], s.declared); };
    case Opcode::bitcast_convert:
      return [](const Site& s) { return bitcast_convert(s.operands[0], s.declared.element_type()); };
    case Opcode::broadcast: return broadcast_as_declared;
    case Opcode::cholesky: return [](const Site& s) { return cholesky(s.operands[0]); };
    case Opcode::collective_permute:
      return [](const Site& s) { return collective_permute(s.operands, s.attributes.list(Key::source_target_pairs)); };
    case Opcode::conditional:
      return [](const Site& s) { return conditional(s.operands[0], s.callees, s.operands.subspan(1)); };
    case Opcode::convert: return [](const Site& s) { return convert(s.operands[0], s.declared.element_type()); };
    case Opcode::dot:
      return [](const Site& s) {
        return dot_general(s.operands[0], s.operands[1], s.attributes.get<DotDims>(), preferred_type(s));
      };
    case Opcode::dynamic_slice:
      return [](const Site& s) {
        return dynamic_slice(s.operands[0], s.operands.subspan(1), s.attributes.list(Key::dynamic_slice_sizes));
      };
    case Opcode::dynamic_update_slice:
      return [](const Site& s) { return dynamic_update_slice(s.operands[0], s.operands[1], s.operands.subspan(2)); };
    case Opcode::fft:
      return [](const Site& s) {
        return fft(s.operands[0], s.attributes.get<FftType>(Key::fft_type), s.attributes.list(Key::fft_length));
      };
    case Opcode::gather:
      return [](const Site& s) { return gather(s.operands[0], s.operands[1], s.attributes.get<GatherDims>()); };
    case Opcode::get_tuple_element:
      return [](const Site& s) { return get_tuple_element(s.operands[0], s.attributes.get(Key::index)); };
    case Opcode::iota: return [](const Site& s) { return iota(s.declared, s.attributes.get(Key::iota_dimension)); };
    case Opcode::map:
      return [](const Site& s) -> Result<DynShape> {
        const Dims dimensions = s.attributes.list(Key::dimensions);
        // XLA prints a map that it has built with no dimensions.
        if (dimensions.empty() && s.has_declared) return map(s.operands, s.callees[0], range(0, s.declared.rank()));
        return map(s.operands, s.callees[0], dimensions);
      };
    case Opcode::pad:
      return [](const Site& s) { return pad(s.operands[0], s.operands[1], s.attributes.get<Padding>()); };
    case Opcode::reduce:
      return [](const Site& s) {
        return reduce(s.operands.first(s.operands.size() / 2), s.operands.subspan(s.operands.size() / 2),
                      s.attributes.list(Key::dimensions), s.callees[0]);
      };
    case Opcode::reduce_precision:
      return [](const Site& s) {
        return reduce_precision(s.operands[0], s.attributes.get(Key::exponent_bits),
                                s.attributes.get(Key::mantissa_bits));
      };
    case Opcode::reshape: return [](const Site& s) { return reshape(s.operands[0], s.declared.dims()); };
    case Opcode::reverse:
      return [](const Site& s) { return reverse(s.operands[0], s.attributes.list(Key::dimensions)); };
    case Opcode::rng_bit_generator:
      return [](const Site& s) -> Result<DynShape> {
        if (s.declared.elements().size() != 2)
          return error("rng-bit-generator: result {} must be a tuple of the state and the bits", {s.declared});
        return rng_bit_generator(s.operands[0], s.declared.elements()[1],
                                 s.attributes.get<RngAlgorithm>(Key::algorithm));
      };
    case Opcode::scatter:
      return [](const Site& s) {
        return scatter(s.operands.first(s.operands.size() / 2), s.operands[s.operands.size() / 2],
                       s.operands.subspan(s.operands.size() / 2 + 1), s.callees[0], s.attributes.get<ScatterDims>());
      };
    case Opcode::slice: return [](const Site& s) { return slice(s.operands[0], s.attributes.get<Slice>()); };
    case Opcode::topk: return [](const Site& s) { return topk(s.operands[0], s.attributes.get(Key::k)); };
    case Opcode::transpose:
      return [](const Site& s) { return transpose(s.operands[0], s.attributes.list(Key::dimensions)); };
    case Opcode::triangular_solve:
      return [](const Site& s) {
        return triangular_solve(s.operands[0], s.operands[1], s.attributes.get<TriangularSolveOptions>());
      };
    case Opcode::tuple: return [](const Site& s) { return tuple(s.operands); };
    case Opcode::while_loop: return [](const Site& s) { return while_loop(s.callees[0], s.callees[1], s.operands[0]); };
    default: return without_broadcasting;
  }
}

/// The declared shape, if there is one and it is compatible with what the rule gives; else what the rule gives.
constexpr Result<DynShape> infer_instruction(const Site& site, InstructionRule rule) {
  const OpInfo& op = info(site.opcode);
  if (op.arity != variadic && op.arity != site.operands.size())
    return error("{}: the operand count is {}, but must be {}", {op.name, site.operands.size(), op.arity});
  if (!site.has_declared && rules::needs_declared(site.opcode))
    return error("{}: the result shape cannot be inferred, so it must be given", {op.name});
  if (site.opcode == Opcode::parameter || site.opcode == Opcode::constant || site.opcode == Opcode::custom_call)
    return site.declared;
  if (op.arity == variadic || !site.callees.empty() || site.opcode == Opcode::while_loop ||
      site.opcode == Opcode::select_and_scatter)
    XSHAPE_RETURN_IF_ERROR(rules::check_counts(site));

  Result<DynShape> result = rule(site);
  if (!site.has_declared || !result.ok() || *result == site.declared) return result;
  if (!compatible(*result, site.declared))
    return error("{}: the result is declared as {}, but the operands give {}", {op.name, site.declared, *result});
  return site.declared;
}

}  // namespace xshape::detail
