// Convolution of 3x3 by Winograd's method. Tiles of the image and the weights are both transformed, so that a tile of
// m x m outputs takes (m + 2)^2 matrix products in place of 9 m^2, and the products are transformed back.
#pragma once

#include "xshape/kernels/convolution/geometry.hpp"
#include "xshape/kernels/matrix/contraction.hpp"
#include "xshape/literal/heap_storage.hpp"

namespace xshape::detail::kernels {

/// Applies one linear map along the columns and then the rows of a square of pixels. It interpolates at 0, 1, -1, for
/// tiles of four also at 2 and -2, and at infinity.
template <int in, int out>
struct TileTransform {
  template <class Isa>
  [[gnu::always_inline]] static void run(const f32* const* from, f32* const* to, Index channels) {
    using V = simd::Vec<Isa, f32>;
    for (Index channel = 0; channel < channels; channel += V::lanes) {
      V halfway[out][in];
      V x[in];
      V y[out];
      for (int column = 0; column < in; ++column) {
#pragma GCC unroll 6
        for (int i = 0; i < in; ++i) x[i] = V::load(from[i * in + column] + channel);
        map(x, y);
#pragma GCC unroll 6
        for (int i = 0; i < out; ++i) halfway[i][column] = y[i];
      }
      for (int row = 0; row < out; ++row) {
        map(halfway[row], y);
#pragma GCC unroll 6
        for (int i = 0; i < out; ++i) y[i].store(to[row * out + i] + channel);
      }
    }
  }

  template <class V>
  [[gnu::always_inline]] static void map(const V (&x)[in], V (&y)[out]) {
    if constexpr (in == 4 && out == 4) {
      y[0] = x[0] - x[2];
      y[1] = x[1] + x[2];
      y[2] = x[2] - x[1];
      y[3] = x[1] - x[3];
    } else if constexpr (in == 4) {
      y[0] = x[0] + (x[1] + x[2]);
      y[1] = (x[1] - x[2]) - x[3];
    } else if constexpr (out == 6) {
      y[0] = fma(V(4), x[0] - x[2], x[4] - x[2]);
      y[1] = fma(V(-4), x[1] + x[2], x[4] + x[3]);
      y[2] = fma(V(4), x[1] - x[2], x[4] - x[3]);
      y[3] = fma(V(2), x[3] - x[1], x[4] - x[2]);
      y[4] = fma(V(-2), x[3] - x[1], x[4] - x[2]);
      y[5] = fma(V(-4), x[3] - x[1], x[5] - x[3]);
    } else {
      y[0] = x[0] + (x[1] + x[2]) + (x[3] + x[4]);
      y[1] = fma(V(2), x[3] - x[4], x[1] - x[2]);
      y[2] = fma(V(4), x[3] + x[4], x[1] + x[2]);
      y[3] = fma(V(8), x[3] - x[4], x[1] - x[2]) + x[5];
    }
  }
};

/// For f32 with the features minor and a multiple of 16. It must be given its weights packed.
class WinogradKernel final : public Kernel {
 public:
  static constexpr const char* name = "winograd";
  static constexpr Role role = Role::product;
  static constexpr OpcodeSet opcodes = OpcodeSet::of({Opcode::convolution});

  static constexpr Working working(const Signature& op) {
    return op.multiplies_less && product_types(op).result == ElementType::f32 ? Working{ElementType::f32} : Working{};
  }

  static bool accepts(const Call& call) {
    const auto dims = call.attributes.get<ConvDims>();
    if (dims.input_spatial.size() != 2 || !matrix::is_moderate(call.attributes.get<Window>(), dims)) return false;
    // A narrower input arrives converted into a row-major array, whatever its strides are now.
    if (call.operands[0].type != ElementType::f32 && dims.input_feature != 3) return false;
    const Layer layer(call);
    for (const matrix::ConvAxis& axis : layer.sides)
      if (axis.taps != 3 || axis.stride != 1 || axis.dilation != 1 || axis.spacing != 1) return false;
    const auto suits = [](Index features) { return features >= 32 && features % 16 == 0; };
    return layer.is_plain && suits(layer.inputs.size) && suits(layer.outputs.size) &&
           layer.cost(layer.best_tile()) < 0.75 * layer.cost(1);
  }

  template <class Scope>
  [[gnu::cold]] WinogradKernel(Scope, const Call& call)
      : WinogradKernel(matrix::kernels_in_use<WinogradKernel, Scope>(ElementType::f32), call) {
    simd::dispatch<typename Scope::Flags>([&]<class Isa>(Isa) {
      forth_ = tile_ == 4 ? simd::entry<Isa, TileTransform<6, 6>> : simd::entry<Isa, TileTransform<4, 4>>;
      back_ = tile_ == 4 ? simd::entry<Isa, TileTransform<6, 4>> : simd::entry<Isa, TileTransform<4, 2>>;
    });
  }

  void pack(const void* weights, void* packed) const override {
    constexpr double of_two[][3] = {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
    constexpr double of_four[][3] = {{1. / 4, 0, 0},
                                     {-1. / 6, -1. / 6, -1. / 6},
                                     {-1. / 6, 1. / 6, -1. / 6},
                                     {1. / 24, 1. / 12, 1. / 6},
                                     {1. / 24, -1. / 12, 1. / 6},
                                     {0, 0, 1}};
    const double(*factors)[3] = tile_ == 4 ? of_four : of_two;
    const Index side = tile_ + 2;
    const Index pairs = layer_.inputs.size * features_;
    auto block = Vector<f32>::filled(side * side * pairs, 0);
    for (Index first = 0; first < layer_.outputs.size; first += features_) {
      for (Index pair = 0; pair < pairs; ++pair) {
        const Index start = layer_.first_tap + pair / features_ * layer_.inputs.step.b +
                            (first + pair % features_) * layer_.outputs.step.b;
        for (Index i = 0; i < side; ++i) {
          double row[3] = {};
          for (Index tap = 0; tap < 9; ++tap)
            row[tap % 3] += factors[i][tap / 3] * *matrix::at<f32>(static_cast<const std::byte*>(weights),
                                                                   start + tap / 3 * layer_.sides[0].step.b +
                                                                       tap % 3 * layer_.sides[1].step.b);
          for (Index j = 0; j < side; ++j)
            block[(i * side + j) * pairs + pair] =
                static_cast<f32>(factors[j][0] * row[0] + factors[j][1] * row[1] + factors[j][2] * row[2]);
        }
      }
      const auto* from = reinterpret_cast<const std::byte*>(block.data());
      std::byte* to = static_cast<std::byte*>(packed) + first / features_ * block_bytes_;
      products_.needs.packed_bytes == 0 ? copy_bytes(from, to, block_bytes_) : matrix::pack_ahead(products_, from, to);
    }
  }

  void describe_packing(Dims& numbers) const override {
    matrix::describe_packing(products_, numbers);
    numbers.append(Dims{tile_, features_, layer_.first_tap, layer_.inputs.step.b, layer_.outputs.step.b,
                        layer_.sides[0].step.b, layer_.sides[1].step.b});
  }

  /// A task is a block of tiles and a block of output features.
  void run(const Work& work) const override {
    const Index feature_blocks = layer_.outputs.size / features_;
    const Range mine = work.share.of(divide_up(all_tiles_, tiles_) * feature_blocks);
    __builtin_memset(work.scratch + zeros_, 0, static_cast<std::size_t>(layer_.inputs.size) * sizeof(f32));
    matrix::Finisher finisher(work, sizeof(f32));
    matrix::Finisher none;
    for (Index task = mine.begin; task < mine.end;) {
      const Range tiles = Range{task / feature_blocks * tiles_, all_tiles_}.first(tiles_);
      const Range blocks = Range{task % feature_blocks, feature_blocks}.first(mine.end - task);
      for (Index i = 0; i < tiles_; ++i) transform_input(work, smaller(tiles.begin + i, tiles.end - 1), i);
      for (Index block = blocks.begin; block < blocks.end; ++block) {
        const std::byte* weights = static_cast<const std::byte*>(work.packed) + block * block_bytes_;
        matrix::run_contraction(
            products_, {work.scratch + transformed_, weights, work.scratch + sums_, work.scratch, weights, {}, &none});
        for (Index i = 0; i < tiles.size(); ++i) transform_output(work, tiles.begin + i, i, block * features_);
      }
      for (Index tile = tiles.begin; tile < tiles.end && finisher.is_wanted(); ++tile) {
        for_each_pixel(tile, false, [&](Index, Index offset, bool is_inside) {
          if (is_inside)
            finisher.add(work.result() + offset + 4 * blocks.begin * features_, 4 * blocks.size() * features_);
        });
      }
      task += blocks.size();
    }
    finisher.flush();
  }

 private:
  using Transform = void (*)(const f32* const*, f32* const*, Index);

  struct Layer {
    [[gnu::cold]] explicit Layer(const Call& call) {
      const matrix::ConvGeometry geometry = matrix::conv_geometry(call);
      Index found = 0;
      for (const matrix::ConvAxis& axis : geometry.axes) (axis.taps == 3 && found < 2 ? sides[found++] : images) = axis;
      inputs = geometry.in_features;
      outputs = geometry.out_features;
      first_tap = geometry.start.b;
      is_plain = geometry.groups.size == 1 && inputs.step.a == byte_width(call.operands[0].type) &&
                 outputs.step.out == byte_width(call.results[0].type) && call.operands[0].size() > 0;
    }

    Index tiles(Index tile) const {
      return images.outputs * divide_up(sides[0].outputs, tile) * divide_up(sides[1].outputs, tile);
    }
    /// With fewer than 16 rows, a product waits for its weights.
    double cost(Index tile) const { return static_cast<double>((tile + 2) * (tile + 2) * larger(tiles(tile), 16)); }
    Index best_tile() const { return cost(4) < cost(2) ? 4 : 2; }

    matrix::ConvAxis images, sides[2];
    matrix::Loop inputs, outputs;
    Index first_tap = 0;
    bool is_plain = false;
  };

  [[gnu::cold]] WinogradKernel(const matrix::Kernels& kernels, const Call& call)
      : layer_(call), tile_(layer_.best_tile()), all_tiles_(layer_.tiles(tile_)) {
    const Index points = (tile_ + 2) * (tile_ + 2);
    const Index inputs = layer_.inputs.size;
    features_ = layer_.outputs.size % 64 == 0 ? 64 : layer_.outputs.size;
    // The weights are read again for each block of tiles, which costs little only if they stay in cache.
    tiles_ = matrix::even_block(all_tiles_, inputs * layer_.outputs.size <= 4096 ? 18 : 60, 1);
    input_plane_ = 4 * tiles_ * inputs + matrix::cache_line;
    sum_plane_ = 4 * tiles_ * features_ + matrix::cache_line;
    block_bytes_ = 4 * points * inputs * features_;
    products_ = matrix::plan_contraction({{{points, {input_plane_, 4 * inputs * features_, sum_plane_}},
                                           {tiles_, {4 * inputs, 0, 4 * features_}},
                                           {features_, {0, 4, 4}}},
                                          {{inputs, {4, 4 * features_, 0}}}},
                                         kernels);
    transformed_ = aligned(products_.needs.scratch_bytes);
    sums_ = transformed_ + points * input_plane_;
    zeros_ = sums_ + points * sum_plane_;
    spare_ = zeros_ + 4 * inputs;
    const Index feature_blocks = layer_.outputs.size / features_;
    needs = {.scratch_bytes = spare_ + 4 * features_,
             .max_parts = divide_up(all_tiles_, tiles_) * feature_blocks,
             .packed_bytes = feature_blocks * block_bytes_,
             .packed_is_enough = true,
             .epilogue_run = features_};
  }

  /// Calls `visit(number, offset, is_inside)` for the inputs that a tile reads, or for its outputs.
  void for_each_pixel(Index tile, bool reads, const auto& visit) const {
    const auto [down, across] = layer_.sides;
    const Index in_row = divide_up(across.outputs, tile_);
    const Index in_column = divide_up(down.outputs, tile_);
    const Index side = reads ? tile_ + 2 : tile_;
    const Index top = tile / in_row % in_column * tile_ + (reads ? down.origin : 0);
    const Index left = tile % in_row * tile_ + (reads ? across.origin : 0);
    const matrix::Array array = reads ? &matrix::Steps::a : &matrix::Steps::out;
    const Index image = tile / (in_row * in_column) * (layer_.images.step.*array);
    for (Index y = top, number = 0; y < top + side; ++y)
      for (Index x = left; x < left + side; ++x)
        visit(number++, image + y * (down.step.*array) + x * (across.step.*array),
              y >= 0 && x >= 0 && y < (reads ? down.inputs : down.outputs) &&
                  x < (reads ? across.inputs : across.outputs));
  }

  void transform_input(const Work& work, Index tile, Index row) const {
    const f32* from[36];
    f32* to[36];
    for_each_pixel(tile, true, [&](Index i, Index offset, bool is_inside) {
      from[i] = is_inside ? matrix::at<f32>(work.operand(0), offset) : matrix::at<f32>(work.scratch, zeros_);
      to[i] = matrix::at<f32>(work.scratch, transformed_ + i * input_plane_) + row * layer_.inputs.size;
    });
    forth_(from, to, layer_.inputs.size);
  }

  void transform_output(const Work& work, Index tile, Index row, Index feature) const {
    const f32* from[36];
    f32* to[16];
    for (Index i = 0; i < (tile_ + 2) * (tile_ + 2); ++i)
      from[i] = matrix::at<f32>(work.scratch, sums_ + i * sum_plane_) + row * features_;
    for_each_pixel(tile, false, [&](Index i, Index offset, bool is_inside) {
      to[i] = is_inside ? matrix::at<f32>(work.result(), offset) + feature : matrix::at<f32>(work.scratch, spare_);
    });
    back_(from, to, features_);
  }

  Layer layer_;
  Index tile_;  // its side, in outputs
  Index all_tiles_;
  Index tiles_ = 0, features_ = 0;  // in a block
  Index input_plane_ = 0, sum_plane_ = 0, block_bytes_ = 0;
  Index transformed_ = 0, sums_ = 0, zeros_ = 0, spare_ = 0;  // bytes into the scratch
  matrix::ContractionPlan products_;
  Transform forth_ = nullptr, back_ = nullptr;
};

}  // namespace xshape::detail::kernels
