// The kernels of triangular-solve and cholesky. Both are substitution in double precision, eight
// columns at a time. Neither reads the unused triangle.
#pragma once

#include "xshape/kernels/copy/walk.hpp"
#include "xshape/kernels/matrix/loops.hpp"
#include "xshape/literal/heap_storage.hpp"
#include "xshape/reference/linear_algebra/triangular.hpp"

namespace xshape::detail::kernels {

/// Solves `lower` x = b in place. b has `width` columns and a multiple of `height` rows.
struct Substitute {
  static constexpr Index width = 8;
  static constexpr int height = 4;

  template <class Isa>
  [[gnu::always_inline]] static void run(const double* lower, Index step, Index rows, double* x) {
    using V = simd::Vec<Isa, double>;
    constexpr int vectors = width / V::lanes;
    for (Index first = 0; first < rows; first += height, lower += height * step) {
      V sums[height][vectors];
#pragma GCC unroll 16
      for (int i = 0; i < height * vectors; ++i) sums[i / vectors][i % vectors] = V::zero();
      const auto take_row = [&](Index k, int first_taker) __attribute__((always_inline)) {
#pragma GCC unroll 16
        for (int i = first_taker * vectors; i < height * vectors; ++i) {
          V& sum = sums[i / vectors][i % vectors];
          sum = fma(V(lower[i / vectors * step + k]), V::load(x + k * width + i % vectors * V::lanes), sum);
        }
      };
      for (Index k = 0; k < first; ++k) take_row(k, 0);
#pragma GCC unroll 4
      for (int i = 0; i < height; ++i) {
        double* row = x + (first + i) * width;
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v, row += V::lanes)
          ((V::load(row) - sums[i][v]) / lower[i * step + first + i]).store(row);
        take_row(first + i, i + 1);
      }
    }
  }
};

class TriangularKernel : public Kernel {
 protected:
  static constexpr Index width = Substitute::width;

  /// The last two dimensions of a view, perhaps transposed.
  struct Matrices {
    [[gnu::cold]] Matrices(const View& view, bool transposed)
        : batch(reference::first_of(view.sizes, view.rank() - 2), view.strides),
          steps{view.strides[view.rank() - (transposed ? 1 : 2)], view.strides[view.rank() - (transposed ? 2 : 1)]} {}

    void reverse(Index TileSteps::* side, Index length) {
      start += (length - 1) * (steps.*side);
      steps.*side = -(steps.*side);
    }

    /// A function from a row and a column to that element.
    template <class T>
    auto item(T* data, Index number) const {
      return [first = data + start + batch.offset(number), by = steps](Index i, Index j) -> T& {
        return first[i * by.row + j * by.column];
      };
    }

    Walk batch;
    TileSteps steps;
    Index start = 0;
  };

  static constexpr Working float_types(const Signature& op) {
    const ElementType type = widened(op.result);
    return is_floating(op.operand) && (type == ElementType::f32 || type == ElementType::f64) && op.operand == op.result
               ? Working{type}
               : Working{};
  }

  /// The scratch memory holds a lower triangle, and then the columns in hand.
  template <class Scope>
  TriangularKernel(Scope, const Call& call)
      : substitute_(simd::dispatch<typename Scope::Flags>(
            []<class Isa>(Isa) { return simd::entry<typename Isa::Narrower, Substitute>; })),
        is_f64_(real_type(call.results[0].type) == ElementType::f64),
        n_(call.operands[0].sizes.back()),
        rows_(matrix::round_up(is_complex(call.results[0].type) ? 2 * n_ : n_, Substitute::height)),
        step_(rows_ + width),
        items_(call.operands[0].size() / (n_ * n_)) {
    needs.scratch_bytes = saturated(Checked(rows_) * (step_ + width) * Index{sizeof(double)});
  }

  void share(Index tasks, Index columns_in_all) {
    needs.max_parts =
        smaller(tasks, matrix::parts_for(static_cast<double>(n_ * n_ + 256) * static_cast<double>(columns_in_all)));
  }

  void (*substitute_)(const double*, Index, Index, double*);
  bool is_f64_;
  Index n_;
  Index rows_;
  Index step_;
  Index items_;
};

/// Every form of the op is the lower, left one on matrices that are transposed or reversed.
///
/// A complex equation is two real ones. It is first multiplied by a number that makes its diagonal element real, so
/// those are triangular too.
class TriangularSolveKernel final : public TriangularKernel {
 public:
  static constexpr const char* name = "triangular solve";
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::triangular_solve});

  static constexpr Working working(const Signature& op) {
    return is_complex(op.result) && op.operand == op.result ? Working{op.result} : float_types(op);
  }

  template <class Scope>
  [[gnu::cold]] TriangularSolveKernel(Scope scope, const Call& call)
      : TriangularKernel(scope, call),
        options_(call.attributes.get<TriangularSolveOptions>()),
        a_(call.operands[0], reference::transposes_a(options_)),
        b_(call.operands[1], !options_.left_side),
        x_(call.results[0], !options_.left_side),
        columns_(call.results[0].size() / (items_ * n_)) {
    if (!reference::goes_down(options_)) {
      for (Matrices* each : {&a_, &b_, &x_}) each->reverse(&TileSteps::row, n_);
      a_.reverse(&TileSteps::column, n_);
    }
    share(items_ * divide_up(columns_, width), items_ * columns_);
    constexpr Types types = Scope::template types<TriangularSolveKernel>;
    run_ = is_f64_ ? &TriangularSolveKernel::run_as<f64> : &TriangularSolveKernel::run_as<f32>;
    if constexpr (types.contains(ElementType::c64) || types.contains(ElementType::c128))
      if (is_complex(call.results[0].type))
        run_ = is_f64_ ? &TriangularSolveKernel::run_as<Parts<f64>> : &TriangularSolveKernel::run_as<Parts<f32>>;
  }

  void run(const Work& work) const override { (this->*run_)(work); }

 private:
  using Cartesian = reference::Cartesian;

  template <class T>
  struct Parts {
    operator Cartesian() const { return {real, imag}; }

    T real, imag;
  };

  Cartesian coefficient(Cartesian element) const {
    return options_.transpose_a == Transposition::adjoint ? conjugate(element) : element;
  }

  /// What the equation with this element on its diagonal is multiplied by.
  Cartesian turn_for(Cartesian diagonal) const {
    const double size = reference::magnitude(diagonal.real) + reference::magnitude(diagonal.imag);
    if (options_.unit_diagonal || size == 0) return {1};
    return conjugate(coefficient({diagonal.real / size, diagonal.imag / size}));
  }

  template <class T>
  void copy_row(double* lower, Index i, const auto& a) const {
    if constexpr (std::is_floating_point_v<T>) {
      for (Index k = 0; k < i; ++k) lower[i * step_ + k] = a(i, k);
      lower[i * step_ + i] = options_.unit_diagonal ? 1 : a(i, i);
    } else {
      double *first = lower + 2 * i * step_, *second = first + step_;
      const Cartesian turn = turn_for(a(i, i));
      for (Index k = 0; k <= i; ++k) {
        const Cartesian element = k == i && options_.unit_diagonal ? turn : coefficient(a(i, k)) * turn;
        first[2 * k] = second[2 * k + 1] = element.real;
        first[2 * k + 1] = -(second[2 * k] = k == i ? 0 : element.imag);
      }
    }
  }

  template <class T>
  void solve_panel(const double* lower, double* panel, Range columns, const auto& a, const auto& b,
                   const auto& x) const {
    __builtin_memset(panel, 0, static_cast<std::size_t>(rows_ * width) * sizeof(double));
    for (Index i = 0; i < n_; ++i) {
      if constexpr (std::is_floating_point_v<T>) {
        for (Index j = 0; j < columns.size(); ++j) panel[i * width + j] = b(i, columns.begin + j);
      } else {
        const Cartesian turn = turn_for(a(i, i));
        for (Index j = 0; j < columns.size(); ++j) {
          const Cartesian element = turn * b(i, columns.begin + j);
          panel[2 * i * width + j] = element.real;
          panel[(2 * i + 1) * width + j] = element.imag;
        }
      }
    }
    substitute_(lower, step_, rows_, panel);
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j < columns.size(); ++j) {
        if constexpr (std::is_floating_point_v<T>) {
          x(i, columns.begin + j) = static_cast<T>(panel[i * width + j]);
        } else {
          using Part = decltype(T::real);
          x(i, columns.begin + j) = {static_cast<Part>(panel[2 * i * width + j]),
                                     static_cast<Part>(panel[(2 * i + 1) * width + j])};
        }
      }
    }
  }

  template <class T>
  void run_as(const Work& work) const {
    double* lower = reinterpret_cast<double*>(work.scratch);
    double* panel = lower + rows_ * step_;
    for (Index i = std::is_floating_point_v<T> ? n_ : 2 * n_; i < rows_; ++i)
      for (Index k = 0; k <= i; ++k) lower[i * step_ + k] = k == i ? 1 : 0;

    const Index panels = divide_up(columns_, width);
    const Range mine = work.share.of(items_ * panels);
    for (Index task = mine.begin; task < mine.end; ++task) {
      const Index item = task / panels;
      const Range columns = Range{task % panels * width, columns_}.first(width);
      const auto a = a_.item(static_cast<const T*>(work.operands[0]), item);
      const auto b = b_.item(static_cast<const T*>(work.operands[1]), item);
      const auto x = x_.item(static_cast<T*>(work.results[0]), item);
      for (Index i = 0; i < n_ && (task == mine.begin || columns.begin == 0); ++i) copy_row<T>(lower, i, a);
      solve_panel<T>(lower, panel, columns, a, b, x);
    }
  }

  TriangularSolveOptions options_;
  Matrices a_, b_, x_;
  Index columns_;
  void (TriangularSolveKernel::*run_)(const Work&) const = nullptr;
};

/// Left of the diagonal, the next rows of the lower factor solve a system with the rows above them.
class CholeskyKernel final : public TriangularKernel {
 public:
  static constexpr const char* name = "cholesky";
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::cholesky});

  static constexpr Working working(const Signature& op) { return float_types(op); }

  template <class Scope>
  [[gnu::cold]] CholeskyKernel(Scope scope, const Call& call)
      : TriangularKernel(scope, call),
        a_(call.operands[0], !call.attributes.get<bool>(Key::lower, false)),
        factor_(call.results[0], !call.attributes.get<bool>(Key::lower, false)) {
    share(items_, items_ * n_);
  }

  void run(const Work& work) const override { is_f64_ ? run_as<f64>(work) : run_as<f32>(work); }

 private:
  template <class T>
  void run_as(const Work& work) const {
    double* lower = reinterpret_cast<double*>(work.scratch);
    const Range mine = work.share.of(items_);
    for (Index item = mine.begin; item < mine.end; ++item) {
      const auto a = a_.item(static_cast<const T*>(work.operands[0]), item);
      const auto factor = factor_.item(static_cast<T*>(work.results[0]), item);
      for (Index i = 0; i < n_; ++i)
        for (Index j = 0; j <= i; ++j) lower[i * step_ + j] = a(i, j);
      const bool exists = factorize(lower, lower + rows_ * step_);
      const auto entry = [&](Index i, Index j) { return j <= i ? lower[i * step_ + j] : 0; };
      for (Index i = 0; i < n_; ++i)
        for (Index j = 0; j < n_; ++j) factor(i, j) = static_cast<T>(exists ? entry(i, j) : reference::not_a_number);
    }
  }

  /// In place. False unless the matrix is positive definite.
  bool factorize(double* lower, double* panel) const {
    for (Index first = 0; first < n_; first += width) {
      const Index count = smaller(width, n_ - first);
      double* rows = lower + first * step_;
      for (Index k = 0; k < first; ++k)
        for (Index i = 0; i < width; ++i) panel[k * width + i] = i < count ? rows[i * step_ + k] : 0;
      substitute_(lower, step_, first, panel);
      for (Index i = 0; i < count; ++i) {
        double* row = rows + i * step_;
        double sums[width] = {};
        for (Index k = 0; k < first; ++k) {
          row[k] = panel[k * width + i];
#pragma GCC unroll 8
          for (Index j = 0; j < width; ++j) sums[j] += panel[k * width + i] * panel[k * width + j];
        }
        for (Index j = 0; j <= i; ++j) {
          const double* above = rows + j * step_;
          double rest = row[first + j] - sums[j];
          for (Index k = first; k < first + j; ++k) rest -= row[k] * above[k];
          if (j == i && !(rest > 0)) return false;
          row[first + j] = j == i ? reference::square_root(rest) : rest / above[first + j];
        }
      }
    }
    return true;
  }

  Matrices a_, factor_;
};

}  // namespace xshape::detail::kernels
