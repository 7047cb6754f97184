// Tests a rule by a table.
#pragma once

#include <functional>
#include <initializer_list>

#include "../shape/support.hpp"
#include "xshape/infer/rules.hpp"

namespace rows {

namespace infer = xs::infer;
using xs::ElementType;
using xs::Opcode;
using Shapes = xs::Span<const xs::DynShape>;
using Inferred = xs::Result<xs::DynShape>;

/// "f32[2], s32[]" gives two shapes.
inline xs::Vector<xs::DynShape> shapes(const std::string& list) {
  const xs::DynShape all = shape("(" + list + ")");
  xs::Vector<xs::DynShape> result;
  result.append(all.elements());
  return result;
}

inline xs::ProgramShape function(const char* parameters, const char* result) {
  return {shapes(parameters), shape(result)};
}

inline std::string outcome(const Inferred& result) {
  if (!result.ok()) return message(result);
  CHECK(xs::validate(*result).ok());
  CHECK(*result == result->with_default_layout());
  return xs::to_string(*result);
}

struct Row {
  const char* operands;
  std::string outcome;  // a shape, or the sentence that refuses them
};

/// Also checks two laws: a rule that accepts known sizes accepts `?` for any one of them and then gives a compatible
/// result; and no rule takes a tuple where it took an array, unless `takes_tuples`.
inline void check(const std::function<Inferred(Shapes)>& rule, std::initializer_list<Row> table,
                  bool takes_tuples = false) {
  for (const Row& row : table) {
    INFO(std::string(row.operands));
    xs::Vector<xs::DynShape> operands = shapes(row.operands);
    const Inferred result = rule(operands);
    CHECK(outcome(result) == row.outcome);
    if (!result.ok() || !xs::DynShape::tuple(operands).is_static()) continue;
    for (xs::DynShape& operand : operands) {
      const xs::DynShape original = operand;
      for (std::int64_t i = 0; i < original.rank(); ++i) {
        xs::Sizes dims = original.dims();
        dims[i] = xs::dyn;
        operand = original.with_dims(dims);
        const Inferred loosened = rule(operands);
        INFO(operand, " gives ", outcome(loosened));
        CHECK((loosened.ok() && xs::compatible(*loosened, *result)));
      }
      operand = xs::DynShape::tuple({original});
      if (!takes_tuples) CHECK(!rule(operands).ok());
      operand = original;
    }
  }
}

}  // namespace rows

using namespace rows;
