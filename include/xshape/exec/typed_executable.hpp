// An Executable that keeps the types of its parameters and its result, so that the compiler checks each call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "xshape/exec/sized_call.hpp"
#include "xshape/tensor/arguments.hpp"
#include "xshape/tensor/compute_into.hpp"

namespace xshape {
namespace detail {

/// A C++ scalar takes the element type of its parameter, unless it would lose its fraction.
template <class Parameter, class Argument>
concept scalar_for = element<Argument> && static_array_shape<Parameter> && Parameter::rank() == 0 &&
                     (std::is_integral_v<Argument> || is_one_of(Parameter::element_type(), inexact_kinds));

/// The result's shape, from the types of the arguments.
template <class Gives, class Parameters, class... Arguments>
struct TypedCall;

template <class Gives, class... Parameters, class... Arguments>
struct TypedCall<Gives, Tuple<Parameters...>, Arguments...> {
  static constexpr Result<DynShape> get() {
    if constexpr (sizeof...(Arguments) != sizeof...(Parameters)) {
      return error("run: the function takes {}, but {} arguments were given",
                   {DynShape(Tuple<Parameters...>{}), std::int64_t{sizeof...(Arguments)}});
    } else {
      Bindings names("argument");
      Result<void> status;
      [[maybe_unused]] std::int64_t place = 0;
      static_cast<void>(((status = check<Parameters, Arguments>(names, place++)).ok() && ...));
      if (!status) return status.error();
      return names.value_of(DynShape(Gives{})).with_default_layout();
    }
  }

  template <class Parameter, class Argument>
  static constexpr Result<void> check([[maybe_unused]] Bindings& names, [[maybe_unused]] std::int64_t place) {
    if constexpr (scalar_for<Parameter, Argument>) {
      return {};
    } else if constexpr (requires { requires static_operand<Argument> && use_of<Argument> <= Use::tensor; }) {
      return match_argument("run", names, Parameter{}, form_t<Argument>{}, place);
    } else {
      return error("run: argument {} must be a tensor or a view {}", {place, DynShape(Parameter{})});
    }
  }
};

template <class Parameter, class Argument>
decltype(auto) as_input(const Argument& argument) {
  if constexpr (scalar_for<Parameter, Argument>) {
    return cast<Shape<typename Parameter::value_type>>(argument);
  } else if constexpr (tiled_view<Argument>) {
    return argument.untiled();
  } else {
    return (argument);
  }
}

/// Tensors of the sizes of the call's next outputs, whose elements are not set.
template <class Form>
tensor_t<Form> blank_results(const SizedCall& call, std::int64_t& next) {
  if constexpr (static_array_shape<Form>) {
    return tensor_t<Form>(Blank{}, call.sizes(next++));
  } else {
    return [&]<class... Members>(Tuple<Members...>) {
      return tensor_t<Form>{blank_results<Members>(call, next)...};
    }(Form{});
  }
}

}  // namespace detail

/// `xs::compile(function, shapes...)` and `Executable::as` make one. The names in its shapes are variables of each
/// call, as those of `match` are. Like an op on tensors, a call throws what only the sizes show.
template <static_operand Gives, static_shape... Parameters>
class TypedExecutable {
  template <class... Arguments>
  using Call = detail::TypedCall<shape_of_t<Gives>, Tuple<Parameters...>, Arguments...>;

 public:
  /// Holds no program: every call is an error.
  TypedExecutable() = default;

  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    if constexpr (detail::summary<Call<Arguments...>>.ok) {
      return detail::like<Gives>(with_call(&results_of<detail::expand_t<Call<Arguments...>>>, arguments...));
    } else {
      return detail::Refuse{}.operator shape_error<detail::sentence<Call<Arguments...>>>*();
    }
  }

  /// For RunOptions, a workspace of one's own, or a profile.
  const Executable& executable() const XSHAPE_LIFETIMEBOUND { return executable_; }

  // The rest is for the library's own use.

  static Result<TypedExecutable> checked(const char* caller, Result<Executable> executable) {
    if (!executable) return executable.error();
    TypedExecutable typed;
    typed.executable_ = detail::move(*executable);
    typed.declared_ = detail::ProgramArrays({.parameters = {DynShape(Parameters{})...}, .result = shape_of_t<Gives>{}});
    const detail::ProgramArrays actual(typed.executable_.program_shape());
    XSHAPE_RETURN_IF_ERROR(detail::check_signature(caller, typed.declared_, actual));
    return typed;
  }

  template <class... Arguments>
  auto with_call(const auto& use, const Arguments&... arguments) const {
    const auto on_arrays = [&](const auto&... arrays) {
      const auto inputs = detail::gathered<false>(arrays...);
      return use(detail::SizedCall(executable_, declared_, inputs));
    };
    return on_arrays(detail::as_input<Parameters>(arguments)...);
  }

  template <class Form>
  static tensor_t<Form> results_of(const detail::SizedCall& call) {
    std::int64_t next = 0;
    tensor_t<Form> results = detail::blank_results<Form>(call, next);
    call.run(detail::gathered<true>(results));
    return results;
  }

 private:
  Executable executable_;
  detail::ProgramArrays declared_;
};

namespace detail {

/// A target of the result's own sizes is written where it lies.
template <class Gives, class... Parameters, class... Arguments>
  requires(summary<TypedCall<form_t<Gives>, Tuple<Parameters...>, Arguments...>>.ok)
struct Computing<TypedExecutable<Gives, Parameters...>, Arguments...> {
  using Typed = TypedExecutable<Gives, Parameters...>;
  using Form = expand_t<TypedCall<form_t<Gives>, Tuple<Parameters...>, Arguments...>>;
  using Result = tensor_t<Form>;

  template <class Target>
  static void into(Target& target, const Typed& typed, const Arguments&... arguments) {
    const auto write = [&](const SizedCall& call) {
      const auto outputs = gathered<true>(target);
      bool has_own_sizes = true;
      for (std::int64_t i = 0; i < outputs.size(); ++i) has_own_sizes &= outputs.data()[i].sizes == call.sizes(i);
      has_own_sizes ? call.run(outputs) : store_in(target, Typed::template results_of<Form>(call));
    };
    typed.with_call(write, arguments...);
  }
};

/// The tuple of its parameters.
template <FixedText text>
struct WholeSignature {
  static constexpr Result<DynShape> get() {
    const Result<CallPattern> signature = parse_signature(text.view(), "as");
    if (!signature) return signature.error();
    if (const Text whole(text.view()); !whole.contains("->")) return error("as: signature {} has no result", {whole});
    Vector<DynShape> parameters;
    for (const ShapePattern& each : signature->parameters) {
      if (each.has_variables())
        return error("as: an Executable has one element type and rank, not {}", {text_of(each)});
      parameters.push_back(each.shape);
    }
    return DynShape::tuple(parameters);
  }
};

}  // namespace detail

template <FixedText signature>
auto Executable::as() const {
  using Whole = detail::WholeSignature<signature>;
  if constexpr (detail::summary<Whole>.ok) {
    return [&]<class... Parameters>(Tuple<Parameters...>) {
      return TypedExecutable<detail::expand_t<detail::SignaturePart<signature, -1>>, Parameters...>::checked("as",
                                                                                                             *this);
    }(detail::expand_t<Whole>{});
  } else {
    return detail::Refuse{}.operator shape_error<detail::sentence<Whole>>*();
  }
}

}  // namespace xshape
