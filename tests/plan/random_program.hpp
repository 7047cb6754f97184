// Writes random programs as HLO text. All their values are whole numbers that f32 holds exactly, so no order of
// summation can change a result, and any difference between two ways to run one is a fault.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "xshape/core/dims.hpp"
#include "xshape/core/format.hpp"

namespace random_program {

using std::int64_t;
using std::string;
using xshape::Dims;
namespace detail = xshape::detail;

template <class... Arguments>
string text(std::string_view pattern, const Arguments&... arguments) {
  return detail::format(pattern, arguments...);
}

struct Value {
  string name;
  string type;
  Dims sizes;
  int64_t bound = 0;  // of its magnitudes

  int64_t rank() const { return sizes.size(); }
  int64_t count() const { return detail::product(sizes); }
  string shape() const {
    const string list = text("{}", sizes);
    return type + "[" + list.substr(1, list.size() - 2) + "]";
  }
};
using Values = std::vector<Value>;

class Writer {
 public:
  explicit Writer(unsigned seed) : random_(seed) {}

  string module() {
    for (int i = 0; i < 3; ++i) emit(any_type(), any_sizes(), 4, text("parameter({})", i));
    add_ops(8 + below(25));
    Values results{body_.values.back()};
    for (int64_t i = below(5); i > 0; --i) results.push_back(pick());
    finish("ENTRY main", tuple_of(results));
    return "HloModule random\n" + functions_;
  }

 private:
  static constexpr int64_t small_bound = 20;
  static constexpr int64_t most_elements = 3000;

  struct Body {
    string lines;
    Values values;
    int depth = 0;
  };

  int64_t below(int64_t end) { return static_cast<int64_t>(random_() % static_cast<std::uint64_t>(end)); }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<int64_t>(choices.size()))];
  }
  string any_type() { return one_of({"f32", "f32", "f32", "f32", "s32", "s32", "f64", "bf16", "f16", "s8", "s64"}); }
  int64_t any_size() { return one_of({1, 2, 3, 4, 5, 8, 17, 33, 48}); }
  Dims any_sizes() {
    Dims sizes;
    for (int64_t i = below(5); i > 0 && detail::product(sizes) < 60; --i) sizes.push_back(any_size());
    return sizes;
  }
  Dims any_order(int64_t rank) {
    Dims order;
    for (int64_t i = 0; i < rank; ++i) order.insert(below(i + 1), i);
    return order;
  }
  Dims some_dimensions(int64_t rank) {
    Dims chosen;
    for (int64_t i = 0; i < rank; ++i)
      if (below(2) == 0) chosen.push_back(i);
    return chosen;
  }

  /// Recent values are likelier, which makes chains.
  Value pick() {
    const auto count = static_cast<int64_t>(body_.values.size());
    return body_
        .values[static_cast<std::size_t>(count - 1 - below(below(2) == 0 ? std::min<int64_t>(count, 2) : count))];
  }

  string line(const string& shape, const string& operation) {
    string name = text("v{}", names_++);
    body_.lines += text("  {} = {} {}\n", name, shape, operation);
    return name;
  }
  Value helper(const string& type, const Dims& sizes, int64_t bound, const string& operation) {
    Value value{"", type, sizes, bound};
    value.name = line(value.shape(), operation);
    return value;
  }
  /// A value that later ops may pick.
  Value emit(const string& type, const Dims& sizes, int64_t bound, const string& operation) {
    Value value = helper(type, sizes, bound, operation);
    if (value.count() <= most_elements) body_.values.push_back(value);
    return value;
  }
  string finish(const string& name, const string& root) {
    functions_ += text("{} {\n{}  ROOT root = {}\n}\n", name, body_.lines, root);
    return name;
  }

  static string shape_of(const Values& values) {
    string list;
    for (const Value& value : values) list += (list.empty() ? "" : ", ") + value.shape();
    return "(" + list + ")";
  }
  static string names_of(const Values& values) {
    string list;
    for (const Value& value : values) list += (list.empty() ? "" : ", ") + value.name;
    return list;
  }
  static string tuple_of(const Values& values) { return text("{} tuple({})", shape_of(values), names_of(values)); }
  string tupled(const Values& values) { return line(shape_of(values), text("tuple({})", names_of(values))); }
  Values untupled(const string& tuple, Values values) {
    int index = 0;
    for (Value& value : values)
      value = emit(value.type, value.sizes, small_bound, text("get-tuple-element({}), index={}", tuple, index++));
    return values;
  }

  Value constant(const string& type, int64_t number, const Dims& sizes = {}) {
    const Value scalar = helper(type, {}, std::abs(number), text("constant({})", number));
    return helper(type, sizes, scalar.bound, text("broadcast({}), dimensions={}", scalar.name, Dims{}));
  }
  Value apply(const string& opcode, const Value& a, const Value& b, int64_t bound) {
    return emit(a.type, a.sizes, bound, text("{}({}, {})", opcode, a.name, b.name));
  }
  Value convert(const Value& a, const string& type) {
    return a.type == type ? a : emit(type, a.sizes, a.bound, text("convert({})", a.name));
  }
  Value reshape(const Value& a, const Dims& sizes) { return emit(a.type, sizes, a.bound, text("reshape({})", a.name)); }

  /// Keeps the low bits, which unlike a clamp hides no fault.
  Value small(const Value& a) {
    if (a.bound <= small_bound) return a;
    const Value bits = apply("and", convert(a, "s32"), constant("s32", 15, a.sizes), 15);
    return convert(apply("subtract", bits, constant("s32", 7, a.sizes), 8), a.type);
  }

  /// A small value of the given shape, made from those at hand.
  Value shaped(const string& type, const Dims& sizes) {
    const int64_t count = detail::product(sizes);
    Value a = pick();
    for (int tries = 0; tries < 6 && a.count() != count; ++tries) a = pick();
    a = convert(small(a), type);
    if (a.count() == count) return a.sizes == sizes ? a : reshape(a, sizes);

    const Dims kept = a.count() > count ? detail::range(0, sizes.size()) : some_dimensions(sizes.size());
    const Dims part = detail::permute(sizes, kept);
    const int64_t length = detail::product(part);
    if (length > a.count()) return small(emit(type, sizes, 3000, text("iota(), iota_dimension={}", kept[0])));
    const int64_t start = below(a.count() - length + 1);
    const string flat = reshape(a, {a.count()}).name;
    a = reshape(helper(type, {length}, a.bound, text("slice({}), slice={[{}:{}]}", flat, start, start + length)), part);
    return emit(type, sizes, a.bound, text("broadcast({}), dimensions={}", a.name, kept));
  }

  void add_ops(int64_t count) {
    for (; count > 0; --count) {
      const Value a = small(pick());
      const int64_t kind = below(body_.depth < 2 ? 20 : 17);
      if (kind < 6) elementwise(a);
      if (kind >= 6 && kind < 9) view(a);
      if (kind == 9 || kind == 10) reduce(a);
      if (kind == 11 || kind == 12) dot(a);
      if (kind == 17 || kind == 18) loop(a);
      if (kind == 19) conditional(a);
      if (a.rank() == 0) continue;
      if (kind == 13) grow(a);
      if (kind == 14) move_window(a);
      if (kind == 15) below(2) == 0 ? move_window(a) : move_rows(a);
      if (kind == 16) below(2) == 0 ? pool(a) : convolution(a);
    }
  }

  void elementwise(const Value& a) {
    const int64_t kind = below(8);
    if (kind == 0) return void(convert(a, any_type()));
    if (kind == 1)
      return void(emit(a.type, a.sizes, a.bound, text("{}({})", one_of({"negate", "abs", "sign"}), a.name)));
    const Value b = shaped(a.type, a.sizes);
    if (kind == 2) {
      const string direction = one_of({"LT", "GE", "EQ", "NE"});
      const Value test = helper("pred", a.sizes, 1, text("compare({}, {}), direction={}", a.name, b.name, direction));
      const Value c = shaped(a.type, a.sizes);
      return void(emit(a.type, a.sizes, small_bound, text("select({}, {}, {})", test.name, c.name, a.name)));
    }
    if (kind == 3) return void(apply("multiply", b, a, a.bound * b.bound));
    apply(one_of({"add", "add", "subtract", "maximum", "minimum"}), a, b, a.bound + b.bound);
  }

  void view(const Value& a) {
    const Dims order = any_order(a.rank());
    Dims sizes = detail::permute(a.sizes, order);
    const int64_t kind = below(5);
    if (kind == 0) emit(a.type, sizes, a.bound, text("transpose({}), dimensions={}", a.name, order));
    if (kind == 1) reshape(a, sizes);
    if (kind == 2)
      emit(a.type, a.sizes, a.bound, text("reverse({}), dimensions={}", a.name, some_dimensions(a.rank())));
    if (kind == 3 && a.rank() < 5) {
      const int64_t added = below(a.rank() + 1);
      (sizes = a.sizes).insert(added, any_size());
      emit(a.type, sizes, a.bound,
           text("broadcast({}), dimensions={}", a.name, detail::complement({added}, sizes.size())));
    }
    if (kind != 4 || a.rank() == 0) return;
    string ranges;
    for (int64_t i = 0; i < a.rank(); ++i) {
      const int64_t start = below(a.sizes[i]) / 2;
      const int64_t step = one_of({1, 1, 2, 3});
      sizes[i] = (a.sizes[i] - start + step - 1) / step;
      ranges += text("{}[{}:{}:{}]", i == 0 ? "" : ",", start, a.sizes[i], step);
    }
    emit(a.type, sizes, a.bound, text("slice({}), slice={}", a.name, "{" + ranges + "}"));
  }

  /// Now and then it is a maximum in disguise, which no kernel runs.
  string reducer(const string& type) {
    string name = text("fold{}", names_++);
    const string opcode = one_of({"add", "add", "maximum", "minimum", "select"});
    functions_ += text("{} {\n  a = {}[] parameter(0)\n  b = {}[] parameter(1)\n", name, type, type);
    if (opcode == "select") functions_ += "  p = pred[] compare(a, b), direction=GT\n";
    functions_ += text("  ROOT r = {}[] {}({}a, b)\n}\n", type, opcode, opcode == "select" ? "p, " : "");
    return name;
  }

  void reduce(const Value& a) {
    const Dims dimensions = some_dimensions(a.rank());
    const Value init = below(2) == 0 ? constant(a.type, 0) : shaped(a.type, {});
    emit(a.type, detail::permute(a.sizes, detail::complement(dimensions, a.rank())), small_bound * (a.count() + 1),
         text("reduce({}, {}), dimensions={}, to_apply={}", a.name, init.name, dimensions, reducer(a.type)));
  }

  void dot(const Value& a) {
    const Dims order = any_order(a.rank());
    Dims contracting;
    Dims batch;
    if (a.rank() > 0) contracting.push_back(order[0]);
    if (a.rank() > 1 && below(3) == 0) (below(2) == 0 ? batch : contracting).push_back(order[1]);
    const Dims shared = detail::joined(batch, contracting);
    Dims sizes = detail::permute(a.sizes, detail::joined(batch, detail::complement(shared, a.rank())));
    sizes.push_back(std::min(any_size(), 1 + most_elements / std::max(detail::product(sizes), a.count() / 8)));

    Dims rhs_sizes = detail::permute(a.sizes, shared);
    const int64_t first = below(2);
    rhs_sizes.insert(first == 1 ? 0 : shared.size(), sizes.back());
    const Value b = shaped(a.type, rhs_sizes);
    emit(a.type, sizes, a.bound * b.bound * a.count(),
         text("dot({}, {}), lhs_batch_dims={}, lhs_contracting_dims={}, rhs_batch_dims={}, rhs_contracting_dims={}",
              a.name, b.name, batch, contracting, detail::range(first, first + batch.size()),
              detail::range(first + batch.size(), first + shared.size())));
  }

  void convolution(const Value& a) {
    const int64_t features = a.sizes.back();
    const Value image = reshape(a, {1, a.count() / features, features});
    const int64_t groups = below(2) == 0 ? features : 1;
    const int64_t outputs = groups == 1 ? one_of({1, 3, 17}) : groups;
    if (features > 48) return;
    const Value filters = shaped(a.type, {3, features / groups, outputs});
    emit(a.type, {1, image.sizes[1], outputs}, 3 * features * small_bound * small_bound,
         text("convolution({}, {}), window={size=3 pad=1_1}, dim_labels=b0f_0io->b0f, feature_group_count={}",
              image.name, filters.name, groups));
  }

  void pool(const Value& a) {
    Dims sizes;
    string window[3];
    for (const int64_t size : a.sizes) {
      const int64_t length = 1 + below(std::min<int64_t>(size, 3));
      const int64_t stride = 1 + below(2);
      const int64_t low = below(5) == 0 && size > length ? -1 : below(2);
      const int64_t high = below(2);
      const char* separator = sizes.empty() ? "" : "x";
      window[0] += text("{}{}", separator, length);
      window[1] += text("{}{}", separator, stride);
      window[2] += text("{}{}_{}", separator, low, high);
      sizes.push_back((size + low + high - length) / stride + 1);
    }
    const Value init = constant(a.type, below(3));
    emit(a.type, sizes, 250 * small_bound,
         text("reduce-window({}, {}), window={size={} stride={} pad={}}, to_apply={}", a.name, init.name, window[0],
              window[1], window[2], reducer(a.type)));
  }

  void grow(const Value& a) {
    Dims sizes = a.sizes;
    if (below(2) == 0) {
      const int64_t dimension = below(a.rank());
      sizes[dimension] = 1 + below(a.sizes[dimension]);
      const Value b = shaped(a.type, sizes);
      sizes[dimension] += 2 * a.sizes[dimension];
      emit(a.type, sizes, small_bound, text("concatenate({}), dimensions={}", names_of({a, b, a}), Dims{dimension}));
      return;
    }
    string padding;
    for (int64_t& size : sizes) {
      const int64_t low = below(9) == 0 && size > 1 ? -1 : below(2);
      const int64_t high = below(3);
      const int64_t gap = below(5) == 0 ? 1 : 0;
      padding += text("{}{}_{}_{}", padding.empty() ? "" : "x", low, high, gap);
      size += low + high + gap * (size - 1);
    }
    emit(a.type, sizes, small_bound, text("pad({}, {}), padding={}", a.name, shaped(a.type, {}).name, padding));
  }

  void move_window(const Value& a) {
    Dims sizes;
    Values starts;
    for (const int64_t size : a.sizes) {
      sizes.push_back(1 + below(size));
      starts.push_back(shaped("s32", {}));
    }
    if (below(3) == 0) {
      emit(a.type, sizes, a.bound,
           text("dynamic-slice({}, {}), dynamic_slice_sizes={}", a.name, names_of(starts), sizes));
    } else {
      const Value update = shaped(a.type, sizes);
      emit(a.type, a.sizes, small_bound,
           text("dynamic-update-slice({}, {}, {})", a.name, update.name, names_of(starts)));
    }
  }

  void move_rows(const Value& a) {
    Dims sizes = a.sizes;
    sizes[0] = 1 + below(4);
    const string rows = shaped("s32", {sizes[0]}).name;
    const Dims window = detail::range(1, a.rank());
    if (below(2) == 0) {
      const Value update = shaped(a.type, sizes);
      emit(
          a.type, a.sizes, 5 * small_bound,
          text(
              "scatter({}, {}, {}), update_window_dims={}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, "
              "index_vector_dim=1, to_apply={}",
              a.name, rows, update.name, window, reducer(a.type)));
      return;
    }
    emit(a.type, sizes, a.bound,
         text("gather({}, {}), offset_dims={}, collapsed_slice_dims={0}, start_index_map={0}, "
              "index_vector_dim=1, slice_sizes={}",
              a.name, rows, window, detail::joined({1}, detail::permute(sizes, window))));
  }

  /// A function from and to a tuple like `state`. With `counts`, it adds 1 to element 0.
  string step_function(const Values& state, bool counts) {
    const Body outer = body_;
    body_ = {"", {}, outer.depth + 1};
    Values next = untupled(line(shape_of(state), "parameter(0)"), state);
    add_ops(below(6));
    for (std::size_t i = counts ? 1 : 0; i < next.size(); ++i)
      if (below(4) != 0) next[i] = shaped(next[i].type, next[i].sizes);
    if (counts) next[0] = apply("add", next[0], constant("s32", 1), small_bound);
    string name = finish(text("step{}", names_++), tuple_of(next));
    body_ = outer;
    return name;
  }

  void loop(const Value& a) {
    const Values state{constant("s32", 0), a, shaped(a.type, a.sizes), small(pick())};
    const string test = text("test{}", names_++);
    functions_ +=
        text("{} {\n  s = {} parameter(0)\n  i = s32[] get-tuple-element(s), index=0\n", test, shape_of(state));
    functions_ += text("  n = s32[] constant({})\n  ROOT p = pred[] compare(i, n), direction=LT\n}\n", below(4));
    const string body = step_function(state, true);
    untupled(line(shape_of(state), text("while({}), condition={}, body={}", tupled(state), test, body)), state);
  }

  void conditional(const Value& a) {
    const Values state{a, small(pick())};
    const string selector = shaped("s32", {}).name;
    const string operand = tupled(state);
    string operands;
    string branches;
    for (int64_t i = 1 + below(3); i > 0; --i) {
      operands += ", " + operand;
      branches += (branches.empty() ? "{" : ", ") + step_function(state, false);
    }
    untupled(line(shape_of(state), text("conditional({}{}), branch_computations={}}", selector, operands, branches)),
             state);
  }

  std::mt19937 random_;
  string functions_;
  Body body_;
  int64_t names_ = 0;
};

}  // namespace random_program
