// Calls to LAPACK as JAX writes them: one that becomes an op, one with options, and one that only modules call.
func.func public @main(%x: tensor<3x3xf32>) -> (tensor<i1>, tensor<3xf32>, tensor<3x3xf32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %square = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  %mixed = stablehlo.add %square, %x : tensor<3x3xf32>
  %0:2 = stablehlo.custom_call @lapack_spotrf_ffi(%mixed) {mhlo.backend_config = {uplo = 76 : ui8}}
      : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<i32>)
  %exists = stablehlo.compare EQ, %0#1, %zero, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %1:3 = stablehlo.custom_call @lapack_ssyevd_ffi(%x) {mhlo.backend_config = {mode = 86 : ui8, uplo = 85 : ui8}}
      : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3xf32>, tensor<i32>)
  %2:3 = stablehlo.custom_call @lapack_sgehrd_ffi(%x) {mhlo.backend_config = {high = 3 : i32, low = 1 : i32}}
      : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<2xf32>, tensor<i32>)
  return %exists, %1#1, %2#0 : tensor<i1>, tensor<3xf32>, tensor<3x3xf32>
}
