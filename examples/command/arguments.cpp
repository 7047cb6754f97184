// Finds a value for each parameter: in .npy and .npz files, or made up.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <optional>
#include <random>
#include <sstream>
#include <xshape/extras/npz.hpp>

#include "command.hpp"

namespace command {
namespace {

/// An array that the program takes: a parameter, or a leaf of a tuple parameter.
struct Slot {
  std::string name;
  xs::DynShape shape;
  std::optional<xs::Literal> value{};
};

void add_slots(std::vector<Slot>& slots, const std::string& name, const xs::DynShape& shape) {
  if (shape.is_array()) slots.push_back({name, shape});
  for (std::int64_t i = 0; i < shape.elements().size(); ++i)
    add_slots(slots, name + '{' + std::to_string(i) + '}', shape.elements()[i]);
}

std::vector<Slot> slots_of(const xs::ProgramShape& program) {
  std::vector<Slot> slots;
  for (std::int64_t i = 0; i < program.parameters.size(); ++i)
    add_slots(slots, program.parameter_names[i], program.parameters[i]);
  return slots;
}

xs::Literal assemble(const xs::DynShape& shape, std::vector<Slot>::iterator& next) {
  if (shape.is_array()) return std::move(*next++->value);
  if (!shape.is_tuple()) return xs::Literal(shape);
  xs::Vector<xs::Literal> elements;
  for (const xs::DynShape& element : shape.elements()) elements.push_back(assemble(element, next));
  return xs::Literal::tuple(std::move(elements));
}

std::vector<xs::Literal> assemble(const xs::ProgramShape& program, std::vector<Slot> slots) {
  std::vector<xs::Literal> arguments;
  auto next = slots.begin();
  for (const xs::DynShape& parameter : program.parameters) arguments.push_back(assemble(parameter, next));
  return arguments;
}

std::string describe(const Slot& slot) { return slot.name + ": " + std::string(xs::to_string(slot.shape)); }

std::string describe(const std::vector<Slot>& slots) {
  constexpr std::size_t longest = 2000;
  std::string list;
  for (const Slot& slot : slots) {
    if (list.size() > longest) return '(' + list + ", ...)";
    list += (list.empty() ? "" : ", ") + describe(slot);
  }
  return '(' + list + ')';
}

bool fits(const xs::Literal& array, const xs::DynShape& shape) {
  const auto admits = [](xs::Dim wanted, xs::Dim actual) { return wanted.admits(actual.size()); };
  return array.shape().element_type() == shape.element_type() &&
         std::ranges::equal(shape.dims(), array.shape().dims(), admits);
}

/// `source` names the bytes in messages.
void fill(Slot& slot, const std::vector<Slot>& all, const std::string& source, std::string_view npy) {
  xs::Result<xs::Literal> array = xs::parse_npy(npy, slot.shape.element_type());
  if (array && fits(*array, slot.shape)) {
    slot.value = std::move(*array);
    return;
  }
  std::string message = source + ", for parameter " + describe(slot) + ": ";
  message += array ? "the array is " + std::string(xs::to_string(array->shape())) : array.error().what();
  if (!array) array = xs::parse_npy(npy);
  const auto better = std::ranges::find_if(all, [&](const Slot& other) { return array && fits(*array, other.shape); });
  if (better != all.end())
    message += "; it would fit " + better->name + ", so check the order, which is " + describe(all);
  throw std::runtime_error(message);
}

/// JAX names the parameter x as x.1.
std::string_view without_suffix(std::string_view name) {
  const std::size_t dot = name.find_last_not_of("0123456789");
  return dot != std::string_view::npos && name[dot] == '.' ? name.substr(0, dot) : name;
}

/// JAX spells p['w'] as p__w__.
std::string mangled(std::string_view name) {
  std::string result(name);
  std::ranges::replace_if(result, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
  return result;
}

/// Each slot by its name; then by that without its suffix, which gives nullptr if several share it; then as arr_0,
/// arr_1, ..., which is how np.savez names arrays that it is given by position.
std::map<std::string, Slot*> slots_by_name(std::vector<Slot>& slots) {
  std::map<std::string, Slot*> names;
  std::map<std::string, Slot*> stems;
  for (Slot& slot : slots) {
    names.emplace(slot.name, &slot);
    const auto [stem, is_first] = stems.emplace(without_suffix(slot.name), &slot);
    if (!is_first) stem->second = nullptr;
  }
  names.merge(stems);
  for (std::size_t i = 0; i < slots.size(); ++i) names.emplace("arr_" + std::to_string(i), &slots[i]);
  return names;
}

/// `source` says where the name came from, and `advice` what to do if it finds no slot.
Slot& find_slot(const std::vector<Slot>& slots, const std::map<std::string, Slot*>& names, std::string_view name,
                const std::string& source, const std::string& advice = "") {
  const auto found = names.find(mangled(name));
  if (found != names.end() && found->second != nullptr) return *found->second;
  throw std::runtime_error(source + " matches " + (found == names.end() ? "none" : "several") + " of the parameters " +
                           describe(slots) + advice);
}

void fill_from_archive(std::vector<Slot>& slots, const std::string& path, std::string_view bytes) {
  const auto members = xs::parse_npz(bytes);
  if (!members) throw std::runtime_error(path + ": " + members.error().what());
  const std::map<std::string, Slot*> names = slots_by_name(slots);
  for (const xs::NpzMember& member : *members) {
    const std::string source = path + '[' + std::string(member.name) + ']';
    Slot& slot = find_slot(slots, names, member.name, source,
                           "; save each array under its parameter's name, or all by position");
    if (slot.value) throw std::runtime_error(source + " is a second value for parameter " + slot.name);
    fill(slot, slots, source, member.npy);
  }
}

template <class T>
void draw(xs::Literal& array, std::mt19937& random) {
  // Vectors are positive, since some are variances. Matrices are scaled so that their products stay near 1.
  const xs::Dims sizes = array.shape().sizes();
  if (array.size() == 0) return;
  const double reach = sizes.size() < 2 ? 0.5 : std::sqrt(3.0 * double(sizes.back()) / double(array.size()));
  const double middle = sizes.size() < 2 ? 1 : 0;
  std::uniform_real_distribution<double> reals(middle - reach, middle + reach);
  for (std::int64_t offset = 0; offset < array.bytes().size(); offset += std::int64_t{sizeof(T)}) {
    const T value = std::is_integral_v<T> ? T(random() % (std::is_same_v<T, bool> ? 2 : 8)) : T(reals(random));
    std::memcpy(&array.bytes()[offset], &value, sizeof value);
  }
}

/// A complex number is drawn as its two parts.
template <class... Types>
void draw_one_of(xs::Literal& array, std::mt19937& random) {
  const xs::ElementType type = xs::real_type(array.shape().element_type());
  ((type == xs::element_type_of<Types> ? draw<Types>(array, random) : void()), ...);
}

}  // namespace

std::string read_input(const std::string& path) {
  return (path == "-" ? xs::read_file(stdin, "standard input") : xs::read_file(path)).value();
}

std::vector<xs::Literal> load_arguments(const xs::ProgramShape& program, const std::vector<std::string>& paths) {
  // Archives name their parameters. Single arrays then fill the others in order.
  std::vector<Slot> slots = slots_of(program);
  std::vector<std::pair<std::string, std::string>> singles;
  for (const std::string& path : paths) {
    std::string bytes = read_input(path);
    if (bytes.starts_with("PK")) {
      fill_from_archive(slots, path, bytes);
    } else {
      singles.emplace_back(path, std::move(bytes));
    }
  }

  std::vector<Slot*> open;
  for (Slot& slot : slots)
    if (!slot.value) open.push_back(&slot);
  if (open.size() != singles.size()) {
    const std::size_t given = slots.size() - open.size() + singles.size();
    throw std::runtime_error("the module takes " + std::to_string(slots.size()) +
                             (slots.size() == 1 ? " input " : " inputs ") + describe(slots) + ", but got " +
                             std::to_string(given) +
                             (given < slots.size() ? "; there is none for " + open[singles.size()]->name
                                                   : "; JAX drops unused arguments unless jit has keep_unused=True"));
  }
  for (std::size_t i = 0; i < open.size(); ++i)
    fill(*open[i], slots, singles[i].first, std::string(std::move(singles[i].second)));
  return assemble(program, std::move(slots));
}

std::vector<bool> named_parameters(const xs::ProgramShape& program, const std::string& list) {
  std::vector<Slot> slots = slots_of(program);
  const std::map<std::string, Slot*> names = slots_by_name(slots);
  std::vector<bool> named;
  for (const xs::DynShape& parameter : program.parameters) named.push_back(!parameter.is_array());
  std::istringstream words(list);
  for (std::string word; std::getline(words, word, ',');) {
    const Slot& slot = find_slot(slots, names, word, "--varying " + word);
    for (std::size_t i = 0; i < named.size(); ++i)
      named[i] = named[i] || program.parameter_names[std::int64_t(i)] == slot.name;
  }
  return named;
}

std::vector<xs::Literal> make_up_arguments(const xs::ProgramShape& program) {
  using namespace xs::types;
  std::vector<Slot> slots = slots_of(program);
  std::mt19937 random(1);
  std::int64_t room = xs::available_memory();
  for (Slot& slot : slots) {
    if (slot.shape.dims().contains(dyn))
      throw std::runtime_error("parameter " + describe(slot) + " has an unknown size; give the inputs as files");
    room -= xs::byte_size(slot.shape);
    if (room < 0) throw std::runtime_error("parameter " + describe(slot) + " does not fit in the memory budget");
    slot.value.emplace(slot.shape.with_dims(slot.shape.sizes()));
    draw_one_of<pred, s8, s16, s32, s64, u8, u16, u32, u64, f8e4m3fn, f8e5m2, f16, bf16, f32, f64>(*slot.value, random);
  }
  return assemble(program, std::move(slots));
}

}  // namespace command
