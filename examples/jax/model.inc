R"hlo(HloModule jit_classify, entry_computation_layout={(f32[2,4]{1,0})->f32[2,3]{1,0}}

region_0.1 {
  reduce_max.3 = f32[] parameter(0)
  reduce_max.4 = f32[] parameter(1)
  ROOT reduce_max.5 = f32[] maximum(reduce_max.3, reduce_max.4)
}

region_1.2 {
  reduce_sum.3 = f32[] parameter(0)
  reduce_sum.4 = f32[] parameter(1)
  ROOT reduce_sum.5 = f32[] add(reduce_sum.3, reduce_sum.4)
}

ENTRY main.3 {
  x.1 = f32[2,4]{1,0} parameter(0)
  constant.7 = f32[4,3]{1,0} constant({ { 1.62264216, 2.02526474, -0.433594435 }, { -0.0786173493, 0.176090896, -0.972089231 }, { -0.495298743, 0.494378597, 0.664349318 }, { -0.950163484, 2.17953038, -1.9551506 } })
  dot_general.1 = f32[2,3]{1,0} dot(x.1, constant.7), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  tanh.1 = f32[2,3]{1,0} tanh(dot_general.1)
  constant.6 = f32[] constant(-inf)
  reduce_max.7 = f32[2]{0} reduce(tanh.1, constant.6), dimensions={1}, to_apply=region_0.1
  constant.4 = f32[] constant(-inf)
  broadcast.1 = f32[2]{0} broadcast(constant.4), dimensions={}
  max.1 = f32[2]{0} maximum(reduce_max.7, broadcast.1)
  broadcast_in_dim.2 = f32[2,1]{1,0} reshape(max.1)
  sub.4 = f32[2,1]{1,0} broadcast(broadcast_in_dim.2), dimensions={0,1}
  sub.5 = f32[2]{0} reshape(sub.4)
  sub.6 = f32[2,3]{1,0} broadcast(sub.5), dimensions={0}
  sub.7 = f32[2,3]{1,0} subtract(tanh.1, sub.6)
  exp.1 = f32[2,3]{1,0} exponential(sub.7)
  constant.5 = f32[] constant(0)
  reduce_sum.7 = f32[2]{0} reduce(exp.1, constant.5), dimensions={1}, to_apply=region_1.2
  broadcast_in_dim.3 = f32[2,1]{1,0} reshape(reduce_sum.7)
  div.4 = f32[2,1]{1,0} broadcast(broadcast_in_dim.3), dimensions={0,1}
  div.5 = f32[2]{0} reshape(div.4)
  div.6 = f32[2,3]{1,0} broadcast(div.5), dimensions={0}
  ROOT div.7 = f32[2,3]{1,0} divide(exp.1, div.6)
})hlo"
