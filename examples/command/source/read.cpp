// From a Computation to a graph: tuples are taken apart, and ops that tensors do not have become ones that they do.
#include <algorithm>
#include <stdexcept>

#include "graph.hpp"

namespace command::source {
namespace {

/// The body of a loop or a branch is written again wherever it is used, so a short module could ask for any number.
constexpr std::int64_t most_values = 1'000'000;

/// No compiler would take a function with more parameters or results.
constexpr std::int64_t widest_tuple = 4096;

/// Depth first. Tokens are no arrays.
void append_arrays(const xs::DynShape& shape, std::vector<xs::DynShape>& arrays) {
  if (shape.is_array()) arrays.push_back(shape);
  for (const xs::DynShape& member : shape.elements()) append_arrays(member, arrays);
}

std::vector<xs::DynShape> arrays_in(const xs::DynShape& shape) {
  std::vector<xs::DynShape> arrays;
  append_arrays(shape, arrays);
  return arrays;
}

[[noreturn]] void refuse_instruction(const xs::InstructionView& op, const std::string& why) {
  throw std::runtime_error("--cpp: " + std::string(xs::name_of(op.opcode())) + " " + std::string(op.name()) + " " +
                           why);
}

class Reader {
 public:
  explicit Reader(const xs::Computation& computation) : entry_(computation) {
    graph_.functions.push_back(function_of(entry_, true));
    graph_.entry().has_fixed_signature = true;
    for (const xs::Text& name : computation.program_shape().result_names) graph_.result_names.push_back(name);
  }

  Graph graph() && { return std::move(graph_); }

 private:
  /// The arrays of each of several values.
  using Values = std::vector<Ids>;

  Ids new_arrays(const xs::DynShape& shape, std::string_view name = {}) {
    Ids ids;
    for (const xs::DynShape& array : arrays_in(shape)) ids.push_back(graph_.add(array, std::string(name)));
    return ids;
  }

  static Ids joined(const Values& values) {
    Ids all;
    for (const Ids& value : values) all.insert(all.end(), value.begin(), value.end());
    return all;
  }

  /// Only the entry's parameters have names that say anything.
  Function function_of(const xs::FunctionView& function, bool is_entry = false) {
    Values parameters;
    for (const std::int64_t i : function.parameters())
      parameters.push_back(new_arrays(function[i].shape(), is_entry ? function[i].name() : ""));
    Function result{std::string(function.name()), block_of(function, parameters)};
    result.body.parameters = joined(parameters);
    return result;
  }

  std::size_t callee(std::int64_t number) {
    if (!callees_.contains(number)) {
      Function function = function_of(entry_.callee(number));
      callees_[number] = graph_.functions.size();
      graph_.functions.push_back(std::move(function));
    }
    return callees_[number];
  }

  Block block_of(const xs::FunctionView& function, const Values& arguments) {
    instruction_count_ += function.size();
    if (instruction_count_ > most_values || graph_.array_count() > most_values)
      throw std::runtime_error("--cpp: written out, the module has more than " + std::to_string(most_values) +
                               " values");
    Block block;
    Values values(static_cast<std::size_t>(function.size()));
    const auto value = [&](std::int64_t i) -> Ids& { return values[static_cast<std::size_t>(i)]; };
    for (std::size_t i = 0; const std::int64_t parameter : function.parameters()) value(parameter) = arguments[i++];
    for (std::int64_t i = 0; i < function.size(); ++i) {
      const xs::InstructionView op = function[i];
      if (!op.shape().is_static())
        refuse_instruction(
            op, "has the shape " + std::string(xs::to_string(op.shape())) + ", but every size must be static");
      if (std::max(xs::leaf_count(op.shape()), function.parameters().size()) > widest_tuple)
        refuse_instruction(op,
                           "is among more than " + std::to_string(widest_tuple) + " arrays of a tuple or parameters");
      Values operands;
      for (const std::int64_t operand : op.operands()) operands.push_back(value(operand));
      if (op.opcode() == Opcode::get_tuple_element) {
        value(i) = member(operands[0], function[op.operands()[0]].shape(), op.attribute("index"));
      } else if (op.opcode() == Opcode::bitcast) {
        value(i) = {bitcast(block, op, operands[0][0], function[op.operands()[0]].shape())};
      } else if (op.opcode() != Opcode::parameter) {
        value(i) = value_of(block, op, operands);
      }
    }
    block.results = value(function.root());
    return block;
  }

  static Ids member(const Ids& tuple, const xs::DynShape& shape, std::int64_t index) {
    const auto count = [&](std::int64_t i) { return std::ssize(arrays_in(shape.elements()[i])); };
    auto first = tuple.begin();
    for (std::int64_t i = 0; i < index; ++i) first += shape.elements()[i].is_array() ? 1 : count(i);
    return {first, first + count(index)};
  }

  Ids value_of(Block& block, const xs::InstructionView& op, const Values& operands) {
    switch (op.opcode()) {
      case Opcode::constant: return constants(block, op.constant().value());
      case Opcode::partition_id:
      case Opcode::replica_id: return constants(block, xs::Literal(op.shape()));
      case Opcode::get_dimension_size: {
        const std::int64_t size = graph_[operands[0][0]].shape.sizes()[op.attribute("dimensions")];
        return {graph_.add(xs::Literal::scalar(static_cast<xs::s32>(size)))};
      }

      // There is one replica.
      case Opcode::collective_permute:
        if (op.attribute<xs::Dims>("source_target_pairs").empty()) return constants(block, xs::Literal(op.shape()));
        [[fallthrough]];
      case Opcode::all_gather:
      case Opcode::all_reduce:
      case Opcode::all_to_all:
      case Opcode::reduce_scatter: return converted(block, joined(operands), op.shape());

      case Opcode::copy: return op.stops_gradient() ? without_gradient(block, op, operands[0]) : operands[0];
      case Opcode::after_all:
      case Opcode::opt_barrier:
      case Opcode::tuple: return joined(operands);
      case Opcode::while_loop: return loop(block, op, operands[0]);
      case Opcode::conditional: return branch(block, op, operands);
      case Opcode::infeed:
      case Opcode::outfeed: refuse_instruction(op, "needs a handler, which written source cannot have");
      case Opcode::set_dimension_size: refuse_instruction(op, "changes a size, but every size must be static");
      case Opcode::custom_call:
        if (op.is_identity_call()) return operands[0];
        if (arrays_in(op.shape()).empty()) refuse_instruction(op, "needs a handler, which written source cannot have");
        [[fallthrough]];
      default: return plain(block, op, joined(operands));
    }
  }

  Ids plain(Block& block, const xs::InstructionView& op, Ids operands) {
    if (op.opcode() == Opcode::iota && !suits_tensor(op.shape().element_type())) {
      block.nodes.push_back({Opcode::iota, {}, new_arrays(op.shape().with_element_type(xs::ElementType::s32)), op});
      return converted(block, Ids(block.nodes.back().results), op.shape());
    }
    const bool is_call = op.opcode() == Opcode::call || op.opcode() == Opcode::fusion;
    Node node{is_call ? Opcode::call : op.opcode(), std::move(operands), new_arrays(op.shape()), op, true};
    if (op.opcode() == Opcode::broadcast || op.opcode() == Opcode::transpose)
      node.dimensions = op.attribute<xs::Dims>("dimensions");
    for (const std::int64_t number : op.callees()) {
      node.callees.push_back(callee(number));
      if (!is_call) graph_.functions[node.callees.back()].has_fixed_signature = true;
    }
    return block.nodes.emplace_back(std::move(node)).results;
  }

  Ids without_gradient(Block& block, const xs::InstructionView& op, Ids arrays) {
    for (Id& array : arrays) {
      block.nodes.push_back({Opcode::copy, {array}, new_arrays(graph_[array].shape), op});
      array = block.nodes.back().results[0];
    }
    return arrays;
  }

  Ids loop(Block& block, const xs::InstructionView& op, const Ids& first) {
    const Ids state = new_arrays(op.shape());
    Node node{Opcode::while_loop, first, new_arrays(op.shape())};
    for (const std::int64_t function : op.callees()) node.blocks.push_back(block_of(entry_.callee(function), {state}));
    node.blocks[1].parameters = state;
    return block.nodes.emplace_back(std::move(node)).results;
  }

  Ids branch(Block& block, const xs::InstructionView& op, const Values& operands) {
    Node node{Opcode::conditional, operands[0], new_arrays(op.shape())};
    for (const std::int64_t function : op.callees())
      node.blocks.push_back(block_of(entry_.callee(function), {operands[node.blocks.size() + 1]}));
    return block.nodes.emplace_back(std::move(node)).results;
  }

  Id added(Block& block, Opcode opcode, Id operand, const xs::DynShape& shape, const xs::Dims& dimensions = {}) {
    block.nodes.push_back(
        {.opcode = opcode, .operands = {operand}, .results = new_arrays(shape), .dimensions = dimensions});
    return block.nodes.back().results[0];
  }

  /// To the element types in `shape`.
  Ids converted(Block& block, Ids arrays, const xs::DynShape& shape) {
    for (std::size_t i = 0; const xs::DynShape& wanted : arrays_in(shape)) {
      arrays[i] = added(block, Opcode::convert, arrays[i], wanted);
      ++i;
    }
    return arrays;
  }

  /// f32 holds every value of the types that tensors do not have.
  Ids constants(Block& block, const xs::Literal& value) {
    Ids arrays;
    for (const xs::LiteralView& array : value.leaves()) {
      const xs::ElementType type = suits_tensor(array.type) ? array.type : xs::ElementType::f32;
      arrays.push_back(graph_.add(type == array.type ? xs::Literal(array) : xs::convert<>(array, type).value()));
    }
    return converted(block, arrays, value.shape());
  }

  /// The operand in the order of its layout, and back from that of the result's.
  Id bitcast(Block& block, const xs::InstructionView& op, Id array, const xs::DynShape& from) {
    const xs::DynShape& to = op.shape();
    const auto order_of = [&](const xs::DynShape& shape) {
      const xs::DynLayout layout = shape.layout();
      if (!layout.tiles.empty() || layout.tail_padding != 1)
        refuse_instruction(op, "has a tiled or padded layout, which written source cannot have");
      xs::Dims order = layout.minor_to_major;
      std::reverse(order.begin(), order.end());
      return order;
    };
    const auto in_order = [](const xs::DynShape& shape, const xs::Dims& order) {
      return xs::transpose<>(shape, order).value();
    };
    const xs::Dims from_order = order_of(from), to_order = order_of(to);
    array = added(block, Opcode::transpose, array, in_order(from, from_order), from_order);
    if (from.element_type() != to.element_type()) array = reinterpreted(block, op, array, to.element_type());
    array = added(block, Opcode::reshape, array, in_order(to, to_order));
    xs::Dims back = to_order;
    for (std::int64_t i = 0; i < back.size(); ++i) back[to_order[i]] = i;
    return added(block, Opcode::transpose, array, to, back);
  }

  Id reinterpreted(Block& block, const xs::InstructionView& op, Id array, xs::ElementType type) {
    const xs::ElementType own = graph_.type_of(array);
    const int parts = xs::bit_width(type) / xs::bit_width(own);
    if (parts > 1) array = added(block, Opcode::reshape, array, {own, {graph_.count_of(array) / parts, parts}});
    const xs::Result<xs::DynShape> shape = xs::bitcast_convert<>(graph_[array].shape, type);
    if (!shape) refuse_instruction(op, "changes the element type as no bitcast-convert can");
    return added(block, Opcode::bitcast_convert, array, *shape);
  }

  xs::FunctionView entry_;
  Graph graph_;
  std::map<std::int64_t, std::size_t> callees_;
  std::int64_t instruction_count_ = 0;
};

}  // namespace

Graph read(const xs::Computation& computation) {
  xs::check_can_run(computation).value();
  return Reader(computation).graph();
}

}  // namespace command::source
