// Reads a matrix by static offsets, by a Mapping and through views, beside the same arithmetic written by hand.
#include <cstdint>
#include <cstdio>
#include <vector>

#include "timing.hpp"
#include "xshape/tensor.hpp"

namespace {

namespace xs = xshape;
using namespace xs::types;
using Index = std::int64_t;

/// Sums the elements along a walk that the compiler cannot foresee, so every index is tested.
benchmarks::Rival walk(auto element) {
  std::vector<Index> places;
  places.reserve(4096);
  for (Index i = 0; i < 4096; ++i) places.push_back(i * 2654435761 % 16384);
  return benchmarks::repeated([=] {
    s32 sum = 0;
    for (const Index place : places) sum += element(place >> 8, place & 255);
    benchmarks::keep(&sum);
  });
}

void report(const char* name, const benchmarks::Rival& ours, const char* other, const benchmarks::Rival& theirs) {
  const std::vector<double> best = benchmarks::best_seconds({ours, theirs}, 0.3);
  std::printf("%-28s %5.2f ns   %-12s %5.2f ns\n", name, best[0] * 1e9 / 4096, other, best[1] * 1e9 / 4096);
}

}  // namespace

int main() {
  std::vector<s32> buffer(16384, 1);
  const s32* data = buffer.data();
  Index rows = 64;
  benchmarks::keep(&rows);
  using Columns = xs::shape_t<"s32[64,256]{0,1}">;
  using Tiled = xs::shape_t<"s32[64,256]{1,0:T(8,128)}">;
  using NamedTiled = xs::shape_t<"s32[n,256]{1,0:T(8,128)}">;
  const auto by_offset = [=](auto shape) {
    return walk([=](Index i, Index j) { return data[*xs::offset_of(shape, {i, j})]; });
  };
  const auto by_columns = walk([=](Index i, Index j) { return data[j * 64 + i]; });
  const auto by_tiles =
      walk([=](Index i, Index j) { return data[(((i >> 3) * 2 + (j >> 7)) * 8 + (i & 7)) * 128 + (j & 127)]; });

  report("offset_of, column-major", by_offset(Columns{}), "by hand", by_columns);
  report("offset_of, tiled", by_offset(Tiled{}), "by hand", by_tiles);
  report("offset_of, tiled and named", by_offset(NamedTiled{}), "not named", by_offset(Tiled{}));

  Index columns = 256;
  benchmarks::keep(&columns);
  const auto by_mapping = [=](auto at) { return walk([=](Index i, Index j) { return data[at(i, j)]; }); };
  const auto by_open_tiles = walk([=, across = (columns + 127) >> 7](Index i, Index j) {
    return data[(((i >> 3) * across + (j >> 7)) * 8 + (i & 7)) * 128 + (j & 127)];
  });
  report("Mapping, column-major", by_mapping(xs::Mapping<Columns>()), "by hand", by_columns);
  report("Mapping, tiled", by_mapping(xs::Mapping<Tiled>()), "by hand", by_tiles);
  report("Mapping, tiled and named", by_mapping(xs::Mapping<xs::shape_t<"s32[n,m]{1,0:T(8,128)}">>(rows, columns)),
         "by hand", by_open_tiles);

  report("view, column-major", walk(xs::view_as<Columns>(data)), "by hand", by_columns);
  report("view, tiled", walk(xs::view_as<Tiled>(data)), "by hand", by_tiles);
  report("view, tiled and named", walk(xs::view_as<NamedTiled>(data, rows)), "not named",
         walk(xs::view_as<Tiled>(data)));
  report("view, named", walk(TensorView<const s32, "n", 256>(data, rows)), "with dyn",
         walk(TensorView<const s32, dyn, 256>(data, rows)));
}
