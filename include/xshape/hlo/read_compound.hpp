// Reads the attributes that have a syntax of their own: windows, dimension labels, slices and padding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "xshape/infer/attribute_map.hpp"
#include "xshape/text/cursor.hpp"

namespace xshape::detail::hlo {

constexpr bool append_number(Cursor& in, Dims& values) {
  values.push_back(0);
  return in.number(values.back());
}

/// The x between dimensions, or the _ between their fields. Neither follows a blank, where a name might start.
constexpr bool accept_joint(Cursor& in, char joint) { return in.peek_raw() == joint && in.accept(joint); }

/// 3x3
constexpr bool read_extents(Cursor& in, Dims& values) {
  do {
    if (!append_number(in, values)) return false;
  } while (accept_joint(in, 'x'));
  return true;
}

/// 0_1x2_2, and with `interior` also 0_1_1x2_2_0
[[gnu::cold]] constexpr bool read_padding(Cursor& in, Padding& padding, bool interior) {
  do {
    if (!append_number(in, padding.low) || !in.expect('_') || !append_number(in, padding.high)) return false;
    padding.interior.push_back(0);
    if (interior && accept_joint(in, '_') && !in.number(padding.interior.back())) return false;
  } while (accept_joint(in, 'x'));
  return true;
}

[[gnu::cold]] constexpr bool read_window(Cursor& in, Window& window) {
  const std::size_t start = in.mark();
  if (!in.expect('{')) return false;
  Padding padding;
  const struct {
    std::string_view name;
    Dims& values;
  } fields[] = {{"size", window.sizes},
                {"stride", window.strides},
                {"pad", padding.low},
                {"lhs_dilate", window.base_dilation},
                {"rhs_dilate", window.window_dilation},
                {"rhs_reversal", window.reversal}};

  while (!in.accept('}')) {
    const std::size_t at = in.mark();
    const std::string_view name = in.word();
    int i = 0;
    while (i < 6 && fields[i].name != name) ++i;
    if (i == 6) {
      in.seek(at);
      return in.expected("size, stride, pad, lhs_dilate, rhs_dilate or rhs_reversal");
    }
    if (!fields[i].values.empty()) return in.fail_at(at, "the window's {} is given twice", {Text(name)});
    if (!in.expect('=')) return false;
    if (!(name == "pad" ? read_padding(in, padding, false) : read_extents(in, fields[i].values))) return false;
  }
  for (const auto& field : fields)
    if (!field.values.empty() && field.values.size() != window.sizes.size())
      return in.fail_at(start, "the window's size has {} dimensions, but its {} has {}",
                        {window.sizes.size(), Text(field.name), field.values.size()});
  window.padding_low = padding.low;
  window.padding_high = padding.high;
  return true;
}

/// One part of b01f_01io->b01f. `letters` label the two dimensions that are not spatial.
[[gnu::cold]] constexpr bool read_labels(Cursor& in, const char* letters, std::int64_t& first, std::int64_t& second,
                                         Dims& spatial) {
  const std::size_t start = in.mark();
  Dims labels;
  for (char c = in.peek_raw(); is_digit(c) || (c >= 'a' && c <= 'z'); c = in.peek_raw()) {
    labels.push_back(c);
    in.advance();
  }
  first = labels.index_of(letters[0]);
  second = labels.index_of(letters[1]);
  for (std::int64_t i = 0; i < smaller(labels.size() - 2, 10); ++i) spatial.push_back(labels.index_of('0' + i));
  if (first >= 0 && second >= 0 && !spatial.contains(-1) && spatial.size() + 2 == labels.size()) return true;
  return in.fail_at(start, "dimension labels '{}' must hold each of the letters {} and each digit from 0 up just once",
                    {excerpt(in.since(start)), letters});
}

constexpr bool read_dim_labels(Cursor& in, ConvDims& dims) {
  return read_labels(in, "bf", dims.input_batch, dims.input_feature, dims.input_spatial) && in.expect('_') &&
         read_labels(in, "io", dims.kernel_input_feature, dims.kernel_output_feature, dims.kernel_spatial) &&
         (in.accept("->") || in.expected("'->'")) &&
         read_labels(in, "bf", dims.output_batch, dims.output_feature, dims.output_spatial);
}

[[gnu::cold]] constexpr bool read_slice(Cursor& in, Slice& slice) {
  if (!in.expect('{')) return false;
  if (in.accept('}')) return true;
  do {
    if (!in.expect('[') || !append_number(in, slice.starts) || !in.expect(':') || !append_number(in, slice.limits))
      return false;
    slice.strides.push_back(1);
    if ((in.accept(':') && !in.number(slice.strides.back())) || !in.expect(']')) return false;
  } while (in.accept(','));
  return in.expect('}');
}

}  // namespace xshape::detail::hlo
