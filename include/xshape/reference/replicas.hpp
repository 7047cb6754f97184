// Collectives run here for one replica. This tells when an op asks for more.
#pragma once

#include <cstdint>

#include "xshape/core/result.hpp"
#include "xshape/infer/attribute_map.hpp"
#include "xshape/shape/equality.hpp"
#include "xshape/shape/subshape.hpp"

namespace xshape::detail {

constexpr bool involves_replicas(Opcode opcode) {
  return opcode == Opcode::all_gather || opcode == Opcode::all_reduce || opcode == Opcode::all_to_all ||
         opcode == Opcode::collective_permute || opcode == Opcode::reduce_scatter || opcode == Opcode::partition_id ||
         opcode == Opcode::replica_id;
}

/// `is_alone`: whether the program as a whole has one replica.
constexpr Result<void> check_one_replica(Opcode opcode, Attributes attributes, Span<const DynShape> operands,
                                         const DynShape& result, bool is_alone = true) {
  for (const Key key : {Key::replica_groups, Key::source_target_pairs})
    for (const std::int64_t replica : attributes.list(key)) is_alone = is_alone && replica == 0;
  const Vector<DynShape> results = leaves(result);
  for (std::int64_t i = 0; i < operands.size() && i < results.size(); ++i)
    is_alone = is_alone && equal(operands[i], results[i],
                                 {.ignore_layout = true, .ignore_element_type = true, .ignore_dynamic_marks = true});
  if (is_alone && !(opcode == Opcode::all_to_all && operands.size() > 1)) return {};
  return error("{}: this needs more than one replica, but xshape runs only one; give the text of to_hlo to XLA",
               {opcode});
}

}  // namespace xshape::detail
