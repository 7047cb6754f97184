// The arrays of a graph.
#include "graph.hpp"

#include <algorithm>

namespace command::source {

Id Graph::add(const xs::DynShape& shape, std::string name) {
  arrays_.push_back({shape.with_default_layout(), std::move(name)});
  return arrays_.size() - 1;
}

Id Graph::add(xs::Literal constant) {
  const auto bytes = constant.bytes();
  std::string key = xs::to_string(constant.shape());
  key.append(reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(bytes.size()));
  const auto [known, is_new] = constants_.try_emplace(std::move(key), arrays_.size());
  if (is_new) arrays_[add(constant.shape())].constant = std::move(constant);
  return known->second;
}

Id Graph::sole_element(Id id) {
  if (!arrays_[id].constant || count_of(id) == 0) return none;
  if (const auto known = sole_elements_.find(id); known != sole_elements_.end()) return known->second;
  const auto bytes = arrays_[id].constant->bytes();
  const bool repeats = std::equal(bytes.begin() + xs::byte_width(type_of(id)), bytes.end(), bytes.begin());
  return sole_elements_[id] = repeats ? add(xs::Literal(xs::LiteralView{type_of(id), bytes.data()})) : none;
}

bool suits_tensor(xs::ElementType type) {
  using enum xs::ElementType;
  return xs::bit_width(type) > 8 || type == pred || type == s8 || type == u8 || type == f8e5m2 || type == f8e4m3fn;
}

std::string operator_of(const Node& node) {
  switch (node.opcode) {
    case Opcode::add: return "+";
    case Opcode::bit_and: return "&";
    case Opcode::bit_not: return "~";
    case Opcode::bit_or: return "|";
    case Opcode::divide: return "/";
    case Opcode::multiply: return "*";
    case Opcode::negate:
    case Opcode::subtract: return "-";
    case Opcode::compare: {
      constexpr const char* symbols[] = {"", "", "<", "<=", ">", ">="};  // == and != compare whole arrays
      const bool is_total = node.origin->attribute<xs::Ordering>("type") == xs::Ordering::total;
      return is_total ? "" : symbols[node.origin->attribute("direction")];
    }
    default: return "";
  }
}

}  // namespace command::source
