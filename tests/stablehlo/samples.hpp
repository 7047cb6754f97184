// Modules in the short forms that JAX prints. Each takes nothing, or only f32 arrays.
#pragma once

namespace samples {

inline constexpr const char* dense_layer = R"mlir(#loc1 = loc("x")
module @jit_f attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x3xf32> loc("x")) -> (tensor<2xf32> {jax.result_info = "result"}) {
    %cst = stablehlo.constant dense<[[1.0, 0.0], [0.0, 1.0], [2.0, -1.0]]> : tensor<3x2xf32>
    %0 = stablehlo.dot_general %arg0, %cst, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT]
        : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x2xf32> loc(#loc3)
    %1 = call @relu(%0) : (tensor<2x2xf32>) -> tensor<2x2xf32>
    %zero = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.reduce(%1 init: %zero) applies stablehlo.add across dimensions = [1]
        : (tensor<2x2xf32>, tensor<f32>) -> tensor<2xf32>
    return %2 : tensor<2xf32>
  }
  func.func private @relu(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32> {
    %cst = stablehlo.constant dense<"0x00000000"> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x2xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<2x2xf32>
    return %1 : tensor<2x2xf32>
  }
}
#loc2 = loc("model.py":12:11 to :16)
#loc3 = loc("jit(f)/dot_general"(#loc2))
)mlir";

/// Its loop reads values from outside its regions.
inline constexpr const char* powers = R"mlir(
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %0:2 = stablehlo.while(%i = %zero, %p = %x) : tensor<i32>, tensor<3xf32>
  cond {
    %go = stablehlo.compare LT, %i, %two, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    %product = stablehlo.multiply %p, %x : tensor<3xf32>
    stablehlo.return %next, %product : tensor<i32>, tensor<3xf32>
  }
  %1 = "stablehlo.case"(%0#0) ({
    stablehlo.return %x : tensor<3xf32>
  }, {
    %r = stablehlo.reverse %0#1, dims = [0] : tensor<3xf32>
    stablehlo.return %r : tensor<3xf32>
  }) : (tensor<i32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
})mlir";

inline constexpr const char* composites = R"mlir(
module {
  func.func @main(%x: tensor<4xf32>) -> (tensor<2xf32>, tensor<2xi32>, tensor<4xf32>) {
    %0 = stablehlo.composite "mine.square" %x {decomposition = @square, version = 1 : i32}
        : (tensor<4xf32>) -> tensor<4xf32>
    %values, %indices = chlo.top_k(%0, k = 2) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
    %1 = chlo.lgamma %0 : tensor<4xf32> -> tensor<4xf32>
    return %values, %indices, %1 : tensor<2xf32>, tensor<2xi32>, tensor<4xf32>
  }
  func.func private @square(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = chlo.square %x : tensor<4xf32> -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
})mlir";

inline constexpr const char* windows = R"mlir(
func.func @main(%x: tensor<1x4x1xf32>) -> tensor<3xf32> {
  %k = stablehlo.constant dense<[[[1.0]], [[-2.0]]]> : tensor<2x1x1xf32>
  %0 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[1, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x4x1xf32>, tensor<2x1x1xf32>) -> tensor<1x4x1xf32>
  %1 = stablehlo.reshape %0 : (tensor<1x4x1xf32>) -> tensor<4xf32>
  %2 = stablehlo.slice %1 [1:4:2] : (tensor<4xf32>) -> tensor<2xf32>
  %nine = stablehlo.constant dense<9.0> : tensor<f32>
  %3 = stablehlo.pad %2, %nine, low = [0], high = [0], interior = [1] : (tensor<2xf32>, tensor<f32>) -> tensor<3xf32>
  return %3 : tensor<3xf32>
})mlir";

/// Adds its row number to each row, and wants at least two.
inline constexpr const char* symbolic = R"mlir(
module @jit_f attributes {jax.uses_shape_polymorphism = true} {
  func.func public @main(%arg0: tensor<?x2xf32> loc("x")) -> tensor<?x2xf32> {
    %0 = stablehlo.get_dimension_size %arg0, dim = 0 : (tensor<?x2xf32>) -> tensor<i32>
    %two = stablehlo.constant dense<2> : tensor<i32>
    %1 = stablehlo.compare GE, %0, %two, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.custom_call @shape_assertion(%1, %0) {api_version = 2 : i32, has_side_effect = true,
        error_message = "Expected at least 2 rows. Using the following polymorphic shapes specifications: args[0].shape = (rows, 2). Obtained dimension variables: 'rows' = {0}"}
        : (tensor<i1>, tensor<i32>) -> ()
    %2 = stablehlo.reshape %0 : (tensor<i32>) -> tensor<1xi32>
    %width = stablehlo.constant dense<2> : tensor<1xi32>
    %3 = stablehlo.concatenate %2, %width, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %4 = stablehlo.dynamic_iota %3, dim = 0 : (tensor<2xi32>) -> tensor<?x2xf32>
    %5 = stablehlo.add %arg0, %4 : tensor<?x2xf32>
    return %5 : tensor<?x2xf32>
  }
})mlir";

inline constexpr const char* short_forms[] = {dense_layer, powers, composites, windows, symbolic};

}  // namespace samples
