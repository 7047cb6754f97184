// The kernel of a select-and-scatter that adds to the extreme of each window: the derivative of pooling.
#pragma once

#include "xshape/kernels/copy/walk.hpp"
#include "xshape/kernels/kernel.hpp"
#include "xshape/reference/binary.hpp"
#include "xshape/reference/window.hpp"
#include "xshape/simd/dispatch.hpp"

namespace xshape::detail::kernels {

class SelectAndScatterKernel final : public Kernel {
 public:
  static constexpr const char* name = "select and scatter";
  static constexpr bool needs_dense = true;
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::select_and_scatter});

  static constexpr Working working(const Signature& op) {
    const bool serves = op.reducer == Opcode::add && op.order == Order::plain &&
                        (op.direction == Direction::ge || op.direction == Direction::le);
    const bool is_wide = op.result == ElementType::f32 || op.result == ElementType::f64;
    return serves && is_wide && op.operand == op.result ? Working{op.result} : Working{};
  }

  static bool accepts(const Call& call) { return call.operands[0].rank() > 0 && call.operands[1].size() > 0; }

  /// A last dimension that no window spans is the innermost loop, and a first one is shared between threads.
  template <class Scope>
  [[gnu::cold]] SelectAndScatterKernel(Scope, const Call& call)
      : window_(call.attributes.get<Window>()),
        result_(call.results[0]),
        source_(call.operands[1]),
        last_(result_.rank() - 1) {
    const auto is_untouched = [&](Index i) {
      const WindowDim dim = window_[i];
      return dim.size == 1 && dim.stride == 1 && dim.base_dilation == 1 && dim.padding_low == 0 &&
             dim.padding_high == 0;
    };
    if (last_ > 0 && is_untouched(last_)) channels_ = result_.sizes[last_--];
    if (last_ > 0 && is_untouched(0)) items_ = result_.sizes[0];
    Index rows = 1;
    for (Index i = 0; i < last_; ++i) rows *= smaller(window_[i].size, result_.sizes[i]);
    needs = Needs::for_tasks(smaller(2 * items_, result_.size() / elements_in_task),
                             source_.sizes[last_] * Index{sizeof(Positions)} + rows * Index{sizeof(Index)});
    const bool finds_largest = call.comparison.direction == Direction::ge;
    run_ = for_type<Run, Scope::template types<SelectAndScatterKernel>, f32, f64>(result_.type, [=]<class T>(T) -> Run {
      using V = simd::Vec<simd::Baseline<typename Scope::Flags>, T>;
      return finds_largest ? &SelectAndScatterKernel::run_as<V, Direction::ge>
                           : &SelectAndScatterKernel::run_as<V, Direction::le>;
    });
  }

  void run(const Work& work) const override {
    const Range mine = work.share.of(items_);
    const Index item_size = result_.size() / items_;
    auto* columns = reinterpret_cast<Positions*>(work.scratch);
    auto* rows = reinterpret_cast<Index*>(columns + source_.sizes[last_]);
    for (Index i = 0; i < source_.sizes[last_]; ++i)
      columns[i] = reference::coverage(window_[last_], result_.sizes[last_], i).elements;

    Dims lines = reference::first_of(source_.sizes, last_);
    if (items_ > 1) lines[0] = mine.size();
    Range fresh{0, mine.begin * item_size};
    for (Dims line : reference::Indices(lines)) {
      if (items_ > 1) line[0] += mine.begin;
      const Span<const Index> covered{rows, list_rows(line, rows)};
      fresh.begin = fresh.end;
      for (const Index row : covered) fresh.end = larger(fresh.end, row + result_.sizes[last_] * channels_);
      Index start = 0;
      for (Index i = 0; i < last_; ++i) start += line[i] * source_.strides[i];
      (this->*run_)(work, fresh, covered, start);
    }
    (this->*run_)(work, {fresh.end, mine.end * item_size}, {}, 0);
  }

 private:
  using Run = void (SelectAndScatterKernel::*)(const Work&, Range, Span<const Index>, Index) const;

  /// One line of windows, whose source begins at `start`. The `fresh` results get the initial value first: just ahead
  /// of the windows, so that they are still in cache.
  template <class V, Direction keeps, class T = typename V::Lane>
  void run_as(const Work& work, Range fresh, Span<const Index> rows, Index start) const {
    const T* operand = static_cast<const T*>(work.operands[0]);
    T* result = static_cast<T*>(work.results[0]);
    const T initial = *static_cast<const T*>(work.operands[2]);
    for (; fresh.size() >= V::lanes; fresh.begin += V::lanes) V(initial).store(result + fresh.begin);
    for (; fresh.size() > 0; ++fresh.begin) result[fresh.begin] = initial;

    const Index across = source_.strides.back();
    for (Index i = 0; i < source_.sizes[last_] && !rows.empty(); ++i) {
      const auto [first, count, step] = reinterpret_cast<const Positions*>(work.scratch)[i];
      if (count == 0) continue;
      const T* given = static_cast<const T*>(work.operands[1]) + start + i * source_.strides[last_];
      const bool is_side_by_side = across == 1 && rows.size() * count <= INT32_MAX;
      Index channel = 0;
      for (; channel + V::lanes <= channels_ && is_side_by_side; channel += V::lanes) {
        const Index corner = first * channels_ + channel;
        side_by_side<V, keeps>(operand + corner, result + corner, V::load(given + channel), rows, count,
                               step * channels_);
      }
      for (; channel < channels_; ++channel) {
        const Index corner = first * channels_ + channel;
        Index choice = rows[0] + corner;
        T best = operand[choice];
        for (const Index row : rows) {
          for (Index column = 0, at = row + corner; column < count; ++column, at += step * channels_) {
            // Which wins cannot be predicted, so it is worked out with no branch.
            choice += (at - choice) & -Index{!reference::holds(keeps, best, operand[at])};
            best = operand[choice];
          }
        }
        result[choice] += given[channel * across];
      }
    }
  }

  /// The windows of neighbouring channels, which is over twice as quick.
  template <class V, Direction keeps, class T>
  [[gnu::always_inline]] static void side_by_side(const T* operand, T* result, const V& given, Span<const Index> rows,
                                                  Index columns, Index step) {
    using Places = typename V::Mask;
    const Places one = typename Places::Lane{1};
    V best = V::load(operand + rows[0]);
    Places choice = Places::zero(), place = choice;
    for (const Index row : rows) {
      for (Index at = row; at != row + columns * step; at += step, place = place + one) {
        const V next = V::load(operand + at);
        const Places stays = keeps == Direction::ge ? best >= next : best <= next;
        choice = simd::select(stays, choice, place);
        best = simd::select(stays, best, next);
      }
    }
    for (const Index row : rows) {
      for (Index at = row; at != row + columns * step; at += step, choice = choice - one) {
        const V old = V::load(result + at);
        simd::select(choice == Places::zero(), old + given, old).store(result + at);
      }
    }
  }

  /// Where the rows start that the windows of one line cover, in order. Returns how many there are.
  Index list_rows(const Dims& line, Index* rows) const {
    Index count = 1;
    rows[0] = 0;
    for (Index i = last_ - 1; i >= 0; --i) {
      const Positions covered = reference::coverage(window_[i], result_.sizes[i], line[i]).elements;
      for (Index k = covered.count - 1; k >= 0; --k)
        for (Index j = 0; j < count; ++j)
          rows[k * count + j] = rows[j] + (covered.first + k * covered.step) * result_.strides[i];
      count *= covered.count;
    }
    return count;
  }

  Window window_;
  View result_;
  View source_;
  Index last_;  // the dimension along a line of windows
  Index channels_ = 1;
  Index items_ = 1;
  Run run_ = nullptr;
};

}  // namespace xshape::detail::kernels
