// Writes random programs of one op that has a kernel of its own, on operands with any strides.
#pragma once

#include <cmath>

#include "plan/random_program.hpp"
#include "xshape/literal/literal.hpp"

namespace random_program {

/// What its arguments hold: small whole numbers with many ties, the same with NaNs, infinities and -0, any bits at all,
/// or fractions.
enum class Data { ties, specials, bits, fractions };

class OpWriter {
 public:
  explicit OpWriter(unsigned seed) : random_(seed) {}

  string text_of_module() const { return "HloModule op\n" + functions_ + "ENTRY main {\n" + lines_ + "}\n"; }

  /// The first of an index array's numbers are in range for most arrays, and some are in range for none.
  void fill(const xshape::LiteralView& array) {
    const double specials[] = {std::nan(""), -std::nan(""), HUGE_VAL, -HUGE_VAL, -0.0};
    const auto fraction = [&] { return static_cast<double>(below(2001) - 1000) / 1000; };
    detail::for_each_element(
        [&](std::byte* element) {
          const bool is_special = data == Data::specials && xshape::is_floating(array.type) && below(8) == 0;
          const double whole = static_cast<double>(below(4) == 0 ? below(60) - 10 : below(5));
          detail::store(array.type, element,
                        data == Data::fractions ? detail::Number::of_complex(fraction(), fraction())
                                                : detail::Number::of_double(is_special ? specials[below(5)] : whole));
          if (data == Data::bits && !xshape::is_floating(array.type) && array.type != xshape::ElementType::pred)
            detail::write_bits(element, byte_width(array.type), random_());
        },
        array);
  }

  void gather() { indexed(one_of({"f32", "f32", "s8", "bf16", "f64", "c128"}), false); }
  void scatter() { indexed(one_of({"f32", "f32", "s32", "u64", "f64", "u8"}), true); }

  void sort() {
    const string type = one_of({"f32", "f32", "f64", "bf16", "f16", "s8", "u16", "s32", "u32", "s64", "u64"});
    const bool is_float = type[0] == 'f' || type[0] == 'b';
    data = is_float ? one_of({Data::ties, Data::specials, Data::fractions}) : one_of({Data::ties, Data::bits});
    Dims sizes = any_sizes(below(3));
    const int64_t dimension = below(sizes.size() + 1);
    sizes.insert(dimension, one_of({1, 7, 48, 49, 333}));
    const Value keys = input(type, sizes);
    const Value more = input("s16", sizes);
    const string total = is_float ? ", type=TOTALORDER" : "";
    const string strict = one_of({"LT", "GT"});
    const string body =
        one_of({text("ROOT r = pred[] compare(a, b), direction={}", strict),
                text("ROOT r = pred[] compare(b, a), direction={}{}", strict, total),
                text("ROOT r = pred[] compare(c, d), direction={}", strict),
                text("x = {}[] multiply(a, a) y = {}[] multiply(b, b) ROOT r = pred[] compare(x, y), direction={}",
                     type, type, strict),
                text("l = pred[] compare(a, b), direction=LT x = pred[] compare(a, a), direction=EQ y = pred[] "
                     "compare(b, b), direction=NE "
                     "n = pred[] and(x, y) ROOT r = pred[] or(l, n)"),
                text("l = pred[] compare(a, b), direction={}{} e = pred[] compare(a, b), direction=EQ{} m = pred[] "
                     "compare(c, d), direction=LT "
                     "t = pred[] and(e, m) ROOT r = pred[] or(l, t)",
                     strict, total, total)});
    functions_ +=
        text("less { a = {}[] parameter(0) b = {}[] parameter(1) c = s16[] parameter(2) d = s16[] parameter(3) {} }\n",
             type, type, body);
    line(text("({}, {})", keys.shape(), more.shape()),
         text("sort({}, {}), dimensions={}, to_apply=less", keys.name, more.name, Dims{dimension}));
  }

  void topk() {
    const string type = one_of({"f32", "f32", "f64", "bf16", "s32", "u32", "u8"});
    data = one_of({Data::specials, Data::bits, type[0] == 'f' ? Data::fractions : Data::ties});
    Dims sizes = detail::joined(any_sizes(below(3)), {one_of({5, 64, 901})});
    const Value x = input(type, sizes);
    sizes.back() = 1 + below(below(4) == 0 ? sizes.back() : 5);
    line(text("({}, {})", Value{"", type, sizes}.shape(), Value{"", "s32", sizes}.shape()),
         text("topk({}), k={}, largest={}", x.name, sizes.back(), one_of({"true", "false"})));
  }

  void select_and_scatter() {
    const string type = one_of({"f32", "f64"});
    data = Data::specials;
    const Value x = input(type, any_sizes(1 + below(4)));
    Dims sizes;
    string window[3];
    for (const int64_t size : x.sizes) {
      const bool is_spanned = below(3) != 0;
      const int64_t length = is_spanned ? 1 + below(std::min<int64_t>(size, 3)) : 1;
      const int64_t stride = is_spanned ? 1 + below(2) : 1;
      const int64_t low = is_spanned ? below(3) : 0;
      const char* separator = sizes.empty() ? "" : "x";
      window[0] += text("{}{}", separator, length);
      window[1] += text("{}{}", separator, stride);
      window[2] += text("{}{}_0", separator, low);
      sizes.push_back((size + low - length) / stride + 1);
    }
    const string source = input(type, sizes).name;
    const string initial = input(type, {}).name;
    scalar_function("keeps", type,
                    text("pred[] compare({}), direction={}", one_of({"a, b", "b, a"}), one_of({"GE", "LE"})));
    scalar_function("sum", type, type + "[] add(a, b)");
    line(x.shape(), text("select-and-scatter({}, {}, {}), window={size={} stride={} pad={}}, select=keeps, scatter=sum",
                         x.name, source, initial, window[0], window[1], window[2]));
  }

  void fft() {
    const bool is_double = in_some_precision(2e-5);
    const string real = is_double ? "f64" : "f32";
    const string complex = is_double ? "c128" : "c64";
    const string kind = one_of({"FFT", "IFFT", "RFFT", "IRFFT"});
    Dims lengths;
    for (int64_t i = below(3); i > 0; --i) lengths.push_back(one_of({1, 2, 5, 8, 9}));
    lengths.push_back(lengths.empty() ? one_of({1, 2, 3, 16, 31, 77, 128, 400, 1155, 149, 1009, 2 * 521})
                                      : one_of({1, 4, 7, 30, 131}));
    const Dims whole = detail::joined(any_sizes(below(2)), lengths);
    Dims half = whole;
    half.back() = half.back() / 2 + 1;
    const Value x = input(kind == "RFFT" ? real : complex, kind == "IRFFT" ? half : whole);
    emit(kind == "IRFFT" ? real : complex, kind == "RFFT" ? half : whole,
         text("fft({}), fft_type={}, fft_length={}", x.name, kind, lengths));
  }

  void complex_arithmetic() {
    const bool is_double = in_some_precision(2e-7);
    if (below(2) == 0) data = Data::specials;
    const string real = is_double ? "f64" : "f32";
    const string complex = is_double ? "c128" : "c64";
    const Dims sizes = any_sizes(below(4));
    const Value parts[] = {input(real, sizes), input(real, sizes)};
    const Value a = emit(complex, sizes, text("complex({}, {})", parts[0].name, parts[1].name));
    const Value b = below(3) == 0 ? emit(complex, sizes, text("convert({})", parts[1].name)) : input(complex, sizes);
    const Value c =
        emit(complex, sizes, text("{}({}, {})", one_of({"add", "subtract", "multiply", "divide"}), a.name, b.name));
    below(2) == 0 ? emit(complex, sizes, text("negate({})", c.name))
                  : emit(real, sizes, text("{}({})", one_of({"abs", "real", "imag"}), c.name));
  }

  void complex_choice() {
    data = Data::fractions;
    const string type = one_of({"c64", "c128"});
    const Dims sizes = any_sizes(below(4));
    const Value x = input("f32", sizes);
    const Value is_chosen =
        emit("pred", sizes, text("compare({}, {}), direction=LT", x.name, input("f32", sizes).name));
    const Value chosen = input(type, sizes);
    emit(type, sizes, text("select({}, {}, {})", is_chosen.name, chosen.name, input(type, sizes).name));
  }

  void complex_dot() {
    const string type = in_some_precision(2e-5) ? "c128" : "c64";
    dot(type, type, type, any_size(), one_of({1, 7, 64, 131}));
  }

  /// Tests and choices among arithmetic, with several results that read the same arrays.
  void choices() {
    const string type = one_of({"f32", "s32", "u32"});
    data = type == "f32" ? Data::specials : one_of({Data::ties, Data::bits});
    const Dims sizes{one_of({1, 3}), one_of({5, 64, 200, 1000})};
    Values values{input(type, sizes), input(type, sizes), constant(type, sizes, below(9))};
    const auto pick = [&] { return values[static_cast<std::size_t>(below(static_cast<int64_t>(values.size())))].name; };
    const auto apply = [&](const string& result, const string& opcode, const string& more = "") {
      const string first = pick();
      return emit(result, sizes, text("{}({}, {}){}", opcode, first, pick(), more));
    };
    for (int i = 0; i < 6; ++i) {
      const Value holds =
          apply("pred", "compare", text(", direction={}", one_of({"LT", "LE", "GT", "GE", "EQ", "NE"})));
      values.push_back(apply(type, one_of({"add", "multiply", "divide", "remainder", "maximum", "minimum"})));
      const string on_true = pick();
      values.push_back(emit(type, sizes, text("select({}, {}, {})", holds.name, on_true, pick())));
    }
    const string shape = values[0].shape(), some = pick();
    line(text("({}, {}, {})", shape, shape, shape),
         text("tuple({}, {}, {})", some, values.back().name, values[values.size() - 3].name));
  }

  void polynomial() {
    data = Data::fractions;
    const string type = one_of({"f32", "f64"});
    const Dims sizes{one_of({5, 64, 200, 1000})};
    const Value variables[] = {input(type, sizes), input(type, sizes)};
    Value sum = variables[0];
    for (int64_t i = below(8); i >= 0; --i) {
      const Value product = emit(type, sizes, text("multiply({}, {})", sum.name, variables[below(4) / 3].name));
      sum = emit(type, sizes, text("add({}, {})", product.name, constant(type, sizes, below(3) - 1).name));
    }
  }

  /// The diagonal outweighs the rest, unless a Cholesky factor is not to exist.
  void triangular() {
    const bool is_double = in_some_precision(1e-6);
    const bool factors = below(3) == 0;
    const bool is_complex = !factors && below(2) == 0;
    const string real = is_double ? "f64" : "f32", complex = is_double ? "c128" : "c64";
    const string type = is_complex ? complex : real;
    const int64_t n = one_of({1, 3, 4, 8, 9, 21, 50});
    const Dims batch = any_sizes(below(2));
    const Dims sizes = detail::joined(batch, {n, n});
    const Value row = emit("s32", sizes, text("iota(), iota_dimension={}", batch.size()));
    const Value column = emit("s32", sizes, text("iota(), iota_dimension={}", batch.size() + 1));
    const Value is_diagonal = emit("pred", sizes, text("compare({}, {}), direction=EQ", row.name, column.name));
    const Value weight = constant(real, sizes, factors && below(4) == 0 ? 1 : n + 1);
    const string diagonal =
        is_complex ? emit(type, sizes, text("complex({}, {})", weight.name, weight.name)).name : weight.name;
    const Value a = emit(type, sizes, text("select({}, {}, {})", is_diagonal.name, diagonal, input(type, sizes).name));
    const string lower = one_of({"true", "false"});
    if (factors) return void(emit(type, sizes, text("cholesky({}), lower={}", a.name, lower)));
    const bool is_left = below(2) == 0;
    const int64_t other = one_of({1, 8, 19});
    const Value b = input(type, detail::joined(batch, is_left ? Dims{n, other} : Dims{other, n}));
    emit(type, b.sizes,
         text("triangular-solve({}, {}), left_side={}, lower={}, unit_diagonal={}, transpose_a={}", a.name, b.name,
              is_left ? "true" : "false", lower, n < 10 && below(2) == 0 ? "true" : "false",
              one_of({"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"})));
  }

  void integer_product() {
    data = Data::bits;
    const string types[] = {one_of({"s8", "u8", "s16"}), one_of({"s8", "s8", "u8"})};
    const string result = one_of({"s32", "s32", "s16"});
    if (below(2) == 0) return dot(types[0], types[1], result, any_size(), one_of({1, 7, 64, 131}));
    const int64_t groups = one_of({1, 1, 3});
    const int64_t features = one_of({1, 2, 5, 16});
    const int64_t outputs = groups * one_of({1, 4, 37});
    const Value x = input(types[0], {2, 9, 6, groups * features});
    emit(result, {2, 9, 3, outputs},
         text("convolution({}, {}), window={size=3x2 stride=1x2 pad=1_1x0_1}, dim_labels=b01f_01io->b01f, "
              "feature_group_count={}",
              x.name, input(types[1], {3, 2, features, outputs}).name, groups));
  }

  void narrow_dot() { dot("f32", one_of({"bf16", "f16", "s8"}), "f32", 1 + below(4), one_of({33, 64, 301})); }

  /// Shifts by constants and rotations, among the ops that chain with them.
  void hash() {
    data = Data::bits;
    const string type = one_of({"u32", "s32"});
    const Dims sizes{one_of({1, 3}), one_of({5, 64, 200, 1000})};
    Values values{input(type, sizes), input(type, sizes)};
    const auto apply = [&](const string& opcode, const Value& a, const Value& b) {
      return emit(type, sizes, text("{}({}, {})", opcode, a.name, b.name));
    };
    const auto pick = [&] { return values[values.size() - 1 - static_cast<std::size_t>(below(2))]; };
    for (int i = 0; i < 8; ++i) {
      const Value a = pick();
      const int64_t count = below(34);
      const Value left = apply("shift-left", a, constant(type, sizes, count));
      const Value right = apply(one_of({"shift-right-logical", "shift-right-logical", "shift-right-arithmetic"}), a,
                                constant(type, sizes, below(4) == 0 ? 5 : std::abs(32 - count)));
      const Value mixed = below(2) == 0 ? apply("or", left, right) : apply(one_of({"or", "and"}), right, left);
      values.push_back(apply(one_of({"add", "subtract", "multiply", "xor"}), pick(), mixed));
    }
    if (below(2) == 0) return;
    scalar_function("sum", type, type + "[] add(a, b)");
    emit(type, {sizes[0]},
         text("reduce({}, {}), dimensions={1}, to_apply=sum", values.back().name, constant(type, {}, 3).name));
  }

  Data data = Data::ties;
  double tolerance = 0;

 private:
  int64_t below(int64_t end) { return static_cast<int64_t>(random_() % static_cast<std::uint64_t>(end)); }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<int64_t>(choices.size()))];
  }
  int64_t any_size() { return one_of({1, 2, 3, 5, 8, 17, 40}); }
  Dims any_sizes(int64_t rank) {
    Dims sizes;
    while (sizes.size() < rank) sizes.push_back(detail::product(sizes) > 100 ? 2 : any_size());
    return sizes;
  }

  /// True for double precision.
  bool in_some_precision(double single_tolerance) {
    data = Data::fractions;
    const bool is_double = below(2) == 0;
    tolerance = is_double ? 1e-12 : single_tolerance;
    return is_double;
  }

  /// The last line is the result.
  string line(const string& shape, const string& operation) {
    string name = text("v{}", names_++);
    lines_ += text("  {} = {} {}\n", name, shape, operation);
    return name;
  }
  Value emit(const string& type, const Dims& sizes, const string& operation) {
    return {line(Value{"", type, sizes}.shape(), operation), type, sizes};
  }
  Value constant(const string& type, const Dims& sizes, int64_t number) {
    return emit(type, sizes,
                text("broadcast({}), dimensions={}", emit(type, {}, text("constant({})", number)).name, Dims{}));
  }
  void scalar_function(const string& name, const string& type, const string& root) {
    functions_ += text("{} { a = {}[] parameter(0) b = {}[] parameter(1) ROOT r = {} }\n", name, type, type, root);
  }

  /// A parameter, often transposed, and now and then reversed.
  Value input(const string& type, const Dims& sizes, bool may_reverse = true) {
    Dims order;
    const bool is_shuffled = below(2) == 0;
    for (int64_t i = 0; i < sizes.size(); ++i) order.insert(is_shuffled ? below(i + 1) : i, i);
    const Value stored = emit(type, detail::permute(sizes, order), text("parameter({})", parameters_++));
    Value turned =
        emit(type, sizes, text("transpose({}), dimensions={}", stored.name, detail::inverse_permutation(order)));
    if (!may_reverse || sizes.empty() || below(5) != 0) return turned;
    return emit(type, sizes, text("reverse({}), dimensions={}", turned.name, Dims{below(sizes.size())}));
  }

  /// The weights are on either side, and are converted first if that is what makes them floats.
  void dot(const string& type, const string& stored, const string& result, int64_t rows, int64_t depth) {
    const int64_t batch = one_of({1, 1, 3});
    const int64_t columns = one_of({33, 64, 150});
    const Value x = input(type, {batch, rows, depth});
    Value weights = input(stored, {batch, columns, depth});
    if (type == "f32") weights = emit(type, weights.sizes, text("convert({})", weights.name));
    const bool is_first = below(3) == 0;
    emit(result, is_first ? Dims{batch, columns, rows} : Dims{batch, rows, columns},
         text("dot({}, {}), lhs_batch_dims={0}, rhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_contracting_dims={2}",
              (is_first ? weights : x).name, (is_first ? x : weights).name));
  }

  void indexed(const string& type, bool scatters) {
    data = Data::specials;
    const Value array = input(type, any_sizes(1 + below(3)));
    Dims slice, collapsed, batching, indexed, window;
    Dims positions = any_sizes(below(3));
    if (below(8) == 0) positions = {1100};
    Dims owners = Dims::filled(positions.size(), -1);  // the batching dimension that each follows
    for (int64_t i = 0; i < array.rank(); ++i) {
      const int64_t role = below(5);
      const auto drawn_size = [&] { return below(2) == 0 ? array.sizes[i] : 1 + below(array.sizes[i]); };
      slice.push_back(role < 3 ? 1 : drawn_size());
      if (role == 0 && detail::product(positions) < 200) {
        const int64_t place = below(positions.size() + 1);
        positions.insert(place, array.sizes[i]);
        owners.insert(place, i);
        continue;
      }
      role < 3 ? collapsed.push_back(i) : window.push_back(slice[i]);
      if (role != 4) indexed.insert(below(indexed.size() + 1), i);
    }
    const int64_t vector = below(positions.size() + 1);
    Dims index_sizes = positions;
    if (indexed.size() != 1 || vector < positions.size() || below(2) == 0) index_sizes.insert(vector, indexed.size());
    const Value indices = input(one_of({"s32", "s32", "s32", "s64", "u32", "u8"}), index_sizes, false);
    Dims index_batching, offsets;
    for (int64_t dimension = 0; dimension < array.rank(); ++dimension) {
      for (int64_t i = 0; i < positions.size(); ++i) {
        if (owners[i] != dimension) continue;
        batching.push_back(dimension);
        index_batching.push_back(i < vector ? i : i + 1);
      }
    }
    Dims packed = positions;
    for (const int64_t size : window) {
      const int64_t first = offsets.empty() ? 0 : offsets.back() + 1;
      offsets.push_back(below(2) == 0 ? packed.size() : first + below(packed.size() + 1 - first));
      packed.insert(offsets.back(), size);
    }
    if (!scatters) {
      emit(
          type, packed,
          text("gather({}, {}), offset_dims={}, collapsed_slice_dims={}, start_index_map={}, operand_batching_dims={}, "
               "start_indices_batching_dims={}, index_vector_dim={}, slice_sizes={}",
               array.name, indices.name, offsets, collapsed, indexed, batching, index_batching, vector, slice));
      return;
    }
    if (type == "u8" || below(3) == 0) {
      functions_ += text("combine { a = {}[] parameter(0) ROOT b = {}[] parameter(1) }\n", type, type);
    } else {
      scalar_function("combine", type,
                      text("{}[] {}(a, b)", type, one_of({"add", "add", "multiply", "maximum", "minimum"})));
    }
    emit(type, array.sizes,
         text("scatter({}, {}, {}), update_window_dims={}, inserted_window_dims={}, scatter_dims_to_operand_dims={}, "
              "input_batching_dims={}, "
              "scatter_indices_batching_dims={}, index_vector_dim={}, to_apply=combine",
              array.name, indices.name, input(type, packed).name, offsets, collapsed, indexed, batching, index_batching,
              vector));
  }

  std::mt19937_64 random_;
  string functions_;
  string lines_;
  int64_t names_ = 0;
  int64_t parameters_ = 0;
};

}  // namespace random_program
