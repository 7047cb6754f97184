// The header around the functions.
#include "header.hpp"

#include <algorithm>

#include "statements.hpp"

namespace command::source {
namespace {

class HeaderWriter {
 public:
  explicit HeaderWriter(Graph& graph) : graph_(graph), constants_(graph), names_(graph.functions.size()) {}

  std::string text(const std::string& module, const std::string& name) {
    name_results();
    define_callees(graph_.entry());
    Strings from_outside = names_;
    for (std::string& function : from_outside) function.insert(0, "detail::");
    const std::string run = lambda_of(graph_.entry(), {graph_, constants_, from_outside, {}},
                                      "inline constexpr auto run = xs::with_signature<Parameters, Results>(");

    const Block& entry = graph_.entry().body;
    std::string body = laid_out("using Parameters = " + tuple_of(entry.parameters) + ";", 0);
    body += laid_out("using Results = " + result_of(entry) + ";", 0) + "\n";
    body += in_namespace("constants", constants_.definitions() + "\n") + in_namespace("detail", functions_);
    body += signature_comment() + run + ");\n\n";
    return "// The module " + in_quotes(module) + ", as written by `xshape print --cpp`.\n#pragma once\n\n" +
           includes_for(body) + "\nnamespace " + name + " {\n\nnamespace xs = xshape;\n" + declarations_for(body) +
           "\n" + body + "}  // namespace " + name + "\n";
  }

 private:
  /// As JAX has them, less the `result` that they all start with.
  void name_results() {
    const Block& entry = graph_.entry().body;
    if (graph_.result_names.size() != entry.results.size()) return;
    for (std::size_t i = 0; i < entry.results.size(); ++i) {
      std::string name = stem_of(graph_.result_names[i]);
      if (name == "result") continue;
      if (name.starts_with("result_") && is_free_name(name.substr(7))) name.erase(0, 7);
      if (graph_[entry.results[i]].name.empty() && !graph_[entry.results[i]].constant)
        graph_[entry.results[i]].name = name;
    }
  }

  void define_callees(const Function& function) {
    for_each_node(function.body, [this](const Node& node) {
      for (const std::size_t callee : node.callees)
        if (node.opcode == Opcode::call || op_object_for(graph_.functions[callee], graph_, node.opcode).empty())
          define(callee);
    });
  }

  /// JAX has a function again for each set of shapes, but one generic lambda serves them all.
  void define(std::size_t number) {
    if (!names_[number].empty()) return;
    const Function& function = graph_.functions[number];
    define_callees(function);

    // An op tries its function on shapes first, and those can steer no loop or branch.
    const bool is_wrapped = function.has_fixed_signature && may_have_variables(function);
    const std::string wrapper =
        is_wrapped ? "xs::with_signature<" + tuple_of(function.body.parameters) + ", " + result_of(function.body) + ">("
                   : "";
    const auto lambda = [&](const std::string& start) {
      return lambda_of(function, {graph_, constants_, names_, taken_}, start + wrapper) + (is_wrapped ? ")" : "");
    };
    std::string stem = stem_of(function.name);
    if (const std::size_t gap = stem.find_last_not_of("0123456789"); gap != std::string::npos && stem[gap] == '_')
      stem.erase(gap);
    std::string& name = known_[stem + lambda("")];
    if (name.empty()) {
      name = taken_.claim(stem, "function");
      functions_ += lambda("inline constexpr auto " + name + " = ") + ";\n\n";
    }
    names_[number] = name;
  }

  static bool may_have_variables(const Function& function) {
    return std::ranges::any_of(function.body.nodes, [](const Node& node) {
      return !node.blocks.empty() || node.opcode == Opcode::call ||
             std::ranges::any_of(node.overwritten, [](Id array) { return array != none; });
    });
  }

  std::string shape_of(Id array) const { return "Shape<" + type_and_sizes(graph_[array].shape) + ">"; }

  std::string tuple_of(const Ids& arrays) const {
    Strings shapes;
    for (const Id array : arrays) shapes.push_back(shape_of(array));
    return "xs::Tuple<" + joined(shapes) + ">";
  }

  std::string result_of(const Block& body) const {
    return body.results.size() == 1 ? shape_of(body.results[0]) : tuple_of(body.results);
  }

  std::string signature_comment() const {
    const Block& entry = graph_.entry().body;
    std::string text;
    const auto add = [&](const char* verb, Id array, const std::string& name) {
      text += std::string("/// ") + verb + " " + std::string(xs::to_string(graph_[array].shape));
      text += (name.empty() ? "" : " " + in_quotes(name)) + "\n";
    };
    for (const Id parameter : entry.parameters) add("Takes", parameter, graph_[parameter].name);
    for (std::size_t i = 0; i < entry.results.size(); ++i)
      add("Gives", entry.results[i], i < graph_.result_names.size() ? graph_.result_names[i] : "");
    return text;
  }

  static std::string in_namespace(const std::string& name, const std::string& contents) {
    return contents.size() <= 1 ? "" : "namespace " + name + " {\n\n" + contents + "}  // namespace " + name + "\n\n";
  }

  /// The code need not name the type: an op may make complex numbers of real ones.
  bool has_complex_arrays() const {
    for (Id array = 0; array < graph_.array_count(); ++array)
      if (xs::is_complex(graph_.type_of(array))) return true;
    return false;
  }

  std::string includes_for(const std::string& code) const {
    std::string lines;
    if (code.find("std::bit_cast") != std::string::npos) lines += "#include <bit>\n";
    if (has_complex_arrays()) lines += "#include <complex>\n";
    if (code.find("std::numeric_limits") != std::string::npos) lines += "#include <limits>\n";
    return lines + "#include <xshape/tensor.hpp>\n";
  }

  static std::string declarations_for(const std::string& code) {
    Strings used;
    for (const char* name : {"Shape", "Tensor", "pred", "s8", "s16", "s32", "s64", "u8", "u16", "u32", "u64", "f8e5m2",
                             "f8e4m3fn", "f16", "bf16", "f32", "f64", "c64", "c128"})
      if (mentions(code, name) != 0) used.push_back(std::string("xs::") + name);
    return used.empty() ? "" : laid_out("using " + joined(used) + ";", 0);
  }

  Graph& graph_;
  Constants constants_;
  Strings names_;  // of each function that has been defined
  Names taken_;
  std::map<std::string, std::string> known_;  // the names of the functions, by their text
  std::string functions_;
};

}  // namespace

bool is_namespace_name(const std::string& name) {
  const std::size_t gap = name.find("::");
  return is_free_name(name.substr(0, gap)) && (gap == std::string::npos || is_namespace_name(name.substr(gap + 2)));
}

std::string header_of(const xs::Computation& computation, const std::string& name) {
  Graph graph = read(computation);
  simplify(graph);
  prune(graph);
  fuse(graph);
  plan_updates(graph);
  return HeaderWriter(graph).text(computation.name(), name);
}

}  // namespace command::source
