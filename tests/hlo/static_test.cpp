// The compiler verifies a module in a string literal, within its default limits.
#include "hlo/support.hpp"
#include "xshape/hlo/read_text.hpp"
#include "xshape/shapes.hpp"

namespace {

/// `parse_hlo` with the headers alone, but for the kernels that it brings. examples/jax_model.cpp calls the whole.
constexpr auto parsed(std::string_view text) { return xs::detail::hlo::read_text(text, "<text>"); }

// clang-format off

/// Twenty instructions as JAX prints them: a dense layer, an activation and a normalization.
#define LAYER(before, n, weights, bias)                                                                        \
  "  w." #n " = f32[256,256]{1,0} parameter(" #weights ")\n"                                                   \
  "  dot_general." #n " = f32[128,256]{1,0} dot(div." #before ", w." #n "),"                                   \
      " lhs_contracting_dims={1}, rhs_contracting_dims={0}\n"                                                  \
  "  b." #n " = f32[256]{0} parameter(" #bias ")\n"                                                            \
  "  reshape." #n " = f32[1,256]{1,0} reshape(b." #n ")\n"                                                     \
  "  broadcast_in_dim." #n " = f32[1,256]{1,0} broadcast(reshape." #n "), dimensions={0,1}\n"                  \
  "  squeeze." #n " = f32[256]{0} reshape(broadcast_in_dim." #n ")\n"                                          \
  "  broadcast." #n " = f32[128,256]{1,0} broadcast(squeeze." #n "), dimensions={1}\n"                         \
  "  add." #n " = f32[128,256]{1,0} add(dot_general." #n ", broadcast." #n ")\n"                               \
  "  constant." #n " = f32[] constant(0.797884583)\n"                                                          \
  "  scale." #n " = f32[128,256]{1,0} broadcast(constant." #n "), dimensions={}\n"                             \
  "  mul." #n " = f32[128,256]{1,0} multiply(add." #n ", scale." #n ")\n"                                      \
  "  tanh." #n " = f32[128,256]{1,0} tanh(mul." #n ")\n"                                                       \
  "  gate." #n " = f32[128,256]{1,0} multiply(add." #n ", tanh." #n ")\n"                                      \
  "  residual." #n " = f32[128,256]{1,0} add(gate." #n ", div." #before ")\n"                                  \
  "  square." #n " = f32[128,256]{1,0} multiply(residual." #n ", residual." #n ")\n"                           \
  "  zero." #n " = f32[] constant(0)\n"                                                                        \
  "  reduce_sum." #n " = f32[128]{0} reduce(square." #n ", zero." #n "), dimensions={1}, to_apply=region_0.1\n" \
  "  sqrt." #n " = f32[128]{0} sqrt(reduce_sum." #n ")\n"                                                      \
  "  norm." #n " = f32[128,256]{1,0} broadcast(sqrt." #n "), dimensions={0}\n"                                 \
  "  div." #n " = f32[128,256]{1,0} divide(residual." #n ", norm." #n ")\n"

constexpr char model[] = R"(HloModule jit_model

region_0.1 {
  a.1 = f32[] parameter(0)
  b.1 = f32[] parameter(1)
  ROOT add.1 = f32[] add(a.1, b.1)
}

ENTRY main.2 {
  div.0 = f32[128,256]{1,0} parameter(0)
)"
  LAYER(0, 1, 1, 2)     LAYER(1, 2, 3, 4)     LAYER(2, 3, 5, 6)     LAYER(3, 4, 7, 8)     LAYER(4, 5, 9, 10)
  LAYER(5, 6, 11, 12)   LAYER(6, 7, 13, 14)   LAYER(7, 8, 15, 16)   LAYER(8, 9, 17, 18)   LAYER(9, 10, 19, 20)
  LAYER(10, 11, 21, 22) LAYER(11, 12, 23, 24) LAYER(12, 13, 25, 26) LAYER(13, 14, 27, 28) LAYER(14, 15, 29, 30)
  LAYER(15, 16, 31, 32) LAYER(16, 17, 33, 34) LAYER(17, 18, 35, 36) LAYER(18, 19, 37, 38) LAYER(19, 20, 39, 40)
  LAYER(20, 21, 41, 42) LAYER(21, 22, 43, 44) LAYER(22, 23, 45, 46) LAYER(23, 24, 47, 48) LAYER(24, 25, 49, 50)
  "}\n";

#undef LAYER

// clang-format on

static_assert([] {
  using namespace xs::types;
  const xs::Computation computation = parsed(model).value();
  const xs::ProgramShape program = computation.program_shape();
  return computation.module().functions[1].instructions.size() == 501 && program.parameters.size() == 51 &&
         program.parameters[0] == DynShape(Shape<f32, 128, 256>{}) &&
         program.parameters[50] == DynShape(Shape<f32, 256>{}) && program.result == DynShape(Shape<f32, 128, 256>{});
}());

static_assert([] {
  for (const xs::Text& text : samples::modules())
    if (!parsed(text)) return false;
  return true;
}());

static_assert(parsed("f { x = f32[2] parameter(0) y = f32[3] negate(x) }").error().message() ==
              "<text>:1:40: negate: the result is declared as f32[3], but the operands give f32[2]");

}  // namespace
