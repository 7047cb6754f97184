module @"network" attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%0: tensor<2xf32> loc("x"), %1: tensor<2x2xf32> loc("params['dense']['w']"), %2: tensor<2xbf16> loc("params['dense']['b']")) -> (tensor<f32>) {
    %3 = "stablehlo.convert"(%2) : (tensor<2xbf16>) -> (tensor<2xf32>)
    %4 = "stablehlo.broadcast_in_dim"(%0) {broadcast_dimensions = array<i64: 0>} : (tensor<2xf32>) -> (tensor<2x1xf32>)
    %5 = stablehlo.constant dense<0.00000000e+00> : tensor<f32>
    %6 = "stablehlo.broadcast_in_dim"(%5) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<2x1xf32>)
    %7 = stablehlo.constant dense<0.00000000e+00> : tensor<f32>
    %8 = "stablehlo.reduce"(%1, %7) ({
    ^bb0(%9: tensor<f32>, %10: tensor<f32>):
      %11 = "stablehlo.add"(%9, %10) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      "stablehlo.return"(%11) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 1>} : (tensor<2x2xf32>, tensor<f32>) -> (tensor<2xf32>)
    %12 = "stablehlo.broadcast_in_dim"(%8) {broadcast_dimensions = array<i64: 0>} : (tensor<2xf32>) -> (tensor<2x1xf32>)
    %13 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> (tensor<2x1xi32>)
    %14 = stablehlo.constant dense<0.00000000e+00> : tensor<f32>
    %15 = "stablehlo.broadcast_in_dim"(%14) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<2x2xf32>)
    %16 = stablehlo.constant dense<0> : tensor<i32>
    %17 = "stablehlo.broadcast_in_dim"(%16) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> (tensor<2x1xi32>)
    %18 = "stablehlo.compare"(%13, %17) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi1>)
    %19 = "stablehlo.convert"(%18) : (tensor<2x1xi1>) -> (tensor<2x1xf32>)
    %20 = "stablehlo.dot_general"(%1, %19) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (tensor<2x2xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %21 = "stablehlo.abs"(%20) : (tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %22 = "stablehlo.compare"(%21, %21) {comparison_direction = #stablehlo<comparison_direction NE>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xi1>)
    %23 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %24 = "stablehlo.reduce"(%21, %23) ({
    ^bb0(%25: tensor<f32>, %26: tensor<f32>):
      %27 = "stablehlo.maximum"(%25, %26) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      "stablehlo.return"(%27) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<2x1xf32>, tensor<f32>) -> (tensor<1xf32>)
    %28 = "stablehlo.broadcast_in_dim"(%24) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<1x1xf32>)
    %29 = "stablehlo.reshape"(%28) : (tensor<1x1xf32>) -> (tensor<1xf32>)
    %30 = "stablehlo.broadcast_in_dim"(%29) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<2x1xf32>)
    %31 = "stablehlo.compare"(%21, %30) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xi1>)
    %32 = "stablehlo.or"(%31, %22) : (tensor<2x1xi1>, tensor<2x1xi1>) -> (tensor<2x1xi1>)
    %33 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> (tensor<2x1xi32>)
    %34 = stablehlo.constant dense<2147483647> : tensor<i32>
    %35 = "stablehlo.broadcast_in_dim"(%34) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> (tensor<2x1xi32>)
    %36 = "stablehlo.select"(%32, %33, %35) : (tensor<2x1xi1>, tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi32>)
    %37 = stablehlo.constant dense<2147483647> : tensor<i32>
    %38 = "stablehlo.reduce"(%36, %37) ({
    ^bb0(%39: tensor<i32>, %40: tensor<i32>):
      %41 = "stablehlo.minimum"(%39, %40) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
      "stablehlo.return"(%41) : (tensor<i32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<2x1xi32>, tensor<i32>) -> (tensor<1xi32>)
    %42 = "stablehlo.broadcast_in_dim"(%38) {broadcast_dimensions = array<i64: 1>} : (tensor<1xi32>) -> (tensor<1x1xi32>)
    %43 = "stablehlo.reshape"(%42) : (tensor<1x1xi32>) -> (tensor<1xi32>)
    %44 = "stablehlo.broadcast_in_dim"(%43) {broadcast_dimensions = array<i64: 1>} : (tensor<1xi32>) -> (tensor<2x1xi32>)
    %45 = "stablehlo.compare"(%13, %44) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi1>)
    %46 = "stablehlo.convert"(%45) : (tensor<2x1xi1>) -> (tensor<2x1xf32>)
    %47 = "stablehlo.dot_general"(%46, %20) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<1x1xf32>)
    %48 = stablehlo.constant dense<0.00000000e+00> : tensor<f32>
    %49 = "stablehlo.broadcast_in_dim"(%48) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<1x1xf32>)
    %50 = "stablehlo.compare"(%47, %49) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<1x1xf32>, tensor<1x1xf32>) -> (tensor<1x1xi1>)
    %51 = stablehlo.constant dense<1.00000000e+00> : tensor<f32>
    %52 = "stablehlo.broadcast_in_dim"(%51) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<1x1xf32>)
    %53 = "stablehlo.select"(%50, %52, %47) : (tensor<1x1xi1>, tensor<1x1xf32>, tensor<1x1xf32>) -> (tensor<1x1xf32>)
    %54 = "stablehlo.reshape"(%53) : (tensor<1x1xf32>) -> (tensor<1xf32>)
    %55 = "stablehlo.broadcast_in_dim"(%54) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<2x1xf32>)
    %56 = "stablehlo.divide"(%20, %55) : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %57 = "stablehlo.select"(%45, %46, %56) : (tensor<2x1xi1>, tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %58 = "stablehlo.dot_general"(%46, %1) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<2x1xf32>, tensor<2x2xf32>) -> (tensor<1x2xf32>)
    %59 = "stablehlo.reshape"(%19) : (tensor<2x1xf32>) -> (tensor<2xf32>)
    %60 = "stablehlo.broadcast_in_dim"(%59) {broadcast_dimensions = array<i64: 0>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %61 = "stablehlo.reshape"(%58) : (tensor<1x2xf32>) -> (tensor<2xf32>)
    %62 = "stablehlo.broadcast_in_dim"(%61) {broadcast_dimensions = array<i64: 1>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %63 = "stablehlo.multiply"(%60, %62) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %64 = "stablehlo.add"(%15, %63) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %65 = "stablehlo.reshape"(%57) : (tensor<2x1xf32>) -> (tensor<2xf32>)
    %66 = "stablehlo.broadcast_in_dim"(%65) {broadcast_dimensions = array<i64: 0>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %67 = "stablehlo.reshape"(%58) : (tensor<1x2xf32>) -> (tensor<2xf32>)
    %68 = "stablehlo.broadcast_in_dim"(%67) {broadcast_dimensions = array<i64: 1>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %69 = "stablehlo.multiply"(%66, %68) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %70 = "stablehlo.subtract"(%1, %69) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %71 = "stablehlo.dot_general"(%46, %4) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<1x1xf32>)
    %72 = "stablehlo.reshape"(%71) : (tensor<1x1xf32>) -> (tensor<1xf32>)
    %73 = "stablehlo.broadcast_in_dim"(%72) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<2x1xf32>)
    %74 = "stablehlo.multiply"(%19, %73) : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %75 = "stablehlo.add"(%6, %74) : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %76 = "stablehlo.reshape"(%71) : (tensor<1x1xf32>) -> (tensor<1xf32>)
    %77 = "stablehlo.broadcast_in_dim"(%76) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<2x1xf32>)
    %78 = "stablehlo.multiply"(%57, %77) : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %79 = "stablehlo.subtract"(%4, %78) : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %80 = stablehlo.constant dense<1> : tensor<i32>
    %81 = "stablehlo.broadcast_in_dim"(%80) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> (tensor<2x1xi32>)
    %82 = "stablehlo.compare"(%13, %81) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi1>)
    %83 = "stablehlo.convert"(%82) : (tensor<2x1xi1>) -> (tensor<2x1xf32>)
    %84 = "stablehlo.dot_general"(%70, %83) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (tensor<2x2xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %85 = "stablehlo.abs"(%84) : (tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %86 = "stablehlo.compare"(%85, %85) {comparison_direction = #stablehlo<comparison_direction NE>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xi1>)
    %87 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %88 = "stablehlo.reduce"(%85, %87) ({
    ^bb0(%89: tensor<f32>, %90: tensor<f32>):
      %91 = "stablehlo.maximum"(%89, %90) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      "stablehlo.return"(%91) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<2x1xf32>, tensor<f32>) -> (tensor<1xf32>)
    %92 = "stablehlo.broadcast_in_dim"(%88) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<1x1xf32>)
    %93 = "stablehlo.reshape"(%92) : (tensor<1x1xf32>) -> (tensor<1xf32>)
    %94 = "stablehlo.broadcast_in_dim"(%93) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<2x1xf32>)
    %95 = "stablehlo.compare"(%85, %94) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xi1>)
    %96 = "stablehlo.or"(%95, %86) : (tensor<2x1xi1>, tensor<2x1xi1>) -> (tensor<2x1xi1>)
    %97 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> (tensor<2x1xi32>)
    %98 = stablehlo.constant dense<2147483647> : tensor<i32>
    %99 = "stablehlo.broadcast_in_dim"(%98) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> (tensor<2x1xi32>)
    %100 = "stablehlo.select"(%96, %97, %99) : (tensor<2x1xi1>, tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi32>)
    %101 = stablehlo.constant dense<2147483647> : tensor<i32>
    %102 = "stablehlo.reduce"(%100, %101) ({
    ^bb0(%103: tensor<i32>, %104: tensor<i32>):
      %105 = "stablehlo.minimum"(%103, %104) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
      "stablehlo.return"(%105) : (tensor<i32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<2x1xi32>, tensor<i32>) -> (tensor<1xi32>)
    %106 = "stablehlo.broadcast_in_dim"(%102) {broadcast_dimensions = array<i64: 1>} : (tensor<1xi32>) -> (tensor<1x1xi32>)
    %107 = "stablehlo.reshape"(%106) : (tensor<1x1xi32>) -> (tensor<1xi32>)
    %108 = "stablehlo.broadcast_in_dim"(%107) {broadcast_dimensions = array<i64: 1>} : (tensor<1xi32>) -> (tensor<2x1xi32>)
    %109 = "stablehlo.compare"(%13, %108) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi1>)
    %110 = "stablehlo.convert"(%109) : (tensor<2x1xi1>) -> (tensor<2x1xf32>)
    %111 = "stablehlo.dot_general"(%110, %84) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<1x1xf32>)
    %112 = stablehlo.constant dense<0.00000000e+00> : tensor<f32>
    %113 = "stablehlo.broadcast_in_dim"(%112) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<1x1xf32>)
    %114 = "stablehlo.compare"(%111, %113) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<1x1xf32>, tensor<1x1xf32>) -> (tensor<1x1xi1>)
    %115 = stablehlo.constant dense<1.00000000e+00> : tensor<f32>
    %116 = "stablehlo.broadcast_in_dim"(%115) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<1x1xf32>)
    %117 = "stablehlo.select"(%114, %116, %111) : (tensor<1x1xi1>, tensor<1x1xf32>, tensor<1x1xf32>) -> (tensor<1x1xf32>)
    %118 = "stablehlo.reshape"(%117) : (tensor<1x1xf32>) -> (tensor<1xf32>)
    %119 = "stablehlo.broadcast_in_dim"(%118) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<2x1xf32>)
    %120 = "stablehlo.divide"(%84, %119) : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %121 = "stablehlo.select"(%109, %110, %120) : (tensor<2x1xi1>, tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %122 = "stablehlo.dot_general"(%110, %70) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<2x1xf32>, tensor<2x2xf32>) -> (tensor<1x2xf32>)
    %123 = "stablehlo.reshape"(%83) : (tensor<2x1xf32>) -> (tensor<2xf32>)
    %124 = "stablehlo.broadcast_in_dim"(%123) {broadcast_dimensions = array<i64: 0>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %125 = "stablehlo.reshape"(%122) : (tensor<1x2xf32>) -> (tensor<2xf32>)
    %126 = "stablehlo.broadcast_in_dim"(%125) {broadcast_dimensions = array<i64: 1>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %127 = "stablehlo.multiply"(%124, %126) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %128 = "stablehlo.add"(%64, %127) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %129 = "stablehlo.reshape"(%121) : (tensor<2x1xf32>) -> (tensor<2xf32>)
    %130 = "stablehlo.broadcast_in_dim"(%129) {broadcast_dimensions = array<i64: 0>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %131 = "stablehlo.reshape"(%122) : (tensor<1x2xf32>) -> (tensor<2xf32>)
    %132 = "stablehlo.broadcast_in_dim"(%131) {broadcast_dimensions = array<i64: 1>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %133 = "stablehlo.multiply"(%130, %132) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %134 = "stablehlo.subtract"(%70, %133) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %135 = "stablehlo.dot_general"(%110, %79) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<1x1xf32>)
    %136 = "stablehlo.reshape"(%135) : (tensor<1x1xf32>) -> (tensor<1xf32>)
    %137 = "stablehlo.broadcast_in_dim"(%136) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<2x1xf32>)
    %138 = "stablehlo.multiply"(%83, %137) : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %139 = "stablehlo.add"(%75, %138) : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %140 = "stablehlo.reshape"(%135) : (tensor<1x1xf32>) -> (tensor<1xf32>)
    %141 = "stablehlo.broadcast_in_dim"(%140) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<2x1xf32>)
    %142 = "stablehlo.multiply"(%121, %141) : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %143 = "stablehlo.subtract"(%79, %142) : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %144 = "stablehlo.triangular_solve"(%128, %139) {left_side = true, lower = false, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<2x2xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %145 = "stablehlo.reshape"(%144) : (tensor<2x1xf32>) -> (tensor<2xf32>)
    %146 = "stablehlo.add"(%145, %3) : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>)
    %147 = stablehlo.constant dense<0.00000000e+00> : tensor<f32>
    %148 = "stablehlo.broadcast_in_dim"(%147) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<2xf32>)
    %149 = "stablehlo.maximum"(%146, %148) : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>)
    %150, %151, %152 = "stablehlo.custom_call"(%1) {call_target_name = "lapack_ssyevd_ffi", api_version = 4 : i32, backend_config = {mode = 86 : ui8, uplo = 76 : ui8}, operand_layouts = [dense<[0, 1]> : tensor<2xindex>], result_layouts = [dense<[0, 1]> : tensor<2xindex>, dense<[0]> : tensor<1xindex>, dense<> : tensor<0xindex>]} : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>, tensor<i32>)
    %153 = stablehlo.constant dense<0.00000000e+00> : tensor<f32>
    %154 = "stablehlo.reduce"(%151, %153) ({
    ^bb0(%155: tensor<f32>, %156: tensor<f32>):
      %157 = "stablehlo.add"(%155, %156) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      "stablehlo.return"(%157) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<2xf32>, tensor<f32>) -> (tensor<f32>)
    %158 = stablehlo.constant dense<0.00000000e+00> : tensor<f32>
    %159 = "stablehlo.reduce"(%1, %158) ({
    ^bb0(%160: tensor<f32>, %161: tensor<f32>):
      %162 = "stablehlo.add"(%160, %161) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      "stablehlo.return"(%162) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 1>} : (tensor<2x2xf32>, tensor<f32>) -> (tensor<2xf32>)
    %163 = "stablehlo.broadcast_in_dim"(%159) {broadcast_dimensions = array<i64: 0>} : (tensor<2xf32>) -> (tensor<2x1xf32>)
    %164 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> (tensor<2x1xi32>)
    %165 = stablehlo.constant dense<1> : tensor<i32>
    %166 = "stablehlo.broadcast_in_dim"(%165) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> (tensor<2x1xi32>)
    %167 = "stablehlo.and"(%164, %166) : (tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi32>)
    %168 = stablehlo.constant dense<2> : tensor<i32>
    %169 = "stablehlo.broadcast_in_dim"(%168) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> (tensor<2x1xi32>)
    %170 = "stablehlo.multiply"(%169, %167) : (tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi32>)
    %171 = stablehlo.constant dense<1> : tensor<i32>
    %172 = "stablehlo.broadcast_in_dim"(%171) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> (tensor<2x1xi32>)
    %173 = "stablehlo.subtract"(%172, %170) : (tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi32>)
    %174 = "stablehlo.convert"(%173) : (tensor<2x1xi32>) -> (tensor<2x1xf32>)
    %175 = "stablehlo.multiply"(%174, %174) : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %176 = stablehlo.constant dense<1.00000000e+00> : tensor<f32>
    %177 = "stablehlo.reduce"(%175, %176) ({
    ^bb0(%178: tensor<f32>, %179: tensor<f32>):
      %180 = "stablehlo.multiply"(%178, %179) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      "stablehlo.return"(%180) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<2x1xf32>, tensor<f32>) -> (tensor<1xf32>)
    %181 = "stablehlo.broadcast_in_dim"(%177) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<1x1xf32>)
    %182 = stablehlo.constant dense<0.00000000e+00> : tensor<f32>
    %183 = "stablehlo.reduce"(%1, %182) ({
    ^bb0(%184: tensor<f32>, %185: tensor<f32>):
      %186 = "stablehlo.add"(%184, %185) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      "stablehlo.return"(%186) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 1>} : (tensor<2x2xf32>, tensor<f32>) -> (tensor<2xf32>)
    %187 = "stablehlo.broadcast_in_dim"(%183) {broadcast_dimensions = array<i64: 0>} : (tensor<2xf32>) -> (tensor<2x1xf32>)
    %188 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> (tensor<2x1xi32>)
    %189 = stablehlo.constant dense<0.00000000e+00> : tensor<f32>
    %190 = "stablehlo.broadcast_in_dim"(%189) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<2x2xf32>)
    %191 = stablehlo.constant dense<0> : tensor<i32>
    %192 = "stablehlo.broadcast_in_dim"(%191) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> (tensor<2x1xi32>)
    %193 = "stablehlo.compare"(%188, %192) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi1>)
    %194 = "stablehlo.convert"(%193) : (tensor<2x1xi1>) -> (tensor<2x1xf32>)
    %195 = "stablehlo.dot_general"(%1, %194) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (tensor<2x2xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %196 = "stablehlo.abs"(%195) : (tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %197 = "stablehlo.compare"(%196, %196) {comparison_direction = #stablehlo<comparison_direction NE>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xi1>)
    %198 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %199 = "stablehlo.reduce"(%196, %198) ({
    ^bb0(%200: tensor<f32>, %201: tensor<f32>):
      %202 = "stablehlo.maximum"(%200, %201) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      "stablehlo.return"(%202) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<2x1xf32>, tensor<f32>) -> (tensor<1xf32>)
    %203 = "stablehlo.broadcast_in_dim"(%199) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<1x1xf32>)
    %204 = "stablehlo.reshape"(%203) : (tensor<1x1xf32>) -> (tensor<1xf32>)
    %205 = "stablehlo.broadcast_in_dim"(%204) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<2x1xf32>)
    %206 = "stablehlo.compare"(%196, %205) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xi1>)
    %207 = "stablehlo.or"(%206, %197) : (tensor<2x1xi1>, tensor<2x1xi1>) -> (tensor<2x1xi1>)
    %208 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> (tensor<2x1xi32>)
    %209 = stablehlo.constant dense<2147483647> : tensor<i32>
    %210 = "stablehlo.broadcast_in_dim"(%209) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> (tensor<2x1xi32>)
    %211 = "stablehlo.select"(%207, %208, %210) : (tensor<2x1xi1>, tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi32>)
    %212 = stablehlo.constant dense<2147483647> : tensor<i32>
    %213 = "stablehlo.reduce"(%211, %212) ({
    ^bb0(%214: tensor<i32>, %215: tensor<i32>):
      %216 = "stablehlo.minimum"(%214, %215) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
      "stablehlo.return"(%216) : (tensor<i32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<2x1xi32>, tensor<i32>) -> (tensor<1xi32>)
    %217 = "stablehlo.broadcast_in_dim"(%213) {broadcast_dimensions = array<i64: 1>} : (tensor<1xi32>) -> (tensor<1x1xi32>)
    %218 = "stablehlo.reshape"(%217) : (tensor<1x1xi32>) -> (tensor<1xi32>)
    %219 = "stablehlo.broadcast_in_dim"(%218) {broadcast_dimensions = array<i64: 1>} : (tensor<1xi32>) -> (tensor<2x1xi32>)
    %220 = "stablehlo.compare"(%188, %219) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi1>)
    %221 = "stablehlo.convert"(%220) : (tensor<2x1xi1>) -> (tensor<2x1xf32>)
    %222 = "stablehlo.dot_general"(%221, %195) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<1x1xf32>)
    %223 = stablehlo.constant dense<0.00000000e+00> : tensor<f32>
    %224 = "stablehlo.broadcast_in_dim"(%223) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<1x1xf32>)
    %225 = "stablehlo.compare"(%222, %224) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<1x1xf32>, tensor<1x1xf32>) -> (tensor<1x1xi1>)
    %226 = stablehlo.constant dense<1.00000000e+00> : tensor<f32>
    %227 = "stablehlo.broadcast_in_dim"(%226) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<1x1xf32>)
    %228 = "stablehlo.select"(%225, %227, %222) : (tensor<1x1xi1>, tensor<1x1xf32>, tensor<1x1xf32>) -> (tensor<1x1xf32>)
    %229 = "stablehlo.reshape"(%228) : (tensor<1x1xf32>) -> (tensor<1xf32>)
    %230 = "stablehlo.broadcast_in_dim"(%229) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<2x1xf32>)
    %231 = "stablehlo.divide"(%195, %230) : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %232 = "stablehlo.select"(%220, %221, %231) : (tensor<2x1xi1>, tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %233 = "stablehlo.dot_general"(%221, %1) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<2x1xf32>, tensor<2x2xf32>) -> (tensor<1x2xf32>)
    %234 = "stablehlo.reshape"(%194) : (tensor<2x1xf32>) -> (tensor<2xf32>)
    %235 = "stablehlo.broadcast_in_dim"(%234) {broadcast_dimensions = array<i64: 0>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %236 = "stablehlo.reshape"(%233) : (tensor<1x2xf32>) -> (tensor<2xf32>)
    %237 = "stablehlo.broadcast_in_dim"(%236) {broadcast_dimensions = array<i64: 1>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %238 = "stablehlo.multiply"(%235, %237) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %239 = "stablehlo.add"(%190, %238) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %240 = "stablehlo.reshape"(%232) : (tensor<2x1xf32>) -> (tensor<2xf32>)
    %241 = "stablehlo.broadcast_in_dim"(%240) {broadcast_dimensions = array<i64: 0>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %242 = "stablehlo.reshape"(%233) : (tensor<1x2xf32>) -> (tensor<2xf32>)
    %243 = "stablehlo.broadcast_in_dim"(%242) {broadcast_dimensions = array<i64: 1>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %244 = "stablehlo.multiply"(%241, %243) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %245 = "stablehlo.subtract"(%1, %244) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %246 = "stablehlo.dot_general"(%221, %174) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<1x1xf32>)
    %247 = "stablehlo.multiply"(%181, %246) : (tensor<1x1xf32>, tensor<1x1xf32>) -> (tensor<1x1xf32>)
    %248 = "stablehlo.negate"(%174) : (tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %249 = "stablehlo.reshape"(%217) : (tensor<1x1xi32>) -> (tensor<1xi32>)
    %250 = "stablehlo.broadcast_in_dim"(%249) {broadcast_dimensions = array<i64: 1>} : (tensor<1xi32>) -> (tensor<2x1xi32>)
    %251 = "stablehlo.compare"(%164, %250) {comparison_direction = #stablehlo<comparison_direction GT>} : (tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi1>)
    %252 = "stablehlo.select"(%251, %248, %174) : (tensor<2x1xi1>, tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %253 = stablehlo.constant dense<1> : tensor<i32>
    %254 = "stablehlo.broadcast_in_dim"(%253) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> (tensor<2x1xi32>)
    %255 = "stablehlo.compare"(%188, %254) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi1>)
    %256 = "stablehlo.convert"(%255) : (tensor<2x1xi1>) -> (tensor<2x1xf32>)
    %257 = "stablehlo.dot_general"(%245, %256) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (tensor<2x2xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %258 = "stablehlo.abs"(%257) : (tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %259 = "stablehlo.compare"(%258, %258) {comparison_direction = #stablehlo<comparison_direction NE>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xi1>)
    %260 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %261 = "stablehlo.reduce"(%258, %260) ({
    ^bb0(%262: tensor<f32>, %263: tensor<f32>):
      %264 = "stablehlo.maximum"(%262, %263) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      "stablehlo.return"(%264) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<2x1xf32>, tensor<f32>) -> (tensor<1xf32>)
    %265 = "stablehlo.broadcast_in_dim"(%261) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<1x1xf32>)
    %266 = "stablehlo.reshape"(%265) : (tensor<1x1xf32>) -> (tensor<1xf32>)
    %267 = "stablehlo.broadcast_in_dim"(%266) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<2x1xf32>)
    %268 = "stablehlo.compare"(%258, %267) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xi1>)
    %269 = "stablehlo.or"(%268, %259) : (tensor<2x1xi1>, tensor<2x1xi1>) -> (tensor<2x1xi1>)
    %270 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> (tensor<2x1xi32>)
    %271 = stablehlo.constant dense<2147483647> : tensor<i32>
    %272 = "stablehlo.broadcast_in_dim"(%271) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> (tensor<2x1xi32>)
    %273 = "stablehlo.select"(%269, %270, %272) : (tensor<2x1xi1>, tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi32>)
    %274 = stablehlo.constant dense<2147483647> : tensor<i32>
    %275 = "stablehlo.reduce"(%273, %274) ({
    ^bb0(%276: tensor<i32>, %277: tensor<i32>):
      %278 = "stablehlo.minimum"(%276, %277) : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
      "stablehlo.return"(%278) : (tensor<i32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<2x1xi32>, tensor<i32>) -> (tensor<1xi32>)
    %279 = "stablehlo.broadcast_in_dim"(%275) {broadcast_dimensions = array<i64: 1>} : (tensor<1xi32>) -> (tensor<1x1xi32>)
    %280 = "stablehlo.reshape"(%279) : (tensor<1x1xi32>) -> (tensor<1xi32>)
    %281 = "stablehlo.broadcast_in_dim"(%280) {broadcast_dimensions = array<i64: 1>} : (tensor<1xi32>) -> (tensor<2x1xi32>)
    %282 = "stablehlo.compare"(%188, %281) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi1>)
    %283 = "stablehlo.convert"(%282) : (tensor<2x1xi1>) -> (tensor<2x1xf32>)
    %284 = "stablehlo.dot_general"(%283, %257) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<1x1xf32>)
    %285 = stablehlo.constant dense<0.00000000e+00> : tensor<f32>
    %286 = "stablehlo.broadcast_in_dim"(%285) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<1x1xf32>)
    %287 = "stablehlo.compare"(%284, %286) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<1x1xf32>, tensor<1x1xf32>) -> (tensor<1x1xi1>)
    %288 = stablehlo.constant dense<1.00000000e+00> : tensor<f32>
    %289 = "stablehlo.broadcast_in_dim"(%288) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<1x1xf32>)
    %290 = "stablehlo.select"(%287, %289, %284) : (tensor<1x1xi1>, tensor<1x1xf32>, tensor<1x1xf32>) -> (tensor<1x1xf32>)
    %291 = "stablehlo.reshape"(%290) : (tensor<1x1xf32>) -> (tensor<1xf32>)
    %292 = "stablehlo.broadcast_in_dim"(%291) {broadcast_dimensions = array<i64: 1>} : (tensor<1xf32>) -> (tensor<2x1xf32>)
    %293 = "stablehlo.divide"(%257, %292) : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %294 = "stablehlo.select"(%282, %283, %293) : (tensor<2x1xi1>, tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %295 = "stablehlo.dot_general"(%283, %245) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<2x1xf32>, tensor<2x2xf32>) -> (tensor<1x2xf32>)
    %296 = "stablehlo.reshape"(%256) : (tensor<2x1xf32>) -> (tensor<2xf32>)
    %297 = "stablehlo.broadcast_in_dim"(%296) {broadcast_dimensions = array<i64: 0>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %298 = "stablehlo.reshape"(%295) : (tensor<1x2xf32>) -> (tensor<2xf32>)
    %299 = "stablehlo.broadcast_in_dim"(%298) {broadcast_dimensions = array<i64: 1>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %300 = "stablehlo.multiply"(%297, %299) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %301 = "stablehlo.add"(%239, %300) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %302 = "stablehlo.reshape"(%294) : (tensor<2x1xf32>) -> (tensor<2xf32>)
    %303 = "stablehlo.broadcast_in_dim"(%302) {broadcast_dimensions = array<i64: 0>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %304 = "stablehlo.reshape"(%295) : (tensor<1x2xf32>) -> (tensor<2xf32>)
    %305 = "stablehlo.broadcast_in_dim"(%304) {broadcast_dimensions = array<i64: 1>} : (tensor<2xf32>) -> (tensor<2x2xf32>)
    %306 = "stablehlo.multiply"(%303, %305) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %307 = "stablehlo.subtract"(%245, %306) : (tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %308 = "stablehlo.dot_general"(%283, %252) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>} : (tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<1x1xf32>)
    %309 = "stablehlo.multiply"(%247, %308) : (tensor<1x1xf32>, tensor<1x1xf32>) -> (tensor<1x1xf32>)
    %310 = "stablehlo.negate"(%252) : (tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %311 = "stablehlo.reshape"(%279) : (tensor<1x1xi32>) -> (tensor<1xi32>)
    %312 = "stablehlo.broadcast_in_dim"(%311) {broadcast_dimensions = array<i64: 1>} : (tensor<1xi32>) -> (tensor<2x1xi32>)
    %313 = "stablehlo.compare"(%164, %312) {comparison_direction = #stablehlo<comparison_direction GT>} : (tensor<2x1xi32>, tensor<2x1xi32>) -> (tensor<2x1xi1>)
    %314 = "stablehlo.select"(%313, %310, %252) : (tensor<2x1xi1>, tensor<2x1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>)
    %315 = "stablehlo.iota"() {iota_dimension = 1 : i64} : () -> (tensor<2x2xi32>)
    %316 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> (tensor<2x2xi32>)
    %317 = "stablehlo.compare"(%316, %315) {comparison_direction = #stablehlo<comparison_direction EQ>} : (tensor<2x2xi32>, tensor<2x2xi32>) -> (tensor<2x2xi1>)
    %318 = stablehlo.constant dense<1.00000000e+00> : tensor<f32>
    %319 = "stablehlo.broadcast_in_dim"(%318) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> (tensor<2x2xf32>)
    %320 = "stablehlo.select"(%317, %301, %319) : (tensor<2x2xi1>, tensor<2x2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>)
    %321 = stablehlo.constant dense<1.00000000e+00> : tensor<f32>
    %322 = "stablehlo.reduce"(%309, %321) ({
    ^bb0(%323: tensor<f32>, %324: tensor<f32>):
      %325 = "stablehlo.multiply"(%323, %324) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      "stablehlo.return"(%325) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 0, 1>} : (tensor<1x1xf32>, tensor<f32>) -> (tensor<f32>)
    %326 = stablehlo.constant dense<1.00000000e+00> : tensor<f32>
    %327 = "stablehlo.reduce"(%320, %326) ({
    ^bb0(%328: tensor<f32>, %329: tensor<f32>):
      %330 = "stablehlo.multiply"(%328, %329) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      "stablehlo.return"(%330) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 0, 1>} : (tensor<2x2xf32>, tensor<f32>) -> (tensor<f32>)
    %331 = "stablehlo.multiply"(%327, %322) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
    %332 = "stablehlo.multiply"(%149, %149) : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>)
    %333 = stablehlo.constant dense<0.00000000e+00> : tensor<f32>
    %334 = "stablehlo.reduce"(%332, %333) ({
    ^bb0(%335: tensor<f32>, %336: tensor<f32>):
      %337 = "stablehlo.add"(%335, %336) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      "stablehlo.return"(%337) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<2xf32>, tensor<f32>) -> (tensor<f32>)
    %338 = "stablehlo.add"(%334, %331) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
    %339 = "stablehlo.add"(%338, %154) : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
    "func.return"(%339) : (tensor<f32>) -> ()
  }
}
