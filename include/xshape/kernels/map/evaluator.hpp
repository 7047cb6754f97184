// Runs a planned elementwise program on any range of its elements.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/kernels/map/planner.hpp"

namespace xshape::detail::kernels {

/// A plan bound to its arrays and to one thread's scratch. Making one reads the scalars and short rows of the inputs.
class Evaluator {
 public:
  Evaluator(const ElementwisePlan& plan, const void* const* inputs, void* const* outputs, void* scratch)
      : plan_(plan), inputs_(inputs), outputs_(outputs), slots_(static_cast<void**>(scratch)) {
    for (const ElementwisePlan::Temporary& temporary : plan.temporaries)
      slots_[temporary.slot] = buffer(temporary.buffer);
    if (plan.sums_rows) slots_[plan.result] = static_cast<void*>(slots_ + plan.result + 1);
    for (const Stream& stream : plan.fixed_sources) {
      if (stream.access == Stream::repeated) lay_out(stream);
      slots_[stream.slot] = stream.access == Stream::repeated ? buffer(stream.buffer) : array(stream);
    }
    for (const Stream& stream : plan.sources) {
      if (stream.access == Stream::repeated) lay_out(stream);
    }
  }

  /// Elements are numbered in row-major order.
  void run(std::int64_t first, std::int64_t count) {
    for (const std::int64_t end = first + count; first < end; first += count) {
      count = reach(first, end - first);
      run_block(first, count);
    }
  }

  /// The size of the largest block that starts at `first` and has at most `most` elements: whole rows, or part of one.
  std::int64_t reach(std::int64_t first, std::int64_t most) const {
    most = smaller(most, plan_.block);
    const std::int64_t column = first < plan_.row ? first : first % plan_.row;
    if (column != 0 || most <= plan_.row) return smaller(most, plan_.row - column);
    return smaller(most - most % plan_.row, plan_.sheet - first % plan_.sheet);
  }

  /// How many values `block` gives for that many elements.
  std::int64_t values_for(std::int64_t elements) const {
    return plan_.sums_rows ? divide_up(elements, plan_.row) : elements;
  }

  /// The elements of the plan's result, or the sums of their rows. They are valid until the next call.
  const void* block(std::int64_t first, std::int64_t count) {
    run_block(first, count);
    return slots_[plan_.result];
  }

 private:
  using Stream = ElementwisePlan::Stream;

  std::byte* buffer(int index) const {
    return reinterpret_cast<std::byte*>(slots_) + plan_.slot_bytes + index * plan_.buffer_bytes;
  }

  /// Slots serve for reading and writing alike; no step writes to that of a source.
  std::byte* array(const Stream& stream) const {
    const void* data = stream.source == Opcode::constant ? stream.constant : inputs_[stream.array];
    return static_cast<std::byte*>(const_cast<void*>(data));
  }

  template <class Word>
  static void write_offsets(const Walk& walk, std::int64_t first, std::int64_t count, std::byte* to) {
    for (const std::int64_t end = first + count; first < end;) {
      const CopiedTile tile = walk.tile(first, end - first);
      const std::int64_t corner = walk.offset(first);
      for (std::int64_t row = 0; row < tile.rows; ++row) {
        constexpr int lanes = 16 / sizeof(Word);
        const auto offset = [&](std::int64_t column) {
          return static_cast<Word>(corner + row * tile.from.row + column * tile.from.column);
        };
        std::int64_t column = 0;
        for (; column < tile.columns && (column < lanes || (tile.columns - column) % lanes != 0);
             ++column, to += sizeof(Word))
          write_bits(to, sizeof(Word), offset(column));
        if (column == tile.columns) continue;
        typename simd::Lanes<Word, lanes>::Raw offsets;
        __builtin_memcpy(&offsets, to - 16, 16);
        const auto advance = static_cast<Word>(lanes * tile.from.column);
        std::byte* const end_of_row = to + (tile.columns - column) * std::int64_t{sizeof(Word)};
#pragma GCC unroll 4
        for (; to != end_of_row; to += 16) __builtin_memcpy(to, &(offsets += advance), 16);
      }
      first += tile.rows * tile.columns;
    }
  }

  void fill(const Stream& stream, std::int64_t first, std::int64_t count) const {
    std::byte* to = buffer(stream.buffer);
    if (stream.source != Opcode::iota) return stream.mover.gather(array(stream), first, count, to);
    if (stream.mover.width == 4) return write_offsets<u32>(stream.mover.walk, first, count, to);
    write_offsets<u64>(stream.mover.walk, first, count, to);
  }

  /// A block within one run is read where it lies.
  const std::byte* join(const Stream& stream, std::int64_t first, std::int64_t count) const {
    const std::int64_t* runs = stream.runs.data();
    const std::int64_t width = stream.mover.width;
    std::int64_t period = 0;
    for (std::int64_t i = 0; i < stream.runs.size(); i += 2) period += runs[i];
    std::int64_t line = first / period, skipped = first % period, i = 0;
    for (; skipped >= runs[i]; i += 2) skipped -= runs[i];
    for (std::int64_t done = 0; done < count; skipped = 0) {
      const std::byte* from =
          static_cast<const std::byte*>(inputs_[stream.array + i / 2]) + (line * runs[i + 1] + skipped) * width;
      const std::int64_t length = smaller(count - done, runs[i] - skipped);
      if (length == count) return from;
      __builtin_memcpy(buffer(stream.buffer) + done * width, from, static_cast<std::size_t>(length * width));
      done += length;
      i = i + 2 == stream.runs.size() ? 0 : i + 2;
      line += i == 0 ? 1 : 0;
    }
    return buffer(stream.buffer);
  }

  void lay_out(const Stream& stream) const {
    fill(stream, 0, smaller(plan_.size, stream.is_one_strip ? longest_strip : plan_.block + stream.period - 1));
  }

  void run_block(std::int64_t first, std::int64_t count) {
    for (const Stream& stream : plan_.sources) {
      const Mover& mover = stream.mover;
      if (stream.access == Stream::direct) {
        slots_[stream.slot] = array(stream) + mover.walk.offset(first) * mover.width;
      } else if (stream.access == Stream::repeated) {
        slots_[stream.slot] = buffer(stream.buffer) + first % stream.period * mover.width;
      } else if (stream.source == Opcode::concatenate) {
        slots_[stream.slot] = const_cast<std::byte*>(join(stream, first, count));
      } else {
        fill(stream, first, count);
        slots_[stream.slot] = buffer(stream.buffer);
      }
    }
    for (const Stream& stream : plan_.outputs) {
      if (stream.access != Stream::direct) continue;
      slots_[stream.slot] =
          static_cast<std::byte*>(outputs_[stream.array]) + stream.mover.walk.offset(first) * stream.mover.width;
    }
    const std::int64_t rows = count > plan_.row ? count / plan_.row : 1;
    for (const ElementwisePlan::Step& step : plan_.steps) {
      if (step.chain != nullptr) {
        step.chain(&plan_.links[step.first_link], slots_, rows, smaller(count, plan_.row));
      } else {
        const void* operands[] = {slots_[step.operands[0]], slots_[step.operands[1]], slots_[step.operands[2]]};
        step.primitive(slots_[step.result], operands, count);
      }
    }
    for (const Stream& stream : plan_.outputs) {
      if (stream.access == Stream::direct) continue;
      stream.mover.scatter(static_cast<const std::byte*>(slots_[stream.slot]), first, count,
                           static_cast<std::byte*>(outputs_[stream.array]));
    }
  }

  const ElementwisePlan& plan_;
  const void* const* inputs_;
  void* const* outputs_;
  void** slots_;
};

}  // namespace xshape::detail::kernels
