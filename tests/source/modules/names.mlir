// Names that are keywords, macros, the header's own, or code.
module @"x\22 \0A#error \5C" {
  func.func public @main(%a: tensor<f32> loc("while"), %b: tensor<f32> loc("errno"), %c: tensor<f32> loc("xs"), %d: tensor<f32> loc("NULL"),
      %e: tensor<f32> loc("*/ \0A#error \5C"), %f: tensor<f32> loc("\E2\80\AE?\3F/"), %g: tensor<f32> loc("while"), %h: tensor<f32> loc("variable"))
      -> (tensor<f32> {jax.result_info = "result['int']"}, tensor<f32> {jax.result_info = "\0A#error\5C"}) {
    %0 = call @run(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %1 = call @"1 \0A#error"(%c, %d) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %2 = call @a(%e, %f) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %3 = call @run(%2, %h) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %4 = stablehlo.add %0, %1 : tensor<f32>
    return %4, %3 : tensor<f32>, tensor<f32>
  }
  func.func private @run(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
    %0 = call @a(%b, %a) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    return %0 : tensor<f32>
  }
  func.func private @a(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
    %0 = stablehlo.subtract %a, %b : tensor<f32>
    return %0 : tensor<f32>
  }
  func.func private @"1 \0A#error"(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
    %0 = stablehlo.multiply %a, %b : tensor<f32>
    return %0 : tensor<f32>
  }
}
