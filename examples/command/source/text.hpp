// Names, quotations and lines of C++. Whatever text a module holds goes through here.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace command::source {

using Strings = std::vector<std::string>;

std::string joined(const Strings& items, std::string_view between = ", ");

/// A string literal in plain ASCII, which is safe at the end of a comment too.
std::string in_quotes(std::string_view text);

/// The letters and digits of `text`, with an underscore for each gap, and without the number that makes an HLO name
/// unique. Empty if there is no letter.
std::string stem_of(std::string_view text);

/// Whether a header may declare it: it is no keyword, no common macro, and none that the header uses itself.
bool is_free_name(const std::string& name);

/// How many times the code has that identifier.
std::size_t mentions(std::string_view code, std::string_view name);

/// The names of one scope.
class Names {
 public:
  /// The stem of `text`, or else `otherwise`; with a number if that is taken.
  std::string claim(std::string_view text, const std::string& otherwise = "x");

 private:
  std::set<std::string> taken_;
  std::map<std::string, int> numbers_;  // the last that each stem got
};

/// A line, indented by two spaces for each level, and broken where it is too long.
std::string laid_out(const std::string& line, std::size_t level);

}  // namespace command::source
