// A padded convolution, one band of its output at a time. The inputs of a band are copied with their padding into
// scratch memory, where the band is a contraction. The copy is as large as those inputs, not as their windows.
// One copy of the whole input is as fast, but needs as much scratch memory as the input is large.
#pragma once

#include "xshape/kernels/convolution/geometry.hpp"
#include "xshape/kernels/matrix/contraction.hpp"

namespace xshape::detail::kernels::matrix {

/// One dimension of the copy: `size` elements, of which those in `filled` come from the input and the rest are zero.
struct PaddedLoop {
  int64_t size;
  Range filled;
  int64_t from_step, to_step;
};

/// `offset` is that of the first filled element in `from`. The copy is dense, with the last loop innermost.
inline void copy_padded(Span<const PaddedLoop> loops, const byte* from, int64_t offset, byte* to) {
  const PaddedLoop& loop = loops[0];
  const auto bytes = [&](int64_t count) { return static_cast<std::size_t>(count * loop.to_step); };
  if (loop.filled.begin > 0) __builtin_memset(to, 0, bytes(loop.filled.begin));
  if (loop.filled.end < loop.size) __builtin_memset(to + bytes(loop.filled.end), 0, bytes(loop.size - loop.filled.end));
  to += bytes(loop.filled.begin);
  if (loop.filled.size() == 0) return;
  if (loops.size() > 1) {
    for (int64_t i = 0; i < loop.filled.size(); ++i) {
      copy_padded(loops.subspan(1), from, offset + i * loop.from_step, to + bytes(i));
    }
  } else if (loop.from_step == loop.to_step) {
    __builtin_memcpy(to, from + offset, bytes(loop.filled.size()));
  } else {
    copy_elements(from + offset, loop.from_step, to, loop.to_step, loop.filled.size(), loop.to_step);
  }
}

/// A band has one output of each axis before `cut_axis`, up to `lines` of that one, and all of the others.
struct BandPlan {
  Needs needs;
  int64_t cut_axis = 0;
  int64_t lines = 0;
  int64_t copy_bytes = 0;  // 0 if there is no padding: then the one band is read in place
  /// The copy's dimensions in the input's order, innermost first: an axis, or the groups or the features after those.
  Dims order;
  ContractionPlan whole, last;  // the last band along `cut_axis` may have fewer lines
};

inline int64_t band_outputs(const BandPlan& plan, const ConvGeometry& geometry, int64_t axis) {
  if (axis < plan.cut_axis) return 1;
  return axis == plan.cut_axis ? plan.lines : geometry.axes[axis].outputs;
}

/// In floating point, which cannot overflow.
inline double band_bytes(const BandPlan& plan, const ConvGeometry& geometry, int64_t element) {
  auto bytes = static_cast<double>(geometry.groups.size * geometry.in_features.size * element);
  for (int64_t i = 0; i < geometry.axes.size(); ++i) {
    bytes *= static_cast<double>(geometry.axes[i].extent(band_outputs(plan, geometry, i)));
  }
  return bytes;
}

inline constexpr int64_t least_band_bytes = 192 << 10;

/// Each band reads all the weights, so it may be about as large as they are.
inline void choose_band(BandPlan& plan, const ConvGeometry& geometry, int64_t element) {
  int64_t weight_bytes = geometry.groups.size * geometry.in_features.size * geometry.out_features.size * element;
  for (const ConvAxis& axis : geometry.axes) weight_bytes *= axis.taps;
  const auto wanted = static_cast<double>(smaller(larger(2 * weight_bytes, least_band_bytes), 1 << 20));
  for (plan.cut_axis = 0;; ++plan.cut_axis) {
    plan.lines = 1;
    const double one_line = band_bytes(plan, geometry, element);
    // Cutting a later axis copies the overlap of the windows again for every line, so it is put off.
    if (one_line > 4 * wanted && plan.cut_axis + 1 < geometry.axes.size()) continue;
    if (one_line > wanted && plan.cut_axis + 1 < geometry.axes.size() && geometry.axes[plan.cut_axis].taps == 1)
      continue;
    plan.lines = 2;
    const double each_further = band_bytes(plan, geometry, element) - one_line;
    const auto further = static_cast<int64_t>(wanted / each_further);
    plan.lines = even_block(geometry.axes[plan.cut_axis].outputs, larger(further, 1), 1);
    return;
  }
}

inline int64_t& input_step(ConvGeometry& geometry, int64_t dim) {
  if (dim < geometry.axes.size()) return geometry.axes[dim].step.a;
  return dim == geometry.axes.size() ? geometry.groups.step.a : geometry.in_features.step.a;
}

/// The size of a dimension of the copy.
inline int64_t copy_size(const BandPlan& plan, const ConvGeometry& geometry, int64_t dim) {
  if (dim < geometry.axes.size()) return geometry.axes[dim].extent(band_outputs(plan, geometry, dim));
  return dim == geometry.axes.size() ? geometry.groups.size : geometry.in_features.size;
}

[[gnu::cold]] inline BandPlan plan_bands(const ConvGeometry& geometry, const Kernels& kernels) {
  BandPlan plan;
  bool is_padded = false;
  for (const ConvAxis& axis : geometry.axes) is_padded = is_padded || axis.is_padded();
  if (!is_padded || !geometry.has_terms()) {
    plan.whole = plan_contraction(as_contraction(geometry), kernels);
    plan.needs = plan.whole.needs;
    return plan;
  }

  choose_band(plan, geometry, kernels.element);
  // Far-flung taps would need a copy that is nearly all padding.
  plan.needs.supported = band_bytes(plan, geometry, kernels.element) < 64 << 20;
  if (!plan.needs.supported) return plan;

  ConvGeometry band = geometry;
  const auto rank_of = [&](int64_t dim) {
    return input_step(band, dim) == 0 ? INT64_MAX : magnitude(input_step(band, dim));
  };
  for (int64_t dim = 0; dim < geometry.axes.size() + 2; ++dim) {
    int64_t position = 0;
    while (position < dim && rank_of(plan.order[position]) < rank_of(dim)) ++position;
    plan.order.insert(position, dim);
  }
  int64_t step = kernels.element;
  for (const int64_t dim : plan.order) {
    input_step(band, dim) = step;
    step *= copy_size(plan, geometry, dim);
  }
  plan.copy_bytes = round_up(step, cache_line);

  for (int64_t i = 0; i < band.axes.size(); ++i) band.axes[i].outputs = band_outputs(plan, geometry, i);
  const auto plan_band = [&] {
    Contraction contraction = as_contraction(band);
    contraction.padded_run = band.in_features.size;
    return plan_contraction(contraction, kernels);
  };
  plan.whole = plan_band();
  band.axes[plan.cut_axis].outputs = (geometry.axes[plan.cut_axis].outputs - 1) % plan.lines + 1;
  plan.last = plan_band();

  plan.needs = plan.whole.needs;
  plan.needs.scratch_bytes = plan.copy_bytes + larger(plan.whole.needs.scratch_bytes, plan.last.needs.scratch_bytes);
  // Weights are packed for the whole bands; a shorter one may want them in another order.
  const bool packs_alike = !plan.last.swapped && plan.last.batch == plan.whole.batch &&
                           plan.last.columns == plan.whole.columns && plan.last.depth == plan.whole.depth &&
                           plan.last.tiled_columns == plan.whole.tiled_columns;
  if (!packs_alike) plan.last.needs.packed_bytes = 0;
  return plan;
}

/// `first[i]` is the band's first output along axis i.
inline void copy_band(const BandPlan& plan, ConvGeometry geometry, const int64_t* first, const byte* input, byte* to) {
  constexpr int64_t most_loops = most_conv_axes + 2;
  PaddedLoop loops[most_loops];
  int64_t outermost = most_loops;
  int64_t offset = 0;
  int64_t to_step = plan.whole.kernels->element;
  for (const int64_t dim : plan.order) {
    const int64_t size = copy_size(plan, geometry, dim);
    PaddedLoop loop{size, {0, size}, input_step(geometry, dim), to_step};
    to_step *= size;
    if (dim < geometry.axes.size()) {
      const ConvAxis& axis = geometry.axes[dim];
      const int64_t origin = axis.origin + first[dim] * axis.stride;
      loop.filled = axis.inside(origin, size);
      offset += (origin + loop.filled.begin) * loop.from_step;
    }
    // A loop takes in an unpadded one that it continues, so that runs are copied whole.
    if (outermost < most_loops) {
      const PaddedLoop inner = loops[outermost];
      if (inner.filled.size() == inner.size && (size == 1 || loop.from_step == inner.size * inner.from_step)) {
        loop = {size * inner.size,
                {loop.filled.begin * inner.size, loop.filled.end * inner.size},
                inner.from_step,
                inner.to_step};
        ++outermost;
      }
    }
    loops[--outermost] = loop;
  }
  copy_padded({loops + outermost, most_loops - outermost}, input, offset, to);
}

inline void run_bands(const BandPlan& plan, const ConvGeometry& geometry, Job job) {
  if (plan.copy_bytes == 0) {
    for (const ConvAxis& axis : geometry.axes) job.a += geometry.has_terms() ? axis.origin * axis.step.a : 0;
    return run_contraction(plan.whole, job);
  }
  const ConvAxis& cut = geometry.axes[plan.cut_axis];
  const int64_t cuts = divide_up(cut.outputs, plan.lines);
  int64_t bands = cuts;
  for (int64_t i = 0; i < plan.cut_axis; ++i) bands *= geometry.axes[i].outputs;

  // Each band counts as `total` pieces, so that any number of parts get equal shares.
  const int64_t total = job.share.total;
  const Range mine = job.share.of(bands * total);
  for (int64_t band = mine.begin / total; band * total < mine.end; ++band) {
    int64_t first[most_conv_axes] = {};
    first[plan.cut_axis] = band % cuts * plan.lines;
    int64_t out_offset = first[plan.cut_axis] * cut.step.out;
    for (int64_t i = plan.cut_axis - 1, rest = band / cuts; i >= 0; rest /= geometry.axes[i--].outputs) {
      first[i] = rest % geometry.axes[i].outputs;
      out_offset += first[i] * geometry.axes[i].step.out;
    }
    copy_band(plan, geometry, first, job.a, job.scratch);

    const ContractionPlan& contraction = band % cuts == cuts - 1 ? plan.last : plan.whole;
    const Share share{larger(mine.begin - band * total, 0), smaller(mine.end - band * total, total), total};
    run_contraction(contraction, {job.scratch, job.b, job.out + out_offset, job.scratch + plan.copy_bytes, job.packed,
                                  share, job.finisher});
  }
}

}  // namespace xshape::detail::kernels::matrix
