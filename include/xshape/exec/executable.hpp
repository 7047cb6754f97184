// `compile` plans a computation once; the Executable runs it many times.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/core/linkage.hpp"
#include "xshape/exec/engine.hpp"
#include "xshape/graph/computation.hpp"
#include "xshape/plan/compile_options.hpp"
#include "xshape/typed/convert.hpp"

#ifndef XSHAPE_SEPARATE
#include "xshape/exec/make_engine.hpp"
#endif

namespace xshape {

class Executable;

namespace detail {

class SizedCall;

inline Result<Executable> executable_of(const Result<Shared<Engine>>& engine);

}  // namespace detail

/// Any number of threads may use one at once. A copy shares the plan, and has a workspace of its own.
class Executable {
 public:
  /// Holds no program: every run is an error.
  Executable() = default;

  Executable(const Executable& other) : engine_(other.engine_) {
    static_cast<void>(reserve_workspace());  // if memory is short, the first run tries again and says so
  }
  Executable(Executable&& other) noexcept : engine_(detail::move(other.engine_)), own_(detail::move(other.own_)) {}
  Executable& operator=(Executable other) noexcept {
    engine_ = detail::move(other.engine_);
    own_ = detail::move(other.own_);
    return *this;
  }

  bool empty() const { return !engine_; }

  /// Without the fixed parameters.
  const ProgramShape& program_shape() const& XSHAPE_LIFETIMEBOUND {
    static const ProgramShape nothing;
    return empty() ? nothing : engine_->program_shape;
  }
  ProgramShape program_shape() && { return program_shape(); }

  /// What a run on dense, row-major inputs needs; any other input adds its own size, rounded up to 64.
  /// With `?` sizes this is 0: ask the Executable that `specialize` gives.
  std::int64_t workspace_bytes() const { return empty() ? 0 : engine_->workspace_bytes; }

  /// There is a view for each array of the parameters and of the result, depth first. Outputs may overlap inputs.
  /// While another thread is using this Executable's workspace, the run allocates one for itself.
  Result<void> run(Span<const LiteralView> inputs, Span<const LiteralView> outputs,
                   const RunOptions& options = {}) const {
    if (empty()) return is_empty();
    return engine_->run(inputs, outputs, Claim(*this).workspace(), options, nullptr);
  }

  /// In the caller's memory, which need not be aligned or initialised, and holds nothing between runs.
  Result<void> run(Span<const LiteralView> inputs, Span<const LiteralView> outputs, Span<std::byte> workspace,
                   const RunOptions& options = {}) const {
    if (empty()) return is_empty();
    return engine_->run(inputs, outputs, {workspace}, options, nullptr);
  }

  /// One argument for each parameter. Allocates the result.
  Result<Literal> run(Span<const Literal> arguments, const RunOptions& options = {}) const {
    if (empty()) return is_empty();
    XSHAPE_RETURN_IF_ERROR(check("run", detail::shapes_of(arguments)));
    return engine_->run(arguments, Claim(*this).workspace(), options);
  }

  /// A run that times each step. The steps and their order are the same each time; one in a loop has its total.
  Result<Vector<StepTime>> profile(Span<const LiteralView> inputs, Span<const LiteralView> outputs,
                                   const RunOptions& options = {}) const {
    if (empty()) return is_empty();
    Vector<StepTime> times;
    XSHAPE_RETURN_IF_ERROR(engine_->run(inputs, outputs, Claim(*this).workspace(), options, &times));
    return times;
  }

  /// How large the outputs are for arguments of these shapes.
  Result<DynShape> result_shape(Span<const DynShape> parameter_shapes) const {
    const auto engine = engine_for("result_shape", parameter_shapes);
    if (!engine) return engine.error();
    return (*engine)->program_shape.result.with_default_layout();
  }

  /// The Executable for arguments of just these shapes: it has no `?`, so its runs never plan.
  Result<Executable> specialize(Span<const DynShape> parameter_shapes) const {
    return detail::executable_of(engine_for("specialize", parameter_shapes));
  }
  /// The same with a size for each name.
  template <class = void>
  Result<Executable> specialize(Span<const Axis> sizes) const {
    const auto shapes = detail::with_named_sizes(program_shape().parameters, sizes);
    if (!shapes) return shapes.error();
    return specialize(*shapes);
  }

  /// A TypedExecutable, if this one takes and gives what the signature says: as<"f32[b,4] -> f32[b,3]">(). Tuples need
  /// not nest alike. It is defined in typed_executable.hpp.
  template <FixedText signature>
  auto as() const;

 private:
  friend detail::SizedCall;
  friend Result<Executable> detail::executable_of(const Result<detail::Shared<detail::Engine>>& engine);

  /// The Executable's own workspace if that is free, or else a new one.
  class Claim {
   public:
    explicit Claim(const Executable& owner)
        : owner_(owner), holds_(!__atomic_test_and_set(&owner.is_busy_, __ATOMIC_ACQUIRE)) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() {
      if (holds_) __atomic_clear(&owner_.is_busy_, __ATOMIC_RELEASE);
    }

    detail::Workspace workspace() { return {{}, holds_ ? &owner_.own_ : &spare_}; }

   private:
    const Executable& owner_;
    bool holds_;
    detail::Block spare_;
  };

  static Error is_empty() { return detail::error("the Executable is empty: get one from compile"); }

  Result<void> check(const char* caller, Span<const DynShape> shapes) const {
    return detail::check_arguments(caller, program_shape().parameters, shapes, true);
  }

  /// The engine has checked the size against the budget that it was compiled with.
  Result<std::byte*> reserve_workspace() { return detail::Workspace{{}, &own_}.at_least(workspace_bytes(), INT64_MAX); }

  Result<detail::Shared<detail::Engine>> engine_for(const char* caller, Span<const DynShape> shapes) const {
    if (empty()) return is_empty();
    XSHAPE_RETURN_IF_ERROR(check(caller, shapes));
    return engine_->specialized(shapes);
  }

  detail::Shared<detail::Engine> engine_;
  mutable detail::Block own_;
  mutable bool is_busy_ = false;
};

inline Result<Executable> detail::executable_of(const Result<Shared<Engine>>& engine) {
  if (!engine) return engine.error();
  Executable result;
  result.engine_ = *engine;
  XSHAPE_RETURN_IF_ERROR(result.reserve_workspace());
  return result;
}

/// The Executable does not refer to the computation. It keeps the kernels of the instruction set now in use.
inline Result<Executable> compile(const Computation& computation, const CompileOptions& options = {}) {
#ifdef XSHAPE_SEPARATE
  return detail::separate::compile(computation, options);
#else
  return detail::executable_of(detail::make_engine(computation, options));
#endif
}

/// Passes an error on.
inline Result<Executable> compile(const Result<Computation>& computation, const CompileOptions& options = {}) {
  return computation ? compile(*computation, options) : computation.error();
}

}  // namespace xshape
