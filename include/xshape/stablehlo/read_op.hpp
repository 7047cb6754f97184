// Finds what kind of statement an op is, and reads the attributes that this kind needs.
#pragma once

#include "xshape/stablehlo/read_attributes.hpp"
#include "xshape/stablehlo/special.hpp"
#include "xshape/stablehlo/tree.hpp"

namespace xshape::detail::stablehlo {

/// An op of the dialects in which torch-mlir computes sizes.
struct SizeOp {
  std::string_view name;
  Kind kind;
  Opcode opcode = Opcode::tuple;
};

inline constexpr SizeOp size_ops[] = {
    {"arith.constant", Kind::constant},
    {"arith.addi", Kind::arithmetic, Opcode::add},
    {"arith.addf", Kind::arithmetic, Opcode::add},
    {"arith.subi", Kind::arithmetic, Opcode::subtract},
    {"arith.subf", Kind::arithmetic, Opcode::subtract},
    {"arith.muli", Kind::arithmetic, Opcode::multiply},
    {"arith.mulf", Kind::arithmetic, Opcode::multiply},
    {"arith.divsi", Kind::arithmetic, Opcode::divide},
    {"arith.divui", Kind::arithmetic, Opcode::divide},
    {"arith.divf", Kind::arithmetic, Opcode::divide},
    {"arith.remsi", Kind::arithmetic, Opcode::remainder},
    {"arith.remui", Kind::arithmetic, Opcode::remainder},
    {"arith.maxsi", Kind::arithmetic, Opcode::maximum},
    {"arith.maxui", Kind::arithmetic, Opcode::maximum},
    {"arith.minsi", Kind::arithmetic, Opcode::minimum},
    {"arith.minui", Kind::arithmetic, Opcode::minimum},
    {"arith.negf", Kind::arithmetic, Opcode::negate},
    {"arith.andi", Kind::arithmetic, Opcode::bit_and},
    {"arith.ori", Kind::arithmetic, Opcode::bit_or},
    {"arith.xori", Kind::arithmetic, Opcode::bit_xor},
    {"arith.cmpi", Kind::arithmetic, Opcode::compare},
    {"arith.select", Kind::arithmetic, Opcode::select},
    {"arith.index_cast", Kind::cast},
    {"arith.index_castui", Kind::cast},
    {"arith.extsi", Kind::cast},
    {"arith.extui", Kind::cast},
    {"arith.trunci", Kind::cast},
    {"arith.extf", Kind::cast},
    {"arith.truncf", Kind::cast},
    {"arith.sitofp", Kind::cast},
    {"arith.uitofp", Kind::cast},
    {"arith.fptosi", Kind::cast},
    {"cf.assert", Kind::assertion},
    {"shape.assuming", Kind::inlined_region},
    {"shape.assuming_all", Kind::witness},
    {"shape.broadcast", Kind::broadcast_shapes},
    {"shape.const_shape", Kind::constant},
    {"shape.cstr_broadcastable", Kind::witness},
    {"shape.cstr_eq", Kind::witness},
    {"shape.cstr_require", Kind::assertion},
    {"shape.dim", Kind::dimension},
    {"shape.get_extent", Kind::extract},
    {"shape.num_elements", Kind::product},
    {"shape.shape_of", Kind::shape},
    {"shape.to_extent_tensor", Kind::same},
    {"tensor.cast", Kind::same},
    {"tensor.dim", Kind::dimension},
    {"tensor.extract", Kind::extract},
    {"tensor.from_elements", Kind::join},
};

constexpr bool computes_sizes(std::string_view dialect) {
  return dialect == "arith" || dialect == "shape" || dialect == "tensor" || dialect == "cf";
}

/// The attributes that the last operands of an op such as dynamic_pad give, from the last.
constexpr SmallVector<Key> keys_in_operands(Opcode opcode) {
  switch (opcode) {
    case Opcode::pad: return {Key::padding_interior, Key::padding_high, Key::padding};
    case Opcode::gather: return {Key::slice_sizes};
    case Opcode::convolution: return {Key::window_padding_low};
    case Opcode::topk: return {Key::k};
    case Opcode::slice: return {Key::slice_strides, Key::slice_limits, Key::slice};
    case Opcode::reduce_window:
      return {Key::window_padding_low, Key::window_dilation, Key::window_base_dilation, Key::window_strides,
              Key::window};
    default: return {};
  }
}

/// It moves the cursor.
template <class V>
class OpReader {
 public:
  /// `start` is where the op's name stands.
  OpReader(Syntax& in, const Contents& contents, const Entries& entries, std::size_t start, Tree& tree, Statement& op)
      : in_(in), contents_(contents), attributes_(in, contents, entries), start_(start), tree_(tree), op_(op) {}

  /// Refuses an op whose short form could not even be read.
  bool is_supported() {
    if (op_.name == "manual_computation")
      return fail(
          "shard_map, which is sdy.manual_computation, runs on several devices; export the function without it");
    if (computes_sizes(op_.dialect)) return op_.name == "assuming_yield" || find_size_op();
    for (const char* known : {"func", "stablehlo", "chlo", "mhlo", "sdy"})
      if (op_.dialect == known) return true;
    return fail("xshape reads no op of the {} dialect", {excerpt(op_.dialect)});
  }

  /// `callee` is the name of any function that it calls.
  bool read(std::string_view& callee) {
    if (computes_sizes(op_.dialect)) return size_op();
    if (op_.name == "call" || op_.name == "composite") return call(callee);
    if (op_.dialect == "func") return unknown();
    if (attributes_.at("called_computations") && in_.accept('[') && in_.peek() == '@' && !in_.symbol(callee))
      return false;
    if (op_.name == "custom_call") {
      Text target;
      if (!attributes_.at("call_target_name") && !attributes_.at("@")) return fail("a custom call needs its target");
      if (!attributes_.string(target)) return false;
      if (!target.starts_with("stablehlo.") && !target.starts_with("mhlo.")) return custom_call(target);
      op_.name = target.view().substr(target.find('.') + 1);
    }
    return op();
  }

 private:
  bool fail(const char* pattern, std::initializer_list<Quoted> values = {}) {
    return in_.fail_at(start_, pattern, values);
  }

  bool is(Kind kind) {
    op_.kind = kind;
    return true;
  }

  bool unknown() {
    Suggestion suggestion(op_.name);
    for (const OpName& row : op_names) suggestion.consider(row.name);
    for (const OpInfo& op : op_table) suggestion.consider(op.name);
    return fail("{}.{} is not an op that xshape supports{}",
                {excerpt(op_.dialect), excerpt(op_.name), computes_sizes(op_.dialect) ? "" : suggestion.advice()});
  }

  /// Adds a list to the statement's numbers, if it is there.
  bool numbers(std::string_view name) { return !attributes_.at(name) || attributes_.numbers(op_.numbers); }

  bool next_number() {
    op_.numbers.push_back(0);
    return in_.number(op_.numbers.back());
  }

  bool number(const char* name) {
    if (attributes_.at(name)) return next_number();
    return fail("{} needs the attribute {}", {excerpt(op_.name), name});
  }

  /// `read` fills in an instruction, of which the statement keeps what it needs.
  bool by_instruction(const auto& read) {
    Instruction instruction{.opcode = op_.opcode, .attributes = detail::move(op_.attributes)};
    if (!read(instruction)) return false;
    op_.opcode = instruction.opcode;
    op_.attributes = detail::move(instruction.attributes);
    op_.annotations = detail::move(instruction.annotations);
    return true;
  }

  bool op() {
    if (op_.dialect == "chlo" && op_.name.starts_with("broadcast_")) {
      op_.name = Text(op_.name.view().substr(op_.name.find('_') + 1));
      op_.stretches = true;
      if (!numbers("broadcast_dimensions")) return false;
    }
    if (op_.name == "constant" || op_.name == "constant_like") return constant();
    if (op_.name == "sharding_group") return is(Kind::annotation);
    if (op_.name == "dynamic_approx_top_k") return approximate_top_k();
    if (op_.dialect == "chlo" && SpecialFunctions<V>::arity(op_.name) != 0) return is(Kind::special);
    if (!find_opcode(op_.name, op_.opcode) || op_.opcode == Opcode::custom_call) return unknown();

    if (op_.name.contains("dynamic_") && op_.opcode != Opcode::dynamic_slice &&
        op_.opcode != Opcode::dynamic_update_slice) {
      op_.kind = Kind::sized_op;
      for (const Key key : keys_in_operands(op_.opcode)) op_.attributes.set(key, Dims{});
    }
    if (op_.name == "broadcast") {
      op_.attributes.set(Key::dimensions, Dims{});
      if (!numbers("broadcast_sizes") || !numbers("sizes")) return false;
    }
    if (op_.opcode == Opcode::all_to_all && !(number("concat_dimension") && number("split_count"))) return false;
    return by_instruction([&](Instruction& instruction) { return attributes_.read(instruction, start_); });
  }

  bool call(std::string_view& callee) {
    if (!attributes_.at("decomposition") && !attributes_.at("callee") && !attributes_.at("@"))
      return fail("{} needs the function that it calls", {op_.name});
    op_.kind = Kind::call;
    op_.opcode = Opcode::call;
    return in_.symbol(callee) && by_instruction([&](Instruction& marks) { return attributes_.meaning(marks); });
  }

  /// The numbers are its sizes. If one element stands for all, the constant is that scalar.
  bool constant() {
    DynShape shape;
    Literal value;
    if (op_.name == "const_shape") {
      Dims sizes;
      if (!(attributes_.at("value") || attributes_.at("shape")) || !attributes_.numbers(sizes))
        return fail("const_shape needs its sizes");
      value = Literal::from<s64>({sizes.size()}, sizes);
      shape = value.shape();
    } else if (!attributes_.at("value")) {
      return fail("a constant needs its value");
    } else if (!ConstantReader(in_, contents_).read(shape, value)) {
      return false;
    }
    op_.numbers = shape.sizes();
    op_.constant = tree_.constants.size();
    tree_.constants.push_back(detail::move(value));
    return is(Kind::constant);
  }

  /// The number is its axis.
  bool approximate_top_k() {
    Entries options;
    if (attributes_.at("mhlo.backend_config") && !in_.optional_dictionary(options)) return false;
    if (!AttributeReader(in_, contents_, options).at("reduction_dim"))
      return fail("ApproxTopK needs its reduction_dim");
    return next_number() && is(Kind::top_k);
  }

  bool message(const char* name) {
    Text text;
    if (attributes_.at(name) && !attributes_.string(text)) return false;
    op_.attributes.set(Key::backend_config, text);
    return is(Kind::assertion);
  }

  bool layouts(const char* name, Vector<Dims>& orders) {
    if (!attributes_.at(name)) return true;
    const auto order = [&] { return attributes_.numbers(orders.push_back({})); };
    return in_.expect('[') && (in_.accept(']') || (in_.with_commas(order) && in_.expect(']')));
  }

  bool custom_call(const Text& target) {
    if (target == "shape_assertion") return message("error_message");
    if (target == "ApproxTopK") return approximate_top_k();
    op_.kind = Kind::custom_call;
    op_.opcode = Opcode::custom_call;
    op_.has_result_sizes = attributes_.at("indices_of_shape_operands");
    op_.attributes.set(Key::custom_call_target, target);
    if (attributes_.at("mhlo.backend_config") || attributes_.at("backend_config")) {
      const std::size_t start = in_.mark();
      Text config;
      if (!(in_.peek_raw() == '{' ? in_.skip_piece() : attributes_.string(config))) return false;
      if (in_.text()[start] == '{') config = in_.since(start);
      if (!config.empty()) op_.attributes.set(Key::backend_config, config);
    }
    return layouts("operand_layouts", op_.operand_layouts) && layouts("result_layouts", op_.result_layouts) &&
           by_instruction([&](Instruction& instruction) { return attributes_.annotations(instruction); });
  }

  bool find_size_op() {
    const Text whole = format("{}.{}", op_.dialect, op_.name);
    for (const SizeOp& row : size_ops) {
      op_.opcode = row.opcode;
      if (whole == row.name) return is(row.kind);
    }
    return unknown();
  }

  bool size_op() {
    op_.is_unsigned = op_.name.ends_with("ui") || op_.name.starts_with("ui");
    if (op_.kind == Kind::constant) return constant();
    if (op_.kind == Kind::assertion) return message("msg");
    return op_.opcode != Opcode::compare || predicate();
  }

  /// A word, or in the generic form its number.
  bool predicate() {
    using enum Direction;
    constexpr std::string_view words[] = {"eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"};
    constexpr Direction directions[] = {eq, ne, lt, le, gt, ge, lt, le, gt, ge};
    const std::string_view word = attributes_.at("predicate") ? in_.word() : "";
    for (int i = 0; i < 10; ++i) {
      if (word != words[i] && word != format("{}", i).view()) continue;
      op_.attributes.set(Key::direction, directions[i]);
      op_.is_unsigned = words[i][0] == 'u';
      return true;
    }
    return fail("cmpi needs a predicate, such as eq or slt");
  }

  Syntax& in_;
  const Contents& contents_;
  AttributeReader attributes_;
  std::size_t start_;
  Tree& tree_;
  Statement& op_;
};

}  // namespace xshape::detail::stablehlo
