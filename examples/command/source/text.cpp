#include "text.hpp"

#include <algorithm>
#include <cctype>

namespace command::source {
namespace {

constexpr std::size_t longest_name = 60;
constexpr std::size_t line_width = 120;

constexpr std::string_view taken_names =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
    "co_await"
    " co_return co_yield compl concept const const_cast consteval constexpr constinit continue contract_assert "
    "decltype default delete"
    " do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable"
    " namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast"
    " requires return short signed sizeof static static_assert static_cast struct switch template this thread_local"
    " throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq"
    // Macros of the C library, of compilers, of <windows.h> and of Qt.
    " I alloca assert emit errno far foreach i386 interface linux major math_errhandling max min minor near offsetof"
    " setjmp signals slots small stderr stdin stdout unix va_arg va_copy va_end va_start"
    // The header's own.
    " Parameters Results Shape Tensor bf16 c64 c128 constants detail f8e4m3fn f8e5m2 f16 f32 f64 pred run s8 s16 s32"
    " s64 std u8 u16 u32 u64 variable xs xshape ";

bool is_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; }
bool is_digit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }
bool is_in_name(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

/// Macros that no list can know of are in capitals.
bool looks_like_macro(const std::string& name) {
  return name.size() > 1 && std::ranges::none_of(name, [](unsigned char c) { return std::islower(c) != 0; });
}

/// The space to break a line at: of those past its first third that fit, the last within the fewest brackets.
std::size_t place_to_break(std::string_view line, std::size_t room) {
  std::size_t best = std::string_view::npos;
  int depth = 0, best_depth = 0;
  bool is_quoted = false;
  for (std::size_t i = 1; i < line.size() && (i <= room || best == std::string_view::npos); ++i) {
    const char before = line[i - 1];
    if (before == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    const bool stands_alone = i > 1 && line[i - 2] == ' ';  // as an operator does
    if (before == '(' || before == '{') ++depth;
    if (before == ')' || before == '}') --depth;
    if (before == '<' && !stands_alone) depth += 2;
    if (before == '>' && !stands_alone) depth -= 2;
    const bool is_operator =
        stands_alone && std::string_view(depth > 0 ? "+-*/&|" : "=+-*/&|").find(before) != std::string_view::npos;
    if (line[i] != ' ' || (before != ',' && !is_operator)) continue;
    if (best != std::string_view::npos && best >= room / 3 && depth > best_depth) continue;
    best = i;
    best_depth = depth;
  }
  return best;
}

}  // namespace

std::string joined(const Strings& items, std::string_view between) {
  std::string all;
  for (const std::string& item : items) all.append(&item == items.data() ? "" : between).append(item);
  return all;
}

std::string in_quotes(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (code >= ' ' && code <= '~' && c != '"' && c != '\\' && c != '?') {
      literal += c;
    } else {
      literal += '\\';
      for (const int shift : {6, 3, 0}) literal += static_cast<char>('0' + (code >> shift & 7));
    }
  }
  return literal + '"';
}

std::string stem_of(std::string_view text) {
  if (const std::size_t dot = text.rfind('.');
      dot != std::string_view::npos && std::ranges::all_of(text.substr(dot + 1), is_digit))
    text = text.substr(0, dot);
  std::string stem;
  for (const char c : text.substr(0, longest_name)) {
    if (is_letter(c) || (is_digit(c) && !stem.empty())) {
      stem += c;
    } else if (!stem.empty() && !stem.ends_with('_')) {
      stem += '_';
    }
  }
  if (stem.ends_with('_')) stem.pop_back();
  return stem;
}

bool is_free_name(const std::string& name) {
  return !name.empty() && is_letter(name[0]) && std::ranges::all_of(name, is_in_name) &&
         taken_names.find(" " + name + " ") == std::string_view::npos;
}

std::size_t mentions(std::string_view code, std::string_view name) {
  std::size_t count = 0;
  for (std::size_t at = code.find(name); at != std::string_view::npos; at = code.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    const bool starts = at == 0 || (!is_in_name(code[at - 1]) && code[at - 1] != ':');
    if (starts && (end == code.size() || !is_in_name(code[end]))) ++count;
  }
  return count;
}

std::string Names::claim(std::string_view text, const std::string& otherwise) {
  std::string stem = stem_of(text);
  if (stem.empty()) stem = otherwise;
  const auto usable = [](const std::string& name) {
    return is_free_name(name) && !looks_like_macro(name) ? name : name + '_';
  };
  std::string name = usable(stem);
  while (!taken_.insert(name).second) name = usable(stem + '_' + std::to_string(++numbers_[stem] + 1));
  return name;
}

std::string laid_out(const std::string& line, std::size_t level) {
  std::string text;
  std::string_view rest = line;
  for (std::size_t indent = 2 * level;; indent = 2 * level + 4) {
    const std::size_t room = line_width - std::min(indent, line_width / 2);
    const std::size_t end = rest.size() <= room ? std::string_view::npos : place_to_break(rest, room);
    text.append(indent, ' ').append(rest.substr(0, end)) += '\n';
    if (end == std::string_view::npos) return text;
    rest.remove_prefix(end + 1);
  }
}

}  // namespace command::source
