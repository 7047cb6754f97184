// What it takes to record any statement: its operands, the sizes that they give, and the check of its results.
#pragma once

#include "xshape/graph/recording.hpp"
#include "xshape/stablehlo/sizes.hpp"
#include "xshape/stablehlo/tree.hpp"

namespace xshape::detail::stablehlo {

/// What all the statements of one recording share. A method that gives false has recorded why.
struct Recording {
  Id id_of(const Item& item) const {
    return item.has_numbers() ? recorder.constant(item.known->literal) : recorder.local(item.node);
  }

  Dims ids_of(Span<const Item> items) const {
    Dims ids;
    for (const Item& item : items) ids.push_back(id_of(item));
    return ids;
  }

  /// After an error it is a scalar, and the next op passes the error on.
  const DynShape& shape_of(const Item& item) const {
    return item.node.id == no_id ? after_error : recorder.function_of(item.node)->instructions[item.node.id].shape;
  }

  /// HLO has one result where StableHLO has several, or none.
  Id packed(const Dims& ids) const { return ids.size() == 1 ? ids[0] : recorder.add(Opcode::tuple, ids); }
  static DynShape packed(Span<const DynShape> shapes) {
    return shapes.size() == 1 ? shapes[0] : DynShape::tuple(shapes);
  }

  Vector<Item> unpacked(Id id, Index count, bool is_tuple) const {
    Vector<Item> items;
    for (Index i = 0; i < count; ++i) items.push_back({recorder.node(is_tuple ? recorder.element(id, i) : id)});
    return items;
  }

  Vector<DynShape> types(const Dims& numbers) const { return recording::permute(tree.types, numbers); }

  [[gnu::noinline]] bool fail(Place place, const Error& why) {
    failure = error("{}:{}:{}: {}", {tree.file, place.line, place.column, why});
    return false;
  }

  /// Passes on the recorder's error.
  bool is_recorded(Place place) { return recorder.ok() || fail(place, recorder.status().error()); }

  const Tree& tree;
  Recorder& recorder;
  bool has_sizes = true;  // if not, the module is only checked, as far as that can be done
  bool folds = false;
  bool wants_folding = false;
  Error failure{};
  DynShape after_error{ElementType::s32};
};

/// The base of the classes that record statements. Where they give true, the recorder may still have failed.
class Site {
 public:
  Site(Recording& recording, const Statement& op, Vector<Item> operands, Span<const Closure> functions)
      : recording_(recording),
        recorder_(recording.recorder),
        op_(op),
        operands_(detail::move(operands)),
        functions_(functions),
        types_(recording.types(op.types)),
        instruction_{.opcode = op.opcode,
                     .shape = Recording::packed(types_),
                     .attributes = op.attributes,
                     .annotations = op.annotations,
                     .line = op.place.line,
                     .column = op.place.column} {}

  Vector<Item> results;

 protected:
  bool fail(const Error& why) { return recording_.fail(op_.place, why); }
  [[gnu::noinline]] bool fail(const char* pattern, std::initializer_list<Quoted> values = {}) {
    return fail(error("{}: {}", {excerpt(op_.name), error(pattern, values)}));
  }

  bool has_operands(Index count) {
    return operands_.size() == count || fail("the operand count is {}, but must be {}", {operands_.size(), count});
  }

  const DynShape& operand(Index i) const { return recording_.shape_of(operands_[i]); }
  BareValue value(Index i) const { return {recorder_, recording_.id_of(operands_[i])}; }
  Item item_of(const BareValue& value) const { return {recorder_.node(value.id_in(recorder_))}; }

  bool has_static_operands() const {
    for (Index i = 0; i < operands_.size(); ++i)
      if (!operand(i).is_static()) return false;
    return true;
  }

  /// Checks the result against the types of the text.
  [[gnu::noinline]] bool give(Id id, bool is_tuple = false) {
    if (!recorder_.ok()) return true;
    is_tuple = is_tuple || types_.size() != 1;
    if (!fits(recorder_.shape(id), is_tuple ? DynShape::tuple(types_) : types_[0])) return false;
    results = recording_.unpacked(id, types_.size(), is_tuple);
    return true;
  }

  /// One result, whose type the text need not give.
  [[gnu::noinline]] bool give(const Item& item) {
    results = {item};
    return !recorder_.ok() || types_.empty() || fits(recording_.shape_of(item), Recording::packed(types_));
  }

  /// Until the sizes are known, the result is taken to be as it is declared.
  bool defer() { return give(placeholder(instruction_.shape)); }
  Id placeholder(const DynShape& shape) { return recorder_.add({Opcode::custom_call, shape}); }

  /// What is known of the operands carries over.
  [[gnu::noinline]] Item added(Instruction instruction, Span<const Item> operands) {
    instruction.operands = recording_.ids_of(operands);
    Item result{recorder_.node(recorder_.add(instruction))};
    if (recorder_.ok() && recording_.folds)
      result.known = folded(instruction, operands, recording_.shape_of(operands[0]));
    return result;
  }

  /// A scalar stands for all the elements of `sizes`.
  [[gnu::noinline]] Item constant(const Constant& value, const Dims& sizes) {
    const DynShape held = value.shape(), shape(held.element_type(), sizes);
    recorder_.module.constants.push_back(value);
    Id id = recorder_.add({.opcode = Opcode::constant,
                           .shape = held,
                           .number = recorder_.module.constants.size() - 1,
                           .line = op_.place.line,
                           .column = op_.place.column});
    if (held != shape) id = recorder_.add({Opcode::broadcast, shape, {id}});
    Item result{recorder_.node(id)};
    if (recorder_.ok() && recording_.folds && Known::suits(shape))
      result.known = Known::of(Literal(spread(value.view(), sizes, range(0, held.rank()))));
    return result;
  }

  /// Until the sizes are known they may not be, and the op `is_deferred_`.
  [[gnu::noinline]] bool numbers_of(const Item& item, Dims& numbers) {
    recording_.wants_folding = true;
    if (item.has_numbers()) numbers = item.known->numbers();
    is_deferred_ = is_deferred_ || !item.has_numbers();
    return item.has_numbers() || !recording_.has_sizes ||
           fail("its sizes depend on data, but must follow from the sizes of the arguments");
  }

  /// Takes off the last operand, and gives its numbers.
  bool take_numbers(Dims& numbers) {
    if (operands_.empty()) return fail("the operands that give its sizes are missing");
    const Item last = operands_.back();
    operands_.pop_back();
    return numbers_of(last, numbers);
  }

  /// Takes off the operands that give the sizes of the results, from the last down to `first`.
  [[gnu::noinline]] bool take_shapes(Index first) {
    Vector<DynShape> shapes = types_;
    for (Index i = shapes.size() - 1; i >= first; --i)
      if (!take_shape(shapes[i])) return false;
    instruction_.shape = Recording::packed(shapes);
    return true;
  }

  Recording& recording_;
  Recorder& recorder_;
  const Statement& op_;
  Vector<Item> operands_;
  Span<const Closure> functions_;
  Vector<DynShape> types_;  // of the results
  Instruction instruction_;
  bool is_deferred_ = false;

 private:
  bool fits(const DynShape& actual, const DynShape& declared) {
    if (!compatible(actual, declared))
      return fail("the result is declared as {}, but the operands give {}", {declared, actual});
    return !recording_.has_sizes || !has_unbounded_sizes(actual) ||
           fail("the sizes of {} do not follow from those of the arguments", {actual});
  }

  bool take_shape(DynShape& shape) {
    const Shared<Known> known = operands_.empty() ? Shared<Known>() : operands_.back().known;
    if (!known && shape.is_static() && recording_.folds && !operands_.empty()) {
      operands_.pop_back();
      return true;
    }
    if (Dims ignored; !take_numbers(ignored)) return false;
    if (!known) return true;
    Sizes sizes;
    for (const Formula& size : known->formulas()) {
      if (size.is_number() && size.is_negative()) return fail("size {} is negative", {size});
      sizes.push_back(Dim::of(size));
    }
    if (!shape.is_array() || !compatible(shape.with_dims(sizes), shape))
      return fail("the result is declared as {}, but its sizes come to {}", {shape, DynShape(ElementType::s32, sizes)});
    for (Index i = 0; i < sizes.size(); ++i)
      if (sizes[i] == dyn) sizes[i] = shape.dims()[i];
    shape = shape.with_dims(sizes);
    return true;
  }
};

}  // namespace xshape::detail::stablehlo
