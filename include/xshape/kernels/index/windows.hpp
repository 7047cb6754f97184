// Where the windows of a gather or a scatter start, a chunk of positions at a time.
#pragma once

#include "xshape/kernels/copy/places.hpp"
#include "xshape/kernels/copy/plan.hpp"
#include "xshape/literal/heap_storage.hpp"
#include "xshape/reference/indexing.hpp"

namespace xshape::detail::kernels {

/// places[i] += stride * the i-th start, which is clamped to [0, last]. If it `skips`, a start that is not there gives
/// a place that stays negative.
struct AddStarts {
  template <class Isa>
  [[gnu::always_inline]] static void run(s32* places, const s32* starts, Index count, s32 last, s32 stride, bool skips,
                                         bool are_unsigned) {
    using V = simd::Vec<Isa, s32>;
    const typename V::Bits most = are_unsigned ? u32{INT32_MAX} : UINT32_MAX;
    for (Index i = 0; i < count; i += V::lanes) {
      const V given = i + V::lanes <= count ? V::load(starts + i) : V::load(starts + i, static_cast<int>(count - i));
      const V wanted = simd::as<V>(lesser(simd::as<typename V::Bits>(given), most));
      const V fitted = lesser(greater(wanted, V::zero()), V(last));
      ((V::load(places + i) + fitted * stride) | ((fitted != wanted) & V(skips ? INT32_MIN : 0))).store(places + i);
    }
  }
};

class Windows {
 public:
  static constexpr Index chunk = 512;

  /// Places are counted in 32 bits.
  static bool can_index(const View& array) {
    Checked span;
    for (Index i = 0; i < array.rank(); ++i)
      span += Checked(larger(1, larger(array.strides[i], -array.strides[i]))) * (array.sizes[i] - 1);
    return array.size() > 0 && saturated(span) < INT32_MAX;
  }

  /// `packed` is the gather's result or the scatter's update. Windows that are written keep their order.
  template <class Scope>
  [[gnu::cold]] Windows(Scope, const View& array, const View& indices, const View& packed, const GatherDims& dims,
                        bool writes)
      : add_starts_(simd::dispatch<typename Scope::Flags>(
            []<class Isa>(Isa) { return simd::entry<typename Isa::Narrower, AddStarts>; })),
        index_type_(indices.type),
        width_(byte_width(array.type)),
        writes_(writes) {
    const reference::IndexedWindows windows(array, indices, packed, dims);
    in_array = picked(array, windows.array_dims);
    in_array.sizes = windows.sizes;
    in_packed = picked(packed, dims.offset_dims);
    if (is_row_major(in_array) && is_row_major(in_packed)) run_bytes = in_array.size() * width_;

    const Index index_step =
        dims.index_vector_dim < indices.rank() ? reference::step_of(indices, dims.index_vector_dim) : 0;
    for (const Index dimension : dims.start_index_map)
      starts_.push_back({starts_.size() * index_step, static_cast<s32>(windows.last_start[dimension]),
                         array.sizes[dimension] == 1 ? 0 : static_cast<s32>(array.strides[dimension])});

    for (Index i = 0; i < windows.position_dims.size(); ++i) {
      const Index in_indices = i < dims.index_vector_dim ? i : i + 1;
      Axis axis{indices.sizes[in_indices], reference::step_of(indices, in_indices),
                reference::step_of(packed, windows.position_dims[i])};
      for (Index j = 0; j < dims.operand_batching_dims.size(); ++j)
        if (dims.start_indices_batching_dims[j] == in_indices)
          axis.array = array.strides[dims.operand_batching_dims[j]];
      add(axis);
    }
    choose_inner_axis();
  }

  Index chunks() const { return lines_ * divide_up(inner_.size, chunk); }
  /// In bytes, from one window of a chunk to the next.
  Index packed_step() const { return inner_.packed; }

  struct Chunk {
    Places places;
    Index array = 0;  // in bytes, where the places are counted from
    Index packed = 0;
  };

  /// `room` holds a chunk. The indices of a scatter are read where they lie, if they are plain enough.
  Chunk find(Index number, const std::byte* indices, std::int32_t* room) const {
    const Index in_line = divide_up(inner_.size, chunk);
    const Index first = number % in_line * chunk;
    Chunk found{{room, smaller(chunk, inner_.size - first), width_}};
    const auto advance = [&](const Axis& axis, Index steps) {
      indices += steps * axis.indices;
      found.array += steps * axis.array * width_;
      found.packed += steps * axis.packed;
    };
    advance(inner_, first);
    for (Index i = outer_.size() - 1, line = number / in_line; i >= 0; line /= outer_[i--].size)
      advance(outer_[i], line % outer_[i].size);

    const Index count = found.places.count;
    const bool are_unsigned = index_type_ == ElementType::u32;
    const bool are_plain = (index_type_ == ElementType::s32 || are_unsigned) && inner_.indices == sizeof(s32);
    if (are_plain && writes_ && starts_.size() == 1 && inner_.array == 0) {
      found.places = {reinterpret_cast<const s32*>(indices), count, starts_[0].stride * width_, starts_[0].last};
      return found;
    }
    __builtin_memset(room, 0, static_cast<std::size_t>(aligned(count * Index{sizeof(s32)})));
    for (Index i = 0; i < count && inner_.array != 0; ++i) room[i] = static_cast<s32>(i * inner_.array);
    for (const Start& start : starts_) {
      s32 copy[chunk];
      if (!are_plain) copy_starts(indices + start.place, count, copy);
      add_starts_(room, are_plain ? reinterpret_cast<const s32*>(indices + start.place) : copy, count, start.last,
                  start.stride, writes_, are_unsigned);
    }
    return found;
  }

  View in_array;  // the first window of each
  View in_packed;
  Index run_bytes = 0;  // of a window, if it is one run in both

 private:
  /// Of the positions. The step through the array, which only a batch has, is in elements, and the others in bytes.
  struct Axis {
    Index size = 1;
    Index indices = 0;
    Index packed = 0;
    Index array = 0;
  };

  /// One number of an index vector.
  struct Start {
    Index place = 0;
    s32 last = 0;
    s32 stride = 0;
  };

  void add(Axis axis) {
    if (axis.size == 1) return;
    lines_ *= axis.size;
    const Axis last = outer_.empty() ? Axis{} : outer_.back();
    if (last.size > 1 && last.indices == axis.size * axis.indices && last.packed == axis.size * axis.packed &&
        last.array == axis.size * axis.array) {
      axis.size *= last.size;
      outer_.pop_back();
    }
    outer_.push_back(axis);
  }

  /// The last, unless it is short. Windows of different batch items never meet, so a batch may always be taken.
  void choose_inner_axis() {
    if (outer_.empty()) return;
    Index best = outer_.size() - 1;
    for (Index i = best; i >= 0 && outer_[best].size < 16; --i)
      if (outer_[i].size > outer_[best].size && (!writes_ || outer_[i].array != 0)) best = i;
    inner_ = outer_[best];
    outer_.erase(best);
    lines_ /= inner_.size;
  }

  /// What is out of range stays so.
  void copy_starts(const std::byte* from, Index count, s32* to) const {
    const Index step = inner_.indices;
    if (index_type_ == ElementType::s32) {
      for (Index i = 0; i < count; ++i) to[i] = *reinterpret_cast<const s32*>(from + i * step);
      return;
    }
    for (Index i = 0; i < count; ++i) {
      const std::byte* at = from + i * step;
      const Index start =
          index_type_ == ElementType::s64 ? read_element<s64>(at) : reference::read_index(index_type_, at);
      to[i] = static_cast<s32>(larger(-1, smaller(start, INT32_MAX)));
    }
  }

  void (*add_starts_)(s32*, const s32*, Index, s32, s32, bool, bool);
  ElementType index_type_;
  Index width_;
  bool writes_;
  SmallVector<Start> starts_;
  SmallVector<Axis> outer_;
  Axis inner_;
  Index lines_ = 1;
};

}  // namespace xshape::detail::kernels
