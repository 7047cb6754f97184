// Any bytes as a file of arrays.
#include "extras/files/files.hpp"
#include "fuzz/targets.hpp"
#include "xshape/extras/checkpoint.hpp"
#include "xshape/extras/npz_zlib.hpp"

namespace fuzz {
namespace {

bool check_array(std::string_view bytes) {
  using enum xshape::ElementType;
  for (const xshape::ElementType type : {invalid, bf16, f8e4m3fn}) {
    const auto array = xshape::parse_npy(bytes, type);
    if (!accepted(array)) continue;
    const std::string written = xshape::to_npy(array->view()).value();
    require(xshape::parse_npy(written, array->shape().element_type()).value() == *array,
            "an array is read back as it was written");
    return true;
  }
  return false;
}

bool check_array_or_archive(std::string_view bytes) {
  const auto members = xshape::parse_npz(bytes);
  if (!accepted(members)) return check_array(bytes);
  for (const xshape::NpzMember& member : *members) check_array(member.npy);
  return true;
}

std::vector<std::string> array_seeds() {
  const std::string data = "0123456789abcdefghijklmnopqrstuv";
  std::vector<std::string> seeds = {
      files::npy("<f4", "(2, 4)", data),           files::npy(">i2", "(2, 4, 2)", data, true, 2),
      files::npy(">c16", "(2L,)", data, false, 3), files::npy("|b1", "(32,)", data),
      files::npy("<V2", "(4, 1, 4)", data, true),  files::npy("|V1", "(32,)", data),
      files::npy("<u8", "()", data.substr(0, 8)),  files::npy("<f8", "(4000000000, 0, 3)", "", true),
  };
  seeds.push_back(files::npz({{"x", seeds[0]}, {"arr_1", seeds[1]}}));
  seeds.push_back(files::npz({{"x", seeds[6]}, {"y", seeds[7]}}, {.wide = true}));
  return seeds;
}

bool check_deflated(std::string_view bytes) {
  const auto members = xshape::inflate_npz(bytes, 1 << 20);
  if (!accepted(members)) return false;
  for (const xshape::InflatedMember& member : *members) check_array(member.npy);
  return true;
}

std::vector<std::string> deflated_seeds() {
  const std::vector<std::string> arrays = array_seeds();
  return {
      files::npz({{"x", arrays[0]}, {"zeros", files::npy("<f4", "(900,)", std::string(3600, '\0'))}}, {.method = 8}),
      files::npz({{"a/b", arrays[6]}}, {.wide = true, .method = 8}), files::npz({{"x", arrays[1]}})};
}

bool check_index(std::string_view bytes) {
  const auto index = xshape::detail::safetensors::parse_index(bytes);
  if (!accepted(index)) return false;
  for (const auto& [name, shard] : *index)
    require(shard.find('/') == std::string::npos, "a shard lies beside its index");
  return true;
}

bool check_safetensors(std::string_view bytes) {
  const auto arrays = xshape::parse_safetensors(bytes);
  if (!accepted(arrays)) return check_index(bytes);
  const auto written = xshape::to_safetensors(*arrays);
  if (!accepted(written)) return true;
  const xshape::Vector<xshape::NamedArray> again = xshape::parse_safetensors(*written).value();
  require(again.size() == arrays->size(), "every array is written");
  for (const xshape::NamedArray& each : *arrays) {
    const auto* const same = std::ranges::find(again, each.name, &xshape::NamedArray::name);
    require(same != again.end() && xshape::Literal(same->array) == xshape::Literal(each.array),
            "an array is read back as it was written");
  }
  return true;
}

std::vector<std::string> safetensors_seeds() {
  return {
      files::safetensors(R"({"a.b":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]}})", "01234567"),
      files::safetensors(
          R"({"__metadata__": {"format": "pt"}, "\u00e9\n": {"shape": [], "dtype": "BF16", "data_offsets": [1, 3]},
                                 "on": {"dtype": "BOOL", "shape": [1], "data_offsets": [0, 1]},
                                 "none": {"dtype": "I64", "shape": [5, 0], "data_offsets": [3, 3]}}  )",
          "\1ab"),
      files::safetensors(R"({"q":{"dtype":"F4","shape":[4],"more":[{"a":-1.5e3},null],"data_offsets":[0,2]}})", "01"),
      R"({"metadata": {"total_size": 8, "tied": [true]}, "weight_map": {"a.b": "one.safetensors", "c": "two"}})"};
}

}  // namespace

const Target deflated = {check_deflated, deflated_seeds};
const Target safetensors = {check_safetensors, safetensors_seeds};
const Target npy = {check_array_or_archive, array_seeds};

}  // namespace fuzz
