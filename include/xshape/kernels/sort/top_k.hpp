// The kernel of topk. It gathers the elements that beat the k-th best so far, and sorts them when they are many.
#pragma once

#include "xshape/kernels/copy/places.hpp"
#include "xshape/kernels/kernel.hpp"
#include "xshape/kernels/sort/keys.hpp"

namespace xshape::detail::kernels {

class TopKKernel final : public Kernel {
 public:
  static constexpr const char* name = "topk";
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::topk});

  static constexpr Working working(const Signature& op) {
    return op.operand == op.result && Ranking::supports(op.operand) ? Working{op.result} : Working{};
  }

  static bool accepts(const Call& call) {
    return call.results[1].type == ElementType::s32 && call.operands[0].sizes.back() <= INT32_MAX;
  }

  template <class Scope>
  [[gnu::cold]] TopKKernel(Scope, const Call& call)
      : ranking_(call.operands[0].type,
                 {Order::total, call.attributes.get<bool>(Key::largest, true) ? Direction::gt : Direction::lt}),
        operand_(call.operands[0], call.operands[0].rank() - 1),
        length_(call.operands[0].sizes.back()),
        k_(call.results[0].sizes.back()),
        lines_(call.results[0].size() / k_),
        most_(smaller(length_, 2 * k_ + 16)) {
    needs =
        Needs::for_tasks(smaller(2 * lines_, lines_ * length_ / 4096), most_ * Index{3 * sizeof(u64) + sizeof(s32)});
  }

  void run(const Work& work) const override {
    const Range mine = work.share.of(lines_);
    for (Index line = mine.begin; line < mine.end; ++line) {
      const std::byte* from = work.operand(0) + operand_[line];
      std::int32_t* best = static_cast<std::int32_t*>(work.results[1]) + line * k_;
      find_best(from, best, reinterpret_cast<std::uint64_t*>(work.scratch));
      read_places(from, {best, k_, operand_.step}, operand_.width, work.result() + line * k_ * operand_.width,
                  operand_.width);
    }
  }

 private:
  void find_best(const std::byte* from, std::int32_t* best, std::uint64_t* keys) const {
    auto* positions = reinterpret_cast<std::int32_t*>(keys + 3 * most_);
    Index count = 0;
    const auto keep_best = [&] {
      const std::int32_t* order = sorted_positions(keys, count, ranking_.width(), keys + most_);
      for (Index i = 0; i < k_; ++i) best[i] = positions[order[i]];
      for (count = 0; count < k_; ++count) {
        positions[count] = best[count];
        ranking_(from + best[count] * operand_.step, 0, 1, keys + count);
      }
    };

    ranking_(from, operand_.step, most_, keys);
    for (; count < most_; ++count) positions[count] = static_cast<std::int32_t>(count);
    keep_best();
    for (Range range{0, most_}; range.end < length_;) {
      std::uint64_t block[32];
      const Index first = range.end + ranking_.skippable(from + range.end * operand_.step, operand_.step,
                                                         length_ - range.end - 1, keys[k_ - 1]);
      range = Range{first, length_}.first(32);
      ranking_(from + range.begin * operand_.step, operand_.step, range.size(), block);
      std::uint64_t bar = keys[k_ - 1];
      for (Index i = 0; i < range.size(); ++i) {
        if (block[i] >= bar) [[likely]]
          continue;
        keys[count] = block[i];
        positions[count++] = static_cast<std::int32_t>(range.begin + i);
        if (count == most_) keep_best();
        bar = keys[k_ - 1];
      }
    }
    if (count > k_) keep_best();
  }

  Ranking ranking_;
  LinesAlong operand_;
  Index length_;
  Index k_;
  Index lines_;
  Index most_;  // candidates
};

}  // namespace xshape::detail::kernels
