// Records a Tree for arguments of given shapes. A function is recorded when it is first called.
#pragma once

#include "xshape/stablehlo/custom_calls.hpp"
#include "xshape/stablehlo/ops.hpp"
#include "xshape/stablehlo/size_ops.hpp"

namespace xshape::detail::stablehlo {

template <class V>
class ModuleRecorder {
 public:
  explicit ModuleRecorder(Recording& recording)
      : recording_(recording), tree_(recording.tree), recorder_(recording.recorder) {}

  bool record(Span<const DynShape> shapes) {
    const Block& entry = tree_.functions[tree_.entry];
    for (const Parameter& parameter : entry.parameters) entry_names_.push_back(parameter.name);
    Recorded recorded;
    if (!function(entry, shapes, {}, recorded)) return false;
    Module& module = recorder_.module;
    module.entry = recorded.closure.function;
    for (Index i = 0; i < shapes.size(); ++i)
      module.functions[module.entry].instructions[i].name =
          entry_names_[i].empty() ? format("arg{}", i) : entry_names_[i];
    return true;
  }

 private:
  struct Recorded {
    Closure closure{};
    Vector<Item> results{};  // for what is known of them
  };

  /// Those of one function, by their numbers.
  using Values = Vector<Item>;

  bool fail(Place place, const char* pattern, std::initializer_list<Quoted> values = {}) {
    return recording_.fail(place, error(pattern, values));
  }

  bool enter(const Block& block) {
    if (++depth_ <= max_call_depth) return true;
    return fail(block.start, "calls and regions nest more than {} deep; a function cannot call itself",
                {max_call_depth});
  }

  bool statements(const Block& block, Values& values, Vector<Item>& returned) {
    for (const Statement& op : block.statements) {
      Vector<Item> operands = recording::permute(values, op.operands), results;
      if (!check_operands(op, operands)) return false;
      if (is_return(op)) {
        returned = detail::move(operands);
      } else if (!statement(op, values, detail::move(operands), results)) {
        if (!std::exchange(names_python_line_, names_python_line_ || op.source_line != 0))
          recording_.failure = Error(recording_.failure.message() + python_line(op));
        return false;
      }
      for (Index i = 0; i < op.named_results && i < results.size(); ++i) values[op.first_result + i] = results[i];
    }
    --depth_;
    return true;
  }

  /// Records the statements in the open function, and closes it.
  bool body(const Block& block, Values& values, bool gives_tuple, Recorded& result) {
    if (!recording_.is_recorded(block.start) || !statements(block, values, result.results)) return false;
    const Dims ids = recording_.ids_of(result.results);
    result.closure = recorder_.close(gives_tuple ? recorder_.add(Opcode::tuple, ids) : recording_.packed(ids));
    return recording_.is_recorded(block.end);
  }

  [[gnu::noinline]] bool check_operands(const Statement& op, Span<const Item> operands) {
    spare_text_ -= op.length;
    if (spare_text_ < 0)
      return fail(op.place, "functions are called with too many different sizes for a module of this length");
    for (Index i = 0; i < op.operand_types.size(); ++i) {
      const DynShape &written = tree_.types[op.operand_types[i]], &actual = recording_.shape_of(operands[i]);
      if (!compatible(written, actual))
        return fail(op.place, "operand {} is written as {}, but its shape is {}", {i, written, actual});
    }
    return true;
  }

  [[gnu::noinline]] bool fits(const Block& block, Span<const DynShape> shapes) {
    if (block.parameters.size() != shapes.size())
      return fail(block.start, "there are {} parameters here, but {} arguments",
                  {block.parameters.size(), shapes.size()});
    for (Index i = 0; i < shapes.size(); ++i)
      if (const Index type = block.parameters[i].type; type >= 0 && !compatible(tree_.types[type], shapes[i]))
        return fail(block.start, "parameter {} is {}, but its argument is {}", {i, tree_.types[type], shapes[i]});
    return true;
  }

  Vector<DynShape> shapes_of(Span<const Item> items) const {
    Vector<DynShape> shapes;
    for (const Item& item : items) shapes.push_back(recording_.shape_of(item));
    return shapes;
  }

  [[gnu::noinline]] Item parameter(Index number, const Parameter& declared, const DynShape& shape) {
    return {recorder_.node(recorder_.add({.opcode = Opcode::parameter,
                                          .shape = shape,
                                          .number = number,
                                          .name = declared.name,
                                          .annotations = declared.annotations}))};
  }

  bool function(const Block& block, Span<const DynShape> shapes, Span<const Item> arguments, Recorded& result) {
    if (!fits(block, shapes) || !enter(block)) return false;
    recorder_.open(block.name, shapes.size() + block.statements.size());
    Values values;
    values.resize(block.value_count);
    for (Index i = 0; i < shapes.size(); ++i) {
      Item& value = values[block.parameters[i].value] = parameter(i, block.parameters[i], shapes[i]);
      if (!arguments.empty()) value.known = arguments[i].known;
    }
    return body(block, values, false, result) && keeps_promise(block, result);
  }

  [[gnu::noinline]] bool keeps_promise(const Block& function, const Recorded& recorded) {
    const DynShape wanted = Recording::packed(recording_.types(function.result_types));
    const DynShape& given = recorder_.signature(recorded.closure).result;
    return !function.declares_results || compatible(wanted, given) ||
           fail(function.start, "@{} is declared to give {}, but returns {}", {excerpt(function.name), wanted, given});
  }

  /// Where sizes are folded, a function is recorded once for each set of shapes and known values.
  bool callee(Index function_number, Span<const DynShape> shapes, Span<const Item> arguments, Index& number) {
    Writer key;
    key << function_number;
    for (Index i = 0; i < arguments.size() && recording_.folds; ++i) {
      key << ' ' << shapes[i];
      if (arguments[i].known) write_joined(key, arguments[i].known->formulas(), ",");
    }
    if (number = keys_.find(key.text); number >= 0) return true;
    Recorded recorded;
    if (!function(tree_.functions[function_number], shapes, arguments, recorded)) return false;
    number = recorded_.size();
    recorded_.push_back(detail::move(recorded));
    return keys_.add(key_texts_.push_back(detail::move(key.text)));
  }

  [[gnu::noinline]] bool call(const Statement& op, Span<const Item> arguments, const Recorded& target,
                              Vector<Item>& results) {
    const Block& function = tree_.functions[op.callee];
    const Dims ids = recording_.ids_of(arguments);
    const Id id = recorder_.add(Opcode::call, ids, op.attributes, {target.closure.function});
    const DynShape declared = Recording::packed(recording_.types(op.types));
    if (!recorder_.ok()) return true;
    if (target.results.size() != op.types.size() || !compatible(declared, recorder_.shape(id)))
      return fail(op.place, "the call is declared to give {}, but @{} gives {}",
                  {declared, excerpt(function.name), recorder_.shape(id)});
    results = recording_.unpacked(id, op.types.size(), op.types.size() != 1);
    for (Index i = 0; i < results.size(); ++i) results[i].known = target.results[i].known;
    // In an export with symbolic sizes, only the function that @main wraps has the names of the arguments.
    for (Index i = 0; i < ids.size() && depth_ == 1; ++i)
      if (ids[i] < entry_names_.size() && entry_names_[ids[i]].empty())
        entry_names_[ids[i]] = function.parameters[i].name;
    return true;
  }

  /// A loop's region takes one tuple of what is carried, and a branch an empty one.
  [[gnu::noinline]] bool open_region(const Statement& op, const Block& block, Span<const Item> operands,
                                     Values& values) {
    if (!enter(block)) return false;
    recorder_.open(block.name);
    Vector<Item> items;
    if (op.opcode == Opcode::while_loop || op.opcode == Opcode::conditional) {
      const Vector<DynShape> carried = shapes_of(operands.first(op.opcode == Opcode::while_loop ? operands.size() : 0));
      if (!fits(block, carried)) return false;
      items = recording_.unpacked(recorder_.parameter(0, DynShape::tuple(carried)), carried.size(), true);
    }
    for (Index i = 0; i < block.parameters.size(); ++i) {
      const Parameter& declared = block.parameters[i];
      if (i == items.size()) items.push_back({recorder_.node(recorder_.parameter(i, tree_.types[declared.type]))});
      values[declared.value] = items[i];
    }
    return true;
  }

  /// Its regions, the reducer that it names, or the op that it applies.
  bool functions_of(const Statement& op, Values& values, Span<const Item> operands, Vector<Closure>& functions) {
    for (const Block& block : op.regions) {
      Recorded region;
      const bool gives_tuple = op.opcode == Opcode::while_loop && functions.size() == 1;
      if (!open_region(op, block, operands, values) || !body(block, values, gives_tuple, region)) return false;
      functions.push_back(region.closure);
    }
    if (op.applies != Opcode::call) functions.push_back(applying(op.applies, operands.back()));
    if (op.callee < 0) return true;
    Dims types;
    for (const Parameter& parameter : tree_.functions[op.callee].parameters) types.push_back(parameter.type);
    Index number = 0;
    if (!callee(op.callee, recording_.types(types), {}, number)) return false;
    functions.push_back(recorded_[number].closure);
    return true;
  }

  [[gnu::noinline]] Closure applying(Opcode opcode, const Item& initial) {
    const DynShape scalar(recording_.shape_of(initial).element_type());
    recorder_.open(name_of(opcode));
    const Dims both{recorder_.parameter(0, scalar), recorder_.parameter(1, scalar)};
    return recorder_.close(recorder_.add(opcode, both));
  }

  /// Not inlined, so that its large frame is no part of the recursion.
  template <class ItsSite>
  [[gnu::noinline]] bool by(const Statement& op, Vector<Item>& operands, Span<const Closure> functions,
                            Vector<Item>& results) {
    ItsSite site(recording_, op, detail::move(operands), functions);
    if (!recorder_.ok() || !site.run()) return !recorder_.ok();
    results = detail::move(site.results);
    return true;
  }

  bool statement(const Statement& op, Values& values, Vector<Item> operands, Vector<Item>& results) {
    Vector<Closure> functions;
    Index target = 0;
    if (op.kind == Kind::inlined_region) {
      if (op.regions.size() != 1) return fail(op.place, "{} needs one region", {op.name});
      if (!fits(op.regions[0], {}) || !enter(op.regions[0]) || !statements(op.regions[0], values, results))
        return false;
    } else if (op.kind == Kind::call ? !callee(op.callee, shapes_of(operands), operands, target)
                                     : !functions_of(op, values, operands, functions)) {
      return false;
    }
    recorder_.metadata.source_file = op.source_file;
    recorder_.metadata.source_line = op.source_line;
    const auto by_kind = [&] {
      if (op.kind < Kind::custom_call) return by<OpSite<V>>(op, operands, functions, results);
      if (op.kind < Kind::arithmetic) return by<CustomCallSite>(op, operands, functions, results);
      if (op.kind < Kind::call) return by<SizeSite>(op, operands, functions, results);
      return op.kind != Kind::call || call(op, operands, recorded_[target], results);
    };
    if (!by_kind() || !recording_.is_recorded(op.place)) return false;
    return op.named_results == 0 || results.size() == op.named_results ||
           fail(op.place, "{} results are named, but {} gives {}",
                {op.named_results, excerpt(op.name), results.size()});
  }

  Recording& recording_;
  const Tree& tree_;
  Recorder& recorder_;
  Index depth_ = 0;
  NameTable keys_;
  Vector<Text> key_texts_;
  Vector<Recorded> recorded_;
  Vector<Text> entry_names_;              // one for each parameter; a call may fill those that are empty
  Index spare_text_ = 64 * tree_.length;  // which keeps the work linear
  bool names_python_line_ = false;        // the failure
};

}  // namespace xshape::detail::stablehlo
