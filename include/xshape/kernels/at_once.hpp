// One op with no plan: its kernel is prepared on the stack, and runs on the calling thread.
#pragma once

#include <cstddef>

#include "xshape/kernels/table.hpp"
#include "xshape/literal/heap_storage.hpp"

namespace xshape::detail::kernels {

/// For a call on the working types.
[[gnu::noinline]] inline bool prepare_and_run(const Choice& choice, const Call& call) {
  alignas(16) std::byte room[largest_kernel];
  const struct Prepared {
    ~Prepared() { kernel->~Kernel(); }
    Kernel* kernel;
  } prepared{choice.prepare(call, room)};
  if (!prepared.kernel->needs.supported) return false;
  SmallVector<void*> arrays;
  for (const View& operand : call.operands) arrays.push_back(operand.data);
  for (const View& result : call.results) arrays.push_back(result.data);
  Scratch<24 << 10> scratch(prepared.kernel->needs.scratch_bytes);
  prepared.kernel->run({arrays.data(), arrays.data() + call.operands.size(), scratch.data()});
  return true;
}

/// The same with copies of the operands that the kernel cannot read as they are, and of a result of another type.
inline bool adapt_and_run(const Choice& choice, Call call, const Table& converters) {
  SmallVector<View> views = call.operands;
  views.append(call.results);
  const Index result = call.operands.size();
  const Positions values = value_operands(call);
  Dims copied;
  Checked bytes;
  for (const Index i : joined(range(values.first, values.first + values.count), {result})) {
    const ElementType type = i == result ? choice.working.result : choice.type_of(call, i);
    const bool needs_dense = choice.needs_dense && (i == 0 || call.opcode == Opcode::custom_call);
    if (views[i].type == type && (!needs_dense || is_row_major(views[i]))) continue;
    views[i] = View::row_major(type, address_at(bytes.value), views[i].sizes);
    bytes += aligned(saturated(Checked(views[i].size()) * byte_width(type)));
    copied.push_back(i);
  }

  Scratch<4 << 10> memory(saturated(bytes));
  const auto move = [&](const View& from, const View& to) {
    const Call conversion{Opcode::convert, {}, {&from, 1}, {&to, 1}};
    const Choice converter = to.size() == 0 ? Choice{} : converters.choose(conversion);
    converter ? void(prepare_and_run(converter, conversion)) : reference::move_elements(from, to);
  };
  for (const Index i : copied) {
    views[i].data = memory.data() + address_of(views[i].data);
    if (i != result) move(call.operands[i], views[i]);
  }
  const View& wanted = call.results[0];
  call.operands = {views.data(), result};
  call.results = {views.data() + result, call.results.size()};
  if (!prepare_and_run(choice, call)) return false;
  if (copied.contains(result)) move(views[result], wanted);
  return true;
}

/// What follows from the reach of one op.
struct Outlook {
  Reach conversions = Reach::of({Opcode::convert}, {}, {});  // to and from the working types
  bool is_certain = false;                                   // some kernel serves the op, whatever its sizes

  constexpr explicit Outlook(const Reach& reach) {
    if (reach.is_planned) {
      conversions = reach;
      return;
    }
    const auto has_one = [](Types types) { return (types.bits & (types.bits - 1)) == 0; };
    for_each_kernel([&]<class K>() {
      reach.for_each_served<K>([&](const Signature& op, Working working) {
        reach.operands.for_each([&](ElementType type) {
          const bool multiplies = op.opcode == Opcode::dot || op.opcode == Opcode::convolution;
          const bool may_mix = type == op.operand || (info(op.opcode).arity != 1 &&
                                                      (is_floating(type) ? is_floating(op.operand) : multiplies));
          if (may_mix && (type != working.operand || K::needs_dense)) add(type, working.operand);
        });
        if (op.result != working.result) add(working.result, op.result);
        is_certain = is_certain || (has_one(reach.operands) && has_one(reach.results) && !may_decline<K>);
      });
    });
  }

  constexpr void add(ElementType from, ElementType to) {
    conversions.operands.add(from);
    conversions.results.add(to);
  }
};

/// False if no kernel serves the call, which is within the reach and has elements in some result.
template <Reach reach, class Flags = simd::BuildFlags>
bool run_at_once(const Call& call) {
  constexpr Reach conversions = Outlook(reach).conversions;
  const Choice choice = table<Scope<Flags, reach>>.choose(call);
  if (!choice) return false;
  if constexpr (conversions.operands.bits == 0) {
    return prepare_and_run(choice, call);
  } else {
    return adapt_and_run(choice, call, table<Scope<Flags, conversions>>);
  }
}

}  // namespace xshape::detail::kernels
