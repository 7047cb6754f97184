// What every kernel is to its two callers. A plan prepares one and keeps it; an op on tensors runs it at once.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/kernels/reach.hpp"
#include "xshape/literal/handle.hpp"

namespace xshape::detail::kernels {

struct Range {
  Index begin = 0;
  Index end = 0;

  constexpr Index size() const { return end - begin; }
  /// For going through the range in pieces, of which only the last may be shorter. The one after that is empty.
  constexpr Range first(Index count) const { return {begin, begin + smaller(count, size())}; }
  constexpr Range after(Range piece) const { return Range{piece.end, end}.first(piece.size()); }
};

/// The fraction from `begin / total` to `end / total` of some work.
struct Share {
  Index begin = 0;
  Index end = 1;
  Index total = 1;

  constexpr Range of(Index count) const {
    if (total == 1) return {begin * count, end * count};
    const Index each = count / total;
    const Index rest = count % total;
    return {each * begin + rest * begin / total, each * end + rest * end / total};
  }
};

/// Is handed each element of a result once, soon after its last write, in a run of `count` from `first`.
struct Epilogue {
  void (*call)(void* context, Index first, Index count) = nullptr;
  void* context = nullptr;
};

struct Needs {
  bool supported = true;    // false if preparing showed that the reference evaluator must serve after all
  Index scratch_bytes = 0;  // for each share that runs at the same time
  Index max_parts = 1;      // how many shares are worth a thread each
  bool in_place = false;    // the result may be the memory of the first operand, if that is dense
  Index packed_bytes = 0;   // 0 if there is nothing to gain from packing an operand ahead of the runs
  int packed_operand = 1;
  bool packed_is_enough = false;  // once packed, the operand itself is not read
  Index epilogue_run = 0;         // how many elements an epilogue can expect at a time

  /// A task is a few microseconds of work, which is about what it costs to hand one to another thread.
  static constexpr Needs for_tasks(Index tasks, Index scratch_bytes = 0) {
    return {.scratch_bytes = scratch_bytes, .max_parts = larger(1, tasks / 2)};
  }
};

/// One run. `scratch` and `packed` are aligned to 64 bytes. No bit of a result depends on how the work is shared.
struct Work {
  const void* const* operands = nullptr;  // the first element of each
  void* const* results = nullptr;
  std::byte* scratch = nullptr;
  Share share{};
  const void* packed = nullptr;  // optional, and in addition to the operand that it was made from
  Epilogue epilogue{};

  const std::byte* operand(Index i) const { return static_cast<const std::byte*>(operands[i]); }
  std::byte* result(Index i = 0) const { return static_cast<std::byte*>(results[i]); }
};

/// What the planner may do with a kernel's op besides running it.
enum class Role : std::uint8_t {
  alone,
  copy,     // make a view of it, if it moves one piece
  map,      // fuse it with others of its kind
  fold,     // fuse the maps that feed it
  product,  // make the maps that read it an epilogue
};

/// A kernel is a row of table.hpp. Besides `run` it has
///   name, opcodes
///   working(Signature)   for one of those: the types that it works in, if it serves the op. Its callers convert to and
///   from them. accepts(Call)        optional: whether it can take these sizes and attributes a constructor from a
///   Scope and a Call on the working types. That reads sizes, strides and attributes, never data.
/// Results are dense and row-major, and some result has elements.
class Kernel : public Counted {
 public:
  static constexpr Role role = Role::alone;
  static constexpr bool needs_dense = false;    // of its first operand, and of a custom call's others
  static constexpr bool widens_larger = false;  // it takes its larger operand as that is stored

  /// Allocates nothing, and changes nothing but the results and the scratch.
  virtual void run(const Work& work) const = 0;

  /// For a kernel that has `needs.packed_bytes`.
  virtual void pack(const void* /*operand*/, void* /*packed*/) const {}
  /// Adds numbers that are the same for two kernels only if they pack the same operand alike.
  virtual void describe_packing(Dims& /*numbers*/) const {}

  Needs needs;
};

/// The table's answer for a call.
struct Choice {
  const char* name = nullptr;
  Role role = Role::alone;
  Working working{};
  bool needs_dense = false;
  bool widens_larger = false;

  /// For the call on the working types. The kernel is made in `room`, or on the heap if that is null.
  Kernel* (*prepare)(const Call& call, void* room) = nullptr;

  constexpr explicit operator bool() const { return name != nullptr; }

  /// The type that the kernel reads a value operand in.
  constexpr ElementType type_of(const Call& call, Index i) const {
    return widens_larger && i == larger_operand(call) ? call.operands[i].type : working.operand;
  }
};

struct Toolbox;

/// The rows that a scope reaches, which are all that is compiled for it.
struct Table {
  struct Row {
    Choice choice{};
    OpcodeSet opcodes{};
    Working (*working)(const Signature&) = nullptr;
    bool (*accepts)(const Call&) = nullptr;
    const Toolbox& (*toolbox)() = nullptr;  // of a kernel that a plan fuses
  };

  /// An op that has no kernel gets an empty choice, and runs through the reference evaluator.
  Choice choose(const Call& call) const {
    const Signature op = signature_of(call);
    bool has_rare_types = false;  // which kernels only move and convert
    for (const Span<const View>& views : {call.operands, call.results})
      for (const View& view : views) has_rare_types = has_rare_types || is_literal_only(view.type);
    for (const Row& row : rows) {
      if (!row.opcodes.contains(op.opcode)) continue;
      const bool moves_them = row.choice.role == Role::copy && is_literal_only(op.result);
      const bool widens_them = row.choice.role == Role::product && is_floating(op.operand);
      if (has_rare_types && !moves_them && !widens_them && op.opcode != Opcode::convert) continue;
      const Working working = row.working(op);
      if (!working || (row.accepts != nullptr && !row.accepts(call))) continue;
      Choice choice = row.choice;
      choice.working = working;
      return choice;
    }
    return {};
  }

  Span<const Row> rows;
};

}  // namespace xshape::detail::kernels
