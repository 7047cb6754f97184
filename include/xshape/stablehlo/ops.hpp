// Records one statement. Most are an instruction of the same meaning; this file has the ways in which the rest differ.
#pragma once

#include "xshape/graph/lowering.hpp"
#include "xshape/infer/linear_algebra/lapack_call.hpp"
#include "xshape/ops/collective.hpp"
#include "xshape/stablehlo/read_attributes.hpp"
#include "xshape/stablehlo/sizes.hpp"
#include "xshape/stablehlo/special.hpp"

namespace xshape::detail::stablehlo {

struct Statement {
  std::size_t start = 0;
  std::string_view dialect{};
  std::string_view name{};
  Vector<Item> operands{};
  Entries entries{};
  Vector<Closure> functions{};
  Vector<DynShape> types{};  // of its results
};

/// What all the statements of one reading share.
struct Reading {
  Id id_of(const Item& item) const {
    return item.has_numbers() ? recorder.constant(item.known->literal) : recorder.local(item.node);
  }

  Dims ids_of(Span<const Item> items) const {
    Dims ids;
    for (const Item& item : items) ids.push_back(id_of(item));
    return ids;
  }

  const DynShape& shape_of(const Item& item) const {
    return recorder.function_of(item.node)->instructions[item.node.id].shape;
  }

  /// HLO has one result where StableHLO has several, or none.
  Id packed(const Dims& ids) const { return ids.size() == 1 ? ids[0] : recorder.add(Opcode::tuple, ids); }

  Vector<Item> unpacked(Id id, std::int64_t count, bool is_tuple) const {
    Vector<Item> items;
    for (std::int64_t i = 0; i < count; ++i) items.push_back({recorder.node(is_tuple ? recorder.element(id, i) : id)});
    return items;
  }

  Syntax& in;
  Contents& contents;
  Recorder& recorder;
  bool has_sizes = true;  // if not, the module is only checked, as far as that can be done
  bool folds = false;
  bool wants_folding = false;
};

template <class V>
class Translation {
 public:
  Translation(Reading& reading, Statement& statement)
      : reading_(reading),
        in_(reading.in),
        recorder_(reading.recorder),
        op_(statement),
        attributes_(in_, reading.contents, statement.entries) {
    const Cursor::Place place = reading.in.place_of(op_.start);
    instruction_.line = place.line;
    instruction_.column = place.column;
    instruction_.shape = op_.types.size() == 1 ? op_.types[0] : DynShape::tuple(op_.types);
  }

  /// For any statement but a call. The recorder may fail where this does not.
  bool run() {
    if (op_.name == "custom_call") {
      if (!attributes_.at("call_target_name") && !attributes_.at("@")) return fail("a custom call needs its target");
      if (!attributes_.string(target_)) return false;
      if (!target_.starts_with("stablehlo.") && !target_.starts_with("mhlo.")) return custom_call();
      op_.name = target_.view().substr(target_.find('.') + 1);
    }
    if (op_.name == "constant") return constant();
    if (op_.dialect == "chlo" && SpecialFunctions<V>::arity(op_.name) != 0) return special_function();
    if (!find_opcode(op_.name, instruction_.opcode) || instruction_.opcode == Opcode::custom_call) return unknown();
    const bool takes_sizes = op_.name.find("dynamic_") != Text::npos && instruction_.opcode != Opcode::dynamic_slice &&
                             instruction_.opcode != Opcode::dynamic_update_slice;
    if (takes_sizes && !take_sizes()) return false;
    if (is_deferred_) return defer();
    if (!older_forms() || !attributes_.read(instruction_, op_.start)) return false;
    instruction_.operands = reading_.ids_of(op_.operands);
    return !recorder_.ok() || record();
  }

  Vector<Item> results;

 private:
  bool fail(const char* pattern, std::initializer_list<Quoted> values = {}) {
    return in_.fail_at(op_.start, pattern, values);
  }

  bool unknown() {
    Suggestion suggestion(op_.name);
    for (const OpName& row : op_names) suggestion.consider(row.name);
    for (const OpInfo& op : op_table) suggestion.consider(op.name);
    return fail("{}.{} is not an op that xshape supports{}",
                {excerpt(op_.dialect), excerpt(op_.name), suggestion.advice()});
  }

  bool has_operands(std::int64_t count) {
    return op_.operands.size() == count ||
           fail("{}: the operand count is {}, but must be {}", {excerpt(op_.name), op_.operands.size(), count});
  }

  const DynShape& operand(std::int64_t i) const { return reading_.shape_of(op_.operands[i]); }

  /// Checks the result against the types of the text.
  bool give(Id id, bool is_tuple = false) {
    if (!recorder_.ok()) return true;
    is_tuple = is_tuple || op_.types.size() != 1;
    const DynShape declared = is_tuple ? DynShape::tuple(op_.types) : op_.types[0];
    const DynShape actual = recorder_.shape(id);
    if (!compatible(actual, declared))
      return fail("{}: the result is declared as {}, but the operands give {}", {excerpt(op_.name), declared, actual});
    if (reading_.has_sizes && has_unbounded_sizes(actual))
      return fail("{}: the sizes of {} do not follow from those of the arguments", {excerpt(op_.name), actual});
    results = reading_.unpacked(id, op_.types.size(), is_tuple);
    return true;
  }

  /// Until the sizes are known, the result is taken to be as it is declared.
  bool defer() { return give(recorder_.add({Opcode::custom_call, instruction_.shape})); }

  bool constant() {
    Literal value;
    DynShape shape;
    if (!attributes_.at("value")) return fail("a constant needs its value");
    if (!ConstantReader(in_, reading_.contents).read(shape, value)) return false;
    Shared<Known> known;
    if (reading_.folds && Known::suits(shape))
      known = Known::of(Literal(spread(value.view(), shape.sizes(), range(0, value.shape().rank()))));
    const DynShape held = value.shape().with_element_type(shape.element_type());
    recorder_.module.constants.push_back(detail::move(value));
    instruction_.opcode = Opcode::constant;
    instruction_.shape = held;
    instruction_.number = recorder_.module.constants.size() - 1;
    Id id = recorder_.add(instruction_);
    if (held != shape) id = recorder_.add({Opcode::broadcast, shape, {id}});
    if (!give(id)) return false;
    if (results.size() == 1) results[0].known = known;
    return true;
  }

  bool special_function() {
    if (!has_operands(SpecialFunctions<V>::arity(op_.name))) return false;
    const DynShape shape = operand(0);
    const Kinds kinds = op_.name == "square" || op_.name == "conj" ? number_kinds : float_kind;
    if (!is_one_of(shape.element_type(), kinds) || !compatible(shape, reading_.shape_of(op_.operands.back())))
      return fail("chlo.{} cannot take {}", {Text(op_.name), shape});
    const Dims ids = reading_.ids_of(op_.operands);
    return give(SpecialFunctions<V>::apply(op_.name, {recorder_, ids[0]}, {recorder_, ids.back()}, shape.element_type())
                    .id_in(recorder_));
  }

  /// Takes off the last operand, and gives its numbers.
  bool take_numbers(Dims& numbers) {
    if (op_.operands.empty()) return fail("{} lacks the operands that give its sizes", {excerpt(op_.name)});
    const Item last = op_.operands.back();
    op_.operands.pop_back();
    reading_.wants_folding = true;
    if (last.has_numbers()) numbers = last.known->numbers();
    is_deferred_ = is_deferred_ || !last.has_numbers();
    return last.has_numbers() || !reading_.has_sizes ||
           fail("{}: its sizes depend on data, but must follow from the sizes of the arguments", {excerpt(op_.name)});
  }

  bool take_lists(std::initializer_list<Key> last_first) {
    for (const Key key : last_first) {
      Dims numbers;
      if (!take_numbers(numbers)) return false;
      key == Key::window_padding_low ? AttributeReader::set_edges(instruction_.attributes, numbers)
                                     : void(instruction_.attributes.set(key, numbers));
    }
    return true;
  }

  /// Takes off the last operand, which gives the sizes of `shape`.
  bool take_shape(DynShape& shape) {
    const Shared<Known> known = op_.operands.empty() ? Shared<Known>() : op_.operands.back().known;
    if (!known && shape.is_static() && reading_.folds && !op_.operands.empty()) {
      op_.operands.pop_back();
      return true;
    }
    if (Dims ignored; !take_numbers(ignored)) return false;
    if (!known) return true;
    Sizes sizes;
    for (const Formula& size : known->formulas()) {
      if (size.is_number() && size.is_negative()) return fail("{}: size {} is negative", {excerpt(op_.name), size});
      sizes.push_back(Dim::of(size));
    }
    if (!shape.is_array() || !compatible(shape.with_dims(sizes), shape))
      return fail("{}: the result is declared as {}, but its sizes come to {}",
                  {excerpt(op_.name), shape, DynShape(ElementType::s32, sizes)});
    for (std::int64_t i = 0; i < sizes.size(); ++i)
      if (sizes[i] == dyn) sizes[i] = shape.dims()[i];
    shape = shape.with_dims(sizes);
    return true;
  }

  /// The same for each result, from the last down to `first`.
  bool take_shapes(std::int64_t first) {
    Vector<DynShape> shapes = op_.types;
    for (std::int64_t i = shapes.size() - 1; i >= first; --i)
      if (!take_shape(shapes[i])) return false;
    instruction_.shape = shapes.size() == 1 ? shapes[0] : DynShape::tuple(shapes);
    return true;
  }

  bool take_sizes() {
    switch (instruction_.opcode) {
      case Opcode::pad: return take_lists({Key::padding_interior, Key::padding_high, Key::padding});
      case Opcode::gather: return take_lists({Key::slice_sizes});
      case Opcode::convolution: return take_lists({Key::window_padding_low});
      case Opcode::topk: return take_lists({Key::k});
      case Opcode::reduce_window:
        return take_lists({Key::window_padding_low, Key::window_dilation, Key::window_base_dilation,
                           Key::window_strides, Key::window});
      case Opcode::slice: return has_operands(4) && take_bounds();
      default: return take_shapes(op_.types.size() - (op_.types.empty() ? 0 : 1));
    }
  }

  /// Where the starts are data, the op is a dynamic slice, whose sizes must be known all the same.
  bool take_bounds() {
    const Item starts = op_.operands[1], limits = op_.operands[2];
    if (starts.has_numbers() || !reading_.folds) return take_lists({Key::slice_strides, Key::slice_limits, Key::slice});
    Dims strides, sizes = instruction_.shape.sizes();
    if (!take_numbers(strides)) return false;
    if (limits.offset && limits.base.scope == starts.node.scope && limits.base.id == starts.node.id) {
      op_.operands.back() = {{}, limits.offset};
    } else if (instruction_.shape.is_static()) {
      op_.operands.back() = {{}, Known::of(Literal::from<s64>({sizes.size()}, sizes))};
    } else {
      op_.operands.back() = {};
    }
    instruction_.opcode = Opcode::dynamic_slice;
    return take_lists({Key::dynamic_slice_sizes}) &&
           (is_deferred_ || strides == Dims::filled(strides.size(), 1) ||
            fail("real_dynamic_slice: with starts that are data, strides must be 1"));
  }

  /// `dot` and `broadcast` leave their dimensions unsaid.
  bool older_forms() {
    AttributeMap& map = instruction_.attributes;
    if (op_.name == "dot") {
      if (!has_operands(2)) return false;
      map.set(DotDims{{operand(0).rank() - 1}, {0}});
    } else if (op_.name == "broadcast") {
      if (!has_operands(1)) return false;
      map.set(Key::dimensions, range(instruction_.shape.rank() - operand(0).rank(), instruction_.shape.rank()));
    }
    return true;
  }

  bool record() {
    AttributeMap& map = instruction_.attributes;
    Dims& ids = instruction_.operands;
    const std::int64_t rank = ids.empty() ? 0 : operand(0).rank();
    switch (instruction_.opcode) {
      case Opcode::while_loop:
      case Opcode::opt_barrier: return control({recorder_.add(Opcode::tuple, ids)}, true);
      case Opcode::conditional:
        return has_operands(1) &&
               control(joined(ids, Dims::filled(op_.functions.size(), recorder_.add(Opcode::tuple, {}))), false);
      case Opcode::infeed: return infeed();
      case Opcode::outfeed:
        if (ids.size() > 2 || ids.size() == 1)
          ids = {reading_.packed(reference::first_of(ids, ids.size() - 1)), ids.back()};
        break;
      case Opcode::all_to_all: return all_to_all();
      case Opcode::broadcast: return has_operands(1) && broadcast();
      case Opcode::sort:
        if (const std::int64_t axis = map.get(Key::dimensions, std::int64_t{-1}); axis < 0)
          map.set(Key::dimensions, axis + rank);
        break;
      case Opcode::convolution:
        if (const Dims spatial = map.list(Key::kernel_spatial);
            ids.size() == 2 && rules::are_dimensions(spatial, operand(1).rank()))
          map.set(Key::window, permute(operand(1).sizes(), spatial));
        break;
      case Opcode::convert:
      case Opcode::bitcast_convert:
        if (const ElementType type = instruction_.shape.element_type();
            ids.size() == 1 && !instruction_.shape.is_static()) {
          const auto shape =
              op_.name == "convert" ? infer::convert(operand(0), type) : infer::bitcast_convert(operand(0), type);
          if (shape) instruction_.shape = *shape;
        }
        break;
      case Opcode::reduce:
      case Opcode::reduce_window: promote_operands(); break;
      default: break;
    }
    return plain();
  }

  /// A reducer may work in a wider type than its operands have.
  void promote_operands() {
    if (op_.functions.size() != 1) return;
    const Vector<DynShape> parameters = recorder_.signature(op_.functions[0]).parameters;
    for (std::int64_t i = 0; i < parameters.size() && parameters.size() == op_.operands.size(); ++i) {
      const ElementType from = operand(i).element_type(), to = parameters[i].element_type();
      if (bit_width(to) > bit_width(from) && info(to).kind == info(from).kind)
        instruction_.operands[i] =
            recorder_.add({Opcode::convert, operand(i).with_element_type(to), {instruction_.operands[i]}});
    }
  }

  bool plain() {
    const Opcode opcode = instruction_.opcode;
    for (const Closure& function : op_.functions) {
      if (!function.captured.empty())
        return fail("{}: its region uses a value from outside that is no constant", {excerpt(op_.name)});
      instruction_.callees.push_back(function.function);
    }
    const bool is_declared = instruction_.shape.is_static() || rules::needs_declared(opcode);
    const Result<DynShape> shape = recorder_.infer(instruction_, is_declared);
    // HLO's other rules refuse some sizes just for being unknown.
    const bool is_certain = is_elementwise(opcode) || opcode == Opcode::dot || opcode == Opcode::reduce ||
                            opcode == Opcode::transpose || opcode == Opcode::concatenate;
    if (!shape && !is_certain && has_unbounded_sizes(DynShape::tuple(recorder_.shapes(instruction_.operands))))
      return defer();
    if (!shape) return in_.fail_at(op_.start, shape.error());
    const bool is_product = opcode == Opcode::dot || opcode == Opcode::convolution;
    instruction_.shape = is_product && instruction_.shape.is_array()
                             ? shape->with_element_type(instruction_.shape.element_type())
                             : *shape;
    if (!give(recorder_.add(instruction_))) return false;
    if (!reading_.folds || results.size() != 1 || op_.operands.empty()) return true;
    results[0].known = folded(instruction_, op_.operands, operand(0));
    for (const int side : {0, 1}) {
      if (opcode != Opcode::add || !op_.operands[side].has_numbers()) continue;
      results[0].base = op_.operands[1 - side].node;
      results[0].offset = op_.operands[side].known;
    }
    return true;
  }

  /// Its functions may use values from outside, which become operands.
  bool control(const Dims& operands, bool gives_tuple) {
    instruction_.operands = operands;
    const bool is_branch = instruction_.opcode == Opcode::conditional;
    std::int64_t wanted = is_branch ? larger(op_.functions.size(), 1) : 0;
    if (instruction_.opcode == Opcode::while_loop) wanted = 2;
    if (op_.functions.size() != wanted)
      return fail("{} has {} regions, but needs {}", {excerpt(op_.name), op_.functions.size(), wanted});
    if (!recorder_.ok()) return true;
    instruction_.shape = is_branch ? recorder_.signature(op_.functions[0]).result : recorder_.shape(operands[0]);
    return give(Lowering(recorder_).record(instruction_, op_.functions), gives_tuple);
  }

  /// A size of 1 may grow.
  bool broadcast() {
    const Dims placement = instruction_.attributes.list(Key::dimensions);
    if (!instruction_.shape.is_static() || !operand(0).is_static()) return reading_.has_sizes ? plain() : defer();
    const Result<DynShape> shape = infer::broadcast_in_dim(operand(0), instruction_.shape.dims(), placement);
    if (!shape) return in_.fail_at(op_.start, shape.error());
    if (permute(shape->dims(), placement) == operand(0).dims()) return plain();
    return give(Lowering(recorder_).stretch(instruction_.operands[0], placement, shape->dims(), {}, {}));
  }

  bool infeed() {
    if (op_.types.size() == 2 || op_.types.empty()) return plain();
    const std::int64_t count = op_.types.size() - 1;
    instruction_.shape =
        DynShape::tuple({DynShape::tuple(Span<const DynShape>(op_.types).first(count)), op_.types.back()});
    const Id both = recorder_.add(instruction_);
    Dims ids = reading_.ids_of(reading_.unpacked(recorder_.element(both, 0), count, true));
    ids.push_back(recorder_.element(both, 1));
    return give(reading_.packed(ids));
  }

  bool all_to_all() {
    AllToAll how{instruction_.attributes.get(Key::dimensions), 0, 0, instruction_.attributes.get<ReplicaGroups>()};
    if (!attributes_.at("concat_dimension") || !in_.integer(how.concat_dimension) || !attributes_.at("split_count") ||
        !in_.integer(how.count))
      return fail("all_to_all needs the attributes concat_dimension and split_count");
    Dims ids;
    for (const Id id : instruction_.operands) {
      if (const auto shape = rules::AllToAllArray{{}, how}.infer({recorder_.shape(id)}); !shape)
        return in_.fail_at(op_.start, shape.error());
      ids.push_back(xshape::all_to_all<>(V(recorder_, id), how).id_in(recorder_));
    }
    return give(reading_.packed(ids));
  }

  /// {0} in the message stands for the operand after the condition.
  bool assertion() {
    Text message;
    if (op_.operands.empty() || !op_.types.empty()) return fail("shape_assertion takes a condition, and gives nothing");
    if (attributes_.at("error_message") && !attributes_.string(message)) return false;
    Vector<Dims> values = Vector<Dims>::filled(op_.operands.size(), {});
    for (std::int64_t i = values.size() - 1; i >= 0; --i)
      if (!take_numbers(values[i])) return false;
    if (is_deferred_ || !values[0].contains(0)) return true;
    Writer out;
    for (Scanner in(message); in.position() < message.size(); in.advance()) {
      Scanner field = in;
      std::int64_t i = 0;
      if (in.peek_raw() == '{' && field.accept('{') && field.integer(i) && i >= 0 && i < values.size() - 1 &&
          field.peek_raw() == '}') {
        write_joined(out, values[i + 1], ",");
        in = field;
      } else {
        out << in.peek_raw();
      }
    }
    return in_.fail_at(op_.start, Error(out.text));
  }

  bool custom_call() {
    if (target_ == "shape_assertion") return assertion();
    instruction_.opcode = Opcode::custom_call;
    if (attributes_.at("indices_of_shape_operands") && !take_shapes(0)) return false;
    Text config;
    if (attributes_.at("mhlo.backend_config") || attributes_.at("backend_config")) {
      const std::size_t start = in_.mark();
      if (!(in_.peek_raw() == '{' ? in_.skip_piece() : attributes_.string(config))) return false;
      if (in_.text()[start] == '{') config = in_.since(start);
    }
    instruction_.attributes.set(Key::custom_call_target, target_);
    if (!config.empty()) instruction_.attributes.set(Key::backend_config, config);
    instruction_.operands = reading_.ids_of(op_.operands);
    const bool is_sharding = target_ == "Sharding" && op_.operands.size() == 1;
    if (is_sharding) instruction_.shape = operand(0);
    if (!recorder_.ok()) return true;
    if (const std::string_view routine = routine_in(target_); routine == "potrf" || routine == "trsm")
      return triangular(routine == "trsm", config);
    if (lapack_of(instruction_.attributes).routine != Routine::none) return factorisation();
    return attributes_.annotations(instruction_) && give(recorder_.add(instruction_));
  }

  bool factorisation() {
    const Vector<DynShape> shapes = recorder_.shapes(instruction_.operands);
    const Lapack call = lapack_of(instruction_.attributes);
    if (const auto fits = rules::check_lapack(instruction_.attributes, shapes, instruction_.shape); !fits)
      return in_.fail_at(op_.start, fits.error());
    if (has_unbounded_sizes(instruction_.shape) && call.mode != 'N') instruction_.shape = *rules::lapack(call, shapes);
    call.describe(instruction_.attributes, shapes[0].element_type());
    return give(recorder_.add(instruction_));
  }

  /// Two of LAPACK's routines are ops of HLO. A Cholesky factor that does not exist is all NaNs, so its status is 0.
  bool triangular(bool solves, std::string_view options) {
    const auto is = [&](std::string_view name, char code) { return lapack_option(options, name) == code; };
    if (!has_operands(solves ? 2 : 1)) return false;
    if (solves) {
      auto turn = Transposition::none;
      if (is("trans_x", 'T')) {
        turn = Transposition::transpose;
      } else if (is("trans_x", 'C')) {
        turn = Transposition::adjoint;
      }
      const TriangularSolveOptions how{!is("side", 'R'), !is("uplo", 'U'), is("diag", 'U'), turn};
      return give(recorder_.add(Opcode::triangular_solve, instruction_.operands, AttributeMap().set(how)));
    }
    const Id factor =
        recorder_.add(Opcode::cholesky, instruction_.operands, AttributeMap().set(Key::lower, !is("uplo", 'U')));
    if (!recorder_.ok()) return true;
    const DynShape status = rules::batch_of(operand(0), {}, ElementType::s32);
    const Id zeros = recorder_.add({Opcode::broadcast, status, {recorder_.constant(Literal::scalar(s32{0}))}});
    return give(recorder_.add(Opcode::tuple, {factor, zeros}));
  }

  Reading& reading_;
  Syntax& in_;
  Recorder& recorder_;
  Statement& op_;
  AttributeReader attributes_;
  Instruction instruction_;
  Text target_;
  bool is_deferred_ = false;
};

}  // namespace xshape::detail::stablehlo
