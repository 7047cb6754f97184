// Ops on data, computed at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "xshape/everyday/reductions.hpp"
#include "xshape/reference/replicas.hpp"
#include "xshape/tensor/callee.hpp"
#include "xshape/tensor/compute.hpp"
#include "xshape/tensor/control.hpp"
#include "xshape/tensor/indices.hpp"
#include "xshape/tensor/inlined/choose.hpp"
#include "xshape/tensor/loops/on_terms.hpp"
#include "xshape/tensor/names.hpp"
#include "xshape/tensor/outline.hpp"
#include "xshape/tensor/product.hpp"
#include "xshape/tensor/user_kernel.hpp"

namespace xshape::detail {

template <class Fs>
inline constexpr reference::Comparison comparator_of{};
template <class F, class... Others>
inline constexpr reference::Comparison comparator_of<Functions<F, Others...>> = comparison_of<F>;

template <class Form>
inline constexpr bool has_bounds_or_names = false;
template <class T, Dim... sizes>
inline constexpr bool has_bounds_or_names<Shape<T, sizes...>> = ((sizes.is_bounded() || sizes.is_named()) || ...);

template <class Form>
inline constexpr bool is_flat_tuple = false;
template <static_array_shape... Forms>
inline constexpr bool is_flat_tuple<Tuple<Forms...>> = sizeof...(Forms) > 0;

template <class Form>
inline constexpr bool has_byte_floats = false;
template <static_array_shape Form>
inline constexpr bool has_byte_floats<Form> =
    is_floating(Form::element_type()) && byte_width(Form::element_type()) == 1;

/// A kernel's program for those is long enough to need the heap.
template <class C, class Form = decltype(C::form())>
inline constexpr bool has_few_byte_floats = false;
template <class Maker, class Applieds, class... Operands, class Form>
inline constexpr bool has_few_byte_floats<Call<Maker, Applieds, Operands...>, Form> =
    inlined::is_small<Form> && (inlined::is_small<form_t<Operands>> && ...) &&
    (has_byte_floats<Form> || ... || has_byte_floats<form_t<Operands>>);

/// How a call on data runs. Those after `general` need no rule at run time.
enum class Route : std::uint8_t {
  on_stored_terms,  // within `fuse`: its operands are stored, and it takes one of the others
  general,          // by its steps, a kernel or the evaluator
  on_terms,         // within `fuse`: it makes a larger term
  inlined,          // on small static tensors
  loop,             // a term of one node
  product,          // of two matrices
  fused,            // a composite, as one term
};

template <class C, class... Operands>
constexpr Route route_of() {
  using Rule = typename C::Rule;
  if constexpr (loops::call_on_terms<C, Operands...>) {
    return loops::on_terms_t<C>::is_direct() ? Route::on_terms : Route::on_stored_terms;
  } else if constexpr (defined_by_user<Rule>) {
    return Route::general;
  } else if constexpr (inlined::suits<C, Operands...>()) {
    return Route::inlined;
  } else if constexpr (Rule::is_fused) {
    return !(inlined::is_small<form_t<Operands>> && ...) && loops::has_plain_types<C, Operands...>() ? Route::fused
                                                                                                     : Route::general;
  } else if constexpr (!primitive<Rule> && C::is_settled()) {  // Its steps may be inlined.
    return Route::general;
  } else if constexpr (loops::is_term<C, Operands...>()) {
    return Route::loop;
  } else {
    return is_matrix_product<C, Operands...>() ? Route::product : Route::general;
  }
}

template <>
struct Backend<Use::tensor> {
  using Dynamic = Result<Literal>;

  template <class T>
  static constexpr Dynamic erase(const T& value) {
    return to_literal(value);
  }

  static constexpr Dynamic element(const Dynamic& tuple, std::int64_t i) { return member_of(tuple, i); }

  static constexpr Dynamic tuple_of(std::int64_t count, const auto& make) {
    Vector<Literal> all;
    for (std::int64_t i = 0; i < count; ++i) {
      Dynamic member = make(i);
      if (!member.ok()) return member;
      all.push_back(detail::move(*member));
    }
    return Literal::tuple(detail::move(all));
  }

  static constexpr auto without_derivative(const auto& value) { return value; }

  /// For floats. An error is not within.
  template <class X>
  static constexpr bool are_within(const X& x, double low, double high) {
    if constexpr (tensor_like<X>) {
      using T = typename X::value_type;
      bool holds = true;
      for (const T each : x) holds &= (each >= static_cast<T>(low)) & (each <= static_cast<T>(high));
      return holds;
    } else {
      return count_in(xshape::all((x >= low) & (x <= high))) != 0;
    }
  }

  // These two are for `scan`. An error counts as 0.
  static constexpr s32 count_in(const auto& scalar) {
    const Result<s32> count = scalar_of<s32>(scalar);
    return count.ok() ? *count : 0;
  }

  template <class Rows, class Row>
  static constexpr auto store_row(Rows& rows, std::int64_t i, const Row& row) {
    if constexpr (has_members<Rows>) {
      [&]<std::size_t... k>(std::index_sequence<k...>) {
        (store_row(member_at<k>(rows), i, member_at<k>(row)), ...);
      }(std::make_index_sequence<member_count<form_t<Rows>>>{});
    } else if constexpr (tensor_like<Rows>) {
      brief_view(rows).template take<0>(i) = row;
    } else if constexpr (loops::lazy<Rows>) {
      Rows::note_assignment();
    } else if (const Dynamic given = to_literal(row); !given.ok()) {
      static_cast<Dynamic&>(rows) = given;
    } else if (rows.ok()) {
      const Vector<View> sources = given->leaves();
      const View* from = sources.data();
      for (const View& to : rows->leaves()) copy_elements(*from++, picked(part(to, 0, {i}), range(1, to.rank())));
    }
  }

  /// For `lu`: the factors are made of zeros, and of two copies of what getrf gave.
  static auto unpacked_lu(const auto& pivots, auto... factors) {
    DynShape shapes[4];
    if (read_shapes(shapes, pivots, factors...)) {
      Viewable held;
      View views[4];
      View* next = views;
      static_cast<void>((held.show(pivots, {}, *next++) && ... && held.show(factors, {}, *next++)));
      reference::unpack_lu(views[0], views[1], views[2], views[3]);
    }
    return std::tuple{detail::move(factors)...};
  }

  template <class Form>
  static constexpr auto dress(Dynamic value) {
    return cast<Form>(detail::move(value));
  }

  template <class C, class... Operands>
  static constexpr bool is_direct = route_of<C, Operands...>() > Route::general;

  template <class C, class... Operands>
  static constexpr auto run_directly(const Operands&... operands) {
    constexpr Route route = route_of<C, Operands...>();
    constexpr std::index_sequence_for<Operands...> each;
    if constexpr (route == Route::inlined) {
      return inlined::run<C>(each, operands...);
    } else if constexpr (route == Route::on_terms) {
      return loops::on_terms_t<C>::run_directly(operands...);
    } else if constexpr (route == Route::loop) {
      return loops::tensor_of<tensor_t<decltype(C::form())>, loops::way_t<C, Operands...>>(
          loops::term_for<C>(each, operands...));
    } else if constexpr (route == Route::product) {
      return multiplied<tensor_t<decltype(C::form())>>(MatrixProduct<C, Operands...>(operands...));
    } else {
      loops::TermKeeper keeper;
      return cast<decltype(C::form())>(
          loops::finished<loops::way_t<C, Operands...>>(loops::composed_on<C>(each, keeper, operands...)));
    }
  }

  template <class C, bool is_resolved = false, class... Operands>
  static constexpr auto run(Location, [[maybe_unused]] const typename C::Rule& rule,
                            [[maybe_unused]] const auto& functions, const Operands&... operands) {
    using Form = decltype(C::form());
    if constexpr (is_direct<C, Operands...>) {
      return run_directly<C>(operands...);
    } else if constexpr (route_of<C, Operands...>() == Route::on_stored_terms) {
      return loops::on_terms_t<C>::run(rule, functions, operands...);
    } else if constexpr (!is_resolved && needs_resolving<C, Operands...>) {
      return run<C, true>({}, resolved(rule, operands...), functions, operands...);
    } else if constexpr (!is_resolved && takes_names<typename C::Rule>) {
      typename C::Rule numbered = rule;
      if (const auto taken = take_names_from(numbered, operands...); !taken) return dress<Form>(taken.error());
      return run<C, true>({}, numbered, functions, operands...);
    } else if constexpr (!primitive<typename C::Rule>) {
      return composed<C, Form>(std::index_sequence_for<Operands...>{}, rule, functions, operands...);
    } else if constexpr (is_structural<typename C::Rule>) {
      if constexpr (!C::is_static)
        if (const auto shape = result_shape<C>(rule, functions, operands...); !shape) return dress<Form>(shape.error());
      if constexpr (C::is_static && (is_named<form_t<Operands>> || ...))
        with_names_checked<C, Unknown>(DynShape(), operands...).value();
      return run_structural<C, Form>(rule, functions, operands...);
    } else if constexpr (C::Rule::opcode == Opcode::set_dimension_size) {
      return dress<Form>(resized<C, Form>(rule, functions, operands...));
    } else if constexpr (static_array_shape<Form>) {
      if (__builtin_is_constant_evaluated()) return dress<Form>(computed_as_literal<C>(rule, functions, operands...));
      return computed<C, Form>(rule, functions, operands...);
    } else {
      if constexpr (C::is_settled() && is_flat_tuple<Form>)
        if (!__builtin_is_constant_evaluated()) return computed_tuple<C>(Form{}, rule, functions, operands...);
      return dress<Form>(computed_as_literal<C>(rule, functions, operands...));
    }
  }

  /// For the sizes that the operands have now.
  template <class C, class... Operands>
  static constexpr Result<DynShape> result_shape([[maybe_unused]] const typename C::Rule& rule,
                                                 [[maybe_unused]] const auto& functions,
                                                 [[maybe_unused]] const Operands&... operands) {
    if constexpr (C::is_settled()) {
      return DynShape(C::form());
    } else if constexpr ((is_named<decltype(C::form())> || ... || is_named<form_t<Operands>>)) {
      return with_names_checked<C, decltype(C::form())>(
          Backend<Use::shape>::infer<C>(rule, functions, typename C::Inputs(operands...)), operands...);
    } else {
      return Backend<Use::shape>::infer<C>(rule, functions, typename C::Inputs(operands...));
    }
  }

  /// A primitive, into dense arrays of its result's sizes. They overlap no operand.
  template <class C>
  static constexpr Result<void> compute(Span<const View> results, [[maybe_unused]] const typename C::Rule& rule,
                                        const auto& functions, const auto&... operands) {
    if constexpr (defined_by_user<typename C::Rule>) {
      return run_user_kernel<C>(rule, results, operands...);
    } else if constexpr (has_constant_attributes<C>()) {
      return compute_with<C>(constant_attributes<C>.attributes, operand_types<C>.of, results, functions, operands...);
    } else {
      const typename C::Inputs inputs(operands...);
      LocalAttributes attributes;
      if constexpr (inlined::calls_lapack<C>) {
        attributes.set(Key::routine, as_numbers(C::Rule::call));
      } else {
        rule.describe(attributes, inputs.shapes);
      }
      if constexpr (involves_replicas(C::Rule::opcode)) {
        Vector<DynShape> shapes;
        for (const View& result : results) shapes.push_back(result.shape());
        XSHAPE_RETURN_IF_ERROR(check_one_replica(C::Rule::opcode, attributes, inputs.shapes, DynShape::tuple(shapes)));
      }
      return compute_with<C>(attributes, OperandTypes<C::Inputs::count>(inputs.shapes).of, results, functions,
                             operands...);
    }
  }

 private:
  template <class Result>
  static constexpr Result multiplied(const auto& product) {
    Result result = loops::blank<Result>(product.sizes());
    product.store(result.data());
    return result;
  }

  template <class C, class... Fs>
  static constexpr Result<void> compute_with(Attributes attributes, const ElementType* types, Span<const View> results,
                                             [[maybe_unused]] const Functions<Fs...>& functions,
                                             const auto&... operands) {
    Viewable held[sizeof...(operands)];
    View views[sizeof...(operands)];
    Result<void> status;
    int i = 0;
    static_cast<void>(((status = held[i].show(operands, types[i], views[i]), ++i, status.ok()) && ...));
    if (!status.ok() || !reference::has_elements(results)) return status;

    constexpr Opcode opcode = C::Rule::opcode;
    constexpr Opcode reducer =
        opcode == Opcode::map || opcode == Opcode::sort ? Opcode::call : reducer_of<Functions<Fs...>>;
    constexpr kernels::Reach reach = reach_of<C>(reducer, comparator_of<Functions<Fs...>>);
    reference::Call call{opcode, attributes, {views, sizeof...(operands)}, results, reducer};
    call.comparison = comparator_of<Functions<Fs...>>;
    if constexpr (sizeof...(Fs) == 0 && has_few_byte_floats<C>) {
      return run_reference(evaluator_within<reach>, call);
    } else if constexpr (sizeof...(Fs) == (reducer == Opcode::call ? 0 : 1)) {
      return run_call<reach>(call);
    } else {
      return [&]<std::size_t... f>(std::index_sequence<f...>) {
        std::tuple callees{ScalarFunction<typename C::template Function<f>, Fs>(functions.template get<f>())...};
        reference::Callee* const pointers[] = {&std::get<f>(callees)...};
        call.callees = pointers;
        return run_call<reach>(call);
      }(std::index_sequence_for<Fs...>{});
    }
  }

  template <class C, class Form>
  [[gnu::noinline]] static tensor_t<Form> computed(const typename C::Rule& rule, const auto& functions,
                                                   const auto&... operands) {
    tensor_t<Form> result = blank<C, Form>(rule, functions, operands...);
    const View view = brief_view(result);
    compute<C>({&view, 1}, rule, functions, operands...).value();
    return result;
  }

  template <class C, class... Forms>
  static std::tuple<tensor_t<Forms>...> computed_tuple(Tuple<Forms...>, const auto&... call) {
    std::tuple<tensor_t<Forms>...> results{(void(Forms{}), Blank{})...};
    with_members(results, [&](const auto&... each) { compute<C>({View(brief_view(each))...}, call...).value(); });
    return results;
  }

  template <class C, class Form>
  static tensor_t<Form> blank([[maybe_unused]] const auto&... call) {
    if constexpr (C::is_settled()) {
      return tensor_t<Form>(Blank{});
    } else {
      return tensor_t<Form>(Blank{}, result_shape<C>(call...)->sizes());
    }
  }

  template <class C>
  static constexpr Dynamic computed_as_literal(const typename C::Rule& rule, const auto& functions,
                                               const auto&... operands) {
    const Result<DynShape> shape = result_shape<C>(rule, functions, operands...);
    if (!shape) return shape.error();
    for (const DynShape& array : leaves(*shape))
      if (!has_values(array.element_type()) || !array.is_static())
        return error("{}: the result {} is a shape that no data can have", {C::Rule::name, *shape});
    Result<Literal> result = Literal::zeros(*shape);
    if (!result) return result;
    const Vector<View> views = result->leaves();
    XSHAPE_RETURN_IF_ERROR(compute<C>(views, rule, functions, operands...));
    return result;
  }

  /// The operands keep their types, and so does each step.
  template <class C, class Form, std::size_t... i, class... Operands>
  static constexpr tensor_t<Form> composed(std::index_sequence<i...>, const typename C::Rule& rule,
                                           const auto& functions, const Operands&... operands) {
    if constexpr (!C::is_settled())
      if (const auto shape = result_shape<C>(rule, functions, operands...); !shape) return dress<Form>(shape.error());
    if constexpr (requires { C::Rule::indexed_axis; })
      if (!are_indices_inside<typename C::Rule>(operands...))
        return dress<Form>(index_outside<typename C::Rule>(operands...));
    if constexpr (std::is_same_v<decltype(rule.compose(adopted<C, i>(operands...)...)), tensor_t<Form>>) {
      return rule.compose(adopted<C, i>(operands...)...);
    } else {
      return cast<Form>(rule.compose(adopted<C, i>(operands...)...));
    }
  }

  /// Operand i of a composite. A C++ scalar becomes an array, and a bounded or named size a `dyn` one: data has its
  /// own sizes, and the names have been checked.
  template <class C, std::size_t i, class... Operands>
  static constexpr decltype(auto) adopted(const Operands&... operands) {
    using Given = nth_t<i, Operands...>;
    const Given& given = nth<i>(operands...);
    if constexpr (use_of<Given> == Use::scalar && C::has_static_operands) {
      return copy_as<Tensor<native_t<operand_type<C, i>>>>(given);
    } else if constexpr (use_of<Given> == Use::scalar) {
      const typename C::Inputs inputs(operands...);
      return scalar_literal(given, inputs.shapes[i].element_type());
    } else if constexpr (tiled_view<Given>) {
      return [&]<class T, Dim... sizes>(Shape<T, sizes...>) {
        return cast<Shape<T, (sizes.is_static() ? sizes : dyn)...>>(given.untiled());
      }(form_t<Given>{});
    } else if constexpr (has_bounds_or_names<form_t<Given>>) {
      return [&]<class T, Dim... sizes>(Shape<T, sizes...>) {
        using Unbounded = TensorView<const typename Given::value_type, (sizes.is_static() ? sizes : dyn)...>;
        return Unbounded(Blank{}, given.data(), given.dims(), brief_view(given).strides());
      }(form_t<Given>{});
    } else {
      return given;
    }
  }

  /// A tensor holds just the elements below its size. Those that a larger size brings back are zero.
  template <class C, class Form>
  static constexpr Dynamic resized(const typename C::Rule& rule, const auto& functions, const auto& operand,
                                   const auto& size) {
    Result<DynShape> shape = result_shape<C>(rule, functions, operand, size);
    if (!shape) return shape.error();
    Dim bound = shape->dim(rule.dimension);
    if constexpr (C::is_static)
      if (Form::dim(rule.dimension).is_bounded()) bound = Form::dim(rule.dimension);
    const std::int64_t count = *scalar_of<std::int64_t>(size);
    if (!bound.admits(count))
      return error("set-dimension-size: size {} is outside 0 to {}, the bound of dimension {} of {}",
                   {count, bound.size(), rule.dimension, *shape_of(operand)});
    const Dynamic whole = to_literal(operand);
    View from = whole->view();
    Dims sizes = from.sizes;
    sizes[rule.dimension] = count;
    Literal result(DynShape(from.type, sizes));
    View to = result.view();
    from.sizes[rule.dimension] = to.sizes[rule.dimension] = smaller(count, from.sizes[rule.dimension]);
    copy_elements(from, to);
    return result;
  }
};

}  // namespace xshape::detail
