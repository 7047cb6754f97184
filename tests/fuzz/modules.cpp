// Any bytes as HLO or StableHLO text: read, printed, read again, and run by both the reference walk and the plan.
#include <algorithm>
#include <set>

#include "fuzz/targets.hpp"
#include "hlo/samples.hpp"
#include "stablehlo/samples.hpp"
#include "xshape/xshape.hpp"

namespace fuzz {
namespace {

/// With 3 for each `?`, and the bound for each bounded size.
xshape::Literal argument_for(const xshape::DynShape& shape) {
  if (shape.is_tuple()) {
    xshape::Vector<xshape::Literal> elements;
    for (const xshape::DynShape& element : shape.elements()) elements.push_back(argument_for(element));
    return xshape::Literal::tuple(std::move(elements));
  }
  xshape::Dims sizes;
  for (const xshape::Dim dim : shape.dims()) sizes.push_back(dim.is_unbounded() ? 3 : dim.size());
  xshape::Literal array(shape.with_dims(sizes));
  const xshape::ElementType type = shape.element_type();
  for (std::int64_t i = 0; i < array.size() && xshape::detail::has_values(type); ++i)
    xshape::detail::store(type, &array.bytes()[i * xshape::byte_width(type)],
                          xshape::detail::Number::of_signed(i % 7 - 2));
  return array;
}

double extent(const xshape::DynShape& shape) {
  double count = 1;
  for (const xshape::Dim dim : shape.dims()) count *= dim.is_unbounded() ? 3 : static_cast<double>(dim.size());
  for (const xshape::DynShape& element : shape.elements()) count += extent(element);
  return count;
}

/// Roughly the most element operations in a run. A valid module may ask for any number, so only short runs are tried.
double work_of(const xshape::detail::Module& module) {
  std::vector<double> work;
  for (const xshape::detail::Function& function : module.functions) {
    double total = 0;
    for (const xshape::detail::Instruction& instruction : function.instructions) {
      double steps = extent(instruction.shape);
      for (const std::int64_t operand : instruction.operands) steps += extent(function.instructions[operand].shape);
      for (const std::int64_t size : instruction.attributes.list(xshape::detail::Key::window))
        steps *= static_cast<double>(size);
      total += 8 * steps;
      for (const std::int64_t callee : instruction.callees) total += steps * work[static_cast<std::size_t>(callee)] / 8;
    }
    work.push_back(total);
  }
  return std::max(work[static_cast<std::size_t>(module.entry)], work.back());
}

/// Whether no instruction rounds, so that every way to run the module gives the same bits.
bool is_exact(const xshape::detail::Module& module) {
  for (const xshape::detail::Function& function : module.functions)
    for (const xshape::detail::Instruction& instruction : function.instructions)
      if (xshape::is_floating(xshape::real_type(instruction.shape.element_type()))) return false;
  return true;
}

void check_runs(const xshape::Computation& computation) {
  const xshape::ProgramShape program = computation.program_shape();
  std::vector<xshape::Literal> arguments;
  for (const xshape::DynShape& parameter : program.parameters) arguments.push_back(argument_for(parameter));
  const xshape::RunOptions options = {.max_loop_iterations = 8};
  const auto walked = xshape::evaluate(computation, arguments, options);
  const auto executable = xshape::compile(computation);
  const bool has_walked = accepted(walked);
  if (has_walked)
    require(xshape::compatible(walked->shape(), program.result) || !program.result.is_static(),
            "the walk gives the declared shape");
  if (!accepted(executable)) return require(!has_walked, "what the walk runs can be planned");
  const auto planned = executable->run(arguments, options);
  if (!accepted(planned) || !has_walked) return;
  require(planned->shape() == walked->shape(), "the plan gives the walk's shape");
  require(!is_exact(computation.module()) || *planned == *walked, "the plan gives the walk's integers");
}

/// Of the sum of the result, if that is an array of floats.
void check_gradient(const xshape::Computation& computation) {
  const xshape::ProgramShape program = computation.program_shape();
  if (!program.result.is_array() || !xshape::is_floating(program.result.element_type())) return;
  xshape::Builder builder("total");
  std::vector<xshape::DynValue> arguments;
  for (const xshape::DynShape& parameter : program.parameters) arguments.push_back(builder.parameter(parameter));
  const auto gradient = xshape::grad(builder.build(xshape::sum(builder.call(computation, arguments))));
  if (accepted(gradient) && work_of(gradient->module()) < 300'000) check_runs(*gradient);
}

bool check_module(std::string_view text) {
  const auto computation = xshape::parse_hlo(text);
  if (!accepted(computation)) return false;
  const std::string printed = xshape::to_hlo(*computation).value();
  const xshape::Computation again = xshape::parse_hlo(printed).value();
  require(xshape::to_hlo(again).value() == printed, "printed text is printed the same again");
  if (xshape::detail::PortableOps::suit(computation->module()))
    require(again.module().constants == computation->module().constants, "constants keep their bits");
  require(xshape::to_dot(*computation).ends_with("}\n"), "the drawing is whole");
  if (work_of(computation->module()) > 300'000) return true;
  check_runs(*computation);
  check_gradient(*computation);
  return true;
}

std::vector<std::string> module_seeds() {
  std::vector<std::string> seeds;
  for (const xshape::Text& text : samples::modules()) {
    std::string seed = text;
    seeds.push_back(seed);
    for (std::size_t at = 0; (at = seed.find("f32", at)) != std::string::npos;) seed[at] = 's';
    if (xshape::parse_hlo(seed)) seeds.push_back(seed);
  }
  return seeds;
}

/// The arrays of a short run, or none.
std::vector<std::string> values_of(const xshape::Computation& computation) {
  std::vector<xshape::Literal> arguments;
  for (const xshape::DynShape& parameter : computation.program_shape().parameters)
    arguments.push_back(argument_for(parameter));
  const auto result = xshape::evaluate(computation, arguments, {.max_loop_iterations = 8});
  std::vector<std::string> arrays;
  for (const xshape::LiteralView& array : result ? result->leaves() : xshape::Vector<xshape::LiteralView>())
    arrays.push_back(xshape::to_string(array));
  return arrays;
}

/// HLO leaves open where such an op rounds, and StableHLO spells one choice out.
bool mixes_precisions(const xshape::detail::Module& module) {
  for (const xshape::detail::Function& function : module.functions) {
    for (const xshape::detail::Instruction& op : function.instructions) {
      std::set<xshape::ElementType> types;
      xshape::Vector<xshape::DynShape> shapes = function.shapes(op.operands);
      shapes.push_back(op.shape);
      for (const std::int64_t callee : op.callees)
        shapes.push_back(xshape::DynShape::tuple(module.functions[callee].program_shape().parameters));
      for (const xshape::DynShape& array : xshape::detail::leaves(xshape::DynShape::tuple(shapes)))
        if (xshape::is_floating(array.element_type())) types.insert(array.element_type());
      if (types.size() > 1 && op.opcode != xshape::Opcode::convert && op.opcode != xshape::Opcode::tuple) return true;
    }
  }
  return false;
}

bool check_stablehlo(std::string_view text) {
  const auto computation = xshape::parse_stablehlo(text);
  if (!accepted(computation)) return false;
  xshape::Vector<xshape::DynShape> shapes;
  for (const xshape::DynShape& parameter : computation->program_shape().parameters) {
    if (extent(parameter) > 300'000) return true;
    shapes.push_back(parameter.is_static() ? parameter : argument_for(parameter).shape());
  }
  const auto sized = xshape::specialize(*computation, shapes);
  if (!accepted(sized) || work_of(sized->module()) > 300'000) return true;
  check_runs(*computation);
  if (const auto printed = xshape::to_stablehlo(*sized); accepted(printed)) {
    const xshape::Computation again = xshape::parse_stablehlo(*printed).value();
    if (mixes_precisions(sized->module())) return true;
    const auto before = values_of(*sized), after = values_of(again);
    require(before.empty() || after.empty() || before == after, "printed text gives the same values");
  }
  return true;
}

std::vector<std::string> stablehlo_seeds() {
  std::vector<std::string> seeds(std::begin(samples::short_forms), std::end(samples::short_forms));
  for (const xshape::Text& text : samples::modules()) {
    const xshape::Computation computation = xshape::parse_hlo(text).value();
    if (const auto printed = xshape::to_stablehlo(computation)) seeds.push_back(*printed);
  }
  require(seeds.size() > 20, "nearly all the samples can be written");
  return seeds;
}

}  // namespace

const Target stablehlo = {check_stablehlo, stablehlo_seeds};
const Target hlo = {check_module, module_seeds};

}  // namespace fuzz
