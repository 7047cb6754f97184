// Turns a program and its sizes into steps that work on one block of elements at a time, in buffers that stay in L1.
#pragma once

#include <cstddef>
#include <cstdint>

#include "xshape/core/dims.hpp"
#include "xshape/kernels/copy/walk.hpp"
#include "xshape/kernels/map/plan.hpp"
#include "xshape/kernels/map/program.hpp"
#include "xshape/kernels/map/toolbox.hpp"

namespace xshape::detail::kernels {

class ElementwisePlanner {
 public:
  /// The index space is walked with its dimensions in `order`. `result` is a node to keep besides the outputs, or -1.
  /// If all that its reader wants is the sum of every `summed` elements, some of the adding may be done for it.
  [[gnu::cold]] ElementwisePlanner(ElementwisePlan& plan, const Toolbox& tools, const Program& program,
                                   const Dims& sizes, const Dims& order, int result = -1, std::int64_t summed = 0)
      : plan_(plan),
        tools_(tools),
        program_(program),
        nodes_(program.nodes()),
        sizes_(permute(sizes, order)),
        order_(order),
        summed_(summed) {
    plan_.size = plan_.row = plan_.sheet = product(sizes);
    plan_.result = result;
  }

  /// Fills in the plan, which was empty.
  [[gnu::cold]] void plan() && {
    if (plan_.size == 0) return;
    widen_constants();
    find_uses();
    choose_row();
    plan_sources();
    plan_outputs();
    step_through_rows();
    for (int node = 0; node < nodes_.size(); ++node) {
      if (!uses_[node].live || is_source(node)) continue;
      is_chained(node) ? add_links(node) : add_primitive(node);
    }
    plan_.sums_rows ? sum_rows() : close_chain();
    size_buffers();
  }

 private:
  using Stream = ElementwisePlan::Stream;

  struct Use {
    bool live = false;
    bool needs_block = false;    // something reads it that cannot take one element for all
    bool leaves_chains = false;  // something reads it that is no link
    bool uniform = false;        // one element stands for a row
    bool direct = false;         // its slot points into an input or an output
    std::int64_t row_step = 0;   // as a link has it
    int reads = 0;
    int last_reader = -1;  // past every node if it is read after the steps
    int buffer = -1;       // to give back after the last reader
  };

  bool is_source(int node) const { return nodes_[node].is_source(); }
  bool is_chained(int node) const { return nodes_[node].is_chained(); }
  bool tests_or_chooses(int node) const {
    return nodes_[node].opcode == Opcode::compare || nodes_[node].opcode == Opcode::select;
  }
  int past_steps() const { return static_cast<int>(nodes_.size()); }

  [[gnu::cold]] void widen_constants() {
    for (Program::Node& node : nodes_) {
      if (node.opcode != Opcode::convert || nodes_[node.operands[0]].opcode != Opcode::constant) continue;
      const void* operand = nodes_[node.operands[0]].constant;
      tools_.primitive(node.signature())(node.constant, &operand, 1);
      node.opcode = Opcode::constant;
      node.operands[0] = -1;
    }
  }

  void note_read(int node, int reader) {
    Use& use = uses_[node];
    if (!use.live) use.last_reader = reader;
    use.live = true;
    use.leaves_chains |= reader == past_steps() || !is_chained(reader);
    use.needs_block |= use.leaves_chains || tests_or_chooses(reader);
    ++use.reads;
  }

  [[gnu::cold]] void find_uses() {
    uses_.resize(nodes_.size());
    for (const Program::Output& output : program_.outputs()) note_read(output.node, past_steps());
    if (plan_.result >= 0) note_read(plan_.result, past_steps());
    for (int node = past_steps() - 1; node >= 0; --node) {
      for (const int operand : nodes_[node].operands) {
        if (uses_[node].live && operand >= 0) note_read(operand, node);
      }
    }
  }

  [[gnu::cold]] Mover mover(int node, const Dims& strides) const {
    const int width = byte_width(nodes_[node].type);
    const Dims ordered = strides.empty() ? Dims::filled(sizes_.size(), 0) : permute(strides, order_);
    return {Walk(sizes_, ordered), width, tools_.copy(width)};
  }

  bool has_short_period(const Walk& walk) const { return walk.period() < long_run && walk.period() < plan_.size; }

  /// Whether `node` is an array that only chains read, and that they could read where it lies, a row at a time.
  bool is_read_by_rows(int node, const Walk& walk) const {
    return nodes_[node].is_in_memory() && !uses_[node].needs_block && (walk.step() == 0 || walk.step() == 1);
  }

  /// Rows save copying, but short ones leave a chain's registers partly idle.
  [[gnu::cold]] void choose_row() {
    constexpr std::int64_t shortest_row = 64;
    for (int node = 0; node < nodes_.size(); ++node) {
      if (!uses_[node].live || !is_source(node)) continue;
      const Walk walk = mover(node, nodes_[node].strides).walk;
      const bool pays = !has_short_period(walk) || walk.run() >= 512 || walk.run() % 128 == 0;
      if (is_read_by_rows(node, walk) && walk.run() >= shortest_row && pays) plan_.row = smaller(plan_.row, walk.run());
    }
    if (summed_ < shortest_row || !is_chained(plan_.result)) return;
    plan_.sums_rows = next_step(plan_.result) == past_steps();
    if (plan_.sums_rows) plan_.row = smaller(plan_.row, summed_);
  }

  /// Whether whole blocks can be read or written where they lie. If so, they now end where the runs do.
  bool try_whole_blocks(const Walk& walk) {
    if (walk.step() != 1 || !walk.has_long_runs()) return false;
    plan_.sheet = smaller(plan_.sheet, walk.run());
    plan_.row = smaller(plan_.row, walk.run());
    return true;
  }

  /// Once the length of a row is final.
  [[gnu::cold]] void step_through_rows() {
    for (Use& use : uses_) use.row_step = use.uniform ? 0 : plan_.row;
    for (const Stream& stream : plan_.sources) {
      if (stream.access != Stream::direct) continue;
      uses_[stream.slot].row_step = stream.mover.walk.offset(plan_.row % plan_.size);
      plan_.sheet = smaller(plan_.sheet, stream.mover.walk.sheet(plan_.row));
    }
  }

  /// A transposed array is copied quickly only in tiles as high as a cache line is long.
  void note_staging(const Walk& walk) {
    if (walk.is_transposed()) least_block_ = larger(least_block_, smaller(16 * walk.run(), 2 * elements_in_task));
  }

  [[gnu::cold]] void plan_sources() {
    for (int node = 0; node < nodes_.size(); ++node) {
      Use& use = uses_[node];
      if (!use.live || !is_source(node)) continue;
      Stream stream{.source = nodes_[node].opcode, .slot = node, .array = nodes_[node].input};
      stream.mover = mover(node, nodes_[node].strides);
      stream.runs = nodes_[node].runs;
      __builtin_memcpy(stream.constant, nodes_[node].constant, sizeof stream.constant);
      const Walk& walk = stream.mover.walk;
      stream.period = walk.period();

      // What is read after the steps must outlast the writing of outputs, which may share its memory.
      const bool endangered = use.last_reader == past_steps() && !program_.outputs().empty();
      use.direct = (is_read_by_rows(node, walk) && walk.run() >= plan_.row) ||
                   (nodes_[node].is_in_memory() && !endangered && try_whole_blocks(walk));
      use.uniform = stream.period == 1 || (use.direct && walk.step() == 0);
      if (use.direct) {
        const bool may_be_an_output = !use.uniform || plan_.size == 1;
        if (may_be_an_output && use.last_reader > last_direct_read_) last_direct_read_ = use.last_reader;
      } else {
        stream.access = has_short_period(walk) ? Stream::repeated : Stream::staged;
        stream.buffer = buffer_count_++;
        stream.is_one_strip = use.uniform && !use.leaves_chains;
        if (use.uniform) ++uniform_buffers_;
        if (stream.access == Stream::repeated) longest_period_ = larger(longest_period_, stream.period);
        if (stream.access == Stream::staged && !use.uniform) use.buffer = stream.buffer;
        note_staging(walk);
      }
      (stream.period == 1 && stream.access != Stream::staged ? plan_.fixed_sources : plan_.sources).push_back(stream);
    }
  }

  [[gnu::cold]] void plan_outputs() {
    for (const Program::Output& output : program_.outputs()) {
      Stream stream{.slot = output.node, .array = static_cast<int>(plan_.outputs.size())};
      stream.mover = mover(output.node, output.strides);
      Use& use = uses_[output.node];
      const bool writable = !is_source(output.node) && !use.direct && output.node >= last_direct_read_;
      if (writable && try_whole_blocks(stream.mover.walk)) {
        use.direct = true;
      } else {
        stream.access = Stream::staged;
      }
      plan_.outputs.push_back(stream);
    }
  }

  /// The result gets its buffer before the operands give theirs back, since their widths may differ.
  [[gnu::cold]] void place(int node) {
    if (uses_[node].direct) return;
    if (free_buffers_.empty()) free_buffers_.push_back(buffer_count_++);
    uses_[node].buffer = free_buffers_.back();
    free_buffers_.pop_back();
    plan_.temporaries.push_back({node, uses_[node].buffer});
  }

  void release_operands(int node) {
    for (const int operand : nodes_[node].operands) {
      if (operand < 0 || uses_[operand].last_reader != node || uses_[operand].buffer < 0) continue;
      free_buffers_.push_back(uses_[operand].buffer);
      uses_[operand].buffer = -1;
    }
  }

  void close_chain() {
    if (held_ >= 0) plan_.links.back().action = Link::finish;
    held_ = -1;
  }

  [[gnu::cold]] void add_primitive(int node) {
    close_chain();
    ElementwisePlan::Step step{.primitive = tools_.primitive(nodes_[node].signature()), .result = node};
    for (int i = 0; i < 3; ++i) step.operands[i] = nodes_[node].operands[i < step.primitive.arity ? i : 0];
    plan_.steps.push_back(step);
    place(node);
    release_operands(node);
  }

  static Link::Action action_of(const Program::Node& op, bool reversed) {
    switch (op.opcode) {
      case Opcode::compare:
        if (op.direction == Direction::lt) return reversed ? Link::more : Link::less;
        if (op.direction == Direction::le) return reversed ? Link::at_least : Link::at_most;
        return Link::equal;
      case Opcode::add: return Link::add;
      case Opcode::subtract: return reversed ? Link::subtract_from : Link::subtract;
      case Opcode::multiply: return Link::multiply;
      case Opcode::divide: return reversed ? Link::divide_into : Link::divide;
      case Opcode::bit_and: return Link::bit_and;
      case Opcode::bit_or: return Link::bit_or;
      case Opcode::bit_xor: return Link::bit_xor;
      case Opcode::shift_left: return Link::shift_left;
      case Opcode::shift_right_logical: return Link::shift_right;
      case Opcode::shift_right_arithmetic: return Link::shift_right_signed;
      case Opcode::maximum: return Link::maximum;
      case Opcode::minimum: return Link::minimum;
      case Opcode::abs: return Link::abs;
      default: return Link::negate;
    }
  }

  bool is_square(int node) const {
    return nodes_[node].opcode == Opcode::multiply && nodes_[node].operands[0] == nodes_[node].operands[1];
  }

  int next_step(int node) const {
    int next = node + 1;
    while (next < past_steps() && (!uses_[next].live || is_source(next))) ++next;
    return next;
  }

  /// Whether the next step takes `node` from the accumulator, and nothing else reads it.
  bool stays_held(int node) const {
    const int next = next_step(node);
    if (next == past_steps()) return plan_.sums_rows && uses_[node].reads == 1;
    if (uses_[node].last_reader != next) return false;
    return is_chained(next) && nodes_[next].chain_type() == nodes_[node].chain_type() &&
           (uses_[node].reads == 1 || is_square(next));
  }

  [[gnu::cold]] void link(Link::Action action, int node) {
    const bool is_uniform = action <= Link::minimum && uses_[node].uniform;
    if (action == Link::load && !is_uniform && plan_.links.size() > plan_.steps.back().first_link)
      plan_.links.back().action = Link::swap;
    plan_.links.push_back({action + (is_uniform ? Link::uniform : 0), node, uses_[node].row_step, uses_[node].uniform});
  }

  [[gnu::cold]] void add_links(int node) {
    const Program::Node& op = nodes_[node];
    if (held_ < 0 || nodes_[held_].chain_type() != op.chain_type()) {
      close_chain();
      plan_.steps.push_back({.chain = tools_.chain(op.type), .first_link = plan_.links.size()});
    }
    op.opcode == Opcode::select ? link_choice(op) : link_operation(node);
    if (!stays_held(node)) {
      place(node);
      link(Link::store, node);
    }
    release_operands(node);
    held_ = node;
  }

  [[gnu::cold]] void link_choice(const Program::Node& op) {
    const auto [condition, on_true, on_false] = op.operands;
    if (held_ == on_true || held_ == on_false) {
      link(held_ == on_true ? Link::keep_if : Link::replace_if, condition);
      link(Link::choose, held_ == on_true ? on_false : on_true);
    } else {
      if (held_ != condition) link(Link::load, condition);
      link(Link::choose, on_true);
      link(Link::choose, on_false);
    }
  }

  [[gnu::cold]] void link_operation(int node) {
    const Program::Node& op = nodes_[node];
    const int lhs = op.operands[0];
    const int rhs = op.operands[1] < 0 ? lhs : op.operands[1];
    // A uniform operand is cheaper as the link's than in the accumulator.
    const bool reversed = held_ != lhs && (held_ == rhs || uses_[lhs].uniform);
    if (held_ != (reversed ? rhs : lhs)) link(Link::load, reversed ? rhs : lhs);
    Link::Action action = action_of(op, reversed);
    if (op.rotates) action = Link::rotate_left;
    if (is_square(node)) action = Link::square;
    link(action, reversed ? lhs : rhs);
    if (op.shifts_by_constant()) plan_.links.back().slot = op.shift;
    if (op.opcode == Opcode::bit_xor) find_mix();
    if (plan_.links.back().action == Link::uniform + Link::add && is_floating(op.type)) {
      int& before = plan_.links[plan_.links.size() - 2].action;
      if (before == Link::multiply) before = Link::horner;
    }
  }

  /// Notes it if the open chain ends with `sum = x + other; rotate_left(x) ^ sum`, where nothing else reads x.
  [[gnu::cold]] void find_mix() {
    constexpr Link::Action round[] = {Link::store, Link::add, Link::swap, Link::load, Link::rotate_left, Link::bit_xor};
    if (plan_.links.size() - plan_.steps.back().first_link < 6) return;
    Link* links = &plan_.links.back() - 5;
    for (int i = 0; i < 6; ++i)
      if (links[i].action != round[i]) return;
    const int x = links[0].slot;
    if (uses_[x].reads == 2 && links[1].slot != x && links[3].slot == x && links[5].slot == links[2].slot)
      links[0].action = Link::mix;
  }

  void sum_rows() {
    plan_.result = past_steps();
    plan_.links.push_back({.action = Link::sum, .slot = plan_.result});
  }

  /// Blocks are small only so that what one pass writes is still in L1 for the next.
  std::int64_t block_size(std::int64_t width) const {
    const std::int64_t passes = plan_.steps.size() + (plan_.result >= 0 && !plan_.sums_rows ? 1 : 0);
    if (buffer_count_ == 0 && passes <= 1) return elements_in_task;
    constexpr std::int64_t half_of_l1 = 16384;
    std::int64_t block = half_of_l1 / 2 / width;
    while (block > 256 && block * width * (buffer_count_ - uniform_buffers_ + 1) > half_of_l1) block /= 2;
    return larger(block, least_block_);
  }

  [[gnu::cold]] void size_buffers() {
    std::int64_t width = 1;
    for (int node = 0; node < nodes_.size(); ++node) {
      if (uses_[node].live) width = larger(width, byte_width(nodes_[node].type));
    }
    plan_.block = block_size(width);
    plan_.buffer_bytes = 64 * divide_up(smaller(plan_.block + longest_period_, plan_.size) * width, 64);
    const std::int64_t sums = plan_.sums_rows ? divide_up(smaller(plan_.block, plan_.size), plan_.row) : 0;
    plan_.slot_bytes = 64 * divide_up(nodes_.size() + 1 + sums, 8);
    plan_.scratch_bytes = plan_.slot_bytes + buffer_count_ * plan_.buffer_bytes;
  }

  ElementwisePlan& plan_;
  const Toolbox& tools_;
  const Program& program_;
  SmallVector<Program::Node> nodes_;
  Dims sizes_;
  Dims order_;
  std::int64_t summed_;
  SmallVector<Use> uses_;
  SmallVector<int> free_buffers_;
  int buffer_count_ = 0;
  int uniform_buffers_ = 0;  // among those; a chain reads only the start of one
  std::int64_t longest_period_ = 0;
  std::int64_t least_block_ = 0;
  int last_direct_read_ = -1;  // an output is written in place only from this node on
  int held_ = -1;              // the node in the open chain's accumulator
};

}  // namespace xshape::detail::kernels
