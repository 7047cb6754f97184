// Finds a value for each parameter: in files, or made up.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <optional>
#include <random>
#include <sstream>
#include <xshape/extras/checkpoint.hpp>
#include <xshape/extras/npz.hpp>
#include <xshape/extras/weights.hpp>
#ifdef XSHAPE_COMMAND_ZLIB
#include <xshape/extras/npz_zlib.hpp>
#endif

#include "command.hpp"

namespace command {
namespace {

/// An array that the program takes: a parameter, or a leaf of a tuple parameter.
struct Slot {
  std::string name;
  xs::DynShape shape;
  bool is_parameter = false;
  std::optional<xs::Literal> value{};
  xs::LiteralView mapped{};
};

void add_slots(std::vector<Slot>& slots, const std::string& name, const xs::DynShape& shape) {
  if (shape.is_array()) slots.push_back({name, shape});
  for (std::int64_t i = 0; i < shape.elements().size(); ++i)
    add_slots(slots, name + '{' + std::to_string(i) + '}', shape.elements()[i]);
}

std::vector<Slot> slots_of(const xs::ProgramShape& program) {
  std::vector<Slot> slots;
  for (std::int64_t i = 0; i < program.parameters.size(); ++i) {
    add_slots(slots, program.parameter_names[i], program.parameters[i]);
    if (program.parameters[i].is_array()) slots.back().is_parameter = true;
  }
  return slots;
}

xs::Literal assemble(const xs::DynShape& shape, std::vector<Slot>::iterator& next) {
  if (shape.is_array()) return std::move(*next++->value);
  if (!shape.is_tuple()) return xs::Literal(shape);
  xs::Vector<xs::Literal> elements;
  for (const xs::DynShape& element : shape.elements()) elements.push_back(assemble(element, next));
  return xs::Literal::tuple(std::move(elements));
}

Arguments assemble(const xs::ProgramShape& program, std::vector<Slot> slots, xs::Vector<xs::NamedArray> files = {}) {
  Arguments arguments{.files = std::move(files)};
  auto next = slots.begin();
  for (const xs::DynShape& parameter : program.parameters) {
    arguments.mapped.push_back(parameter.is_array() ? next->mapped : xs::LiteralView{});
    arguments.values.push_back(assemble(parameter, next));
  }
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

bool fits(const xs::DynShape& array, const xs::DynShape& shape) {
  const auto admits = [](xs::Dim wanted, xs::Dim actual) { return wanted.admits(actual.size()); };
  return array.element_type() == shape.element_type() && std::ranges::equal(shape.dims(), array.dims(), admits);
}

/// `source` names the bytes in messages.
void fill(Slot& slot, const std::vector<Slot>& all, const std::string& source, std::string_view npy) {
  xs::Result<xs::Literal> array = xs::parse_npy(npy, slot.shape.element_type());
  if (array && fits(array->shape(), slot.shape)) {
    slot.value = std::move(*array);
    return;
  }
  std::string message = source + ", for parameter " + describe(slot) + ": ";
  message += array ? "the array is " + std::string(xs::to_string(array->shape())) : array.error().what();
  if (!array) array = xs::parse_npy(npy);
  const auto better =
      std::ranges::find_if(all, [&](const Slot& other) { return array && fits(array->shape(), other.shape); });
  if (better != all.end())
    message += "; it would fit " + better->name + ", so check the order, which is " + describe(all);
  throw std::runtime_error(message);
}

/// Safetensors has no 4-bit integers, so a byte that holds such a value will do.
void fill(Slot& slot, const std::string& source, xs::LiteralView array) {
  const xs::ElementType wanted = slot.shape.element_type();
  const bool is_signed = wanted == xs::ElementType::s4;
  const std::string prefix = source + ", for parameter " + describe(slot) + ": ";
  if (array.type == xs::ElementType::opaque)
    throw std::runtime_error(prefix + "xshape does not know the array's dtype");
  if ((is_signed || wanted == xs::ElementType::u4) &&
      array.type == (is_signed ? xs::ElementType::s8 : xs::ElementType::u8)) {
    const auto is_narrow = [&](std::byte value) {
      return ((std::to_integer<int>(value) + (is_signed ? 8 : 0)) & 0xf0) == 0;
    };
    if (!std::all_of(array.data, array.data + array.size(), is_narrow))
      throw std::runtime_error(prefix + "a value does not fit in 4 bits");
    array.type = wanted;
  }
  if (!fits(array.shape(), slot.shape))
    throw std::runtime_error(prefix + "the array is " + std::string(xs::to_string(array.shape())));
  slot.value = slot.is_parameter ? xs::Literal() : xs::Literal(array);
  if (slot.is_parameter) slot.mapped = array;
}

xs::ParameterNames names_of(const std::vector<Slot>& slots) {
  std::vector<xs::Text> names;
  names.reserve(slots.size());
  for (const Slot& slot : slots) names.emplace_back(slot.name);
  return xs::ParameterNames(names);
}

/// Calls `take(slot, source, member)` for each member of a file, by its name. `source` names it in messages.
void match_members(std::vector<Slot>& slots, const std::string& path, const Request& request, const auto& members,
                   auto take) {
  if (!members) throw std::runtime_error(path + ": " + members.error().what());
  const xs::ParameterNames names = names_of(slots);
  std::vector<xs::Text> left_over;
  for (const auto& member : *members) {
    const std::string source = path + '[' + std::string(member.name) + ']';
    const std::int64_t number = names.find(member.name);
    if (number == xs::ParameterNames::several)
      throw std::runtime_error(source + " matches several of the parameters " + describe(slots));
    if (number == xs::ParameterNames::none) {
      left_over.emplace_back(source);
      continue;
    }
    Slot& slot = slots[static_cast<std::size_t>(number)];
    if (slot.value) throw std::runtime_error(source + " is a second value for parameter " + slot.name);
    take(slot, source, member);
  }
  if (left_over.empty() || request.allow_unused) return;
  std::erase_if(slots, [](const Slot& slot) { return slot.value.has_value(); });
  throw std::runtime_error(
      std::string(xs::first_few(left_over)) + (left_over.size() == 1 ? " matches" : " match") +
      " none of the parameters; those without a value are " + describe(slots) +
      ". Save each array under its parameter's name, or all by position. JAX drops the arguments that a "
      "function does not use; to pass over those, add --allow-unused");
}

void fill_from_archive(std::vector<Slot>& slots, const std::string& path, std::string_view bytes,
                       const Request& request) {
  const auto take = [&](Slot& slot, const std::string& source, const auto& member) {
    fill(slot, slots, source, member.npy);
  };
  const auto stored = xs::parse_npz(bytes);
#ifdef XSHAPE_COMMAND_ZLIB
  if (!stored) return match_members(slots, path, request, xs::inflate_npz(bytes, request.memory), take);
#endif
  match_members(slots, path, request, stored, take);
}

bool holds_safetensors(const std::string& path) {
  if (path.ends_with(".safetensors") || path.ends_with(".json")) return true;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  const auto file = xs::MappedFile::open(path);
  return file && xs::is_safetensors(file->bytes());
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

std::vector<xs::Literal> Arguments::literals() && {
  for (std::size_t i = 0; i < values.size(); ++i)
    if (is_mapped(i)) values[i] = xs::Literal(mapped[i]);
  return std::move(values);
}

Arguments load_arguments(const xs::ProgramShape& program, const Request& request) {
  // Archives name their parameters. Single arrays then fill the others in order.
  std::vector<Slot> slots = slots_of(program);
  std::vector<std::pair<std::string, std::string>> singles;
  xs::Vector<xs::NamedArray> files;
  for (const std::string& path : request.inputs) {
    if (holds_safetensors(path)) {
      const xs::Result<xs::Vector<xs::NamedArray>> arrays = xs::map_safetensors(path);
      files.append(arrays.value());
      match_members(
          slots, path, request, arrays,
          [](Slot& slot, const std::string& source, const xs::NamedArray& each) { fill(slot, source, each.array); });
    } else if (std::string bytes = read_input(path); bytes.starts_with("PK")) {
      fill_from_archive(slots, path, bytes, request);
    } else {
      singles.emplace_back(path, std::move(bytes));
    }
  }

  std::vector<Slot*> open;
  for (Slot& slot : slots)
    if (!slot.value) open.push_back(&slot);
  if (open.size() != singles.size()) {
    const std::size_t given = slots.size() - open.size() + singles.size();
    std::vector<xs::Text> missing;
    for (std::size_t i = singles.size(); i < open.size(); ++i) missing.emplace_back(open[i]->name);
    throw std::runtime_error("the module takes " + std::to_string(slots.size()) +
                             (slots.size() == 1 ? " input " : " inputs ") + describe(slots) + ", but got " +
                             std::to_string(given) +
                             (given < slots.size() ? "; there is none for " + std::string(xs::first_few(missing))
                                                   : "; JAX drops unused arguments unless jit has keep_unused=True"));
  }
  for (std::size_t i = 0; i < open.size(); ++i)
    fill(*open[i], slots, singles[i].first, std::string(std::move(singles[i].second)));
  return assemble(program, std::move(slots), std::move(files));
}

std::vector<bool> named_parameters(const xs::ProgramShape& program, const std::string& list) {
  const std::vector<Slot> slots = slots_of(program);
  const xs::ParameterNames names = names_of(slots);
  std::vector<bool> named;
  for (const xs::DynShape& parameter : program.parameters) named.push_back(!parameter.is_array());
  std::istringstream words(list);
  for (std::string word; std::getline(words, word, ',');) {
    const std::int64_t number = names.find(word);
    if (number < 0)
      throw std::runtime_error("--varying " + word + " matches " +
                               (number == xs::ParameterNames::none ? "none" : "several") + " of the parameters " +
                               describe(slots));
    const Slot& slot = slots[static_cast<std::size_t>(number)];
    for (std::size_t i = 0; i < named.size(); ++i)
      named[i] = named[i] || program.parameter_names[std::int64_t(i)] == slot.name;
  }
  return named;
}

Arguments make_up_arguments(const xs::ProgramShape& program) {
  using namespace xs::types;
  std::vector<Slot> slots = slots_of(program);
  std::mt19937 random(1);
  std::int64_t room = xs::available_memory();
  for (Slot& slot : slots) {
    if (std::ranges::any_of(slot.shape.dims(), &xs::Dim::is_unbounded))
      throw std::runtime_error("parameter " + describe(slot) +
                               " has an unknown size; give it with --size, or give the inputs as files");
    room -= xs::byte_size(slot.shape);
    if (room < 0) throw std::runtime_error("parameter " + describe(slot) + " does not fit in the memory budget");
    slot.value.emplace(slot.shape.with_dims(slot.shape.sizes()));
    draw_one_of<pred, s8, s16, s32, s64, u8, u16, u32, u64, f8e4m3fn, f8e5m2, f16, bf16, f32, f64>(*slot.value, random);
  }
  return assemble(program, std::move(slots));
}

}  // namespace command
