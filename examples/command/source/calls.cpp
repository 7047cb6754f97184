// The call of xshape's op for a node.
#include <algorithm>

#include "expression.hpp"

namespace command::source {
namespace {

/// A list in a template argument holds no more. An attribute with a longer one goes after the operands.
constexpr std::int64_t longest_static_list = 8;

/// With HLO's name in snake_case.
std::string op_named(Opcode opcode) {
  std::string name(xs::name_of(opcode));
  std::ranges::replace(name, '-', '_');
  const bool is_keyword = name == "and" || name == "or" || name == "xor" || name == "not";
  return (is_keyword ? "xs::bit_" : "xs::") + name;
}

std::string comparison_named(const xs::InstructionView& op) {
  constexpr const char* names[] = {"eq", "ne", "lt", "le", "gt", "ge"};
  const std::string name = names[op.attribute("direction")];
  if (op.attribute<xs::Ordering>("type") != xs::Ordering::total) return "xs::" + name;
  return "xs::compare<xs::Direction::" + name + ", xs::Ordering::total>";
}

std::string enumerator(xs::ElementType type) { return "xs::ElementType::" + std::string(xs::name_of(type)); }

/// A struct of attributes, with the fields that differ from their defaults.
class Fields {
 public:
  explicit Fields(const char* type) : type_(type) {}

  Fields& text(const char* name, const std::string& value, bool is_needed = true) {
    if (is_needed) fields_.push_back(std::string(".") + name + " = " + value);
    return *this;
  }
  Fields& number(const char* name, std::int64_t value, std::int64_t otherwise = 0) {
    return text(name, std::to_string(value), value != otherwise);
  }
  Fields& list(const char* name, const xs::Dims& values) {
    is_static = is_static && values.size() <= longest_static_list;
    return text(name, "{" + numbers(values) + "}", !values.empty());
  }
  Fields& list(const char* name, const xs::Dims& values, std::int64_t each_otherwise) {
    return values == xs::Dims::filled(values.size(), each_otherwise) ? *this : list(name, values);
  }

  std::string written() const { return "xs::" + type_ + "{" + joined(fields_) + "}"; }

  bool is_static = true;

 private:
  std::string type_;
  Strings fields_;
};

Fields fields_of(const xs::Slice& slice) {
  return Fields("Slice").list("starts", slice.starts).list("limits", slice.limits).list("strides", slice.strides, 1);
}

Fields fields_of(const xs::Padding& padding) {
  return Fields("Padding")
      .list("low", padding.low, 0)
      .list("high", padding.high, 0)
      .list("interior", padding.interior, 0);
}

Fields fields_of(const xs::DotDims& dims) {
  return Fields("DotDims")
      .list("lhs_contracting", dims.lhs_contracting)
      .list("rhs_contracting", dims.rhs_contracting)
      .list("lhs_batch", dims.lhs_batch)
      .list("rhs_batch", dims.rhs_batch);
}

Fields fields_of(const xs::Window& window) {
  return Fields("Window")
      .list("sizes", window.sizes)
      .list("strides", window.strides, 1)
      .list("padding_low", window.padding_low, 0)
      .list("padding_high", window.padding_high, 0)
      .list("base_dilation", window.base_dilation, 1)
      .list("window_dilation", window.window_dilation, 1)
      .list("reversal", window.reversal, 0);
}

Fields fields_of(const xs::ConvDims& dims) {
  return Fields("ConvDims")
      .number("input_batch", dims.input_batch)
      .number("input_feature", dims.input_feature)
      .list("input_spatial", dims.input_spatial)
      .number("kernel_input_feature", dims.kernel_input_feature)
      .number("kernel_output_feature", dims.kernel_output_feature)
      .list("kernel_spatial", dims.kernel_spatial)
      .number("output_batch", dims.output_batch)
      .number("output_feature", dims.output_feature)
      .list("output_spatial", dims.output_spatial);
}

Fields fields_of(const xs::GatherDims& dims) {
  return Fields("GatherDims")
      .list("offset_dims", dims.offset_dims)
      .list("collapsed_slice_dims", dims.collapsed_slice_dims)
      .list("start_index_map", dims.start_index_map)
      .number("index_vector_dim", dims.index_vector_dim)
      .list("slice_sizes", dims.slice_sizes)
      .list("operand_batching_dims", dims.operand_batching_dims)
      .list("start_indices_batching_dims", dims.start_indices_batching_dims);
}

Fields fields_of(const xs::ScatterDims& dims) {
  return Fields("ScatterDims")
      .list("update_window_dims", dims.update_window_dims)
      .list("inserted_window_dims", dims.inserted_window_dims)
      .list("scatter_dims_to_operand_dims", dims.scatter_dims_to_operand_dims)
      .number("index_vector_dim", dims.index_vector_dim)
      .list("input_batching_dims", dims.input_batching_dims)
      .list("scatter_indices_batching_dims", dims.scatter_indices_batching_dims);
}

Fields fields_of(const xs::TriangularSolveOptions& options) {
  const bool is_adjoint = options.transpose_a == xs::Transposition::adjoint;
  return Fields("TriangularSolveOptions")
      .text("left_side", "false", !options.left_side)
      .text("lower", "false", !options.lower)
      .text("unit_diagonal", "true", options.unit_diagonal)
      .text("transpose_a", is_adjoint ? "xs::Transposition::adjoint" : "xs::Transposition::transpose",
            options.transpose_a != xs::Transposition::none);
}

class CallWriter {
 public:
  CallWriter(const Node& node, const Graph& graph) : node_(node), graph_(graph), op_(node.everyday) {
    if (!op_.empty()) return;
    op_ = op_named(node.opcode);
    read_attributes();
  }

  /// Whether the op gives a Result<Literal>.
  bool gives_literal() const {
    const auto is_literal = [this](Id array) { return !suits_tensor(graph_.type_of(array)); };
    return !is_static_ || std::ranges::any_of(node_.operands, is_literal);
  }

  OpCall call(const Expressions& operands, const Strings& functions) const {
    OpCall call{op_};
    if (is_template_) call.op += "<" + (is_static_ ? joined(attributes_) : "") + ">";
    for (const Expression& operand : operands)
      call.arguments.push_back(mixes_floats() ? as_array(operand) : operand.text);
    if (node_.opcode == Opcode::iota)
      call = {"xs::iota<" + attributes_[0] + ">", {"Tensor<" + type_and_sizes(result()) + ">()"}};
    call.arguments.insert(call.arguments.end(), functions.begin(), functions.end());
    if (!is_static_) call.arguments.insert(call.arguments.end(), attributes_.begin(), attributes_.end());
    return call;
  }

  /// Then a scalar of C++ would not keep its own type.
  bool mixes_floats() const {
    std::set<xs::ElementType> types;
    for (const Id operand : node_.operands)
      if (xs::is_floating(graph_.type_of(operand))) types.insert(graph_.type_of(operand));
    return types.size() > 1;
  }

 private:
  const xs::InstructionView& origin() const { return *node_.origin; }
  const xs::DynShape& result(std::size_t i = 0) const { return graph_[node_.results[i]].shape; }
  const xs::DynShape& operand(std::size_t i) const { return graph_[node_.operands[i]].shape; }

  void add(const std::string& attribute) {
    is_template_ = true;
    attributes_.push_back(attribute);
  }
  void add(const Fields& fields) {
    add(fields.written());
    is_static_ = is_static_ && fields.is_static;
  }
  template <class Struct>
  void add_struct() {
    add(fields_of(origin().attributes<Struct>()));
  }
  void add_list(std::string_view name) { add(numbers(origin().attribute<xs::Dims>(name))); }

  void add_type(xs::ElementType type) {
    add(enumerator(type));
    is_static_ = is_static_ && suits_tensor(type);
  }

  void read_attributes() {
    switch (node_.opcode) {
      case Opcode::batch_norm_grad:
      case Opcode::batch_norm_inference:
      case Opcode::batch_norm_training: return read_batch_norm();
      case Opcode::bitcast_convert:
      case Opcode::convert: {
        const xs::ElementType type = result().element_type();
        return suits_tensor(type) ? add(type_name(type)) : add_type(type);
      }
      case Opcode::broadcast: return read_broadcast();
      case Opcode::cholesky: op_ += origin().attribute<bool>("lower") ? "" : "_upper"; return;
      case Opcode::compare: op_ = comparison_named(origin()); return;
      case Opcode::concatenate:
      case Opcode::reduce:
      case Opcode::reverse:
      case Opcode::sort: return add_list("dimensions");
      case Opcode::convolution: return read_convolution();
      case Opcode::copy: op_ = "xs::stop_gradient"; return;
      case Opcode::custom_call: return read_lapack();
      case Opcode::dot: return read_dot();
      case Opcode::dynamic_slice: return add_list("dynamic_slice_sizes");
      case Opcode::fft: {
        constexpr const char* types[] = {"fft", "ifft", "rfft", "irfft"};
        add(std::string("xs::FftType::") + types[origin().attribute("fft_type")]);
        return add_list("fft_length");
      }
      case Opcode::gather: return add_struct<xs::GatherDims>();
      case Opcode::iota: return add_list("iota_dimension");
      case Opcode::pad: return add_struct<xs::Padding>();
      case Opcode::reduce_precision: add_list("exponent_bits"); return add_list("mantissa_bits");
      case Opcode::reduce_window:
      case Opcode::select_and_scatter: return add_struct<xs::Window>();
      case Opcode::reshape: return add(numbers(result().sizes()));
      case Opcode::rng_bit_generator: return read_random_bits();
      case Opcode::scatter: return add_struct<xs::ScatterDims>();
      case Opcode::slice: return result().is_scalar() ? void() : add_struct<xs::Slice>();
      case Opcode::topk: add_list("k"); return origin().attribute("largest", true) ? void() : add("false");
      case Opcode::transpose: return add(numbers(node_.dimensions));
      case Opcode::triangular_solve: return add_struct<xs::TriangularSolveOptions>();
      default: return;
    }
  }

  void read_batch_norm() {
    add(Fields("BatchNorm")
            .number("feature", origin().attribute("feature_index"))
            .text("epsilon", scalar_literal(xs::Literal::scalar(origin().attribute<float>("epsilon"))).text));
  }

  void read_broadcast() {
    xs::Dims sizes = result().sizes();
    const xs::Dims& places = node_.dimensions;
    const std::int64_t added = sizes.size() - places.size();
    if (std::is_sorted(places.begin(), places.end()) && (places.empty() || places[0] == added)) {
      sizes.resize(added);
      return add(numbers(sizes));
    }
    op_ += "_in_dim";
    add(Fields("BroadcastDims").list("sizes", sizes).list("dimensions", places));
  }

  bool has_own_type() const {
    return operand(0).element_type() != result().element_type() || operand(1).element_type() != result().element_type();
  }

  void read_dot() {
    const auto dims = origin().attributes<xs::DotDims>();
    if (!has_own_type() && operand(0).rank() <= 2 && operand(1).rank() <= 2 && dims.lhs_batch.empty() &&
        dims.lhs_contracting == xs::Dims{operand(0).rank() - 1} && dims.rhs_contracting == xs::Dims{0})
      return;
    op_ += "_general";
    add(fields_of(dims));
    if (has_own_type()) add_type(result().element_type());
  }

  void read_convolution() {
    add_struct<xs::Window>();
    add_struct<xs::ConvDims>();
    if (attributes_.back() == fields_of(xs::nhwc).written()) attributes_.back() = "xs::nhwc";
    if (attributes_.back() == fields_of(xs::nchw).written()) attributes_.back() = "xs::nchw";
    const auto groups = origin().attributes<xs::ConvGroups>();
    if (groups.feature != 1 || groups.batch != 1 || has_own_type())
      add(Fields("ConvGroups").number("feature", groups.feature, 1).number("batch", groups.batch, 1));
    if (has_own_type()) add_type(result().element_type());
  }

  void read_random_bits() {
    constexpr const char* algorithms[] = {"standard", "three_fry", "philox"};
    add(Fields("RandomBits")
            .list("sizes", result(1).sizes())
            .text("type", enumerator(result(1).element_type()))
            .text("algorithm", std::string("xs::RngAlgorithm::") + algorithms[origin().attribute("algorithm")]));
    is_static_ = is_static_ && suits_tensor(result(1).element_type());
  }

  void read_lapack() {
    op_ = "xs::lapack";
    add(in_quotes(origin().lapack_routine()));
    const auto options = origin().attribute<std::string_view>("backend_config");
    if (options.find('=') != std::string_view::npos) add(in_quotes(options));
  }

  const Node& node_;
  const Graph& graph_;
  std::string op_;
  Strings attributes_;
  bool is_template_ = false;
  bool is_static_ = true;
};

std::string within(const Expression& operand, Binding loosest) {
  return operand.binding <= loosest ? operand.text : "(" + operand.text + ")";
}

/// Parentheses stand where C++ needs them, and where compilers would suggest them.
Expression with_operator(const std::string& symbol, const Expressions& operands) {
  if (operands.size() == 1) return {symbol + within(operands[0], Binding::primary), Binding::unary};
  const auto written = [&](Binding own, Binding left, Binding right) -> Expression {
    return {within(operands[0], left) + " " + symbol + " " + within(operands[1], right), own};
  };
  if (symbol == "*" || symbol == "/") return written(Binding::product, Binding::product, Binding::unary);
  if (symbol == "+" || symbol == "-") return written(Binding::sum, Binding::sum, Binding::product);
  if (symbol == "&" || symbol == "|") return written(Binding::logic, Binding::unary, Binding::unary);
  return written(Binding::comparison, Binding::sum, Binding::sum);
}

}  // namespace

std::string op_object_for(const Function& function, const Graph& graph, Opcode applied_by) {
  const Block& body = function.body;
  const auto has_first_type = [&](Id array) { return graph.type_of(array) == graph.type_of(body.parameters[0]); };
  if (body.parameters.size() != 2 || body.results.size() != 1 || !has_first_type(body.parameters[1])) return "";
  if (applied_by == Opcode::scatter && body.results[0] == body.parameters[1]) return "xs::overwrite";
  if (body.nodes.size() != 1 || !body.nodes[0].is_elementwise() || body.nodes[0].results != body.results) return "";

  const Node& node = body.nodes[0];
  constexpr Opcode commuting[] = {Opcode::add,     Opcode::multiply, Opcode::maximum, Opcode::minimum,
                                  Opcode::bit_and, Opcode::bit_or,   Opcode::bit_xor};
  const bool is_swapped = node.operands == Ids{body.parameters[1], body.parameters[0]};
  if (node.operands != body.parameters && !(is_swapped && std::ranges::count(commuting, node.opcode) != 0)) return "";
  return call_of(node, graph, {}, {}).op;
}

OpCall call_of(const Node& node, const Graph& graph, const Expressions& operands, const Strings& functions) {
  return CallWriter(node, graph).call(operands, functions);
}

bool gives_literal(const Node& node, const Graph& graph) { return CallWriter(node, graph).gives_literal(); }

std::string noun_for(const Node& node) {
  switch (node.opcode) {
    case Opcode::add: return "sum";
    case Opcode::bit_and: return "both";
    case Opcode::bit_not: return "inverse";
    case Opcode::bit_or: return "either";
    case Opcode::bit_xor: return "differing";
    case Opcode::compare: return "holds";
    case Opcode::concatenate: return "joined";
    case Opcode::convert: return "converted";
    case Opcode::custom_call: return std::string(node.origin->lapack_routine());
    case Opcode::divide: return "quotient";
    case Opcode::dot:
    case Opcode::multiply: return "product";
    case Opcode::dynamic_slice:
    case Opcode::slice: return "part";
    case Opcode::dynamic_update_slice:
    case Opcode::scatter: return "updated";
    case Opcode::gather: return "gathered";
    case Opcode::negate: return "negated";
    case Opcode::reduce: return node.everyday.empty() ? "reduced" : "position";
    case Opcode::reshape: return "reshaped";
    case Opcode::select: return "selected";
    case Opcode::subtract: return "difference";
    case Opcode::transpose: return "transposed";
    default: return stem_of(xs::name_of(node.opcode));
  }
}

Expression expression_of(const Node& node, const Graph& graph, const Expressions& operands, const Strings& functions) {
  if (node.opcode == Opcode::slice && graph[node.results[0]].shape.is_scalar()) {
    std::string element = within(operands[0], Binding::primary);
    for (const std::int64_t index : node.dimensions) element += "[" + std::to_string(index) + "]";
    return {element, Binding::primary, true};
  }
  const CallWriter writer(node, graph);
  const std::string symbol = operator_of(node);
  const bool are_bare = std::ranges::all_of(operands, &Expression::is_bare);
  const auto follows_cpp = [&](Id array) {
    return graph.type_of(array) == xs::ElementType::f32 || graph.type_of(array) == xs::ElementType::f64;
  };
  if (symbol.empty() || writer.mixes_floats() || (are_bare && !follows_cpp(node.operands[0])))
    return writer.call(operands, functions).expression();
  Expression expression = with_operator(symbol, operands);
  expression.is_bare = are_bare;
  return expression;
}

}  // namespace command::source
