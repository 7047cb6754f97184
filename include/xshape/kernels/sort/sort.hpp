// The kernel of a sort whose comparator only compares the elements of the first operand.
#pragma once

#include "xshape/kernels/copy/places.hpp"
#include "xshape/kernels/kernel.hpp"
#include "xshape/kernels/sort/keys.hpp"
#include "xshape/reference/sort.hpp"

namespace xshape::detail::kernels {

/// There may be one more operand than results. The first then gives the order, and is not itself moved.
class SortKernel final : public Kernel {
 public:
  static constexpr const char* name = "sort";
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::sort});

  static constexpr Working working(const Signature& op) {
    const bool is_strict =
        op.order != Order::unknown && (op.direction == Direction::lt || op.direction == Direction::gt);
    return is_strict && Ranking::supports(op.operand) ? Working{op.operand, op.result} : Working{};
  }

  static bool accepts(const Call& call) {
    const Index first_moved = call.operands.size() - call.results.size();
    for (Index i = 0; i < call.results.size(); ++i)
      if (call.operands[first_moved + i].type != call.results[i].type) return false;
    return call.operands[0].sizes[call.attributes.get(Key::dimensions)] <= INT32_MAX;
  }

  template <class Scope>
  [[gnu::cold]] SortKernel(Scope, const Call& call)
      : ranking_(call.operands[0].type, call.comparison), is_plain_(call.comparison.order == Order::plain) {
    const Index dimension = call.attributes.get(Key::dimensions);
    for (const View& operand : call.operands) operands_.push_back({operand, dimension});
    for (const View& result : call.results) results_.push_back({result, dimension});
    length_ = call.results[0].sizes[dimension];
    lines_ = call.results[0].size() / length_;
    needs = Needs::for_tasks(smaller(2 * lines_, lines_ * length_ / 1024), 3 * length_ * Index{sizeof(u64)});
  }

  void run(const Work& work) const override {
    auto* keys = reinterpret_cast<std::uint64_t*>(work.scratch);
    const Index first_moved = operands_.size() - results_.size();
    const Range mine = work.share.of(lines_);
    for (Index line = mine.begin; line < mine.end; ++line) {
      const bool has_order =
          ranking_(work.operand(0) + operands_[0][line], operands_[0].step, length_, keys) || !is_plain_;
      const std::int32_t* order =
          has_order ? sorted_positions(keys, length_, ranking_.width(), keys + length_) : merged(keys);
      for (Index i = 0; i < results_.size(); ++i) {
        const LinesAlong& from = operands_[first_moved + i];
        read_places(work.operand(first_moved + i) + from[line], {order, length_, from.step}, from.width,
                    work.result(i) + results_[i][line], results_[i].step);
      }
    }
  }

 private:
  /// A NaN is neither before nor after anything. Where that leaves it depends on the method, so this is the
  /// evaluator's.
  const std::int32_t* merged(std::uint64_t* keys) const {
    const reference::Cells<std::int32_t> positions{reinterpret_cast<std::byte*>(keys + length_)};
    for (std::int32_t i = 0; i < length_; ++i) positions.set(i, i);
    const std::uint64_t nan = low_bits(8 * ranking_.width());
    const auto precedes = [=](std::int32_t a, std::int32_t b) { return keys[a] < keys[b] && keys[b] != nan; };
    return reinterpret_cast<const std::int32_t*>(
        reference::merge_sorted(positions, positions.from(length_), length_, precedes).data);
  }

  Ranking ranking_;
  bool is_plain_;
  SmallVector<LinesAlong> operands_;
  SmallVector<LinesAlong> results_;
  Index length_ = 0;
  Index lines_ = 0;
};

}  // namespace xshape::detail::kernels
