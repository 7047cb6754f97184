// Generated from include/xshape/ by tools/single_header.py. Make changes there.
#pragma once

#include "../xshape.hpp"
#include "files.hpp"

// ============================================= xshape/extras/weights.hpp =============================================
// Finds the parameter that each array of a file of weights is meant for.

#include <map>
#include <string>
#include <utility>

namespace xshape {

/// Names match by their runs of letters and digits, so `dense/w` and `dense.w` both find params['dense']['w'], and so
/// does HLO's params__dense____w__.1. The file's name may leave out the start of the parameter's, and the .value
/// that Flax NNX puts at its end.
class ParameterNames {
 public:
  static constexpr std::int64_t none = -1;
  static constexpr std::int64_t several = -2;

  explicit ParameterNames(Span<const Text> names) {
    for (std::int64_t i = 0; i < names.size(); ++i) {
      const std::string_view name = names[i];
      note(std::string(name), i, -1);
      note_tails(path_of(name), i, 0);
      // HLO numbers its names: x.1.
      const std::size_t dot = name.find_last_not_of("0123456789");
      const std::string path = path_of(dot != Text::npos && name[dot] == '.' ? name.substr(0, dot) : name);
      note_tails(path, i, 1);
      if (constexpr std::string_view end = "_value_"; path.ends_with(end))
        note_tails(path.substr(0, path.size() + 1 - end.size()), i, 1);
      note("arr_" + std::to_string(i) + '_', i, INT64_MAX);  // as np.savez names an array that has no name
    }
  }

  /// The parameter that leaves out the least, or `none`, or `several`.
  std::int64_t find(std::string_view name) const {
    auto found = matches_.find(std::string(name));
    if (found == matches_.end() || found->second.distance >= 0) found = matches_.find(path_of(name));
    return found == matches_.end() ? none : found->second.number;
  }

 private:
  struct Match {
    std::int64_t number;
    std::int64_t distance;
  };

  /// Each run is followed by one underscore.
  static std::string path_of(std::string_view name) {
    std::string path;
    for (const char c : std::string(name) + '_') {
      const bool is_part = (c & 0x80) != 0 || detail::is_digit(c) || (detail::is_letter(c) && c != '_');
      if (is_part || (!path.empty() && path.back() != '_')) path += is_part ? c : '_';
    }
    return path;
  }

  void note(std::string key, std::int64_t number, std::int64_t distance) {
    Match& match = matches_.try_emplace(std::move(key), Match{number, distance}).first->second;
    if (distance < match.distance) match = {number, distance};
    if (distance == match.distance && number != match.number) match.number = several;
  }

  void note_tails(const std::string& path, std::int64_t number, std::int64_t distance) {
    constexpr std::int64_t most_left_out = 32;
    for (std::size_t start = 0; start < path.size() && distance < 2 * most_left_out; distance += 2) {
      note(path.substr(start), number, distance);
      start = path.find('_', start) + 1;
    }
  }

  std::map<std::string, Match> matches_;
};

/// For a message: up to 20 names, with commas between.
inline Text first_few(Span<const Text> names) {
  constexpr std::int64_t most = 20;
  detail::Writer out;
  write_joined(out, names.first(detail::smaller(names.size(), most)), ", ");
  return detail::move((names.size() > most ? out << " and " << names.size() - most << " more" : out).text);
}

/// What becomes of an array that matches no parameter. JAX drops the arguments that a function does not use.
enum class Unused : bool { refused, allowed };

/// For CompileOptions::fixed: the array for every parameter but those that `inputs` names. They refer to the arrays'
/// elements. The error lists what is missing, left over or of another shape.
inline Result<Vector<FixedParameter>> match_weights(const ProgramShape& program, Span<const NamedArray> weights,
                                                    Span<const std::string_view> inputs = {},
                                                    Unused unused = Unused::refused) {
  const ParameterNames names(program.parameter_names);
  auto is_given = Vector<bool>::filled(program.parameters.size(), false);
  Vector<Text> missing, left_over, unfit;
  Vector<FixedParameter> fixed;
  const auto claim = [&](std::string_view name) {
    const std::int64_t number = names.find(name);
    if (number >= 0 && number < is_given.size() && !std::exchange(is_given[number], true)) return number;
    const char* why = number < 0 ? " (it matches several)" : " (a second value)";
    if (number == ParameterNames::none) why = "";
    left_over.push_back(detail::excerpt(name) + why);
    return ParameterNames::none;
  };
  for (const std::string_view name : inputs) claim(name);
  bool has_unused = false;
  for (const auto& [name, array] : weights) {
    const bool is_unused = names.find(name) == ParameterNames::none;
    if (is_unused && unused == Unused::allowed) continue;
    has_unused = has_unused || is_unused;
    const std::int64_t number = claim(name);
    if (number < 0) continue;
    fixed.push_back({number, array});
    if (const DynShape& wanted = program.parameters[number]; array.type == ElementType::opaque) {
      unfit.push_back(detail::format("{} has a dtype that xshape does not know", detail::excerpt(name)));
    } else if (!detail::fits(wanted, array.shape())) {
      unfit.push_back(detail::format("{} is {}, not {}", detail::excerpt(name), array.shape(), wanted));
    }
  }
  for (std::int64_t i = 0; i < is_given.size(); ++i)
    if (!is_given[i])
      missing.push_back(i < program.parameter_names.size() ? program.parameter_names[i] : detail::format("{}", i));
  Text message;
  if (!missing.empty()) message += detail::format("; missing: {}", first_few(missing));
  if (!left_over.empty()) message += detail::format("; left over: {}", first_few(left_over));
  if (!unfit.empty()) message += detail::format("; of another shape: {}", first_few(unfit));
  if (message.empty()) return fixed;
  if (has_unused && missing.empty())
    message += ". JAX drops the arguments that a function does not use; to pass over those, give Unused::allowed";
  return detail::error("the weights do not match the parameters{}", {message});
}

}  // namespace xshape
