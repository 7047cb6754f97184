// Writes a function's nodes as statements.
//
// An array that is read once stays an expression, which its reader takes in. Others get a name. A *variable* is a name
// that can be assigned to: the state of a loop, the result of a branch, or an array that is updated in place.
#include "statements.hpp"

#include <algorithm>

namespace command::source {
namespace {

/// A longer expression gets a name.
constexpr std::size_t longest_expression = 70;

class FunctionWriter {
 public:
  FunctionWriter(const Function& function, Surroundings surroundings)
      : function_(function), around_(std::move(surroundings)), graph_(around_.graph) {}

  std::string lambda(const std::string& start) {
    const Block& body = function_.body;
    Scope scope(*this, body);
    Strings parameters, peers;
    for (const Id parameter : body.parameters) {
      const std::string letter(1, static_cast<char>('a' + parameters.size() % 8));  // i is for counters
      const std::string name = around_.names.claim(graph_[parameter].name, letter);
      const bool is_overwritten = std::ranges::count(function_.overwritten, parameter) != 0;
      const bool is_read = scope.last_reads.contains(parameter);
      places_[parameter] = {{name}, is_overwritten ? &body : nullptr, is_overwritten};
      parameters.push_back((is_read ? "" : "[[maybe_unused]] ") +
                           std::string(is_overwritten ? "auto& " : "const auto& ") + name);
      if (is_read) peers.push_back(name);
    }
    write_nodes();
    write_return();

    std::string text = laid_out(start + "[](" + joined(parameters) + ") {", 0);
    if (has_variables_) text += laid_out("const auto variable = xs::variables_among(" + joined(peers) + ");", 1);
    for (const Line& line : lines_) text += laid_out(line.text, line.level);
    return text + "}";
  }

 private:
  struct Line {
    std::string text;
    std::size_t level;
  };

  /// Where an array is.
  struct Place {
    Expression expression{};
    const Block* owner = nullptr;  // whose last reader may change it or move from it
    bool is_variable = false;
    std::size_t declaration = none;  // the line that declares it `const`
  };

  /// The block that is being written.
  struct Scope {
    Scope(FunctionWriter& its_writer, const Block& its_block)
        : writer(its_writer), outer(std::exchange(writer.scope_, this)), block(its_block) {
      for (std::size_t i = 0; i < block.nodes.size(); ++i) {
        const Node& node = block.nodes[i];
        for_each_read(node, [&](Id array) {
          last_reads[array] = i;
          ++reads[array];
        });
        for (const Id operand : node.operands) ++direct_reads[operand];
      }
      for (const Id result : block.results) {
        last_reads[result] = block.nodes.size();
        ++reads[result];
        ++direct_reads[result];
      }
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { writer.scope_ = outer; }

    FunctionWriter& writer;
    Scope* outer;
    const Block& block;
    std::size_t level = outer == nullptr ? 1 : outer->level + 1;
    std::size_t position = 0;  // of the node that is being written
    std::map<Id, std::size_t> last_reads, reads, direct_reads;
    std::map<Id, std::string> unnamed;  // expressions that wait for their one reader, and a name for each
  };

  /// A variable, and the array that it is to hold next.
  struct Assignment {
    std::string variable;
    Id array;
  };

  void write(const std::string& text) { lines_.push_back({text, scope_->level}); }

  // Arrays.

  Expression read(Id array) {
    if (fused_parameters_.contains(array)) return fused_parameters_.at(array);
    if (graph_[array].constant) return around_.constants.expression_of(array);
    scope_->unnamed.erase(array);
    return places_.at(array).expression;
  }

  Expressions read(const Ids& arrays) {
    Expressions all;
    for (const Id array : arrays) all.push_back(read(array));
    return all;
  }

  void declare(Id array, const Expression& value, const std::string& otherwise) {
    const std::string name = around_.names.claim(graph_[array].name, otherwise);
    places_[array] = {{name, Binding::primary, value.is_bare}, &scope_->block, false, lines_.size()};
    write("const auto " + name + " = " + value.text + ";");
  }

  void define(Id array, const Expression& value, const std::string& stem) {
    const bool is_read_once = scope_->reads[array] == 1 && scope_->direct_reads[array] == 1;
    const bool is_the_result = scope_->block.results == Ids{array};
    if (!is_read_once || (value.text.size() > longest_expression && !is_the_result) || !graph_[array].name.empty())
      return declare(array, value, stem);
    places_[array] = {value};
    scope_->unnamed[array] = stem;
  }

  /// For what a call gives.
  void define(const Ids& arrays, const Expression& value, const std::string& stem) {
    if (arrays.empty()) return write(value.text + ";");
    if (arrays.size() == 1) return define(arrays[0], value, stem);
    Strings names;
    for (const Id array : arrays) {
      names.push_back(around_.names.claim(graph_[array].name, stem));
      places_[array] = {{names.back()}, &scope_->block, false, lines_.size()};
    }
    const bool is_read = std::ranges::any_of(arrays, [this](Id array) { return scope_->reads[array] != 0; });
    write(is_read ? "const auto [" + joined(names) + "] = " + value.text + ";" : value.text + ";");
  }

  /// Whether nothing after this node reads the array, and this block may do with it as it likes.
  bool is_spare(Id array) const {
    const auto place = places_.find(array);
    return place != places_.end() && place->second.owner == &scope_->block &&
           scope_->last_reads.at(array) == scope_->position;
  }

  /// Of a spare array: std::move, if that is any cheaper than a copy.
  std::string moved(Id array, const std::string& text) {
    if (graph_.count_of(array) <= most_inline_bytes / xs::byte_width(graph_.type_of(array))) return text;
    if (const std::size_t line = places_.at(array).declaration; line != none && lines_[line].text.starts_with("const "))
      lines_[line].text.erase(0, 6);
    return "std::move(" + text + ")";
  }

  // Variables.

  std::string new_variable(const std::string& value, const std::string& text, const std::string& otherwise) {
    std::string name = around_.names.claim(text, otherwise);
    write("auto " + name + " = variable(" + value + ");");
    has_variables_ = true;
    return name;
  }

  /// One that holds the array, and that may be changed. It takes the array's own memory if that `is_spare_now`, so the
  /// node's other operands must be read after this.
  std::string variable_with(Id array, bool is_spare_now, const std::string& stem) {
    std::string text = read(array).text;
    if (!is_spare_now) return new_variable(text, graph_[array].name, stem);
    for (const auto& [waiting, name] : std::map(scope_->unnamed))
      if (mentions(places_.at(waiting).expression.text, text) != 0) declare(waiting, read(waiting), name);
    if (places_.at(array).is_variable) return text;
    return new_variable(moved(array, text), graph_[array].name, stem);
  }

  /// The same for an operand of the node, which must not read it in any other way.
  std::string variable_with(Id operand, const Node& node, const std::string& stem) {
    std::size_t count = 0;
    for_each_read(node, [&](Id array) { count += array == operand ? 1 : 0; });
    return variable_with(operand, count == 1 && is_spare(operand), stem);
  }

  void hold(Id array, const std::string& variable, const Block& owner) { places_[array] = {{variable}, &owner, true}; }

  /// Ends a block as if all its assignments were made at once. Gives the expressions for the arrays `others`.
  Expressions assign(const std::vector<Assignment>& assignments, const Ids& others = {}) {
    scope_->position = scope_->block.nodes.size();
    Ids arrays;
    for (const Assignment& each : assignments) arrays.push_back(each.array);
    arrays.insert(arrays.end(), others.begin(), others.end());
    Expressions values = read(arrays);
    Strings texts;
    for (const Expression& value : values) texts.push_back(value.text);
    const std::string all = joined(texts);

    const auto stays = [&](std::size_t i) { return i < assignments.size() && texts[i] == assignments[i].variable; };
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (stays(i)) continue;
      const auto move_from = [&](const std::string& name) {
        const std::string text = moved(arrays[i], name);
        values[i].text = i == assignments.size() && others.size() == 1 ? name : text;  // `return` moves by itself
      };
      if (is_spare(arrays[i]) && mentions(all, texts[i]) == 1) move_from(texts[i]);
      bool is_overtaken = false;
      for (std::size_t k = 0; k < std::min(i, assignments.size()); ++k)
        is_overtaken = is_overtaken || (!stays(k) && mentions(texts[i], assignments[k].variable) != 0);
      if (!is_overtaken) continue;
      const std::string name = around_.names.claim("next");
      places_[arrays[i]].declaration = lines_.size();
      write("const auto " + name + " = " + values[i].text + ";");
      move_from(name);
    }
    for (std::size_t i = 0; i < assignments.size(); ++i)
      if (!stays(i)) write(assignments[i].variable + " = " + values[i].text + ";");
    return {values.begin() + std::ssize(assignments), values.end()};
  }

  void assign(const Strings& variables, const Ids& arrays) {
    std::vector<Assignment> assignments;
    assignments.reserve(arrays.size());
    for (std::size_t i = 0; i < arrays.size(); ++i) assignments.push_back({variables[i], arrays[i]});
    assign(assignments);
  }

  // Statements.

  void write_nodes() {
    for (const Node& node : scope_->block.nodes) {
      switch (node.opcode) {
        case Opcode::call: write_call(node); break;
        case Opcode::conditional: write_branches(node); break;
        case Opcode::fusion: write_fusion(node); break;
        case Opcode::while_loop: write_loop(node); break;
        default: write_op(node);
      }
      ++scope_->position;
    }
  }

  void write_return() {
    std::vector<Assignment> assignments;
    Ids given;
    const Block& body = function_.body;
    for (std::size_t i = 0; i < body.results.size(); ++i) {
      const Id parameter = function_.overwritten[i];
      if (parameter == none) given.push_back(body.results[i]);
      if (parameter != none) assignments.push_back({places_.at(parameter).expression.text, body.results[i]});
    }
    Strings results;
    for (const Expression& value : assign(assignments, given)) {
      const bool may_be_view =
          value.text.starts_with("constants::") || std::ranges::count(body.parameters, given[results.size()]) != 0;
      const bool is_copied = may_be_view && !value.is_bare && !graph_[given[results.size()]].shape.is_scalar();
      results.push_back(is_copied ? "xs::copy(" + value.text + ")" : as_array(value));
    }
    if (results.size() == 1) write("return " + results[0] + ";");
    if (results.size() > 1 || body.results.empty()) write("return std::make_tuple(" + joined(results) + ");");
  }

  void write_op(const Node& node) {
    if (node.opcode == Opcode::custom_call && node.origin->lapack_routine().empty()) return write_failure(node);
    Strings functions;
    for (const std::size_t callee : node.callees) {
      functions.push_back(op_object_for(graph_.functions[callee], graph_, node.opcode));
      if (functions.back().empty()) functions.back() = around_.functions[callee];
    }
    const std::string stem = noun_for(node);
    if (gives_literal(node, graph_)) return write_op_on_literals(node, functions, stem);
    if (node.overwritten[0] == none)
      return define(node.results, expression_of(node, graph_, read(node.operands), functions), stem);

    const std::string variable = variable_with(node.operands[0], node, stem);
    Expressions operands = read(Ids(node.operands.begin() + 1, node.operands.end()));
    operands.insert(operands.begin(), {variable});
    const OpCall call = call_of(node, graph_, operands, functions);
    write("xs::compute_into(" + variable + ", " + call.op + ", " + joined(call.arguments) + ");");
    hold(node.results[0], variable, scope_->block);
  }

  /// Each result that a tensor can hold becomes one again.
  void write_op_on_literals(const Node& node, const Strings& functions, const std::string& stem) {
    Expression all = expression_of(node, graph_, read(node.operands), functions);
    if (node.results.size() > 1) {
      const std::string name = around_.names.claim(stem);
      write("const auto " + name + " = " + all.text + ";");
      all = {name};
    }
    for (std::size_t i = 0; i < node.results.size(); ++i) {
      const xs::DynShape& shape = graph_[node.results[i]].shape;
      Expression value = all;
      if (node.results.size() > 1) value = {"xs::get_tuple_element<" + std::to_string(i) + ">(" + all.text + ")"};
      if (suits_tensor(shape.element_type()))
        value = {"Tensor<" + type_and_sizes(shape) + ">::from(" + value.text + ")"};
      if (scope_->reads[node.results[i]] != 0) define(node.results[i], value, stem);
    }
  }

  /// A module for several platforms has calls that only another can make.
  void write_failure(const Node& node) {
    const std::string target(node.origin->attribute<std::string_view>("custom_call_target"));
    write("xs::Result<void>(xs::Error(" + in_quotes("custom-call: written source has no " + target) + ")).value();");
    for (const Id operand : node.operands) write("static_cast<void>(" + read(operand).text + ");");
    for (const Id result : node.results) places_[result] = {{zeros(result)}};
  }

  std::string zeros(Id array) const {
    const xs::DynShape& shape = graph_[array].shape;
    if (suits_tensor(shape.element_type())) return "Tensor<" + type_and_sizes(shape) + ">()";
    return "xs::Literal(Shape<" + type_and_sizes(shape) + ">{})";
  }

  void write_call(const Node& node) {
    const Function& callee = graph_.functions[node.callees[0]];
    Strings arguments(node.operands.size());
    const auto result_in = [&](std::size_t operand) {
      const auto found = std::ranges::find(callee.overwritten, callee.body.parameters[operand]);
      return found == callee.overwritten.end() ? none : node.results.begin()[found - callee.overwritten.begin()];
    };
    Ids given = node.results;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (result_in(i) == none) continue;
      arguments[i] = variable_with(node.operands[i], node, "updated");
      hold(result_in(i), arguments[i], scope_->block);
      std::erase(given, result_in(i));
    }
    for (std::size_t i = 0; i < arguments.size(); ++i)
      if (result_in(i) == none) arguments[i] = as_array(read(node.operands[i]));

    const std::string& function = around_.functions[node.callees[0]];
    const Expression call{function + "(" + joined(arguments) + ")"};
    const std::string stem = stem_of(function.substr(function.rfind(':') + 1) + "_result");
    if (given.size() != 1 || node.results.size() == 1) return define(given, call, stem);
    if (scope_->reads[given[0]] == 0) return write(call.text + ";");
    declare(given[0], call, stem);  // It updates, so it cannot wait.
  }

  void write_fusion(const Node& node) {
    Strings parameters, arguments;
    for (const Id operand : node.operands) {
      const Expression argument = read(operand);
      const std::string name = is_free_name(argument.text) ? argument.text : around_.names.claim("k");
      fused_parameters_[operand] = {name, Binding::primary, argument.is_bare};
      parameters.push_back("const auto& " + name);
      arguments.push_back(argument.text);
    }
    const std::size_t first_line = lines_.size();
    write("");
    {
      Scope inner(*this, node.blocks[0]);
      write_nodes();
      write("return " + read(node.results[0]).text + ";");
    }
    fused_parameters_.clear();
    write("})(" + joined(arguments) + ");");
    const std::string name = around_.names.claim(graph_[node.results[0]].name, "fused");
    lines_[first_line].text = "const auto " + name + " = xs::fuse([](" + joined(parameters) + ") {";
    places_[node.results[0]] = {{name}, &scope_->block, false, first_line};
  }

  void write_loop(const Node& node) {
    const Block &test = node.blocks[0], &body = node.blocks[1];
    Strings state;
    for (const Id first : node.operands) state.push_back(variable_with(first, node, "state"));
    for (std::size_t i = 0; i < state.size(); ++i) hold(body.parameters[i], state[i], body);

    if (const Counter& counter = node.counter; counter.id != none) {
      const std::string i = around_.names.claim("i");
      places_[counter.id] = {{i, Binding::primary, true}};
      write("for (" + type_name(graph_.type_of(counter.id)) + " " + i + " = " + read(counter.start).text + "; " + i +
            " < " + read(counter.limit).text + "; ++" + i + ") {");
    } else {
      write("while (true) {");
      const std::size_t count = lines_.size();
      Scope inner(*this, test);
      write_nodes();
      const std::string goes_on = "xs::item(" + read(test.results[0]).text + ")";
      if (lines_.size() == count) lines_.back().text = "while (" + goes_on + ") {";
      if (lines_.size() != count) write("if (!" + goes_on + ") break;");
    }
    {
      Scope inner(*this, body);
      write_nodes();
      assign(state, body.results);
    }
    write("}");
    for (std::size_t i = 0; i < state.size(); ++i) hold(node.results[i], state[i], scope_->block);
  }

  void write_branches(const Node& node) {
    Strings results;
    std::map<Id, std::string> taken;
    for (std::size_t i = 0; i < node.results.size(); ++i) {
      const Id old = node.overwritten[i];
      const bool is_taken = old != none && is_spare(old);
      results.push_back(is_taken ? variable_with(old, true, "chosen")
                                 : new_variable(zeros(node.results[i]), graph_[node.results[i]].name, "chosen"));
      if (is_taken) taken[old] = results.back();
    }

    const std::string selector = "xs::item(" + read(node.operands[0]).text + ")";
    const bool is_if = graph_.type_of(node.operands[0]) == xs::ElementType::pred;
    if (!is_if) write("switch (" + selector + ") {");
    for (std::size_t b = 0; b < node.blocks.size(); ++b) {
      if (is_if) write(b == 0 ? "if (" + selector + ") {" : "} else {");
      if (!is_if) write(b + 1 < node.blocks.size() ? "case " + std::to_string(b) + ": {" : "default: {");
      for (const auto& [array, variable] : taken) hold(array, variable, node.blocks[b]);
      {
        Scope inner(*this, node.blocks[b]);
        write_nodes();
        assign(results, node.blocks[b].results);
      }
      if (!is_if) write("} break;");
    }
    write("}");
    for (std::size_t i = 0; i < results.size(); ++i) hold(node.results[i], results[i], scope_->block);
  }

  const Function& function_;
  Surroundings around_;
  const Graph& graph_;
  std::vector<Line> lines_;
  std::map<Id, Place> places_;
  std::map<Id, Expression> fused_parameters_;  // of the fused function that is being written
  Scope* scope_ = nullptr;
  bool has_variables_ = false;
};

}  // namespace

std::string lambda_of(const Function& function, Surroundings surroundings, const std::string& start) {
  return FunctionWriter(function, std::move(surroundings)).lambda(start);
}

}  // namespace command::source
