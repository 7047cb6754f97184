// Runs what classifier.py exports, on any number of rows.
#include <iostream>
#include <xshape/extras/mapped_file.hpp>
#include <xshape/extras/npy.hpp>
#include <xshape/extras/safetensors.hpp>
#include <xshape/extras/weights.hpp>
#include <xshape/xshape.hpp>

namespace xs = xshape;

int main() try {
  const xs::Computation model = xs::parse_stablehlo(xs::read_file("model.mlir").value(), "model.mlir").value();
  const xs::MappedFile file = xs::MappedFile::open("model.safetensors").value();
  const auto weights = xs::parse_safetensors(file.bytes()).value();
  const xs::CompileOptions options{.fixed = xs::match_weights(model.program_shape(), weights, {"x"}).value()};
  const xs::Executable predict = xs::compile(model, options).value();

  const xs::Literal x[] = {xs::load_npy("x.npy").value()};
  xs::save_npy("y.npy", predict.run(x).value().view()).value();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
