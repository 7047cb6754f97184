// Makes a Computation step by step. The ops themselves are the usual op objects, applied to the builder's values.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "xshape/trace/on_values.hpp"
#include "xshape/transform/specialize.hpp"

namespace xshape {

/// A copy is another handle to the same graph. The first error sticks: later ops record nothing, and whatever returns
/// a Result returns that error, which starts with the source line of the op.
class Builder {
  using Location = detail::Location;
  using At = detail::Recorder::At;
  using Traced = detail::Backend<detail::Use::traced>;

 public:
  explicit Builder(std::string_view name = "main") : recorder_(new detail::Recorder(name)) {}

  const Text& name() const { return recorder().module.name; }
  bool ok() const { return recorder().ok(); }
  Result<void> status() const { return recorder().status(); }

  /// Each of these gives a Value<S> for a static shape S, and a DynValue otherwise. A tensor counts as its type's
  /// shape.
  template <operand S>
  auto parameter(std::int64_t number, const S& shape, std::string_view name = {},
                 Location where = Location::current()) {
    return with_shape(shape, where, [&](const DynShape& known) {
      if (!recorder().is_in_entry())
        return recorder().fail(detail::error("parameter: a function that an op takes has its parameters already"));
      return recorder().parameter(number, known, name);
    });
  }
  /// Takes the next number.
  template <operand S>
  auto parameter(const S& shape, std::string_view name = {}, Location where = Location::current()) {
    return parameter(recorder().parameter_count(), shape, name, where);
  }

  /// Of a scalar, a tensor, a view, a Literal or a std::tuple of them. The elements are copied.
  template <operand T>
  auto constant(const T& value, Location where = Location::current()) {
    static_assert(detail::use_of<T> <= detail::Use::tensor, "constant: the argument must be a scalar or a tensor");
    const At at(recorder(), where.file(), where.line());
    bring_basics_of<detail::form_t<T>>();
    return Traced::dress<detail::form_t<T>>({recorder(), detail::lift(recorder(), value)});
  }

  /// Each element is its own index along `dimension`.
  template <operand S>
  auto iota(const S& shape, std::int64_t dimension, Location where = Location::current()) {
    detail::bringing::bring<Opcode::iota, detail::bringing::types_in<detail::form_t<S>>>(recorder().module);
    return with_shape(shape, where, [&](const DynShape& known) {
      return recorder().add(
          {Opcode::iota, known, {}, detail::AttributeMap().set(detail::Key::iota_dimension, dimension)});
    });
  }

  template <detail::kernels::Types types = detail::bringing::types_in<Shape<u32>>>
  Value<Shape<u32>> replica_id() {
    detail::bringing::bring<Opcode::replica_id, types>(recorder().module);
    return Value<Shape<u32>>::unchecked({recorder(), recorder().add(Opcode::replica_id, {})});
  }

  /// RunOptions::infeed supplies the value. The infeeds and outfeeds of a function keep their order.
  template <operand S>
  auto infeed(const S& shape, Location where = Location::current()) {
    detail::bringing::bring_feeds<S>(recorder().module);
    return with_shape(shape, where, [&](const DynShape& known) {
      const DynShape with_token = DynShape::tuple({known, DynShape(ElementType::token)});
      const detail::Id both = recorder().add({Opcode::infeed, with_token, {recorder().token()}});
      recorder().set_token(recorder().element(both, 1));
      return recorder().element(both, 0);
    });
  }

  /// RunOptions::outfeed receives the value.
  template <operand T>
  void outfeed(const T& value, Location where = Location::current()) {
    const At at(recorder(), where.file(), where.line());
    bring_basics_of<detail::form_t<T>>();
    detail::bringing::bring_feeds<T>(recorder().module);
    recorder().set_token(recorder().add(Opcode::outfeed, {detail::lift(recorder(), value), recorder().token()}));
  }

  /// The handler for `target` in RunOptions::custom_calls computes the result.
  template <operand S>
  auto custom_call(std::string_view target, const S& result_shape, Span<const DynValue> operands,
                   std::string_view backend_config = {}, Location where = Location::current()) {
    // The target may be a routine of LAPACK's.
    detail::bringing::bring<Opcode::custom_call, detail::bringing::types_in<detail::form_t<S>>>(recorder().module);
    return with_shape(result_shape, where, [&](const DynShape& known) {
      detail::Instruction instruction{Opcode::custom_call, known, ids_of(operands)};
      instruction.attributes.set(detail::Key::custom_call_target, target);
      if (!backend_config.empty()) instruction.attributes.set(detail::Key::backend_config, backend_config);
      return recorder().add(detail::move(instruction));
    });
  }

  /// Records a whole computation, such as one that was read from HLO text, on these arguments.
  DynValue call(const Computation& computation, Span<const DynValue> arguments, Location where = Location::current()) {
    const At at(recorder(), where.file(), where.line());
    const Dims ids = ids_of(arguments);
    if (const auto suited = detail::check_arguments("call", computation, recorder().shapes(ids)); !suited)
      return {recorder(), recorder().fail(suited.error())};
    detail::bringing::bring_walk(recorder().module);
    const detail::Closure function = detail::replayed(recorder(), computation, recorder().shapes(ids));
    return {recorder(), recorder().add(Opcode::call, ids, {}, {function.function})};
  }

  Result<DynShape> shape(const DynValue& value) const {
    if (ok() && value.recorder() && &*value.recorder() != &recorder())
      return detail::error("the value belongs to builder {}, not to builder {}",
                           {value.recorder()->module.name, name()});
    return ok() ? value.shape() : recorder().status().error();
  }

  /// `value` under the type of the expected shape, whose `dyn` and bounded sizes stand for any that they admit.
  template <operand S>
  auto check_shape(const DynValue& value, const S& expected, Location where = Location::current()) {
    return with_shape(expected, where, [&](const DynShape& known) {
      const detail::Id id = value.id_in(recorder());
      const DynShape found = recorder().shape(id);
      const bool is_named = detail::has_names(known);
      if (detail::fits(known, found) && (!is_named || compatible(known, found)))
        return is_named ? recorder().add({Opcode::copy, known, {id}}) : id;  // whose names `specialize` checks
      return recorder().fail(detail::error("check_shape: expected {}, but the value is {}", {known, found}));
    });
  }

  /// For the ops that follow.
  void set_metadata(const Metadata& metadata) { recorder().metadata = metadata; }
  void clear_metadata() { set_metadata({}); }

  /// How many replicas XLA is to run. Only a count of 1 runs here.
  void set_replica_count(std::int64_t count, Location where = Location::current()) {
    const At at(recorder(), where.file(), where.line());
    if (count < 1) recorder().fail(detail::error("set_replica_count: {} is not positive", {count}));
    recorder().module.replica_count = count;
  }

  // The result is the last op unless a root is named. Building can go on after each of these.
  Result<ProgramShape> program_shape() const { return signature(entry(recorder().node(recorder().last()))); }
  Result<ProgramShape> program_shape(const DynValue& root) const { return signature(entry(root)); }
  Result<DynShape> return_shape() const {
    const auto program = program_shape();
    if (!program) return program.error();
    return program->result;
  }
  Result<Computation> build() const {
    return detail::computation_of(recorder().module, entry(recorder().node(recorder().last())));
  }
  Result<Computation> build(const DynValue& root) const {
    return detail::computation_of(recorder().module, entry(root));
  }

  // The rest is for the library's own use.
  explicit Builder(detail::Handle<detail::Recorder> recorder) : recorder_(detail::move(recorder)) {}

  detail::Recorder& recorder() const {
    if (!recorder_) {
      recorder_ = detail::Handle(new detail::Recorder(""));
      recorder_->fail(Error("the Builder was moved from"));
    }
    return *recorder_;
  }

#pragma push_macro("emit")  // Qt's
#undef emit
  /// Any op, from its row of the opcode table. `declared` is needed where the shape does not follow from the operands.
  template <class Flags = detail::simd::BuildFlags>
  DynValue emit(Opcode opcode, Span<const DynValue> operands, const detail::AttributeMap& attributes,
                const DynShape* declared = nullptr, Span<const Computation> functions = {}) {
    detail::bringing::bring_everything<Flags>(recorder().module);
    detail::Instruction instruction{opcode, {}, ids_of(operands), attributes};
    for (const Computation& function : functions) {
      if (function.empty()) return {recorder(), recorder().fail(detail::error("{}: a computation is empty", {opcode}))};
      instruction.callees.push_back(detail::replayed(recorder(), function, {}).function);
    }
    if (declared != nullptr) instruction.shape = *declared;
    if (!detail::broadcasts(opcode)) {
      const auto shape = recorder().infer(instruction, declared != nullptr);
      if (!shape) return {recorder(), recorder().fail(shape.error())};
      if (declared == nullptr) instruction.shape = *shape;
    }
    return {recorder(), detail::Lowering(recorder()).record(detail::move(instruction))};
  }
#pragma pop_macro("emit")

 private:
  template <class Form>
  void bring_basics_of() {
    detail::bringing::bring_basics<detail::bringing::types_in<Form>>(recorder().module);
    if constexpr (detail::bringing::may_be_bounded<Form>) detail::bringing::bring_walk(recorder().module);
  }

  template <class S, class Record>
  auto with_shape(const S& shape, Location where, Record record) {
    using Form = detail::form_t<S>;
    const At at(recorder(), where.file(), where.line());
    bring_basics_of<Form>();
    Result<DynShape> known = DynShape();
    if constexpr (static_shape<Form>) {
      known = DynShape(Form{});
    } else {
      known = shape_of(shape);
    }
    return Traced::dress<Form>({recorder(), known ? record(*known) : recorder().fail(known.error())});
  }

  Dims ids_of(Span<const DynValue> values) const {
    Dims ids;
    for (const DynValue& value : values) ids.push_back(value.id_in(recorder()));
    return ids;
  }

  Result<detail::Function> entry(detail::Node root) const {
    if (!recorder().is_in_entry() && ok()) return detail::error("build: a function that an op takes is still open");
    return recorder().function_up_to(root);
  }
  Result<detail::Function> entry(const DynValue& root) const {
    XSHAPE_RETURN_IF_ERROR(shape(root));
    return entry(root.node());
  }

  static Result<ProgramShape> signature(const Result<detail::Function>& function) {
    if (!function) return function.error();
    return function->program_shape();
  }

  mutable detail::Handle<detail::Recorder> recorder_;
};

inline Builder DynValue::builder() const {
  if (recorder_) return Builder(recorder_);
  Builder failed;
  id_in(failed.recorder());
  return failed;
}

/// Calls `function` on a parameter for each of the shapes, and gives what it recorded. A tensor counts as its type's
/// shape, a tuple or a struct is one parameter, and several results are returned as a tuple.
template <class Function, operand... Shapes>
Result<Computation> trace(const Function& function, const Shapes&... shapes) {
  Builder builder;
  // Braces, so that the parameters are made in order.
  const std::tuple<decltype(builder.parameter(shapes))...> parameters{builder.parameter(shapes, {}, {})...};
  detail::Recorder& recorder = builder.recorder();
  const detail::Id root = [&]<std::size_t... i>(std::index_sequence<i...>) {
    const auto& result = function(detail::like<Shapes>(std::get<i>(parameters))...);
    using Form = detail::form_t<std::remove_cvref_t<decltype(result)>>;
    detail::bringing::bring_basics<detail::bringing::types_in<Form>>(recorder.module);
    return detail::lift(recorder, result);
  }(std::index_sequence_for<Shapes...>{});
  Result<detail::Function> entry = recorder.function_up_to(recorder.node(root));
  recorder.fail(Error("a value is used after the end of the trace that made it"));
  return detail::computation_of(detail::move(recorder.module), detail::move(entry));
}

}  // namespace xshape
