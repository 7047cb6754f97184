// Records a custom call: an assertion, a routine of LAPACK, one that changes no value, or one for a handler.
#pragma once

#include "xshape/infer/linear_algebra/lapack_call.hpp"
#include "xshape/stablehlo/cholesky.hpp"
#include "xshape/stablehlo/site.hpp"

namespace xshape::detail::stablehlo {

class CustomCallSite : public Site {
 public:
  using Site::Site;

  [[gnu::noinline]] bool run() {
    if (op_.kind == Kind::assertion) return assertion();
    if (op_.has_result_sizes && !take_shapes(0)) return false;
    if (is_identity_target(target_) && operands_.size() == 1) {
      if (target_ != "Sharding") return give(operands_[0]);
      instruction_.shape = operand(0);
    }
    if (!operands_.empty() && (!routine_.empty() || is_older_call())) return routine();
    instruction_.operands = recording_.ids_of(operands_);
    return give(recorder_.add(instruction_));
  }

 private:
  /// {0} in the message stands for the operand after the condition.
  bool assertion() {
    if (operands_.empty()) return fail("an assertion takes a condition");
    if (op_.name == "cstr_require" && !give(operands_[0])) return false;
    Vector<Dims> values = Vector<Dims>::filled(operands_.size(), {});
    for (Index i = values.size() - 1; i >= 0; --i)
      if (!take_numbers(values[i])) return false;
    if (is_deferred_ || !values[0].contains(0)) return true;
    Writer out;
    for (Scanner in(options_.text); in.position() < options_.text.size(); in.advance()) {
      Scanner field = in;
      Index i = 0;
      if (in.peek_raw() == '{' && field.accept('{') && field.integer(i) && i >= 0 && i < values.size() - 1 &&
          field.peek_raw() == '}') {
        write_joined(out, values[i + 1], ",");
        in = field;
      } else {
        out << in.peek_raw();
      }
    }
    return fail(Error(out.text));
  }

  /// Empty if it is none that xshape runs. Two have other names in an export for any platform.
  std::string_view name_of_routine() const {
    if (target_ == "Qr") return "geqrf";
    if (target_ == "ProductOfElementaryHouseholderReflectors") return "orgqr";
    const std::string_view name = routine_in(target_);
    return name == "potrf" || name == "trsm" || lapack_of(op_.attributes).routine != Routine::none ? name : "";
  }

  /// lapack_spotrf or blas_strsm, as JAX 0.4 exports them: their options are their first operands.
  bool is_older_call() const {
    return (target_.size() == 13 && target_.starts_with("lapack_") && target_.ends_with("potrf")) ||
           (target_.size() == 10 && target_.starts_with("blas_") && target_.ends_with("trsm"));
  }

  bool routine() {
    Index rank = 0;
    for (Index i = 0; i < operands_.size(); ++i) rank = larger(rank, operand(i).rank());
    if (!reinterpret(operands_, op_.operand_layouts, rank, Way::to_lapack)) return false;
    if (!(target_.find("trsm") != Text::npos ? solve() : factor())) return false;
    return reinterpret(results, op_.result_layouts, rank, Way::from_lapack);
  }

  enum class Way : bool { to_lapack, from_lapack };

  /// LAPACK reads and writes by columns, whatever layouts the call gives its arrays.
  bool reinterpret(Vector<Item>& items, const Vector<Dims>& layouts, Index rank, Way way) {
    for (Index i = 0; i < smaller(items.size(), layouts.size()) && recorder_.ok(); ++i) {
      const DynShape shape = recording_.shape_of(items[i]);
      Dims from = layouts[i], to = lapack_order(shape.rank(), rank);
      if (!is_permutation(from, shape.rank())) return fail("{} is no layout of {}", {from, shape});
      if (from == to || !shape.is_static()) continue;
      if (way == Way::from_lapack) std::swap(from, to);
      items[i] =
          item_of(recording::with_memory_order({recorder_, recording_.id_of(items[i])}, from, shape.sizes(), to));
    }
    return true;
  }

  /// Drops the first `count` operands, and gives the numbers of the first `wanted`.
  bool take_options(Index count, Index wanted, Dims& options) {
    options = {};
    for (Index i = 0; i < wanted; ++i) {
      Dims number;
      if (!numbers_of(operands_[i], number)) return false;
      options.push_back(number.empty() ? 0 : number[0]);
    }
    operands_ = recording::permute(operands_, range(count, operands_.size()));
    return true;
  }

  /// (a, b), and in some versions a factor for b. It is an op of HLO.
  bool solve() {
    Dims codes{options_["side"] != 'R', options_["uplo"] != 'U', 0, options_["diag"] == 'U'};
    if (options_["trans_x"] == 'T' || options_["trans_x"] == 'C') codes[2] = options_["trans_x"] == 'T' ? 1 : 2;
    if (is_older_call()) {
      if (!has_operands(10) || !take_options(7, 4, codes)) return false;
      operands_ = recording::permute(operands_, {1, 2, 0});
    }
    if (operands_.size() != 3 && !has_operands(2)) return false;
    const Dims matrices = recording_.ids_of(Span<const Item>(operands_).first(2));
    constexpr Transposition turns[] = {Transposition::none, Transposition::transpose, Transposition::adjoint};
    const TriangularSolveOptions how{codes[0] != 0, codes[1] != 0, codes[3] != 0,
                                     turns[larger(0, smaller(codes[2], 2))]};
    const Id x = recorder_.add(Opcode::triangular_solve, matrices, AttributeMap().set(how));
    if (operands_.size() == 2 || !has_static_operands()) return give(x);
    const BareValue factor = recording::spread(value(2), operand(1).sizes());
    return give(recorder_.add(Opcode::multiply, {x, factor.id_in(recorder_)}));
  }

  bool factor() {
    if (routine_ == "potrf" || is_older_call()) return cholesky();
    Routine routine = lapack_of(op_.attributes).routine;
    if (routine == Routine::none) routine = routine_ == "geqrf" ? Routine::geqrf : Routine::orgqr;
    instruction_.annotations = {};
    instruction_.attributes.set(Key::custom_call_target, lapack_target(routine, operand(0).element_type()));
    instruction_.attributes.set(Key::backend_config, options_.spelled_for(routine));
    instruction_.operands = recording_.ids_of(operands_);

    const Vector<DynShape> shapes = recorder_.shapes(instruction_.operands);
    if (const auto fits = rules::check_lapack(routine, options_, shapes, instruction_.shape); !fits)
      return fail(fits.error());
    if (has_unbounded_sizes(instruction_.shape) && !(is_spectral(routine) && options_["mode"] == 'N'))
      instruction_.shape = *rules::any_routine(routine, options_, shapes);
    return give(recorder_.add(instruction_));
  }

  bool cholesky() {
    Dims is_lower{options_["uplo"] != 'U'};
    if (is_older_call() && !(has_operands(4) && take_options(3, 1, is_lower))) return false;
    if (!has_operands(1)) return false;
    const Cholesky factored(value(0), is_lower[0] != 0);
    if (!recorder_.ok()) return true;
    if (const auto fits = rules::check_factorable("potrf", operand(0)); !fits) return fail(fits.error());
    if (has_static_operands()) return give(recording::tuple_of(recorder_, factored.as_potrf()).id_in(recorder_));
    const Id status = placeholder(rules::batch_of(operand(0), {}, ElementType::s32));
    return give(recorder_.add(Opcode::tuple, {factored.factor.id_in(recorder_), status}));
  }

  std::string_view target_ = op_.attributes.get<std::string_view>(Key::custom_call_target);
  LapackOptions options_{op_.attributes.get<std::string_view>(Key::backend_config)};
  std::string_view routine_ = name_of_routine();
};

}  // namespace xshape::detail::stablehlo
