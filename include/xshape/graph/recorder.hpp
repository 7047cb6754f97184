// The module that a Builder is making: its open functions, and its first error.
#pragma once

#include <cstdint>

#include "xshape/graph/effects.hpp"
#include "xshape/graph/verify.hpp"
#include "xshape/literal/handle.hpp"

namespace xshape::detail {

[[gnu::noinline]] constexpr bool has_unbounded_sizes(const DynShape& shape) {
  for (const DynShape& element : shape.elements())
    if (has_unbounded_sizes(element)) return true;
  return has_unbounded(shape.dims());
}

/// An instruction of the innermost open function. After an error every Id is `no_id`, and nothing more is recorded.
using Id = std::int64_t;
inline constexpr Id no_id = -1;

/// An instruction of any open function.
struct Node {
  std::int64_t scope = 0;
  Id id = no_id;
};

/// A finished function. Its last parameters stand for the values of the function around it that it used.
struct Closure {
  std::int64_t function = -1;
  Dims captured{};
};

/// The source line that is being recorded.
struct Origin {
  Text file{};
  std::int64_t line = 0;
};

class Recorder final : public Counted {
 public:
  explicit Recorder(const Text& name) {
    module.name = name;
    constexpr kernels::OpcodeSet known = kernels::glue_ops | kernels::OpcodeSet::elementwise();
    module.brought.add(kernels::supply_of_rules<known>);
    open(name);
  }

  bool ok() const { return status_.ok(); }
  const Result<void>& status() const { return status_; }

  [[gnu::noinline]] Id fail(const Error& failure) {
    if (ok()) status_ = origin_.line == 0 ? failure : error("{}:{}: {}", {origin_.file, origin_.line, failure});
    return no_id;
  }

  /// Names a source line for as long as it lives. The outermost one wins, since that is the user's.
  class At {
   public:
    explicit At(Recorder& recorder) : recorder_(recorder) {}
    At(Recorder& recorder, std::string_view file, std::int64_t line) : At(recorder) { name(file, line); }
    At(const At&) = delete;
    At& operator=(const At&) = delete;
    ~At() {
      if (holds_) recorder_.origin_.line = 0;
    }

    [[gnu::noinline]] void name(std::string_view file, std::int64_t line) {
      holds_ = recorder_.origin_.line == 0;
      if (holds_) recorder_.origin_ = {file, line};
    }

   private:
    Recorder& recorder_;
    bool holds_ = false;
  };

  Node node(Id id) const { return {scopes_.back().id, id}; }
  bool is_in_entry() const { return scopes_.size() == 1; }
  Id last() const { return scopes_.back().function.instructions.size() - 1; }

  /// The function that holds `node`, or nullptr if that has ended.
  const Function* function_of(Node node) const {
    const std::int64_t depth = depth_of(node);
    return depth < 0 ? nullptr : &scopes_[depth].function;
  }

  [[gnu::noinline]] DynShape shape(Id id) const {
    return id == no_id ? DynShape() : scopes_.back().function.instructions[id].shape;
  }
  Vector<DynShape> shapes(const Dims& ids) const {
    Vector<DynShape> result;
    for (const Id id : ids) result.push_back(shape(id));
    return result;
  }

  /// What HLO's rule gives an instruction of the open function.
  Result<DynShape> infer(const Instruction& instruction, bool has_declared) {
    if (!ok()) return status_.error();
    const InstructionRule rule = module.brought.rule_of(instruction.opcode);
    if (rule == nullptr) return not_brought(info(instruction.opcode).name);
    return verifier_.infer(scopes_.back().function, instruction, has_declared, rule);
  }

  /// Checks the instruction, and the shape that it declares, by HLO's rule.
  [[gnu::noinline, gnu::cold]] Id add(Instruction instruction) {
    if (!ok()) return no_id;
    if (const auto valid = validate(instruction.shape); !valid)
      return fail(error("{}: {}", {instruction.opcode, valid.error()}));
    if (!awaits_sizes(instruction))
      if (const auto checked = infer(instruction, true); !checked) return fail(checked.error());

    if (instruction.metadata.op_name.empty() && instruction.metadata.source_line == 0) instruction.metadata = metadata;
    // A `dyn` size is checked again when it is known, and that error should name the line too.
    for (const Id operand : instruction.operands) {
      if (instruction.metadata.source_line != 0 || origin_.line == 0 || instruction.opcode == Opcode::get_tuple_element)
        break;
      if (!has_unbounded_sizes(scopes_.back().function.instructions[operand].shape)) continue;
      instruction.metadata.source_file = origin_.file;
      instruction.metadata.source_line = origin_.line;
    }
    return append(scopes_.back(), detail::move(instruction));
  }

  /// For an instruction whose shape follows from its operands and attributes.
  [[gnu::noinline, gnu::cold]] Id add(Opcode opcode, const Dims& operands, const AttributeMap& attributes = {},
                                      const Dims& callees = {}) {
    Instruction instruction{opcode, {}, operands, attributes, callees};
    const auto inferred = infer(instruction, false);
    if (!inferred) return fail(inferred.error());
    instruction.shape = *inferred;
    return add(detail::move(instruction));
  }

  Id element(Id tuple, std::int64_t i) {
    return add(Opcode::get_tuple_element, {tuple}, AttributeMap().set(Key::index, i));
  }

  [[gnu::noinline, gnu::cold]] Id parameter(std::int64_t number, const DynShape& shape, const Text& name = {}) {
    ++scopes_.back().parameter_count;
    Instruction instruction{.opcode = Opcode::parameter, .shape = shape, .number = number};
    instruction.name = name.empty() ? format("p{}", number) : name;
    return add(detail::move(instruction));
  }
  std::int64_t parameter_count() const { return scopes_.back().parameter_count; }

  Id constant(Constant value) {
    const DynShape shape = value.shape();
    module.constants.push_back(detail::move(value));
    return add({.opcode = Opcode::constant, .shape = shape, .number = module.constants.size() - 1});
  }

  /// Infeeds and outfeeds keep their order by passing this on.
  Id token() {
    if (scopes_.back().token == no_id) set_token(add(Opcode::after_all, {}));
    return scopes_.back().token;
  }
  void set_token(Id token) { scopes_.back().token = token; }

  /// `node` as the open function sees it. A value from outside comes in as one more parameter, or as the same constant.
  [[gnu::noinline, gnu::cold]] Id local(Node node) {
    if (!ok()) return no_id;
    const std::int64_t depth = depth_of(node);
    if (depth < 0) return fail(error("a value is used after the end of the function that made it"));
    Id id = node.id;
    for (std::int64_t inner = depth + 1; inner < scopes_.size(); ++inner) id = capture(inner, id);
    return id;
  }

  /// Starts a function inside the open one. Its own parameters must be added before anything else.
  /// It makes room for about that many instructions, which are costly to move.
  [[gnu::noinline]] void open(const Text& name, std::int64_t expected = 0) {
    scopes_.push_back({next_scope_++, {name}}).function.instructions.reserve(expected + expected / 8);
  }

  [[gnu::noinline, gnu::cold]] Closure close(Id root) {
    Scope scope = detail::move(scopes_.back());
    scopes_.pop_back();
    if (!ok()) return {};
    scope.function.root = root;
    return {finish(detail::move(scope.function)), scope.captured};
  }

  /// Takes in the functions and constants that another recorder made, and gives the number of their entry.
  [[gnu::cold]] std::int64_t adopt(Module other) {
    const std::int64_t first_function = module.functions.size(), first_constant = module.constants.size();
    module.brought.add(other.brought);
    module.constants.append(other.constants);
    for (Function& function : other.functions) {
      for (Instruction& instruction : function.instructions) {
        for (std::int64_t& callee : instruction.callees) callee += first_function;
        if (instruction.opcode == Opcode::constant && instruction.number >= 0) instruction.number += first_constant;
      }
      if (finish(detail::move(function)) == no_id) return no_id;
    }
    return first_function + other.entry;
  }

  /// For each finished function, whether it can call the user.
  const Vector<bool>& effects() const { return effects_; }

  const ProgramShape& signature(const Closure& closure) const { return verifier_.signature(closure.function); }

  /// The function that holds `root`, finished as it stands, with that result.
  [[gnu::noinline, gnu::cold]] Result<Function> function_up_to(Node root) const {
    if (!ok()) return status_.error();
    if (function_of(root) == nullptr) return error("a value is used after the end of the function that made it");
    Function function = *function_of(root);
    function.root = root.id;
    XSHAPE_RETURN_IF_ERROR(Verifier(verifier_).finish(function));
    return function;
  }

  Module module;      // the finished functions and the constants
  Metadata metadata;  // for the instructions to come

 private:
  struct Scope {
    std::int64_t id = 0;
    Function function{};
    std::int64_t parameter_count = 0;
    Dims captured{};   // in the scope around this one
    Dims stand_ins{};  // the parameter for each
    Id token = no_id;
  };

  [[gnu::cold]] std::int64_t finish(Function function) {
    if (const auto finished = verifier_.finish(function); !finished) return fail(finished.error());
    effects_.push_back(has_effect(function, effects_));
    module.functions.push_back(detail::move(function));
    return module.functions.size() - 1;
  }

  static Id append(Scope& scope, Instruction instruction) {
    scope.function.instructions.push_back(detail::move(instruction));
    return scope.function.instructions.size() - 1;
  }

  std::int64_t depth_of(Node node) const {
    std::int64_t depth = scopes_.size() - 1;
    while (depth >= 0 && scopes_[depth].id != node.scope) --depth;
    return depth;
  }

  [[gnu::cold]] Id capture(std::int64_t depth, Id outer) {
    Scope& scope = scopes_[depth];
    const Instruction& value = scopes_[depth - 1].function.instructions[outer];
    if (value.opcode == Opcode::constant) return append(scope, value);
    if (const std::int64_t known = scope.captured.index_of(outer); known >= 0) return scope.stand_ins[known];
    scope.captured.push_back(outer);
    scope.stand_ins.push_back(
        append(scope, {.opcode = Opcode::parameter, .shape = value.shape, .number = scope.parameter_count++}));
    return scope.stand_ins.back();
  }

  Vector<Scope> scopes_;
  std::int64_t next_scope_ = 0;
  Verifier verifier_;
  Vector<bool> effects_;
  Result<void> status_;
  Origin origin_;
};

/// The recorder's module, with `entry` as its entry computation.
inline Result<Computation> computation_of(Module module, Result<Function> entry) {
  if (!entry) return entry.error();
  module.entry = module.functions.size();
  module.functions.push_back(detail::move(*entry));
  return Computation(detail::move(module));
}

}  // namespace xshape::detail
