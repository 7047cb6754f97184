// The values of the reference walk. They are shared, so a tuple op copies no data and the last use frees it.
#pragma once

#include <cstdint>

#include "xshape/literal/handle.hpp"
#include "xshape/literal/literal.hpp"
#include "xshape/literal/memory_budget.hpp"

namespace xshape::detail::walk {

/// A view, and which of its sizes were chosen at run time: bit i is for dimension i.
struct SizedView : View {
  bool is_chosen(Index dimension) const { return (chosen >> dimension & 1) != 0; }

  std::uint64_t chosen = 0;
};

inline std::uint64_t bounded_dimensions(const DynShape& array) {
  std::uint64_t bits = 0;
  for (Index i = 0; i < array.rank(); ++i)
    if (array.dims()[i].is_bounded()) bits |= std::uint64_t{1} << i;
  return bits;
}

struct Stored;
using Value = Handle<Stored>;

/// A dense array at its actual sizes, a tuple or a token.
struct Stored final : Counted {
  Stored() = default;
  Stored(const Stored&) = delete;
  Stored& operator=(const Stored&) = delete;
  ~Stored() override {
    if (budget != nullptr) budget->give_back(owned.bytes().size());
  }

  bool is_array() const { return info(view.type).kind != no_kind; }

  SizedView view{{ElementType::tuple}};
  Vector<Value> elements;
  Literal owned;                   // unless the data is an argument's or a constant's
  MemoryBudget* budget = nullptr;  // which `owned` is charged to
  Index constant = -1;             // its number in the module, if it is one
  // While a Backlog has it:
  Index instruction = -1;
  bool is_awaited = false;  // and has no elements yet
};

inline Value tuple_of(Vector<Value> elements) {
  Value tuple(new Stored);
  tuple->elements = detail::move(elements);
  return tuple;
}

inline Value borrowed(const View& view, std::uint64_t chosen = 0) {
  Value value(new Stored);
  value->view = {view, chosen};
  return value;
}

/// It takes the first of the arrays.
inline Value borrowed(Span<const View>& arrays, const DynShape& declared) {
  if (declared.is_array()) return borrowed(std::exchange(arrays, arrays.subspan(1))[0], bounded_dimensions(declared));
  if (!declared.is_tuple()) return borrowed(View{declared.element_type()});
  Vector<Value> elements;
  for (const DynShape& element : declared.elements()) elements.push_back(borrowed(arrays, element));
  return tuple_of(detail::move(elements));
}

/// With no elements yet. A bounded size is taken as the actual one, which was chosen at run time if it `is_marked`.
inline Value outline(const DynShape& shape, bool is_marked) {
  if (!shape.is_tuple())
    return borrowed(View{shape.element_type(), nullptr, shape.sizes()}, is_marked ? bounded_dimensions(shape) : 0);
  Vector<Value> elements;
  for (const DynShape& element : shape.elements()) elements.push_back(outline(element, is_marked));
  return tuple_of(detail::move(elements));
}

/// Fills an outline with zeros.
inline Result<void> allocate(Stored& value, MemoryBudget& budget) {
  for (const Value& element : value.elements) XSHAPE_RETURN_IF_ERROR(allocate(*element, budget));
  if (!value.is_array()) return {};
  Checked bytes = value.view.sizes.contains(0) ? 0 : byte_width(value.view.type);
  for (const Index size : value.view.sizes) bytes *= size;
  XSHAPE_RETURN_IF_ERROR(budget.take(bytes));
  Result<Literal> zeros = Literal::zeros(value.view.shape());
  if (!zeros) return zeros.error();
  value.owned = detail::move(*zeros);
  value.budget = &budget;
  value.view = {value.owned.view(), value.view.chosen};
  return {};
}

/// Depth first.
template <class Views>
void append_views(const Stored& value, Views& views) {
  if (value.is_array()) views.push_back(value.view);
  for (const Value& element : value.elements) append_views(*element, views);
}

/// Takes the data that the value owns; its view then shows the literal's. What is borrowed or repeated is copied.
inline Result<Literal> to_literal(Stored& value, MemoryBudget& budget) {
  if (value.view.type == ElementType::tuple) {
    Vector<Literal> elements;
    for (const Value& element : value.elements) {
      Result<Literal> part = to_literal(*element, budget);
      if (!part) return part;
      elements.push_back(detail::move(*part));
    }
    return Literal::tuple(detail::move(elements));
  }
  if (!value.is_array()) return Literal(DynShape(value.view.type));
  if (value.budget != nullptr) {
    value.budget = nullptr;
    return detail::move(value.owned);
  }
  XSHAPE_RETURN_IF_ERROR(budget.take(Checked(value.view.size()) * byte_width(value.view.type)));
  return Literal(value.view);
}

}  // namespace xshape::detail::walk
