// The attributes of one instruction of any opcode: integers, lists and text, by key.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "xshape/core/compiler.hpp"
#include "xshape/core/span.hpp"
#include "xshape/core/text.hpp"
#include "xshape/core/vector.hpp"
#include "xshape/infer/attributes.hpp"
#include "xshape/infer/opcode.hpp"

namespace xshape::detail {

// Where each field of an attribute struct is kept. `each(key, field)` is called for every field.

constexpr void for_each_field(DotDims& dims, auto each) {
  each(Key::lhs_batch_dims, dims.lhs_batch);
  each(Key::lhs_contracting_dims, dims.lhs_contracting);
  each(Key::rhs_batch_dims, dims.rhs_batch);
  each(Key::rhs_contracting_dims, dims.rhs_contracting);
}
constexpr void for_each_field(Window& window, auto each) {
  each(Key::window, window.sizes);
  each(Key::window_strides, window.strides);
  each(Key::window_padding_low, window.padding_low);
  each(Key::window_padding_high, window.padding_high);
  each(Key::window_base_dilation, window.base_dilation);
  each(Key::window_dilation, window.window_dilation);
  each(Key::window_reversal, window.reversal);
}
constexpr void for_each_field(ConvDims& dims, auto each) {
  each(Key::dim_labels, dims.input_batch);
  each(Key::input_feature, dims.input_feature);
  each(Key::input_spatial, dims.input_spatial);
  each(Key::kernel_input_feature, dims.kernel_input_feature);
  each(Key::kernel_output_feature, dims.kernel_output_feature);
  each(Key::kernel_spatial, dims.kernel_spatial);
  each(Key::output_batch, dims.output_batch);
  each(Key::output_feature, dims.output_feature);
  each(Key::output_spatial, dims.output_spatial);
}
constexpr void for_each_field(ConvGroups& groups, auto each) {
  each(Key::feature_group_count, groups.feature);
  each(Key::batch_group_count, groups.batch);
}
constexpr void for_each_field(Slice& slice, auto each) {
  each(Key::slice, slice.starts);
  each(Key::slice_limits, slice.limits);
  each(Key::slice_strides, slice.strides);
}
constexpr void for_each_field(Padding& padding, auto each) {
  each(Key::padding, padding.low);
  each(Key::padding_high, padding.high);
  each(Key::padding_interior, padding.interior);
}
constexpr void for_each_field(GatherDims& dims, auto each) {
  each(Key::offset_dims, dims.offset_dims);
  each(Key::collapsed_slice_dims, dims.collapsed_slice_dims);
  each(Key::start_index_map, dims.start_index_map);
  each(Key::operand_batching_dims, dims.operand_batching_dims);
  each(Key::start_indices_batching_dims, dims.start_indices_batching_dims);
  each(Key::index_vector_dim, dims.index_vector_dim);
  each(Key::slice_sizes, dims.slice_sizes);
}
constexpr void for_each_field(ScatterDims& dims, auto each) {
  each(Key::update_window_dims, dims.update_window_dims);
  each(Key::inserted_window_dims, dims.inserted_window_dims);
  each(Key::scatter_dims_to_operand_dims, dims.scatter_dims_to_operand_dims);
  each(Key::input_batching_dims, dims.input_batching_dims);
  each(Key::scatter_indices_batching_dims, dims.scatter_indices_batching_dims);
  each(Key::index_vector_dim, dims.index_vector_dim);
}
constexpr void for_each_field(TriangularSolveOptions& options, auto each) {
  each(Key::left_side, options.left_side);
  each(Key::lower, options.lower);
  each(Key::unit_diagonal, options.unit_diagonal);
  each(Key::transpose_a, options.transpose_a);
}
constexpr void for_each_field(ReplicaGroups& groups, auto each) {
  each(Key::replica_groups, groups.ids);
  each(Key::replica_group_size, groups.size);
}

struct Attribute {
  Key key{};
  Dims values{};  // one value for an integer, a bool, an enumerator or the bits of a float
  Text text{};

  friend constexpr bool operator==(const Attribute&, const Attribute&) = default;
};

template <class List>
class AttributesIn {
 public:
  constexpr AttributesIn() = default;
  template <class Other>
    requires std::is_same_v<List, Span<const Attribute>>
  constexpr AttributesIn(const AttributesIn<Other>& owner) : entries_(owner.entries()) {}

  constexpr bool has(Key key) const { return position(key) >= 0; }
  constexpr const List& entries() const { return entries_; }

  /// T is Dims, std::string_view, float, an integer, bool or an enumeration.
  template <class T = std::int64_t>
  XSHAPE_NOINLINE constexpr T get(Key key, T otherwise = T{}) const {
    const std::int64_t i = position(key);
    if (i < 0) return otherwise;
    const Attribute& entry = entries_[i];
    if constexpr (std::is_same_v<T, Dims>) {
      return entry.values;
    } else if constexpr (std::is_same_v<T, std::string_view>) {
      return entry.text.view();
    } else if constexpr (std::is_same_v<T, float>) {
      return detail::bit_cast<float>(get<std::uint32_t>(key));
    } else {
      return entry.values.empty() ? otherwise : static_cast<T>(entry.values[0]);
    }
  }
  constexpr Dims list(Key key) const { return get<Dims>(key); }

  /// One of the structs of attributes.hpp. A field that is absent keeps its default.
  template <class Struct>
  constexpr Struct get() const {
    Struct result;
    for_each_field(result, [this]<class Field>(Key key, Field& field) { field = this->get<Field>(key, field); });
    return result;
  }

  /// A key always holds the same kind of value. `value` is no part of this map.
  template <class T>
  XSHAPE_NOINLINE constexpr AttributesIn& set(Key key, const T& value) {
    const std::int64_t i = position(key);
    if (i < 0) entries_.resize(entries_.size() + 1);
    Attribute& entry = entries_[i < 0 ? entries_.size() - 1 : i];
    entry.key = key;
    entry.values.clear();
    if constexpr (std::is_same_v<T, Dims>) {
      entry.values = value;
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      entry.text = std::string_view(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      entry.values.push_back(detail::bit_cast<std::uint32_t>(static_cast<float>(value)));
    } else {
      entry.values.push_back(static_cast<std::int64_t>(value));
    }
    return *this;
  }

  template <class Struct>
  constexpr AttributesIn& set(Struct fields) {
    std::int64_t count = entries_.size();
    for_each_field(fields, [&count](Key, const auto&) { ++count; });
    entries_.reserve(count);
    for_each_field(fields, [this](Key key, const auto& field) { this->set(key, field); });
    return *this;
  }

  constexpr void erase(Key key) {
    List others;
    for (Attribute& entry : entries_)
      if (entry.key != key) others.push_back(detail::move(entry));
    entries_ = detail::move(others);
  }

  friend constexpr bool operator==(const AttributesIn& lhs, const AttributesIn& rhs) {
    return lhs.entries_ == rhs.entries_;
  }

 private:
  constexpr std::int64_t position(Key key) const {
    const Attribute* const entries = entries_.data();
    std::int64_t i = entries_.size() - 1;
    while (i >= 0 && entries[i].key != key) --i;
    return i;
  }

  List entries_;
};

using AttributeMap = AttributesIn<Vector<Attribute>>;

/// Room for the attributes of any one op, with no heap.
class AttributeArray {
 public:
  constexpr std::int64_t size() const { return size_; }
  constexpr const Attribute* data() const { return all_; }
  constexpr Attribute& operator[](std::int64_t i) { return all_[i]; }
  constexpr const Attribute& operator[](std::int64_t i) const { return all_[i]; }
  constexpr void resize(std::int64_t size) { size_ = size; }
  constexpr void reserve(std::int64_t /*size*/) {}

 private:
  Attribute all_[18];  // a convolution's
  std::int64_t size_ = 0;
};

using LocalAttributes = AttributesIn<AttributeArray>;

/// Refers to either.
using Attributes = AttributesIn<Span<const Attribute>>;

}  // namespace xshape::detail
