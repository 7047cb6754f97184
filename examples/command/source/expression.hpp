// Expressions of C++: for types and constants in constants.cpp, and for the ops in calls.cpp.
#pragma once

#include "graph.hpp"
#include "text.hpp"

namespace command::source {

/// A larger Tensor is on the heap: it is worth moving, and cannot be constexpr.
inline constexpr std::int64_t most_inline_bytes = 8192;

/// From the tightest.
enum class Binding : std::uint8_t { primary, unary, product, sum, comparison, logic };

struct Expression {
  std::string text{};
  Binding binding = Binding::primary;
  bool is_bare =
      false;  // On tensors it is a scalar of C++, whose own operators follow the ops' rules only for f32 and f64.
};
using Expressions = std::vector<Expression>;

/// For where no op decides its type.
std::string as_array(const Expression& expression);

/// 2, 3
std::string numbers(const xs::Dims& list);

/// f32
std::string type_name(xs::ElementType type);
/// f32, 2, 3
std::string type_and_sizes(const xs::DynShape& shape);

Expression scalar_literal(const xs::Literal& scalar);

/// The constants that a header names.
class Constants {
 public:
  explicit Constants(Graph& graph) : graph_(graph) {}

  /// Throws once they are too many for a compiler.
  Expression expression_of(Id constant);

  /// Of all that have been asked for.
  const std::string& definitions() const { return definitions_; }

 private:
  void define(const std::string& name, const xs::Literal& value);

  Graph& graph_;
  std::map<Id, std::string> names_;
  std::string definitions_;
  std::int64_t element_count_ = 0;
};

/// The op object that a function of scalars is, such as xs::add. Empty if there is none.
std::string op_object_for(const Function& function, const Graph& graph, Opcode applied_by);

/// A primitive op and its arguments.
struct OpCall {
  Expression expression() const { return {op + "(" + joined(arguments) + ")"}; }

  std::string op;
  Strings arguments{};
};

/// For any node but a call and those with blocks. `functions` name its callees.
OpCall call_of(const Node& node, const Graph& graph, const Expressions& operands, const Strings& functions);

/// Whether that gives a Result<Literal>: an operand or an attribute is beyond what types can hold.
bool gives_literal(const Node& node, const Graph& graph);

/// For the name of what the op gives.
std::string noun_for(const Node& node);

/// As `call_of`, with an operator or a subscript, where there is one.
Expression expression_of(const Node& node, const Graph& graph, const Expressions& operands, const Strings& functions);

}  // namespace command::source
