// State in a graph that has none: a resource remembers its current value, and a changed one becomes an extra result.
#pragma once

#include <cstdint>
#include <string_view>

#include "xshape/expression/tensor_list.hpp"

namespace xshape {

enum class ResourceKind : std::uint8_t {
  variable,      // its value is an array
  tensor_array,  // an array with a row for each element
  stack          // the tuple of a TensorList
};

constexpr std::string_view name_of(ResourceKind kind) {
  if (kind == ResourceKind::variable) return "variable";
  return kind == ResourceKind::stack ? "stack" : "tensor array";
}

/// A copy is another handle to the same resource. Its first value fixes its shape. Misuse is an error of the builder.
class Resource {
  using Id = detail::Id;
  using Location = detail::Location;
  using At = detail::Recorder::At;

 public:
  /// One that starts at `initial`, which is usually a parameter.
  Resource(ResourceKind kind, std::string_view name, const DynValue& initial, Location where = Location::current())
      : state_(new State(initial.builder(), kind, name, 0)) {
    assign(initial, where);
    state_->initial = state_->current;
    state_->has_initial = true;
    state_->is_changed = false;
  }

  /// One without a value. The first element that is written or pushed makes room for `capacity` of them, all zeros.
  Resource(ResourceKind kind, std::string_view name, const Builder& builder, std::int64_t capacity = 0,
           Location where = Location::current())
      : state_(new State(builder, kind, name, capacity)) {
    const At at(recorder(), where.file(), where.line());
    if (const auto valid = detail::check_capacity("Resource", capacity); !valid) recorder().fail(valid.error());
  }

  ResourceKind kind() const { return state_->kind; }
  const Text& name() const { return state_->name; }
  bool has_value() const { return state_->has_value; }
  /// Whether it has been assigned, written, pushed or popped.
  bool is_changed() const { return state_->is_changed; }

  Result<DynShape> shape() const {
    if (!has_value()) return detail::error("{} {} has no value yet", {name_of(kind()), name()});
    return state_->current.shape();
  }

  DynValue value(Location where = Location::current()) const {
    const At at(recorder(), where.file(), where.line());
    return has_value() ? state_->current : failed("is read before it has a value");
  }
  DynValue initial_value(Location where = Location::current()) const {
    const At at(recorder(), where.file(), where.line());
    return state_->has_initial ? state_->initial : failed("has no initial value");
  }

  /// Replaces the whole value.
  void assign(const DynValue& value, Location where = Location::current()) {
    const At at(recorder(), where.file(), where.line());
    const DynShape given = recorder().shape(value.id_in(recorder()));
    if (recorder().node(detail::no_id).scope != state_->scope) {
      failed("is changed in another function than made it; pass its value through the loop or branch, then assign");
    } else if (has_value() && recorder().ok() && !equal(given, *shape(), {.ignore_layout = true})) {
      failed(detail::format("is {}, and cannot become {}", *shape(), given));
    } else if (kind() == ResourceKind::variable && !given.is_array()) {
      failed(detail::format("must be an array, not {}", given));
    } else if (kind() == ResourceKind::tensor_array) {
      if (const auto valid = detail::check_buffer("Resource", given); !valid) recorder().fail(valid.error());
    } else if (kind() == ResourceKind::stack) {
      state_->list = TensorList(value);
    }
    state_->current = value;
    state_->has_value = state_->is_changed = true;
  }

  /// Of a tensor array.
  DynValue read(const Position& position, Location where = Location::current()) const {
    const At at(recorder(), where.file(), where.line());
    if (!is(ResourceKind::tensor_array, "read")) return no_value();
    const Id buffer = value().id_in(recorder());
    return {recorder(), detail::record_row(recorder(), buffer, position.id_in(recorder(), "read", rows(buffer)))};
  }
  void write(const Position& position, const DynValue& element, Location where = Location::current()) {
    const At at(recorder(), where.file(), where.line());
    if (!is(ResourceKind::tensor_array, "write")) return;
    const Id buffer = (has_value() ? value() : room_for(element).buffer()).id_in(recorder());
    const Id place = position.id_in(recorder(), "write", rows(buffer));
    if (!recorder().ok()) return;
    const Id row = detail::checked_element(recorder(), "write", element, detail::row_shape(recorder().shape(buffer)));
    assign({recorder(), detail::record_with_row(recorder(), buffer, place, row)});
  }

  /// Of a stack.
  void push(const DynValue& element, Location where = Location::current()) {
    const At at(recorder(), where.file(), where.line());
    if (is(ResourceKind::stack, "push")) keep((has_value() ? state_->list : room_for(element)).push(element));
  }
  DynValue pop(Location where = Location::current()) {
    const At at(recorder(), where.file(), where.line());
    if (!is(ResourceKind::stack, "pop") || !value().ok()) return no_value();
    const auto [shorter, element] = state_->list.pop();
    keep(shorter);
    return element;
  }

  friend bool operator==(const Resource& lhs, const Resource& rhs) { return &*lhs.state_ == &*rhs.state_; }

 private:
  struct State final : detail::Counted {
    State(const Builder& its_builder, ResourceKind its_kind, std::string_view its_name, std::int64_t its_capacity)
        : builder(its_builder),
          kind(its_kind),
          name(its_name),
          capacity(its_capacity),
          scope(builder.recorder().node(detail::no_id).scope) {}

    Builder builder;
    ResourceKind kind;
    Text name;
    std::int64_t capacity;  // until there is a value
    std::int64_t scope;     // the function that it belongs to
    DynValue initial;
    DynValue current;
    TensorList list;  // of a stack: `current` again, but this may know its length
    bool has_initial = false;
    bool has_value = false;
    bool is_changed = false;
  };

  detail::Recorder& recorder() const { return state_->builder.recorder(); }
  DynValue no_value() const { return {recorder(), detail::no_id}; }
  std::int64_t rows(Id buffer) const { return recorder().ok() ? recorder().shape(buffer).dim(0).size() : 0; }

  DynValue failed(const Text& complaint) const {
    return {recorder(), recorder().fail(detail::error("{} {} {}", {name_of(kind()), name(), complaint}))};
  }

  bool is(ResourceKind wanted, const char* op) const {
    if (kind() != wanted) failed(detail::format("has no {}, which is for a {}", op, name_of(wanted)));
    return recorder().ok();
  }

  TensorList room_for(const DynValue& element) const {
    constexpr detail::kernels::Types none;  // The element has brought its code.
    return TensorList::empty<none>(state_->builder, state_->capacity, recorder().shape(element.id_in(recorder())));
  }

  void keep(const TensorList& list) {
    assign(list.handle());
    state_->list = list;
  }

  detail::Handle<State> state_;
};

/// The tuple of `results` and then the value of each resource that `is_changed`, in order: the root to build with.
inline DynValue with_changed_resources(const Builder& builder, Span<const DynValue> results,
                                       Span<const Resource> resources,
                                       detail::Location where = detail::Location::current()) {
  detail::Recorder& recorder = builder.recorder();
  const detail::Recorder::At at(recorder, where.file(), where.line());
  Dims ids;
  for (const DynValue& result : results) ids.push_back(result.id_in(recorder));
  for (const Resource& resource : resources)
    if (resource.is_changed()) ids.push_back(resource.value().id_in(recorder));
  return {recorder, recorder.add(Opcode::tuple, ids)};
}

}  // namespace xshape
